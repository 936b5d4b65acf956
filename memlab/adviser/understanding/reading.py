"""From a message to its clauses, each with what it is doing. Subtle irony is missed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.classifier import classify
from memlab.embedding import Embedder

STATEMENTS = {  # the types of memory, and the cues that usually come with each
    "preference": ("liking", "dislike", "lasting", "replacing"),
    "goal": ("aspiration",),
    "skill": ("ability", "level"),
    "project": ("project", "joining", "moving"),
    "fact": ("home", "name", "job"),
}
ASKING = {"question", "recall", "recommend", "prioritise", "summarise", "enrol", "request"}
CHATTER = ("chat", "others", "question")
QUALIFIERS = ("doubt", "once", "imagined")
MAX_PIECES = 60  # a message with more is a pasted text, not someone speaking of themselves
SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|\n[ \r]*\n|\n ?[-*•] |\s(?=¿)")  # a single line break is not one
PUNCTUATION = re.compile(r"[,;:]\s+|\s[-–]\s|\s?—\s?|\.\.\.\s*")
CONJUNCTION = re.compile(r"(?<=\s)(?:and|n|but|so|y|pero|as[ií] que)\s+", re.I)
STARRED = re.compile(r"\*\w[^*]*$|[^*]*\w\*[^*]*$")  # in chat, `*Newquay` corrects a typing mistake
IRONY = re.compile(r"(?<!\S)/s\b|[🙄🙃🤡😒]")
INTERROGATIVE = re.compile(r"(?:\w+ )?(?:qué|cuál|cómo|quién|dónde|cuándo|cuánt)", re.I)
QUOTED = re.compile(r"```.*?```|^>.*?$|[\"“«](?:[^\s\"”»]+ ){2,}[^\"”»]*[\"”»]", re.S | re.M)


@dataclass(frozen=True)
class Clause:
    text: str
    intent: str  # a type of memory, or another heading of the examples in data/
    certainty: float  # of the classifier, that the intent is right
    hedged: bool = False  # the person is unsure
    revises: float = 0.0  # from 0 to 1: how much it sounds as if something said before were wrong

    @property
    def corrects(self) -> bool:
        return self.revises > 0.3

    @property
    def is_statement(self) -> bool:
        return self.intent in STATEMENTS


def read(message: str, embedder: Embedder) -> list[Clause]:
    """The clauses of a message, in order. Quotations are someone else's words, and are skipped."""
    own = QUOTED.sub(" ", re.sub(r'^["“]([^"“”]*)["”]$', r"\1", message.strip()))
    sentences = [_pieces(part.strip()) for part in SENTENCE_END.split(own) if cues.tokens(part)]
    if not sentences or sum(map(len, sentences)) > MAX_PIECES:
        return [Clause(message, "chat", 1.0)]
    clauses: list[Clause] = []
    for pieces in sentences:
        unreal = bool(IRONY.search(own)) or cues.has(own, "irony") or cues.has("".join(pieces), "imagined")
        for group in _groups(_label(pieces, embedder)):
            clause = _joined(group, embedder)
            if clauses and clauses[-1].is_statement and _qualifies(clause):
                clause = replace(clauses[-1], text=f"{clauses.pop().text} {clause.text}")
            clauses.append(_limited(clause, unreal))
    return clauses


def as_text(clauses: Iterable[Clause]) -> str:
    return " ".join(clause.text for clause in clauses)


def trim(text: str) -> str:
    """Without the greetings and fillers at either end: `oh and I know Go, thanks` is `I know Go`."""
    start, end, fillers = 0, len(text), cues.spans(text, "filler")
    for left, right in fillers:
        start = start if cues.WORD.search(text, start, left) else right
    for left, right in reversed(fillers):
        if not cues.WORD.search(text, right, end) and text[max(0, left - 2) : left].rstrip().endswith(
            (",", ".")
        ):
            end = left
    return text[start:end].lstrip(" ,;:.!¡-–—").rstrip(" ,;:.!-–—")


def about_another(text: str) -> bool:
    """`My sister knows Go`, or `Tomás se pasó a Beta`."""
    first, _, rest = (text := re.sub("^[aA] ", "", trim(text))).partition(" ")
    is_name = (
        first.istitle() and not cues.has(text, "me") and bool(cues.subject(first, "change", "now", "also"))
    )
    return cues.opens_with(text, "other_person") or (is_name and cues.opens_with(rest, "someone_does"))


# A sentence is cut into pieces, and a piece that does not stand alone joins its neighbour


def _pieces(sentence: str) -> list[str]:
    """Cut at punctuation, and wherever the words show that a new clause starts. `Python and Go` stays whole."""
    if sentence.startswith("¿"):
        return [sentence]
    starts = ["turning"] if "?" in sentence or cues.has(sentence, "erase") else ["turning", "starter"]
    bound = {end + 1 for _, end in cues.spans(sentence, "binding")}
    openers = {start for start, _ in cues.spans(sentence, "opener", "starter", "turning")}
    cuts = {start for start, _ in cues.spans(sentence, *starts)} - bound
    cuts |= {gap.end() for gap in re.finditer(r"\n\s*", sentence)} & openers - bound
    cuts |= {
        w.start() for w in CONJUNCTION.finditer(sentence) if w.end() in openers or w[0] in ("but ", "pero ")
    }
    cuts |= {0, len(sentence), *(mark.end() for mark in PUNCTUATION.finditer(sentence))}
    return [sentence[start:end] for start, end in pairwise(sorted(cuts))]


def _groups(pieces: list[Clause]) -> list[list[Clause]]:
    groups: list[list[Clause]] = [[]]
    head: Clause | None = None  # the last piece that stands alone
    for piece in pieces:
        if _stands_alone(piece):
            groups += [[]] if head and not _continues(head, piece) else []
            head = piece
        groups[-1].append(piece)
    return groups


def _stands_alone(piece: Clause) -> bool:
    text = piece.text
    if "?" in text and not (piece.is_statement or piece.hedged) and cues.subject(text):
        return True  # or the statement before it would be taken for a question
    if cues.opens_with(text, "turning") or (piece.intent == "others" and cues.has(text, "other_person")):
        return True
    if piece.intent in (*CHATTER, "request") or (piece.is_statement and _is_empty(text)):
        return False
    return piece.certainty > 0.5 and len(cues.without(text, "filler")) > 1


def _is_empty(text: str) -> bool:
    """`I'm not sure`, `that's my main project`."""
    return not cues.subject(text, "doubt", "change", "afterthought")


def _continues(head: Clause, piece: Clause) -> bool:
    """Whether a piece goes on with the same thought, as a reason for a preference does."""
    if head.intent == piece.intent == "forget":
        return not cues.subject(piece.text)
    held, slots = cues.slots(head.text).keys(), cues.slots(piece.text).keys()
    separate = cues.has(piece.text, "also", "change", "now") or (held and slots - held)
    return head.intent == piece.intent == "preference" and not separate


def _joined(group: list[Clause], embedder: Embedder) -> Clause:
    """The pieces are read again as one. Chatter must not drown a clear statement or a request to forget."""
    text = " ".join("".join(piece.text for piece in group).split())
    [whole] = _label([text], embedder) if group[1:] else group
    clear = [piece for piece in group if piece.certainty > 0.7 and _stands_alone(piece)]
    if clear and clear[0].intent in (*STATEMENTS, "forget") and whole.intent in CHATTER:
        whole = replace(clear[0], hedged=whole.hedged)
    return replace(whole, text=text, revises=max(each.revises for each in [*group, whole]))


def _qualifies(clause: Clause) -> bool:
    """`Not sure, though.` and `Just this once.` belong to the statement before them."""
    most = 0 if clause.is_statement else 1
    return cues.has(clause.text, *QUALIFIERS) and len(cues.subject(clause.text, *QUALIFIERS)) <= most


def _limited(clause: Clause, unreal: bool) -> Clause:
    """A statement is none if it is ironic, imagined or only points back. A wish for this once is a request."""
    if not clause.is_statement and clause.intent != "ended":
        return clause
    if unreal or (cues.has(clause.text, "referring", "keep") and not cues.subject(clause.text, "keep")):
        return replace(clause, intent="chat")
    if (
        clause.hedged
        and clause.intent == "fact"
        and not cues.has(clause.text, "home", "moving", "joining", "job")
    ):
        return replace(clause, intent="chat")  # `I'm not sure what to ask`
    if cues.has(clause.text, "once") and (clause.intent in ("preference", "goal") or clause.certainty < 0.9):
        return replace(clause, intent="request")
    return replace(clause, hedged=clause.hedged or cues.has(clause.text, "doubt"))


# What a piece is doing, by the classifier and the cues together


def _label(texts: list[str], embedder: Embedder) -> list[Clause]:
    return list(map(_decide, texts, classify([trim(text) or text for text in texts], embedder)))


def _decide(text: str, odds: dict[str, float]) -> Clause:
    """First whether the clause says something of the person at all, and then what."""
    odds["preference"] += odds.pop("instruction")
    doubt, typical = odds.pop("doubt"), [type for type in STATEMENTS if cues.has(text, *STATEMENTS[type])]
    kind = max(STATEMENTS, key=lambda type: odds[type] * (2 if type in typical else 1))
    personal = doubt + sum(odds[label] for label in STATEMENTS)
    personal += odds["correction"] * (kind in typical)  # a correction may be a whole statement too
    other = max((label for label in odds if label not in STATEMENTS), key=odds.__getitem__)
    hedged = doubt > 0.55 or cues.has(text, "doubt")
    revises = 1.0 if cues.has(text, "correcting") or STARRED.match(text) else odds["correction"]
    if _orders_forgetting(text, odds["forget"]):
        return Clause(text, "forget", max(odds["forget"], 0.75), cues.has(text, "doubt"), revises)
    if certain := _certain(text):
        return Clause(text, certain, max(personal, 0.75), hedged, revises)
    if _cannot_state(text, kind, hedged) or personal < _bar(text, kind, kind in typical):
        return Clause(text, other, odds[other], hedged, revises)
    return Clause(text, kind, personal, hedged, revises)


def _orders_forgetting(text: str, odds: float) -> bool:
    """A request to forget often quotes a statement, which misleads the classifier."""
    if cues.has(trim(text), "order"):
        return cues.has(text, "my_words", "memory", "liking")
    return cues.has(text, "erase") and odds > (
        0.03 if cues.has(text, "remembered", "stored", "polite") else 0.2
    )


def _certain(text: str) -> str | None:
    """The type, if the way of speaking settles it. A taste may be about anything, even alarms and songs."""
    if (
        "?" in text
        or not cues.subject(text)
        or cues.has(text, "pointing", "erase", "ending", "other_person", "referring")
    ):
        return None
    if not cues.has(text, "device") and (types := cues.which(trim(text), "certain")):
        return min(types, key=list(cues.table("certain")).index)
    return (
        "preference"
        if cues.has(trim(text), "taste") and not cues.has(text, "reaction", "container")
        else None
    )


def _cannot_state(text: str, kind: str, hedged: bool) -> bool:
    """Whether the clause asks, gives an order or speaks of someone else. `I might learn Go?` only wonders."""
    mine, asks = cues.has(text, "me"), cues.has(text, "asking")
    if len(cues.tokens(text)) < 2 or INTERROGATIVE.match(text) or cues.has(text, "errand", "amending"):
        return True
    if re.search("[?¿]", text) or (asks and not mine):
        return not (hedged and mine and not asks) and not (
            cues.has(text, "lasting") and cues.has(text, "polite")
        )
    if cues.has(text, "third_person") and (not mine or about_another(text)):
        return True
    return kind != "preference" and not mine and (cues.has(trim(text), "command") or about_another(text))


def _bar(text: str, kind: str, typical: bool) -> float:
    """How sure the classifier must be that this is a statement. The less it sounds like one, the surer."""
    if cues.has(text, "device") and not cues.has(text, "project"):
        return 0.75 if typical else 0.9
    if cues.names(text) and (typical or cues.has(text, "me")) and not cues.has(text, "promise"):
        return 0.35  # small talk seldom gives a name beside `I` or `my`
    return 0.5 if typical else 0.8 if kind in ("fact", "project") and not cues.names(text) else 0.65
