"""Tasks that come again or come later: `repeat`, `until_dry`, and sources that are asked anew."""

from treadle.model.attempt import Order, Result
from treadle.steps.context import Context


def open_round(context: Context) -> None:
    """A run begins, with the loop's lock held; one that resumes after a crash does not come here."""


def another_round(context: Context) -> bool:
    """No task can start and none is under way. True if there may be new ones now."""
    return False


def answered(context: Context, order: Order, result: Result) -> None:
    """An `edit: false` task is done with this worker's result. Called inside the transaction that says so."""


def concluded(context: Context, task: str) -> None:
    """An attempt at this task has been recorded, whatever became of it. Called on the thread that chooses."""
