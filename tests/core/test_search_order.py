"""Ranking, and the index behind it."""

import random
import re
from datetime import timedelta

import numpy as np
import pytest
from support import HashEmbedder, contents, dump

from memlab import Hit, gate, index, ranking
from memlab.embedding import embed
from memlab.store import index_cache, rewordings

WORDS = "docker python course online team report budget cloud data test review night exam video".split()  # noqa: SIM905


def fill(user, clock, count=150):
    """Memories of many ages and confidences, some of them set aside. Returns some queries."""
    chance = random.Random(1)
    for _ in range(count // 10):
        clock.advance(days=chance.randrange(200))
        texts = [" ".join(chance.sample(WORDS, chance.randint(1, 6))) for _ in range(10)]
        saved = user.save_many([{"content": text, "confidence": chance.random()} for text in texts])
        user.restrict(saved[0].id)
    return [" ".join(chance.sample(WORDS, chance.randint(1, 3))) for _ in range(15)]


def test_each_hit_shows_the_parts_of_its_score(ana, clock):
    ana.save("Knows Docker well", confidence=0.5)
    clock.advance(days=365)
    [hit] = ana.search("Docker")
    assert (hit.recency, hit.confidence) == (0.5, 0.5)
    assert hit.relevance == pytest.approx(0.5 * hit.cosine + 0.5 * hit.words)
    assert hit.score == pytest.approx(hit.relevance * 0.9 * 0.9)


def test_at_equal_relevance_two_days_ago_outranks_two_years_ago(ana, clock):
    ana.save("Uses editor Kate")
    clock.advance(days=728)
    ana.save("Uses editor Nano")
    clock.advance(days=2)
    new, old = ana.search("editor")
    assert new.memory.content == "Uses editor Nano"
    assert new.relevance == pytest.approx(old.relevance) and new.score > old.score


def test_at_equal_relevance_and_age_the_surer_claim_comes_first(ana):
    ana.save("Uses editor Kate", confidence=0.9)
    ana.save("Uses editor Nano", confidence=0.3)
    assert contents(ana.search("editor")) == ["Uses editor Kate", "Uses editor Nano"]


def test_search_drops_the_irrelevant_and_limits_the_count(ana):
    ana.save_many([{"content": f"Docker lesson {n}"} for n in range(8)] + [{"content": "Likes tea"}])
    assert (len(ana.search("Docker")), len(ana.search("Docker", k=2))) == (5, 2)
    assert len(ana.search("Docker", k=100)) == 8
    assert ana.search("astronomy") == []


def test_search_ignores_case_accents_and_endings(ana):
    ana.save_many([{"content": "Formación en programación"}, {"content": "Likes online courses"}])
    assert ana.search("FORMACION") == ana.search("formación") != []
    assert contents(ana.search("course")) == ["Likes online courses"]


def test_a_plain_search_writes_nothing(store, ana):
    ana.save("Knows Docker")
    before = dump(store)
    assert ana.search("Docker") and dump(store) == before


def test_stopping_early_ranks_as_brute_force_does(ana, clock, monkeypatch):
    monkeypatch.setattr(rewordings, "is_crowded", lambda cosines: False)  # varying the hits is a later step
    queries = fill(ana, clock)
    everything = ana.inspect()
    words = index.Words()
    for memory in everything:
        words.add(memory.content)
    vectors = embed(HashEmbedder(), contents(everything))
    for query in queries:
        relevances = ranking.relevance(vectors @ embed(HashEmbedder(), [query])[0], words.shares(query))
        scores = {
            m.id: ranking.score(relevance, ranking.recency(clock.now - m.verified_at), m.confidence)
            for m, relevance in zip(everything, relevances, strict=True)
            if m.is_active and relevance >= ranking.MIN_RELEVANCE
        }
        for k in (1, 5, 40, 1000):
            hits = ana.search(query, k)
            assert [hit.score for hit in hits] == pytest.approx(sorted(scores.values())[::-1][:k], abs=1e-5)
            assert [hit.score for hit in hits] == pytest.approx([scores[h.memory.id] for h in hits], abs=1e-5)


@pytest.mark.skipif(not index.USE_FAISS, reason="faiss is not used on this platform")
@pytest.mark.parametrize("share_allowed", [0, 0.3, 1])
def test_faiss_and_numpy_give_the_same_cosines(share_allowed):
    chance = np.random.default_rng(1)
    vectors = chance.normal(size=(1003, 24)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    allowed = chance.random(len(vectors)) < share_allowed
    for kind in (index.FaissVectors, index.NumpyVectors):
        search = kind(24)
        search.add(vectors[:500])
        search.add(vectors[500:])
        expected = np.maximum(vectors @ vectors[7], 0) * allowed
        assert search.cosines(vectors[7], allowed) == pytest.approx(expected, abs=1e-5)


def test_faiss_and_numpy_give_the_same_hits(ana, open_store, clock, monkeypatch):
    def scores(user):
        return [{hit.memory.id: hit.score for hit in user.search(query, 100)} for query in queries]

    queries = fill(ana, clock, 60)
    usual = scores(ana)
    monkeypatch.setattr(index, "USE_FAISS", False)
    assert scores(open_store().user("ana")) == [pytest.approx(each, abs=1e-5) for each in usual]


def test_an_index_that_caught_up_equals_one_built_afresh(ana, open_store, clock):
    ana.search("docker")
    writer = open_store().user("ana")
    for n in range(6):
        memory = writer.save(f"docker {WORDS[n]}", key=f"k{n % 3}", expires_at=clock.now + timedelta(days=3))
        [writer.dispute, writer.restrict, writer.confirm][n % 3](memory.id)
        clock.advance(days=1)
        with open_store() as fresh:
            expected, found = fresh.user("ana").search("docker"), ana.search("docker")
        assert (found, found.dropped) == (expected, expected.dropped)


def test_a_user_whose_index_was_evicted_gets_the_same_hits(store, monkeypatch):
    monkeypatch.setattr(index_cache, "MAX_USERS", 2)
    users = [store.user(f"user {n}") for n in range(4)]
    for user in users:
        user.save(f"Docker notes of {user.id}")
    for user in users * 2:
        assert contents(user.search("Docker")) == [f"Docker notes of {user.id}"]


def test_a_student_can_replace_the_ranker(open_store):
    def longest_first(query, matches):
        hits = [Hit(match.memory, len(match.memory.content), match.relevance, 1, 1) for match in matches]
        return sorted(hits, key=lambda hit: -hit.score)

    ana = open_store(ranker=longest_first).user("ana")
    ana.save_many([{"content": "Docker"}, {"content": "Docker and many other things"}])
    assert contents(ana.search("Docker", k=1)) == ["Docker and many other things"]


def test_a_memory_is_found_by_the_words_of_its_key(ana):
    ana.save("Works on Beta", type="project", key="current_project")
    ana.save("Knows Docker", type="skill")
    assert [hit.memory.content for hit in ana.search("Which project?")] == ["Works on Beta"]


def test_a_key_given_by_a_repeat_counts_in_every_process(ana, open_store):
    ana.save("Works on Beta")
    elsewhere = open_store().user("ana")
    assert not ana.search("project") and not elsewhere.search("project")
    ana.save("Works on Beta", key="current_project")
    assert len(ana.search("project")) == 1
    assert ana.search("project") == elsewhere.search("project") == open_store().user("ana").search("project")


def test_stopping_early_stays_right_when_a_student_edits_the_score(ana, clock, monkeypatch):
    monkeypatch.setattr(
        ranking, "score", lambda relevance, recency, confidence: relevance + recency + confidence
    )
    for query in fill(ana, clock, 60):
        assert ana.search(query, 1)[0].score == ana.search(query, 1000)[0].score


@pytest.mark.parametrize("faiss", [index.USE_FAISS, False])
def test_an_erased_memory_leaves_the_index_and_the_rest_rank_as_in_a_new_one(
    store, ana, open_store, clock, monkeypatch, faiss
):
    monkeypatch.setattr(index, "USE_FAISS", faiss)
    queries = fill(ana, clock, 40)
    memory = ana.save("Plays the marimba in docker", key="instrument")
    ana.search("docker")
    kept = store._parts.indexes._entries["ana"].index
    row = kept.row_of[memory.id]
    ana.forget(memory.id)
    assert store._parts.indexes._entries["ana"].index is kept
    assert not re.search("marimb|instrument", repr([vars(kept), vars(kept._words)]))
    assert not kept._vectors.matrix()[row].any()
    fresh = open_store().user("ana")
    for query in queries:
        assert (
            ana.search(query) == fresh.search(query)
            and ana.search(query).dropped == fresh.search(query).dropped
        )


def test_a_rule_added_to_the_read_gate_is_obeyed_by_list_and_search_alike(ana, monkeypatch):
    monkeypatch.setattr(gate, "set_aside", lambda memory: "a guess" if memory.source == "inferred" else None)
    ana.save("Likes Docker", source="inferred")
    assert ana.list() == ana.search("Docker") == []
