"""Requests to forget. An erasure cannot be undone, so anything short of a plain request becomes a question."""

from memlab.adviser.turn import Turn
from memlab.adviser.understanding import cues, forgetting, reading
from memlab.schema import SUMMARY, Memory


def forget(turn: Turn, clauses: list[reading.Clause], found: forgetting.Target) -> None:
    """Erase what was `found`, or ask. Rules read a plain request, not a model, so it counts as the person's yes."""
    requests = [clause.text for clause in clauses if forgetting.asks_to_forget(clause)]
    if any(map(forgetting.means_everything, requests)) and not cues.has(turn.text, "sparing"):
        plain = forgetting.is_plain(clauses, [])
        return erase_everything(turn) if plain else turn.ask("erase_all", turn.phrase("erase_all"))
    words = cues.subject(text := " ".join(requests), "erase", "filler")
    is_held = found.sure or any(words & cues.subject(memory.content) for memory in found.memories)
    if words and not is_held and not cues.has(turn.text, "once"):
        old = [memory for memory in _not_current(turn) if words <= cues.subject(memory.content)]
        found = forgetting.Target(old, sure=True) if old else found
    lists = [memory for memory in found.memories if found.sure and memory.type == "skill"]
    keep = [rest for memory in lists if (rest := forgetting.remainder(memory.content, text))]
    if found.memories and found.sure and forgetting.is_plain(clauses, found.memories):
        erase(turn, found.memories, keep)
    elif not words and cues.has(text, "never_mind") and not cues.has(turn.text, "remembered", "stored"):
        turn.say("unchanged")  # `forget it` is an idiom
    elif offered := turn.fetch(memory.id for memory in found.memories):
        turn.ask_about("erase", offered, together=found.sure, asked_in=turn.message.id, keep=keep)
    else:
        turn.say("not_held")


def _not_current(turn: Turn) -> list[Memory]:
    """Versions that no longer hold, or do not yet, can be erased too. They are matched by their words, never shown."""
    versions = turn.user.inspect() if turn.user.can("inspect") else []
    return [m for m in versions if m.status != "active" and m.type != SUMMARY] + turn.user.upcoming()


def erase(turn: Turn, memories: list[Memory], keep: list[str]) -> None:
    """`keep` is what remains of lists of skills. The reply never repeats what was erased: that would be a copy."""
    for memory in memories:
        if turn.fetch([memory.id]):
            result = turn.call("delete_memory", memory_id=memory.id)
        elif memory in _not_current(turn):
            receipt = turn.user.forget(memory.id, asked_in=turn.message.id)
            result = turn.trace("forget", {"memory_id": memory.id}, receipt.to_dict())
        else:
            continue  # it went with an earlier one
        if not result["ok"]:
            return
        turn.say("held" if result["held"] else "erased")
    confidence = min(memory.confidence for memory in memories)
    for content in keep:
        if turn.call("save_memory", content=content, type="skill", confidence=confidence)["ok"]:
            turn.say("created", memory=f"“{content}”")


def erase_everything(turn: Turn) -> None:
    receipt = turn.trace("forget_all", {}, turn.user.forget_all().to_dict())
    turn.say("erased_all")
    if receipt["held"]:
        turn.say("held")
