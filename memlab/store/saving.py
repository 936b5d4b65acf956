"""Saving a memory. It takes three steps:

1. `judge` asks the write gate (policy.py) whether to keep the candidate.
2. `prepare` also embeds the text. That is slow, so it is done before the database is locked.
3. `admit` loads the memories with the same key or text, asks reconcile.py for a plan, and logs each step of it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from memlab import reconcile
from memlab._support.display import Table
from memlab._support.text import normalise
from memlab.embedding import Vectors, mismatch, signature
from memlab.errors import InvalidInput, Refused
from memlab.gate import out_of_date
from memlab.policy import Decision, labels_of
from memlab.schema import Candidate, Labels, Memory
from memlab.store import facts, lifecycle, mentions, recall
from memlab.store.access import Access
from memlab.store.arguments import each_row
from memlab.store.journal import Journal
from memlab.store.periods import earliest, with_limits
from memlab.store.screen import OFF_THE_RECORD, Screen
from memlab.store.sql import Tx, log, memories, settings, sources
from memlab.store.trial import try_out
from memlab.timeline import strength

EMBEDDER = "embedder"  # the setting that names the model of the stored vectors
# The fields that the log keeps for ever, and those that are erased with the content.
LOGGED = "type", "source", "confidence", "expires_at", "review_at", "derived_from", "message_id"
ERASABLE = "key", "scope", "purposes", "sources", "details", "sensitive"
Fields = dict[str, Any]


class Prepared(NamedTuple):
    candidate: Candidate
    decision: Decision
    vector: Vectors


def save(access: Access, /, content: str, type: str = "fact", **fields: Any) -> Memory:
    """Remember a claim; `Candidate` lists the fields. Scope and purpose default to this view's."""
    return save_many(access, [{"content": content, "type": type} | fields])[0]


def save_many(access: Access, items: Iterable[Mapping[str, Any]]) -> Table[Memory]:
    """Each dict holds the arguments of one `save`. All or nothing."""
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise InvalidInput("save_many takes a list of dicts.")
    if not (candidates := each_row(access.candidate, items)):
        return Table()
    prepared = prepare(access, *candidates)
    with access.writing("write") as journal:

        def store(row: Prepared) -> Memory:
            return access.result(journal.tx, admit(access, journal, row), given=row.candidate)

        return Table(each_row(store, prepared))


def prepare(access: Access, *candidates: Candidate) -> list[Prepared]:
    decisions = each_row(lambda candidate: judge(access, candidate), candidates)
    return list(map(Prepared, candidates, decisions, access.embed([each.content for each in candidates])))


def judge(access: Access, candidate: Candidate) -> Decision:
    """Raise `Refused` unless this actor may save the candidate and the write gate would keep it."""
    access.require("write")
    if candidate.source not in access.agent.sources:
        raise Refused(f"The actor {access.actor!r} may not save with the source {candidate.source}.")
    if access.agent.purposes and access.purpose not in candidate.purposes:
        raise Refused(f"The actor {access.actor!r} must save for the purpose that it acts for.")
    decision = access.policy.decide(candidate)
    if decision.action == "refuse":
        raise Refused(f"Not saved: {decision.reason}.")
    return decision


def admit(
    access: Access,
    journal: Journal,
    row: Prepared,
    target: Memory | None = None,
    at_most: datetime | None = None,
) -> Memory:
    """Store a candidate that `judge` has passed. Returns the memory as it is stored, with the outcome.

    In an update, `target` is the version to replace. `at_most` shortens the life that the policy would give.
    """
    tx, (new, decision, vector) = journal.tx, row
    check_embedder(access, tx, vector)
    parents = [recall.editable(access, tx, id) for id in new.derived_from]
    new = _inherit(with_categories(journal.screen, new, decision), parents, journal.now)
    # A confirmed guess outlives its origins, so their expiry does not count as its own.
    own_expiry = row.candidate.expires_at if new.source == "inferred" else new.expires_at
    new = with_limits(access.policy, new, decision, journal.now)
    new = replace(new, expires_at=earliest(new.expires_at, at_most))
    _check(access, journal, new)

    existing = existing_for(access, tx, new, target)
    view = replace(access.gate_view(tx, existing), now=journal.now)
    trial = try_out(new, journal.next_id(), existing, view, access.policy.on_conflict, target)
    plan = reconcile.plan(new, existing, trial, view, target)
    if plan.repeat:
        memory = _repeat(journal, plan.repeat, new, own_expiry)
    else:
        replaces = target or next(reversed(_ended(plan, journal.next_id())), None)
        memory = write(access, journal, new, vector, *_as_event(new, replaces, own_expiry))
    if existing:
        memory = _carry_out(journal, plan, memory, new.content, existing)
    end = earliest(memory.valid_until, *(parent.valid_until for parent in parents))
    if end != memory.valid_until and not plan.repeat:  # what it derives from stops being true on a known date
        memory = journal.change(memory.id, "end_set", {"valid_until": end})

    if new.sensitive:
        mentions.remove_unencrypted_twins(access, journal, memory, new.content, _ended(plan, memory.id))
    if new.message_id:
        mentions.tie(access, journal, [memory], "stated", new.message_id)
    return replace(memory, outcome=plan.outcome)


def with_categories(screen: Screen, new: Candidate, decision: Decision) -> Candidate:
    """It is sensitive if the caller or the gate says so, or if it repeats an encrypted memory."""
    categories = {*new.sensitive, *decision.categories, *screen.repeated(new.content)}
    return replace(new, sensitive=tuple(sorted(categories)))


def _inherit(new: Candidate, parents: Sequence[Memory], now: datetime) -> Candidate:
    """A derived memory gets the limits of the memories that it derives from, so it is no way round them."""
    for parent in parents:
        purposes = new.purposes or parent.purposes
        shared = tuple(each for each in purposes if each in parent.purposes or not parent.purposes)
        elsewhere = any(new.scope.get(name, value) != value for name, value in parent.scope.items())
        if elsewhere or (purposes and not shared):
            why = f"it derives from {parent.id}, which has another scope or other purposes"
            raise Refused(f"Not saved: {why}.")
        if parent.valid_from > max(now, parent.created_at, new.valid_from or now):
            new = replace(new, valid_from=parent.valid_from)
        new = replace(
            new,
            scope=Labels(sorted((new.scope | parent.scope).items())),
            purposes=shared,
            sources=Labels(parent.sources | new.sources),
            expires_at=earliest(new.expires_at, parent.expires_at),
            sensitive=tuple(sorted({*new.sensitive, *parent.sensitive})),
        )
    return new


def _carry_out(
    journal: Journal, plan: reconcile.Plan, memory: Memory, content: str, existing: list[Memory]
) -> Memory:
    """Do to the other memories what the plan says. Returns this one as it then stands."""
    for each in [*plan.dispute, memory] if plan.dispute else []:
        lifecycle.mark_disputed(journal, each)
    if plan.repeat:  # it may now be stronger, or last longer
        facts.settle(journal, [old for old in existing if old.key and old.key == memory.key])
    else:
        facts.record(journal, plan.spans)
        restricted = {normalise(old.content) for old in _ended(plan, memory.id) if old.restricted_by}
        if normalise(content) in restricted:  # saving it again does not lift a restriction
            journal.change(memory.id, "restricted", cause=memory.id)
    return memories.find(journal.tx, id=memory.id)[0]


def _ended(plan: reconcile.Plan, id: str) -> list[Memory]:
    """The memories that the one with this id takes over from, with the one that it replaces last."""
    spans = [span for span in plan.spans if span.by and span.by.id == id]
    return [span.version for span in sorted(spans, key=lambda span: (not span.overruled, span.start))]


def _check(access: Access, journal: Journal, new: Candidate) -> None:
    """The checks of the write gate that need the database."""
    if new.sensitive and (missing := ", ".join(sorted(set(new.sensitive) - log.consents(journal.tx)))):
        raise Refused(f"Not saved: it is sensitive and needs the person's consent for: {missing}.")
    journal.screen.check_labels(labels_of(new))
    if new.message_id and mentions.message(access, journal.tx, new.message_id).content == OFF_THE_RECORD:
        raise Refused("Not saved: the person asked that this message not be remembered.")
    if sources.versions(journal.tx, [new]) != new.sources:
        raise Refused("Not saved: it rests on a source version that is not current. Publish that first.")


def existing_for(access: Access, tx: Tx, new: Candidate, target: Memory | None) -> list[Memory]:
    """The memories in the candidate's scope that share its key or its text, decrypted."""
    same_key = memories.unreplaced(tx, new.key) if new.key else []
    same_text = memories.find(tx, fingerprint=_fingerprints(access, tx, new), status="active")
    found, now = sorted([*same_key, *same_text], key=lambda each: each.position), access.now()
    # The usual claim follows the present version, so it is not worth loading a long history for it.
    is_usual = all((m.key, m.status) == (new.key, "active") and m.verified_at <= now for m in found)
    if new.key and (new.valid_from or not is_usual):
        found += memories.find(tx, key=new.key)
    by_id = {each.id: access.vault.opened(each) for each in found if each.scope == new.scope}
    view = access.gate_view(tx, by_id.values())
    for each in list(by_id.values()):
        if not access.reaches(replace(each, scope=Labels())):  # it was kept for another purpose
            if not new.key or each.key != new.key:
                del by_id[each.id]
            elif not out_of_date(each, view):
                raise Refused("Not saved: its key is in use for a purpose that this actor does not have.")
    if target and not target.key:
        by_id |= {each.id: access.vault.opened(each) for each in facts.versions(tx, target)}
    return list((by_id | ({target.id: target} if target else {})).values())


def _repeat(journal: Journal, old: Memory, new: Candidate, own_expiry: datetime | None) -> Memory:
    """Add what a repeat brings to the memory that it repeats. A weaker source can add only a key and details."""
    # Above 0 if the new source is stronger. Then it also sets the expiry, and may remove it.
    gain = strength(new.source, old.type) - strength(old.source, old.type)
    brought: dict[str, Any] = {"key": old.key or new.key, "details": new.details | old.details}
    if gain >= 0:
        brought |= {"details": old.details | new.details, "sources": old.sources | new.sources}
    if gain >= 0 and old.key is None and new.type != "episode":
        brought |= {"valid_from": min(old.valid_from, new.valid_from or max(journal.now, old.created_at))}
    text = {name: value for name, value in brought.items() if value != getattr(old, name)} or None
    if gain < 0 or old.status == "replaced":
        return journal.change(old.id, "labelled", text) if text else memories.find(journal.tx, id=old.id)[0]
    renewed: dict[str, Any] = {
        "source": new.source,
        "confidence": max(old.confidence, new.confidence or 0),
        "expires_at": new.expires_at if gain else new.expires_at or old.expires_at,
        "review_at": new.review_at,
        "disputed": old.disputed and new.source != "declared",  # only the person's own repeat ends a dispute
    }
    if new.valid_from:  # it says that the claim was true then, and nothing about today
        renewed |= {"verified_at": old.verified_at, "review_at": old.review_at}
        shorter = new.expires_at if new.valid_from == old.valid_from else None
        renewed |= {} if gain else {"expires_at": earliest(shorter, old.expires_at)}
        own_expiry = own_expiry if gain or shorter else None
    if old.type == "fact" != new.type:  # a plain fact takes the type that it is given
        renewed["type"] = new.type
    if renewed["expires_at"] == old.expires_at and not own_expiry:
        del renewed["expires_at"]
    else:
        renewed["own_expires_at"] = own_expiry
    if parents := [id for id in new.derived_from if id not in (old.id, *old.derived_from)]:
        renewed["derived_from"] = [*old.derived_from, *parents]
    return journal.change(old.id, "confirmed", text, **renewed)


def _as_event(new: Candidate, replaces: Memory | None, own_expiry: datetime | None) -> tuple[Fields, Fields]:
    """The data and the text of the event that saves it."""
    data = {name: getattr(new, name) for name in LOGGED}
    data |= {"own_expires_at": own_expiry, "replaces": replaces.id if replaces else None}
    text = {name: getattr(new, name) for name in ERASABLE}
    return data, text | ({"valid_from": new.valid_from} if new.valid_from else {})


def write(
    access: Access, journal: Journal, new: Candidate, vector: Vectors, data: Fields, text: Fields
) -> Memory:
    """Log a new memory, whether saved or imported. If it is sensitive, its content and vector are encrypted."""
    tx, vault, id, is_sensitive = journal.tx, access.vault, journal.next_id(), bool(new.sensitive)
    text["content"] = vault.seal_text(tx, new.content, id) if is_sensitive else new.content
    text["fingerprint"] = vault.fingerprint(tx, normalise(new.content), is_sensitive)
    numbers = vault.stored_vector(tx, vector, id, is_sensitive)
    memory = journal.create(data, text, numbers, access.parts.embedder.name)
    if is_sensitive:
        journal.screen.encrypted_texts.add(new.content, memory)
    return memory


def _fingerprints(access: Access, tx: Tx, new: Candidate) -> set[str]:
    """Those under which this text may be stored. It may have been saved before anyone knew that it is sensitive."""
    plain = normalise(new.content)
    older = " ".join(new.content.casefold().split()), f"{plain}.", f"{plain}!"  # in formats 0001 and 0002
    kinds = {False, bool(new.sensitive)}
    return {access.vault.fingerprint(tx, text, sensitive) for text in {plain, *older} for sensitive in kinds}


def check_embedder(access: Access, tx: Tx, vector: Vectors) -> None:
    """All the vectors of a store must come from one model. The first save records which."""
    ours = signature(access.parts.embedder.name, len(vector))
    if (theirs := settings.first_value(tx, EMBEDDER, ours)) != ours:
        raise mismatch(access.parts.database.name, theirs, ours)
