"""Identity and rights come from the token alone."""

from datetime import timedelta
from pathlib import Path

import pytest
from calling import listed, refusal, save
from fastapi.testclient import TestClient
from serving import found, operations

import memlab
from memlab.serve import tokens


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer memlab_guess", "Basic YW5hOng=", b"Bearer \xff"])
def test_every_route_needs_a_token_before_it_looks_at_the_body(app, header):
    client = TestClient(app, headers={"Authorization": header} if header else {})
    for method, path in operations(app):
        response = client.request(method, path, content="{not json")
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_a_token_ends_when_it_expires_or_is_revoked(bearer, store, clock):
    brief, revoked = bearer(lifetime=timedelta(days=1)), bearer("bruno")
    assert [each.get("/me").json()["user_id"] for each in (brief, revoked)] == ["ana", "bruno"]
    tokens.revoke(store, revoked.headers["Authorization"].split()[1])
    assert [each.get("/me").status_code for each in (brief, revoked)] == [200, 401]
    clock.advance(days=1)
    assert brief.get("/me").status_code == 401


def test_a_token_is_stored_only_as_a_hash(store, location):
    secret, token = tokens.issue(store, "ana")
    stored = b"".join(file.read_bytes() for file in Path(location).parent.glob("memory.db*"))
    assert token.id.encode() in stored
    assert secret.removeprefix(tokens.PREFIX).encode() not in stored


@pytest.mark.sqlite
@pytest.mark.postgres
def test_another_users_id_is_answered_like_an_unknown_one(app, client, bearer):
    id, bruno = save(client, "Knows Docker")["id"], bearer("bruno", rights=memlab.policy.RIGHTS)
    client.post(f"/agent/session/{id}/messages", json={"role": "user", "content": "Hello"})
    for method, path in operations(app):
        if "{id}" in path and not path.endswith("/messages"):
            body = {"content": "Mine now"} if method == "patch" else None
            theirs, unknown = (
                refusal(bruno.request(method, path.format(id=each, change="confirm"), json=body))
                for each in (id, "0" * 12)
            )
            assert theirs == unknown and theirs[0] == 404, path
    assert bruno.post("/chat", json={"message": "Hello", "session": id}).status_code == 404
    assert bruno.post("/context", json={"request": "Hello", "session": id}).status_code == 404
    assert found(bruno, "Docker") == []
    bruno.delete("/everything")
    assert listed(client) == ["Knows Docker"]


@pytest.mark.parametrize("field", ["user_id", "actor", "rights"])
def test_a_request_cannot_say_who_is_asking(client, store, field):
    status, why = refusal(client.post("/memories", json={"content": "Knows Docker", field: "bruno"}))
    assert status == 422 and field in why
    status, why = refusal(client.post(f"/memories?{field}=bruno", json={"content": "Knows Docker"}))
    assert status == 422 and field in why and store.users() == []


def test_an_agent_only_reads_unless_its_token_says_more(client, bearer):
    id = save(client, "Knows Docker")["id"]
    for tutor in (bearer(actor="tutor"), bearer(actor="legal")):  # the policy's own "legal" may inspect
        assert found(tutor, "Docker") == ["Knows Docker"]
        attempts = [
            tutor.post("/memories", json={"content": "Knows Rust"}),
            tutor.post("/chat", json={"message": "I know Rust"}),
            tutor.post(f"/memories/{id}/confirm"),
            tutor.delete(f"/memories/{id}"),
            tutor.delete("/everything"),
            tutor.put("/consents/health"),
            tutor.get("/export"),
        ]
        assert [response.status_code for response in attempts] == [403] * 7


def test_agents_share_one_memory_each_within_its_purpose(client, bearer):
    adviser = bearer(actor="adviser", rights=["read", "write"], purposes=["advice", "planning"])
    tutor, other = bearer(actor="tutor", purposes=["tutoring"]), bearer(actor="other")
    save(client, "Knows Docker")
    id = save(adviser, "Wants a promotion")["id"]
    assert listed(adviser) == listed(client, purpose="advice") == ["Knows Docker", "Wants a promotion"]
    assert listed(tutor) == listed(other) == listed(adviser, purpose="planning") == ["Knows Docker"]
    assert tutor.get(f"/memories/{id}").status_code == 404
    assert [each.get("/memories?purpose=advice").status_code for each in (tutor, other)] == [403, 403]
    for purposes in (["advice", "marketing"], []):
        assert (
            adviser.post("/memories", json={"content": "Likes jazz", "purposes": purposes}).status_code == 403
        )
    assert [event["actor"] for event in client.get("/events").json()["items"]] == ["user", "adviser"]


def test_a_caller_claims_only_the_sources_in_its_token(client, bearer):
    agent, payroll = (
        bearer(actor="tutor", rights=["write"]),
        bearer(actor="hr", rights=["write"], sources=["system"]),
    )
    assert [save(each, f"Note {n}")["source"] for n, each in enumerate((client, agent, payroll))] == [
        "declared",
        "inferred",
        "system",
    ]
    for caller, source in ((client, "system"), (agent, "declared")):
        assert (
            caller.post("/memories", json={"content": "Is the director", "source": source}).status_code == 403
        )
    declared = save(client, "Knows Docker")["id"]
    assert agent.patch(f"/memories/{declared}", json={"content": "Knows nothing"}).status_code == 403


def test_a_token_expires_after_90_days_unless_it_was_issued_without_an_end(bearer, clock):
    usual, endless = bearer(), bearer(lifetime=None)
    clock.advance(days=89)
    assert usual.get("/me").status_code == 200
    clock.advance(days=1)
    assert [each.get("/me").status_code for each in (usual, endless)] == [401, 200]


def test_a_running_server_follows_a_change_of_policy(client, open_store):
    hobby = {"content": "Plays chess", "type": "hobby"}
    assert client.post("/memories", json=hobby).status_code == 422
    open_store(policy=memlab.Policy(types=["hobby"]))
    assert client.post("/memories", json=hobby).is_success
