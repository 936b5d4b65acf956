"""What a model does to memories that it cannot recall: those set aside, and those that have not started."""

from datetime import timedelta

import pytest
from scripted import Scripted
from support import contents

from memlab import Tools, build_context
from memlab.adviser import remembering
from memlab.adviser.assistant import Assistant
from memlab.adviser.understanding.claims import Statement
from memlab.llm import MemoryAgent, remember
from memlab.serve.mcp_tools import Erasure


def by_tool(user, message, content):
    model = Scripted(("save_memory", {"content": content, "key": "home"}))
    MemoryAgent(user, model, recall="on_demand").say(message)


def by_agent(user, message, content):
    MemoryAgent(user, Scripted(read=f"home: {content}")).say(message)


def by_transcript(user, message, content):
    remember(user, [("user", message)], Scripted(read=f"home: {content}"))


routes = pytest.mark.parametrize("route", [by_tool, by_agent, by_transcript])


@routes
@pytest.mark.parametrize("hide", ["restrict", "hold"])
@pytest.mark.parametrize(
    ("message", "content"),
    [
        ("Maybe I will live in Lima", "Lives in Lima"),
        ("Maybe I will live in Lima", "Will live in Lima"),
        ("Quizá viva en Lima", "Vive en Lima"),
        ("My sister lives in Lima", "Lives in Lima"),
    ],
)
def test_a_doubt_or_a_guess_does_not_replace_a_memory_that_is_set_aside(
    store, ana, route, hide, message, content
):
    paris = ana.save("Lives in Paris", key="home")
    getattr(store.user("ana", actor="legal") if hide == "hold" else ana, hide)(paris.id)
    route(ana, message, content)
    assert [(each.content, each.status) for each in ana.history(paris.id)] == [("Lives in Paris", "active")]


@routes
def test_a_plain_statement_replaces_a_restricted_memory(ana, route):
    paris = ana.restrict(ana.save("Lives in Paris", key="home").id)
    route(ana, "I live in Lima", "Lives in Lima")
    assert contents(ana.history(paris.id)) == ["Lives in Paris", "Lives in Lima"]


def test_a_doubt_keeps_a_key_that_nothing_holds(ana):
    by_tool(ana, "Maybe I live in Lima", "Lives in Lima")
    assert [memory.key for memory in ana.list()] == ["home"]


def test_the_offline_advisers_doubt_does_not_replace_a_restricted_memory(ana):
    paris = ana.restrict(ana.save("Lives in Paris", key="home").id)
    turn = Assistant(ana)._begin("Maybe I live in Lima", "en")
    remembering.store(turn, Statement("Maybe I live in Lima", "fact", key="home", hedged=True))
    assert ana.unrestrict(paris.id).status == "active" and len(ana.list()) == 2


@pytest.fixture
def lima(ana, clock):
    ana.save("Lives in Paris", key="home")
    return ana.save("Lives in Lima", key="home", valid_from=clock.now + timedelta(days=10))


def stays_in_paris(ana, clock):
    clock.advance(days=11)
    return contents(ana.list(key="home")) == ["Lives in Paris"]


@pytest.mark.sqlite
@pytest.mark.postgres
def test_upcoming_lists_only_what_will_be_recalled_here_soonest_first(store, ana, clock, lima):
    soon = {"valid_from": clock.now + timedelta(days=5)}
    ana.save("Works at Acme", **soon)
    ana.restrict(ana.save("Earns little", **soon).id)
    ana.save("Leads Beta", scope={"project": "Beta"}, **soon)
    ana.save("Is paid monthly", purposes=["payroll"], **soon)
    store.user("bruno").save("Knows Rust", **soon)
    assert contents(ana.upcoming()) == ["Works at Acme", "Lives in Lima"]
    clock.advance(days=6)
    assert ana.upcoming() == [ana.history(lima.id)[-1]]


def test_a_search_tool_shows_a_future_fact_apart_and_a_context_does_not(ana, lima):
    result = Tools(ana).call("search_memory", {"query": "Lives where?"})
    assert [each["content"] for each in result["memories"]] == ["Lives in Paris"]
    assert [(each["id"], each["starts"]) for each in result["not_yet_true"]] == [
        (lima.id, ana.day(lima.valid_from))
    ]
    assert "Lima" not in str(build_context(ana, "Lives where?", fill=True))
    ana.forget(lima.id)
    assert "not_yet_true" not in Tools(ana).call("search_memory", {"query": "Lives where?"})


@pytest.mark.parametrize(
    ("message", "revision"),
    [
        ("Forget the move to Lima", "erase 2"),
        ("Cancela lo de Lima", "erase 2"),
        ("I am not moving to Lima after all", "change 2: Is not moving to Lima"),
    ],
)
def test_the_agent_proposes_to_erase_a_future_fact_and_a_yes_does_it(ana, clock, lima, message, revision):
    model = Scripted(revise=revision, outdate="outdated" if "change" in revision else "holds")
    agent = MemoryAgent(ana, model)
    assert [(each.kind, each.memory.id) for each in agent.say(message).pending] == [("erase", lima.id)]
    assert f'Note 2: "Lives in Lima (from {ana.day(lima.valid_from)})"' in model.asked["revise"][0]
    assert lima.id in agent.say("yes").erased and stays_in_paris(ana, clock)


def test_remember_proposes_it_once(ana, clock, lima):
    [proposal] = remember(ana, [("user", "Cancel Lima")] * 2, Scripted(revise="erase 2")).pending
    assert proposal.approve().erased == [lima.id] and stays_in_paris(ana, clock)


def test_a_tool_call_proposes_it(ana, clock, lima):
    agent = MemoryAgent(ana, Scripted(("delete_memory", {"memory_id": lima.id})), recall="on_demand")
    assert agent.say("Cancel Lima").text.endswith("Shall I erase “Lives in Lima” for good?")
    assert agent.say("yes").erased == [lima.id] and stays_in_paris(ana, clock)


def test_an_mcp_erasure_asks_and_then_erases_it(store, ana, clock, lima):
    erasure = Erasure(Tools(store.user("ana", actor="mcp")), {"memory_id": lima.id})
    asked = erasure.question()
    assert "Lives in Lima" in asked["question"] and len(ana.upcoming()) == 1
    assert erasure.settle(True, asked["state"])["erased"] == [lima.id] and stays_in_paris(ana, clock)


def test_an_mcp_client_that_cannot_ask_restricts_it(store, ana, lima):
    erasure = Erasure(Tools(store.user("ana", actor="mcp")), {"memory_id": lima.id})
    assert erasure.restrict()["restricted"] == [lima.id] and ana.upcoming() == []


def test_the_offline_adviser_erases_it_on_a_plain_request(ana, clock, lima):
    assert Assistant(ana).say("Forget Lima").erased == [lima.id] and stays_in_paris(ana, clock)


def test_news_of_the_present_leaves_a_future_fact_alone(ana, lima):
    by_transcript(ana, "I live in Oslo", "Lives in Oslo")
    assert (contents(ana.list()), contents(ana.upcoming())) == (["Lives in Oslo"], ["Lives in Lima"])


@pytest.mark.parametrize(
    ("message", "revision", "proposed"),
    [
        ("I'm not moving to Lima after all", "change 2: I live in Paris", ["I live in Lima"]),
        ("Forget that I live in Paris", "change 1: I live in Paris", ["I live in Paris"]),
        ("Lovely weather today", "change 2: I live in Paris", []),
        ("Paris is lovely today", "change 1: I live in Paris", []),
    ],
)
def test_a_model_that_only_copies_a_note_may_still_mean_to_end_one(ana, clock, message, revision, proposed):
    ana.save("I live in Paris", key="home")
    ana.save("I live in Lima", key="home", valid_from=clock.now + timedelta(days=10))
    found = remember(ana, [{"role": "user", "content": message}], Scripted(revise=revision))
    assert [each.memory.content for each in found.pending if each.kind == "erase"] == proposed


def test_a_memory_whose_own_words_end_in_a_date_is_not_taken_for_a_future_one(ana):
    ana.save_many([{"content": "I live in Paris"}, {"content": "I rent a garage (from 2020-01-01)"}])
    found = remember(ana, [("user", "The garage is cold")], Scripted(revise="change 2: I live in Paris"))
    assert not found.pending
