"""A file that cannot be imported is refused with the cause, and changes nothing."""

import copy
import os
import random

import pytest
from support import HashEmbedder, dump
from test_import import live

import memlab
from memlab import InvalidInput, Locked, Refused
from memlab.course import Clock
from memlab.store import export_file
from memlab.store.journal import Journal, verify


@pytest.fixture(scope="module")
def whole():
    clock = Clock()
    with memlab.Store(embedder=HashEmbedder(), clock=clock, key="another key") as store:
        return live(store, clock)


@pytest.fixture
def export(whole):
    return copy.deepcopy(whole)


@pytest.fixture
def refused(store, ana):
    def refused(export, kind, cause, user=ana):
        before = dump(store)
        with pytest.raises(kind, match=cause) as raised:
            user.import_(export)
        assert dump(store) == before
        return str(raised.value)

    ana.save("Knows Rust")
    return refused


def change(export, path, value):
    for step in path[:-1]:
        export = export[step]
    if value is ...:
        del export[path[-1]]
    else:
        export[path[-1]] = value


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["format"], "memlab-export-9", "format"),
        (["user_id"], "bruno", "another person's"),
        (["memories", 1, "user_id"], "bruno", "another person's"),
        (["messages"], ..., "damaged at messages: is missing"),
        (["memories", 2], "text", "damaged at memories, row 3"),
        (["memories", 2, "content"], ..., "Row 3 of the export's memories.*content"),
        (["memories", 2, "created_at"], ..., "row 3.*created_at"),
        (["memories", 2, "content"], "Works on Bet4", "row 3: it differs from its events in: content"),
        (["memories", 2, "content"], "a" * 10_001, "Row 3.*limit is 10,000"),
        (["memories", 2, "type"], "allergy", "Row 3.*Unknown type"),
        (["events", -1], ..., "row 12: it differs from its events in: held"),
        (["events", 1, "actor"], "nobody", "events, row 2: it does not match its hash"),
        (["events", 1, "at"], "2026-01-05T09:00", "events, row 2, at.*timezone"),
        (["events", 1, "text", "content"], ..., "events, row 2: its fields do not fit"),
        (["events", 1, "text", "reason"], "Why not", "events, row 2: its fields do not fit"),
        (["messages", 0, "role"], "system", "messages, row 1, role"),
        (["messages", 0, "content"], "\ud800", "messages, row 1, content"),
        (["tasks", 0, "state"], {"a": float("nan")}, "tasks, row 1, state"),
        (["consents"], ["everything"], "consents, row 1"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_damaged_file_gets_its_cause(refused, export, path, value, cause):
    change(export, path, value)
    refused(export, InvalidInput, cause)


@pytest.mark.sqlite
def test_any_spoilt_field_is_refused_or_leaves_a_store_that_verifies(ana, whole, monkeypatch):
    def paths(value, path=()):
        for step in (
            value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
        ):
            yield (*path, step)
            yield from paths(value[step], (*path, step))

    chance, everywhere = random.Random(0), list(paths(whole))
    awkward = [..., None, "", "\ud800", "a" * 12, -1, 10**30, 0.5, True, [], [[]], {}, "0001-01-01T00:00:00Z"]

    class Undo(Exception):
        """Rolls an import back, so that the next one also meets an empty store."""

    def verify_and_undo(journal, kind, *arguments, **options):
        event = append(journal, kind, *arguments, **options)
        if kind == "imported":
            verify(journal.tx)
            raise Undo
        return event

    append = Journal.append
    monkeypatch.setattr(Journal, "append", verify_and_undo)
    for _ in range(int(os.environ.get("MEMLAB_IMPORT_FUZZ", 100))):
        export = copy.deepcopy(whole)
        change(export, chance.choice(everywhere), chance.choice(awkward))
        with pytest.raises((InvalidInput, Refused, Undo)):
            ana.import_(export)


def test_the_write_gate_names_the_row_and_not_its_text(refused, ana):
    with memlab.Store(embedder=HashEmbedder(), policy=memlab.Policy.allow_all()) as careless:
        texts = ["Knows Docker", "My password is Tr0ub4dor&3", "Has diabetes"]
        careless.user("ana").save_many({"content": text} for text in texts)
        export = careless.user("ana").export()
    assert "Tr0ub4dor" not in refused(export, Refused, "Row 2 of the export's memories.*secret")
    del export["memories"][1]
    refused(export, Refused, "Row 2 of the export's memories.*consent for: health")
    ana.consent("health")
    ana.import_(export)
    assert [(m.content, m.sensitive) for m in ana.list()[1:]] == [
        ("Knows Docker", ()),
        ("Has diabetes", ("health",)),
    ]


def test_a_failure_at_the_last_step_takes_everything_back(refused, export):
    export["tasks"][0]["scope"] = {"illness": "diabetes"}
    refused(export, Refused, "Row 1 of the export's tasks")


def test_a_consent_that_was_withdrawn_here_stays_withdrawn(refused, ana, export):
    ana.consent("health")
    ana.withdraw_consent("health")
    refused(export, Refused, "consent for: health")


def test_encrypted_text_needs_a_key_at_both_ends(refused, store, ana, export, open_store):
    keyless = open_store().user("ana")
    refused(export, Locked, "Row 4.*no key", keyless)
    ana.import_(export)
    refused(keyless.export(), Locked, "made without the key")


def test_an_actor_imports_only_what_it_could_have_done(refused, store, export):
    reader, relay = (
        memlab.Agent(["read", "write"]),
        memlab.Agent(memlab.policy.RIGHTS, sources=["declared", "inferred"]),
    )
    refused(export, Refused, "right to confirm", store.user("ana", actor="tutor", agent=reader))
    refused(export, Refused, "source system", store.user("ana", actor="tutor", agent=relay))


def test_too_many_rows_are_refused_before_any_is_read(refused, export):
    export["messages"] = [None] * (export_file.MAX_ROWS + 1)
    refused(export, InvalidInput, "200,001 messages, and the limit is 200,000")
