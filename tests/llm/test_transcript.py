"""`read_transcript`: whose words a transcript holds, and when they were said, in each vendor's shape."""

from datetime import UTC, date, datetime
from types import SimpleNamespace as Object

import pytest
from anthropic.types import TextBlock, ThinkingBlock
from langchain_core import messages as lc
from langchain_core.load import dumpd
from openai.types import responses
from openai.types.chat import ChatCompletionMessage

from memlab import InvalidInput
from memlab._support.inputs import MAX_MESSAGE
from memlab.llm.transcript import Turn, read_transcript

ASKED, SAID, NOISE = "Where do you live?", "In Lima", "I live in Oslo"
NEW_YEAR = datetime(2025, 1, 1, tzinfo=UTC)


def says(content=SAID, **fields):
    return {"role": "user", "content": content} | fields


def texts(user, *transcript, **options):
    turns, reasons = read_transcript(user, transcript, **options)
    return [turn.text for turn in turns], reasons


LANGCHAIN = [
    lc.SystemMessage(NOISE),
    lc.ToolMessage(NOISE, tool_call_id="1", name="search"),
    lc.ChatMessage(NOISE, role="assistant"),
    lc.AIMessageChunk(ASKED, name="tutor"),
    lc.HumanMessage([{"type": "text-plain", "text": NOISE}, SAID]),
]
SHAPES = {
    "chat completions": [
        {"role": "developer", "content": NOISE},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": NOISE},
        ChatCompletionMessage(role="assistant", content=ASKED),
        says([{"type": "image_url", "image_url": {"url": "data:,"}}, {"type": "text", "text": SAID}]),
    ],
    "responses": [
        responses.ResponseReasoningItem(id="1", type="reasoning", summary=[]),
        responses.ResponseFunctionToolCall(type="function_call", call_id="1", name="f", arguments="{}"),
        {"type": "function_call_output", "call_id": "1", "output": NOISE},
        responses.ResponseOutputMessage(
            id="2",
            type="message",
            role="assistant",
            status="completed",
            content=[responses.ResponseOutputText(type="output_text", text=ASKED, annotations=[])],
        ),
        says([{"type": "input_text", "text": SAID}], type="message"),
    ],
    "anthropic": [
        says([{"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": NOISE}]}]),
        {
            "role": "assistant",
            "content": [
                ThinkingBlock(type="thinking", thinking=NOISE, signature=""),
                TextBlock(type="text", text=ASKED),
            ],
        },
        says([{"type": "tool_result", "content": NOISE}, {"type": "text", "text": SAID}]),
    ],
    "gemini": [
        {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"text": NOISE}}}]},
        {"role": "model", "parts": [{"text": NOISE, "thought": True}, {"text": ASKED}]},
        {"parts": [SAID, {"inline_data": {"data": ""}}]},
    ],
    "gemini objects": [
        Object(role="model", parts=[Object(text=NOISE, thought=True), Object(text=ASKED, thought=None)]),
        Object(role="user", parts=[Object(text=None, function_response={}), Object(text=SAID)]),
    ],
    "langchain": LANGCHAIN,
    "model_dump": [message.model_dump() for message in LANGCHAIN],
    "messages_to_dict": lc.messages_to_dict(LANGCHAIN),
    "dumpd": dumpd(LANGCHAIN),
    "pairs": [("system", NOISE), ["ai", ASKED], ("Human", SAID)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_only_the_persons_words(ana, shape):
    assert read_transcript(ana, SHAPES[shape]) == ([Turn(SAID, ASKED)], [])


def test_a_question_goes_with_the_next_turn_only_and_empty_turns_are_skipped(ana):
    transcript = [("ai", ASKED), says(), says(), says(None), says(" "), ("ai", "Good."), says()]
    assert read_transcript(ana, transcript) == ([Turn(SAID, ASKED), Turn(SAID), Turn(SAID)], [])


@pytest.mark.parametrize(
    "turn",
    [
        says(at=1735689600),
        says(timestamp=1735689600000),
        says(ts="1735689600.000000"),
        says(created_at="2025-01-01T00:00:00Z"),
        says(at="2025-01-01T01:00"),
        says(at=datetime.fromisoformat("2025-01-01T01:00")),
        says(metadata={"createdAt": NEW_YEAR}),
        lc.HumanMessage(SAID, additional_kwargs={"timestamp": 1735689600.0}),
    ],
)
def test_a_time_is_read_and_one_with_no_zone_is_in_the_persons(store, turn):
    assert read_transcript(store.user("ana", timezone="Europe/Madrid"), [turn])[0][0].at == NEW_YEAR


def test_a_day_is_a_time(ana):
    turns, _ = read_transcript(ana, [says(at=date(2025, 1, 1)), says(date="20250101")])
    assert [turn.at for turn in turns] == [NEW_YEAR] * 2


@pytest.mark.parametrize(
    "turn",
    ["Hi", None, {"content": "Hi"}, {"role": "user", "message": "Hi"}, says(7), says([7]), says("\ud800")]
    + [says(at=time) for time in ("May", True, 2025, 1e30, float("nan"), [])],
)
def test_a_bad_turn_is_refused_by_its_number(ana, turn):
    with pytest.raises(InvalidInput, match="turn 2"):
        read_transcript(ana, [says(), turn])


@pytest.mark.parametrize("transcript", ["Hi", None, says()])
def test_a_transcript_is_a_list(ana, transcript):
    with pytest.raises(InvalidInput, match="A transcript is a list"):
        read_transcript(ana, transcript)


def test_an_unknown_role_is_refused_by_name(ana):
    with pytest.raises(InvalidInput, match="turn 1.*customer"):
        read_transcript(ana, [("customer", SAID)])


@pytest.mark.parametrize(
    "turn",
    [says(NOISE, name="bob"), says(f"Ana: {NOISE}", name="bob"), lc.HumanMessage(NOISE, name="Bob")]
    + [says(label + NOISE) for label in ("Bob: ", "Bob Smith: ", "[10:32] Íñigo: ", "**Bob:** ", "Bob:\n")],
)
def test_another_speaker_is_left_out_with_a_reason(ana, turn):
    said, [reason] = texts(ana, says(name="ANA"), turn)
    assert said == [SAID] and "turn 2" in reason and "speaker=" in reason and "Oslo" not in reason


@pytest.mark.parametrize(
    "dialogue", ["Bob: Hi\nI ski\nAna: In Lima\nNote: I swim", "me: In Lima\nNote: I swim\nbob: Hi"]
)
def test_a_turn_with_several_speakers_keeps_the_persons_lines(ana, dialogue):
    said, [reason] = texts(ana, says(dialogue))
    assert said == ["In Lima\nNote: I swim"] and "part of turn 1" in reason


@pytest.mark.parametrize(
    "opening",
    ["Update:", "Note:", "PS:", "P.S.:", "novedades:", "Question:", "Good news:", "Fun Fact:", "At 10:30"],
)
def test_an_everyday_opening_is_no_speaker(ana, opening):
    assert texts(ana, says(f"{opening} I moved\n")) == ([f"{opening} I moved\n"], [])


def test_speaker_names_the_person(ana):
    assert texts(ana, says(name="Anita"), says("anita: Hi"), speaker="ANITA") == ([SAID, "Hi"], [])


def test_the_only_name_is_the_persons_if_their_id_is_no_name(store, ana):
    bob, opaque = says(name="Bob"), store.user("u-42")
    assert texts(opaque, bob, bob) == ([SAID, SAID], [])
    assert not texts(ana, bob, bob)[0]
    assert not texts(opaque, bob, speaker="Ana")[0]
    assert not texts(opaque, bob, says(name="Ana"))[0]
    assert texts(opaque, bob, says("Hi"))[0] == ["Hi"]


def test_a_turn_that_is_too_long_spares_the_rest(ana):
    said, [reason] = texts(ana, says("x" * (MAX_MESSAGE + 1)), says("x" * MAX_MESSAGE))
    assert len(said) == 1 and "turn 1" in reason and "50,000" in reason
