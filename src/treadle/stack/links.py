"""What each unit of landed work cannot go without."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from treadle.ledger import Ledger
from treadle.model.task import TaskRecord
from treadle.stack.patches import Patch
from treadle.stack.plan import Hold, Unit

Link = tuple[str, str]  # a unit, and one that it needs


def linked(
    ledger: Ledger,
    units: Mapping[str, Unit],
    patches: Sequence[Patch],
    records: Mapping[str, TaskRecord],
    earlier_rounds: Mapping[str, Sequence[TaskRecord]],
) -> dict[str, Unit]:
    """Give the units their links. `earlier_rounds` has the tasks of commits that no longer stand for them."""
    after, merged_with = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    parts = defaultdict[str, list[str]](list)
    for record in records.values():
        for whole in ledger.tasks.wholes_of(record.task):
            parts[whole.task.id].append(record.task.id)
            merged_with[record.task.id].append(whole.task.id)
    for later, earlier in _in_order(ledger, units, records, parts):
        # After a skip a task goes on, so on the branch it needs only to pass without that work.
        is_skipped = earlier in records and records[earlier].state == "skipped"
        (merged_with if is_skipped else after)[later].append(earlier)
    for later, earlier in (*_by_commits(patches, records), *_by_rounds(ledger, patches, earlier_rounds)):
        after[later].append(earlier)
    for whole_undone in (patch.undoes for patch in patches if patch.undoes):  # a split task is undone whole too
        for part in ledger.tasks.parts_of(whole_undone):
            merged_with[part.task.id].append(whole_undone)
            merged_with[whole_undone].append(part.task.id)
    waiting = _waiting_for_open_tasks(ledger, units, records)
    return {
        name: replace(
            unit, hold=unit.hold or waiting.get(name), after=tuple(after[name]), merged_with=tuple(merged_with[name])
        )
        for name, unit in units.items()
    }


def _in_order(
    ledger: Ledger, units: Mapping[str, Unit], records: Mapping[str, TaskRecord], parts: Mapping[str, list[str]]
) -> Iterator[Link]:
    """Link tasks by `after` and by their list's order. A part comes after what its whole does."""
    tasks = {name for name, unit in units.items() if unit.kind == "task"}
    # The ledger forgets the order of tasks that have left their list.
    named = [(name, earlier) for name, record in records.items() for earlier in record.task.after if earlier in tasks]
    for later, earlier in dict.fromkeys([*ledger.tasks.order_among(tasks | set(parts)), *named] if tasks else ()):
        yield later, earlier
        if earlier not in parts.get(later, ()):
            yield from ((part, earlier) for part in parts.get(later, ()))


def _by_commits(patches: Sequence[Patch], records: Mapping[str, TaskRecord]) -> Iterator[Link]:
    """Link work that shares a commit, and a task that has landed again to the revert of its merged work."""
    by_commit = {patch.commit: patch for patch in patches}
    for patch in patches:
        tied = [*patch.units, *(unit for one in patch.tied_to if one in by_commit for unit in by_commit[one].units)]
        yield from ((name, other) for name in tied for other in tied if other != name)
        if patch.undoes and patch.undoes in records:
            yield patch.undoes, patch.units[0]


def _by_rounds(
    ledger: Ledger, patches: Sequence[Patch], earlier_rounds: Mapping[str, Sequence[TaskRecord]]
) -> Iterator[Link]:
    """Link the commit of a task that comes round again to the latest before it of each task that it is after."""
    tasks = {record.task.id for records in earlier_rounds.values() for record in records}
    if not tasks:
        return
    before = defaultdict[str, list[str]](list)
    for later, earlier in ledger.tasks.order_among(tasks | {unit for patch in patches for unit in patch.units}):
        before[later].append(earlier)
    latest: dict[str, str] = {}
    for patch in patches:
        for task in [record.task.id for record in earlier_rounds.get(patch.commit, ())] or patch.units:
            yield from ((patch.units[0], latest[earlier]) for earlier in before[task] if earlier in latest)
            latest[task] = patch.units[0]


def _waiting_for_open_tasks(
    ledger: Ledger, units: Mapping[str, Unit], records: Mapping[str, TaskRecord]
) -> dict[str, Hold]:
    """Hold work that comes after a task which is open again, and has no work on the branch.

    A task that is merely written above it later, in an ordered list, holds nothing back.
    """
    holds = {}
    for later, earlier, has_landed in ledger.tasks.unmet_among(records) if records else ():
        has_work = earlier in units and units[earlier].kind == "task"
        if not has_work and (has_landed or earlier in records[later].task.after):
            holds[later] = Hold("after", f"it comes after `{earlier}`, which is not done", only_from_merging=True)
    return holds
