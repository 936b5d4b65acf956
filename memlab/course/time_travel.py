"""The time slider: walk along a user's log, and see what was known at each point."""

from datetime import datetime

import ipywidgets as widgets

from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.course.clock import instant
from memlab.course.live import Live, grid, labels, note, row
from memlab.course.wording import words
from memlab.store.user import UserMemory


class TimeSlider(Live):
    title = phrase("What was known, and when")
    follows_store = True

    def __init__(self, user: UserMemory, start: str | datetime | None) -> None:
        self.user = user
        chosen = user.now() if start is None else instant(start)
        instants = sorted({chosen, user.now(), *(event.at for event in user.events())})
        self.when = widgets.SelectionSlider(
            options=[(f"{each:%Y-%m-%d %H:%M}", each) for each in instants],
            value=chosen,
            description=tr("As of"),
            readout=False,
            layout=widgets.Layout(width="95%"),
        )
        self.watch(self.when)
        super().__init__([row(self.when)])

    def render(self) -> str:
        when, events = self.when.value, self.user.events()
        known = [
            [memory.content, labels(memory.source, *memory.marks), labels(memory.actor), memory.created_at]
            for memory in self.user.as_of(when)
        ]
        texts = {None: ""} | {memory.id: memory.content for memory in self.user.inspect()}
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


def time_slider(user: UserMemory, start: str | datetime | None = None) -> TimeSlider:
    """It stops at each instant when something was logged, and begins at `start`, or now."""
    return TimeSlider(user, start)
