"""Which memories a request to forget means, and whether the message asks plainly enough to erase them at once."""

import re
from typing import NamedTuple

from memlab.adviser.understanding import cues, matching
from memlab.adviser.understanding.cues import has, subject
from memlab.adviser.understanding.reading import PUNCTUATION, Clause, as_text, trim
from memlab.schema import Memory

REQUEST = ("erase", "stored", "filler", "vague", "describing")  # the cues of a request
PARTS = re.compile(r"(?i)[,;.]|\b(?:but(?! not)|pero|(?=except|menos|salvo|but not))")


class Target(NamedTuple):
    memories: list[Memory]
    sure: bool = False  # these are the ones meant. If not, the person must choose among them.


def asks_to_forget(clause: Clause) -> bool:
    """`Don't forget` does not. `Delete my alarm` and `take milk off my list` are meant for some other program."""
    text = clause.text
    on_a_device = has(text, "device") and not has(text, "memory")
    elsewhere = on_a_device or (has(text, "container") and not has(text, "remembered"))
    asks = clause.intent == "forget" and (has(text, "erase", "remembered") or clause.certainty > 0.5)
    return asks and not elsewhere and not has(text, "keep", "imagined", "hearsay")


def means_everything(request: str) -> bool:
    """`Forget everything about me, including Vigo` does. `Forget everything about Vigo` does not."""
    head = PUNCTUATION.split(cues.before(trim(request), "including", "sparing"))[0]
    unlimited = not subject(head, "everything", "erase", "filler", "once") or has(head, "all_of_me")
    return has(head, "everything") and unlimited and not cues.which(head, "types")


def is_plain(clauses: list[Clause], memories: list[Memory]) -> bool:
    """Whether each word of the message asks to erase, or names these memories. `Forget AWS for a sec` is not plain."""
    text = as_text(clauses)
    if any(each.hedged or each.intent not in ("forget", "chat") for each in clauses):
        return False
    asks = "?" in text and not has(text, "polite")
    if asks or has(text, "once", "never_mind", "now", "sparing") or not has(text, "erase"):
        return False
    if not memories:  # the request is to erase everything
        return has(text, "about_myself") and not _stray(cues.before(text, "including"), "everything")
    explicit = has(text, "remembered", "stored")
    tastes = subject(" ".join(memory.content for memory in memories if memory.type == "preference"))
    if subject(text) & tastes and not (explicit or has(text, "my_words", "describing", "liking")):
        return False  # `delete the video` may be about a video, and not about the liking for videos
    stray = _stray(text).difference(*(subject(memory.content) for memory in memories))
    return len(stray) <= (explicit and len(clauses) == 1) and not stray & cues.names(text)


def _stray(text: str, *ignoring: str) -> set[str]:
    """The words that neither ask to forget nor name a kind of memory."""
    kinds = [f"types.{name}" for name in cues.table("types")] + [f"called.{s}" for s in cues.table("slots")]
    words = cues.without(text, *ignoring, *REQUEST, "polite", "category", "ability", "liking")
    return subject(" ".join(word for word in words if not has(word, *kinds)))


def meant_by(requests: list[Clause], message: str, known: matching.Known) -> Target:
    """The memories that the requests name, less those that the message spares: `keep Vigo, but forget Cobol`."""
    kept = [part for part in PARTS.split(message) if has(part, "sparing") and not has(part, "erase")]
    spared = [memory for part in kept for memory in named(part, known.memories).memories]
    pool = [memory for memory in known.memories if memory not in spared]
    targets = [_target(trim(each.text), message, pool, known) for each in requests]
    sure = [each for each in targets if each.sure]
    return Target(list({m.id: m for each in sure or targets for m in each.memories}.values()), bool(sure))


def _target(request: str, message: str, pool: list[Memory], known: matching.Known) -> Target:
    """Try the words of the request, then the kind of memory that it names, then its meaning."""
    text = re.sub(r"(?i)\btake (.{1,80}?) (?:off|out)\b", r"remove \1 from", request)
    if means_everything(text):
        return Target(pool, sure=True)
    for words in [text] if _stray(text) else [text, message]:
        if (found := named(words, pool)).memories:
            return found
    if subject(text, *REQUEST):
        unknown_name = cues.names(text) and not has(text, "category")
        return Target([] if unknown_name else known.closest(text, pool, 0.42) or pool)
    pointed = [memory for memory in known.latest if memory in pool and has(text, "last")]
    return Target(pointed or pool, sure=len(pointed) == 1)


def named(text: str, pool: list[Memory]) -> Target:
    """The memories that the text names, by their words or by their kind: `Rust`, `my city`, `my goal`."""
    typed = [memory for memory in pool if memory.type in cues.which(text, "types")]
    words = subject(text, "erase", "stored", "filler")
    for group in (typed, pool):
        shared = {memory.id: words & subject(memory.content) for memory in group}
        if best := [m for m in group if shared[m.id] and not any(shared[m.id] < s for s in shared.values())]:
            # `Python and Docker` names two memories. `Python` may mean either of two.
            apart = sum(len(shared[memory.id]) for memory in best) == len(set().union(*shared.values()))
            return Target(best, sure=apart or has(text, "every"))
    if cues.names(text) - subject(" ".join(filter(cues.slots, cues.tokens(text)))):
        return Target([])  # a name that no memory holds
    called = [memory for memory in pool if matching.is_called(text, memory)]
    best = [memory for memory in called if memory in typed] or called or typed
    return Target(best, bool(called or not _stray(text)) and (len(best) == 1 or has(text, "every")))


def remainder(content: str, request: str) -> str | None:
    """What `forget Python` leaves of `I know Python and SQL`. None unless the memory is such a list."""
    start = next((m.start() for m in cues.WORD.finditer(content) if subject(m[0], "ability")), 0)
    items = re.split(r",\s+(?:and\s+|y\s+)?|\s+(?:and|y|e)\s+", content[start:])
    kept = [item for item in items if not subject(request, "erase") & subject(item)]
    is_list = start and all(len(item.split()) <= 4 and subject(item) for item in items[1:])
    return content[:start] + ", ".join(kept) if is_list and 0 < len(kept) < len(items) else None
