"""Ways that lead from a check to the user's checkout, turned towards the workspace: variables, PATH and links."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from string import Template

from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.text import words_of

_SYSTEM = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")


class Redirects:
    def __init__(self, repo: Repo, checkouts: Sequence[Path], environment: Mapping[str, str]) -> None:
        self._repo = repo
        self._checkouts = sorted(checkouts, key=lambda checkout: -len(checkout.parts))
        self._environment = environment

    def variables(self, workspace: Path) -> dict[str, str]:
        """Point the variables that name tracked files at the workspace.

        What git does not track, such as `.venv/bin`, is only borrowed.
        """
        return {
            name: os.pathsep.join(str(workspace / entry) if moved else entry for entry, moved in entries)
            for name, entries in self._entries.items()
        }

    def link_programs(self, folder: Path, workspace: Path) -> bool:
        """Fill a folder for the front of PATH with the programs that are links to the checkout's. True if any is."""
        remove(folder)
        for name, path in self._linked_programs.items():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(workspace / path)
        return bool(self._linked_programs)

    def relink(self, workspace: Path, links: Iterable[Path]) -> bool:
        """Point links to the checkout at the workspace, where `setup` has made them, as `npm link` does."""
        leaving = (link for link in links if not Path(os.path.realpath(link)).is_relative_to(workspace))
        turned = {link: path for link in leaving if (path := self._tracked(str(link)))}
        for link, path in turned.items():
            link.unlink()
            link.symlink_to(workspace / path)
        return bool(turned)

    def require_inside(self, checks: Iterable[str]) -> None:
        for check in checks:
            for folder in _folders_entered(check):
                path = Template(folder).safe_substitute(TREADLE_CHECKOUT=self._repo.root)
                if self._tracked(os.path.expanduser(path)):
                    message = f"`{check}` would test {folder}, which is your checkout, and not the agent's work"
                    raise TreadleError(message, "checks start in the workspace's root, so give a relative path")

    @cached_property
    def _entries(self) -> dict[str, list[tuple[str, bool]]]:
        found = {}
        for name, value in self._environment.items():
            entries: list[tuple[str, bool]] = []
            for entry in value.split(os.pathsep) if _may_be_the_projects(name) else ():
                path = self._tracked(entry)
                entries += [(path, True)] if path else []
                if not path or (name == "PATH" and self._has_untracked_programs(entry)):
                    entries.append((entry, False))
            if any(moved for _, moved in entries):
                found[name] = entries
        return found

    @cached_property
    def _linked_programs(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for folder in self._environment.get("PATH", "").split(os.pathsep):
            if os.path.isabs(folder) and folder not in _SYSTEM and not self._tracked(folder):
                with suppress(OSError):
                    links = [entry for entry in os.scandir(folder) if entry.is_symlink()]
                    found = {link.name: path for link in links if (path := self._tracked(link.path))} | found
        return found

    def _has_untracked_programs(self, folder: str) -> bool:
        with suppress(OSError):
            programs = [entry.path for entry in os.scandir(folder) if entry.is_file() and os.access(entry, os.X_OK)]
            return not all(map(self._tracked, programs))
        return False

    def _tracked(self, path: str) -> str | None:
        """Give a path's place in the repository, if it leads to a checkout or to something that git tracks in one."""
        if not os.path.isabs(path):
            return None
        real = Path(os.path.realpath(path))
        inside = next((str(real.relative_to(root)) for root in self._checkouts if real.is_relative_to(root)), None)
        return inside if inside and (inside == "." or self._repo.objects.item("HEAD", inside)) else None


def _folders_entered(check: str) -> Iterator[str]:
    """What `cd` and `make -C` are given, also in a quoted line such as that of `sh -c`."""
    words = words_of(check)
    for earlier, last, word in zip(["", "", *words], ["", *words], words, strict=False):
        if last == "cd" or (earlier, last) == ("make", "-C"):
            yield word
        elif " " in word and word != check:
            yield from _folders_entered(word)


def _may_be_the_projects(variable: str) -> bool:
    """Whether a variable may name the project's files. The home folder may be the checkout, and stays what it is."""
    return variable not in ("HOME", "TMPDIR") and not variable.startswith(("XDG_", "TREADLE_", "DIRENV_", "GIT_"))
