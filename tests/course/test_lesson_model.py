"""A lesson's model: replayed by default, live by one call, and recorded only on purpose."""

import socket

import pytest
from scripted import Scripted
from typer.testing import CliRunner

from memlab import InvalidInput, ModelError
from memlab._support.language import speaking
from memlab.cli import app
from memlab.course import ask, explore, go_back, go_live, lesson_model
from memlab.course import model as course_model
from memlab.llm import Completion, Step, ToolCall, answer

CALL = ToolCall("1", "save_memory", {"content": "Knows Docker"})


class Replying:
    """A live model that always gives the same reply."""

    name = "mine"

    def __init__(self, reply="Live"):
        self.reply, self.requests = Completion(reply) if isinstance(reply, str) else reply, []

    def complete(self, messages, schemas, steps):
        self.requests.append((messages, steps))
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply


@pytest.fixture
def recording(tmp_path, monkeypatch):
    """A course of one lesson, in which a stand-in has answered two questions."""
    path = tmp_path / "notebooks/recordings/week01.jsonl"
    path.parent.mkdir(parents=True)
    monkeypatch.delenv(course_model.LIVE, raising=False)
    monkeypatch.setattr(course_model, "material", lambda: tmp_path)
    monkeypatch.setattr(course_model, "_switch", course_model.Switch())
    record(monkeypatch, "First?", "Second?")
    return path


def record(monkeypatch, *questions):
    live = Scripted(text="<b>Recorded</b>")
    with monkeypatch.context() as patch:
        patch.setattr(course_model, "load_model", lambda description, **options: live)
        patch.setattr(course_model, "_recorder", None)
        patch.setattr(course_model, "_opened", {})
        course_model.record_with("openai:scripted", "abc")
        for question in questions:
            ask(lesson_model("week01"), question)
        course_model.drop_unused_replies()
    return live


def test_a_reply_is_text_that_shows_as_a_labelled_replay(recording):
    said = ask(lesson_model("week01"), "First?")
    assert said == "<b>Recorded</b>"
    assert "scripted (replayed)" in said._repr_html_()
    assert "&lt;b&gt;Recorded" in said._repr_html_()


def test_a_new_question_says_in_one_line_how_to_go_live(recording):
    with pytest.raises(ModelError) as raised:
        ask(lesson_model("week01"), "First ?")
    [line] = raised.value._render_traceback_()
    assert line.startswith("NotRecorded: ") and 'go_live("' in line
    assert "\n" not in line and "memlab lab" not in line


def test_a_new_question_in_a_widget_says_how_to_go_live(recording):
    model = lesson_model("week01")
    widget = explore(lambda question: ask(model, question), question="First?")
    [question] = widget.children[1].children
    question.value = "My own?"
    assert "go_live" in widget.body.value
    go_live(Replying())
    question.value = "And now?"
    assert "mine (live)" in widget.body.value


def test_a_lesson_s_model_goes_live_for_new_questions_only_and_back(recording):
    before, model = recording.read_bytes(), lesson_model("week01")
    go_live(Replying())
    assert repr(ask(model, "My own?")) == "mine (live): Live"
    assert repr(ask(model, "First?")) == "scripted (replayed): <b>Recorded</b>"
    go_back()
    with pytest.raises(course_model.NotRecorded):
        ask(model, "My own?")
    assert recording.read_bytes() == before


def test_the_model_s_label_is_true_of_earlier_and_later_replies(recording):
    model, either = lesson_model("week01"), "scripted (replayed) or mine (live)"
    go_live(Replying(), replay=False)
    assert (ask(model, "First?"), model.label) == ("Live", "mine (live)")
    go_back()
    assert model.label == either

    model = lesson_model("week01")
    assert (ask(model, "First?"), model.label) == ("<b>Recorded</b>", "scripted (replayed)")
    go_live(Replying(), replay=False)
    assert model.label == either


def test_one_setting_sends_everything_live_until_the_student_goes_back(recording, monkeypatch):
    monkeypatch.setenv(course_model.LIVE, "ollama:mine")
    monkeypatch.setattr(course_model, "_load_once", lambda description: Replying())
    assert repr(ask(lesson_model("week01"), "First?")) == "mine (live): Live"
    go_back()
    assert ask(lesson_model("week01"), "First?").label == "scripted (replayed)"


def test_a_live_model_takes_over_a_replayed_turn_as_text(recording, monkeypatch):
    messages, schemas = [{"role": "user", "content": "Save it"}], [{"function": {"name": CALL.name}}]
    with monkeypatch.context() as patch:
        patch.setattr(course_model, "_recorder", Replying(Completion("", [CALL], {"only": "for OpenAI"})))
        patch.setattr(course_model, "_opened", {})
        lesson_model("week02").complete(messages, schemas, [])
    model, live = lesson_model("week02"), Replying()
    go_live(live)
    model.complete(messages, schemas, [Step(model.complete(messages, schemas, []), [{"ok": "new"}])])
    [_, call, result], steps = live.requests[-1]
    assert ("Knows Docker" in call["content"], "new" in result["content"], steps) == (True, True, [])


def test_a_bad_name_or_a_dead_server_gives_one_line_and_changes_nothing(recording):
    model = lesson_model("week01")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"openai:mine@http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        for name, cause in {"llama3.2": "ollama:NAME", dead: "Cannot reach mine", None: "a name"}.items():
            with pytest.raises(ModelError) as raised:
                go_live(name, replay=False)
            [line] = raised.value._render_traceback_()
            assert cause in line
    assert ask(model, "First?").label == model.label == "scripted (replayed)"


def test_a_server_that_dies_later_gives_one_line(recording):
    go_live(live := Replying())
    live.reply = ModelError("Cannot reach mine.")
    with pytest.raises(ModelError) as raised:
        ask(lesson_model("week01"), "My own?")
    assert raised.value._render_traceback_() == ["NoReply: Cannot reach mine."]


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (Completion(" "), "empty reply"),
        (Completion("", stop="refusal"), "refused"),
        (Completion("", stop="length"), "ran out of tokens"),
        (Completion("", [CALL]), "cannot be run"),
        (Completion('<tool_call>{"name": '), '<tool_call>{"name":'),
    ],
)
def test_a_useless_reply_is_shown_as_what_it_is(recording, reply, shown):
    go_live(Replying(reply))
    assert shown in ask(Replying(reply), "My own?")
    assert shown in answer(lesson_model("week01"), [{"role": "user", "content": "My own?"}]).text


def test_spanish_replays_and_records_into_its_own_file_once_there_is_one(recording, monkeypatch):
    before = recording.read_bytes()
    with speaking("es"):
        assert ask(lesson_model("week01"), "First?")
        record(monkeypatch, "¿Primera?")
        assert ask(lesson_model("week01"), "¿Primera?")
    assert "¿Primera?" in (recording.parent / "es/week01.jsonl").read_text(encoding="utf-8")
    assert recording.read_bytes() == before


def test_recording_again_asks_only_what_is_missing_and_drops_what_is_unused(recording, monkeypatch):
    assert len(record(monkeypatch, "Second?", "Third?").inputs) == 1
    text = recording.read_text(encoding="utf-8")
    assert [word in text for word in ("First?", "Second?", "Third?", '"abc"')] == [False, True, True, True]


def test_the_lab_refuses_a_misspelt_model_before_it_opens():
    result = CliRunner().invoke(app, ["lab", "--no-open", "--model", "llama3.2"])
    assert isinstance(result.exception, InvalidInput)
    assert "ollama:NAME" in str(result.exception)
