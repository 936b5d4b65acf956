"""Turn what a person said into memories. A model's lines become claims, and claims.py decides what each may do.

Nothing is written until the model has read the last turn, so a model that fails halfway changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from memlab._support import inputs
from memlab._support.dates import ISO, dated
from memlab._support.display import Table
from memlab._support.text import words
from memlab.errors import InvalidInput, NotFound, Refused
from memlab.llm.asking import PROMPTS, judge, outdates, reveals
from memlab.llm.claims import Claim, Evidence, Refusal, decide, provenance, write
from memlab.llm.grounding import (
    adds_to,
    mostly_in,
    on_the_subject,
    same_subject,
    shares_a_word,
    support,
    unsaid_names,
    without_asides,
    without_questions,
)
from memlab.llm.interface import Json, LanguageModel
from memlab.llm.loading import as_model
from memlab.llm.questions import Proposal
from memlab.llm.reading import EVERYTHING, READ, Line, Reader
from memlab.llm.speech import language_of
from memlab.llm.transcript import Turn, read_transcript
from memlab.policy import says
from memlab.ranking import Hits
from memlab.schema import SUMMARY, Memory
from memlab.store.user import UserMemory
from memlab.tools import upcoming_for

KEYS = {topic["key"] for topic in READ["topics"].values() if "key" in topic}
REFUSALS = PROMPTS["judge"]["refusals"]
NOTES = 8  # the most memories that the model sees beside a message
UPCOMING = 3  # and the most that it sees of those that have not started


@dataclass(frozen=True)
class Remembered:
    saved: Table[Memory] = field(default_factory=Table)  # each has its `outcome`
    pending: list[Proposal] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


@dataclass(eq=False)
class Note:
    """One fact while the transcript is read: the stored memory, if there is one, and the changes planned for it."""

    memory: Memory | None = None
    changes: list[Claim] = field(default_factory=list)
    forget: bool = False

    @property
    def text(self) -> str:
        return str(self.changes[-1].content if self.changes else self.memory and self.memory.content)

    @property
    def key(self) -> str | None:
        return self.memory.key if self.memory else self.changes[0].fields.get("key")


class Target(NamedTuple):
    """Where a claim goes."""

    old: Note | None  # the note that it replaces
    key: str | None
    is_sure: bool = (
        True  # if only the model links the two, and neither words nor vectors do, the person is asked
    )


def remember(
    user: UserMemory,
    transcript: Sequence[Any],
    model: LanguageModel | str,
    *,
    instructions: str = "",
    speaker: str | None = None,
) -> Remembered:
    """Save what the person says of themselves. `instructions` say what is worth keeping in your domain.

    `speaker` is the person's name, for a transcript in which several people speak.
    """
    if not isinstance(user, UserMemory):
        raise InvalidInput('remember serves one user: remember(store.user("ana"), transcript, model).')
    turns, left_out = read_transcript(user, transcript, speaker)
    instructions = instructions and inputs.text("instructions", instructions, inputs.MAX_MESSAGE)
    draft = Draft(user, as_model(model), instructions, language_of(" ".join(turn.text for turn in turns)))
    draft.result.refused.extend(Refusal("", reason) for reason in left_out)
    for turn in turns:
        draft.read(turn)
    return draft.write()


class Draft:
    """The changes that some turns call for, held back until all of them have been read."""

    def __init__(
        self,
        user: UserMemory,
        model: LanguageModel,
        instructions: str,
        language: str,
        message_id: str | None = None,
    ) -> None:
        self.user, self.model, self.reader = user, model, Reader(model, user.policy, instructions)
        self.language, self.message_id = language, message_id
        self.notes, self.result = list[Note](), Remembered()
        self.unkept = False  # whether a sensitive fact was refused, which the person should be told

    def read(self, turn: Turn, categories: set[str] | None = None) -> None:
        """`categories` are the special categories that the turn reveals, if the caller has already asked."""
        policy, day = self.user.policy, self.user.date_of(turn.at or self.user.now())
        asked, text = policy.without_secrets(turn.asked), policy.without_secrets(turn.text)
        hits = self.user.search(text, NOTES // 2, exclude=[SUMMARY])
        shown, upcoming = self._notes_for(hits), upcoming_for(self.user, text, hits)[:UPCOMING]
        texts = [note.text for note in shown]
        texts += [f"{each.content} (from {self.user.day(each.valid_from)})" for each in upcoming]
        lines = self.reader.read(text, texts, asked, turn.at and day)
        for place, memory in enumerate(upcoming, start=len(shown)):
            lines = self._call_off(memory, place, lines, text)
        erasures = [line.note for line in lines if line.topic == "erase" and line.note is not None]
        for place in erasures:
            if place == EVERYTHING:
                self._decide(Claim(None), "guessed")
            else:
                shown[place].forget = True
        if says(policy.off_the_record, turn.text):
            return self._refuse("", "The person asked not to have this message remembered.")
        facts = [line for line in lines if line.topic != "erase" and self._is_well_formed(line)]
        keys = {self.reader.fields(line.topic).get("key") for line in facts} - {None}
        free = [note for note in shown if note.key not in keys]  # the rest go to the fact with their key
        for line, sensitive in zip(facts, self._sensitive(text, facts, categories), strict=True):
            named = None if line.note is None else shown[line.note]
            fields: Json = {"valid_from": turn.at, "message_id": self.message_id}
            fields |= self.reader.fields(line.topic)
            planned = line.topic == "plan" or bool(named and ISO.search(named.text))
            claim = Claim(dated(line.text, day, planned, text), None, fields | {"sensitive": sensitive})
            if not self._is_known(claim, line, dated(text, day), named):
                target = self._target(claim, text, named, free)
                free = [note for note in free if note is not target.old]
                self._plan(claim, line, text, dated(text, day), target)

    def _call_off(self, memory: Memory, place: int, lines: list[Line], message: str) -> list[Line]:
        """A memory that has not started is never rewritten. If the lines end it, its erasure is proposed."""
        topics = {line.topic for line in lines if line.note == place}
        is_asked = any(each.memory == memory for each in self.result.pending)
        if topics and not is_asked and ("erase" in topics or self._ends(message, Note(memory))):
            self._decide(Claim(None, memory, {"message_id": self.message_id}), "guessed")
        return [line._replace(note=None) if line.note == place else line for line in lines]

    def _notes_for(self, hits: Hits) -> list[Note]:
        """What a message may bear on: the latest changes, the memories nearest to it, and the latest ones."""
        near = [hit.memory for hit in hits]
        stored = [self._note_of(each) for each in (*near, *self.user.latest(NOTES)) if each.type != SUMMARY]
        planned = [note for note in self.notes if note.changes][-NOTES // 2 :]
        shown = list(dict.fromkeys([*planned, *stored]))[:NOTES]
        return sorted(
            shown, key=lambda note: (bool(note.changes), note.memory.position if note.memory else 0)
        )

    def _note_of(self, memory: Memory) -> Note:
        if not (found := [note for note in self.notes if note.memory and note.memory.id == memory.id]):
            self.notes.append(Note(memory))
        return (found or self.notes)[-1]

    def _is_well_formed(self, line: Line) -> bool:
        if line.fault:
            self._refuse(line.text, line.fault)
        elif any(f"[{category}]" in line.text for category in self.user.policy.refuse):
            self._refuse(line.text, "It holds a secret or a refused category, which is never remembered.")
        elif line.text.endswith("?") or not without_questions(line.text).strip():
            self._refuse(line.text, "A question is not a fact.")
        else:
            return True
        return False

    def _sensitive(self, message: str, facts: list[Line], categories: set[str] | None) -> list[list[str]]:
        """The special categories of each fact. If the message reveals one and no fact alone does, they all have it."""
        policy = self.user.policy
        if facts and categories is None:
            categories = reveals(self.model, policy, message)
        each = [
            reveals(self.model, policy, fact.text) if categories and facts[1:] else set() for fact in facts
        ]
        return [sorted(own if any(each) else categories or ()) for own in each]

    def _is_known(self, claim: Claim, line: Line, message: str, named: Note | None) -> bool:
        """Whether a note has the claim's very words. If the person has said them again, that confirms it."""
        same = next((note for note in self.notes if words(note.text) == words(str(claim.content))), None)
        if same and named and not named.memory and named is not same:
            named.forget = True  # a mistake and its correction are being read for a second time
        elif same and same.memory and not same.changes and support(self.user, message, line.text) == "stated":
            same.changes.append(replace(claim, content=same.text))
        return bool(same)

    def _target(self, claim: Claim, message: str, named: Note | None, free: list[Note]) -> Target:
        """What a claim replaces: the note with its key, the one that the model named, or the nearest one."""
        embedder, content, key = self.user.embedder, str(claim.content), claim.fields.get("key")
        keyed = [*map(self._note_of, self.user.list(key=key)), *self.notes] if key else []
        if holder := next((note for note in keyed if note.key == key), None):
            if same_subject(embedder, holder.text, content, message) or self._ends(message, holder):
                return Target(holder, key)
            return Target(None, None)  # the fact was filed under the wrong topic
        free = [note for note in free if not key or note.key not in KEYS]
        # A bare "I know Rust" has a word of "I know Go", and yet says nothing of a change.
        rewrites = named and shares_a_word(named.text, content) and adds_to(content, message)
        if named and named in free and (rewrites or self._ends(message, named)):
            return Target(named, key, same_subject(embedder, named.text, content, message))
        place = on_the_subject(embedder, [note.text for note in free], content)
        if place is not None and free[place] is not named and self._ends(message, free[place]):
            return Target(free[place], key)
        return Target(None, key)

    def _ends(self, message: str, note: Note) -> bool:
        return outdates(self.model, message, note.text)

    def _plan(self, claim: Claim, line: Line, message: str, with_dates: str, target: Target) -> None:
        user, content, wording, (old, key, is_sure) = self.user, str(claim.content), line.text, target
        named = old if line.note is not None else None
        evidence = support(user, with_dates, wording, old.text if old else "")
        is_plain = evidence != "none" and not adds_to(wording, message)
        kind = "" if named or is_plain else judge(self.model, message, wording)
        if kind in REFUSALS and (kind == line.topic or says(REFUSALS[kind], wording)):
            return self._refuse(" ".join(claim.fields["sensitive"]) or content, f"It is a passing {kind}.")
        if evidence == "none":
            evidence = self._weigh(with_dates, wording, old.text if old else "", kind)
        if evidence == "stated" and not is_sure:
            evidence = "guessed"
        if evidence in ("guessed", "none") and any(not adds_to(note.text, content) for note in self.notes):
            return  # the model only repeated a note
        if evidence != "stated":  # it stands beside what is known, unless it is meant to replace that
            old, key = (old if old is named and old and old.memory else None), None
        claim = replace(claim, old=old.memory if old else None, fields={**claim.fields, "key": key})
        if self._decide(claim, evidence):
            claim = replace(claim, fields={**claim.fields, **provenance(user, evidence)})
            if old is None:
                self.notes.append(old := Note())
            old.changes.append(claim)

    def _weigh(self, message: str, claim: str, old: str, kind: str) -> Evidence:
        """Where words show no support, as for a fact inside a question, the model's `kind` decides."""
        if unsaid_names(claim, f"{message} {old}"):
            return "none"
        if kind in ("fact", "goal") and not unsaid_names(claim, f"{without_asides(message, claim)} {old}"):
            return "hedged" if says(self.user.policy.hedges, message) else "stated"
        if old and not mostly_in(claim, f"{message} {old}"):
            return "none"  # it is not worth a question
        said = message if old else without_questions(message)  # a replacement is only asked about
        return "guessed" if shares_a_word(claim, said, besides=old) else "none"

    def _decide(self, claim: Claim, evidence: Evidence) -> bool:
        """Whether the claim may be written. If not, it becomes a refusal or a proposal."""
        verdict = decide(self.user, claim, evidence)
        if verdict.action == "refuse":
            marked = " ".join(f"[{category}]" for category in claim.fields["sensitive"])
            self._refuse(marked or str(claim.content), verdict.reason)
            self.unkept |= bool(verdict.consent)
        elif verdict.action == "ask":
            doubt = provenance(self.user, evidence) if evidence == "hedged" and not claim.old else {}
            claim = replace(claim, fields={**claim.fields, **doubt})
            self.result.pending.append(Proposal(self.user, claim, self.language, verdict.consent))
        return verdict.action in ("save", "replace")

    def _refuse(self, text: str, reason: object) -> None:
        self.result.refused.append(Refusal(self.user.policy.mask(text), str(reason)))

    def write(self) -> Remembered:
        for note in self.notes:
            memory = note.memory
            if note.forget:  # what was said and taken back in one transcript is never saved
                if memory:
                    self._decide(Claim(None, memory, {"message_id": self.message_id}), "guessed")
                continue
            for claim in self._news(note):
                try:
                    saved = write(self.user, replace(claim, old=memory))
                except (Refused, NotFound, InvalidInput) as error:
                    self._refuse(str(claim.content), error)
                else:
                    self.result.saved.append(saved)
                    memory = saved if saved.is_active or not memory else memory
        return self.result

    def _news(self, note: Note) -> list[Claim]:
        """A transcript may be read twice, so leave out the changes that led to what is stored."""
        texts = [claim.content for claim in note.changes]
        if not note.memory or note.memory.content not in texts or (len(texts) == 1 and self.message_id):
            return note.changes
        known = len(texts) - texts[::-1].index(note.memory.content)
        return note.changes[known:]
