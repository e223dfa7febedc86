"""Turning a chosen task into an order, and recording that its attempt has begun."""

import os
import time

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.git.worktree import Worktree
from treadle.landing import baseline
from treadle.ledger.attempts import AttemptRecord
from treadle.model.attempt import Briefing, Note, Order
from treadle.model.loop import AgentSpec
from treadle.model.task import Task, TaskRecord
from treadle.steps.context import Context
from treadle.text import excerpt, one_line

_QUOTED_DIFF = 30_000


class Orders:
    """Makes the orders of one run, whose work goes to one ref."""

    def __init__(self, context: Context, target: str, *, here: bool) -> None:
        self.target = target
        self.here = here
        self._context = context
        self._tickable: dict[tuple[str, str], bool] = {}

    def tip(self) -> str:
        commit = self._context.repo.resolve(self.target)
        if not commit:
            raise TreadleError(f"the branch {self.target.removeprefix('refs/heads/')} is gone", "run again")
        return commit

    def make(self, record: TaskRecord, base: str, agent: AgentSpec | None, budget_usd: float | None = None) -> Order:
        context, history = self._context, record.history
        start, conflicting = self._continued(history.work, base)
        decisions = context.ledger.journal.decisions(record.task.id)
        notes = tuple(Note(excerpt(d.about, 1500), d.note) for d in decisions if d.note)
        return Order(
            id=f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(context.clock.now()))}-{os.urandom(4).hex()}",
            loop=context.loop,
            task=record.task,
            number=record.attempts + 1,
            target=self.target,
            base=base,
            start=start,
            agent=agent,
            here=self.here,
            tick=self.ticks(record.task),
            budget_usd=budget_usd,
            briefing=Briefing(history.feedback, history.lesson, notes, conflicting),
            before=baseline.known(context.ledger, base),
        )

    def renewed(self, attempt: AttemptRecord, task: Task) -> Order:
        """An earlier order under today's contract, for work that is judged again."""
        context, order = self._context, attempt.order
        before = baseline.known(context.ledger, order.base)
        return replace(
            order,
            loop=context.loop,
            task=task,
            target=self.target,
            here=self.here,
            tick=self.ticks(task),
            before=before,
        )

    def ticks(self, task: Task) -> bool:
        """Only a task file that is committed and unmodified is ticked."""
        context = self._context
        if not (context.loop.tick and context.loop.edit and context.source.owns(task.file)) or os.path.isabs(task.file):
            return False
        key = task.file, context.source.stamp()
        if key not in self._tickable:
            self._tickable = {key: not any(Worktree(context.repo.git).status(task.file))}
        return self._tickable[key]

    def _continued(self, attempt: str | None, base: str) -> tuple[str, str]:
        """The commit to start from; and the earlier work as a diff, where it no longer applies."""
        repo = self._context.repo
        earlier = self._context.ledger.attempts[attempt] if attempt else None
        if not (earlier and earlier.work and (snapshot := earlier.work.snapshot) and repo.resolve(snapshot.commit)):
            return base, ""
        if earlier.order.base == base:
            return snapshot.commit, ""
        merged = repo.objects.apply(earlier.order.base, snapshot.commit, base)
        if not merged.conflicts:
            return repo.objects.scratch_commit(merged.tree, base), ""
        diff = repo.objects.diff(earlier.order.base, snapshot.commit).decode(errors="replace")
        return base, excerpt(diff, _QUOTED_DIFF)


def begin(context: Context, order: Order, run: int, place: str) -> None:
    ledger = context.ledger
    again = f" (attempt {order.number})" if order.number > 1 else ""
    with ledger.transaction():
        ledger.tasks.move(order.task.id, ["pending"], "running", ("started", one_line(order.task.title) + again))
        ledger.attempts.begin(order, run, place)


def resume(context: Context, record: TaskRecord) -> AttemptRecord:
    """Take up an attempt whose call had finished, and whose gates had not."""
    ledger, attempt = context.ledger, record.history.unjudged
    assert attempt
    with ledger.transaction():
        event = ("resumed", "the agent had finished, so only the gates run")
        ledger.tasks.move(record.task.id, ["pending"], "running", event, history=replace(record.history, unjudged=None))
        ledger.attempts.reopen(attempt)
    return ledger.attempts[attempt]
