"""Approving: a design, held work, a task that was done already, or one that lint held back."""

from contextlib import ExitStack
from itertools import dropwhile

from msgspec.structs import replace

from treadle.backlog import answers
from treadle.delivery.queue import Queue, landing_lock
from treadle.engine.briefing import overruled
from treadle.engine.held_work import destination, finish_as_judged, land_held_work
from treadle.engine.take_back import keep_as_landed, wanted_after_all
from treadle.errors import TreadleError
from treadle.ledger.facts import Fact
from treadle.model.reasons import can_be_approved
from treadle.model.task import History, TaskRecord
from treadle.model.ways_on import WAYS_ON, require_state
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.stack.dropped import dropped_before, follow_decision, let_go_on
from treadle.text import one_line

_MOST_OVERRULED = 500


def approve(context: Context, task: str, note: str = "") -> None:
    """Held work is checked on the current tip and lands. If it no longer passes, the task goes back to the agent."""
    with landing_lock(context) as queue, ExitStack() as stack:
        slots, record = Slots(context, stack), context.ledger.tasks[task]
        if record.state == "done" and _needs_accepting(context, record):
            _accept(context, record, note)
            return
        if keep_as_landed(queue, record, note):
            follow_decision(context.ledger, task)
            return
        record = wanted_after_all(context, context.ledger.tasks[task])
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
            finish_as_judged(context, record, note, "it was done already")
        elif record.disputes_objection:
            land_held_work(queue, record, note, slots)
        elif not context.loop.edit:
            _accept_answer(context, record, note)
        elif _awaits_review(context, record):
            approved = replace(history.afresh(), phase="review", approved=history.work)
            _go_on(context, record, note, "it goes to the reviewer", approved)
        else:
            land_held_work(queue, record, note, slots)
        if record.reason == "review" and history.phase != "plan":  # last, since a refusal overrules nothing
            _overrule(context, history.work_review, note)
        follow_decision(context.ledger, task)


def offer_as_draft(context: Context, task: str) -> None:
    """Take held work the way of an approval, without the decision. Its delivery knows that it is to be a draft."""
    with landing_lock(context) as queue, ExitStack() as stack:
        record = context.ledger.tasks[task]
        if _awaits_review(context, record):
            history = replace(record.history, phase="review", approved=record.history.work)
            context.ledger.transitions.requeue(
                record, "passed", "it goes to the reviewer, and then to a draft", history
            )
        else:
            land_held_work(queue, record, "", Slots(context, stack), as_draft=True)


def _awaits_review(context: Context, record: TaskRecord) -> bool:
    """Whether the work was held, or set aside, before the reviewer had its turn."""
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


def _accept_answer(context: Context, record: TaskRecord, note: str) -> None:
    attempt = context.ledger.attempts.get(record.history.work)
    with context.ledger.transaction():
        finish_as_judged(context, record, note, "its answer stands")
        if attempt and attempt.work and attempt.work.result:
            answers.accept(context, attempt.order, attempt.work.result)


def _overrule(context: Context, review: str | None, note: str) -> None:
    """These points stop no task of this loop again."""
    if result := context.ledger.attempts.result_of(review):
        why = f"\n(because: {one_line(note)})" if note else ""
        points = {f.point: f"{f.place} {one_line(f.message, 300)}{why}".strip() for f in result.findings}
        context.ledger.facts.set(Fact.OVERRULED, dict(list((overruled(context) | points).items())[-_MOST_OVERRULED:]))
