"""What can be undone is done on evidence. What cannot be undone needs a plain request, or a yes."""

import pytest
from scripted import everything_held, talk
from support import contents

from memlab import Assistant

GOALS = ["I want to get the AWS certification", "Quiero aprender Rust"]


@pytest.fixture
def assistant(ana):
    return Assistant(ana)


@pytest.mark.parametrize(
    ("message", "answer", "question"),
    [
        ("Forget everything I said, just show me Python courses", "PY-101", "Shall I erase everything"),
        ("Forget about AWS for a sec, what's the cancellation policy?", "7 days", GOALS[0]),
        ("olvidate de rust por ahora, cuanto presupuesto me queda?", "1200 €", GOALS[1]),
        ("forget aws whats the cancellation policy", "7 days", GOALS[0]),
    ],
)
def test_a_figure_of_speech_erases_nothing_and_the_rest_is_answered(
    assistant, ana, message, answer, question
):
    reply = talk(assistant, *GOALS, message)
    assert contents(ana.list()) == GOALS
    assert answer in reply.text and question in reply.text.splitlines()[-1]


def test_a_yes_erases_the_memory_that_the_question_named(assistant, ana):
    talk(assistant, *GOALS, "Forget about AWS for a sec, what's the cancellation policy?", "yes")
    assert contents(ana.list()) == GOALS[1:] and "aws" not in everything_held(ana)


@pytest.mark.parametrize(
    "message",
    [
        "Forget my AWS goal",
        "Could you please forget my AWS goal?",
        "Olvida que quería hacer la certificación AWS.",
        "Olvida que quería hacer\nla certificación AWS.",
        "Forget that\r\nI want the AWS certification",
    ],
)
def test_a_plain_request_erases_at_once_even_across_a_line_break(assistant, ana, message):
    talk(assistant, *GOALS, message)
    assert contents(ana.inspect()) == GOALS[1:]


@pytest.mark.parametrize("message", ["Forget my Azure goal", "forget my azure goal", "forget aws for now"])
def test_the_only_goal_is_not_erased_for_being_the_only_one(assistant, ana, message):
    talk(assistant, GOALS[0], message)
    assert contents(ana.list()) == GOALS[:1]


def test_everything_includes_what_is_named_beside_it(assistant, ana):
    talk(assistant, "I live in Zaragoza", "I know Git", "Forget everything about me, including Zaragoza")
    assert ana.inspect() == []


def test_everything_leaves_out_what_is_spared(assistant, ana):
    talk(assistant, "I live in Zaragoza", "I know Git", "Forget everything about me except Git", "yes")
    assert contents(ana.list()) == ["I know Git"]


def test_everything_on_one_subject_is_not_everything(assistant, ana):
    talk(assistant, "I live in Zaragoza", "I know Go", "Forget everything you know about Go", "yes")
    assert contents(ana.list()) == ["I live in Zaragoza"]


def test_a_move_replaces_the_home_and_leaves_the_project(assistant, ana):
    talk(assistant, "Estoy en el proyecto Alpha", "Vivo en Madrid", "me he mudado a Valencia")
    assert contents(ana.list()) == ["Estoy en el proyecto Alpha", "Me he mudado a Valencia"]


@pytest.mark.parametrize(
    "message",
    [
        "Our team is moving to Beta next quarter",
        "I am moving to project Beta next quarter",
        "Move to Gamma",
        "we moved house last week so im in Swindon now",
        "I finished the Alpha report",
        "now working on my garden every evening",
    ],
)
def test_a_project_is_not_replaced_on_a_guess(assistant, ana, message):
    talk(assistant, "I work on project Alpha", message)
    assert [text for text in contents(ana.list()) if "work on project" in text] == ["I work on project Alpha"]


@pytest.mark.parametrize(
    ("old", "correction", "new"),
    [
        ("I know Terraform", "That was wrong, I don't know Terraform", "don't know Terraform"),
        ("I have 3 years of experience with Python", "I have 4 years of experience with Python", "4 years"),
        ("I work at Norvia", "I just joined Belmora and left Norvia", "Belmora"),
        ("I work on project Beta", "sorry I meant Gamma", "I work on project Gamma"),
        ("I work on project Beta", "I'm not on Beta", ""),
        ("I prefer online courses", "Change my preference to classroom", "I prefer classroom courses"),
        ("I am an advanced Stata user", "well, im more like intermediate", "I am an intermediate Stata user"),
        ("Quiero aprender Maven", "olvida eso, quería decir Gradle", "Quiero aprender Gradle"),
    ],
)
def test_a_correction_changes_the_memory_or_asks_about_it_by_name(assistant, ana, old, correction, new):
    reply = talk(assistant, old, correction)
    if old in contents(ana.list()):
        assert old in reply.text and reply.text.endswith("?")
        assistant.say("yes")
    assert [new in text and text != old for text in contents(ana.list())] == ([True] if new else [])
    assert old in contents(ana.inspect())


def test_a_no_leaves_the_memory_as_it_was(assistant, ana):
    talk(assistant, "I work on project Beta", "sorry I meant Gamma", "no")
    assert contents(ana.inspect()) == ["I work on project Beta"]


def test_a_correction_of_nothing_is_told_so(assistant):
    assert "cannot tell which memory" in assistant.say("sorry I meant Gamma").text


def test_statements_without_punctuation_become_one_memory_each(assistant, ana):
    assistant.say("trabajo en Hidrovega vivo en Murcia\nquiero aprender Rust")
    assert contents(ana.list()) == ["Trabajo en Hidrovega", "Vivo en Murcia", "Quiero aprender Rust"]


def test_a_message_off_the_record_is_neither_saved_nor_taken_for_an_erasure(assistant, ana):
    reply = talk(assistant, "I know Git", "Please don't remember this: I'm interviewing at Belmora")
    assert reply.text == "I have not kept that message, and I have saved no memory of it."
    assert contents(ana.list()) == ["I know Git"] and "belmora" not in everything_held(ana)
