"""`deliver: pr`: one branch and one pull request a task."""

from collections.abc import Callable

from treadle.errors import TreadleError
from treadle.git.detached import require_whole
from treadle.landing.base import require_earned_level
from treadle.model.attempt import Order, Verdict, Work
from treadle.model.task import TaskRecord
from treadle.pulls.desk import Desk
from treadle.pulls.publish import Publisher
from treadle.pulls.remote import digest
from treadle.pulls.watch import Watch
from treadle.steps.context import Context
from treadle.steps.delivery import Delivery
from treadle.steps.slots import Slots
from treadle.workspace.slot import Slot


class PullRequests(Delivery):
    def __init__(self, context: Context, slots: Slots, halt: Callable[[], bool]) -> None:
        super().__init__(context, slots, halt)
        self._desk = Desk(context, halt)
        self._watch = Watch(self._desk, slots, halt)
        self._publisher = Publisher(self._desk, halt)

    def open(self, *, to_work: bool = True) -> None:
        context, (base, _) = self.context, self._desk.tips()
        require_whole(context.repo, base)
        if to_work:
            require_earned_level(context.repo, context.loop, context.ledger, base)

    def lap(self) -> None:
        self._watch.lap()

    def first(self) -> list[str]:
        return list(self._desk.memory.followed())

    def settles(self, record: TaskRecord) -> bool:
        return self._watch.recalls(record)

    def bars(self, record: TaskRecord) -> str | None:
        """A task that is under way will have a pull request too."""
        followed, tasks = self._desk.memory.followed(), self.context.ledger.tasks
        if record.task.id in followed:
            return None
        waiting = len({*followed, *(other.task.id for other in tasks.in_state("running"))}) + self._watch.unclaimed
        return "open_prs" if waiting >= self.context.loop.limits.open_prs else None

    def tip(self) -> str:
        return self._desk.tips()[0]

    def target(self, record: TaskRecord) -> str:
        return self.context.loop.kept_ref(f"bases/{digest(record.task.id)}")

    def base(self, record: TaskRecord) -> str:
        commit = self._publisher.basis(record.task, self.target(record))
        if record.task.id not in self._desk.memory.followed():
            self.require_green(commit, f"origin/{self._desk.base}")
        return commit

    def land(
        self, order: Order, work: Work, verdict: Verdict | None, slot: Slot, approval: str | None = None
    ) -> Verdict:
        if why := self._desk.held(order.task):
            raise TreadleError(f"the work of `{order.task.id}` cannot be delivered: {why}")
        verdict = self._publisher.publish(order, work, verdict, slot, approval)
        self._watch.forget()
        return verdict

    def close(self) -> bool:
        self._watch.lap()
        return True
