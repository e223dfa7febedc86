"""Which task comes next. The program picks it, never the agent."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import NamedTuple

from treadle import patterns
from treadle.backlog.answers import rounds_so_far
from treadle.backlog.listers import lister_for
from treadle.delivery.kinds import Delivery
from treadle.ledger.facts import Fact
from treadle.model.attempt import Order, Work
from treadle.model.task import Task, TaskRecord
from treadle.project.context import Context
from treadle.sources.base import is_on_forge
from treadle.stack.dropped import ask_if_dropped
from treadle.text import listed

_MOST_SKIPPED_FOR_OVERLAP = 200


class Start(NamedTuple):
    record: TaskRecord
    order: Order


class Resume(NamedTuple):
    order: Order
    work: Work


class Settled:
    """Something has changed with no call, so the choice is to be made again."""


class Blocked(NamedTuple):
    limit: str | None  # None: no task can start


class Chooser:
    def __init__(self, delivery: Delivery, stopping: Callable[[], bool]) -> None:
        self.lister = lister_for(delivery.context)
        self.ready = ReadyTasks(delivery.context, delivery.halt)
        self._delivery = delivery
        self._stopping = stopping

    def choose(self, beside: Collection[Task], only: Sequence[str]) -> TaskRecord | Settled | Blocked:
        """Look at the world again, and pick the best task that can start."""
        delivery, context = self._delivery, self._delivery.context
        delivery.refresh()
        for warning in self.lister.refresh(delivery):
            context.ledger.journal.add("warning", warning)
        delivery.tracker.refresh()
        if (context.loop.deliver == "pr" or is_on_forge(context.source)) and not (
            delivery.previewing or delivery.here or self._stopping()
        ):
            from treadle.engine.on_the_forge import carry_out

            if carry_out(delivery):
                return Settled()
        candidates = self.ready.candidates(beside, only, delivery.first())
        record = next((record for record in candidates if not delivery.needs_no_agent(record)), None)
        if record and ask_if_dropped(context.ledger, record):
            return Settled()
        if self._stopping():
            return Blocked(None)
        if record or beside or only or delivery.previewing:
            return record or Blocked(None)
        if self.lister.has_more(delivery):
            return Settled()
        context.ledger.facts.set(Fact.ROUND_UNFINISHED, None)
        return Blocked(None)


class ReadyTasks:
    def __init__(self, context: Context, halt: Callable[[], bool]) -> None:
        self._context = context
        self._halt = halt
        self._conditions: dict[str, bool] = {}

    def candidates(
        self, beside: Collection[Task] = (), only: Sequence[str] = (), first: Sequence[str] = ()
    ) -> Iterator[TaskRecord]:
        """Give the tasks that could start now, best first. `beside` are those under way."""
        tasks, skipped = self._context.ledger.tasks, 0
        only = [name for task in only for name in (*(part.task.id for part in tasks.parts_of(task)), task)]
        ready = chain(*map(tasks.ready, only or first), () if only else tasks.ready())
        for record in self._in_turn(ready) if self._context.loop.until_dry else ready:
            task = record.task
            if any(patterns.overlap(task.scope, other.scope) for other in beside if task.scope and other.scope):
                skipped += 1
                if skipped > _MOST_SKIPPED_FOR_OVERLAP:
                    return
            elif not task.when or self._holds(task.when):
                yield record

    def _in_turn(self, ready: Iterator[TaskRecord]) -> Iterator[TaskRecord]:
        """Put the tasks with the fewest rounds first. A task that always finds more must leave calls for the others."""
        waiting: list[tuple[int, int, TaskRecord]] = []
        for record in ready:
            if rounds := rounds_so_far(self._context, record.task.id):
                waiting.append((rounds, len(waiting), record))
            else:
                yield record
        yield from (record for *_, record in sorted(waiting))

    def forget_conditions(self) -> None:
        """Have each `when` asked again, since something has happened."""
        self._conditions.clear()

    def _holds(self, condition: str) -> bool:
        from treadle.process.secrets import child_environment
        from treadle.process.supervisor import Job, Supervisor
        from treadle.process.tool import shell

        if condition not in self._conditions:
            root, limit = self._context.repo.root, self._context.loop.limits.check_time
            job = Job(
                shell(condition), root, child_environment(self._context.loop), limit, lambda _: None, halt=self._halt
            )
            with closing(Supervisor()) as supervisor:
                ended = supervisor.run(job)
            self._conditions[condition] = (ended.exit_code, ended.ending) == (0, "exit")
        return self._conditions[condition]


def why_chosen(record: TaskRecord) -> str:
    task = record.task
    reasons = [
        "it is the first open task" if task.priority is None else f"it has the lowest priority ({task.priority:g})",
        task.after and f"it waited for {listed(task.after, 3)}",
        task.when and "its `when` holds",
        record.reason and f"its last attempt ended with {record.reason}",
    ]
    return "; ".join(reason for reason in reasons if isinstance(reason, str))
