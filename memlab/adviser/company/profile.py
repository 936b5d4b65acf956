"""What a person's memories say about their training. Each conclusion keeps the memory that it came from."""

import re
from collections.abc import Callable

from memlab._support.text import fold
from memlab.adviser.company.catalogue import FORMATS, LEVELS
from memlab.adviser.company.loading import Company
from memlab.adviser.understanding import claims, cues
from memlab.schema import Memory
from memlab.store.user import UserMemory

AT_HAND = 30  # memories that are read for being recent, and as many again for being relevant
SURE = 0.8  # a hedged or inferred memory has less confidence than this
CONTRAST, JOIN, BREAK = (re.sub(r",\s+", "|", phrases) for phrases in cues.table("separators").values())
SEPARATOR = re.compile(rf"(\b(?:{CONTRAST}|{JOIN}|{BREAK})\b|[,/;:!?\n]|\.(?!\w))")
PREFER_TO = re.compile(r"\b(?:prefer|prefier)\w* (.+?) (?:to|a|al) (?!distancia|learn|study|take|watch|read)")


def at_hand(user: UserMemory, types: list[str], *queries: str) -> list[Memory]:
    """The memories of these types, oldest first. When there are many: the latest, and those that the queries find."""
    found = list(user.latest(AT_HAND, types))
    if len(found) == AT_HAND:
        found += [hit.memory for query in queries for hit in user.search(query, AT_HAND, types=types)]
    return sorted({memory.id: memory for memory in found}.values(), key=lambda memory: memory.position)


def profile_memories(user: UserMemory, company: Company, request: str) -> list[Memory]:
    """The memories that could shape the advice, without reading all that a person has."""
    memories = at_hand(user, ["project"], request) + at_hand(user, ["goal"], request)
    aims = Profile(company, memories).topics
    topics = company.topics_in(request) or [*aims["goal"], *aims["project"]]
    required = {name for course in company.courses_on(topics) for name in course.prerequisites}
    memories += at_hand(user, ["skill"], " ".join([*topics, *sorted(required)]) or request)
    memories += at_hand(user, ["preference"], f"{' '.join(FORMATS)} presencial courses cursos", request)
    return sorted(memories, key=lambda memory: memory.position)


class Profile:
    """Where two memories speak of one thing, the later wins, unless it is doubtful and the other is not."""

    def __init__(self, company: Company, memories: list[Memory]) -> None:
        self.formats: dict[str, tuple[bool, Memory]] = {}  # liked or not
        self.skills: dict[str, tuple[bool, Memory]] = {}  # known or not
        self.unwanted: dict[str, Memory] = {}
        self.topics: dict[str, dict[str, Memory]] = {"goal": {}, "project": {}, "interest": {}}  # to study
        settled = [memory for memory in memories if memory.confidence >= SURE and not memory.marks]
        named = company.topics_named
        for memory in sorted(memories, key=lambda memory: memory in settled):
            text, kind = memory.content, memory.type
            if kind in ("goal", "project"):
                topics = (kind == "project" and project_needs(company, text)) or wanted_in(company, text)
                self.topics[kind] = dict.fromkeys(topics, memory) | self.topics[kind]
            elif kind == "skill":
                self.skills |= {topic: (known, memory) for topic, known in stances(text, named).items()}
            elif kind == "preference":
                for topic, liked in stances(text, named).items():
                    (self.topics["interest"] if liked else self.unwanted)[topic] = memory
                if cues.has(text, "studying") or not cues.has(text, "not_studying"):
                    self.formats |= {f: (liked, memory) for f, liked in formats_in(company, text).items()}
        # A skill that is hedged, inferred, disputed or due for review does not meet a prerequisite.
        self.known = {topic: m for topic, (known, m) in self.skills.items() if known and m in settled}


def stances(text: str, find: Callable[[str], list[str]]) -> dict[str, bool]:
    """`I like workshops but not videos` gives `{"workshop": True, "video": False}`, if `find` sees those two."""
    plain = " ".join(fold(text).split())
    plain = PREFER_TO.sub(lambda match: f"prefer {match[1]} over " if find(match[1]) else match[0], plain)
    parts, found = ["", *SEPARATOR.split(plain)], dict[str, bool]()
    waiting: list[str] = []  # a list whose verdict may come last: "videos and books bore me"
    verdict: bool | None = None  # the last one, which holds for the rest of a list
    for separator, clause in zip(parts[::2], parts[1::2], strict=True):
        if not re.fullmatch(f"[,/]|{JOIN}", separator):
            waiting, verdict = [], False if re.fullmatch(CONTRAST, separator) else None
        if not (things := find(clause)) or cues.has(clause, "indifference"):
            continue
        if (before := cues.before(clause, "negation", "dislike")) != clause:
            after = find(clause.removeprefix(before))
            kept = find(before) if after or cues.has(before, "approval") else []
            found |= dict.fromkeys(things if after else things + waiting, False) | dict.fromkeys(kept, True)
            waiting, verdict = [], False
        else:
            verdict = True if cues.has(clause, "approval") else verdict
            found |= dict.fromkeys(things, verdict is not False)
            waiting = waiting + things if verdict is None else []
    return found


def formats_in(company: Company, text: str) -> dict[str, bool]:
    """An instructor's catalogue may have formats of its own, such as `blended`."""
    own = {name: [name] for course in company.courses for name in course.formats}
    return stances(text, lambda clause: cues.named(clause, own | FORMATS))


def wanted_in(company: Company, text: str) -> list[str]:
    """The topics that the text is about, less those that it turns down."""
    said = stances(text, company.topics_named)
    return [topic for topic in company.topics_in(text) if said.get(topic, True)]


def level_in(company: Company, text: str, topic: str) -> str | None:
    """The level said next to the topic, else one said on its own: `advanced Python, basic SQL`."""
    parts = {part: company.topics_named(part) for part in SEPARATOR.split(fold(text))}
    near = [part for part in parts if topic in parts[part]] + [part for part in parts if not parts[part]]
    return next((level for part in near for level in cues.named(part, LEVELS)), None)


def project_needs(company: Company, text: str) -> list[str]:
    """What the company's projects in the text need. `Moved from Alpha to Beta` is about Beta."""
    said = stances(claims.sides(text)[0], lambda part: cues.named(part, {p: [p] for p in company.projects}))
    needs = [need for name in said if said[name] for need in company.projects[name]]
    return [topic for need in needs for topic in company.topics_named(need)]
