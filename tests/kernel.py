"""A Jupyter kernel that runs one notebook after another, since starting one takes longer than most notebooks."""

from contextlib import contextmanager

import once
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from memlab.course import refresh


class Kernel:
    def __init__(self, client):
        self._client = client

    def run(self, *sources):
        """The outputs of each cell, as a saved lesson holds them. An error is one more output."""
        self._client.nb = new_notebook()
        self._client.nb.cells = cells = [new_code_cell(source) for source in sources]
        self._client.reset_execution_trackers()
        for number, cell in enumerate(cells):
            self._client.execute_cell(cell, number)
        return [refresh.lasting(cell.outputs) for cell in cells]

    def run_cleanly(self, *sources):
        """The same, for cells that must not fail."""
        results = self.run(*sources)
        for source, outputs in zip(sources, results, strict=True):
            assert all(output.output_type != "error" for output in outputs), f"{source}\n{as_text(outputs)}"
        return results

    def start_afresh(self, folder):
        """Forget every variable, and work in this folder. What is left is not searched for garbage again."""
        move = f"import os; os.chdir({str(folder)!r})"
        self.run_cleanly(move, "%reset -f", "import gc; gc.collect(); gc.freeze(); del gc")


@contextmanager
def running_kernel(folder, *shortcuts):
    """`shortcuts` are the functions of once.py that it uses."""
    options = {"timeout": 600, "allow_errors": True, "record_timing": False, "coalesce_streams": True}
    client = NotebookClient(new_notebook(), kernel_name="python3", **options)
    with client.setup_kernel(cwd=str(folder)):
        kernel = Kernel(client)
        kernel.run_cleanly(*map(once.call_from_elsewhere, shortcuts))
        yield kernel


def as_text(outputs):
    return "".join(
        output.get("text")
        or output.get("evalue")
        or output.data.get("text/html")
        or output.data["text/plain"]
        for output in outputs
    )
