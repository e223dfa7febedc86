"""The repositories that this user runs loops in.

Each is a link, named after its git directory so that two checkouts of one repository are one project.
"""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from treadle.config.user import projects_folder
from treadle.errors import TreadleError
from treadle.git.repo import Repo

_REMOVED = ".removed"


def roots() -> list[Path]:
    return sorted(set(_links().values()))


def names_of(roots: Sequence[Path]) -> dict[Path, str]:
    """Name each project by its folder, or by its whole path where two have the same."""
    uses = Counter(root.name for root in roots)
    return {root: root.name if uses[root.name] == 1 else str(root) for root in roots}


def add(repo: Repo) -> None:
    link = _link_for(repo)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.with_suffix(_REMOVED).unlink(missing_ok=True)
    (fresh := link.with_suffix(f".{os.urandom(4).hex()}")).symlink_to(repo.root)
    fresh.replace(link)


def note(repo: Repo) -> None:
    """Add it, unless the person has removed it. Where the list cannot be written, the work goes on without."""
    with suppress(OSError):
        if not (_link_for(repo).exists() or _link_for(repo).with_suffix(_REMOVED).is_symlink()):
            add(repo)


def remove(folder: Path) -> Path:
    """Take a project off the list. `folder` need not exist any more. Returns the project's root."""
    links = {link: root for link, root in _links().items() if root == folder.resolve()}
    if not links and folder.is_dir():
        links = {link: root for link, root in _links().items() if link == _link_for(Repo.find(folder))}
    if not links:
        raise TreadleError(f"{folder} is not one of your projects", "`treadle projects` lists them")
    for link in links:
        if link.exists():
            link.replace(link.with_suffix(_REMOVED))
        else:
            link.unlink()
    return links.popitem()[1]


def forget(repo: Repo) -> None:
    with suppress(OSError):
        for link in (_link_for(repo), _link_for(repo).with_suffix(_REMOVED)):
            link.unlink(missing_ok=True)


def _link_for(repo: Repo) -> Path:
    return projects_folder() / hashlib.sha256(os.fsencode(repo.common)).hexdigest()[:16]


def _links() -> dict[Path, Path]:
    links: dict[Path, Path] = {}
    for link in projects_folder().glob("*"):
        with suppress(OSError):
            links |= {} if link.suffix else {link: link.readlink()}
    return links
