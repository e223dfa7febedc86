"""`ingest`: judging what the caller's agent left."""

from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from treadle import alerts
from treadle.attempt import perform
from treadle.engine.begin import OrderMaker
from treadle.engine.choose import Start
from treadle.engine.deliveries import delivery_for
from treadle.engine.one_task import TaskFlow
from treadle.engine.outstanding import handed_out
from treadle.engine.records import pause, save_work
from treadle.engine.verify_now import verify_now
from treadle.errors import TreadleError
from treadle.model.attempt import Call
from treadle.model.task import TaskRecord
from treadle.process.tool import never
from treadle.project.budget import Budget
from treadle.project.context import Context, Project
from treadle.project.slots import Slots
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
        order = OrderMaker(context, here=True).renewed(out, out.order.task, out.order.target)
        order, work = replace(order, tick=out.order.tick), out.work
        if not work:
            checkout = Checkout(context.pool)
            if said is not None:
                checkout.result_file.unlink(missing_ok=True)
            if said_in and said_in.is_relative_to(checkout.folder) and order.records_files:
                checkout.spare(order, str(said_in.relative_to(checkout.folder)))
            try:
                work = perform.collect(order, Call(said or ""), checkout, context.pool)
            except MovedOn:
                pause(ledger, order, "the checkout has moved on")
                raise
            save_work(context, order, work)
            ledger.runs.add_seconds(out.run, context.clock.now() - out.started)
        slots = Slots(context, stack)
        delivery = delivery_for(context, slots, never, here=True)
        flow = TaskFlow(delivery, Budget(context, out.run))
        flow.conclude(order, work, slots.spare())
        _verify(flow, order.task.id)
        flow.chooser.lister.concluded()
        delivery.tracker.refresh()
    alerts.announce(context, None)
    return context, ledger.tasks[order.task.id]


def _verify(flow: TaskFlow, task: str) -> None:
    """Call the loop's verifier until it has given a result, if it is its turn."""
    while (record := flow.context.ledger.tasks[task]).state == "pending" and record.history.phase == "verify":
        choice = flow.next_order(only=[task])
        if not (isinstance(choice, Start) and choice.order.role == "verifier"):
            return
        verify_now(flow, choice)
