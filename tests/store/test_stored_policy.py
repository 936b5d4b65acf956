"""A store remembers its policy, and the commands follow it or stop."""

import json
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from support import HashEmbedder, contents, sql
from typer.testing import CliRunner

from memlab import Agent, Policy, Refused, StorageError, Store
from memlab.cli import app
from memlab.gate import read_gate
from memlab.policy import DAY, EVERYDAY_RIGHTS, Impact
from memlab.store.sql.connect import connect
from memlab.store.stored_policy import Follow, PolicyUnknown

FOR_EVER = Policy(message_retention=None)
LONG_AGO = {"clock": lambda: datetime.now(UTC) - 200 * DAY}


class Picky(Policy):
    def decide(self, candidate):
        return super().decide(candidate)


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # with a URL for a database, `chat` keeps its bookings in the current folder
    monkeypatch.setattr("memlab.store.SentenceEmbedder", HashEmbedder)
    return lambda *words, **options: CliRunner().invoke(
        app, [*map(str, words)], catch_exceptions=False, **options
    )


def record(store):
    return [row["value"] for row in sql(store, "SELECT value FROM memlab_settings WHERE name = 'policy'")]


def messages(store):
    return [message["content"] for message in store.user("ana").export()["messages"]]


@pytest.fixture
def older(open_store):
    """A store with an old message, and with no record of the policy that keeps it."""
    store = open_store(policy=FOR_EVER, **LONG_AGO)
    store.user("ana").conversation().add("user", "Hello")
    sql(store, "DELETE FROM memlab_settings WHERE name = 'policy'")
    return store


@pytest.fixture
def unopened(backend, new_location):
    """The place of a database that has no tables yet."""
    return new_location("TEMPLATE template0 ENCODING 'UTF8'") if backend == "postgres" else new_location()


@pytest.fixture
def exported(tmp_path):
    def exported(policy, fill):
        with Store(embedder=HashEmbedder(), policy=policy, key="k", **LONG_AGO) as store:
            fill(store.user("ana"))
            (tmp_path / "ana.json").write_text(json.dumps(store.user("ana").export()), encoding="utf-8")
        return tmp_path / "ana.json"

    return exported


@pytest.mark.parametrize(
    "policy",
    [
        Policy(),
        Policy.allow_all(),
        Policy(agents={"tutor": Agent({"write", "read"}, ["tutoría"])}),
        Policy(agents={"tutor": Agent()}, other_agents=Agent(EVERYDAY_RIGHTS)),
        Policy(types={"a", "b"}, retention={"a": timedelta(days=3650, microseconds=1), "inferred": None}),
        Policy(
            signers={"office": bytes(range(224, 256))},
            impacts={"top": Impact(["signed"], DAY)},
            hedges="igual",
        ),
        Policy(confidence={"declared": 1, "system": np.float32(0.5)}, choices_to_infer=np.int64(2)),
    ],
)
def test_a_store_opened_without_a_policy_follows_the_recorded_one(open_store, policy):
    open_store(policy=policy)
    assert open_store().policy == policy


def test_opening_with_the_same_policy_or_with_none_writes_nothing(open_store, monkeypatch):
    store = open_store(policy=Policy(need_consent={"health", "union"}))
    monkeypatch.setattr(type(store.database), "write", None)
    assert open_store(policy=Policy(need_consent=["health", "union"])).policy == open_store().policy


@pytest.mark.postgres
def test_a_connection_that_may_not_write_opens_with_another_policy(new_postgres):
    Store(url := new_postgres(), policy=Policy()).close()
    with closing(connect(url)) as database, database.write() as tx:
        tx.connection.exec_driver_sql("REVOKE INSERT, UPDATE ON memlab_settings FROM CURRENT_USER")
    with Store(url, policy=FOR_EVER) as reader, Store(url) as other:
        assert (reader.policy, other.policy) == (FOR_EVER, Policy())


def test_a_sweep_keeps_what_the_application_keeps(open_store, run, location):
    follower, store = open_store(clock=None), open_store(policy=FOR_EVER, **LONG_AGO)
    store.user("ana").conversation().add("user", "Hello")
    assert "Nothing was due" in run("sweep", location).stdout
    assert follower.sweep() == {} and messages(store) == ["Hello"]


@pytest.mark.sqlite
@pytest.mark.parametrize("command", ["sweep", "serve --port 0", "mcp --user ana", "chat"])
def test_a_command_stops_where_the_policy_is_unknown(older, run, location, command):
    with pytest.raises(PolicyUnknown, match="policy=.*--accept-defaults"):
        run(*command.split(), location)
    assert messages(older) == ["Hello"]


def test_neither_a_look_nor_a_command_invents_a_record(older, open_store, run, location):
    open_store().user("ana").list()
    open_store(gate=lambda memory, view: None)
    for command in ("verify", "export --user ana", "issue-token --user ana", "sweep --accept-defaults"):
        assert run(*command.split(), location).exit_code == 0
    assert record(older) == [] and messages(older) == [""]


def test_python_can_sweep_a_store_that_records_no_policy(older, open_store):
    assert open_store(clock=None).sweep() == {"messages": 1}


@pytest.mark.sqlite
@pytest.mark.parametrize(("answer", "left"), [("n", ["Hello"]), ("", ["Hello"]), ("y", [""])])
def test_at_a_terminal_a_command_asks(older, run, location, monkeypatch, answer, left):
    monkeypatch.setattr("memlab.cli.store._at_a_terminal", lambda: True)
    assert "Go on anyway?" in run("sweep", location, input=f"{answer}\n").output
    assert messages(older) == left


@pytest.mark.parametrize(
    "code", [{"policy": Picky()}, {"gate": lambda memory, view: None}], ids=["policy", "gate"]
)
def test_a_command_stops_when_the_application_has_code_of_its_own(open_store, run, location, code):
    open_store(policy=Policy())
    running = open_store(policy=Follow(strict=True))
    open_store(**code)
    open_store()
    for attempt in (running.refresh_policy, lambda: run("chat", location)):
        with pytest.raises(PolicyUnknown, match="own code"):
            attempt()
    open_store(policy=Policy(), gate=read_gate)
    assert run("chat", location).exit_code == 0


def test_a_subclass_that_only_changes_fields_is_followed(open_store):
    @dataclass(frozen=True, kw_only=True)
    class Ours(Policy):
        message_retention: timedelta | None = None
        motto: str = "keep it"

    open_store(policy=Ours())
    assert open_store(policy=Follow(strict=True)).policy == FOR_EVER


def test_a_record_that_cannot_be_read_is_not_taken_for_the_default(open_store):
    store = open_store(policy=Policy())
    sql(store, """UPDATE memlab_settings SET value = '{"policy": {"newer": 1}}' WHERE name = 'policy'""")
    with pytest.raises(StorageError, match="newer version"):
        open_store()
    assert open_store(policy=FOR_EVER).policy == open_store().policy


def test_mcp_says_when_its_actor_has_no_rights(open_store, run, location):
    open_store(policy=Policy(agents={"tutor": Agent()}))
    with pytest.raises(Refused, match="--actor.*tutor"):
        run("mcp", location, "--user", "ana")


def test_commands_alone_can_run_a_store_that_one_of_them_created(run, unopened):
    run("issue-token", unopened, "--user", "ana")
    assert run("chat", unopened, input="I know Docker").exit_code == run("sweep", unopened).exit_code == 0
    assert "expires=never" not in run("list-tokens", unopened).stdout


def test_an_import_follows_the_recorded_policy_and_type_adds_to_it(open_store, run, location, exported):
    def fill(ana):
        ana.conversation().add("user", "I have asthma")
        ana.save("Plays chess", "hobby")

    store = open_store(policy=Policy(need_consent=()))
    before = record(store)
    run(
        "import",
        location,
        exported(Policy(need_consent=(), types=["hobby"]), fill),
        "--user=ana",
        "--type=hobby",
    )
    assert messages(store) == ["I have asthma"] and contents(store.user("ana").inspect()) == ["Plays chess"]
    assert record(store) == before


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("fill", "loss"),
    [
        (lambda ana: ana.conversation().add("user", "I have asthma"), "messages masked: 1"),
        (lambda ana: ana.tasks.save("job", {"note": "I have asthma"}), "tasks masked: 1"),
        (lambda ana: ana.save("Went to Lima", "episode"), "cut short.*: 1"),
    ],
)
def test_an_import_that_would_lose_something_needs_a_yes(run, unopened, exported, fill, loss):
    words = "import", unopened, exported(Policy.allow_all(), fill), "--user", "ana"
    with pytest.raises(Refused, match=f"{loss}.*--allow-loss"):
        run(*words)
    with Store(unopened) as store:
        assert store.users() == []
        run(*words, "--allow-loss")
        assert store.users() == ["ana"]


def test_an_import_between_stores_with_one_policy_loses_nothing(run, unopened, exported, monkeypatch):
    def fill(ana):
        ana.consent("health")
        said = ana.conversation().add("user", "I have asthma. My password is Tr0mbon-azul9")
        ana.save("Has asthma", message_id=said.id)
        ana.confirm(ana.save("Likes videos", source="inferred").id)
        ana.update(ana.save("Maybe lives in Paris", key="city").id, "Lives in Lima")
        ana.forget(ana.save("Plays the oboe").id)
        ana.tasks.save("job", {"b": "I have asthma", "a": 1})

    monkeypatch.setenv("MEMLAB_KEY", "another key")
    words = "import", unopened, exported(Policy(), fill), "--user", "ana"
    assert "memories: 4" in run(*words).stdout and "memories: 0" in run(*words).stdout


def test_a_sweep_does_not_guess_how_long_imports_into_a_new_database_are_kept(run, unopened, exported):
    file = exported(FOR_EVER, lambda ana: ana.conversation().add("user", "Hello"))
    run("import", unopened, file, "--user", "ana")
    with pytest.raises(PolicyUnknown, match="imports"):
        run("sweep", unopened)
    with Store(unopened, policy=FOR_EVER) as store:
        assert run("sweep", unopened).exit_code == 0 and messages(store) == ["Hello"]
