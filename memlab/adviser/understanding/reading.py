"""From a message to its clauses, each with what it is doing. Subtle irony is missed."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from memlab.adviser.understanding import classifier, cues
from memlab.adviser.understanding.cues import has, subject
from memlab.embedding import Embedder

STATEMENTS: dict[str, list[str]] = cues.table("typical")  # the types of memory, and the cues of each
ASKING = {"question", "recall", "recommend", "prioritise", "summarise", "enrol", "request"}
CHATTER = ("chat", "others", "question")
QUALIFIERS = ("doubt", "once", "imagined")
MAX_PIECES = 60  # a message with more is a pasted text, not someone speaking of themselves
SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|\n[ \r]*\n|\n ?[-*•] |\s(?=¿)")  # a single line break is not one
PUNCTUATION = re.compile(r"[,;:]\s+|\s[-–]\s|\s?—\s?|\.\.\.\s*")
CONJUNCTION = re.compile(r"(?<=\s)(?:and|n|but|so|y|pero|as[ií] que)\s+", re.I)
STARRED = re.compile(r"\*\w[^*]*$|[^*]*\w\*[^*]*$")  # in chat, `*Newquay` corrects a typing mistake
IRONY = re.compile(r"(?<!\S)/s\b|[🙄🙃🤡😒]")
QUESTION = re.compile(r"[?¿]|^(?:\w+ )?(?:qué|cuál|cómo|quién|dónde|cuándo|cuánt)", re.I)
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
    clauses, ironic = list[Clause](), bool(IRONY.search(own)) or has(own, "irony")
    for pieces in sentences:
        for group in _groups([_label(piece, embedder) for piece in pieces]):
            clause = _joined(group, embedder)
            bare = len(subject(clause.text, *QUALIFIERS)) <= (0 if clause.is_statement else 1)
            if clauses and clauses[-1].is_statement and bare and has(clause.text, *QUALIFIERS):
                clause = replace(clauses[-1], text=as_text([clauses.pop(), clause]))  # `Not sure, though.`
            clauses.append(_limited(clause, ironic or has("".join(pieces), "imagined")))
    return clauses


def as_text(clauses: list[Clause]) -> str:
    return " ".join(clause.text for clause in clauses)


def trim(text: str) -> str:
    """Without the greetings and fillers at either end: `oh and I know Go, thanks` is `I know Go`."""
    start, end, fillers = 0, len(text), cues.spans(text, "filler")
    for left, right in fillers:
        start = start if cues.WORD.search(text, start, left) else right
    for left, right in reversed(fillers):
        if not cues.WORD.search(text, right, end) and re.search(r"[,.]\s?$", text[max(0, left - 2) : left]):
            end = left
    return text[start:end].lstrip(" ,;:.!¡-–—").rstrip(" ,;:.!-–—")


def about_another(text: str) -> bool:
    """`My sister knows Go`, or `Tomás se pasó a Beta`."""
    first, _, rest = (text := re.sub("^[aA] ", "", trim(text))).partition(" ")
    is_name = rest and first.istitle() and not has(text, "me") and subject(first, "change", "now", "also")
    by_name = is_name and not cues.before(rest, "someone_does")
    return bool(by_name or (text and not cues.before(text, "other_person")))


def _pieces(sentence: str) -> list[str]:
    """Cut at punctuation, and wherever the words show that a new clause starts. `Python and Go` stays whole."""
    starts = ["turning"] if "?" in sentence or has(sentence, "erase") else ["turning", "starter"]
    starters = {start for start, _ in cues.spans(sentence, *starts)}
    openers = {start for start, _ in cues.spans(sentence, "opener", "starter", "turning")}
    bound = {end for _, end in cues.spans(sentence, "binding")}
    gaps = [gap for gap in re.finditer(r"\s+", sentence) if gap.start() not in bound]
    cuts = {gap.end() for gap in gaps if gap.end() in (openers if "\n" in gap[0] else starters)}
    cuts |= {word.start() for word in CONJUNCTION.finditer(sentence) if word.end() in openers}
    cuts |= {mark.end() for mark in PUNCTUATION.finditer(sentence)}
    return [sentence[start:end] for start, end in pairwise(sorted({0, len(sentence), *cuts}))]


def _groups(pieces: list[Clause]) -> list[list[Clause]]:
    """A piece that does not stand alone joins its neighbour."""
    groups, head = [list[Clause]()], None  # the head is the last piece that stands alone
    for piece in pieces:
        if _stands_alone(piece):
            groups += [[]] if head and not _continues(head, piece) else []
            head = piece
        groups[-1].append(piece)
    return groups


def _stands_alone(piece: Clause) -> bool:
    """A question does, or the statement before it would be taken for one. `That's my main project` does not."""
    text = piece.text
    asks = ("?" in text and not piece.is_statement and not piece.hedged) or not cues.before(text, "turning")
    if (asks and subject(text, "turning")) or (piece.intent == "others" and has(text, "other_person")):
        return True
    empty = piece.is_statement and not subject(text, "doubt", "change", "afterthought")
    clear = piece.certainty > 0.5 and piece.intent not in (*CHATTER, "request")
    return clear and not empty and len(cues.without(text, "filler")) > 1


def _continues(head: Clause, piece: Clause) -> bool:
    """Whether a piece goes on with the same thought, as a reason for a preference does."""
    held, slots = cues.slots(head.text).keys(), cues.slots(piece.text).keys()
    if head.intent == piece.intent == "preference":
        return not has(piece.text, "also", "change", "now") and not (held and slots - held)
    points_back = has(piece.text, "referring") if piece.is_statement else not subject(piece.text)
    return head.intent == piece.intent and points_back


def _joined(group: list[Clause], embedder: Embedder) -> Clause:
    """The pieces are read again as one. Chatter must not drown a clear statement or a request to forget."""
    text = " ".join(as_text(group).split())
    whole = _label(text, embedder) if group[1:] else group[0]
    clear = [piece for piece in group if piece.certainty > 0.7 and _stands_alone(piece)]
    if clear and clear[0].intent in (*STATEMENTS, "forget") and whole.intent in CHATTER:
        whole = replace(clear[0], hedged=whole.hedged)
    return replace(whole, text=text, revises=max(each.revises for each in [*group, whole]))


def _limited(clause: Clause, unreal: bool) -> Clause:
    """A statement is none if it is ironic, imagined or only points back. A wish for this once is a request."""
    text, intent = clause.text, clause.intent
    if not clause.is_statement and intent != "ended":
        return clause
    wonders = clause.hedged and intent == "fact" and not has(text, "home", "moving", "joining", "job")
    if unreal or wonders or (has(text, "referring", "keep") and not subject(text, "keep")):
        return replace(clause, intent="chat")
    if has(text, "once") and (intent in ("preference", "goal") or clause.certainty < 0.9):
        return replace(clause, intent="request")
    return replace(clause, hedged=clause.hedged or has(text, "doubt"))


def _label(text: str, embedder: Embedder) -> Clause:
    """First whether the text says something of the person at all, and then what."""
    odds = classifier.classify(trim(text) or text, embedder)
    odds["preference"] += odds.pop("instruction")
    doubt, typical = odds.pop("doubt"), [type for type in STATEMENTS if has(text, *STATEMENTS[type])]
    kind = max(STATEMENTS, key=lambda type: odds[type] * (2 if type in typical else 1))
    personal = doubt + sum(odds[label] for label in STATEMENTS)
    personal += odds["correction"] * (kind in typical)  # a correction may be a whole statement too
    other = max((label for label in odds if label not in STATEMENTS), key=odds.__getitem__)
    hedged = doubt > 0.55 or has(text, "doubt")
    revises = 1.0 if has(text, "correcting") or STARRED.match(text) else odds["correction"]
    if _orders_forgetting(text, odds["forget"], other):
        return Clause(text, "forget", max(odds["forget"], 0.75), has(text, "doubt"), revises)
    if certain := _certain(text):
        return Clause(text, certain, max(personal, 0.75), hedged, revises)
    if _cannot_state(text, kind, hedged) or personal < _bar(text, kind, kind in typical):
        return Clause(text, other, odds[other], hedged, revises)
    return Clause(text, kind, personal, hedged, revises)


def _orders_forgetting(text: str, odds: float, likeliest: str) -> bool:
    """A request to forget often quotes a statement, which misleads the classifier."""
    if has(trim(text), "order"):
        return has(text, "my_words") or (likeliest != "request" and has(text, "memory", "liking"))
    return has(text, "erase") and odds > (0.03 if has(text, "remembered", "stored", "polite") else 0.2)


def _certain(text: str) -> str | None:
    """The type, if the way of speaking settles it. A taste may be about anything, even alarms and songs."""
    types = [] if has(text, "device") else sorted(cues.which(trim(text), "certain"))
    types += ["preference"] if has(trim(text), "taste") and not has(text, "reaction", "container") else []
    in_doubt = "?" in text or has(text, "pointing", "erase", "ending", "other_person", "referring")
    return types[0] if types and subject(text) and not in_doubt else None


def _cannot_state(text: str, kind: str, hedged: bool) -> bool:
    """Whether the clause asks, gives an order or speaks of someone else. `I might learn Go?` only wonders."""
    mine, asks = has(text, "me"), has(text, "asking")
    if len(cues.tokens(text)) < 2 or has(text, "errand", "amending"):
        return True
    if QUESTION.search(text) or (asks and not mine):
        return not (hedged and mine and not asks) and not (has(text, "lasting") and has(text, "polite"))
    if has(text, "third_person") and (not mine or about_another(text)):
        return True
    return kind != "preference" and not mine and (has(trim(text), "command") or about_another(text))


def _bar(text: str, kind: str, typical: bool) -> float:
    """How sure the classifier must be that this is a statement. The less it sounds like one, the surer."""
    if has(text, "device") and not has(text, "project"):
        return 0.75 if typical else 0.9
    if cues.names(text) and (typical or has(text, "me")) and not has(text, "promise"):
        return 0.35  # small talk seldom gives a name beside `I` or `my`
    return 0.5 if typical else 0.8 if kind in ("fact", "project") and not cues.names(text) else 0.65
