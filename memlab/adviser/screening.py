"""Sensitive parts of a message: secrets are dropped, and special categories wait for consent."""

from memlab.adviser.turn import Turn
from memlab.adviser.understanding import cues, forgetting, reading
from memlab.adviser.understanding.reading import CONJUNCTION, PUNCTUATION, SENTENCE_END, Clause, trim
from memlab.llm.claims import Claim, decide


def screen(turn: Turn) -> tuple[list[Clause], list[str]]:
    """The clauses that hold nothing sensitive, and the sentences about the person that need their consent."""
    policy, safe, private = turn.user.policy, list[Clause](), list[str]()
    text, marks = policy.without_secrets(turn.text), secrets_in(turn)
    if marks:
        text = "\n\n".join(_without(marks, sentence) for sentence in SENTENCE_END.split(text))
    for part in filter(cues.tokens, SENTENCE_END.split(text) if policy.findings(text) else [text]):
        clauses = reading.read(part, turn.user.embedder)
        if not policy.findings(part):
            safe += clauses
        elif _is_disclosure(part, clauses):
            private.append(trim(part) if policy.findings(trim(part)) else part)
        else:
            safe += [clause for clause in clauses if not clause.is_statement]
    return safe, private


def secrets_in(turn: Turn) -> list[str]:
    """The marks that stand for the secrets of the message, such as `[password]`."""
    masked = turn.user.policy.without_secrets(turn.text)
    return [mark for category in turn.user.policy.refuse if (mark := f"[{category}]") in masked]


def _without(marks: list[str], sentence: str) -> str:
    """`I like videos, my password is [password]` is still a preference."""
    pieces = [piece for part in PUNCTUATION.split(sentence) for piece in CONJUNCTION.split(part)]
    kept = [piece for piece in pieces if not any(mark in piece for mark in marks)]
    return sentence if kept == pieces else ", ".join(map(str.strip, kept))


def _is_disclosure(sentence: str, clauses: list[Clause]) -> bool:
    """Nobody can consent for another person, and a question or a request to forget states nothing."""
    intents = {clause.intent for clause in clauses}
    is_own = not reading.about_another(sentence) and intents != {"others"}
    states = ("?" not in sentence or "private" in intents) and not cues.has(sentence, "imagined")
    return is_own and states and not any(map(forgetting.asks_to_forget, clauses))


def keep_private(turn: Turn, sentences: list[str]) -> None:
    """Save them if consent is on record. If not, ask: until the answer, their words are stored nowhere."""
    if not sentences:  # they waited in a process that has ended since
        return turn.say("say_again")
    verdict = decide(turn.user, Claim("\n\n".join(sentences)), "stated")
    names = ", ".join(map(turn.phrase, verdict.consent))
    if verdict.action == "refuse":
        has_key = turn.user.can_encrypt or not names
        return turn.refuse("", verdict.reason) if has_key else turn.say("no_key", categories=names)
    if verdict.action == "ask":
        question = turn.phrase("consent", categories=names, days=turn.user.policy.consented_retention.days)
        return turn.ask("consent", question, categories=verdict.consent, unsaved=sentences)
    for sentence in sentences:
        type = "preference" if cues.has(sentence, "liking", "dislike") else "fact"
        if turn.call("save_memory", content=sentence, type=type)["ok"]:
            turn.say("consented")


def withdraw_consent(turn: Turn) -> bool:
    """Whether the message withdraws consent: for the categories that it names, or for all."""
    text = turn.text
    if not cues.has(text, "withdraw") or cues.has(text, "negation", "wondering", "imagined", "doubt"):
        return False
    categories = sorted(turn.user.consents() & (cues.which(text, "categories") or turn.user.consents()))
    for category in categories:
        receipt = turn.user.withdraw_consent(category)
        if turn.trace("withdraw_consent", {"category": category}, receipt.to_dict())["held"]:
            turn.say("held")
    turn.say("withdrawn" if categories else "never_consented")
    return True
