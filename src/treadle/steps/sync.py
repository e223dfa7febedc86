"""Bringing what the source lists into the ledger."""

import zlib
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.ledger import Ledger
from treadle.ledger.listing import Known
from treadle.model.loop import Loop
from treadle.model.task import Entry, Task
from treadle.prompts.template import instructions_for, role_instructions
from treadle.steps.context import Context
from treadle.steps.graph import waits_of

_STAMP = "source"
_MOST_WARNINGS = 20


def sync(context: Context, *, to_run: bool = False) -> list[str]:
    """Read the source if it has changed, and return its warnings. On an error the ledger is as it was.

    `to_run` also refuses tasks that can be listed but not attempted.
    """
    loop, exists = context.loop, context.project.has_ledger
    settings = msgspec.json.encode(
        [loop.check, loop.edit, loop.ordered, loop.instructions, loop.planner, loop.reviewer]
    )
    stamp = f"{context.source.stamp()} {zlib.crc32(settings)}"
    if exists:
        if context.ledger.facts.get(_STAMP, str) in (f"{stamp} runnable", stamp if not to_run else ""):
            return []
        # An agent in the checkout may have ticked every box.
        if any(attempt.order.here for attempt in context.ledger.attempts.open()):
            return []
    reading = context.source.read()
    ordered = reading.ordered if loop.ordered is None else loop.ordered
    entries = [_within_limit(entry, loop) for entry in reading.entries]
    if not exists:  # so that bad input leaves no ledger behind
        waits_of(entries, (), {}, ordered=ordered)
        _require_runnable(loop, entries if to_run else (), {})
    ledger = context.ledger
    with ledger.transaction():
        listing = ledger.tasks.listing
        known = listing.known()
        unlisted = {task for task, was in known.items() if was.queued or was.state in ("done", "in_review")}
        waits = waits_of(entries, unlisted, listing.queued_waits(), ordered=ordered)
        _require_runnable(loop, entries if to_run else (), known)
        reopen_contracts(ledger, {entry.task.id: entry.task for entry in entries})
        listing.replace(entries, waits, open_only=getattr(context.source, "open_only", False))
        settled = _follow_source(ledger, entries, known)
        ledger.facts.set(_STAMP, None if not settled else f"{stamp} runnable" if to_run else stamp)
    warnings = reading.warnings[:_MOST_WARNINGS]
    more = len(reading.warnings) - len(warnings)
    return [*warnings, *([f"and {more:,} more like these"] if more else [])]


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
