"""Moving a checkout on while its task file has uncommitted edits. Git would refuse, since the commits tick it.

The file gets its ticks before the branch moves. A tick without its work is harmless, and is taken back by whoever
lands next; work without its tick would look like a task that is asked for again.
"""

import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from treadle.errors import TreadleError
from treadle.git.command import Git, literally
from treadle.git.objects import Change, Item
from treadle.git.repo import Branch
from treadle.git.worktree import Worktree
from treadle.project.context import Context


class EditedList(Struct, frozen=True):
    """A task file in a checkout, before and after a move."""

    checkout: str
    path: str
    committed: Item  # as the branch had it
    entry_before: str  # in the index, as `ls-files --stage` prints it
    entry_after: Item
    file_before: Item
    file_after: Item


def edited_lists(context: Context, branch: Branch, commit: str, tasks: Collection[str]) -> list[EditedList]:
    """The task files that have edits of the person's, and in which the move only changes ticks."""
    assert branch.worktree and branch.commit
    objects, git = context.repo.objects, Git.at(branch.worktree)
    changes = {c.path: c for c in objects.changes(branch.commit, commit) if context.source.owns(c.path)}
    status = Worktree(git).status(*changes, untracked=False) if changes else None
    lists = []
    # What is staged and then edited further has two versions, and git's refusal keeps both.
    for path in set(status.modified) ^ set(status.staged) if status else ():
        with suppress(TreadleError, OSError):
            _, old, new = changes[path]
            if old and new and _changes_only_ticks(context, changes[path]):
                yours = (branch.worktree / path).read_bytes()
                ticked = _with_ticks(context, branch.commit, commit, path, yours, tasks)
                entry = git.records("ls-files", "-z", "--stage", "--", *literally([path]))[0]
                lists.append(EditedList(str(branch.worktree), path, old, entry, new, objects.write(yours), ticked))
    return lists


def prepare(context: Context, lists: Sequence[EditedList]) -> None:
    """Write the ticks and the new index entries.

    Git leaves a file alone whose index entry is already the new commit's.
    """
    for one in lists:
        mode, oid = one.entry_after
        Git.at(Path(one.checkout)).run("update-index", "--cacheinfo", f"{mode},{oid},{one.path}")
        _replace(context, one, one.file_before, one.file_after)


def take_back(context: Context, lists: Sequence[EditedList]) -> None:
    """Undo `prepare`, where the branch has not moved. What a person has written, staged or committed since stays."""
    for one in (one for one in lists if os.path.isdir(one.checkout)):
        git = Git.at(Path(one.checkout))
        if context.repo.objects.item(git.text("rev-parse", "HEAD"), one.path) != one.committed:
            continue
        if one.entry_after.oid in git.text("ls-files", "--stage", "--", *literally([one.path])):
            git.run("update-index", "-z", "--index-info", stdin=os.fsencode(f"{one.entry_before}\0"))
        _replace(context, one, one.file_after, one.file_before)


def _changes_only_ticks(context: Context, change: Change) -> bool:
    every, objects = context.ledger.tasks.ids(), context.repo.objects
    old, new = (context.source.tick(change.path, objects.read(item), every) for item in (change.old, change.new))
    return old == new


def _with_ticks(context: Context, old: str, new: str, path: str, yours: bytes, tasks: Collection[str]) -> Item:
    """The person's file with the move's ticks.

    Only a merge can take a tick out again, and only ticking by id copes with an edit on the next line.
    """
    objects, by_id = context.repo.objects, context.source.tick(path, yours, tasks)
    merged = objects.apply(old, new, objects.edit(old, {path: objects.write(yours)}))
    return (path not in merged.conflicts and objects.item(merged.tree, path)) or objects.write(by_id)


def _replace(context: Context, one: EditedList, old: Item, new: Item) -> None:
    file, objects = Path(one.checkout, one.path), context.repo.objects
    if file.is_file() and file.read_bytes() == objects.read(old):
        partial = file.with_name(f".{file.name}.treadle")
        partial.write_bytes(objects.read(new))
        shutil.copymode(file, partial)
        os.replace(partial, file)
