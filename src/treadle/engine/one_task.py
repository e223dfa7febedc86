"""The way of one task: choose, brief, attempt, decide, land. `run`, `next`, `ingest` and the previews all take it."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from treadle.delivery import baseline, checkout_edits
from treadle.delivery.kinds import Delivery
from treadle.engine import records
from treadle.engine.able_to_fail import require_able_to_fail
from treadle.engine.begin import OrderMaker, resume
from treadle.engine.briefing import overruled
from treadle.engine.choose import Blocked, Chooser, Resume, Settled, Start
from treadle.engine.numbers import with_numbers
from treadle.engine.vet import Vetter
from treadle.model.attempt import Order, Outcome, Work
from treadle.model.task import Task
from treadle.project.budget import Budget
from treadle.workspace import Place
from treadle.workspace.prepare import prepare

if TYPE_CHECKING:  # `next` only chooses and briefs, so the agents and the gates are loaded where they are used
    from treadle.agents.base import Watcher
    from treadle.workspace.slot import Slot


class TaskFlow:
    def __init__(
        self, delivery: Delivery, budget: Budget, stopping: Callable[[], bool] = lambda: False, *, calls: bool = False
    ) -> None:
        """Get ready to work on tasks. `calls`: Treadle calls the agents itself, as `run` does and `next` does not."""
        self.context, self.delivery, self.budget = delivery.context, delivery, budget
        self.chooser = Chooser(delivery, stopping)
        self.orders = OrderMaker(self.context, here=delivery.here, calls=calls)
        self._vetter = Vetter(self.context, delivery.halt, budget if calls else None, previewing=delivery.previewing)

    def next_order(self, beside: Collection[Task] = (), only: Sequence[str] = ()) -> Start | Resume | Settled | Blocked:
        """Choose and brief, on the one thread that chooses. `beside` are the tasks under way."""
        delivery, record = self.delivery, self.chooser.choose(beside, only)
        if isinstance(record, Settled | Blocked):
            return record
        if record.history.unjudged:  # its call was paid for, and only the gates are left
            earlier, work = resume(self.context, record)
            return Resume(self.orders.resumed(earlier, record, delivery.target(record)), work)
        if delivery.finds_delivered(record):
            return Settled()
        if limit := self.budget.blocking_limit(record.task.id) or delivery.blocking_limit(record):
            return Blocked(limit)
        base = delivery.base(record)
        if self._vetter.settle_without_call(record, base, delivery.slots.spare):
            return Settled()
        order = self.orders.make(record, delivery.target(record), base)
        if not delivery.previewing:
            require_able_to_fail(self.context, order, delivery.slots.spare, delivery.halt)
        order = with_numbers(self.context, order, None if delivery.previewing else delivery.slots.spare, delivery.halt)
        if order.in_checkout and order.resets and not delivery.previewing:
            delivery.slots.spare().reset_for(order, delivery.halt)
        return Start(record, order)

    def attempt(self, order: Order, place: Place, slot: "Slot", watcher: "Watcher") -> Work:
        """Call the agent. Its work is saved before anything else, because it is what cost money."""
        from treadle.attempt.perform import run_agent

        prompt = prepare(order, place, self.context.pool, self.delivery.halt)
        warn = partial(self.context.ledger.journal.add, "warning", task=order.task.id)
        self.delivery.checkpoint(before_a_call=True)
        work = self.budget.as_halted(run_agent(order, prompt, place, slot, watcher, warn))
        records.save_work(self.context, order, work)
        place.release()
        self.delivery.checkpoint(before_a_call=False)
        return work

    def conclude(self, order: Order, work: Work, slot: "Slot", judged: Outcome | None = None) -> None:
        """Judge saved work, decide, and land or record it. `judged` is the outcome of gates that ran elsewhere."""
        from treadle.decide import decide
        from treadle.engine.landing import Landing

        context = self.context
        history = context.ledger.tasks[order.task.id].history
        with records.resumable(context.ledger, order), ExitStack() as turn:
            landing = Landing(self.delivery, slot, turn)
            outcome = judged or landing.judge(order, work)  # the gates
            baseline.name_flakes(context.ledger, outcome.verdict.checks if outcome.verdict else (), order.task.id)
            step = decide(history, order, outcome, overruled(context))
            if order.role == "verifier" and step.kind == "advance":
                step = landing.after_verifier(order, outcome, step.history)
            if step.kind == "land":
                step = landing.land(order, outcome, step)
        if step.kind != "land":
            records.record_step(context, order, outcome, step)
        checkout_edits.move_stale_edits(context)
