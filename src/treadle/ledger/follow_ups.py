"""Work that agents have proposed. Decided ones are kept, so that none is proposed twice."""

import msgspec

from treadle.ledger.database import Table, to_json
from treadle.model.task import History, Task, TaskRecord


class FollowUps(Table):
    def add(self, origin: str, task: Task, *, waiting: bool) -> None:
        values = (self._loop, task.id, origin, to_json(task), waiting)
        self._db.rows("INSERT INTO follow_ups VALUES (?, ?, ?, ?, ?)", *values)

    def titles(self, most: int = -1) -> dict[str, str]:
        """The follow-ups' titles by id, the newest first."""
        sql = "SELECT id, proposal ->> 'title' FROM follow_ups WHERE loop = ? ORDER BY rowid DESC LIMIT ?"
        return dict(self._db.rows(sql, self._loop, most))

    def waiting(self) -> dict[str, TaskRecord]:
        """The follow-ups for the inbox. One that a person has since written down as a task waits no more."""
        rows = self._db.rows(
            """SELECT task, proposal FROM follow_ups f WHERE loop = ? AND waiting
            AND NOT EXISTS (SELECT 1 FROM tasks WHERE loop = f.loop AND id = f.id) ORDER BY rowid""",
            self._loop,
        )
        records = (_record(origin, msgspec.json.decode(proposal, type=Task)) for origin, proposal in rows)
        return {record.task.id: record for record in records}

    def settle(self, task: str) -> bool:
        """Mark a follow-up as decided. False if it was already."""
        sql = "UPDATE follow_ups SET waiting = 0 WHERE loop = ? AND id = ? AND waiting RETURNING 1"
        return bool(self._db.rows(sql, self._loop, task))


def _record(origin: str, task: Task) -> TaskRecord:
    detail = f"the agent of `{origin}` proposes this\n{task.body}".strip()
    return TaskRecord(task, "needs_human", "proposed", detail, 0, None, None, History())
