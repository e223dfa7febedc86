"""What a run would do next, with nothing changed."""

from treadle.landing.base import find_base
from treadle.model.attempt import Order
from treadle.model.task import TaskRecord
from treadle.process.supervisor import never
from treadle.steps.begin import Orders
from treadle.steps.choose import Chooser
from treadle.steps.context import Context

_MOST_TASKS = 50


def preview(context: Context, *, here: bool) -> tuple[list[TaskRecord], Order | None]:
    """The first tasks in the order that they would run if each passed, and the first one's order.

    The context's ledger must be a scratch copy.
    """
    ledger, repo, loop = context.ledger, context.repo, context.loop
    chooser = Chooser(context, never)
    start = repo.resolve("HEAD" if here else loop.ref) or find_base(repo, loop, ledger).commit
    tasks: list[TaskRecord] = []
    while len(tasks) < _MOST_TASKS and (record := next(chooser.candidates(), None)):
        tasks.append(record)
        ledger.tasks.move(record.task.id, ["pending"], "skipped", ("previewed", ""))
    return tasks, Orders(context, here=here).make(tasks[0], loop.ref, start) if tasks else None
