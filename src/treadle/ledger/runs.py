"""Runs and what they have spent. A run that crashed stays open, so the next one inherits its spending."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from treadle.ledger.database import Database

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


class Runs:
    def __init__(self, database: Database, loop: str, now: Callable[[], float]) -> None:
        self._db = database
        self._loop = loop
        self._now = now

    def __getitem__(self, run: int) -> Run:
        return Run(*self._db.rows("SELECT * FROM runs WHERE id = ?", run)[0])

    def latest(self) -> Run | None:
        rows = self._db.rows("SELECT * FROM runs WHERE loop = ? ORDER BY id DESC LIMIT 1", self._loop)
        return Run(*rows[0]) if rows else None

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

    def count_task(self, *, failed: bool) -> None:
        sql = "UPDATE runs SET failures = iif(?, failures + 1, 0) WHERE loop = ? AND ended IS NULL"
        self._db.rows(sql, failed, self._loop)

    def totals(self) -> Totals:
        sums = "coalesce(sum(calls), 0), coalesce(sum(priced), 0), coalesce(sum(estimated), 0)"
        sql = f"SELECT {sums}, round(sum(cost_usd), 8), sum(tokens) FROM runs WHERE loop = ?"
        return Totals(*self._db.rows(sql, self._loop)[0])
