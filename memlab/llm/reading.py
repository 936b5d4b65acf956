"""A model reads one message twice: for what it does to the notes that exist, and for its new facts.

With both jobs in one request, a small model copies the notes and misses the news.
Nothing that it writes is trusted yet.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from memlab.llm.asking import PROMPTS, ask, believes
from memlab.llm.claims import Claim
from memlab.llm.grounding import adds_to, mostly_in, names_left_out, shares_a_word, unsaid_names
from memlab.llm.interface import LanguageModel
from memlab.llm.speech import language_of, speaks_of_erasing
from memlab.packing import quote
from memlab.schema import SUMMARY, TYPES, Memory

READ, REVISE, TOPICS = PROMPTS["read"], PROMPTS["revise"], PROMPTS["read"]["topics"]
KEYS = {topic["key"] for topic in TOPICS.values() if "key" in topic}
FACT = re.compile(r"([\w ]{1,40}): *(.*\S)")
REVISION = re.compile(r"(erase|change) (\d{1,9}|all)\b(?:: *(.*\S))?", re.IGNORECASE)
SEVERAL_PARTS = re.compile(r"[,.;!?]\s+\w")
MALFORMED = "The model's line is not in the form that was asked for."


@dataclass(eq=False)
class Note:
    """One fact while a transcript is read: the stored memory, if there is one, and the changes planned for it."""

    memory: Memory | None = None
    changes: list[Claim] = field(default_factory=list)
    forget: bool = False
    starts: str = ""  # the day on which the fact becomes true, if that is still to come

    @property
    def fact(self) -> str:
        return str(self.changes[-1].content if self.changes else self.memory.content if self.memory else "")

    @property
    def text(self) -> str:
        """The note as the model reads it."""
        return f"{self.fact} (from {self.starts})" if self.starts else self.fact

    @property
    def key(self) -> str | None:
        return self.memory.key if self.memory else self.changes[0].fields.get("key")


EVERYTHING = Note()  # what the line "erase all" erases


class Line(NamedTuple):
    topic: str  # one of the prompt's topics, "change" or "erase"
    text: str
    note: Note | None = None  # that it changes or erases
    fault: str = ""  # why it cannot be used

    @property
    def key(self) -> str | None:
        return TOPICS[self.topic].get("key") if self.topic in TOPICS else None

    def type(self, types: Sequence[str]) -> str:
        """The type that the topic gives to a memory. Each of a policy's `types` is a topic too."""
        own = self.topic if self.topic in types and self.topic != SUMMARY else "fact"
        return str(TOPICS[self.topic]["type"]) if self.topic in TOPICS else own


class Reader(NamedTuple):
    model: LanguageModel
    types: Sequence[str]  # of the policy
    instructions: str = ""  # what to keep, in a domain of one's own

    def read(
        self, message: str, notes: Sequence[Note], asked: str, day: date | None
    ) -> tuple[list[Line], list[Line]]:
        """The revisions and the facts. The message answers the question `asked`, and is from today or from `day`."""
        texts, revisions = [note.text for note in notes], self._revisions(message, notes)
        language = language_of(message, *texts)

        def facts_for(question: str) -> list[Line]:
            return self._facts(language, _alone(message, asked, day, question))

        facts, more = facts_for(READ["question"]), []
        if facts and (names := names_left_out(message, [*texts, *(line.text for line in revisions + facts)])):
            more = facts_for(READ["names_question"].format(", ".join(names)))
            more = [fact for fact in more if shares_a_word(" ".join(names), fact.text)]
        elif not facts and not revisions and SEVERAL_PARTS.search(message):
            more = facts_for(READ["second_question"])
        # A model that is asked again finds something, whether or not it is there.
        return revisions, facts + [f for f in more if believes(self.model, message, f.topic, f.text)]

    def _revisions(self, message: str, notes: Sequence[Note]) -> list[Line]:
        if not notes:
            return []
        examples = [(_beside(shown, text), reply) for shown, text, reply in REVISE["examples"]]
        reply = ask(self.model, REVISE["rules"], examples, _beside([note.text for note in notes], message))
        return [found for line in _lines(reply) if (found := _revision(line, notes, message))]

    def _facts(self, language: str, request: str) -> list[Line]:
        topics = [*TOPICS, *(type for type in self.types if type not in TYPES)]
        rules = f"{READ['rules']}\nTopics: {', '.join(topics)}.\n{self.instructions}".strip()
        examples = [(_alone(text, before), reply) for before, text, reply in READ["examples"][language]]
        return [_fact(line) for line in _lines(ask(self.model, rules, examples, request))]


def _fact(line: str) -> Line:
    parts = FACT.fullmatch(line)
    return Line(parts[1].lower(), parts[2].strip('"')) if parts else Line("", line, fault=MALFORMED)


def _revision(line: str, notes: Sequence[Note], message: str) -> Line | None:
    action, number, text = parts.groups("") if (parts := REVISION.match(line)) else ("", "0", "")
    if f"{action} {number}".lower() == "erase all":
        return Line("erase", "", EVERYTHING)
    if not number.isdigit() or not 0 < int(number) <= len(notes):
        return Line("", line, fault=MALFORMED)
    numbered = notes[int(number) - 1]
    if action.lower() == "erase":
        return Line("erase", "", numbered)
    # A small model often gets the number wrong, so the words that it kept from a note count for more.
    note = next((each for each in (numbered, *notes) if mostly_in(each.text, text)), numbered)
    if not adds_to(note.text, text):
        # It has only copied a note. That still ends the numbered one, if the message speaks of it, and either asks to
        # forget it or takes it back: a move to Lima is "changed" to the present "I live in Paris".
        is_ended = speaks_of_erasing(message) if note is numbered else numbered.starts
        return Line("erase", "", numbered) if is_ended and shares_a_word(numbered.text, message) else None
    # "Forget the olives, I am over it" may be either. An erasure is the one that asks the person.
    erases = speaks_of_erasing(message) and not unsaid_names(text, note.text)
    return Line("erase" if erases else "change", text.strip('"'), note)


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
