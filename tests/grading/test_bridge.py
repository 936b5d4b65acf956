"""An answer behaves towards a check in another process as it would beside it. Here two threads play the two."""

import copy
import dataclasses
import inspect
import json
import os
import pickle
import pprint
import threading
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from memlab import NotFound
from memlab.audit import WordsOnly
from memlab.grading.checks import same
from memlab.grading.isolated.bridge import Bridge, Broken, perform
from memlab.llm import ToolCall

Pair = namedtuple("Pair", "row score")
Kind = StrEnum("Kind", ["FACT"])


@contextmanager
def across(value):
    """A stand-in for the value."""
    (near_in, far_out), (far_in, near_out) = os.pipe(), os.pipe()

    def serve():
        with suppress(Broken), open(far_in, "rb") as incoming, open(far_out, "wb") as outgoing:
            Bridge(incoming, outgoing, perform).offer(value)

    threading.Thread(target=serve, daemon=True).start()
    with open(near_in, "rb") as incoming, open(near_out, "wb") as outgoing:
        yield Bridge(incoming, outgoing, perform).receive()


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 10**30, float("inf"), "ñ\ud800\n", b"\0", ..., (1, (2,)), frozenset({1}), {1, 2}, range(3)),
        *({(1, 2): [{"a": None}], 3: {}}, Decimal("1.5"), Path("a/b"), date(2026, 1, 1), timedelta(hours=1)),
        *(datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Madrid"))),
    ],
    ids=ascii,
)  # fmt: skip
def test_data_arrives_as_it_was(value):
    with across(lambda got: (repr(got), copy.deepcopy(got))) as echo:
        seen, back = echo(value)
    assert (seen, repr(back)) == (repr(value), repr(value))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (Pair(1, 0.5), (1, 0.5)),
        (Kind.FACT, "fact"),
        (Counter("aab"), {"a": 2, "b": 1}),
        (OrderedDict(a=[1]), {"a": [1]}),
        (MappingProxyType({"a": 1}), {"a": 1}),
        ({"a": 1}.keys(), {"a"}),
        ([(np.int64(1), np.float32(0.5)), np.bool_(True)], [(1, 0.5), True]),
        (np.array([[1, 2], [3, 4]]).T, [[1, 3], [2, 4]]),
        (np.array(["a", "b"]), ["a", "b"]),
    ],
)
def test_a_result_that_is_right_beside_a_check_is_right_across_the_bridge(given, expected):
    assert same(given, expected)
    with across(lambda: given) as answer:
        assert same(answer(), expected)


def test_changes_in_place_are_seen_by_both_sides_for_as_long_as_both_hold_the_value():
    kept = []

    def answer(rows, vector):
        kept.append(rows[0])
        vector /= 2
        rows.append(rows)
        return rows

    rows, vector = [{"n": 1}], np.array([2.0, 4.0])
    with across((answer, lambda: kept[0].update(n=kept[0]["n"] * 10))) as (first, later):
        assert first(rows, vector) is rows is rows[1]
        assert vector.tolist() == [1, 2]
        rows[0]["n"] = 2
        later()
    assert rows[0] == {"n": 20}


def test_objects_keep_their_behaviour():
    with across((lambda: defaultdict(list), lambda: deque([1]), lambda: (n for n in "ab"))) as (a, b, c):
        assert (a()["new"], list(b()), len(b()), list(c())) == ([], [1], 1, ["a", "b"])


def test_a_record_of_the_librarys_is_still_one():
    def answer(call):
        changed = dataclasses.replace(call, name="other")
        return (
            isinstance(call, ToolCall),
            json.dumps(dataclasses.asdict(changed)),
            copy.deepcopy(call) == call,
        )

    with across(answer) as remote:
        is_one, text, equal = remote(ToolCall("1", "search", {"k": 2}))
    assert (is_one, json.loads(text)["name"], json.loads(text)["arguments"], equal) == (
        True,
        "other",
        {"k": 2},
        True,
    )


def test_a_record_of_the_librarys_can_be_printed_pickled_and_made_by_its_type():
    def answer(call):
        return (
            pprint.pformat(call, width=9),
            vars(call),
            type(call) is ToolCall,
            pickle.loads(pickle.dumps(call)),
        )

    call = ToolCall("1", "search", {"k": 2})
    with across(answer) as remote:
        assert remote(call) == answer(call)


def test_a_memory_can_be_put_in_a_set():
    with WordsOnly().store as store, across(lambda *memories: len(set(memories))) as remote:
        memory = store.user("ana").save("Knows Docker", scope={"project": "Alpha"})
        assert remote(memory, copy.deepcopy(memory)) == 1


def test_the_attributes_of_any_other_object_can_be_listed():
    with across(SimpleNamespace(rows=[1])) as remote:
        assert json.dumps(remote, default=vars) == '{"rows": [1]}'


@pytest.mark.parametrize(
    "call", [lambda: json.loads("{"), lambda: {}["a"], lambda: int("x"), lambda: os.stat("")]
)
def test_an_error_keeps_its_class_its_words_and_its_arguments(call):
    with pytest.raises(Exception) as here:
        call()
    with across(call) as remote, pytest.raises(here.type) as there:
        remote()
    assert (str(there.value), there.value.args) == (str(here.value), here.value.args)


def test_errors_are_caught_by_their_class_on_both_sides_and_come_home_as_themselves():
    class Own(NotFound):
        pass

    def fail(error):
        raise error

    def answer(callback):
        try:
            callback()
        except LookupError as error:
            raise Own(f"after {error}") from error

    mine = ValueError("mine")
    with across(answer) as remote:
        with pytest.raises(NotFound, match="after gone"):
            remote(lambda: fail(NotFound("gone")))
        with pytest.raises(ValueError) as caught:
            remote(lambda: fail(mine))
    assert caught.value is mine


def test_a_function_keeps_its_signature_and_can_be_called_from_other_threads():
    def seats(course: str, spare: int = 0) -> int:
        """Count them."""
        return len(course)

    def answer(tool):
        with ThreadPoolExecutor(4) as pool:
            return str(inspect.signature(tool)), tool.__doc__, list(pool.map(tool, ["a", "bb", "ccc"] * 20))

    with across(answer) as remote:
        assert remote(seats) == (str(inspect.signature(seats)), "Count them.", [1, 2, 3] * 20)


def test_what_neither_side_holds_is_forgotten():
    with across(lambda rows: [dict(row) for row in rows]) as remote:
        for _ in range(50):
            remote([{"n": 1}])
        bridge = inspect.getclosurevars(remote).nonlocals["ask"].__self__
        assert len(bridge._objects) < 10
