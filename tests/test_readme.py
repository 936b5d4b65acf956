"""The conversation that opens the README is what a real model answered.

To record it again, delete the recordings and run: python tests/test_readme.py PROVIDER:NAME
"""

import sys
from pathlib import Path

import pytest

import memlab
from memlab.course import Clock
from memlab.llm import MemoryAgent, Recorded, load_model

ROOT = Path(__file__).parent.parent
MESSAGES = {
    "en": ("I can only come in the afternoon.", "Which time on Friday would suit me?"),
    "es": ("Solo puedo ir por la tarde.", "¿Qué hora me vendría bien el viernes?"),
}


def free_slots(day: str) -> list[str]:
    """The clinic's free times on a day."""
    return ["09:00", "16:30"]


def converse(language, live=None):
    """The reply to the first message, and to the second one a month later, with and without the memory."""
    model = Recorded(ROOT / f"tests/llm/recordings/readme.{language}.jsonl", live)
    news, question = MESSAGES[language]
    store = memlab.Store(clock=(clock := Clock("2026-01-05 09:00")))

    def say(user, text):
        agent = MemoryAgent(
            store.user(user), model, instructions="You book clinic visits.", tools=[free_slots]
        )
        return agent.say(text)

    first = say("ana", news)
    clock.advance(days=30)
    return first, say("ana", question), say("stranger", question)


@pytest.mark.parametrize("page", ["README.md", "README.es.md"])
def test_the_readme_quotes_what_the_model_answered(page):
    _, later, without = converse("en")
    assert f"| {without.text} | {later.text} |" in (ROOT / page).read_text(encoding="utf-8")


def test_in_spanish_the_model_has_the_memory_and_offers_both_times_as_the_readme_says():
    first, later, _ = converse("es")
    assert [memory.id for memory in later.context.memories] == [first.saved[0].id]
    assert "09:00" in later.text and "16:30" in later.text


if __name__ == "__main__":
    for language in MESSAGES:
        for reply in converse(language, load_model(sys.argv[1])):
            print(reply.text, reply.saved, reply.tool_calls, sep="\n", end="\n\n", flush=True)
