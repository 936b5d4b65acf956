"""The MCP server, through the SDK's client in the same process."""

from datetime import UTC, datetime

import anyio
import pytest
from mcp import Client, types
from mcp.shared.exceptions import MCPError
from support import HashEmbedder

import memlab
from memlab.serve.mcp_server import create_server


def talk(user, conversation, allow_import=False, **options):
    async def run():
        async with Client(create_server(memlab.Tools(user), allow_import), **options) as client:
            return await conversation(client)

    return anyio.run(run)


def test_a_tool_that_can_replace_or_erase_is_marked_destructive(ana):
    hints = {tool.name: tool.annotations for tool in talk(ana, lambda client: client.list_tools()).tools}
    writers = {"save_memory", "update_memory", "delete_memory"}
    assert {name for name in hints if hints[name].destructive_hint} == writers
    assert {name for name in hints if not hints[name].read_only_hint} == writers


def test_an_unknown_tool_is_a_protocol_error_and_a_bad_argument_is_a_result(ana):
    async def conversation(client):
        with pytest.raises(MCPError, match="Unknown tool") as raised:
            await client.call_tool("drop_tables", {})
        assert raised.value.code == types.INVALID_PARAMS
        assert (await client.call_tool("save_memory", {})).is_error

    talk(ana, conversation)


def call(user, name, allow_import=False, **arguments):
    return talk(user, lambda client: client.call_tool(name, arguments), allow_import).structured_content


def listed(user, **arguments):
    return [memory["content"] for memory in call(user, "list_memories", **arguments)["memories"]]


def test_a_client_lists_what_may_be_recalled_a_page_at_a_time(store, ana):
    notes = [memory.content for memory in ana.save_many({"content": f"Note {n}"} for n in range(25))]
    ana.restrict(ana.save("Earns little").id)
    store.user("ana", purpose="payroll").save("Is paid monthly")
    store.user("bruno").save("Knows Rust")
    agent = store.user("ana", actor="mcp")
    first = call(agent, "list_memories")
    second = call(agent, "list_memories", after=str(first["next"]), type="")
    assert [each["content"] for each in first["memories"] + second["memories"]] == notes
    assert second["next"] is None and listed(store.user("carla")) == []
    assert listed(agent, true_at="2030-01-01", limit=50) == notes


def test_a_client_lists_by_type_key_and_date(store):
    ana = store.user("ana", timezone="America/Lima")
    ana.save("Lives in Bristol", key="city")
    ana.save("Lives in Paris", key="city", valid_from=datetime(2024, 3, 1, 2, tzinfo=UTC))
    ana.save("Knows Docker", "skill")
    assert (listed(ana, type="skill"), listed(ana, key="city")) == (["Knows Docker"], ["Lives in Bristol"])
    assert [each["date"] for each in call(ana, "list_memories", true_at="2025-01-01")["memories"]] == [
        "2024-02-29"
    ]
    assert listed(ana, true_at="2024-03-01T00:00:00Z") == []  # an instant, and not Lima's 1 March
    assert call(ana, "list_memories", true_at="soon")["kind"] == "InvalidInput"


def test_a_list_of_long_memories_stays_small(ana):
    ana.save_many({"content": f"{number} " + "word " * 1900} for number in range(10))
    assert sum(map(len, listed(ana))) <= 10_000 and len(listed(ana, limit=1)[0]) > 9500


def test_import_is_offered_only_when_it_is_allowed(store, ana):
    with memlab.Store(embedder=HashEmbedder()) as elsewhere:
        elsewhere.user("ana").save("Knows Docker")
        export = elsewhere.user("ana").export()
    assert "import_memories" not in [
        tool.name for tool in talk(ana, lambda client: client.list_tools()).tools
    ]
    assert call(store.user("ana", actor="mcp"), "import_memories", True, export=export)["memories"] == 1
    assert listed(ana) == ["Knows Docker"]


def test_a_client_dates_a_fact_in_the_persons_time_zone_and_searches_by_date(store):
    ana = store.user("ana", actor="mcp", timezone="America/Lima")
    call(ana, "save_memory", content="Lives in Bristol", key="city")
    assert (
        call(ana, "save_memory", content="Lives in Paris", key="city", valid_from="2024-03-01")["outcome"]
        == "earlier"
    )
    assert listed(ana, true_at="2024-03-01T04:00Z") == [] != listed(ana, true_at="2024-03-01T05:00Z")
    for day in ("03", "04"):
        call(ana, "save_memory", content=f"Studied unit {day}", type="episode", valid_from=f"2026-01-{day}")
    found = call(ana, "search_memory", query="studied", since="2026-01-04", until="2026-01-05")["memories"]
    assert [(each["content"], each["date"]) for each in found] == [("Studied unit 04", "2026-01-04")]


def test_a_client_saves_a_type_of_ones_own_as_sensitive(open_store):
    ana = open_store(key="a key", policy=memlab.Policy(types=["allergy"])).user("ana", actor="mcp")
    claim = {"content": "No peanuts", "type": "allergy", "sensitive": ["health"]}
    assert call(ana, "save_memory", **claim)["kind"] == "Refused"
    ana.consent("health")
    call(ana, "save_memory", **claim)
    assert listed(ana, type="allergy") == ["No peanuts"] and ana.list()[0].sensitive == ("health",)


protocols = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
YES = types.ElicitResult(action="accept", content={"erase": True})


def delete(user, memory_id, mode, person=None):
    async def ask(context, params):
        return person(params.message)

    def conversation(client):
        return client.call_tool("delete_memory", {"memory_id": memory_id})

    return talk(user, conversation, mode=mode, elicitation_callback=person and ask).structured_content


@protocols
def test_a_memory_is_erased_once_the_person_agrees(store, ana, mode):
    lima, asked = ana.save("Lives in Lima"), []
    agent, theirs = store.user("ana", actor="mcp"), store.user("bruno").save("Knows Rust")
    assert delete(agent, theirs.id, mode, asked.append)["kind"] == "NotFound"
    assert delete(agent, lima.id, mode, lambda question: asked.append(question) or YES)["erased"] == [lima.id]
    assert asked == ["Erase “Lives in Lima” for good?"]


@protocols
@pytest.mark.parametrize(
    ("action", "content"),
    [("decline", None), ("cancel", None), ("accept", {"erase": False}), ("accept", None)],
)
def test_nothing_changes_without_a_yes(ana, mode, action, content):
    lima, no = ana.save("Lives in Lima"), types.ElicitResult(action=action, content=content)
    assert delete(ana, lima.id, mode, lambda question: no)["kind"] == "Refused"
    assert ana.list() == [lima]


@pytest.mark.parametrize(
    ("mode", "person"),
    [
        ("legacy", None),
        ("2026-07-28", None),
        ("legacy", lambda question: types.ErrorData(code=types.INVALID_REQUEST, message="Nobody is here.")),
    ],
)
def test_a_client_that_cannot_ask_only_restricts(store, ana, mode, person):
    lima = ana.save("Lives in Lima")
    result = delete(store.user("ana", actor="mcp"), lima.id, mode, person)
    assert (result["erased"], result["restricted"], ana.list()) == ([], [lima.id], [])
    assert "only restricted" in result["note"] and ana.unrestrict(lima.id).content == "Lives in Lima"


@protocols
@pytest.mark.parametrize(
    "change", [lambda ana, id: ana.update(id, "Lives in Oslo"), lambda ana, id: ana.dispute(id)]
)
def test_a_memory_that_changed_since_the_question_is_not_erased(ana, mode, change):
    lima = ana.save("Lives in Lima", key="city")
    result = delete(ana, lima.id, mode, lambda question: change(ana, lima.id) and YES)
    assert result["kind"] in ("Refused", "NotFound")
    assert "Lives in Lima" in str(ana.export())


def test_a_running_server_follows_a_change_of_policy(store, open_store):
    async def run():
        server = create_server(memlab.Tools(store.user("ana", actor="mcp")), refresh=store.refresh_policy)
        async with Client(server) as client:
            before = await client.call_tool("list_memories", {})
            open_store(policy=memlab.Policy(agents={"mcp": memlab.Agent([])}))
            return before.is_error, (await client.call_tool("list_memories", {})).is_error

    assert anyio.run(run) == (False, True)
