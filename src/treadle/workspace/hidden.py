"""`.treadle/hidden/`: the files of hidden checks, which only those checks may read."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.text import listed

FOLDER = ".treadle/hidden"


def require_untracked(repo: Repo) -> None:
    """Whatever is committed, an agent can read."""
    if not (repo.root / FOLDER).exists() and not repo.objects.item("HEAD", FOLDER):
        return
    if tracked := repo.git.records("ls-files", "-z", "--with-tree=HEAD", "--", FOLDER):
        fix = f"run `git rm -r --cached {FOLDER}`, add `/{FOLDER}/` to .gitignore, and commit"
        raise TreadleError(f"git tracks {listed(tracked)}, so agents could read the hidden checks", fix)


@contextmanager
def copied(repo: Repo) -> Iterator[Path]:
    """A copy for one round of checks. It lies beside the ledger, which the sandbox hides too."""
    repo.state.mkdir(exist_ok=True)
    copy = Path(tempfile.mkdtemp(prefix="hidden-", dir=repo.state))
    try:
        if (repo.root / FOLDER).is_dir():
            shutil.copytree(repo.root / FOLDER, copy, dirs_exist_ok=True, ignore_dangling_symlinks=True)
        yield copy
    finally:
        remove(copy)
