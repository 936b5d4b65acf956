"""The searches that find the memories for a model's request. context.py and tools.py word them."""

from collections.abc import Callable, Sequence
from functools import partial

from memlab._support.text import terms
from memlab.errors import NotFound
from memlab.ranking import Dropped, Hits
from memlab.schema import SUMMARY, Memory
from memlab.store.conversation import Conversation
from memlab.store.rewordings import RESERVES
from memlab.store.user import UserMemory

STANDING = 8  # how many preferences are loaded whatever the request
OTHERS = 200  # the most memories that fill spare room
FEW = 3  # a caller who asks for so few memories gets no more, even if they are all alike


def recall(
    user: UserMemory, request: str, k: int, teams: Sequence[str], conversation: Conversation | None
) -> tuple[list[Memory], Dropped]:
    """Search for the request, and add the latest preferences whatever they say.

    A search would miss most of them: "recommend a course" has little in common with "likes videos".
    """
    vector = user.embed_query(request)

    def best(owner: UserMemory, count: int) -> list[Memory]:
        return [hit.memory for hit in owner.search(request, count, exclude=[SUMMARY], vector=vector)]

    hits = user.search(request, k, exclude=[SUMMARY], vector=vector)
    found = _widened(user, [hit.memory for hit in hits], k, partial(best, user))
    if aged := sum(is_aged(user, memory, conversation) for memory in found):  # they must not use up places
        others = user.search(request, k, exclude=[SUMMARY, "episode"], vector=vector)
        found += [hit.memory for hit in others if hit.memory not in found][:aged]
    preferences = partial(user.latest, types=["preference"])
    found += _widened(user, preferences(STANDING), STANDING, preferences)
    for team in map(user.team, teams):
        found += _widened(team, best(team, k), k, partial(best, team))
    found += [hit.memory for hit in user.search(request, 2, types=[SUMMARY], vector=vector)]
    found += conversation.latest_summary() if conversation else []
    return found, hits.dropped


def _widened(
    owner: UserMemory, found: list[Memory], places: int, fetch: Callable[[int], list[Memory]]
) -> list[Memory]:
    """If several memories resemble better ones, they use up no place. So rewordings cannot crowd out a fact.

    None of them is dropped, since vectors cannot tell a rewording from a fact that only looks like it.
    """
    if places <= FEW or len(found) < places or len(owner.distinct(found)) >= places - 1:
        return found
    more = fetch(places + RESERVES)
    return list(dict.fromkeys([*found, *more[:places], *owner.distinct(more)[:places]]))


def is_aged(user: UserMemory, memory: Memory, conversation: Conversation | None) -> bool:
    """Episodes, and summaries of other conversations, are offered only while they are fresh."""
    if conversation and memory.details.get("conversation") == conversation.id:
        return False
    return memory.type in ("episode", SUMMARY) and user.now() - memory.date > user.policy.offered_for


def besides(user: UserMemory, found: list[Memory]) -> list[Memory]:
    """No search finds what answers "what do you know about me?", so the latest memories follow those it found."""
    claims = [type for type in user.policy.all_types if type not in ("episode", SUMMARY)]
    return [memory for memory in user.latest(OTHERS, claims) if memory not in found]


def upcoming_for(user: UserMemory, query: str, hits: Hits) -> list[Memory]:
    """The memories that a search left out because they have not started. Those with the query's words come first."""
    if "not yet true" not in hits.dropped.counts:
        return []
    asked = set(terms(query))
    return sorted(user.upcoming(), key=lambda memory: -len(asked.intersection(terms(memory.content))))


def erasable(user: UserMemory, id: str) -> Memory:
    """A model may ask to erase what it could recall, and what has not started yet."""
    try:
        return user.get(id)
    except NotFound:
        if found := [memory for memory in user.upcoming() if memory.id == id]:
            return found[0]
        raise
