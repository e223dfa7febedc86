"""Copies of what a slot holds beside git's files, from which it is put back before each agent and each round of checks.

Paths are relative to the slot's folder, so one copy serves the workspace and the home folder.
"""

import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from treadle.git.detached import remove

Listing = dict[str, tuple[int, int, int]]  # mode, size and time by path
Chosen = Callable[[str], bool]
_BLOCK = 2**20
_OUT_OF_REACH = (FileNotFoundError, NotADirectoryError, PermissionError)


class Found(NamedTuple):
    listing: Listing
    touched: Set[str] = frozenset()  # written to, whatever their size and time say

    def without(self, paths: Set[str]) -> "Found":
        return Found({path: self.listing[path] for path in self.listing.keys() - paths}, self.touched - paths)


def survey(top: Path, roots: Iterable[str], since: float = float("inf")) -> Found:
    """List all that is at or under these roots. A folder that a tool has made read-only is opened on the way."""
    listing: Listing = {}
    touched, folders = set[str](), list[str]()

    def note(path: str, found: os.stat_result) -> None:
        if stat.S_ISDIR(found.st_mode):
            if ~found.st_mode & stat.S_IRWXU:
                os.chmod(f"{top}/{path}", found.st_mode | stat.S_IRWXU)
            listing[path] = found.st_mode | stat.S_IRWXU, 0, 0
            folders.append(path)
        else:
            listing[path] = found.st_mode, found.st_size, found.st_mtime_ns
            if found.st_ctime_ns >= since:
                touched.add(path)

    for root in (root.rstrip("/") for root in roots):
        with suppress(*_OUT_OF_REACH):
            note(root, os.lstat(f"{top}/{root}"))
    while folders:
        # Each name is looked up in the open folder, which takes half the time of its whole path.
        with suppress(*_OUT_OF_REACH), ExitStack() as stack:
            stack.callback(os.close, opened := os.open(f"{top}/{(folder := folders.pop())}", os.O_DIRECTORY))
            for name in os.listdir(opened):
                try:
                    note(f"{folder}/{name}", os.lstat(name, dir_fd=opened))
                except _OUT_OF_REACH:
                    continue
    return Found(listing, touched)


class Store:
    """A copy of some of the files under `top`, in a folder that no command can reach."""

    def __init__(self, top: Path, name: str) -> None:
        self._top = top
        self._folder = top / name

    @cached_property
    def listing(self) -> Listing:
        return survey(self._folder, os.listdir(self._folder)).listing if self._folder.is_dir() else {}

    def save(self, listing: Listing) -> None:
        """Hold exactly these files, as they are now. Only what differs is copied."""
        held = self.listing
        del self.listing  # if this is cut short, the folder is read again
        self._folder.mkdir(exist_ok=True)
        _mirror(self._top, self._folder, listing, held, _differing(listing, held))
        self.listing = listing

    def restore(self, found: Found, chosen: Chosen) -> None:
        """Make the chosen paths what they are in the copy. Those that it lacks are removed."""
        paths = filter(chosen, _differing(self.listing, found.listing) | found.touched)
        _mirror(self._folder, self._top, self.listing, found.listing, paths)

    def edited(self, found: Found) -> Iterator[str]:
        """The files that have been added, removed or given other contents."""
        for path in _differing(self.listing, found.listing):
            if not stat.S_ISDIR((self.listing.get(path) or found.listing[path])[0]):
                yield path


def _differing(one: Listing, other: Listing) -> set[str]:
    return set() if one == other else {path for path, _ in one.items() ^ other.items()}


def _mirror(source: Path, target: Path, wanted: Listing, present: Listing, chosen: Iterable[str]) -> None:
    paths = sorted(chosen)
    for path in reversed(paths):
        if path not in present:
            continue
        if not stat.S_ISDIR(present[path][0]):
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(f"{target}/{path}")
        elif path not in wanted:
            with suppress(OSError):  # it holds something that stays
                os.rmdir(f"{target}/{path}")
        elif not stat.S_ISDIR(wanted[path][0]):
            remove(target / path)

    @cache
    def is_folder(path: str) -> bool:
        """Make a folder. A commit may have a file there, or a link, which must not be followed."""
        if not path:
            return True
        if not is_folder(os.path.dirname(path)):
            return False
        with suppress(FileExistsError):
            os.mkdir(f"{target}/{path}")
        return stat.S_ISDIR(os.lstat(f"{target}/{path}").st_mode)

    first_names: dict[int, str] = {}
    for path in filter(wanted.__contains__, paths):
        if stat.S_ISDIR(mode := wanted[path][0]):
            if is_folder(path):
                os.chmod(f"{target}/{path}", mode)
        elif is_folder(os.path.dirname(path)) and not os.path.lexists(f"{target}/{path}"):  # git may track it by now
            with suppress(FileNotFoundError, PermissionError):
                _copy(f"{source}/{path}", f"{target}/{path}", first_names)


def _copy(source: str, target: str, first_names: dict[int, str]) -> None:
    """Copy a file or a link, in no more space than it takes: second names and holes stay what they are."""
    found = os.lstat(source)
    if found.st_nlink > 1 and (first := first_names.setdefault(found.st_ino, target)) != target:
        os.link(first, target, follow_symlinks=False)
    elif stat.S_ISREG(found.st_mode) and found.st_size > found.st_blocks * 512 + _BLOCK:
        with open(source, "rb") as old, open(target, "wb") as new:
            while block := old.read(_BLOCK):
                if block.strip(b"\0"):
                    new.write(block)
                else:
                    new.seek(len(block), os.SEEK_CUR)
            new.truncate()
        shutil.copystat(source, target)
    elif stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode):
        shutil.copy2(source, target, follow_symlinks=False)
