"""The files of a checkout as they are now, read without touching its index or its refs."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from treadle import patterns
from treadle.git.objects import SUBMODULE
from treadle.git.repo import Repo
from treadle.git.worktree import Worktree

_DOCUMENTS = (
    *("*.md", "*.markdown", "*.rst", "*.adoc"),
    *(f"{name}{ending}" for name in ("README", "LICEN[SC]E", "NOTICE", "CHANGE[SL]*") for ending in ("", ".txt")),
    *("AUTHORS", "COPYING", "CONTRIBUTORS", "NEWS"),
    *(f"**/{folder}/**/*.{kind}" for folder in ("doc", "docs") for kind in ("txt", "png", "jpg", "gif", "svg")),
)


def stamp_of(repo: Repo) -> str:
    """A digest that changes when the checkout does. It reads no file's content, so it is quick."""
    status, seen = Worktree(repo.git).status(), []
    for path in (*status.modified, *status.untracked, *status.staged):
        with suppress(OSError):
            found = os.lstat(repo.root / path)
            seen.append((path, found.st_size, found.st_mtime_ns, found.st_mode))
    return hashlib.sha256(ascii((repo.resolve("HEAD"), status.deleted, seen)).encode()).hexdigest()


def tree_of_checkout(repo: Repo, is_no_work: Callable[[str], bool]) -> str:
    """The tree that `git add -A` would stage, less new files that are `is_no_work` or that git cannot hold."""
    from treadle.workspace.tree import LITTER, can_be_committed

    status, litter = Worktree(repo.git).status(submodules=True), patterns.matcher(LITTER)
    new = [path for path in status.untracked if not (litter(path) or is_no_work(path))]
    present = [path for path in (*status.modified, *new) if can_be_committed(repo.root / path)]
    present += [
        path for path in status.modified if (item := repo.objects.item("HEAD", path)) and item.mode == SUBMODULE
    ]
    if not (present or status.deleted or status.staged):
        return repo.objects.tree_of("HEAD")
    with tempfile.TemporaryDirectory(prefix="treadle-") as folder:
        if repo.index.exists():
            shutil.copy2(repo.index, Path(folder, "index"))
        return Worktree(repo.git.with_env(GIT_INDEX_FILE=str(Path(folder, "index")))).record(present, status.deleted)


def is_document(path: str) -> bool:
    from treadle.suites.layouts import TESTS
    from treadle.test_source.syntax import is_code

    return patterns.matcher(_DOCUMENTS)(path) and not (is_code(path) or patterns.matcher(TESTS)(path))
