"""What a check's outcome may rest on beside its tree: settings, variables, programs, and copied and kept files."""

import hashlib
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import msgspec

from treadle.git.repo import Repo
from treadle.model.loop import Loop
from treadle.text import words_of
from treadle.workspace import kept
from treadle.workspace.home import Home

Stamp = tuple[int, int, int] | None  # size, and the times of the last changes; None for what is not there

# These tell one terminal, login or start of a timer from the next.
_OF_THE_SESSION = re.compile(
    r"_|(OLD)?PWD|SHLVL|LINES|COLUMNS|WINDOWID|GPG_TTY|STY|WINDOW|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID"
    r"|MANAGERPID|XPC_\w+|SECURITYSESSIONID|(SSH|TMUX|ITERM|KITTY|WEZTERM|VSCODE|GNOME_TERMINAL|XDG_SESSION)\w*"
    r"|\w*SESSION_(ID|KEY)|TRIGGER_\w+"
)
# Below the prefix of a folder of programs: what changes when a package is installed or a version is switched.
_PACKAGES = ("lib/python*/*-packages", "versions/*/lib/python*/*-packages", "lib/node_modules", "version", "installs/*")
_AT_HOME = (".local/lib/python*/*-packages", ".rustup/toolchains/*/bin", ".rustup/settings.toml")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH")


class Circumstances(msgspec.Struct, frozen=True):
    digest: str  # of all that is the same for every check of the loop
    named: dict[str, Stamp]  # files outside the workspace that the commands name, and their programs' packages
    workspace: str = ""
    kept_roots: tuple[str, ...] = ()
    kept: str = ""  # a digest of those


class MachineState:
    """Looks at circumstances. It runs nothing, and needs no slot."""

    def __init__(self, repo: Repo, loop: Loop, environment: Mapping[str, str], copy: Sequence[str]) -> None:
        self._repo, self._loop, self._environment, self._copy = repo, loop, environment, copy
        self._named_by = cache(lambda command: list(self._paths_in(command)))

    def before(self, commands: Iterable[str]) -> Circumstances:
        paths = (path for command in (*self._loop.setup, *commands) for path in self._named_by(command))
        return Circumstances(self._digest(), {path: _stamp(path) for path in paths})

    def after(self, before: Circumstances, workspace: Path, kept_roots: Sequence[str]) -> Circumstances:
        """Complete the circumstances once the checks have run.

        A named file that has changed meanwhile is the check's output, such as a report, unless it is a program.
        """
        named = {path: stamp for path, stamp in before.named.items() if stamp == _stamp(path) or _is_program(path)}
        roots = tuple(root for root in kept_roots if not kept.is_cache(root))
        return Circumstances(before.digest, named, str(workspace), roots, kept.digest_of(workspace, roots))

    def is_unchanged(self, then: Circumstances) -> bool:
        return (
            then.digest == self._digest()
            and all(_stamp(path) == stamp for path, stamp in then.named.items())
            and then.kept == kept.digest_of(Path(then.workspace), then.kept_roots)
        )

    def _digest(self) -> str:
        files = [*self._installed, *(f"{self._repo.root}/{path}" for path in self._copy)]
        return hashlib.sha256(ascii((self._settings, files, list(map(_stamp, files)))).encode()).hexdigest()

    @cached_property
    def _settings(self) -> str:
        loop, environment = self._loop, self._environment
        made = loop.check, loop.setup, loop.reset, loop.keep, loop.limits.check_time
        reach = loop.sandbox, loop.hide, loop.expose, loop.writable, loop.network
        variables = sorted(item for item in environment.items() if not _OF_THE_SESSION.fullmatch(item[0]))
        return ascii((made, reach, variables, sorted(self._repo.config.items())))

    @cached_property
    def _installed(self) -> list[str]:
        """The folders of programs and packages.

        A folder's time changes when a program or a package in it is added, upgraded or removed.
        """
        searched = (path for name in _SEARCH_PATHS for path in self._environment.get(name, "").split(os.pathsep))
        folders = list(dict.fromkeys(filter(os.path.isabs, searched)))
        ours = [__file__, *(file for path in sys.path for file in _matching(path, ["treadle-*.dist-info/METADATA"]))]
        others = _matching(str(Path.home()), _AT_HOME)
        return [*ours, *folders, *_packages_beside(folders), *others]

    def _paths_in(self, command: str) -> Iterator[str]:
        for word in words_of(command):
            path = self._home.expand(word.rpartition("=")[2])
            if path[:1].islower() and "/" not in path:
                path = shutil.which(path, path=self._environment.get("PATH")) or path
            if os.path.isabs(path):
                yield path
                yield from _packages_beside([os.path.dirname(path)])

    @cached_property
    def _home(self) -> Home:
        return Home(self._environment)


def _packages_beside(programs: Iterable[str]) -> list[str]:
    folders = (os.path.split(folder.rstrip("/")) for folder in programs)
    prefixes = dict.fromkeys(prefix for prefix, name in folders if name in ("bin", "shims"))
    return [found for prefix in prefixes for found in _matching(prefix, _PACKAGES)]


def _matching(folder: str, patterns: Sequence[str]) -> list[str]:
    """Find the paths that match.

    Each pattern has at most one `*` in a name. The library's globs would take a tenth of `next` to compile.
    """
    found = []
    for pattern in patterns:
        paths = [folder]
        for name in pattern.split("/"):
            paths = [f"{path}/{match}" for path in paths for match in _names_like(name, path)]
        found += paths
    return found


def _names_like(pattern: str, folder: str) -> list[str]:
    start, star, end = pattern.partition("*")
    try:
        names = sorted(os.listdir(folder)) if star else [pattern]
    except OSError:
        return []
    return [name for name in names if name.startswith(start) and name.endswith(end)]


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and (os.access(path, os.X_OK) or path.endswith((".sh", ".py", ".js")))


def _stamp(path: str) -> Stamp:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    is_stored = stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)
    return (found.st_size, found.st_mtime_ns, found.st_ctime_ns) if is_stored else None
