"""The policy's dates move when a memory is confirmed or moved. An expiry that the caller chose does not."""

from datetime import timedelta

import pytest

from memlab import Policy

DAY = timedelta(days=1)


def test_a_confirmed_guess_about_the_future_loses_its_expiry(ana, clock):
    guess = ana.save("Lives in Lima", source="inferred", valid_from=clock.now + 10 * DAY)
    assert guess.expires_at == clock.now + 190 * DAY and ana.confirm(guess.id).expires_at is None


@pytest.mark.parametrize("days", [30, 180, 300])
def test_a_confirmed_guess_keeps_the_expiry_that_its_caller_chose(ana, clock, days):
    origin, chosen = ana.save("Owns mallets"), clock.now + days * DAY
    guess = ana.save("Plays the marimba", source="inferred", derived_from=[origin.id], expires_at=chosen)
    assert [ana.confirm(guess.id).expires_at for _ in range(2)] == [chosen, chosen]


def test_confirming_renews_the_policys_period_each_time_even_after_an_update(open_store, clock):
    ana = open_store(policy=Policy(retention={"goal": 90 * DAY})).user("ana")
    goal = ana.save("Wants to learn Go", "goal")
    clock.advance(days=1)
    goal = ana.update(goal.id, "Wants to learn Go well")
    for _ in range(2):
        clock.advance(days=80)
        assert ana.confirm(goal.id).expires_at == clock.now + 90 * DAY


@pytest.mark.parametrize(("start", "moved_to"), [(10, 300), (300, 10), (0, 300)])
def test_the_policys_dates_move_with_a_future_start(ana, clock, start, moved_to):
    guess = ana.save("Lives in Lima", source="inferred", valid_from=clock.now + start * DAY)
    moved = ana.update(guess.id, guess.content, valid_from=clock.now + moved_to * DAY)
    assert (moved.review_at, moved.expires_at) == (moved.valid_from + 30 * DAY, moved.valid_from + 180 * DAY)


def test_the_callers_expiry_does_not_move_with_the_start(ana, clock):
    trip = ana.save("Is in Lima", valid_from=clock.now + 10 * DAY, expires_at=clock.now + 30 * DAY)
    assert ana.update(trip.id, trip.content, valid_from=clock.now + 20 * DAY).expires_at == trip.expires_at


@pytest.mark.parametrize("renew", ["confirm", "say it again"])
@pytest.mark.parametrize("type", ["fact", "skill"])
def test_a_consented_memory_is_due_for_review_long_before_it_expires(ana, clock, type, renew):
    ana.consent("health")
    allergy = ana.save("Reacts to kiwis", type, sensitive=["health"])
    clock.advance(days=119)
    assert ana.get(allergy.id).marks == ()
    clock.advance(days=2)
    assert ana.get(allergy.id).marks == ana.search("kiwis")[0].memory.marks == ("due for review",)
    renewed = ana.confirm(allergy.id) if renew == "confirm" else ana.save("Reacts to kiwis", type)
    assert (renewed.id, renewed.marks, renewed.expires_at) == (allergy.id, (), clock.now + 180 * DAY)
    clock.advance(days=181)
    assert ana.list() == []
