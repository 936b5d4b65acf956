"""A conversation: its messages, the recent window and the rolling summary. Messages are not memories."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime

from memlab._support import inputs
from memlab._support.display import Table
from memlab._support.inputs import Count, Ids, Label, Reason, Said, checked
from memlab._support.text import STOP_WORDS, fold
from memlab.errors import InvalidInput, ModelError, Refused, StorageError
from memlab.events import ERASURES, short_id
from memlab.policy import DAY
from memlab.schema import SUMMARY, Memory, Message
from memlab.store import mentions, recall, saving, turns
from memlab.store.access import Access
from memlab.store.arguments import Personal
from memlab.store.mentions import inspectable, is_retained, retained_until, visible
from memlab.store.periods import earliest
from memlab.store.screen import OFF_THE_RECORD, categories_of
from memlab.store.sql import Tx, links, log, memories, messages
from memlab.store.summaries import summarise

ROLES = ("user", "assistant", "tool", "human")
BLOCK = 20  # messages in one stored summary
LAG = 4  # a block is summarised this many messages later, once its memories have been saved
WINDOW = BLOCK + LAG  # so every message is either in the window or summarised


class Conversation:
    """One conversation of one user. Two users who use the same id have a conversation each."""

    def __init__(self, access: Access, id: str) -> None:
        self._access, self.id = access, inputs.label("The conversation id", id)

    def __len__(self) -> int:
        with self._access.reading("read") as tx:
            return messages.last_number(tx, self.id)

    def __bool__(self) -> bool:
        return True

    @checked
    def add(
        self,
        role: str,
        content: Said,
        used: Ids = (),
        *,
        at: datetime | None = None,
        sensitive: Personal = (),
    ) -> Message:
        """Store a message. `used` are the ids of the memories behind it, and `at` is when it was said, if not now.

        Secrets are masked. Other sensitive parts are encrypted if the person has consented, and masked if not.
        `sensitive` names special categories that the whole message is known to reveal.
        """
        access, role = self._access, inputs.choice("role", role, ROLES)
        at = inputs.moment("at", at, access.timezone)
        if at and at > access.now() + DAY:  # a day allows for a clock that is ahead
            raise InvalidInput("at is in the future. A message is dated when it was said.")
        with access.writing("write") as journal:
            tx, screen = journal.tx, journal.screen
            screen.check_place(self.id, access.scope, access.purpose)
            number = messages.last_number(tx, self.id) + 1
            id = short_id(access.user_id, self.id, number, journal.now.isoformat())
            found = memories.find(tx, id=used)
            answered = self._answered(tx, role, number)
            missing = set(used) - {memory.id for memory in found}
            if answered == "" or log.events(tx, memory_id=missing, kind=ERASURES):
                content = ""  # what it answers or rests on was erased while it was being written
            elif answered == OFF_THE_RECORD:
                content = OFF_THE_RECORD  # a reply would give away what it answers
            when, categories = at or journal.now, categories_of(found).union(sensitive)
            message = Message(id, self.id, number, role, content, when, access.scope, access.purpose)
            message = screen.message(message, categories) if content else message
            messages.add(tx, [message])
            links.add(tx, [(memory.id, "used", id) for memory in found])
        if number > LAG and (number - LAG) % BLOCK == 0:
            with suppress(ModelError, StorageError):  # the message is safe; `rebuild_summaries` can catch up
                self._summarise(number - LAG - BLOCK + 1)
        return access.vault.opened_message(message)

    def _answered(self, tx: Tx, role: str, number: int) -> str | None:
        """The stored text of the message that this one replies to, if it is a reply."""
        before = messages.numbered(tx, self.id, number - 1, number - 1) if role != "user" else []
        if not before:
            return None
        [last] = before
        awaits_a_reply = last.role in ("user", "tool") and is_retained(self._access, last)
        return last.content if awaits_a_reply or last.content else None

    @checked
    def link(self, message_id: Label, memory_ids: Ids, kind: str = "used") -> None:
        """Record that a message stated, used or asked about these memories, so that erasure reaches it."""
        access, kind = self._access, inputs.choice("kind", kind, links.MENTIONS)
        with access.writing("write") as journal:
            mentions.message(access, journal.tx, message_id)
            if reached := access.reached(memories.find(journal.tx, id=memory_ids)):
                mentions.tie(access, journal, reached, kind, message_id)

    @checked
    def protect(self, message_id: Label, categories: Personal) -> None:
        """A message reveals these special categories, which the word lists missed. Encrypt it, or else mask it."""
        with self._access.writing("write") as journal:
            mentions.message(self._access, journal.tx, message_id)
            mentions.protect(self._access, journal, message_id, set(categories))

    @checked
    def recent(self, count: Count = WINDOW) -> Table[Message]:
        """The last messages, word for word."""
        with self._access.reading("read") as tx:
            last = messages.last_number(tx, self.id)
            window = messages.numbered(tx, self.id, last - count + 1, last)
            return Table(visible(self._access, tx, window, current=True))

    @checked
    def elsewhere(self, count: Count = 6) -> Table[Message]:
        """The last messages of the user's other conversations, while they are fresh enough to offer."""
        with self._access.reading("read") as tx:
            since = self._access.now() - self._access.policy.offered_for
            return Table(visible(self._access, tx, messages.latest(tx, since, count, besides=self.id)))

    def summary(self) -> str:
        """A summary of the whole conversation, made now from what may be shown."""
        with self._access.reading("read") as tx:
            said = messages.numbered(tx, self.id, 1, messages.last_number(tx, self.id))
            return summarise(visible(self._access, tx, said), 1500, self._access.timezone)

    def latest_summary(self) -> list[Memory]:
        """The stored summary of the messages just before the window, if there is one."""
        with self._access.reading("read") as tx:
            blocks = (messages.last_number(tx, self.id) - LAG) // BLOCK
            stored = memories.unreplaced(tx, self._key((blocks - 1) * BLOCK + 1))
            return recall.admitted(self._access, tx, stored)

    def rebuild_summaries(self) -> list[Memory]:
        """Summarise the blocks that have no summary, such as after an erasure."""
        built = (self._summarise(first) for first in range(1, len(self) - WINDOW + 2, BLOCK))
        return [summary for summary in built if summary]

    def _summarise(self, first: int) -> Memory | None:
        """Summarise the block that starts at this message, and save the summary as an inferred memory.

        Messages that are tied to a memory are left out. The memory says the same, and it can be corrected.
        """
        access, key = self._access, self._key(first)
        with access.reading("write") as tx:
            said, exists = self._unremembered(tx, first), memories.find(tx, key=key, status="active")
        categories = categories_of(said)
        if exists or not (text := access.policy.mask(summarise(said, zone=access.timezone), keep=categories)):
            return None
        details = {"conversation": self.id, "messages": f"{first}-{first + BLOCK - 1}"}
        given = {"content": text, "type": SUMMARY, "source": "inferred", "key": key, "details": details}
        summary = access.candidate(given | {"sensitive": categories})
        lasts_until = earliest(*(retained_until(access, message) for message in said))  # it quotes them
        with suppress(Refused):
            [prepared] = saving.prepare(access, summary)
            with access.writing("write") as journal:
                if self._unremembered(journal.tx, first) == said:  # otherwise a message was erased meanwhile
                    memory = saving.admit(access, journal, prepared, at_most=lasts_until)
                    links.add(journal.tx, [(memory.id, "summarised", message.id) for message in said])
                    return access.result(journal.tx, memory)
        return None

    def _key(self, first: int) -> str:
        return f"summary_{short_id(self.id, first)}"

    def _unremembered(self, tx: Tx, first: int) -> list[Message]:
        said = visible(self._access, tx, messages.numbered(tx, self.id, first, first + BLOCK - 1))
        tied = {link.target for link in links.find(tx, target=[m.id for m in said], kind=links.MENTIONS)}
        return [message for message in said if message.id not in tied]


def check_owner(conversation: Conversation | None, user_id: str) -> None:
    """A mix-up in the host application must not put one person's messages in another's context."""
    ours = isinstance(conversation, Conversation) and conversation._access.user_id == user_id
    if conversation is not None and not ours:
        raise InvalidInput("conversation must come from the same user's .conversation(id).")


class Past:
    """A user's messages and episodes, in less detail as they age. Each method is a query: no data moves."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def offered(self) -> Table[Message]:
        """The last 7 days, word for word."""
        now = self._access.now()
        return Table(self._between(now - self._access.policy.offered_for, now))

    @checked
    def search(self, query: str, k: Count = 5, *, besides: Ids = ()) -> list[list[Message]]:
        """The turns of those days that bear on the query, best first, and then the latest two."""
        return turns.search(self._access, query, k, besides)

    def summarised(self) -> str:
        """From 7 to 30 days ago, as a summary."""
        now, policy = self._access.now(), self._access.policy
        said = self._between(now - policy.summarised_for, now - policy.offered_for)
        return summarise(said, 1500, self._access.timezone)

    def profile(self) -> str:
        """Everything older, as one line: how much there was, and the words that came up most."""
        old = self._between(None, self._access.now() - self._access.policy.summarised_for)
        if not old:
            return ""
        said = " ".join(message.content for message in old if message.role != "assistant")
        found = re.findall(r"\b[^\W\d_]{4,}\b", said.lower())
        topics = Counter(word for word in found if fold(word) not in STOP_WORDS)
        period = f"{self._access.date_of(old[0].created_at)} to {self._access.date_of(old[-1].created_at)}"
        words = ", ".join(word for word, _ in topics.most_common(8))
        return f"{len(old)} messages and episodes from {period}. Most frequent words: {words}."

    @checked
    def everything(self, reason: Reason) -> Table[Message]:
        """Every retained message, for inspection and never for a model. The reason goes in the log."""
        access = self._access
        with access.writing("inspect") as journal:
            journal.append("history_read", None, {}, {"reason": journal.screen.masked(reason)})
            retained = [message for message in messages.find(journal.tx) if is_retained(access, message)]
            return Table(inspectable(access, journal.tx, retained))

    def _between(self, after: datetime | None, until: datetime) -> list[Message]:
        with self._access.reading("read") as tx:
            said = visible(self._access, tx, messages.dated(tx, after, until))
        episodes = [
            _as_message(each)
            for each in recall.listing(self._access, types=["episode"])
            if (after is None or after < each.valid_from) and each.valid_from <= until and not each.sensitive
        ]
        return sorted([*said, *episodes], key=lambda message: message.created_at)


def _as_message(episode: Memory) -> Message:
    """An episode in the form of a message. Its marks go in the role, which a summary repeats with each sentence."""
    role = f"record (marked {', '.join(episode.marks)})" if episode.marks else "record"
    return Message(episode.id, "", 0, role, episode.content, episode.valid_from)
