"""The HTTP service. It keeps nothing between requests, so any number of them can share one database."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from memlab.serve import API_VERSION, problems
from memlab.serve.agent_routes import agents
from memlab.serve.door import MAX_BODY, Door
from memlab.serve.memory_routes import memories, privacy
from memlab.serve.shapes import Problem
from memlab.store import Store

SCRUB_EVERY = 2.0  # seconds
DESCRIPTION = (
    "One memory for every agent that serves a person. Get a token with `memlab issue-token`: it alone decides "
    f"whose memory you reach and what you may do. A body is JSON, of at most {MAX_BODY:,} bytes except in /import."
)
ERRORS = {
    401: "No valid token",
    403: "The token or the policy does not allow it",
    404: "Unknown, or another user's",
    413: "The body is too large",
    422: "Bad input",
    503: "The database or a model is not available",
}


def create_app(store: Store, assistant: Callable[..., Any] | None = None) -> FastAPI:
    """`/chat` calls `assistant(user, session=id).say(message)`, as on `memlab.Assistant`. The store stays open."""
    app = FastAPI(
        title="memlab",
        version=API_VERSION,
        description=DESCRIPTION,
        lifespan=_scrubbing,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.store, app.state.assistant = store, assistant
    app.add_middleware(Door)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, problems.respond)
    for router in (memories, agents, privacy):
        app.include_router(
            router,
            dependencies=[Depends(HTTPBearer(auto_error=False))],  # only documents what the door requires
            responses={status: {"model": Problem, "description": why} for status, why in ERRORS.items()},
        )

    @app.get("/health", tags=["operations"])
    def health() -> dict[str, bool]:
        """Needs no token. 503 while the database is out of reach."""
        with app.state.store.database.read():
            return {"ok": True}

    @app.get("/", include_in_schema=False)
    def home() -> RedirectResponse:
        return RedirectResponse("docs")

    return app


@asynccontextmanager
async def _scrubbing(app: FastAPI) -> AsyncIterator[None]:
    """Clear the bytes of erasures in the background, so that one rewrite of a SQLite file serves many erasures."""
    store, stop = app.state.store, threading.Event()

    def scrub() -> None:
        failures = 0
        while not stop.wait(SCRUB_EVERY):
            failures = 0 if store.scrub() else failures + 1
            if failures == 30:
                problems.logger.warning(
                    "Erased bytes remain on disk: is it full, or is a reader holding the file?"
                )
        store.scrub()

    thread = threading.Thread(target=scrub, name="scrub", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
