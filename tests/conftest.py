"""What most tests share: a clock that they move, an embedder without a model, and a store.

A test in tests/core or tests/store that uses a database runs on SQLite and on PostgreSQL; any other runs on SQLite.
The markers `sqlite` and `postgres` choose instead: one of them, or both.
"""

import gc
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import once
import pytest
from cluster import Cluster
from support import HashEmbedder

import memlab
from memlab.course import Clock
from memlab.course.postgres import missing
from memlab.store.sql.connect import connect

BACKENDS = ("sqlite", "postgres")
ON_BOTH = ("core", "store")
# With `-n`, a worker takes one file after another. A long file must start early, or it would end alone.
LONG_FILES = ("test_lessons_run.py", "test_every_week.py", "test_in_browser.py")


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # the workers of `-n` inherit the folder
        folder = tempfile.TemporaryDirectory(prefix="memlab-tests-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ[once.FOLDER] = folder.name
        Path(folder.name, "start.py").write_text(once.call_from_elsewhere(once.everything), encoding="utf-8")
    once.everything()


def pytest_collection_finish():
    gc.freeze()  # the tests and their modules are never garbage


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Each lesson that nbval checks has a new kernel, which shares the run's vectors."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            patch.setenv("PYTHONSTARTUP", str(Path(os.environ[once.FOLDER], "start.py")))
        return (yield)


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        test = metafunc.definition
        usual = BACKENDS if test.path.parent.name in ON_BOTH else BACKENDS[:1]
        chosen = [name for name in BACKENDS if test.get_closest_marker(name)] or usual
        if "postgres" in chosen:
            cases = [pytest.param(name, marks=getattr(pytest.mark, name)) for name in chosen]
            metafunc.parametrize("backend", cases, indirect=True)


def turn(item):
    """nbval's lessons come last: by then their texts are embedded, and they are short enough to share out evenly."""
    return item.path.suffix == ".ipynb", item.path.name not in LONG_FILES


def pytest_collection_modifyitems(items):
    items.sort(key=turn)
    for item in items if missing() else ():  # week 10's saved outputs come from a PostgreSQL server
        runs_a_lesson = item.path.suffix == ".ipynb" or item.get_closest_marker("notebook")
        if runs_a_lesson and "10_project" in item.nodeid:
            item.add_marker(pytest.mark.skip(missing()))


@pytest.fixture
def backend(request):
    """Which database this run of the test is on: "sqlite" or "postgres"."""
    return getattr(request, "param", "sqlite")


@pytest.fixture(scope="session")
def cluster():
    if reason := missing():
        required = "postgres" in os.environ.get("MEMLAB_REQUIRE", "")
        (pytest.fail if required else pytest.skip)(reason)
    with Cluster() as running:
        running.migrate()
        yield running


@pytest.fixture
def new_postgres(cluster):
    """Makes an empty PostgreSQL database each time it is called, and returns its URL."""
    urls = []

    def new_postgres(*options):
        urls.append(cluster.create(*options))
        return urls[-1]

    yield new_postgres
    for url in urls:
        cluster.drop(url)


@pytest.fixture
def new_location(backend, request, tmp_path):
    """Gives the place of another empty database each time it is called."""
    if backend == "postgres":
        return request.getfixturevalue("new_postgres")
    numbers = itertools.count(1)
    return lambda: str(tmp_path / f"memory-{next(numbers)}.db")


@pytest.fixture
def location(backend, request, tmp_path):
    """Where the test's database is. These tests change only rows, so on PostgreSQL they can share one."""
    if backend == "sqlite":
        return str(tmp_path / "memory.db")
    if request.path.parent.name in ON_BOTH:
        return request.getfixturevalue("cluster").emptied()
    return request.getfixturevalue("new_postgres")()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_store(location, clock):
    """Opens the test's database, as often as it is called. Options go to `Store`."""
    opened = []

    def open_store(**options):
        opened.append(memlab.Store(location, **{"embedder": HashEmbedder(), "clock": clock} | options))
        return opened[-1]

    yield open_store
    for store in opened:
        store.close()


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "memory.db"
    connect(path).close()
    return path


@pytest.fixture
def store(open_store, location, backend, migrated_file):
    if backend == "sqlite" and not os.path.exists(location):
        shutil.copy(migrated_file, location)  # quicker than migrating each time
    return open_store(key="a key for tests")


@pytest.fixture
def ana(store):
    return store.user("ana")


@pytest.fixture(scope="session")
def kernel_for_exercises(tmp_path_factory):
    """It shares no vectors, so that an exercise which needs the embedding model gives itself away."""
    from kernel import running_kernel

    shortcuts = (once.migrate_once, once.compile_once, once.collect_garbage_seldom)
    with running_kernel(tmp_path_factory.mktemp("kernel"), *shortcuts) as kernel:
        yield kernel


@pytest.fixture
def exercise_kernel(kernel_for_exercises, tmp_path):
    kernel_for_exercises.start_afresh(tmp_path)
    return kernel_for_exercises


@pytest.fixture(scope="session")
def chromium():
    found = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not found:
        give_up = pytest.fail if "browser" in os.environ.get("MEMLAB_REQUIRE", "") else pytest.skip
        give_up("Chromium is not on the PATH.")
    return found
