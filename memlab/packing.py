"""Packing: quote the items of a context, and fit as many as possible into a budget of tokens."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from memlab.errors import InvalidInput
from memlab.schema import Memory

CountTokens = Callable[[str], int]
Messages = list[dict[str, str]]

# The parts of the <data> block, in order. "earlier" holds messages from outside the recent window.
SECTIONS = ("task", "earlier", "summaries", "documents", "memories", "tools")
DATED = ("memories", "summaries", "earlier")  # the sections whose items carry a date
WRAPPER = 4  # tokens that a chat format spends on each message

_PIECE = re.compile(rb"[a-zA-Z][a-z]{0,2}| {2}|[^ ]")
_MARKUP = re.compile("[<>\x85\u2028\u2029]")


@dataclass(frozen=True)
class Item:
    """One thing that could go in a context."""

    section: str  # one of SECTIONS, or "messages"
    id: str
    text: str = field(repr=False)  # as the model would see it
    order: float = 0  # within its section
    role: str = "user"  # of a message
    memory: Memory | None = None
    group: str = ""  # what it shares with its neighbours, which is then said once, in their heading


def estimate_tokens(text: str) -> int:
    """A guess that is on the high side: one token for every three letters, and one for each digit or sign."""
    return len(_PIECE.findall(text.encode("utf-8", "replace")))


def quote(value: Any) -> str:
    """The value as one line of JSON with no angle brackets, so that no text can break out of <data>."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return _MARKUP.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def render(rules: str, items: Sequence[Item], request: str, today: str = "") -> Messages:
    """Only the rules get the system role. Whatever was stored or fetched is data, next to the request."""
    ordered = sorted(items, key=lambda item: item.order)
    lines = [f"today: {today}"] if today and any(item.section in DATED for item in items) else []
    for section in SECTIONS:
        own = [item for item in ordered if item.section == section]
        for group in dict.fromkeys(item.group for item in own):
            lines += [f"{section} ({group}):" if group else f"{section}:"]
            lines += [item.text for item in own if item.group == group]
    data = [{"role": "user", "content": "\n".join(["<data>", *lines, "</data>"])}] if lines else []
    turns = [{"role": item.role, "content": item.text} for item in ordered if item.section == "messages"]
    return [{"role": "system", "content": rules}, *turns, *data, {"role": "user", "content": request}]


def size(messages: Messages, count: CountTokens) -> int:
    return sum(count(message["content"]) + WRAPPER for message in messages)


def pack(
    rules: str, items: Sequence[Item], request: str, budget: int, count: CountTokens, today: str = ""
) -> list[Item]:
    """Take the items, most important first, skipping any that does not fit.

    An item that needs over half of the room goes last, so that it cannot crowd out the others.
    Once a message of ordinary size does not fit, drop all older ones, so that the conversation has no gap.
    """
    room = budget - size(render(rules, [], request), count)
    if room < 0:
        raise InvalidInput(
            f"The budget of {budget} tokens is too small: the rules and the request need {budget - room}."
        )
    items = sorted(items, key=lambda item: count(item.text) > room / 2)
    if size(render(rules, items, request, today), count) <= budget:
        return items
    chosen: list[Item] = []
    gap = -math.inf  # the number of the newest message that did not fit
    for item in items:
        if item.section == "messages" and item.order < gap:
            continue
        if size(render(rules, [*chosen, item], request, today), count) <= budget:
            chosen.append(item)
        elif item.section == "messages" and count(item.text) <= room / 2:
            gap = item.order
    return chosen
