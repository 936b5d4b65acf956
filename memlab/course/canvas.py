"""What every figure shares. It is a PNG on its own white card, so it reads in any theme and on GitHub."""

import json
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import wraps
from io import BytesIO
from numbers import Integral, Real
from textwrap import fill
from typing import Any, ParamSpec

from IPython.display import publish_display_data

from memlab._support.display import tag
from memlab._support.language import tr
from memlab.course.wording import words
from memlab.errors import InvalidInput

WIDTH = 8.0  # inches
SHARPNESS = 2  # pixels in the file for each pixel on the page
INK, GREY = "#1f2933", "#66707a"
# Okabe and Ito's colours, which stay apart for colour-blind readers, and two more.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#66707a", "#332288")
STYLE: Any = {
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
LEGEND = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 5, "borderaxespad": 0.2}  # above the axes
RECIPE = "memlab.figure"  # in an output's metadata: the call that drew it
_drawers: dict[str, Callable[..., "Figure"]] = {}
P = ParamSpec("P")


@dataclass(frozen=True, repr=False)
class Figure:
    """Shows as the picture, then `alt` as its caption: JupyterLab gives an output image no alt text."""

    png: bytes
    width: int
    alt: str
    recipe: str = ""

    def picture(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The data and the metadata of its output."""
        data = {"image/png": b64encode(self.png).decode("ascii"), "text/plain": repr(self)}
        recipe = {RECIPE: self.recipe} if self.recipe else {}
        return data, {"image/png": {"width": self.width, "alt": self.alt}, **recipe}

    def _ipython_display_(self) -> None:
        caption = str(tag("p", tag("em", words(self.alt)), "max-width:48em"))
        publish: Any = publish_display_data
        publish(*self.picture())
        publish({"text/html": caption, "text/plain": self.alt})

    def __repr__(self) -> str:
        return f"<Figure: {self.alt}>"


def redrawable(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """The figure keeps its arguments, so that a saved one can be drawn in another language with no kernel."""
    _drawers[draw.__name__] = draw

    @wraps(draw)
    def keeping(*args: P.args, **kwargs: P.kwargs) -> Figure:
        given: Any = [_reusable(each) for each in args]
        named: Any = {name: _reusable(each) for name, each in kwargs.items()}
        recipe = json.dumps(_plain([draw.__name__, given, named]), ensure_ascii=False)
        return replace(draw(*given, **named), recipe=recipe)

    return keeping


def _reusable(value: Any) -> Any:
    """An iterator would be used up by the recipe, and leave nothing to draw."""
    return list(value) if isinstance(value, Iterator) else value


def redraw(recipe: str) -> Figure:
    name, args, kwargs = json.loads(recipe, object_hook=lambda mapping: dict(mapping["pairs"]))
    return replace(_drawers[name](*args, **kwargs), recipe=recipe)


def _plain(value: Any) -> Any:
    """What JSON can hold. A mapping becomes pairs, since its keys may be numbers."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else round(float(value), 5)
    if isinstance(value, Mapping):
        pairs = [[str(key) if isinstance(key, tuple) else key, each] for key, each in value.items()]
        return {"pairs": _plain(pairs)}
    if isinstance(value, Iterable):
        return [_plain(each) for each in (sorted(value) if isinstance(value, set) else value)]
    return value.isoformat() if isinstance(value, date) else str(value)


@contextmanager
def drawing(height: float, width: float = WIDTH) -> Iterator[Any]:
    """Axes in the course's style. The reader's own matplotlib settings are neither used nor changed."""
    import matplotlib.figure
    import matplotlib.style

    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield matplotlib.figure.Figure((width, height), layout="constrained").subplots()


def finish(axes: Any, alt: str) -> Figure:
    """Translates the labels, and gives a legend to whatever was drawn with one."""
    from PIL import Image

    if not alt.strip():
        raise InvalidInput("A figure needs alt text: say what it shows.")
    axes.set(xlabel=tr(axes.get_xlabel()), ylabel=tr(axes.get_ylabel()))
    marks, names = axes.get_legend_handles_labels()
    if marks:
        axes.legend(marks, [tr(name) for name in names], **LEGEND)
    drawn, small = BytesIO(), BytesIO()
    axes.figure.savefig(drawn, format="png", dpi=90 * SHARPNESS, bbox_inches="tight", pad_inches=0.15)
    image = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    image.save(small, "png")
    return Figure(small.getvalue(), image.width // SHARPNESS, tr(alt))


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def wrapped(text: str, width: int, max_lines: int = 4) -> str:
    """A label in the language being shown. It keeps the line breaks that it has."""
    return "\n".join(fill(line, width, max_lines=max_lines, placeholder="…") for line in tr(text).split("\n"))
