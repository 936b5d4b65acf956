"""The HTTP service, in process."""

import inspect
import json
import time
from functools import partial
from pathlib import Path

import pytest
import sqlalchemy as sa
from calling import listed, refusal, save
from fastapi.testclient import TestClient
from serving import found, operations
from support import HashEmbedder, dump

import memlab
from memlab.serve import app as service
from memlab.serve import tokens
from memlab.serve.door import MAX_BODY, PUBLIC

JSON = {"Content-Type": "application/json"}


# Memories


def test_a_memory_is_saved_corrected_and_erased(client):
    old = save(client, "Works on Alpha", type="project", key="project")
    new = client.patch(f"/memories/{old['id']}", json={"content": "Works on Beta"}).json()
    assert (old["outcome"], new["outcome"], new["replaces"]) == ("created", "replaced", old["id"])
    assert client.get(f"/memories/{new['id']}").json()["type"] == "project"
    assert client.get(f"/memories/{old['id']}").status_code == 404
    assert found(client, "works") == ["Works on Beta"]
    assert listed(client, f"/memories/{new['id']}/history") == ["Works on Alpha", "Works on Beta"]
    assert client.delete(f"/memories/{new['id']}").json()["erased"] == [old["id"], new["id"]]
    assert "Works" not in client.get("/export").text


def test_search_and_export_say_what_the_library_says(client, ana):
    ana.save_many([{"content": "Knows Docker"}, {"content": "Teaches Docker on Fridays", "confidence": 0.6}])
    hits = client.post("/search", json={"query": "Docker"}).json()["hits"]
    assert [(hit["memory"]["id"], hit["score"]) for hit in hits] == [
        (hit.memory.id, hit.score) for hit in ana.search("Docker")
    ]
    assert client.get("/export").json() == ana.export()


def test_a_restricted_memory_is_shown_to_its_owner_and_not_recalled(client):
    id = save(client, "Knows Docker")["id"]
    assert client.post(f"/memories/{id}/restrict").json()["state"] == "restricted"
    assert (listed(client), listed(client, "/versions")) == ([], ["Knows Docker"])
    client.post(f"/memories/{id}/unrestrict")
    assert listed(client) == ["Knows Docker"]


def test_a_batch_is_all_or_nothing(client):
    batch = [{"content": "Knows Docker"}, {"content": "My password is hunter2!x"}]
    assert client.post("/memories/batch", json={"memories": batch}).status_code == 403
    assert listed(client) == []
    assert client.post("/memories/batch", json={"memories": batch[:1]}).json()[0]["content"] == "Knows Docker"


def test_sensitive_data_needs_consent_and_goes_with_it(client):
    assert client.post("/memories", json={"content": "Has diabetes"}).status_code == 403
    client.put("/consents/health")
    id = save(client, "Has diabetes")["id"]
    assert client.get("/consents").json() == ["health"]
    assert client.delete("/consents/health").json()["erased"] == [id]


def test_a_legal_hold_puts_off_an_erasure(client, bearer):
    id, legal = save(client, "Knows Docker")["id"], bearer(actor="legal", rights=["hold"])
    assert client.post(f"/memories/{id}/hold").status_code == 403
    legal.post(f"/memories/{id}/hold")
    assert client.delete("/everything").json()["held"] == [id]
    assert legal.delete(f"/memories/{id}/hold").json()["erased"] == [id]


def test_a_scope_applies_only_where_it_is_named(client):
    client.post("/memories?scope=project:Alpha", json={"content": "Uses tabs"})
    assert (listed(client), listed(client, scope="project:Alpha")) == ([], ["Uses tabs"])


def test_pages_skip_nothing_when_an_earlier_memory_is_erased(client, ana):
    saved = ana.save_many({"content": f"Note {n}"} for n in range(55))
    first = client.get("/memories").json()
    ana.forget(saved[0].id)
    second = client.get("/memories", params={"after": first["next"]}).json()
    assert (len(first["items"]), second["next"]) == (50, None)
    assert [memory["id"] for memory in first["items"] + second["items"]] == [memory.id for memory in saved]


@pytest.mark.parametrize("path", ["/memories", "/versions", "/events"])
def test_a_page_costs_the_same_at_ten_times_the_data(client, store, ana, path):
    """Counted in steps of SQLite's virtual machine, which do not vary as time does."""
    steps = []

    def cost(size):
        ana.save_many({"content": f"Note {n}", "key": f"note_{n}"} for n in range(len(ana.list()), size))
        steps.clear()
        for after in (0, size - 10):
            assert len(client.get(path, params={"limit": 5, "after": after}).json()["items"]) == 5
        return len(steps)

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 10)

    sa.event.listen(store.database.engine, "checkout", count_steps)
    small, large = cost(30), cost(300)
    assert 0 < large <= 1.2 * small


@pytest.mark.parametrize("path", ["/memories", "/versions", "/events"])
def test_a_last_page_that_is_full_has_no_next(client, ana, path):
    ana.save_many({"content": f"Note {n}"} for n in range(4))
    assert [client.get(path, params={"limit": 2, "after": n}).json()["next"] for n in (0, 2)] == [2, None]
    assert client.get(path, params={"after": 10**30}).json() == {"items": [], "next": None}


def test_an_empty_id_does_not_erase_everything(client):
    save(client, "Knows Docker")
    assert [client.delete(path).status_code for path in ("/memories/", "/memories")] == [404, 405]
    assert listed(client) == ["Knows Docker"]


def test_the_bytes_of_an_erasure_are_cleared_soon_after_the_reply(open_store, location, monkeypatch):
    monkeypatch.setattr(service, "SCRUB_EVERY", 0.01)
    store = open_store(defer_scrub=True)
    headers = {"Authorization": f"Bearer {tokens.issue(store, 'ana')[0]}"}

    def on_disk():
        return any(b"xylophone" in file.read_bytes() for file in Path(location).parent.glob("memory.db*"))

    with TestClient(service.create_app(store), headers=headers) as client:
        id = save(client, "Plays the xylophone")["id"]
        assert on_disk()
        assert client.delete(f"/memories/{id}").json()["pending"]
        for _ in range(600):
            if on_disk():
                time.sleep(0.05)
        assert not on_disk()


# Time, types and import


def test_a_fact_can_be_dated_and_asked_for_by_date(client):
    bristol = save(client, "Lives in Bristol", key="city")
    paris = save(client, "Lives in Paris", key="city", valid_from="2024-03-01T00:00Z")
    save(client, "Speaks French", type="skill", valid_from="2020-01-01")
    assert (paris["outcome"], paris["valid_until"]) == ("earlier", bristol["valid_from"])
    assert listed(client, key="city") == ["Lives in Bristol"]
    assert listed(client, true_at="2025-01-01T00:00Z") == ["Lives in Paris", "Speaks French"]
    assert listed(client, true_at="2025-01-01", key="city") == ["Lives in Paris"]
    assert listed(client, true_at="2025-01-01", type="skill") == ["Speaks French"]
    first = client.get("/memories?true_at=2025-01-01&limit=1").json()
    assert listed(client, true_at="2025-01-01", after=first["next"]) == ["Speaks French"]
    moved = client.patch(
        f"/memories/{bristol['id']}", json={"content": "Lives in Lima", "valid_from": "2030-01-01"}
    )
    assert moved.json()["valid_from"] == "2030-01-01T00:00:00Z"


def test_days_are_the_persons_own(client):
    save(client, "Studied Docker", type="episode", valid_from="2026-01-05T02:00Z")
    day = {"query": "studied", "since": "2026-01-04", "until": "2026-01-05"}
    hits = [
        client.post(f"/search?timezone={zone}", json=day).json()["hits"] for zone in ("America/Lima", "UTC")
    ]
    assert [len(each) for each in hits] == [1, 0]
    assert (
        "2026-01-04"
        in client.post("/context?timezone=America/Lima", json={"request": "studied"}).json()["messages"][1][
            "content"
        ]
    )
    midnight = day | {"since": "2026-01-05T00:00:00Z", "until": None}  # an instant, and not Lima's 5 January
    assert len(client.post("/search?timezone=America/Lima", json=midnight).json()["hits"]) == 1


def test_a_message_can_be_dated(client):
    turn = {"role": "user", "content": "Hello", "at": "2026-01-04T18:30-05:00"}
    assert client.post("/agent/session/s1/messages", json=turn).json()["created_at"] == "2026-01-04T23:30:00Z"


def test_a_type_of_ones_own_can_be_marked_sensitive(open_store):
    store = open_store(key="a key", policy=memlab.Policy(types=["allergy"]))
    headers = {"Authorization": f"Bearer {tokens.issue(store, 'ana')[0]}"}
    client = TestClient(service.create_app(store), headers=headers)
    claim = {"content": "No peanuts", "type": "allergy", "sensitive": ["health"]}
    assert client.post("/memories", json=claim).status_code == 403
    client.put("/consents/health")
    assert save(client, **claim)["sensitive"] == ["health"] and "peanuts" not in dump(store)
    assert listed(client, type="allergy") == ["No peanuts"]


def test_an_export_is_imported_even_past_the_usual_size_of_a_body(client, bearer):
    with memlab.Store(embedder=HashEmbedder()) as elsewhere:
        elsewhere.user("ana").save("Knows Docker")
        body = json.dumps(elsewhere.user("ana").export()).ljust(MAX_BODY + 1)
    posted = [
        each.post("/import", content=body, headers=JSON)
        for each in (bearer(actor="tutor"), bearer("bruno"), client)
    ]
    assert [response.status_code for response in posted] == [413, 422, 200]
    assert (posted[2].json()["memories"], listed(client)) == (1, ["Knows Docker"])


# Sessions


def test_an_agent_with_its_own_model_records_turns_and_gets_a_context(client, ana):
    save(client, "Prefers online courses", type="preference")
    client.post("/agent/session/s1/messages", json={"role": "user", "content": "I have Fridays free"})
    ana.tasks.save("s1", {"step": "confirmation"})
    context = client.post("/context", json={"request": "What next?", "session": "s1", "budget": 800}).json()
    prompt = json.dumps(context["messages"])
    assert all(part in prompt for part in ("Prefers online", "Fridays free", "confirmation"))
    assert context["tokens"] <= 800
    session = client.get("/agent/session/s1").json()
    assert (session["task"], session["messages"][0]["content"]) == (
        {"step": "confirmation"},
        "I have Fridays free",
    )


@pytest.mark.parametrize("load_memories", [True, False])
def test_the_context_route_gives_what_build_context_gives(open_store, load_memories):
    store = open_store(is_member=lambda user, team: True)
    ana = store.user("ana")
    ana.team("platform").save("The team studies on Fridays")
    options = {
        "request": "When should I study?",
        "budget": 900,
        "rules": "Answer in Spanish.",
        "documents": [{"text": "Courses start at nine.", "citation": "Timetable"}],
        "tool_results": [{"seats": 3}, "open"],
        "task": {"step": "budget"},
        "teams": ["platform"],
        "include": [ana.save("Owns a bicycle").id],
        "k": 2,
        "load_memories": load_memories,
        "fill": True,
        "ids": True,
    }
    parameters = set(inspect.signature(memlab.build_context).parameters)
    assert parameters - set(options) == {"user", "conversation", "count_tokens"}
    headers = {"Authorization": f"Bearer {tokens.issue(store, 'ana')[0]}"}
    served = TestClient(service.create_app(store), headers=headers).post("/context", json=options).json()
    built = memlab.build_context(ana, **options | {"documents": [memlab.Passage(**options["documents"][0])]})
    assert (served["messages"], served["make_up"]) == (built.messages, built.make_up)
    assert ("Fridays" in str(built)) is load_memories


@pytest.mark.parametrize("field", ["rules", "tool_results", "task"])
def test_text_that_is_not_unicode_is_no_server_error_in_a_context(client, field):
    value = {"rules": "\ud800", "tool_results": ["\ud800"], "task": {"\ud800": 1}}[field]
    body = json.dumps({"request": "Hello", field: value})
    assert client.post("/context", content=body, headers=JSON).status_code == 422


def test_chat_remembers_across_sessions(client):
    first = client.post("/chat", json={"message": "I prefer online courses"}).json()
    assert [call["name"] for call in first["tool_calls"]] == ["save_memory"]
    later = client.post("/chat", json={"message": "What do you know about me?"}).json()
    assert "online courses" in later["text"] and later["session"] != first["session"]
    said = client.get(f"/agent/session/{first['session']}").json()["messages"]
    assert [message["content"] for message in said] == ["I prefer online courses", first["text"]]


def test_bookings_over_chat_lead_to_an_inferred_habit(client):
    for course in ("DOC-101", "K8S-103", "LNX-101"):
        session = client.post("/chat", json={"message": f"Sign me up for {course}"}).json()["session"]
        client.post("/chat", json={"message": "Yes", "session": session})
    [habit] = client.get("/memories?type=preference").json()["items"]
    assert habit["source"] == "inferred" and "online" in habit["content"]


def test_a_language_model_that_fails_is_a_503_and_the_message_is_kept(store, ana):
    class Unreachable:
        name = "unreachable"

        def complete(self, messages, schemas, steps):
            raise memlab.ModelError("The model's server does not answer.")

    headers = {"Authorization": f"Bearer {tokens.issue(store, 'ana')[0]}"}
    client = TestClient(
        service.create_app(store, partial(memlab.Assistant, model=Unreachable())), headers=headers
    )
    assert client.post("/chat", json={"message": "What should I study?"}).status_code == 503
    assert [message["content"] for message in ana.export()["messages"]] == ["What should I study?"]


def test_an_app_without_an_assistant_says_how_to_give_it_one(store):
    headers = {"Authorization": f"Bearer {tokens.issue(store, 'ana')[0]}"}
    reply = TestClient(service.create_app(store), headers=headers).post("/chat", json={"message": "Hello"})
    assert reply.status_code == 501 and "memlab.Assistant" in reply.json()["detail"] == reply.json()["text"]


# Bad input


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"content": "Knows Do', 422, "not valid JSON"),
        ("", 422, "body: Field required"),
        ("[]", 422, "body: Input should be"),
        ('{"content": " "}', 422, "content is empty"),
        ('{"content": 7}', 422, "content: Input should be a valid string"),
        ('{"content": "\\ud800"}', 422, "content"),
        ('{"content": "a", "\\ud800": 1}', 422, "unicode"),
        ('{"content": "a", "type": "wish"}', 422, "Unknown type 'wish'"),
        ('{"content": "a", "confidence": NaN}', 422, "confidence"),
        ('{"content": "a", "confidence": true}', 422, "confidence"),
        ('{"content": "a", "expires_at": "2030-01-01T00:00"}', 422, "timezone"),
        ('{"content": "a", "expires_at": "9999-12-31T23:59-05:00"}', 422, "expires_at"),
        ('{"content": "a", "derived_from": ["nothing"]}', 404, "No such memory"),
        pytest.param('{"content": "%s"}' % ("a" * 10_001), 422, "limit is 10,000", id="long"),
        pytest.param("[" * 100_000, 400, "nested", id="deep"),
        ('{"content": "año"}'.encode("latin-1"), 400, "UTF-8"),
    ],
)
def test_a_bad_body_gets_its_cause(client, body, status, cause):
    answered, why = refusal(client.post("/memories", content=body, headers=JSON))
    assert answered == status and cause in why
    assert listed(client) == []


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=201", "after=x", "type=wish", "scope=Alpha", "purpose=%00", "true_at=soon"]
)
def test_a_bad_parameter_is_named(client, query):
    status, why = refusal(client.get(f"/memories?{query}"))
    assert status == 422 and query.partition("=")[0] in why


def test_every_route_refuses_a_parameter_that_it_does_not_know(app, client):
    save(client, "Knows Docker")
    for method, path in operations(app):
        url = path.format(id="x", change="confirm", category="health")
        status, why = refusal(client.request(method, f"{url}?porpose=advice", json={}))
        assert (status, "Unknown query parameter 'porpose'" in why) == (422, True), path
    assert refusal(client.post("/search?limit=1", json={"query": "Docker"}))[0] == 422
    assert listed(client) == ["Knows Docker"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_as_editors_save_it(client, encoding):
    body = '{\r\n"content": "Enseña español"\r\n}\r\n'.encode(encoding)
    assert client.post("/memories", content=body, headers=JSON).json()["content"] == "Enseña español"


def test_a_form_is_told_to_be_json(client):
    status, why = refusal(client.post("/memories", data={"content": "Knows Docker"}))
    assert status == 415 and "application/json" in why


def test_a_form_is_refused_even_by_a_route_that_reads_no_body(client):
    save(client, "Knows Docker")
    assert client.request("DELETE", "/everything", data={"type": "goal"}).status_code == 415
    assert listed(client) == ["Knows Docker"]


def test_a_body_past_the_limit_is_refused_whether_or_not_it_declares_its_length(client):
    full = b'{"content": "Knows Docker"}'.ljust(MAX_BODY)
    bodies = [full, full + b" ", iter([full, b" "])]
    assert [client.post("/memories", content=body, headers=JSON).status_code for body in bodies] == [
        201,
        413,
        413,
    ]


def test_a_fault_leaves_no_personal_text_in_the_reply_or_the_log(client, monkeypatch, caplog):
    def broken(self, query, *arguments, **options):
        raise KeyError(query)

    monkeypatch.setattr(memlab.UserMemory, "search", broken)
    response = client.post("/search", json={"query": "my private worry"})
    assert response.status_code == 500 and "KeyError" in caplog.text
    assert "private" not in response.text + caplog.text


def test_the_api_describes_itself_without_a_token(app):
    anyone = TestClient(app)
    assert [anyone.get(path).status_code for path in PUBLIC] == [200] * len(PUBLIC)
    paths = anyone.get("/openapi.json").json()["paths"]
    assert all(paths[path][method]["security"] for method, path in operations(app))
