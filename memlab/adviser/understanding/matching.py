"""Which memory a text is about. Sharing words or a subject is evidence; being close in meaning is only a hint."""

from typing import NamedTuple

from memlab.adviser.understanding import classifier, cues
from memlab.embedding import Embedder, embed
from memlab.schema import Memory

# Points for each kind of evidence. They are added to the cosine, which is between 0 and 1.
SHARED_WORDS, SAME_SUBJECT, SAME_TYPE, JUST_SAID = 1.0, 0.6, 0.25, 0.15
RELATED = 0.35  # the least that a memory needs, to be worth a question
MARGIN = 0.1  # a memory that comes this close to the best one is offered too


class Known(NamedTuple):
    """The memories that a message could repeat, change or ask to forget."""

    memories: list[Memory]
    latest: list[Memory]  # those that the previous message stated: the meaning of `forget that`
    embedder: Embedder

    def closest(self, text: str, among: list[Memory], floor: float, *types: str) -> list[Memory]:
        """The likeliest memory and its close rivals, best first. `types` are those that the text seems to state."""
        spoken_of = subjects(text)
        points = [
            cosine
            + SHARED_WORDS * about(text, memory)
            + SAME_SUBJECT * bool(spoken_of & subjects(memory.content) or is_called(text, memory))
            + SAME_TYPE * (memory.type in types)
            + JUST_SAID * (memory in self.latest)
            for memory, cosine in zip(among, self._cosines(text, among), strict=True)
        ]
        ranked = sorted(zip(points, among, strict=True), key=lambda pair: -pair[0])
        return [memory for each, memory in ranked if each >= max(floor, ranked[0][0] - MARGIN)]

    def _cosines(self, text: str, among: list[Memory]) -> list[float]:
        if not among or not classifier.trained_with(self.embedder):  # other cosines were never measured
            return [0.0] * len(among)
        gist = " ".join(cues.without(text, "erase", "stored", "frame"))
        vectors = embed(self.embedder, [gist or text, *(memory.content for memory in among)])
        return [max(0.0, float(cosine)) for cosine in vectors[1:] @ vectors[0]]


def about(text: str, memory: Memory) -> bool:
    """Whether the text names what the memory says."""
    if agreeing := agreement(text, memory.content):
        return any(agreeing)
    words, held = particular(text), particular(memory.content)
    return bool(words & cues.names(memory.content)) or 2 * len(words & held) > min(len(words), len(held)) > 0


def is_called(text: str, memory: Memory) -> bool:
    """Whether the text gives the kind of thing that the memory holds: `my city`, `the cloud one`."""
    old, agreeing = memory.content, agreement(text, memory.content)
    called = cues.which(text, "called") & {*cues.slots(old), *cues.which(old, "kinds")}
    return any(agreeing or [called, memory.type == "fact" and subjects(text) & subjects(old)])


def agreement(one: str, other: str) -> list[bool]:
    """For each slot to which both texts give a value, whether they share one."""
    theirs = cues.values(other)
    return [bool(mine & theirs[slot]) for slot, mine in cues.values(one).items() if slot in theirs]


def particular(text: str) -> set[str]:
    """The subject without words such as `course` and `answer`, which most preferences share."""
    return cues.subject(text, *(f"matters.{name}" for name in cues.table("matters")))


def subjects(text: str) -> set[str]:
    """What a text speaks of, such as a home, an employer or a format."""
    found = {*cues.slots(text), *cues.which(text, "subjects"), *["level"] * cues.has(text, "level")}
    return found - {"employer"} if "project" in found else found  # `trabajo en el proyecto Alfa`
