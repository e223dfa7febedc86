"""How a loop stands."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from treadle.ledger.runs import Run
from treadle.model.task import Proof, Reason, State, TaskRecord
from treadle.steps.context import Context


class Status(Struct, frozen=True):
    loop: str
    counts: dict[State, int]
    calls: int
    cost_usd: float | None
    tokens: int | None
    stopped: str | None
    running: bool
    crashed: bool  # the last run neither ended nor lives
    unpriced_calls: int
    cost_is_estimate: bool


class TaskRow(Struct, frozen=True):
    id: str
    title: str
    state: State
    reason: Reason | None
    attempts: int
    commit: str | None
    proof: Proof | None


def status_of(context: Context) -> Status:
    ledger, name = context.ledger, context.loop.name
    running = context.project.is_running(name)
    totals, latest = ledger.runs.totals(), ledger.runs.latest()
    return Status(
        loop=name,
        counts=ledger.tasks.counts(),
        calls=totals.calls,
        cost_usd=totals.cost_usd,
        tokens=totals.tokens,
        stopped=latest.stopped if latest else None,
        running=running,
        crashed=bool(latest and latest.driver == "run" and latest.ended is None and not running),
        unpriced_calls=totals.calls - totals.priced,
        cost_is_estimate=totals.estimated > 0,
    )


def spending_of(status: Status, run: Run) -> Status:
    """The status with one run's figures in place of the loop's."""
    figures = {"cost_usd": run.cost_usd, "tokens": run.tokens, "cost_is_estimate": run.estimated > 0}
    return replace(status, calls=run.calls, unpriced_calls=run.calls - run.priced, **figures)


def row_of(record: TaskRecord) -> TaskRow:
    task = record.task
    return TaskRow(task.id, task.title, record.state, record.reason, record.attempts, record.commit, record.proof)


def merge_due(context: Context) -> Literal["by git", "by ticks"] | None:
    """Asked of git, which hears of a merge before the ledger. `by ticks`: git would stumble on them."""
    repo = context.repo
    tip = repo.resolve(context.loop.ref) if context.ledger.tasks.any_unmerged() else None
    if not tip or not repo.merge_base("HEAD", tip):
        return None
    merged = repo.objects.merge("HEAD", tip)
    if all(context.source.owns(change.path) for change in repo.objects.changes("HEAD", merged.tree)):
        return None
    return "by ticks" if merged.conflicts and all(map(context.source.owns, merged.conflicts)) else "by git"
