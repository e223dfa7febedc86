"""Attempts: what each was told, what it made, what the gates said and what it cost."""

from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from treadle.ledger.database import Table, to_json
from treadle.model.attempt import Briefing, Order, Result, Usage, Verdict, Work
from treadle.model.loop import AgentSpec
from treadle.model.task import Reason
from treadle.model.verification import TriedObjection


class AttemptRecord(msgspec.Struct, frozen=True):
    order: Order
    work: Work | None
    verdict: Verdict | None
    run: int
    started: float
    ended: float | None
    place: str
    step: str | None
    reason: Reason | None
    detail: str
    cost_usd: float | None
    tokens: int | None
    estimated: bool

    @property
    def awaits_ingest(self) -> bool:
        return self.order.agent is None and self.work is None


class AgentTotals(NamedTuple):
    agent: AgentSpec | None
    role: str
    calls: int
    tries: int  # the calls that counted as an attempt
    landed: int
    priced: int
    cost_usd: float | None
    estimated: bool


class Attempts(Table):
    def __getitem__(self, attempt: str) -> AttemptRecord:
        return self._select("id = ?", attempt)[0]

    def get(self, attempt: str | None) -> AttemptRecord | None:
        return next(iter(self._select("id = ?", attempt)), None) if attempt else None

    def result_of(self, attempt: str | None) -> Result | None:
        record = self.get(attempt)
        return record.work.result if record and record.work else None

    def of_task(self, task: str) -> list[AttemptRecord]:
        return self._select("task = ? ORDER BY +sequence", task)

    def open(self) -> list[AttemptRecord]:
        return self._select("ended IS NULL ORDER BY +sequence")

    def agent_in(self, place: str) -> Order | None:
        """The attempt, of whichever loop, whose agent is at work on the files there."""
        rows = self._db.rows('SELECT "order" FROM attempts WHERE ended IS NULL AND work IS NULL AND place = ?', place)
        orders = (msgspec.json.decode(order, type=Order) for (order,) in rows)
        return next((order for order in orders if order.records_files), None)

    def latest(self) -> AttemptRecord | None:
        return next(iter(self._select("sequence = (SELECT max(sequence) FROM attempts WHERE loop = ?1)")), None)

    def latest_in(self, run: int) -> AttemptRecord | None:
        latest = self._select("sequence = (SELECT max(sequence) FROM attempts WHERE run = ?)", run)
        return latest[0] if latest else None

    def started_in(self, run: int, task: str) -> bool:
        sql = "SELECT 1 FROM attempts WHERE loop = ? AND task = ? AND run = ?"
        return bool(self._db.value(sql, self._loop, task, run))

    def note_landing(self, attempt: str, task: str) -> None:
        self._db.rows("INSERT OR REPLACE INTO landings VALUES (?, ?, ?)", self._loop, attempt, task)

    def landed_for(self, attempt: str | None) -> str | None:
        """The task for which this attempt is known to have landed, by the id that it has today."""
        task: str | None = self._db.value(
            "SELECT task FROM landings WHERE loop = ? AND attempt = ?", self._loop, attempt
        )
        return task

    def landings_of(self, task: str) -> list[str]:
        rows = self._db.rows("SELECT attempt FROM landings WHERE loop = ? AND task = ?", self._loop, task)
        return [attempt for (attempt,) in rows]

    def by_agent(self) -> list[AgentTotals]:
        """Sum up the calls of each agent and role.

        Work that was reviewed or held lands after its attempt has ended, so there its task says whether it did.
        """
        rows = self._db.rows(
            """SELECT "order" -> 'agent', coalesce("order" ->> 'role', 'worker'), count(*),
                count(*) FILTER (WHERE step NOT IN ('pause', 'split')),
                count(*) FILTER (WHERE step IN ('land', 'finish') OR (
                    t.state IN ('done', 'in_review') AND t.history ->> 'work' = a.id)),
                count(cost_usd), sum(cost_usd), max(estimated) AND 1
            FROM attempts a LEFT JOIN tasks t ON t.loop = a.loop AND t.id = a.task
            WHERE a.loop = ? GROUP BY 1, 2 ORDER BY min(sequence)""",
            self._loop,
        )
        return [AgentTotals(spec and msgspec.json.decode(spec, type=AgentSpec), *rest) for spec, *rest in rows]

    def objections(self) -> list[tuple[str, TriedObjection]]:
        """Every objection that the verifier has raised, with its task."""
        rows = self._db.rows(
            """SELECT task, value FROM attempts, json_each(verdict, '$.objections')
            WHERE loop = ? AND "order" ->> 'role' = 'verifier' ORDER BY sequence""",
            self._loop,
        )
        return [(task, msgspec.json.decode(value, type=TriedObjection)) for task, value in rows]

    def at_metric(self, command: str, most: int) -> list[tuple[int, AttemptRecord]]:
        """The latest workers' attempts at a metric that counted, oldest first, each with its number in its task."""
        rows = self._db.rows(
            """SELECT id, (SELECT count(*) FROM attempts b WHERE b.loop = ?1 AND b.task = a.task
                AND +b.sequence <= a.sequence)
            FROM attempts a WHERE loop = ?1 AND step NOT IN ('pause', 'split') AND "order" ->> 'role' IS NULL
                AND "order" ->> '$.metric.command' = ?2 ORDER BY sequence DESC LIMIT ?3""",
            *(self._loop, command, most),
        )
        return [(number, self[attempt]) for attempt, number in reversed(rows)]

    def verdict_on(self, tree: str) -> Verdict | None:
        """The latest that let this tree pass."""
        found = self._select("verdict ->> 'tree' = ? ORDER BY sequence DESC LIMIT 1", tree)
        return found[0].verdict if found else None

    def begin(self, order: Order, run: int, place: str) -> None:
        # The prompt is in the attempt's folder, and the base's evidence is a fact of the loop.
        brief = replace(order, briefing=Briefing(), before=(), loop=replace(order.loop, instructions="", lines={}))
        self._db.rows(
            'INSERT INTO attempts (id, loop, task, run, started, "order", place) VALUES (?, ?, ?, ?, ?, ?, ?)',
            *(order.id, self._loop, order.task.id, run, self._now(), to_json(brief), place),
        )

    def charge(self, attempt: str, usage: Usage) -> None:
        """Set what a call has cost so far. A figure that is known never becomes unknown again."""
        self._db.rows(
            "UPDATE attempts SET cost_usd = coalesce(?1, cost_usd), tokens = coalesce(?2, tokens),"
            " estimated = iif(?1 IS NULL, estimated, ?3) WHERE id = ?4",
            *(usage.cost_usd, usage.tokens, usage.estimated, attempt),
        )

    def save_work(self, attempt: str, work: Work) -> None:
        with self._db.transaction():
            self.charge(attempt, work.call.usage)
            self._db.rows("UPDATE attempts SET work = ? WHERE id = ?", to_json(work), attempt)

    def save_verdict(self, attempt: str, verdict: Verdict, *, to_land_later: bool = False) -> None:
        """Store a verdict. Each test's status is kept only while the verdict may yet become the base's evidence."""
        kept = verdict.on_tree if to_land_later else ()
        brief = replace(
            verdict, checks=tuple(run if run in kept else replace(run, tests=None) for run in verdict.checks)
        )
        self._db.rows("UPDATE attempts SET verdict = ? WHERE id = ?", to_json(brief), attempt)

    def end(self, attempt: str, step: str, reason: Reason | None = None, detail: str = "") -> None:
        self._db.rows(
            "UPDATE attempts SET ended = ?, step = ?, reason = ?, detail = ? WHERE id = ? AND ended IS NULL",
            *(self._now(), step, reason, detail, attempt),
        )

    def end_open(self, task: str, step: str) -> bool:
        """End the task's open attempt. True if there was one, and it was the worker's."""
        attempts = self._select("task = ? AND ended IS NULL", task)
        for attempt in attempts:
            self.end(attempt.order.id, step)
        return any(attempt.order.role == "worker" for attempt in attempts)

    def reopen(self, attempt: str) -> None:
        self._db.rows(
            "UPDATE attempts SET ended = NULL, step = NULL, verdict = NULL, detail = '' WHERE id = ?", attempt
        )

    def prunable(self, keep: int) -> list[str]:
        """Attempts older than the latest `keep`, whose task is done and whose work has therefore landed."""
        rows = self._db.rows(
            """SELECT a.id FROM (
                SELECT id, task FROM attempts WHERE loop = ?1 AND NOT pruned ORDER BY sequence DESC LIMIT -1 OFFSET ?2
            ) a JOIN tasks t ON t.loop = ?1 AND t.id = a.task WHERE t.state = 'done'""",
            *(self._loop, keep),
        )
        return [attempt for (attempt,) in rows]

    def mark_pruned(self, attempts: list[str]) -> None:
        self._db.rows("UPDATE attempts SET pruned = 1 WHERE id IN (SELECT value FROM json_each(?))", to_json(attempts))

    def _select(self, condition: str, *values: Any) -> list[AttemptRecord]:
        rows = self._db.rows(
            'SELECT "order", work, verdict, run, started, ended, place, step, reason, detail, cost_usd, tokens,'
            f" estimated FROM attempts WHERE loop = ? AND {condition}",
            *(self._loop, *values),
        )
        return [_record(row) for row in rows]


def _record(row: Any) -> AttemptRecord:
    order, work, verdict = (
        text and msgspec.json.decode(text, type=kind) for text, kind in zip(row, (Order, Work, Verdict), strict=False)
    )
    record: AttemptRecord = AttemptRecord(order, work, verdict, *row[3:])
    return replace(record, estimated=bool(record.estimated))
