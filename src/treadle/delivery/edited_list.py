"""Moving a checkout on while its task file has uncommitted edits. Git would refuse, since the commits tick it."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from treadle.errors import TreadleError
from treadle.git.command import Git
from treadle.git.repo import Branch
from treadle.git.worktree import Worktree
from treadle.project.context import Context


@contextmanager
def keeping_edits(context: Context, branch: Branch, commit: str, tasks: Collection[str]) -> Iterator[None]:
    """Git leaves a file alone whose index entry is already the new commit's. The ticks are then made in it."""
    assert branch.worktree and branch.commit
    objects, source, git = context.repo.objects, context.source, Git.at(branch.worktree)
    changes = {change.path: change for change in objects.changes(branch.commit, commit) if source.owns(change.path)}
    status = Worktree(git).status(*changes, untracked=False) if changes else None
    edited = {}
    # What is staged and then edited further has two versions, and git's refusal keeps both.
    for path in set(status.modified) ^ set(status.staged) if status else ():
        _, old, new = changes[path]
        with suppress(TreadleError, OSError):
            every = context.ledger.tasks.ids()
            if (
                old
                and new
                and source.tick(path, objects.read(old), every) == source.tick(path, objects.read(new), every)
            ):
                source.tick(path, (branch.worktree / path).read_bytes(), tasks)
                edited[path] = new
    entries = git.run("ls-files", "-z", "--stage", "--", *(f":(literal){path}" for path in edited)) if edited else b""
    try:
        for path, item in edited.items():
            git.run("update-index", "--cacheinfo", f"{item.mode},{item.oid},{path}")
        yield
    except BaseException:
        if entries:
            git.run("update-index", "-z", "--index-info", stdin=entries)
        raise
    for path in edited:
        file = branch.worktree / path
        partial = file.with_name(f".{file.name}.treadle")
        # Only a merge can take a tick out again, and only ticking by id copes with an edit on the next line.
        yours = file.read_bytes()
        merged = objects.apply(branch.commit, commit, objects.edit(branch.commit, {path: objects.write(yours)}))
        is_clean = path not in merged.conflicts
        partial.write_bytes(
            objects.read(objects.item(merged.tree, path)) if is_clean else source.tick(path, yours, tasks)
        )
        shutil.copymode(file, partial)
        os.replace(partial, file)
