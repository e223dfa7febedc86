"""What a command sees of the person's repositories: of this one what git tracks, and of the others nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from treadle import patterns
from treadle.config.user import projects_folder
from treadle.git.command import Git
from treadle.git.repo import Repo
from treadle.git.untracked import ask_git
from treadle.process.sandbox.rules import Access
from treadle.text import tail_of
from treadle.workspace import hidden
from treadle.workspace.leftovers import is_dependency
from treadle.workspace.reach.settings import holds_git_login

_OF_GIT = (
    *("objects", "refs", "packed-refs", "reftable", "HEAD", "index", "shallow", "info", "hooks", "worktrees", "lfs"),
    *("modules", "config"),
)
_HARMLESS = ("__pycache__", ".DS_Store")  # they are everywhere, and each would cost a rule for all that is beside it
_MOST_RULES = 400
_LONGEST_SETTINGS = 2**16


def view_of(repo: Repo, keep: Sequence[str] | None) -> dict[Path, Access]:
    """Hide the checkout, and show its tracked files, its dependencies, what `keep` names, and git's objects."""
    is_kept = patterns.matcher(tuple(keep or ()))
    others = [path for path in repo.untracked() if not is_kept(path)]
    rules: dict[Path, Access] = {repo.common: "hidden", **_tracked_view(repo.git, others)}
    rules |= dict.fromkeys(filter(os.path.exists, (repo.common / name for name in _OF_GIT)), "read")
    return rules | dict.fromkeys(settings_with_logins(repo), "hidden")


def settings_with_logins(repo: Repo) -> list[Path]:
    files = (repo.common / "config", *repo.common.glob("modules/*/config"), *repo.common.glob("modules/*/*/config"))
    return [file for file in files if holds_git_login(tail_of(file, _LONGEST_SETTINGS))]


def borrowed_objects(repo: Repo) -> list[str]:
    """The stores of other repositories that this one was cloned with a reference to."""
    lines = tail_of(repo.common / "objects/info/alternates", _LONGEST_SETTINGS).splitlines()
    return [os.path.join(repo.common / "objects", line) for line in lines if line and not line.startswith("#")]


def other_projects(repo: Repo, checkouts: Sequence[Path]) -> list[Path]:
    """Those that Treadle has run in, and the repositories beside this one."""
    found = set()
    for folder in (projects_folder(), repo.root.parent):
        with suppress(OSError):
            entries = (entry.path for entry in os.scandir(folder))
            found |= {Path(os.path.realpath(path)) for path in entries if os.path.exists(f"{path}/.git")}
    return sorted(found - set(checkouts))


def guarded_in(project: Path) -> tuple[Path, ...]:
    """What stays hidden of another project, even where that is exposed."""
    return project / ".git/treadle", project / hidden.FOLDER


def _tracked_view(git: Git, untracked: Sequence[str]) -> dict[Path, Access]:
    """Name what is shown in each folder that has something untracked, so that what is added later is hidden too."""
    root, others = git.cwd, [path.rstrip("/") for path in untracked]
    submodules = list(_submodules(root, git))
    private = {path for path in others if not (os.path.basename(path) in _HARMLESS or is_dependency(path))}
    private |= set(submodules)
    mixed = {str(folder) for path in private for folder in Path(path).parents} | {"."}
    shown: dict[Path, Access] = {root: "hidden"}
    for folder in mixed:
        with suppress(OSError):
            paths = (os.path.normpath(f"{folder}/{name}") for name in os.listdir(root / folder))
            shown |= {root / path: "read" for path in paths if path not in private and path not in mixed}
    if len(shown) > max(_MOST_RULES, len(private)):  # as where a build leaves its output beside each source
        shown = {root: "read", **{root / path: "hidden" for path in private if not os.path.islink(root / path)}}
    if (root / ".git").is_dir():
        shown[root / ".git"] = "hidden"
    for path in submodules:
        shown |= _tracked_view(inner := Git.at(root / path), ask_git(inner))
        shown |= {store: "read" for store in [root / path / ".git/objects"] if store.is_dir()}
    return shown


def _submodules(root: Path, git: Git) -> Iterator[str]:
    if (root / ".gitmodules").exists():
        rows = (row.partition("\t") for row in git.records("ls-files", "-z", "--stage") if row.startswith("160000"))
        yield from (path for _, _, path in rows if (root / path / ".git").exists())
