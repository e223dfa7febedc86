"""The commits of the loop's branch, as changes that can be made again somewhere else."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from treadle.git.objects import Change, Item, Objects
from treadle.git.repo import Logged
from treadle.project.context import Context
from treadle.stack import messages

REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")


class Patch(Struct, frozen=True):
    logged: Logged
    changes: Sequence[Change]  # with those to the task file
    paths: frozenset[str]  # of its work. Ticks are none, but a person's edit of the task file is
    units: tuple[str, ...] = ()  # whose it is. A person may have squashed several tasks into one commit
    tied_to: tuple[str, ...] = ()  # earlier commits that have no meaning without this one

    @property
    def commit(self) -> str:
        return self.logged.commit

    @property
    def parent(self) -> str:
        return self.logged.parents[0]

    @property
    def attempts(self) -> list[str]:
        return self.logged.trailers(messages.ATTEMPT)

    @property
    def undoes(self) -> str | None:
        return messages.trailer(self.logged, messages.UNDO)

    def lines_added(self, objects: Objects, path: str) -> set[bytes]:
        """The lines, with their ends, that the file has more often after this patch."""
        for change in (change for change in self.changes if change.path == path):
            old, new = (Counter(lines_of(objects, item)) for item in (change.old, change.new))
            return set(new - old)
        return set()

    @property
    def reverted(self) -> str | None:
        """The commit that git's own sentence names."""
        return next(iter(REVERTS.findall(self.logged.message)), None)

    @property
    def is_a_persons(self) -> bool:
        return not self.logged.trailers(messages.LOOP)


def lines_of(objects: Objects, item: Item | None) -> list[bytes]:
    return objects.read(item).splitlines(keepends=True) if item and item.is_file else []


def patches_of(context: Context, commits: Sequence[Logged]) -> list[Patch]:
    changes = context.repo.objects.changes_of({one.commit: one.parents[0] for one in commits if one.parents})
    return [_patch(context, one, changes[one.commit]) for one in commits if one.parents]


def patches_at(context: Context, commits: Collection[str]) -> list[Patch]:
    """Those of these commits that the repository still has, in the order given."""
    repo = context.repo
    known = [commit for commit in commits if repo.resolve(commit)]
    return patches_of(context, repo.read_commits(known))


def patches_between(context: Context, base: str, tip: str) -> list[Patch]:
    """What the branch at `tip` adds to the base, oldest first. A merge of the base is no change of its own."""
    repo = context.repo
    commits = repo.log("--first-parent", tip, f"^{base}")
    merges = [one for one in commits if len(one.parents) > 1]
    of_other_work = repo.not_behind([one.parents[1] for one in merges], base)
    of_the_base = {one.commit for one in merges if one.trailers(messages.LOOP) or one.parents[1] not in of_other_work}
    plain = {one.commit: one for one in patches_of(context, [c for c in commits if c.commit not in of_the_base])}
    patches: list[Patch] = []
    for commit in commits:
        if commit.commit in plain:
            patches.append(plain[commit.commit])
        elif commit.trailers(messages.LOOP):
            for task in (*commit.trailers(messages.DROPPED), *commit.trailers(messages.TAKEN)):
                _drop_latest(patches, task)
        elif commit.parents:
            patches = _with_merge_by_hand(context, patches, commit)
    return patches


def without_undone(patches: Sequence[Patch]) -> list[Patch]:
    """Leave out each commit that has its `undo` here.

    A commit and the `undo` of it come to nothing. An `undo` of work that is not here stays.
    """
    kept: list[Patch] = []
    for patch in patches:
        if not (patch.undoes and _drop_latest(kept, patch.undoes, patch.reverted)):
            kept.append(patch)
    return kept


def reverted_by_hand(patches: Sequence[Patch]) -> dict[str, Patch]:
    """Each commit that a person has reverted here, with the revert. One that is reverted in turn does not count."""
    reverts: dict[str, Patch] = {}
    for patch in reversed(patches):
        if patch.is_a_persons and patch.reverted and patch.commit not in reverts:
            reverts[patch.reverted] = patch
    return reverts


def _drop_latest(patches: list[Patch], task: str, commit: str | None = None) -> bool:
    for place in reversed(range(len(patches))):
        if patches[place].commit == commit or patches[place].logged.trailers(messages.TASK) == [task]:
            del patches[place]
            return True
    return False


def _patch(context: Context, commit: Logged, changes: Sequence[Change]) -> Patch:
    is_a_persons = not commit.trailers(messages.LOOP) and len(commit.parents) == 1
    paths = (change.path for change in changes if is_a_persons or not context.source.owns(change.path))
    return Patch(commit, changes, frozenset(paths))


def _with_merge_by_hand(context: Context, patches: list[Patch], merge: Logged) -> list[Patch]:
    """What a person wrote while merging the base is a change of theirs. It replaces earlier ones to those files."""
    objects, (ours, base, *_) = context.repo.objects, merge.parents
    if not context.repo.merge_base(ours, base):
        return patches
    automatic = objects.merge(ours, base)
    touched = {*automatic.conflicts, *(change.path for change in objects.changes(automatic.tree, merge.commit))}
    touched = {path for path in touched if not context.source.owns(path)}
    if not touched:
        return patches
    tied = tuple(patch.commit for patch in patches if patch.paths & touched)
    earlier = [
        replace(patch, changes=[c for c in patch.changes if c.path not in touched], paths=patch.paths - touched)
        for patch in patches
    ]
    changes = [change for change in objects.changes(base, merge.commit) if change.path in touched]
    return [*earlier, Patch(merge._replace(parents=[base]), changes, frozenset(touched), tied_to=tied)]
