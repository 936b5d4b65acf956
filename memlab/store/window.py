"""The recent messages of a conversation, as a model may see them."""

import re

from memlab import sensitive
from memlab.policy import says
from memlab.schema import Message
from memlab.store.conversation import Conversation
from memlab.store.screen import LOOK_BACK, OFF_THE_RECORD, last_asked, without_answers
from memlab.store.user import UserMemory


def screened(user: UserMemory, conversation: Conversation | None, text: str) -> str:
    """The person's latest text, stored or not, without a secret that the conversation has just asked for."""
    said = conversation.recent(LOOK_BACK + 1) if conversation else []
    return without_answers(user.policy, last_asked(said), text)


def window_before(user: UserMemory, conversation: Conversation | None, request: str) -> list[Message]:
    """The recent messages, without the request if that is already stored."""
    window = list(conversation.recent()) if conversation else []
    if window and window[-1].role == "user" and _is_stored_form(user, window[-1].content, request):
        window.pop()
    return [message for message in window if not _is_all_masked(message)]


def _is_all_masked(message: Message) -> bool:
    """A model would take "[health]" for a way to reply."""
    return message.role != "user" and bool(re.fullmatch(sensitive.PLACEHOLDER, message.content))


def _is_stored_form(user: UserMemory, stored: str, request: str) -> bool:
    if stored == OFF_THE_RECORD:
        return says(user.policy.off_the_record, request)
    return user.policy.mask(stored) == user.policy.mask(request)
