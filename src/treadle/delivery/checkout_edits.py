"""Working in the user's checkout. A retry finds its edits there; any others are moved to their ref."""

from pathlib import Path

from treadle.errors import TreadleError
from treadle.ledger import Ledger
from treadle.ledger.attempts import AttemptRecord
from treadle.ledger.facts import Fact
from treadle.model.attempt import Order
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.text import tail_of
from treadle.workspace.checkout import Checkout

_KEPT_ASIDE = {
    "dropped": "changes to the task file or .treadle/ during the attempt were undone; a copy is in {}",
    "overwritten": "untracked files of yours changed during the attempt; what they held before is in {}",
}


def note_edits(context: Context, order: Order) -> None:
    context.ledger.facts.set(Fact.CHECKOUT_EDITS, order.id)
    journal, commits = context.ledger.journal, order.loop.kept_ref(f"commits/{order.id}")
    if context.repo.resolve(commits):
        journal.add(
            "warning", f"commits made during the attempt count as its edits; they are kept on {commits}", order.task.id
        )
    folder = context.pool.attempt_folder(order.id)
    for name, text in _KEPT_ASIDE.items():
        if (folder / name).exists():
            journal.add("warning", text.format(folder / name), order.task.id)
    if restored := tail_of(folder / "restored", 4096):
        journal.add("warning", f"your untracked {restored} had been deleted, and is back", order.task.id)


def prepare_checkout(context: Context, record: TaskRecord) -> None:
    """Leave the checkout with no edits but this task's, or refuse."""
    if not context.loop.edit:
        return
    checkout, edits = Checkout(context.pool), _edits(context)
    own: frozenset[str] = frozenset()
    if edits and edits.order.id == record.history.work and edits.order.base == context.repo.resolve("HEAD"):
        assert edits.work and edits.work.snapshot
        own = checkout.paths_of(edits.order, edits.work.snapshot.commit)
    else:
        clear(context)
    checkout.require_clean(apart_from=own)


def move_stale_edits(context: Context) -> None:
    """Move away the edits of a task that will not go on from them."""
    if edits := _edits(context):
        record = context.ledger.tasks[edits.order.task.id]
        goes_on = record.state == "pending" and edits.order.id in (record.history.work, record.history.unjudged)
        if goes_on or record.state == "running":
            return
        if record.state == "done" and not record.commit:  # a person has finished it, perhaps from these very edits
            context.ledger.facts.set(Fact.CHECKOUT_EDITS, None)
            return
        clear(context)
        further = edits.order.loop.kept_ref(f"edited/{edits.order.id}")
        ref = next(filter(context.repo.resolve, (further, edits.order.kept_ref)), None)
        if ref and edits.order.edits:
            text = f"its edits are out of the checkout; `git cherry-pick -n {ref}` brings them back"
            context.ledger.journal.add("moved", text, record.task.id)


def clear(context: Context, task: str | None = None) -> None:
    """Move away the edits that are there; with `task`, only if they are that task's."""
    if (edits := _edits(context)) and task in (None, edits.order.task.id):
        if edits.work and edits.work.snapshot and edits.work.snapshot.changed:
            Checkout(context.pool).put_away(edits.order, edits.work.snapshot.commit)
        context.ledger.facts.set(Fact.CHECKOUT_EDITS, None)


def _edits(context: Context) -> AttemptRecord | None:
    edits = context.ledger.attempts.get(context.ledger.facts.get(Fact.CHECKOUT_EDITS, str))
    return edits if edits and edits.place == str(context.repo.root) else None


def require_no_agent(ledger: Ledger, checkout: Path) -> None:
    """Whatever changes in a checkout while an agent is at work there is taken for the agent's."""
    if order := ledger.attempts.agent_in(str(checkout)):
        how = "wait for its attempt" if order.agent else "run `treadle ingest`"
        fix = f"{how} and try again; `treadle stop {order.loop.name}` ends the loop after it"
        raise TreadleError(f"an agent is at work on `{order.task.id}` in {checkout}", fix)
