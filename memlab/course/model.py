"""The language model of a lesson: a replay of what a real model answered, or a live model of the student's choice."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from memlab._support.display import tag
from memlab._support.language import ENGLISH, phrase, shown_language, tr
from memlab._support.material import material
from memlab.context import Context
from memlab.course.live import bubble
from memlab.errors import MemlabError, ModelError
from memlab.llm import Completion, LanguageModel, Recorded, Step, load_model
from memlab.llm.interface import Json, Message
from memlab.llm.loading import as_model
from memlab.llm.loop import MAX_CALLS_PER_STEP
from memlab.llm.tags import tagged_turns

Messages = Sequence[Message]
LIVE = "MEMLAB_MODEL"  # the environment variable that names a live model for every request of every lesson
NOT_RECORDED = phrase(
    "A replay cannot answer a new question. To ask your own, run this in a cell and try again: "
    'from memlab.course import go_live; go_live("ollama:llama3.2"). The start page lists other models.'
)
SETTINGS = {"temperature": 0, "max_tokens": 256}  # of every recording
_recorder: Any = None  # while `refresh --record` runs a lesson, the model that answers what is missing
_opened: dict[str, Recorded] = {}  # the recordings that it adds to
_load_once = lru_cache(maxsize=1)(load_model)  # or running a cell again would load a local model again


class NoReply(ModelError):
    """The model did not answer. The cell's code is not at fault, so a notebook shows one line and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [f"{type(self).__name__}: {self}"]


class NotRecorded(NoReply):
    """The recording does not hold this request, and no model is live."""


@dataclass
class Switch:
    """Who answers in this notebook: the recording if `replay` is on, and then the `live` model if there is one."""

    live: LanguageModel | None = None
    replay: bool = True


_switch = Switch()


def go_live(model: LanguageModel | str, *, replay: bool = True) -> None:
    """Let a live model answer what was not recorded, or everything if `replay` is off. A greeting tests it first."""
    try:
        live = _load_once(model) if isinstance(model, str) else as_model(model)
        live.complete([{"role": "user", "content": "Say OK."}], [], [])
    except MemlabError as error:
        # The next try must read the API key again.
        _load_once.cache_clear()
        raise NoReply(tr(f"The model was not switched. {error}")) from None
    _choose(live, replay)
    if replay:
        print(tr(f"{live.name} now answers new questions. Recorded ones still replay."))
    else:
        print(tr(f"{live.name} now answers every question."))


def go_back() -> None:
    """Return to replays alone."""
    _choose(None, replay=True)
    print(tr("Only recorded questions are answered now."))


def _choose(live: LanguageModel | None, replay: bool) -> None:
    _switch.live, _switch.replay = live, replay
    # Or running the first cell again would undo the choice.
    os.environ.pop(LIVE, None)


class LessonModel:
    """A model that follows `go_live` and `go_back`, and knows whether its replies were replayed or live."""

    def __init__(self, recording: Recorded) -> None:
        self.recording, self.name = recording, recording.name
        self.last_label = ""  # of the latest reply
        self._replayed: list[Completion] = []
        self._live_names: list[str] = []

    @property
    def label(self) -> str:
        """A lesson puts this over earlier and later replies, so it names all who have answered or may be next."""
        names = [*self._live_names, *([_switch.live.name] if _switch.live else [])]
        live = " / ".join(dict.fromkeys(names))
        return tr(_label(self.recording.name if self._replayed or _switch.replay else "", live))

    def complete(self, messages: Messages, schemas: Sequence[Json], steps: Sequence[Step]) -> Completion:
        try:
            reply = self._replay(messages, schemas, steps) if _switch.replay else None
            if not reply and _switch.live:
                reply = self._ask(_switch.live, messages, schemas, steps)
        except ModelError as error:
            raise NoReply(str(error)) from error
        if not reply:
            raise NotRecorded(tr(NOT_RECORDED))
        return _usable(reply, schemas, steps)

    def _replay(
        self, messages: Messages, schemas: Sequence[Json], steps: Sequence[Step]
    ) -> Completion | None:
        try:
            reply = self.recording.complete(messages, schemas, steps)
        except ModelError:
            if self.recording.live:
                raise
            return None
        self._replayed.append(reply)
        self.name, self.last_label = self.recording.name, _label(self.recording.name, "")
        return reply

    def _ask(
        self, live: LanguageModel, messages: Messages, schemas: Sequence[Json], steps: Sequence[Step]
    ) -> Completion:
        # A turn may begin as a replay. No model can resume another's calls, so it is shown those as text.
        replayed = [turn for step in steps if step.completion in self._replayed for turn in _as_text(step)]
        own = [step for step in steps if step.completion not in self._replayed]
        reply = live.complete([*messages, *replayed], schemas, own)
        self._live_names.append(live.name)
        self.name, self.last_label = live.name, _label("", live.name)
        return reply

    def __repr__(self) -> str:
        return self.label


def _as_text(step: Step) -> list[Json]:
    calls = [json.dumps({"name": call.name, "arguments": call.arguments}) for call in step.completion.calls]
    written = step.completion.text + "".join(f"<tool_call>{call}</tool_call>" for call in calls)
    return tagged_turns(Step(replace(step.completion, raw=written), step.results))


def _label(replayed: str, live: str) -> str:
    if replayed and live:
        return phrase(f"{replayed} (replayed) or {live} (live)")
    return phrase(f"{live} (live)" if live else f"{replayed} (replayed)")


def _usable(reply: Completion, schemas: Sequence[Json], steps: Sequence[Step]) -> Completion:
    """A reply that would stop a lesson with an error gives way to a note, in brackets, that says what it was."""
    if reply.stop == "refusal":
        note = tr("(The model refused to answer.)")
    elif reply.stop == "length" and (reply.calls or not reply.text.strip()):
        note = tr("(The model ran out of tokens before it had a usable reply.)")
    elif len(reply.calls) > (MAX_CALLS_PER_STEP if schemas else 0):
        note = tr("(The model sent tool calls that cannot be run.)")
    elif not (steps or reply.calls or reply.text.strip()):
        note = tr("(The model sent an empty reply.)")
    else:
        return reply
    return replace(reply, text=note, calls=(), stop="done")


def lesson_model(lesson: str) -> LessonModel:
    """The model of a lesson such as "week04". What a student asks a live model is never written to a file."""
    if description := os.environ.get(LIVE):
        _switch.live, _switch.replay = _load_once(description), False
    path = material() / "notebooks" / "recordings" / f"{lesson}.jsonl"
    translated = path.parent / shown_language() / path.name
    if shown_language() != ENGLISH and (_recorder or translated.is_file()):
        path = translated
    if _recorder:
        path.parent.mkdir(exist_ok=True)
        return LessonModel(_opened.setdefault(lesson, Recorded(path, _recorder)))
    return LessonModel(Recorded(path))


def record_with(description: str | None, revision: str | None) -> None:
    global _recorder
    if description:
        _recorder = load_model(description, timeout=3600, **SETTINGS)
        _recorder.revision = revision


def drop_unused_replies() -> None:
    for recording in _opened.values():
        recording.prune()


class Said(str):
    """A model's reply. It is a plain string, which a notebook shows as a speech bubble under the model's label."""

    label = ""

    def _repr_html_(self) -> str:
        return str(tag("div", bubble(self.label, self, on_right=False), "max-width:48em"))

    def __repr__(self) -> str:
        return f"{self.label}: {self}"


def ask(model: LanguageModel, prompt: str | Messages | Context) -> Said:
    """One call with no tools. The prompt is a user's message, a list of messages, or a built context."""
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": prompt}]
    messages = prompt.messages if isinstance(prompt, Context) else prompt
    reply = _usable(model.complete(messages, [], []), [], [])
    said = Said(reply.text.strip())
    label = getattr(model, "last_label", model.name)
    said.label = phrase(f"{label}, cut off") if reply.stop == "length" else label
    return said
