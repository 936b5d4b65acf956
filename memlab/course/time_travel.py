"""The time slider: walk along a user's log, and see what was known at each point."""

from datetime import datetime

import ipywidgets as widgets

from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.course.clock import instant
from memlab.course.live import Live, grid, labels, note, row
from memlab.course.wording import words
from memlab.store.user import UserMemory


def time_slider(user: UserMemory, start: str | datetime | None = None) -> Live:
    """It stops at each instant when something was logged, and begins at `start`, or now."""
    chosen = user.now() if start is None else instant(start)
    instants = sorted({chosen, user.now(), *(event.at for event in user.events())})
    stops = [(f"{each:%Y-%m-%d %H:%M}", each) for each in instants]
    look = {"description": tr("As of"), "layout": {"width": "95%"}, "readout": False}
    when = widgets.SelectionSlider(options=stops, value=chosen, **look)
    slider = Live(phrase("What was known, and when"), lambda: _known(user, when.value), row(when))
    return slider.follow_store()


def _known(user: UserMemory, when: datetime) -> str:
    known = [[m.content, labels(m.source, *m.marks), labels(m.actor), m.created_at] for m in user.as_of(when)]
    texts = {None: ""} | {memory.id: memory.content for memory in user.inspect()}
    events = user.events()
    past = [event for event in events if event.at <= when]
    latest = [
        [e.seq, e.at, labels(e.actor), labels(e.kind), texts.get(e.memory_id, words("(erased)"))]
        for e in past[-5:]
    ]
    return (
        tag("p", [words("Active on"), " ", tag("b", f"{when:%Y-%m-%d %H:%M}")], "margin:6px 0")
        + grid(["memory", "source", "saved by", "since"], known, "Nothing was known.")
        + note(f"The log had {len(past)} of its {len(events)} events. The latest:")
        + grid(["seq", "date", "actor", "event", "memory"], latest, "None yet.")
    )
