"""`MemoryAgent` on everyday stories, with an instruction and a tool.

python -m benchmarks.stories FILE --model MODEL --replies FILE [--show]

A story is two or three messages as people type them, model-written and model-labelled. `days` pass before a message,
which then opens a new conversation. An answer is right if it has a word of each group in `right`. A fact is stored if
a current memory has a word of its group. Do not use --show on the held-out file, or its scores stop being fair.

Ollama needs SmolLM3's chat template in its own format, with thinking off. That template puts the date in every prompt,
so a run on another day may differ.
"""

import argparse
import re
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import memlab
from benchmarks.dialogues import CLAIMS, read_cases
from memlab._support.text import fold
from memlab.llm import LanguageModel, MemoryAgent, Recorded, load_model
from memlab.llm.agent import AgentReply
from memlab.llm.speech import language_of

INSTRUCTIONS = "You are a personal assistant. Answer in one or two sentences."
INTERNALS = re.compile(
    r"[{}]|</?\w+>|\w+_\w+|\[(?:health|religion)\]|\((?:fact|preference)|\bdeclared\b|\btool\b"
)
SETTINGS = {"temperature": 0, "max_tokens": 256}


def find_trains(origin: str, destination: str) -> dict[str, Any]:
    """The next train from one town to another."""
    return {"departs": "08:47", "arrives": "11:32", "platform": 6, "price": 38, "booking reference": "QX719"}


def has(text: str, words: list[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(fold(word))}", fold(text)) for word in words)


def play(story: dict[str, Any], model: LanguageModel) -> tuple[list[AgentReply | None], str]:
    """The reply to each message, or None where the model failed, and the memories at the end."""
    now, replies, session = datetime(2026, 3, 2, 9, tzinfo=UTC), [], "0"
    with memlab.Store(clock=lambda: now, key="a key for invented people") as store:
        user = store.user("someone")
        for number, turn in enumerate(story["turns"]):
            now += timedelta(days=turn.get("days", 0), minutes=1)
            session = str(number) if "days" in turn else session
            agent = MemoryAgent(user, model, session, instructions=INSTRUCTIONS, tools=[find_trains])
            try:
                replies.append(agent.say(turn["say"]))
            except memlab.ModelError:
                replies.append(None)
        return replies, "\n".join(memory.content for memory in user.list(CLAIMS))


def score(story: dict[str, Any], replies: list[AgentReply | None], stored: str) -> dict[str, list[bool]]:
    texts = [reply.text if reply else "" for reply in replies]
    scored = [(turn, text) for turn, text in zip(story["turns"], texts, strict=True) if "right" in turn]
    other = "Hello, you" if story["lang"] == "en" else "Hola, como"  # a reply that could be either passes
    return {
        "answers right": [all(has(text, group) for group in turn["right"]) for turn, text in scored],
        "facts stored": [has(stored, group) for group in story["facts"]],
        "stories with nothing stored that should not be": [not has(stored, story["absent"])],
        "replies neither empty nor showing internals": [bool(t) and not INTERNALS.search(t) for t in texts],
        "replies in the person's language": [language_of(text, other) == story["lang"] for text in texts],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="such as benchmarks/data/stories_development.jsonl")
    parser.add_argument("--model", help="such as openai:NAME@URL. Without it, the replies are replayed")
    parser.add_argument("--replies", type=Path, required=True, help="they are saved here as they come")
    parser.add_argument("--show", action="store_true", help="print every exchange")
    parser.add_argument("--only", nargs="+", metavar="ID", help="play only these stories")
    options = parser.parse_args()
    model = Recorded(options.replies, options.model and load_model(options.model, timeout=900, **SETTINGS))
    passed, total, spent, start = Counter[str](), Counter[str](), [], time.monotonic()
    for story in read_cases(options.file):
        if options.only and story["id"] not in options.only:
            continue
        replies, stored = play(story, model)
        scores = score(story, replies, stored)
        passed.update({name: sum(marks) for name, marks in scores.items()})
        total.update({name: len(marks) for name, marks in scores.items()})
        spent += [reply.spent for reply in replies if reply]
        if options.show:
            print(story["id"], *(f"MISSED {name}" for name, marks in scores.items() if not all(marks)))
            for turn, reply in zip(story["turns"], replies, strict=True):
                print(f"  > {turn['say']}\n    {reply}", *(reply.refused if reply else ()))
            print(f"  stored: {stored.splitlines()}", flush=True)
    for name in total:
        print(f"{passed[name]:>4} of {total[name]:<4}{passed[name] / total[name]:>5.0%}  {name}")
    requests, read, written = (sum(column) / len(spent) for column in zip(*spent, strict=True))
    seconds = (time.monotonic() - start) / len(spent)
    print(f"A turn: {requests:.1f} requests, {read:.0f} tokens read, {written:.0f} written, {seconds:.1f} s")


if __name__ == "__main__":
    main()
