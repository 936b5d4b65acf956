"""Running awaitables from synchronous code, and synchronous code from an event loop."""

import asyncio
from contextvars import ContextVar

import pytest

from memlab._support.waiting import finished, in_thread


async def its_loop():
    return asyncio.get_running_loop()


def test_a_plain_value_is_returned_and_an_awaitable_is_run():
    assert (finished(3), finished(asyncio.sleep(0, 3))) == (3, 3)


def test_an_awaitable_is_run_even_from_a_running_loop():
    async def cell():
        return finished(asyncio.sleep(0, 3))

    assert asyncio.run(cell()) == asyncio.run(in_thread(finished, cell())) == 3


def test_a_worker_uses_the_callers_loop_and_context_and_passes_errors_on():
    request = ContextVar("request")

    async def caller():
        request.set("r1")
        assert await in_thread(finished, its_loop()) is asyncio.get_running_loop()
        assert await in_thread(request.get) == "r1"
        with pytest.raises(ValueError):
            await in_thread(finished, asyncio.to_thread(int, "three"))

    asyncio.run(caller())


def test_many_workers_leave_the_loops_own_threads_free():
    async def callers():
        work = (in_thread(finished, asyncio.to_thread(abs, -n)) for n in range(40))
        return await asyncio.wait_for(asyncio.gather(*work), 30)

    assert asyncio.run(callers()) == list(range(40))
