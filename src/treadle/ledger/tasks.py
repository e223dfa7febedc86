"""Questions about tasks. Their states change only in `transitions`."""

import sys
from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from treadle.ledger.database import Table, to_json
from treadle.ledger.listing import QUEUE_STARTS
from treadle.model.task import STATES, History, Reason, State, Task, TaskRecord

_COLUMNS = "task, state, reason, detail, attempts, landed, proof, history, priority, position"
_PAGE = 32


class Tasks(Table):
    def get(self, task: str) -> TaskRecord | None:
        return next(iter(self._select("id = ?", task)), None)

    def __getitem__(self, task: str) -> TaskRecord:
        return self._select("id = ?", task)[0]

    def all(self) -> list[TaskRecord]:
        return self._select("NOT gone ORDER BY position, rowid")

    def ids(self) -> list[str]:
        return [task for (task,) in self._db.rows("SELECT id FROM tasks WHERE loop = ? AND NOT gone", self._loop)]

    def ids_from(self, start: str) -> list[str]:
        """Give up to two ids that begin in this way."""
        query = "SELECT id FROM tasks WHERE loop = ? AND id >= ? AND id < ? LIMIT 2"
        return [task for (task,) in self._db.rows(query, self._loop, start, start + chr(sys.maxunicode))]

    def in_state(self, state: State, most: int = -1) -> list[TaskRecord]:
        return self._select("state = ? AND NOT gone ORDER BY position LIMIT ?", state, most)

    def with_reason(self, reason: Reason) -> list[TaskRecord]:
        return self._select("state = 'needs_human' AND reason = ? AND NOT gone ORDER BY position", reason)

    def lately_landed(self, most: int) -> list[TaskRecord]:
        """The done tasks that landed last."""
        events = "SELECT task FROM events WHERE loop = ?1 AND kind IN ('landed', 'found') ORDER BY id DESC LIMIT ?2"
        return self._select(f"state = 'done' AND landed IS NOT NULL AND id IN ({events})", most)

    def unmerged(self) -> list[TaskRecord]:
        return self._select("unmerged ORDER BY position")

    def set_aside(self) -> list[TaskRecord]:
        """The tasks whose work has been taken off the loop's branch, and is not done again yet."""
        rows = self._db.rows(
            f"SELECT {_COLUMNS} FROM tasks INDEXED BY set_aside"
            " WHERE loop = ? AND history ->> 'aside' IS NOT NULL AND state != 'done' AND NOT gone"
            " ORDER BY history ->> '$.aside.places[0]'",
            self._loop,
        )
        return [_record(row) for row in rows]

    def order_among(self, tasks: Collection[str]) -> list[tuple[str, str]]:
        """Pairs of these tasks, of which the first comes after the second: straight, or through tasks with no work."""
        return self._db.rows(
            """WITH RECURSIVE given(id) AS MATERIALIZED (SELECT value FROM json_each(?2)),
            later(id, root) AS (
                SELECT id, id FROM given
                UNION SELECT d.task, root FROM later
                CROSS JOIN tasks t ON t.loop = ?1 AND t.id = later.id
                CROSS JOIN dependencies d ON d.loop = ?1 AND d.after = later.id
                WHERE later.id = root OR (t.clears AND t.landed IS NULL AND later.id NOT IN given))
            SELECT id, root FROM later WHERE id != root AND id IN given""",
            *(self._loop, to_json(list(tasks))),
        )

    def unmet_among(self, tasks: Collection[str]) -> list[tuple[str, str, bool]]:
        """Each of these with an unfinished task that it comes straight after, and whether that one has ever landed."""
        return self._db.rows(
            """SELECT d.task, d.after, d.after IN (SELECT task FROM landings WHERE loop = ?1)
            FROM dependencies d CROSS JOIN tasks a ON a.loop = ?1 AND a.id = d.after
            WHERE d.loop = ?1 AND d.task IN (SELECT value FROM json_each(?2)) AND NOT a.clears""",
            *(self._loop, to_json(list(tasks))),
        )

    def unmerged_before(self, task: str) -> list[TaskRecord]:
        if not self.any_unmerged():
            return []
        return self._select("unmerged AND id IN (SELECT after FROM dependencies WHERE loop = ?1 AND task = ?2)", task)

    def any_unmerged(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM tasks WHERE loop = ? AND unmerged LIMIT 1", self._loop))

    def any_landed(self) -> bool:
        """Whether any task has landed, also where every such task has been reopened since."""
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

    def straight_after(self, task: str) -> list[TaskRecord]:
        later = "SELECT task FROM dependencies WHERE loop = ?1 AND after = ?2"
        return self._select(f"NOT gone AND id IN ({later}) ORDER BY position", task)

    def awaited_by(self, task: str) -> list[str]:
        """The unfinished tasks that this one comes straight after, apart from its own parts."""
        condition = "NOT clears AND id IN (SELECT after FROM dependencies WHERE loop = ?1 AND task = ?2)"
        return [record.task.id for record in self._select(condition, task) if record.task.part_of != task]

    def parts_of(self, task: str) -> list[TaskRecord]:
        """The task's parts with the parts of those, each before its whole."""
        parts = self._select("added_in IS NOT NULL AND task ->> 'part_of' = ? ORDER BY +rowid", task)
        return [record for part in parts for record in (*self.parts_of(part.task.id), part)]

    def wholes_of(self, task: Task) -> list[TaskRecord]:
        """The tasks that this one is a part of, the person's own first."""
        whole = self.get(task.part_of) if task.part_of else None
        return [*self.wholes_of(whole.task), whole] if whole else []

    def conditional(self) -> list[str]:
        """Tasks queued with `add --when` that wait for nothing else."""
        rows = self._db.rows(
            "SELECT id FROM tasks INDEXED BY by_state WHERE loop = ? AND state = 'pending' AND position > ?"
            " AND queued AND unmet = 0 AND task ->> 'when' IS NOT NULL ORDER BY priority, position",
            *(self._loop, QUEUE_STARTS),
        )
        return [task for (task,) in rows]

    def page(self, state: State | None, skip: int, most: int) -> list[str]:
        """Ids, in the order of the source."""
        condition, values = ("AND state = ?", [state]) if state else ("", [])
        sql = f"SELECT id FROM tasks WHERE loop = ? {condition} AND NOT gone ORDER BY position LIMIT ? OFFSET ?"
        return [task for (task,) in self._db.rows(sql, self._loop, *values, most, skip)]

    def held_up_by(self, task: str, most: int) -> int:
        """How many tasks come after this one, however indirectly, and are pending. It follows no more than `most`."""
        # CROSS JOIN fixes the order: the few tasks found lead, and the loop's many are only looked up.
        return int(
            self._db.value(
                """WITH RECURSIVE later(id) AS (
                    SELECT ?2 UNION SELECT task FROM later CROSS JOIN dependencies ON loop = ?1 AND after = later.id
                    LIMIT ?3 + 1)
                SELECT count(*) FROM later CROSS JOIN tasks t ON t.loop = ?1 AND t.id = later.id
                WHERE t.state = 'pending' AND NOT t.gone""",
                *(self._loop, task, most),
            )
        )

    def counts(self) -> dict[State, int]:
        stored = dict(self._db.rows("SELECT state, n FROM counts WHERE loop = ?", self._loop))
        return {state: stored.get(state, 0) for state in STATES}

    def relocate(self, task: str, commit: str, *, unmerged: bool) -> None:
        """Note where a done task's commit is now."""
        sql = "UPDATE tasks SET landed = ?, unmerged = ? WHERE loop = ? AND id = ? AND state = 'done'"
        self._db.rows(sql, commit, unmerged, self._loop, task)

    def count_attempt(self, task: str) -> None:
        self._db.rows("UPDATE tasks SET attempts = attempts + 1 WHERE loop = ? AND id = ?", self._loop, task)

    def accept(self, task: str) -> None:
        """Record that a person vouches for work that landed unproved."""
        self._db.rows("UPDATE tasks SET proof = 'judged' WHERE loop = ? AND id = ?", self._loop, task)

    def _select(self, condition: str, *values: Any) -> list[TaskRecord]:
        rows = self._db.rows(f"SELECT {_COLUMNS} FROM tasks WHERE loop = ?1 AND {condition}", self._loop, *values)
        return [_record(row) for row in rows]


def _record(row: Any) -> TaskRecord:
    task, state, reason, detail, attempts, commit, proof, history, _, _ = row
    decode = msgspec.json.decode
    return TaskRecord(
        decode(task, type=Task), state, reason, detail, attempts, commit, proof, decode(history, type=History)
    )
