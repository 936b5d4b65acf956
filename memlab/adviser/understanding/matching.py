"""Which memory a text is about. Sharing words or a subject is evidence; being close in meaning is only a hint."""

from collections.abc import Collection, Sequence

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.classifier import trained_with
from memlab.embedding import Embedder, embed
from memlab.schema import Memory

# Points for each kind of evidence. They are added to the cosine, which is between 0 and 1.
SHARED_WORDS, SAME_SUBJECT, SAME_TYPE, JUST_SAID = 1.0, 0.6, 0.25, 0.15
RELATED = 0.35  # the least that a memory needs, to be worth a question
MARGIN = 0.1  # a memory that comes this close to the best one is offered too


def about(text: str, memory: Memory) -> bool:
    """Whether the text names what the memory says."""
    if agreeing := agreement(text, memory.content):
        return any(agreeing.values())
    words, held = particular(text), particular(memory.content)
    return bool(words & cues.names(memory.content)) or 2 * len(words & held) > min(len(words), len(held)) > 0


def agreement(one: str, other: str) -> dict[str, bool]:
    """For each slot to which both texts give a value, whether they share one."""
    theirs = cues.values(other)
    return {slot: bool(mine & theirs[slot]) for slot, mine in cues.values(one).items() if slot in theirs}


def particular(text: str) -> set[str]:
    """The subject without words such as `course` and `answer`, which most preferences share."""
    return cues.subject(text, *(f"matters.{name}" for name in cues.table("matters")))


def subjects(text: str) -> set[str]:
    """What a text speaks of, such as a home, an employer, a format or a level."""
    found = {
        *cues.slots(text),
        *cues.which(text, "subjects"),
        *(["level"] if cues.has(text, "level") else []),
    }
    return found - {"employer"} if "project" in found else found  # `trabajo en el proyecto Alfa`


def is_called(text: str, memory: Memory) -> bool:
    """Whether the text gives the kind of thing that the memory holds: `my city`, `the cloud one`."""
    if agreeing := agreement(text, memory.content):
        return any(agreeing.values())
    called = cues.which(text, "called") & {*cues.slots(memory.content), *cues.which(memory.content, "kinds")}
    return bool(called or (memory.type == "fact" and subjects(text) & subjects(memory.content)))


def best_matches(
    text: str,
    known: Sequence[Memory],
    embedder: Embedder,
    latest: Sequence[Memory] = (),
    types: Collection[str] = (),
    floor: float = RELATED,
) -> list[Memory]:
    """The likeliest memory and its close rivals, best first. `types` are those that the text seems to state."""
    points = [
        cosine
        + SHARED_WORDS * about(text, memory)
        + SAME_SUBJECT * bool(subjects(text) & subjects(memory.content) or is_called(text, memory))
        + SAME_TYPE * (memory.type in types)
        + JUST_SAID * (memory in latest)
        for memory, cosine in zip(known, _cosines(text, known, embedder), strict=True)
    ]
    ranked = sorted(zip(points, known, strict=True), key=lambda pair: -pair[0])
    return [memory for each, memory in ranked if each >= max(floor, ranked[0][0] - MARGIN)]


def _cosines(text: str, known: Sequence[Memory], embedder: Embedder) -> list[float]:
    if not known or not trained_with(embedder):  # nobody has measured what another model's cosines mean
        return [0.0] * len(known)
    gist = " ".join(cues.without(text, "erase", "stored", "frame"))
    vectors = embed(embedder, [gist or text, *(memory.content for memory in known)])
    return [max(0.0, float(cosine)) for cosine in vectors[1:] @ vectors[0]]
