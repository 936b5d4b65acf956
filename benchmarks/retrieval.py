"""Retrieval recall with default settings, beside vectors alone. This is not answer accuracy.

python -m benchmarks.retrieval FOLDER [--rerank QUESTIONS] [--embedder NAME]

memlab runs with `Policy.allow_all()`, since the sets mention health and the like.
The reranker reads the 20 best matches.

LoCoMo has one user for each conversation. Its observations, or its turns as "Speaker: text", are saved at their
dates, and the questions of categories 1 to 4 are asked at the last. Observations cover only about four fifths of
the evidence.
In XQuAD, one user holds every sentence, and the evidence is the sentence where the answer starts.
In PrefEval, each user holds about 50 preferences, and a question's evidence is its own preference.
"""

import argparse
import random
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

import memlab
from memlab.embedding import DEFAULT_MODEL, SentenceEmbedder, embed
from memlab.ranking import Ranker
from memlab.reranking import Reranker

from .retrieval_sets import Person, load

Recalls = tuple[float, float]  # at 5 and at 10


class Remembering(SentenceEmbedder):
    """An embedder that encodes each text once."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        super().__init__(name)
        self.known: dict[str, Any] = {}

    def encode(self, texts: list[str]) -> Any:
        if new := sorted(set(texts) - self.known.keys()):
            self.known.update(zip(new, super().encode(new), strict=True))
        return [self.known[text] for text in texts]


def recalls(found: list[frozenset[str]], evidence: frozenset[str]) -> Recalls:
    at_5, at_10 = (len(evidence & frozenset().union(*found[:k])) / len(evidence) for k in (5, 10))
    return at_5, at_10


def vectors_alone(person: Person, embedder: Remembering) -> Iterator[Recalls]:
    """The same embedder, by cosine."""
    notes = embed(embedder, [note.text for note in person.notes])
    questions = embed(embedder, [text for text, _ in person.questions])
    for cosines, (_, evidence) in zip(questions @ notes.T, person.questions, strict=True):
        yield recalls([person.notes[row].evidence for row in np.argsort(-cosines)[:10]], evidence)


def with_memlab(person: Person, embedder: Remembering, ranker: Ranker | None = None) -> Iterator[Recalls]:
    """Each memory is saved at its own date, and the questions are asked at the last."""
    now = person.notes[0].at
    embedder.encode([*(note.text for note in person.notes), *(text for text, _ in person.questions)])
    with memlab.Store(
        embedder=embedder, clock=lambda: now, policy=memlab.Policy.allow_all(), ranker=ranker
    ) as store:
        user = store.user("someone")
        stands_for: dict[str, frozenset[str]] = {}
        for date, group in groupby(person.notes, key=lambda note: note.at):
            now, notes = date, list(group)
            for note, memory in zip(notes, user.save_many({"content": n.text} for n in notes), strict=True):
                stands_for[memory.id] = stands_for.get(memory.id, frozenset()) | note.evidence
        for text, evidence in person.questions:
            at_5, at_10 = ([stands_for[hit.memory.id] for hit in user.search(text, k)] for k in (5, 10))
            yield recalls(at_5, evidence)[0], recalls(at_10, evidence)[1]


def percent(scores: list[Recalls]) -> str:
    return " / ".join(f"{100 * value:.1f}" for value in np.mean(scores, axis=0))


def sampled(people: list[Person], size: int) -> list[Person]:
    everything = [(owner, question) for owner, person in enumerate(people) for question in person.questions]
    chosen = random.Random(0).sample(everything, min(size, len(everything)))
    return [Person(person.notes, [q for o, q in chosen if o == owner]) for owner, person in enumerate(people)]


def compare_reranker(sets: dict[str, list[Person]], embedder: Remembering, size: int) -> None:
    reranker = Reranker()
    reranker.judge("load", ["the model"])
    print(
        "\n| Set | Questions | memlab | With the reranker | Added CPU time a query |\n|---|---|---|---|---|"
    )
    for name, everyone in sets.items():
        people, scores, seconds = sampled(everyone, size), [], []
        for ranker in (None, reranker):
            start = time.process_time()
            scores.append([each for person in people for each in with_memlab(person, embedder, ranker)])
            seconds.append(time.process_time() - start)
        cost = (seconds[1] - seconds[0]) / (2 * len(scores[0]))  # each question is searched twice
        print(
            f"| {name} | {len(scores[0])} | {percent(scores[0])} | {percent(scores[1])} | {cost:.2f} s |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds locomo/ or locomo10.json, xquad.es.json and prefeval/"
    )
    parser.add_argument(
        "--rerank", type=int, default=0, help="also try the reranker on this many questions a set"
    )
    parser.add_argument("--embedder", default=DEFAULT_MODEL)
    options = parser.parse_args()
    if not (sets := load(options.folder)):
        parser.error(
            f"{options.folder} holds none of locomo/*.json, locomo10.json, xquad.es.json, prefeval/*.json"
        )
    embedder = Remembering(options.embedder)
    print(
        "Recall@5 / recall@10, in %\n\n| Set | Questions | Vectors alone | memlab | Gain at 5 |\n|---|---|---|---|---|"
    )
    for name, people in sets.items():
        theirs = [each for person in people for each in vectors_alone(person, embedder)]
        ours = [each for person in people for each in with_memlab(person, embedder)]
        gain = 100 * (np.mean(ours, axis=0)[0] - np.mean(theirs, axis=0)[0])
        print(f"| {name} | {len(ours)} | {percent(theirs)} | {percent(ours)} | {gain:+.1f} |", flush=True)
    if options.rerank > 0:
        compare_reranker(sets, embedder, options.rerank)


if __name__ == "__main__":
    main()
