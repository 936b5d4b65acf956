"""PostgreSQL behind a real PgBouncer in transaction mode, where clients take turns on a few server connections."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from cluster import pgbouncer_program
from serving import connect, found, server
from support import HashEmbedder, contents

import memlab
from memlab.serve import tokens

pytestmark = pytest.mark.postgres


@pytest.fixture
def pooled(cluster, new_postgres):
    """Gives the URL of a database without tables, behind a PgBouncer with so many server connections."""
    if not pgbouncer_program():
        required = "postgres" in os.environ.get("MEMLAB_REQUIRE", "")
        (pytest.fail if required else pytest.skip)("PgBouncer is not installed")
    url = new_postgres("TEMPLATE template0")
    with ExitStack() as running:
        yield lambda connections: running.enter_context(cluster.pgbouncer(url, connections))


def another_program(url):
    import psycopg

    return psycopg.connect(url, autocommit=True, prepare_threshold=None)


def test_the_server_keeps_busy_users_apart(pooled, tmp_path):
    url, names = pooled(connections=2), ["ana", "bruno", "carla", "dario"]
    with memlab.Store(url, embedder=HashEmbedder()) as store, server(url, tmp_path) as process:
        bearers = {name: {"Authorization": f"Bearer {tokens.issue(store, name)[0]}"} for name in names}

        def work(name):
            for number in range(8):
                claim = {"content": f"{name} works on project {number}", "key": "project"}
                assert client.post("/memories", json=claim, headers=bearers[name]).status_code == 201
            hits = client.post("/search", json={"query": "project"}, headers=bearers[name]).json()["hits"]
            return [hit["memory"]["content"] for hit in hits]

        with (
            connect(process, tokens.issue(store, "ana", lifetime=None)[0]) as client,
            ThreadPoolExecutor(4) as threads,
        ):
            assert list(threads.map(work, names)) == [[f"{name} works on project 7"] for name in names]
            assert len(client.delete("/everything").json()["erased"]) == 8
            assert found(client, "project") == []
        assert store.verify() == 4 * 15 + 8


def test_row_level_security_holds_on_a_connection_that_everyone_shares(pooled):
    url = pooled(connections=1)
    with memlab.Store(url, embedder=HashEmbedder()) as store, another_program(url) as other:
        for name in ("ana", "bruno"):
            store.user(name).save("Knows Docker")
        assert store.users() == ["ana", "bruno"]
        with store.database.read("ana") as tx:
            assert tx.connection.exec_driver_sql("SELECT user_id FROM memories").all() == [("ana",)]
        assert other.execute("SELECT user_id FROM memories").fetchall() == []
        assert other.execute("SHOW lock_timeout").fetchone() == ("0",)


def test_what_another_program_leaves_on_the_connection_changes_nothing(pooled):
    url, end = pooled(connections=1), datetime.max.replace(tzinfo=UTC)
    with memlab.Store(url, embedder=HashEmbedder()) as store, another_program(url) as other:
        ana = store.user("ana")
        ana.save("Knows Docker", expires_at=end, confidence=0.1 + 0.2)
        store.user("bruno").save("Knows Rust")
        other.execute("SET TimeZone = 'Asia/Tokyo'; SET DateStyle = German; SET extra_float_digits = 0")
        other.execute("SET memlab.user_id = 'bruno'; SET memlab.everyone = on")
        assert contents(ana.list()) == ["Knows Docker"]
        assert (ana.list()[0].expires_at, ana.list()[0].confidence) == (end, 0.1 + 0.2)
        with store.database.read("ana") as tx:
            assert tx.connection.exec_driver_sql("SELECT user_id FROM memories").all() == [("ana",)]
            assert tx.connection.exec_driver_sql("SHOW lock_timeout").scalar() == "1min"
