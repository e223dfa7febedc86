"""Taking in what a person has done in git: for good before a branch is moved, or on a copy of the ledger for a look."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from treadle.model.task import TaskRecord
from treadle.project.base import Base
from treadle.project.context import Context
from treadle.stack.dropped import dropped_before
from treadle.stack.history import GitHistory, discard
from treadle.stack.reading import Reading


def take_in(context: Context, base: Base, *, with_returning: bool = False) -> Reading:
    """Bring the ledger up to git, and give the reading. The caller holds the landing lock."""
    GitHistory(context).follow(_heads(context, base))
    reading = Reading(context, base, returning=ready_to_return(context) if with_returning else ())
    _note_whereabouts(context, reading)
    return reading


@contextmanager
def looking(context: Context, base: Base) -> Iterator[tuple[Context, Reading]]:
    """The reading that `take_in` would give, with the context that it is of. Nothing changes."""
    heads = _heads(context, base)
    with ExitStack() as stack:
        if GitHistory(context).is_behind(heads):
            context = stack.enter_context(context.on_scratch_ledger())
            GitHistory(context).follow(heads)
        yield context, Reading(context, base)


def ready_to_return(context: Context) -> list[TaskRecord]:
    """The tasks whose work was set aside only for the sake of other work, and has nothing more to wait for."""
    ledger = context.ledger
    ready: dict[str, TaskRecord] = {}

    def is_met(task: str) -> bool:
        record = None if task in ready else ledger.tasks.get(task)
        return not record or record.state in ("done", "skipped") or ledger.listing.is_gone(task)

    for record in ledger.tasks.set_aside():
        aside = record.history.aside
        if not (aside and record.is_resting) or dropped_before(ledger, record):
            continue
        if all(map(is_met, (*aside.rests_on, *ledger.tasks.awaited_by(record.task.id)))):
            ready[record.task.id] = record
    return list(ready.values())


def _heads(context: Context, base: Base) -> dict[str, str | None]:
    return {base.ref: base.commit, context.loop.ref: context.repo.resolve(context.loop.ref)}


def _note_whereabouts(context: Context, reading: Reading) -> None:
    """Say of each done task where its commit is: on the branch, in the base, or nowhere."""
    ledger = context.ledger
    latest = {unit: patch.commit for patch in reading.stack.patches for unit in patch.units if unit in reading.records}
    unmerged = {record.task.id: record for record in reading.unmerged}
    with ledger.transaction():
        for task, record in (reading.records | unmerged).items():
            fate = reading.merged.get(task)
            if record.state != "done":
                continue
            if task in reading.lost:
                discard(context, record, reading.lost[task])
            elif task in latest:
                if (record.commit, task in unmerged) != (latest[task], True):
                    ledger.tasks.relocate(task, latest[task], unmerged=True)
            elif record.commit:
                ledger.tasks.relocate(task, fate.commit if fate and fate.is_copy else record.commit, unmerged=False)
                if fate and fate.kind == "edited":
                    text = (
                        f"the base has your own version of its work, which stands in the place of {record.commit[:10]}"
                    )
                    ledger.journal.add("warning", text, task)
