"""What a person can do with a task in each state."""

from collections.abc import Sequence

from treadle.errors import TreadleError
from treadle.model.task import State, TaskRecord

WAYS_ON: dict[State, str] = {
    "pending": "`treadle run` takes it up; to leave it out, use `treadle skip {task}`",
    "running": "wait for its attempt, or end it with `treadle stop --now`",
    "in_review": "merge or close its pull request",
    "done": "take its work back with `treadle undo {task}`, or have it reworked with `treadle redo {task} --note TEXT`",
    "skipped": "reopen it with `treadle retry {task}`",
    "failed": "use `treadle answer {task} TEXT`, `treadle retry {task}` or `treadle skip {task}`",
    "needs_human": "`treadle inbox` says what it waits for, and what to type",
}


def require_state(record: TaskRecord, verb: str, states: Sequence[State]) -> None:
    if record.state not in states:
        fix = WAYS_ON[record.state].format(task=record.task.id)
        raise TreadleError(f"`{record.task.id}` is {record.state}, so there is nothing to {verb}", fix)
