"""Turn what a person said into memories.

reading.py gets lines from the model, placing.py finds what each replaces, and claims.py decides what it may do.
Nothing is written until the model has read the last turn, so a model that fails halfway changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from memlab._support import inputs
from memlab._support.dates import ISO, dated
from memlab._support.display import Table
from memlab._support.text import words
from memlab.errors import InvalidInput, NotFound, Refused
from memlab.llm.asking import PROMPTS, judge, outdates, reveals
from memlab.llm.claims import Claim, Evidence, Refusal, decide, provenance, write
from memlab.llm.grounding import adds_to, judged_support, support, without_questions
from memlab.llm.interface import LanguageModel
from memlab.llm.loading import as_model
from memlab.llm.placing import Target, merged, target
from memlab.llm.questions import Proposal
from memlab.llm.reading import EVERYTHING, Line, Note, Reader
from memlab.llm.speech import language_of
from memlab.llm.transcript import Turn, read_transcript
from memlab.policy import says
from memlab.schema import SUMMARY, Memory
from memlab.store.gathering import upcoming_for
from memlab.store.user import UserMemory

REFUSALS = PROMPTS["judge"]["refusals"]
NOTES = 8  # the most memories that the model sees beside a message
UPCOMING = 3  # and the most that it sees of those that have not started


@dataclass(frozen=True)
class Remembered:
    saved: Table[Memory] = field(default_factory=Table)  # each has its `outcome`
    pending: list[Proposal] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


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


@dataclass
class Draft:
    """The changes that some turns call for, held back until all of them have been read."""

    user: UserMemory
    model: LanguageModel
    instructions: str
    language: str
    message_id: str | None = None
    notes: list[Note] = field(default_factory=list)
    result: Remembered = field(default_factory=Remembered)
    unkept: bool = False  # whether a sensitive fact was refused, which the person should be told

    def read(self, turn: Turn, categories: set[str] | None = None) -> None:
        """`categories` are the special categories that the turn reveals, if the caller has already asked."""
        policy, day = self.user.policy, self.user.date_of(turn.at or self.user.now())
        asked, text = policy.without_secrets(turn.asked), policy.without_secrets(turn.text)
        shown, upcoming = self._notes_for(text)
        reader = Reader(self.model, policy.all_types, self.instructions)
        lines = merged(self.model, text, *reader.read(text, [*shown, *upcoming], asked, turn.at and day))
        lines = self._without_erasures(lines, upcoming, text)
        if says(policy.off_the_record, turn.text):
            return self._refuse("", "The person asked not to have this message remembered.")
        facts = list(filter(self._is_well_formed, lines))
        keys = {line.key for line in facts if line.key}
        free = [note for note in shown if note.key not in keys]  # the rest go to the fact with their key
        for line, sensitive in zip(facts, self._sensitive(text, facts, categories), strict=True):
            is_planned = line.topic == "plan" or bool(line.note and ISO.search(line.note.text))
            content, type = dated(line.text, day, is_planned, text), line.type(policy.all_types)
            fields = {"valid_from": turn.at, "message_id": self.message_id, "type": type, "key": line.key}
            claim = Claim(content, None, fields | {"sensitive": sensitive})
            if not self._is_known(claim, line, dated(text, day)):
                rivals = [*self._holders(line.key), *free]
                place = target(self.model, self.user.embedder, text, line._replace(text=content), rivals)
                free = [note for note in free if note is not place.old]
                self._plan(claim, line, text, dated(text, day), place)

    def _notes_for(self, message: str) -> tuple[list[Note], list[Note]]:
        """The latest changes, the memories nearest to the message and the latest ones. Then those still to start."""
        user, hits = self.user, self.user.search(message, NOTES // 2, exclude=[SUMMARY])
        near = [*(hit.memory for hit in hits), *user.latest(NOTES)]
        stored = [self._note_of(memory) for memory in near if memory.type != SUMMARY]
        planned = [note for note in self.notes if note.changes][-NOTES // 2 :]
        shown = list(dict.fromkeys([*planned, *stored]))[:NOTES]
        shown.sort(key=lambda note: (bool(note.changes), note.memory.position if note.memory else 0))
        upcoming = upcoming_for(user, message, hits)[:UPCOMING]
        return shown, [Note(memory, starts=user.day(memory.valid_from)) for memory in upcoming]

    def _holders(self, key: str | None) -> list[Note]:
        """The notes with this key, whether or not the model saw them."""
        notes = [*map(self._note_of, self.user.list(key=key)), *self.notes] if key else []
        return [note for note in notes if note.key == key]

    def _note_of(self, memory: Memory) -> Note:
        if not (found := [note for note in self.notes if note.memory and note.memory.id == memory.id]):
            self.notes.append(Note(memory))
        return (found or self.notes)[-1]

    def _without_erasures(self, lines: list[Line], upcoming: list[Note], message: str) -> list[Line]:
        """Note what the lines erase. A memory that has not started is never rewritten: a line can only end it."""
        for note in upcoming:
            topics = {line.topic for line in lines if line.note is note}
            is_asked = any(each.memory == note.memory for each in self.result.pending)
            if topics and not is_asked and ("erase" in topics or outdates(self.model, message, note.fact)):
                self._propose_erasure(note)
        for line in lines:
            if line.note is EVERYTHING:
                self._propose_erasure(EVERYTHING)
            elif line.note and line.topic == "erase":
                line.note.forget = True
        lines = [line._replace(note=None) if line.note in upcoming else line for line in lines]
        return [line for line in lines if line.topic != "erase"]

    def _propose_erasure(self, note: Note) -> None:
        self._decide(Claim(None, note.memory, {"message_id": self.message_id}), "guessed")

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
        own = [reveals(self.model, policy, fact.text) for fact in facts] if categories and facts[1:] else []
        return [*map(sorted, own)] if any(own) else [sorted(categories or ()) for _ in facts]

    def _is_known(self, claim: Claim, line: Line, message: str) -> bool:
        """Whether a note has the claim's very words. If the person has said them again, that confirms it."""
        same = next((note for note in self.notes if words(note.text) == words(str(claim.content))), None)
        if same and line.note and not line.note.memory and line.note is not same:
            line.note.forget = True  # a mistake and its correction are being read for a second time
        elif same and same.memory and not same.changes and support(self.user, message, line.text) == "stated":
            same.changes.append(replace(claim, content=same.text))
        return bool(same)

    def _plan(self, claim: Claim, line: Line, message: str, with_dates: str, place: Target) -> None:
        """Weigh the evidence for the claim, and then add it to its note, ask about it or refuse it."""
        user, content, (old, key, is_sure) = self.user, str(claim.content), place
        before, is_rewrite = old.text if old else "", bool(old and line.note)
        evidence = support(user, with_dates, line.text, before)
        is_plain = evidence != "none" and not adds_to(line.text, message)
        kind = "" if is_rewrite or is_plain else judge(self.model, message, line.text)
        if kind in REFUSALS and (kind == line.topic or says(REFUSALS[kind], line.text)):
            return self._refuse(" ".join(claim.fields["sensitive"]) or content, f"It is a passing {kind}.")
        if evidence == "none":
            evidence = judged_support(user, with_dates, line.text, before, kind)
        if evidence == "stated" and not is_sure:
            evidence = "guessed"
        if evidence in ("guessed", "none") and any(not adds_to(note.text, content) for note in self.notes):
            return  # the model only repeated a note
        if evidence != "stated":  # it stands beside what is known, unless it is meant to replace that
            old, key = (old if is_rewrite and old and old.memory else None), None
        claim = Claim(content, old.memory if old else None, {**claim.fields, "key": key})
        if self._decide(claim, evidence):
            if old is None:
                self.notes.append(old := Note())
            old.changes.append(replace(claim, fields={**claim.fields, **provenance(user, evidence)}))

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
                    self._propose_erasure(note)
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
