"""What needs the person's yes: code asks in their language, and any process can take the answer."""

import pytest
from scripted import Scripted, everything_held
from support import contents, dump

from memlab.llm import MemoryAgent
from memlab.llm.speech import yes_or_no

KEY = "a key for tests"


@pytest.fixture
def answer(open_store):
    """Send a message from another process, whose model has nothing to say about memory."""
    return lambda text: MemoryAgent(open_store(key=KEY).user("ana"), Scripted(), "s").say(text)


def ask(user, message, **jobs):
    return MemoryAgent(user, Scripted(**jobs), "s").say(message)


@pytest.mark.parametrize(
    ("message", "question", "yes"),
    [
        ("Forget Lima", "Shall I erase “Lima” for good?", "Yes, forget Lima"),
        ("olvida lo de Lima porfa", "¿Borro “Lima” para siempre?", "sí"),
    ],
)
def test_a_yes_erases_the_memory_and_the_exchange(ana, answer, message, question, yes):
    lima = ana.save("Lima")
    assert ask(ana, message, revise="erase 1").text == question and ana.list() == [lima]
    assert answer(yes).erased == [lima.id] and "lima" not in everything_held(ana)


@pytest.mark.parametrize("replies", [["no"], ["no, keep it", "yes"], ["What time is it?", "yes"]])
def test_a_no_or_a_change_of_subject_closes_the_question(ana, answer, replies):
    lima = ana.save("Lima")
    ask(ana, "Forget Lima", revise="erase 1")
    assert not any(answer(text).erased for text in replies) and ana.list() == [lima]


def test_a_yes_in_another_conversation_settles_nothing(ana):
    lima = ana.save("Lima")
    ask(ana, "Forget Lima", revise="erase 1")
    MemoryAgent(ana, Scripted(), "other").say("yes")
    assert ana.list() == [lima]


def test_a_yes_leaves_a_memory_that_has_changed_since(ana, answer):
    lima = ana.save("Lima")
    ask(ana, "Forget Lima", revise="erase 1")
    oslo = ana.update(lima.id, "Oslo")
    assert "has changed" in answer("yes").text and ana.list() == [oslo]


def test_a_doubtful_replacement_waits_for_a_yes(ana, answer):
    ana.save("Vivo en Lugo")
    reply = ask(ana, "creo que quizá vivo en Soria", revise="change 1: Vivo en Soria")
    assert reply.text.endswith("¿Sustituyo “Vivo en Lugo” por “Vivo en Soria”?")
    assert contents(answer("vale").saved) == contents(ana.list()) == ["Vivo en Soria"]


@pytest.mark.parametrize(("text", "kept"), [("yes please", ["I am allergic to peanuts"]), ("no", [])])
def test_consent_is_asked_after_the_answer_and_the_words_never_wait_in_clear(store, ana, answer, text, kept):
    lines = "fact: I am vegetarian\nfact: I am allergic to peanuts"
    reply = ask(ana, "im vegetarian and allergic to peanuts, any snack ideas?", read=lines, text="Fruit.")
    assert reply.text.startswith("Fruit.") and "consent" in reply.text and "peanuts" not in dump(store)
    answer(text)
    assert contents(ana.list()) == ["I am vegetarian", *kept] and bool(ana.consents()) == bool(kept)
    answer("I withdraw my consent")
    assert contents(ana.list()) == ["I am vegetarian"] and not ana.consents()


def test_a_store_without_a_key_says_that_it_keeps_no_sensitive_fact(open_store):
    ana = open_store().user("ana")
    reply = ask(ana, "I have asthma, any tips?", read="fact: I have asthma")
    assert "cannot keep" in reply.text and not reply.pending and "asthma" not in everything_held(ana)


def test_one_yes_never_covers_two_kinds_of_change(ana, answer):
    ana.save("Lima")
    ask(ana, "Forget Lima. I have asthma", revise="erase 1", read="fact: I have asthma")
    reply = answer("yes")
    assert bool(reply.erased) != bool(ana.consents()) and len(reply.pending) == 1


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("yep, go ahead!", True),
        ("si dale", True),
        ("no no mejor dejalo", False),
        ("don't erase it", False),
        ("yes but keep it", None),
        ("yes?", None),
        ("yes, and book me a train", None),
    ],
)
def test_only_a_whole_plain_answer_counts(text, meaning):
    assert yes_or_no(text, erasing=True) is meaning
