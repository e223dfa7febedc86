"""Tasks that come again or come later: `repeat`, `until_dry`, and sources that are asked anew."""

from typing import TYPE_CHECKING

from treadle.model.attempt import Order, Result
from treadle.model.task import History, State
from treadle.sources.sweeps import Sweep
from treadle.steps import answers
from treadle.steps.context import Context
from treadle.steps.delivery import Delivery

if TYPE_CHECKING:
    from treadle.steps.sweeps.base import Lister

_UNFINISHED = "round unfinished"
_REPEATED: tuple[State, ...] = ("done", "failed")


class Rounds:
    """One command's dealings with its source. Used on the thread that chooses, with the loop's lock held."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._ledger = delivery.context.ledger
        self._lister = _lister(delivery.context)

    def lap(self) -> None:
        """Before each choice."""
        for warning in self._lister.lap(self._delivery) if self._lister else ():
            self._ledger.journal.add("warning", warning)

    def another(self) -> bool:
        """No task can start and none is under way. True if there may be new ones now."""
        if self._lister and self._lister.another(self._delivery):
            return True
        self._ledger.facts.set(_UNFINISHED, None)
        return False


def foresee(context: Context, *, here: bool) -> None:
    """List what a run would begin with. The ledger must be a scratch copy."""
    if not context.ledger.runs.open():
        open_round(context)
    if lister := _lister(context):
        lister.foresee(here=here)


def open_round(context: Context) -> None:
    """A run begins, with the loop's lock held; one that resumes after a crash does not come here."""
    ledger = context.ledger
    with ledger.transaction():
        # A round that a limit cut short is finished first, or its last tasks would never have their turn.
        if context.loop.repeat and not (ledger.facts.get(_UNFINISHED, bool) and any(ledger.tasks.ready())):
            for record in (record for state in _REPEATED for record in ledger.tasks.in_state(state)):
                event = ("reopened", "the loop repeats")
                ledger.tasks.move(record.task.id, _REPEATED, "pending", event, history=History(), attempts=0)
            ledger.facts.set(_UNFINISHED, True)
        if lister := _lister(context):
            lister.open_round()


def answered(context: Context, order: Order, result: Result) -> None:
    """An `edit: false` task is done with this worker's result. Called inside the transaction that says so."""
    answers.accept(context, order, result)


def known_to(context: Context, task: str) -> tuple[str, ...]:
    """What this task has reported before, one JSON value a line."""
    return answers.known_to(context, task)


def concluded(context: Context, task: str) -> None:
    """An attempt at this task has been recorded, whatever became of it. Called on the thread that chooses."""
    if lister := _lister(context):
        lister.concluded()


def _lister(context: Context) -> "Lister | None":
    if not isinstance(context.source, Sweep):
        return None
    from treadle.steps.sweeps import lister_for

    return lister_for(context)
