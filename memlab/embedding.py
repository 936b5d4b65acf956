"""From text to vectors of unit length. The model loads on first use."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from memlab._support.text import fold
from memlab.errors import ModelError

GRANITE = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_MODEL = f"{GRANITE}+centred"
MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # indexed the stores of version 0.1
MODEL_FOLDER = "MEMLAB_MODEL_DIR"  # the environment variable that points at a local copy of one of these two
ARCHITECTURES = {DEFAULT_MODEL: "modernbert", MINILM: "bert"}  # which tell what such a folder holds
CENTRE = Path(__file__).with_name("_support") / "centre.npy"  # made by benchmarks/centre.py
LONGEST = 256  # tokens of a text that the default model reads. It could read 32,768, but would take minutes

Vectors = NDArray[np.float32]
_ONE_AT_A_TIME = threading.Lock()  # a model's tokenizer cannot be shared by threads
while_loading: Callable[[], AbstractContextManager[None]] = nullcontext  # a lesson shows a notice here


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    def encode(self, texts: list[str], /) -> Any:
        """An array of floats, with one row for each text."""


class SentenceEmbedder:
    """A sentence-transformers model, by its name on the Hugging Face Hub or its folder."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self.name = name

    def load(self) -> Any:
        if self.name in ARCHITECTURES and (folder := os.environ.get(MODEL_FOLDER)):
            if not Path(folder).is_dir():
                raise ModelError(f"{MODEL_FOLDER} is set to {folder}, which is not a folder.")
            if (copy := _load(folder))[0].auto_model.config.model_type == ARCHITECTURES[self.name]:
                return copy
        return _load(GRANITE if self.name == DEFAULT_MODEL else self.name)

    def encode(self, texts: list[str]) -> Any:
        with _ONE_AT_A_TIME:
            model = self.load()
            if self.name != DEFAULT_MODEL:  # folded, or MiniLM would tell "CAFÉ" from "cafe"
                return model.encode([fold(text) for text in texts], show_progress_bar=False)
            # All of this model's vectors point much the same way. Without their mean, unrelated texts are near 0.
            model.max_seq_length = LONGEST
            return model.encode(texts, normalize_embeddings=True, show_progress_bar=False) - np.load(CENTRE)


class NoEmbedder:
    """Opens a store whatever model indexed it, for work that needs no vectors: verify, export, erase."""

    name = "none"

    def encode(self, texts: list[str]) -> Any:
        raise ModelError("This store was opened without an embedding model, so it cannot save or search.")


def embed(embedder: Embedder, texts: list[str]) -> Vectors:
    """One unit vector for each text, so that a dot product is a cosine."""
    try:
        vectors = np.array(embedder.encode(texts), dtype=np.float32)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"The embedder {embedder.name} failed with {type(error).__name__}.") from error
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
        raise ModelError(f"The embedder {embedder.name} must return one row of finite numbers for each text.")
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return vectors


def signature(model: str, dimensions: int) -> str:
    """Vectors can be compared only when this is the same for all of them."""
    return f"{model} ({dimensions} dimensions)"


def mismatch(database: str, stored: str, given: str) -> ModelError:
    return ModelError(
        f"{database} was indexed with the embedding model {stored}, not {given}. Open it with that model, or "
        "reindex it: Store(..., reindex=True), or `memlab reindex DB`."
    )


@cache
def _load(name: str) -> Any:
    with while_loading():
        return _read_or_download(name)


def _read_or_download(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    options = {"device": "cpu", "model_kwargs": {"dtype": "float32"}}  # 16 bits are slow on most processors
    try:
        with without_progress_bars():
            return SentenceTransformer(name, local_files_only=True, **options)
    except Exception:  # not in the cache yet
        try:
            return SentenceTransformer(name, **options)
        except Exception as error:
            raise ModelError(
                f"Cannot download or load the embedding model {name} ({type(error).__name__}). To use a local "
                f"copy, run `memlab fetch FOLDER` on a machine with a network, bring the folder here, and set "
                f"{MODEL_FOLDER}=FOLDER. If that is the name of an embedder of your own, pass it as embedder=."
            ) from error


@contextmanager
def without_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
