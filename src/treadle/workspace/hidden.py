"""`.treadle/hidden/`: the files of hidden checks, which only those checks may read."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.text import listed

FOLDER = ".treadle/hidden"


def require_untracked(repo: Repo) -> None:
    """Refuse hidden files that git tracks. Whatever is committed, an agent can read."""
    if not (repo.root / FOLDER).exists() and not repo.objects.item("HEAD", FOLDER):
        return
    if tracked := repo.git.records("ls-files", "-z", "--with-tree=HEAD", "--", FOLDER):
        fix = f"run `git rm -r --cached {FOLDER}`, add `/{FOLDER}/` to .gitignore, and commit"
        raise TreadleError(f"git tracks {listed(tracked)}, so agents could read the hidden checks", fix)


def find_folder(checkouts: Sequence[Path], commands: Sequence[str]) -> Path | None:
    """The first hidden folder that holds anything. Git ignores it, so a linked worktree borrows the main one's.

    Raises TreadleError where these hidden checks would test nothing, or the checkout.
    """
    if direct := next((command for command in commands if f"/{FOLDER}" in command), None):
        message = f"`{direct}` runs the hidden files where they lie, so they would test your checkout, and not the work"
        raise TreadleError(message, f'write "$TREADLE_HIDDEN" in the place of the path of {FOLDER}')
    folders = (checkout / FOLDER for checkout in checkouts)
    found = next((folder for folder in folders if folder.is_dir() and any(folder.iterdir())), None)
    if not found and any("TREADLE_HIDDEN" in command for command in commands):
        fix = "put the hidden files there. Git ignores them, so a new clone has none"
        raise TreadleError(f"a hidden check needs {checkouts[0] / FOLDER}, which is missing or empty", fix)
    return found


@contextmanager
def copied(repo: Repo, folder: Path | None, workspace: Path, stand_in: Path) -> Iterator[Path]:
    """Copy the hidden folder for one round of checks, and give the copy's path.

    It lies in a `stand_in` for the checkout, whose other entries are links into the workspace. So a test that is run
    in place finds the work above it, as in `../../src` or `conftest.py`, and no runner that searches the workspace
    meets the copy.
    """
    remove(stand_in)
    copy = stand_in / FOLDER
    copy.parent.mkdir(parents=True)
    try:
        for name in set(os.listdir(workspace)) - {".git", copy.parent.name}:
            (stand_in / name).symlink_to(workspace / name)
        if folder:
            _copy_folder(repo, folder, copy, workspace)
        yield copy
    finally:
        remove(stand_in)


def _copy_folder(repo: Repo, folder: Path, copy: Path, workspace: Path) -> None:
    """Copy the hidden files.

    A link to something that git tracks leads to the workspace's version. Any other is followed.
    """
    checkout, links = folder.parent.parent.resolve(), {}

    def left_out(parent: str, names: list[str]) -> list[str]:
        for name in names:
            target = Path(parent, name).resolve()
            if target.is_relative_to(checkout) and not target.is_relative_to(checkout / FOLDER):
                inside = target.relative_to(checkout)
                if not inside.parts or repo.objects.item("HEAD", str(inside)):
                    links[Path(parent, name)] = workspace / inside
        return [name for name in names if name == "__pycache__" or Path(parent, name) in links]

    shutil.copytree(folder, copy, ignore=left_out, ignore_dangling_symlinks=True)
    for link, target in links.items():
        (copy / link.relative_to(folder)).symlink_to(target)
