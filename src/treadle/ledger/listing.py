"""Which tasks there are, in what order, and what each waits for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treadle.ledger.database import Database, to_json
from treadle.model.task import Entry, History, State, Task

_NO_PRIORITY = 1e300  # after every task that has one
_QUEUE_STARTS = 10**9  # after every task of the source


class Known(NamedTuple):
    state: State
    listed_as: State | None
    queued: bool


class Listing:
    def __init__(self, database: Database, loop: str) -> None:
        self._db = database
        self._loop = loop

    def known(self) -> dict[str, Known]:
        """Every task ever seen, those that have left the source too."""
        rows = self._db.rows("SELECT id, state, listed_as, queued FROM tasks WHERE loop = ?", self._loop)
        return {task: Known(state, listed_as, bool(queued)) for task, state, listed_as, queued in rows}

    def queued_waits(self) -> dict[str, list[str]]:
        rows = self._db.rows(
            "SELECT t.id, a.value FROM tasks t, json_each(t.task, '$.after') a WHERE t.loop = ? AND t.queued",
            self._loop,
        )
        waits: dict[str, list[str]] = {}
        for task, after in rows:
            waits.setdefault(task, []).append(after)
        return waits

    def replace(self, entries: Sequence[Entry], waits: Mapping[str, Sequence[str]], *, open_only: bool = False) -> None:
        """Make these the source's tasks. One that is known already keeps its state and its history.

        A source that lists `open_only` what is still to do does not take away what has been delivered.
        """
        with self._db.transaction():
            self._db.rows(
                "UPDATE tasks SET gone = 1 WHERE loop = ? AND NOT queued AND NOT gone"
                " AND NOT (? AND state IN ('done', 'in_review'))",
                *(self._loop, open_only),
            )
            self._db.each(_UPSERT, (self._row(entry, position) for position, entry in enumerate(entries)))
            self._db.rows("DELETE FROM dependencies WHERE loop = ?", self._loop)
            self._db.each(_DEPEND, ((self._loop, after, task) for task in waits for after in waits[task]))
            self._db.rows("UPDATE tasks SET unmet = 0 WHERE loop = ? AND unmet", self._loop)
            self._db.rows(
                """UPDATE tasks SET unmet = waiting.n FROM (
                    SELECT d.task AS id, count(*) AS n
                    FROM dependencies d JOIN tasks a ON a.loop = d.loop AND a.id = d.after
                    WHERE d.loop = ?1 AND NOT a.clears GROUP BY d.task) AS waiting
                WHERE tasks.loop = ?1 AND tasks.id = waiting.id""",
                self._loop,
            )

    def queue(self, task: Task) -> None:
        with self._db.transaction():
            last = self._db.value("SELECT max(position) FROM tasks WHERE loop = ? AND queued", self._loop)
            self._db.rows(_UPSERT, *self._row(Entry(task), (last or _QUEUE_STARTS) + 1))
            self._db.each(_DEPEND, ((self._loop, after, task.id) for after in task.after))
            self._db.rows(
                """UPDATE tasks SET queued = 1, unmet = (
                    SELECT count(*) FROM tasks
                    WHERE loop = ?1 AND NOT clears AND id IN (SELECT value FROM json_each(?3)))
                WHERE loop = ?1 AND id = ?2""",
                *(self._loop, task.id, to_json(task.after)),
            )

    def _row(self, entry: Entry, position: int) -> tuple[object, ...]:
        task, state = entry.task, entry.state
        history = History(failures=entry.attempts, feedback=entry.last_error)
        return (
            *(self._loop, task.id, to_json(task), position, _NO_PRIORITY if task.priority is None else task.priority),
            *(state, state, entry.last_error, entry.attempts, to_json(history)),
            *("source" if state == "done" else None, state in ("done", "skipped")),
        )


_DEPEND = "INSERT OR IGNORE INTO dependencies VALUES (?, ?, ?)"
_UPSERT = """
    INSERT INTO tasks (loop, id, task, position, priority, state, listed_as, detail, attempts, history, done_by, clears)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET task = excluded.task, position = excluded.position, priority = excluded.priority,
        listed_as = iif(state = 'running', listed_as, excluded.listed_as), gone = 0, queued = 0"""
