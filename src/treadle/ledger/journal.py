"""What happened, and what people decided."""

from collections.abc import Collection
from typing import Literal

import msgspec

from treadle.ledger.database import Table, to_json
from treadle.model.task import Proof, Reason

# Users have these stored, so none is ever renamed.
EventKind = Literal[
    "added", "listed", "drafted", "renamed", "restored", "ticked", "found", "reopened", "again",  # the backlog
    "started", "resumed", "taken", "passed", "retry", "paused", "refused", "moved", "consulted",  # an attempt
    "split", "suggested",  # an agent's proposal
    "landed", "done", "proposed", "mending", "mended", "queued", "merged", "not merged", "dropped",  # delivery
    "set aside", "back",  # landed work that leaves the loop's branch, and returns
    "needs you", "failed", "discarded",  # CALLS_FOR_A_PERSON
    "answered", "approved", "rejected", "skipped", "undone", "dismissed", "told",  # a person
    "due", "waiting", "limited", "stopping", "stopped", "unhealthy", "warning",  # a run
]  # fmt: skip
CALLS_FOR_A_PERSON: tuple[EventKind, ...] = ("needs you", "failed", "discarded")
DecisionKind = Literal["answer", "approve", "reject", "retry", "skip", "undo", "dismiss", "tell", "redo"]


class Event(msgspec.Struct, frozen=True):
    id: int
    loop: str
    at: float
    task: str | None
    kind: EventKind
    text: str
    reason: Reason | None  # the task's, where this event changed its state
    proof: Proof | None


class Decision(msgspec.Struct, frozen=True):
    id: int
    loop: str
    at: float
    task: str
    kind: DecisionKind
    about: str
    note: str


class Journal(Table):
    def add(
        self,
        kind: EventKind,
        text: str,
        task: str | None = None,
        reason: Reason | None = None,
        proof: Proof | None = None,
    ) -> None:
        values = (self._loop, self._now(), task, kind, text, reason, proof)
        self._db.rows("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *values)

    def since(self, event: int) -> list[Event]:
        rows = self._db.rows("SELECT * FROM events WHERE loop = ? AND id > ? ORDER BY id", self._loop, event)
        return [Event(*row) for row in rows]

    def of_kinds(self, kinds: Collection[EventKind]) -> list[Event]:
        sql = "SELECT * FROM events WHERE loop = ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY id"
        return [Event(*row) for row in self._db.rows(sql, self._loop, to_json(list(kinds)))]

    def last_among(self, task: str, kinds: Collection[EventKind]) -> EventKind | None:
        """Which of these happened to the task last."""
        sql = "SELECT kind FROM events WHERE loop = ? AND task = ? AND kind IN (SELECT value FROM json_each(?))"
        kind: EventKind | None = self._db.value(
            f"{sql} ORDER BY id DESC LIMIT 1", self._loop, task, to_json(list(kinds))
        )
        return kind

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

    def decision_count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM decisions WHERE loop = ?", self._loop))

    def last_decision(self, task: str) -> Decision | None:
        """The latest decision on a task. A word from `tell` decides nothing."""
        return next((decision for decision in reversed(self.decisions(task)) if decision.kind != "tell"), None)

    def times_told(self, task: str) -> int:
        return sum(decision.kind == "tell" for decision in self.decisions(task))
