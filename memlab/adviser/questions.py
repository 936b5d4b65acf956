"""Short answers to the assistant's own questions. An open question is task state, and lasts for one turn."""

from collections.abc import Sequence

from memlab.adviser import enrolling, erasing, remembering, screening
from memlab.adviser.answering import advise
from memlab.adviser.company.catalogue import translate
from memlab.adviser.company.words import LEVELS, named
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import Clause, cues
from memlab.adviser.understanding.answers import chosen, is_only, yes_or_no
from memlab.adviser.understanding.claims import Statement, claim
from memlab.llm.interface import Json
from memlab.schema import Memory


def settle(turn: Turn, question: Json | None, unsaved: list[str]) -> bool:
    """Whether the message answers the question, or carries on a training request. If it does, act on it."""
    turn.unsaved = unsaved
    answered = question is not None and _answers(turn, question)
    turn.unsaved = []
    return answered or enrolling.carry_on(turn, just_asked=False)


def _answers(turn: Turn, question: Json) -> bool:
    memories = turn.fetch(question["memories"])
    if len(memories) < len(question["memories"]):  # one changed meanwhile, so the numbers no longer match
        return False
    kind = question["kind"]
    if kind in ("erase", "replace"):
        return _choice(turn, question, memories)
    if kind == "request":
        return enrolling.carry_on(turn, just_asked=True)
    if kind == "course":
        return _is_short(turn.text) and enrolling.start(turn, turn.text)
    if kind in ("topic", "level", "format", "advice"):
        return _advice(turn, question)
    if (agreed := yes_or_no(turn.text)) is None:
        return False
    if kind == "habit":
        settle_habit(turn, memories[0], agreed)
    elif agreed:
        _agree(turn, question, memories)
    else:
        turn.say("no_consent" if kind == "consent" else "unchanged")
    return True


def settle_habit(turn: Turn, guess: Memory, agreed: bool) -> None:
    if agreed:
        turn.use([turn.user.confirm(guess.id)])
        turn.trace("confirm", {"memory_id": guess.id}, {"ok": True})
        turn.say("habit_confirmed")
    elif turn.call("delete_memory", memory_id=guess.id)["ok"]:
        turn.say("habit_dropped")


def _choice(turn: Turn, question: Json, memories: Sequence[Memory]) -> bool:
    """Erase or retire the memories that the answer picks."""
    places = chosen(turn.text, [memory.content for memory in memories])
    if question.get("together") and yes_or_no(turn.text):
        places = list(range(len(memories)))
    if question["kind"] == "replace" and cues.has(turn.text, "both") and is_only(turn.text, "both"):
        places = []  # the old and the new both hold
    if places is None:
        return False
    if not (picked := [memories[place] for place in places]):
        turn.say("unchanged")
    elif question["kind"] == "erase":
        turn.conversation.link(question["asked_in"], [memory.id for memory in picked], "asked")
        erasing.erase(turn, picked, question.get("keep", ()))
    else:
        remembering.end(turn, picked)
    return True


def _agree(turn: Turn, question: Json, memories: Sequence[Memory]) -> None:
    match question["kind"]:
        case "erase_all":
            erasing.erase_everything(turn)
        case "update":
            statement = Statement(question["content"], memories[0].type, replaces=list(memories))
            remembering.store(turn, statement, "agreed")
        case "consent":
            for category in question["categories"]:
                turn.user.consent(category)
                turn.trace("consent", {"category": category}, {"ok": True})
            screening.keep_private(turn, turn.unsaved) if turn.unsaved else turn.say("say_again")


def _advice(turn: Turn, question: Json) -> bool:
    """A topic, a level or a format, whichever was asked for. Then the recommendation is made again."""
    company, text, words = turn.office.company, turn.text, cues.subject(turn.text, "doubt", "level")
    levels, formats = named(text, LEVELS), cues.slots(text).get("format", set())
    if question["kind"] == "topic":
        if short := _is_short(text) and bool(company.topics_in(text)):
            advise(turn, " ".join([text, *question["formats"]]))
        return short
    if cues.has(text, "negation", "dislike", "once", "asking") or "?" in text:
        return False
    if len(question["topics"]) == len(levels) == 1 and is_only(text, "level", "doubt", "roughly"):
        topic = company.listed(question["topics"], turn.language)
        said = [text[start:end] for start, end in cues.spans(text, "level")]
        value = said[0].lower() if said else translate(levels[0], turn.language)
        _state(turn, turn.phrase("my_level", topic=topic, value=value), "skill")
    elif len(formats) == 1 and len(words) <= 2 and not (cues.has(text, "liking") or company.topics_in(text)):
        if question["kind"] == "format":
            _state(turn, remembering.as_preference(turn, text, "format"), "preference")
        question = question | {"formats": [*formats]}
    else:
        return False
    advise(turn, ", ".join([*question["topics"], *question["formats"]]))
    return True


def _is_short(text: str) -> bool:
    return len(cues.tokens(text)) <= 6 and not cues.has(text, "me", "negation", "erase", "asking")


def _state(turn: Turn, content: str, type: str) -> None:
    if hedged := cues.has(turn.text, "doubt"):
        content = f"{content} ({cues.first_phrase(turn.text, 'doubt')})"
    remembering.store(turn, claim(Clause(content, type, 1.0, hedged), turn.known()))
