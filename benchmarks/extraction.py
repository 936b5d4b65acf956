"""`remember` on casual chat, scored as `benchmarks.casual` scores the offline assistant.

python -m benchmarks.extraction FILE --model MODEL --replies FILE

Each message is given to `remember` on its own. Replies are saved as they come, so a stopped run carries on.
"""

import argparse
from contextlib import suppress
from pathlib import Path

from benchmarks.casual import MEANT, report, score
from benchmarks.dialogues import read_cases
from memlab import ModelError, NotFound
from memlab.llm import LanguageModel, Recorded, load_model, remember
from memlab.llm.questions import Proposal
from memlab.store.user import UserMemory


class Remembering:
    def __init__(self, user: UserMemory, model: LanguageModel) -> None:
        self.user, self.model = user, model
        self.pending: list[Proposal] = []

    def hear(self, text: str) -> bool:
        try:
            self.pending = remember(self.user, [{"role": "user", "content": text}], self.model).pending
        except ModelError as error:
            print(f"  {self.user.id}: {error}")
            self.pending = []
        return bool(self.pending)

    def agree(self, language: str) -> None:
        """The person agrees to every proposal without reading it, so a wrong one counts against the model."""
        for proposal in self.pending:
            with suppress(NotFound):  # an earlier one changed the same memory
                proposal.approve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="such as benchmarks/data/casual.jsonl")
    parser.add_argument("--model", required=True, help="a server's model, such as openai:NAME@URL")
    parser.add_argument("--replies", type=Path, default=Path.home() / "extraction-replies.jsonl")
    parser.add_argument("--failures", action="store_true", help="show the cases that failed")
    options = parser.parse_args()
    model = Recorded(options.replies, load_model(options.model, timeout=900, temperature=0, max_tokens=120))
    results = score(read_cases(options.file), lambda user: Remembering(user, model))
    report(results, options.failures)
    # A model may reword a memory, and then the stale phrase is absent although the memory is still there.
    kept = [r for r in results if r.passed and r.case["group"] in MEANT and not (r.erased or r.replaced)]
    print(f"  passed, although nothing was replaced or erased: {len(kept)}")


if __name__ == "__main__":
    main()
