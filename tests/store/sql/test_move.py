"""`memlab move`: a SQLite store arrives in PostgreSQL whole, or not at all."""

import sqlite3
from contextlib import closing

import pytest
from support import HashEmbedder, contents

import memlab
from memlab.cli.serve import move
from memlab.cli.store import sweep
from memlab.serve import tokens
from memlab.store.sql import copying

pytestmark = pytest.mark.postgres


@pytest.fixture
def opened(clock):
    return lambda place: memlab.Store(place, embedder=HashEmbedder(), clock=clock, key="a key for tests")


@pytest.fixture
def file(tmp_path, opened):
    path = str(tmp_path / "old.db")
    with opened(path) as store:
        ana = store.user("ana")
        said = ana.conversation("talk").add("user", "I work on Alpha\0")
        ana.save("Works on Alpha", key="project", message_id=said.id)
        ana.save("Works on Beta", key="project", sources=store.sources.publish("staff list", 1))
        ana.forget(ana.save("Plays the oboe").id)
        ana.consent("health")
        ana.save("Has diabetes")
        ana.tasks.save("talk", {"step": "confirmation"})
        memlab.build_context(ana, "Which project?")
        store.user("bruno").conversation("hello").add("user", "Only a message, and no memory")
        tokens.issue(store, "ana")
    return path


def whole(store):
    exports = [store.user(name).export() for name in store.users()]
    hits = [(hit.memory.content, hit.score) for hit in store.user("ana").search("works, has diabetes")]
    return exports, hits, store.heads(), store.sources.history("staff list"), tokens.issued(store)


def test_everything_arrives_and_comes_back_without_the_key(file, location, opened, tmp_path, capsys, cluster):
    back = str(tmp_path / "back.db")
    move(file, location)
    move(location, back)
    with opened(file) as old, opened(location) as new, opened(back) as again:
        assert whole(old) == whole(new) == whole(again)
        assert contents(new.user("ana").list()) == ["Works on Beta", "Has diabetes"]
        new.user("ana").save("Knows Docker")
        assert new.verify(old.heads()) == 8
    said = capsys.readouterr().out
    assert "7 events of 2 owners" in said
    assert cluster.password not in said


def test_a_database_in_use_is_not_written_over(file, location, ana):
    ana.save("Knows Docker")
    with pytest.raises(memlab.InvalidInput, match="already holds a store"):
        move(file, location)
    assert contents(ana.list()) == ["Knows Docker"]


def test_a_store_that_does_not_verify_leaves_the_target_empty(file, location, store):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE memories SET content = 'Works on Gamma' WHERE content = 'Works on Beta'")
    with pytest.raises(memlab.Tampered):
        move(file, location)
    assert (store.users(), tokens.issued(store)) == ([], [])


def test_a_write_during_the_move_is_reported(file, location, opened, monkeypatch):
    copy = copying.copy

    def copy_while_someone_writes(*arguments):
        with opened(file) as store:
            checked = copy(*arguments)
            store.user("ana").save("Came late")
        return checked

    monkeypatch.setattr(copying, "copy", copy_while_someone_writes)
    with pytest.raises(memlab.MemlabError, match="changed while it was being copied"):
        move(file, location)


def test_a_missing_file_is_not_taken_for_an_empty_store(tmp_path, location):
    with pytest.raises(memlab.InvalidInput, match="no memlab database"):
        move(str(tmp_path / "typo.db"), location)


def test_the_policy_moves_with_the_store(file, location, opened):
    memlab.Store(file, policy=memlab.Policy(message_retention=None)).close()
    opened(location).close()
    move(file, location)
    with opened(location) as new:
        assert new.policy.message_retention is None


def test_a_policy_that_was_given_to_the_empty_target_stays(file, location, opened):
    memlab.Store(location, policy=memlab.Policy(purge_after=None)).close()
    move(file, location)
    with opened(location) as new:
        assert new.policy.purge_after is None


def test_an_unknown_policy_is_still_unknown_after_a_move(file, new_postgres):
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("DELETE FROM memlab_settings WHERE name = 'policy'")
    move(file, target := new_postgres())
    with pytest.raises(memlab.StorageError, match="does not record its policy"):
        sweep(target)
