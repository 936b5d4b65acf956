"""The conversation around a recommendation: the advice, the question that narrows it, and the short answer."""

from collections.abc import Sequence

from memlab.adviser import remembering
from memlab.adviser.company.profile import profile_memories
from memlab.adviser.company.recommending import recommend
from memlab.adviser.company.words import LEVELS, named
from memlab.adviser.phrases import translate
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import claims, cues, reading
from memlab.schema import Memory
from memlab.tools import Json


def recalled(turn: Turn, query: str, types: Sequence[str]) -> list[Memory]:
    """When memory is not preloaded, the assistant has only what `search_memory` finds."""
    if turn.preload:
        found = [
            memory for memory in profile_memories(turn.user, turn.company, query) if memory.type in types
        ]
        return sorted(found, key=lambda memory: memory.position)
    results = [turn.call("search_memory", query=query, type=type) for type in types]
    return turn.fetch(memory["id"] for result in results for memory in result.get("memories", ()))


def advise(turn: Turn, request: str) -> None:
    memories = recalled(turn, request, ("preference", "goal", "skill", "project"))
    advice = recommend(turn.company, request, memories, turn.office.remaining(turn.user.id))
    turn.results.append(turn.trace("recommend_courses", {"request": request}, advice.as_dict()))
    turn.use(memory for memory in memories if memory in advice.used)
    if turn.question or advice.overridden:  # one question at a time
        advice.question = None
    turn.lines.append(advice.text(turn.language))
    offer_update(turn, request, advice.overridden)
    offered = {name for course in turn.company.courses_on(advice.topics) for name in course.formats}
    decided = any("format" in cues.slots(text) for text in [request, *(m.content for m in memories)])
    asks = not (advice.question or decided) and advice.courses and {"online", "classroom"} <= offered
    if not turn.question:  # a level or a format narrows the advice, even if the reply did not ask for one
        kind, line = ("format", turn.phrase("format")) if asks else (advice.question or "advice", "")
        turn.ask(kind, line, topics=advice.topics, formats=sorted(cues.slots(request).get("format", ())))


def narrow(turn: Turn, question: Json) -> bool:
    """Whether the message is just a topic, a level or a format. If it is, the recommendation is made again."""
    text, topics, formats = turn.text, question["topics"], cues.slots(turn.text).get("format", set())
    levels, other = named(text, LEVELS), turn.company.topics_in(text)
    if len(cues.tokens(text)) > 6 or cues.has(text, "negation", "dislike", "once", "asking", "erase"):
        return False
    if question["kind"] == "topic" and other and not cues.has(text, "me"):
        topics = [text]
    elif "?" in text or other or not topics:
        return False
    elif len(topics) == len(levels) == 1 and cues.is_only(text, "level", "doubt", "roughly"):
        level = next(iter(cues.written(text, "level")), translate(levels[0], turn.language)).lower()
        _state(
            turn,
            turn.phrase("my_level", topic=turn.company.listed(topics, turn.language), value=level),
            "skill",
        )
    elif len(formats) != 1 or len(cues.subject(text, "doubt", "level")) > 2 or cues.has(text, "liking"):
        return False
    elif question["kind"] == "format":
        _state(turn, _as_preference(turn, text, "format"), "preference")
    advise(turn, ", ".join([*topics, *(formats or question["formats"])]))
    return True


def _state(turn: Turn, content: str, type: str) -> None:
    """Save a short answer as a whole sentence, with its doubt."""
    doubts = cues.written(turn.text, "doubt")
    clause = reading.Clause(f"{content} ({doubts[0]})" if doubts else content, type, 1.0, bool(doubts))
    remembering.store(turn, claims.claim(clause, turn.known()))


def offer_update(turn: Turn, request: str, preferences: Sequence[Memory]) -> None:
    """The request wins for now. A preference that is against it changes only if the person then says so."""
    asked, matters = cues.slots(request), cues.which(request, "matters")
    for memory in [] if cues.is_negative(request) else preferences:
        theirs = cues.which(memory.content, "matters")
        for slot, values in cues.slots(memory.content).items():
            applies = slot in ("format", "medium") or not (matters and theirs) or matters & theirs
            against = slot in asked and bool(asked[slot] & values) == cues.is_negative(memory.content)
            if applies and against and not turn.question:
                question = turn.phrase("overridden", memory=turn.quote(memory))
                turn.ask("update", question, [memory], content=_as_preference(turn, request, slot))


def _as_preference(turn: Turn, text: str, slot: str) -> str:
    """`Show me classroom ones today` as something lasting: `I prefer classroom courses`."""
    value = min(cues.slots(text)[slot])
    own = cues.written(text, f"slots.{slot}.{value}")[0]
    if slot == "length" and cues.has(text, "matters.training"):
        return turn.phrase("my_format", value=own)
    if slot in ("format", "length"):
        return turn.phrase(f"my_{slot}", value=turn.phrase(value))
    return turn.phrase("my_language" if slot == "language" else "my_other", value=own)
