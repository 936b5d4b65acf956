"""What may a claim do? One function decides, whether it came from a tool call, an extracted line or the offline reader.

What can be undone may be done on evidence: a replacement keeps its history, so the person's message is enough.
What cannot be undone needs the person's yes, and so does keeping sensitive data.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from memlab.errors import Refused
from memlab.schema import Candidate, Memory
from memlab.store.user import UserMemory

# From the strongest: the person said yes to this very change; they said it; they said it with a doubt; it goes
# beyond what they said; nothing that they said bears on it.
Evidence = Literal["agreed", "stated", "hedged", "guessed", "none"]


@dataclass(frozen=True)
class Claim:
    """A change that someone wants to make to a person's memory."""

    content: str | None  # the text to keep, or None to erase
    old: Memory | None = None  # the memory to replace or erase. An erasure that names none is of everything
    fields: Mapping[str, Any] = field(default_factory=dict)  # further arguments of `save`, such as its type


class Verdict(NamedTuple):
    action: Literal["save", "replace", "erase", "ask", "refuse"]
    reason: str = ""  # for a refusal
    consent: tuple[str, ...] = ()  # the special categories that lack the person's consent


class Refusal(NamedTuple):
    text: str  # the claim, or the model's line, with its sensitive parts masked
    reason: str


def decide(user: UserMemory, claim: Claim, evidence: Evidence) -> Verdict:
    if claim.content is None:
        return Verdict("erase" if evidence == "agreed" else "ask")
    if evidence == "none":
        return Verdict("refuse", "The person's message does not say this.")
    gate = user.policy.decide(candidate(claim))
    if gate.action == "refuse":
        return Verdict("refuse", f"Not saved: {gate.reason}.")
    if gate.categories and not user.can_encrypt:
        return Verdict("refuse", "Not saved: it is sensitive, and the store has no key.", gate.categories)
    if gate.categories and (missing := tuple(sorted(set(gate.categories) - user.consents()))):
        if not user.can("consent"):
            return Verdict("refuse", "Not saved: it needs consent, which this actor may not record.", missing)
        return Verdict("ask", consent=missing)
    if claim.old:
        return Verdict("replace" if evidence in ("agreed", "stated") else "ask")
    return Verdict("save")


def candidate(claim: Claim) -> Candidate:
    """The claim as the write gate sees it."""
    type = claim.old.type if claim.old else claim.fields.get("type", "fact")
    return Candidate(claim.content or "", type, sensitive=tuple(claim.fields.get("sensitive", ())))


def provenance(user: UserMemory, evidence: Evidence) -> dict[str, Any]:
    """What to record with a claim. A doubt lowers its confidence even if a model's wording has dropped the doubt."""
    if evidence == "hedged":
        return {"source": "declared", "confidence": user.policy.hedged_confidence}
    return {"source": "declared" if evidence in ("agreed", "stated") else "inferred"}


def key_for(user: UserMemory, key: str | None, evidence: Evidence) -> str | None:
    """A doubt or a guess must not replace a memory that was hidden from it, such as a restricted one."""
    return None if key and evidence not in ("agreed", "stated") and user.is_taken(key) else key


def write(user: UserMemory, claim: Claim) -> Memory:
    """Save a claim that may be saved, in place of its old memory if it has one."""
    content, old, fields = claim.content or "", claim.old, dict(claim.fields)
    if old is None:
        return user.save(content, **fields)
    if fields.get("valid_from") and fields["valid_from"] < old.date:  # it is history, and ends nothing
        if not old.key:
            raise Refused("A newer memory says otherwise.")
        return user.save(content, **fields | {"type": old.type, "key": old.key})
    return user.update(old.id, content, **{k: v for k, v in fields.items() if k not in ("type", "key")})
