"""The process in which a submission runs.

It never holds a check, a key or a result. It runs the cells, and then lends their answers to the `judge`.
"""

import io
import os
import sys
import sysconfig
from collections.abc import Callable
from typing import Any

from memlab.grading.accidents import Accidents
from memlab.grading.answers import Answers
from memlab.grading.exercise import written
from memlab.grading.isolated import bridge, sandbox
from memlab.grading.isolated.forking import end_with
from memlab.grading.isolated.shell import Announce, Shell

LONGEST_ANSWER = 20_000  # characters of a written answer, or of output, that the instructor is shown


class Printed(io.StringIO):
    """Keeps the start of what a project prints."""

    def write(self, text: str) -> int:
        super().write(text[: LONGEST_ANSWER - self.tell()])
        return len(text)


class Worker:
    """What the judge can ask for."""

    def __init__(self, job: dict[str, Any]) -> None:
        self._job, self.answers = job, Answers({})
        self.bridge = bridge.Bridge(bridge.take_over(0), bridge.take_over(1), self._perform)

    def run(self, announce: Announce, note: Callable[[str], None]) -> tuple[bool, str, tuple[str, ...]]:
        """Run the cells. Returns whether anything was forgiven, what was printed, and the written answers."""
        job, printed = self._job, Printed()
        accidents = Accidents(job["answers"], job["forgive"])
        shell = Shell.instance(accidents, announce, note)
        self.answers = Answers(shell.user_ns)
        if job["project"]:
            sys.stdout = sys.stderr = printed
        shell.run_notebook(job["cells"])
        texts = tuple(written(shell.user_ns, task)[:LONGEST_ANSWER] for task in job["by_hand"])
        return accidents.forgiven, "" if printed.closed else printed.getvalue(), texts

    def _perform(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return bridge.perform(*args, **kwargs)
        except BaseException as error:
            self.answers.blame(error)
            raise


def main() -> None:
    job = sandbox.read_job()
    sandbox.confine(sandbox.model_folders(), job["lacks"])
    end_with(os.getppid())
    worker = Worker(job)
    bridge.take_over(2).close()
    sys.path.insert(sys.path.index(sysconfig.get_path("stdlib")) + 1, "")  # the working folder, as in Jupyter
    sys.dont_write_bytecode = True
    try:
        worker.bridge.offer(worker)
    finally:
        os._exit(0)  # without waiting for threads that the notebook left running


if __name__ == "__main__":
    main()
