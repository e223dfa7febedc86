"""What happened, what people decided, and single facts about a loop."""

from collections.abc import Callable
from typing import Literal, TypeVar

import msgspec

from treadle.ledger.database import Database, to_json

T = TypeVar("T")
DecisionKind = Literal["answer", "approve", "reject", "retry", "skip", "undo", "dismiss"]


class Event(msgspec.Struct, frozen=True):
    id: int
    loop: str
    at: float
    task: str | None
    kind: str
    text: str


class Decision(msgspec.Struct, frozen=True):
    id: int
    loop: str
    at: float
    task: str
    kind: DecisionKind
    about: str
    note: str


class Journal:
    def __init__(self, database: Database, loop: str, now: Callable[[], float]) -> None:
        self._db = database
        self._loop = loop
        self._now = now

    def add(self, kind: str, text: str, task: str | None = None) -> None:
        self._db.rows("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?)", self._loop, self._now(), task, kind, text)

    def since(self, event: int) -> list[Event]:
        rows = self._db.rows("SELECT * FROM events WHERE loop = ? AND id > ? ORDER BY id", self._loop, event)
        return [Event(*row) for row in rows]

    def latest(self, count: int) -> list[Event]:
        rows = self._db.rows("SELECT * FROM events WHERE loop = ? ORDER BY id DESC LIMIT ?", self._loop, count)
        return [Event(*row) for row in reversed(rows)]

    def last_id(self) -> int:
        return self._db.value("SELECT max(id) FROM events") or 0

    def decide(self, task: str, kind: DecisionKind, about: str, note: str) -> None:
        values = (self._loop, self._now(), task, kind, about, note)
        self._db.rows("INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?)", *values)

    def decisions(self, task: str) -> list[Decision]:
        rows = self._db.rows("SELECT * FROM decisions WHERE loop = ? AND task = ? ORDER BY id", self._loop, task)
        return [Decision(*row) for row in rows]

    def last_decision(self, task: str) -> DecisionKind | None:
        return next((decision.kind for decision in reversed(self.decisions(task))), None)


class Facts:
    def __init__(self, database: Database, loop: str) -> None:
        self._db = database
        self._loop = loop

    def get(self, key: str, kind: type[T]) -> T | None:
        value = self._db.value("SELECT value FROM facts WHERE loop = ? AND key = ?", self._loop, key)
        return None if value is None else msgspec.json.decode(value, type=kind)

    def has(self, key: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM facts WHERE loop = ? AND key = ?", self._loop, key))

    def set(self, key: str, value: object) -> None:
        if value is None:
            self._db.rows("DELETE FROM facts WHERE loop = ? AND key = ?", self._loop, key)
        else:
            self._db.rows("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", self._loop, key, to_json(value))
