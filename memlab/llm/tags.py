"""Many open models write their thoughts and tool calls into the text of a reply, between tags."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memlab.llm.interface import Completion, Json, OnText, Step, ToolCall
from memlab.packing import quote

BARE_CALL = (  # a small model sometimes leaves the tags out
    r'(?:```\w*\s*)?(?:\[\s*)?\{\s*(?:"type":\s*"function",\s*)?"name":\s*"[\w.-]+",\s*"(?:arguments|parameters)":'
)
OPENS = rf"<tool_call>|<function_calls>|<\|python_tag\|>|(?=<function=)|\A\s*(?={BARE_CALL})"
CLOSES = r"</tool_call>|</function_calls>|(?<=</function>)(?!\s*(?:</tool_call>|<function=))|\Z"
TOOL_CALL = re.compile(rf"(?:{OPENS})(.*?)(?:{CLOSES})", re.DOTALL)
FUNCTION = re.compile(r"<function=([^>]*)>(.*?)(</function>|\Z)", re.DOTALL)
PARAMETER = re.compile(r"<parameter=([^>]*)>\n?(.*?)\n?(?:</parameter>|(?=<parameter=)|\Z)", re.DOTALL)
# Some templates write <think> into the prompt, so that the reply only closes it.
THINKING = re.compile(r"<think>.*?(?:</think>|\Z)|\A(?:(?!<think>).)*?</think>", re.DOTALL)
UNFINISHED = re.compile(
    r"(?:</?[\w|]*|(?:`{1,3}\w*\s*)?(?:\[\s*)?(?:\{[^{}]*)?)\Z"
)  # it may become a tag or a call


def read_reply(text: str, has_tools: bool = True) -> Completion:
    """Split generated text into words and calls. A broken call is kept, for the tools to refuse visibly.

    With no tools on offer, the words end at the first bare call, and a reply that has words makes no calls.
    """
    text = THINKING.sub("", text)
    words = TOOL_CALL.sub("", text).replace("</tool_call>", "")
    words = (words if has_tools else re.split(BARE_CALL, words)[0]).strip()
    found = [call for body in TOOL_CALL.findall(text) for call in _calls_in(body)]
    calls = [ToolCall(str(number), name, arguments) for number, (name, arguments) in enumerate(found)]
    return Completion(words, calls if has_tools or not words else [], raw=text)


def _calls_in(body: str) -> Sequence[tuple[str, Json | str]]:
    """One tag holds a call or a list of calls. An empty list means that there is no call."""
    if body.lstrip().startswith("<function=") and (functions := FUNCTION.findall(body)):
        return [  # Qwen gives each argument a tag, and Llama writes JSON
            (name, dict(PARAMETER.findall(inside)) or inside) if closed else ("", body)
            for name, inside, closed in functions
        ]
    with suppress(ValueError, RecursionError, AttributeError):
        parsed = json.loads(body.strip().strip("`").removeprefix("json"))
        calls: list[Any] = parsed if isinstance(parsed, list) else [parsed]
        found = [
            (str(call.get("name", "")), call.get("arguments", call.get("parameters", {}))) for call in calls
        ]
        if all(isinstance(arguments, dict | str) for _, arguments in found):
            return found
    return [("", body)]


def tagged_turns(step: Step) -> list[Json]:
    """A step as plain text, because such a model's template may drop the `tool_calls` of a turn."""
    results = "\n".join(f"<tool_response>{quote(result)}</tool_response>" for result in step.results)
    return [{"role": "assistant", "content": step.completion.raw}, {"role": "user", "content": results}]


class WordFilter:
    """Passes on the pieces of a reply, without its thoughts and tool calls.

    Nothing marks thoughts that lack `<think>` until they end. If they are expected, set `waits_for_thoughts`.
    """

    def __init__(self, on_text: OnText, has_tools: bool = True, waits_for_thoughts: bool = False) -> None:
        self.on_text, self.has_tools, self.waits_for_thoughts = on_text, has_tools, waits_for_thoughts
        self.written = self.shown = ""

    def __call__(self, piece: str, stream_end: bool = False) -> None:
        self.written += piece
        if self.waits_for_thoughts and not stream_end and "</think>" not in self.written:
            return
        words = read_reply(self.written, self.has_tools).text
        words = words if stream_end else UNFINISHED.sub("", words).rstrip()
        if not words.startswith(self.shown):  # what was shown has turned out to be thoughts
            self.on_text("\n\n")
            self.shown = ""
        if words != self.shown:
            self.on_text(words[len(self.shown) :])
            self.shown = words
