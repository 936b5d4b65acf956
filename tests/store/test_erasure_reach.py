"""An erasure reaches every copy and nothing else, and its receipt counts what it did."""

import json

import pytest
from support import contents, dump

from memlab import Tools
from memlab.store.conversation import WINDOW

TEXTS = [
    "Vive en Alcalá de Henares",
    'Calls them "the marimbas"\nin private',
    "我住在北京市",
    "Loves 🎹 and C:\\new",
]
SPELLINGS = {
    "json": json.dumps,
    "json in json": lambda text: json.dumps({"result": json.dumps([text])}),
    "run on": lambda text: f"他说{text}是真的" if text.startswith("我") else f"She said: {text.upper()}!",
}


@pytest.fixture
def tutor(store):
    return store.user("ana", actor="tutor", purpose="tutoring")


@pytest.fixture
def hr(store):
    return store.user("ana", actor="hr", purpose="hr")


@pytest.fixture
def legal(store):
    return store.user("ana", actor="legal")


@pytest.mark.sqlite
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_quotation_is_found_however_it_is_spelt(ana, spelling):
    for text in TEXTS[:3] if spelling == "run on" else TEXTS:
        memory, quoted = ana.save(text), SPELLINGS[spelling](text)
        ana.conversation().add("tool", quoted)
        ana.tasks.save("t", {"log": quoted})
        receipt = ana.forget(memory.id)
        assert (receipt.messages, receipt.tasks) == (1, 1), text


def test_a_logged_search_result_is_erased(store, ana):
    memory = ana.save("Vive en Alcalá de Henares")
    ana.conversation().add("tool", json.dumps(Tools(ana).call("search_memory", {"query": "Henares"})))
    ana.forget(memory.id)
    assert "Henares" not in dump(store)


@pytest.mark.parametrize(
    "text", ["I will sell my marimba. I will buy a tuba instead.", "I will sell " + "my marimba and " * 30]
)
def test_a_summary_that_holds_the_text_in_pieces_is_erased_after_its_message_is_gone(store, ana, clock, text):
    talk = ana.conversation()
    talk.add("user", text)
    for n in range(WINDOW):
        talk.add("user", f"Topic number {n} concerns gardening tools.")
    memory = ana.save(text)
    assert "marimba" in talk.latest_summary()[0].content
    clock.advance(days=100)
    store.sweep()
    ana.forget(memory.id)
    assert "marimba" not in dump(store)


def left(ana):
    held = ana.export()
    return [m["purpose"] for m in held["messages"] if m["content"]], [
        task["purpose"] for task in held["tasks"]
    ]


@pytest.mark.parametrize(
    "how", ["forget", "forget_all", "its own end_purpose", "the person's end_purpose", "release"]
)
def test_erasing_for_one_purpose_leaves_another_purposes_messages_and_tasks(ana, tutor, hr, legal, how):
    memory = tutor.save("Struggle with deadlines")
    for name, agent in (("tutoring", tutor), ("hr", hr)):
        agent.conversation(name).add("user", "I struggle with deadlines")
        agent.tasks.save(name, {"note": "I struggle with deadlines"})
    if how == "release":
        legal.hold(memory.id)
        tutor.forget(memory.id)
    receipt = {
        "forget": lambda: tutor.forget(memory.id),
        "forget_all": tutor.forget_all,
        "its own end_purpose": lambda: tutor.end_purpose("tutoring"),
        "the person's end_purpose": lambda: ana.end_purpose("tutoring"),
        "release": lambda: legal.release(memory.id),
    }[how]()
    assert (receipt.erased, receipt.messages, receipt.tasks) == ([memory.id], 1, 1)
    assert left(ana) == (["hr"], ["hr"])


def test_the_persons_own_request_reaches_a_quotation_under_any_purpose(ana, tutor, hr):
    hr.conversation().add("user", "I struggle with deadlines")
    assert ana.forget(tutor.save("Struggle with deadlines").id).messages == 1


def test_ending_a_purpose_takes_its_unlinked_messages_and_tasks(ana, tutor):
    for user in (ana, tutor):
        user.conversation().add("user", "Nothing to remember")
        user.tasks.save(repr(user), {"step": 1})
    receipt = ana.end_purpose("tutoring")
    assert (receipt.messages, receipt.tasks, left(ana)) == (1, 1, ([None], [None]))


@pytest.mark.parametrize("everything", [True, False])
def test_the_message_behind_a_held_memory_waits_for_the_release(store, ana, legal, everything):
    said = ana.conversation("c").add("user", "I reported the invoices and I play the marimba")
    held, other = (ana.save(text, message_id=said.id) for text in ("Reported invoices", "Plays marimba"))
    legal.hold(held.id)
    receipt = ana.forget_all() if everything else ana.forget(other.id)
    assert (receipt.erased, receipt.messages, receipt.held_messages) == ([other.id], 0, 1)
    assert (
        contents(legal.past.everything("the case")) == [said.content] and ana.conversation("c").recent() == []
    )
    assert legal.release(held.id).messages == 1
    assert "marimba" not in dump(store) and contents(ana.list()) == (
        [] if everything else ["Reported invoices"]
    )


@pytest.mark.parametrize("also_asked", [False, True])
def test_a_purge_that_a_hold_put_off_is_still_only_a_purge(store, ana, legal, clock, also_asked):
    guess = [ana.observe("format", "online", course) for course in ("Git", "SQL", "Go")][-1]
    ana.confirm(guess.id)
    episode = legal.hold(guess.derived_from[0])
    clock.advance(days=500)
    store.sweep()
    if also_asked:
        ana.forget(episode.id)
    store.sweep()
    assert legal.release(episode.id).erased == [episode.id]
    assert ana.events(episode.id)[-1].kind == ("erased" if also_asked else "purged")
    assert contents(ana.list()) == ([] if also_asked else [guess.content]) and store.verify()


def test_an_agents_forget_leaves_an_earlier_version_that_was_kept_for_another_purpose(ana, tutor):
    ana.save("Is on probation", key="status", purposes=["hr"])
    tutor.forget(ana.save("Is doing well", key="status").id)
    assert contents(ana.inspect()) == ["Is on probation"]


def test_a_message_that_is_already_blank_is_not_counted_again(ana):
    said = ana.conversation().add("user", "I know Go and Rust")
    go, rust = (ana.save(text, message_id=said.id) for text in ("Knows Go", "Knows Rust"))
    assert [ana.forget(go.id).messages, ana.forget(rust.id).messages, ana.forget_all().messages] == [1, 0, 0]
