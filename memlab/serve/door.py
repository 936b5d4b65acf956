"""Check every request before a route sees it. The body is read only once the token is known to be valid."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memlab.serve import problems, tokens
from memlab.store import Store, export_file, importing

MAX_BODY = 1_000_000  # bytes
PUBLIC = ("/", "/docs", "/openapi.json", "/health")


class Door:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        try:
            if (path := scope["path"].removeprefix(scope.get("root_path", ""))) not in PUBLIC:
                request.state.token = token = await run_in_threadpool(_token, request)
                is_import = path == "/import" and set(importing.RIGHTS) <= set(token.rights)
                receive = _checked(request, export_file.MAX_BYTES if is_import else MAX_BODY)
            await self.app(scope, receive, send)
        except Exception as error:  # otherwise the web server would log its message, which may be personal
            await problems.respond(request, error)(scope, receive, send)


def _token(request: Request) -> tokens.Token:
    store: Store = request.app.state.store
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        why = "Send a token, in the header `Authorization: Bearer TOKEN`."
    elif token := tokens.recognise(store, secret.strip()):
        store.refresh_policy()  # the application may have changed it since the last request
        return token
    else:
        why = "That token is unknown, expired or revoked."
    raise HTTPException(401, why, {"WWW-Authenticate": "Bearer"})


def _checked(request: Request, limit: int) -> Receive:
    """Checks the body now, and again as a route reads it, since one sent in chunks declares no length."""
    _check_body(request, int(request.headers.get("content-length", 0)), limit)
    size = 0

    async def receive() -> Message:
        nonlocal size
        message = await request.receive()
        size += len(message.get("body", b""))
        _check_body(request, size, limit)
        return message

    return receive


def _check_body(request: Request, size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"The body is too large: the limit is {limit:,} bytes.")
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if size and media_type != "application/json":
        raise HTTPException(415, "Send the body as JSON, with `Content-Type: application/json`.")
