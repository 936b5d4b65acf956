"""A value that JSON cannot hold works, or raises `InvalidInput`."""

from datetime import date
from decimal import Decimal
from types import MappingProxyType

import pytest
from scripted import Scripted

from memlab import InvalidInput, build_context
from memlab.llm import MemoryAgent
from memlab.tools import Tool, Toolbox

pytestmark = pytest.mark.sqlite
CONVERTED = [
    ({date(2026, 3, 6): {9}}, '{"2026-03-06": [9]}'),
    ({(1, 2): Decimal("1.50")}, '{"1,2": "1.50"}'),
    (MappingProxyType({"a": b"ok"}), '{"a": "ok"}'),
    (b"\xff\xfe", '"__4="'),
]


def unwritable():
    loop, deep = [], []
    loop.append(loop)
    for _ in range(5000):
        deep = [deep]
    return [loop, deep, 10**5000, {frozenset([1]): 1}]


@pytest.mark.parametrize(("value", "written"), CONVERTED)
def test_a_context_converts_a_tool_result_and_a_task(ana, value, written):
    assert str(build_context(ana, "When?", tool_results=[value], task={"v": value})).count(written) == 2


@pytest.mark.parametrize(("value", "written"), CONVERTED)
def test_the_agent_shows_and_stores_such_a_result(ana, value, written):
    model, tools = Scripted(("free", {})), {"free": Tool("", {}, lambda: {"v": value})}
    agent = MemoryAgent(ana, model, tools=tools)
    agent.say("When?")
    assert written in model.inputs[-1] and written in agent.conversation.recent()[1].content


@pytest.mark.parametrize(("value", "written"), CONVERTED)
def test_the_usage_record_converts_it(ana, value, written):
    ana.record_use("lookup", found=value)
    assert written.replace('"', "'") in str(ana.usage()[-1])


@pytest.mark.parametrize("place", range(4))
def test_what_cannot_be_converted_is_refused_by_name(ana, place):
    value = unwritable()[place]
    with pytest.raises(InvalidInput, match="Tool result 2"):
        build_context(ana, "When?", tool_results=[1, value])
    with pytest.raises(InvalidInput, match="task"):
        build_context(ana, "When?", task={"v": value})
    assert "The tool ran" in Toolbox({"free": Tool.of(lambda: value)}).call("free")["error"]


@pytest.mark.parametrize("place", range(8))
def test_a_scope_and_a_stored_task_refuse_it(store, ana, place):
    value = [*unwritable(), *(value for value, _ in CONVERTED)][place]
    with pytest.raises(InvalidInput, match="scope"):
        store.user("ana", scope={"v": value})
    with pytest.raises(InvalidInput, match="scope"):
        ana.save("Knows Go", scope={"v": value})
    with pytest.raises(InvalidInput, match="state"):
        ana.tasks.save("t", {"v": value})
