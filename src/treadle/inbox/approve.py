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
from treadle.project.base import find_base
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.stack.dropped import dropped_before, follow_decision, let_go_on
from treadle.stack.earlier_work import carried_to
from treadle.stack.following import take_in
from treadle.text import gist, listed, one_line

_MOST_OVERRULED = 500


def approve(context: Context, task: str, note: str = "") -> None:
    """Held work is checked on the current tip and lands. If it no longer passes, the task goes back to the agent."""
    with landing_lock(context) as queue, ExitStack() as stack:
        slots, record = Slots(context, stack), context.ledger.tasks[task]
        if record.state == "done" and _needs_accepting(context, record):
            _accept(context, record, note)
            return
        if _keep_as_landed(queue, record, note):
            follow_decision(context.ledger, task)
            return
        record = _wanted_after_all(context, context.ledger.tasks[task])
        history = record.history
        require_state(record, "approve", ["needs_human"])
        if not can_be_approved(record):
            fix = WAYS_ON["failed"].format(task=task)
            raise TreadleError(f"`{task}` has no work that passed its checks, so there is nothing to approve", fix)
        if record.reason == "contract":
            _go_on(context, record, note, "it runs whatever lint says", replace(history, lint_overruled=True))
        elif record.reason == "after":
            _go_on_without(queue, record, note, slots)
        elif history.phase == "plan":
            accepted = replace(history.afresh(), phase="work", plan_review=None, lesson="")
            _go_on(context, record, note, "the design goes to the worker", accepted)
            _overrule(context, history.plan_review, note)
        elif record.reason in ("no_change", "taken"):
            _finish(context, record, note, "it was done already")
        elif not context.loop.edit:
            _accept_answer(context, record, note)
        elif _awaits_review(context, record):
            approved = replace(history.afresh(), phase="review", approved=history.work)
            _go_on(context, record, note, "it goes to the reviewer", approved)
        else:
            _land(queue, record, note, slots)
        if record.reason == "review" and history.phase != "plan":  # last, since a refusal overrules nothing
            _overrule(context, history.work_review, note)
        follow_decision(context.ledger, task)


def destination(queue: Queue, record: TaskRecord, slots: Slots) -> tuple[Delivery, str]:
    """Where this task's work goes or went, brought up to date."""
    context, attempt = queue.context, queue.ledger.attempts.get(record.history.work)
    delivery = delivery_for(context, slots, never, here=bool(attempt and attempt.order.here))
    delivery.open(queue, to_work=False)
    if attempt and delivery.here and context.repo.resolve(attempt.order.target):
        return delivery, attempt.order.target
    return delivery, delivery.target(record)


def can_be_taken_back(context: Context, record: TaskRecord) -> bool:
    """Whether a person has set the task aside or sent it back, and it has work that passed its checks."""
    if not _is_as_decided(context, record):
        return False
    has_landed = context.ledger.attempts.landings_of(record.task.id)
    return bool(record.history.aside or has_landed or _dismissed_attempt(context, record))


def _is_as_decided(context: Context, record: TaskRecord) -> bool:
    """Whether a person's skip, reject, retry, redo or undo is the last thing that happened to the task."""
    if record.state not in ("skipped", "pending") or not context.loop.edit:
        return False
    journal, task = context.ledger.journal, record.task.id
    decision = journal.last_decision(task)
    latest = journal.last_among(task, ("started", "skipped", "rejected", "reopened", "undone"))
    return bool(decision and decision.kind in ("skip", "reject", "retry", "redo", "undo") and latest != "started")


def _dismissed_attempt(context: Context, record: TaskRecord) -> str | None:
    """The last attempt that edited, if its work passed its checks."""
    last = next((one for one in reversed(context.ledger.attempts.of_task(record.task.id)) if one.order.edits), None)
    passed = last and last.verdict and last.verdict.kind in ("pass", "hold") and last.step != "retry"
    return last.order.id if last and passed else None


def _keep_as_landed(queue: Queue, record: TaskRecord, note: str) -> bool:
    """Take back a decision on work that is still on the loop's branch, and has no later version. True if so."""
    context, ledger, task = queue.context, queue.ledger, record.task.id
    if not _is_as_decided(context, record) or context.loop.deliver == "pr" or context.works_here:
        return False
    dismissed = _dismissed_attempt(context, record)
    if dismissed and not ledger.attempts.landed_for(dismissed):
        return False
    patches = [patch for patch in take_in(context, find_base(context)).stack.patches if task in patch.units]
    if not patches or patches[-1].undoes or (dismissed and dismissed not in patches[-1].attempts):
        return False
    attempt = ledger.attempts.get(next(iter(patches[-1].attempts), None))
    verdict = (attempt and attempt.verdict) or Verdict("pass")
    with ledger.transaction():
        ledger.journal.decide(task, "approve", record.detail, note)
        ledger.transitions.finish(
            record,
            "approved",
            "its work stands as it landed",
            by="person",
            proof=verdict.proof,
            history=History(work=attempt.order.id if attempt else None),
            detail=verdict.untestable,
            commit=patches[-1].commit,
            unmerged=True,
        )
    return True


def _wanted_after_all(context: Context, record: TaskRecord) -> TaskRecord:
    """Put work back in the inbox that had passed its checks when a person set it aside."""
    if not _is_as_decided(context, record):
        return record
    dismissed = _dismissed_attempt(context, record)
    if not (dismissed or record.history.aside):
        return record
    held = replace(record, state="needs_human", reason="approval", history=replace(record.history, work=dismissed))
    context.ledger.transitions.restore(record, held, "restored", "its work is wanted after all")
    return held


def _awaits_review(context: Context, record: TaskRecord) -> bool:
    """Work that was held, or set aside, before the reviewer had its turn."""
    attempts = context.ledger.attempts.of_task(record.task.id)
    since = list(dropwhile(lambda attempt: attempt.order.id != record.history.work, attempts))
    is_reviewed = any(a.order.role == "reviewer" and a.verdict and a.verdict.kind == "pass" for a in since)
    return bool(context.loop.reviewer and since and not is_reviewed and not record.commit and record.reason != "review")


def _needs_accepting(context: Context, record: TaskRecord) -> bool:
    """Whether done work is unproved, or comes after work that a person has turned down."""
    return bool(record.untestable or (record.commit and dropped_before(context.ledger, record)))


def _accept(context: Context, record: TaskRecord, note: str) -> None:
    with context.ledger.transaction():
        context.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        if record.untestable:
            context.ledger.tasks.accept(record.task.id)
        context.ledger.journal.add("approved", "its work is accepted as it is", record.task.id)


def _go_on_without(queue: Queue, record: TaskRecord, note: str, slots: Slots) -> None:
    """Let a task go on without the work that it comes after. Work that it has already comes back at once."""
    with queue.ledger.transaction():
        queue.ledger.journal.decide(record.task.id, "approve", record.detail, note)
        let_go_on(queue.ledger, record, "it goes on without that work")
    if queue.ledger.tasks[record.task.id].is_resting:
        destination(queue, record, slots)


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
    if why := delivery.tracker.withdrawn(order):
        raise TreadleError(
            f"the work of `{record.task.id}` is no longer wanted: {why}", f"use `treadle reject {record.task.id}`"
        )
    verdict = delivery.land(queue, order, work, None, slots.spare(), note)
    if verdict.kind == "unchanged":
        _finish(context, record, note, "its work is on the branch already")
    elif verdict.kind != "pass":
        _send_back(context, record, note, verdict)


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
    """Without what it does to the task file: the tick is made again on the new tip."""
    objects = context.repo.objects
    tree = objects.edit(commit, {c.path: c.old for c in objects.changes(base, commit) if context.source.owns(c.path)})
    return Work(Call(), Snapshot(objects.scratch_commit(tree, base), tree, changed=tree != objects.tree_of(base)))
