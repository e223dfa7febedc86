"""What a run would do next. The context's ledger must be a scratch copy."""

from collections.abc import Sequence
from contextlib import ExitStack

from treadle.delivery.kinds import Preview
from treadle.engine.choose import Blocked, ReadyTasks, Resume, Start
from treadle.engine.one_task import TaskFlow
from treadle.engine.opening import open_run
from treadle.ledger.runs import Driver
from treadle.model.task import TaskRecord
from treadle.process.tool import never
from treadle.project.budget import Budget
from treadle.project.context import Context
from treadle.project.slots import Slots

_MOST_TASKS = 50


def first_choice(context: Context, driver: Driver, *, here: bool, only: Sequence[str] = ()) -> Start | Blocked:
    with ExitStack() as stack:
        delivery = Preview(context, Slots(context, stack), never, here=here)
        flow = TaskFlow(delivery, Budget(context, open_run(context, driver).id), calls=driver == "run")
        while not isinstance(choice := flow.next_order(only=only), Start | Blocked):
            if isinstance(choice, Resume):  # saved work needs no prompt
                context.ledger.transitions.skip(context.ledger.tasks[choice.order.task.id], "skipped", "")
        return choice


def tasks_from(context: Context, first: TaskRecord, only: Sequence[str]) -> list[TaskRecord]:
    """Give the first tasks, in the order that they would run if each passed."""
    ready, tasks = ReadyTasks(context, never), [first]
    while len(tasks) < _MOST_TASKS:
        context.ledger.transitions.skip(tasks[-1], "skipped", "")
        if not (record := next(ready.candidates(only=only), None)):
            break
        tasks.append(record)
    return tasks
