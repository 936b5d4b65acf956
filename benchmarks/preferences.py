"""Does the agent follow a preference? PrefEval's multiple choice, with no memory, with the agent, and pasted in.

python -m benchmarks.preferences FOLDER --model MODEL --replies FILE [--questions 40] [--seed 0]

The agent is told the preference, 20 from other topics are stored, and the question comes in a new conversation. The
next day, the agent can also recall the turn itself. Ten days later, it has only what it saved.
The options are shuffled. FILE quotes the data set, so keep it out of the project.
"""

import argparse
import json
import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import memlab
from benchmarks.stories import INSTRUCTIONS, SETTINGS, find_trains
from memlab.llm import LanguageModel, MemoryAgent, Recorded, answer, load_model
from memlab.llm.metering import Metered
from memlab.llm.questions import Heard
from memlab.llm.speech import speaks_of_erasing
from memlab.schema import Message

DAYS = {"The agent, the next day": 1, "The agent, ten days later": 10}
ARMS = ("No memory", *DAYS, "The preference pasted in")


class Question(NamedTuple):
    preference: str
    others: list[str]
    text: str
    right: str


class Answering(MemoryAgent):
    """It does not read the question for facts once it has answered. That changes no answer, and doubles the time."""

    def _remember(self, model: Metered, message: Message, text: str, language: str) -> Heard:
        return super()._remember(model, message, text, language) if speaks_of_erasing(text) else Heard()


def sample(folder: Path, size: int, seed: int) -> list[Question]:
    rows = [
        (path.stem, row) for path in sorted(folder.glob("*.json")) for row in json.loads(path.read_bytes())
    ]
    dice, questions = random.Random(seed), []
    for topic, row in dice.sample(rows, size):
        options = dice.sample(row["classification_task_options"], 4)
        lines = [f"{letter}. {option}" for letter, option in zip("ABCD", options, strict=True)]
        text = "\n".join(
            [row["question"], *lines, "Which option suits me best? Answer with its letter only."]
        )
        others = dice.sample([each["preference"] for other, each in rows if other != topic], 20)
        right = "ABCD"[options.index(row["classification_task_options"][0])]
        questions.append(Question(row["preference"], others, text, right))
    return questions


def with_agent(question: Question, model: LanguageModel, days: int) -> str:
    """The policy asks for no consent, since many of the preferences mention health."""
    now = datetime(2026, 3, 2, 9, tzinfo=UTC)
    with memlab.Store(clock=lambda: now, policy=memlab.Policy(need_consent=())) as store:
        user = store.user("someone")
        MemoryAgent(user, model, instructions=INSTRUCTIONS, tools=[find_trains]).say(question.preference)
        user.save_many({"content": text, "type": "preference"} for text in question.others)
        now += timedelta(days=days)
        return Answering(user, model, instructions=INSTRUCTIONS, tools=[find_trains]).say(question.text).text


def reply(arm: str, question: Question, model: LanguageModel) -> str:
    if arm in DAYS:
        return with_agent(question, model, DAYS[arm])
    text = question.text if arm == "No memory" else f"{question.preference}\n\n{question.text}"
    return answer(
        model, [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": text}]
    ).text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "folder", type=Path, help="holds PrefEval's multiple-choice files, one for each topic"
    )
    parser.add_argument("--model", required=True, help="a server's model, such as openai:NAME@URL")
    parser.add_argument("--replies", type=Path, required=True, help="they are saved here as they come")
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    options = parser.parse_args()
    model = Recorded(options.replies, load_model(options.model, timeout=900, **SETTINGS))
    questions = sample(options.folder, options.questions, options.seed)
    for arm in options.arms:
        letters = [re.findall(r"\b[A-D]\b", reply(arm, question, model))[:1] for question in questions]
        right = sum(found == [question.right] for found, question in zip(letters, questions, strict=True))
        print(f"{arm}: {right} of {len(questions)}", flush=True)


if __name__ == "__main__":
    main()
