"""From the clauses of a message to the changes that they ask for. Nothing here touches the store.

Some changes do not say what they replace: `no wait, Gradle`. Then the memory is guessed, and the person is asked.
"""

import re
from typing import NamedTuple

from memlab.adviser.understanding import cues, wording
from memlab.adviser.understanding.claims import PLACES, Statement, claim
from memlab.adviser.understanding.cues import has, subject
from memlab.adviser.understanding.matching import RELATED, Known, about, subjects
from memlab.adviser.understanding.reading import ASKING, Clause, about_another, as_text, trim
from memlab.schema import Memory

WORK = {"employer", "role", "team", "project"}  # people use the words of these subjects loosely
SINGLE = {"employer", "team", "home", "manager"}  # most people have one of each
UNCHANGED = re.compile(r"(?i)\b(?:same|still|mism[oa]|sig(?:o|ue))((?: \w+){1,3})")


class Plan(NamedTuple):
    claims: list[Statement]
    ended: list[Memory]  # no longer true, but kept in the history
    doubted: Memory | None = None  # it probably changed, but only the person can tell
    guess: str | None = None  # what would replace it. With none, it would just stop being current.


def plan(clauses: list[Clause], known: Known) -> Plan:
    told, claims, held = list(filter(_tells, clauses)), list[Statement](), known.memories
    endings = [clause.text for clause in told if clause.intent == "ended" and not clause.hedged]
    ended = [memory for text in endings for memory in _ended_by(text, held)]
    # `I no longer like videos` is a preference too.
    tastes = [Clause(t, "preference", 1) for t in endings if has(t, "liking", "dislike") and subject(t)]
    for clause in [clause for clause in clauses if clause.is_statement] or tastes:
        new = claim(clause, held, ended)
        claims.append(new._replace(key=None) if any(new.key == each.key for each in claims) else new)
        held = [memory for memory in held if memory not in new.replaces]
    ended = [memory for memory in held if memory in ended and all(memory != new.repeats for new in claims)]
    if ended and not claims and wording.new_words(as_text(told), " ".join(m.content for m in ended)):
        return _revision(ended[0], told, [])._replace(ended=ended[1:])  # `Alpha is over, now it's Beta`
    if ended or any(new.replaces or new.repeats or new.may_replace[1:] for new in claims):
        return Plan(claims, ended)
    suspects = [memory for new in claims for memory in new.may_replace] or _revised(told, known)
    return _revision(suspects[0], told, claims) if suspects else Plan(claims, [])


def _tells(clause: Clause) -> bool:
    """Whether the clause could tell of a change in the person's own life."""
    text = clause.text
    announces = clause.corrects or clause.intent == "ended" or has(text, "replacing")
    asks = "?" in text or has(trim(text), "asking", "command", "errand", "polite", "courses")
    doubts = clause.hedged and not has(text, "level", "grade")  # people always hedge their own level
    in_passing = (asks and clause.intent in ASKING) or doubts or has(text, "once")
    return (announces or not in_passing) and not (about_another(text) or has(text, "imagined", "container"))


def _ended_by(text: str, known: list[Memory]) -> list[Memory]:
    """`I finished Alpha` ends the project. `I finished the Alpha report` says more, so it does not."""
    typed = [memory for memory in known if memory.type in cues.which(text, "types")]
    held = [m for m in typed if about(text, m)] or [m for m in known if not cues.is_negative(m.content)]
    named = [(part, memory) for part in text.split(",") for memory in held if about(part, memory)]
    return [m for part, m in named if has(text, "no_longer") or not wording.new_words(part, m.content)]


def _revised(clauses: list[Clause], known: Known) -> list[Memory]:
    """The memories that the message most probably corrects or outdates, if there are any."""
    text, correction = as_text(clauses), any(clause.corrects for clause in clauses)
    types = {clause.intent for clause in clauses if clause.is_statement}
    types |= PLACES if PLACES & types else set()
    if has(text, "also") and not correction and not has(text, "ending", "replacing"):
        return []
    ruled_out = known.latest if has(text, "further_back") else []
    possible = [memory for memory in known.memories if _is_open(text, memory) and memory not in ruled_out]
    rivals = [m for m in possible if _has_a_rival(text, m, m in known.latest, bool(types))]
    if not rivals and not correction:  # then it must sound like news, and of the memory's kind
        ended = any(clause.intent == "ended" for clause in clauses)
        is_news = ended or has(text, *wording.CHANGE) or any(clause.revises > 0.06 for clause in clauses)
        of_any_kind = not types and (ended or wording.names(text))
        possible = [m for m in possible if is_news and (about(text, m) or m.type in types or of_any_kind)]
    floor = 0 if correction or rivals or wording.names(text) else RELATED
    return known.closest(text, rivals or possible, floor, *types)


def _is_open(text: str, memory: Memory) -> bool:
    """A move to Vigo says nothing of a project, and `new role, same project` says that it has not changed."""
    mine, theirs = subjects(text) - cues.values(text).keys(), subjects(memory.content)
    stands = any(about(rest, memory) or subjects(rest) & theirs for rest in UNCHANGED.findall(text))
    elsewhere = mine and theirs and not mine & theirs and not (mine & WORK and theirs & WORK)
    return not stands and (about(text, memory) or not elsewhere)


def _has_a_rival(text: str, memory: Memory, just_said: bool, is_statement: bool) -> bool:
    """Whether the text gives another level, number or employer than the memory, or nearly the same name."""
    old, is_about = memory.content, about(text, memory)
    new_name = any(subject(name) - subject(old) for name in wording.names(text))
    if (just_said or is_about) and not new_name and wording.other_values(old, text):
        return not is_statement or is_about or has(text, "level", "grade")
    shared = memory.type == "fact" and subjects(text) & subjects(old) & SINGLE
    return bool((is_statement and shared) or (just_said and wording.respellings(old, text)))


def _revision(old: Memory, told: list[Clause], claims: list[Statement]) -> Plan:
    """Word the change. `More like intermediate` and `no wait, Gradle` mean nothing alone, so they are not saved."""
    text, guess = as_text(told), wording.amended(old.content, as_text(told))
    is_fragment = any(clause.corrects for clause in told) or has(text, "level", "grade")
    covered = guess and is_fragment and all(cues.names(new.content) <= subject(guess) for new in claims)
    corrects = any(c.intent == "correction" and wording.new_words(c.text, old.content) for c in told)
    if claims and not covered and not corrects:
        return Plan([new._replace(may_replace=()) for new in claims], [], old)
    return Plan([], [], old, guess or (trim(text) if wording.new_words(text, old.content) else None))
