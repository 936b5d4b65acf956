"""Runs a notebook's cells in IPython, as Jupyter does, but one top-level statement at a time.

So an `input()` or an endless loop costs nothing else in its cell.
When accidents are not forgiven, an error ends its cell.
"""

import ast
import asyncio
import builtins
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any, NoReturn

from ipykernel.zmqshell import KernelMagics
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.extensions.storemagic import StoreMagics
from traitlets.config import Config

from memlab._support.language import phrase
from memlab.grading.accidents import Accidents, defined_by
from memlab.grading.answers import Answers, describe
from memlab.grading.exercise import GRADING
from memlab.grading.notebook import unreadable_cell
from memlab.grading.shown import as_text

INSTALLERS = ("pip", "uv", "conda", "mamba", "micromamba")
INSTALLING = re.compile(rf"[^;&|]*\b({'|'.join(INSTALLERS)}|apt|apt-get)3?\s[^;&|]*install\b[^;&|]*")
# Takes a statement's place and whether it imports, and says whether to run it.
Announce = Callable[[str, bool], bool]
Statement = tuple[str, ast.stmt, tuple[Any, ...]]  # its place, its code, and how IPython is to run it


class Printer(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        print(as_text(data))


class LastValue(DisplayHook):
    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        print(as_text(format_dict))


class Shell(InteractiveShell):
    def __init__(self, accidents: Accidents, announce: Announce, note: Callable[[str], None]) -> None:
        config = Config(HistoryManager={"enabled": False})
        super().__init__(
            config=config, display_pub_class=Printer, displayhook_class=LastValue, colors="nocolor"
        )
        self._accidents, self._announce, self._note = accidents, announce, note
        self._cell, self._place = 0, ""  # the place is that of the running statement
        self._waiting: list[Statement] = []
        self._error: BaseException | None = None
        for name in INSTALLERS:  # grading installs nothing
            self.register_magic_function(lambda line: None, magic_name=name)
        self.register_magic_function(_with_folders(self.find_cell_magic("writefile")), "cell", "writefile")
        self.register_magics(KernelMagics, StoreMagics)  # Jupyter adds these to IPython's own
        builtins.input = _no_input

    def run_notebook(self, cells: list[str]) -> None:
        """As in Jupyter, the cells run inside an event loop, and the answers find one when they are called."""
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        context = copy_context()
        loop.run_until_complete(loop.create_task(self._run_cells(cells), context=context))
        for variable, value in context.items():  # such as the precision of `decimal`
            variable.set(value)
        asyncio._set_running_loop(loop)

    async def _run_cells(self, cells: list[str]) -> None:
        for self._cell, source in enumerate(cells, start=1):
            sys.path_importer_cache.clear()  # the cell before may have written a module this very moment
            try:
                code = self.transform_cell(source)
                error = (await self.run_cell_async(source, True, transformed_cell=code)).error_before_exec
            except Exception as unreadable:
                error = unreadable
            if error:
                self._note(unreadable_cell(self._cell, error))
            await asyncio.sleep(0)
        while self._waiting:  # statements that came before a name they need get more tries
            waiting = [each for each in self._waiting if defined_by(each[1]) not in self.user_ns]
            self._waiting = [each for each in waiting if not await self._run(each, last_try=False)]
            if len(self._waiting) == len(waiting):
                self._waiting = [each for each in waiting if not await self._run(each, last_try=True)]

    async def run_ast_nodes(self, nodelist: Any, cell_name: str, *args: Any, **options: Any) -> Any:
        if self._place:  # a magic such as %%capture is running the rest of its cell
            return await super().run_ast_nodes(nodelist, cell_name, *args, **options)
        cell, accidents = self._cell, self._accidents
        for node in nodelist:
            shown = options["interactivity"] if node is nodelist[-1] else "none"
            how = (cell_name, shown, options["compiler"])
            statement = (phrase(f"Code cell {cell}, line {node.lineno}"), node, how)
            if accidents.would_wipe(node):
                continue
            if not await self._run(statement, last_try=not accidents.forgive):
                self._waiting.append(statement)
            if self._error and not accidents.forgive:
                break
            accidents.forgiven |= bool(self._waiting or (self._error and node is not nodelist[-1]))
        return False

    async def _run(self, statement: Statement, *, last_try: bool) -> bool:
        """Returns False if the statement needs a name that is not defined yet, to be tried again."""
        place, node, how = statement
        self._error = None
        if not self._announce(place, isinstance(node, ast.Import | ast.ImportFrom)):
            return True
        self._place = place
        with self._accidents.undoing(node, self.user_ns):
            await super().run_ast_nodes([node], *how)
        self._place, error = "", self._error
        if isinstance(error, NameError) and not last_try:
            return False
        if error:
            Answers(self.user_ns).blame(error)
            self._note(f"{place}: {describe(error)}")
        return True

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        self._error = sys.exception()

    showsyntaxerror = showindentationerror = showtraceback

    def init_user_ns(self) -> None:
        super().init_user_ns()  # %reset comes here too
        self.user_ns[GRADING] = True

    def system(self, cmd: str) -> None:
        command = INSTALLING.sub("echo ", self.var_expand(cmd, depth=1))
        subprocess.call(command, shell=True)

    def enable_gui(self, gui: Any = None) -> None:
        """%matplotlib asks for this."""

    def ask_exit(self) -> NoReturn:
        raise SystemExit


def _with_folders(writefile: Callable[[str, str], None]) -> Callable[[str, str], None]:
    """A student makes the folder of `%%writefile pkg/helper.py` by hand, and her notebook does not bring it."""

    def magic(line: str, cell: str) -> None:
        with suppress(OSError, ValueError, IndexError):  # IPython says what is wrong with such a line
            Path(shlex.split(line)[-1]).parent.mkdir(parents=True, exist_ok=True)
        writefile(line, cell)

    return magic


def _no_input(prompt: object = "") -> NoReturn:
    raise EOFError("nobody can answer input() during grading")
