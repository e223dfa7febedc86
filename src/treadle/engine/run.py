"""One run from its first look at the loop to its last word."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial

from treadle import alerts
from treadle.backlog.sync import sync
from treadle.delivery import checkout_edits
from treadle.delivery.queue import landing_lock
from treadle.engine.control import StopControl
from treadle.engine.deliveries import delivery_for
from treadle.engine.dispatcher import Dispatcher, NewWorker
from treadle.engine.opening import open_run, require_agents
from treadle.engine.prune import prune
from treadle.engine.recover import recover
from treadle.engine.worker import Worker
from treadle.errors import Halted, TreadleError
from treadle.model import stops
from treadle.model.attempt import Order
from treadle.process import own_code
from treadle.process.sandbox import Sandbox
from treadle.project.base import find_base
from treadle.project.budget import Budget
from treadle.project.context import Context
from treadle.project.quota import Quota
from treadle.project.slots import Slots
from treadle.remote import require_temporal
from treadle.text import one_line


class Runner:
    def __init__(self, context: Context, *, once: bool = False, here: bool = False, only: Sequence[str] = ()) -> None:
        """Refuses a loop that cannot run, before anything is changed."""
        own_code.remember()
        context.repo.require_usable()
        context.here = here
        require_agents(context, here=here)
        alerts.require_valid(context.loop)
        self.protection = context.pool.sandbox.describe(here=here)
        if context.loop.agent and context.loop.agent.herdr:
            self.protection = Sandbox(None, "herdr's agent runs outside any").describe()
        if (executor := context.loop.executor) and not here:
            self.protection = f"attempts go to the workers of {executor.temporal}, queue {executor.queue}"
        self.warnings = Quota(context).warnings()
        self._proposes = context.loop.edit and context.loop.deliver == "pr" and not here
        if self._proposes:
            from treadle.engine.on_the_forge import take_over_from_the_last_job

            self.warnings += take_over_from_the_last_job(context)
        self.warnings += sync(context, to_run=True)
        self.context = context
        self.control = StopControl(context.ledger)
        self.run_id = 0
        self._once, self._here, self._only = once, here, only
        self._dispatcher: Dispatcher | None = None

    @property
    def building_on(self) -> str:
        """Words for a base that is not the branch which the person is on."""
        context = self.context
        if self._here or context.loop.deliver == "pr":
            return ""
        base = find_base(context)
        name = base.commit[:10] if base.name == base.commit else base.name
        if context.repo.head_ref() == base.ref:
            return ""
        files = (
            [context.repo.objects.item(commit, context.loop.file) for commit in (base.commit, "HEAD")]
            if context.loop.file
            else []
        )
        differs = files and files[0] and files[0] != files[1]
        return f", building on {name}" + (
            f". Its {context.loop.file} differs from this one, which is used" if differs else ""
        )

    @property
    def verifying(self) -> str:
        """Say who checks the worker. A loop that only reads has nothing to verify."""
        loop = self.context.loop
        if verifier := loop.verifier_for(loop.prove is not False, calls_agents=True):
            is_certain = loop.verifier or loop.prove
            return f"verifier: {one_line(verifier.label, 100)}{'' if is_certain else ', for work that needs proof'}"
        return "no verifier: no second agent tries the work, unless `verifier` names one" if loop.edit else ""

    @property
    def workers(self) -> list[Worker]:
        return list(self._dispatcher.workers.copy().values()) if self._dispatcher else []

    def run(self, on_pulse: Callable[[], None] = lambda: None) -> str:
        """Work until the run ends, and say why it did. Raises the error that ended it."""
        if not self._proposes:
            return self._run(on_pulse)
        from treadle.engine.on_the_forge import saving_for_the_next_job

        with saving_for_the_next_job(self.context):
            return self._run(on_pulse)

    def _run(self, on_pulse: Callable[[], None]) -> str:
        context, ledger, control = self.context, self.context.ledger, self.control

        def pulse() -> None:
            context.project.note_pulse(context.loop.name)
            on_pulse()

        with context.project.lock(context.loop.name, "run"), ExitStack() as stack:
            self._refuse_open_prompt()
            self.run_id = open_run(context, "run").id
            alerts.run_started(context)
            for warning in self.warnings:
                ledger.journal.add("warning", warning)
            with alerts.ping.renewing(context), control.watching(self.run_id, pulse):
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
        new_worker: NewWorker = partial(Worker, control=control)
        running: Iterable[Order] = ()
        if context.loop.executor and not self._here:
            require_temporal()
            from treadle.engine.coordinator import Coordinator

            coordinator = Coordinator(context, control, stack)
            coordinator.recover()
            new_worker, running = coordinator.worker, coordinator.still_running()
        else:
            recover(context)
        checkout_edits.move_stale_edits(context)
        delivery = delivery_for(context, Slots(context, stack), control.halted, here=self._here)
        delivery.tracker.refresh()
        with landing_lock(context) as queue:
            delivery.open(queue)
        budget = Budget(context, self.run_id)
        self._dispatcher = Dispatcher(delivery, new_worker, budget, control)
        stopped = self._dispatcher.run(list(running), once=self._once, only=self._only)
        if stopped in ("error", "interrupted"):
            with suppress(TreadleError, Halted):  # the forge may be what failed
                delivery.tracker.refresh()
            return stopped
        delivered = delivery.close()
        delivery.tracker.refresh()
        if not delivered:
            control.stopped = None
            return "needs_human"
        merged_since = stopped == "needs_human" and not (self._once or self._only)  # closing may finish tasks
        return stops.when_idle(context.ledger.tasks.counts()) if merged_since else stopped

    def _refuse_open_prompt(self) -> None:
        for attempt in (out for out in self.context.ledger.attempts.open() if out.awaits_ingest):
            task = attempt.order.task.id
            fix = f"finish it with `treadle ingest`, or drop it with `treadle retry {task}`"
            raise TreadleError(f"`treadle next` has handed out `{task}`, and its work has not come back", fix)
