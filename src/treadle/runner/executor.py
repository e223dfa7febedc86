"""Where attempts run: on this machine, unless the loop has an `executor`."""

from collections.abc import Iterator
from contextlib import ExitStack

from treadle.budget import Budget
from treadle.model.attempt import Order
from treadle.remote import require_temporal
from treadle.runner.control import Control
from treadle.runner.worker import Worker
from treadle.steps.context import Context
from treadle.steps.delivery import Delivery
from treadle.steps.recover import recover
from treadle.workspace.slot import Slot


class Executor:
    def __init__(self, context: Context, control: Control) -> None:
        self.context = context
        self.control = control

    def recover(self) -> None:
        """Settle the attempts that an earlier run left open."""
        recover(self.context)

    def still_running(self) -> Iterator[Order]:
        """Those that `recover` left open, because they go on elsewhere. Each is given a worker again."""
        return iter(())

    def worker(self, delivery: Delivery, order: Order, slot: Slot, budget: Budget) -> Worker:
        return Worker(delivery, order, slot, budget, self.control)


def executor_for(context: Context, control: Control, stack: ExitStack, *, here: bool) -> Executor:
    if here or not context.loop.executor:
        return Executor(context, control)
    require_temporal()
    from treadle.runner.coordinator import Coordinator

    return Coordinator(context, control, stack)
