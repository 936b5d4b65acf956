"""Train the classifier on the examples in data/: `python -m memlab.adviser.understanding.train`."""

import hashlib
import random
import re
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from memlab.adviser.understanding import cues
from memlab.adviser.understanding.classifier import WEIGHTS, features
from memlab.embedding import Embedder, SentenceEmbedder, embed

VECTOR_SCALE = 5.0  # how much a vector counts beside the words
C = 0.5  # smaller keeps the weights smaller


def examples() -> list[tuple[str, str]]:
    """Each line four times with its label: as written, as a tidy sentence, typed in a hurry, and amid chatter."""
    fillers = tomllib.loads((cues.DATA / "fillers.toml").read_text(encoding="utf-8-sig"))
    found, label = [], ""
    for language in ("en", "es"):
        for line in (cues.DATA / f"{language}.txt").read_text(encoding="utf-8-sig").splitlines():
            if line.startswith("["):
                label = line.strip("[] ")
            elif line.strip() and not line.startswith("#"):
                plain, tidy, hurried = (_fill(line, fillers, seed) for seed in range(3))
                tidy = tidy[0].upper() + tidy[1:] + "." * tidy[-1].isalnum()
                chatty = _fill(f"{{before_{language}}} {_clipped(line)} {{after_{language}}}", fillers, 0)
                found += [(text, label) for text in (plain, tidy, " ".join(cues.tokens(hurried)), chatty)]
    return found


def _clipped(line: str) -> str:
    """As people type in a chat: `moved to Leeds` for `I moved to Leeds`, `u` for `you`, `q` for `que`."""
    line = re.sub(r"^I(?:'ve|'m)? (?=\w+(?:ed|ing) |been|got|just)", "", line)
    return re.sub(r"\bque\b", "q", re.sub(r"\byou\b", "u", line)).replace("'", "")


def _fill(line: str, fillers: dict[str, str], seed: int) -> str:
    dice = random.Random(f"{seed} {line}")
    return re.sub(r"\{(\w+)\}", lambda m: dice.choices(fillers[m[1]].split(","))[0].strip(), line.strip())


def fingerprint() -> str:
    """Changes whenever the examples, their features or the settings do, which is when the weights are out of date."""
    seen = [(text, label, sorted(features(text))) for text, label in examples()]
    return hashlib.sha256(repr((seen, VECTOR_SCALE, C)).encode()).hexdigest()


def train(embedder: Embedder, path: Path) -> None:
    texts, labels = zip(*examples(), strict=True)
    counter = CountVectorizer(analyzer=features, min_df=5)
    words, vectors = counter.fit_transform(texts), embed(embedder, list(texts)) * VECTOR_SCALE
    both = _fit(sparse.hstack([vectors, words]).tocsr(), labels)
    np.savez_compressed(
        path,
        fingerprint=fingerprint(),
        labels=sorted(set(labels)),
        features="\n".join(counter.get_feature_names_out()),
        by_dimension=both[: vectors.shape[1]] * np.float16(VECTOR_SCALE),
        with_vectors=both[vectors.shape[1] :],
        words_only=_fit(words, labels),
    )


def _fit(inputs: Any, labels: tuple[str, ...]) -> Any:
    """One row of weights for each input, then one of intercepts. Two decimals keep the file small."""
    model = LogisticRegression(C=C, max_iter=1000).fit(inputs, labels)
    return np.vstack([model.coef_.T, model.intercept_]).round(2).astype(np.float16)


if __name__ == "__main__":
    for model, file in WEIGHTS.items():
        train(SentenceEmbedder(model), file)
        print(f"Wrote {file.name} from {len(examples())} examples.")
