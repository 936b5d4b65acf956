"""Importing an export: what it keeps, what it leaves out, and how it meets what the store already holds."""

import json
from datetime import timedelta
from pathlib import Path

import pytest
from support import HashEmbedder, contents, dump

import memlab
from memlab.course import Clock

DAY = timedelta(days=1)
FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-0001.json"
PARTS = ("memories", "consents", "messages", "tasks", "links")


@pytest.fixture
def elsewhere(clock):
    """Another store, with another key and another embedder."""
    with memlab.Store(embedder=HashEmbedder("other", 64), clock=clock, key="another key") as store:
        yield store


@pytest.fixture
def there(elsewhere):
    return elsewhere.user("ana")


def live(store, clock):
    """Gives Ana something of every kind, and returns her export as a file would hold it."""
    ana, legal = store.user("ana"), store.user("ana", actor="legal")
    talk = ana.conversation("monday")
    ana.consent("health")
    alpha = ana.save(
        "Works on Alpha", "project", key="project", message_id=talk.add("user", "I'm on Alpha").id
    )
    ana.save("Needs Java", source="inferred", derived_from=[alpha.id])
    clock.advance(days=2)
    beta = ana.update(alpha.id, "Works on Beta")
    talk.add("assistant", "Your team is the second one", used=[beta.id])
    talk.add("user", "Good morning", at=clock.now - 5 * DAY)
    ana.tasks.save("booking", {"step": 2}, uses=[beta.id])
    ana.save("Has diabetes", message_id=talk.add("user", "I have diabetes").id)
    ana.save("Lives in Bristol", key="city")
    ana.save("Lives in Paris", key="city", valid_from=clock.now - 700 * DAY)
    ana.save("Lives in Lima", key="city", valid_from=clock.now + 30 * DAY)
    guess = store.user("ana", actor="tutor", purpose="tutoring").save("Likes videos", source="inferred")
    ana.forget(ana.save("Plays the xylophone", message_id=talk.add("user", "About my xylophone").id).id)
    ana.past.everything("A complaint")
    clock.advance(days=1)
    ana.confirm(guess.id)
    ana.restrict(ana.save("Earns little", scope={"project": "Beta"}, details={"grade": 3}).id)
    ana.dispute(ana.save("Maybe knows Go", source="system").id)
    ana.invalidate(ana.save("Has a parking space").id, reason="Moved office")
    legal.hold(ana.save("Signed the contract").id)
    return json.loads(json.dumps(ana.export()))


def find(user, content):
    return next(memory for memory in user.inspect() if memory.content == content)


def said(user):
    return [message["content"] for message in user.export()["messages"]]


def holds(store):
    before = dump(store)
    store.replay()
    return store.verify() and dump(store) == before


def test_a_round_trip_keeps_everything_even_the_ids(store, ana, elsewhere, there, clock):
    start, export = clock.now, live(elsewhere, clock)
    assert vars(ana.import_(export)) == {
        "memories": 12,
        "messages": 5,
        "tasks": 1,
        "erased": 0,
        "unpublished": [],
    }
    with memlab.Store(embedder=HashEmbedder(), clock=clock, key="a third key") as third:
        third.user("ana").import_(ana.export())
        for copy in (ana.export(), third.user("ana").export()):
            assert {part: copy[part] for part in PARTS} == {part: export[part] for part in PARTS}
    for when in (start + days * DAY for days in (-10, 0, 2, 3, 40)):
        assert contents(ana.as_of(when)) == contents(there.as_of(when))
        assert contents(ana.true_at(when)) == contents(there.true_at(when))
    assert contents(ana.search("diabetes", k=1)) == ["Has diabetes"] and "diabetes" not in dump(store)
    assert ana.save("Knows Rust").outcome == "created" and holds(store)


def test_a_repeat_adds_nothing_by_any_route(store, ana, elsewhere, there, clock):
    ana.save("Knows Rust")
    export = live(elsewhere, clock)
    ana.import_(export)
    before = dump(store)
    clock.advance(days=1)
    for again in (export, there.export(), ana.export()):
        assert vars(ana.import_(again))["memories"] == 0 and dump(store) == before
    back = there.import_(ana.export())
    assert (back.memories, back.messages, back.tasks) == (1, 0, 0) and holds(elsewhere)


def test_what_is_here_stays_and_erasure_reaches_every_imported_copy(store, ana, elsewhere, clock):
    hello = ana.conversation("monday").add("user", "Hello from here")  # its id is also in the export
    own = [ana.save(f"Own note {number}", message_id=hello.id) for number in range(4)]
    ana.import_(live(elsewhere, clock))
    assert [ana.get(memory.id) for memory in own] == own
    beta = find(ana, "Works on Beta")
    assert contents(ana.history(beta.id)) == ["Works on Alpha", "Works on Beta"]
    receipt = ana.forget(beta.id)
    assert (len(receipt.erased), receipt.messages, receipt.tasks) == (3, 2, 1)
    assert set(said(ana)) == {"Hello from here", "Good morning", "I have diabetes", ""}
    assert ana.conversation("monday").add("user", "Bye").number == 7 and holds(store)


@pytest.mark.parametrize("own", [False, True], ids=["another store's export", "this store's export"])
def test_what_was_erased_here_does_not_come_back(store, ana, elsewhere, clock, own):
    export = live(store if own else elsewhere, clock)
    ana.import_(export)
    ana.forget(find(ana, "Works on Beta").id)
    ana.withdraw_consent("health")
    before = dump(store)
    assert ana.import_(export).erased == 4 and dump(store) == before
    ana.forget_all()
    before = dump(store)
    assert ana.import_(export).erased == 11 and dump(store) == before


def test_a_newer_export_brings_its_news_but_no_copy_of_what_was_erased_here(store, ana, there):
    chess, docker = there.save("Plays chess on Sundays"), there.save("Knows Docker", key="tool")
    ana.import_(there.export())
    ana.forget(find(ana, chess.content).id)
    there.save("Likes board games", source="inferred", derived_from=[chess.id])
    there.conversation("c").add("assistant", "Enjoy your match", used=[chess.id])
    there.conversation("c").add("user", "Note that she plays chess on Sundays.")
    there.conversation("c").add("user", "Thank you")
    there.tasks.save("club", {"why": chess.content})
    there.restrict(there.update(docker.id, "Knows Podman").id)
    ana.import_(there.export())
    assert [(m.content, m.state) for m in ana.inspect()] == [
        ("Knows Docker", "replaced"),
        ("Knows Podman", "restricted"),
    ]
    assert (said(ana), ana.tasks.list()) == (["", "", "Thank you"], []) and holds(store)


def test_a_newer_export_brings_no_repeat_of_the_message_that_stated_an_erased_memory(ana, there):
    there.save("Is vegetarian", message_id=there.conversation("c").add("user", "I never touch meat").id)
    ana.import_(there.export())
    ana.forget(ana.list()[0].id)
    there.conversation("d").add("user", "I never touch meat")
    ana.import_(there.export())
    assert said(ana) == ["", ""]


def test_an_older_export_does_not_bring_back_what_a_newer_one_had_erased(store, ana, there):
    ana.save("Knows Rust")
    chess = there.save("Plays chess")
    older = there.export()
    there.forget(chess.id)
    ana.import_(there.export())
    assert ana.import_(older).erased == 1 and contents(ana.inspect()) == ["Knows Rust"] and holds(store)


def test_an_import_erases_nothing_and_lifts_no_hold(store, ana, elsewhere, there):
    chess, contract = there.save("Plays chess"), there.save("Signed the contract")
    elsewhere.user("ana", actor="legal").hold(contract.id)
    ana.import_(there.export())
    there.forget(chess.id)
    elsewhere.user("ana", actor="legal").release(contract.id)
    ana.import_(there.export())
    assert [memory.state for memory in ana.inspect()] == ["active", "held"] and holds(store)


@pytest.mark.parametrize(
    ("days", "order"),
    [(-30, ["Cork", "Paris", "Lima"]), (-15, ["Paris", "Cork", "Lima"]), (-5, ["Paris", "Lima", "Cork"])],
)
def test_versions_of_one_key_from_both_stores_form_one_timeline(store, ana, there, clock, days, order):
    starts = {"Paris": clock.now - 20 * DAY, "Lima": clock.now - 10 * DAY, "Cork": clock.now + days * DAY}
    for city, user in (("Paris", there), ("Lima", there), ("Cork", ana)):
        user.save(city, key="city", valid_from=starts[city])
    ana.import_(there.export())
    [current] = ana.list()
    assert (current.content, contents(ana.history(current.id))) == (order[-1], order)
    assert [contents(ana.true_at(starts[city])) for city in order] == [[city] for city in order]
    assert len(ana.forget(current.id).erased) == 3 and holds(store)


def test_an_imported_guess_does_not_replace_what_the_person_declared(ana, there, clock):
    declared = ana.save("Prefers online courses", key="format")
    clock.advance(days=1)
    there.save("Prefers classrooms", key="format", source="inferred")
    ana.import_(there.export())
    assert contents(ana.list()) == contents(ana.true_at(clock.now)) == [declared.content]
    assert len(ana.history(declared.id)) == 2


@pytest.mark.parametrize("key", [None, "tool"])
@pytest.mark.parametrize("later", ["here", "there"])
def test_what_both_stores_knew_is_recalled_once_and_erased_together(ana, there, clock, key, later):
    for user in (there, ana) if later == "here" else (ana, there):
        user.save("Knows Docker", key=key)
        clock.advance(days=1)
    ana.import_(there.export())
    [docker] = ana.list()
    ana.forget(docker.id)
    assert ana.inspect() == []


@pytest.mark.parametrize("restricted", ["here", "there"])
def test_a_restriction_in_either_store_holds_for_a_text_that_both_knew(ana, there, restricted):
    saved = {"here": (ana, ana.save("Earns little")), "there": (there, there.save("Earns little"))}
    user, memory = saved[restricted]
    user.restrict(memory.id)
    ana.import_(there.export())
    assert ana.list() == []


def test_this_stores_policy_can_shorten_a_life(open_store, there, clock):
    there.save("Wants to learn Go", "goal")
    ana = open_store(policy=memlab.Policy(retention={"goal": 10 * DAY})).user("ana")
    ana.import_(there.export())
    assert ana.list()[0].expires_at == clock.now + 10 * DAY


def test_a_memory_waits_for_its_source_to_be_published(store, ana, elsewhere, there):
    there.save("May take three courses", source="document", sources=elsewhere.sources.publish("policy", 2))
    assert ana.import_(there.export()).unpublished == ["policy"] and ana.list() == []
    store.sweep()
    store.sources.publish("policy", 2)
    assert contents(ana.list()) == ["May take three courses"]


def test_a_memory_that_an_older_release_stored_under_a_secrets_name_is_imported(ana):
    with memlab.Store(embedder=HashEmbedder(), policy=memlab.Policy(refuse=())) as older:
        older.user("ana").save("In the blue drawer", key="password")
        assert ana.import_(older.user("ana").export()).memories == 1


def test_messages_and_tasks_pass_the_screen(store, ana):
    with memlab.Store(embedder=HashEmbedder(), policy=memlab.Policy.allow_all()) as careless:
        careless.user("ana").conversation("c").add("user", "My password is Tr0ub4dor&3")
        careless.user("ana").tasks.save("t", {"password": "Tr0ub4dor&3"})
        added = ana.import_(careless.user("ana").export())
    assert (added.messages, added.tasks) == (1, 1) and "Tr0ub4dor" not in dump(store)


def test_an_agent_can_move_what_it_reaches(store, elsewhere, clock):
    live(elsewhere, clock)
    elsewhere.user("ana", actor="legal").release(find(elsewhere.user("ana"), "Signed the contract").id)
    old, new = (each.user("ana", actor="tutor", purpose="tutoring") for each in (elsewhere, store))
    with pytest.raises(memlab.Refused, match="legal hold|does not reach"):
        new.import_(elsewhere.user("ana").export())
    new.import_(old.export())
    assert contents(new.list()) == contents(old.list()) and holds(store)


def test_the_exports_of_the_first_release_import(open_store):
    fixture = json.loads(FIXTURE.read_text(encoding="utf-8"))
    clock = Clock()
    clock.advance(days=56)
    store = open_store(key="a key", clock=clock, is_member=lambda user, team: True)
    for owner in (store.user("ana"), store.user("tomás"), store.user("ana").team("platform")):
        export = fixture["exports"][owner.id]
        owner.import_(export)
        copy = owner.export()
        for part in ("memories", "messages", "tasks", "links"):
            rows = zip(export[part], copy[part], strict=True)
            assert [{name: new[name] for name in old} for old, new in rows] == export[part]
    assert holds(store)


@pytest.mark.parametrize("one", [1, 1.0])
def test_a_confidence_of_one_may_be_written_either_way(ana, one):
    with memlab.Store(embedder=HashEmbedder(), policy=memlab.Policy(confidence={"declared": one})) as store:
        old = store.user("ana")
        old.confirm(old.save("Knows Docker", confidence=0.5).id)
        old.save("Knows Go")
        text = json.dumps(old.export()).replace('"confidence": 1.0', '"confidence": 1')
    ana.import_(json.loads(text))
    assert [memory.confidence for memory in ana.list()] == [1, 1]


def test_a_date_may_be_written_in_another_time_zone(ana, there):
    saved = there.save("Knows Docker", "skill")
    ana.import_(json.loads(json.dumps(there.export()).replace("T09:00:00+00:00", " 14:30:00+05:30")))
    assert ana.list() == [saved]


def test_progress_rises_to_its_total(ana, there):
    there.save_many({"content": f"Note {number}"} for number in range(70))
    steps = []
    ana.import_(there.export(), progress=lambda done, total: steps.append((done, total)))
    assert len(steps) > 2 and steps == sorted(set(steps)) and steps[-1][0] == steps[-1][1]
