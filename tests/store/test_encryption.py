"""Consented data is encrypted under a key that the database does not hold."""

import pytest
from support import HashEmbedder, contents, dump, file_bytes, sql

from memlab import InvalidInput, Locked, build_context
from memlab.embedding import embed

KEY = "a key for tests"


@pytest.fixture
def illness(ana):
    ana.consent("health")
    ana.save("Knows Docker")
    return ana.save("I have diabetes", "preference")


def test_the_text_and_its_vector_are_encrypted_in_every_table(store, illness):
    assert "diabetes" not in dump(store) + repr(sql(store, "SELECT * FROM memlab_settings"))
    vectors = b"".join(
        bytes(row["embedding"]) for row in sql(store, "SELECT embedding FROM memory_embeddings")
    )
    plain, secret = embed(HashEmbedder(), ["Knows Docker", illness.content])
    assert plain.tobytes() in vectors and secret.tobytes() not in vectors


@pytest.mark.sqlite
def test_neither_the_text_nor_the_key_is_in_the_file(location, illness):
    raw = file_bytes(location)
    assert b"Knows Docker" in raw and b"diabetes" not in raw and KEY.encode() not in raw


def test_with_the_key_it_is_a_memory_like_any_other(open_store, illness):
    ana = open_store(key=KEY).user("ana")
    assert contents(ana.search("diabetes")) == contents(ana.history(illness.id)) == ["I have diabetes"]
    assert ana.save("i have DIABETES").id == illness.id


def test_without_the_key_it_is_reported_as_locked_and_the_rest_works(open_store, ana, illness):
    store = open_store()
    keyless = store.user("ana")
    assert contents(keyless.list()) == contents(keyless.search("Docker diabetes")) == ["Knows Docker"]
    assert keyless.search("diabetes").dropped.counts["locked"] == 1
    assert [memory["locked"] for memory in keyless.export()["memories"]] == [False, True]
    assert build_context(keyless, "Hello").memories == []
    for attempt in (lambda: keyless.get(illness.id), lambda: keyless.save("I have asthma")):
        with pytest.raises(Locked, match="key="):
            attempt()
    with pytest.raises(Locked, match="key="):
        open_store(reindex=True)
    store.replay()
    assert store.verify() and ana.get(illness.id) == illness


def test_a_wrong_key_is_refused_and_loses_nothing(open_store, ana, illness):
    with pytest.raises(Locked, match="Wrong key"):
        open_store(key="another key")
    assert ana.get(illness.id) == illness


def test_a_store_that_was_open_with_another_key_cannot_mix_keys(open_store, ana):
    other = open_store(key="another key").user("ana")
    ana.consent("health")
    ana.save("I have diabetes")
    with pytest.raises(Locked, match="Wrong key"):
        other.save("I have asthma")
    with pytest.raises(Locked, match="Wrong key"):
        other.forget(ana.list()[0].id)


def test_erasure_needs_no_key(open_store, ana, illness):
    assert open_store().user("ana").withdraw_consent("health").erased == [illness.id]
    assert contents(ana.inspect()) == ["Knows Docker"]


@pytest.mark.parametrize("damaged", ["A" * 64, "not base64"])
def test_a_row_that_cannot_be_decrypted_does_not_stop_an_erasure(store, ana, illness, damaged):
    docker = ana.list()[0]
    sql(store, f"UPDATE memories SET content = '{damaged}' WHERE id = '{illness.id}'")
    assert ana.forget(docker.id).erased == [docker.id]
    assert ana.forget_all().erased == [illness.id]


def test_reindexing_keeps_it_encrypted_and_searchable(open_store, illness):
    store = open_store(key=KEY, embedder=HashEmbedder("other", 64), reindex=True)
    assert store.user("ana").search("I have diabetes")[0].cosine == pytest.approx(1)
    assert "diabetes" not in dump(store)


@pytest.mark.parametrize("key", ["", " ", b"", 1234])
def test_a_key_must_be_text_or_bytes_and_not_empty(open_store, key):
    with pytest.raises(InvalidInput, match="key"):
        open_store(key=key)


def test_a_new_version_stays_protected_though_it_names_no_illness(store, ana, illness):
    new = ana.update(illness.id, "Since the spring of 2019")
    assert (new.sensitive, new.expires_at) == (("health",), illness.expires_at)
    assert "spring" not in dump(store) and ana.get(new.id).content == "Since the spring of 2019"
    assert ana.withdraw_consent("health").erased == [illness.id, new.id]
