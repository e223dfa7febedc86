"""`ingest`: judging what the caller's agent left."""

from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from treadle import alerts, attempt
from treadle.deliveries import delivery_for
from treadle.errors import TreadleError
from treadle.iterator.outstanding import handed_out
from treadle.model.attempt import Call
from treadle.model.task import TaskRecord
from treadle.process.supervisor import never
from treadle.steps import rounds
from treadle.steps.begin import Orders
from treadle.steps.conclude import conclude, keep, set_aside
from treadle.steps.context import Context, Project
from treadle.steps.slots import Slots
from treadle.workspace.checkout import Checkout, MovedOn


def ingest(
    project: Project, name: str | None, said: str | None, said_in: Path | None = None
) -> tuple[Context, TaskRecord]:
    """Judge what the caller's agent left. `said` is its result or final message, and `said_in` the file of that."""
    if not (out := handed_out(project, name, resumable=True)):
        project.loop_name(name)
        raise TreadleError("no task has been handed out, so there is nothing to take in", "run `treadle next` first")
    # The loop as it was when the prompt was printed: the agent may have changed the file since.
    context = Context(project, out.order.loop)
    ledger = context.ledger
    with project.lock(context.loop.name, "ingest"), ExitStack() as stack:
        out = ledger.attempts[out.order.id]
        if out.ended:
            raise TreadleError(f"`{out.order.task.id}` has just been taken in", "run `treadle next`")
        order = Orders(context, here=True).renewed(out, out.order.task, out.order.target)
        order, work = replace(order, tick=out.order.tick), out.work
        if not work:
            checkout = Checkout(context.site)
            if said is not None:
                checkout.result_file.unlink(missing_ok=True)
            if said_in and said_in.is_relative_to(checkout.folder) and order.records_files:
                checkout.spare(order, str(said_in.relative_to(checkout.folder)))
            try:
                work = attempt.collect(order, Call(said or ""), checkout, context.site)
            except MovedOn:
                set_aside(ledger, order, "the checkout has moved on")
                raise
            keep(context, order, work)
            ledger.runs.add_seconds(out.run, context.clock.now() - out.started)
        slots = Slots(context, stack)
        delivery = delivery_for(context, slots, never, here=True)
        conclude(delivery, order, work, slots.spare())
        rounds.concluded(context, order.task.id)
        delivery.tracker.lap()
    alerts.announce(context, None)
    return context, ledger.tasks[order.task.id]
