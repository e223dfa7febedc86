"""Whether a commit has the work of a task that landed, or has taken it out again."""

from collections.abc import Iterator, Sequence

from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.stack.patches import Patch, patches_at
from treadle.stack.signs import has_patch


class Reverts:
    def __init__(self, context: Context) -> None:
        self._context, self._repo, self._objects = context, context.repo, context.repo.objects
        self._patches: dict[str, Patch] = {}

    def taken_out(self, before: str, after: str, among: Sequence[TaskRecord]) -> Iterator[TaskRecord]:
        """The tasks whose work one commit has, and the other wholly lacks."""
        self._load([record.commit for record in among if record.commit])
        differing = {change.path for change in self._objects.changes(before, after)}
        for record in among:
            if not record.commit or not (paths := self.paths_of(record.commit)) or not paths <= differing:
                continue
            is_behind = self._repo.contains(before, record.commit)
            if not (is_behind or self.is_in(record.commit, before)):
                continue
            fork = is_behind and not self._repo.contains(after, record.commit) and self._repo.merge_base(before, after)
            is_cut_off = fork and paths.isdisjoint(change.path for change in self._objects.changes(fork, after))
            again = self._objects.apply(f"{record.commit}^", record.commit, after)
            added = {change.path for change in self._objects.changes(after, again.tree)}
            if is_cut_off or (all(map(self._context.source.owns, again.conflicts)) and paths <= added):
                yield record

    def is_in(self, commit: str, place: str) -> bool:
        """Whether a place has all that this commit changed."""
        self._load([commit])
        return commit in self._patches and has_patch(self._context, place, self._patches[commit])

    def paths_of(self, commit: str) -> set[str]:
        """What it changes, but for the task file."""
        self._load([commit])
        paths = self._patches[commit].paths if commit in self._patches else ()
        return {path for path in paths if not self._context.source.owns(path)}

    def ticks(self, commit: str) -> bool:
        self._load([commit])
        changes = self._patches[commit].changes if commit in self._patches else ()
        return any(self._context.source.owns(change.path) for change in changes)

    def _load(self, commits: Sequence[str]) -> None:
        unread = [commit for commit in commits if commit not in self._patches]
        self._patches |= {patch.commit: patch for patch in patches_at(self._context, unread)}
