"""Where verified work goes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle.errors import TreadleError
from treadle.git.detached import require_whole
from treadle.landing import baseline
from treadle.landing.base import BASE, find_base, require_earned_level
from treadle.model.attempt import Order, Verdict, Work
from treadle.model.task import TaskRecord
from treadle.steps import here
from treadle.steps.context import Context
from treadle.steps.slots import Slots
from treadle.workspace.slot import Slot

if TYPE_CHECKING:
    from treadle.landing.branch import LoopBranch
    from treadle.landing.train import Train


class Tracker:
    """The place that tasks came from, where it can be told how they stand. A file cannot, so this does nothing."""

    def lap(self) -> None:
        """Explain each stop and take in replies. Called before the first choice, before each other, and at the end."""

    def withdrawn(self, order: Order) -> str:
        """Asked just before landing: why the work is no longer wanted, or nothing."""
        return ""


class Delivery(ABC):
    """A subclass says where. One is made for each `run`, `next`, `ingest`, `approve` and `undo`.

    `land` is called on a worker's thread; the rest on the thread that chooses, which alone may use `slots`.
    """

    here = False  # whether the agent works in the user's checkout

    def __init__(self, context: Context, slots: Slots, halt: Callable[[], bool]) -> None:
        self.context = context
        self.slots = slots
        self.halt = halt
        self.tracker = Tracker()
        self.train: Train | None = None  # where several workers land on one ref

    def open(self, *, to_work: bool = True) -> None:
        """Get ready, in the queue's `turn`. `to_work`: agents will be called, so the base's checks must pass."""

    def lap(self) -> None:
        """Look at the world before a task is chosen. Called often: about once a second while a worker is idle."""

    def first(self) -> list[str]:
        """The ids of tasks that go before all others, if they can start."""
        return []

    def settles(self, record: TaskRecord) -> bool:
        """True if this task turns out to be delivered already, and has been moved on."""
        return False

    def bars(self, record: TaskRecord) -> str | None:
        """The name of a limit that forbids starting this task now."""
        return None

    def tip(self) -> str:
        """The commit that a new task would build on."""
        context = self.context
        return context.repo.resolve(context.loop.ref) or find_base(context.repo, context.loop, context.ledger).commit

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
        self, order: Order, work: Work, verdict: Verdict | None, slot: Slot, approval: str | None = None
    ) -> Verdict:
        """In the queue's `turn`: deliver the worker's `work`, checking it again unless `verdict` is for that very base.

        If the verdict returned is a pass, the task's open attempt has been ended and the task moved on. Otherwise
        nothing has been recorded. `approval` is the note of a person who approved it.
        """
        return self.context.queue.land(order, work, verdict, slot, self.halt, approval=approval)

    def close(self) -> bool:
        """After a run's last task, unless it ended in an error or an interrupt. False if a person is needed."""
        return True

    def require_green(self, commit: str, called: str) -> None:
        """Refuse a base whose checks fail. Each commit is measured once."""
        loop, ledger = self.context.loop, self.context.ledger
        usable = {run.command for run in baseline.known(ledger, commit) if run.passed or loop.allow_red}
        if not usable.issuperset(loop.standing_checks):
            require_whole(self.context.repo, commit)
            runs = baseline.measure(self.slots.spare(), commit, self.halt)
            baseline.require_green(loop, runs, called)
            baseline.remember(ledger, loop, commit, runs)


class ToBranch(Delivery):
    """One commit a task on the loop's own branch; at level 3, on to the base."""

    def open(self, *, to_work: bool = True) -> None:
        branch, tasks = self._branch(), self.context.ledger.tasks
        if to_work:
            repo, loop, ledger = self.context.repo, self.context.loop, self.context.ledger
            require_earned_level(repo, loop, ledger, find_base(repo, loop, ledger).commit)
        branch.bring_in_base(lambda: not to_work or any(tasks.ready()), checked=to_work)
        for run in baseline.known(self.context.ledger, self.tip()) if to_work and any(tasks.ready()) else ():
            if not run.passed and not run.tests:
                text = f"`{run.command}` fails already, and only a task that makes it pass can land (`allow_red`)"
                self.context.ledger.journal.add("warning", text)
        if to_work and self.context.loop.parallel > 1:
            from treadle.landing.train import Train

            self.train = Train(self.context.queue, self.context.loop.ref)

    def target(self, record: TaskRecord) -> str:
        return self.context.loop.ref

    def base(self, record: TaskRecord) -> str:
        if not (commit := self.context.repo.resolve(self.context.loop.ref)):  # there was no task when the run began
            with self.context.queue.turn():
                self._branch().bring_in_base()
        return commit or super().base(record)

    def close(self) -> bool:
        context = self.context
        if context.loop.level == 3:
            try:
                with context.queue.turn():
                    self._branch().merge_to_base()
            except TreadleError as error:
                context.ledger.journal.add("not merged", f"the work stays on {context.loop.branch}. {error}")
                return False
        return True

    def _branch(self) -> "LoopBranch":
        from treadle.landing.branch import LoopBranch

        return LoopBranch(self.context.queue, self.slots.spare(), self.halt)


class ToCheckout(Delivery):
    """Commits on the branch that is checked out."""

    here = True

    def tip(self) -> str:
        return self.context.repo.resolve("HEAD") or "HEAD"

    def target(self, record: TaskRecord) -> str:
        ref = self.context.repo.head_ref()
        if not ref and self.context.loop.edit:
            raise TreadleError("no branch is checked out, so there is nowhere to commit", "run `git switch -c NAME`")
        if ref == self.context.loop.ref:
            raise TreadleError(f"{self.context.loop.branch} is for `treadle run` alone", "switch to another branch")
        return ref or "HEAD"

    def base(self, record: TaskRecord) -> str:
        here.make_room(self.context, record)
        commit = super().base(record)
        self._require_earlier_work(record, commit)
        self.require_green(commit, "HEAD")
        return commit

    def _require_earlier_work(self, record: TaskRecord, head: str) -> None:
        """`run` may have left it on the loop's branch."""
        context, objects = self.context, self.context.repo.objects
        for earlier in context.ledger.tasks.unmerged_before(record.task.id):
            if (
                earlier.commit
                and context.repo.resolve(earlier.commit)
                and not context.repo.contains(head, earlier.commit)
            ):
                applied = objects.apply(f"{earlier.commit}^", earlier.commit, head)
                lacking = {change.path for change in objects.changes(head, applied.tree)} - set(applied.conflicts)
                if not all(map(context.source.owns, lacking)):
                    message = f"`{record.task.id}` comes after `{earlier.task.id}`, whose work is not in this checkout"
                    raise TreadleError(message, f"run `git merge {context.loop.branch}` first")

    def land(
        self, order: Order, work: Work, verdict: Verdict | None, slot: Slot, approval: str | None = None
    ) -> Verdict:
        def make_way() -> None:
            here.clear(self.context, order.task.id)

        return self.context.queue.land(order, work, verdict, slot, self.halt, approval=approval, make_way=make_way)


class Nowhere(Delivery):
    """A loop that only reads, at the commit where the base stood when the run began."""

    _commit = ""

    def open(self, *, to_work: bool = True) -> None:
        context = self.context
        base = find_base(context.repo, context.loop, context.ledger)
        require_whole(context.repo, base.commit)
        context.ledger.facts.set(BASE, base.name)
        self._commit = base.commit

    def tip(self) -> str:
        return self._commit

    def target(self, record: TaskRecord) -> str:
        return self._commit

    def base(self, record: TaskRecord) -> str:
        return self._commit
