"""Runs and what they have spent. A run that crashed stays open, so the next one inherits its spending."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from treadle.ledger.database import Table, to_json
from treadle.model.attempt import Usage

Driver = Literal["run", "next"]
StopRequest = Literal["soon", "now"]


class Run(Struct, frozen=True):
    id: int
    loop: str
    driver: Driver
    started: float
    ended: float | None
    stopped: str | None
    request: StopRequest | None
    seconds: float
    failures: int
    tasks: int
    calls: int
    priced: int
    estimated: int
    cost_usd: float | None
    tokens: int | None


class Totals(Struct, frozen=True):
    calls: int
    priced: int
    estimated: int
    cost_usd: float | None
    tokens: int | None


class Runs(Table):
    def __getitem__(self, run: int) -> Run:
        return Run(*self._db.rows("SELECT * FROM runs WHERE id = ?", run)[0])

    def latest(self) -> Run | None:
        return next(iter(self.recent(1)), None)

    def recent(self, most: int = -1) -> list[Run]:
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

    def since(self, time: float) -> list[Run]:
        """Runs that made a call and began at this time or later."""
        # Ids rise with time, so the scan stops at the first older run.
        rows = self._db.rows(
            """SELECT * FROM runs WHERE loop = ?1 AND calls AND id > coalesce(
                (SELECT id FROM runs WHERE loop = ?1 AND started < ?2 ORDER BY id DESC LIMIT 1), 0)""",
            *(self._loop, time),
        )
        return [Run(*row) for row in rows]

    def open(self) -> Run | None:
        latest = self.latest()
        return latest if latest and latest.ended is None else None

    def begin(self, driver: Driver) -> Run:
        """Take up the open run, or start a new one."""
        with self._db.transaction():
            run = self.open()
            if run and run.driver == driver:
                return run
            if run:
                self.end(run.id, "interrupted")
            sql = "INSERT INTO runs (loop, driver, started) VALUES (?, ?, ?) RETURNING id"
            return self[self._db.value(sql, self._loop, driver, self._now())]

    def end(self, run: int, stopped: str) -> None:
        self._db.rows("UPDATE runs SET ended = ?, stopped = ? WHERE id = ?", self._now(), stopped, run)

    def request_stop(self, run: int, request: StopRequest | None) -> None:
        self._db.rows("UPDATE runs SET request = ? WHERE id = ?", request, run)

    def add_seconds(self, run: int, seconds: float) -> None:
        self._db.rows("UPDATE runs SET seconds = seconds + ? WHERE id = ?", seconds, run)

    def add_call(self, run: int, usage: Usage) -> None:
        """Count a call that belongs to no attempt, with what is known of its cost."""
        sql = """UPDATE runs SET calls = calls + 1, priced = priced + (?1 IS NOT NULL), estimated = estimated + ?2,
            cost_usd = coalesce(coalesce(cost_usd, 0) + ?1, cost_usd),
            tokens = coalesce(coalesce(tokens, 0) + ?3, tokens) WHERE id = ?4"""
        self._db.rows(sql, usage.cost_usd, usage.estimated and usage.cost_usd is not None, usage.tokens, run)

    def count_task(self, *, failed: bool) -> None:
        sql = "UPDATE runs SET failures = iif(?, failures + 1, 0) WHERE loop = ? AND ended IS NULL"
        self._db.rows(sql, failed, self._loop)

    def totals(self) -> Totals:
        sums = "coalesce(sum(calls), 0), coalesce(sum(priced), 0), coalesce(sum(estimated), 0)"
        sql = f"SELECT {sums}, round(sum(cost_usd), 8), sum(tokens) FROM runs WHERE loop = ?"
        return Totals(*self._db.rows(sql, self._loop)[0])
