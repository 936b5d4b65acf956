"""How well the offline assistant decides what to remember: `python -m benchmarks.dialogues [FILE ...]`.

A file holds one case a line. Each case starts with an empty store, sends the messages in `say`, and passes when
the active memories hold every word in `active` and none in `absent`, number `count`, have the type `kind`, and,
with `hedged`, all have a confidence under 0.8. The labels are model-written. No case is a training example.

The cues were written with dialogues.jsonl in view, so it flatters them. The two held-out files, of conversations
and of commands that state nothing personal, are fairer, though their failures have been read once.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import memlab
from memlab._support.text import fold
from memlab.adviser.company import TrainingOffice, load_company
from memlab.embedding import Embedder
from memlab.schema import SUMMARY, TYPES, Memory
from memlab.store.user import UserMemory

CLAIMS = tuple(type for type in TYPES if type != SUMMARY)  # the usual types, without summaries
DATA = Path(__file__).parent / "data"

Case = dict[str, Any]
Failure = tuple[Case, Sequence[Memory]]


def read_cases(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def play(case: Case, user: UserMemory, office: TrainingOffice) -> tuple[Sequence[Memory], list[str]]:
    """The active memories at the end, and the texts of those that were erased on the way."""
    assistant = memlab.Assistant(user, office=office)
    seen: dict[str, str] = {}
    for text in case["say"]:
        assistant.say(text)
        seen |= {memory.id: memory.content for memory in user.list(CLAIMS)}
    held = {memory.id for memory in user.inspect()}
    return user.list(CLAIMS), [content for id, content in seen.items() if id not in held]


def holds(text: str, words: list[str]) -> bool:
    return any(fold(word) in fold(text) for word in words)


def passes(case: Case, memories: Sequence[Memory]) -> bool:
    everything = "\n".join(memory.content for memory in memories)
    wanted = [memory for memory in memories if holds(memory.content, case["active"])]
    return (
        all(holds(everything, [word]) for word in case["active"])
        and not holds(everything, case["absent"])
        and case["count"] in (None, len(memories))
        and all(case["kind"] in (None, memory.type) for memory in wanted)
        and all(memory.confidence < 0.8 for memory in memories if case.get("hedged"))
    )


def score(
    cases: list[Case], embedder: Embedder | None = None
) -> tuple[dict[str, list[bool]], list[Failure], list[Case]]:
    """Whether each case passed, by group; the failed cases with their memories; the wrong erasures."""
    groups, failures, wrongly_erased = defaultdict(list), [], []
    office = TrainingOffice(load_company())
    with memlab.Store(":memory:", embedder=embedder) as store:
        for number, case in enumerate(cases):
            memories, erased = play(case, store.user(f"user {number}"), office)
            groups[case["group"]].append(passes(case, memories))
            if not passes(case, memories):
                failures.append((case, memories))
            if any(not holds(content, case["absent"]) for content in erased):
                wrongly_erased.append(case)
    office.close()
    return groups, failures, wrongly_erased


def report(path: Path, show_failures: bool) -> None:
    cases = read_cases(path)
    groups, failures, wrongly_erased = score(cases)
    print(f"{path.name}")
    for name, results in [*sorted(groups.items()), ("all", [r for each in groups.values() for r in each])]:
        print(f"  {name:<12}{sum(results):>4} of {len(results):<4}{sum(results) / len(results):>5.0%}")
    print(f"  wrongly erased a memory in {len(wrongly_erased)} of {len(cases)} cases")
    for case, memories in failures if show_failures else ():
        print(f"  {case['id']}: {case['say']} -> {[(m.content, m.type, m.confidence) for m in memories]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(DATA.glob("dialogues*.jsonl")))
    parser.add_argument("--failures", action="store_true", help="show the cases that failed")
    options = parser.parse_args()
    for path in options.files:
        report(path, options.failures)


if __name__ == "__main__":
    main()
