"""Which tasks there are, in what order, and what each waits for."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from treadle.ledger.database import Table, to_json
from treadle.model.task import STATES, Entry, History, Reason, State, Surroundings, Task

_NO_PRIORITY = 1e300  # after every task that has one
_NEIGHBOURS = 3  # on each side
QUEUE_STARTS = 10**9  # after every task of the source


class ListedTask(NamedTuple):
    state: State
    listed_as: State | None
    queued: bool
    gone: bool
    edition: str
    is_only_ticked: bool = False  # it is done because its source said so, and for no other reason


class TaskSummary(NamedTuple):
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


class Listing(Table):
    def known(self) -> dict[str, ListedTask]:
        """Every task ever seen, those that have left the source too."""
        sql = "SELECT id, state, listed_as, queued, gone, edition, done_by IS 'source' FROM tasks WHERE loop = ?"
        return {row[0]: ListedTask(*row[1:]) for row in self._db.rows(sql, self._loop)}

    def is_gone(self, task: str) -> bool:
        return bool(self._db.value("SELECT gone FROM tasks WHERE loop = ? AND id = ?", self._loop, task))

    def open_queued(self) -> list[str]:
        """The tasks that no source lists, and that are still to be done."""
        sql = "SELECT id FROM tasks WHERE loop = ? AND queued AND state NOT IN ('done', 'skipped') ORDER BY position"
        return [row[0] for row in self._db.rows(sql, self._loop)]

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

    def is_empty(self) -> bool:
        return not self._db.value("SELECT 1 FROM tasks WHERE loop = ? LIMIT 1", self._loop)

    def surroundings(self, task: str) -> Surroundings:
        sql = "SELECT line, coalesce(section, ''), context, position FROM tasks WHERE loop = ? AND id = ?"
        line, section, context, position = self._db.rows(sql, self._loop, task)[0]
        # Naming every state lets the index serve. A task that cannot be met as it is written would only mislead.
        near = self._db.rows(
            """SELECT position, task ->> 'title', state FROM tasks INDEXED BY by_state
            WHERE loop = ? AND state IN (SELECT value FROM json_each(?)) AND position BETWEEN ? AND ?
                AND NOT gone AND NOT queued AND reason IS NOT 'contract' ORDER BY position""",
            *(self._loop, to_json(STATES), position - _NEIGHBOURS, position + _NEIGHBOURS),
        )
        before = tuple((title, state) for at, title, state in near if at < position)
        after = tuple((title, state) for at, title, state in near if at > position)
        return Surroundings(line, section, context, before, after)

    def passed_over(self) -> list[tuple[str, int, str, str, str]]:
        """Give the file, line, id, title and reason of each task that is skipped because its source says so."""
        sql = """SELECT coalesce(task ->> 'file', ''), line, id, task ->> 'title', detail FROM tasks INDEXED BY by_state
            WHERE loop = ? AND state = 'skipped' AND listed_as = 'skipped' AND NOT gone ORDER BY position"""
        return [tuple(row) for row in self._db.rows(sql, self._loop)]

    def landed(self) -> list[str]:
        rows = self._db.rows("SELECT landed FROM tasks WHERE loop = ? AND landed IS NOT NULL", self._loop)
        return [commit for (commit,) in rows]

    def standings(self) -> list[TaskSummary]:
        """The tasks that there are now, without the weight of their bodies and histories."""
        rows = self._db.rows(
            """SELECT id, task ->> 'title', state, reason, stale, iif(state = 'done', '', detail),
                task ->> '$.fields.file', task ->> '$.fields.rule', task ->> '$.fields.case',
                task ->> '$.fields.variant', task -> '$.fields.expected'
            FROM tasks WHERE loop = ? AND NOT gone ORDER BY position""",
            self._loop,
        )
        return [TaskSummary(*row) for row in rows]

    def revise(self, task: Task) -> None:
        """Change how a listed task is read, and nothing else about it."""
        self._db.rows("UPDATE tasks SET task = ? WHERE loop = ? AND id = ?", to_json(task), self._loop, task.id)

    def mark_stale(self, task: str) -> None:
        self._db.rows("UPDATE tasks SET stale = 1 WHERE loop = ? AND id = ?", self._loop, task)

    def replace(
        self,
        entries: Sequence[Entry],
        waits: Mapping[str, Sequence[str]],
        *,
        kept: Collection[str] = (),
        editions: Mapping[str, str] = {},
        tag: str = "",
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
                (self._row(entry, n, editions.get(entry.task.id, ""), tag) for n, entry in enumerate(entries, first)),
            )
            self._db.rows(
                "DELETE FROM dependencies WHERE loop = ? AND task NOT IN (SELECT value FROM json_each(?))",
                *(self._loop, to_json(list(kept))),
            )
            self._db.each(_DEPEND, ((self._loop, after, task) for task in waits for after in waits[task]))
            self._db.rows(
                "INSERT OR IGNORE INTO dependencies SELECT loop, id, task ->> 'part_of' FROM tasks INDEXED BY added"
                " WHERE loop = ? AND added_in IS NOT NULL AND task ->> 'part_of' IS NOT NULL",
                self._loop,
            )
            self._db.rows("UPDATE tasks SET unmet = 0 WHERE loop = ? AND unmet", self._loop)
            self._db.rows(
                """UPDATE tasks SET unmet = waiting.n FROM (
                    SELECT d.task AS id, count(*) AS n
                    FROM dependencies d JOIN tasks a ON a.loop = d.loop AND a.id = d.after
                    WHERE d.loop = ?1 AND NOT a.clears GROUP BY d.task) AS waiting
                WHERE tasks.loop = ?1 AND tasks.id = waiting.id""",
                self._loop,
            )

    def added_in(self, run: int) -> int:
        return int(self._db.value("SELECT count(*) FROM tasks WHERE loop = ? AND added_in = ?", self._loop, run))

    def queue(self, task: Task, run: int | None = None) -> None:
        """Add a task that its source does not list.

        `run` is the one in which an agent proposed it. A part takes its whole's place, and the whole waits.
        """
        with self._db.transaction():
            last = self._db.value("SELECT max(position) FROM tasks WHERE loop = ? AND queued", self._loop)
            whole = self._db.value("SELECT position FROM tasks WHERE loop = ? AND id = ?", self._loop, task.part_of)
            position = max(last or 0, QUEUE_STARTS) + 1 if whole is None else whole
            self._db.rows(_UPSERT, *self._row(Entry(task), position))
            if task.part_of:
                self._db.rows(_DEPEND, self._loop, task.id, task.part_of)
                self._db.rows("UPDATE tasks SET unmet = unmet + 1 WHERE loop = ? AND id = ?", self._loop, task.part_of)
            self._db.each(_DEPEND, ((self._loop, after, task.id) for after in task.after))
            self._db.rows(
                """UPDATE tasks SET queued = 1, added_in = ?4, unmet = (
                    SELECT count(*) FROM tasks
                    WHERE loop = ?1 AND NOT clears AND id IN (SELECT value FROM json_each(?3)))
                WHERE loop = ?1 AND id = ?2""",
                *(self._loop, task.id, to_json(task.after), run),
            )

    def _row(self, entry: Entry, position: int, edition: str = "", tag: str = "") -> tuple[object, ...]:
        task, state = entry.task, entry.state
        is_fresh = not (entry.attempts or entry.last_error)
        history = "{}" if is_fresh else to_json(History(failures=entry.attempts, feedback=entry.last_error))
        return (
            *(self._loop, task.id, to_json(task), position, _NO_PRIORITY if task.priority is None else task.priority),
            *(state, state, entry.last_error or entry.why, entry.attempts, history),
            *("source" if state == "done" else None, state in ("done", "skipped"), edition),
            *(entry.line, tag, entry.section, entry.context),
        )


_DEPEND = "INSERT OR IGNORE INTO dependencies VALUES (?, ?, ?)"
_UPSERT = """
    INSERT INTO tasks (
        loop, id, task, position, priority, state, listed_as, detail, attempts, history, done_by, clears, edition,
        line, tag, section, context)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET task = excluded.task, position = excluded.position, priority = excluded.priority,
        listed_as = iif(state = 'running', listed_as, excluded.listed_as), gone = 0, queued = 0,
        edition = iif(state = 'running', edition, excluded.edition),
        line = excluded.line, tag = excluded.tag, section = excluded.section, context = excluded.context
    WHERE gone OR queued OR (task, position, listed_as, edition, line, tag, section, context) IS NOT (
        excluded.task, excluded.position, excluded.listed_as, excluded.edition,
        excluded.line, excluded.tag, excluded.section, excluded.context)"""
