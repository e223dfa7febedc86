"""The end of an attempt: judge the work, decide what follows, and land or record it."""

from collections.abc import Callable
from contextlib import ExitStack

from msgspec.structs import replace

from treadle import attempt
from treadle.decide import Step, decide
from treadle.ledger import Ledger
from treadle.model.attempt import Order, Outcome, Verdict, Work
from treadle.model.task import History, State
from treadle.steps import here, rounds
from treadle.steps.begin import Orders
from treadle.steps.briefing import overruled
from treadle.steps.context import Context
from treadle.steps.delivery import Delivery
from treadle.text import excerpt, gist
from treadle.workspace.slot import Slot

_AFTER: dict[str, tuple[State, str]] = {
    "finish": ("done", "done"),
    "advance": ("pending", "passed"),
    "retry": ("pending", "retry"),
    "pause": ("pending", "paused"),
    "ask": ("needs_human", "needs you"),
    "fail": ("failed", "failed"),
}


def conclude(delivery: Delivery, order: Order, work: Work, slot: Slot, judged: Outcome | None = None) -> Step:
    """The work must be saved already: if this is cut short, the next run judges it without another call.

    `judged` is the outcome where the gates have run on another machine.
    """
    context, ledger = delivery.context, delivery.context.ledger
    history = ledger.tasks[order.task.id].history
    try:
        with ExitStack() as turn:
            gates = None if judged else _in_the_train(delivery, order, work, slot, turn)
            outcome = judged or attempt.judge(order, work, slot, delivery.halt, gates)
            step = decide(history, order, outcome, overruled(context))
            if step.kind == "land":
                step = _land(delivery, order, outcome, step.history, slot, None if gates else turn) or step
    except BaseException:
        set_aside(ledger, order, "the gates were cut short", unjudged=True)
        raise
    if step.kind != "land":
        record(context, order, outcome, step)
    here.tidy(context)
    return step


def _in_the_train(
    delivery: Delivery, order: Order, work: Work, slot: Slot, turn: ExitStack
) -> Callable[[], Verdict] | None:
    """Work that lands as soon as it passes is checked just once, on what the tip is about to be."""
    train, loop = delivery.train, order.loop
    gave_up = work.result is not None and work.result.status != "pass"
    if (
        not (train and order.edits and work.snapshot and work.snapshot.changed)
        or gave_up
        or loop.reviewer
        or loop.level == 1
    ):
        return None
    return lambda: turn.enter_context(train.at_the_front(order, work, slot, delivery.halt))


def _land(
    delivery: Delivery, order: Order, outcome: Outcome, history: History, slot: Slot, turn: ExitStack | None
) -> Step | None:
    """The step that follows if the work cannot land after all. With a `turn`, it has yet to join the train."""
    context, work, verdict = delivery.context, outcome.work, outcome.verdict
    if order.role == "reviewer":
        assert history.work
        worked = context.ledger.attempts[history.work]
        assert worked.work
        order, work = Orders(context, here=order.here).renewed(worked, order.task, order.target), worked.work
        verdict = worked.verdict if (worked.order.checks, worked.order.tick) == (order.checks, order.tick) else None
    if why := delivery.tracker.withdrawn(order):
        return Step("pause", history, detail=why)
    if delivery.train and turn:
        verdict = turn.enter_context(delivery.train.at_the_front(order, work, slot, delivery.halt, verdict))
    if not verdict or verdict.kind == "pass":
        with context.queue.turn():
            verdict = delivery.land(order, work, verdict, slot)
    if verdict.kind == "pass":
        return None
    context.ledger.attempts.save_verdict(order.id, verdict)
    return decide(history, order, Outcome(work, verdict))


def record(context: Context, order: Order, outcome: Outcome, step: Step) -> None:
    ledger = context.ledger
    state, event = _AFTER[step.kind]
    finished = step.kind == "finish"
    with ledger.transaction():
        if outcome.verdict and not ledger.attempts[order.id].verdict:
            ledger.attempts.save_verdict(order.id, outcome.verdict, to_land_later=step.kind == "advance")
        ledger.attempts.end(order.id, step.kind, step.reason, step.detail)
        answered = ledger.attempts[step.history.work] if finished and step.history.work else None
        result = answered.work.result if answered and answered.work else None
        detail = excerpt(result.summary) if result else step.detail
        ledger.tasks.move(
            order.task.id,
            ["running"],
            state,
            (event, gist(f"{step.reason}: {detail}" if step.reason else detail)),
            reason=step.reason,
            detail=detail,
            history=step.history,
            attempts=ledger.tasks[order.task.id].attempts + (step.kind != "pause" and order.role == "worker"),
            done_by="gates" if finished else None,
            proof=answered.verdict.proof if answered and answered.verdict else None,
        )
        if answered and result:
            rounds.answered(context, answered.order, result)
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
        if order.here and work.snapshot:
            here.note_edits(context, order)
