"""No request gets a 500: take a good one for each route, and spoil one part of it at a time.

The tests try a sample. MEMLAB_FUZZ=all tries every pairing of a part with an awkward value.
"""

import json
import os
import random
from collections import Counter
from urllib.parse import quote

import pytest
from fastapi.testclient import TestClient
from serving import operations

from memlab.policy import RIGHTS
from memlab.serve import tokens

TEXTS = [
    "",
    " ",
    "\0",
    "a\0b",
    "a\nb",
    "\ud800",
    "a" * 201,
    "🧠" * 200,
    "a " * 30_000,
    "'; --%s",
    "a:b",
    "?",
    "s1",
]
DATES = ["0001-01-01T00:00:00Z", "0001-01-01T00:00+09:00", "9999-12-31T23:59:59Z"]
NUMBERS = [-1, 0, 1, 2**31 - 1, 2**63, 10**400, 1e308, 5e-324, float("nan"), float("-inf")]
SCALARS = [*TEXTS, *DATES, *NUMBERS, None, True]
AWKWARD = [*SCALARS, [], {}, [[]], *([each] for each in SCALARS), *({"a": each} for each in SCALARS)]
AWKWARD += [{text: "a"} for text in TEXTS]
EXPORTED = ("memories", "consents", "messages", "tasks", "links", "events")


def cases(app):
    spec = app.openapi()
    for method, path in operations(app):
        operation = spec["paths"][path][method]
        example, fields = None, []
        if path == "/import":
            example = fields = {"format": "memlab-export-1", "user_id": "ana"} | dict.fromkeys(EXPORTED, [])
        elif body := operation.get("requestBody"):
            name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
            schema = spec["components"]["schemas"][name]
            example, fields = schema["examples"][0], schema["properties"]
            yield from ((method, path, {}, value) for value in SCALARS)
        yield method, path, {}, example
        for field in fields:
            yield from ((method, path, {}, example | {field: value}) for value in AWKWARD)
        for parameter in operation.get("parameters", ()):
            yield from ((method, path, {parameter["name"]: str(value)[:1000]}, example) for value in SCALARS)


@pytest.mark.sqlite
@pytest.mark.postgres
def test_no_request_gets_a_server_error(app, store, ana):
    secret, _ = tokens.issue(store, "ana", rights=RIGHTS)
    everything, statuses = list(cases(app)), Counter()
    chosen = (
        everything if os.environ.get("MEMLAB_FUZZ") == "all" else random.Random(0).sample(everything, 200)
    )
    ana.tasks.save("s1", {})
    with TestClient(
        app, headers={"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
    ) as client:
        for method, path, parameters, body in chosen:
            id = ana.save("Knows Docker").id if path.startswith("/memories/{id}") else "s1"
            parts = {"id": id, "change": "confirm", "category": "health"} | {
                name: quote(value, safe="", errors="surrogatepass") for name, value in parameters.items()
            }
            query = "&".join(f"{name}={parts[name]}" for name in parameters if f"{{{name}}}" not in path)
            response = client.request(method, f"{path.format(**parts)}?{query}", content=json.dumps(body))
            assert response.status_code < 500, ascii((method, path, parameters, body))[:500]
            assert response.is_success or response.json()["detail"]
            statuses[response.status_code] += 1
    print(dict(statuses))
    assert statuses[200] and statuses[201] and statuses[422]
    store.verify()
