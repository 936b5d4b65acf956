"""Rewordings do not crowd another fact out of a context, and facts that only look alike are not lost."""

import pytest
from support import contents

from memlab import build_context
from memlab.embedding import SentenceEmbedder

pytestmark = pytest.mark.sqlite
PYTHON = [
    "Wants to learn Python",
    "Would like to learn Python",
    "Her goal is to learn Python",
    "Is keen on learning Python",
    "Python is what she wants to study",
    "Hopes to pick up Python",
]
COFFEE = [
    "Toma el café solo",
    "Le gusta el café sin leche",
    "Prefiere el café solo",
    "Siempre pide café solo",
    "Bebe café negro, sin leche",
    "El café lo quiere solo",
]


@pytest.fixture
def store(open_store):
    return open_store(embedder=SentenceEmbedder(), key="a key", is_member=lambda user, team: True)


@pytest.mark.parametrize("teams", [[], ["data"]])
@pytest.mark.parametrize(
    ("question", "wordings", "other"),
    [
        ("Recommend a Python course", PYTHON, "Has a training budget of 300 euros for a course"),
        ("¿Qué café me pido para desayunar?", COFFEE, "Desayuna tostadas con tomate"),
    ],
)
def test_six_rewordings_leave_room_for_another_fact(ana, question, wordings, other, teams):
    owner = ana.team("data") if teams else ana
    owner.save_many({"content": text} for text in [other, *wordings])
    assert other in contents(build_context(ana, question, teams=teams).memories)


def test_a_small_k_is_not_exceeded(ana):
    ana.save_many({"content": text} for text in ["Took a Go course", *PYTHON])
    assert len(build_context(ana, "Recommend a Python course", k=3).memories) == 3


def test_rewordings_do_not_push_out_a_standing_preference(ana):
    texts = ["Needs subtitles", *COFFEE, "Likes short courses", "Prefers window seats"]
    ana.save_many({"content": text, "type": "preference"} for text in texts)
    assert "Needs subtitles" in contents(build_context(ana, "Hola").memories)


def test_facts_that_only_look_alike_keep_their_places(ana):
    alike = [f"Her {who} lives in Lima" for who in ("sister", "brother", "mother", "father", "aunt")]
    ana.save_many({"content": text} for text in [*alike, "Works at a bank in Lima", "Visited Lima once"])
    assert set(alike) <= set(contents(build_context(ana, "Who in my family lives in Lima?").memories))


@pytest.mark.postgres
def test_distinct_compares_encrypted_memories_and_skips_erased_ones(ana):
    ana.consent("health")
    saved = ana.save_many({"content": t} for t in ["I have asthma", "Has asthma", "Knows Go", "Rows"])
    ana.forget(saved[-1].id)
    assert contents(ana.distinct(saved)) == ["I have asthma", "Knows Go"] and ana.distinct([]) == []
