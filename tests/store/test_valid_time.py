"""When a fact was true, as against when it was learnt; the person's time zone; types of one's own."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest
from support import contents, dump

from memlab import InvalidInput, NotFound, Policy, Refused, build_context

DAY = timedelta(days=1)


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def lives(user, city, since=None, **fields):
    return user.save(f"Lives in {city}", key="city", valid_from=since and year(since), **fields)


def cities(found):
    return [text.removeprefix("Lives in ") for text in contents(found)]


def test_an_older_fact_that_arrives_late_joins_the_history(store, ana, clock):
    bristol = lives(ana, "Bristol")
    clock.advance(days=1)
    paris = lives(ana, "Paris", 2024)
    assert (paris.outcome, paris.status, paris.valid_until) == ("earlier", "replaced", bristol.valid_from)
    assert cities(ana.list(key="city")) == cities(ana.search("Lives")) == ["Bristol"]
    assert cities(ana.history(bristol.id)) == cities(ana.history(paris.id)) == ["Paris", "Bristol"]
    assert [cities(ana.true_at(year(n))) for n in (2023, 2025, 2027)] == [[], ["Paris"], ["Bristol"]]
    assert ana.as_of(year(2025)) == [] and cities(ana.as_of(clock.now)) == ["Bristol"] and store.verify()


@pytest.mark.parametrize("seed", range(6))
def test_the_order_in_which_dated_facts_arrive_does_not_change_what_was_true(store, clock, seed):
    chance, start = random.Random(seed), clock.now
    facts = {start + DAY * days: chance.choice("ABC") for days in chance.sample(range(-40, 20), 7)}

    def truth(when):
        return [facts[max(day for day in facts if day <= when)]] if when >= min(facts) else []

    for order in range(3):
        user = store.user(f"user {order}")
        arriving = [*facts, *chance.sample(list(facts), 2)]  # two of them come twice
        for day in chance.sample(arriving, len(arriving)):
            clock.advance(hours=chance.choice([0, 1, 30]))
            last = user.save(f"Lives in {facts[day]}", key="city", valid_from=day)
            if chance.random() < 0.2:
                store.sweep()
        store.replay()
        assert cities(user.history(last.id)) == [facts[day] for day in sorted(facts)]
        assert (
            cities(user.list())
            == cities(user.search("Lives"))
            == cities(user.as_of(clock.now))
            == truth(clock.now)
        )
        for when in (day + offset for day in facts for offset in (-DAY / 2, DAY * 0)):
            assert cities(user.true_at(when)) == truth(when)
    assert store.verify()


def test_an_old_fact_does_not_replace_one_that_was_stated_again_after_it(ana, clock):
    lives(ana, "Bristol", 2020)
    clock.advance(days=1)
    lives(ana, "Bristol")
    assert lives(ana, "Paris", 2024).outcome == "earlier"
    assert [cities(ana.true_at(year(n))) for n in (2021, 2025, 2027)] == [["Bristol"], ["Paris"], ["Bristol"]]


@pytest.mark.parametrize("swept", [False, True])
def test_a_future_fact_takes_over_on_its_day(store, ana, clock, swept):
    bristol = lives(ana, "Bristol")
    ana.save("Lives near the Avon", derived_from=[bristol.id])
    lima = lives(ana, "Lima", 2027)
    ana.save("Lives on a hill", derived_from=[bristol.id])
    assert len(ana.list()) == len(ana.search("Lives")) == 3 and "Lima" not in str(build_context(ana, "Lives"))
    assert ana.search("Lima").dropped.counts["not yet true"] == 1
    with pytest.raises(NotFound):
        ana.get(lima.id)
    clock.set(year(2027))
    if swept:
        store.sweep()
        assert [each.status for each in ana.history(lima.id)] == ["replaced", "active"]
    assert cities(ana.list()) == cities(ana.search("Lives")) == ["Lima"] and store.verify()


@pytest.mark.parametrize("cancel", ["forget", "invalidate"])
def test_cancelling_a_future_fact_leaves_the_present_one(store, ana, clock, cancel):
    lives(ana, "Paris", 2020)
    lives(ana, "Bristol", 2024)
    getattr(ana, cancel)(lives(ana, "Lima", 2027).id)
    clock.set(year(2028))
    assert (
        cities(ana.list()) == ["Bristol"] and cities(ana.true_at(year(2021))) == ["Paris"] and store.verify()
    )


@pytest.mark.parametrize("moved_to", [2025, 2027, 2029])
def test_a_future_fact_can_be_corrected_and_moved(store, ana, moved_to):
    lives(ana, "Bristol", 2024)
    ana.update(lives(ana, "Lima", 2027).id, "Lives in Cusco", valid_from=year(moved_to))
    for n in range(2024, 2031):
        assert cities(ana.true_at(year(n))) == (["Bristol"] if n < moved_to else ["Cusco"])
    assert cities(ana.list()) == (["Cusco"] if moved_to == 2025 else ["Bristol"]) and store.verify()


def test_undated_news_comes_before_a_future_fact(ana):
    lives(ana, "Bristol", 2024)
    lives(ana, "Lima", 2027)
    ana.confirm(lives(ana, "Leeds").id)
    assert cities(ana.list()) == ["Leeds"] and cities(ana.true_at(year(2027))) == ["Lima"]


def test_erasing_takes_the_dates_and_the_earlier_versions_however_they_arrived(store, ana):
    bristol = lives(ana, "Bristol", 2025)
    lives(ana, "Paris", 2011)
    lives(ana, "Rome", 2017)
    assert len(ana.forget(bristol.id).erased) == 3
    assert ana.true_at(year(2018)) == [] and not any(f"{n}-01-01" in dump(store) for n in (2011, 2017, 2025))
    assert store.verify()


def test_a_later_date_does_not_let_a_guess_replace_the_persons_word(ana):
    lives(ana, "Bristol", 2020)
    with pytest.raises(Refused, match="weaker"):
        lives(ana, "Paris", 2027, source="inferred")


def test_what_was_invalidated_stopped_being_true_then(ana, clock):
    memory = lives(ana, "Bristol", 2020)
    ana.invalidate(memory.id)
    assert cities(ana.true_at(year(2021))) == ["Bristol"] and ana.true_at(clock.now) == []


def test_a_time_filter_applies_inside_the_search(ana, clock):
    today = clock.now.replace(hour=0)
    ana.save_many({"content": f"Studied {n}", "type": "episode"} for n in range(40))
    yesterday = [
        {"content": f"Studied chapter {n} of Go", "valid_from": today - DAY + n * DAY / 8} for n in range(9)
    ]
    ana.save_many(each | {"type": "episode"} for each in yesterday)
    assert len(ana.search("Studied", since=today - DAY, until=today)) == 5
    found = ana.search("Studied", 99, since=today - DAY, until=today)
    assert sorted(contents(found)) == [each["content"] for each in yesterday[:8]]


def test_an_old_fact_that_was_saved_today_is_not_recent(ana):
    ana.save("Uses editor Nano", valid_from=year(2025))
    ana.save("Uses editor Kate", valid_from=year(2015))
    assert contents(ana.search("editor")) == ["Uses editor Nano", "Uses editor Kate"]


def test_a_model_is_shown_the_persons_own_dates_and_today(store, clock):
    clock.set("2026-03-03 02:00")  # Monday evening in Mexico
    ana = store.user("ana", timezone="America/Mexico_City")
    assert "today" not in str(build_context(ana, "Hello"))
    memory = ana.save("Studied Docker", "episode")
    ana.conversation("earlier").add("user", "I studied Docker")
    context = str(build_context(ana, "Docker", conversation=ana.conversation()))
    assert "today: Monday 2026-03-02" in context and '"Studied Docker" (2026-03-02)' in context
    assert '2 March 2026 user: "I studied Docker"' in context
    assert "03-03" not in context and "3 March" not in context
    assert memory.valid_from == clock.now and memory.valid_from.utcoffset() == timedelta(0)
    assert len(ana.search("Docker", since=date(2026, 3, 2), until=date(2026, 3, 3))) == 1
    assert "On 2026-03-02" in ana.conversation("earlier").summary()


def test_a_message_can_be_dated(ana, clock):
    assert (
        ana.conversation().add("user", "I will sell my marimba", at=clock.now - 9 * DAY).created_at
        < clock.now
    )
    assert ana.past.offered() == [] and "marimba" in ana.past.summarised()


@pytest.mark.sqlite
def test_bad_dates_and_zones_are_named(store, ana, clock):
    attempts = {
        "naive": lambda: ana.save("Knows Go", valid_from=datetime(2024, 1, 1)),  # noqa: DTZ001
        "valid_from must be": lambda: ana.save("Knows Go", valid_from="yesterday"),
        "later than until": lambda: ana.search("Go", since=year(2025), until=year(2024)),
        "future": lambda: ana.conversation().add("user", "Hello", at=clock.now + 9 * DAY),
        "when must be": lambda: ana.true_at(None),
        "time zone": lambda: store.user("ana", timezone="Mexico"),
        "Unknown time zone": lambda: store.user("ana", timezone="../etc"),
    }
    for message, attempt in attempts.items():
        with pytest.raises(InvalidInput, match=message):
            attempt()


def test_a_type_of_ones_own_has_its_own_retention_even_under_consent(open_store, clock):
    policy = Policy(types=["allergy", "visit"], retention={"allergy": 3650 * DAY, "goal": 3650 * DAY})
    ana = open_store(policy=policy, key="k").user("ana")
    ana.consent("health")
    for type in ("allergy", "visit", "goal"):
        ana.save(f"Penicillin {type}", type, sensitive=["health"])
    clock.advance(days=181)
    assert (
        contents(ana.list())
        == contents(ana.search("Penicillin", types=["allergy"]))
        == ["Penicillin allergy"]
    )
    other = open_store(key="k", policy=Policy()).user(
        "ana"
    )  # a policy that does not know the type still reads it
    assert contents(build_context(other, "Penicillin").memories) == ["Penicillin allergy"]
    with pytest.raises(InvalidInput, match="Unknown type"):
        other.save("Kiwis", "allergy")


def test_loading_an_old_fact_again_does_not_count_as_checking_it(ana, clock):
    first = lives(ana, "Bristol", 2020, type="project")
    clock.advance(days=100)
    assert (
        lives(ana, "Bristol", 2020, type="project").marks == ("due for review",)
        and ana.list()[0].id == first.id
    )


def test_a_future_date_does_not_lengthen_the_life_of_consented_data(ana, clock):
    ana.consent("health")
    assert ana.save("I have diabetes", valid_from=year(2100)).expires_at == clock.now + 180 * DAY


def test_two_sources_that_differ_only_in_the_date_are_in_no_dispute(store, ana):
    for name, since in (("payroll", 2020), ("register", 2022)):
        lives(ana, "Bristol", since, source="system", sources=store.sources.publish(name, 1))
    assert [each.marks for each in ana.list()] == [()]


def on_day(user, clock, days):
    return cities(user.true_at(clock.now + days * DAY))


def test_a_stronger_claim_overrules_a_weaker_one_that_was_to_follow(store, ana, clock):
    lima = ana.save("Lives in Lima", key="city", source="inferred", valid_from=clock.now + 10 * DAY)
    paris = lives(ana, "Paris", source="system")
    clock.advance(days=11)
    store.sweep()
    assert cities(ana.list()) == cities(ana.search("Lives")) == on_day(ana, clock, 0) == ["Paris"]
    assert [(each.id, each.status) for each in ana.history(lima.id)] == [
        (lima.id, "overruled"),
        (paris.id, "active"),
    ]


def test_a_weaker_claim_may_start_after_the_stronger_one_expires(ana, clock):
    lives(ana, "Paris", source="system", expires_at=clock.now + 5 * DAY)
    ana.save("Lives in Lima", key="city", valid_from=clock.now + 10 * DAY)
    assert [on_day(ana, clock, days) for days in (1, 7, 11)] == [["Paris"], [], ["Lima"]]


def test_the_persons_word_beats_a_later_guess_that_was_saved_first(ana):
    lives(ana, "Lima", 2024, source="inferred")
    assert lives(ana, "Paris", 2020).outcome == "replaced"
    assert cities(ana.list()) == cities(ana.true_at(year(2025))) == ["Paris"]


def test_confirming_a_guess_lets_it_overrule_a_later_guess(ana, clock):
    paris = lives(ana, "Paris", source="inferred")
    ana.save("Lives in Lima", key="city", source="inferred", valid_from=clock.now + 10 * DAY)
    ana.confirm(paris.id)
    clock.advance(days=11)
    assert cities(ana.list()) == ["Paris"]


@pytest.mark.parametrize("city", ["Lima", "Paris"])
@pytest.mark.parametrize(("start", "expiry"), [(10, 5), (None, -1), (-9, -3)])
def test_a_claim_that_is_never_current_ends_nothing(store, ana, clock, city, start, expiry):
    lives(ana, "Paris", 2020)
    dates = {"valid_from": start and clock.now + start * DAY, "expires_at": clock.now + expiry * DAY}
    assert ana.save(f"Lives in {city}", key="city", **dates).outcome == "earlier"
    assert on_day(ana, clock, -5) == [city if start == -9 else "Paris"]
    clock.advance(days=60)
    store.sweep()
    assert cities(ana.list()) == on_day(ana, clock, 0) == ["Paris"]


@pytest.mark.parametrize("how", ["expires", "is purged", "is made to expire"])
def test_an_earlier_version_does_not_come_back_when_the_later_one(store, ana, clock, how):
    lives(ana, "Paris", 2020, source="system")
    lima = lives(ana, "Lima", 2024, source="system", expires_at=clock.now + DAY)
    if how == "is made to expire":
        ana.update(lima.id, lima.content, expires_at=clock.now - DAY)
    clock.advance(days=40)
    if how == "is purged":
        store.sweep()
    lives(ana, "Rome", 2010)  # a dated claim has the whole timeline worked out again
    assert ana.list() == [] and lives(ana, "Oslo", source="inferred").outcome == "created"


@pytest.mark.parametrize("key", ["city", None])
@pytest.mark.parametrize("moved_to", [-10, 10])
def test_moving_a_start_lets_the_version_before_fill_the_gap(store, ana, clock, key, moved_to):
    paris = ana.save("Lives in Paris", key=key, valid_from=year(2020))
    lima = ana.update(paris.id, "Lives in Lima", valid_from=clock.now - 20 * DAY)
    ana.update(lima.id, lima.content, valid_from=clock.now + moved_to * DAY)
    assert [on_day(ana, clock, days) for days in (-15, moved_to)] == [["Paris"], ["Lima"]]
    assert cities(ana.list()) == cities(ana.as_of(clock.now)) == ["Lima" if moved_to < 0 else "Paris"]
    assert store.verify()


@pytest.mark.parametrize("waited", [0, 15])
def test_forget_erases_what_history_lists_earlier(ana, clock, waited):
    start = clock.now
    lima = ana.save("Lives in Lima", key="city", valid_from=start + 10 * DAY)
    moved = ana.update(lima.id, lima.content, valid_from=start + 20 * DAY)
    clock.advance(days=waited)
    oslo = ana.save("Lives in Oslo", key="city", valid_from=start + 15 * DAY)
    assert [each.id for each in ana.history(oslo.id)] == [oslo.id, lima.id, moved.id]
    assert ana.forget(oslo.id).erased == [oslo.id] and ana.forget(moved.id).erased == [lima.id, moved.id]


@pytest.mark.parametrize(("order", "marks"), [(1, [("disputed",)] * 2), (-1, [()])])
def test_a_named_source_disputes_an_equal_one_unless_its_claim_is_older(store, ana, order, marks):
    for name, city, since in [("payroll", "Paris", 2020), ("register", "Lima", 2022)][::order]:
        lives(ana, city, since, source="system", sources=store.sources.publish(name, 1))
    assert [each.marks for each in ana.list()] == marks
    assert cities(ana.true_at(year(2021))) == ["Paris"]


def test_a_clock_that_was_set_back_leaves_the_last_word_current(ana, clock):
    for city, hours in (("Paris", 1), ("Lima", 1), ("Oslo", -5)):
        clock.set(clock.now + timedelta(hours=hours))
        last = lives(ana, city)
    lives(ana, "Rome", 2010)
    clock.advance(days=1)
    assert cities(ana.list()) == ["Oslo"] and cities(ana.history(last.id)) == [
        "Rome",
        "Paris",
        "Lima",
        "Oslo",
    ]


def test_moving_the_present_version_back_corrects_the_ones_that_it_passes_over(store, ana, clock):
    for city, since in (("Rome", 2010), ("Paris", 2020), ("Oslo", 2022), ("Lima", 2024)):
        last = lives(ana, city, since)
    last = ana.confirm(ana.update(last.id, last.content, valid_from=year(2015)).id)
    lives(ana, "Cusco", 2000)
    assert [cities(ana.true_at(year(n))) for n in (2012, 2016, 2021, 2023)] == [["Rome"], *[["Lima"]] * 3]
    assert cities(ana.list()) == cities(ana.history(last.id))[-1:] == ["Lima"]
    assert len(ana.forget(last.id).erased) == 6 and store.verify()


@pytest.mark.parametrize("what", ["called off", "postponed", "over", "disputed"])
def test_forgetting_another_version_never_erases_the_present_one(store, ana, clock, what):
    lives(ana, "Rome", 2010)
    lives(ana, "Paris", 2020, source="system", sources=store.sources.publish("payroll", 1))
    fields = {
        "over": {"valid_from": clock.now - 20 * DAY, "expires_at": clock.now - 10 * DAY},
        "disputed": {"sources": store.sources.publish("register", 1)},
    }.get(what, {"valid_from": clock.now + 10 * DAY})
    lima = ana.save("Lives in Lima", key="city", source="system", **fields)
    if what == "called off":
        ana.invalidate(lima.id)
    if what == "postponed":
        ana.update(lima.id, lima.content, valid_from=clock.now + 60 * DAY)
    clock.advance(days=20)
    assert ana.forget(lima.id).erased == [lima.id] and cities(ana.list()) == ["Paris"]


@pytest.mark.parametrize("swept_on", [5, 11])
def test_a_plan_whose_source_changed_before_its_day_is_called_off(store, ana, clock, swept_on):
    lives(ana, "Paris")
    plan = {"valid_from": clock.now + 10 * DAY, "sources": store.sources.publish("payroll", 1)}
    ana.save("Lives in Lima", key="city", source="system", **plan)
    store.sources.publish("payroll", 2)
    clock.advance(days=swept_on)
    store.sweep()
    clock.advance(days=10)
    assert cities(ana.list()) == on_day(ana, clock, 0) == ["Paris"] and store.verify()


def test_what_derives_from_a_future_fact_starts_with_it(ana):
    lima = lives(ana, "Lima", 2027)
    assert ana.save("Pays tax in Peru", derived_from=[lima.id]).valid_from == year(2027) and ana.list() == []
