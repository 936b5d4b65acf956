"""Updating a memory: work out what the new version keeps from the old one, then save it in its place."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from memlab._support import inputs
from memlab._support.text import normalise
from memlab.errors import NotFound
from memlab.schema import Candidate, Memory
from memlab.store import periods, recall, saving
from memlab.store.access import Access
from memlab.store.arguments import OPTIONAL, as_candidate
from memlab.store.sql import Tx

WHO_SAID_IT = ("source", "message_id")
# An update may change any other field, except those that say what the memory is about.
FIELDS = tuple(name for name in OPTIONAL if name not in (*WHO_SAID_IT, "key", "scope", "purposes"))


def update(access: Access, /, id: str, content: str, **fields: Any) -> Memory:
    """Replace a memory with a new version. Changing only a field keeps the old source, confidence and dates."""
    for name in fields:
        inputs.choice("field", name, (*WHO_SAID_IT, *FIELDS))
    with access.reading("write") as tx:
        new, at_most = _new_version(access, tx, recall.editable(access, tx, id), content, fields)
    [prepared] = saving.prepare(access, new)
    with access.writing("write") as journal:
        old = recall.editable(access, journal.tx, id)  # another writer may have come first
        target = old if _corrects(new, old, fields) else None
        memory = saving.admit(access, journal, prepared, target, at_most)
        return access.result(journal.tx, memory, given=Candidate(content))


def _new_version(
    access: Access, tx: Tx, old: Memory, content: str, changes: dict[str, Any]
) -> tuple[Candidate, datetime | None]:
    """It always keeps the old version's type, key, scope and purposes. It keeps more if it changes less.

    Also returns the old version's expiry, if the new one may not outlast it.
    """
    only_fields = content == old.content and any(name in changes for name in FIELDS)
    kept: dict[str, Any] = {"content": content, "type": old.type, "key": old.key, "details": old.details}
    kept |= {"source": old.source} if only_fields else {}
    new = as_candidate(kept | changes, [old.type], access.timezone, scope=old.scope, purposes=old.purposes)

    same_source, same_words = new.source == old.source, normalise(content) == normalise(old.content)
    now, at_most = access.now(), None
    kept = {"sources": old.sources} if same_words else {}
    if only_fields and same_source:  # nobody has stated it again, so it is no surer than it was
        kept |= {"confidence": old.confidence, "review_at": old.review_at}
    if same_source and (only_fields or not old.sensitive):  # new sensitive words get a new period
        kept["expires_at"] = periods.own_expiry(tx, old, access.policy)
        # The policy's period counts from a future start, so it moves with that start.
        start = new.valid_from or old.valid_from
        moves = start != old.valid_from and max(start, old.valid_from) > now
        at_most = None if "expires_at" in changes or (moves and not old.sensitive) else old.expires_at
        kept |= {"review_at": None} if moves else {}
    if same_source or same_words:  # new words from another source no longer rest on the old grounds
        kept["derived_from"] = tuple(id for id in old.derived_from if _is_editable(access, tx, id))
    if (same_words and _corrects(new, old, changes)) or old.type == "episode" or old.valid_from > now:
        kept["valid_from"] = old.valid_from
    # A new version of a sensitive memory is sensitive too, although "type 2, since 2019" names no illness.
    new = replace(new, sensitive=tuple(sorted({*new.sensitive, *old.sensitive})))
    return replace(new, **{name: value for name, value in kept.items() if name not in changes}), at_most


def _corrects(new: Candidate, old: Memory, changes: dict[str, Any]) -> bool:
    """Changing one capital letter, or one field, is a correction. An update that changes nothing is a repeat."""
    return any(getattr(new, name) != getattr(old, name) for name in ("content", *changes.keys() & FIELDS))


def _is_editable(access: Access, tx: Tx, id: str) -> bool:
    try:
        return bool(recall.editable(access, tx, id))
    except NotFound:
        return False
