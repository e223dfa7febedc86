"""The loop itself."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from msgspec.structs import replace

from treadle import alerts
from treadle.budget import Budget
from treadle.config.values import duration_text
from treadle.errors import Halted, TreadleError
from treadle.ledger.tasks import Overtaken
from treadle.model.attempt import Order, Work
from treadle.model.task import TaskRecord
from treadle.runner.executor import Executor
from treadle.runner.roster import Roster
from treadle.runner.worker import Worker
from treadle.steps import rounds
from treadle.steps.begin import Orders, begin, resume
from treadle.steps.choose import Chooser
from treadle.steps.delivery import Delivery
from treadle.steps.ending import standing
from treadle.steps.prune import prune
from treadle.steps.sync import sync
from treadle.steps.vet import Vetter

_LOOK_AGAIN = 1.0  # how often an idle worker looks for tasks that a person has added or answered
_PRUNE_EVERY = 200


class Dispatcher:
    """Hands tasks to workers until none can start. Only its own thread chooses."""

    def __init__(self, delivery: Delivery, executor: Executor, budget: Budget) -> None:
        context, control = delivery.context, executor.control
        self.workers: dict[Future[Work], Worker] = {}
        self._context = context
        self._delivery = delivery
        self._executor = executor
        self._orders = Orders(context, here=delivery.here)
        self._budget = budget
        self._control = control
        self._slots = delivery.slots
        self._chooser = Chooser(context, control.halted)
        self._vetter = Vetter(context, control.halted)
        self._rounds = rounds.Rounds(delivery)
        self._roster = Roster(context.loop, context.clock)
        self._only: str | None = None
        self._once = False
        self._unreadable: TreadleError | None = None
        self._breakdowns: set[str] = set()
        self._collected = 0

    def run(self, *, once: bool = False, only: str | None = None) -> str:
        """Returns why it ended."""
        self._once, self._only = once, only
        width = 1 if once or self._delivery.here else self._context.loop.parallel
        running = list(self._executor.still_running())
        with ThreadPoolExecutor(max(width, len(running))) as threads:
            for order in running:
                worker = self._executor.worker(self._delivery, order, self._slots.take(), self._budget)
                self.workers[threads.submit(worker.run)] = worker
            while True:
                blocked = None
                while len(self.workers) < width and not blocked and not self._control.stopped:
                    blocked = self._guarded(lambda: self._start_next(threads))
                if not self.workers:
                    return self._control.stopped or self._why_idle(blocked)
                for future in wait(self.workers, _LOOK_AGAIN, FIRST_COMPLETED).done:
                    self._guarded(lambda: self._collect(future))  # noqa: B023

    def _start_next(self, threads: ThreadPoolExecutor) -> str | None:
        """Start an attempt, or settle a task without one. Otherwise, say what is in the way."""
        context, delivery = self._context, self._delivery
        self._control.poll(self._budget.run)
        self._read_tasks()
        delivery.lap()
        self._rounds.lap()
        delivery.tracker.lap()
        under_way = [worker.order.task for worker in self.workers.values()]
        record = next(self._chooser.candidates(under_way, self._only, delivery.first()), None)
        if not record or self._control.stopped:
            idle = not (self.workers or self._only or self._control.stopped)
            return None if idle and self._rounds.another() else "no task"
        work: Work | None = None
        if record.history.unjudged:
            earlier = resume(context, record)
            order, work = self._orders.renewed(earlier, record.task, delivery.target(record)), earlier.work
        elif isinstance(made := self._order_for(record), Order):
            order = made
        else:
            return made
        worker = self._executor.worker(delivery, order, self._slots.spare(), self._budget)
        if not work:
            begin(context, record, order, self._budget.run, worker.where)
        self._slots.take()
        self._only = record.task.id if self._once else self._only
        self.workers[threads.submit(worker.run, work)] = worker
        return None

    def _order_for(self, record: TaskRecord) -> Order | str | None:
        """An order; or the limit that forbids one; or None where the choice is to be made again."""
        delivery = self._delivery
        if delivery.settles(record):
            return None
        if limit := self._budget.bars(record.task.id) or delivery.bars(record):
            return limit
        base = delivery.base(record)
        if self._vetter.settles(record, base, self._slots.spare):
            return None
        order = self._orders.make(record, delivery.target(record), base)
        assert order.agent
        if not (agent := self._roster.pick(order.agent)):
            return "wait" if self.workers else self._wait_until(self._roster.free_at(order.agent))
        return replace(order, agent=agent, budget_usd=self._budget.dollars_left())

    def _collect(self, future: Future[Work]) -> None:
        worker = self.workers.pop(future)
        self._slots.give_back(worker.slot)
        self._chooser.forget_conditions()
        order, work = worker.order, future.result()
        rounds.concluded(self._context, order.task.id)
        alerts.announce(self._context, None)
        trouble = work.call.trouble
        if trouble and trouble.kind == "setup":
            raise TreadleError(trouble.message, trouble.fix)
        if order.agent:
            self._roster.report(order.agent, trouble)
        if error := self._budget.unmeasurable(work):
            raise error
        # An agent that hangs, or breaks down, on one task after another is itself at fault.
        hung = work.call.ending in ("timeout", "idle") and not (work.snapshot and work.snapshot.changed)
        self._breakdowns = (
            self._breakdowns | {order.task.id} if hung or (work.call.error and work.call.ending == "exit") else set()
        )
        if len(self._breakdowns) >= max(2, self._context.loop.limits.failures - 1):
            self._control.stop("failures")
        self._collected += 1
        if self._collected % _PRUNE_EVERY == 0:
            prune(self._context)

    def _wait_until(self, time: float) -> str | None:
        clock, control = self._context.clock, self._control
        seconds = max(0.0, time - clock.now())
        journal = self._context.ledger.journal
        if not self._roster.may_wait(seconds):
            journal.add(
                "limited", f"no agent can be called for {duration_text(seconds)}, which is beyond `limits.wait`"
            )
            return "wait"
        journal.add("waiting", f"{duration_text(seconds)} until the agent can be called again; this uses no attempt")
        control.waiting_until = time
        while not control.stopped and (left := time - clock.now()) > 0:
            clock.sleep(min(left, 0.2))
        control.waiting_until = None
        return None

    def _read_tasks(self) -> None:
        """A file that is broken for a moment, while someone edits it, does not end the run."""
        journal = self._context.ledger.journal
        try:
            for warning in sync(self._context, to_run=True):
                journal.add("warning", warning)
            self._unreadable = None
        except TreadleError as error:
            if str(error) != str(self._unreadable):
                journal.add("warning", f"going on with the tasks as last read, because of {error}")
            self._unreadable = error

    def _why_idle(self, blocked: str | None) -> str:
        ledger = self._context.ledger
        if blocked and blocked != "no task":
            return blocked
        if self._unreadable:
            self._control.fail(self._unreadable)
            return "error"
        if not self._only:
            return standing(ledger)
        if any(ledger.tasks.ready(self._only)):
            return "waiting"
        if ledger.tasks[self._only].state in ("done", "in_review"):
            return "once" if self._once else "done"
        return "needs_human"

    def _guarded(self, action: Callable[[], str | None]) -> str | None:
        """An error ends the run, but only once the other workers have finished."""
        try:
            return action()
        except Overtaken:
            return None  # the choice is made again
        except Halted:
            return "halted"
        except Exception as error:
            self._control.fail(error)
            return "error"
