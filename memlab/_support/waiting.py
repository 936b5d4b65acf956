"""memlab is synchronous, but its callers, and the functions that they give it, may be `async`."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar, cast

T = TypeVar("T")
_worker = threading.local()  # in a thread of `in_thread`, it holds the caller's event loop


def finished(value: T | Awaitable[T]) -> T:
    """A plain value as it is, or the result of running an awaitable to its end."""
    if not inspect.isawaitable(value):
        return value

    async def wait() -> T:
        return await cast(Awaitable[T], value)

    if _loop_is_running():  # as in Jupyter; that loop can do nothing until this call returns
        return _start(lambda: asyncio.run(wait())).result()
    if hasattr(_worker, "loop"):
        return asyncio.run_coroutine_threadsafe(wait(), _worker.loop).result()
    return asyncio.run(wait())


async def in_thread(function: Callable[..., T], *args: Any) -> T:
    """Run a blocking function in a thread. There, `finished` runs awaitables on the caller's event loop."""
    loop = asyncio.get_running_loop()

    def work() -> T:
        _worker.loop = loop
        return function(*args)

    return await asyncio.wrap_future(_start(work))


def _start(work: Callable[[], T]) -> Future[T]:
    """In a new thread: work that filled the loop's own pool could be waiting for a tool that needs that pool."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, work)
    pool.shutdown(wait=False)
    return future


def _loop_is_running() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False
