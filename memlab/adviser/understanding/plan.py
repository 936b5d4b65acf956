"""From the clauses of a message to the changes that they ask for. Nothing here touches the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.claims import Statement, claim, sides
from memlab.adviser.understanding.forgetting import in_a_container
from memlab.adviser.understanding.matching import about
from memlab.adviser.understanding.reading import Clause, about_another, trim
from memlab.adviser.understanding.revising import amended, new_words, revised
from memlab.embedding import Embedder
from memlab.schema import Memory

ASKING = ("question", "recall", "recommend", "prioritise", "summarise", "enrol", "request")


@dataclass
class Plan:
    claims: list[Statement] = field(default_factory=list)
    ended: list[Memory] = field(default_factory=list)  # no longer true, but kept in the history
    doubted: Memory | None = None  # it probably changed, but only the person can tell
    wording: str | None = None  # what would replace it. With none, it would just stop being current.


def plan(
    clauses: Sequence[Clause], known: Sequence[Memory], latest: Sequence[Memory], embedder: Embedder
) -> Plan:
    """`known` are the active memories, and `latest` are those that the previous message stated."""
    clauses = [_likewise(clause, latest) for clause in clauses]
    told = [clause for clause in clauses if _tells(clause)]
    endings = [clause for clause in told if clause.intent == "ended" and not clause.hedged]
    result = Plan(ended=[memory for memory in known if any(_ends(c.text, memory, known) for c in endings)])
    statements = [clause for clause in clauses if clause.is_statement]
    if not statements:  # `I no longer like videos` is a preference too
        tastes = [c for c in endings if cues.has(c.text, "liking", "dislike") and cues.subject(c.text)]
        statements = [replace(clause, intent="preference") for clause in tastes]
    for clause in statements:
        new = claim(clause, known, result.ended)
        if any(new.key == earlier.key for earlier in result.claims):
            new = replace(new, key=None)
        known = [memory for memory in known if memory not in new.replaces]
        result.ended = [memory for memory in result.ended if memory in known and memory is not new.repeats]
        result.claims.append(new)
    text = " ".join(clause.text for clause in told)
    settled = result.ended or any(new.replaces or new.repeats or new.may_replace[1:] for new in result.claims)
    suspects = [memory for new in result.claims for memory in new.may_replace]
    if result.ended and not result.claims:
        _add_successor(result, text)
    elif not settled and (old := suspects[0] if suspects else revised(told, known, latest, embedder)):
        _add_revision(result, old, told)
    return result


def _tells(clause: Clause) -> bool:
    """Whether the clause could tell of a change in the person's own life."""
    text = clause.text
    if about_another(text) or in_a_container(text) or cues.has(text, "imagined"):
        return False
    if clause.corrects or clause.intent == "ended" or cues.has(text, "replacing"):
        return True
    asks = "?" in text or cues.has(trim(text), "asking", "command", "errand", "polite", "courses")
    doubts = clause.hedged and not cues.has(text, "level", "grade")  # people always hedge their own level
    return not ((asks and clause.intent in ASKING) or doubts or cues.has(text, "once"))


def _ends(text: str, memory: Memory, known: Sequence[Memory]) -> bool:
    """`I finished Alpha` ends the project. `I finished the Alpha report` says more, so it does not."""
    if not cues.subject(text):
        return cues.has(text, "project") and [other for other in known if other.type == "project"] == [memory]
    types = cues.entries_in(text, cues.table("types"))
    rivals = [other for other in known if about(text, other) and other.type in types]
    already = cues.is_negative(memory.content) and memory.type == "preference"
    parts = [part for part in text.split(",") if about(part, memory)]
    plain = any(cues.has(text, "no_longer") or not new_words(part, memory.content) for part in parts)
    return plain and not already and (not rivals or memory in rivals)


def _add_successor(result: Plan, text: str) -> None:
    """`Alpha is over, these days it's Beta`: what is named as one thing ends is the next one."""
    old, onward = result.ended[0], cues.spans(text, "onward")
    if onward and (content := amended(old.content, text[onward[0][0] :])):
        result.claims.append(Statement(content, old.type, replaces=[result.ended.pop(0)]))
    elif (content := amended(old.content, text)) or len(new_words(text, old.content)) > 1:
        result.doubted, result.wording = result.ended.pop(0), content or trim(text)


def _add_revision(result: Plan, old: Memory, told: Sequence[Clause]) -> None:
    """Word the change. It is made at once only when the person says that a preference has another value."""
    text = " ".join(clause.text for clause in told)
    content = amended(old.content, text)
    mine, theirs = cues.values(sides(text)[0]), cues.values(old.content)
    other_value = any(mine[slot] != theirs[slot] for slot in mine.keys() & theirs.keys())
    announced = cues.has(text, "replacing", "correcting") and not cues.is_negative(old.content)
    if content and old.type == "preference" and other_value and announced and not new_words(text, content):
        result.claims = [Statement(content, old.type, replaces=[old])]
        return
    # `More like intermediate` and `no wait, Gradle` mean nothing alone, so they are not saved as they stand.
    is_fragment = any(clause.corrects for clause in told) or cues.has(text, "level", "grade")
    if content and is_fragment and all(cues.names(c.content) <= cues.subject(content) for c in result.claims):
        result.claims = []
    elif any(c.intent == "correction" and c.corrects and new_words(c.text, old.content) for c in told):
        result.claims, content = [], None
    result.doubted, result.claims = old, [replace(new, may_replace=[]) for new in result.claims]
    if not result.claims and (content or new_words(text, old.content) or "*" in text):
        result.wording = content or trim(text)


def _likewise(clause: Clause, latest: Sequence[Memory]) -> Clause:
    """`And Elixir too`, after `I know Ruby`, is `Also I know Elixir`."""
    names = [word for word in cues.WORD.findall(clause.text) if cues.subject(word, "likewise")]
    is_bare = len(names) == 1 and not names[0].islower() and len(cues.tokens(clause.text)) <= 4
    if clause.is_statement or not is_bare or len(latest) != 1 or not cues.has(clause.text, "likewise"):
        return clause
    content = amended(latest[0].content, names[0])
    if not content or "?" in clause.text or cues.has(f"{clause.text} {content}", "negation", "doubt"):
        return clause
    return replace(clause, text=f"Also {content}", intent=latest[0].type)
