"""A change that needs the person's yes: how it is asked, kept until their next message, and settled.

Code writes the question and reads the answer. A model must never be able to give the yes.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from memlab._support.text import fold
from memlab.errors import NotFound, Refused
from memlab.events import short_id
from memlab.llm.claims import Claim, Refusal, candidate, write
from memlab.llm.interface import Json
from memlab.llm.speech import say, withdraws_consent, yes_or_no
from memlab.schema import Memory, Message, jsonable
from memlab.sensitive import PERSONAL
from memlab.store.conversation import Conversation
from memlab.store.erasure import Receipt
from memlab.store.gathering import erasable
from memlab.store.user import UserMemory


@dataclass(frozen=True)
class Proposal:
    """A change that waits for the person's yes. To decline it, do nothing."""

    user: UserMemory = field(repr=False, compare=False)
    claim: Claim
    language: str = "en"
    consent: tuple[str, ...] = ()  # the special categories that a yes gives consent for

    @property
    def memory(self) -> Memory | None:
        return self.claim.old

    @property
    def content(self) -> str | None:
        return self.claim.content

    @property
    def kind(self) -> str:
        if self.content is None:
            return "erase" if self.memory else "erase_all"
        return "consent" if self.consent else "replace"

    @property
    def question(self) -> str:
        texts = {"old": f"“{self.memory and self.memory.content}”", "new": f"“{self.content}”"}
        if not self.consent:
            return say(self.language, self.kind, **texts)
        names = ", ".join(say(self.language, category) for category in self.consent)
        limit = self.user.policy.decide(candidate(self.claim)).retention
        days = (limit or self.user.policy.consented_retention).days
        asked = say(self.language, "consent", **texts, categories=names, days=days)
        return f"{say(self.language, 'replace', **texts)} {asked}" if self.memory else asked

    def approve(self) -> Memory | Receipt:
        """Call this once the person agrees. It raises `NotFound` if the memory has changed since they were asked."""
        old = self.memory and erasable(self.user, self.memory.id)
        if self.content is None:
            asked_in = self.claim.fields.get("message_id")
            return self.user.forget(old.id, asked_in=asked_in) if old else self.user.forget_all()
        for category in self.consent:
            self.user.consent(category)
        return write(self.user, self.claim)


@dataclass(frozen=True)
class Heard:
    """What a message did to the memory, and what code has to say about that."""

    text: str = ""
    saved: Sequence[Memory] = ()
    erased: list[str] = field(default_factory=list)
    pending: Sequence[Proposal] = ()
    refused: list[Refusal] = field(default_factory=list)
    sensitive: Collection[str] = ()  # the special categories that it reveals
    error: str | None = None
    is_all: bool = False  # nothing is left for a model to answer


class Questions:
    """The open question of one conversation. It is task state, so another process can take the answer."""

    def __init__(self, user: UserMemory, conversation: Conversation) -> None:
        self.user, self.conversation = user, conversation
        self.id = f"proposals_{short_id(conversation.id)}"

    def ask(self, pending: Sequence[Proposal]) -> str:
        """Keep the proposals, and return the question that ends the reply."""
        uses = [each.memory.id for each in pending if each.memory]
        self.user.tasks.save(self.id, {"proposals": [*map(self._stored, pending)]}, uses=uses)
        return "\n".join(each.question for each in _first_kind(pending))

    def settle(self, message: Message, text: str) -> Heard | None:
        """Act on a plain yes or no. Any other message drops the question, and gets None."""
        if not (task := self.user.tasks.get(self.id)):
            return None
        self.user.tasks.remove(self.id)
        stored = task.state["proposals"]
        language, erasing = stored[0]["language"], stored[0]["content"] is None
        try:
            pending = [*map(self._restored, stored)]
        except NotFound:  # a memory has changed since the question
            pending = []
        asked = _first_kind(pending)
        about = " ".join(
            f"{each.content or ''} {each.memory.content if each.memory else ''}" for each in asked
        )
        if (agreed := yes_or_no(text, about, erasing)) is None:
            return None
        if not asked:
            return Heard(say(language, "outdated"), is_all=True)
        self.conversation.link(message.id, [each.memory.id for each in asked if each.memory], "asked")
        done = _approve_all(asked) if agreed else Heard(say(language, "unchanged"))
        gone = {*done.erased, *(memory.replaces for memory in done.saved)}
        rest = [each for each in pending if each not in asked]
        rest = [each for each in rest if not each.memory or each.memory.id not in gone]
        return replace(done, pending=[] if agreed and asked[0].kind == "erase_all" else rest, is_all=True)

    def _stored(self, proposal: Proposal) -> Json:
        """Sensitive words wait encrypted, and go with the question."""
        content: Any = proposal.content
        if content and self.user.policy.decide(candidate(proposal.claim)).categories:
            content = self.user.tasks.seal(content)
        return {
            "memory": proposal.memory and proposal.memory.id,
            "content": content,
            "fields": jsonable(dict(proposal.claim.fields)),
            "language": proposal.language,
            "consent": proposal.consent,
        }

    def _restored(self, stored: Json) -> Proposal:
        content, fields = stored["content"], stored["fields"]
        if fields.get("valid_from"):
            fields = fields | {"valid_from": datetime.fromisoformat(fields["valid_from"])}
        old = stored["memory"] and erasable(self.user, stored["memory"])
        claim = Claim(self.user.tasks.unseal(content) if isinstance(content, list) else content, old, fields)
        return Proposal(self.user, claim, stored["language"], tuple(stored["consent"]))


def withdrawal(user: UserMemory, text: str, language: str) -> Heard | None:
    """If the text withdraws consent, withdraw it: for the categories that it names, or else for all."""
    if not withdraws_consent(text):
        return None
    if not user.can("consent"):
        return Heard(say(language, "failed"), is_all=True)
    named = [category for category in PERSONAL if fold(say(language, category)) in fold(text)]
    receipts = [user.withdraw_consent(category) for category in named or sorted(user.consents())]
    outcome = "held" if any(receipt.held for receipt in receipts) else "withdrawn"
    erased = [id for receipt in receipts for id in receipt.erased]
    return Heard(say(language, outcome), erased=erased, is_all=True)


def _approve_all(asked: Sequence[Proposal]) -> Heard:
    outcomes, saved, erased = [], [], []
    for proposal in asked:
        try:
            done = proposal.approve()
        except (NotFound, Refused) as error:
            outcomes.append("failed" if isinstance(error, Refused) else "outdated")
            continue
        if isinstance(done, Receipt):
            outcomes.append("held" if done.held else "erased")
            erased += done.erased
        else:
            outcomes.append("consented" if proposal.consent else "replaced")
            saved.append(done)
    return Heard(" ".join(say(asked[0].language, each) for each in dict.fromkeys(outcomes)), saved, erased)


def _first_kind(pending: Sequence[Proposal]) -> list[Proposal]:
    """One yes never covers two kinds of change."""
    return [each for each in pending if each.kind == pending[0].kind]
