"""A chat with the assistant, and what it remembers beside it."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any

import ipywidgets as widgets

import memlab
from memlab._support.display import tag
from memlab._support.language import phrase, tr
from memlab.course.live import WAITING, Live, bubble, grid, labels, note, row
from memlab.course.wording import words
from memlab.errors import InvalidInput
from memlab.schema import SUMMARY
from memlab.store.user import UserMemory

# While the kernel is busy, a browser keeps only the latest value of a widget. So it adds each message to a hidden
# outbox, as a line that starts with an id. It also empties the box itself, so no reply can wipe what is being typed.
SEND = """
const chat = this.closest('.memlab-chat'), box = chat.querySelector('input'), outbox = chat.querySelector('textarea');
if (box.value.trim()) {
    outbox.value += Math.random() + ' ' + box.value + '\\n';
    outbox.dispatchEvent(new Event('input', {bubbles: true}));
    box.value = '';
    chat.querySelector('[role=status]').textContent = box.dataset.waiting;
}"""


def chat(user: UserMemory, *opening: str, session: str = "chat", **options: Any) -> "Chat":
    """`opening` messages are sent at once. `options`, such as `model=`, go to `memlab.Assistant`."""
    return Chat(user, opening, session, options).follow_store()


class Chat(Live):
    def __init__(
        self, user: UserMemory, opening: Sequence[str], session: str, options: dict[str, Any]
    ) -> None:
        self.user, self._first_session, self._options = user, session, options
        self._open(session)
        for text in opening:
            self._say(text)
        self._heard: set[str] = set()  # ids, since the browser sends a line again until the outbox is emptied
        self.outbox = widgets.Textarea(layout=widgets.Layout(display="none"))
        self.outbox.observe(self._receive, "value")
        self.new = self.button("New conversation", self._restart)
        below = [row(_message_box(), self.new), self.outbox]
        super().__init__(phrase("Chat with the training adviser"), self._sides, below=below)
        self.add_class("memlab-chat")

    def _open(self, session: str) -> None:
        self.assistant = memlab.Assistant(self.user, session=session, **self._options)
        self._used: set[str] = set()

    def _say(self, text: str) -> None:
        self._used = {memory.id for memory in self.assistant.say(text).memories}

    def _receive(self, change: Any) -> None:
        for line in filter(None, change.new.split("\n")):
            id, _, text = line.partition(" ")
            if id not in self._heard:
                self._heard.add(id)
                self.run(partial(self._answer, text))
        self.outbox.value = ""

    def _answer(self, text: str) -> str:
        """A message that is refused, for its length, is handed back, since the box no longer holds it."""
        try:
            self._say(text)
        except InvalidInput as error:
            return tr(f"{error} Not sent: “{self.user.policy.mask(text)}”")
        return ""

    def _restart(self) -> str:
        sessions = (f"{self._first_session}-{number}" for number in count(2))
        self._open(next(each for each in sessions if not len(self.user.conversation(each))))
        return tr("A new conversation. The memories stay.")

    def _sides(self) -> str:
        """The messages are read back from the store, so what is masked or erased there is not shown here."""
        said = [
            bubble(message["role"], message["content"] or tr("(erased)"), message["role"] == "user")
            for message in self.user.export()["messages"]  # all of them, unlike what a model may see
            if message["conversation_id"] == self.assistant.session and message["role"] != "tool"
        ]
        scroller = "display:flex;flex-direction:column-reverse;max-height:30em;overflow:auto;flex:3 1 20em"
        rows = [
            [m.content, labels(m.type, *m.marks), words("yes") if m.id in self._used else ""]
            for m in self.user.list()
            if m.type != SUMMARY
        ]
        memory = grid(["memory", "type", "behind the last reply"], rows, "Nothing is remembered yet.")
        sides = [
            tag("div", tag("div", said or words("No messages yet."), "margin-bottom:auto"), scroller),
            tag("div", memory, "flex:2 1 16em"),
        ]
        return self._who_replies() + tag("div", sides, "display:flex;flex-wrap:wrap;gap:16px")

    def _who_replies(self) -> str:
        if model := self.assistant.model:
            return note(f"The adviser's language model is {getattr(model, 'label', model.name)}.")
        return note("This adviser follows rules. It is not a language model.")


def _message_box() -> Any:
    hint = tr("Write in English or Spanish, then press Enter")
    attributes = {"placeholder": hint, "aria-label": hint, "data-waiting": tr(WAITING)}
    on_enter = f"if (event.key === 'Enter' && !event.isComposing) {{{SEND}}}"
    box = tag("input", "", type="text", onkeydown=on_enter, **attributes)
    send = tag("button", tr("Send"), "margin-left:4px;flex:none", class_="jupyter-button", onclick=SEND)
    both = tag("div", [box, send], "display:flex;width:100%", class_="widget-text")
    return widgets.HTML(both, layout=widgets.Layout(flex="1 1 20em"))
