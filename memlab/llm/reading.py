"""A model reads one message twice: for what it does to the notes that exist, and for its new facts.

With both jobs in one request, a small model copies the notes and misses the news.
Nothing that it writes is trusted yet.
"""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from memlab.llm.asking import PROMPTS, ask, judge
from memlab.llm.grounding import adds_to, mostly_in, names_left_out, shares_a_word, unsaid_names
from memlab.llm.interface import Json, LanguageModel
from memlab.llm.speech import language_of, speaks_of_erasing
from memlab.packing import quote
from memlab.policy import Policy
from memlab.schema import SUMMARY, TYPES

READ, REVISE = PROMPTS["read"], PROMPTS["revise"]
FACT = re.compile(r"([\w ]{1,40}): *(.*\S)")
STARTS = re.compile(r"\(from [\d-]+\)$")  # how a note ends if its fact is not true yet
REVISION = re.compile(r"(erase|change) (\d{1,9}|all)\b(?:: *(.*\S))?", re.IGNORECASE)
SEVERAL_PARTS = re.compile(r"[,.;!?]\s+\w")
EVERYTHING = -1  # in place of a note's place
MALFORMED = "The model's line is not in the form that was asked for."
ERASED = "It is about a memory that the person asks to erase."
MISREAD = "The model also read this as a change to another memory, which the message bears out better."


class Line(NamedTuple):
    topic: str  # one of the prompt's topics, "change" or "erase"
    text: str
    note: int | None = None  # the place of the note that it changes or erases
    fault: str = ""  # why it cannot be used


class Reader(NamedTuple):
    model: LanguageModel
    policy: Policy
    instructions: str = ""  # what to keep, in a domain of one's own

    def read(self, message: str, notes: Sequence[str], asked: str, day: date | None) -> list[Line]:
        """`asked` is the question that the message answers, and `day` is its date if that is not today."""
        revisions = self._revisions(message, notes)
        read = partial(self._facts, message, language_of(message, *notes), asked, day)
        facts = read(READ["question"])
        if facts and (names := names_left_out(message, [*notes, *(line.text for line in revisions + facts)])):
            found = read(READ["names_question"].format(", ".join(names)))
            facts += self._believed(message, [f for f in found if shares_a_word(" ".join(names), f.text)])
        elif not facts and not revisions and SEVERAL_PARTS.search(message):
            facts = self._believed(message, read(READ["second_question"]))
        for place, line in enumerate(revisions):
            if line.note not in (None, EVERYTHING):
                revisions[place], facts = self._merged(message, line, notes[line.note], facts)
        return [*revisions, *facts]

    def fields(self, topic: str) -> Json:
        """The type, and perhaps the key, that a topic gives to a memory."""
        own_type = topic if topic in self.policy.all_types and topic != SUMMARY else "fact"
        return dict(READ["topics"].get(topic, {"type": own_type}))

    def _merged(self, message: str, line: Line, note: str, facts: list[Line]) -> tuple[Line, list[Line]]:
        """Both readings may report the same news. Return the revision, and the facts that do not repeat it."""
        if line.topic == "erase":  # asking to forget a thing must not save it again in other words
            about = [f for f in facts if shares_a_word(note, f.text) and not unsaid_names(f.text, note)]
            return line, [f._replace(fault=ERASED) if f in about else f for f in facts]
        news = [fact for fact in facts if shares_a_word(line.text, fact.text, note)]
        keyed = next((fact for fact in news if "key" in self.fields(fact.topic)), None)
        if keyed and self._says_it_better(message, keyed, line, note):  # a key says what kind of news it is
            return keyed._replace(note=line.note), [fact for fact in facts if fact != keyed]
        kept = [f for f in facts if f not in news or not mostly_in(f.text, f"{note} {line.text}")]
        return line, [f._replace(fault=MISREAD) if f == keyed else f for f in kept]

    def _says_it_better(self, message: str, fact: Line, rewrite: Line, note: str) -> bool:
        """A rewrite of a note that the message speaks of gives way only to a fact in the message's own words."""
        if not adds_to(rewrite.text, fact.text) or not adds_to(message, fact.text):
            return True
        return not shares_a_word(note, message) and bool(self._believed(message, [fact]))

    def _believed(self, message: str, facts: list[Line]) -> list[Line]:
        """A model that is asked again finds something, whether or not it is there."""
        judged = [(fact, judge(self.model, message, fact.text)) for fact in facts]
        return [fact for fact, kind in judged if kind == "fact" or kind == fact.topic == "goal"]

    def _revisions(self, message: str, notes: Sequence[str]) -> list[Line]:
        if not notes:
            return []
        examples = [(_beside(shown, text), reply) for shown, text, reply in REVISE["examples"]]
        reply = ask(self.model, REVISE["rules"], examples, _beside(notes, message))
        return [found for line in _lines(reply) if (found := _revision(line, notes, message))]

    def _facts(self, message: str, language: str, asked: str, day: date | None, question: str) -> list[Line]:
        topics = [*READ["topics"], *(type for type in self.policy.all_types if type not in TYPES)]
        rules = f"{READ['rules']}\nTopics: {', '.join(topics)}.\n{self.instructions}".strip()
        examples = [(_alone(text, before), reply) for before, text, reply in READ["examples"][language]]
        lines = _lines(ask(self.model, rules, examples, _alone(message, asked, day, question)))
        return [
            Line(parts[1].lower(), parts[2].strip('"'))
            if (parts := FACT.fullmatch(line))
            else Line("", line, fault=MALFORMED)
            for line in lines
        ]


def _revision(line: str, notes: Sequence[str], message: str) -> Line | None:
    action, number, text = parts.groups("") if (parts := REVISION.match(line)) else ("", "0", "")
    if f"{action} {number}".lower() == "erase all":
        return Line("erase", "", EVERYTHING)
    if not number.isdigit() or not 0 < int(number) <= len(notes):
        return Line("", line, fault=MALFORMED)
    numbered = int(number) - 1
    if action.lower() == "erase":
        return Line("erase", "", numbered)
    # A small model often gets the number wrong, so the words that it kept from a note count for more.
    place = next((n for n in (numbered, *range(len(notes))) if mostly_in(notes[n], text)), numbered)
    if not adds_to(notes[place], text):
        # It has only copied a note. That still ends the numbered one, if the message speaks of it, and either asks to
        # forget it or takes it back: a move to Lima is "changed" to the present "I live in Paris".
        is_ended = speaks_of_erasing(message) if place == numbered else STARTS.search(notes[numbered])
        return Line("erase", "", numbered) if is_ended and shares_a_word(notes[numbered], message) else None
    # "Forget the olives, I am over it" may be either. An erasure is the one that asks the person.
    erases = speaks_of_erasing(message) and not unsaid_names(text, notes[place])
    return Line("erase" if erases else "change", text.strip('"'), place)


def _beside(notes: Sequence[str], message: str) -> str:
    lines = [f"Note {number}: {quote(text)}" for number, text in enumerate(notes, start=1)]
    return "\n".join([*lines, f"Message: {quote(message)}"])


def _alone(message: str, asked: str, day: date | None = None, question: str = READ["question"]) -> str:
    lines = [f"You asked: {quote(asked)}"] if asked else []
    lines += [f"Date: {day:%A %Y-%m-%d}"] if day else []
    return "\n".join([*lines, f"Message: {quote(message)}", question])


def _lines(reply: str) -> list[str]:
    lines = dict.fromkeys(line.strip("-*` ") for line in reply.splitlines())
    return [line for line in lines if line.lower().rpartition(": ")[2] not in ("", "none", "none.")]
