"""Whether a branch has taken work in without its commits: by a squash, a cherry-pick or a rebase.

Only what git can prove decides: a change that applies as nothing, a trailer, or a tick that came with the work.
A likeness of lines only leads to a question.
"""

import os
from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

from treadle.git.objects import Item
from treadle.project.context import Context
from treadle.sources.ticks import ticked
from treadle.stack import messages
from treadle.stack.patches import Patch, lines_of, patches_of

_MOST_CANDIDATES = 50
_FEWEST_LINES = 3


class Fate(NamedTuple):
    kind: Literal["there", "edited", "left out", "alike"]  # `edited`: there, in a person's version
    commit: str  # the one that has it, or that left it out
    is_copy: bool = False  # that commit has no other work

    @property
    def is_there(self) -> bool:
        return self.kind in ("there", "edited")


def fates_in(context: Context, head: str, patches: Sequence[Patch]) -> dict[str, Fate]:
    """What has become of these patches of one branch in `head`, by commit. Those that it never saw are left out."""
    fork = context.repo.merge_base(head, patches[-1].commit) if patches else None
    return _Signs(context, fork, head, patches).fates() if fork and fork != head else {}


def has_patch(context: Context, head: str, patch: Patch) -> bool:
    """Whether a commit has all that this patch changes."""
    objects, changes = context.repo.objects, [change for change in patch.changes if change.path in patch.paths]
    if all(objects.item(head, change.path) == change.new for change in changes):
        return True
    again = objects.apply(patch.parent, objects.edit(patch.parent, {c.path: c.new for c in changes}), head)
    return objects.adds_nothing(again, head, apart_from=lambda path: False)


class _Signs:
    def __init__(self, context: Context, fork: str, head: str, patches: Sequence[Patch]) -> None:
        self._context, self._objects = context, context.repo.objects
        self._fork, self._head, self._patches = fork, head, patches
        self._arrived = patches_of(context, context.repo.log("--topo-order", head, f"^{fork}"))
        self._moved = {change.path for commit in self._arrived for change in commit.changes}
        self._naming = {attempt: commit for commit in self._arrived for attempt in commit.attempts}
        self._by_message = {commit.logged.message: commit for commit in self._arrived}
        # A commit that names one attempt says whose work it is. Any other may be a squash of anything.
        self._squashes = [commit for commit in self._arrived if len(commit.attempts) != 1]
        self._added = cache(self._lines_added)
        self._by_commit = {commit.commit: commit for commit in (*self._arrived, *patches)}

    def fates(self) -> dict[str, Fate]:
        count, squash = self._squashed()
        fates = {patch.commit: self._copy_of(patch) or Fate("there", squash) for patch in self._patches[:count]}
        # On the base, a patch that takes back an earlier one applies as nothing too.
        still_to_come: set[str] = set()
        for patch in self._patches[count:]:
            if fate := self._fate_of(patch, stands_alone=patch.paths.isdisjoint(still_to_come)):
                fates[patch.commit] = fate
            if not (fate and fate.is_there):
                still_to_come |= patch.paths
        # A squash that has a task's tick and none of its files has left it out.
        having = {fate.commit for fate in fates.values() if fate.is_there}
        squashes = [commit for commit in self._squashes if commit.commit in having]
        untouched = (p for p in self._patches if p.commit not in fates and p.paths.isdisjoint(self._moved))
        for patch in untouched:
            if leaver := next((one for one in squashes if self._ticks_off(one, patch)), None):
                fates[patch.commit] = Fate("left out", leaver.commit)
        return fates

    def _fate_of(self, patch: Patch, *, stands_alone: bool) -> Fate | None:
        if naming := next(filter(None, map(self._naming.get, patch.attempts)), None):
            if patch.paths and patch.paths.isdisjoint(self._moved):
                return Fate("left out", naming.commit)
            if copy := self._copy_of(patch):
                return copy
            return Fate("there" if has_patch(self._context, naming.commit, patch) else "edited", naming.commit)
        if patch.paths.isdisjoint(self._moved):
            return None
        twin = self._by_message.get(patch.logged.message)
        if twin and twin.paths == patch.paths and has_patch(self._context, twin.commit, patch):
            return Fate("there", twin.commit)
        if stands_alone and patch.paths <= self._moved and has_patch(self._context, self._head, patch):
            return Fate("there", self._last_to_touch(patch))
        touching = self._touching(patch.paths) if patch.attempts else []
        for commit in touching:
            if self._ticks_off(commit, patch) and self._shows_in(commit, patch):
                return Fate("edited", commit.commit)
        return Fate("alike", self._head) if touching and self._is_alike(patch, touching) else None

    def _squashed(self) -> tuple[int, str]:
        """Count the patches, from the first, that some commit has exactly, and name it. It need not be the head."""
        ours = frozenset(path for patch in self._patches for path in patch.paths)
        possible = self._prefixes_within({change.path for commit in self._squashes for change in commit.changes})
        best = 0, self._head
        for commit in self._touching(ours) if possible else ():
            since_fork = {change.path for change in self._objects.changes(self._fork, commit.commit)}
            longest = max(self._prefixes_within(since_fork), default=0)
            if longest > best[0] and self._has_prefix(commit.commit, longest):
                best = longest, commit.commit
        longer = (count for count in reversed(possible) if count > best[0] and self._has_prefix(self._head, count))
        return next(((count, self._head) for count in longer), best)

    def _prefixes_within(self, paths: set[str]) -> list[int]:
        """The lengths of the runs of patches, from the first, that together change no other files than these."""
        at_first: dict[str, Item | None] = {}
        beyond: set[str] = set()
        counts = []
        for count, patch in enumerate(self._patches, 1):
            for path, old, new in patch.changes:
                if path in patch.paths and path not in paths:
                    beyond.add(path)
                    if new == at_first.setdefault(path, old):
                        beyond.remove(path)
            if not beyond:
                counts.append(count)
        return counts

    def _has_prefix(self, commit: str, count: int) -> bool:
        owns = self._context.source.owns
        by_hand = {path for patch in self._patches[:count] for path in patch.paths if owns(path)}
        merged = self._objects.merge(commit, self._patches[count - 1].commit)
        return self._objects.adds_nothing(merged, commit, apart_from=lambda path: owns(path) and path not in by_hand)

    def _touching(self, paths: frozenset[str]) -> list[Patch]:
        return [commit for commit in self._squashes if not paths.isdisjoint(commit.paths)][:_MOST_CANDIDATES]

    def _last_to_touch(self, patch: Patch) -> str:
        return next((one.commit for one in reversed(self._arrived) if one.paths & patch.paths), self._head)

    def _copy_of(self, patch: Patch) -> Fate | None:
        """Find the commit that names just this attempt, and adds the same lines."""
        naming = next(filter(None, map(self._naming.get, patch.attempts)), None)
        if not naming or (naming.attempts, naming.paths) != (patch.attempts, patch.paths):
            return None
        is_copy = all(self._added(naming.commit, path) == self._added(patch.commit, path) for path in patch.paths)
        return Fate("there", naming.commit, is_copy=True) if is_copy else None

    def _ticks_off(self, commit: Patch, patch: Patch) -> bool:
        """Whether this commit brings the tick that the patch makes."""
        source, task = self._context.source, patch.logged.trailers(messages.TASK)

        def is_open(revision: str, file: str) -> bool:
            return ticked(self._objects, source, revision, file, task) != revision

        for file in (change.path for change in patch.changes if source.owns(change.path)):
            # A task that has left the list is not open either, so the tick's own line must have come.
            has_the_line = self._added(patch.commit, file) & self._added(commit.commit, file)
            if has_the_line and is_open(commit.parent, file) and not is_open(commit.commit, file):
                return True
        return False

    def _shows_in(self, commit: Patch, patch: Patch) -> bool:
        """Whether a commit has written the patch's own lines, as against others of the same files."""
        again = self._objects.apply(patch.parent, patch.commit, commit.commit)
        added = {change.path for change in self._objects.changes(commit.commit, again.tree)}
        return not patch.paths.isdisjoint(again.conflicts) or not patch.paths <= added

    def _is_alike(self, patch: Patch, commits: Sequence[Patch]) -> bool:
        """Whether these commits add most of the lines that it adds."""
        added = found = 0
        for path in patch.paths:
            known = {line.strip() for line in lines_of(self._objects, self._objects.item(self._fork, path))}
            own = {line for line in self._added(patch.commit, path) - known if any(map(str.isalnum, os.fsdecode(line)))}
            added += len(own)
            found += len({line for commit in commits for line in own & self._added(commit.commit, path)})
        return found >= _FEWEST_LINES and found * 2 > added

    def _lines_added(self, commit: str, path: str) -> set[bytes]:
        return {line.strip() for line in self._by_commit[commit].lines_added(self._objects, path)}
