"""The conversation around a recommendation: the advice, the question that narrows it, and the short answer."""

from memlab.adviser import phrases, remembering
from memlab.adviser.company import catalogue, profile
from memlab.adviser.company.recommending import MAX_LISTED, Advice, recommend
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import answers, claims, cues, reading
from memlab.schema import Memory
from memlab.tools import Json


def recalled(turn: Turn, query: str, types: list[str]) -> list[Memory]:
    """When memory is not preloaded, the assistant has only what `search_memory` finds."""
    if turn.preload:
        return [m for m in profile.profile_memories(turn.user, turn.company, query) if m.type in types]
    results = [turn.call("search_memory", query=query, type=type) for type in types]
    return turn.fetch(memory["id"] for result in results for memory in result.get("memories", ()))


def advise(turn: Turn, request: str) -> None:
    memories = recalled(turn, request, ["preference", "goal", "skill", "project"])
    advice = recommend(turn.company, request, memories, turn.money_left())
    turn.results.append(turn.trace("recommend_courses", {"request": request}, advice.as_dict()))
    turn.use(memory for memory in memories if memory in advice.used)
    _present(turn, advice)
    offer_update(turn, request, advice.overridden)
    offered = {name for course in turn.company.courses_on(advice.topics) for name in course.formats}
    decided = any("format" in cues.slots(text) for text in [request, *(m.content for m in memories)])
    has_a_choice = advice.courses and not decided and {"online", "classroom"} <= offered
    if not turn.question:  # a level or a format narrows the advice, even if the reply does not ask for one
        kind = advice.question or ("format" if has_a_choice else "advice")
        topics = advice.topics or list(dict.fromkeys(c.topic for c in turn.company.courses))[:MAX_LISTED]
        line = turn.phrase(f"ask_{kind}", topics=turn.topics(topics))
        turn.ask(kind, line, topics=advice.topics, formats=sorted(cues.slots(request).get("format", ())))


def _present(turn: Turn, advice: Advice) -> None:
    if advice.topics:
        turn.say(f"advice_{advice.basis if advice.courses else 'none'}", topics=turn.topics(advice.topics))
    for number, course in enumerate(advice.courses, start=1):
        unmet = (names := turn.topics(advice.missing[course.id])) and turn.phrase("missing", names=names)
        turn.lines.append(f"{number}. {course.describe(turn.language)}{unmet}")
    if advice.compromise or advice.not_taught:
        turn.say("advice_compromise" if advice.compromise else "advice_not_taught")
    if ids := ", ".join(advice.too_dear[:MAX_LISTED]):
        turn.say("advice_too_dear", ids=ids, budget=turn.company.money(turn.money_left(), turn.language))
    if advice.used:
        turn.say("advice_used", memories="; ".join(map(turn.quote, advice.used)))


def narrow(turn: Turn, question: Json) -> bool:
    """Whether the message is just a topic, a level or a format. If it is, the recommendation is made again."""
    text, topics, formats = turn.text, question["topics"], cues.slots(turn.text).get("format", set())
    levels, other = cues.named(text, catalogue.LEVELS), turn.company.topics_in(text)
    if question["kind"] == "topic" and other and answers.is_short(text):
        topics = [text]
    elif other or not topics or "?" in text or cues.has(text, "negation", "dislike", "once", "asking"):
        return False
    elif len(topics) == len(levels) == 1 and cues.is_only(text, "level", "doubt", "roughly"):
        level = [*cues.written(text, "level"), phrases.translate(levels[0], turn.language)][0].lower()
        _state(turn, turn.phrase("my_level", topic=turn.topics(topics), value=level), "skill")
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
    remembering.store(turn, claims.claim(clause, turn.known().memories))


def offer_update(turn: Turn, request: str, preferences: list[Memory]) -> None:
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
