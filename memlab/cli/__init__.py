"""The `memlab` command. Each file here lists some commands, which import late so that help is quick."""

import io
import sys
from typing import Any

import typer

from memlab.cli import adviser, challenge, grading, lab, project, serve, slides, store
from memlab.errors import MemlabError

app = typer.Typer(
    help="Long-term memory for AI agents: a course and a reference implementation.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, and so personal text
)


app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(lab.lab)
command: Any
for command in (
    lab.fetch,
    slides.slides,
    *adviser.COMMANDS,
    *grading.COMMANDS,
    project.project,
    challenge.challenge,
    *store.COMMANDS,
    *serve.COMMANDS,
):
    app.command()(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="memlab")
    except MemlabError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
