"""The files that an attempt starts from, where the task has earlier work."""

from typing import NamedTuple

from treadle.git.conflicts import conflicts_in, with_labels
from treadle.git.objects import Item, Objects
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.stack.earlier_work import carried_to, commits_on_branch


class Beginning(NamedTuple):
    commit: str
    conflicts: tuple[str, ...] = ()  # files in which the earlier work and the base disagree
    conflicting_diff: str = ""


def beginning_of(context: Context, record: TaskRecord, base: str) -> Beginning:
    """The base with the earlier work on it, and the test of each objection that stands."""
    start, objects, seen = _earlier_work_on(context, record, base), context.repo.objects, record.history.verification
    if not (seen and seen.objections):
        return start
    tree = objects.edit(start.commit, {one.test: Item(one.mode, one.blob) for one in seen.objections})
    return start if tree == objects.tree_of(start.commit) else start._replace(commit=objects.scratch_commit(tree, base))


def _earlier_work_on(context: Context, record: TaskRecord, base: str) -> Beginning:
    """Any conflict is in place, for the agent to resolve."""
    objects, attempt = context.repo.objects, context.ledger.attempts.get(record.history.work)
    if not (carried := carried_to(context, record, base)):
        return Beginning(base)
    snapshot = attempt.work.snapshot if attempt and attempt.work else None
    if attempt and snapshot and (attempt.order.base, snapshot.tree) == (base, carried.tree):
        return Beginning(snapshot.commit)
    files = {path: _as_given(objects, base, carried.tree, path) for path in carried.conflicts if path != "."}
    tree = objects.edit(carried.tree, files)
    commit = base if tree == objects.tree_of(base) else objects.scratch_commit(tree, base)
    return Beginning(commit, tuple(carried.conflicts), carried.conflicting_diff)


def _as_given(objects: Objects, base: str, tree: str, path: str) -> Item | None:
    """Give a conflicting file as the agent is to find it.

    A file that cannot show its conflict, such as one that the base has deleted, is as the base has it.
    """
    item = objects.item(tree, path)
    content = objects.read(item) if item and item.is_file else b""
    if not (item and any(conflicts_in(content))):
        return objects.item(base, path)
    return objects.write(with_labels(content, b"the project today", b"before both", b"the earlier edits"), item.mode)


def unmerged_commits_of(context: Context, record: TaskRecord, target: str) -> tuple[str, ...]:
    """The commits on the loop's branch of a task that is being reworked, and of its parts."""
    if not record.history.redo or target != context.loop.ref:
        return ()
    parts = context.ledger.tasks.parts_of(record.task.id)
    return tuple(commits_on_branch(context, {one.task.id for one in (record, *parts)}))
