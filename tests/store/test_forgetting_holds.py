"""After `forget`, the fact is in nothing that a model or an export gets, although nobody linked the messages."""

from datetime import timedelta

import pytest
from scripted import Scripted, everything_held
from support import contents, dump

from memlab import ModelError, Policy, Tools, build_context
from memlab.adapters.langgraph import MemlabStore
from memlab.llm import MemoryAgent, remember

SAID, READ = "I live in Lima", "home: I live in Lima"


def is_gone(user, word="lima"):
    context = build_context(user, "Where do I live?", conversation=user.conversation("c"), fill=True)
    shown = [context, user.past.search("city"), user.conversation("c").summary(), everything_held(user)]
    return word not in str([*map(str, shown)]).lower()


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("memory", "said"),
    [
        ("Lives in Lima", "I moved to Lima last spring"),
        ("Lives in Lima", "vivo en lima desde hace poco"),
        ("Lives in Lima", "Yes, forget Lima"),
        ("Lives in San Sebastián", "san sebastian is home now"),
        ("Lives in Lima since 2020", "I moved to Lima 6 years ago"),
        ("Works at Acme Corp", "I joined Acme"),
        ("Phone number is 612345678", "Call me on 612 345 678"),
        ("Earns 45000 euros", "I make 45,000"),
        ("Knows Go", "I write Go daily"),
        ("Is vegetarian", "Just so you know, we are vegetarians."),
        ("Prefers online courses", "An online course suits me best"),
        ("Prefiere los cursos presenciales", "mejor un curso presencial"),
        ("Has a dentist appointment on 2026-03-04", "dentist appointment tomorrow, ugh"),
        ("Meets the team in room 12", "My team is in room 12"),
        ("喜欢喝咖啡", "我很喜欢咖啡"),
        ('{"city": "Lima", "priority": "high"}', "I am in Lima"),
    ],
)
def test_a_message_that_says_it_in_other_words_is_blanked_with_its_reply(ana, memory, said):
    talk = ana.conversation("c")
    for role, text in [
        ("user", said),
        ("assistant", "How nice"),
        ("user", "Any news?"),
        ("assistant", "None"),
    ]:
        talk.add(role, text)
    assert ana.forget(ana.save(memory).id).messages == 2
    assert contents(talk.recent()) == ["Any news?", "None"]


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("memory", "kept", "said"),
    [
        ("Lives in Lima", "Likes tea", "I live in a flat, and I like limes"),
        ("Prefers online courses", "Likes tea", "I prefer a short course"),
        ("Meets the team in room 12", "Likes tea", "The team meets in room 14"),
        ("Prefers mornings", "Likes tea", "Good morning! What is a join?"),
        ("Works in IT", "Likes tea", "Does it work in Chrome?"),
        ("Knows Go", "Likes tea", "Let's go to the beach"),
        ("Lives in San Sebastián", "Likes tea", "Is it cold in San Francisco?"),
        ("Plays tennis on Fridays", "Likes tea", "The report is due on Friday"),
        ("Prefers Python videos", "Knows Python", "How do I sort a list in Python?"),
        ("Says that Ana likes opera", "Likes tea", "Hello, this is Ana"),
        ('{"city": "Lima", "priority": "high"}', "Likes tea", "The city has high prices"),
    ],
)
def test_a_message_about_something_else_stays(ana, memory, kept, said):
    ana.save(kept)
    ana.conversation("c").add("user", said)
    assert ana.forget(ana.save(memory).id).messages == 0 and contents(ana.list()) == [kept]


def test_a_message_that_was_sent_twice_goes_although_the_memory_has_other_words(ana):
    first, _ = (ana.conversation(id).add("user", "I never touch meat") for id in ("c", "d"))
    assert ana.forget(ana.save("Is vegetarian", message_id=first.id).id).messages == 2


def test_a_message_that_was_sent_again_after_a_failure_goes_too(ana):
    class Down(Scripted):
        def complete(self, messages, schemas, steps):
            raise ModelError("The server is down.")

    with pytest.raises(ModelError):
        MemoryAgent(ana, Down(), "c").say(SAID)
    for _ in range(2):  # the second time, it only repeats a saved fact
        MemoryAgent(ana, Scripted(read=READ), "c").say(SAID)
    ana.forget(ana.list()[0].id)
    assert is_gone(ana)


def test_a_stored_message_that_remember_read_goes(ana):
    ana.conversation("c").add("user", "I moved to Lima")
    found = remember(ana, [{"role": "user", "content": "I moved to Lima"}], Scripted(read=READ))
    ana.forget(found.saved[0].id)
    assert is_gone(ana)


def test_a_reply_that_drew_only_on_recent_messages_goes(ana):
    lima = ana.save("Lives in Lima")
    MemoryAgent(ana, Scripted(text="Your home is Lima."), "c", recall="on_demand").say("Which city was it?")
    ana.forget(lima.id)
    assert is_gone(ana)


def test_the_reply_that_confirms_an_erasure_does_not_bring_the_fact_back(ana):
    lima, talk = ana.save("Lives in Lima"), ana.conversation("c")
    talk.add("user", "Please forget Lima")
    assert Tools(ana).call("delete_memory", {"memory_id": lima.id})["ok"]
    talk.add("tool", "Erased: Lives in Lima")
    talk.add("assistant", "I no longer know that you live in Lima.")
    assert is_gone(ana)
    assert talk.add("assistant", "Your course starts today.").content


def test_deleting_a_langgraph_item_blanks_the_messages_with_its_words(store, ana):
    items = MemlabStore(store)
    ana.conversation("c").add("user", "I live in Lima")
    items.put(("ana", "notes"), "city", {"text": "Lives in Lima"})
    items.delete(("ana", "notes"), "city")
    assert is_gone(ana)


def test_tasks_and_summaries_that_say_it_in_other_words_go(ana):
    ana.tasks.save("trip", {"from": "Lima"})
    ana.save("They talked about settling in Lima", "conversation_summary", source="inferred")
    ana.forget(ana.save("Lives in Lima").id)
    assert is_gone(ana)


def test_a_later_export_does_not_bring_back_what_was_erased_here(store, ana, new_location):
    with type(store)(new_location(), embedder=store.embedder, clock=store.now) as other:
        ana.save("Lives in Lima")
        here = other.user("ana")
        here.import_(ana.export())
        here.forget(here.list()[0].id)
        ana.conversation("c").add("user", "I moved to Lima")
        here.import_(ana.export())
        assert is_gone(here)


def test_a_purge_takes_only_the_very_words(store, ana, clock):
    ana.save("Lives in Lima", expires_at=clock.now + timedelta(days=1))
    ana.conversation("c").add("user", "How is the weather in Lima?")
    clock.advance(days=40)
    assert store.sweep()["purged"] == 1 and len(ana.conversation("c").recent()) == 1


@pytest.mark.parametrize("written_for_days", [90, None])
def test_a_summary_does_not_outlive_its_messages(open_store, clock, written_for_days):
    retention = written_for_days and timedelta(days=written_for_days)
    talk = open_store(policy=Policy(message_retention=retention)).user("ana").conversation("c")
    for number in range(25):
        talk.add("user", f"I will bring marimba number {number}")
    store = open_store(policy=Policy())
    assert "marimba" in str(store.user("ana").list())
    clock.advance(days=91)
    assert not retention or store.user("ana").list() == []  # even before a sweep
    store.sweep()
    assert "marimba" not in dump(store) and store.verify()
