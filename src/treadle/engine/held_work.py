"""Landing work that a person has approved, on the tip as it is now."""

from msgspec.structs import replace

from treadle.delivery.kinds import Delivery
from treadle.delivery.queue import Queue
from treadle.engine.begin import OrderMaker
from treadle.engine.deliveries import delivery_for
from treadle.errors import TreadleError
from treadle.model.attempt import Call, Order, Snapshot, Verdict, Work
from treadle.model.task import TaskRecord
from treadle.process.tool import never
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.stack.earlier_work import carried_to
from treadle.text import gist, listed


def destination(queue: Queue, record: TaskRecord, slots: Slots) -> tuple[Delivery, str]:
    """Where this task's work goes or went, brought up to date."""
    context, attempt = queue.context, queue.ledger.attempts.get(record.history.work)
    delivery = delivery_for(context, slots, never, here=bool(attempt and attempt.order.here))
    delivery.open(queue, to_work=False)
    if attempt and delivery.here and context.repo.resolve(attempt.order.target):
        return delivery, attempt.order.target
    return delivery, delivery.target(record)


def finish_as_judged(context: Context, record: TaskRecord, note: str, event: str) -> None:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        context.ledger.transitions.finish(record, "approved", event, by="person", proof="judged")


def land_held_work(queue: Queue, record: TaskRecord, note: str, slots: Slots, *, as_draft: bool = False) -> None:
    context, (delivery, target) = queue.context, destination(queue, record, slots)
    record = context.ledger.tasks[record.task.id]  # bringing the base in may have set its earlier work aside
    _require_earlier_work(context, record)
    if record.history.aside:
        held = _work_set_aside(context, record, target, context.repo.resolve(target) or delivery.tip())
        if isinstance(held, Verdict):
            _send_back(context, record, note, held)
            return
        order, work = held
    else:
        order, work = _held_work(context, record, target)
    if record.disputes_objection:
        order, work = _without_objections(context, order, work)
    if why := delivery.tracker.withdrawn(order):
        raise TreadleError(
            f"the work of `{record.task.id}` is no longer wanted: {why}", f"use `treadle reject {record.task.id}`"
        )
    verdict = delivery.land(queue, order, work, None, slots.spare(), note)
    if as_draft and verdict.kind != "pass":
        _after_a_failed_draft(context, record, verdict)
    elif verdict.kind == "unchanged":
        finish_as_judged(context, record, note, "its work is on the branch already")
    elif verdict.kind != "pass":
        _send_back(
            context, replace(record, history=replace(record.history, verification=order.verification)), note, verdict
        )


def _after_a_failed_draft(context: Context, record: TaskRecord, verdict: Verdict) -> None:
    """No person has spoken, so the task's failures still count, and this is one more."""
    transitions, was = context.ledger.transitions, record.history
    history = replace(was, failures=was.failures + 1, feedback=f"{verdict.reason}: {verdict.detail}", phase="work")
    if verdict.kind != "fail":
        transitions.ask(record, verdict.reason or "no_change", verdict.detail)
    elif history.failures >= context.loop.limits.attempts:
        transitions.fail(record, verdict.reason, verdict.detail, history)
    else:
        transitions.requeue(record, "retry", gist(history.feedback), history, verdict.reason, verdict.detail)


def _without_objections(context: Context, order: Order, work: Work) -> tuple[Order, Work]:
    """Take the verifier's tests out of work whose worker disputes them. Those that it has met go too."""
    assert order.verification and work.snapshot
    tree = context.repo.objects.edit(work.snapshot.tree, dict.fromkeys(one.test for one in order.objections))
    result = work.result and replace(work.result, status="pass", question="")
    overruled = replace(order, verification=replace(order.verification, objections=()))
    return overruled, replace(work_between(context, order.base, tree), result=result)


def _require_earlier_work(context: Context, record: TaskRecord) -> None:
    tasks = context.ledger.tasks
    for earlier in (tasks[task] for task in tasks.awaited_by(record.task.id)):
        if earlier.history.aside:
            problem = f"`{record.task.id}` comes after `{earlier.task.id}`, whose work is set aside"
            raise TreadleError(f"{problem}: {gist(earlier.history.aside.why)}", "run the loop first, and then approve")


def _work_set_aside(context: Context, record: TaskRecord, target: str, tip: str) -> tuple[Order, Work] | Verdict:
    """All that the task has, as one change to the tip; or the conflict that prevents that."""
    carried = carried_to(context, record, tip)
    if carried and carried.conflicts:
        return Verdict("fail", "conflict", f"other work changed the same lines of {listed(carried.conflicts)}")
    orders, attempt = OrderMaker(context, here=False), context.ledger.attempts.get(record.history.work)
    order = orders.renewed(attempt, record.task, target) if attempt else orders.make(record, target, tip)
    work = work_between(context, tip, carried.tree if carried else tip)
    order = replace(order, base=tip, start=tip, before=(), role="worker", phase="work")
    return order, replace(work, result=context.ledger.attempts.result_of(order.id))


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
    """The change as a task's work, without the task file: the tick is made again on the new tip."""
    objects = context.repo.objects
    tree = objects.edit(commit, {c.path: c.old for c in objects.changes(base, commit) if context.source.owns(c.path)})
    return Work(Call(), Snapshot(objects.scratch_commit(tree, base), tree, changed=tree != objects.tree_of(base)))
