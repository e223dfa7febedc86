"""What tells one written task from another, and changing the id that the ledger knows a task by."""

import re
from collections.abc import Collection, Mapping
from itertools import count
from typing import NamedTuple

import msgspec

from treadle.ledger.database import Table, to_json
from treadle.ledger.facts import OF_A_TASK
from treadle.model.task import State

_NAMING_A_TASK = (
    *("attempts", "landings", "events", "decisions"),
    *("answers", "findings", "sightings", "follow_ups", "notes"),
)


class Identity(NamedTuple):
    id: str
    title: str
    file: str
    tag: str | None  # None, here and in `section`: it was listed before the ledger kept that
    section: str | None
    body: str
    check_json: str | None
    state: State
    listed_as: State | None  # None: it has been cleared off its list
    gone: bool
    unmerged: bool
    attempts: int

    @property
    def check(self) -> tuple[str, ...]:
        return msgspec.json.decode(self.check_json or "[]", type=tuple[str, ...])

    @property
    def written_id(self) -> str:
        return re.sub(r"~\d+$", "", self.id)


class Identities(Table):
    def all(self) -> list[Identity]:
        """The tasks as last listed. Those that have left the source are among them, and queued ones are not."""
        rows = self._db.rows(
            """SELECT id, task ->> 'title', coalesce(task ->> 'file', ''), tag, section, coalesce(task ->> 'body', ''),
                task -> 'check', state, listed_as, gone, unmerged, attempts
            FROM tasks WHERE loop = ? AND NOT queued ORDER BY position""",
            self._loop,
        )
        return [Identity(*row) for row in rows]

    def mark_cleared(self, tasks: Collection[str]) -> None:
        self._db.each("UPDATE tasks SET listed_as = NULL WHERE loop = ? AND id = ?", ((self._loop, t) for t in tasks))

    def rename(self, names: Mapping[str, str], *, retired: Collection[str]) -> None:
        """Change tasks' ids.

        `retired` tasks give up their ids to other work: T001 becomes T001~1. The caller lists the tasks anew.
        """
        if not (names or retired):
            return
        queued = dict(self._db.rows("SELECT id, queued FROM tasks WHERE loop = ?", self._loop))
        moves = dict(names)
        for task in (*retired, *(new for new in names.values() if queued.get(new))):
            moves[task] = next(name for n in count(1) if (name := f"{task}~{n}") not in queued)
        # In two moves, since ids may change places. No id has a line break.
        self._move({old: f"\n{new}" for old, new in moves.items()})
        self._move({f"\n{new}": new for new in moves.values()})

    def _move(self, names: Mapping[str, str]) -> None:
        def update(table: str, changes: str, column: str, names: Mapping[str, str] = names) -> None:
            self._db.rows(
                f"""WITH name(old, new) AS MATERIALIZED (SELECT key, value FROM json_each(?2))
                UPDATE {table} SET {changes} FROM name WHERE loop = ?1 AND {column} = name.old""",
                self._loop,
                to_json(names),
            )

        update("tasks", "id = name.new, task = json_set(task, '$.id', name.new)", "id")
        update("tasks", "task = json_set(task, '$.part_of', name.new)", "added_in IS NOT NULL AND task ->> 'part_of'")
        update("attempts", """"order" = json_set("order", '$.task.id', name.new)""", "task")
        for table in _NAMING_A_TASK:
            update(table, "task = name.new", "task")
        keys = {fact.of(old): fact.of(new) for fact in OF_A_TASK for old, new in names.items()}
        update("facts", "key = name.new", "key", keys)
