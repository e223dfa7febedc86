"""One run from its first look at the loop to its last word."""

from collections.abc import Callable
from contextlib import ExitStack

from treadle import alerts
from treadle.budget import Budget
from treadle.deliveries import delivery_for
from treadle.errors import Halted, TreadleError
from treadle.runner.control import Control
from treadle.runner.executor import executor_for
from treadle.runner.loop import Dispatcher
from treadle.runner.worker import Worker
from treadle.steps import here as checkout
from treadle.steps.context import Context
from treadle.steps.ending import standing
from treadle.steps.opening import open_run, require_agents
from treadle.steps.prune import prune
from treadle.steps.slots import Slots
from treadle.steps.sync import sync


class Runner:
    def __init__(self, context: Context, *, once: bool = False, here: bool = False, only: str | None = None) -> None:
        """Refuses a loop that cannot run, before anything is changed."""
        context.repo.require_usable()
        require_agents(context, here=here)
        alerts.require_valid(context.loop)
        self.protection = context.site.sandbox.describe(here=here)
        if context.loop.agent and context.loop.agent.herdr:
            self.protection = (
                "herdr's agent is outside any sandbox: the gates hold, and a change to your checkout is reported"
            )
        if (executor := context.loop.executor) and not here:
            self.protection = f"attempts go to the workers of {executor.temporal}, queue {executor.queue}"
        self._warnings = sync(context, to_run=True)
        self.context = context
        self.control = Control(context.ledger)
        self.run_id = 0
        self._once, self._here, self._only = once, here, only
        self._dispatcher: Dispatcher | None = None

    @property
    def workers(self) -> list[Worker]:
        return list(self._dispatcher.workers.copy().values()) if self._dispatcher else []

    def run(self, on_pulse: Callable[[], None] = lambda: None) -> str:
        """Returns why the run ended, or raises the error that ended it."""
        context, ledger, control = self.context, self.context.ledger, self.control
        with context.project.lock(context.loop.name, "run"), ExitStack() as stack:
            self._refuse_open_prompt()
            self.run_id = open_run(context, "run").id
            alerts.run_started(context)
            for warning in self._warnings:
                ledger.journal.add("warning", warning)
            with control.watching(self.run_id, on_pulse):
                try:
                    control.stop(self._work(stack))
                except Halted:
                    pass
                except Exception as error:
                    control.fail(error)
            stopped = "error" if control.error else control.stopped or "interrupted"
            with ledger.transaction():
                ledger.runs.end(self.run_id, stopped)
                ledger.journal.add("stopped", f"error: {control.error}" if control.error else stopped)
        alerts.announce(context, stopped)
        if control.error:
            raise control.error
        prune(context)
        return stopped

    def _work(self, stack: ExitStack) -> str:
        context, control = self.context, self.control
        executor = executor_for(context, control, stack, here=self._here)
        executor.recover()
        checkout.tidy(context)
        delivery = delivery_for(context, Slots(context, stack), control.halted, here=self._here)
        delivery.tracker.lap()
        with context.queue.turn():
            delivery.open()
        budget = Budget(context.ledger, context.loop, self.run_id, context.clock.now)
        self._dispatcher = Dispatcher(delivery, executor, budget)
        stopped = self._dispatcher.run(once=self._once, only=self._only)
        if stopped in ("error", "interrupted"):
            return stopped
        delivered = delivery.close()
        delivery.tracker.lap()
        if delivered:
            return standing(context.ledger) if stopped == "needs_human" and not (self._once or self._only) else stopped
        control.stopped = None
        return "needs_human"

    def _refuse_open_prompt(self) -> None:
        for attempt in (out for out in self.context.ledger.attempts.open() if out.awaits_ingest):
            task = attempt.order.task.id
            fix = f"finish it with `treadle ingest`, or drop it with `treadle retry {task}`"
            raise TreadleError(f"`treadle next` has handed out `{task}`, and its work has not come back", fix)
