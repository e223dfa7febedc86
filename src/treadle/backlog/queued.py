"""Tasks that no source lists: a person's from `add`, and those that agents propose."""

from msgspec.structs import replace

from treadle.ledger import Ledger
from treadle.model.task import Task
from treadle.project.context import Context
from treadle.text import one_line


def queue(ledger: Ledger, task: Task, run: int | None = None) -> Task:
    """Queue a task, and give it with the id that it got. `run` is the one in which an agent proposed it."""
    wanted, number = task.id, 1
    with ledger.transaction():
        while ledger.tasks.get(task.id):
            number += 1
            task = replace(task, id=f"{wanted}-{number}")
        ledger.listing.queue(task, run)
        ledger.journal.add("added", one_line(task.title), task.id)
    return task


def room_in(context: Context, run: int) -> int:
    """Count how many more tasks agents may add."""
    return max(0, context.loop.limits.new_tasks - context.ledger.listing.added_in(run))
