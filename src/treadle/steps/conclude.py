"""The end of an attempt: judge the work, decide what follows, and land or record it."""

from collections.abc import Callable

from msgspec.structs import replace

from treadle import attempt
from treadle.decide import Step, decide
from treadle.ledger import Ledger
from treadle.model.attempt import Order, Outcome, Work
from treadle.model.task import State
from treadle.steps import here
from treadle.steps.context import Context
from treadle.text import gist
from treadle.workspace.slot import Slot

_AFTER: dict[str, tuple[State, str]] = {
    "finish": ("done", "done"),
    "retry": ("pending", "retry"),
    "pause": ("pending", "paused"),
    "ask": ("needs_human", "needs you"),
    "fail": ("failed", "failed"),
}


def conclude(context: Context, order: Order, work: Work, slot: Slot, halt: Callable[[], bool]) -> Step:
    """The work must be saved already: if this is cut short, the next run judges it without another call."""
    ledger = context.ledger
    history = ledger.tasks[order.task.id].history
    try:
        outcome = attempt.judge(order, work, slot, halt)
        step = decide(history, order, outcome)
        if step.kind == "land":
            with context.queue.turn():
                verdict = context.queue.land(
                    order, work, outcome.verdict, slot, halt, make_way=lambda: here.clear(context)
                )
            if verdict.kind == "pass":
                return step
            outcome = Outcome(work, verdict)
            step = decide(history, order, outcome)
    except BaseException:
        set_aside(ledger, order, "the gates were cut short", unjudged=True)
        raise
    record(ledger, order, outcome, step)
    here.tidy(context)
    return step


def record(ledger: Ledger, order: Order, outcome: Outcome, step: Step) -> None:
    state, event = _AFTER[step.kind]
    verdict, result = outcome.verdict, outcome.work.result
    finished = step.kind == "finish"
    detail = (result.summary if result else "") if finished else step.detail
    with ledger.transaction():
        if verdict:
            ledger.attempts.save_verdict(order.id, verdict)
        ledger.attempts.end(order.id, step.kind, step.reason, step.detail)
        ledger.tasks.move(
            order.task.id,
            ["running"],
            state,
            (event, gist(f"{step.reason}: {detail}" if step.reason else detail)),
            reason=step.reason,
            detail=detail,
            history=step.history,
            attempts=ledger.tasks[order.task.id].attempts + (step.kind != "pause"),
            done_by="gates" if finished else None,
            proof=verdict.proof if finished and verdict else None,
        )
        if finished or step.kind == "fail" or step.reason == "no_progress":
            ledger.runs.count_task(failed=not finished)


def set_aside(ledger: Ledger, order: Order, why: str, *, unjudged: bool = False) -> None:
    """End an attempt without counting it. `unjudged`: its saved work still awaits the gates."""
    with ledger.transaction():
        current = ledger.tasks[order.task.id]
        if current.state == "running":
            ledger.attempts.end(order.id, "pause", detail=why)
            history = replace(current.history, unjudged=order.id if unjudged else None)
            ledger.tasks.move(order.task.id, ["running"], "pending", ("paused", why), history=history)


def keep(context: Context, order: Order, work: Work) -> None:
    """Save the half that cost money."""
    with context.ledger.transaction():
        context.ledger.attempts.save_work(order.id, work)
        if order.here and order.edits:
            here.note_edits(context, order)
