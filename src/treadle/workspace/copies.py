"""Files that come from the user's checkout instead of from a commit: `copy`, and task files that git does not have."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.loop import Loop

_VARIABLE = re.compile(r"""^[ \t#]*(?:export\s+)?(\w+)[ \t]*=[ \t]*(["']?)(.*?)\2(?:[ \t]+#.*)?[ \t]*$""", re.MULTILINE)


def resolve_copy(repo: Repo, loop: Loop) -> list[str]:
    """The paths that `copy` names. Those that git tracks come from the commit."""
    paths: list[str] = []
    for pattern in loop.copy:
        relative = pattern.removeprefix("./").strip("/")
        found = [] if ".." in relative.split("/") or not relative else sorted(repo.root.glob(relative))
        if not found:
            fix = "create it inside the repository, or take it out of `copy`"
            raise TreadleError(f"`copy` names {pattern}, which is not in your checkout", fix, file=loop.file)
        paths += (str(path.relative_to(repo.root)) for path in found)
    return untracked_among(repo, paths)


def untracked_among(repo: Repo, paths: Sequence[str]) -> list[str]:
    """The files at or under these paths that git does not track, ignored or not."""
    if not paths:
        return []
    return repo.git.records("ls-files", "-z", "--others", "--", *(f":(literal){path}" for path in paths))


def copy_in(root: Path, paths: Sequence[str], folder: Path) -> None:
    for path in paths:
        source, target = root / path, folder / path
        # The agent may have put a link where a folder was.
        if not source.is_file() or not target.parent.resolve().is_relative_to(folder) or _same(source, target):
            continue
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            continue
        remove(target)
        shutil.copy2(source, target)


def variables_in(root: Path, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """What `.env` files set, so that logs can mask it."""
    for path in paths:
        if ".env" in os.path.basename(path) and (root / path).is_file():
            text = (root / path).read_text(encoding="utf-8-sig", errors="replace")
            yield from ((name, value) for name, _, value in _VARIABLE.findall(text))


def _same(source: Path, target: Path) -> bool:
    if not os.path.lexists(target):
        return False
    ours, theirs = source.stat(), target.lstat()
    return (ours.st_size, ours.st_mtime_ns, ours.st_mode) == (theirs.st_size, theirs.st_mtime_ns, theirs.st_mode)
