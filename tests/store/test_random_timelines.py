"""Random lives of one fact, compared with a short model. MEMLAB_TIMELINES=5000 runs that many, and not a few."""

import os
import random
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest

from memlab import Policy, Refused

DAY, NEVER = timedelta(days=1), datetime.max.replace(tzinfo=UTC)
SOURCES = ["inferred", "document", "declared", "system"]
RUNS = int(os.environ.get("MEMLAB_TIMELINES", "25"))


@dataclass(eq=False)
class Claim:
    text: str
    source: str
    start: datetime
    expiry: datetime
    saved: datetime
    id: str = ""
    invalid_from: datetime = NEVER
    confirmed: datetime | None = None

    strength = property(lambda self: SOURCES.index(self.source))
    end = property(lambda self: min(self.expiry, self.invalid_from))
    was_ever_current = property(lambda self: self.expiry > max(self.start, self.saved))


def holder(claims, when):
    """The last claim to take over by then, even if it has since expired. `claims` are in the order of saving."""
    said = [
        (at, each) for each in claims if each.was_ever_current for at in (each.start, each.confirmed) if at
    ]
    found = None
    for at, claim in sorted(said, key=lambda pair: pair[0]):
        is_barred = found and found.strength > claim.strength and found.end > max(at, claim.saved)
        if at <= when and not is_barred:
            found = claim
    return found


def truth(claims, when):
    true = [each for each in claims if each is holder(claims, when) or not each.was_ever_current]
    true = [each for each in true if each.start <= when < each.end]

    def rank(claim):
        since = claim.confirmed if claim.confirmed and claim.confirmed <= when else claim.start
        return claim.strength, since

    return [each.text for each in sorted(true, key=rank)[-1:]]


class Life:
    """Does the same to a store and to a list of claims."""

    def __init__(self, user, clock, chance):
        self.user, self.clock, self.chance, self.claims, self.texts = user, clock, chance, [], 0

    def some_time(self):
        return self.clock.now + self.chance.uniform(-20, 20) * DAY

    def new_claim(self):
        self.texts += 1
        start, expiry = (
            self.chance.choice([self.clock.now, self.some_time(), self.some_time()]),
            self.some_time(),
        )
        source, expiry = (
            self.chance.choice(SOURCES),
            self.chance.choice([NEVER, NEVER, expiry, expiry + 15 * DAY]),
        )
        return Claim(f"City {self.texts}", source, start, expiry, self.clock.now)

    def store(self, claim):
        start = None if claim.start == self.clock.now else claim.start
        expiry = None if claim.expiry == NEVER else claim.expiry
        return self.user.save(
            claim.text, key="city", source=claim.source, valid_from=start, expires_at=expiry
        )

    def add(self, claim, others, write):
        """A claim is refused exactly when it would never take over."""
        if claim.was_ever_current and holder([*others, claim], claim.start) is not claim:
            with pytest.raises(Refused, match="weaker"):
                write()
        else:
            claim.id, self.claims = write().id, [*others, claim]

    def open_claim(self):
        """One that is true now, or will be."""
        now = self.clock.now
        found = [each for each in self.claims if holder(self.claims, max(now, each.start)) is each]
        return self.chance.choice([each for each in found if each.end > now] or [None])

    def save(self):
        claim = self.new_claim()
        self.add(claim, self.claims, lambda: self.store(claim))

    def move(self):
        if (old := self.open_claim()) and (start := self.some_time()) < old.expiry:
            new = replace(old, start=start, saved=self.clock.now, confirmed=None)
            if old.start <= self.clock.now and any(start < each.start < old.start for each in self.claims):
                return  # that also corrects the claims in between, which test_valid_time.py covers
            others = [each for each in self.claims if each is not old]
            self.add(new, others, lambda: self.user.update(old.id, old.text, valid_from=start))

    def confirm(self):
        if claim := self.open_claim():
            self.user.confirm(claim.id)
            claim.source = "declared" if claim.source == "inferred" else claim.source
            claim.confirmed = self.clock.now if claim.start < self.clock.now else None

    def invalidate(self):
        if claim := self.open_claim():
            self.user.invalidate(claim.id)
            claim.invalid_from = self.clock.now
            if claim.start > self.clock.now:
                self.claims.remove(claim)

    def forget(self):
        if claim := self.open_claim():
            listed = [each.id for each in self.user.history(claim.id)]
            earlier, erased = listed[: listed.index(claim.id) + 1], self.user.forget(claim.id).erased
            if claim.start <= self.clock.now:
                assert set(erased) == set(earlier)
            else:  # calling a plan off erases no other claim
                assert {*erased} <= {*earlier} - {each.id for each in self.claims if each is not claim}
            self.claims = [each for each in self.claims if each.id not in erased]

    def wait(self):
        self.clock.advance(days=self.chance.uniform(0, 8))

    def check(self):
        now = self.clock.now
        assert [each.content for each in self.user.list()] == truth(self.claims, now)
        assert [each.content for each in self.user.as_of(now)] == truth(self.claims, now)
        turns = [at for each in self.claims for at in (each.start, each.end) if at != NEVER]
        for when in self.chance.sample(turns, min(3, len(turns))):
            assert [each.content for each in self.user.true_at(when)] == truth(self.claims, when)


@pytest.fixture
def plain_store(open_store):
    return open_store(policy=Policy.allow_all(), defer_scrub=True)


def runs(backend):
    return range(RUNS if backend == "sqlite" else RUNS // 5)


def test_the_store_agrees_with_the_model_through_every_change(plain_store, clock, backend):
    for seed in runs(backend):
        life = Life(plain_store.user(f"seed {seed}"), clock, random.Random(seed))
        steps = [
            *[life.save] * 6,
            life.move,
            life.confirm,
            life.invalidate,
            life.forget,
            life.wait,
            life.wait,
        ]
        for step in life.chance.choices(steps, k=14):
            clock.advance(minutes=1)
            try:
                step()
                life.check()
            except AssertionError as error:
                raise AssertionError(f"Seed {seed}, after {step.__name__}: {life.claims}") from error
            if seed < 25 and life.chance.random() < 0.1:  # a sweep visits every user
                plain_store.sweep()
    assert plain_store.verify()


def test_the_same_versions_in_any_order_give_the_same_timeline(plain_store, clock, backend):
    for seed in runs(backend):
        chance = random.Random(seed)
        maker = Life(None, clock, chance)
        claims = [replace(maker.new_claim(), start=maker.some_time()) for _ in range(5)]
        for order in range(2):
            life, kept = Life(plain_store.user(f"seed {seed}, order {order}"), clock, chance), []
            for claim in chance.sample(claims, len(claims)):
                with suppress(Refused):
                    life.store(claim)
                    kept.append(claim)
            life.claims = [each for each in claims if each in kept]
            life.check()
