"""The part of a loop's ledger that a later job of CI needs, as plain rows.

Whoever can read the repository can read these. So they hold no event, prompt or log: of all that an agent or a check
has printed, only an excerpt of a task's failures, as its issue shows it.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.ledger.database import Database, to_json
from treadle.ledger.facts import Fact
from treadle.ledger.migrations import MIGRATIONS
from treadle.model.attempt import Call, Order, Verdict, Work
from treadle.model.task import History, Task

T = TypeVar("T")
Row = dict[str, Any]

_FACTS = (
    *(Fact.OPEN_PULLS, Fact.STOP_ISSUES, Fact.DRAFTING, Fact.APPROVALS, Fact.CONSULTED, Fact.QUOTA),
    *(Fact.OVERRULED, Fact.ROUND_UNFINISHED, Fact.REPORTING),
)
_FACTS_OF_EACH = (Fact.ENDED_PULL, Fact.ISSUE_THREAD, Fact.TRANSLATION)
_WHOLE_TABLES = ("decisions", "notes", "follow_ups", "state_changes")
_TOUCHED = """(queued OR state IS NOT listed_as OR history != '{}' OR attempts
    OR EXISTS (SELECT 1 FROM attempts WHERE loop = tasks.loop AND task = tasks.id))"""
_UNFINISHED = "SELECT id FROM tasks WHERE loop = ?1 AND state NOT IN ('done', 'skipped')"
_SERIAL = {"attempts": "sequence", "decisions": "id", "notes": "id", "state_changes": "id"}  # shared by all loops
_NOWHERE = "a job that has ended"


class PortableLedger(msgspec.Struct, frozen=True):
    format: int
    tables: dict[str, list[Row]]

    def commits(self) -> Iterator[str]:
        """Those that its unfinished work stands on, or is."""
        for row in self.tables["attempts"]:
            if row["work"]:
                order, snapshot = _decoded(row["order"], Order), _decoded(row["work"], Work).snapshot
                yield from (order.base, order.start, *([snapshot.commit] if snapshot else []))

    def blobs(self) -> Iterator[str]:
        for row in self.tables["tasks"]:
            seen = _decoded(row["history"], History).verification
            yield from (objection.blob for objection in (seen.objections if seen else ()))


def export(
    database: Database, loop: str, since: float, *, is_private: bool, fit: Callable[[str], str]
) -> PortableLedger:
    """Give the tasks that have been touched, with the attempts of unfinished ones and all that began `since` then.

    `is_private`: the tasks' text is not in the repository or on the forge. `fit` masks and trims a failure.
    """

    def rows(table: str, condition: str = "1", *values: object) -> list[Row]:
        names = [name for name in _columns(database, table) if name not in ("loop", _SERIAL.get(table))]
        sql = f"SELECT {_quoted(names)} FROM {table} WHERE loop = ?1 AND {condition} ORDER BY rowid"
        return [dict(zip(names, row, strict=True)) for row in database.rows(sql, loop, *values)]

    with database.transaction():
        tables = {table: rows(table) for table in _WHOLE_TABLES}
        tables["tasks"] = [_task(row, is_private, fit) for row in rows("tasks", _TOUCHED)]
        unfinished = {task for (task,) in database.rows(_UNFINISHED, loop)}
        attempts = rows("attempts", f"(started >= ?2 OR task IN ({_UNFINISHED}))", since)
        tables["attempts"] = [_attempt(row, row["task"] in unfinished, fit) for row in attempts]
        starts = tuple(fact.of("") for fact in _FACTS_OF_EACH)
        facts = (row for row in rows("facts") if row["key"] in _FACTS or row["key"].startswith(starts))
        tables["facts"] = sorted(facts, key=lambda row: row["key"])
    tables["decisions"] = [row | {"about": fit(row["about"])} for row in tables["decisions"]]
    return PortableLedger(len(MIGRATIONS), tables)


def take_over(database: Database, loop: str, given: PortableLedger) -> None:
    """Put these rows in the place of all that the ledger has of the loop. Their attempts count as one earlier run."""
    if given.format > len(MIGRATIONS):
        raise TreadleError("the last job had a newer Treadle, whose ledger this one cannot read", "upgrade Treadle")
    with database.transaction():
        database.rows("PRAGMA defer_foreign_keys = ON")
        sql = (
            "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'loop'"
        )
        for (table,) in database.rows(sql):
            database.rows(f"DELETE FROM {table} WHERE loop = ?", loop)
        attempts = given.tables.get("attempts", [])
        began = min((row["started"] for row in attempts), default=0)
        sql = "INSERT INTO runs (loop, driver, started, ended, stopped) VALUES (?1, 'run', ?2, ?2, 'interrupted')"
        run = database.value(f"{sql} RETURNING id", loop, began)
        for row in given.tables.get("tasks", []):
            _insert(database, "tasks", row | {"loop": loop, "added_in": row.get("added_in") and run, "gone": 0})
            if row.get("gone"):  # a trigger keeps the counts
                database.rows("UPDATE tasks SET gone = 1 WHERE loop = ? AND id = ?", loop, row["id"])
        for row in attempts:
            _insert(
                database, "attempts", row | {"loop": loop, "run": run, "cost_usd": None, "tokens": None, "estimated": 0}
            )
            sql = "UPDATE attempts SET cost_usd = ?, tokens = ?, estimated = ? WHERE id = ?"  # and the run's totals
            database.rows(sql, row["cost_usd"], row["tokens"], row["estimated"], row["id"])
        for table in (*_WHOLE_TABLES, "facts"):
            for row in given.tables.get(table, []):
                _insert(database, table, row | {"loop": loop})


def _task(row: Row, is_private: bool, fit: Callable[[str], str]) -> Row:
    task, history = _decoded(row["task"], Task), _decoded(row["history"], History)
    # The source gives the text again. It need not list a task that has a pull request, which shows that text.
    if is_private and not row["queued"] and row["state"] != "in_review":
        task = replace(task, body="", fields={}, conditions=())
    history = replace(history, feedback=fit(history.feedback), lesson="", slips=tuple(map(fit, history.slips)))
    done_by = "branch" if row["done_by"] == "gates" else row["done_by"]  # the evidence stays behind
    brief = {"task": to_json(task), "history": to_json(history), "detail": fit(row["detail"]), "done_by": done_by}
    return row | brief | {"context": ""}


def _attempt(row: Row, is_unfinished: bool, fit: Callable[[str], str]) -> Row:
    order = _decoded(row["order"], Order)
    order = replace(order, task=Task(order.task.id, order.task.title))
    row = row | {"order": to_json(order), "place": _NOWHERE, "run": 0, "detail": ""}
    work = is_unfinished and row["work"] and _decoded(row["work"], Work)
    verdict = is_unfinished and row["verdict"] and _decoded(row["verdict"], Verdict)
    if work:
        was = work.call
        call = Call("", was.exit_code, was.ending, fit(was.error), trouble=was.trouble, usage=was.usage)
        work = replace(work, call=call, result_error=fit(work.result_error))
    if verdict:
        checks = tuple(replace(run, output="", log="") for run in verdict.checks)
        verdict = replace(verdict, checks=checks, detail=fit(verdict.detail))
    return row | {"work": to_json(work) if work else None, "verdict": to_json(verdict) if verdict else None}


def _insert(database: Database, table: str, row: Row) -> None:
    names = [name for name in _columns(database, table) if name in row]  # no name of the remote's gets into SQL
    sql = f"INSERT INTO {table} ({_quoted(names)}) VALUES ({', '.join('?' * len(names))})"
    database.rows(sql, *(row[name] for name in names))


def _columns(database: Database, table: str) -> list[str]:
    return [name for (name,) in database.rows("SELECT name FROM pragma_table_info(?)", table)]


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _decoded(text: str, kind: type[T]) -> T:
    return msgspec.json.decode(text, type=kind)
