"""The toolbox: what real models send, what clients can take, and tools made from plain functions."""

import asyncio
import json
from datetime import date
from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field

from memlab import InvalidInput, Policy, Tools
from memlab.tools import Tool, Toolbox


def free_slots(day: date, doctor: str = "anyone", count: int = 2) -> list[str]:
    """The clinic's free times on a day."""
    return [f"{day:%A} at {9 + hour} with {doctor}" for hour in range(count)]


@pytest.fixture
def clinic():
    return Toolbox({"free_slots": Tool.of(free_slots)})


@pytest.mark.parametrize("k", ["2", " 2 ", "2.0", 2.0])
def test_a_number_may_come_in_quotes(ana, k):
    ana.save_many({"content": f"Uses Docker {place}"} for place in ("at home", "at work", "daily"))
    assert len(Tools(ana).call("search_memory", {"query": "Docker", "k": k})["memories"]) == 2


@pytest.mark.parametrize("k", ["five", "2.5", "nan", "inf", "0", [2]])
def test_quotes_do_not_make_a_wrong_number_right(ana, k):
    assert Tools(ana).call("search_memory", {"query": "Docker", "k": k})["kind"] == "InvalidInput"


def test_an_empty_optional_argument_counts_as_left_out(ana):
    saved = Tools(ana).call("save_memory", {"content": "2024", "key": "", "type": "", "confidence": "0.7"})
    memory = ana.get(saved["memory"]["id"])
    assert (memory.content, memory.key, memory.type, memory.confidence) == ("2024", None, "fact", 0.7)
    assert Tools(ana).call("save_memory", {"content": ""})["error"] == "content is empty."


def test_long_hits_are_cut_to_share_a_bounded_result(ana):
    ana.save_many({"content": f"Docker note {n}. " + "More about Docker. " * 450} for n in range(10))
    many = Tools(ana).call("search_memory", {"query": "Docker", "k": 10})
    assert len(many["memories"]) == 10 and len(json.dumps(many)) < 14_000
    assert all("cut" in each for each in many["memories"])
    [one] = Tools(ana).call("search_memory", {"query": "Docker", "k": 1})["memories"]
    assert one["content"] == ana.get(one["id"]).content


def test_a_functions_schema_comes_from_its_signature_and_docstring(clinic):
    [function] = [schema["function"] for schema in clinic.schemas()]
    assert (function["name"], function["description"]) == ("free_slots", "The clinic's free times on a day.")
    assert function["parameters"]["required"] == ["day"]
    assert function["parameters"]["properties"]["count"]["type"] == "integer"


def test_a_function_gets_the_types_that_it_asks_for(clinic):
    result = clinic.call("free_slots", '{"day": "2026-03-06", "doctor": "", "count": "1"}')
    assert result == {"ok": True, "result": ["Friday at 9 with anyone"]}


@pytest.mark.parametrize("arguments", [{}, {"day": "soon"}, {"day": "2026-03-06", "user": "ben"}, '{"day": '])
def test_a_bad_call_to_a_function_is_refused_with_its_cause(clinic, arguments):
    result = clinic.call("free_slots", arguments)
    assert result["kind"] == "InvalidInput" and ("day" in result["error"] or "JSON" in result["error"])


def test_a_function_whose_arguments_json_cannot_hold_is_refused():
    def book(toolbox: Toolbox):
        return "booked"

    with pytest.raises(InvalidInput, match="book"):
        Tool.of(book)


async def book(day: str):
    await asyncio.sleep(0)
    if day == "Sunday":
        raise InvalidInput("We are closed.")
    return {"booked": day}


@pytest.mark.parametrize("tool", [Tool.of(book), Tool("", Tool.of(book).arguments, book)])
def test_an_async_tool_runs_to_its_end(tool):
    tools = Toolbox({"book": tool})
    assert tools.call("book", {"day": "Monday"}) == {"ok": True, "booked": "Monday"}
    assert tools.call("book", {"day": "Sunday"})["error"] == "We are closed."


def test_an_async_generator_is_refused():
    async def days():
        yield "Monday"

    with pytest.raises(InvalidInput, match="must return"):
        Tool.of(days)


class Room(Enum):
    SMALL = "small"


class Visit(BaseModel):
    kind: Literal["visit"]
    room: Room


class Call(BaseModel):
    kind: Literal["call"]


class Plan(BaseModel):
    then: list["Plan"]


def test_enums_and_nested_models_are_written_out_in_the_schema():
    def move(what: Annotated[Visit | Call, Field(discriminator="kind")], to: Room = Room.SMALL): ...

    schema = Tool.of(move).arguments
    assert "$" not in json.dumps(schema)
    assert schema["properties"]["to"].items() >= {"enum": ["small"], "default": "small"}.items()
    assert schema["properties"]["what"]["oneOf"][0]["properties"]["room"]["enum"] == ["small"]


def test_a_model_that_contains_itself_keeps_its_definition():
    def follow(plan: Plan, room: Room): ...

    schema = Tool.of(follow).arguments
    assert schema["properties"]["plan"]["properties"]["then"]["items"] == {"$ref": "#/$defs/Plan"}
    assert "Plan" in schema["$defs"] and schema["properties"]["room"]["enum"] == ["small"]


def test_a_required_argument_gets_null_only_if_it_allows_none():
    def assign(day: int, doctor: str | None, room: Room | None, note: Any):
        return [day, doctor, room, note]

    tools, nulls = Toolbox({"assign": Tool.of(assign)}), dict.fromkeys(["day", "doctor", "room", "note"])
    assert tools.call("assign", nulls | {"day": 1})["result"] == [1, None, None, None]
    assert tools.call("assign", nulls)["error"] == "assign needs the argument day."


def test_any_value_may_come_as_text_and_text_stays_text():
    def order(sizes: list[int], rush: bool, limit: float | None, code: str):
        return [sizes, rush, limit, code]

    arguments = {"sizes": "[1, 2]", "rush": "true", "limit": ".5", "code": "[7]"}
    assert Toolbox({"order": Tool.of(order)}).call("order", arguments)["result"] == [[1, 2], True, 0.5, "[7]"]


def found(user, **period):
    return [
        each["content"]
        for each in Tools(user).call("search_memory", {"query": "Studied"} | period)["memories"]
    ]


def test_the_tools_read_and_show_dates_in_the_persons_time_zone(store):
    ana = store.user("ana", timezone="America/Mexico_City")
    for topic, when in [("Go", "2026-01-02T20:00"), ("Rust", "2026-01-03"), ("Zig", "2026-01-04T05:00Z")]:
        saved = Tools(ana).call("save_memory", {"content": f"Studied {topic}", "valid_from": when})
    assert saved["memory"]["date"] == "2026-01-03"
    assert found(ana, since="2026-01-02", until="2026-01-03") == ["Studied Go"]
    assert sorted(found(ana, since="2026-01-03", until="2026-01-03")) == ["Studied Rust", "Studied Zig"]
    assert found(ana, since="", until="2026-01-02") == []


def test_one_day_is_searched_whole_when_the_clocks_change(store):
    ana = store.user("ana", timezone="Europe/Madrid")
    for topic, when in [("Go", "2025-10-26T23:30"), ("Zig", "2025-10-27T00:00"), ("C", "2025-03-31T00:30")]:
        Tools(ana).call("save_memory", {"content": f"Studied {topic}", "valid_from": when})
    assert found(ana, since="2025-10-26", until="2025-10-26") == ["Studied Go"]
    assert found(ana, since="2025-03-30", until="2025-03-30") == []


@pytest.mark.parametrize("when", ["yesterday", "2026-02-30", 20260101, "9999-12-31", ["2026-01-01"]])
def test_a_date_that_cannot_be_read_is_refused(ana, when):
    result = Tools(ana).call("save_memory", {"content": "Studied Go", "valid_from": when})
    assert result["kind"] == "InvalidInput" and "valid_from" in result["error"]


def test_a_fact_dated_today_replaces_this_mornings_and_an_older_one_does_not(ana, clock):
    ana.save("Lives in Bristol", key="city")
    clock.advance(hours=2)
    for city, when, outcome in [("Lima", ana.day(clock.now), "replaced"), ("Paris", "2024-03-01", "earlier")]:
        arguments = {"content": f"Lives in {city}", "key": "city", "valid_from": when}
        assert Tools(ana).call("save_memory", arguments)["outcome"] == outcome
    assert [memory.content for memory in ana.list()] == ["Lives in Lima"]


def test_the_tools_offer_the_policys_types_and_can_mark_a_memory_sensitive(open_store):
    ana = open_store(policy=Policy(types=["reading"]), key="a key for tests").user("ana")
    assert "reading" in Tools(ana).schemas()[0]["function"]["parameters"]["properties"]["type"]["enum"]
    arguments = {"content": "The value is 8.2", "type": "reading", "sensitive": ["health"]}
    assert Tools(ana).call("save_memory", arguments)["kind"] == "Refused"
    ana.consent("health")
    assert Tools(ana).call("save_memory", arguments)["ok"] and ana.list()[0].sensitive == ("health",)
