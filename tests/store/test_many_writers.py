"""Threads, processes that die, a full disk and a read-only file."""

import itertools
import multiprocessing
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import sqlalchemy as sa
import writers
from support import HashEmbedder, contents, dump, file_bytes
from test_stored_formats import FIXTURES
from test_stored_formats import open_store as open_fixture

from memlab import NotFound, Policy, StorageError, Store, build_context
from memlab.store.sql.locks import turn

PATIENCE = 120  # seconds; only a process that hangs meets it
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and permissions")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's fork and locks")
COUNT_ROWS = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
print(*connection.execute("SELECT count(*) FROM memories").fetchone())
connection.close()
"""


@pytest.fixture
def start(monkeypatch):
    """Runs a function in another process. On Linux they fork from one that has already used memlab."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))  # or that one would not find its preload
    context = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
    context.set_forkserver_preload(["pytest", "warming_up", "memlab.store.sql.postgres"])
    started = []

    def start(function, *arguments):
        started.append(context.Process(target=function, args=arguments))
        started[-1].start()
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.join()


def receive(pipe):
    assert pipe.poll(PATIENCE)
    return pipe.recv()


def in_threads(function, count=4):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, range(count)))


def check_threads(stores):
    def work(thread):
        ana = stores[thread % len(stores)].user("ana")
        for n in range(8):
            ana.save(f"Note {n} of thread {thread}", key=f"key {n % 2}")
            ana.conversation("shared").add("assistant", "Noted")
            assert len(ana.search("note")) in (1, 2)
        ana.forget(ana.save(f"Secret of thread {thread}").id)

    in_threads(work)
    ana = stores[0].user("ana")
    assert len(ana.inspect()) == len(ana.conversation("shared")) == 32
    assert sorted(memory.key for memory in ana.list()) == ["key 0", "key 1"]
    assert stores[0].verify()


def test_threads_lose_no_write_and_leave_one_active_version_per_key(open_store):
    check_threads([open_store(), open_store()])


def test_threads_can_share_a_store_in_memory():
    with Store(":memory:", embedder=HashEmbedder()) as store:
        check_threads([store])


def test_of_racing_updates_to_one_version_exactly_one_wins(ana):
    old = ana.save("Works on Alpha")

    def update(thread):
        with suppress(NotFound):
            return ana.update(old.id, f"Works on {thread}")

    assert [each for each in in_threads(update) if each] == ana.list() and len(ana.list()) == 1


def test_several_threads_can_create_one_database_at_once(open_store):
    in_threads(lambda thread: open_store().user("ana").save(f"Note {thread}"))
    assert open_store().verify() == 4


def test_killed_processes_lose_no_acknowledged_write_and_fork_no_chain(start, location, open_store):
    chance, acknowledged = random.Random(5), set()
    for round in range(2):
        running = []
        for name in "abc":
            ours, theirs = multiprocessing.Pipe(duplex=False)
            running.append((start(writers.keep_saving, location, f"{name}{round}", theirs), ours))
            theirs.close()
        for process, pipe in running:
            acknowledged |= {receive(pipe) for _ in range(chance.randint(3, 6))}
            process.kill()
            process.join()
            with suppress(EOFError, OSError):
                while True:
                    acknowledged.add(pipe.recv())
    store = open_store()
    ana = store.user("ana")
    assert acknowledged <= {memory.id for memory in ana.inspect()} and store.verify()
    assert sorted(hit.memory.key for hit in ana.search("note", k=99)) == ["key 0", "key 1", "key 2"]


@pytest.mark.parametrize(("change", "after"), [("save", ["Works on Beta", "Knows Go"]), ("forget", [])])
def test_a_process_that_dies_at_any_statement_leaves_all_of_a_change_or_none(
    start, store, open_store, location, backend, change, after
):
    ana = store.user("ana")
    ana.save("Works on Alpha", key="project", message_id=ana.conversation().add("user", "Alpha it is").id)
    before = dump(store)
    for step in itertools.count(1):
        process = start(writers.die_at, location, change, step)
        process.join(PATIENCE)
        assert process.exitcode in (0, 9)
        if dump(store) != before or process.exitcode == 0:
            break
    assert step > 10 and contents(ana.list()) == after and open_store().verify()
    if (change, backend) == ("forget", "sqlite"):  # it died before clearing the bytes; opening cleared them
        assert process.exitcode == 9 and b"Alpha" not in file_bytes(location)


def test_another_open_process_stops_returning_what_was_erased(start, ana, location):
    memory = ana.save("Plays the marimba")
    ours, theirs = multiprocessing.Pipe()
    start(writers.answer_searches, location, theirs)
    ours.send("marimba")
    assert receive(ours) == ["Plays the marimba"]
    assert not ana.forget(memory.id).pending
    ours.send("marimba")
    assert receive(ours) == []


@linux_only
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
@pytest.mark.parametrize("inherits", [False, True], ids=["its own store", "the parent's store"])
def test_a_forked_process_loses_no_write_when_its_parent_closes(open_store, inherits):
    store, (ours, theirs) = open_store(), multiprocessing.Pipe()
    store.user("ana").save("Knows Go")
    assert store.user("ana").search("go")

    def child():
        ana = (store if inherits else open_store()).user("ana")
        theirs.send(ana.save("Knows Git").id)
        theirs.send(ana.save(receive(theirs)).id)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    theirs.close()
    receive(ours)
    store.close()
    ours.send("Knows SQL")
    receive(ours)
    process.join(PATIENCE)
    assert contents(open_store().user("ana").list()) == ["Knows Go", "Knows Git", "Knows SQL"]


@linux_only
def test_a_store_in_memory_survives_a_fork():
    with Store(":memory:", embedder=HashEmbedder()) as store:
        memory = store.user("ana").save("Knows Go")
        subprocess.run(["true"], preexec_fn=os.getpid, check=True)  # with that argument, Python forks
        assert store.user("ana").list() == [memory]


@linux_only
@pytest.mark.sqlite
@pytest.mark.parametrize("reopened", [False, True])
def test_reading_the_file_of_an_open_store_hides_no_later_write(open_store, location, reopened):
    if reopened:
        open_store().close()
    store = open_store()
    for count, text in enumerate(["Knows Go", "Knows Git"], start=1):
        store.user("ana").save(text)
        file_bytes(location)  # as a backup does; it costs this process its POSIX locks
        assert int(subprocess.check_output([sys.executable, "-c", COUNT_ROWS, location])) == count
    store.close()
    assert os.listdir(Path(location).parent) == ["memory.db"]


def fill_until_it_fails(ana):
    saved = []
    with pytest.raises(StorageError, match="disk.*full.*Nothing was written") as error:
        for n in range(500):
            saved.append(ana.save(f"Note {n} " + "marimba " * 1000))
    assert "marimba" not in str(error.value)
    return saved


@pytest.mark.sqlite
def test_a_full_disk_gives_a_clear_error_and_an_intact_store(open_store):
    store = open_store()
    engine = store._parts.database.engine

    def limit(pages):
        sa.event.listen(
            engine, "checkout", lambda connection, *_: connection.execute(f"PRAGMA max_page_count = {pages}")
        )

    limit(80)
    saved = fill_until_it_fails(store.user("ana"))
    assert store.user("ana").list() == saved != [] and store.verify()
    limit(10_000)
    assert store.user("ana").save("There is room again").outcome == "created"


@posix_only
@pytest.mark.sqlite
def test_a_write_that_the_system_cuts_short_leaves_an_intact_store(store, ana, open_store):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, usual[1]))
    try:
        saved = fill_until_it_fails(ana)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert open_store().user("ana").list() == saved != []
    assert ana.save("There is room again") and store.verify()


@contextmanager
def without_root():
    """Root may write to any file, so for a moment the test is an ordinary user."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.fixture
def public_file():
    """A store's file that an ordinary user owns. pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory(suffix=" #1?") as folder:
        path = Path(folder, "memory.db")
        with Store(path, embedder=HashEmbedder()) as store:
            store.user("ana").save("Knows Docker")
            build_context(store.user("ana"), "Docker")  # imports what that user may be unable to read
        for each in (path, path.parent):
            os.chown(each, os.geteuid() or 65534, -1)
        yield path


@posix_only
@pytest.mark.parametrize(
    "modes", [(0o444, 0o700), (0o444, 0o500), (0o600, 0o500)], ids=["file", "file and folder", "folder"]
)
def test_a_read_only_file_can_be_read_and_takes_saves_again_once_it_is_writable(public_file, modes):
    before = public_file.read_bytes()
    public_file.chmod(modes[0])
    public_file.parent.chmod(modes[1])
    with without_root(), Store(public_file, embedder=HashEmbedder()) as store:
        ana = store.user("ana")
        assert contents(ana.search("Docker")) == ["Knows Docker"]
        assert contents(build_context(ana, "Docker").memories) == ["Knows Docker"]
        with pytest.raises(StorageError, match="read-only"):
            ana.save("Knows Go")
        assert file_bytes(public_file) == before
        public_file.chmod(0o600)
        public_file.parent.chmod(0o700)
        ana.save("Knows Go")
        assert contents(ana.search("Go")) == ["Knows Go"] and store.verify() == 2


@posix_only
def test_a_read_only_file_of_the_first_format_can_be_read(public_file, monkeypatch):
    before = (FIXTURES / "format-0001.db").read_bytes()
    public_file.write_bytes(before)
    monkeypatch.setattr(
        "memlab.store.sql.sqlite._writable", lambda path: False
    )  # upgrading reads memlab's files
    with open_fixture(public_file) as store:
        assert "Works on Beta" in contents(store.user("ana").search("Works on Beta")) and store.verify()
        assert build_context(store.user("ana"), "Works on Beta").memories
        with pytest.raises(StorageError, match="read-only"):
            store.user("ana").save("Knows Go")
    assert file_bytes(public_file) == before


@posix_only
def test_helper_files_that_another_program_left_read_only_do_not_block_saves(public_file):
    public_file.chmod(0o444)
    with without_root():
        with closing(sqlite3.connect(public_file)) as other:
            other.execute("SELECT * FROM memories").fetchall()
        with Store(public_file, embedder=HashEmbedder()) as store:
            assert contents(build_context(store.user("ana"), "Docker").memories) == ["Knows Docker"]
            public_file.chmod(0o600)
            assert store.user("ana").save("Knows Go").outcome == "created"


@posix_only
def test_a_read_only_file_opens_with_a_policy_that_it_cannot_record(public_file):
    public_file.chmod(0o444)
    with without_root(), Store(public_file, embedder=HashEmbedder(), policy=Policy(types=["hobby"])) as store:
        assert store.policy.types == ("hobby",) and store.user("ana").list()
        assert os.listdir(public_file.parent) == ["memory.db"]


def is_someones_turn(location):
    with suppress(StorageError), turn(location, wait=0):
        return False
    return True


@pytest.mark.sqlite
def test_every_write_and_checkpoint_holds_the_lock_that_all_processes_share(store, ana, location):
    """SQLite's WAL-reset bug needs two at once."""
    seen = set()

    def watch(statement):
        if statement.startswith(("BEGIN IMMEDIATE", "INSERT", "DELETE", "VACUUM", "PRAGMA wal_checkpoint")):
            seen.add((statement.split()[0], is_someones_turn(location)))

    sa.event.listen(store.database.engine, "checkout", lambda opened, *_: opened.set_trace_callback(watch))
    ana.forget(ana.save("Knows Go").id)
    assert seen == {(word, True) for word in ("BEGIN", "INSERT", "DELETE", "VACUUM", "PRAGMA")}
    seen.clear()
    sa.event.listen(store.database.engine, "commit", lambda _: seen.add(is_someones_turn(location)))
    with store.database.write():
        seen.clear()
    assert seen == {True} and not is_someones_turn(location)


@pytest.mark.sqlite
def test_another_process_blocks_only_writes_with_its_turn_and_frees_it_by_dying(
    start, ana, location, open_store, monkeypatch
):
    ana.save("Knows Go")
    ours, theirs = multiprocessing.Pipe()
    process = start(keep_the_turn, location, theirs)
    receive(ours)
    monkeypatch.setattr("memlab.store.sql.sqlite.WAIT", 0)
    assert contents(open_store().user("ana").list()) == ["Knows Go"]
    with pytest.raises(StorageError, match="stayed locked.*Nothing was written"):
        ana.save("Knows Git")
    process.kill()
    process.join()
    assert ana.save("Knows Git").outcome == "created"


def keep_the_turn(location, pipe):
    with turn(location, wait=PATIENCE):
        pipe.send("mine")
        pipe.recv()


@posix_only
def test_the_lock_file_has_the_mode_and_owner_of_the_database(public_file):
    public_file.chmod(0o660)
    with Store(public_file, embedder=HashEmbedder()) as store:
        store.user("ana").save("Knows Go")
        lock, file = Path(f"{public_file}-lock").stat(), public_file.stat()
        assert (lock.st_mode, lock.st_uid) == (file.st_mode, file.st_uid)
