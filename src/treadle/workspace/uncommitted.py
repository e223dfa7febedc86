"""The user's uncommitted work, saved for the length of a call that can reach the checkout."""

import filecmp
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from treadle import patterns
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.text import listed
from treadle.workspace.fingerprint import Fingerprint, differences, fingerprint
from treadle.workspace.tree import LITTER

_MOST_BYTES = 256 * 2**20
_MOST_FILES = 20_000


class Uncommitted:
    def __init__(self, repo: Repo, copies: Sequence[str], saved: Path) -> None:
        """Save the uncommitted work at once, the smallest files first. `copies` are ignored files that matter."""
        self._repo, self._copies, self._saved = repo, list(copies), saved
        self._before = fingerprint(repo, self._copies)
        self._stash = repo.resolve("refs/stash")
        litter, room = patterns.matcher(LITTER), _MOST_BYTES
        files = [path for path in self._before if not litter(path) and os.path.isfile(repo.root / path)]
        for size, path in sorted((self._size(path), path) for path in files):
            if (room := room - size) >= 0:
                with suppress(FileNotFoundError, PermissionError):
                    _copy(repo.root / path, saved / path)

    def give_back(self) -> str:
        """Restore what has been wiped, and keep what has been overwritten. Returns what to tell the user."""
        after = fingerprint(self._repo, self._copies)
        changed = differences(self._before, after)
        lost = [path for path in changed if os.path.lexists(self._saved / path) and not self._is_intact(path)]
        # After a commit, a switch or a stash, git has the work, and the files are as someone meant them.
        moved_on = "HEAD" in changed or self._repo.resolve("refs/stash") != self._stash
        wiped = [path for path in lost if not moved_on and self._is_wiped(path, after)]
        for path in wiped:
            with suppress(FileExistsError, NotADirectoryError):
                _copy(self._saved / path, self._repo.root / path)
        if not lost:
            remove(self._saved)
        for path in self._before.keys() - set(lost) if lost else ():
            with suppress(OSError):
                (self._saved / path).unlink()
        if not changed:
            return ""
        told = f"your checkout changed during the call: {listed(changed)}. If that was not you, it was the agent"
        told += f". Your uncommitted {listed(wiped)} had been wiped, and is back" if wiped else ""
        return told + (f". What you had before is in {self._saved}" if lost else "")

    def _size(self, path: str) -> int:
        with suppress(OSError):
            return os.lstat(self._repo.root / path).st_size
        return 0

    def _is_intact(self, path: str) -> bool:
        with suppress(OSError):
            return filecmp.cmp(self._saved / path, self._repo.root / path, shallow=False)
        return False

    def _is_wiped(self, path: str, after: Fingerprint) -> bool:
        """Whether a file is deleted, or as it was committed. Anything else may be the user's own newer edit."""
        return not os.path.lexists(self._repo.root / path) or path not in after


def save_untracked(root: Path, paths: Iterable[str], saved: Path) -> None:
    """Save the untracked files before an agent works among them.

    What is too large to copy gets a second name, which outlives a deletion.
    """
    room = _MOST_BYTES
    for path in islice(_files_under(root, paths), _MOST_FILES):
        with suppress(OSError):
            if (size := os.lstat(root / path).st_size) <= min(room, _MOST_BYTES // 16):
                room -= size
                _copy(root / path, saved / path)
            else:
                (saved / path).parent.mkdir(parents=True, exist_ok=True)
                os.link(root / path, saved / path)


def restore_untracked(root: Path, saved: Path, overwritten: Path) -> list[str]:
    """Put back those that are gone, and name them. What was in those that have changed goes to `overwritten`."""
    restored = []
    for path in _files_under(saved, ["./"]):
        with suppress(OSError):
            is_gone = not os.path.lexists(root / path)
            if is_gone or not filecmp.cmp(saved / path, root / path):
                target = (root if is_gone else overwritten) / path
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(saved / path, target)
                if is_gone:
                    restored.append(path)
    remove(saved)
    return restored


def _files_under(root: Path, paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        if not path.endswith("/"):
            yield path
            continue
        for place, _, names in os.walk(root / path):
            yield from (os.path.relpath(os.path.join(place, name), root) for name in names)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)


def only_copies(attempt_folder: Path) -> list[Path]:
    """The folders in which an attempt keeps files of the person's that may be nowhere else."""
    folders = (attempt_folder / name for name in ("overwritten", "dropped", "uncommitted", "checkout/yours"))
    return [folder for folder in folders if any(_files_under(folder, ["./"]))]


def remove_all_but_only_copies(folder: Path, kept: Sequence[Path]) -> None:
    if not any(path.is_relative_to(folder) for path in kept):
        remove(folder)
    elif folder not in kept:
        for entry in folder.iterdir():
            remove_all_but_only_copies(entry, kept)
