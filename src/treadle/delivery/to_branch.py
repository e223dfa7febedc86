"""Delivering to the loop's own branch: one commit a task, and at level 3 on to the base."""

from treadle.delivery import baseline
from treadle.delivery.branch import LoopBranch
from treadle.delivery.kinds import Delivery
from treadle.delivery.merging import merge_to_base
from treadle.delivery.queue import Queue, landing_lock
from treadle.delivery.train import Train
from treadle.delivery.unasked import short_of_doubt
from treadle.errors import TreadleError
from treadle.model.task import TaskRecord
from treadle.project.base import find_base
from treadle.stack.following import ready_to_return
from treadle.stack.history import GitHistory
from treadle.text import gist, listed


class ToBranch(Delivery):
    _last_tried: tuple[object, ...] = ()  # how things stood when work last had its chance to return

    def open(self, queue: Queue, *, to_work: bool = True) -> None:
        context, tasks = self.context, self.context.ledger.tasks
        if not to_work:
            self._branch(queue).update(checked=False)
            return
        self.require_earned_level(find_base(context).commit)
        self._branch(queue).update(lambda: any(tasks.ready()))
        self._history = GitHistory(context)
        for run in baseline.known(context.ledger, self.tip()):
            if not run.passed and not run.tests and any(tasks.ready()):
                text = f"`{run.command}` fails already, and only a task that makes it pass can land (`allow_red`)"
                context.ledger.journal.add("warning", text)
        if context.loop.parallel > 1:
            self.train = Train(context)

    def refresh(self) -> None:
        """Bring back work that was only waiting for what has landed since."""
        returning = [record.task.id for record in ready_to_return(self.context)]
        if not returning:
            return
        now = self.tip(), self.context.ledger.tasks.counts()["running"], returning
        if now != self._last_tried:
            self._last_tried = now
            try:
                with landing_lock(self.context) as queue:
                    self._branch(queue).update()
            except TreadleError as error:  # such as a red commit on the base, which the other tasks do not build on
                self.context.ledger.journal.add("warning", f"{listed(returning)} cannot come back yet: {error}")

    def needs_no_agent(self, record: TaskRecord) -> bool:
        return record.is_resting

    def target(self, record: TaskRecord) -> str:
        return self.context.loop.ref

    def base(self, record: TaskRecord) -> str:
        if not (commit := self.context.repo.resolve(self.context.loop.ref)):  # there was no task when the run began
            with landing_lock(self.context) as queue:
                self._branch(queue).update()
        return commit or super().base(record)

    def close(self) -> bool:
        context = self.context
        if context.loop.level < 3:
            return True
        try:
            with landing_lock(context) as queue:
                merge = merge_to_base(queue, self.slots.spare(), self.halt, short_of_doubt(context))
        except TreadleError as error:
            context.ledger.journal.add("not merged", f"the work stays on {context.loop.branch}. {error}")
            return False
        for unit, hold in merge.not_taken:
            if hold.reason == "left" and not hold.rests_on:
                context.ledger.journal.add("not merged", f"the work stays on {context.loop.branch}. {hold.detail}")
            elif hold.reason == "conflict":
                context.ledger.journal.add("not merged", gist(hold.detail), unit.id)
        return not any(hold.reason in ("left", "conflict") for _, hold in merge.not_taken)

    def _branch(self, queue: Queue) -> LoopBranch:
        return LoopBranch(queue, self.slots.spare(), self.halt)
