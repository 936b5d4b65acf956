"""Carry out what a message asks of memory, through the tools, and say what was done."""

from collections.abc import Sequence
from dataclasses import replace

from memlab.adviser import erasing, screening
from memlab.adviser.company.profile import SURE
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import cues, forgetting
from memlab.adviser.understanding.claims import Statement
from memlab.adviser.understanding.matching import about
from memlab.adviser.understanding.plan import plan
from memlab.adviser.understanding.reading import ASKING, Clause, as_text
from memlab.adviser.understanding.revising import new_words
from memlab.llm.claims import Claim, Evidence, decide, key_for, provenance
from memlab.schema import Memory

ENDED = "The person said that it no longer holds."


def remember(turn: Turn, clauses: Sequence[Clause]) -> None:
    if turn.off_the_record:
        return _keep_nothing(turn, clauses)
    if all("?" in clause.text and clause.intent in ASKING and not clause.corrects for clause in clauses):
        return
    known, requests = turn.known(), list(filter(forgetting.asks_to_forget, clauses))
    found = erasing.meant_by(turn, requests, known)
    if _forgets_to_replace(clauses, known, found.memories):
        clauses = [replace(c, intent="correction", revises=1) if c.intent == "forget" else c for c in clauses]
    elif requests:
        stated = [c for c in clauses if c.is_statement and not any(about(c.text, m) for m in found.memories)]
        _learn(turn, stated, [memory for memory in known if memory not in found.memories])
        return erasing.forget(turn, clauses, found)  # last, because erasing blanks this message
    _learn(turn, clauses, known)


def _keep_nothing(turn: Turn, clauses: Sequence[Clause]) -> None:
    """`Don't keep that, my city is private` may also mean a memory that is already held, so ask about it."""
    turn.say("off_the_record")
    known, is_all = turn.known(), all(clause.intent in ("forget", "chat") for clause in clauses)
    meant = forgetting.named(turn.text, known).memories or (turn.latest(known) if is_all else [])
    turn.ask_about("erase", meant, asked_in=turn.message.id)


def _forgets_to_replace(clauses: Sequence[Clause], known: Sequence[Memory], meant: Sequence[Memory]) -> bool:
    """`Forget that, I meant Gradle` and `drop Ruby, I want Swift` ask for a change, which keeps the history."""
    text = as_text(clauses)
    if cues.has(text, "stored", "once", "everything") or (
        cues.has(text, "erase") and cues.has(text, "remembered")
    ):
        return False
    new = cues.subject(" ".join(new_words(text, " ".join(memory.content for memory in known))), "erase")
    types = {memory.type for memory in meant}
    restates = any(
        c.intent in types or (c.is_statement and cues.has(c.text, "change", "now")) for c in clauses
    )
    corrects = any(clause.corrects for clause in clauses) or not cues.has(text, "erase")
    return bool(restates or (corrects and new & cues.names(text)) or (new and cues.has(text, "i_meant")))


def _learn(turn: Turn, clauses: Sequence[Clause], known: Sequence[Memory]) -> None:
    claims, ended, doubted, wording = plan(clauses, known, turn.latest(known), turn.user.embedder)
    end(turn, ended)
    for claim in claims:
        store(turn, claim)
    if doubted and wording:
        store(turn, Statement(wording, doubted.type, replaces=[doubted]), "guessed")
    elif doubted:
        question = turn.phrase("replace_one" if claims else "still_true", memories=turn.quote(doubted))
        turn.ask("replace", question, [doubted], together=True)
    elif not turn.has_spoken and any(c.intent == "correction" and c.corrects for c in clauses):
        turn.say("nothing_to_correct")


def store(turn: Turn, claim: Statement, evidence: Evidence = "stated") -> None:
    """The reader gives the person's own words, so they count as stated unless it had to guess at them."""
    evidence, rival = "hedged" if claim.hedged else evidence, next(iter(claim.replaces), None)
    verdict = decide(turn.user, Claim(claim.content, rival, {"type": claim.type}), evidence)
    if verdict.consent:
        return screening.keep_private(turn, [claim.content])
    if verdict.action == "refuse":
        return turn.refuse(claim.content, verdict.reason)
    if rival and verdict.action == "ask":
        question = turn.phrase("update", content=claim.content, memory=turn.quote(rival))
        return turn.ask("update", question, [rival], content=claim.content)
    # A memory of a wider scope is not replaced. A new one with its key hides it in this scope alone.
    old = [memory.id for memory in claim.replaces if memory.scope == turn.user.scope]
    if old and not claim.repeats:
        result = turn.call("update_memory", memory_id=old.pop(0), content=claim.content)
    else:
        key = None if claim.repeats else key_for(turn.user, (rival or claim).key, evidence)
        fields = {
            "type": claim.type,
            "key": key,
            "confidence": provenance(turn.user, evidence).get("confidence"),
        }
        result = turn.call("save_memory", content=(claim.repeats or claim).content, **fields)
    if result["ok"]:
        turn.mention(claim.replaces)
        end(turn, turn.fetch(old))
        turn.use([saved := turn.user.get(result["memory"]["id"])])
        doubted = result["outcome"] == "created" and saved.confidence < SURE
        turn.say("doubt" if doubted else result["outcome"], memory=f"“{saved.content}”")
        turn.ask_about("replace", turn.fetch(memory.id for memory in claim.may_replace))


def end(turn: Turn, memories: Sequence[Memory]) -> None:
    """These stopped being true. Unlike an erasure, this keeps the history."""
    turn.mention(memories)
    for memory in memories:
        changed = [each.id for each in turn.user.invalidate(memory.id, reason=ENDED)]
        turn.trace("invalidate", {"memory_id": memory.id}, {"invalidated": changed})
        turn.say("ended", memory=turn.quote(memory))
