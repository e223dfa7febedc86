"""Turning a chosen task into an order, and recording that its attempt has begun."""

import os
import time

from msgspec.structs import replace

from treadle.backlog.at_base import task_place
from treadle.delivery import baseline
from treadle.engine.briefing import briefing_for
from treadle.engine.carry_over import Beginning, beginning_of, unmerged_commits_of
from treadle.engine.numbers import metric_of
from treadle.engine.proof_needed import proof_needed, require_provable
from treadle.engine.splits import most_parts
from treadle.git.command import Git
from treadle.git.worktree import Worktree
from treadle.ledger.attempts import AttemptRecord
from treadle.ledger.facts import Fact
from treadle.ledger.transitions import Overtaken
from treadle.model.attempt import ROLES, Order, Work
from treadle.model.loop import AgentSpec, Loop
from treadle.model.task import Phase, Task, TaskRecord
from treadle.model.terms import TaskInLoop
from treadle.project.context import Context
from treadle.text import one_line


def phase_of(loop: Loop, record: TaskRecord, verifier: AgentSpec | None) -> Phase:
    """Whose turn it is, among the roles that the loop has today."""
    phase = record.history.phase or "plan"
    if phase in ("plan", "plan_review") and not (loop.planner and record.task.plan):
        return "work"
    if phase == "verify":
        return phase if verifier else "work"
    if loop.reviewer:
        return phase
    return "plan" if phase.startswith("plan") else "work"


class OrderMaker:
    def __init__(self, context: Context, *, here: bool, calls: bool = True) -> None:
        """`calls`: Treadle calls the agents itself, as `run` does and `next` does not."""
        self._context = context
        self._here, self._calls = here, calls
        self._tickable: dict[tuple[str, str], bool] = {}

    def make(self, record: TaskRecord, target: str, base: str) -> Order:
        """An order for the agent that the loop names for the role."""
        context, history, before = self._context, record.history, baseline.known(self._context.ledger, base)
        prove = proof_needed(context, record, base, before)
        verifier = context.loop.verifier_for(bool(prove), calls_agents=self._calls)
        phase = phase_of(context.loop, record, verifier)
        start = Beginning(base) if phase in ("plan", "plan_review") else beginning_of(context, record, base)
        no_longer_applies = start.commit == base or start.conflicts
        if phase in ("verify", "review") and context.loop.edit and no_longer_applies:
            phase = "work"
        role = ROLES[phase]
        others = {"planner": context.loop.planner, "verifier": verifier, "reviewer": context.loop.reviewer}
        number = 1 + (record.attempts if role == "worker" else history.calls.get(role, 0))
        told = context.ledger.journal.times_told(record.task.id)  # before the briefing reads them, so none is missed
        order = Order(
            id=f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(context.clock.now()))}-{os.urandom(4).hex()}",
            loop=context.loop,
            task=record.task,
            number=number,
            target=target,
            base=base,
            start=start.commit,
            role=role,
            phase=phase,
            agent=self._worker(record.task, number) if role == "worker" else others[role],
            here=self._here,
            tick=self.ticks(record.task),
            briefing=briefing_for(context, record, phase, base, start),
            before=before,
            prove=prove,
            told=told,
            redo=history.redo,
            unmerged=unmerged_commits_of(context, record, target),
            aside=history.aside.commits if history.aside else (),
            most_parts=most_parts(context, record),
            last_part=history.last_part,
            verification=history.verification,
            metric=metric_of(context.loop, record),
            anchors=baseline.anchors(context.ledger, context.pool, base) if context.loop.ratchet else {},
        )
        require_provable(context, order)
        return order

    def renewed(self, attempt: AttemptRecord, task: Task, target: str) -> Order:
        """An earlier order under today's contract, for work that is judged again."""
        context, order = self._context, attempt.order
        before = baseline.known(context.ledger, order.base)
        record = replace(context.ledger.tasks[task.id], task=task)
        prove, verification = proof_needed(context, record, order.base, before), record.history.verification
        order = replace(order, loop=context.loop, task=task, target=target, here=self._here, verification=verification)
        return replace(order, tick=self.ticks(task), before=before, prove=prove, metric=metric_of(context.loop, record))

    def resumed(self, attempt: AttemptRecord, record: TaskRecord, target: str) -> Order:
        """The order of a call that has finished. The ledger keeps no briefing, and a judge is judged by its own."""
        order = self.renewed(attempt, record.task, target)
        if order.role == "worker":
            return order
        return replace(
            order, briefing=briefing_for(self._context, record, order.phase, order.base, Beginning(order.start))
        )

    def ticks(self, task: Task) -> bool:
        """Whether the task's commit is to tick it. Only a task file that is committed and unmodified is ticked."""
        context, loop = self._context, self._context.loop
        if not (loop.tick and loop.edit and context.source.owns(task.file)) or loop.repeat or os.path.isabs(task.file):
            return False
        place = task_place(context)
        if place.root.is_relative_to(context.repo.state):
            return True
        key = task.file, place.source.stamp()
        if key not in self._tickable:
            self._tickable = {key: not any(Worktree(Git.at(place.root)).status(task.file))}
        return self._tickable[key]

    def _worker(self, task: Task, number: int) -> AgentSpec | None:
        """Pick the agent for this attempt.

        A task of `do` keeps the agent that it was given, unless this run names another than the loop's.
        """
        loop, facts = self._context.loop, self._context.ledger.facts
        stored = None if loop.file else facts.get(Fact.LOOP, Loop)
        own = facts.get(Fact.AGENT.of(task.id), AgentSpec) if stored and stored.agent == loop.agent else None
        return TaskInLoop(task, replace(loop, agent=own) if own else loop).worker_for(number)


def begin(context: Context, record: TaskRecord, order: Order, run: int, place: str) -> None:
    """Record that an attempt has begun.

    Raises Overtaken if a person has decided something about the task since `record` was read.
    """
    ledger = context.ledger
    notes = [
        *([order.role] if order.role != "worker" else []),
        *([f"attempt {order.number}"] if order.number > 1 else []),
        *(["to resolve a conflict"] if order.briefing.conflicts else []),
    ]
    again = f" ({', '.join(notes)})" if notes else ""
    with ledger.transaction():
        if ledger.tasks[record.task.id] != record:
            raise Overtaken(f"`{record.task.id}` has just been changed", "try again")
        ledger.transitions.start(record, "started", one_line(order.task.title) + again)
        ledger.attempts.begin(order, run, place)


def resume(context: Context, record: TaskRecord) -> tuple[AttemptRecord, Work]:
    """Take up an attempt whose call had finished, and whose gates had not."""
    ledger, attempt = context.ledger, record.history.unjudged
    assert attempt
    with ledger.transaction():
        text = "the agent had finished, so only the gates run"
        ledger.transitions.start(record, "resumed", text, replace(record.history, unjudged=None))
        ledger.attempts.reopen(attempt)
    earlier = ledger.attempts[attempt]
    assert earlier.work
    return earlier, earlier.work
