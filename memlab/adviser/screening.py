"""Sensitive parts of a message: secrets are dropped, and special categories wait for consent."""

from dataclasses import dataclass, field

from memlab import sensitive
from memlab.adviser.turn import Turn
from memlab.adviser.understanding import Clause, Reader, cues
from memlab.adviser.understanding.forgetting import asks_to_forget
from memlab.adviser.understanding.reading import CONJUNCTION, PUNCTUATION, SENTENCE_END, about_another, trim
from memlab.llm.claims import Claim, decide
from memlab.policy import Policy


@dataclass
class Screened:
    clauses: list[Clause] = field(default_factory=list)  # those that hold nothing sensitive
    private: list[str] = field(default_factory=list)  # sentences about the person that need their consent
    had_secret: bool = False


def screen(text: str, policy: Policy, reader: Reader) -> Screened:
    findings = policy.findings(text)
    secrets = [each for each in findings if each.category in policy.refuse]
    text = sensitive.mask(text, secrets)  # the answer to a request for one comes masked already
    masked = {category for category in policy.refuse if f"[{category}]" in text}
    screened = Screened(had_secret=bool(masked))
    if masked:
        text = _without_secrets(text, masked)
    if len(secrets) == len(findings):
        screened.clauses = reader.read(text) if cues.tokens(text) else []
        return screened
    for sentence in filter(cues.tokens, SENTENCE_END.split(text)):
        clauses = reader.read(sentence)
        if not policy.findings(sentence):
            screened.clauses += clauses
        elif _is_disclosure(sentence, clauses):
            screened.private.append(trim(sentence) if policy.findings(trim(sentence)) else sentence)
        else:
            screened.clauses += [clause for clause in clauses if not clause.is_statement]
    return screened


def _without_secrets(masked: str, categories: set[str]) -> str:
    """`I like videos, my password is [password]` is still a preference."""

    def clean(sentence: str) -> str:
        pieces = [piece for part in PUNCTUATION.split(sentence) for piece in CONJUNCTION.split(part)]
        kept = [piece for piece in pieces if not any(f"[{name}]" in piece for name in categories)]
        return sentence if kept == pieces else ", ".join(map(str.strip, kept))

    return "\n\n".join(map(clean, SENTENCE_END.split(masked)))


def _is_disclosure(sentence: str, clauses: list[Clause]) -> bool:
    """Nobody can consent for another person, and a question or a request to forget states nothing."""
    intents = {clause.intent for clause in clauses}
    if about_another(sentence) or cues.has(sentence, "imagined") or intents <= {"others"}:
        return False
    if any(map(asks_to_forget, clauses)):
        return False
    return "?" not in sentence or "private" in intents


def keep_private(turn: Turn, sentences: list[str]) -> None:
    """Save them if consent is on record. If not, ask: until the answer, their words are stored nowhere."""
    verdict = decide(turn.user, Claim("\n\n".join(sentences)), "stated")
    names = ", ".join(map(turn.phrase, verdict.consent))
    if verdict.action == "refuse":
        has_key = turn.user.can_encrypt or not names
        return turn.refuse("", verdict.reason) if has_key else turn.say("no_key", categories=names)
    if verdict.action == "ask":
        question = turn.phrase("consent", categories=names, days=turn.user.policy.consented_retention.days)
        turn.unsaved = sentences
        return turn.ask("consent", question, categories=verdict.consent)
    for sentence in sentences:
        type = "preference" if cues.has(sentence, "liking", "dislike") else "fact"
        if turn.call("save_memory", content=sentence, type=type)["ok"]:
            turn.say("consented")


def withdraw_consent(turn: Turn) -> bool:
    """Whether the message withdraws consent: for the categories that it names, or for all."""
    if not cues.has(turn.text, "withdraw") or cues.has(
        turn.text, "negation", "wondering", "imagined", "doubt"
    ):
        return False
    given = turn.user.consents()
    named = set(cues.entries_in(turn.text, cues.table("categories")))
    categories = sorted(given & named if named else given)
    for category in categories:
        receipt = turn.user.withdraw_consent(category)
        turn.trace("withdraw_consent", {"category": category}, {"ok": True, **receipt.to_dict()})
        if receipt.held:
            turn.say("held")
    turn.say("withdrawn" if categories else "never_consented")
    return True
