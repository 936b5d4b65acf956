"""Which note does a new fact replace? The model proposes one, and words, vectors and keys check the proposal.

First `merged` keeps one line for each piece of news, since the two readings of a message may both report it.
Then `target` finds the note for each line that is left.
"""

from typing import NamedTuple

from memlab.embedding import Embedder
from memlab.llm.asking import believes, outdates
from memlab.llm.grounding import adds_to, mostly_in, on_the_subject, same_subject, shares_a_word, unsaid_names
from memlab.llm.interface import LanguageModel
from memlab.llm.reading import KEYS, Line, Note

ERASED = "It is about a memory that the person asks to erase."
MISREAD = "The model also read this as a change to another memory, which the message bears out better."


class Target(NamedTuple):
    old: Note | None  # the note that the fact replaces
    key: str | None
    is_sure: bool = True  # False if only the model links the two. Then the person is asked


def merged(model: LanguageModel, message: str, revisions: list[Line], facts: list[Line]) -> list[Line]:
    """The revisions, and the facts that do not repeat one. A fact with a key may take a revision's place."""
    kept = []
    for line in revisions:
        note = line.note.text if line.note else ""
        if line.topic == "erase":  # asking to forget a thing must not save it again in other words
            about = [f for f in facts if shares_a_word(note, f.text) and not unsaid_names(f.text, note)]
            facts = [f._replace(fault=ERASED) if f in about else f for f in facts]
        elif line.note:
            news = [fact for fact in facts if shares_a_word(line.text, fact.text, besides=note)]
            keyed = next((fact for fact in news if fact.key), None)
            if keyed and _is_borne_out(model, message, keyed, line.text, note):
                line, facts = keyed._replace(note=line.note), [fact for fact in facts if fact != keyed]
            else:
                facts = [f for f in facts if f not in news or not mostly_in(f.text, f"{note} {line.text}")]
                facts = [f._replace(fault=MISREAD) if f == keyed else f for f in facts]
        kept.append(line)
    return [*kept, *facts]


def _is_borne_out(model: LanguageModel, message: str, fact: Line, rewrite: str, note: str) -> bool:
    """The fact needs the words of the rewrite or of the message. Or else the message must not speak of the note."""
    if not adds_to(rewrite, fact.text) or not adds_to(message, fact.text):
        return True
    return not shares_a_word(note, message) and believes(model, message, fact.topic, fact.text)


def target(model: LanguageModel, embedder: Embedder, message: str, line: Line, notes: list[Note]) -> Target:
    """Of these notes: the one with the line's key, or else the one that the model named, or else the nearest one."""

    def is_outdated(note: Note) -> bool:
        return outdates(model, message, note.text)

    if holder := next((note for note in notes if line.key and note.key == line.key), None):
        if same_subject(embedder, holder.text, line.text, message) or is_outdated(holder):
            return Target(holder, line.key)
        return Target(None, None)  # the fact was filed under the wrong topic
    notes = [note for note in notes if not line.key or note.key not in KEYS]
    # A bare "I know Rust" has a word of "I know Go", and yet says nothing of a change.
    rewrites = (named := line.note) and shares_a_word(named.text, line.text) and adds_to(line.text, message)
    if named and named in notes and (rewrites or is_outdated(named)):
        return Target(named, line.key, same_subject(embedder, named.text, line.text, message))
    place = on_the_subject(embedder, [note.text for note in notes], line.text)
    if place is not None and notes[place] is not named and is_outdated(notes[place]):
        return Target(notes[place], line.key)
    return Target(None, line.key)
