"""Which tasks there are, in what order, and what each waits for."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from treadle.ledger.database import Database, to_json
from treadle.model.task import Entry, History, Reason, State, Task

_NO_PRIORITY = 1e300  # after every task that has one
_QUEUE_STARTS = 10**9  # after every task of the source


class Known(NamedTuple):
    state: State
    listed_as: State | None
    queued: bool
    gone: bool
    edition: str


class Standing(NamedTuple):
    id: str
    title: str
    state: State
    reason: Reason | None
    stale: bool
    detail: str
    # The fields that reports lay out. `expected` is JSON.
    file: object
    rule: object
    case: object
    variant: object
    expected: str | None


class Listing:
    def __init__(self, database: Database, loop: str) -> None:
        self._db = database
        self._loop = loop

    def known(self) -> dict[str, Known]:
        """Every task ever seen, those that have left the source too."""
        rows = self._db.rows("SELECT id, state, listed_as, queued, gone, edition FROM tasks WHERE loop = ?", self._loop)
        return {row[0]: Known(*row[1:]) for row in rows}

    def queued_waits(self) -> dict[str, list[str]]:
        rows = self._db.rows(
            "SELECT t.id, a.value FROM tasks t, json_each(t.task, '$.after') a WHERE t.loop = ? AND t.queued",
            self._loop,
        )
        waits: dict[str, list[str]] = {}
        for task, after in rows:
            waits.setdefault(task, []).append(after)
        return waits

    def titles(self) -> dict[str, str]:
        return dict(self._db.rows("SELECT id, task ->> 'title' FROM tasks WHERE loop = ?", self._loop))

    def landed(self) -> list[str]:
        rows = self._db.rows("SELECT landed FROM tasks WHERE loop = ? AND landed IS NOT NULL", self._loop)
        return [commit for (commit,) in rows]

    def standings(self) -> list[Standing]:
        """The tasks that there are now, without the weight of their bodies and histories."""
        rows = self._db.rows(
            """SELECT id, task ->> 'title', state, reason, stale, iif(state = 'done', '', detail),
                task ->> '$.fields.file', task ->> '$.fields.rule', task ->> '$.fields.case',
                task ->> '$.fields.variant', task -> '$.fields.expected'
            FROM tasks WHERE loop = ? AND NOT gone ORDER BY position""",
            self._loop,
        )
        return [Standing(*row) for row in rows]

    def mark_stale(self, task: str) -> None:
        self._db.rows("UPDATE tasks SET stale = 1 WHERE loop = ? AND id = ?", self._loop, task)

    def replace(
        self,
        entries: Sequence[Entry],
        waits: Mapping[str, Sequence[str]],
        *,
        kept: Collection[str] = (),
        editions: Mapping[str, str] = {},
    ) -> None:
        """Make these the source's tasks, beside those that are `kept`. A known one keeps its state and its history."""
        with self._db.transaction():
            listed = {entry.task.id for entry in entries}
            rows = self._db.rows(
                "SELECT id, position FROM tasks WHERE loop = ? AND NOT queued AND NOT gone", self._loop
            )
            gone = ((self._loop, task) for task, _ in rows if task not in listed and task not in kept)
            self._db.each("UPDATE tasks SET gone = 1 WHERE loop = ? AND id = ?", gone)
            first = 1 + max((position for task, position in rows if task in kept), default=-1)
            self._db.each(
                _UPSERT,
                (self._row(entry, n, editions.get(entry.task.id, "")) for n, entry in enumerate(entries, first)),
            )
            self._db.rows(
                "DELETE FROM dependencies WHERE loop = ? AND task NOT IN (SELECT value FROM json_each(?))",
                *(self._loop, to_json(list(kept))),
            )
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

    def _row(self, entry: Entry, position: int, edition: str = "") -> tuple[object, ...]:
        task, state = entry.task, entry.state
        history = History(failures=entry.attempts, feedback=entry.last_error)
        return (
            *(self._loop, task.id, to_json(task), position, _NO_PRIORITY if task.priority is None else task.priority),
            *(state, state, entry.last_error, entry.attempts, to_json(history)),
            *("source" if state == "done" else None, state in ("done", "skipped"), edition),
        )


_DEPEND = "INSERT OR IGNORE INTO dependencies VALUES (?, ?, ?)"
_UPSERT = """
    INSERT INTO tasks (
        loop, id, task, position, priority, state, listed_as, detail, attempts, history, done_by, clears, edition)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET task = excluded.task, position = excluded.position, priority = excluded.priority,
        listed_as = iif(state = 'running', listed_as, excluded.listed_as), gone = 0, queued = 0,
        edition = iif(state = 'running', edition, excluded.edition)
    WHERE gone OR queued OR (task, position, listed_as, edition)
        IS NOT (excluded.task, excluded.position, excluded.listed_as, excluded.edition)"""
