"""The loop of a run: it keeps the workers busy, each on the way of one task."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from msgspec.structs import replace

from treadle import alerts
from treadle.backlog.reporting import report_changes
from treadle.backlog.sync import sync
from treadle.config.values import duration_text
from treadle.delivery.kinds import Delivery
from treadle.engine.begin import begin
from treadle.engine.choose import Blocked, Resume, Settled, Start
from treadle.engine.control import StopControl
from treadle.engine.one_task import TaskFlow
from treadle.engine.prune import prune
from treadle.engine.roster import AgentRoster
from treadle.engine.seats import Seats
from treadle.engine.worker import Worker
from treadle.errors import Halted, TreadleError
from treadle.ledger.transitions import Overtaken
from treadle.model import stops
from treadle.model.attempt import Order, Work
from treadle.model.loop import AgentSpec
from treadle.project.budget import Budget
from treadle.workspace.slot import Slot

NewWorker = Callable[[TaskFlow, Order, Slot], Worker]
_LOOK_AGAIN = 1.0  # how often an idle worker looks for tasks that a person has added or answered
_PRUNE_EVERY = 200
_NO_TASK = "no task"


class Dispatcher:
    """Hands tasks to workers until none can start. Only its own thread chooses."""

    def __init__(self, delivery: Delivery, new_worker: NewWorker, budget: Budget, control: StopControl) -> None:
        self.workers: dict[Future[Work], Worker] = {}
        self._context, self._slots = delivery.context, delivery.slots
        self._new_worker, self._control = new_worker, control
        self._budget = budget
        self._flow = TaskFlow(delivery, budget, lambda: bool(control.stopped), calls=True)
        self._roster = AgentRoster(self._context)
        self._seats = Seats()
        self._only: Sequence[str] = ()
        self._once = False
        self._unreadable: TreadleError | None = None
        self._breakdowns: set[str] = set()
        self._collected = 0

    def run(self, running: list[Order], *, once: bool = False, only: Sequence[str] = ()) -> str:
        """Keep the workers busy until the run ends.

        Returns why it ended. `running` are attempts that an earlier run left going on other machines.
        """
        self._once, self._only = once, only
        width = 1 if once or self._flow.delivery.here else self._context.loop.parallel
        with ThreadPoolExecutor(max(width, len(running))) as threads:
            for order in running:
                worker = self._new_worker(self._flow, order, self._slots.take())
                self.workers[threads.submit(worker.run)] = worker
            while True:
                blocked = None
                while len(self.workers) < width and not blocked and not self._control.stopped:
                    blocked = self._guarded(lambda: self._start_next(threads))
                self._seats.occupy()()  # one that was waited for, and then not needed
                self._guarded(lambda: report_changes(self._context, insist=False))
                if not self.workers:
                    return self._control.stopped or self._why_idle(blocked)
                for future in wait(self.workers, _LOOK_AGAIN, FIRST_COMPLETED).done:
                    self._guarded(lambda: self._collect(future))  # noqa: B023

    def _start_next(self, threads: ThreadPoolExecutor) -> str | None:
        """Start an attempt, or settle a task without one. Otherwise, say what is in the way."""
        self._control.poll(self._budget.run)
        self._read_tasks()
        choice = self._flow.next_order([worker.order.task for worker in self.workers.values()], self._only)
        if isinstance(choice, Settled):
            return None
        if isinstance(choice, Blocked):
            return choice.limit or _NO_TASK
        order = choice.order
        if isinstance(choice, Start):
            assert order.agent
            if not (agent := self._roster.pick(order.agent)):
                return "wait" if self.workers else self._wait_for(order.agent)
            if not self._seats.reserve():
                return "wait" if self.workers else self._wait_for_a_seat()
            order = replace(order, agent=agent, budget_usd=self._budget.dollars_left())
        worker = self._new_worker(self._flow, order, self._slots.spare())
        if isinstance(choice, Start):
            self._flow.delivery.tracker.starting(choice.record)
            begin(self._context, choice.record, order, self._budget.run, worker.where)
        self._slots.take()
        self._only = [order.task.id] if self._once else self._only
        future = threads.submit(worker.run, choice.work if isinstance(choice, Resume) else None)
        future.add_done_callback(self._seats.occupy())
        self.workers[future] = worker
        return None

    def _collect(self, future: Future[Work]) -> None:
        worker = self.workers.pop(future)
        self._slots.give_back(worker.slot)
        self._flow.chooser.ready.forget_conditions()
        order, work = worker.order, future.result()
        self._flow.chooser.lister.concluded()
        alerts.announce(self._context, None)
        trouble = work.call.trouble
        if trouble and trouble.kind == "setup":
            raise TreadleError(trouble.message, trouble.fix)
        if order.agent:
            self._roster.report(order.agent, trouble)
        unkept = order.agent and not worker.is_resumed and self._roster.quota.unmeasurable(order.agent, work.call)
        if error := self._budget.unmeasurable(work) or unkept:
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

    def _wait_for(self, agent: AgentSpec) -> str | None:
        clock, control, journal = self._context.clock, self._control, self._context.ledger.journal
        time, over_quota = self._roster.free_at(agent), self._roster.over_quota(agent)
        seconds = max(0.0, time - clock.now())
        length, because = duration_text(seconds), f": {over_quota}" if over_quota else ""
        if not self._roster.may_wait(seconds):
            journal.add("limited", f"no agent can be called for {length}, which is beyond `limits.wait`{because}")
            return "quota" if over_quota else "wait"
        journal.add("waiting", f"{length} until the agent can be called again; this uses no attempt{because}")
        with control.waiting(time, seconds):
            while not control.stopped and (left := time - clock.now()) > 0:
                clock.sleep(min(left, 0.2))
        return None

    def _wait_for_a_seat(self) -> str | None:
        control, journal = self._control, self._context.ledger.journal
        journal.add("waiting", f"your other loops use all the {self._seats.number} `agents` that may work at once")
        with control.waiting(self._context.clock.now(), 0):
            self._seats.reserve(lambda: not control.stopped)
        return None

    def _read_tasks(self) -> None:
        """Read the source again. A file that is broken for a moment, while someone edits it, does not end the run."""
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
        if blocked and blocked != _NO_TASK:
            return blocked
        if self._unreadable:
            self._control.fail(self._unreadable)
            return "error"
        if not self._only:
            return stops.when_idle(ledger.tasks.counts())
        if any(any(ledger.tasks.ready(task)) for task in self._only):
            return "waiting"
        states = {task: record.state for task in self._only if (record := ledger.tasks.get(task))}
        if unknown := [task for task in self._only if task not in states]:
            self._control.fail(TreadleError(f"there is no task `{unknown[0]}`", "`treadle tasks` lists them"))
            return "error"
        if all(state in ("done", "in_review", "skipped") or ledger.listing.is_gone(t) for t, state in states.items()):
            return "once" if self._once else "done"
        return "needs_human"

    def _guarded(self, action: Callable[[], str | None]) -> str | None:
        """Do a worker's job, and keep its error.

        An error ends the run, but only once the other workers have finished.
        """
        try:
            return action()
        except Overtaken:
            return None  # the choice is made again
        except Halted:
            return "halted"
        except Exception as error:
            self._control.fail(error)
            return "error"
