"""The memory panel: all that is held on a person, and what they may do about it."""

import json
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets

from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.course.live import WAITING, Live, grid, labels, row, text_box
from memlab.course.wording import words
from memlab.errors import NotFound
from memlab.schema import Memory
from memlab.store.user import UserMemory

GONE = phrase("This memory is no longer in use, as its state shows. Only an active one can be changed.")


def memory_panel(user: UserMemory) -> "MemoryPanel":
    """Every version held, in any state. The buttons change the real store."""
    return MemoryPanel(user).follow_store()


class Card(widgets.VBox):  # type: ignore[misc]
    """The controls of one memory. They never act on another, however late a busy kernel hears of the click."""

    def __init__(self, panel: "MemoryPanel", memory: Memory) -> None:
        self.panel, self.user, self.memory = panel, panel.user, memory
        self._receipt = ""
        self.text = text_box("Text", memory.content)
        actions: dict[str, Any] = {
            phrase("Edit"): self._edit,
            phrase("Confirm"): self._confirm,
            phrase("Dispute"): self._dispute,
            phrase("Restrict"): self._restrict,
            phrase("Unrestrict"): self._unrestrict,
            phrase("Erase"): partial(self._ask, True),
        }
        self.buttons = {name: panel.button(name, partial(self._try, each)) for name, each in actions.items()}
        self.yes = panel.button("Erase for good", self._erase, button_style="danger")
        asked = tr("Erase “{text}”, its earlier versions and what came from it?").format(text=memory.content)
        question = widgets.HTML(tag("b", asked))
        self.question = row(question, self.yes, panel.button("Keep it", partial(self._ask, False)))
        super().__init__([row(self.text), row(*self.buttons.values()), self.question])
        self._ask(False)

    def show(self, memory: Memory) -> None:
        """Two buttons and no toggle, so that a double click does not undo itself."""
        restricted = memory.id in memory.restricted_by
        self.buttons["Restrict"].disabled, self.buttons["Unrestrict"].disabled = restricted, not restricted

    def _ask(self, asking: bool) -> None:
        self.question.layout.display = None if asking else "none"

    def _try(self, action: Callable[[], str | None]) -> str | None:
        try:
            return action()
        except NotFound:
            return tr(GONE)

    def _edit(self) -> str:
        edited = self.user.update(self.memory.id, self.text.value)
        self.text.value = self.memory.content
        self.panel.refresh()
        self.panel.choice.value = edited.id
        return tr("Same text, so confirmed." if edited.outcome == "confirmed" else "Saved as a new version.")

    def _confirm(self) -> str:
        self.user.confirm(self.memory.id)
        return tr("Confirmed: it counts as checked today.")

    def _dispute(self) -> str:
        self.user.dispute(self.memory.id)
        return tr("Disputed: it is marked wherever it appears.")

    def _restrict(self) -> str:
        self.user.restrict(self.memory.id)
        return tr("Restricted: it is kept, but never recalled.")

    def _unrestrict(self) -> str:
        if self.user.unrestrict(self.memory.id).restricted_by:
            return tr("It stays restricted, because it was derived from a memory that is restricted.")
        return tr("The restriction is lifted.")

    def _erase(self) -> str:
        """A second click, which a busy kernel hears late, gets the receipt of the first."""
        self._ask(False)
        if self.memory.id in self.panel.held:
            receipt = self.user.forget(self.memory.id)
            said = [tr(f"Memories erased: {len(receipt.erased)}. Messages blanked: {receipt.messages}.")]
            said += [tr(f"Kept under legal hold: {len(receipt.held)}.")] if receipt.held else []
            said += [tr("Some bytes remain until the database is free.")] if receipt.pending else []
            self._receipt = " ".join(said)
        return self._receipt


class MemoryPanel(Live):
    def __init__(self, user: UserMemory) -> None:
        self.user = user
        self.held: dict[str, Memory] = {}
        # An erased memory keeps its place, because the browser reports a choice by place, and may do so late.
        self._places: dict[str, int] = {}
        self.cards: dict[str, Card] = {}  # each is made when its memory is first chosen
        self.choice = widgets.Dropdown(description=tr("Memory"), layout={"flex": "1", "width": "auto"})
        self.choice.observe(self._on_choice, "value")
        self.stack, self._styles = widgets.VBox(), widgets.HTML(layout={"display": "none"})
        self.waiting = widgets.Label(tr(WAITING)).add_class("waiting")
        self.download = widgets.HTML()
        self._class = f"panel-{self.choice.model_id}"
        common = row(self.button("Export", self._export), self.button("Refresh", self.refresh), self.download)
        below = [row(self.choice), self._styles, self.stack, common]
        super().__init__(phrase("What do you know about me?"), self._table, below=below)
        self.add_class(self._class)

    def _table(self) -> str:
        now, rows = self.user.now(), []
        for m in sorted(self.held.values(), key=lambda m: self._places[m.id]):
            lapsed = m.is_active and m.expires_at is not None and m.expires_at <= now
            state = labels("expired" if lapsed else m.state, *m.marks)
            days = (m.verified_at, m.expires_at or words("never"))
            dates = [tag("span", day, "white-space:nowrap") for day in days]
            about = [labels(m.type), labels(m.source), m.scope or words("anywhere"), state]
            rows.append([self._places[m.id], m.content, *about, *dates])
        header = ["", "memory", "type", "source", "scope", "state", "last checked", "expires"]
        return grid(header, rows, "No memories are held.")

    def refresh(self) -> None:
        held, chosen = {memory.id: memory for memory in self.user.inspect()}, self.choice.value
        if held != self.held:
            self.held = held
            self.download.value = ""  # an earlier export is out of date, and would outlive an erasure
            for id in held:
                self._places.setdefault(id, len(self._places) + 1)
            texts = {id: held[id].content[:90] if id in held else tr("(erased)") for id in self._places}
            self.choice.options = [(f"{self._places[id]}. {text}", id) for id, text in texts.items()]
            self.choice.value = chosen or next(iter(held))
        self._show_card()
        super().refresh()

    def _on_choice(self, change: Any) -> None:
        self._show_card()
        # A new menu may have reset the browser's choice while that choice was on its way here.
        self.choice.send_state("index")

    def _show_card(self) -> None:
        chosen = self.choice.value
        self.cards = {id: card for id, card in self.cards.items() if id in self.held}
        if chosen in self.held and chosen not in self.cards:
            self.cards[chosen] = Card(self, self.held[chosen]).add_class(f"card-{self._places[chosen]}")
        for id, card in self.cards.items():
            card.show(self.held[id])
        self._styles.value = tag("style", self._only_the_chosen_card())
        self.stack.children = [self.waiting, *self.cards.values()] if self.held else []

    def _only_the_chosen_card(self) -> str:
        """CSS, which needs no kernel, so the controls on screen always belong to the memory in the menu."""
        rules = []
        for id, place in self._places.items():
            is_chosen = f":has(option:nth-child({place}):checked)"
            if id in self.cards or id not in self.held:
                rules.append(f".{self._class}:not({is_chosen}) .card-{place}")
                rules.append(f".{self._class}{is_chosen} .waiting")
        return ", ".join(rules) + " {display: none}"

    def _export(self) -> str:
        self.refresh()
        text = json.dumps(self.user.export(), ensure_ascii=False, indent=2)
        address = "data:application/json;base64," + b64encode(text.encode("utf-8")).decode("ascii")
        style = "text-decoration:underline;margin-left:8px"
        label = tr("Download memories.json")
        self.download.value = tag("a", label, style, href=address, download="memories.json")
        return tr("The export holds the memories, messages, tasks and log.")
