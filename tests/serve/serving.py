"""Run the real `memlab` command in a process of its own, with the embedding model swapped for a stand-in."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx

COMMAND = [sys.executable, __file__]
ENVIRONMENT = {"PYTHONPATH": os.pathsep.join(map(str, Path(__file__).parents[1:3]))}


@contextmanager
def server(location, folder):
    """Starts `memlab serve` on a free port. `connect` waits for it."""
    command = [*COMMAND, "serve", location, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, env=os.environ | ENVIRONMENT, cwd=folder, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def connect(process, secret):
    line = process.stdout.readline()
    address = re.search(r"http://127\.0\.0\.1:\d+", line)
    assert address, line + process.stdout.read()
    return httpx.Client(
        base_url=address[0], headers={"Authorization": f"Bearer {secret}"}, timeout=60, trust_env=False
    )


def found(client, query):
    response = client.post("/search", json={"query": query})
    assert response.status_code == 200, response.text
    return [hit["memory"]["content"] for hit in response.json()["hits"]]


def operations(app):
    """The method and path of each route that needs a token."""
    paths = app.openapi()["paths"]
    return [(method, path) for path in paths if path != "/health" for method in paths[path]]


if __name__ == "__main__":
    from support import HashEmbedder

    import memlab.store
    from memlab.cli import main

    memlab.store.SentenceEmbedder = HashEmbedder
    main()
