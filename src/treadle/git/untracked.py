"""What a folder holds that its index does not name. After one whole walk, only folders that changed are read again.

The system gives a folder a new change time whenever a name in it comes or goes, and no program can set that back.
That only narrows the question. Git answers it, and walks everything whenever there is a doubt.
"""

import os
import posixpath
import time
from pathlib import Path
from typing import NamedTuple

from treadle.git.command import Git, literally
from treadle.git.objects import FOLDER, SUBMODULE, Objects

MOST_PATHS = 100  # git compares each with every entry of the index, so for more a whole walk is quicker
_SECOND = 10**9
Stamp = tuple[int, ...]


class _Folder(NamedTuple):
    stamp: Stamp | None
    strangers: list[str]  # the paths in it that the tree may lack


def stamp_of(path: str | Path) -> Stamp | None:
    """Something that differs after any change, or None if the last is so recent that another could share its time."""
    now = time.time_ns()
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ()
    tick = _SECOND // 50 if found.st_ctime_ns % _SECOND else 2 * _SECOND  # some file systems keep whole seconds
    if found.st_ctime_ns > now - tick:
        return None
    return found.st_ino, found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_nlink


def ask_git(git: Git, *paths: str) -> list[str]:
    """The outermost files and folders that the index lacks, ignored or not. A folder's name ends with a slash."""
    return git.records("ls-files", "-z", "--others", "--directory", "--", *literally(paths))


class Untracked:
    def __init__(self, git: Git, objects: Objects) -> None:
        self._git, self._objects = git, objects
        self._tree = ""
        self._folders: dict[str, _Folder] = {}

    def find(self, tree: str) -> list[str]:
        """Answer as `ask_git` does. `tree` has the same paths as the index."""
        if (suspects := self.suspects(tree)) is not None:
            return ask_git(self._git, *suspects) if suspects else []
        self._tree = ""
        names = self._git.records("ls-tree", "-rdz", "--name-only", tree)
        try:
            folders = {name: _Folder(stamp_of(self._place(name)), []) for name in ("", *names)}
        except OSError:
            return ask_git(self._git)
        found = ask_git(self._git)
        if not all(os.access(self._place(name), os.R_OK | os.X_OK) for name, one in folders.items() if one.stamp != ()):
            return found  # git has not seen all, and what it missed will have no new stamp when it can be read
        homes = [folders.get(posixpath.dirname(path.rstrip("/"))) for path in found]
        for path, home in zip(found, homes, strict=True):
            if not home:  # its name is spelt in another way on the disk
                return found
            home.strangers.append(path.rstrip("/"))
        self._tree, self._folders = tree, folders
        return found

    def suspects(self, tree: str) -> list[str] | None:
        """A few paths at or under which all that is untracked lies, or None if git must look everywhere."""
        known, self._tree = self._tree, ""  # if this is cut short, nothing is known
        if not known:
            return None
        for change in self._objects.changes(known, tree):
            path = change.path
            while path:
                self._folders[path := posixpath.dirname(path)] = _Folder(None, [])
        try:
            stamps = {name: stamp_of(self._place(name)) for name in self._folders}
            stale = [name for name, stamp in stamps.items() if stamp is None or stamp != self._folders[name].stamp]
            if len(stale) > MOST_PATHS:
                return None
            for name in stale:
                self._read_again(tree, name, stamps[name])
        except OSError:
            return None
        self._tree = tree
        found = [path for folder in self._folders.values() for path in folder.strangers]
        return found if len(found) <= MOST_PATHS else None

    def _read_again(self, tree: str, name: str, stamp: Stamp | None) -> None:
        tracked = self._objects.folder(tree, name)
        if name and not tracked:
            del self._folders[name]
            return
        strangers = []
        with os.scandir(self._place(name)) as entries:
            for entry in entries:
                item = tracked.get(entry.name)
                is_tracked = item and (item.mode in (FOLDER, SUBMODULE)) == entry.is_dir(follow_symlinks=False)
                if not is_tracked and entry.name != ".git":
                    strangers.append(posixpath.join(name, entry.name))
        self._folders[name] = _Folder(stamp, strangers)

    def _place(self, name: str) -> str:
        return f"{self._git.cwd}/{name}"
