"""Short answers to the assistant's own questions. An open question is task state, and lasts for one turn."""

from memlab.adviser import advising, enrolling, erasing, remembering, screening
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import answers, claims, cues
from memlab.schema import Memory
from memlab.tools import Json


def settle(turn: Turn, question: Json) -> bool:
    """Whether the message answers the question. If it does, act on it."""
    kind, memories, agreed = question["kind"], turn.fetch(question["memories"]), answers.yes_or_no(turn.text)
    if len(memories) < len(question["memories"]):  # one changed meanwhile, so the numbers no longer match
        return False
    match kind, agreed:
        case "erase" | "replace", _:
            return _choose(turn, question, memories, agreed)
        case "topic" | "level" | "format" | "advice", _:
            return advising.narrow(turn, question)
        case "request", _:
            return enrolling.carry_on(turn, just_asked=True)
        case "course", _:
            return answers.is_short(turn.text) and enrolling.start(turn, turn.text)
        case _, None:
            return False
        case "habit", True:
            turn.use([turn.user.confirm(memories[0].id)])
            turn.trace("confirm", {"memory_id": memories[0].id}, {})
            turn.say("habit_confirmed")
        case "habit", False:
            if turn.call("delete_memory", memory_id=memories[0].id)["ok"]:
                turn.say("habit_dropped")
        case "erase_all", True:
            erasing.erase_everything(turn)
        case "update", True:
            new = claims.Statement(question["content"], memories[0].type, replaces=memories)
            remembering.store(turn, new, "agreed")
        case "consent", True:
            for category in question["categories"]:
                turn.user.consent(category)
                turn.trace("consent", {"category": category}, {})
            screening.keep_private(turn, question["unsaved"])
        case _:
            turn.say("no_consent" if kind == "consent" else "unchanged")
    return True


def _choose(turn: Turn, question: Json, memories: list[Memory], agreed: bool | None) -> bool:
    """Erase or retire the memories that the answer picks. To a replacement, `both` says that old and new hold."""
    both = question["kind"] == "replace" and cues.has(turn.text, "both") and cues.is_only(turn.text, "both")
    if agreed is False or both:
        turn.say("unchanged")
        return True
    if not (agreed and (question.get("together") or len(memories) == 1)):
        memories = [memories[place] for place in answers.chosen(turn.text, [m.content for m in memories])]
    if memories and question["kind"] == "erase":
        turn.conversation.link(question["asked_in"], [memory.id for memory in memories], "asked")
        erasing.erase(turn, memories, question.get("keep", []))
    else:
        remembering.end(turn, memories)
    return bool(memories)
