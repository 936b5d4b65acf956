"""Speed, as ratios within one run. Each figure is a median, and the things compared take turns.

python -m benchmarks.speed peers   beside mem0, LangGraph and bare FAISS
python -m benchmarks.speed scale   what ten times the data costs; also with --postgres URL
python -m benchmarks.speed large   many users; opening, erasure and replay with 100,000 memories
python -m benchmarks.speed model   what a search adds to encoding its query with the real model

The peers are not dependencies, and LangGraph needs a Python whose sqlite3 loads extensions, such as Debian's:

    /usr/bin/python3 -m venv ../peers
    ../peers/bin/pip install mem0ai==2.2.1 langgraph==1.3.6 langgraph-checkpoint-sqlite==3.1.2 orjson \\
        faiss-cpu sqlmodel alembic snowballstemmer PyStemmer cryptography python-stdnum markupsafe pydantic filelock
    ../peers/bin/python -m benchmarks.speed peers

Except in `model`, every store gets the same constant-time embedder of 384 dimensions. mem0 runs with `infer=False`,
without telemetry and without its optional spaCy. The first search after opening builds the user's index.
"""

import argparse
import os
import tempfile
import tracemalloc
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from statistics import median
from typing import Any

from memlab.embedding import SentenceEmbedder

from .speed_stores import DIMENSIONS, PEERS, BareFaiss, Contender, Memlab, milliseconds, sentences

ROUNDS, CALLS = 6, 10


def race(stores: Mapping[Any, Contender]) -> dict[Any, dict[str, float]]:
    times: dict[Any, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for round in range(ROUNDS):
        queries, new = sentences(2 * CALLS, seed=100 + round, words=4), sentences(CALLS, seed=200 + round)
        for name, store in stores.items():
            if len(store.search(queries[0])) != 5:
                raise SystemExit(f"{name} did not return five results, so its time would mean nothing.")
            times[name]["search"] += [milliseconds(store.search, query) for query in queries[:CALLS]]
            for text, query in zip(new, queries[CALLS:], strict=True):
                times[name]["save"].append(milliseconds(store.save, text))
                times[name]["search after a save"].append(milliseconds(store.search, query))
    return {name: {what: median(each) for what, each in found.items()} for name, found in times.items()}


def peers(folders: Iterator[Path]) -> None:
    makers = {"memlab": Memlab, **PEERS, "bare FAISS": BareFaiss}
    stores = {(name, size): make(next(folders)) for size in (1000, 10_000) for name, make in makers.items()}
    for (_, size), store in stores.items():
        store.fill(sentences(size, seed=1))
    times = race(stores)
    print("| Milliseconds | Memories | Search | Search after a save | Save |\n|---|---|---|---|---|")
    for (name, size), found in times.items():
        print(
            f"| {name} | {size:,} | {found['search']:.2f} | {found['search after a save']:.2f} | {found['save']:.2f} |"
        )
    for size in (1000, 10_000):
        ours = times["memlab", size]
        for what in ("search", "search after a save"):
            fastest = min(times[peer, size][what] for peer in PEERS)
            print(f"{size:,}, {what}: {ours[what] / fastest:.2f} of the fastest peer")
        for peer in PEERS:
            print(f"{size:,}, save: {ours['save'] / times[peer, size]['save']:.2f} of {peer}")
    print(
        f"Save at 10,000: {times['memlab', 10_000]['save'] / times['memlab', 1000]['save']:.2f} of a save at 1,000"
    )


def large(folders: Iterator[Path]) -> None:
    alone, crowded = Memlab(next(folders)), Memlab(next(folders))
    for store in (alone, crowded):
        store.fill(sentences(1000, seed=1))
    for number in range(1000):
        crowded.store.user(f"user-{number}").save_many(
            {"content": text} for text in sentences(20, seed=number)
        )
    times = race({"alone": alone, "crowded": crowded})
    ratio = times["crowded"]["search"] / times["alone"]["search"]
    print(f"Search among 1,000 other users: {ratio:.2f} of the time alone\n")
    sizes = {size: one_large_user(next(folders), size) for size in (10_000, 100_000)}
    print("| | 10,000 | 100,000 | Ratio |\n|---|---|---|---|")
    for what, small in sizes[10_000].items():
        print(f"| {what} | {small:,.1f} | {sizes[100_000][what]:,.1f} | {sizes[100_000][what] / small:.1f} |")


def one_large_user(folder: Path, size: int) -> dict[str, float]:
    store = Memlab(folder)
    store.fill(sentences(size, seed=1))
    store.store.close()
    store, query = Memlab(folder), sentences(1, seed=2)[0]
    found = {"first search after opening, ms": milliseconds(store.search, query)}
    found |= {f"{what}, ms": value for what, value in race({size: store})[size].items()}
    found["erasure, ms"] = milliseconds(store.user.forget, store.search(query)[0].memory.id)
    found["first search after an erasure, ms"] = milliseconds(store.search, query)
    found["replay, ms"] = milliseconds(store.store.replay)
    tracemalloc.start()
    store.search(query)
    vectors = size * DIMENSIONS * 4  # faiss holds these where tracemalloc cannot see
    found["index in memory, MB"] = (tracemalloc.get_traced_memory()[0] + vectors) / 1e6
    tracemalloc.stop()
    store.store.close()
    return found | {"file, MB": (folder / "memlab.db").stat().st_size / 1e6}


def model(folders: Iterator[Path]) -> None:
    embedder = SentenceEmbedder()
    store = Memlab(next(folders), embedder)
    store.fill(sentences(1000, seed=1))
    queries = [f"Which course should I take next for {word}?" for word in sentences(100, seed=2, words=1)]
    pairs = [(milliseconds(embedder.encode, [query]), milliseconds(store.search, query)) for query in queries]
    encoding, search = map(median, zip(*pairs, strict=True))
    print(
        f"1,000 memories. Encoding: {encoding:.1f} ms. Search: {search:.1f} ms. Ratio: {search / encoding:.2f}"
    )


def main() -> None:
    parts = {"peers": peers, "large": large, "model": model}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=[*parts, "scale"])
    parser.add_argument("--postgres", metavar="URL", help="an empty database, for scale")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, OMP_NUM_THREADS={os.environ.get('OMP_NUM_THREADS', 'unset')}\n")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        folders = (Path(tempfile.mkdtemp(dir=root)) for _ in count())
        if options.part == "scale":
            from .growth import growth  # it needs the server's packages, which the peers' environment lacks

            growth(options.postgres or str(folder / "memlab.db") for folder in folders)
        else:
            parts[options.part](folders)


if __name__ == "__main__":
    main()
