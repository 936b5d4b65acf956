"""One screen for text on its way to disk, and one check for text on its way out."""

import json
import random
import uuid

import pytest
from support import contents, dump, file_bytes

from memlab import Agent, Evidence, Fact, InvalidInput, NotFound, Policy, Refused, build_context
from memlab.store.conversation import WINDOW

PASSWORD = "Tr0ub4dor&3"
IMPLIED = "Type 2, since 2019, seen by Dr Zorblatt"  # no word list knows that this is about health


@pytest.fixture
def patient(ana):
    ana.consent("health")
    return ana


CHANGES = {
    "dispute": ("write", lambda user, id: user.dispute(id)),
    "invalidate": ("write", lambda user, id: user.invalidate(id)[0]),
    "update": ("write", lambda user, id: user.update(id, "Something else")),
    "confirm": ("confirm", lambda user, id: user.confirm(id)),
    "restrict": ("restrict", lambda user, id: user.restrict(id)),
    "unrestrict": ("restrict", lambda user, id: user.unrestrict(id)),
    "hold": ("hold", lambda user, id: user.hold(id)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_right_to_change_a_memory_is_not_the_right_to_read_it(store, patient, change):
    right, call = CHANGES[change]
    blind, reader = (
        store.user("ana", actor="a", agent=Agent(rights)) for rights in ([right], [right, "read"])
    )
    first, second = (
        patient.save(f"I have diabetes {n}", key=f"zkey{n}", details={"dr": "Zed"}) for n in (1, 2)
    )
    shown = json.dumps(call(blind, first.id).to_dict())
    assert not any(word in shown for word in ("diabetes", "zkey", "Zed", "health"))
    assert call(reader, second.id).details == {"dr": "Zed"}


def test_a_reader_cannot_get_a_restricted_text_by_changing_it(store, ana):
    memory = ana.restrict(ana.save("Plays the marimba").id)
    agent = store.user("ana", actor="a", agent=Agent(["read", "write", "restrict"]))
    assert contents([agent.restrict(memory.id), *agent.invalidate(memory.id)]) == ["[withheld]"] * 2


def test_an_actor_who_may_only_write_gets_back_what_it_gave_and_no_more(store, ana):
    ana.save("Plays the marimba", key="instrument", details={"teacher": "Zed"})
    again = store.user("ana", actor="a", agent=Agent(["write"])).save("plays the marimba")
    assert (again.content, again.outcome, again.key, again.details) == (
        "plays the marimba",
        "confirmed",
        None,
        {},
    )


def test_an_agent_cannot_inspect_a_message_that_states_another_purposes_memory(store, ana):
    said = ana.conversation().add("user", "My salary is zorblatt")
    ana.save("Earns a lot", purposes=["payroll"], message_id=said.id)
    tutor = store.user("ana", actor="tutor", purpose="tutoring")
    assert "zorblatt" not in json.dumps(tutor.export()) and tutor.past.everything("why") == []


@pytest.mark.parametrize(
    "state",
    [
        {"password": PASSWORD},
        {"login": {"user": "ana", "contraseña": PASSWORD}},
        {"login": {"password": {"value": PASSWORD}}},
        {"passwords": ["0ld-Secret7", PASSWORD]},
        {"form": [{"name": "password", "value": PASSWORD}]},
        {"steps": [f"my password is {PASSWORD}"]},
        {"log": json.dumps({"note": f"mi contraseña es {PASSWORD}"})},
        {f"my password is {PASSWORD}": True},
    ],
)
def test_a_secret_in_task_state_or_a_tools_json_is_masked_and_the_rest_is_kept(store, ana, state):
    ana.conversation().add("tool", json.dumps(state))
    task = ana.tasks.save("t", state | {"step": "confirm", "price": 300})
    assert PASSWORD not in dump(store) and "[password]" in json.dumps(task.state)
    assert (task.state["step"], task.state["price"]) == ("confirm", 300)


def test_a_card_number_that_is_a_number_is_masked_in_task_state(ana):
    assert ana.tasks.save("t", {"pay": 4111111111111111}).state == {"pay": "[card]"}


def test_a_secret_is_masked_behind_the_escapes_of_json(ana):
    said = json.dumps({"result": f"Hola.\nMi contraseña es {PASSWORD}\nGracias"})
    stored = ana.conversation().add("tool", said).content
    assert json.loads(stored) == {"result": "Hola.\nMi contraseña es [password]\nGracias"}


LABELS = {
    "a task id": lambda store, text: store.user("ana").tasks.save(text, {"step": 1}),
    "a conversation id": lambda store, text: store.user("ana").conversation(text).add("user", "Hello"),
    "a message's scope": lambda store, text: (
        store.user("ana", scope={"a": text}).conversation().add("user", "Hi")
    ),
    "a task's purpose": lambda store, text: store.user("ana", purpose=text).tasks.save("t", {"step": 1}),
    "a key": lambda store, text: store.user("ana").save("Knows Go", key=text),
    "a detail": lambda store, text: store.user("ana").save("Knows Go", details={"note": text}),
}


@pytest.mark.sqlite
@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("text", [f"password: {PASSWORD}", IMPLIED])
def test_a_sensitive_label_is_refused_wherever_it_would_be_stored(store, patient, label, text):
    patient.save(IMPLIED, sensitive=["health"])
    with pytest.raises(Refused, match="sensitive"):
        LABELS[label](store, text)


@pytest.mark.sqlite
def test_ordinary_ids_are_not_taken_for_secrets(ana):
    chance = random.Random(0)
    for _ in range(100):
        id = uuid.UUID(int=chance.getrandbits(128), version=4)
        for spelling in (str(id), id.hex):
            assert ana.tasks.save(spelling, {"step": 1}).id == spelling


def test_reasons_actions_and_sources_pass_the_screen_too(store, patient, clock):
    patient.save(IMPLIED, sensitive=["health"])
    for text in (f"my password is {PASSWORD}", IMPLIED):
        patient.invalidate(patient.save("Knows Go").id, reason=text)
        patient.past.everything(text)
        patient.check_action(text, [Fact(text, "1", Evidence("source", text, "1", clock.now))])
        patient.record_use("lookup", note=text)
    assert PASSWORD not in dump(store) and "Zorblatt" not in dump(store)
    store.sources.publish("crm", 1, {"password": PASSWORD})
    assert store.sources.history("crm")[0]["details"] == {"password": "[password]"}


def test_what_repeats_or_uses_a_consented_memory_is_never_stored_in_clear(store, patient):
    memory = patient.update(patient.save("I have diabetes").id, IMPLIED)
    talk = patient.conversation()
    talk.add("assistant", f"I remember: “{IMPLIED}”")
    talk.add("assistant", "You saw Zorblatt", used=[memory.id])
    talk.add("tool", json.dumps({"content": IMPLIED.upper()}))
    patient.tasks.save("t", {"note": IMPLIED})
    assert patient.save(f"Note: {IMPLIED}").sensitive == ("health",)
    assert "zorblatt" not in dump(store).lower()
    assert all("zorblatt" in text.lower() for text in contents(talk.recent()))


def test_with_consent_and_a_key_a_conversation_can_be_followed_until_consent_is_withdrawn(store, patient):
    talk = patient.conversation()
    talk.add("assistant", "I see that you have diabetes. Do you take insulin?")
    talk.add("user", f"Yes, I take insulin. I am a Catholic. My password is {PASSWORD}")
    talk.add("user", "Friday suits me")
    context = str(build_context(patient, "Book it", conversation=talk))
    assert (
        "Do you take insulin?" in context
        and "Yes, I take insulin. [religion]. My password is [password]" in context
    )
    assert "insulin" not in dump(store) and "insulin" in json.dumps(patient.export())
    assert patient.withdraw_consent("health").messages == 2
    assert contents(talk.recent()) == ["Friday suits me"]


def test_without_the_key_an_encrypted_message_is_hidden_and_a_new_one_is_masked(patient, open_store):
    patient.conversation("c").add("user", "I have diabetes")
    keyless = open_store().user("ana")
    keyless.conversation("c").add("user", "I have asthma")
    assert contents(keyless.conversation("c").recent()) == ["[health]"]
    assert [each["content"] for each in keyless.export()["messages"]] == ["[locked]", "[health]"]


def test_the_summary_of_an_encrypted_conversation_is_encrypted(store, patient):
    talk = patient.conversation()
    talk.add("user", "I have diabetes and I will see the nurse tomorrow.")
    for n in range(WINDOW):
        talk.add("user", f"Topic number {n} concerns gardening tools.")
    assert "diabetes" in talk.latest_summary()[0].content and "diabetes" not in dump(store)
    patient.withdraw_consent("health")
    assert "diabetes" not in json.dumps(patient.export())


def test_an_encrypted_message_has_a_limited_life_even_if_messages_have_none(open_store, clock):
    store = open_store(key="k", policy=Policy(message_retention=None))
    store.user("ana").consent("health")
    talk = store.user("ana").conversation()
    for text in ("I have diabetes", "I like Go"):
        talk.add("user", text)
    clock.advance(days=181)
    assert contents(talk.recent()) == ["I like Go"] and store.sweep() == {"messages": 1}


def test_a_marked_memory_needs_consent(ana):
    with pytest.raises(Refused, match="consent for: health"):
        ana.save("HbA1c is 8.2%", sensitive=["health"])
    with pytest.raises(InvalidInput, match="category"):
        ana.save("HbA1c is 8.2%", sensitive=["helth"])


@pytest.mark.parametrize("how", ["save", "update"])
def test_marking_a_text_sensitive_later_encrypts_it_and_its_message(store, patient, location, backend, how):
    talk = patient.conversation()
    plain = patient.save(IMPLIED, message_id=talk.add("user", "Zorblatt says type 2").id)
    marked = getattr(patient, how)(*([plain.id] if how == "update" else []), IMPLIED, sensitive=["health"])
    assert patient.list() == [marked] and contents(talk.recent()) == ["Zorblatt says type 2"]
    assert "Zorblatt" not in dump(store) and store.verify()
    assert backend == "postgres" or b"Zorblatt" not in file_bytes(location)


@pytest.mark.parametrize(
    "said",
    [
        "Please don't remember this: I'm interviewing at Belmora",
        "I'm interviewing at Belmora, but do not save that.",
        "Off the record, I'm interviewing at Belmora",
        "No guardes esto: tengo una entrevista en Belmora",
        "Tengo una entrevista en Belmora, pero no lo apuntes",
    ],
)
def test_what_the_person_asks_not_to_have_remembered_is_not_stored(store, ana, said):
    talk = ana.conversation()
    message = talk.add("user", said)
    assert str(build_context(ana, said, conversation=talk)).count("[user]") == 1  # the request, once
    talk.add("assistant", "Good luck at Belmora!")
    with pytest.raises(Refused, match="not be remembered"):
        ana.save("Is interviewing at Belmora", message_id=message.id)
    assert "Belmora" not in dump(store)
    assert talk.add("user", "Thanks").content == "Thanks" == talk.add("assistant", "Thanks").content


@pytest.mark.sqlite
@pytest.mark.parametrize(
    "said",
    ["I don't remember this.", "Don't save this file to the shared drive", "No recuerdo esto, perdona"],
)
def test_other_talk_of_remembering_is_stored(ana, said):
    assert ana.conversation().add("user", said).content == said


def test_an_agent_cannot_tie_a_memory_to_a_message_that_it_does_not_reach(store):
    said = store.user("ana", actor="hr", purpose="hr").conversation("hr").add("user", "About my review")
    tutor = store.user("ana", actor="tutor", purpose="tutoring")
    memory = tutor.save("Finds loops hard")
    with pytest.raises(NotFound):
        tutor.save("Finds maps hard", message_id=said.id)
    with pytest.raises(NotFound):
        tutor.conversation("hr").link(said.id, [memory.id])
    assert tutor.forget(memory.id, asked_in=said.id).messages == 0


def test_task_state_that_is_nested_too_deeply_is_refused(ana):
    for depth in (600, 5000):
        state = {}
        for _ in range(depth):
            state = {"a": state}
        with pytest.raises(InvalidInput, match="nested"):
            ana.tasks.save("t", state)


@pytest.mark.parametrize(
    "bad",
    [
        {"content": f"My password is {PASSWORD}"},
        {"content": "x", "type": "y"},
        {"content": "I have diabetes"},
    ],
)
def test_the_row_that_stops_save_many_is_named(ana, bad):
    with pytest.raises((Refused, InvalidInput), match="Row 2 of 3"):
        ana.save_many([{"content": "Knows Go"}, bad, {"content": "Knows Rust"}])
    assert ana.inspect() == []


def test_an_actor_with_no_rights_cannot_write_to_the_usage_record(store):
    with pytest.raises(Refused):
        store.user("ana", actor="a", agent=Agent([])).record_use("context", used=[])
