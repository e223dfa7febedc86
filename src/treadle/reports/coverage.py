"""How much of what a loop covers is done: "all 412 of 412", or exactly what is missing."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, get_args

import msgspec

from treadle.i18n import tr
from treadle.ledger.answers import Answer
from treadle.ledger.listing import TaskSummary
from treadle.model.task import Reason, State
from treadle.project.context import Context

Covered = Literal["done", "pending", "stale", "failed", "skipped"]
COVERED: tuple[Covered, ...] = get_args(Covered)
_BY_STATE: dict[State, Covered] = {"done": "done", "failed": "failed", "skipped": "skipped"}


def tallied(counts: Mapping[Any, int]) -> str:
    """Say how many there are of each kind, whose name is a message of the catalogue."""
    return tr(", ").join(tr("{n} {kind}", n=f"{n:,}", kind=tr(name)) for name, n in counts.items() if n)


class Cell(msgspec.Struct, frozen=True):
    """One task. It has a row and a column where it has a file and a rule, or a case and a variant."""

    id: str
    title: str
    coverage: Covered
    state: State
    reason: Reason | None
    detail: str  # why it failed, waits or was skipped
    row: str | None
    column: str | None
    findings: int  # those that are open
    summary: str
    data: Any
    score: float | None
    unlisted: bool = False  # the agent found something, but listed no finding

    @property
    def is_faulted(self) -> bool:
        """Done, but with nothing to be glad of."""
        return self.coverage == "done" and bool(self.findings or self.unlisted or self.score == 0)


class Coverage(msgspec.Struct, frozen=True):
    counts: dict[Covered, int]
    total: int
    rows: list[str]
    columns: list[str]  # one empty name where there are files but no rules
    cells: list[Cell]

    @property
    def sentence(self) -> str:
        done, others = f"{self.counts['done']:,}", self.counts | {"done": 0}
        if not self.total:
            return tr("There are no tasks")
        if not any(others.values()):
            return tr("All {done} of {done} done", done=done)
        return tr("{done} of {total} done", done=done, total=f"{self.total:,}") + f"; {tallied(others)}"

    @property
    def figures(self) -> dict[str, int]:
        return {"total": self.total} | {str(name): n for name, n in self.counts.items()}

    def grid(self) -> dict[tuple[str, str], Cell]:
        return {(cell.row, cell.column or ""): cell for cell in self.cells if cell.row is not None}


def coverage_of(context: Context) -> Coverage:
    """Say what a sweep has covered.

    As the ledger has it, so `sync` comes first. A stale task was done before its file or its rule changed.
    """
    ledger = context.ledger
    answers, found = ledger.answers.all(), Counter(finding.task for finding in ledger.findings.all("open"))
    cells = [_cell(standing, answers, found[standing.id]) for standing in ledger.listing.standings()]
    placed = [(cell.row, cell.column or "") for cell in cells if cell.row is not None]
    if len(set(placed)) < len(placed):  # several tasks about one file, such as findings to fix, make no grid
        cells, placed = [msgspec.structs.replace(cell, row=None, column=None) for cell in cells], []
    counts = Counter(cell.coverage for cell in cells)
    rows, columns = (list(dict.fromkeys(place[axis] for place in placed)) for axis in (0, 1))
    return Coverage({name: counts[name] for name in COVERED}, len(cells), rows, columns, cells)


def _cell(task: TaskSummary, answers: Mapping[str, Answer], findings: int) -> Cell:
    answer = answers.get(task.id) or Answer()
    row, column = (task.file, task.rule) if task.case is None else (task.case, task.variant)
    return Cell(
        id=task.id,
        title=task.title,
        coverage=_BY_STATE.get(task.state) or ("stale" if task.stale else "pending"),
        state=task.state,
        reason=task.reason,
        detail=task.detail,
        row=None if row in (None, "") else str(row),
        column=None if column is None else str(column),
        findings=findings,
        summary=answer.summary,
        data=answer.data,
        score=_score(task.expected, answer.data) if task.state == "done" else None,
        unlisted=answer.unlisted,
    )


def _score(expected: str | None, data: Any) -> float | None:
    """Score a task's answer.

    Where the task says what is `expected`, the agent's own opinion of its answer does not count.
    """
    given = data if isinstance(data, dict) else {}
    if expected is not None:
        return float("answer" in given and _plain(given["answer"]) == _plain(msgspec.json.decode(expected)))
    score = given.get("score")
    return float(score) if isinstance(score, int | float) and abs(score) < 1e300 else None


def _plain(value: Any) -> str:
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    text = value if isinstance(value, str) else msgspec.json.encode(value, order="sorted").decode()
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
