"""Calling a named verifier under `next` and `ingest`, which call no other agent."""

from msgspec.structs import replace

from treadle.agents import agent_for
from treadle.engine.begin import begin
from treadle.engine.choose import Start
from treadle.engine.control import StopControl
from treadle.engine.one_task import TaskFlow
from treadle.engine.worker import Worker
from treadle.errors import TreadleError
from treadle.model.attempt import Trouble


def verify_now(flow: TaskFlow, choice: Start) -> None:
    """Do the verifier's attempt, and whatever follows from it with no further call."""
    context, order = flow.context, replace(choice.order, budget_usd=flow.budget.dollars_left())
    assert order.agent
    if trouble := agent_for(order.agent).problem(context.repo.root):
        raise _cannot_be_called(trouble)
    control = StopControl(context.ledger)
    worker = Worker(flow, order, flow.delivery.slots.spare(), control)
    begin(context, choice.record, order, flow.budget.run, worker.where)
    with control.watching(flow.budget.run, lambda: None):
        call = worker.run().call
    if call.trouble:
        raise _cannot_be_called(call.trouble)
    if control.stopped == "interrupted":
        raise KeyboardInterrupt


def _cannot_be_called(trouble: Trouble) -> TreadleError:
    fix = "; ".join(filter(None, (trouble.fix, "the work is kept, and `treadle next` tries again")))
    return TreadleError(f"the verifier cannot be called: {trouble.message}", fix)
