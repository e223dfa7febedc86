"""Attempts that no process is working on any more. Nothing that they made is lost, and they use no attempt."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from treadle.attempt import perform
from treadle.decide import decide
from treadle.delivery.queue import landing_lock
from treadle.engine.records import pause, record_step, save_work
from treadle.ledger.attempts import AttemptRecord
from treadle.model.attempt import Call, Order, Outcome
from treadle.project.context import Context, Project
from treadle.workspace import Place
from treadle.workspace.checkout import Checkout, MovedOn
from treadle.workspace.slot import Slot


def recover(context: Context, leaving: Collection[str] = ()) -> None:
    """Call this with the loop's lock. An attempt that waits for `ingest` is left alone, as are those in `leaving`."""
    with landing_lock(context):
        pass  # taking it records a landing that git has and the ledger lacks
    for open_attempt in context.ledger.attempts.open():
        if not open_attempt.awaits_ingest and open_attempt.order.id not in leaving:
            salvage(context, open_attempt)
    context.pool.free_slots({still_open.order.id for still_open in context.ledger.attempts.open()})


def salvage(context: Context, open_attempt: AttemptRecord) -> None:
    order, folder = open_attempt.order, Path(open_attempt.place)
    if open_attempt.work:
        pause(context.ledger, order, "the last run ended before the gates did", unjudged=True)
    if not folder.exists():
        pause(context.ledger, order, "its workspace is gone")
    elif context.pool.is_anothers(folder):
        pause(context.ledger, order, "its workspace belongs to the repository that this one was copied from")
    elif order.in_checkout:
        pool = context.pool if folder == context.repo.root else Context(Project(folder), order.loop).pool
        if (pool.repo.resolve("HEAD"), pool.repo.head_ref() or "HEAD") == (order.base, order.target):
            salvage_from(context, order, Checkout(pool, after_crash=True), "it was left unfinished")
        else:  # nobody can tell by now whose commits those are
            pause(context.ledger, order, "the checkout has moved on, and is left as it is")
    else:
        with Slot.reclaim(context.pool, folder) as slot:
            salvage_from(context, order, slot, "the last run ended during the call")


def salvage_from(context: Context, order: Order, place: Place, why: str) -> None:
    """Keep whatever the agent has left there, for the next attempt to go on from."""
    ledger, held = context.ledger, place.is_prepared_for(order)
    current = ledger.tasks[order.task.id]
    if held and current.state == "running":
        with suppress(MovedOn):
            work = perform.collect(order, Call(ending="halted"), place, context.pool)
            with ledger.transaction():
                save_work(context, order, work)
                record_step(
                    context, order, Outcome(work), replace(decide(current.history, order, Outcome(work)), detail=why)
                )
    pause(ledger, order, why)
    if held:
        place.release()
