"""Where a task file is read: tasks come from the base, whatever is checked out."""

import os
import posixpath
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.objects import FOLDER
from treadle.project.base import find_base
from treadle.project.context import Context
from treadle.sources import open_source
from treadle.sources.base import Source
from treadle.sources.located import Located

_BESIDE = ".taskmaster/state.json"


class TaskPlace(NamedTuple):
    root: Path
    source: Source
    commit: str | None  # what the files there are, but for edits


def task_place(context: Context) -> TaskPlace:
    """Find the checkout that has the base, with its uncommitted edits; or else make a copy of the base's own files."""
    repo, loop = context.repo, context.loop
    checkout = TaskPlace(repo.root, context.source, repo.resolve("HEAD"))
    if not isinstance(loop.tasks, str) or not (loop.base or context.project.has_ledger) or context.works_here:
        return checkout
    try:
        base = find_base(context)
    except TreadleError:  # a run says what is wrong with it
        return checkout
    at = Located.of(repo.root, loop.tasks)
    is_checked_out = base.ref == (repo.head_ref() or "HEAD") and (base.ref != "HEAD" or base.commit == checkout.commit)
    if is_checked_out or not (at.inside and repo.objects.item(base.commit, at.name)):
        return checkout
    root = repo.branch(base.ref).worktree or _exported(context, base.commit, at.name)
    return TaskPlace(root, open_source(root.resolve(), loop), base.commit)


def _exported(context: Context, commit: str, path: str) -> Path:
    """Copy a task file out of a commit, with the documents beside it, which make a plan of a checklist."""
    repo, objects = context.repo, context.repo.objects
    root = repo.state / "listed" / context.loop.name / commit
    if root.exists():
        return root
    item, folder = objects.item(commit, path), posixpath.dirname(path)
    if not folder or (item and item.mode == FOLDER):
        listing = repo.git.records("ls-tree", "-z", "--name-only", "-r", commit, "--", path)
    else:
        listing = repo.git.records("ls-tree", "-z", "--name-only", commit, "--", path, f"{folder}/")
    partial = root.with_name(f"{commit}.{os.urandom(4).hex()}")
    for name in (name for name in listing if name == path or name.startswith(f"{path}/") or name.endswith(".md")):
        if (file := objects.item(commit, name)) and file.is_file:
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_bytes(objects.read(file))
    if (repo.root / ".taskmaster").is_dir():
        (partial / _BESIDE).parent.mkdir(parents=True, exist_ok=True)
        (partial / _BESIDE).symlink_to(repo.root / _BESIDE)
    with suppress(OSError):  # another command may have been quicker
        partial.rename(root)
    for old in (old for old in root.parent.iterdir() if old == partial or not old.name.startswith(commit)):
        remove(old)
    return root
