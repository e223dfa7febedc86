"""Installed dependencies and build caches. The agent works on copies, so no check sees what it did there."""

import hashlib
import os
import re
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from treadle.git.command import nul_separated
from treadle.git.detached import remove

# What tools rewrite as they run, and check for themselves.
_CACHE = re.compile(
    r"(?:^|/)(?:__pycache__|\.(?:\w+_)?cache|\.tmp|\.vite[\w-]*|\.lock|\.[tn]ox|\.gradle|target)(?:/|$)|\.(?:log|pyc)$"
)
_FOLDER = (stat.S_IFDIR, 0, 0)

Listing = dict[str, tuple[int, int, int]]  # mode, size and time by the path below a root, parents first
Listings = dict[str, Listing]  # by root


class Kept:
    def __init__(self, home: Path, folder: Path) -> None:
        self._folder = folder
        self._record = home / "lent"  # it outlasts a crash, and says that the copies are in the workspace
        self._originals = home / "originals"
        self._copies = home / "copies"
        self._left: Listings = {}  # the copies as the last agent left them

    def listings(self, roots: Iterable[str]) -> Listings:
        return {root: _listing(self._folder / root) for root in roots}

    def swap_in_copies(self, listings: Listings) -> None:
        """Put each root aside, and a copy in its place. Only what differs from the last copy is copied."""
        self._record.write_bytes(nul_separated(listings))
        if not listings:
            return
        for folder in (self._originals, self._copies):
            folder.mkdir(exist_ok=True)
        for name in set(os.listdir(self._copies)) - set(map(_name, listings)):
            remove(self._copies / name)
        for root, listing in listings.items():
            place, original, copy = self._places(root)
            _mirror(place, copy, listing, self._left.pop(root, None))
            if os.path.lexists(copy):
                remove(original)
                place.rename(original)
                copy.rename(place)

    def restore_originals(self) -> Listings | None:
        """Put the originals back, and say what became of the copies. None if nothing is lent; else `settle` follows."""
        if not self._record.exists():
            return None
        roots = os.fsdecode(self._record.read_bytes()).split("\0")[:-1]
        for root in roots:
            place, original, copy = self._places(root)
            # The agent may have put a link or a file where a folder was.
            if os.path.lexists(original) and place.parent.resolve() == place.parent:
                with suppress(FileExistsError, NotADirectoryError):
                    place.parent.mkdir(parents=True, exist_ok=True)
                    if os.path.lexists(place):
                        remove(copy)
                        place.rename(copy)
                    original.rename(place)
            remove(original)
        self._left = {root: _listing(self._places(root)[2]) for root in roots}
        return dict(self._left)

    def lent_at(self) -> float:
        return self._record.stat().st_mtime

    def settle(self) -> None:
        self._record.unlink(missing_ok=True)

    def _places(self, root: str) -> tuple[Path, Path, Path]:
        return self._folder / root, self._originals / _name(root), self._copies / _name(root)


def digest(listings: Listings, counts: Callable[[str], bool]) -> str:
    """Make a digest of the files whose paths count, but for caches."""
    files = ((root.rstrip("/") + path, state) for root in listings for path, state in listings[root].items())
    lines = [f"{path!a}{state}" for path, state in files if state != _FOLDER and counts(path) and not is_cache(path)]
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def is_cache(path: str) -> bool:
    return bool(_CACHE.search(path))


def _name(root: str) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:16]


def _listing(root: Path) -> Listing:
    listing: Listing = {}
    top, waiting = str(root), [""]
    while waiting:
        path = waiting.pop()
        try:
            found = os.lstat(top + path)
            if stat.S_ISDIR(found.st_mode):
                waiting += (f"{path}/{name}" for name in os.listdir(top + path))
                listing[path] = _FOLDER
            elif stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode):
                listing[path] = found.st_mode, found.st_size, found.st_mtime_ns
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
    return listing


def _mirror(source: Path, target: Path, wanted: Listing, present: Listing | None) -> None:
    try:
        _copy_changes(source, target, wanted, present or _listing(target))
    except (PermissionError, FileExistsError):  # the agent left a read-only folder or a pipe in the way
        remove(target)
        with suppress(PermissionError):
            _copy_changes(source, target, wanted, {})


def _copy_changes(source: Path, target: Path, wanted: Listing, present: Listing) -> None:
    if present == wanted:
        return
    for path, state in reversed(present.items()):
        if wanted.get(path) != state:
            remove(Path(f"{target}{path}"))
    for path, state in wanted.items():
        if present.get(path) == state:
            continue
        if state == _FOLDER:
            os.mkdir(f"{target}{path}")
        else:
            shutil.copy2(f"{source}{path}", f"{target}{path}", follow_symlinks=False)
