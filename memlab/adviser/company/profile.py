"""What a person's memories say about their training. Each conclusion keeps the memory that it came from."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memlab._support.text import fold
from memlab.adviser.company.loading import Company
from memlab.adviser.company.words import FORMATS, LEVELS, SEPARATOR, mentions, named, stances
from memlab.adviser.understanding import cues
from memlab.schema import Memory
from memlab.store.user import UserMemory

AT_HAND = 30  # memories that are read for being recent, and as many again for being relevant
SURE = 0.8  # a hedged or inferred memory has less confidence than this
LEFT = re.compile(r"\b(?:from|left|finished|dej[eo]|termin[eo]|(?:pas|cambi|mov)\w+ del?) (?:\w*pro\w+ )?\w+")


def is_settled(memory: Memory) -> bool:
    """Not hedged, inferred, disputed or due for review."""
    return memory.confidence >= SURE and not memory.marks


def at_hand(user: UserMemory, types: Sequence[str], *queries: str) -> list[Memory]:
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
    return memories + at_hand(user, ["preference"], f"{' '.join(FORMATS)} presencial courses cursos", request)


class Stance(NamedTuple):
    positive: bool  # the person likes the thing, or knows it
    memory: Memory


class Profile:
    """Where two memories speak of one thing, the later wins, unless it is doubtful and the other is not."""

    def __init__(self, company: Company, memories: Iterable[Memory]) -> None:
        self.formats: dict[str, Stance] = {}
        self.skills: dict[str, Stance] = {}
        self.unwanted: dict[str, Memory] = {}
        self.topics: dict[str, dict[str, Memory]] = {
            "goal": {},
            "project": {},
            "interest": {},
        }  # worth studying
        for memory in sorted(memories, key=is_settled):
            text, kind = memory.content, memory.type
            if kind in ("goal", "project"):
                topics = (kind == "project" and project_needs(company, text)) or wanted_in(company, text)
                self.topics[kind] = dict.fromkeys(topics, memory) | self.topics[kind]
            elif kind == "skill":
                said = stances(text, company.topics_named)
                self.skills |= {topic: Stance(known, memory) for topic, known in said.items()}
            elif kind == "preference":
                for topic, liked in stances(text, company.topics_named).items():
                    (self.topics["interest"] if liked else self.unwanted)[topic] = memory
                if cues.has(text, "studying") or not cues.has(text, "not_studying"):
                    self.formats |= {
                        name: Stance(liked, memory) for name, liked in formats_in(company, text).items()
                    }

    @property
    def known(self) -> dict[str, Memory]:
        """The skills that meet a prerequisite. A doubtful one does not."""
        return {
            topic: memory for topic, (known, memory) in self.skills.items() if known and is_settled(memory)
        }


def formats_in(company: Company, text: str) -> dict[str, bool]:
    """An instructor's catalogue may have formats of its own, such as `blended`."""
    own = {name: name for course in company.courses for name in course.formats}
    return stances(text, lambda clause: named(clause, own | FORMATS))


def wanted_in(company: Company, text: str) -> list[str]:
    """The topics that the text is about, less those that it turns down."""
    said = stances(text, company.topics_named)
    return [topic for topic in company.topics_in(text) if said.get(topic, True)]


def level_in(company: Company, text: str, topic: str) -> str | None:
    """The level said next to the topic, else one said on its own: `advanced Python, basic SQL`."""
    parts = [
        (company.topics_named(part), level)
        for part in SEPARATOR.split(fold(text))
        for level in named(part, LEVELS)
    ]
    beside = (level for topics, level in parts if topic in topics)
    return next(beside, None) or next((level for topics, level in parts if not topics), None)


def project_needs(company: Company, text: str) -> list[str]:
    """What the company's projects in the text need. `Moved from Alpha to Beta` is about Beta."""
    said = stances(
        LEFT.sub("", fold(text)), lambda part: [p for p in company.projects if mentions(part, [p])]
    )
    needs = [need for name in said if said[name] for need in company.projects[name]]
    return [topic for need in needs for topic in company.topics_named(need)]
