"""MemlabStore answers as LangGraph's own InMemoryStore does, with memlab's gates and erasure underneath."""

import asyncio
import importlib
import random
import sys
import uuid
from datetime import timedelta
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore
from support import HashEmbedder, contents, dump, file_bytes

import memlab
from memlab.adapters.langgraph import MemlabStore

NOTES = ("ana", "notes")
COURSES = {
    (("ana", "courses"), "docker"): {
        "level": 1,
        "tags": ["ops"],
        "place": {"format": "online", "room": None},
    },
    (("ana", "courses"), "rust"): {"level": 3, "tags": ["code"], "place": {"format": "classroom"}},
    (("ana", "courses", "done"), "go"): {"level": 2.5, "tags": [], "place": {"format": "online"}},
    (("ana", "coursework"), "essay"): {"level": 2},
    (("ana",), "name"): {"level": 0},
    (("bruno", "courses", "done"), "docker"): {"level": 1},
}


@pytest.fixture
def items(store):
    return MemlabStore(store)


@pytest.fixture
def both(items):
    reference = InMemoryStore()
    for (namespace, key), value in COURSES.items():
        items.put(namespace, key, value)
        reference.put(namespace, key, value)
    return items, reference


def plain(found):
    return [(item.namespace, item.key, item.value) for item in found]


def keys(found):
    return [item.key for item in found]


@pytest.mark.sqlite
@pytest.mark.postgres
def test_any_json_value_and_any_key_come_back_unchanged(items):
    values = [{}, {"a": [1, 2.5, None, True, {"ñ": '"🧠"\n\0'}]}, {"n": 10**30}, [1, "two"], "text", 0, False]
    for key, value in zip(["", " ", "a/b", "a.b", 'two\n"lines"', "ñ", "Ñ"], values, strict=True):
        items.put(NOTES, key, value)
        assert plain([items.get(NOTES, key)]) == [(NOTES, key, value)]
    assert [item.value for item in items.search(NOTES)] == values
    assert items.get(NOTES, "absent") is items.get(("bruno", "notes"), "ñ") is None


def test_random_keys_are_not_taken_for_secrets(items):
    numbers = random.Random(0)
    for _ in range(30):
        key = str(uuid.UUID(int=numbers.getrandbits(128), version=4))
        items.put(NOTES, key, {"text": "The same note"})
    assert len(items.search(NOTES, limit=100)) == 30


def test_searches_match_the_reference(both):
    filters = [None, {}, {"level": 1}, {"tags": ["ops"]}, {"place": {"format": "online"}}, {"absent": None}]
    filters += [{"level": {name: 2}} for name in ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte")]
    filters += [{"level": {"$gt": 1, "$lt": "3"}, "tags": []}]
    for prefix in [(), ("ana",), ("ana", "courses"), ("ana", "course"), ("carla",)]:
        for options in [*({"filter": each} for each in filters), {"limit": 2, "offset": 1}, {"limit": 0}]:
            ours, theirs = (plain(each.search(prefix, **options)) for each in both)
            assert ours == theirs, (prefix, options)


def test_namespaces_match_the_reference(both):
    for options in [
        {},
        {"prefix": ("ana",)},
        {"prefix": ("*", "courses")},
        {"suffix": ("done",)},
        {"suffix": ("*", "*", "*")},
        {"prefix": ("ana",), "suffix": ("courses", "*")},
        {"max_depth": 2, "limit": 2, "offset": 1},
    ]:
        ours, theirs = (each.list_namespaces(**options) for each in both)
        assert ours == theirs, options


def test_a_comparison_orders_dates_and_skips_an_item_without_the_field(items):
    for key, value in {"old": {"on": "2025-03-01"}, "new": {"on": "2026-03-01"}, "undated": {}}.items():
        items.put(NOTES, key, value)
    assert keys(items.search(NOTES, filter={"on": {"$gte": "2026-01-01"}})) == ["new"]
    with pytest.raises(memlab.InvalidInput, match="operator"):
        items.search(NOTES, filter={"on": {"$near": 1}})


def test_a_query_ranks_within_the_prefix_and_the_filter(items, ana):
    ana.save_many({"content": f"Pizza number {number}"} for number in range(12))
    items.put(("ana", "other"), "elsewhere", {"text": "pizza"})
    items.put(NOTES, "hidden", {"text": "pizza"}, index=False)
    items.put(NOTES, "sport", {"text": "Plays tennis"})
    items.put(NOTES, "food", {"text": "Loves pizza", "meal": True})
    found = items.search(NOTES, query="pizza")
    assert keys(found) == ["food", "sport", "hidden"]
    assert found[0].score > found[1].score and found[2].score is None
    assert keys(items.search(NOTES, query="pizza", limit=1, offset=1)) == ["sport"]
    assert keys(items.search(NOTES, query="tennis", filter={"meal": True})) == ["food"]


def test_put_replaces_and_keeps_the_history(items, ana, clock):
    start = clock()
    for city in ("Paris", "lima", "Lima"):
        items.put(NOTES, "city", {"city": city})
        clock.advance(days=1)
    item = items.get(NOTES, "city")
    assert (item.value, item.created_at, item.updated_at) == (
        {"city": "Lima"},
        start,
        start + timedelta(days=2),
    )
    assert contents(ana.history(ana.list()[0].id)) == [
        f'{{"city": "{c}"}}' for c in ("Paris", "lima", "Lima")
    ]


@pytest.mark.parametrize("restricted", [False, True])
def test_delete_erases_every_version_and_no_other_item(items, ana, store, location, restricted):
    items.put(NOTES, "twin", {"plays": "chess"})
    for game in ("xylophone", "chess"):
        items.put(NOTES, "game", {"plays": game})
    if restricted:
        ana.restrict(ana.list()[-1].id)
        assert items.get(NOTES, "game") is None
    items.delete(NOTES, "game")
    items.delete(NOTES, "game")
    assert keys(items.search(NOTES)) == ["twin"] and len(ana.inspect()) == 1
    assert b"xylophone" not in file_bytes(location) and store.verify()


@pytest.mark.parametrize(
    "value",
    [{"password": "Tr0ub4dor&3"}, {"note": "My card is\n4111 1111 1111 1111"}, {"note": "I have\ndiabetes"}],
)
def test_the_write_gate_refuses_secrets_and_what_lacks_consent(items, ana, value):
    with pytest.raises(memlab.Refused):
        items.put(NOTES, "note", value)
    assert ana.inspect() == []


def test_a_consented_item_is_encrypted_and_goes_with_the_consent(items, ana, store):
    ana.consent("health")
    items.put(NOTES, "note", {"note": "I have diabetes"})
    assert items.get(NOTES, "note").value == {"note": "I have diabetes"} and "diabetes" not in dump(store)
    ana.withdraw_consent("health")
    assert items.list_namespaces() == []


def test_a_graph_sees_only_its_own_purpose(store):
    MemlabStore(store, purpose="intake").put(NOTES, "note", {"note": "Comes by bus"})
    assert MemlabStore(store, purpose="checkout").search(NOTES) == []


def test_a_correction_in_the_persons_own_words_reaches_the_graph(items, ana):
    items.put(NOTES, "city", {"city": "Paris"})
    ana.update(ana.list()[0].id, "Lives in Lima")
    assert items.get(NOTES, "city").value == {"content": "Lives in Lima"}


@pytest.mark.parametrize(
    ("value", "cause"),
    [({"a": {1}}, "only JSON"), ({"a": float("nan")}, "only JSON"), ({"a": "a" * 10_000}, "limit")],
)
def test_a_value_that_cannot_be_kept_gets_its_cause(items, value, cause):
    with pytest.raises(memlab.InvalidInput, match=cause):
        items.put(NOTES, "note", value)


class State(TypedDict):
    said: str
    known: list[str]


def remember(state: State, runtime: Runtime):
    known = runtime.store.search((runtime.context["user"],), query=state["said"])
    runtime.store.put((runtime.context["user"], "notes"), state["said"], {"text": state["said"]})
    return {"known": [item.value["text"] for item in known]}


async def remember_async(state: State, runtime: Runtime):
    known = await runtime.store.asearch((runtime.context["user"],), query=state["said"])
    await runtime.store.aput((runtime.context["user"], "notes"), state["said"], {"text": state["said"]})
    return {"known": [item.value["text"] for item in known]}


@pytest.mark.parametrize("node", [remember, remember_async])
def test_a_real_graph_remembers_each_user_between_runs(items, node):
    graph = StateGraph(State).add_node("node", node).add_edge(START, "node").compile(store=items)

    def say(user, said):
        if node is remember:
            return graph.invoke({"said": said}, context={"user": user})["known"]
        return asyncio.run(graph.ainvoke({"said": said}, context={"user": user}))["known"]

    assert say("ana", "I play tennis") == say("bruno", "I hate pizza") == []
    say("ana", "I love pizza")
    assert say("ana", "Which pizza?") == ["I love pizza", "I play tennis"]


def test_puts_at_the_same_time_leave_one_item(items):
    async def race():
        await asyncio.gather(*(items.aput(NOTES, "count", {"count": number}) for number in range(8)))

    asyncio.run(race())
    assert keys(items.search(NOTES)) == ["count"]


def test_without_langgraph_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "langgraph.store", None)
    monkeypatch.delitem(sys.modules, "memlab.adapters.langgraph")
    with pytest.raises(ImportError, match=r"memlab\[langgraph\]"):
        importlib.import_module("memlab.adapters.langgraph")


def test_the_example_in_the_manual_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "langgraph.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("memlab.store.SentenceEmbedder", HashEmbedder)
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    names["items"].store.close()
    assert capsys.readouterr().out == "Loves pizza\n"


@pytest.mark.parametrize(
    "namespace",
    [
        ("memories", "bob"),
        ("users", "bob", "prefs"),
        ("users",),
        ("shop", "users", "bob"),
        ("travel", "carla"),
    ],
)
def test_put_objects_to_a_namespace_that_does_not_start_with_its_user(items, store, namespace):
    store.user("carla").save("Knows Go")
    with pytest.raises(memlab.InvalidInput, match="user_at=1"):
        items.put(namespace, "food", {"text": "Loves pizza"})
    assert store.users() == ["carla"]


def test_a_user_may_keep_notes_on_another(items):
    for namespace in [("bob", "notes"), NOTES, ("ana", "friends", "bob"), ("2", "notes"), ("3", "2")]:
        items.put(namespace, "food", {"text": "Loves pizza"})
    assert len(items.list_namespaces()) == 5


@pytest.mark.parametrize(
    ("namespace", "key", "place"),
    [
        (("memories", "bob"), "food", 1),
        (("shop", "users", "bob", "prefs"), "food", 2),
        (("users",), "bob", 1),
    ],
)
def test_an_item_goes_with_its_user_wherever_the_namespace_names_them(store, namespace, key, place):
    items, value = MemlabStore(store, user_at=place), {"text": "Loves pizza"}
    items.put(namespace, key, value)
    for found in ([items.get(namespace, key)], items.search(namespace), items.search(namespace[:1])):
        assert plain(found) == [(namespace, key, value)]
    assert items.list_namespaces(prefix=namespace) == [namespace]
    store.user("bob").forget_all()
    assert items.search(()) == []


def test_an_item_stored_under_the_wrong_owner_can_be_read_and_moved(items, store):
    MemlabStore(store, user_at=0).put(("memories", "bob"), "food", {"text": "Loves pizza"})
    [item] = items.search(("memories",))
    MemlabStore(store, user_at=1).put(item.namespace, item.key, item.value)
    items.delete(item.namespace, item.key)
    assert (len(store.user("bob").list()), store.user("memories").list()) == (1, [])


@pytest.mark.parametrize(("namespace", "key"), [(NOTES, "wifi_password"), (("ana", "passwords"), "gmail")])
def test_an_item_named_after_a_secret_is_refused(items, namespace, key):
    with pytest.raises(memlab.Refused, match="names a secret"):
        items.put(namespace, key, {"text": "blue horse"})
