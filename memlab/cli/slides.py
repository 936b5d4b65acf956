"""`memlab slides`: a saved lesson as a deck in one file. The page itself finds where the slides break."""

from pathlib import Path
from typing import Annotated

import typer

from memlab._support.language import known, language_of
from memlab._support.material import material
from memlab.cli.files import trying_to
from memlab.errors import InvalidInput, NotFound

TEMPLATE = Path(__file__).with_name("slides.html")
MADE_HERE = b'content="memlab slides"'


def slides(
    week: Annotated[int, typer.Argument(help="The number of the lesson.")],
    lang: Annotated[str | None, typer.Option(help="The language of the slides: en or es.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The file to write, instead of weekNN-slides.html.")
    ] = None,
) -> None:
    """Make slides from a saved lesson. They are one HTML file, which needs no network."""
    import nbformat
    from nbconvert import HTMLExporter
    from pygments.formatters import HtmlFormatter

    from memlab.course.translating import translated

    saved = material().glob("notebooks/[0-9][0-9]_*.ipynb")
    lessons = {int(path.name[:2]): path for path in saved if "-Copy" not in path.name}
    if week not in lessons:
        raise NotFound(f"There is no week {week}. The lessons go from {min(lessons)} to {max(lessons)}.")
    language = known(lang or language_of(material() / "notebooks"))
    lesson = nbformat.reads(translated(lessons[week].read_text("utf-8"), language), 4)
    exporter = HTMLExporter(template_name="basic", template_file=str(TEMPLATE), exclude_anchor_links=True)
    colours = HtmlFormatter().get_style_defs(".highlight")
    deck, _ = exporter.from_notebook_node(lesson, {"lang": language, "colours": colours})
    out = out or Path(f"week{week:02}-slides.html")
    with trying_to(f"write {out}"):
        if out.exists() and MADE_HERE not in out.read_bytes():
            raise InvalidInput(f"{out} holds something other than slides. Choose another file with --out.")
        out.write_text(deck, encoding="utf-8")
    typer.echo(f"Open {out} in a browser. The arrow keys move through it, and F fills the screen.")
