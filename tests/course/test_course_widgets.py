"""The widgets' callbacks, on a real store. nbval never presses a button."""

import base64
import html
import itertools
import json
import re
from datetime import timedelta

import pytest
from IPython.core.formatters import DisplayFormatter
from scripted import Scripted
from support import contents

import memlab
from memlab import course
from memlab._support.language import speaking, tr
from memlab.course.live import LABELS
from memlab.schema import SOURCES, SUMMARY, TYPES

MARKUP = '<img src=x onerror="alert(1)"> costs $5 or $6'
IDS = itertools.count()


def rows(widget, table=0):
    body = re.findall(r"<tbody>(.*?)</tbody>", widget.body.value, re.DOTALL)[table]
    return [
        [html.unescape(re.sub("<[^>]+>", "", cell)) for cell in re.findall(r"<td.*?</td>", line, re.DOTALL)]
        for line in body.split("</tr>")[:-1]
    ]


def column(widget, number, table=0):
    return [row[number] for row in rows(widget, table)]


def control(widget, label):
    """The control with this label, however deep it lies."""
    inside = (control(child, label) for child in getattr(widget, "children", ()))
    return widget if getattr(widget, "description", None) == label else next(filter(None, inside), None)


def card(panel):
    return panel.cards[panel.choice.value]


def press(panel, label, memory=None):
    if memory:
        panel.choice.value = memory.id
    (control(card(panel), label) or control(panel, label)).click()


def erase(panel, memory=None):
    press(panel, "Erase", memory)
    card(panel).yes.click()


def send(chat, text):
    chat.outbox.value += f"{next(IDS)} {text}\n"


@pytest.fixture
def goals(ana, clock):
    ana.save("Wants to learn Excel", "goal")
    ana.save("Prefers to learn online", "preference", confidence=0.4)
    clock.advance(days=730)
    ana.save("Wants to learn some Kubernetes", "goal")


def test_the_explorer_starts_with_the_scores_of_the_store(ana, goals):
    explorer = course.ranking_explorer(ana, "wants to learn")
    assert column(explorer, 1) == [
        f"{'█' * round(10 * hit.score):░<10} {hit.score:.2f}" for hit in ana.search("wants to learn")
    ]


def test_the_explorer_counts_an_episode_s_age_from_when_it_happened(ana, clock):
    ana.save("Attended a Docker course", "episode", valid_from=clock() - timedelta(days=365))
    assert column(course.ranking_explorer(ana, "Docker course"), 4) == ["█████░░░░░ 0.50"]


def test_the_explorer_s_weights_and_half_life_change_the_order(ana, goals):
    explorer = course.ranking_explorer(ana, "wants to learn")
    control(explorer, "Recency").value = 0
    assert "Excel" in column(explorer, 0)[0]
    control(explorer, "Recency").value = 1
    assert "Kubernetes" in column(explorer, 0)[0]
    control(explorer, "Half-life").value = 730
    assert column(explorer, 4)[:2] == ["██████████ 1.00", "█████░░░░░ 0.50"]


def test_the_explorer_cannot_bring_back_what_the_gate_drops(ana):
    ana.restrict(ana.save("Knows Docker").id)
    explorer = course.ranking_explorer(ana, "Docker basics")
    control(explorer, "Words").value = 1
    assert "Knows Docker" not in explorer.body.value
    assert "1 restricted" in explorer.body.value


def test_an_emptied_question_asks_for_one(ana, goals):
    explorer = course.ranking_explorer(ana, "learn")
    control(explorer, "Question").value = " "
    assert "Type a question" in explorer.body.value


def test_the_time_slider_shows_what_was_known_then(ana, clock):
    start = clock()
    ana.save("Works on Alpha", key="project")
    clock.advance(days=60)
    ana.save("Works on Beta", key="project")
    slider = course.time_slider(ana)
    assert column(slider, 0) == ["Works on Beta"]
    control(slider, "As of").value = start
    assert column(slider, 0) == ["Works on Alpha"]
    assert "Beta" not in slider.body.value


def test_the_time_slider_does_not_show_what_was_erased_after_it_opened(ana, clock):
    start, memory = clock(), ana.save("Knows Docker")
    clock.advance(days=1)
    slider = course.time_slider(ana)
    ana.forget(memory.id)
    control(slider, "As of").value = start
    assert "Docker" not in slider.body.value
    assert column(slider, 4) == ["(erased)"]


def test_a_smaller_budget_leaves_things_out_and_says_so(ana):
    ana.save_many({"content": f"Likes subject number {n}", "type": "preference"} for n in range(8))
    view = course.budget_view(ana, "What next?", 1000)
    assert "over the budget" not in view.body.value
    control(view, "Budget").value = 200
    expected = memlab.build_context(ana, "What next?", 200)
    assert f"{expected.tokens} of 200 tokens" in view.body.value
    assert f"“What next?” takes {expected.make_up['request']}." in view.body.value
    assert expected.left_out
    for item in expected.left_out:
        assert f"{ana.get(item.id).content} (over the budget)" in view.body.value
    control(view, "Budget").value = 50
    assert "No context can be built" in view.body.value


def test_the_panel_edits_by_making_a_new_version(ana):
    old, panel = ana.save("Works on Alpha"), course.memory_panel(ana)
    card(panel).text.value = "Works on Beta"
    press(panel, "Edit")
    assert contents(ana.history(old.id)) == ["Works on Alpha", "Works on Beta"]
    assert column(panel, 5) == ["replaced", "active"]
    assert panel.choice.value == ana.list()[0].id


def test_a_refused_edit_says_why_and_keeps_what_was_typed(ana):
    ana.save("Knows Docker")
    panel = course.memory_panel(ana)
    card(panel).text.value = "My password is Tr0ub4dor&3"
    press(panel, "Edit")
    assert "Refused" in panel.status.value
    assert contents(ana.inspect()) == ["Knows Docker"]
    assert card(panel).text.value == "My password is Tr0ub4dor&3"


def test_the_panel_disputes_and_confirms(ana):
    guess, panel = ana.save("Likes mornings", source="inferred"), course.memory_panel(ana)
    press(panel, "Dispute")
    assert ana.get(guess.id).marks == ("derived", "disputed")
    press(panel, "Confirm")
    assert ana.get(guess.id).marks == ()


def test_a_double_click_restricts_and_another_button_lifts_the_restriction(ana):
    ana.save("Knows Docker")
    python, panel = ana.save("Knows Python"), course.memory_panel(ana)
    for label, recalled in {
        "Restrict": ["Knows Docker"],
        "Unrestrict": ["Knows Docker", "Knows Python"],
    }.items():
        press(panel, label, python)
        said = panel.status.value
        press(panel, label)
        assert (contents(ana.list()), panel.status.value) == (recalled, said)


def test_the_panel_says_why_a_derived_memory_stays_restricted(ana):
    course_left = ana.save("Left the SQL course")
    guess = ana.restrict(ana.save("Finds SQL hard", source="inferred", derived_from=[course_left.id]).id)
    ana.restrict(course_left.id)
    panel = course.memory_panel(ana)
    press(panel, "Unrestrict", guess)
    assert "stays restricted" in panel.status.value


@pytest.mark.parametrize("label", ["Edit", "Confirm", "Dispute"])
def test_the_panel_says_that_an_old_version_cannot_be_changed(ana, label):
    old = ana.save("Works on Alpha")
    ana.update(old.id, "Works on Beta")
    panel = course.memory_panel(ana)
    press(panel, label, old)
    assert "no longer in use" in panel.status.value


def test_only_the_second_button_erases_and_only_its_own_memory(ana):
    docker, python = ana.save("Knows Docker"), ana.save("Knows Python")
    panel = course.memory_panel(ana)
    for memory in (docker, docker, python):
        press(panel, "Erase", memory)
    assert len(ana.inspect()) == 2
    panel.cards[docker.id].yes.click()
    assert contents(ana.inspect()) == ["Knows Python"]


def test_an_erased_text_stays_nowhere_in_the_panel(ana):
    ana.save("Knows Docker")
    panel = course.memory_panel(ana)
    press(panel, "Export")
    erase(panel)
    assert (panel.download.value, panel.stack.children, panel.choice.label) == ("", (), "1. (erased)")
    assert "Docker" not in panel.body.value + panel.status.value


def test_a_choice_and_a_click_that_arrive_after_an_erasure_mean_what_they_meant(ana):
    docker, python, _ = (ana.save(f"Knows {name}") for name in ("Docker", "Python", "Rust"))
    panel = course.memory_panel(ana)
    yes = panel.cards[docker.id].yes
    yes.click()
    yes.click()
    panel.choice.index = 1
    assert "Memories erased: 1" in panel.status.value
    assert (panel.choice.value, column(panel, 0)) == (python.id, ["2", "3"])


def test_the_panel_s_values_are_spanish_but_a_memory_is_left_as_it_is(ana):
    ana.save("skill", "skill", source="inferred")
    with speaking("es"):
        assert rows(course.memory_panel(ana))[0][1:6] == [
            "skill",
            "habilidad",
            "inferido",
            "general",
            "activo, derivado",
        ]
        assert [label for label in LABELS if tr(label) == label] == []
    assert {*TYPES, *SOURCES} <= {*LABELS}


def test_the_panel_says_when_a_legal_hold_stops_an_erasure(store, ana):
    store.user("ana", actor="legal").hold(ana.save("Knows Docker").id)
    panel = course.memory_panel(ana)
    erase(panel)
    assert "legal hold: 1" in panel.status.value
    assert column(panel, 5) == ["held"]


def test_the_panel_calls_a_memory_expired_before_any_sweep(ana, clock):
    ana.save("Likes mornings", source="inferred")
    panel = course.memory_panel(ana)
    clock.advance(days=200)
    press(panel, "Refresh")
    assert column(panel, 5)[0].startswith("expired")


def test_memories_that_are_one_long_word_can_be_told_apart_in_the_menu(ana):
    ana.save("https://example.org/" + "a" * 200)
    assert "example.org" in course.memory_panel(ana).choice.label


def test_the_panel_s_download_is_the_export(ana):
    ana.save("Prefiere el español")
    panel = course.memory_panel(ana)
    press(panel, "Export")
    assert json.loads(base64.b64decode(re.search('base64,([^"]+)', panel.download.value)[1])) == ana.export()


def test_the_chat_remembers_across_conversations(ana):
    chat = course.chat(ana)
    send(chat, "I prefer online courses")
    assert column(chat, 0) == contents(ana.list()) == ["I prefer online courses"]
    assert chat.outbox.value == ""
    chat.new.click()
    assert "No messages yet" in chat.body.value
    assert column(chat, 0) == ["I prefer online courses"]


def test_the_chat_answers_each_message_once_however_often_the_browser_sends_it(ana):
    chat = course.chat(ana)
    chat.outbox.value = "0.1 Hello\n"
    chat.outbox.value = "0.1 Hello\n0.2 I know Docker\n0.3 Hello\n"
    said = [message["content"] for message in ana.export()["messages"] if message["role"] == "user"]
    assert said == ["Hello", "I know Docker", "Hello"]


def test_a_message_that_is_too_long_is_handed_back(ana):
    chat, text = course.chat(ana), "Many words. " * 5000
    send(chat, text)
    assert text in chat.status.value
    assert "No messages yet" in chat.body.value


def test_the_chat_says_whether_rules_or_a_model_reply(ana):
    assert "not a language model" in course.chat(ana).body.value
    assert "language model is scripted" in course.chat(ana, model=Scripted()).body.value


def test_a_long_chat_lists_facts_and_not_its_summary(ana):
    chat = course.chat(ana, "I know Docker", *(f"What is course number {n}?" for n in range(12)))
    assert ana.list([SUMMARY])
    assert column(chat, 0) == ["I know Docker"]


def test_the_chat_keeps_a_reply_whose_memory_was_replaced(ana):
    chat = course.chat(ana, "I work on project Alpha", "Now I work on project Beta")
    assert chat.body.value.count(">assistant<") == 2


def test_the_chat_shows_neither_secrets_nor_what_was_erased(ana):
    chat = course.chat(ana, "I know Docker")
    ana.forget(ana.list()[0].id)
    send(chat, "My password is Tr0ub4dor&3")
    assert "Docker" not in chat.body.value
    assert "Tr0ub4dor" not in chat.body.value


def test_explore_calls_the_function_with_its_controls():
    def describe(**values):
        return sorted(values.items())

    widget = course.explore(
        describe, text="a", loud=False, days=(0, 9, 3), share=(0, 1, 0.5), kind=["x", "y"]
    )
    control(widget, "days").value, control(widget, "kind").value = 7, "y"
    expected = [("days", 7), ("kind", "y"), ("loud", False), ("share", 0.5), ("text", "a")]
    assert str(expected) in html.unescape(widget.body.value)


def test_a_widget_greys_its_old_result_and_says_so_while_it_works():
    meanwhile = []
    widget = course.explore(
        lambda n: n and meanwhile.append(widget.body.value + widget.status.value), n=(0, 5, 0)
    )
    control(widget, "n").value = 2
    assert "opacity" in meanwhile[0] and "Working" in meanwhile[0]
    assert not re.search("opacity|Working", widget.body.value + widget.status.value)


def test_a_mistake_in_a_student_s_function_shows_in_the_widget():
    widget = course.explore(lambda n: 1 / n, n=(0, 5, 1))
    control(widget, "n").value = 0
    assert "ZeroDivisionError" in widget.status.value


SHOWN = {
    "explorer": lambda user: course.ranking_explorer(user, MARKUP),
    "slider": course.time_slider,
    "budget": lambda user: course.budget_view(user, MARKUP, 900),
    "panel": course.memory_panel,
    "chat": lambda user: course.chat(user, MARKUP),
    "explore": lambda user: course.explore(lambda text: text, MARKUP, text=MARKUP),
}


@pytest.mark.parametrize("name", SHOWN)
def test_a_widget_has_a_still_counterpart_in_which_stored_text_stays_text(ana, name):
    ana.save(MARKUP)
    widget = SHOWN[name](ana)
    bundle = DisplayFormatter().format(widget)[0]
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert widget.body.value in bundle["text/html"]
    assert "&lt;img" in widget.body.value
    assert "<img" not in bundle["text/html"]
    assert "$5 or $6" not in bundle["text/html"]
    assert bundle["text/plain"] == widget.title


@pytest.mark.parametrize("name", SHOWN)
def test_a_widget_shows_nothing_of_another_user(store, ana, name):
    store.user("bruno").save(f"Zanzibar {MARKUP}")
    assert "Zanzibar" not in SHOWN[name](ana).body.value
