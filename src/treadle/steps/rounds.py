"""Tasks that come again or come later: `repeat`, `until_dry`, and sources that are asked anew."""

from treadle.model.attempt import Order, Result
from treadle.steps.context import Context
from treadle.steps.delivery import Delivery


class Rounds:
    """One command's dealings with its source. Used on the thread that chooses, with the loop's lock held."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery

    def lap(self) -> None:
        """Before each choice."""

    def another(self) -> bool:
        """No task can start and none is under way. True if there may be new ones now."""
        return False


def foresee(context: Context, *, here: bool) -> None:
    """List what a run would begin with. The ledger must be a scratch copy."""


def known_to(context: Context, task: str) -> tuple[str, ...]:
    """What this task has reported before, one JSON object a line."""
    return ()


def open_round(context: Context) -> None:
    """A run begins, with the loop's lock held; one that resumes after a crash does not come here."""


def another_round(context: Context) -> bool:
    """No task can start and none is under way. True if there may be new ones now."""
    return False


def answered(context: Context, order: Order, result: Result) -> None:
    """An `edit: false` task is done with this worker's result. Called inside the transaction that says so."""


def concluded(context: Context, task: str) -> None:
    """An attempt at this task has been recorded, whatever became of it. Called on the thread that chooses."""
