"""Turning a chosen task into an order, and recording that its attempt has begun."""

import os
import time

from msgspec.structs import replace

from treadle.git.worktree import Worktree
from treadle.landing import baseline
from treadle.ledger.attempts import AttemptRecord
from treadle.ledger.tasks import Overtaken
from treadle.model.attempt import ROLES, Order
from treadle.model.loop import AgentSpec, Loop
from treadle.model.task import Phase, Task, TaskRecord
from treadle.steps.briefing import briefing_for
from treadle.steps.context import Context
from treadle.text import one_line


def phase_of(loop: Loop, record: TaskRecord) -> Phase:
    """Whose turn it is, among the roles that the loop has today."""
    phase = record.history.phase or "plan"
    if phase in ("plan", "plan_review") and not (loop.planner and record.task.plan):
        return "work"
    return phase if loop.reviewer else "plan" if phase.startswith("plan") else "work"


def agent_of(loop: Loop, phase: Phase) -> AgentSpec | None:
    return {"planner": loop.planner, "reviewer": loop.reviewer, "worker": loop.agent}[ROLES[phase]]


class Orders:
    def __init__(self, context: Context, *, here: bool) -> None:
        self._context = context
        self._here = here
        self._tickable: dict[tuple[str, str], bool] = {}

    def make(self, record: TaskRecord, target: str, base: str) -> Order:
        """An order for the agent that the loop names for the role."""
        context, history, phase = self._context, record.history, phase_of(self._context.loop, record)
        start, conflicting = self._continued(history.work, base) if phase in ("work", "review") else (base, "")
        if phase == "review" and context.loop.edit and start == base:  # what was to be reviewed no longer applies
            phase = "work"
        role = ROLES[phase]
        return Order(
            id=f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(context.clock.now()))}-{os.urandom(4).hex()}",
            loop=context.loop,
            task=record.task,
            number=1 + (record.attempts if role == "worker" else history.calls.get(role, 0)),
            target=target,
            base=base,
            start=start,
            role=role,
            phase=phase,
            agent=agent_of(context.loop, phase),
            here=self._here,
            tick=self.ticks(record.task),
            briefing=briefing_for(context, record, phase, base, start, conflicting),
            before=baseline.known(context.ledger, base),
        )

    def renewed(self, attempt: AttemptRecord, task: Task, target: str) -> Order:
        """An earlier order under today's contract, for work that is judged again."""
        context, order = self._context, attempt.order
        before = baseline.known(context.ledger, order.base)
        return replace(
            order, loop=context.loop, task=task, target=target, here=self._here, tick=self.ticks(task), before=before
        )

    def ticks(self, task: Task) -> bool:
        """Only a task file that is committed and unmodified is ticked."""
        context, loop = self._context, self._context.loop
        if not (loop.tick and loop.edit and context.source.owns(task.file)) or loop.repeat or os.path.isabs(task.file):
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
        return base, repo.objects.diff(earlier.order.base, snapshot.commit).decode(errors="replace")


def begin(context: Context, record: TaskRecord, order: Order, run: int, place: str) -> None:
    """Raises Overtaken if a person has decided something about the task since `record` was read."""
    ledger = context.ledger
    notes = [
        *([order.role] if order.role != "worker" else []),
        *([f"attempt {order.number}"] if order.number > 1 else []),
    ]
    again = f" ({', '.join(notes)})" if notes else ""
    with ledger.transaction():
        if ledger.tasks[record.task.id] != record:
            raise Overtaken(f"`{record.task.id}` has just been changed", "try again")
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
