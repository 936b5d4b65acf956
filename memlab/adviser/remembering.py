"""Carry out what a message asks of memory, through the tools, and say what was done."""

from collections.abc import Sequence
from dataclasses import replace

from memlab.adviser import erasing, screening
from memlab.adviser.company.profile import SURE
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import Clause, cues
from memlab.adviser.understanding.claims import Statement
from memlab.adviser.understanding.forgetting import Target, asks_to_forget, named
from memlab.adviser.understanding.matching import about
from memlab.adviser.understanding.plan import ASKING, plan
from memlab.adviser.understanding.revising import new_words
from memlab.llm.claims import Claim, Evidence, decide, key_for, provenance
from memlab.schema import Memory

ENDED = "The person said that it no longer holds."


def remember(turn: Turn, clauses: Sequence[Clause]) -> None:
    if turn.off_the_record:
        return _keep_nothing(turn, clauses)
    if all("?" in clause.text and clause.intent in ASKING and not clause.corrects for clause in clauses):
        return
    known = turn.known()
    if _forgets_to_replace(clauses, known):
        clauses = [replace(c, intent="correction", revises=1) if c.intent == "forget" else c for c in clauses]
    if not (requests := [clause for clause in clauses if asks_to_forget(clause)]):
        return _learn(turn, clauses, known)
    found = erasing.meant_by(turn, requests, known)
    stated = [c for c in clauses if c.is_statement and not any(about(c.text, m) for m in found.memories)]
    _learn(turn, stated, [memory for memory in known if memory not in found.memories])
    # `Ignore that, I need Node` and `I gave up on Ruby, I want Swift` ask for a change, which keeps the history.
    no_verb = not any(cues.has(each.text, "erase") for each in requests)
    given_up = [m for m in found.memories if any(no_verb or each.intent == m.type for each in stated)]
    of_storing = cues.has(turn.text, "stored", "everything") or (
        not no_verb and cues.has(turn.text, "remembered")
    )
    if len(given_up) == 1 and not of_storing:
        return ask_to_end(turn, given_up[0], stated=True)
    erasing.forget(turn, clauses, requests, found)  # last, because erasing blanks this message


def _keep_nothing(turn: Turn, clauses: Sequence[Clause]) -> None:
    """`Don't keep that, my city is private` may also mean a memory that is already held, so ask about it."""
    turn.say("off_the_record")
    known, is_all = turn.known(), all(clause.intent in ("forget", "chat") for clause in clauses)
    if meant := named(turn.text, known) or (is_all and Target(turn.latest(known))):
        turn.ask_about("erase", meant.memories, asked_in=turn.message.id)


def _forgets_to_replace(clauses: Sequence[Clause], known: Sequence[Memory]) -> bool:
    """`Forget that, I meant Gradle` asks for a change, which keeps the history."""
    text = " ".join(clause.text for clause in clauses)
    if cues.has(text, "remembered", "stored", "once"):
        return False
    new = cues.subject(" ".join(new_words(text, " ".join(memory.content for memory in known))), "erase")
    restates = any(clause.is_statement and cues.has(clause.text, "change", "now") for clause in clauses)
    corrects = any(clause.corrects for clause in clauses) and new & cues.names(text)
    return bool(restates or corrects or (new and cues.has(text, "i_meant")))


def _learn(turn: Turn, clauses: Sequence[Clause], known: Sequence[Memory]) -> None:
    todo = plan(clauses, known, turn.latest(known), turn.user.embedder)
    end(turn, todo.ended)
    for claim in todo.claims:
        store(turn, claim)
    if todo.doubted and todo.wording:
        store(turn, Statement(todo.wording, todo.doubted.type, replaces=[todo.doubted]), "guessed")
    elif todo.doubted:
        ask_to_end(turn, todo.doubted, stated=bool(todo.claims))
    elif not turn.has_spoken and any(c.intent == "correction" and c.corrects for c in clauses):
        turn.say("nothing_to_correct")


def ask_to_end(turn: Turn, old: Memory, stated: bool) -> None:
    """A yes retires the memory, in favour of what was just `stated` if anything was."""
    turn.ask(
        "replace", turn.phrase("replace_one" if stated else "still_true", memories=turn.quote(old)), [old]
    )


def store(turn: Turn, claim: Statement, evidence: Evidence = "stated") -> None:
    """The reader gives the person's own words, so they count as stated unless it had to guess at them."""
    evidence = "hedged" if claim.hedged else evidence
    old = [memory for memory in claim.replaces if memory.scope == turn.user.scope]
    wider = [memory.key for memory in claim.replaces if memory not in old]  # shadowed here, kept elsewhere
    rival = next(iter(claim.replaces), None)
    verdict = decide(turn.user, Claim(claim.content, rival, {"type": claim.type}), evidence)
    if verdict.consent:
        return screening.keep_private(turn, [claim.content])
    if verdict.action == "refuse":
        return turn.refuse(claim.content, verdict.reason)
    if rival and verdict.action == "ask":
        question = turn.phrase("update", content=claim.content, memory=turn.quote(rival))
        return turn.ask("update", question, [rival], content=claim.content)
    confidence = provenance(turn.user, evidence).get("confidence")
    if claim.repeats:
        same = claim.repeats
        result = turn.call("save_memory", content=same.content, type=same.type, confidence=confidence)
    elif old:
        result = turn.call("update_memory", memory_id=old.pop(0).id, content=claim.content)
    else:
        key = key_for(turn.user, next(iter(wider), claim.key), evidence)
        fields = {"type": claim.type, "key": key, "confidence": confidence}
        result = turn.call("save_memory", content=claim.content, **fields)
    if not result["ok"]:
        return
    turn.mention(claim.replaces)
    end(turn, turn.fetch(each.id for each in old))
    saved = turn.user.get(result["memory"]["id"])
    turn.use([saved])
    doubted = result["outcome"] == "created" and saved.confidence < SURE
    turn.say("doubt" if doubted else result["outcome"], memory=f"“{saved.content}”")
    if claim.may_replace:
        turn.ask_about("replace", turn.fetch(memory.id for memory in claim.may_replace))


def end(turn: Turn, memories: Sequence[Memory]) -> None:
    """These stopped being true. Unlike an erasure, this keeps the history."""
    turn.mention(memories)
    for memory in memories:
        changed = [each.id for each in turn.user.invalidate(memory.id, reason=ENDED)]
        turn.trace("invalidate", {"memory_id": memory.id}, {"ok": True, "invalidated": changed})
        turn.say("ended", memory=turn.quote(memory))


def offer_update(turn: Turn, request: str, preferences: Sequence[Memory]) -> None:
    """The request wins for now. The preference changes only if the person then says so."""
    for memory in preferences:
        if slot := cues.clash(request, memory.content):
            question = turn.phrase("overridden", memory=turn.quote(memory))
            turn.ask("update", question, [memory], content=as_preference(turn, request, slot))
            return


def as_preference(turn: Turn, text: str, slot: str) -> str:
    """`Show me classroom ones today` as something lasting: `I prefer classroom courses`."""
    value = min(cues.slots(text)[slot])
    words = turn.phrase(value) if slot in ("format", "length") else cues.words_for(text, slot, value)
    if slot == "length" and "training" in cues.entries_in(text, cues.table("matters")):
        return turn.phrase("my_format", value=cues.words_for(text, slot, value))
    return turn.phrase(f"my_{slot}" if slot in ("format", "length", "language") else "my_other", value=words)
