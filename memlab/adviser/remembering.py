"""Carry out what a message asks of memory, through the tools, and say what was done."""

from dataclasses import replace

from memlab.adviser import erasing, screening
from memlab.adviser.company.profile import SURE
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import cues, forgetting, matching, plan, wording
from memlab.adviser.understanding.claims import Statement
from memlab.adviser.understanding.cues import has
from memlab.adviser.understanding.reading import ASKING, Clause, as_text
from memlab.llm.claims import Claim, Evidence, decide, key_for, provenance
from memlab.schema import Memory


def remember(turn: Turn, clauses: list[Clause]) -> None:
    if turn.off_the_record:  # `Don't keep that, my city is private` may also mean a memory that is held
        known, is_all = turn.known(), all(clause.intent in ("forget", "chat") for clause in clauses)
        meant = forgetting.named(turn.text, known.memories).memories or (known.latest if is_all else [])
        turn.say("off_the_record")
        return turn.ask_about("erase", meant, asked_in=turn.message.id)
    if all("?" in clause.text and clause.intent in ASKING and not clause.corrects for clause in clauses):
        return
    known, requests = turn.known(), list(filter(forgetting.asks_to_forget, clauses))
    meant = (found := forgetting.meant_by(requests, turn.text, known)).memories
    if _forgets_to_replace(clauses, known.memories, meant):
        clauses = [replace(c, intent="correction", revises=1) if c.intent == "forget" else c for c in clauses]
    elif requests:
        stated = [c for c in clauses if c.is_statement and not any(matching.about(c.text, m) for m in meant)]
        _learn(turn, stated, known._replace(memories=[m for m in known.memories if m not in meant]))
        return erasing.forget(turn, clauses, found)  # last, because erasing blanks this message
    _learn(turn, clauses, known)


def _forgets_to_replace(clauses: list[Clause], known: list[Memory], meant: list[Memory]) -> bool:
    """`Forget that, I meant Gradle` and `drop Ruby, I want Swift` ask for a change, which keeps the history."""
    text, stated = as_text(clauses), [clause for clause in clauses if clause.is_statement]
    no_verb = stated and not has(text, "erase")
    if has(text, "stored", "once", "everything") or (has(text, "remembered") and not no_verb):
        return False
    new = cues.subject(" ".join(wording.new_words(text, " ".join(m.content for m in known))), "erase")
    same_type = {clause.intent for clause in stated} & {memory.type for memory in meant}
    corrects = (any(c.corrects for c in clauses) and new & cues.names(text)) or (new and has(text, "i_meant"))
    return bool(no_verb or same_type or corrects or has(as_text(stated), "change", "now"))


def _learn(turn: Turn, clauses: list[Clause], known: matching.Known) -> None:
    claims, ended, doubted, guess = plan.plan(clauses, known)
    end(turn, ended)
    for claim in claims:
        store(turn, claim)
    if doubted and guess:
        store(turn, Statement(guess, doubted.type, replaces=[doubted]), "guessed")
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
        fields = {"key": key, "confidence": provenance(turn.user, evidence).get("confidence")}
        result = turn.call("save_memory", content=(claim.repeats or claim).content, type=claim.type, **fields)
    if result["ok"]:
        turn.mention(claim.replaces)
        end(turn, turn.fetch(old))
        turn.use([saved := turn.user.get(result["memory"]["id"])])
        doubted = result["outcome"] == "created" and saved.confidence < SURE
        turn.say("doubt" if doubted else result["outcome"], memory=f"“{saved.content}”")
        turn.ask_about("replace", turn.fetch(memory.id for memory in claim.may_replace))


def end(turn: Turn, memories: list[Memory]) -> None:
    """These stopped being true. Unlike an erasure, this keeps the history."""
    turn.mention(memories)
    for memory in memories:
        changed = turn.user.invalidate(memory.id, reason="The person said that it no longer holds.")
        turn.trace("invalidate", {"memory_id": memory.id}, {"invalidated": [each.id for each in changed]})
        turn.say("ended", memory=turn.quote(memory))
