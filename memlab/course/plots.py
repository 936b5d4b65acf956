"""Bars, lines and timelines from plain Python values. `alt` says what the figure shows, and is its caption."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from memlab._support.language import tr
from memlab.course.canvas import GREY, INK, Figure, colour, drawing, finish, redrawable, wrapped
from memlab.course.clock import instant
from memlab.errors import InvalidInput

When = str | datetime | float


@redrawable
def bars(
    values: Mapping[str, float | Mapping[str, float]], *, alt: str, unit: str = "", limit: float | None = None
) -> Figure:
    """One bar for each label. A dict in place of a number stacks its parts. `limit` draws a dashed line."""
    rows = [dict(each) if isinstance(each, Mapping) else {"": each} for each in values.values()]
    parts = list(dict.fromkeys(part for row in rows for part in row))
    with drawing(0.9 + 0.4 * len(rows)) as axes:
        ends = [0.0] * len(rows)
        for number, part in enumerate(parts):
            sizes = [row.get(part, 0) for row in rows]
            axes.barh(range(len(rows)), sizes, 0.62, ends, color=colour(number), label=part, ec="white")
            ends = [end + size for end, size in zip(ends, sizes, strict=True)]
        whole = all(float(end).is_integer() for end in ends)
        for row, end in enumerate(ends):
            label = f"{end:.0f}" if whole else f"{end:.2f}"  # a comma would be a decimal mark in Spanish
            axes.annotate(label, (max(end, 0), row), (4, 0), textcoords="offset points", va="center")
        if limit is not None:
            axes.axvline(limit, color=INK, linestyle="--", linewidth=1)
        axes.set_yticks(range(len(rows)), [wrapped(str(label), 44, 2) for label in values])
        axes.set(xlabel=unit, ylim=(max(len(rows), 1) - 0.5, -0.5))
        axes.set_xlim(right=1.1 * max(*ends, limit or 0, 0.01))
        axes.locator_params("x", integer=whole)
        return finish(axes, alt)


@redrawable
def lines(series: Mapping[str, Mapping[float, float]], *, alt: str, x: str = "", y: str = "") -> Figure:
    """One line for each label, through its `{x: y}` points."""
    with drawing(3.2, 7) as axes:
        for number, (label, points) in enumerate(series.items()):
            dashes, marker = ("-", "--", "-.", ":")[number % 4], "o" if len(points) < 15 else ""
            axes.plot([*points], [*points.values()], ls=dashes, marker=marker, c=colour(number), label=label)
        axes.set(xlabel=x, ylabel=y)
        axes.set_ylim(min(0, axes.dataLim.y0), 1.12 * axes.dataLim.y1 if axes.dataLim.y1 > 0 else None)
        if all(isinstance(each, int) for points in series.values() for each in points):
            axes.locator_params("x", integer=True)
        axes.grid(alpha=0.25)
        return finish(axes, alt)


@redrawable
def timeline(
    rows: Iterable[Sequence[Any]], *, alt: str, marks: Mapping[str, When] | None = None, unit: str = ""
) -> Figure:
    """Each row is `(label, when)` for a dot, or `(label, start, end)` or `(label, start, end, note)` for a span.

    Rows with the same label share a line. Times are all dates or all numbers. `marks` are dashed lines.
    """
    from matplotlib import dates

    rows = list(rows)
    if not rows:
        raise InvalidInput("A timeline needs at least one row.")
    labels = list(dict.fromkeys(row[0] for row in rows))
    notes = list(dict.fromkeys(row[3] for row in rows if len(row) > 3))
    with drawing(1.0 + 0.42 * len(labels)) as axes:
        axes.use_sticky_edges = False
        unlisted = set(notes)
        for label, start, *rest in rows:
            line, left = labels.index(label), _position(start)
            if not rest:
                axes.plot(left, line, "o", color=INK)
                continue
            note = rest[1] if len(rest) > 1 else None
            shade = colour(len(notes) if note is None else notes.index(note))
            name = note if note in unlisted else None
            axes.barh(line, _position(rest[0]) - left, 0.55, left, color=shade, ec=shade, label=name)
            unlisted.discard(note)
        for name, when in (marks or {}).items():
            axes.axvline(_position(when), color=GREY, linestyle="--", linewidth=1)
            axes.text(_position(when), -0.62, f" {tr(str(name))}", va="center", fontsize=9)
        if isinstance(rows[0][1], str | datetime):
            ticks: Any = dates
            axes.xaxis.set_major_locator(locator := ticks.AutoDateLocator(minticks=3, maxticks=9))
            axes.xaxis.set_major_formatter(names := ticks.ConciseDateFormatter(locator, show_offset=False))
            names.formats[1] = names.zero_formats[2] = tr("%b")  # Python names the months in English only
        axes.set_yticks(range(len(labels)), [wrapped(str(label), 36, 2) for label in labels])
        axes.set(xlabel=unit, ylim=(len(labels) - 0.5, -0.9 if marks else -0.5))
        return finish(axes, alt)


def _position(when: When) -> float:
    """Matplotlib counts dates in days since 1970."""
    return instant(when).timestamp() / 86_400 if isinstance(when, str | datetime) else when
