"""Tasks and their states. Each transition is one guarded update and its event, in one transaction."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec

from treadle.errors import TreadleError
from treadle.ledger.database import Database, to_json
from treadle.ledger.journal import Journal
from treadle.ledger.listing import Listing
from treadle.model.task import STATES, History, Proof, Reason, State, Task, TaskRecord

DoneBy = Literal["gates", "person", "source", "branch", "checkpoint"]
_COLUMNS = "task, state, reason, detail, attempts, landed, proof, history, priority, position"
_PAGE = 32


class Overtaken(TreadleError):
    """Somebody else has changed a task since it was read."""


class Tasks:
    def __init__(self, database: Database, loop: str, journal: Journal) -> None:
        self._db = database
        self._loop = loop
        self._journal = journal
        self.listing = Listing(database, loop)

    def get(self, task: str) -> TaskRecord | None:
        return next(iter(self._select("id = ?", task)), None)

    def __getitem__(self, task: str) -> TaskRecord:
        return self._select("id = ?", task)[0]

    def all(self) -> list[TaskRecord]:
        return self._select("NOT gone ORDER BY position")

    def ids(self) -> list[str]:
        return [task for (task,) in self._db.rows("SELECT id FROM tasks WHERE loop = ? AND NOT gone", self._loop)]

    def in_state(self, state: State, most: int = -1) -> list[TaskRecord]:
        return self._select("state = ? AND NOT gone ORDER BY position LIMIT ?", state, most)

    def with_reason(self, reason: Reason) -> list[TaskRecord]:
        return self._select("state = 'needs_human' AND reason = ? AND NOT gone ORDER BY position", reason)

    def unmerged(self) -> list[TaskRecord]:
        return self._select("unmerged ORDER BY position")

    def unmerged_before(self, task: str) -> list[TaskRecord]:
        if not self.any_unmerged():
            return []
        return self._select("unmerged AND id IN (SELECT after FROM dependencies WHERE loop = ?1 AND task = ?2)", task)

    def any_unmerged(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM tasks WHERE loop = ? AND unmerged LIMIT 1", self._loop))

    def any_landed(self) -> bool:
        """Also where every such task has been reopened since."""
        sql = """SELECT EXISTS (SELECT 1 FROM tasks WHERE loop = ?1 AND landed IS NOT NULL)
            OR EXISTS (SELECT 1 FROM events WHERE loop = ?1 AND kind = 'landed')"""
        return bool(self._db.value(sql, self._loop))

    def ready(self, only: str | None = None) -> Iterator[TaskRecord]:
        """Pending tasks that wait for no other, by priority and then as written."""
        if only:
            yield from self._select("id = ? AND state = 'pending' AND unmet = 0 AND NOT gone", only)
            return
        after = (float("-inf"), -1)
        while rows := self._db.rows(
            f"SELECT {_COLUMNS} FROM tasks INDEXED BY ready WHERE loop = ? AND state = 'pending' AND unmet = 0"
            " AND gone = 0 AND (priority, position) > (?, ?) ORDER BY priority, position LIMIT ?",
            *(self._loop, *after, _PAGE),
        ):
            yield from map(_record, rows)
            after = rows[-1][-2:]

    def dependents(self, task: str) -> list[TaskRecord]:
        """Everything that comes after this task, however indirectly."""
        return self._select(
            """NOT gone AND id IN (
                WITH RECURSIVE later(id) AS (
                    SELECT task FROM dependencies WHERE loop = ?1 AND after = ?2
                    UNION SELECT task FROM dependencies JOIN later ON loop = ?1 AND after = later.id)
                SELECT id FROM later) ORDER BY position""",
            task,
        )

    def counts(self) -> dict[State, int]:
        stored = dict(self._db.rows("SELECT state, n FROM counts WHERE loop = ?", self._loop))
        return {state: stored.get(state, 0) for state in STATES}

    def move(
        self,
        task: str,
        expected: Sequence[State],
        state: State,
        event: tuple[str, str],
        *,
        reason: Reason | None = None,
        detail: str = "",
        history: History | None = None,
        attempts: int | None = None,
        done_by: DoneBy | None = None,
        commit: str | None = None,
        unmerged: bool = False,
        proof: Proof | None = None,
    ) -> None:
        """Change a task's state, if it is in an expected one. `event` is a kind and a text."""
        # A task that may be done already holds nothing up while a person is asked.
        clears = state in ("done", "skipped") or (state, reason) == ("needs_human", "no_change")
        with self._db.transaction():
            moved = self._db.rows(
                """UPDATE tasks SET state = ?, reason = ?, detail = ?, history = coalesce(?, history),
                    attempts = coalesce(?, attempts), done_by = ?, landed = ?, unmerged = ?, proof = ?, clears = ?
                WHERE loop = ? AND id = ? AND state IN (SELECT value FROM json_each(?)) RETURNING 1""",
                *(state, reason, detail, None if history is None else to_json(history)),
                *(attempts, done_by, commit, unmerged, proof, clears),
                *(self._loop, task, to_json(expected)),
            )
            if not moved:
                raise Overtaken(f"`{task}` is {self[task].state} now, not {' or '.join(expected)}")
            self._journal.add(*event, task)

    def relocate(self, task: str, commit: str, *, unmerged: bool) -> None:
        """Note where a done task's commit is now."""
        sql = "UPDATE tasks SET landed = ?, unmerged = ? WHERE loop = ? AND id = ? AND state = 'done'"
        self._db.rows(sql, commit, unmerged, self._loop, task)

    def _select(self, condition: str, *values: Any) -> list[TaskRecord]:
        rows = self._db.rows(f"SELECT {_COLUMNS} FROM tasks WHERE loop = ?1 AND {condition}", self._loop, *values)
        return [_record(row) for row in rows]


def _record(row: Any) -> TaskRecord:
    task, state, reason, detail, attempts, commit, proof, history, _, _ = row
    decode = msgspec.json.decode
    return TaskRecord(
        decode(task, type=Task), state, reason, detail, attempts, commit, proof, decode(history, type=History)
    )
