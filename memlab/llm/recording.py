"""Replay what a real model answered, so that a lesson or a test needs no key, no download and no wait.

A recording is a JSON Lines file. Its first line describes the model. Each other line holds a whole request
and the reply to it. A reply is served only for exactly the same request, never for a similar one.
"""

import json
from dataclasses import asdict
from pathlib import Path

from memlab.errors import InvalidInput, ModelError, StorageError
from memlab.llm.interface import Chat, Completion, Json, LanguageModel, Schemas, Step, Steps, ToolCall


class Recorded:
    """A model that replays the file at `path`. The `live` model answers other requests, and they are added."""

    def __init__(self, path: str | Path, live: LanguageModel | None = None) -> None:
        self.path, self.live = Path(path).expanduser(), live
        self.about: Json = _about(live) if live else {}
        self._replies: dict[str, Completion] = {}  # by the JSON text of the request
        self._used: set[str] = set()
        if live is None or (self.path.is_file() and self.path.stat().st_size):
            self._read()
        else:
            self._write("w", _line(self.about))
        if live and self.about != _about(live):
            raise InvalidInput(
                f"{self.path} was recorded with {self.about}, not {_about(live)}. Record into a new file."
            )
        self.name: str = self.about["model"]

    def complete(self, messages: Chat, schemas: Schemas, steps: Steps) -> Completion:
        request = {
            "messages": [*map(dict, messages)],
            "tools": [*schemas],
            "steps": [*map(_uncounted, steps)],
        }
        key = _line(request)
        if key not in self._replies:
            if self.live is None:
                raise ModelError(
                    f"{self.path.name} holds no reply to this request. To ask a real model, pass one: "
                    "Recorded(path, live=load_model(...))."
                )
            reply = self.live.complete(messages, schemas, steps)
            self._write("a", "\n" + _line({"request": request, "reply": asdict(reply)}))
            self._replies[key] = reply
        self._used.add(key)
        return self._replies[key]

    def prune(self) -> None:
        """Drop from the file every reply that this object has not been asked for."""
        self._replies = {key: reply for key, reply in self._replies.items() if key in self._used}
        kept = [{"request": json.loads(key), "reply": asdict(reply)} for key, reply in self._replies.items()]
        self._write("w", "\n".join(map(_line, [self.about, *kept])))

    def _read(self) -> None:
        try:
            first, *lines = self.path.read_bytes().strip().split(b"\n")
        except OSError as error:
            raise InvalidInput(f"Cannot read the recording {self.path}: {error.strerror}.") from error
        number = 1
        try:
            self.about = {name: json.loads(first)[name] for name in ("model", "revision", "settings")}
            for number, line in enumerate(lines, start=2):  # noqa: B007 (the error names the number)
                if line.strip():
                    entry = json.loads(line)
                    calls = [ToolCall(**call) for call in entry["reply"]["calls"]]
                    self._replies[_line(entry["request"])] = Completion(**entry["reply"] | {"calls": calls})
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InvalidInput(f"Line {number} of {self.path} is damaged, or is not a recording.") from None

    def _write(self, mode: str, text: str) -> None:
        try:
            with self.path.open(mode, encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            raise StorageError(f"Cannot write the recording {self.path}: {error.strerror}.") from error


def _uncounted(step: Step) -> Json:
    """Token counts are not sent to the model, so they are no part of a request."""
    fields = asdict(step)
    del fields["completion"]["input_tokens"], fields["completion"]["output_tokens"]
    return fields


def _about(model: LanguageModel) -> Json:
    settings = json.loads(_line(getattr(model, "settings", {})))
    return {"model": model.name, "revision": getattr(model, "revision", None), "settings": settings}


def _line(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
