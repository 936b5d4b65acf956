"""The commands `memlab check`, `grade`, `totals` and `handout`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from memlab._support.language import ENGLISH, known, speaking, tr
from memlab.errors import InvalidInput


def check(
    notebook: Annotated[Path, Argument(help="A saved exercise notebook.")],
    week: Annotated[int | None, Option(help="The week, if the notebook does not say.")] = None,
    hints: Annotated[bool, Option("--hints", help="Also show the second hints.")] = False,
) -> None:
    """Run an exercise notebook and its visible checks. Exits with 0 if every task and the quiz are passed."""
    from memlab.grading import report, runner
    from memlab.grading.notebook import files_beside, language_in, read_cells
    from memlab.grading.weeks import load_week, week_of

    try:
        cells = read_cells(notebook)
        number = week_of(cells) if week is None else week
        if number is None:
            raise InvalidInput("not an exercise of this course. If it is one, say which with --week")
    except InvalidInput as error:
        raise InvalidInput(f"{notebook}: {error}.") from error
    loaded = load_week(number)
    with _files():
        run = runner.run(cells, runner.Setup(loaded), files_beside(notebook, cells))
    scores = report.scores(loaded, run.ordered)
    with speaking(language_in(notebook.read_bytes())):
        for note in run.notes:
            echo(f"! {tr(note)}")
        for score in scores:
            stuck = score.task.second_hint and not score.passed
            second = [f"{tr('Second hint')}: {tr(score.task.second_hint)}"] if stuck and hints else []
            offer = [tr("For a second hint, add --hints.")] if stuck and score.attempted else []
            echo(repr(score.box(*(second or offer))))
        echo(f"\n{report.total(loaded, scores)!r}")
    raise Exit(0 if all(score.passed for score in scores) else 1)


def grade(
    submissions: Annotated[Path, Argument(help="A folder or a zip, with plain, Moodle or Canvas names.")],
    week: Annotated[int, Option(help="The week of the exercise.")],
    out: Annotated[Path, Option(help="The week's folder of results. A later run updates it.")],
    gradebook: Annotated[Path | None, Option(help="A Moodle or Canvas export to fill in.")] = None,
    column: Annotated[str | None, Option(help="The Canvas assignment, if its title lacks the week.")] = None,
    checks: Annotated[Path | None, Option(help="A folder with private checks, such as week03.py.")] = None,
    marks: Annotated[Path | None, Option(help="Marks by hand, if not in OUT/marks-weekNN.csv.")] = None,
    jobs: Annotated[int | None, Option(min=1, help="Notebooks at a time; by default one per core.")] = None,
    timeout: Annotated[float | None, Option(min=0.1, help="Seconds for each statement and check.")] = None,
    memory: Annotated[int, Option(min=200, help="Megabytes for each notebook.")] = 2048,
    quiz: Annotated[
        Path | None, Option(help="A private quiz, or a folder with one such as week03.toml.")
    ] = None,
    leave_out: Annotated[str | None, Option(help="Tasks not to count, such as quiz or quiz,rubric.")] = None,
    drop: Annotated[str | None, Option(help="A student of grades.csv whose attempts to remove.")] = None,
    lang: Annotated[
        str | None, Option(help="All feedback in en or es. By default, as each notebook.")
    ] = None,
    confirm: Annotated[
        list[str] | None, Option(help="A student or a group whose marks stand as they are, or all.")
    ] = None,
) -> None:
    """Grade a class. On Linux, each notebook runs in a sandbox, without your files or the network.

    A zip is refused if it unpacks to more than 500 MB, and a file in it is flagged above 100 MB.
    """
    from memlab.grading.classroom import Order, grade_class

    paths = {"checks": checks, "quiz": quiz, "marks": marks}
    lasting = paths | {"column": column, "leave_out": leave_out, "lang": lang}
    order = Order(submissions, week, out, gradebook, lasting, drop, confirm or (), jobs, timeout, memory)
    with _files():
        grade_class(order, echo)


def totals(
    folders: Annotated[list[Path], Argument(help="The folder of each week, as `memlab grade` wrote it.")],
    out: Annotated[Path, Option(help="The CSV file to write. A page with the same name goes beside it.")],
    weights: Annotated[
        str | None, Option(help="One for each folder, such as 1,1,3. Equal by default.")
    ] = None,
) -> None:
    """Join the weeks into one grade for the term, and show who is falling behind."""
    from memlab.grading.totals import write_totals

    with _files():
        write_totals(folders, out, weights, echo)


def handout(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    quiz: Annotated[Path | None, Option(help="A folder with private quizzes, such as week03.toml.")] = None,
    lang: Annotated[str, Option(help="The language of the course: en or es.")] = ENGLISH,
    address: Annotated[
        str | None, Option(help="The public git repository where you will put it, for Colab.")
    ] = None,
) -> None:
    """Write a copy of the course for students, with no solutions, further checks or quiz keys."""
    from memlab.grading.handout import add_address, checked_address, write_handout

    known(lang)
    address = address and checked_address(address)
    with _files():
        write_handout(folder, quiz)
        if lang != ENGLISH:
            from memlab.course.translating import translate_handout

            translate_handout(folder, lang)
        if address:
            add_address(folder, address, lang)
    echo(f"Wrote the handout in {folder}. Students start it with: python run.py lab")


@contextmanager
def _files() -> Iterator[None]:
    """Report a file that cannot be read or written as bad input."""
    try:
        yield
    except shutil.Error as error:  # it lists every file that could not be copied
        _, target, reason = error.args[0][0]
        raise InvalidInput(f"Cannot write {target}: {reason}.") from error
    except OSError as error:
        raise InvalidInput(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.") from error


COMMANDS = [check, grade, totals, handout]
