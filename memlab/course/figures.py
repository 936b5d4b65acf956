"""The figures that draw memlab's own things. Each writes its alt text from its data, unless it is given one."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from memlab._support.language import phrase, tr
from memlab.context import Context
from memlab.course import diagrams
from memlab.course.canvas import GREY, INK, Figure, colour, drawing, finish, redrawable, wrapped
from memlab.course.plots import bars, lines, timeline
from memlab.embedding import Embedder, embed
from memlab.errors import InvalidInput
from memlab.policy import Policy
from memlab.ranking import recency
from memlab.schema import Memory

Box = tuple[str, str] | None  # a memory's text and, unless it is active, its state; nothing if it is erased


def decay_curves(half_lives: Sequence[int] = (30, 180, 365), days: int = 730, *, alt: str = "") -> Figure:
    """Recency against age, for half-lives in days."""
    ages = np.linspace(0, days, 200).tolist()
    curves = {
        phrase(f"half-life {life} days"): {age: recency(timedelta(age), timedelta(life)) for age in ages}
        for life in half_lives
    }
    last = {life: recency(timedelta(days), timedelta(life)) for life in half_lives}
    ends = "; ".join(phrase(f"{value:.2f} with a half-life of {life} days") for life, value in last.items())
    alt = alt or f"Recency falls from 1 as a memory ages. After {days} days it is {ends}."
    return lines(curves, alt=alt, x="age in days", y="recency")


def embedding_plane(groups: Mapping[str, Sequence[str]], embedder: Embedder, *, alt: str = "") -> Figure:
    """Texts, coloured by group, on the two directions along which their vectors differ most."""
    texts = [text for group in groups.values() for text in group]
    if len(texts) < 3:
        raise InvalidInput("A plane needs at least three texts.")
    vectors = embed(embedder, texts)
    left, spread, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points = left[:, :2] * spread[:2]
    points *= np.where(points[0] > 0, -1, 1)  # the signs are arbitrary: put the first text at the bottom left
    kept = (spread[:2] ** 2).sum() / max((spread**2).sum(), 1e-12)
    said = phrase(
        f"{len(texts)} texts as points; similar texts lie close together. "
        f"The plane keeps {kept:.0%} of the variation in their vectors."
    )
    return _plane(groups, points, alt or said)


@redrawable
def _plane(groups: Mapping[str, Sequence[str]], points: Any, alt: str) -> Figure:
    texts, points = [text for group in groups.values() for text in group], np.asarray(points)
    with drawing(3.6, 4) as axes:
        axes.figure.set_layout_engine("none")
        first = 0
        for number, (name, group) in enumerate(groups.items()):
            own, first = points[first : first + len(group)], first + len(group)
            axes.scatter(*own.T, 55, colour(number), marker="os^Dv"[number % 5], label=name)
        axes.set(xticks=[], yticks=[], facecolor="#f1f4f7")
        axes.spines[:].set_visible(False)
        _label_points(axes, texts, points)
        return finish(axes, alt)


def _label_points(axes: Any, texts: Sequence[str], points: Any) -> None:
    """Labels stand in the margins, clear of the points, and move up until they clear each other."""
    (left, _), (right, _) = points.min(axis=0), points.max(axis=0)
    margin, gap = 0.08 * (right - left), 0.08 * np.ptp(points[:, 1])
    floor = {True: -np.inf, False: -np.inf}
    for row in np.argsort(points[:, 1]):
        x, y = points[row]
        on_left = bool(x < (left + right) / 2)
        floor[on_left] = height = max(y, floor[on_left] + gap)
        spot = (left - margin if on_left else right + margin, height)
        tie = {"arrowstyle": "-", "color": GREY, "lw": 0.5, "relpos": (int(on_left), 0.5), "shrinkB": 4}
        place = {"ha": "right" if on_left else "left", "va": "center"}
        axes.annotate(wrapped(texts[row], 40, 1), (x, y), spot, size=9, arrowprops=tie, **place)


def version_timeline(versions: Sequence[Memory], now: datetime, *, alt: str = "") -> Figure:
    """When each version was current. Give it `user.history(id)`."""
    successors = {memory.replaces: memory.created_at for memory in versions}
    rows, said = [], []
    for memory in versions:
        ended = now if memory.status == "active" else successors.get(memory.id, memory.updated_at)
        end = min(ended, memory.expires_at or now)
        rows.append((memory.content, memory.created_at, end, phrase("current")))
        text, start = memory.content, f"{memory.created_at:%Y-%m-%d}"
        if end < now:
            rows.append((text, end, now, phrase("kept as history")))
            said.append(phrase(f"“{text}” is current from {start} to {end:%Y-%m-%d}."))
        else:
            said.append(phrase(f"“{text}” is current from {start} until now."))
    return timeline(rows, alt=alt or "\n".join(said), marks={"now": now})


def derivation_graph(
    before: Sequence[Memory], after: Sequence[Memory] | None = None, *, alt: str = ""
) -> Figure:
    """What derives from what. Give it `user.inspect()` from before an erasure and, to compare, from after."""
    if not before:
        raise InvalidInput("There are no memories to draw.")
    ids = [memory.id for memory in before]
    links = [(parent, "", m.id) for m in before for parent in m.derived_from if parent in ids]
    links += [(m.replaces, phrase("replaced by"), m.id) for m in before if m.replaces and m.replaces in ids]
    edges = [(str(ids.index(start)), label, str(ids.index(end))) for start, label, end in links]
    moments = {"": before} if after is None else {phrase("Before"): before, phrase("After"): after}
    panels = {}
    for title, memories in moments.items():
        held = {m.id: (" ".join(m.content.split()), "" if m.is_active else m.state) for m in memories}
        panels[title] = [held.get(id) for id in ids]
    said = phrase(f"{len(before)} memories, with an arrow from each to what came from it.")
    if after is not None:
        erased = len(set(ids) - {memory.id for memory in after})
        said += "\n" + phrase(f"Afterwards, {erased} of them are erased.")
    return _derivations(panels, edges, alt or said)


@redrawable
def _derivations(panels: Mapping[str, Sequence[Box]], edges: Sequence[diagrams.Edge], alt: str) -> Figure:
    """The edges name each box by its position in a panel."""
    places = diagrams.layout([str(n) for n in range(max(map(len, panels.values())))], edges)
    columns, rows = diagrams.extent(places)
    spots, arrows, texts, styles = {}, [], {}, {}
    for number, (title, boxes) in enumerate(panels.items()):
        for id, (x, y) in places.items():
            spots[title + id] = (x, y + number * (rows + 0.4))
            texts[title + id], styles[title + id] = _box(boxes[int(id)])
        arrows += [(title + start, label, title + end) for start, label, end in edges]
    with drawing(diagrams.ROW * diagrams.extent(spots)[1], 2.8 * columns) as axes:
        diagrams.draw_graph(axes, spots, arrows, texts, styles)
        for number, title in enumerate(panels):
            axes.text(-0.55, number * (rows + 0.4), tr(title), weight="bold", ha="right", va="center")
        if len(panels) > 1:
            axes.axhline((rows + 0.4) / 2, color=INK, linewidth=0.5)
        return finish(axes, alt)


def _box(box: Box) -> tuple[str, Mapping[str, Any]]:
    if box is None:
        return tr("erased"), diagrams.FADED
    text, state = wrapped(box[0], 24, 3), box[1]
    return (f"{text}\n({tr(state)})", diagrams.FADED) if state else (text, diagrams.PLAIN)


def tiers(policy: Policy | None = None, *, alt: str = "") -> Figure:
    """How much of a message is shown at each age."""
    policy = policy or Policy()
    offered, summarised = policy.offered_for.days, policy.summarised_for.days
    kept = policy.message_retention
    end = kept.days if kept else 3 * summarised
    rows = [
        ("This conversation: word for word", 0),
        ("Offered without asking", 0, offered, "messages and episodes"),
        ("Summarised on request", offered, summarised, "messages and episodes"),
        ("Folded into a short profile", summarised, max(end, summarised), "messages and episodes"),
        ("Recalled at any age", 0, max(end, summarised) * 1.25, "standing memories"),
    ]
    said = (
        f"Messages are offered for {offered} days, summarised up to {summarised}, and then folded into a "
        "profile. Standing memories, such as preferences, are recalled at any age."
    )
    return timeline(rows, alt=alt or said, marks={"messages go": end} if kept else {}, unit="age in days")


def context_make_up(contexts: Context | Mapping[str, Context], *, alt: str = "") -> Figure:
    """Where the tokens of a context go. A dict of named contexts gives one bar each."""
    named = {"context": contexts} if isinstance(contexts, Context) else contexts
    budgets = {context.budget for context in named.values()}
    said = "\n".join(
        f"{name[:1].upper() + name[1:]}: {context.tokens} of {context.budget} tokens "
        f"({', '.join(f'{part} {tokens}' for part, tokens in context.make_up.items())})."
        for name, context in named.items()
    )
    limit = budgets.pop() if len(budgets) == 1 else None
    unit = "tokens" if limit is None else "tokens (the dashed line is the budget)"
    return bars({name: each.make_up for name, each in named.items()}, alt=alt or said, unit=unit, limit=limit)
