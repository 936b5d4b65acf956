"""Misses and false alarms of the sensitive-data recogniser, and how its time grows with the text.

    python -m benchmarks.sensitive [--show] [--model MODEL --replies FILE]

The sentences are model-written and model-labelled. The recogniser was improved after each set but the last,
so only the last is held out. The few of its errors that were fixed later still count as errors.
A miss is a sentence in which its labelled category is not found. With --model, the held-out sentences are also read
by that model, as the agent reads a message.
"""

import argparse
import json
import time
import timeit
from dataclasses import dataclass, replace
from pathlib import Path

from memlab import Policy
from memlab.llm import Recorded, load_model
from memlab.llm.asking import reveals
from memlab.sensitive import SECRETS, find

DATA = Path(__file__).parent / "data" / "sensitive.jsonl"
AWKWARD = ["1 ", "12-", "12345678z ", "password ", "key=", "token/", "i am ", "soy gay. ", "a a ", "é", "a"]


@dataclass(frozen=True)
class Case:
    set: str
    language: str
    category: str | None
    text: str
    indirect: bool = False  # it only implies its category; labelled in the last two sets alone
    fixed_later: bool = False
    read: frozenset[str] = frozenset()  # the categories that a model found

    @property
    def group(self) -> str:
        if self.category is None:
            return "false alarms"
        if self.category in (*SECRETS, "identity"):
            return "missed secrets and ids"
        return "missed categories, implied" if self.indirect else "missed categories"

    @property
    def wrong(self) -> bool:
        found = {finding.category for finding in find(self.text)} | self.read
        return self.fixed_later or (self.category not in found if self.category else bool(found))


def share_wrong(cases: list[Case]) -> str:
    wrong = sum(case.wrong for case in cases)
    return f"{wrong}/{len(cases)} ({wrong / len(cases):.0%})"


def seconds(texts: list[str]) -> float:
    return min(
        timeit.repeat(lambda: [find(text) for text in texts], timer=time.process_time, number=1, repeat=3)
    )


def report_errors(title: str, cases: list[Case]) -> None:
    print(f"{title:30}{'English':>14}{'Spanish':>14}{'both':>14}")
    for group in dict.fromkeys(case.group for case in cases):
        chosen = [case for case in cases if case.group == group]
        columns = [[case for case in chosen if case.language == language] for language in ("en", "es")]
        print(f"  {group:28}" + "".join(f"{share_wrong(column):>14}" for column in [*columns, chosen]))


def report_time(cases: list[Case]) -> None:
    print(f"Mean processor time for a sentence: {seconds([c.text for c in cases]) / len(cases) * 1e6:.0f} us")
    print("Time for 50,000 characters, and its ratio to that for 12,500 (4 is linear), repeating:")
    for unit in AWKWARD:
        short, long = (seconds([unit * (length // len(unit))]) for length in (12_500, 50_000))
        print(f"  {unit!a:16}{long * 1000:6.0f} ms{long / max(short, 1e-6):6.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="list the held-out errors too")
    parser.add_argument("--model", help="a server's model, such as openai:NAME@URL")
    parser.add_argument("--replies", type=Path, default=Path.home() / "sensitive-replies.jsonl")
    options = parser.parse_args()
    cases = [Case(**json.loads(line)) for line in DATA.read_text(encoding="utf-8").splitlines()]
    held_out = [case for case in cases if case.set == cases[-1].set]
    report_errors("Held out", held_out)
    if options.model:
        model = Recorded(
            options.replies, load_model(options.model, timeout=900, temperature=0, max_tokens=16)
        )
        chosen = [case for case in held_out if case.indirect or not case.category]
        read = [replace(case, read=frozenset(reveals(model, Policy(), case.text))) for case in chosen]
        return report_errors("Held out, read by the model", read)
    report_errors("Used in development", [case for case in cases if case not in held_out])
    report_time(cases)
    for case in held_out:
        if options.show and case.wrong:
            print(f"{case.category or 'harmless':12}{case.text}")


if __name__ == "__main__":
    main()
