"""Plant marked text through every call that writes, under random rights, purposes, holds and sweeps.

A plain model beside the store says what must be left after each step. The seed names the run, so a failure repeats.
"""

import json
import random
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import count

import pytest
from fastapi.testclient import TestClient
from support import dump, file_bytes

from memlab import Agent, Evidence, Fact, MemlabError, Policy, Refused, Tools, build_context
from memlab.policy import RIGHTS
from memlab.serve import tokens
from memlab.serve.app import create_app

PURPOSES = [None, "tutoring", "hr"]  # None is the person
SHAPES = [
    "I will visit {} in Alcalá de Henares",
    'I will call it "{}" and «nothing» else',
    "I will bring {}\nto the office. I will keep {} there.",
    "我要去{}看看北京",
]
SPELLINGS = [str, str.upper, json.dumps, lambda text: json.dumps({"result": json.dumps([text])})]
DAY = timedelta(days=1)
POLICY = Policy(purge_after=timedelta(0), message_retention=5 * DAY, task_retention=None)


@dataclass(eq=False)
class Item:
    """A memory, a message or a task, as the plain model sees it."""

    kind: str
    id: str
    purpose: str | None
    mark: str
    at: object
    quotes: "Item | None" = None  # the memory whose text it repeats, with no link to it
    states: list = field(default_factory=list)  # the memories that it is linked to
    answers: "Item | None" = None  # the person's message that it replies to
    text: str = ""
    sensitive: bool = False
    expires: bool = False
    held: bool = False
    waiting: list = field(default_factory=list)  # the erasures that a hold has put off


class Run:
    def __init__(self, store, clock, seed):
        self.store, self.clock, self.chance = store, clock, random.Random(seed)
        self.alive, self.numbers, self.never_in_clear = [], count(), []
        self.ana, self.legal = store.user("ana"), store.user("ana", actor="legal")
        self.ana.consent("health")

    def view(self, purpose):
        return self.store.user("ana", actor=purpose, purpose=purpose)

    def mark(self):
        return f"zq{next(self.numbers):03}xk"

    def of_kind(self, kind):
        return [item for item in self.alive if item.kind == kind]

    def keep(self, kind, id, purpose, mark, **facts):
        self.alive.append(Item(kind, id, purpose, mark, self.clock.now, **facts))
        return self.alive[-1]

    def say(self, purpose, role, text, mark="", **facts):
        talk = self.view(purpose).conversation(f"c {purpose}")
        if role != "user":  # so that it is no reply to an earlier message
            self.keep("message", talk.add("user", "Next").id, purpose, "")
        said = self.keep("message", talk.add(role, text).id, purpose, mark, **facts)
        reply = self.keep("message", talk.add("assistant", "Noted").id, purpose, "")
        reply.answers = said if role == "user" else None
        return said

    # Planting

    def remember(self):
        purpose, mark, label = self.chance.choice(PURPOSES), self.mark(), self.mark()
        text = self.chance.choice(SHAPES).replace("{}", mark)
        facts = {"sensitive": self.chance.random() < 0.3, "expires": self.chance.random() < 0.3}
        fields = {
            "sensitive": ["health"] * facts["sensitive"],
            "details": {"label": label},
            "key": f"k {label}",
        }
        fields["expires_at"] = self.clock.now + DAY if facts["expires"] else None
        said = self.say(purpose, "user", f"In other words, {self.mark()}", sensitive=facts["sensitive"])
        id = self.view(purpose).save(text, message_id=said.id, **fields).id
        memory = self.keep("memory", id, purpose, mark, text=text, **facts)
        memory.label = label
        said.states.append(memory)
        self.never_in_clear += [mark] * memory.sensitive
        for _ in range(self.chance.randrange(4)):
            self.quote(memory)

    def quote(self, memory):
        purpose, text = self.chance.choice(PURPOSES), self.chance.choice(SPELLINGS)(memory.text)
        if self.chance.random() < 0.7:
            role = self.chance.choice(["user", "assistant", "tool"])
            self.say(purpose, role, text, memory.mark, quotes=memory, sensitive=memory.sensitive)
        else:
            id = self.view(purpose).tasks.save(f"t{next(self.numbers)}", {"log": [text]}).id
            self.keep("task", id, purpose, memory.mark, quotes=None if memory.sensitive else memory)

    def chat(self):
        """Enough messages for summaries to be made."""
        purpose = self.chance.choice(PURPOSES)
        for _ in range(7):
            self.say(purpose, "assistant", "Fine")

    def leak_a_secret(self):
        purpose, secret = self.chance.choice(PURPOSES), f"Tr0ub&{self.mark()}"
        user, text = self.view(purpose), f"Hola.\nMi contraseña es {secret}"
        self.never_in_clear.append(secret[-7:])
        self.say(purpose, "tool", self.chance.choice(SPELLINGS)(text))
        self.keep("task", user.tasks.save(f"t{next(self.numbers)}", {"password": secret}).id, purpose, "")
        user.past.everything(text)
        label = f"password: {secret}"
        user.check_action(label, [Fact(label, "1", Evidence("source", "crm", "1", self.clock.now))])
        for attempt in (
            lambda: user.save(text),
            lambda: user.save("Has a login", details={"password": secret}),
            lambda: user.conversation(label).add("user", "Hello"),
            lambda: user.tasks.save(label, {"step": 1}),
        ):
            with pytest.raises(Refused):
                attempt()

    # Erasing

    def expect(self, receipt, start, purpose=None, purge=False):
        """Erase from the model what an actor for this purpose would, and compare the receipt."""
        memories = [item for item in start if item.kind == "memory"]
        gone = {item for item in start if not item.held}
        for memory in memories:
            if memory.held:
                memory.waiting.append((purpose, purge))
        for item in self.alive:
            in_reach = purpose is None or item.purpose in (None, purpose)
            its_own = item.quotes and (
                None in (item.purpose, item.quotes.purpose) or item.purpose == item.quotes.purpose
            )
            if item.answers in gone and not purge and in_reach:
                gone.add(item)
            if gone.intersection(item.states) or (
                item.quotes in gone and in_reach and (its_own or not purge)
            ):
                gone.add(item)
        gone = {item for item in gone if not any(memory.held for memory in item.states)}
        self.alive = [item for item in self.alive if item not in gone]
        if receipt:
            kinds = [item.kind for item in gone]
            assert (receipt.messages, receipt.tasks) == (kinds.count("message"), kinds.count("task"))
            assert {item.id for item in gone if item.kind == "memory"} <= set(receipt.erased)
            assert sorted(receipt.held) == sorted(memory.id for memory in memories if memory.held)

    def reached(self, purpose):
        return [item for item in self.alive if purpose is None or item.purpose in (None, purpose)]

    def forget(self):
        purpose = self.chance.choice(PURPOSES)
        if memories := [item for item in self.reached(purpose) if item.kind == "memory"]:
            memory = self.chance.choice(memories)
            self.expect(self.view(purpose).forget(memory.id), [memory], purpose)
            if purpose is None and not memory.held:  # summaries and the log's texts count here too
                everything = json.dumps(self.ana.export()).lower()
                assert memory.mark not in everything and memory.label not in everything

    def forget_all(self):
        purpose = self.chance.choice(PURPOSES[1:])
        self.expect(self.view(purpose).forget_all(), self.reached(purpose), purpose)

    def end_purpose(self):
        purpose = self.chance.choice(PURPOSES[1:])
        start = [item for item in self.alive if item.purpose == purpose]
        self.expect(self.ana.end_purpose(purpose), start, purge=True)

    def withdraw_consent(self):
        self.expect(
            self.view("hr").withdraw_consent("health"), [item for item in self.alive if item.sensitive]
        )
        self.ana.consent("health")

    def hold_or_release(self):
        held = [memory for memory in self.of_kind("memory") if memory.held]
        if held and self.chance.random() < 0.5:
            memory = self.chance.choice(held)
            memory.held, receipt = False, self.legal.release(memory.id)
            requests = [each for each in memory.waiting if not each[1]] or memory.waiting[:1]
            if requests:
                self.expect(receipt, [memory], *min(requests, key=lambda request: request[0] is not None))
        elif self.of_kind("memory"):
            memory = self.chance.choice(self.of_kind("memory"))
            memory.held = self.legal.hold(memory.id).held

    def sweep(self):
        self.clock.advance(days=2)
        self.store.sweep()
        self.expect(None, [memory for memory in self.of_kind("memory") if memory.expires], purge=True)
        old = [each for each in self.of_kind("message") if self.clock.now - each.at >= 5 * DAY]
        self.expect(None, old, purge=True)

    def step(self):
        often = (
            [self.remember] * 6
            + [self.forget, self.hold_or_release] * 3
            + [self.chat, self.sweep, self.sweep]
        )
        self.chance.choice(
            [*often, self.leak_a_secret, self.forget_all, self.end_purpose, self.withdraw_consent]
        )()
        held = self.ana.export()
        assert {
            *(("memory", each["id"]) for each in held["memories"] if each["type"] != "conversation_summary"),
            *(("message", each["id"]) for each in held["messages"] if each["content"]),
            *(("task", each["id"]) for each in held["tasks"]),
        } == {(item.kind, item.id) for item in self.alive}


def through_calls(user, ids):
    """Whatever the library's calls give this view."""
    talks = [user.conversation(f"c {purpose}") for purpose in PURPOSES]
    calls = [
        user.list,
        user.inspect,
        user.export,
        user.events,
        user.usage,
        user.tasks.list,
        user.past.offered,
    ]
    calls += [lambda: user.search("I will", 99), lambda: user.latest(99), lambda: user.past.everything("why")]
    calls += [
        lambda: user.as_of(user.now()),
        lambda: user.true_at(user.now()),
        user.past.profile,
        user.past.summarised,
    ]
    calls += [
        call for talk in talks for call in (talk.recent, talk.elsewhere, talk.summary, talk.latest_summary)
    ]
    calls += [lambda: str(build_context(user, "I will", 9000, conversation=talks[1], k=99))]
    calls += [lambda: Tools(user, talks[0]).call("get_conversation_summary")]
    calls += [lambda: Tools(user).call("search_memory", {"query": "I will"})]
    for name in (
        "get",
        "history",
        "events",
        "dispute",
        "confirm",
        "restrict",
        "unrestrict",
        "hold",
        "invalidate",
    ):
        calls += [lambda name=name, id=id: getattr(user, name)(id) for id in ids[::2]]
    calls += [lambda id=id: user.update(id, "Other words") for id in ids[1::2]]
    for call in calls:
        try:
            found = call()
        except MemlabError as error:
            found = error
        for each in found if isinstance(found, list) else [found]:
            each = getattr(each, "memory", each)
            yield repr(each.to_dict() if hasattr(each, "to_dict") else each)


def through_routes(store, purpose, rights, ids):
    """Whatever every route gives such a token. Erasures come last, so that there is text to leak until then."""
    secret, _ = tokens.issue(store, "ana", actor="agent", rights=rights, purposes=[purpose])
    app = create_app(store)
    bodies = {
        "search": {"query": "I will"},
        "context": {"request": "I will"},
        "{id}": {"content": "Other words"},
    }
    routes = [(verb, path) for path, verbs in app.openapi()["paths"].items() for verb in verbs]
    with TestClient(app, headers={"Authorization": f"Bearer {secret}"}) as client:
        for verb, path in sorted(routes, key=lambda route: route[0] == "delete"):
            changes = ["confirm", "dispute", "restrict", "unrestrict", "hold"] if "{change}" in path else [""]
            names = (
                [f"c {each}" for each in PURPOSES]
                if "session" in path
                else ids[:4]
                if "{id}" in path
                else [""]
            )
            for url in (
                path.format(id=id, change=change, category="health") for id in names for change in changes
            ):
                yield client.request(verb, url, json=bodies.get(path.rpartition("/")[2])).text


@pytest.mark.parametrize("seed", range(4))
def test_marked_text_goes_only_where_it_should(open_store, clock, location, backend, seed):
    store = open_store(policy=POLICY, key="k")
    run = Run(store, clock, seed)
    for _ in range(30):
        run.step()
        stored = dump(store) + (file_bytes(location).decode("latin-1") if backend == "sqlite" else "")
        assert not [mark for mark in run.never_in_clear if mark in stored.lower()]
    for _ in range(6):
        run.remember()
    assert store.verify()

    memories = run.of_kind("memory")
    ids = run.chance.sample([memory.id for memory in memories], len(memories))
    assert memories[-1].mark in "".join(
        through_calls(run.view(memories[-1].purpose), [])
    )  # the probes can see

    # A reader for one purpose gets nothing that was only ever written for the other.
    everything = run.ana.export()
    open_to_tutor = [each for each in everything["memories"] if each["purposes"] != ["hr"]]
    open_to_tutor += [
        each for name in ("messages", "tasks") for each in everything[name] if each["purpose"] != "hr"
    ]
    for_hr = {memory.mark for memory in memories if memory.mark not in json.dumps(open_to_tutor).lower()}
    reader = store.user(
        "ana", actor="agent", purpose="tutoring", agent=Agent(["read", "inspect"], ["tutoring"])
    )
    seen = "".join(
        [*through_calls(reader, ids), *through_routes(store, "tutoring", ["read", "inspect"], ids)]
    )
    assert not [mark for mark in for_hr if mark in seen.lower()]

    # An actor with any rights but those to read gets nothing at all.
    rights = run.chance.sample([right for right in RIGHTS if right not in ("read", "inspect")], 6)
    purpose = run.chance.choice(PURPOSES[1:])
    blind = store.user("ana", actor="agent", purpose=purpose, agent=Agent(rights, [purpose]))
    seen = "".join([*through_calls(blind, ids[4:]), *through_routes(store, purpose, rights, ids)])
    assert "zq" not in seen.lower()
