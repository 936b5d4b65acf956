"""A LangGraph store that keeps its items in memlab.

An item is one memory. One label of its namespace, by default the first, is the user. The other labels and the item's
key form the memory's key, and its value, as JSON, is the content. So the gates and erasure apply as usual.
"""

import asyncio
import json
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from memlab._support import inputs
from memlab.errors import InvalidInput
from memlab.schema import Memory
from memlab.store import Store
from memlab.store.access import TEAM
from memlab.store.user import UserMemory

try:
    from langgraph.store import base
except ImportError as error:
    raise ImportError('MemlabStore needs LangGraph: pip install "memlab[langgraph]".') from error

Namespace = tuple[str, ...]
MARK = "langgraph"  # the detail that marks a memory as an item; its value is "indexed" or "not indexed"
ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
NOT_A_USER = re.compile(  # labels that name a kind of thing
    r"(?i)((user|agent|semantic|episodic|long.?term).?)?(memory|memories|memorias?|recuerdos|users?|usuarios?"
    r"|profiles?|perfil(es)?|preferences?|preferencias|prefs|settings|facts|notes|notas|todos?|instructions"
    r"|customers?|clientes?|people|accounts?|agents?|assistants?|apps?|orgs?|tenants?|chats?|conversations?"
    r"|threads?|sessions?|messages|episodes|history|documents|docs|data|filesystem)"
)


class MemlabStore(base.BaseStore):
    """The graph acts as `actor`, for `purpose`. Its items are saved with this `type` and `source`.

    `user_at` is the place of the user id in a namespace: 1 for ("memories", "bob"). Without it the id comes first,
    and `put` objects to a namespace that looks otherwise, because erasing its person would miss the item.
    """

    def __init__(
        self,
        store: Store,
        *,
        actor: str = "langgraph",
        purpose: str | None = None,
        type: str = "fact",
        source: str = "declared",
        user_at: int | None = None,
    ) -> None:
        self.store, self.actor, self.purpose, self.type, self.source = store, actor, purpose, type, source
        self._is_told = user_at is not None
        self.user_at = 0 if user_at is None else inputs.count("user_at", user_at, least=0)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """`get`, `put` and the other methods all come here. Each operation is a transaction of its own."""
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, ops)

    def _run(self, op: base.Op) -> base.Result:
        if isinstance(op, base.SearchOp):
            return self._search(op)[op.offset : op.offset + op.limit]
        if isinstance(op, base.ListNamespacesOp):
            return self._namespaces(op)[op.offset : op.offset + op.limit]
        path: list[Any] = [*op.namespace, op.key]
        if not op.namespace or len(path) <= self.user_at:
            raise InvalidInput(f"A namespace needs the user id at place {self.user_at}, counted from 0.")
        user, path[self.user_at] = self._user(path[self.user_at]), None  # null keeps the place of the id
        key = _to_json(path if self.user_at else path[1:])
        if isinstance(op, base.GetOp):
            return _get(user, key)
        if op.value is None:
            _erase(user, key)
        else:
            if not self._is_told:
                self._check_owner(*op.namespace)
            self._put(user, key, op)
        return None

    def _check_owner(self, first: str, *rest: str) -> None:
        """Object if the first label names a kind of thing, or if a later one seems to be the user."""
        # A person whom the store knows may well keep notes on another, as in ("ana", "friends", "bob").
        later = () if first.isdigit() else rest[:1] if self._knows(first) else rest
        names_a_user = any(
            each != first and not NOT_A_USER.fullmatch(each) and self._knows(each) for each in later
        )
        if NOT_A_USER.fullmatch(first) or "users" in rest[:-1] or names_a_user:
            raise InvalidInput(
                "The first label of this namespace does not look like the user id, so erasing the person would "
                'miss the item. Say where the id is: MemlabStore(store, user_at=1) for ("memories", "bob"), '
                "or user_at=0 if it does come first."
            )

    def _knows(self, id: str) -> bool:
        return self.store.database.head(id)[0] > 0

    def _put(self, user: UserMemory, key: str, op: base.PutOp) -> None:
        content, old = _to_json(op.value), _get(user, key)
        details = {
            MARK: "indexed" if op.index is None or op.index else "not indexed",
            "created": (old.created_at if old else user.now()).isoformat(),
        }
        saved = user.save(content, self.type, key=key, source=self.source, details=details)
        if (saved.content, saved.details) != (content, details):  # memlab takes "Ana" for a repeat of "ana"
            user.update(saved.id, content, source=self.source, details=details)

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        """Best first, or oldest first without a query. LangGraph ranks items, and never drops an irrelevant one."""
        prefix = tuple(op.namespace_prefix)
        users = self._users(prefix[self.user_at] if len(prefix) > self.user_at else None)
        items = (item for user in users for item in _scored(user, (op.query or "").strip()))
        found = [item for item in items if item.namespace[: len(prefix)] == prefix]
        found = [item for item in found if not op.filter or _passes(item.value, op.filter)]
        return sorted(found, key=lambda item: (item.score is None, -(item.score or 0), item.created_at))

    def _namespaces(self, op: base.ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((each.path for each in conditions if each.match_type == "prefix"), ())
        id = prefix[self.user_at] if len(prefix) > self.user_at else "*"
        users = self._users(None if id == "*" else id)
        used = {_fields(memory)["namespace"] for user in users for memory in filter(_is_item, user.list())}
        return sorted({each[: op.max_depth] for each in used if all(_fits(each, c) for c in conditions)})

    def _users(self, id: str | None) -> list[UserMemory]:
        """The user with this id, or every user."""
        ids = [id] if id else [each for each in self.store.users() if not each.startswith(TEAM)]
        return [self._user(each) for each in ids]

    def _user(self, id: str) -> UserMemory:
        return self.store.user(id, actor=self.actor, purpose=self.purpose)


def _get(user: UserMemory, key: str) -> base.Item | None:
    return next((base.Item(**_fields(memory)) for memory in filter(_is_item, user.list(key=key))), None)


def _scored(user: UserMemory, query: str) -> Iterator[base.SearchItem]:
    """All of the user's items. The search has room for every memory, so it only drops the irrelevant ones."""
    listed = user.list()
    scores = {hit.memory.id: hit.score for hit in user.search(query, len(listed) + 1)} if query else {}
    for memory in filter(_is_item, listed):
        is_ranked = query and memory.details[MARK] == "indexed"
        yield base.SearchItem(**_fields(memory), score=scores.get(memory.id, 0.0) if is_ranked else None)


def _erase(user: UserMemory, key: str) -> None:
    """An actor who may inspect also reaches an item that has expired or is restricted."""
    versions = user.inspect() if user.can("inspect") else user.list(key=key)
    erased: set[str] = set()
    for memory in reversed(versions):
        if memory.key == key and _is_item(memory) and memory.id not in erased:
            erased.update(user.forget(memory.id).erased)


def _is_item(memory: Memory) -> bool:
    return MARK in memory.details and memory.key is not None


def _fields(memory: Memory) -> dict[str, Any]:
    path = json.loads(memory.key or "")
    *labels, key = (
        memory.user_id if each is None else each for each in (path if None in path else [None, *path])
    )
    try:
        value = json.loads(memory.content)
    except ValueError:  # the person corrected the memory in their own words
        value = {"content": memory.content}
    dates = {
        "created_at": datetime.fromisoformat(memory.details["created"]),
        "updated_at": memory.verified_at,
    }
    return {"namespace": tuple(labels), "key": key, "value": value, **dates}


def _to_json(value: Any) -> str:
    try:
        return json.dumps(
            dict(value) if isinstance(value, Mapping) else value, ensure_ascii=False, allow_nan=False
        )
    except (TypeError, ValueError, RecursionError):
        raise InvalidInput(
            "An item may hold only JSON: dicts, lists, text, numbers, booleans and None."
        ) from None


def _fits(namespace: Namespace, condition: base.MatchCondition) -> bool:
    length = len(condition.path)
    part = namespace[:length] if condition.match_type == "prefix" else namespace[len(namespace) - length :]
    pairs = zip(condition.path, part, strict=False)
    return len(part) == length and all(wanted in ("*", label) for wanted, label in pairs)


def _passes(value: Any, wanted: Any) -> bool:
    """Whether a value passes a filter such as {"level": {"$gte": 2}, "course": {"format": "online"}}."""
    if not isinstance(wanted, dict):
        return bool(value == (list(wanted) if isinstance(wanted, tuple) else wanted))
    if any(name.startswith("$") for name in wanted):
        return all(_compare(value, name, operand) for name, operand in wanted.items())
    return isinstance(value, dict) and all(_passes(value.get(name), each) for name, each in wanted.items())


def _compare(value: Any, name: str, operand: Any) -> bool:
    if inputs.choice("filter operator", name, ("$eq", "$ne", *ORDERINGS)) not in ORDERINGS:
        return bool(value == operand) == (name == "$eq")
    try:
        return bool(ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):  # texts, such as ISO dates, have an order too; a missing field has none
        return isinstance(value, str) and isinstance(operand, str) and ORDERINGS[name](value, operand)
