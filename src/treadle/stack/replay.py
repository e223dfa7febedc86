"""Making patches again on another tree, with their ticks, and turning a plan into commits."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from treadle.git.objects import Change, Merged
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.sources.ticks import ticked, unticked
from treadle.stack import messages
from treadle.stack.neighbours import Neighbours
from treadle.stack.patches import Patch
from treadle.stack.plan import Plan, Stack


class Replay:
    def __init__(self, context: Context, base: str, records: Mapping[str, TaskRecord]) -> None:
        """Get ready to replay on this base. `records` are the tasks that the patches belong to."""
        self._context, self._repo, self._objects = context, context.repo, context.repo.objects
        self._base, self._records = base, records
        self._neighbours = Neighbours(context, base)
        self._made: dict[tuple[str, str], Merged] = {}  # several plans have mostly the same steps

    def start(self) -> str:
        return self._objects.tree_of(self._base)

    def apply(self, patch: Patch, tree: str) -> Merged:
        if (patch.commit, tree) not in self._made:
            self._made[patch.commit, tree] = self._apply(patch, tree)
        return self._made[patch.commit, tree]

    def clashes_with_base(self, patch: Patch, paths: Sequence[str]) -> bool:
        fork = self._repo.merge_base(self._base, patch.commit)
        if not fork:
            return True
        moved = [p for p in paths if self._objects.item(fork, p) != self._objects.item(self._base, p)]
        with_no_other_work = self._merged(patch, patch.changes, fork).conflicts if moved else []
        return any(path not in with_no_other_work for path in moved)

    def whole(self, tip: str, patches: Sequence[Patch]) -> str | None:
        """The tree of the branch merged with the base, unless they conflict."""
        fork = self._repo.merge_base(self._base, tip)
        if not fork or fork == self._base:
            return fork and self._objects.tree_of(tip)
        merged = self._without_list_conflicts(self._objects.merge(tip, self._base), self._base)
        ticks = self._ticks_of([unit for patch in patches if not patch.undoes for unit in patch.units])
        return None if merged.conflicts else self._with_ticks(merged.tree, ticks)

    def commit(self, stack: Stack, plan: Plan, halt: Callable[[], bool]) -> str:
        """A commit on top of the base with the plan's tree. A commit that need not change is not copied."""
        if plan.steps is None:
            assert stack.tip
            if self._repo.contains(stack.tip, stack.base):
                return stack.tip
            message = messages.for_merge(self._context.loop, stack.base_name)
            return self._repo.commit(plan.tree, [stack.tip, stack.base], message, halt) if plan.patches else stack.base
        commit = stack.base
        for patch, tree in plan.steps:
            is_as_it_was = (
                self._repo.resolve(f"{patch.commit}^") == commit and self._objects.tree_of(patch.commit) == tree
            )
            commit = patch.commit if is_as_it_was else self._repo.copy_commit(patch.commit, tree, commit, halt)
        return commit

    def _apply(self, patch: Patch, tree: str) -> Merged:
        """Make a patch on a tree.

        A tick is made again by the task's id, so it fits whatever else has been written in the list.
        """
        ticks = self._ticks_of(patch.units) if not patch.undoes else {}
        changes = [change for change in patch.changes if change.path not in ticks]
        if all(self._finds_as_it_was(change, patch.parent, tree) for change in changes):
            made = Merged(self._objects.edit(tree, {change.path: change.new for change in changes}), [])
        else:
            made = self._without_list_conflicts(self._merged(patch, changes, tree), tree, patch)
            made = self._neighbours.resolved(made, patch.commit) if patch.attempts else made
        return Merged(self._with_ticks(made.tree, ticks), made.conflicts)

    def _merged(self, patch: Patch, changes: Sequence[Change], tree: str) -> Merged:
        changed = self._objects.edit(patch.parent, {change.path: change.new for change in changes})
        return self._objects.apply(patch.parent, changed, tree)

    def _finds_as_it_was(self, change: Change, parent: str, tree: str) -> bool:
        """Whether this change needs no merge. One into a folder that has been renamed or replaced does."""
        item = self._objects.item
        if item(tree, change.path) != change.old:
            return False
        for folder in map(str, PurePosixPath(change.path).parents[:-1]):
            was, now = item(parent, folder), item(tree, folder)
            if (was and was.mode) != (now and now.mode):
                return False
        return True

    def _without_list_conflicts(self, merged: Merged, winner: str, patch: Patch | None = None) -> Merged:
        """Resolve each conflict in a task file: the text of `winner` stands."""
        lists = [path for path in merged.conflicts if self._context.source.owns(path) or path in self._former_lists]
        files = {path: self._objects.item(winner, path) for path in lists}
        if patch and patch.undoes and lists:
            done = {record.task.id for record in self._context.ledger.tasks.in_state("done")} - {patch.undoes}
            source = self._context.source
            files = {
                path: unticked(self._objects, source, path, patch.commit, winner, patch.undoes, done) for path in lists
            }
        return Merged(self._objects.edit(merged.tree, files), [path for path in merged.conflicts if path not in lists])

    @cached_property
    def _former_lists(self) -> set[str]:
        """The task files that this work has ticked. The loop may have moved on to another since."""
        attempts = self._context.ledger.attempts
        return {attempt.order.task.file for task in self._records for attempt in attempts.of_task(task)}

    def _ticks_of(self, units: Sequence[str]) -> dict[str, set[str]]:
        """The ids to tick, by file."""
        loop, ticks = self._context.loop, defaultdict[str, set[str]](set)
        for record in filter(None, map(self._records.get, units)) if loop.tick and not loop.repeat else ():
            if self._context.source.owns(record.task.file):
                ticks[record.task.file].add(record.task.id)
        return ticks

    def _with_ticks(self, tree: str, ticks: Mapping[str, set[str]]) -> str:
        for file, tasks in ticks.items():
            tree = ticked(self._objects, self._context.source, tree, file, tasks)
        return tree
