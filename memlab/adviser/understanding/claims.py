"""What to store for a statement, and what that does to the memories already held."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.matching import about, particular, subjects
from memlab.adviser.understanding.reading import Clause, trim
from memlab.adviser.understanding.revising import CHATTER, amended, new_words
from memlab.schema import Memory

MAX_SIDED = 400  # characters. A longer clause is kept whole, since finding its sides takes quadratic time.
FAVOURITE = re.compile(r"my (?:favou?rite|preferred) \w+|\w+ (?:favorit|preferid)[oa]")


@dataclass(frozen=True)
class Statement:
    """A statement in the person's own words, so that its polarity and its hedge stay with it."""

    content: str
    type: str
    key: str | None = None
    hedged: bool = False
    repeats: Memory | None = None
    replaces: list[Memory] = field(default_factory=list)
    may_replace: list[Memory] = field(default_factory=list)  # only the person can tell


def claim(clause: Clause, known: Sequence[Memory], ended: Sequence[Memory] = ()) -> Statement:
    """`ended` are the memories that another part of the same message declared over."""
    text, kind = trim(clause.text), _type(clause, known, ended)
    peers = [memory for memory in known if memory.type == kind]
    if clause.hedged:  # a doubt is kept whole, and replaces nothing
        same = next((memory for memory in peers if cues.tokens(text) == cues.tokens(memory.content)), None)
        return Statement(_sentence(text), kind, hedged=True, repeats=same)
    wanted, rejected = sides(text)
    same = next((memory for memory in peers if _says_the_same(text, memory)), None)
    dropped = [m for m in peers if m in ended or (about(rejected, m) and not cues.is_negative(m.content))]
    rivals = [memory for memory in peers if _contradicts(wanted, memory, clause.text)]
    if kind == "fact" and _moves_home(text, known):
        rivals += [memory for memory in peers if "home" in cues.slots(memory.content)]
    replaces = [m for m in peers if m is not same and (m in dropped or m in rivals)]
    unsure: list[Memory] = []
    if not replaces and not same and not cues.has(clause.text, "also"):
        replaces, unsure = _displaced(clause.text, kind, peers)
    if cues.has(text, "future"):  # it has not happened yet
        return Statement(_sentence(text), kind, repeats=same, may_replace=replaces or unsure)
    content = wanted if dropped or kind == "project" else text
    if kind == "project" and peers and (replaces or cues.has(clause.text, "also")):
        content = _project(content, (replaces or peers)[0].content)
    key = "current_project" if kind == "project" else next(iter(cues.slots(wanted)), None)
    free = kind in ("project", "preference", "fact") and all(memory.key != key for memory in known)
    return Statement(_sentence(content), kind, key if free else None, False, same, replaces, unsure)


def sides(text: str) -> tuple[str, str]:
    """What is wanted and what is left behind: `I moved from Alpha to Beta` is `I moved to Beta`, `from Alpha`."""
    for start, end in _rejections(text) if len(text) <= MAX_SIDED else ():
        rest = f"{text[:start].rstrip(' ,')} {text[end:].lstrip(' ,')}".strip()
        says_more = cues.names(rest) or cues.slots(rest) or not cues.names(text[start:end])
        if cues.subject(text[start:end], "rejection") and cues.subject(rest) and says_more:
            return rest, text[start:end]
    return text, ""


def _rejections(text: str) -> list[tuple[int, int]]:
    commas = [match.start() for match in re.finditer("[,;]", text)]
    stops = [*commas, *(start for start, _ in cues.spans(text, "opener")), len(text)]
    marks = cues.spans(text, "rejection") + [m.span() for m in re.finditer(r",\s(?:not|no)\s", text)]
    for start, end in cues.spans(text, "comparison"):  # `I prefer videos to books`
        same_slot = cues.slots(text[:start]).keys() & cues.slots(text[end:]).keys()
        marks += [(start, end)] if same_slot and cues.has(text[:start], "exclusive") else []
    found = [(start, min(stop for stop in stops if stop >= end)) for start, end in marks]
    found += [part.span() for part in re.finditer("[^,;]+", text) if cues.has(part[0], "ending")]
    for start, end in cues.spans(text, "origin"):
        onward = [left for left, _ in cues.spans(text, "destination") if left > end]
        if cues.has(text[:start], "moving") and (onward or text[start:end].lower() == "from"):
            found.append((start, min(onward, default=len(text))))
    return found


def _type(clause: Clause, known: Sequence[Memory], ended: Sequence[Memory]) -> str:
    """`I moved to Vigo` could be about a city, an employer or a project. What is already known may settle it."""
    text = clause.text
    if clause.intent not in ("project", "fact") or cues.has(text, "staffing"):
        return clause.intent
    if "home" in cues.slots(text):
        return "fact"
    places = [memory for memory in known if memory.type in ("project", "fact")]
    if left := [memory for memory in places if memory in ended or about(sides(text)[1], memory)]:
        return left[0].type
    return "fact" if _moves_home(text, known) else clause.intent


def _moves_home(text: str, known: Sequence[Memory]) -> bool:
    """A bare `I have moved to Vigo`, from someone who has a home on record and no project."""
    bare = cues.has(text, "moved_to") and cues.subject(text) == cues.names(text)
    homes = any("home" in cues.slots(memory.content) for memory in known)
    return bare and homes and all(memory.type != "project" for memory in known)


def _says_the_same(text: str, memory: Memory) -> bool:
    old = memory.content
    if cues.tokens(text) == cues.tokens(old):
        return True
    words, held = cues.subject(text), cues.subject(old)
    same_subject = bool(words) and (words <= held if memory.type == "project" else words == held)
    same_side = cues.is_negative(text) == cues.is_negative(old) and sides(text)[1] == sides(old)[1]
    return same_subject and same_side and not cues.has(old, "doubt")


def _contradicts(new: str, memory: Memory, said: str) -> bool:
    """Whether both cannot hold: the same subject from another side, or another value for the same slot."""
    old, opposite = sides(memory.content)[0], cues.is_negative(new) != cues.is_negative(memory.content)
    if memory.type in ("skill", "goal", "project") or cues.has(old, "doubt"):
        words, held = (cues.subject(each, "level", "number", "doubt", "correcting") for each in (new, old))
        if words and words == held:
            return True
        return bool(words) and cues.has(old, "doubt") and words <= held
    if opposite:
        words, held = particular(new), particular(old)
        return bool(words and held) and (words <= held or held <= words) and _same_matter(new, old)
    if cues.is_negative(new) or cues.has(said, "also"):
        return False
    mine, theirs = cues.slots(new), cues.slots(old)
    if memory.type == "fact":
        single = mine.keys() - cues.values(new).keys()  # a home, a name or a manager
        return bool(single & theirs.keys() and cues.names(new)) and subjects(old) <= subjects(new)
    shared = mine.keys() & theirs.keys()
    differ = any(slot == "name" or mine[slot] != theirs[slot] for slot in shared)
    only_one = cues.has(said, "exclusive", "change", "now", "lasting") or shared & {"length", "tone", "name"}
    return bool(differ and only_one and _same_matter(new, old)) or bool(_favourite(new) & _favourite(old))


def _same_matter(new: str, old: str) -> bool:
    """`short answers` and `long courses` are different matters, as are `morning flights` and `evening runs`."""
    mine, theirs = (set(cues.entries_in(text, cues.table("matters"))) for text in (new, old))
    if mine and theirs:
        return bool(mine & theirs)
    rest = [" ".join(word for word in cues.tokens(text) if not cues.slots(word)) for text in (new, old)]
    words, held = (particular(" ".join(cues.without(each, *CHATTER))) for each in rest)
    return not words or not held or bool(words & held)


def _favourite(text: str) -> set[str]:
    """What the text names a favourite of, such as `fruit`."""
    return set(FAVOURITE.findall(" ".join(cues.tokens(text))))


def _displaced(said: str, kind: str, peers: list[Memory]) -> tuple[list[Memory], list[Memory]]:
    """When the person names nothing to drop: what is surely replaced, and what to ask about."""
    peers = [memory for memory in peers if not cues.has(memory.content, "doubt")]
    if kind == "project":
        peers = [memory for memory in peers if about(said, memory)] or peers
        return (peers, []) if len(peers) == 1 and _names_a_project(said) else ([], peers)
    if kind == "goal" and cues.has(said, "replacing") and cues.has(said, "aspiration"):
        return (peers, []) if len(peers) == 1 else ([], peers)
    return [], []


def _names_a_project(text: str) -> bool:
    """`Now I work on Beta` does. `Now I am working on my garden` does not."""
    words = new_words(text, "")
    if cues.has(text, "project"):
        return bool(cues.names(text)) or len(words) == 1
    return cues.has(text, "staffing") and len(words) == 1 and bool(cues.names(text))


def _project(text: str, other: str) -> str:
    """`Now I am on Beta` reads oddly a month later, so a bare name takes the wording of the other project."""
    words = [word for word in new_words(text, other) if not cues.has(word, "also")]
    return (amended(other, words[0]) if len(words) == 1 else None) or text


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] if text.split()[0].islower() else text
