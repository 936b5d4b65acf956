"""Memories, consent, export and erasure. Each route is one call on the caller's `UserMemory`."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query

from memlab.serve import shapes
from memlab.serve.callers import Bearer, Paged, User
from memlab.serve.shapes import Memory, Page
from memlab.serve.tokens import Token
from memlab.store.erasure import Receipt
from memlab.store.importing import Imported

memories = APIRouter(tags=["memories"])
privacy = APIRouter(tags=["privacy"])


@memories.post("/memories", status_code=201, response_model=Memory)
def save(claim: shapes.Claim, user: User, token: Bearer) -> Any:
    """Remember a claim. `outcome` says what the save did."""
    return user.save(**_fields(claim, token))


@memories.post("/memories/batch", status_code=201, response_model=list[Memory])
def save_many(batch: shapes.Batch, user: User, token: Bearer) -> Any:
    """All or nothing."""
    return user.save_many([_fields(claim, token) for claim in batch.memories])


@memories.get("/memories", response_model=Page[Memory])
def list_memories(
    user: User,
    page: Paged,
    type: Annotated[list[shapes.Type] | None, Query()] = None,
    key: str | None = None,
    true_at: shapes.Moment | None = None,
) -> Any:
    """The memories that may be recalled here and now, oldest first. With `true_at`, those that were true then."""
    return page.memories(user, type or (), key, true_at)


@memories.post("/search", response_model=shapes.Hits)
def search(search: shapes.Search, user: User) -> Any:
    """A POST, so that the query stays out of URLs and of the logs that keep them."""
    hits = user.search(search.query, search.k, types=search.types, since=search.since, until=search.until)
    return {"hits": hits, "dropped": hits.dropped.counts}


@memories.get("/memories/{id}", response_model=Memory)
def get(id: str, user: User) -> Any:
    return user.get(id)


@memories.patch("/memories/{id}", response_model=Memory)
def update(id: str, correction: shapes.Correction, user: User, token: Bearer) -> Any:
    """Replace a memory with a new version, which has a new id."""
    return user.update(id, **_fields(correction, token))


@memories.delete("/memories/{id}", response_model=Receipt)
def forget(id: str, user: User) -> Any:
    """Erase this version, the earlier ones and every copy."""
    return user.forget(id)


@memories.get("/memories/{id}/history", response_model=Page[Memory])
def history(id: str, user: User, page: Paged) -> Any:
    """All versions, oldest first, given the id of any."""
    return page.among(user.history(id))


@memories.post("/memories/{id}/{change}", response_model=Memory)
def change_state(
    id: str, change: Literal["confirm", "dispute", "restrict", "unrestrict", "hold"], user: User
) -> Any:
    return getattr(user, change)(id)


@memories.delete("/memories/{id}/hold", response_model=Receipt)
def release(id: str, user: User) -> Any:
    """Lift a legal hold, and carry out an erasure that it had put off."""
    return user.release(id)


@privacy.get("/me", response_model=shapes.Caller)
def who_am_i(token: Bearer, user: User) -> Any:
    """What this token grants."""
    return token


@privacy.get("/versions", response_model=Page[Memory])
def inspect(user: User, page: Paged) -> Any:
    """Every version held, whatever its state. For people, never for a model."""
    return page.of(user.inspect)


@privacy.get("/events", response_model=Page[shapes.Event])
def events(user: User, page: Paged) -> Any:
    """The log: what changed, when, and who did it."""
    return page.of(user.events, "seq")


@privacy.get("/export")
def export(user: User) -> dict[str, Any]:
    """Everything held on this user, in one piece."""
    return user.export()


@privacy.post("/import")
def import_export(export: dict[str, Any], user: User) -> Imported:
    """Add what `/export` gave for this person in another store: all of it, or nothing."""
    return user.import_(export)


@privacy.delete("/everything", response_model=Receipt)
def forget_all(user: User) -> Any:
    """Erase all that this token reaches. It has a path of its own, so that an empty id cannot lead here."""
    return user.forget_all()


@privacy.get("/consents")
def consents(user: User) -> list[str]:
    return sorted(user.consents())


@privacy.put("/consents/{category}", status_code=204)
def consent(category: str, user: User) -> None:
    user.consent(category)


@privacy.delete("/consents/{category}", response_model=Receipt)
def withdraw_consent(category: str, user: User) -> Any:
    """Also erases what was kept under it."""
    return user.withdraw_consent(category)


def _fields(body: shapes.Correction, token: Token) -> dict[str, Any]:
    fields = body.model_dump(exclude_unset=True)
    token.require_purposes(fields.get("purposes") or ())
    return fields | {"source": token.sources[0] if body.source is None else body.source}
