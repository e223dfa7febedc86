"""Taking back a skip, a reject, a retry, a redo or an undo, which `approve` does."""

from msgspec.structs import replace

from treadle.delivery.queue import Queue
from treadle.model.attempt import Verdict
from treadle.model.task import History, TaskRecord
from treadle.project.base import find_base
from treadle.project.context import Context
from treadle.stack.following import take_in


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


def keep_as_landed(queue: Queue, record: TaskRecord, note: str) -> bool:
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


def wanted_after_all(context: Context, record: TaskRecord) -> TaskRecord:
    """Put work back in the inbox that had passed its checks when a person set it aside."""
    if not _is_as_decided(context, record):
        return record
    dismissed = _dismissed_attempt(context, record)
    if not (dismissed or record.history.aside):
        return record
    held = replace(record, state="needs_human", reason="approval", history=replace(record.history, work=dismissed))
    context.ledger.transitions.restore(record, held, "restored", "its work is wanted after all")
    return held
