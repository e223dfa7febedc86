"""Approving: a design, held work, a task that was done already, or one that lint held back."""

from contextlib import ExitStack
from itertools import dropwhile

from msgspec.structs import replace

from treadle.backlog import answers
from treadle.delivery.kinds import Delivery
from treadle.delivery.queue import Queue, landing_lock
from treadle.engine.begin import OrderMaker
from treadle.engine.briefing import overruled
from treadle.engine.deliveries import delivery_for
from treadle.errors import TreadleError
from treadle.inbox.lookup import WAYS_ON, require_state
from treadle.ledger.facts import Fact
from treadle.model.attempt import Call, Order, Snapshot, Verdict, Work
from treadle.model.reasons import can_be_approved
from treadle.model.task import History, TaskRecord
from treadle.process.tool import never
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.text import gist, one_line

_MOST_OVERRULED = 500


def approve(context: Context, task: str, note: str = "") -> None:
    """Held work is checked on the current tip and lands. If it no longer passes, the task goes back to the agent."""
    with landing_lock(context) as queue, ExitStack() as stack:
        record = context.ledger.tasks[task]
        history = record.history
        if record.untestable:
            _accept_unproved(context, record, note)
            return
        if dismissed := dismissed_work(context, record):
            record = replace(record, state="needs_human", reason="approval", history=replace(history, work=dismissed))
            context.ledger.transitions.restore(
                context.ledger.tasks[task], record, "restored", "its work is wanted after all"
            )
            history = record.history
        require_state(record, "approve", ["needs_human"])
        if not can_be_approved(record):
            fix = WAYS_ON["failed"].format(task=task)
            raise TreadleError(f"`{task}` has no work that passed its checks, so there is nothing to approve", fix)
        if record.reason == "contract":
            _go_on(context, record, note, "it runs whatever lint says", replace(history, lint_overruled=True))
        elif history.phase == "plan":
            accepted = replace(history.afresh(), phase="work", plan_review=None, lesson="")
            _go_on(context, record, note, "the design goes to the worker", accepted)
            _overrule(context, history.plan_review, note)
        elif record.reason == "no_change":
            _finish(context, record, note, "it was done already")
        elif not context.loop.edit:
            _accept_answer(context, record, note)
        elif _awaits_review(context, record):
            approved = replace(history.afresh(), phase="review", approved=history.work)
            _go_on(context, record, note, "it goes to the reviewer", approved)
        else:
            _land(queue, record, note, Slots(context, stack))
        if record.reason == "review" and history.phase != "plan":  # last, since a refusal overrules nothing
            _overrule(context, history.work_review, note)


def destination(queue: Queue, record: TaskRecord, slots: Slots) -> tuple[Delivery, str]:
    """Where this task's work goes or went, brought up to date."""
    context, attempt = queue.context, queue.ledger.attempts.get(record.history.work)
    delivery = delivery_for(context, slots, never, here=bool(attempt and attempt.order.here))
    delivery.open(queue, to_work=False)
    if attempt and delivery.here and context.repo.resolve(attempt.order.target):
        return delivery, attempt.order.target
    return delivery, delivery.target(record)


def dismissed_work(context: Context, record: TaskRecord) -> str | None:
    """The attempt whose work had passed its checks when a person skipped, rejected, retried or undid it."""
    ledger, task = context.ledger, record.task.id
    if record.state not in ("skipped", "pending") or not context.loop.edit:
        return None
    decision, attempts = ledger.journal.last_decision(task), ledger.attempts.of_task(task)
    if not (decision and attempts and decision.kind in ("skip", "reject", "retry", "undo")):
        return None
    last = next((attempt for attempt in reversed(attempts) if attempt.order.edits), None)
    passed = last and last.verdict and last.verdict.kind in ("pass", "hold") and last.step != "retry"
    return last.order.id if last and passed and attempts[-1].started <= decision.at else None


def _awaits_review(context: Context, record: TaskRecord) -> bool:
    """Work that was held, or set aside, before the reviewer had its turn."""
    attempts = context.ledger.attempts.of_task(record.task.id)
    since = list(dropwhile(lambda attempt: attempt.order.id != record.history.work, attempts))
    is_reviewed = any(a.order.role == "reviewer" and a.verdict and a.verdict.kind == "pass" for a in since)
    return bool(context.loop.reviewer and since and not is_reviewed and not record.commit and record.reason != "review")


def _accept_unproved(context: Context, record: TaskRecord, note: str) -> None:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        context.ledger.tasks.accept(record.task.id)
        context.ledger.journal.add("approved", "its unproved work is accepted", record.task.id)


def _go_on(context: Context, record: TaskRecord, note: str, event: str, history: History) -> None:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        context.ledger.transitions.requeue(record, "approved", event, history)


def _finish(context: Context, record: TaskRecord, note: str, event: str) -> None:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        context.ledger.transitions.finish(record, "approved", event, by="person", proof="judged")


def _accept_answer(context: Context, record: TaskRecord, note: str) -> None:
    attempt = context.ledger.attempts.get(record.history.work)
    with context.ledger.transaction():
        _finish(context, record, note, "its answer stands")
        if attempt and attempt.work and attempt.work.result:
            answers.accept(context, attempt.order, attempt.work.result)


def _overrule(context: Context, review: str | None, note: str) -> None:
    """These points stop no task of this loop again."""
    if result := context.ledger.attempts.result_of(review):
        why = f"\n(because: {one_line(note)})" if note else ""
        points = {f.point: f"{f.place} {one_line(f.message, 300)}{why}".strip() for f in result.findings}
        context.ledger.facts.set(Fact.OVERRULED, dict(list((overruled(context) | points).items())[-_MOST_OVERRULED:]))


def _land(queue: Queue, record: TaskRecord, note: str, slots: Slots) -> None:
    context, (delivery, target) = queue.context, destination(queue, record, slots)
    order, work = _held_work(context, record, target)
    if why := delivery.tracker.withdrawn(order):
        raise TreadleError(
            f"the work of `{record.task.id}` is no longer wanted: {why}", f"use `treadle reject {record.task.id}`"
        )
    verdict = delivery.land(queue, order, work, None, slots.spare(), note)
    if verdict.kind == "unchanged":
        _finish(context, record, note, "its work is on the branch already")
    elif verdict.kind != "pass":
        _send_back(context, record, note, verdict)


def _send_back(context: Context, record: TaskRecord, note: str, verdict: Verdict) -> None:
    task, feedback = record.task.id, f"{verdict.reason}: {verdict.detail}"
    history = replace(record.history.afresh(), feedback=feedback, phase="work")
    with context.ledger.transaction():
        context.ledger.journal.decide(task, "approve", record.detail, note)
        context.ledger.transitions.requeue(record, "retry", gist(feedback), history, verdict.reason, verdict.detail)


def _held_work(context: Context, record: TaskRecord, target: str) -> tuple[Order, Work]:
    orders, repo, attempt = (
        OrderMaker(context, here=False),
        context.repo,
        context.ledger.attempts.get(record.history.work),
    )
    if attempt and attempt.work and not record.commit:
        return orders.renewed(attempt, record.task, target), attempt.work
    parent = record.commit and repo.resolve(f"{record.commit}^")
    if not (record.commit and parent):
        raise TreadleError(f"the work of `{record.task.id}` is gone", f"use `treadle retry {record.task.id}`")
    order = orders.renewed(attempt, record.task, target) if attempt else orders.make(record, target, parent)
    work = replace(work_between(context, parent, record.commit), result=context.ledger.attempts.result_of(order.id))
    return replace(order, base=parent, role="worker", phase="work"), work


def work_between(context: Context, base: str, commit: str) -> Work:
    """Without what it does to the task file: the tick is made again on the new tip."""
    objects = context.repo.objects
    tree = objects.edit(commit, {c.path: c.old for c in objects.changes(base, commit) if context.source.owns(c.path)})
    return Work(Call(), Snapshot(objects.scratch_commit(tree, base), tree, changed=True))
