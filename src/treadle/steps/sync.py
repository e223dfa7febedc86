"""Bringing what the source lists into the ledger."""

import zlib
from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.ledger import Ledger
from treadle.ledger.listing import Known
from treadle.model.loop import Loop
from treadle.model.task import Entry, State, Task
from treadle.prompts.template import instructions_for, role_instructions
from treadle.sources.base import Reading, Source
from treadle.sources.sweeps import Sweep, schema
from treadle.steps.context import Context
from treadle.steps.editions import edition_of, follow_edition
from treadle.steps.graph import waits_of
from treadle.steps.retitled import Retitled

DELIVERED: tuple[State, ...] = ("done", "in_review")
_STAMP = "source"
_MOST_WARNINGS = 20


def sync(context: Context, *, to_run: bool = False) -> list[str]:
    """Read the source if it has changed, and return its warnings. On an error the ledger is as it was.

    `to_run` also refuses tasks that can be listed but not attempted. This never runs a source's command.
    """
    loop, source = context.loop, context.source
    if to_run:
        _require_rounds(loop, source)
    if isinstance(source, Sweep):
        from treadle.steps.sweeps import lister_for

        if to_run:
            schema.require_valid(loop)
        return lister_for(context).look(to_run=to_run)
    stamp = source.stamp()
    if is_current(context, stamp, to_run=to_run):
        return []
    # An agent in the checkout may have ticked every box.
    if context.project.has_ledger and any(attempt.order.here for attempt in context.ledger.attempts.open()):
        return []
    if to_run:
        schema.require_valid(loop)
    keep = DELIVERED if getattr(source, "open_only", False) else ()
    return take_in(context, source.read(), stamp, to_run=to_run, keep=keep)


def is_current(context: Context, stamp: str, *, to_run: bool) -> bool:
    """Whether the ledger has the listing with this stamp."""
    stamp = _with_settings(context.loop, stamp)
    good = (f"{stamp} runnable", "" if to_run else stamp)
    return context.project.has_ledger and context.ledger.facts.get(_STAMP, str) in good


def take_in(context: Context, reading: Reading, stamp: str, *, to_run: bool, keep: Collection[State] = ()) -> list[str]:
    """Make this the listing, and return its warnings. Tasks in a state to `keep` stay, though it lacks them."""
    loop = context.loop
    ordered = reading.ordered if loop.ordered is None else loop.ordered
    entries = [_within_limit(entry, loop) for entry in reading.entries]
    if not context.project.has_ledger:  # so that bad input leaves no ledger behind
        waits_of(entries, (), {}, ordered=ordered)
        _require_runnable(loop, entries if to_run else (), {})
    ledger, listed = context.ledger, {entry.task.id: entry.task for entry in entries}
    editions = {task: edition_of(listed[task]) for task in listed} if isinstance(context.source, Sweep) else {}
    with ledger.transaction():
        listing = ledger.tasks.listing
        known = listing.known()
        absent = {task: was for task, was in known.items() if task not in listed}
        kept = {task for task, was in absent.items() if was.state in keep and not (was.gone or was.queued)}
        unlisted = kept | {task for task, was in absent.items() if was.queued or was.state in DELIVERED}
        waits = waits_of(entries, unlisted, listing.queued_waits(), ordered=ordered)
        _require_runnable(loop, entries if to_run else (), known)
        reopen_contracts(ledger, listed)
        retitled = Retitled(ledger, entries, known)
        listing.replace(entries, waits, kept=kept, editions=editions)
        for task in retitled.settle():
            known.pop(task, None)
        renewed = {task for task in editions if task in known and known[task].edition != editions[task]}
        settled = _follow_source(ledger, [entry for entry in entries if entry.task.id not in renewed], known)
        for entry in entries:
            if entry.task.id in renewed:
                settled &= follow_edition(context, entry, known[entry.task.id])
        stamp = _with_settings(loop, stamp)
        ledger.facts.set(_STAMP, None if not settled else f"{stamp} runnable" if to_run else stamp)
    warnings = [*reading.warnings, *retitled.warnings]
    more = len(warnings) - _MOST_WARNINGS
    return [*warnings[:_MOST_WARNINGS], *([f"and {more:,} more like these"] if more > 0 else [])]


def require_check(loop: Loop, task: Task, line: int = 0) -> None:
    if loop.edit and not loop.check and not task.check:
        raise TreadleError(
            f"nothing would verify `{task.id}`: neither it nor the loop has a `check`",
            f"add a line such as `check: make test` to {loop.file}, or give each task a check",
            file=task.file or loop.file,
            line=line,
        )


def reopen_contracts(ledger: Ledger, now: Mapping[str, Task] | None = None) -> None:
    """Give tasks that lint held back another look: all of them, or those that differ from how they are `now`."""
    for record in ledger.tasks.with_reason("contract"):
        if now is None or now.get(record.task.id, record.task) != record.task:
            ledger.tasks.move(record.task.id, ["needs_human"], "pending", ("reopened", "its contract is read again"))


def _with_settings(loop: Loop, stamp: str) -> str:
    settings = [loop.check, loop.edit, loop.ordered, loop.instructions, loop.planner, loop.reviewer, loop.schema_text]
    return f"{stamp} {zlib.crc32(msgspec.json.encode(settings))}"


def _require_rounds(loop: Loop, source: Source) -> None:
    sweep = source if isinstance(source, Sweep) else None
    if loop.until_dry and not (sweep.dries(loop) if sweep else not loop.edit):
        fix = "use it with `tasks: {command: CMD}`, or for tasks with `edit: false`; or remove it"
        raise loop.error("until_dry", "`until_dry` has nothing to repeat here", fix)
    if loop.repeat and sweep and not sweep.repeats:
        raise loop.error("repeat", "this source's tasks cannot be repeated", "remove `repeat`: each run asks it anew")


def _within_limit(entry: Entry, loop: Loop) -> Entry:
    spent = entry.state == "pending" and entry.attempts >= loop.limits.attempts
    return replace(entry, state="failed") if spent else entry


def _require_runnable(loop: Loop, entries: Sequence[Entry], known: Mapping[str, Known]) -> None:
    shapes = set()
    for entry in entries:
        task = entry.task
        if entry.state != "pending" or (task.id in known and known[task.id].state in ("done", "skipped")):
            continue
        require_check(loop, task, entry.line)
        if (shape := tuple(task.fields)) not in shapes:
            shapes.add(shape)
            instructions_for(loop, task)
            for role in ("planner", "reviewer"):
                role_instructions(loop, task, role)


def _follow_source(ledger: Ledger, entries: Sequence[Entry], known: Mapping[str, Known]) -> bool:
    """Apply what a person changed in the source. False if that must wait for a running attempt."""
    settled = True
    for entry in entries:
        task, state, was = entry.task.id, entry.state, known.get(entry.task.id)
        if not was or state in (was.listed_as, was.state) or was.state == "done":
            continue
        if was.state == "running":
            settled = False
        elif state in ("done", "skipped") or (was.state == was.listed_as and was.state != "pending"):
            if was.state == "skipped" and ledger.journal.last_decision(task) == "undo":
                continue  # the tick is that of the commit which was reverted
            event = ("ticked" if state == "done" else "listed", f"it is marked {state} in {entry.task.file}")
            ledger.tasks.move(task, [was.state], state, event, done_by="source" if state == "done" else None)
    return settled
