"""Memory on casual chat: `python -m benchmarks.casual [FILE ...]`.

A file holds one conversation a line, model-written and model-labelled. Each starts with an empty store and sends
the messages in `say`. If the last reply asks about changing or erasing a memory, and the conversation did mean
that, the answer is yes. It passes when the active memories hold every word in `active`, hold no phrase in `stale`,
and number `count`. A memory that was erased or replaced though it holds no stale phrase is a wrong one.

`score` takes any `Listener`, so the same cases can judge a language model.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import memlab
from benchmarks.dialogues import CLAIMS, DATA, Case, holds, read_cases
from memlab.adviser.company import TrainingOffice, load_company
from memlab.embedding import Embedder
from memlab.store.user import UserMemory

MEANT = ("real_forget", "correction", "change")  # the groups in which the person answers yes


class Listener(Protocol):
    """Whatever turns one person's messages into memories."""

    def hear(self, text: str) -> bool:
        """Take in a message. True if the reply asks about changing or erasing a memory."""

    def agree(self, language: str) -> None:
        """The person says yes to that question."""


class OfflineAssistant:
    def __init__(self, user: UserMemory, office: TrainingOffice) -> None:
        self.assistant = memlab.Assistant(user, office=office)

    def hear(self, text: str) -> bool:
        self.assistant.say(text)
        questions = [task.state.get("kind") for task in self.assistant.user.tasks.list()]
        return any(kind in ("erase", "erase_all", "replace", "update") for kind in questions)

    def agree(self, language: str) -> None:
        self.assistant.say("sí" if language == "es" else "yes")


@dataclass(frozen=True)
class Result:
    case: Case
    active: list[str]  # the texts of the memories at the end
    erased: list[str]
    replaced: list[str]  # or invalidated
    asked: bool
    standing: list[str]  # the texts that were active before the yes

    @property
    def passed(self) -> bool:
        everything = "\n".join(self.active)
        return (
            all(holds(everything, [word]) for word in self.case["active"])
            and not holds(everything, self.case["stale"])
            and self.case["count"] in (None, len(self.active))
        )

    @property
    def wrongly_erased(self) -> list[str]:
        meant = self.case["stale"] if self.case["group"] == "real_forget" else []
        return [text for text in self.erased if not holds(text, meant)]

    @property
    def wrongly_replaced(self) -> list[str]:
        return [text for text in self.replaced if not holds(text, self.case["stale"])]


def play(case: Case, user: UserMemory, listener: Listener) -> Result:
    seen: dict[str, str] = {}
    for text in case["say"]:
        asked = listener.hear(text)
        seen |= {memory.id: memory.content for memory in user.list(CLAIMS)}
    standing = [memory.content for memory in user.list(CLAIMS)]
    if asked and case["group"] in MEANT:
        listener.agree(case["lang"])
    active = {memory.id: memory.content for memory in user.list(CLAIMS)}
    kept = {memory.id for memory in user.inspect()}
    erased = [text for id, text in seen.items() if id not in kept]
    replaced = [text for id, text in seen.items() if id in kept and id not in active]
    return Result(case, list(active.values()), erased, replaced, asked, standing)


def score(
    cases: Sequence[Case], listener_for: Callable[[UserMemory], Listener], embedder: Embedder | None = None
) -> list[Result]:
    with memlab.Store(":memory:", embedder=embedder) as store:
        users = [store.user(f"user {number}") for number in range(len(cases))]
        return [play(case, user, listener_for(user)) for case, user in zip(cases, users, strict=True)]


def offline() -> Callable[[UserMemory], Listener]:
    return partial(OfflineAssistant, office=TrainingOffice(load_company()))


def report(results: Sequence[Result], show_failures: bool = False) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[result.case["group"]].append(result)
    for name, group in [*sorted(groups.items()), ("all", results)]:
        passed, asked = sum(each.passed for each in group), sum(each.asked for each in group)
        print(f"  {name:<18}{passed:>4} of {len(group):<4}{passed / len(group):>5.0%}   asked in {asked}")
    for name, kind in (("erasures", "wrongly_erased"), ("replacements", "wrongly_replaced")):
        wrong = [each for each in results if getattr(each, kind)]
        unasked = [each for each in wrong if set(getattr(each, kind)) - set(each.standing)]
        print(f"  wrong {name}: {len(wrong)}, of which {len(unasked)} without a yes")
    for each in results if show_failures else ():
        if not each.passed or each.wrongly_erased or each.wrongly_replaced:
            print(f"  {each.case['id']}: {each.case['say']} -> {each.active}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(DATA.glob("casual*.jsonl")))
    parser.add_argument("--failures", action="store_true", help="show the cases that failed")
    options = parser.parse_args()
    for path in options.files:
        print(path.name)
        report(score(read_cases(path), offline()), options.failures)


if __name__ == "__main__":
    main()
