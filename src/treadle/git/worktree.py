"""A folder of files and an index that describes it."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from treadle.git.command import Git, nul_separated


class Status(NamedTuple):
    """How the files differ from the index, and the index from HEAD. A folder's name ends with a slash."""

    modified: list[str]
    deleted: list[str]
    untracked: list[str]
    ignored: list[str]
    staged: list[str]


class Worktree:
    def __init__(self, git: Git) -> None:
        self.git = git

    def status(self, *paths: str, untracked: bool = True, ignored: bool = False, submodules: bool = False) -> Status:
        records = self.git.records(
            *("status", "--porcelain", "-z", "--no-renames"),
            f"--untracked-files={'all' if untracked else 'no'}",
            f"--ignored={'matching' if ignored else 'no'}",
            f"--ignore-submodules={'none' if submodules else 'all'}",
            "--",
            *(f":(literal){path}" for path in paths),
        )
        status = Status([], [], [], [], [])
        by_mark = {"?": status.untracked, "!": status.ignored, "D": status.deleted, " ": []}
        for record in records:
            by_mark.get(record[1], status.modified).append(record[3:])
            if record[0] not in " ?!":
                status.staged.append(record[3:])
        return status

    def record(self, present: Sequence[str], deleted: Sequence[str]) -> str:
        """Put these paths into the index as they are now, and return its tree."""
        if deleted:
            self.git.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_separated(deleted))
        if present:
            self.git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_separated(present))
        return self.git.text("write-tree")

    def reset(self, commit: str, *, files: bool = True) -> None:
        self.git.run("read-tree", "--reset", *(["-u"] if files else []), commit)

    def switch(self, old: str, new: str) -> None:
        """Change only the files that differ between the two. Git refuses if that would lose an edit."""
        self.git.try_run("update-index", "-q", "--refresh")
        self.git.run("read-tree", "-m", "-u", old, new)

    def clean(self, spare: Iterable[str]) -> None:
        """Remove everything that the index does not name, ignored or not, except what these patterns match."""
        self.git.run("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in spare))

    def ignored(self, paths: Sequence[str]) -> list[str]:
        """Those that a rule ignores, whether or not the index has them."""
        if not paths:
            return []
        found = self.git.try_run("check-ignore", "--no-index", "-z", "--stdin", stdin=nul_separated(paths))
        return os.fsdecode(found.stdout).split("\0")[:-1]

    def tracked(self, *globs: str) -> bytes:
        """The ids of the tracked files that match."""
        return self.git.run("ls-files", "-z", "--stage", "--", *(f":(glob){glob}" for glob in globs))
