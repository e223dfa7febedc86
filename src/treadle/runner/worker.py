"""One attempt from its order to its end, on a thread of its own."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from treadle import attempt
from treadle.budget import Budget
from treadle.model.attempt import Order, Usage, Work
from treadle.runner.control import Control
from treadle.steps.conclude import conclude, keep
from treadle.steps.delivery import Delivery
from treadle.steps.recover import salvage_from
from treadle.text import listed, one_line
from treadle.workspace import Place, watch
from treadle.workspace.checkout import Checkout
from treadle.workspace.prepare import prepare
from treadle.workspace.slot import Slot

_BUDGET_POLL = 0.1


class Worker:
    """Also the call's Watcher."""

    def __init__(self, delivery: Delivery, order: Order, slot: Slot, budget: Budget, control: Control) -> None:
        context = delivery.context
        self.order = order
        self.slot = slot
        self.place: Place = Checkout(context.site) if order.here else slot
        self.where = str(self.place.folder)
        self.activity = "preparing the workspace"
        self.started = time.monotonic()
        self._context = context
        self._delivery = delivery
        self._budget = budget
        self._control = control
        self._budget_asked = 0.0

    def run(self, work: Work | None = None) -> Work:
        """`work` is what an earlier run's call left, if this attempt is resumed."""
        context, order = self._context, self.order
        if not work:
            try:
                work = self._call()
                keep(context, order, work)
            except BaseException:
                salvage_from(context, order, self.place, "the call was cut short")
                raise
            self.place.let_go()
        self.activity = "running the checks"
        conclude(self._delivery, order, work, self.slot)
        return work

    def doing(self, activity: str) -> None:
        self.activity = one_line(self._context.site.mask.text(activity[:1000])) or self.activity

    def spent(self, usage: Usage) -> None:
        self._context.ledger.attempts.charge(self.order.id, usage)

    def should_stop(self) -> bool:
        if self._control.halted():
            return True
        if time.monotonic() - self._budget_asked < _BUDGET_POLL:
            return False
        self._budget_asked = time.monotonic()
        return self._budget.spent() is not None

    def _call(self) -> Work:
        order, site = self.order, self._context.site
        prompt = prepare(order, self.place, site, self._control.halted)
        self.activity = f"the {order.role} is at work"
        with self._reporting_changes():
            call = attempt.call(order, prompt, self.place, self.slot, self)
        self.spent(call.usage)
        if call.error and self._budget.spent():  # a client that was given the budget has stopped itself
            call = replace(call, ending="halted")
        return attempt.collect(order, call, self.place, site)

    @contextmanager
    def _reporting_changes(self) -> Iterator[None]:
        context = self._context
        confined = context.site.sandbox.program and not (self.order.agent and self.order.agent.herdr)
        if confined or (self.order.here and self.order.edits):
            yield
            return
        before = watch.fingerprint(context.repo, list(context.site.copy))
        yield
        if changed := watch.differences(before, watch.fingerprint(context.repo, list(context.site.copy))):
            text = f"your checkout changed during the call: {listed(changed)}. If that was not you, it was the agent"
            context.ledger.journal.add("warning", text, self.order.task.id)
