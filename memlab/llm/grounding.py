"""Does one text rest on another? These checks compare words and vectors, and understand nothing.

They catch a name that nobody said, a plain denial, a wish and a change of subject. They cannot tell "I visited Lima"
from "I live in Lima": that is the model's job, and the history is there for when the model is wrong.
"""

import calendar
import re

from memlab._support.text import terms, words
from memlab.embedding import Embedder, Vectors, embed
from memlab.llm.claims import Evidence
from memlab.llm.speech import WORDS
from memlab.policy import says
from memlab.schema import Memory
from memlab.store.user import UserMemory

SAME_MEANING = 0.6  # the least cosine between a sentence and its translation
SAME_SUBJECT = 0.2  # the least cosine between a memory and one that replaces it
MOST_SENTENCES = 100  # of one text, that are compared by their vectors
FRAME, ASKING, ASIDES, NUMBERS = (
    WORDS["grounding"][name] for name in ("frame", "asking", "asides", "numbers")
)
CALENDAR = [*calendar.day_name, *calendar.month_name]

SENTENCE = re.compile(r"(?<=[.!?;])\s+")
QUOTATION = re.compile(r'["“«][^"“”«»\n]{25,}["”»]|^>.*$|```.*?```', re.MULTILINE)
QUESTION = re.compile(rf"¿[^¿?]*\??|(?<![^.!?,;])(?:[^.!?,;¿]*\?| *(?:{ASKING})\b[^.!?,;]*)", re.IGNORECASE)
NAME = re.compile(r"(?<=[\w,:] )[A-ZÁÉÍÓÚÑ]\w+|\b\w*\d\w*")  # a capital inside a sentence, or a number


def support(user: UserMemory, message: str, claim: str, old: str = "") -> Evidence:
    """How the message states the claim: "stated", "hedged" or "none". `old` is the text that it would replace."""
    stated = SENTENCE.split(without_questions(without_asides(message, claim)))
    sure = [sentence for sentence in stated if not says(user.policy.hedges, sentence)]
    if _states(user, sure, claim, old):
        return "stated"
    return "hedged" if _states(user, stated, claim, old) else "none"


def judged_support(user: UserMemory, message: str, claim: str, old: str, kind: str) -> Evidence:
    """Where words show no support, as for a fact inside a question, the judge's `kind` decides."""
    if unsaid_names(claim, f"{message} {old}"):
        return "none"
    if kind in ("fact", "goal") and not unsaid_names(claim, f"{without_asides(message, claim)} {old}"):
        return "hedged" if says(user.policy.hedges, message) else "stated"
    if old and not mostly_in(claim, f"{message} {old}"):
        return "none"  # it is not worth a question
    said = message if old else without_questions(message)  # a replacement is only asked about
    return "guessed" if shares_a_word(claim, said, besides=old) else "none"


def without_asides(message: str, claim: str) -> str:
    """The message without its quotations, and without the kinds of aside that the claim lacks."""
    for aside in ASIDES.values():
        message = message if re.search(aside, claim, re.I) else re.sub(aside, " ", message, flags=re.I)
    return QUOTATION.sub(" ", message)


def without_questions(message: str) -> str:
    return QUESTION.sub(" ", message)


def _states(user: UserMemory, sentences: list[str], claim: str, old: str) -> bool:
    """Every new name and number must have been said. A claim without any needs all its words, or its meaning."""
    said, known = " ".join(sentences), f"{old} {user.id} {FRAME}"
    if names := _missing(NAME.findall(claim), known):
        return not _missing(names, said)
    new = _missing(words(claim), known)
    if new and not _missing(new, said):
        return True
    of_claim, of_old = _nearness(user.embedder, [claim, old or claim], sentences)
    return of_claim >= SAME_MEANING and (not old or of_claim > of_old)


def same_subject(embedder: Embedder, old: str, claim: str, message: str) -> bool:
    """A visit on Friday is no new version of an allergy."""
    return shares_a_word(old, f"{claim} {message}") or on_the_subject(embedder, [old], claim) is not None


def on_the_subject(embedder: Embedder, texts: list[str], claim: str) -> int | None:
    """The place of the text that is nearest to the claim, if any is near enough to be an earlier version of it."""
    nearness = _nearness(embedder, texts, [claim])
    return nearness.index(max(nearness)) if max(nearness, default=0) >= SAME_SUBJECT else None


def drawn_on(user: UserMemory, shown: list[Memory], reply: str, request: str) -> list[Memory]:
    """The memories of which the reply has a word that the request did not give it, or says the same in others."""
    vectors = user.stored_vectors(shown) if shown else {}
    if rest := {memory.id: memory.content for memory in shown if memory.id not in vectors}:  # a team's
        vectors |= zip(rest, embed(user.embedder, [*rest.values()]), strict=True)
    nearness = _nearest(user.embedder, [vectors[memory.id] for memory in shown], SENTENCE.split(reply))
    return [
        memory
        for memory, near in zip(shown, nearness, strict=True)
        if near >= SAME_MEANING or shares_a_word(memory.content, reply, besides=request)
    ]


def shares_a_word(text: str, other: str, besides: str = "") -> bool:
    own = _missing(words(text), f"{besides} {FRAME}")
    return _missing(own, other) != own


def adds_to(old: str, claim: str) -> bool:
    """Whether the claim has a word that the old text lacks."""
    return bool(_missing(words(claim), old))


def mostly_in(text: str, other: str) -> bool:
    """Whether the other text has over half of this one's words."""
    return 2 * len(_missing(words(text), other)) < len(_missing(words(text), ""))


def unsaid_names(claim: str, message: str) -> list[str]:
    """The names and numbers of the claim that the message lacks."""
    return _missing(NAME.findall(claim), message)


def names_left_out(message: str, texts: list[str]) -> list[str]:
    """The names that the message states and that none of the texts has."""
    names = unsaid_names(without_questions(without_asides(message, "")), " ".join(texts))
    return [name for name in dict.fromkeys(names) if name[0].isupper()]


def _missing(wanted: list[str], text: str) -> list[str]:
    """The words that carry meaning and that the text lacks, in any of their forms."""
    said = words(text)
    digits = re.findall(r"\d+", text)  # "3x" says 3
    spelt = (number for number in NUMBERS if set(NUMBERS[number]) & set(said))  # and so does "three"
    starts = tuple(word for word in said if len(word) > 2)
    dates = (name for name in CALENDAR if name.lower().startswith(starts))  # "fri" says Friday
    present = set(terms(" ".join([text, *digits, *spelt, *dates])))
    return [word for word in wanted if (stems := terms(word)) and present.isdisjoint(stems)]


def _nearness(embedder: Embedder, texts: list[str], sentences: list[str]) -> list[float]:
    return _nearest(embedder, list(embed(embedder, texts)) if texts else [], sentences)


def _nearest(embedder: Embedder, vectors: list[Vectors], sentences: list[str]) -> list[float]:
    """For each vector, its cosine with the nearest sentence."""
    sentences = [sentence for sentence in sentences if sentence.strip()][:MOST_SENTENCES]
    if not vectors or not sentences:
        return [0] * len(vectors)
    said = embed(embedder, sentences)
    return [float(max(said @ vector)) for vector in vectors]
