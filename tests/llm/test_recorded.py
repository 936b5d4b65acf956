"""Recordings: the mechanism with a scripted model, and then what SmolLM3-3B really answered."""

from pathlib import Path

import pytest
from scripted import Scripted

from benchmarks.dialogues import DATA, read_cases
from benchmarks.stories import play, score
from memlab import InvalidInput, ModelError
from memlab.llm import Recorded, answer

RECORDED = ("en16", "en22", "es15", "es16")  # a tool, an erasure, a date and consent


def asking(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "replies.jsonl"
    live = Recorded(path, Scripted(("search_memory", {"query": "año"}), text="¡Hola!\u2028"))
    for text in ("one", "two"):
        answer(live, asking(text))
    return path


def test_a_recording_is_readable_and_replays_tool_steps_without_the_model(path):
    replayed = answer(Recorded(path), asking("one"))
    assert (replayed.text, replayed.tool_calls[0].arguments) == ("¡Hola!", {"query": "año"})
    assert (
        path.read_text(encoding="utf-8").startswith('{"model": "scripted"')
        and "¡Hola!".encode() in path.read_bytes()
    )


def test_only_the_very_same_request_is_replayed(path):
    with pytest.raises(ModelError, match="live="):
        answer(Recorded(path), asking("one "))
    with pytest.raises(ModelError, match="live="):
        Recorded(path).complete(asking("one"), [{"function": {"name": "new"}}], [])


def test_the_live_model_answers_only_what_is_missing_and_pruning_drops_the_unused(path):
    live = Scripted(text="New")
    model = Recorded(path, live)
    assert [answer(model, asking(text)).text for text in ("one", "three", "three")] == [
        "¡Hola!",
        "New",
        "New",
    ]
    assert len(live.inputs) == 1
    model.prune()
    assert answer(Recorded(path), asking("three")).text == "New"
    with pytest.raises(ModelError):
        answer(Recorded(path), asking("two"))


def test_one_recording_holds_one_model(path):
    other = Scripted()
    other.name = "other"
    with pytest.raises(InvalidInput, match="new file"):
        Recorded(path, other)


def test_a_recording_that_an_editor_saved_still_replays_and_grows(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n").rstrip())
    answer(Recorded(path, Scripted(text="New")), asking("three"))
    assert [answer(Recorded(path), asking(text)).text for text in ("two", "three")] == ["¡Hola!", "New"]


def test_a_missing_or_damaged_recording_is_named_and_left_alone(path):
    with pytest.raises(InvalidInput, match="Cannot read"):
        Recorded(path.with_name("missing.jsonl"))
    path.write_bytes(cut := path.read_bytes()[:-20])
    with pytest.raises(InvalidInput, match="Line 5"):
        Recorded(path, Scripted())
    assert path.read_bytes() == cut


def test_the_stories_hold_with_what_a_real_model_answered():
    """If a prompt has changed, record again: docs/setup.md gives the command."""
    model = Recorded(Path(__file__).parent / "recordings" / "stories.jsonl")
    stories = [each for each in read_cases(DATA / "stories_development.jsonl") if each["id"] in RECORDED]
    for story in stories:
        assert [name for name, marks in score(story, *play(story, model)).items() if not all(marks)] == []
    assert len(stories) == len(RECORDED)
