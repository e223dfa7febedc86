"""A home folder of Treadle's own. For the length of a command it has links to what that command may see."""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from treadle.git.command import nul_separated
from treadle.git.detached import remove
from treadle.workspace.reach import caches
from treadle.workspace.reach.home import MOVED, Home

# Installers add to these, so they are folders of our own, with a link to each thing that the person has there.
_ADDED_TO = (".config", ".local/share/uv/python", ".local/bin", ".cargo/bin", ".cargo/registry", ".m2", ".run", "go")
_PROGRAMS = (".local/bin", ".cargo/bin", "go/bin")
_LOGINS_AMONG_CACHES = (
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".cargo/config.toml",
    ".gradle/gradle.properties",
)
_CACHE_VARIABLES = ("CACHE", "CACHE_DIR", "CACHEDIR", "CACHE_FOLDER", "CONFIG_STORE_DIR", "DENO_DIR", "PRE_COMMIT_HOME")
_SHARED = tuple(path for path in caches.SHARED if path.startswith("Library/") <= (sys.platform == "darwin"))
_NEVER_THEIRS = {*caches.OWN, *caches.LASTING}
_GEMS = ".local/gems"


class Furniture(NamedTuple):
    """Each by its place in the home folder. "." is all that the person has."""

    writable: Mapping[str, Path]
    readable: Mapping[str, Path]
    settings: Mapping[str, str]


class OwnHome:
    def __init__(self, folder: Path, shared: Path, theirs: Home, borrowed: Callable[[], Sequence[caches.Borrowed]]):
        """`shared` is the folder for the caches that all of the project's workspaces have in common."""
        self.folder = folder
        self.shared = shared
        self._theirs = theirs
        self._to_borrow: Callable[[], Sequence[caches.Borrowed]] = borrowed
        self._record = folder.with_suffix(".furniture")  # it outlasts a crash, and no command can reach it
        self._placed: list[str] = []
        self._folders = _Folders(folder)

    def variables(self, environment: Mapping[str, str], is_named: Callable[[str], bool]) -> dict[str, str]:
        """Turn an environment towards this folder. A cache that the loop names stays where it is."""
        own, theirs = self.folder, self._theirs
        turned = {name: value for name, value in environment.items() if name != "CARGO_TARGET_DIR"}
        for name, value in environment.items():
            if name in MOVED and value != os.devnull:
                turned[name] = str(own / MOVED[name])
            elif name.upper().endswith(_CACHE_VARIABLES) and os.path.isabs(value) and not is_named(value):
                turned[name] = str(own / caches.MOVED_CACHES / name)
        # Java asks the system for the home folder.
        turned |= {name: f"{turned.get(name, '')} -Duser.home={own}".strip() for name in ("MAVEN_OPTS", "SBT_OPTS")}
        turned |= {"HOME": str(own), "GRADLE_USER_HOME": str(own / ".gradle"), "GEM_HOME": str(own / _GEMS)}
        turned["SCCACHE_SERVER_UDS"] = str(own / ".run/sccache")  # or the person's server would do the compiling
        if "XDG_RUNTIME_DIR" in turned:
            turned["XDG_RUNTIME_DIR"] = str(own / ".run")
        if gems := environment.get("GEM_HOME"):
            turned["GEM_PATH"] = f"{gems}{os.pathsep}{environment.get('GEM_PATH', '')}"
        if theirs.theirs(".gradle/caches/modules-2").is_dir():
            turned.setdefault("GRADLE_RO_DEP_CACHE", str(theirs.theirs(".gradle/caches")))
        ours = {str(theirs.theirs(path)): [str(own / path)] for path in _PROGRAMS}
        path = [one for entry in turned.get("PATH", "").split(os.pathsep) for one in (*ours.get(entry, ()), entry)]
        return turned | {"PATH": os.pathsep.join([*path, str(own / _GEMS / "bin")])}

    def furnish(self, furniture: Furniture) -> None:
        self.unfurnish()
        self._folders, shared = _Folders(self.folder), _Folders(self.shared)
        user_packages = self._theirs.theirs(".local/lib").glob("python*/site-packages")
        for path in (*_ADDED_TO, *(f".local/lib/{site.parent.name}/{site.name}" for site in user_packages)):
            self._folders.make(path)
        try:
            for path, target in sorted(furniture.writable.items()):
                self._link(path, target, in_place_of_ours=True)
            for path in filter(shared.make, _SHARED):
                self._link(path, f"{self.shared}/{path}")
            for path, target in sorted(furniture.readable.items()):
                self._link(path, target)
            for path in _LOGINS_AMONG_CACHES if "." in furniture.readable else ():
                if self._theirs.theirs(path).exists():
                    self._link(path, self._theirs.theirs(path))
            for path, text in furniture.settings.items():
                if self._folders.make(os.path.dirname(path)) and not os.path.lexists(self.folder / path):
                    self._placed.append(path)
                    (self.folder / path).write_bytes(os.fsencode(text))
        finally:
            self._record.write_bytes(nul_separated(self._placed))
            self._placed = []

    def unfurnish(self) -> None:
        with suppress(FileNotFoundError):
            folders = _Folders(self.folder)
            for path in os.fsdecode(self._record.read_bytes()).split("\0")[:-1]:
                if folders.make(os.path.dirname(path)) and not stat.S_ISDIR(_mode(place := f"{self.folder}/{path}")):
                    with suppress(FileNotFoundError):
                        os.unlink(place)
            self._record.unlink()

    def borrow_packages(self) -> None:
        """Link to what the person has downloaded since the last command of Treadle's."""
        borrowed, self._to_borrow = self._to_borrow(), list
        for cache in borrowed:
            is_shared = f"{cache.cache}/".startswith(tuple(f"{path}/" for path in caches.SHARED))
            top, theirs = self.shared if is_shared else self.folder, self._theirs.theirs(cache.cache)
            folders = _Folders(top)
            if not folders.make(cache.cache):
                continue
            for link in _matching(top / cache.cache, cache.linked):
                if link.is_symlink() and not link.exists() and link.parent.resolve() == link.parent:
                    link.unlink(missing_ok=True)
            for place, patterns in ((shutil.copy2, cache.copied), (os.symlink, cache.linked)):
                for found in _matching(theirs, patterns):
                    path = f"{cache.cache}{str(found).removeprefix(str(theirs))}"
                    if folders.make(os.path.dirname(path)) and not os.path.lexists(top / path):
                        with suppress(OSError):  # another workspace may be doing the same
                            place(found, top / path)

    def _link(self, path: str, target: Path | str, *, in_place_of_ours: bool = False) -> None:
        """Make a link, or where that is a folder of ours, one for each thing in it."""
        place = f"{self.folder}/{path}"
        if not self._folders.make(os.path.dirname(path)):
            return
        if stat.S_ISDIR(_mode(place)) and in_place_of_ours and path != ".":
            remove(Path(place))
            self._folders = _Folders(self.folder)
        if not (mode := _mode(place)):
            self._placed.append(path)
            os.symlink(target, place)
        elif stat.S_ISDIR(mode):
            with suppress(OSError):
                names = [*os.listdir(target), *(inside for inside in MOVED.values() if path == ".")]
                for inside in (os.path.normpath(f"{path}/{name}") for name in names):
                    if inside in _NEVER_THEIRS or not self._theirs.theirs(inside).exists():
                        continue
                    if any(cache.startswith(f"{inside}/") for cache in caches.LASTING):
                        self._folders.make(inside)
                    self._link(inside, self._theirs.theirs(inside))


class _Folders:
    """Makes folders under one that commands write to. A link there could lead anywhere, so none is followed."""

    def __init__(self, top: Path) -> None:
        top.mkdir(parents=True, exist_ok=True)
        self._top = str(top)
        self._made = {"", "."}

    def make(self, path: str) -> bool:
        if path not in self._made and self.make(os.path.dirname(path)):
            if not (mode := _mode(place := f"{self._top}/{path}")):
                with suppress(OSError):
                    os.mkdir(place, 0o700)
            if stat.S_ISDIR(mode or _mode(place)):
                self._made.add(path)
        return path in self._made


def _mode(path: str) -> int:
    try:
        return os.lstat(path).st_mode
    except OSError:
        return 0


def _matching(folder: Path, patterns: Iterable[str]) -> Iterator[Path]:
    """What matches. Where a pattern has any depth, that is only files."""
    for pattern in patterns:
        yield from (path for path in folder.glob(pattern) if "**" not in pattern or not path.is_dir())
