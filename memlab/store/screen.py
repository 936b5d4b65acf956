"""The one screen for text on its way to disk. A secret is never stored, and sensitive text is never stored in clear.

Text is sensitive if the policy recognises it, or if it repeats one of the person's encrypted memories. What
happens to it depends on where it is going:

    a memory                               encrypted with consent, and otherwise refused (see saving.py)
    a message                              encrypted with consent, and otherwise masked
    task state, a reason, a usage record   masked
    a label, such as an id or a scope      refused, since a masked label would name something else
    a model                                sent, with only the secrets masked
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from memlab._support import inputs
from memlab.errors import Refused
from memlab.policy import Policy, exposed_by, says
from memlab.schema import Memory, Message
from memlab.sensitive import Finding, find_answers, mask
from memlab.sensitive.in_json import mask_json, mask_json_text
from memlab.store.quotes import Quotes
from memlab.store.sql import Tx, log, memories, messages
from memlab.store.vault import Vault

OFF_THE_RECORD = "[off the record]"  # stored in place of a message that the person asked not to have kept
LOOK_BACK = 4  # how many messages are searched for the question that a person answers


class Screen:
    """A screen lasts for one transaction."""

    def __init__(self, policy: Policy, vault: Vault, tx: Tx) -> None:
        self._policy, self._vault, self._tx = policy, vault, tx

    @cached_property
    def encrypted_texts(self) -> Quotes:
        quotes, vault = Quotes(), self._vault
        for memory in memories.encrypted(self._tx) if vault.has_key else ():
            quotes.add(vault.opened(memory).content, memory)
        return quotes

    def repeated(self, text: str) -> set[str]:
        """The categories of the encrypted memories that this text repeats."""
        return categories_of(self.encrypted_texts.found_in(text))

    def masked(self, value: Any) -> Any:
        """A text, or any JSON value, without its sensitive parts."""
        return mask_json(value, self._findings)

    def _findings(self, text: str) -> list[Finding]:
        whole = [Finding(category, 0, len(text)) for category in sorted(self.repeated(text))]
        return whole or self._policy.findings(text)

    def check_labels(self, labels: Iterable[str]) -> None:
        for label in labels:
            if found := self.repeated(label) | {each.category for each in exposed_by(label, self._policy)}:
                why = f"an id or a label is sensitive ({min(found)}), and is stored unencrypted"
                raise Refused(f"Not saved: {why}.")

    def check_place(self, id: str, scope: Mapping[str, str], purpose: str | None) -> None:
        """A message or a task is stored with its id, and with the scope and purpose that it was written for."""
        pairs = [f"{name}: {value}" for name, value in scope.items()]
        self.check_labels([id, *pairs, purpose] if purpose else [id, *pairs])

    def message(self, message: Message, categories: Collection[str] = ()) -> Message:
        """The message as it may be stored. `categories` are those of the memories that it draws on."""
        policy, vault = self._policy, self._vault
        if message.role == "user" and says(policy.off_the_record, message.content):
            return replace(message, content=OFF_THE_RECORD)
        text = mask_json_text(message.content, _secrets_for(policy))
        answers = find_answers(self._asked_before(message), text) if message.role == "user" else []
        watched = (*policy.refuse, *policy.need_consent)
        findings = [*policy.findings(text), *(each for each in answers if each.category in watched)]
        throughout = {*categories, *self.repeated(text)}  # these could be in any part of the text
        found = throughout | {each.category for each in findings}
        consented = log.consents(self._tx) - set(policy.refuse) if found and vault.has_key else set()
        if throughout - consented:
            return replace(message, content=f"[{min(throughout - consented)}]", sensitive=())
        kept = tuple(sorted(found & consented))
        text = mask(text, [each for each in findings if each.category not in kept])
        stored = vault.seal_text(self._tx, text, message.id) if kept else text
        return replace(message, content=stored, sensitive=kept)

    def _asked_before(self, message: Message) -> str:
        first, last = message.number - LOOK_BACK, message.number - 1
        said = messages.numbered(self._tx, message.conversation_id, first, last)
        return last_asked([self._vault.opened_message(each) for each in said])


def last_asked(said: Sequence[Message]) -> str:
    """What the person is answering: the last words of the assistant, or of whoever took over from it."""
    return next((each.content for each in said[::-1] if each.role in ("assistant", "human")), "")


def without_answers(policy: Policy, asked: str, text: str) -> str:
    """The person's text without a secret that they give because they were `asked` for it."""
    return mask(text, [each for each in find_answers(asked, text) if each.category in policy.refuse])


def for_a_model(policy: Policy, name: str, value: Any) -> Any:
    """Any value as plain JSON without its secrets. `name` says what it is, in case of an error."""
    return mask_json(inputs.json_value(name, value), _secrets_for(policy))


def _secrets_for(policy: Policy) -> Callable[[str], list[Finding]]:
    return cache(lambda text: [each for each in policy.findings(text) if each.category in policy.refuse])


def categories_of(found: Iterable[Memory | Message]) -> set[str]:
    return {category for each in found for category in each.sensitive}
