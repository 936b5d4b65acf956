"""A language model may change only what the person's message supports."""

import pytest
from scripted import Scripted, everything_held
from support import contents

from memlab import Assistant, ModelError
from memlab.adviser.company import load_company
from memlab.adviser.company.profile import profile_memories


def run(user, message, *calls):
    return Assistant(user, Scripted(*calls), recall="on_demand").say(message)


@pytest.mark.parametrize(("message", "source"), [("I know Docker", "declared"), ("Thanks!", "inferred")])
def test_a_models_save_is_declared_only_if_the_message_supports_it(ana, message, source):
    run(ana, message, ("save_memory", {"content": "Knows Docker"}))
    assert [memory.source for memory in ana.list()] == [source]


def test_a_doubt_survives_a_model_that_drops_it(ana):
    run(ana, "I might learn Rust", ("save_memory", {"content": "Wants to learn Rust", "confidence": 1}))
    assert ana.list()[0].confidence < 0.8


@pytest.mark.parametrize("message", ["Hello", "I know Docker"])
def test_a_model_cannot_change_or_erase_what_the_message_does_not_ask_about(ana, message):
    old = ana.save("Prefers online courses", "preference", key="format")
    reply = run(
        ana,
        message,
        ("update_memory", {"memory_id": old.id, "content": "Prefers classroom courses"}),
        ("save_memory", {"content": "Knows Docker", "key": "format"}),
        ("delete_memory", {"memory_id": old.id}),
    )
    assert [call.result["kind"] for call in reply.tool_calls] == ["Refused"] * 3
    assert ana.inspect() == [old]


def test_a_model_updates_what_the_person_corrects(ana):
    old = ana.save("Works on project Alpha", "project")
    change = {"memory_id": old.id, "content": "Works on project Beta"}
    run(ana, "I moved from project Alpha to Beta", ("update_memory", change))
    assert [(memory.content, memory.source) for memory in ana.list()] == [
        ("Works on project Beta", "declared")
    ]


def test_the_offline_reader_is_never_consulted(ana, monkeypatch):
    monkeypatch.delattr("memlab.adviser.understanding.classifier.classify")
    assistant = Assistant(ana, Scripted(read={"I know Fortran": "skill: I know Fortran"}, revise="erase 1"))
    assert contents(assistant.say("I know Fortran").saved) == ["I know Fortran"]
    assert assistant.say("Forget that I know Fortran").text == "Shall I erase “I know Fortran” for good?"
    assert assistant.say("yes").erased and "fortran" not in everything_held(ana)


@pytest.mark.parametrize(("answer", "left"), [("Yes", []), ("No", ["Knows Fortran"])])
def test_a_model_only_proposes_an_erasure_and_the_answer_survives_a_restart(ana, answer, left):
    old = ana.save("Knows Fortran", "skill")
    model = Scripted(("delete_memory", {"memory_id": old.id}))
    reply = Assistant(ana, model, "s").say("That Fortran business is a bit embarrassing")
    assert reply.text.endswith("Shall I erase “Knows Fortran” for good?") and ana.list() == [old]
    Assistant(ana, Scripted(), "s").say(answer)
    assert contents(ana.list()) == left and ("fortran" in everything_held(ana)) == bool(left)


def test_a_replacement_without_support_waits_for_a_yes(ana):
    old = ana.save("Works on Alpha", "project")
    assistant = Assistant(ana, Scripted(("update_memory", {"memory_id": old.id, "content": "Works on Beta"})))
    assert "replace “Works on Alpha” with “Works on Beta”?" in assistant.say("Hello").text
    assistant.say("yes")
    assert contents(ana.list()) == ["Works on Beta"]


@pytest.mark.parametrize(
    "call",
    [
        ("save_memory", '{"content": "Prefers onl'),
        ("save_memory", {"content": ["Prefers online courses"]}),
        ("save_memory", {"content": "Prefers online courses", "user_id": "bruno"}),
        ("update_memory", {"memory_id": "invented", "content": "Prefers online courses"}),
        ("delete_memory", {"memory_id": 7}),
        ("create_request", {"course_id": "GIT-101"}),
        ("get_course", '{"course_id": "K8'),
        ("get_course", {"course_id": "NOPE"}),
        ("recommend_courses", {"request": 3}),
    ],
)
def test_a_malformed_call_is_a_visible_error_and_writes_nothing(ana, call):
    [use] = run(ana, "I prefer online courses", call).tool_calls
    assert not use.result["ok"] and use.result["error"]
    assert ana.inspect() == []


def test_a_failing_model_loses_no_message(ana):
    assistant = Assistant(ana, Scripted(text=""))
    with pytest.raises(ModelError):
        assistant.say("Which course suits a gardener?")
    assistant.model = Scripted()
    assert "gardener" in str(assistant.say("Please try again").context)


def test_a_model_that_never_stops_calling_tools_is_cut_short(ana):
    reply = run(ana, "Hello", *[("get_budget", {})] * 50)
    assert len(reply.tool_calls) < 5 and "ran out of steps" in reply.text


def test_on_demand_a_model_sees_a_memory_only_by_searching(ana):
    ana.save("Knows Fortran", "skill")
    model = Scripted(("search_memory", {"query": "Fortran"}), text="You know Fortran.")
    reply = Assistant(ana, model, recall="on_demand").say("What am I good at?")
    assert ["Knows Fortran" in each for each in model.inputs] == [False, True]
    assert contents(reply.memories) == ["Knows Fortran"]


def test_only_the_persons_own_yes_creates_a_request(ana):
    assistant = Assistant(ana, Scripted(*[("sign_up", {"course_id": "GIT-101"})] * 2))
    assistant.say("Sign me up for GIT-101")
    assert not assistant.office.requests("ana")
    assistant.model = model = Scripted()
    assistant.say("yes")
    assert len(assistant.office.requests("ana")) == 1 and model.inputs == []


@pytest.mark.parametrize("answer", ["no", "cancel", "ok thanks"])
def test_anything_but_a_yes_creates_no_request(ana, answer):
    assistant = Assistant(ana, Scripted(("sign_up", {"course_id": "GIT-101"})))
    assistant.say("Sign me up for GIT-101")
    assistant.model = Scripted()
    assistant.say(answer)
    assert not assistant.office.requests("ana")


def test_a_model_cannot_announce_a_booking_that_still_waits_for_a_yes(ana):
    model, streamed = Scripted(("sign_up", {"course_id": "GIT-101"}), text="You are booked!"), []
    reply = Assistant(ana, model).say("Sign me up for GIT-101", streamed.append)
    assert reply.text.endswith("Shall I create the request? (yes/no)")
    assert "booked" not in reply.text + "".join(streamed)


def test_a_policy_reaches_a_model_that_calls_no_tool(ana):
    model = Scripted(route="none")
    Assistant(ana, model).say("how many certification exams does the company pay for?")
    assert "two certification exams" in model.inputs[0] and model.offered == [[]]


def test_a_model_gets_courses_prices_and_policies_through_tools(store):
    tomas = store.user("tomas")
    online = tomas.save("Prefiero cursos online", "preference")
    tomas.save("Talked about classroom courses on Kubernetes", "conversation_summary")
    assert profile_memories(tomas, load_company(), "Kubernetes") == [online]
    calls = [
        ("recommend_courses", '{"request": "Kubernetes"}'),
        ("get_course", {"course_id": "k8s-201"}),
        ("search_documents", {"question": "cancelar plaza"}),
    ]
    replies = [run(tomas, "Hello", call) for call in calls]
    advice, course, policy = (reply.tool_calls[0].result for reply in replies)
    assert (advice["courses"][0]["id"], advice["memories_used"]) == ("K8S-103", [online.id])
    assert contents(replies[0].memories) == [online.content]
    assert course["course"]["price"] == "€650" and "7 días" in policy["passages"][0]["text"]


def test_a_model_cannot_ask_for_another_persons_budget(store):
    [use] = run(store.user("tomas"), "Hello", ("get_budget", {"user": "ana"})).tool_calls
    assert use.result["remaining"] == "€300"
