"""Stand-ins for the tests of the agent and the assistant."""

import json
import re

from memlab.llm import Completion, ToolCall
from memlab.llm.asking import PROMPTS

USUAL = {
    "route": "a_tool",
    "reveal": "none",
    "revise": "none",
    "read": "none",
    "judge": "fact",
    "outdate": "holds",
}
CHANGE = re.compile(r"change (\d+)")


class Scripted:
    """A language model that makes the given tool calls, one step each, and then says `text`.

    `jobs` are its replies to the other requests in prompts.toml. A dict gives one for each message.
    Unless `outdate` is given, it finds out of date just the notes that it has named in a "change".
    """

    name = "scripted"

    def __init__(self, *calls, text="Done.", **jobs):
        self.calls, self.text, self.jobs = calls, text, USUAL | jobs
        self.consistent, self.changed = "outdate" not in jobs, []
        self.inputs, self.offered, self.asked = [], [], {job: [] for job in USUAL}

    def complete(self, messages, schemas, steps):
        for job in USUAL:
            if messages[0]["content"].startswith(PROMPTS[job]["rules"]):
                return self._do(job, messages[-1]["content"])
        self.inputs.append(json.dumps([messages, [step.results for step in steps]], ensure_ascii=False))
        self.offered.append([schema["function"]["name"] for schema in schemas])
        if len(steps) < len(self.calls):
            return Completion("", [ToolCall(f"call-{len(steps)}", *self.calls[len(steps)])])
        return Completion(self.text)

    def _do(self, job, request):
        self.asked[job].append(request)
        reply = self.jobs[job]
        if isinstance(reply, dict):
            reply = next(
                (reply[text] for text in reply if f': "{text}"' in request.split("Message")[-1]), USUAL[job]
            )
        if isinstance(reply, Exception):
            raise reply
        if job == "revise":
            self.changed = re.findall(rf"Note (?:{'|'.join(CHANGE.findall(str(reply)))}): (.*)", request)
        if job == "outdate" and self.consistent and request.split("Note: ")[-1] in self.changed:
            reply = "outdated"
        return Completion(reply, input_tokens=10, output_tokens=1) if isinstance(reply, str) else reply


def talk(assistant, *messages):
    """The last reply."""
    return [assistant.say(message) for message in messages][-1]


def everything_held(user):
    return json.dumps(user.export(), ensure_ascii=False).lower()


def called(reply):
    return [call.name for call in reply.tool_calls]
