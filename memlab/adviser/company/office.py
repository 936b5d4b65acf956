"""The training office: the system of record for budgets and requests.

It stands for another team's system, so it has a database of its own, which no transaction of the store
reaches. Erasing a person's memories does not cancel their bookings.
"""

import math
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memlab.adviser.company.catalogue import Course
from memlab.adviser.company.loading import Company
from memlab.errors import InvalidInput, Refused, StorageError

TABLES = """
CREATE TABLE IF NOT EXISTS budgets (user_id TEXT PRIMARY KEY, amount REAL NOT NULL);
CREATE TABLE IF NOT EXISTS bookings (
    number INTEGER PRIMARY KEY, user_id TEXT NOT NULL, course_id TEXT NOT NULL, price REAL NOT NULL,
    UNIQUE (user_id, course_id)
);
"""


@dataclass(frozen=True)
class Booking:
    number: int
    course_id: str
    price: float


class TrainingOffice:
    def __init__(self, company: Company, path: str | Path = ":memory:") -> None:
        self.company, self.path, self._lock = company, path, threading.RLock()
        if str(path) != ":memory:":
            with suppress(OSError):  # it exists, or SQLite is about to say what is wrong
                Path(path).touch(0o600, exist_ok=False)  # personal data: for its owner only
        with self._guarded():
            self._db = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            self._db.executescript(TABLES)

    def remaining(self, user_id: str) -> float:
        """The person's budget, less what they have requested."""
        with self._guarded():
            row = self._db.execute("SELECT amount FROM budgets WHERE user_id = ?", [user_id]).fetchone()
            listed = self.company.budgets
            budget: float = row[0] if row else listed.get(user_id, listed.get("default", 0.0))
            return max(0.0, round(budget - sum(booking.price for booking in self.requests(user_id)), 2))

    def set_budget(self, user_id: str, amount: float) -> None:
        if not 0 <= amount < math.inf:
            raise InvalidInput(f"A budget must be zero or more, not {amount}.")
        with self._guarded():
            self._db.execute("INSERT OR REPLACE INTO budgets VALUES (?, ?)", [user_id, amount])

    def requests(self, user_id: str) -> list[Booking]:
        query = "SELECT number, course_id, price FROM bookings WHERE user_id = ? ORDER BY number"
        with self._guarded():
            return [Booking(*row) for row in self._db.execute(query, [user_id])]

    def booking(self, user_id: str, course_id: str) -> Booking | None:
        return next((booking for booking in self.requests(user_id) if booking.course_id == course_id), None)

    def submit(self, user_id: str, course: Course) -> Booking:
        """Book a place. Person and course are the idempotency key: a repeat gets the first booking back."""
        with self.transaction():  # two processes must not both spend the same money
            if booking := self.booking(user_id, course.id):
                return booking
            if course.price > self.remaining(user_id):
                raise Refused("The course costs more than the remaining budget.")
            query = "INSERT INTO bookings (user_id, course_id, price) VALUES (?, ?, ?) RETURNING number"
            [(number,)] = self._db.execute(query, [user_id, course.id, course.price])
            return Booking(number, course.id, course.price)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Other threads and processes wait until the block ends, which is when its bookings take effect."""
        with self._guarded():
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise StorageError(f"Cannot use the training office's file {self.path}: {error}.") from error
