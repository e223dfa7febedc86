"""Which task comes next. The program picks it, never the agent."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from itertools import chain

from treadle import patterns
from treadle.model.task import Task, TaskRecord
from treadle.steps.context import Context
from treadle.text import listed

_MOST_SKIPPED_FOR_OVERLAP = 200


class Chooser:
    def __init__(self, context: Context, halt: Callable[[], bool]) -> None:
        self._context = context
        self._halt = halt
        self._conditions: dict[str, bool] = {}

    def candidates(
        self, beside: Collection[Task] = (), only: str | None = None, first: Sequence[str] = ()
    ) -> Iterator[TaskRecord]:
        """The tasks that could start now, best first. `beside` are those under way."""
        tasks, skipped = self._context.ledger.tasks, 0
        for record in chain(*map(tasks.ready, () if only else first), tasks.ready(only)):
            task = record.task
            if any(patterns.overlap(task.scope, other.scope) for other in beside if task.scope and other.scope):
                skipped += 1
                if skipped > _MOST_SKIPPED_FOR_OVERLAP:
                    return
            elif not task.when or self._holds(task.when):
                yield record

    def forget_conditions(self) -> None:
        """Something has happened, so each `when` is asked again."""
        self._conditions.clear()

    def _holds(self, condition: str) -> bool:
        from treadle.process.secrets import child_environment
        from treadle.process.supervisor import Job, Supervisor, shell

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
