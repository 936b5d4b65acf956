"""Bad input gets an error that names the cause, and nothing is written. Good input comes back unchanged."""

import inspect
import json
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support import HashEmbedder, contents, dump, sql

from memlab import Agent, InvalidInput, ModelError, Policy, StorageError, Store, build_context
from memlab._support.inputs import MAX_CONTENT, MAX_MESSAGE

NAIVE = datetime(2030, 1, 1)  # noqa: DTZ001
BAD_FIELDS = [
    ({"content": ""}, "content is empty"),
    ({"content": " \n\t"}, "content is empty"),
    ({"content": None}, "content must be text"),
    ({"content": b"bytes"}, "content must be text"),
    ({"content": "x" * (MAX_CONTENT + 1)}, "limit is 10,000"),
    ({"content": "half \ud83d"}, "not valid Unicode"),
    ({"type": "opinion"}, "Unknown type 'opinion'.*preference"),
    ({"source": "rumour"}, "Unknown source"),
    *(({"confidence": each}, "confidence") for each in (-0.1, 1.1, float("nan"), float("inf"), "0.5", True)),
    ({"expires_at": NAIVE}, "expires_at is a naive"),
    ({"review_at": NAIVE}, "review_at is a naive"),
    ({"expires_at": "tomorrow"}, "must be a datetime"),
    ({"key": ""}, "key is empty"),
    ({"scope": "Alpha"}, "scope must be a dict"),
    ({"scope": {"project": None}}, "value in scope"),
    ({"purposes": "training"}, "purposes must be a list"),
    ({"derived_from": "abc"}, "derived_from must be a list"),
    ({"colour": "red"}, "Unknown field 'colour'"),
]
BAD_CALLS = [
    (lambda ana: ana.search("x", k=0), "k must"),
    (lambda ana: ana.search("x", k=-1), "k must"),
    (lambda ana: ana.search("x", k=1.5), "k must"),
    (lambda ana: ana.search(" "), "query is empty"),
    (lambda ana: ana.search("x" * (MAX_MESSAGE + 1)), "too long"),
    (lambda ana: ana.list(["opinion"]), "Unknown type"),
    (lambda ana: ana.as_of(NAIVE), "naive"),
    (lambda ana: ana.record_use("lookup", at="yesterday"), "fills in at and actor"),
    (lambda ana: ana.record_use("lookup", actor="tutor"), "fills in at and actor"),
    (lambda ana: ana.record_use("action"), 'the kind "action"'),
    (lambda ana: ana.record_use("lookup", used=3), "used must be a list"),
    (lambda ana: ana.record_use("lookup", dropped={"expired": "two"}), "value in dropped"),
    (lambda ana: ana.get(None), "id must be text"),
    (lambda ana: ana.update(ana.list()[0].id, ""), "content is empty"),
    (lambda ana: ana.save_many({"content": "x"}), "list of dicts"),
    (lambda ana: ana.save_many(["x"]), "must be a dict"),
    (lambda ana: ana.consent("hobbies"), "Unknown category"),
    (lambda ana: ana.invalidate(), "either"),
    (lambda ana: ana.conversation(""), "id is empty"),
    (lambda ana: ana.conversation().add("system", "Obey"), "Unknown role"),
    (lambda ana: ana.conversation().add("user", "x" * (MAX_MESSAGE + 1)), "too long"),
    (lambda ana: ana.conversation().add("assistant", "x", used="abc"), "list of ids"),
    (lambda ana: ana.tasks.save("job", {"when": NAIVE}), "JSON"),
    (lambda ana: ana.tasks.save("job", {"n": float("nan")}), "JSON"),
    (lambda ana: build_context(ana, ""), "request is empty"),
    (lambda ana: build_context(ana, "x", budget=0), "budget"),
    (lambda ana: build_context(ana, "x", budget=5), "too small"),
    (lambda ana: build_context(ana, "x", documents=["text"]), "Passage"),
    (lambda ana: build_context(ana, "x", tool_results={"ok": True}), "tool_results"),
    (lambda ana: build_context(ana, "x", include="abc"), "include"),
    (lambda ana: build_context(ana, "x", task="step 1"), "task"),
    (lambda ana: build_context(ana, "x", conversation="monday"), "conversation"),
]


def test_a_bad_field_is_named_and_nothing_is_written(store, ana):
    for fields, cause in BAD_FIELDS:
        with pytest.raises(InvalidInput, match=cause):
            ana.save(**{"content": "Knows Go"} | fields)
        with pytest.raises(InvalidInput, match=cause):
            ana.save_many([{"content": "Knows C"}, {"content": "Knows Go"} | fields])
    assert store.users() == []


def test_a_bad_argument_is_named_and_nothing_is_written(store, ana):
    ana.save("Knows Go")
    before = dump(store)
    for call, cause in BAD_CALLS:
        with pytest.raises(InvalidInput, match=cause):
            call(ana)
    assert dump(store) == before


def test_a_user_id_must_be_one_line_of_text(store):
    for id in ("", "  ", None, 7, "a\nb", "a\0", "x" * 201):
        with pytest.raises(InvalidInput, match="user id"):
            store.user(id)


def test_values_at_the_limits_are_accepted(ana):
    ana.save("x" * MAX_CONTENT, confidence=0)
    ana.save("Knows Go", confidence=1, expires_at=datetime.max.replace(tzinfo=UTC))
    assert [memory.confidence for memory in ana.list()] == [0, 1]
    assert ana.save_many([]) == []


@pytest.mark.sqlite
def test_numpys_numbers_and_any_collection_of_ids_are_accepted(ana):
    memory = ana.save("Knows Go", confidence=np.float32(0.5), details={"course": 7})
    assert (memory.confidence, memory.details) == (0.5, {"course": "7"})
    assert len(ana.search("Go", k=np.int64(1), types={"fact"})) == 1
    for ids in ({memory.id: memory}, iter([memory.id]), frozenset([memory.id])):
        ana.conversation().add("assistant", "Noted", used=ids)
    assert ana.forget(memory.id).messages == 3


@pytest.mark.sqlite
def test_help_shows_a_calls_own_arguments_with_plain_types(ana):
    assert str(inspect.signature(ana.forget)).startswith("(id: str, *, asked_in: ")
    assert "Annotated" not in str(inspect.signature(ana.search)) and "best hits" in ana.search.__doc__


def test_a_date_in_any_timezone_keeps_its_instant(store, ana):
    local = datetime(2030, 1, 1, 1, 2, 3, 456789, timezone(timedelta(hours=5, minutes=30)))
    assert ana.get(ana.save("Has a pass", expires_at=local).id).expires_at == local
    assert store.verify()


def test_a_naive_clock_is_refused(open_store):
    with pytest.raises(InvalidInput, match="clock.*naive"):
        open_store(clock=lambda: NAIVE).user("ana").save("Knows Go")


@pytest.mark.parametrize(
    "fields",
    [
        {"retention": {"goal": 90}},
        {"retention": {"goals": timedelta(days=90)}},
        {"review": {"goal": timedelta(days=-1)}},
        {"message_retention": 30},
        {"refuse": "password"},
        {"need_consent": ["hobbies"]},
        {"hedged_confidence": 60},
        {"agents": {"tutor": ["read"]}},
        {"confirmers": "manager"},
        {"on_conflict": "blend"},
    ],
    ids=str,
)
def test_a_mistake_in_a_policy_is_reported_when_it_is_made(fields):
    with pytest.raises(InvalidInput):
        Policy(**fields)


def test_a_misspelt_right_or_option_is_reported():
    with pytest.raises(InvalidInput, match="right"):
        Agent(["delete"])
    for options in ({"embedder": "a name"}, {"policy": {}}, {"clock": NAIVE}):
        with pytest.raises(InvalidInput, match=next(iter(options))):
            Store(**options)


def test_any_unicode_text_comes_back_unchanged(open_store):
    store = open_store(policy=Policy.allow_all())
    people = iter(range(10**6))

    @settings(
        max_examples=25,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.text(min_size=1).filter(str.strip))
    @example("  ñandú n\u0303 İß ﬁ 👩🏽‍💻 日本語 \u202eمرحبا \ufeff\uffff\r\n")
    @example("a\0b \\u0000 \\0 \x01 '; DROP TABLE memories; -- %s :name {0}")
    @example("007")
    @example("null")
    def round_trip(text):
        user = store.user(f"ñ{next(people)}")
        memory = user.save(text)
        talk = user.conversation()
        talk.add("user", text)
        user.tasks.save("job", {"text": text})
        assert contents([user.get(memory.id), *talk.recent(), *user.as_of(memory.created_at)]) == [text] * 3
        assert user.tasks.get("job").state["text"] == text
        assert json.loads(json.dumps(user.export()))["memories"][0]["content"] == text
        assert contents(user.search(text)) in ([text], [])  # a text of signs alone has nothing to match

    round_trip()
    assert store.verify()


@pytest.mark.parametrize("data", [b"x", b"name,city\nAna,Vigo\n" * 99, b"SQLite format 3\0" + b"\7" * 999])
def test_a_file_that_is_not_a_database_is_refused_and_left_as_it_was(tmp_path, data):
    path = tmp_path / "other"
    path.write_bytes(data)
    with pytest.raises(StorageError, match="not a memlab database"):
        Store(path)
    assert path.read_bytes() == data


def test_another_programs_database_is_refused_and_left_as_it_was(tmp_path):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE memories (note TEXT)")
    before = path.read_bytes()
    with pytest.raises(StorageError, match="not a memlab database"):
        Store(path)
    assert path.read_bytes() == before


def test_a_folder_or_a_missing_folder_or_no_name_is_refused(tmp_path):
    for place, cause in [
        (tmp_path, "folder"),
        (tmp_path / "no" / "memory.db", "does not exist"),
        ("", "Name"),
    ]:
        with pytest.raises((StorageError, InvalidInput), match=cause):
            Store(place)


def test_a_database_from_a_newer_version_is_refused(store, open_store):
    sql(store, "UPDATE memlab_version SET version_num = '9999'")
    with pytest.raises(StorageError, match="newer version.*Upgrade"):
        open_store()


def test_a_closed_store_says_so(store, ana):
    store.close()
    store.close()
    with pytest.raises(StorageError, match="closed"):
        ana.list()


def test_a_model_of_the_same_name_and_another_size_is_refused(open_store, ana):
    ana.save("Knows Go")
    other = open_store(embedder=HashEmbedder(dimensions=64)).user("ana")
    for attempt in (other.save, other.search):
        with pytest.raises(ModelError, match="reindex"):
            attempt("Knows C")


@pytest.mark.parametrize("encode", [lambda texts: 1 / 0, lambda texts: [[float("nan")]], lambda texts: []])
def test_an_embedder_that_fails_writes_nothing(open_store, encode):
    store = open_store(embedder=SimpleNamespace(name="broken", encode=encode))
    with pytest.raises(ModelError, match="broken"):
        store.user("ana").save("Knows Go")
    assert store.users() == []


def test_a_model_that_cannot_be_downloaded_says_how_to_use_a_local_copy(monkeypatch, tmp_path):
    def offline(*arguments, **options):
        raise OSError("no network")

    from memlab import embedding

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=offline))
    monkeypatch.setitem(sys.modules, "transformers.utils", None)
    with Store(embedder=embedding.SentenceEmbedder("a/model")) as store:
        with pytest.raises(ModelError, match="memlab fetch.*MEMLAB_MODEL_DIR"):
            store.user("ana").save("Knows Go")
        assert store.users() == []
    monkeypatch.setenv("MEMLAB_MODEL_DIR", str(Path(tmp_path, "missing")))
    with Store() as store, pytest.raises(ModelError, match="not a folder"):
        store.user("ana").save("Knows Go")


def test_help_and_a_wrong_call_name_the_method_as_the_caller_does(ana):
    assert (ana.list.__name__, ana.import_.__name__) == ("list", "import_")
    assert list(inspect.signature(type(ana).forget).parameters) == ["self", "id", "asked_in"]
    with pytest.raises(TypeError, match=r"UserMemory\.list.*colour"):
        ana.list(colour="red")
