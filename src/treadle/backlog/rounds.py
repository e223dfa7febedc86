"""Tasks that come again with `repeat`."""

from treadle.backlog.listers import lister_for
from treadle.ledger.facts import Fact
from treadle.project.context import Context


def open_round(context: Context) -> None:
    """Begin a round, with the loop's lock held. A run that resumes after a crash does not come here."""
    ledger = context.ledger
    with ledger.transaction():
        # A round that a limit cut short is finished first, or its last tasks would never have their turn.
        if context.loop.repeat and not (ledger.facts.has(Fact.ROUND_UNFINISHED) and any(ledger.tasks.ready())):
            for record in (*ledger.tasks.in_state("done"), *ledger.tasks.in_state("failed")):
                ledger.transitions.reopen(record, "the loop repeats")
            ledger.facts.set(Fact.ROUND_UNFINISHED, True)
        lister_for(context).open_round()
