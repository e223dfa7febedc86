"""One attempt from its order to its end, on a thread of its own."""

import time

from treadle.agents.base import Watcher
from treadle.engine.control import StopControl
from treadle.engine.one_task import TaskFlow
from treadle.engine.recover import salvage_from
from treadle.model.attempt import Order, Usage, Window, Work
from treadle.project.quota import Quota
from treadle.text import one_line
from treadle.workspace import Place
from treadle.workspace.checkout import Checkout
from treadle.workspace.slot import Slot

_BUDGET_POLL = 0.1


class Worker(Watcher):
    """Runs one attempt on a thread, and records its activity and spending."""

    def __init__(self, flow: TaskFlow, order: Order, slot: Slot, control: StopControl) -> None:
        self.order = order
        self.slot = slot
        self.place: Place = Checkout(flow.context.pool) if order.in_checkout else slot
        self.where = str(self.place.folder)
        self.activity = "preparing the workspace"
        self.started = time.monotonic()
        self._flow, self._context, self._budget = flow, flow.context, flow.budget
        self._control = control
        self._budget_asked = 0.0
        self.is_resumed = False

    def run(self, work: Work | None = None) -> Work:
        """Do one attempt. `work` is what an earlier run's call left, if this attempt is resumed."""
        self.is_resumed = work is not None
        try:
            work = work or self._flow.attempt(self.order, self.place, self.slot, self)
        except BaseException:
            salvage_from(self._context, self.order, self.place, "the call was cut short")
            raise
        self.activity = "running the checks"
        self._flow.conclude(self.order, work, self.slot)
        return work

    def doing(self, activity: str) -> None:
        self.activity = one_line(self._context.pool.mask.text(activity[:1000])) or self.activity

    def spent(self, usage: Usage) -> None:
        self._context.ledger.attempts.charge(self.order.id, usage)

    def filled(self, windows: tuple[Window, ...]) -> None:
        assert self.order.agent
        Quota(self._context).note(self.order.agent, windows)

    def should_stop(self) -> bool:
        if self._control.halted():
            return True
        if time.monotonic() - self._budget_asked < _BUDGET_POLL:
            return False
        self._budget_asked = time.monotonic()
        if isinstance(self.place, Checkout):
            self.place.note_life(self.order)
        return self._budget.spent() is not None
