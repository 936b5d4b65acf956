"""The commands as they are really run: separate processes, real sockets, the real MCP client."""

import json
import socket
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters, types
from serving import COMMAND, ENVIRONMENT, connect, found, server
from support import contents
from typer.testing import CliRunner

import memlab
from memlab.cli import app
from memlab.serve import tokens


@pytest.fixture
def store(open_store):
    """The commands stop at a database that records no policy."""
    return open_store(key="a key for tests", policy=memlab.Policy())


def command(*arguments, **options):
    return CliRunner().invoke(app, arguments, catch_exceptions=False, **options)


@pytest.mark.postgres
def test_two_servers_agree_at_once_and_outlive_a_database_restart(store, location, cluster, tmp_path):
    secret, token = tokens.issue(store, "ana", lifetime=None)  # the servers have another clock
    with (
        server(location, tmp_path) as first,
        server(location, tmp_path) as second,
        connect(first, secret) as one,
        connect(second, secret) as other,
    ):
        one.post("/memories", json={"content": "Knows Docker"})
        assert found(other, "Docker") == ["Knows Docker"]
        for writer, reader in ((one, other), (other, one)):
            id = writer.post("/memories", json={"content": "Plays chess"}).json()["id"]
            assert found(reader, "chess") == ["Plays chess"]
            writer.delete(f"/memories/{id}")
            assert found(reader, "chess") == []

        session = one.post("/chat", json={"message": "Sign me up for DOC-101"}).json()["session"]
        cluster.stop()
        try:
            down = [one.post("/search", json={"query": "Docker"}), one.get("/health")]
        finally:
            cluster.start()
        assert [response.status_code for response in down] == [503, 503]
        assert found(one, "Docker") == found(other, "Docker") == ["Knows Docker"]

        assert other.get(f"/agent/session/{session}").json()["task"]["step"] == "confirmation"
        assert (
            "request no. 1" in other.post("/chat", json={"message": "Yes", "session": session}).json()["text"]
        )
        assert one.get(f"/agent/session/{session}").json()["task"] is None

        tokens.revoke(store, token.id)
        assert [each.get("/me").status_code for each in (one, other)] == [401, 401]
        first.terminate()
        log = first.stdout.read()
    assert "Cannot use postgresql://" in log
    assert not any(private in log for private in (cluster.password, secret, "Docker"))


def test_a_server_that_is_stopped_leaves_no_erased_bytes(location, tmp_path):
    secret = command("issue-token", location, "--user", "ana").stdout.strip()
    with server(location, tmp_path) as process, connect(process, secret) as client:
        assert client.post("/memories", json={"content": "Plays the xylophone"}).status_code == 201
        assert client.post("/memories", content=b" " * 5_000_000).status_code == 413
        assert client.delete("/everything").json()["pending"]
        if sys.platform == "win32":
            pytest.skip("Windows has no signal that lets a process finish")
    assert not any(b"xylophone" in file.read_bytes() for file in Path(location).parent.glob("memory.db*"))


def test_a_port_in_use_is_reported(location):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(memlab.InvalidInput, match="--port"):
        command("serve", location, "--port", str(taken.getsockname()[1]))


def test_the_mcp_client_gets_the_five_tools_for_one_user(store, ana, location):
    theirs = store.user("bruno").save("Knows Docker and Rust")
    arguments = [*COMMAND[1:], "mcp", location, "--user", "ana"]

    async def agree(context, question):
        return types.ElicitResult(action="accept", content={"erase": True})

    async def talk():
        started = StdioServerParameters(command=COMMAND[0], args=arguments, env=ENVIRONMENT)
        async with Client(started, elicitation_callback=agree) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                assert json.loads(result.content[0].text) == result.structured_content
                assert result.is_error is not result.structured_content["ok"]
                return result.structured_content

            offered = [(t.name, t.description, t.input_schema) for t in (await client.list_tools()).tools]
            assert offered[:5] == [
                tuple(schema["function"].values()) for schema in memlab.Tools(ana).schemas()
            ]
            old = (await call("save_memory", content="Knows Docker", type="skill"))["memory"]["id"]
            new = (await call("update_memory", memory_id=old, content="Enseña Docker"))["memory"]["id"]
            assert [each["id"] for each in (await call("search_memory", query="Docker"))["memories"]] == [new]
            assert [(memory.content, memory.actor) for memory in ana.list()] == [("Enseña Docker", "mcp")]
            assert (await call("get_conversation_summary"))["ok"]
            assert (await call("delete_memory", memory_id=theirs.id))["kind"] == "NotFound"
            assert (await call("save_memory", content="Knows Go", user_id="bruno"))["kind"] == "InvalidInput"
            assert (await call("save_memory", content="My password is hunter2!x"))["kind"] == "Refused"
            assert (await call("delete_memory", memory_id=new))["erased"] == [old, new]

    anyio.run(talk)
    assert contents(store.user("bruno").list()) == ["Knows Docker and Rust"]


@pytest.mark.sqlite
@pytest.mark.postgres
def test_tokens_are_issued_listed_and_revoked_from_the_command_line(store, location):
    grants = "--user ana --actor tutor --right read,write --purpose tutoring --source declared --days 30"
    secret = command("issue-token", location, *grants.split()).stdout.strip()
    token = tokens.recognise(store, secret)
    listing = command("list-tokens", env={"MEMLAB_DB": location}).stdout
    assert (
        f"{token.id}  user=ana  actor=tutor  rights=read,write  purposes=tutoring  sources=declared"
        in listing
    )
    assert (token.expires_at - token.created_at).days == 30
    assert secret not in listing
    command("revoke-token", location, "--id", token.id)
    assert tokens.recognise(store, secret) is None
    with pytest.raises(memlab.NotFound):
        command("revoke-token", location, "--id", token.id)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--user ana --right fly", "Unknown right"),
        ("--user ana --source rumour", "Unknown source"),
        ("--user ana --purpose advice", "Purposes limit an agent"),
        ("--user team:red", "cannot start with"),
    ],
)
def test_a_token_that_makes_no_sense_is_not_issued(store, location, options, cause):
    with pytest.raises(memlab.InvalidInput, match=cause):
        command("issue-token", location, *options.split())
    assert tokens.issued(store) == []


@pytest.mark.parametrize(
    ("arguments", "module", "package"),
    [("serve", "listening", "uvicorn"), ("mcp --user ana", "mcp_server", "mcp")],
)
def test_a_missing_extra_is_named(arguments, module, package, location, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"memlab.serve.{module}", raising=False)
    with pytest.raises(memlab.MemlabError, match=rf"memlab\[{arguments.split()[0]}\]"):
        command(*arguments.split(), location)
