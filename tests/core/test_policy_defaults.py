"""A policy that is given in part keeps its other defaults, and gives no rights by accident."""

from dataclasses import replace
from datetime import timedelta

import pytest

from memlab import Agent, Candidate, InvalidInput, Policy, Refused
from memlab.policy import DAY, EVERYDAY_RIGHTS, Impact

TUTOR = {"tutor": Agent(["read"])}
GUESS = Candidate("Likes videos", source="inferred")


@pytest.mark.parametrize("actor", ["Tutor", "tutor ", "stranger", "User", "Legal", "legal", "auditor"])
def test_once_agents_are_listed_no_other_actor_has_rights(open_store, actor):
    store = open_store(policy=Policy(agents=TUTOR))
    store.user("ana").save("Knows Go")
    with pytest.raises(Refused, match="right to erase"):
        store.user("ana", actor=actor).forget_all()
    assert store.policy.agent(actor).rights == () and len(store.user("ana", actor="tutor").list()) == 1


def test_a_misspelt_name_never_gets_the_rights_of_the_other_agents():
    assert Policy().agent("stranger").rights == EVERYDAY_RIGHTS
    assert Policy().agent("Legal").rights == Policy().agent("AUDITOR ").rights == ()
    generous = Policy(agents=TUTOR, other_agents=Agent(EVERYDAY_RIGHTS))
    assert (generous.agent("stranger").rights, generous.agent("Tutor").rights) == (EVERYDAY_RIGHTS, ())


def test_listing_agents_with_replace_also_shuts_the_others_out():
    assert replace(Policy(), agents=TUTOR).agent("stranger").rights == ()


def test_a_dict_changes_only_the_entries_that_it_has():
    changes = {
        "retention": {"goal": 9 * DAY},
        "review": {"goal": DAY},
        "confidence": {"declared": 0.8},
        "impacts": {"high": Impact(["signed"], DAY)},
    }
    for name, change in changes.items():
        assert getattr(Policy(**{name: change}), name) == getattr(Policy(), name) | change
    assert Policy(retention=changes["retention"]).decide(GUESS).retention == timedelta(days=180)


def test_none_removes_a_default_period_and_replace_does_not_bring_it_back():
    for policy in (Policy(retention={"inferred": None}, review={"inferred": None}), Policy.allow_all()):
        decision = replace(policy, on_conflict="newer").decide(GUESS)
        assert (decision.retention, decision.review) == (None, None)


def test_changing_one_policys_dict_leaves_the_defaults_alone():
    Policy().retention["inferred"] = Policy(retention={}).retention["inferred"] = DAY
    assert Policy().retention["inferred"] == 180 * DAY


@pytest.mark.parametrize(
    "fields",
    [{"retention": None}, {"agents": {"legal": None}}, {"impacts": {"low": None}}, {"signers": {"a": "k"}}],
)
def test_an_entry_of_the_wrong_kind_is_reported(fields):
    with pytest.raises(InvalidInput):
        Policy(**fields)
