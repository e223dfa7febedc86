"""`deliver: pr`: one branch and one pull request a task."""

from collections.abc import Callable

from treadle.delivery.kinds import Delivery
from treadle.delivery.queue import Queue
from treadle.errors import TreadleError
from treadle.git.detached import require_whole
from treadle.model.attempt import Order, Verdict, Work
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.project.slots import Slots
from treadle.pulls import drafts
from treadle.pulls.carrier import Carrier
from treadle.pulls.context import PullContext
from treadle.pulls.publish import Publisher
from treadle.pulls.reconciler import Reconciler
from treadle.pulls.remote import digest
from treadle.pulls.stop_issues import StopIssues
from treadle.workspace.slot import Slot


class PullRequests(Delivery):
    def __init__(self, context: Context, slots: Slots, halt: Callable[[], bool]) -> None:
        super().__init__(context, slots, halt)
        self._pulls = PullContext(context, halt)
        self._reconciler = Reconciler(self._pulls, slots, halt)
        self._publisher = Publisher(self._pulls, halt)
        self._stop_issues = StopIssues(self._pulls)
        self._resent: set[str] = set()
        self._may_push = False

    def open(self, queue: Queue, *, to_work: bool = True) -> None:
        context, (base, _) = self.context, self._pulls.tips()
        require_whole(context.repo, base)
        try:
            if to_work:  # in a job, only what has been merged counts
                self.require_earned_level(base, by_ledger=not self._pulls.is_carried)
        except TreadleError:
            if not self._reconciler.has_merged_any():
                raise

    def refresh(self) -> None:
        self._reconciler.refresh()
        for record in self.context.ledger.tasks.with_reason("refused"):
            self._resend(record)
        self._stop_issues.refresh()

    def checkpoint(self, *, before_a_call: bool) -> None:
        if self._pulls.is_carried:
            carrier = Carrier(self._pulls)
            (carrier.save if before_a_call else carrier.try_to_save)()

    def to_draft(self) -> list[TaskRecord]:
        def wanted() -> list[TaskRecord]:
            held = self.context.ledger.tasks.in_state("needs_human")
            return [record for record in held if drafts.is_to_be_drafted(self._pulls, record)]

        if not (self._pulls.is_carried and wanted()):
            return []
        self._reconciler.forget()  # a job that was killed may have opened the draft
        self._reconciler.refresh()
        return wanted()

    def first(self) -> list[str]:
        return list(self._pulls.memory.followed())

    def finds_delivered(self, record: TaskRecord) -> bool:
        return self._reconciler.recalls(record) or self._resend(record)

    def blocking_limit(self, record: TaskRecord) -> str | None:
        """Name `open_prs` if it forbids another task. A task that is under way will have a pull request too."""
        followed, tasks = self._pulls.memory.followed(), self.context.ledger.tasks
        if record.task.id in followed:
            return None
        running = (other.task.id for other in tasks.in_state("running"))
        ready = (task for task, pull in followed.items() if not pull.notes.held)  # held work holds up no other task
        waiting = len({*ready, *running, *self._publisher.proposals.unopened}) + self._reconciler.unclaimed
        return "open_prs" if waiting >= self.context.loop.limits.open_prs else None

    def tip(self) -> str:
        return self._pulls.tips()[0]

    def target(self, record: TaskRecord) -> str:
        return self.context.loop.kept_ref(f"bases/{digest(record.task.id)}")

    def base(self, record: TaskRecord) -> str:
        commit = self._publisher.basis(record.task, self.target(record))
        if not self._may_push:
            self._pulls.remote.require_writable(commit, self._pulls.branch(record.task.id))
            self._may_push = True
        if record.task.id not in self._pulls.memory.followed():
            self.require_green(commit, f"origin/{self._pulls.base}")
        return commit

    def land(
        self, queue: Queue, order: Order, work: Work, verdict: Verdict | None, slot: Slot, approval: str | None = None
    ) -> Verdict:
        if why := self._pulls.why_unusable(order.task):
            raise TreadleError(f"the work of `{order.task.id}` cannot be delivered: {why}")
        verdict = self._publisher.publish(order, work, verdict, slot, approval)
        self._reconciler.forget()
        if verdict.reason == "refused":
            self._resent.add(order.task.id)
        return verdict

    def close(self) -> bool:
        self._reconciler.refresh()
        self._stop_issues.refresh()
        return True

    def _resend(self, record: TaskRecord) -> bool:
        """Send again, once in a run, the work that the forge has refused."""
        task = record.task.id
        if task in self._resent and not (record.state == "pending" and task in self._publisher.proposals.unopened):
            return False
        self._resent.add(task)
        return self._publisher.resend(record)
