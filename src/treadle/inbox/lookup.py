"""Finding the task that a person means."""

from collections.abc import Sequence

from treadle.errors import TreadleError, nearest
from treadle.forges.base import ForgeError
from treadle.model.task import State, TaskRecord
from treadle.steps.context import Context, Project
from treadle.steps.sync import sync
from treadle.text import listed

WAYS_ON: dict[State, str] = {
    "pending": "`treadle run` takes it up; to leave it out, use `treadle skip {task}`",
    "running": "wait for its attempt, or end it with `treadle stop --now`",
    "in_review": "merge or close its pull request",
    "done": "take its work back with `treadle undo {task}`, or have it done again with `treadle retry {task}`",
    "skipped": "reopen it with `treadle retry {task}`",
    "failed": "use `treadle answer {task} TEXT`, `treadle retry {task}` or `treadle skip {task}`",
    "needs_human": "`treadle inbox` says what it waits for, and what to type",
}


def refresh(context: Context) -> list[str]:
    """Read the source, and return the warnings. While a forge cannot be asked, what was last read is worth showing."""
    try:
        return sync(context)
    except ForgeError as error:
        if not (context.project.has_ledger and any(context.ledger.tasks.counts().values())):
            raise
        return [f"the tasks are as last read, because {error}"]


def find_task(project: Project, reference: str) -> tuple[Context, TaskRecord]:
    """`reference` is an id, or LOOP/ID."""
    names = project.loop_names() or [project.loop_name(None)]
    loop, _, rest = reference.partition("/")
    asked = [(loop, rest)] if rest and loop in names else []
    errors: list[TreadleError] = []
    ids: list[str] = []
    for candidates in (asked, [(name, reference) for name in names]):
        found = []
        for name, task in candidates:
            try:
                context = project.open(name)
                refresh(context)
            except TreadleError as error:  # the task may be another loop's
                errors.append(error)
                continue
            if record := context.ledger.tasks.get(task):
                found.append((context, record))
            else:
                ids += context.ledger.tasks.ids()
        if len(found) > 1:
            choices = listed([f"{context.loop.name}/{reference}" for context, _ in found])
            raise TreadleError(f"more than one loop has a task `{reference}`", f"write one of {choices}")
        if found:
            return found[0]
    if errors:
        raise errors[0]
    raise TreadleError(f"there is no task `{reference}`", f"{nearest(reference, ids)}`treadle tasks` lists them")


def require_state(record: TaskRecord, verb: str, states: Sequence[State]) -> None:
    if record.state not in states:
        fix = WAYS_ON[record.state].format(task=record.task.id)
        raise TreadleError(f"`{record.task.id}` is {record.state}, so there is nothing to {verb}", fix)
