"""How far an erasure reaches with no links: python -m benchmarks.erasure FOLDER, where FOLDER holds LoCoMo.

Each of LoCoMo's observations sums up one turn in other words. It is forgotten, and the speaker's others are kept.
The thresholds of erasure were chosen on three conversations, so the manual reports two others.
"""

import argparse
import re
from pathlib import Path
from statistics import mean, median
from typing import Any

from memlab.store.traces import Traces

from .retrieval_sets import _conversations, _turn_ids


def erasures(conversation: dict[str, Any]) -> list[tuple[bool, int]]:
    """For each observation, whether its turn would be blanked, and how many other turns would."""
    sessions = [name for name in conversation if re.fullmatch(r"session_\d+", name)]
    turns = {turn["dia_id"]: turn["text"] for name in sessions for turn in conversation[name]}
    observed = [
        (speaker, text, _turn_ids(ids))
        for name in sessions
        for speaker, rows in conversation.get(f"{name}_observation", {}).items()
        for text, *ids in rows
    ]
    found = []
    for speaker, text, origins in observed:
        traces = Traces(
            [text], [speaker, *(each for who, each, _ in observed if who == speaker and each != text)]
        )
        blanked = {id for id, said in turns.items() if traces.found_in(said)}
        found.append((bool(blanked & origins), len(blanked - origins)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    files = sorted([*folder.glob("locomo10.json"), *folder.glob("locomo/*.json")])
    if not files:
        parser.error(f"{folder} holds neither locomo10.json nor locomo/*.json.")
    for number, conversation in enumerate((each for path in files for each in _conversations(path)), start=1):
        reached, others = zip(*erasures(conversation), strict=True)
        print(
            f"Conversation {number}: its turn is reached for {sum(reached)} of {len(reached)} observations. "
            f"Other turns for each: mean {mean(others):.1f}, median {median(others):.0f}, most {max(others)}."
        )


if __name__ == "__main__":
    main()
