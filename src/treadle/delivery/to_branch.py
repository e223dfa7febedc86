"""Delivering to the loop's own branch: one commit a task, and at level 3 on to the base."""

from treadle.delivery import baseline
from treadle.delivery.branch import LoopBranch
from treadle.delivery.kinds import Delivery
from treadle.delivery.queue import Queue, landing_lock
from treadle.delivery.train import Train
from treadle.errors import TreadleError
from treadle.model.task import TaskRecord
from treadle.project.base import find_base
from treadle.stack.history import GitHistory


class ToBranch(Delivery):
    def open(self, queue: Queue, *, to_work: bool = True) -> None:
        context, tasks = self.context, self.context.ledger.tasks
        if not to_work:
            self._branch(queue).bring_in_base(checked=False)
            return
        self.require_earned_level(find_base(context).commit)
        self._branch(queue).bring_in_base(lambda: any(tasks.ready()))
        self._history = GitHistory(context)
        for run in baseline.known(context.ledger, self.tip()):
            if not run.passed and not run.tests and any(tasks.ready()):
                text = f"`{run.command}` fails already, and only a task that makes it pass can land (`allow_red`)"
                context.ledger.journal.add("warning", text)
        if context.loop.parallel > 1:
            self.train = Train(context)

    def target(self, record: TaskRecord) -> str:
        return self.context.loop.ref

    def base(self, record: TaskRecord) -> str:
        if not (commit := self.context.repo.resolve(self.context.loop.ref)):  # there was no task when the run began
            with landing_lock(self.context) as queue:
                self._branch(queue).bring_in_base()
        return commit or super().base(record)

    def close(self) -> bool:
        context = self.context
        if context.loop.level == 3:
            try:
                with landing_lock(context) as queue:
                    self._branch(queue).merge_to_base(asked=False)
            except TreadleError as error:
                context.ledger.journal.add("not merged", f"the work stays on {context.loop.branch}. {error}")
                return False
        return True

    def _branch(self, queue: Queue) -> LoopBranch:
        return LoopBranch(queue, self.slots.spare(), self.halt)
