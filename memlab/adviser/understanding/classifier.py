"""What a clause is doing: stating a preference, asking to forget, chatting...

Logistic regression over the clause's words, cues and vector. The weights for vectors only mean something
for the embedder that they were trained with, so any other embedder gets weights for words and cues alone.
"""

import re
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from memlab.adviser.understanding import cues
from memlab.embedding import DEFAULT_MODEL, MINILM, Embedder, embed

WEIGHTS = {DEFAULT_MODEL: cues.DATA / "weights.npz", MINILM: cues.DATA / "weights-minilm.npz"}


def features(text: str) -> set[str]:
    words = cues.tokens(text)
    found = {*words, *(f"{a} {b}" for a, b in pairwise(["^", *words, "$"]))}
    found |= {f"{word[:4]}-" for word in words if len(word) > 4}
    found |= {f"^ -{word[-2:]}" for word in words[:1]}  # the ending of a Spanish verb tells who does it
    found |= {f"accent:{word}" for word in re.findall(r"\bsé\b", text.lower())}  # `I know`, unlike `se`
    found |= {"^ " + " ".join(words[:2]), f"length:{len(words).bit_length()}"}
    found |= _around_names(text, words)
    marks = cues.which(text, "cues") | ({"?"} if re.search("[?¿]", text) else set())
    found |= {f"cue:{mark}" for mark in marks}
    return found | {f"cue:{a}+{b}" for a in marks for b in marks if a < b}


def _around_names(text: str, words: list[str]) -> set[str]:
    """`on Name`: a capital letter marks a name that no example had."""
    capitals = [word.istitle() and len(word) > 1 and "'" not in word for word in cues.WORD.findall(text)]
    names = [n for n in range(1, len(words)) if capitals[n]]
    shapes = ["^", "^", *("Name" if n in names else word for n, word in enumerate(words)), "$"]
    return {" ".join(shapes[n + start : n + end]) for n in names for start, end in ((1, 3), (0, 3), (2, 4))}


@cache
def weights(model: str = DEFAULT_MODEL) -> dict[str, Any]:
    with np.load(WEIGHTS[model]) as saved:
        loaded = {name: saved[name] for name in saved.files}
    return loaded | {"rows": {name: row for row, name in enumerate(str(loaded["features"]).split("\n"))}}


def trained_with(embedder: Embedder) -> str | None:
    """The model among those with weights that this embedder is, or is a copy of in a folder of the same name."""
    return next((name for name in WEIGHTS if embedder.name.rstrip("/\\").endswith(name.split("/")[1])), None)


def classify(text: str, embedder: Embedder) -> dict[str, float]:
    """The probability of each label."""
    saved = weights((known := trained_with(embedder)) or DEFAULT_MODEL)
    rows = sorted(saved["rows"][name] for name in features(text) & saved["rows"].keys())
    scores = saved["with_vectors" if known else "words_only"][[*rows, -1]].sum(axis=0, dtype=np.float64)
    if known:
        scores += embed(embedder, [text])[0] @ saved["by_dimension"].astype(np.float32)
    odds = np.exp(scores - scores.max())
    return dict(zip(saved["labels"].tolist(), (odds / odds.sum()).tolist(), strict=True))
