"""What every delivery does, and the two that deliver nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle.delivery import baseline
from treadle.errors import TreadleError
from treadle.git.detached import require_whole
from treadle.model.attempt import Order, Verdict, Work
from treadle.model.task import TaskRecord
from treadle.project.base import find_base, remember_base, start_commit
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.stack import messages
from treadle.stack.history import GitHistory

if TYPE_CHECKING:
    from treadle.delivery.queue import Queue
    from treadle.delivery.train import Train
    from treadle.workspace.slot import Slot


class Tracker:
    """The place that tasks came from, where it can be told how they stand. A file cannot, so this does nothing."""

    def refresh(self) -> None:
        """Explain each stop and take in replies. Called before the first choice, before each other, and at the end."""

    def starting(self, record: TaskRecord) -> None:
        """Say that an agent is about to be paid for this task."""

    def withdrawn(self, order: Order) -> str:
        """Say why the work is no longer wanted, or nothing. It is asked just before landing."""
        return ""


class Delivery(ABC):
    """A subclass says where. One is made for each `run`, `next`, `ingest`, `approve` and `undo`.

    `land` is called on a worker's thread; the rest on the thread that chooses, which alone may use `slots`.
    """

    here = False  # whether the agent works in the user's checkout
    previewing = False  # whether nothing may be changed

    def __init__(self, context: Context, slots: Slots, halt: Callable[[], bool]) -> None:
        self.context = context
        self.slots = slots
        self.halt = halt
        self.tracker = Tracker()
        self._history: GitHistory | None = None
        self.train: Train | None = None  # where several workers land on one ref

    def open(self, queue: "Queue", *, to_work: bool = True) -> None:
        """Get ready. `to_work`: agents will be called, so the base's checks must pass."""

    def refresh(self) -> None:
        """Look at the world before a task is chosen. Called often: about once a second while a worker is idle."""

    def checkpoint(self, *, before_a_call: bool) -> None:
        """Save the ledger where it would not outlive this machine. No call may start that could not be noted."""

    def to_draft(self) -> list[TaskRecord]:
        """The held work that is to be shown to a person as a draft."""
        return []

    def first(self) -> list[str]:
        """The ids of tasks that go before all others, if they can start."""
        return []

    def finds_delivered(self, record: TaskRecord) -> bool:
        """True if this task turns out to be delivered already, and has been moved on."""
        return self._history is not None and self._history.claim(record)

    def needs_no_agent(self, record: TaskRecord) -> bool:
        """True if this pending task is to be passed over, since `refresh` will finish it."""
        return False

    def blocking_limit(self, record: TaskRecord) -> str | None:
        """The name of a limit that forbids starting this task now."""
        return None

    def tip(self) -> str:
        """The commit that a new task would build on."""
        context = self.context
        return context.repo.resolve(context.loop.ref) or find_base(context).commit

    @abstractmethod
    def target(self, record: TaskRecord) -> str:
        """The ref that this task's work lands on."""

    def base(self, record: TaskRecord) -> str:
        """Make ready for an attempt at this task, and give the commit that it builds on."""
        target = self.target(record)
        if not (commit := self.context.repo.resolve(target)):
            raise TreadleError(f"the branch {target.removeprefix('refs/heads/')} is gone", "run again")
        return commit

    def land(
        self,
        queue: "Queue",
        order: Order,
        work: Work,
        verdict: Verdict | None,
        slot: "Slot",
        approval: str | None = None,
    ) -> Verdict:
        """Deliver the worker's `work`, checking it again unless `verdict` is for that very base.

        If the verdict returned is a pass, the task's open attempt has been ended and the task moved on. Otherwise
        nothing has been recorded. `approval` is the note of a person who approved it.
        """
        return queue.land(order, work, verdict, slot, self.halt, approval)

    def close(self) -> bool:
        """Finish a run that has ended in good order. False if a person is needed."""
        return True

    def require_earned_level(self, base: str, *, by_ledger: bool = True) -> None:
        repo, loop, ledger = self.context.repo, self.context.loop, self.context.ledger
        if loop.level == 3 and not (by_ledger and ledger.tasks.any_landed()):
            commits = repo.log("--fixed-strings", f"--grep={messages.LOOP}: {loop.name}", base)
            if not any(loop.name in commit.trailers(messages.LOOP) for commit in commits):
                then = "merge a pull request of its yourself" if loop.deliver == "pr" else "read what it lands"
                fix = f"run it at `level: 2` first, and {then}"
                raise loop.error("level", "`level: 3` is refused until this loop has landed work", fix)

    def require_green(self, commit: str, called: str) -> None:
        """Refuse a base whose checks fail."""
        context, loop = self.context, self.context.loop
        if loop.standing_checks:
            if not (runs := baseline.recalled(context.pool, commit, even_red=loop.allow_red)):
                from treadle.delivery.measuring import measure

                require_whole(context.repo, commit)
                runs = measure(self.slots.spare(), commit, self.halt)
            baseline.require_green(context.repo, loop, runs, called)
            baseline.remember(context.ledger, loop, commit, runs)


class Nowhere(Delivery):
    """A loop that only reads, at the commit where the base stood when the run began."""

    _commit = ""

    def open(self, queue: "Queue", *, to_work: bool = True) -> None:
        base = find_base(self.context)
        require_whole(self.context.repo, base.commit)
        remember_base(self.context, base)
        self._commit = base.commit

    def tip(self) -> str:
        return self._commit

    def target(self, record: TaskRecord) -> str:
        return self._commit


class Preview(Nowhere):
    """For `next --peek` and `run --dry-run`, on a scratch ledger."""

    previewing = True

    def __init__(self, context: Context, slots: Slots, halt: Callable[[], bool], *, here: bool) -> None:
        super().__init__(context, slots, halt)
        self.here, self._commit = here, start_commit(context, here=here)
