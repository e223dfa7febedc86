"""Writing down how an attempt went."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec.structs import replace

from treadle.backlog import answers
from treadle.delivery import checkout_edits
from treadle.engine.splits import queue_parts
from treadle.ledger import Ledger
from treadle.ledger.journal import EventKind
from treadle.ledger.transitions import Overtaken, explanation
from treadle.model.attempt import Order, Outcome, Work
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.text import excerpt, gist

if TYPE_CHECKING:
    from treadle.decide import Step

_REQUEUED: dict[str, EventKind] = {"advance": "passed", "retry": "retry", "pause": "paused", "split": "split"}


def save_work(context: Context, order: Order, work: Work) -> None:
    with context.ledger.transaction():
        context.ledger.attempts.save_work(order.id, work)
        if order.in_checkout and work.snapshot:
            checkout_edits.note_edits(context, order)


def record_step(context: Context, order: Order, outcome: Outcome, step: "Step") -> None:
    """Record any step but a landing, which its delivery records."""
    ledger, transitions = context.ledger, context.ledger.transitions
    with ledger.transaction():
        record = ledger.tasks[order.task.id]
        if record.state != "running":
            raise Overtaken(f"`{order.task.id}` is {record.state} now, not running")
        if outcome.verdict and not ledger.attempts[order.id].verdict:
            ledger.attempts.save_verdict(order.id, outcome.verdict, to_land_later=step.kind == "advance")
        if step.kind == "split" and not queue_parts(context, record, order, outcome):
            step = replace(step, kind="pause", history=record.history, detail="`limits.new_tasks` allows no split now")
        ledger.attempts.end(order.id, step.kind, step.reason, step.detail)
        if step.kind not in ("pause", "split") and order.role == "worker":
            ledger.tasks.count_attempt(order.task.id)
        if step.kind == "finish":
            _finish(context, record, step)
        elif step.kind == "ask":
            transitions.ask(record, step.reason, step.detail, step.history)
        elif step.kind == "drop":
            text = explanation(step.reason, step.detail)
            transitions.skip(record, "skipped", text, step.history, text)
        elif step.kind == "fail":
            transitions.fail(record, step.reason, step.detail, step.history)
        else:
            text = explanation(step.reason, step.detail)
            transitions.requeue(record, _REQUEUED[step.kind], text, step.history, step.reason, step.detail)
        if step.kind in ("finish", "fail") or step.reason == "no_progress":
            ledger.runs.count_task(failed=step.kind != "finish")


def pause(ledger: Ledger, order: Order, why: str, *, unjudged: bool = False) -> None:
    """End an attempt without counting it. `unjudged`: its saved work still awaits the gates."""
    with ledger.transaction():
        record = ledger.tasks[order.task.id]
        if record.state == "running":
            ledger.attempts.end(order.id, "pause", detail=why)
            history = replace(record.history, unjudged=order.id if unjudged else None)
            ledger.transitions.requeue(record, "paused", why, history)


@contextmanager
def resumable(ledger: Ledger, order: Order) -> Iterator[None]:
    """Keep the attempt resumable.

    If the block is cut short, the next run judges the saved work without another call.
    """
    try:
        yield
    except BaseException:
        pause(ledger, order, "the gates were cut short", unjudged=True)
        raise


def _finish(context: Context, record: TaskRecord, step: "Step") -> None:
    """Finish a task that has no commit.

    A task that only reads is done with its worker's answer; a chore with nothing to change, by its checks.
    """
    answered = context.ledger.attempts.get(step.history.work)
    result = answered.work.result if answered and answered.work else None
    detail = excerpt(result.summary) if result else step.detail
    proof = answered.verdict.proof if answered and answered.verdict else None
    context.ledger.transitions.finish(
        record,
        "done",
        gist(detail),
        by="gates" if answered else "checkpoint",
        proof=proof,
        history=step.history,
        detail=detail,
    )
    if answered and result:
        answers.accept(context, answered.order, result)
