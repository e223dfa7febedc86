"""What each task waits for."""

from collections.abc import Collection, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from treadle.errors import TreadleError, nearest
from treadle.model.task import Entry
from treadle.sources.base import with_phases

_LONGEST_CYCLE_SHOWN = 12


def waits_of(
    entries: Sequence[Entry], unlisted: Collection[str], queued_waits: Mapping[str, Sequence[str]], *, ordered: bool
) -> dict[str, list[str]]:
    """Work out what each task waits for. `unlisted` are queued or finished tasks.

    Raises TreadleError for an unknown `after` or a cycle.
    """
    by_id = {entry.task.id: entry for entry in entries}
    waits = {entry.task.id: list(entry.task.after) for entry in entries if entry.task.after}
    for task, after in waits.items():
        if unknown := next((name for name in after if name not in by_id and name not in unlisted), None):
            raise TreadleError(
                f"`{task}` comes after `{unknown}`, but no task has that id",
                f"{nearest(unknown, list(by_id))}Give the earlier task that `id`, or correct `after`",
                file=by_id[task].task.file,
                line=by_id[task].line,
            )
    for task, names in queued_waits.items():
        if task not in by_id:
            waits[task] = [name for name in names if name in by_id or name in unlisted]
    declared = bool(waits)
    if ordered:
        _chain(entries, waits)
    else:
        with_phases(entries, waits)
    if declared:
        _refuse_cycle(waits, by_id, ordered)
    return waits


def _chain(entries: Sequence[Entry], waits: dict[str, list[str]]) -> None:
    """Make each open task wait for the one before it. Neighbours that may run side by side wait for the same ones."""
    earlier: list[str] = []
    group: list[str] = []
    was_beside = False
    for entry in sorted(entries, key=lambda e: (e.task.priority is None, e.task.priority or 0)):
        if entry.state in ("done", "skipped"):
            continue
        if not (entry.beside and was_beside):
            earlier, group = group, []
        if earlier:
            waits.setdefault(entry.task.id, []).extend(earlier)
        group.append(entry.task.id)
        was_beside = entry.beside


def _refuse_cycle(waits: Mapping[str, Sequence[str]], by_id: Mapping[str, Entry], ordered: bool) -> None:
    try:
        TopologicalSorter(waits).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        shown = cycle if len(cycle) <= _LONGEST_CYCLE_SHOWN else [*cycle[: _LONGEST_CYCLE_SHOWN - 2], "…", cycle[-1]]
        entry = next((by_id[task] for task in cycle if task in by_id and by_id[task].task.after), None)
        raise TreadleError(
            f"these tasks wait for each other in a cycle: {' → '.join(shown)}",
            "remove one `after`" + (", or set `ordered: false` in the loop" if ordered else ""),
            file=entry.task.file if entry else "",
            line=entry.line if entry else 0,
        ) from None
