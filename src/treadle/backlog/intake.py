"""Making what a lister has read the ledger's tasks."""

import zlib
from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from treadle.backlog.at_base import TaskPlace
from treadle.backlog.editions import edition_of, follow_edition
from treadle.backlog.graph import waits_of
from treadle.backlog.translations import translated
from treadle.errors import TreadleError
from treadle.ledger import Ledger
from treadle.ledger.facts import Fact
from treadle.ledger.journal import EventKind
from treadle.ledger.listing import ListedTask
from treadle.model.loop import Loop
from treadle.model.task import Condition, Entry, State, Task
from treadle.project.context import Context
from treadle.prompts.template import commit_message, instructions_for, role_instructions
from treadle.sources.base import Reading, has_a_file_for_each_task
from treadle.sources.sweeps import Sweep, schema

DELIVERED: tuple[State, ...] = ("done", "in_review")
_MOST_WARNINGS = 20
_READERS_VERSION = 2  # raised when the same file may be read otherwise, so that ledgers read it again


def is_current(context: Context, stamp: str, *, to_run: bool) -> bool:
    """Tell whether the ledger has the listing with this stamp."""
    stamp = _with_settings(context.loop, stamp)
    good = (f"{stamp} runnable", "" if to_run else stamp)
    return context.project.has_ledger and context.ledger.facts.get(Fact.SOURCE_STAMP, str) in good


def take_in(
    context: Context,
    reading: Reading,
    stamp: str,
    *,
    to_run: bool,
    keep: Collection[State] = (),
    place: TaskPlace | None = None,
) -> list[str]:
    """Make this the listing, and return its warnings. Tasks in a state to `keep` stay, though it lacks them."""
    loop = context.loop
    if to_run:
        schema.require_valid(loop)
    ordered = reading.ordered if loop.ordered is None else loop.ordered
    entries = [_within_limit(entry, loop) for entry in reading.entries]
    if loop.ordered is False:
        entries = [replace(entry, phase=()) for entry in entries]
    if not context.project.has_ledger:  # so that bad input leaves no ledger behind
        waits_of(_with_own_faults(context, entries, ()), (), {}, ordered=ordered)
        _require_runnable(loop, entries if to_run else (), {})
    ledger, warnings, settled = context.ledger, list(reading.warnings), True
    with ledger.transaction():
        if place and entries and entries[0].task.file:
            from treadle.backlog.reassigned_ids import follow_identities

            followed, doubts, settled = follow_identities(context, reading, entries, place)
            if followed is None:
                return doubts
            entries, warnings = followed, [*doubts, *warnings]
        listed = {entry.task.id: entry.task for entry in entries}
        editions = {task: edition_of(listed[task]) for task in listed} if isinstance(context.source, Sweep) else {}
        if any(entry.task.conditions for entry in entries):
            entries = [replace(entry, task=translated(ledger, entry.task)) for entry in entries]
        listing = ledger.listing
        known = listing.known()
        absent = {task: was for task, was in known.items() if task not in listed}
        kept = {task for task, was in absent.items() if was.state in keep and not (was.gone or was.queued)}
        unlisted = kept | {task for task, was in absent.items() if was.queued or was.state in DELIVERED}
        entries = _with_own_faults(context, entries, unlisted)
        listed = {entry.task.id: entry.task for entry in entries}
        waits = waits_of(entries, unlisted, listing.queued_waits(), ordered=ordered)
        _require_runnable(loop, entries if to_run else (), known)
        reopen_contracts(ledger, listed)
        listing.replace(entries, waits, kept=kept, editions=editions, tag=reading.tag)
        _finish_late_parents(ledger, entries, known)
        renewed = {task for task in editions if task in known and known[task].edition != editions[task]}
        settled &= _follow_source(ledger, [entry for entry in entries if entry.task.id not in renewed], known)
        for entry in entries:
            if entry.task.id in renewed:
                settled &= follow_edition(context, entry, known[entry.task.id])
        stamp = _with_settings(loop, stamp) + (" runnable" if to_run else "")
        ledger.facts.set(Fact.SOURCE_STAMP, stamp if settled else None)
        ledger.facts.set(Fact.SOURCE_WARNINGS, at_most(reading.warnings) or None)
    return at_most(warnings)


def at_most(warnings: Sequence[str]) -> list[str]:
    """Cut a list of warnings to what a person would read."""
    more = len(warnings) - _MOST_WARNINGS
    return [*warnings[:_MOST_WARNINGS], f"and {more:,} more like these"] if more > 0 else list(warnings)


def require_check(loop: Loop, task: Task, line: int = 0) -> None:
    has_words = any(line.read_as == "unclear" or line.by_agent for line in task.conditions)  # lint holds such a task
    if loop.edit and not (loop.check or task.check or has_words):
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
            ledger.transitions.requeue(record, "reopened", "its contract is read again")


def _with_settings(loop: Loop, stamp: str) -> str:
    settings = [loop.check, loop.edit, loop.ordered, loop.instructions, loop.planner, loop.reviewer, loop.schema_text]
    return f"{stamp} {zlib.crc32(msgspec.json.encode([*settings, loop.verifier, loop.commit, _READERS_VERSION]))}"


def _with_own_faults(context: Context, entries: list[Entry], unlisted: Collection[str]) -> list[Entry]:
    """Let an unknown id in the `after` of one file of a folder stop only that file's task."""
    if not has_a_file_for_each_task(context.source):
        return entries
    ids = {entry.task.id for entry in entries}.union(unlisted)

    def held(entry: Entry) -> Entry:
        task = entry.task
        if not (unknown := [name for name in task.after if name not in ids]):
            return entry
        fix = "give the earlier task that `id`, or correct `after`"
        line = Condition(entry.line, f"it comes after `{unknown[0]}`, but no task has that id", "unclear", fix=fix)
        after = tuple(name for name in task.after if name in ids)
        return replace(entry, task=replace(task, after=after, conditions=(*task.conditions, line)))

    return list(map(held, entries))


def _within_limit(entry: Entry, loop: Loop) -> Entry:
    spent = entry.state == "pending" and entry.attempts >= loop.limits.attempts
    return replace(entry, state="failed") if spent else entry


def _require_runnable(loop: Loop, entries: Sequence[Entry], known: Mapping[str, ListedTask]) -> None:
    shapes = set()
    for entry in entries:
        task = entry.task
        if entry.state != "pending" or (task.id in known and known[task.id].state in ("done", "skipped")):
            continue
        require_check(loop, task, entry.line)
        if (shape := tuple(task.fields)) not in shapes:
            shapes.add(shape)
            instructions_for(loop, task)
            commit_message(loop, task, None)
            for role in ("planner", "verifier", "reviewer"):
                role_instructions(loop, task, role)


def _finish_late_parents(ledger: Ledger, entries: Sequence[Entry], known: Mapping[str, ListedTask]) -> None:
    """Finish a task that is first listed above tasks which the ledger has done: it only sums them up."""
    for entry in (entry for entry in entries if entry.parts and entry.state == "pending"):
        states = {known[task].state if task in known else None for task in entry.parts}
        if entry.task.id not in known and states <= {"done", "skipped"}:
            ledger.transitions.follow(ledger.tasks[entry.task.id], "done", "ticked", "the tasks below it are done")


def _follow_source(ledger: Ledger, entries: Sequence[Entry], known: Mapping[str, ListedTask]) -> bool:
    """Apply what a person changed in the source. False if that must wait for a running attempt."""
    running = []
    for entry in entries:
        task, state, was = entry.task.id, entry.state, known.get(entry.task.id)
        if not was or state in (was.listed_as, was.state):
            continue
        if state == "done" and ledger.tasks[task].history.redo:
            continue  # the tick is that of the commit which is being reworked
        if was.state == "running":
            running.append(entry)
        elif was.state == "done":
            if state == "pending" and was.is_only_ticked:
                ledger.transitions.reopen(ledger.tasks[task], f"it is open again in {entry.task.file}")
        elif state in ("done", "skipped") or (
            was.state == was.listed_as and (was.state, state) != ("pending", "failed")
        ):
            if was.state == "skipped" and (last := ledger.journal.last_decision(task)) and last.kind == "undo":
                continue  # the tick is that of the commit which was reverted
            event: EventKind = "ticked" if state == "done" else "listed"
            text = f"it is marked {state} in {entry.task.file}"
            record = ledger.tasks[task]
            if state == "done" and record.reason == "discarded":  # it keeps its commit, which may be reverted again
                ledger.transitions.finish(record, event, text, by="branch", proof=None, commit=record.commit)
            else:
                ledger.transitions.follow(record, state, event, text, detail=entry.why)
    ledger.facts.set(Fact.CALLED_OFF, [entry.task.id for entry in running if entry.state != "pending"] or None)
    return not running
