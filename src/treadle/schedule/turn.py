"""One loop's turn: see whether it is due, and run it."""

from collections.abc import Callable

from msgspec import Struct

from treadle import alerts
from treadle.backlog.reporting import report_changes
from treadle.engine.run import Runner
from treadle.errors import TreadleError
from treadle.process.lock import Lock
from treadle.project import registry
from treadle.project.context import Context
from treadle.project.pause import pause_of
from treadle.schedule import due


class ScheduledRun(Struct, frozen=True):
    loop: str
    why: str
    stopped: str
    error: str | None = None


def take_turn(context: Context, halt: Callable[[], bool], *, again: bool, conditions: bool) -> list[ScheduledRun]:
    """Run a loop if it is due.

    `again`: only a leader's new run counts. `conditions`: ask each `when`, which costs a process.
    """
    name, project = context.loop.name, context.project
    if not (lock := Lock.try_take(project.state / "locks" / f"{name}.turn")):
        return []
    with lock:
        if project.is_running(name) or any(attempt.awaits_ingest for attempt in context.ledger.attempts.open()):
            return []  # it stays due
        report_changes(context, insist=False)
        state = due.state_of(context)
        due.store(context, state)
        wanted = due.whole_run(context, state, by_time=not again) or (None if again else due.resumption(context, state))
        ran = [_run(context, wanted, halt)] if wanted else []
        while conditions and all(ran) and not halt() and not (project.is_running(name) or pause_of(project, name)):
            if not (wanted := due.conditional_run(context, due.state_of(context), halt)):
                break
            ran.append(_run(context, wanted, halt))
        return [each for each in ran if each]


def _run(context: Context, wanted: due.Due, halt: Callable[[], bool]) -> ScheduledRun | None:
    """Run the loop. None where a person has started it in the meantime."""
    ledger, name, before = context.ledger, context.loop.name, due.state_of(context)
    with ledger.transaction():
        due.store(context, wanted.state)
        ledger.journal.add("due", wanted.cause.why)
    runner, error = None, None
    registry.note(context.repo)

    def pulse() -> None:
        if runner and halt():
            runner.control.stop("interrupted", at_once=True)

    try:
        runner = Runner(context, only=[wanted.cause.only] if wanted.cause.only else [])
        stopped = runner.run(pulse)
    except Exception as failure:
        stopped, error = "error", str(failure) if isinstance(failure, TreadleError) else repr(failure)
        if not (runner and runner.run_id) and not _record_refusal(context, error):
            due.store(context, before)
            return None
    due.settle(context, wanted.state, stopped, ledger.runs[runner.run_id].calls if runner and runner.run_id else 0)
    alerts.announce(context, None)
    return ScheduledRun(name, wanted.cause.why, stopped, error)


def _record_refusal(context: Context, error: str) -> bool:
    """Record a run that was refused.

    A run that could not even begin is a failed run: with nobody at a terminal, it would leave no trace.
    """
    ledger = context.ledger
    if not (lock := context.project.try_lock(context.loop.name)):
        return False
    with lock:
        alerts.run_started(context)
        with ledger.transaction():
            ledger.runs.end(ledger.runs.begin("run").id, "error")
            ledger.journal.add("stopped", f"error: {error}")
    alerts.announce(context, "error")
    return True
