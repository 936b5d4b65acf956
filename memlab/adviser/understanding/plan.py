"""From the clauses of a message to the changes that they ask for. Nothing here touches the store."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.claims import Statement, claim
from memlab.adviser.understanding.matching import about
from memlab.adviser.understanding.reading import ASKING, Clause, about_another, as_text, trim
from memlab.adviser.understanding.revising import amended, new_words, revised
from memlab.embedding import Embedder
from memlab.schema import Memory


class Plan(NamedTuple):
    claims: list[Statement]
    ended: Sequence[Memory] = ()  # no longer true, but kept in the history
    doubted: Memory | None = None  # it probably changed, but only the person can tell
    wording: str | None = None  # what would replace it. With none, it would just stop being current.


def plan(
    clauses: Sequence[Clause], known: Sequence[Memory], latest: Sequence[Memory], embedder: Embedder
) -> Plan:
    """`known` are the active memories, and `latest` are those that the previous message stated."""
    told, claims = list(filter(_tells, clauses)), list[Statement]()
    endings = [clause for clause in told if clause.intent == "ended" and not clause.hedged]
    ended = [memory for clause in endings for memory in _ended_by(clause.text, known)]
    tastes = [c for c in endings if cues.has(c.text, "liking", "dislike") and cues.subject(c.text)]
    # `I no longer like videos` is a preference too.
    for clause in [c for c in clauses if c.is_statement] or [replace(c, intent="preference") for c in tastes]:
        new = claim(clause, known, ended)
        claims.append(replace(new, key=None) if any(new.key == each.key for each in claims) else new)
        known = [memory for memory in known if memory not in new.replaces]
    ended = [memory for memory in known if memory in ended and all(memory != new.repeats for new in claims)]
    if ended and not claims and new_words(as_text(told), " ".join(memory.content for memory in ended)):
        return _revision(ended[0], told, [])._replace(
            ended=ended[1:]
        )  # `Alpha is over, these days it's Beta`
    if ended or any(new.replaces or new.repeats or new.may_replace[1:] for new in claims):
        return Plan(claims, ended)
    old = next((m for new in claims for m in new.may_replace), None) or revised(told, known, latest, embedder)
    return _revision(old, told, claims) if old else Plan(claims)


def _tells(clause: Clause) -> bool:
    """Whether the clause could tell of a change in the person's own life."""
    text = clause.text
    if about_another(text) or cues.has(text, "imagined", "container"):
        return False
    if clause.corrects or clause.intent == "ended" or cues.has(text, "replacing"):
        return True
    asks = "?" in text or cues.has(trim(text), "asking", "command", "errand", "polite", "courses")
    doubts = clause.hedged and not cues.has(text, "level", "grade")  # people always hedge their own level
    return not ((asks and clause.intent in ASKING) or doubts or cues.has(text, "once"))


def _ended_by(text: str, known: Sequence[Memory]) -> list[Memory]:
    """`I finished Alpha` ends the project. `I finished the Alpha report` says more, so it does not."""
    typed = [memory for memory in known if memory.type in cues.which(text, "types")]
    if not cues.subject(text):
        return typed if len(typed) == 1 and typed[0].type == "project" else []
    named = [memory for memory in typed if about(text, memory)] or known
    return [
        memory
        for memory in named
        for part in text.split(",")
        if about(part, memory) and not cues.is_negative(memory.content)
        if cues.has(text, "no_longer") or not new_words(part, memory.content)
    ]


def _revision(old: Memory, told: Sequence[Clause], claims: list[Statement]) -> Plan:
    """Word the change. `More like intermediate` and `no wait, Gradle` mean nothing alone, so they are not saved."""
    text = as_text(told)
    content = amended(old.content, text)
    is_fragment = any(clause.corrects for clause in told) or cues.has(text, "level", "grade")
    if content and is_fragment and all(cues.names(new.content) <= cues.subject(content) for new in claims):
        return Plan([], doubted=old, wording=content)
    if claims and not any(c.intent == "correction" and new_words(c.text, old.content) for c in told):
        return Plan([replace(new, may_replace=()) for new in claims], doubted=old)
    return Plan([], doubted=old, wording=content or (trim(text) if new_words(text, old.content) else None))
