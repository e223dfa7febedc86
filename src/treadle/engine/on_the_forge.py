"""Decisions that are taken on the forge, where nobody types a command."""

from contextlib import AbstractContextManager, nullcontext

from msgspec.structs import replace

from treadle.delivery.kinds import Delivery
from treadle.engine.approve import approve, offer_as_draft
from treadle.errors import Halted, TreadleError
from treadle.forges.base import ForgeError, Refused
from treadle.ledger.facts import Fact
from treadle.model.task import TaskRecord
from treadle.process.tool import never
from treadle.project.context import Context
from treadle.pulls.carrier import Carrier
from treadle.pulls.context import PullContext, is_a_job
from treadle.pulls.memory import PullRecords, Stop


def take_over_from_the_last_job(context: Context) -> list[str]:
    if not is_a_job():
        return []
    with context.project.lock(context.loop.name, "run"):
        return Carrier(PullContext(context, never)).take_over()


def saving_for_the_next_job(context: Context) -> AbstractContextManager[None]:
    pulls = PullContext(context, never)
    return Carrier(pulls).saving() if pulls.is_carried else nullcontext()


def carry_out(delivery: Delivery) -> bool:
    """Approve one task that a maintainer has approved, or make one draft. True if there was one."""
    context, memory = delivery.context, PullRecords(delivery.context.ledger)
    for task, stop in memory.stops(Fact.APPROVALS).items():
        record = context.ledger.tasks.get(task)
        if record and (record.state, stop.reason) == ("pending", "contract"):
            continue  # until lint has held it again
        if record and stop.is_of(record):
            memory.note_stop(Fact.DRAFTING, task, None)
            _approve(context, record, as_draft=False)
        memory.note_stop(Fact.APPROVALS, task, None)
        return True
    for record in delivery.to_draft():
        stop = Stop(record.reason, record.history.work, record.detail)
        memory.note_stop(Fact.DRAFTING, record.task.id, stop)
        _approve(context, record, as_draft=True)
        if stop.is_of(context.ledger.tasks[record.task.id]):
            memory.note_stop(Fact.DRAFTING, record.task.id, replace(stop, is_given_up=True))
        return True
    return False


def _approve(context: Context, record: TaskRecord, *, as_draft: bool) -> None:
    """An outage ends the run, and the next one tries again. Any other refusal is the task's to show."""
    tasks, transitions = context.ledger.tasks, context.ledger.transitions
    try:
        (offer_as_draft if as_draft else approve)(context, record.task.id)
    except (ForgeError, Halted):
        raise
    except Refused as refusal:  # the proposal is kept, and each run offers it again
        transitions.ask(tasks[record.task.id], "refused", refusal.message)
    except TreadleError as error:
        if (now := tasks[record.task.id]).state == "needs_human":
            lead = "it could not be made a draft" if as_draft else "it could not be approved"
            transitions.ask(now, now.reason, f"{lead}: {error.message}\n{now.detail}", commit=now.commit)
