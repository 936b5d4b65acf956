"""Requests to forget. An erasure cannot be undone, so anything short of a plain request becomes a question."""

from collections.abc import Sequence

from memlab.adviser.turn import Turn
from memlab.adviser.understanding import Clause, cues, forgetting
from memlab.adviser.understanding.forgetting import Target, is_plain, means_everything
from memlab.llm.claims import Claim, decide
from memlab.schema import SUMMARY, Memory


def meant_by(turn: Turn, requests: Sequence[Clause], known: Sequence[Memory]) -> Target:
    """The memories that the requests of a message name, taken together."""
    latest, embedder = turn.latest(known), turn.user.embedder
    targets = [forgetting.target(each.text, turn.text, known, latest, embedder) for each in requests]
    targets = [each for each in targets if each.sure] or targets
    memories = {memory.id: memory for each in targets for memory in each.memories}
    return Target(list(memories.values()), all(each.sure for each in targets))


def forget(turn: Turn, clauses: Sequence[Clause], requests: Sequence[Clause], found: Target) -> None:
    """Erase what was `found`, or ask. The `requests` are those of the message's `clauses` that ask to forget."""
    if any(means_everything(request.text) for request in requests) and not cues.has(turn.text, "sparing"):
        if _may_erase(turn, None, is_plain(clauses, [])):
            return erase_everything(turn)
        return turn.ask("erase_all", turn.phrase("erase_all"))
    text = " ".join(request.text for request in requests)
    words = cues.subject(text, "erase", "filler")
    named = any(words & cues.subject(memory.content) for memory in found.memories)
    if words and not named and not found.sure and not cues.has(turn.text, "once"):
        old = [memory for memory in _not_current(turn) if words <= cues.subject(memory.content)]
        found = Target(old, sure=True) if old else found
    lists = [memory for memory in found.memories if found.sure and memory.type == "skill"]
    keep = [rest for memory in lists if (rest := forgetting.remainder(memory.content, text))]
    if found.memories and _may_erase(
        turn, found.memories[0], found.sure and is_plain(clauses, found.memories)
    ):
        erase(turn, found.memories, keep)
    elif not words and cues.has(text, "never_mind") and not cues.has(turn.text, "remembered", "stored"):
        turn.say("unchanged")  # `forget it` is an idiom
    elif offered := turn.fetch(memory.id for memory in found.memories):
        turn.ask_about("erase", offered, together=found.sure, asked_in=turn.message.id, keep=keep)
    else:
        turn.say("not_held")


def _may_erase(turn: Turn, memory: Memory | None, plain: bool) -> bool:
    """A plain request is read by rules and not by a model, so it counts as the person's own yes."""
    return decide(turn.user, Claim(None, memory), "agreed" if plain else "guessed").action == "erase"


def _not_current(turn: Turn) -> list[Memory]:
    """Versions that no longer hold, or do not yet, can be erased too. They are matched by their words, never shown."""
    versions = turn.user.inspect() if turn.user.can("inspect") else []
    return [
        each for each in versions if each.status != "active" and each.type != SUMMARY
    ] + turn.user.upcoming()


def erase(turn: Turn, memories: Sequence[Memory], keep: Sequence[str] = ()) -> None:
    """`keep` is what remains of lists of skills. The reply never repeats what was erased: that would be a copy."""
    for memory in memories:
        if memory.status == "active" and turn.fetch([memory.id]):  # or it went with an earlier one
            result = turn.call("delete_memory", memory_id=memory.id)
        elif memory in _not_current(turn):
            receipt = turn.user.forget(memory.id, asked_in=turn.message.id)
            result = turn.trace("forget", {"memory_id": memory.id}, {"ok": True, **receipt.to_dict()})
        else:
            continue
        if not result["ok"]:
            return
        turn.say("held" if result["held"] else "erased")
    for content in keep:
        confidence = min(memory.confidence for memory in memories)
        if turn.call("save_memory", content=content, type="skill", confidence=confidence)["ok"]:
            turn.say("created", memory=f"“{content}”")


def erase_everything(turn: Turn) -> None:
    receipt = turn.user.forget_all()
    turn.trace("forget_all", {}, {"ok": True, **receipt.to_dict()})
    turn.say("erased_all")
    if receipt.held:
        turn.say("held")
