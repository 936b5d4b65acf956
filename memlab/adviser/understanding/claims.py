"""What to store for a statement, and what that does to the memories already held."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memlab.adviser.understanding import cues, reading, wording
from memlab.adviser.understanding.cues import has, is_negative, subject
from memlab.adviser.understanding.matching import about, agreement, particular, subjects
from memlab.schema import Memory

MAX_SIDED = 400  # characters. A longer clause is kept whole, since finding its sides takes quadratic time.
PLACES = {"fact", "project"}  # the classifier easily takes one of these types for the other
FAVOURITE = re.compile(r"my (?:favou?rite|preferred) \w+|\w+ (?:favorit|preferid)[oa]")


class Statement(NamedTuple):
    """A statement in the person's own words, so that its polarity and its hedge stay with it."""

    content: str
    type: str
    key: str | None = None
    hedged: bool = False
    repeats: Memory | None = None
    replaces: Sequence[Memory] = ()
    may_replace: Sequence[Memory] = ()  # only the person can tell


def claim(clause: reading.Clause, known: list[Memory], ended: Sequence[Memory] = ()) -> Statement:
    """`ended` are the memories that another part of the same message declared over."""
    said, kind, text = clause.text, clause.intent, _sentence(reading.trim(clause.text))
    wanted, rejected = sides(text)
    dropped = [m for m in known if m in ended or (about(rejected, m) and not is_negative(m.content))]
    only_moves = has(text, "moved_to") and subject(text) == cues.names(text)
    if only_moves and all(memory.type != "project" for memory in known):  # `I have moved to Vigo`
        dropped += [memory for memory in known if "home" in cues.slots(memory.content)]
    if kind in PLACES and not has(text, "staffing"):  # what is left behind tells a city from a project
        left = (memory.type for memory in dropped if memory.type in PLACES)
        kind = "fact" if "home" in cues.slots(text) else next(left, kind)
    peers = [memory for memory in known if memory.type == kind]
    same = next((memory for memory in peers if _says_the_same(text, memory, clause.hedged)), None)
    if clause.hedged:  # a doubt is kept whole, and replaces nothing
        return Statement(text, kind, hedged=True, repeats=same)
    replaces = [m for m in peers if m is not same and (m in dropped or _contradicts(wanted, m, said))]
    unsure = [] if replaces or same or has(said, "also") else _displaced(said, kind, peers)
    if has(text, "future"):  # it has not happened yet
        return Statement(text, kind, repeats=same, may_replace=replaces or unsure)
    if len(unsure) == 1 and (kind == "goal" or _names_a_project(said)):
        replaces, unsure = unsure, []
    content = _sentence(wanted) if kind == "project" or any(m in dropped for m in peers) else text
    if kind == "project" and peers and (replaces or has(said, "also")):
        content = _project(content, (replaces or peers)[0].content)
    key = "current_project" if kind == "project" else next(iter(cues.slots(wanted)), None)
    free = kind in ("project", "preference", "fact") and all(memory.key != key for memory in known)
    return Statement(content, kind, key if free else None, False, same, replaces, unsure)


def sides(text: str) -> tuple[str, str]:
    """What is wanted and what is left behind: `I moved from Alpha to Beta` is `I moved to Beta`, `from Alpha`."""
    for start, end in _rejections(text) if len(text) <= MAX_SIDED else ():
        rest, rejected = f"{text[:start].rstrip(' ,')} {text[end:].lstrip(' ,')}".strip(), text[start:end]
        says_more = cues.names(rest) or cues.slots(rest) or not cues.names(rejected)
        if subject(rejected, "rejection") and subject(rest) and says_more:
            return rest, rejected
    return text, ""


def _rejections(text: str) -> list[tuple[int, int]]:
    """The parts that may name what is left behind: `instead of Go`, `to books`, `I left Alpha`, `from Alpha`."""
    marks = cues.spans(text, "rejection") + [m.span() for m in re.finditer(r",\s(?:not|no)\s", text)]
    marks += [(s, e) for s, e in cues.spans(text, "comparison") if agreement(text[:s], text[e:])]
    found = [(s, e + len(re.split("[,;]", cues.before(text[e:], "opener"))[0])) for s, e in marks]
    found += [part.span() for part in re.finditer("[^,;]+", text) if has(part[0], "ending")]
    moves = [(s, e + len(cues.before(text[e:], "destination"))) for s, e in cues.spans(text, "origin")]
    return found + [(s, e) for s, e in moves if has(text[:s], "moving") and e < len(text)]


def _says_the_same(text: str, memory: Memory, hedged: bool) -> bool:
    old, words = memory.content, subject(text)
    if hedged or has(old, "doubt") or not words:
        return cues.tokens(text) == cues.tokens(old)
    same_subject = words <= subject(old) if memory.type == "project" else words == subject(old)
    return same_subject and is_negative(text) == is_negative(old) and sides(text)[1] == sides(old)[1]


def _contradicts(new: str, memory: Memory, said: str) -> bool:
    """Whether both cannot hold: the same subject from another side, or another value for the same slot."""
    old = sides(memory.content)[0]
    if memory.type in ("skill", "goal", "project") or has(old, "doubt"):
        words, held = (subject(each, "level", "number", "doubt", "correcting") for each in (new, old))
        return bool(words) and (words <= held if has(old, "doubt") else words == held)
    if is_negative(new) != is_negative(memory.content):
        words, held = particular(new), particular(old)
        return bool(words and held) and (words <= held or held <= words) and _same_matter(new, old)
    if is_negative(new) or has(said, "also"):
        return False
    mine, theirs = cues.slots(new), cues.slots(old)
    if (mine.keys() & theirs.keys()) - cues.values(new).keys():  # a home, a name or a manager
        return bool(cues.names(new)) and subjects(old) <= subjects(new)
    changed = {slot for slot in mine.keys() & theirs.keys() if mine[slot] != theirs[slot]}
    only_one = changed if has(said, "exclusive", "change", "now", "lasting") else changed & {"length", "tone"}
    favourite = {*FAVOURITE.findall(new.lower())} & {*FAVOURITE.findall(old.lower())}
    return memory.type == "preference" and bool(favourite or (only_one and _same_matter(new, old)))


def _same_matter(new: str, old: str) -> bool:
    """`short answers` and `long courses` are different matters, as are `morning flights` and `evening runs`."""
    mine, theirs = cues.which(new, "matters"), cues.which(old, "matters")
    if not (mine and theirs):
        rests = (" ".join(word for word in cues.tokens(text) if not cues.slots(word)) for text in (new, old))
        mine, theirs = (particular(" ".join(cues.without(rest, *wording.CHATTER))) for rest in rests)
    return not mine or not theirs or bool(mine & theirs)


def _displaced(said: str, kind: str, peers: list[Memory]) -> list[Memory]:
    """What a new project, or a goal `instead`, may replace when the person names nothing to drop."""
    displaces = kind == "project" or (kind == "goal" and has(said, "replacing") and has(said, "aspiration"))
    settled = [memory for memory in peers if displaces and not has(memory.content, "doubt")]
    return [memory for memory in settled if about(said, memory)] or settled


def _names_a_project(text: str) -> bool:
    """`Now I work on Beta` does. `Now I am working on my garden` does not."""
    named, bare = bool(cues.names(text)), len(wording.new_words(text, "")) == 1
    return named or bare if has(text, "project") else named and bare and has(text, "staffing")


def _project(text: str, other: str) -> str:
    """`Now I am on Beta` reads oddly a month later, so a bare name takes the wording of the other project."""
    words = [word for word in wording.new_words(text, other) if not has(word, "also")]
    return (wording.amended(other, words[0]) if len(words) == 1 else None) or text


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text
