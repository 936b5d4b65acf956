"""The ranking explorer: change the weights and the half-life, and watch the order."""

from dataclasses import replace
from datetime import timedelta

import ipywidgets as widgets

from memlab._support.language import phrase, tr
from memlab.course.live import Live, grid, meter, note, row, text_box
from memlab.ranking import HALF_LIFE, Hit, recency
from memlab.store.user import UserMemory

POOL = 200  # how many of the store's hits are scored again
HALF_LIVES = sorted({1, 7, 30, 90, 180, 730, 1825, HALF_LIFE.days})
PARTS = ("score", "cosine", "words", "recency", "confidence")


def ranking_explorer(user: UserMemory, query: str, k: int = 6) -> Live:
    """The sliders start at memlab's own values. They reorder what the store's search let through."""
    box = text_box("Question", query)
    words, age, doubt = (
        widgets.FloatSlider(start, min=0, max=1, step=0.05, description=name)
        for name, start in ((tr("Words"), 0.5), (tr("Recency"), 0.2), (tr("Confidence"), 0.2))
    )
    lives = [(f"{days} d", days) for days in HALF_LIVES]
    half_life = widgets.SelectionSlider(options=lives, value=HALF_LIFE.days, description=tr("Half-life"))

    def scored(hit: Hit, w: float, r: float, c: float) -> Hit:
        """memlab's formula, with the sliders in place of its constants."""
        relevant = (1 - w) * max(hit.cosine, 0) + w * min(hit.words, 1)
        recent = recency(user.now() - hit.memory.date, timedelta(half_life.value))
        score = relevant * (1 - r + r * recent) * (1 - c + c * hit.confidence)
        return replace(hit, score=score, relevance=relevant, recency=recent)

    def render() -> str:
        if not box.value.strip():
            return note("Type a question and press Enter.")
        found, w, r, c = user.search(box.value, POOL), words.value, age.value, doubt.value
        hits = sorted((scored(hit, w, r, c) for hit in found), key=lambda hit: -hit.score)[:k]
        formula = note(
            f"score = ({1 - w:.2f} cosine + {w:.2f} words) × ({1 - r:.2f} + {r:.2f} recency)"
            f" × ({1 - c:.2f} + {c:.2f} confidence)"
        )
        dropped = note(f"Asked “{box.value}”. Dropped before these weights apply: {found.dropped}.")
        return formula + grid(["memory", *PARTS], map(_cells, hits), "Nothing matches.") + dropped

    return Live(phrase("Ranking explorer"), render, row(box), row(words, doubt), row(age, half_life))


def _cells(hit: Hit) -> list[str]:
    text = hit.memory.content + "".join(f" ({mark})" for mark in hit.memory.marks)
    return [text, *(meter(getattr(hit, part), getattr(hit, part)) for part in PARTS)]
