"""Slow jobs that always give the same result, and that a run of the tests would repeat thousands of times.

memlab does each one the first time, and then gets a copy. Nothing is kept from one run to the next.
The programs that tests start, such as the grader's, the server and JupyterLab's kernel, take no shortcut.
"""

import gc
import hashlib
import os
import pickle
import sqlite3
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from alembic import command

from memlab import course
from memlab._support.language import shown_language
from memlab.course import translating
from memlab.embedding import MODEL_FOLDER, SentenceEmbedder
from memlab.store.sql.database import ENGINE_OPTIONS

FOLDER = "MEMLAB_TEST_FOLDER"  # the environment variable that names the folder which a run's processes share


def everything():
    embed_once()
    migrate_once()
    compile_once()
    redraw_once()
    collect_garbage_seldom()


def call_from_elsewhere(function):
    """Code that calls a function of this file in a kernel, and leaves no name behind."""
    return f"__import__('runpy').run_path({__file__!r})[{function.__name__!r}]()"


def embed_once():
    """A process that meets only texts which another has embedded does not even import PyTorch."""
    encode, folder = SentenceEmbedder.encode, Path(os.environ[FOLDER])

    def encode_or_read(self, texts):
        model = self.name, os.environ.get(MODEL_FOLDER)
        paths = {text: folder / hashlib.sha256(ascii((model, text)).encode()).hexdigest() for text in texts}
        if new := [text for text, path in paths.items() if not path.exists()]:
            for text, vector in zip(new, encode(self, new), strict=True):
                save(vector, paths[text])
        return np.array([np.load(paths[text]) for text in texts])

    SentenceEmbedder.encode = encode_or_read


def save(vector, path):
    """No other process sees half of the file."""
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        np.save(file, vector)
    with suppress(PermissionError):  # on Windows, if another process was quicker and is reading it
        os.replace(file.name, path)


def migrate_once():
    """Only for an empty SQLite database. One in an older format, or on PostgreSQL, always gets the real migrations."""
    upgrade, statements = command.upgrade, []

    def upgrade_or_copy(config, revision):
        database = config.attributes["connection"].connection.driver_connection
        if revision != "head" or not is_empty_sqlite(database):
            upgrade(config, revision)
        elif statements:
            for statement in statements:
                database.execute(statement)
        else:
            upgrade(config, revision)
            statements.extend(list(database.iterdump())[1:-1])  # without BEGIN and COMMIT

    command.upgrade = upgrade_or_copy


def is_empty_sqlite(database):
    return (
        isinstance(database, sqlite3.Connection)
        and not database.execute("SELECT 1 FROM sqlite_master").fetchall()
    )


def compile_once():
    """SQLAlchemy turns a statement into SQL again for each engine, and each store has an engine of its own."""
    ENGINE_OPTIONS["execution_options"] = {"compiled_cache": CompiledForAllEngines()}


class CompiledForAllEngines(dict):
    """SQLAlchemy's key starts with the engine's dialect. Here the dialect's class takes its place."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


def redraw_once():
    """Each Spanish copy of the course draws every saved figure again."""
    translating.redraw = drawn_once(translating.redraw)


def draw_once():
    """For a kernel that runs each lesson many times."""
    for name in ("bars", "flow", "lines", "timeline"):
        setattr(course, name, drawn_once(getattr(course, name)))


def drawn_once(draw):
    figures = {}

    def draw_or_recall(*args, **kwargs):
        try:
            asked = pickle.dumps((shown_language(), args, kwargs))
        except TypeError:  # such as a generator
            return draw(*args, **kwargs)
        if asked not in figures:
            figures[asked] = draw(*args, **kwargs)
        return figures[asked]

    return draw_or_recall


def collect_garbage_seldom():
    """With PyTorch loaded, each full search for garbage takes half a second."""
    gc.set_threshold(50_000)
