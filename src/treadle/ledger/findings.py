"""Findings across runs. One is known again by its file, its rule and its words, wherever its line has moved."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from treadle.ledger.database import Table, to_json
from treadle.ledger.facts import Fact, Facts
from treadle.model.attempt import Finding

FindingState = Literal["open", "closed", "dismissed"]
Severity = Literal["low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high")
_SIGHTED = "EXISTS (SELECT 1 FROM sightings WHERE loop = f.loop AND finding = f.id AND NOT retired)"
_STATE = f"CASE WHEN dismissal IS NOT NULL THEN 'dismissed' WHEN {_SIGHTED} THEN 'open' ELSE 'closed' END"


class FindingRecord(Struct, frozen=True):
    id: str
    task: str
    file: str
    line: int | None
    rule: str | None
    severity: Severity
    message: str
    state: FindingState
    suggestion: str
    dismissal: str | None
    openings: int
    first_seen: float
    last_seen: float

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file


class Findings(Table):
    def get(self, finding: str) -> FindingRecord | None:
        return next(iter(self._select("id = ?", finding)), None)

    def all(self, state: FindingState | None = None) -> list[FindingRecord]:
        """The most severe first, then by place."""
        return self._select(f"{_STATE} = ?", state) if state else self._select("1")

    def of_task(self, task: str) -> list[FindingRecord]:
        """The findings that the task still stands by."""
        return self._select("id IN (SELECT finding FROM sightings WHERE loop = ?1 AND task = ?2)", task)

    def version(self) -> int:
        """Changes whenever a finding does."""
        return Facts(self._db, self._loop).get(Fact.FINDINGS_VERSION, int) or 0

    def record(self, task: str, rule: str | None, findings: Sequence[Finding], *, whole: bool) -> int:
        """Take in a task's findings, and return how many are new to it. If they are the `whole`, its others close."""
        alike: dict[tuple[str, str], dict[int, Finding]] = defaultdict(dict)
        for finding in findings:
            alike[finding.file, replace(finding, repeats="").point].setdefault(finding.line or 0, finding)
        with self._db.transaction():
            before = {record.id for record in self.of_task(task)}
            now: set[str] = set()
            for (file, point), by_line in alike.items():
                earlier = self._select("file = ? AND point = ? AND rule IS ?", file, point, rule)
                # One that another task has seen too stays where that task saw it.
                movable = {r.id for r in earlier if whole and r.id in before and not self._shared(r.id, task)}
                pairs = _paired(sorted(by_line), earlier, movable)
                for line, finding in by_line.items():
                    now.add(self._save(pairs.get(line) or self._new_id(point, rule, line), task, rule, point, finding))
            sightings = ((self._loop, task, finding) for finding in now)
            self._db.each("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, 0)", sightings)
            ended = ((self._loop, task, finding) for finding in (before - now if whole else ()))
            self._db.each("DELETE FROM sightings WHERE loop = ? AND task = ? AND finding = ?", ended)
            if now or before:
                self._changed()
        return len(now - before)

    def reporters(self) -> list[str]:
        return [task for (task,) in self._db.rows("SELECT DISTINCT task FROM sightings WHERE loop = ?", self._loop)]

    def retire(self, tasks: Collection[str]) -> None:
        """These tasks' findings close, and those of any other that was retired count again."""
        sql = """UPDATE sightings SET retired = NOT retired
            WHERE loop = ? AND retired != (task IN (SELECT value FROM json_each(?))) RETURNING 1"""
        with self._db.transaction():
            if self._db.rows(sql, self._loop, to_json(list(tasks))):
                self._changed()

    def set_dismissal(self, finding: str, reason: str | None) -> None:
        with self._db.transaction():
            self._db.rows("UPDATE findings SET dismissal = ? WHERE loop = ? AND id = ?", reason, self._loop, finding)
            self._changed()

    def _shared(self, finding: str, task: str) -> bool:
        sql = "SELECT 1 FROM sightings WHERE loop = ? AND finding = ? AND task != ? AND NOT retired"
        return bool(self._db.value(sql, self._loop, finding, task))

    def _save(self, name: str, task: str, rule: str | None, point: str, finding: Finding) -> str:
        self._db.rows(
            f"""INSERT INTO findings AS f VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 1, ?11, ?11, NULL)
            ON CONFLICT DO UPDATE SET task = ?3, line = ?5, severity = ?7, message = ?8, suggestion = ?9,
                last_seen = ?11, openings = openings + NOT {_SIGHTED}""",
            *(self._loop, name, task, finding.file, finding.line if finding.file else None, rule, finding.severity),
            *(finding.message.strip(), finding.suggestion.strip(), point, self._now()),
        )
        return name

    def _new_id(self, point: str, rule: str | None, line: int) -> str:
        names = (hashlib.sha256(f"{point} {rule} {line} {n}".encode()).hexdigest()[:8] for n in count())
        return next(name for name in names if not self.get(name))

    def _changed(self) -> None:
        Facts(self._db, self._loop).set(Fact.FINDINGS_VERSION, self.version() + 1)

    def _select(self, condition: str, *values: Any) -> list[FindingRecord]:
        rows = self._db.rows(
            f"""SELECT id, task, file, line, rule, severity, message, {_STATE}, suggestion, dismissal, openings,
                first_seen, last_seen FROM findings f WHERE loop = ?1 AND {condition}
            ORDER BY severity != 'high', severity != 'medium', file, line, rule, id""",
            *(self._loop, *values),
        )
        return [FindingRecord(*row) for row in rows]


def _paired(lines: list[int], earlier: list[FindingRecord], movable: set[str]) -> dict[int, str]:
    """Which earlier finding each line's is, among findings with the same words. The `movable` may have changed line."""
    own = sorted((record.line or 0, record.id) for record in earlier if record.id in movable)
    others = {record.line or 0 for record in earlier if record.id not in movable and record.state == "open"}
    if len(own) == len(lines) and others.isdisjoint(lines):  # an edit shifts them, but keeps their order
        return {line: name for line, (_, name) in zip(lines, own, strict=True)}
    choices = sorted(
        (record.state == "closed", abs(line - (record.line or 0)), line, record.id)
        for record in earlier
        for line in lines
        if line == (record.line or 0) or record.id in movable or record.state != "open"
    )
    dismissed = {record.id for record in earlier if record.state == "dismissed"} - movable
    pairs: dict[int, str] = {}
    taken = set()
    for _, distance, line, name in choices:
        # A dismissal never spreads to a line that the person may not have seen.
        if line not in pairs and name not in taken and not (distance and name in dismissed):
            pairs[line] = name
            taken.add(name)
    return pairs
