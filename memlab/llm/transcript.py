"""Find the person's own words in a transcript, as OpenAI, Anthropic, Gemini or LangChain shapes it."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from memlab._support import inputs
from memlab._support.inputs import read_moment
from memlab.errors import InvalidInput
from memlab.llm.speech import WORDS
from memlab.store.screen import without_answers
from memlab.store.user import UserMemory

PERSON, ASSISTANT = ("user", "human"), ("assistant", "ai", "model")
# The roles that speak for neither, and the items of OpenAI's Responses that are not messages.
MACHINERY = re.compile(
    r"system|developer|tool|function|remove|reasoning|compaction|item_reference|mcp_\w+|\w+_(call|output)"
)
UNIX_TIME = re.compile(r"(\d{9,10}|\d{12,13})(\.\d+)?")  # seconds or milliseconds
LABEL = re.compile(r"(?:\[[^\]]{1,40}\] )?\**([^\W\d_][\w.'-]*(?: [\w.'-]+){0,2})\**:\**(?:\s+|$)")
TIMES, MYSELF, OPENINGS = (WORDS["transcript"][name].split() for name in ("times", "myself", "openings"))


class Turn(NamedTuple):
    """One message of the person's, with the question that it answers, if any."""

    text: str
    asked: str = ""
    at: datetime | None = None


class Entry(NamedTuple):
    """Anyone's message, whatever shape it came in."""

    role: str
    name: str
    text: str
    time: Any


def read_transcript(
    user: UserMemory, transcript: Any, speaker: str | None = None
) -> tuple[list[Turn], list[str]]:
    """The person's turns, and why any were left out. `speaker` is their name, by default their id."""
    if not isinstance(transcript, Sequence) or isinstance(transcript, str | bytes):
        raise InvalidInput('A transcript is a list such as [{"role": "user", "content": "I live in Lima"}].')
    entries = [_entry(each, f"turn {number}") for number, each in enumerate(transcript, start=1)]
    names = {entry.name for entry in entries if entry.role in PERSON and entry.text}
    own = {"", *MYSELF, (inputs.optional(inputs.label, "speaker", speaker) or user.id).strip().casefold()}
    if not speaker and len(names) == 1 and re.search(r"[\d@]", user.id):
        own |= names  # an id such as "u-42" is nobody's name, so the only one who speaks is the person
    turns, reasons, asked, answered = [], [], "", ""
    for number, (role, name, text, time) in enumerate(entries, start=1):
        if role in PERSON and len(text) > inputs.MAX_MESSAGE:
            reasons.append(f"Left out turn {number}: it has over {inputs.MAX_MESSAGE:,} characters.")
        elif role in PERSON and text:
            words, has_others = _own_words(text, own, names) if name in own else ("", True)
            if has_others:
                reasons.append(
                    f"Left out {'part of ' if words else ''}turn {number}: it is marked as someone else's. "
                    "If that is the person, pass their name as `speaker=`."
                )
            if words:
                words = inputs.text(f"The content of turn {number}", words, inputs.MAX_MESSAGE)
                words = without_answers(user.policy, answered, words)
                turns.append(Turn(words, asked, _moment(f"The time of turn {number}", time, user.timezone)))
        asked = text[-200:] if role in ASSISTANT and "?" in text[-200:] else ""
        answered = text if role in ASSISTANT and text else answered
    return turns, reasons


def _field(holder: Any, *names: str) -> Any:
    """The first of these that a dict or an object has."""
    values = (holder.get(n) if isinstance(holder, Mapping) else getattr(holder, n, None) for n in names)
    return next((value for value in values if value is not None), None)


def _entry(message: Any, place: str) -> Entry:
    if isinstance(message, list | tuple) and len(message) == 2:
        message = {"role": message[0], "content": message[1]}
    if not _field(message, "role") and isinstance(inner := _field(message, "data", "kwargs"), Mapping):
        message = {**inner, "role": _field(inner, "role", "type") or _field(message, "type")}  # LangChain's
    role = _field(message, "role", "type") or ("user" if _field(message, "parts") else None)  # as Gemini does
    role = inputs.label(f"The role of {place}", role).lower().removesuffix("messagechunk")
    if MACHINERY.fullmatch(role):
        return Entry(role, "", "", None)
    inputs.choice(f"role in {place}:", role, [*PERSON, *ASSISTANT, "system", "tool"])
    content = _field(message, "content", "parts", "text")
    if content is None and role in PERSON and not (isinstance(message, Mapping) and "content" in message):
        raise InvalidInput(f"There is no `content` or `parts` in {place}.")
    holders = [message, *(_field(message, name) for name in ("additional_kwargs", "metadata"))]
    time = next((found for holder in holders if (found := _field(holder, *TIMES)) is not None), None)
    name = str(_field(message, "name", "speaker") or "").strip().casefold()
    return Entry(role, name, _text(content, f"The content of {place}"), time)


def _text(content: Any, name: str) -> str:
    """Pictures, files, thoughts, tool calls and their results are nobody's words."""
    if isinstance(content, str):
        return content if content.strip() else ""
    if isinstance(content, int | float | bytes):
        raise InvalidInput(f"{name} must be text or a list of parts, not {type(content).__name__}.")
    if isinstance(content, Sequence):
        return "\n".join(filter(None, (_text(part, name) for part in content)))
    is_text = _field(content, "type") in (None, "text", "input_text", "output_text")
    words = _field(content, "text", "value", "parts") if is_text and not _field(content, "thought") else None
    return "" if words is None else _text(words, name)


def _own_words(text: str, own: set[str], names: set[str]) -> tuple[str, bool]:
    """The person's lines, and whether there were others. A label such as "Bob:" holds until the next one."""
    lines = [(line, LABEL.match(line.lstrip())) for line in text.splitlines(keepends=True)]
    is_dialogue = any(label and label[1].casefold() in own for _, label in lines)
    kept, is_own, has_others = "", True, False
    for line, label in lines:
        who = label[1].casefold() if label else ""
        if label and who in own:
            is_own, line = True, line.lstrip()[label.end() :]
        elif label and (who in (*names, *ASSISTANT) or _is_name(label[1], is_dialogue)):
            is_own, has_others = False, True
        kept += line if is_own else ""
    return kept.strip() if is_dialogue or has_others else text, has_others


def _is_name(label: str, is_dialogue: bool) -> bool:
    """A name has capitals. Where the person's own lines are labelled too, one word needs none."""
    words = label.split()
    if any(word.lower() in OPENINGS for word in words):
        return False
    return not any(word[0].islower() for word in words) or (is_dialogue and len(words) == 1)


def _moment(name: str, value: Any, zone: tzinfo) -> datetime | None:
    if unix := UNIX_TIME.fullmatch(str(value)):
        value = datetime.fromtimestamp(float(unix[0]) / (1000 if len(unix[1]) > 10 else 1), UTC)
    elif isinstance(value, int | float):
        raise InvalidInput(f"{name} must be a date, or Unix seconds or milliseconds such as 1735689600.")
    elif isinstance(value, datetime) and value.tzinfo is None:
        value = value.replace(tzinfo=zone)
    return read_moment(name, value, zone)
