"""Faults that users of other memory libraries have reported. Each test keeps the right outcome."""

from datetime import timedelta

import pytest
from support import HashEmbedder, contents, dump

from memlab import InvalidInput, ModelError, NotFound, Tools, build_context
from memlab.store.conversation import WINDOW


def test_after_a_move_only_the_new_city_is_current(store):
    irene = store.user("irene")
    irene.save("Lives in Cuenca", key="city")
    vigo = irene.save("Lives in Vigo", key="city")
    assert contents(irene.search("lives in Cuenca")) == ["Lives in Vigo"]
    assert contents(irene.history(vigo.id)) == ["Lives in Cuenca", "Lives in Vigo"]


def test_a_reversed_preference_leaves_the_new_one_never_neither(store):
    tomas = store.user("tomás")
    for text in ("Likes group work", "Does not like group work", "Likes group work"):
        tomas.save(text, "preference", key="group_work")
        assert contents(tomas.list()) == [text]


def test_compatible_facts_both_stay(store):
    nuria, facts = store.user("nuria"), ["Teaches at the school", "Runs the school's chess club"]
    assert [nuria.save(fact).outcome for fact in facts] == ["created", "created"]
    assert contents(nuria.list()) == facts


def test_another_users_session_id_opens_nothing_of_theirs(store):
    olga, pau = store.user("olga"), store.user("pau")
    session = olga.conversation()
    olga.save("Plays the marimba", message_id=session.add("user", "I play the marimba every day").id)
    borrowed = pau.conversation(session.id)
    assert pau.search("marimba") == [] and len(borrowed) == 0
    assert "marimba" not in str(build_context(pau, "What do I play?", conversation=borrowed))
    assert Tools(pau, borrowed).call("get_conversation_summary")["summary"] == ""
    with pytest.raises(InvalidInput, match="conversation"):
        build_context(pau, "What do I play?", conversation=session)
    with pytest.raises(InvalidInput, match="conversation"):
        Tools(pau, session)


def test_an_update_cannot_name_another_owner(store, ana):
    memory = ana.save("Knows Go")
    with pytest.raises(InvalidInput, match="user_id"):
        ana.update(memory.id, "Knows C", user_id="ben")
    assert not Tools(ana).call("update_memory", {"memory_id": memory.id, "content": "C", "user_id": "ben"})[
        "ok"
    ]
    assert (ana.list(), store.users()) == ([memory], ["ana"])


def test_erasing_one_user_leaves_another_intact(store):
    for name in ("lola", "iker"):
        store.user(name).save("Knows Docker well")
        store.user(name).conversation("chat").add("user", "Knows Docker well")
    before = dump(store, "iker")
    store.user("lola").forget_all()
    assert dump(store, "iker") == before
    assert contents(store.user("iker").search("Docker")) == ["Knows Docker well"]


def test_erasing_one_of_two_summarised_facts_removes_it_from_every_summary(store, open_store, ana):
    talk = ana.conversation("chat")
    facts = ana.save_many([{"content": "I will buy a marimba"}, {"content": "I will learn Docker"}])
    for text in [*contents(facts), *["Fine."] * WINDOW]:
        talk.add("user", text)
    ana.save("Wants a marimba and Docker", "conversation_summary", derived_from=[each.id for each in facts])
    assert "marimba" in talk.latest_summary()[0].content
    ana.forget(facts[0].id)
    store.close()
    reopened = open_store()
    [summary] = reopened.user("ana").conversation("chat").rebuild_summaries()
    assert "marimba" not in dump(reopened) and "Docker" in summary.content
    assert contents(reopened.user("ana").list(["fact"])) == ["I will learn Docker"]


def test_after_erasing_everything_a_greeting_brings_nothing_back(store, ana):
    talk = ana.conversation()
    ana.save("Prefers the marimba", "preference", message_id=talk.add("user", "I love the marimba").id)
    talk.add("assistant", "A marimba is a fine thing")
    ana.forget_all()
    talk.add("user", "Hello")
    assert "marimba" not in str(build_context(ana, "Hello", conversation=talk)) + dump(store)


def test_an_expired_booking_is_omitted_without_a_clean_up(ana, clock):
    booking = ana.save("Has booked room 4", expires_at=clock.now + timedelta(hours=1))
    assert ana.search("room")
    clock.advance(hours=1)
    assert ana.search("room") == ana.list() == []
    with pytest.raises(NotFound):
        ana.get(booking.id)


def test_closer_matches_of_other_users_take_none_of_the_places(store):
    for name in ("olga", "pau", "iker"):
        store.user(name).save_many([{"content": f"Docker {n}"} for n in range(100)])
    unai = store.user("unai")
    unai.save_many([{"content": f"Once read chapter {n} of a long Docker book"} for n in range(4)])
    assert [hit.memory.user_id for hit in unai.search("Docker", k=4)] == ["unai"] * 4


def test_a_store_opens_with_the_embedder_that_it_recorded(open_store, ana, monkeypatch):
    ana.save("Knows Docker")
    monkeypatch.setattr("memlab.store.SentenceEmbedder", HashEmbedder)
    open_store(embedder=HashEmbedder("an older default"), reindex=True).close()
    store = open_store(embedder=None)
    assert store.embedder.name == "an older default" and store.user("ana").search("Docker")


def test_another_embedding_model_is_refused_until_the_store_is_reindexed(open_store, ana):
    ana.save("Knows Docker")
    other = HashEmbedder("another model", 64)
    with pytest.raises(ModelError, match="hashed words.*another model.*reindex"):
        open_store(embedder=other)
    open_store(embedder=other, reindex=True).close()
    assert contents(open_store(embedder=other).user("ana").search("Docker")) == ["Knows Docker"]
    with pytest.raises(ModelError, match="reindex"):
        ana.save("Knows Go")  # through a store that is still open with the old model


def test_cut_off_json_or_an_invented_id_is_a_visible_error_and_no_write(store, ana):
    ana.save("Knows Go")
    before, tools = dump(store), Tools(ana)
    assert "cut off" in tools.call("save_memory", '{"content": "Knows Do')["error"]
    assert "No such memory" in tools.call("update_memory", {"memory_id": "mem_1", "content": "C"})["error"]
    assert "No such memory" in tools.call("delete_memory", {"memory_id": "mem_1"})["error"]
    assert dump(store) == before


def test_a_best_match_larger_than_the_budget_gives_way_and_the_drop_is_explained(ana):
    best, short = ana.save("Docker " * 500), ana.save("Knows some Docker")
    assert ana.search("Docker")[0].memory == best
    context = build_context(ana, "Docker", budget=200)
    assert context.memories == [short]
    assert [(each.id, each.reason) for each in context.left_out] == [(best.id, "over the budget")]
