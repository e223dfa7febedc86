"""Approving: a design, held work, a task that was done already, or one that lint held back."""

from contextlib import ExitStack

from msgspec.structs import replace

from treadle.deliveries import delivery_for
from treadle.errors import TreadleError
from treadle.inbox.lookup import WAYS_ON, require_state
from treadle.ledger.attempts import AttemptRecord
from treadle.model.attempt import Call, Order, Snapshot, Verdict, Work
from treadle.model.task import History, TaskRecord
from treadle.process.supervisor import never
from treadle.steps import rounds
from treadle.steps.begin import Orders
from treadle.steps.briefing import OVERRULED, overruled
from treadle.steps.context import Context
from treadle.steps.delivery import Delivery
from treadle.steps.slots import Slots
from treadle.text import gist, one_line

_HELD = ("tests_changed", "protected", "approval", "review", "discarded")
_MOST_OVERRULED = 500


def approve(context: Context, task: str, note: str = "") -> TaskRecord:
    """Held work is checked on the current tip and lands. If it no longer passes, the task goes back to the agent."""
    ledger = context.ledger
    with context.queue.turn(), ExitStack() as stack:
        record = ledger.tasks[task]
        history = record.history
        require_state(record, "approve", ["needs_human"])
        if record.reason == "contract":
            _go_on(context, record, note, "it runs whatever lint says", replace(history, lint_overruled=True))
        elif record.reason not in (*_HELD, "no_change"):
            fix = WAYS_ON["failed"].format(task=task)
            raise TreadleError(f"`{task}` has no work that passed its checks, so there is nothing to approve", fix)
        elif history.phase == "plan":
            _overrule(context, history.plan_review, note)
            _go_on(
                context,
                record,
                note,
                "the design goes to the worker",
                replace(history.afresh(), phase="work", plan_review=None, lesson=""),
            )
        else:
            _overrule(context, history.work_review if record.reason == "review" else None, note)
            if record.reason == "no_change":
                _finish(context, record, note, "it was done already")
            elif not context.loop.edit:
                _accept_answer(context, record, note)
            else:
                _land(context, record, note, Slots(context, stack))
    return ledger.tasks[task]


def destination(context: Context, record: TaskRecord, slots: Slots) -> tuple[Delivery, str]:
    """In the queue's `turn`: where this task's work goes or went, brought up to date."""
    attempt = _attempt_of(context, record)
    delivery = delivery_for(context, slots, never, here=bool(attempt and attempt.order.here))
    delivery.open(to_work=False)
    if attempt and delivery.here and context.repo.resolve(attempt.order.target):
        return delivery, attempt.order.target
    return delivery, delivery.target(record)


def _go_on(context: Context, record: TaskRecord, note: str, event: str, history: History) -> None:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        context.ledger.tasks.move(record.task.id, ["needs_human"], "pending", ("approved", event), history=history)


def _finish(context: Context, record: TaskRecord, note: str, event: str) -> None:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        context.ledger.tasks.move(
            record.task.id, ["needs_human"], "done", ("approved", event), done_by="person", proof="judged"
        )


def _accept_answer(context: Context, record: TaskRecord, note: str) -> None:
    attempt = _attempt_of(context, record)
    with context.ledger.transaction():
        _finish(context, record, note, "its answer stands")
        if attempt and attempt.work and attempt.work.result:
            rounds.answered(context, attempt.order, attempt.work.result)


def _overrule(context: Context, review: str | None, note: str) -> None:
    """These points stop no task of this loop again."""
    work = context.ledger.attempts[review].work if review else None
    if work and work.result:
        why = f"\n(because: {one_line(note)})" if note else ""
        points = {f.point: f"{f.place} {one_line(f.message, 300)}{why}".strip() for f in work.result.findings}
        context.ledger.facts.set(OVERRULED, dict(list((overruled(context) | points).items())[-_MOST_OVERRULED:]))


def _land(context: Context, record: TaskRecord, note: str, slots: Slots) -> None:
    delivery, target = destination(context, record, slots)
    order, work = _held_work(context, record, target)
    if why := delivery.tracker.withdrawn(order):
        raise TreadleError(
            f"the work of `{record.task.id}` is no longer wanted: {why}", f"use `treadle reject {record.task.id}`"
        )
    verdict = delivery.land(order, work, None, slots.spare(), note)
    if verdict.kind == "unchanged":
        _finish(context, record, note, "its work is on the branch already")
    elif verdict.kind != "pass":
        _send_back(context, record, note, verdict)


def _send_back(context: Context, record: TaskRecord, note: str, verdict: Verdict) -> None:
    task, feedback = record.task.id, f"{verdict.reason}: {verdict.detail}"
    history = replace(record.history.afresh(), feedback=feedback, phase="work")
    with context.ledger.transaction():
        context.ledger.journal.decide(task, "approve", record.detail, note)
        context.ledger.tasks.move(
            task,
            ["needs_human"],
            "pending",
            ("retry", gist(feedback)),
            reason=verdict.reason,
            detail=verdict.detail,
            history=history,
        )


def _held_work(context: Context, record: TaskRecord, target: str) -> tuple[Order, Work]:
    orders, repo, attempt = Orders(context, here=False), context.repo, _attempt_of(context, record)
    if attempt and attempt.work and not record.commit:
        return orders.renewed(attempt, record.task, target), attempt.work
    parent = record.commit and repo.resolve(f"{record.commit}^")
    if not (record.commit and parent):
        raise TreadleError(f"the work of `{record.task.id}` is gone", f"use `treadle retry {record.task.id}`")
    # A commit that had landed: its tick is made again on the new tip.
    changes = repo.objects.changes(parent, record.commit)
    tree = repo.objects.edit(record.commit, {c.path: c.old for c in changes if context.source.owns(c.path)})
    snapshot = Snapshot(repo.objects.scratch_commit(tree, parent), tree, changed=True)
    order = orders.renewed(attempt, record.task, target) if attempt else orders.make(record, target, parent)
    result = attempt.work.result if attempt and attempt.work else None
    return replace(order, base=parent, role="worker", phase="work"), Work(Call(), snapshot, result)


def _attempt_of(context: Context, record: TaskRecord) -> AttemptRecord | None:
    return context.ledger.attempts[record.history.work] if record.history.work else None
