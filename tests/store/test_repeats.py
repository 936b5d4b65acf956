"""A repeat loses nothing, and an update changes only what it names."""

from datetime import timedelta

import pytest
from support import contents

from memlab import Store


def test_a_repeat_that_names_a_source_lapses_with_it(store, ana):
    ana.save("The essay weighs 30%")
    assert ana.search("essay")
    ana.save("The essay weighs 30%", sources=store.sources.publish("rubric", 1))
    store.sources.publish("rubric", 2)
    assert ana.list() == ana.search("essay") == [] and store.verify()


def test_a_repeat_adds_its_details(store, ana):
    ana.save("Takes the Go course", details={"course": "7", "room": "1"})
    again = ana.save("Takes the Go course", details={"room": "2", "term": "spring"})
    assert again.details == {"course": "7", "room": "2", "term": "spring"} and store.verify()


def test_a_weaker_repeat_adds_details_but_cannot_change_one_or_make_it_lapse(store, ana):
    ana.save("Takes the Go course", details={"room": "1"})
    weaker = {"source": "document", "sources": store.sources.publish("list", 1)}
    again = ana.save("Takes the Go course", details={"room": "2", "term": "spring"}, **weaker)
    assert (again.details, again.sources) == ({"room": "1", "term": "spring"}, {})


def test_a_repeat_that_names_new_grounds_is_erased_with_them(store, ana):
    first, second = ana.save("Owns mallets"), ana.save("Reads music")
    for origin in (first, second):
        guess = ana.save("Plays the marimba", source="inferred", derived_from=[origin.id])
    assert guess.derived_from == (first.id, second.id) and store.verify()
    assert guess.id in ana.forget(second.id).erased


def test_the_same_episode_on_another_day_is_another_episode(ana, clock):
    outcomes = []
    for hours in (0, 1, 24 * 60):
        clock.advance(hours=hours)
        outcomes.append(ana.save("Missed the weekly lab", "episode").outcome)
    assert outcomes == ["created", "confirmed", "created"] and len(ana.list()) == 2


def test_an_update_of_the_details_changes_nothing_else(ana, clock):
    for source in ("declared", "inferred"):
        old = ana.save(f"Likes {source} courses", "goal", source=source, confidence=0.3)
        clock.advance(days=1)
        new = ana.update(old.id, old.content, details={"course": "7"})
        kept = ("confidence", "source", "review_at", "valid_from", "expires_at")
        assert [getattr(new, name) for name in kept] == [getattr(old, name) for name in kept]
        assert new.details == {"course": "7"} and new.replaces == old.id


def test_correcting_an_episode_keeps_its_date(ana, clock):
    old = ana.save("Missed the lab", "episode", valid_from=clock.now - timedelta(days=9))
    assert ana.update(old.id, "Missed the Go lab").valid_from == old.valid_from
    assert contents(ana.true_at(old.valid_from)) == ["Missed the Go lab"]


def test_an_episode_does_not_repeat_a_lasting_fact(ana):
    fact = ana.save("Runs on Sundays")
    assert ana.save("Runs on Sundays", "episode").outcome == "created" and ana.get(fact.id).expires_at is None


@pytest.mark.parametrize("key", [None, "drink"])
def test_closing_punctuation_makes_no_second_memory(ana, key):
    texts = ["Likes tea.", "Likes tea", "likes tea!!", "¡Likes tea!", "Likes tea…", "Likes tea。"]
    assert [ana.save(text, key=key).outcome for text in texts] == ["created"] + ["confirmed"] * 5
    assert [ana.save(f"Knows {name}").outcome for name in ("C", "C#", "C++")] == ["created"] * 3


def test_the_same_words_as_another_type_are_another_memory(ana):
    ana.save("Python", "skill")
    assert ana.save("Python", "goal").outcome == "created" and ana.save("Python").outcome == "confirmed"
    assert contents(ana.list(["goal"])) == contents(ana.list(["skill"])) == ["Python"]


@pytest.mark.parametrize("key", [None, "language"])
def test_a_plain_fact_that_is_given_a_type_is_listed_under_it(ana, key):
    fact = ana.save("Python", key=key, details={"level": "1"})
    assert ana.search("Python")
    ana.save("Python", "goal")
    assert [(each.id, each.type, each.details) for each in ana.list()] == [(fact.id, "goal", {"level": "1"})]
    assert ana.search("Python", types=["goal"]) and not ana.search("Python", types=["fact"])


@pytest.mark.parametrize("more", [{"type": "preference"}, {"sensitive": ["health"]}, {"key": "drink"}])
def test_saving_restricted_words_again_does_not_lift_the_restriction(store, ana, new_location, more):
    ana.consent("health")
    ana.invalidate(ana.save("Prefers coffee", key="drink").id)
    ana.restrict(ana.save("Prefers tea").id)
    again = ana.save("Prefers tea", **more)
    assert ana.list() == [] and contents([ana.unrestrict(again.id)]) == contents(ana.list()) == [
        "Prefers tea"
    ]
    with Store(new_location(), embedder=store.embedder, clock=store.now, key="k") as other:
        other.user("ana").import_(ana.export())
        assert [each.type for each in other.user("ana").list()] == [again.type]


def test_the_same_words_for_a_later_period_are_not_swallowed(ana, clock):
    day = timedelta(days=1)
    ana.save("Works at Acme")
    for text in ("Goes to the gym", "Works at Acme"):
        for start in (100, 200):
            ana.save(text, valid_from=clock.now + start * day, expires_at=clock.now + (start + 30) * day)
    clock.advance(days=210)
    assert contents(ana.list()) == ["Works at Acme", "Goes to the gym"]
