"""How a loop stands."""

from msgspec import Struct
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.ledger.runs import Run
from treadle.model.task import Proof, Reason, State, TaskRecord
from treadle.project.base import Base, find_base
from treadle.project.context import Context
from treadle.project.pause import pause_of
from treadle.text import gist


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
    paused: bool = False


class TaskRow(Struct, frozen=True, omit_defaults=True):
    id: str
    title: str
    state: State
    reason: Reason | None
    attempts: int
    commit: str | None
    proof: Proof | None
    untestable: str | None = None
    why: str | None = None  # it is skipped, or its source blocks it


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
        paused=bool(pause_of(context.project, name)),
    )


def spending_of(status: Status, run: Run) -> Status:
    """The status with one run's figures in place of the loop's."""
    figures = {"cost_usd": run.cost_usd, "tokens": run.tokens, "cost_is_estimate": run.estimated > 0}
    return replace(status, calls=run.calls, unpriced_calls=run.calls - run.priced, **figures)


def row_of(record: TaskRecord) -> TaskRow:
    task = record.task
    progress = record.state, record.reason, record.attempts
    is_set_aside = record.state in ("skipped", "needs_human") and not record.reason and record.detail
    why = gist(record.detail) if is_set_aside else None
    return TaskRow(task.id, task.title, *progress, record.commit, record.proof, record.untestable, why)


def base_of(context: Context) -> Base | None:
    try:
        return find_base(context)
    except TreadleError:  # the next run says what is wrong with it
        return None
