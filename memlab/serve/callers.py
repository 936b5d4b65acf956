"""The arguments that routes share: the caller's token, the memory that it opens, and the page to return."""

from typing import Annotated

from fastapi import Depends, Query, Request

from memlab._support import inputs
from memlab.errors import InvalidInput
from memlab.serve.paging import Paging
from memlab.serve.shapes import MAX_PAGE
from memlab.serve.tokens import Token
from memlab.store.user import UserMemory


async def _token(request: Request) -> Token:
    token: Token = request.state.token  # door.py put it there
    return token


Bearer = Annotated[Token, Depends(_token)]


async def _user(
    request: Request,
    token: Bearer,
    purpose: Annotated[str | None, Query(description="One of the token's; by default its first.")] = None,
    scope: Annotated[list[str] | None, Query(description="NAME:VALUE, such as project:Alpha.")] = None,
    timezone: Annotated[str | None, Query(description="The person's, such as America/Lima.")] = None,
) -> UserMemory:
    _refuse_unknown_parameters(request)
    pairs = [each.partition(":") for each in scope or ()]
    labels = {name: value for name, colon, value in pairs if colon}
    if len(labels) < len(pairs):
        raise InvalidInput("Write each scope as NAME:VALUE, such as project:Alpha, and each name once.")
    return token.open(request.app.state.store, purpose, labels, timezone)


def _refuse_unknown_parameters(request: Request) -> None:
    """FastAPI would ignore a misspelt parameter, and the caller would not get what they asked for."""
    route = request.app.openapi()["paths"][request.scope["route"].path][request.method.lower()]
    known = [each["name"] for each in route["parameters"] if each["in"] == "query"]
    for name in request.query_params:
        inputs.choice("query parameter", name, known)


User = Annotated[UserMemory, Depends(_user)]


async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 50,
    after: Annotated[int, Query(ge=0, description="The `next` of the page before.")] = 0,
) -> Paging:
    return Paging(limit, after)


Paged = Annotated[Paging, Depends(_paging)]
