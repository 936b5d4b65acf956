"""Lets two processes call each other's objects, so that the checks need not run where a student's code does.

The two take turns, and send lines of JSON. There are three kinds of value:

    Those that cannot change, such as texts, tuples and dates, are copied.
    Lists, dicts, sets and arrays are mirrored: each message brings the changes that were made to them.
    Any other object stays where it is, and the other side gets a stand-in.
"""

import copy
import json
import os
import sys
import threading
from collections.abc import Callable, Mapping, Set
from itertools import count
from operator import is_not
from typing import Any, BinaryIO, cast

from memlab.grading.isolated import standins, values
from memlab.grading.isolated.standins import BASES, COMPARISONS

LONGEST = 2**24  # bytes in a message
OPERATIONS = {
    "getattr": getattr,
    "setattr": setattr,
    "vars": lambda target: dict(vars(target)),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    **COMPARISONS,
}
Perform = Callable[..., Any]


class Broken(BaseException):
    """The other process has ended, or sent nonsense. It is not an Exception, so that no check swallows it."""


def take_over(stream: int) -> BinaryIO:
    """Standard input (0), output (1) or error (2), for our use alone. What others print then goes nowhere."""
    own = os.dup(stream)
    with open(os.devnull, "r+b") as nowhere:
        os.dup2(nowhere.fileno(), stream)
    return open(own, "wb") if stream else open(own, "rb")


def perform(operation: str, target: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Do what was asked of a stand-in to its original."""
    if operation in OPERATIONS:
        return OPERATIONS[operation](target, *args)
    if operation not in standins.OF_ANY_OBJECT + standins.OF_NO_DATA:
        raise TypeError(f"{operation} is not an operation")
    return getattr(type(target), operation)(target, *args, **kwargs)


class Bridge:
    """One end. Each object that crosses gets a number: positive for this side's, negative for the other's."""

    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO, perform: Perform) -> None:
        self._incoming, self._outgoing, self._perform = incoming, outgoing, perform
        self._objects: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}  # by id()
        self._mirrored: dict[int, list[Any]] = {}  # the contents that both sides know
        self._unseen: list[int] = []  # the containers to look through for the message that is being written
        self._new: list[Any] = []  # descriptions that are yet to be sent
        self._count, self._turn, self._broken = count(1), threading.RLock(), False

    def offer(self, value: object) -> None:
        """Hand the other side a first object, and then do as it asks, for as long as it lives."""
        self._send("return", value)
        self.receive()

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        with self._turn:
            self._send("ask", (operation, args, tuple(kwargs.items())))
            return self.receive()

    def receive(self) -> Any:
        """Wait for a result. Meanwhile, the other side may ask for things in its turn."""
        while (message := self._read())[0] == "ask":
            try:
                operation, args, kwargs = message[1]
                if self._numbers.get(id(args[0]), 0) <= 0:
                    raise TypeError("that is no object of this side's")
                self._send("return", self._perform(operation, *args, **dict(kwargs)))
            except Broken:
                raise
            except BaseException as error:
                self._send("raise", (error, tuple(getattr(error, "__notes__", ()))))
        match message:
            case ("raise", (BaseException() as raised, tuple(notes))):
                if notes:
                    raised.__notes__ = list(map(str, notes))
                raise raised
        return message[1]

    def _send(self, kind: str, value: object) -> None:
        self._unseen = list(self._mirrored)
        body, changes = self._pack(value), []
        for number in self._unseen:  # packing one container may add others to this list
            known, now = self._mirrored[number], values.contents(self._objects[number])
            if len(known) != len(now) or any(map(is_not, known, now)):
                changes.append([number, list(map(self._pack, now))])
                self._mirrored[number] = now
        line = json.dumps([kind, body, self._new, changes, self._drop_unused()]).encode() + b"\n"
        self._new = []
        try:
            self._outgoing.write(line)
            self._outgoing.flush()
        except OSError as error:
            raise Broken from error

    def _read(self) -> tuple[str, Any]:
        try:
            kind, body, new, changes, dropped = json.loads(
                b"" if self._broken else self._incoming.readline(LONGEST)
            )
            for number, description, content in new:
                if -number in self._objects or number <= 0:
                    raise ValueError("a number that is taken")
                made = self._unpack(content)
                self._keep(-number, standins.stand_in(self.ask, description, made) if description else made)
                if values.is_mirrored(self._objects[-number]):
                    self._mirrored[-number] = values.contents(self._objects[-number])
            for number, contents in changes:
                if -number not in self._mirrored:
                    raise ValueError("not a container")
                values.fill(self._objects[-number], list(map(self._unpack, contents)))
                self._mirrored[-number] = values.contents(self._objects[-number])
            value = self._unpack(body)
            for number in dropped:
                self._drop(abs(number))  # always an original of this side's
            return kind, value
        except Exception as error:
            self._broken = True
            raise Broken from error

    def _drop_unused(self) -> list[int]:
        """Forget the copies and stand-ins that only this bridge still holds, or each message would get slower."""
        received = [number for number in self._objects if number < 0]
        return [self._drop(number) for number in received if sys.getrefcount(self._objects[number]) <= 2]

    def _drop(self, number: int) -> int:
        self._mirrored.pop(number, None)
        del self._numbers[id(self._objects.pop(number))]
        return number

    def _keep(self, number: int, value: object) -> None:
        self._objects[number], self._numbers[id(value)] = value, number

    def _pack(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return value
        if id(value) not in self._numbers:
            if (plain := _plain(value)) is not value:
                return self._pack(plain)
            if parts := values.apart(value):
                return [parts[0], *map(self._pack, parts[1:])]
            self._introduce(value)
        return [self._numbers[id(value)]]

    def _introduce(self, value: Any) -> None:
        blank = values.blank(value)
        content = blank or self._pack(standins.content(value))
        number = next(self._count)
        self._new.append([number, None if blank else standins.description(cast(Any, type(value))), content])
        self._keep(number, value)
        if values.is_mirrored(value):
            self._mirrored[number] = []
            self._unseen.append(number)

    def _unpack(self, packed: Any) -> Any:
        if not isinstance(packed, list):
            return packed
        if isinstance(packed[0], int):
            return self._objects[-packed[0]]
        return values.MAKERS[packed[0]](*map(self._unpack, packed[1:]))


def _plain(value: Any) -> Any:
    """A view of a mapping or a set crosses as a dict or a set, and one of NumPy's numbers as Python's."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic | numpy.ndarray) and not values.blank(value):
        return value.tolist()
    if isinstance(value, (*BASES, frozenset)):
        return value
    return dict(value) if isinstance(value, Mapping) else set(value) if isinstance(value, Set) else value
