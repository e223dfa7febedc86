"""Giving the ledger's tasks the ids that their file has for them now, so that each keeps its own state and history."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from treadle.backlog.at_base import TaskPlace
from treadle.backlog.identity import is_reworded, matched
from treadle.backlog.typos import is_typo_of
from treadle.backlog.written_again import SinceLastReading
from treadle.ledger.facts import Fact
from treadle.ledger.identities import Identity
from treadle.model.task import Entry
from treadle.project.context import Context
from treadle.sources.base import Reading

_LONGEST_CONTEXT = 6000
_BUSY = ("running", "in_review")  # an agent or a pull request knows the task by its id


class Succession(NamedTuple):
    entries: list[Entry] | None  # None: they cannot be listed yet
    warnings: list[str]
    is_settled: bool = True


def follow_identities(context: Context, reading: Reading, entries: list[Entry], place: TaskPlace) -> Succession:
    """Give each known task the id that its file has for it now. Call it in the transaction that lists the entries."""
    identities, since = context.ledger.identities, SinceLastReading(context, place)
    rows = identities.all()
    entries = _with_begun_steps(entries, reading.steps, rows)
    pairs = matched(entries, rows, reading.tag, place.root) if rows else {}
    reopened = {
        e.task.id: row for e in entries if e.state == "pending" and (row := pairs.get(e.task.id)) if row.state == "done"
    }
    titles = {entry.task.id: entry.task.title for entry in entries} if reopened else {}
    for task in since.written_again(reopened, titles):
        del pairs[task]
    paired, listed = {row.id for row in pairs.values()}, {entry.task.id for entry in entries}
    missing = [row for row in rows if row.id not in paired]
    renames = {row.id: task for task, row in pairs.items() if row.id != task}
    displaced = [row.id for row in missing if row.id in listed]
    warnings = [warning for e in entries if (row := pairs.get(e.task.id)) and (warning := _doubt(e, row))]
    if busy := next((row for row in rows if row.state in _BUSY and (row.id in renames or row.id in displaced)), None):
        if displaced or not listed.isdisjoint(renames):
            text = f"{busy.file}: the id `{busy.id}` names other work now; the file is read once that task has ended"
            context.ledger.facts.set(Fact.CALLED_OFF, displaced)
            return Succession(None, [text], is_settled=False)
        return Succession(_renamed(entries, {new: [old] for old, new in renames.items()}), warnings, is_settled=False)
    identities.mark_cleared(since.cleared_away([row for row in missing if row.tag in (reading.tag, None)], entries))
    identities.rename(renames, retired=displaced)
    for old, new in renames.items():
        context.ledger.journal.add("renamed", f"it was `{old}`", new)
    since.remember()
    return Succession(entries, warnings)


def _doubt(entry: Entry, row: Identity) -> str:
    """Warn where a finished task is listed as open in a way that may mean new work."""
    task = entry.task
    if entry.state != "pending" or row.state not in ("done", "skipped") or row.listed_as == "skipped":
        return ""
    if task.title != row.title and (task.id != row.id or is_reworded(entry, row)):
        said = f"is {row.state} under another title"
    elif row.listed_as == row.state == "done" and row.attempts:
        said = "is open again here, but has been done"
    else:
        return ""
    return (
        f"{task.file}:{entry.line}: `{task.id}` {said}, and stays so. If it is new work, run `treadle retry {task.id}`"
    )


def _with_begun_steps(entries: list[Entry], steps: Mapping[str, list[Entry]], rows: Sequence[Identity]) -> list[Entry]:
    """Keep boxes that a loop has begun as tasks of their own so, though their file makes them parts of one."""
    begun = {row.id: row for row in rows if not row.gone and (row.attempts or row.state != row.listed_as)}
    if not (steps and begun):
        return entries

    def is_begun(step: Entry, section: str | None) -> bool:
        row = begun.get(step.task.id)
        if not row or (row.file, row.title) != (step.task.file, step.task.title):
            return False
        # The next plan in this file has steps of the same names, under other headings.
        return section is None or not row.section or section.startswith(row.section) or is_typo_of(row.section, section)

    kept: list[Entry] = []
    split: dict[str, list[str]] = {}
    for entry in entries:
        section = f"{entry.section} > {entry.task.title}".removeprefix(" > ")
        own = steps.get(entry.task.id, [])
        if not any(is_begun(step, section) for step in own):
            kept.append(entry)
            continue
        split[entry.task.id] = [step.task.id for step in own]
        context = f"{entry.context}\n\n{entry.task.body}"[-_LONGEST_CONTEXT:]
        kept += (replace(step, section=section, context=context) for step in own)
    kept += (step for step in steps.get("", []) if is_begun(step, None))
    return _renamed(sorted(kept, key=lambda entry: entry.line), split)


def _renamed(entries: Iterable[Entry], names: Mapping[str, list[str]]) -> list[Entry]:
    def renamed(entry: Entry) -> Entry:
        after = tuple(new for name in entry.task.after for new in names.get(name, [name]))
        return replace(entry, task=replace(entry.task, id=names.get(entry.task.id, [entry.task.id])[0], after=after))

    return list(map(renamed, entries))
