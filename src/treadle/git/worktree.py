"""A folder of files and an index that describes it."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from treadle.git.command import Git, literally, nul_separated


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
            *literally(paths),
        )
        status = Status([], [], [], [], [])
        by_mark = {"?": status.untracked, "!": status.ignored, "D": status.deleted, " ": []}
        for record in records:
            by_mark.get(record[1], status.modified).append(record[3:])
            if record[0] not in " ?!":
                status.staged.append(record[3:])
        return status

    def with_changes_of_case(self, status: Status, config: Mapping[str, str], root: Path) -> Status:
        """Add the renames that change only case, which git does not see where it is set to ignore that."""
        if config.get("core.ignorecase") != "true":
            return status

        @cache
        def names_in(folder: str) -> dict[str, str]:
            """Each name on the disk, by itself and in lower case."""
            with suppress(OSError):
                names = [unicodedata.normalize("NFC", name) for name in os.listdir(root / folder)]
                return {name.casefold(): name for name in names} | {name: name for name in names}
            return {}

        @cache
        def on_disk(path: str) -> str:
            folder, _, name = path.rpartition("/")
            names = names_in(folder := folder and on_disk(folder))
            found = names.get(composed := unicodedata.normalize("NFC", name)) or names.get(composed.casefold())
            return os.path.join(folder, found if found and found != composed else name)

        tracked = set(self.git.records("ls-files", "-z"))
        renamed = {old: new for old in tracked if (new := on_disk(old)) not in tracked and os.path.lexists(root / new)}
        return status._replace(
            modified=[path for path in status.modified if path not in renamed],
            deleted=sorted({*status.deleted, *renamed}),
            untracked=sorted({*map(on_disk, status.untracked), *renamed.values()}),
        )

    def filtered(self, paths: Sequence[str]) -> set[str]:
        """Those that go through a filter on their way into git."""
        if not paths:
            return set()
        words = self.git.run("check-attr", "-z", "--stdin", "filter", stdin=nul_separated(paths)).split(b"\0")
        said = zip(words[0::3], words[2::3], strict=False)
        return {os.fsdecode(path) for path, name in said if name not in (b"unspecified", b"unset")}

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

    def touched(self) -> list[str] | None:
        """The tracked files that may not be as git wrote or read them, or None if it could not look at them all."""
        found = self.git.try_run("diff-files", "-z", "--name-only", "--ignore-submodules=dirty")
        return None if found.exit_code or found.stderr else os.fsdecode(found.stdout).split("\0")[:-1]

    def clean(self, spare: Iterable[str], *paths: str) -> None:
        """Remove everything that the index does not name, ignored or not, except what these patterns match."""
        self.git.run("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in spare), "--", *literally(paths))

    def ignored(self, paths: Sequence[str]) -> list[str]:
        """Those that a rule ignores, whether or not the index has them."""
        if not paths:
            return []
        found = self.git.try_run("check-ignore", "--no-index", "-z", "--stdin", stdin=nul_separated(paths))
        return os.fsdecode(found.stdout).split("\0")[:-1]

    def tracked(self, *globs: str) -> bytes:
        """The ids of the tracked files that match."""
        return self.git.run("ls-files", "-z", "--stage", "--", *(f":(glob){glob}" for glob in globs))
