"""A dated claim meets a stronger one: the cases at the top of reconcile.py and timeline.py."""

from datetime import UTC, datetime, timedelta

import pytest
from support import contents

from memlab import Refused

pytestmark = pytest.mark.sqlite


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def guess(ana, start=None):
    return ana.save("Paris", key="city", source="inferred", valid_from=start and year(start))


def declare(ana, city, start, **fields):
    return ana.save(city, key="city", valid_from=year(start), **fields)


@pytest.mark.parametrize("start", [None, 2025, 2040])
def test_a_guess_for_a_time_that_a_declaration_holds_is_refused(ana, start):
    declare(ana, "Bristol", 2024)
    with pytest.raises(Refused, match="weaker"):
        guess(ana, start)
    assert contents(ana.inspect()) == ["Bristol"]


def test_a_guess_for_an_earlier_time_joins_the_history(ana):
    declare(ana, "Bristol", 2024)
    paris = guess(ana, 2020)
    assert (paris.outcome, paris.status, paris.valid_until) == ("earlier", "replaced", year(2024))
    assert contents(ana.list()) == ["Bristol"]


def test_a_guess_that_was_saved_first_is_overruled(ana):
    paris = guess(ana, 2025)
    assert declare(ana, "Bristol", 2024).outcome == "replaced"
    assert {each.id: each.status for each in ana.inspect()}[paris.id] == "overruled"


def test_a_declaration_that_was_replaced_still_holds_its_own_time(ana):
    declare(ana, "Bristol", 2020)
    declare(ana, "Lima", 2024)
    with pytest.raises(Refused, match="weaker"):
        guess(ana, 2022)


def test_a_declaration_that_has_expired_holds_no_time_against_a_later_save(ana, clock):
    bristol = declare(ana, "Bristol", 2020, expires_at=clock.now + timedelta(days=1))
    clock.advance(days=2)
    assert guess(ana, 2022).outcome == "created"
    old = {each.id: each for each in ana.inspect()}[bristol.id]
    assert (old.status, old.valid_until, contents(ana.list())) == ("replaced", year(2022), ["Paris"])


def test_a_guess_may_start_after_a_declaration_will_expire(ana):
    bristol = declare(ana, "Bristol", 2020, expires_at=year(2039))
    assert guess(ana, 2040).outcome == "created"
    assert (ana.get(bristol.id).valid_until, contents(ana.list())) == (year(2040), ["Bristol"])
