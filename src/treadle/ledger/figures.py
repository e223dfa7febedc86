"""Read-only questions about what has happened to a loop, for reports, schedules and the dashboard."""

from collections.abc import Collection

from treadle.ledger.database import Database, to_json
from treadle.ledger.journal import Event
from treadle.ledger.runs import Run
from treadle.model.task import State

_QUEUE_STARTS = 10**9  # the position of the first task that `add` queued


def events_since(database: Database, event: int) -> list[Event]:
    """Those of every loop."""
    return [Event(*row) for row in database.rows("SELECT * FROM events WHERE id > ? ORDER BY id", event)]


class Past:
    def __init__(self, database: Database, loop: str) -> None:
        self._db = database
        self._loop = loop

    def runs(self, most: int = -1) -> list[Run]:
        """The latest first."""
        rows = self._db.rows("SELECT * FROM runs WHERE loop = ? ORDER BY id DESC LIMIT ?", self._loop, most)
        return [Run(*row) for row in rows]

    def last_ended(self, *, unless: Collection[str]) -> Run | None:
        """The latest run that ended, and for none of these reasons."""
        rows = self._db.rows(
            "SELECT * FROM runs WHERE loop = ? AND ended IS NOT NULL"
            " AND stopped NOT IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT 1",
            *(self._loop, to_json(list(unless))),
        )
        return Run(*rows[0]) if rows else None

    def events(self, kinds: Collection[str]) -> list[Event]:
        sql = "SELECT * FROM events WHERE loop = ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY id"
        return [Event(*row) for row in self._db.rows(sql, self._loop, to_json(list(kinds)))]

    def decision_count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM decisions WHERE loop = ?", self._loop))

    def conditional_tasks(self) -> list[str]:
        """Tasks queued with `add --when` that wait for nothing else."""
        rows = self._db.rows(
            "SELECT id FROM tasks INDEXED BY by_state WHERE loop = ? AND state = 'pending' AND position > ?"
            " AND queued AND unmet = 0 AND task ->> 'when' IS NOT NULL ORDER BY priority, position",
            *(self._loop, _QUEUE_STARTS),
        )
        return [task for (task,) in rows]

    def runs_since(self, time: float) -> list[Run]:
        """Runs that made a call and began at this time or later."""
        # Ids rise with time, so the scan stops at the first older run.
        rows = self._db.rows(
            """SELECT * FROM runs WHERE loop = ?1 AND calls AND id > coalesce(
                (SELECT id FROM runs WHERE loop = ?1 AND started < ?2 ORDER BY id DESC LIMIT 1), 0)""",
            *(self._loop, time),
        )
        return [Run(*row) for row in rows]

    def page_of_tasks(self, state: State | None, skip: int, most: int) -> list[str]:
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
