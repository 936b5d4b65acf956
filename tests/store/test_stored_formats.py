"""A database of every released format opens whole. The fixtures are never rewritten: add one for each new format.

Beside each database, a JSON file holds what it gave when it was written.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from support import sql

import memlab
from memlab.schema import jsonable
from memlab.store.sql.database import MIGRATIONS, REVISION
from memlab.store.sql.postgres import Postgres
from memlab.store.sql.tables import metadata

FIXTURES = Path(__file__).parents[1] / "fixtures"
KEY = "the key of the fixtures"
NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Letters:
    """The fixtures' vectors came from this, so it must not change."""

    name = "letters"

    def encode(self, texts):
        return np.array(
            [[text.lower().count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts]
        )


def open_store(path, policy=None):
    options = {"key": KEY, "clock": lambda: NOW, "is_member": lambda user, team: user == "ana"}
    return memlab.Store(path, embedder=Letters(), policy=policy, **options)


def everything(store):
    owners = [store.user("ana"), store.user("tomás"), store.user("ana").team("platform")]
    return {
        "exports": {owner.id: owner.export() for owner in owners},
        "sources": jsonable(store.sources.history("travel policy")),
        "heads": store.heads(),
    }


def holds(now, then):
    """Later versions may add fields, but lose or change none."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture(params=sorted(path.stem for path in FIXTURES.glob("*.db")))
def stored(request, tmp_path):
    expected = json.loads((FIXTURES / f"{request.param}.json").read_text(encoding="utf-8"))
    return shutil.copy(FIXTURES / f"{request.param}.db", tmp_path), expected


def test_the_current_format_has_a_fixture():
    assert (FIXTURES / f"format-{REVISION}.db").exists()


def test_it_opens_whole_and_replays_to_the_same(stored):
    path, expected = stored
    with open_store(path) as store:
        store.verify(expected["heads"])
        assert holds(everything(store), expected)
        store.replay()
        assert holds(everything(store), expected)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT count(*) FROM memlab_tokens").fetchone() == (1,)


def test_it_can_be_searched_written_and_erased(stored):
    with open_store(stored[0]) as store:
        ana = store.user("ana")
        assert ana.search("asthma")[0].memory.content == "I have asthma"
        assert ana.save("knows  DOCKER.").outcome == "confirmed"
        assert ana.confirm(ana.search("asthma")[0].memory.id).expires_at == NOW + timedelta(days=180)
        gamma = ana.save("Works on Gamma", type="project", key="current_project")
        assert [each.content for each in ana.history(gamma.id)] == [
            f"Works on {p}" for p in ("Alpha", "Beta", "Gamma")
        ]
        assert ana.forget(gamma.id).messages == 2  # "I work on Alpha", and the reply
        store.verify()


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.db")))
def test_its_exports_import_whole(name, new_location):
    exports = json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))["exports"]
    with open_store(
        new_location(), memlab.Policy(types=["allergy"], retention={"allergy": timedelta(days=3650)})
    ) as store:
        for user in (store.user("ana"), store.user("tomás"), store.user("ana").team("platform")):
            user.import_(exports[user.id])
            now, then = user.export(), exports[user.id]
            assert all(
                holds(now[part], then[part])
                for part in ("memories", "messages", "tasks", "links", "consents")
            )
        assert store.verify()


@pytest.mark.postgres
@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.db")))
def test_it_opens_whole_on_postgres_and_is_still_walled(name, new_postgres):
    """The fixture's rows are put, as they are, into the tables that its own format had on PostgreSQL."""
    url, expected = new_postgres(""), json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    with closing(Postgres(url)) as database, database.write() as tx:
        config = Config(attributes={"connection": tx.connection})
        config.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(config, name.removeprefix("format-"))
        tables = sa.MetaData()
        tables.reflect(tx.connection, only=list(metadata.tables))
        with closing(sqlite3.connect(f"file:{FIXTURES / name}.db?immutable=1", uri=True)) as file:
            file.row_factory = sqlite3.Row
            for table in tables.sorted_tables:
                for row in map(dict, file.execute(f"SELECT * FROM {table.name}")):
                    database.switch(tx, row.get("user_id", ""))
                    tx.connection.execute(table.insert(), {c.name: typed(c, row[c.name]) for c in table.c})
    with open_store(url) as store:
        store.verify(expected["heads"])
        assert holds(everything(store), expected)
        store.replay()
        assert holds(everything(store), expected)
        assert {row["user_id"] for row in sql(store, "SELECT user_id FROM memories")} == {"ana"}
        assert {row["user_id"] for row in sql(store, "SELECT user_id FROM memory_events")} == {"ana"}


def typed(column, value):
    if value is not None and isinstance(column.type, sa.DateTime):
        return datetime.fromisoformat(value).replace(tzinfo=UTC)
    return json.loads(value) if isinstance(column.type, sa.JSON) else value
