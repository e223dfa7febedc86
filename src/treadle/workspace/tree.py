"""The files of a slot, submodules included: setting them exactly, and recording what became of them."""

import hashlib
import os
import shlex
import unicodedata
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from treadle.errors import TreadleError
from treadle.git.command import GitError
from treadle.git.detached import Detached, remove
from treadle.git.objects import SUBMODULE, Objects
from treadle.git.repo import Repo
from treadle.git.untracked import MOST_PATHS, Untracked
from treadle.git.worktree import Status
from treadle.model.attempt import Order, Snapshot
from treadle.text import printable

# Never committed, even where the project has no .gitignore or the agent rewrites it.
LITTER = (
    *("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"),
    *(".venv/", "node_modules/", ".tox/", ".nox/", ".gradle/", ".DS_Store"),
)
_DEEPEST = 200
Also = Callable[[Status], Sequence[str]]


class Tree:
    def __init__(self, repo: Repo, folder: Path, control: Path, holding: Sequence[int]) -> None:
        self.files = Detached(repo, folder, control, LITTER, holding)
        self._repo = repo
        self._control = control
        self._holding = holding
        self._submodules: dict[str, Tree] = {}
        self._empty_submodules: list[str] = []
        self._recorded: list[str] = []
        self._touched: list[str] | None = None  # the tracked files that may differ, if nothing has run since a look
        self._untracked = Untracked(self.files.git, repo.objects)
        self._spared: list[str] = []

    def disturbed(self) -> None:
        """Note that something is about to run here, and may change the files."""
        self._touched = None

    def reset(self, commit: str, spare: Sequence[str], head: str | None = None) -> None:
        """Leave exactly this commit's files, and what `spare` matches. With a `head`, they are edits to that."""
        folder, touched, self._touched = self.files.folder, self._touched, None
        if folder.is_symlink() or not folder.is_dir():
            touched = None
            remove(folder)
            folder.mkdir(parents=True)
        try:
            self._set(commit, spare, head or commit, touched)
        except (GitError, OSError):
            remove(folder)  # tools leave read-only folders, and paths too long for git to delete
            folder.mkdir()
            (self._control / "index").unlink(missing_ok=True)  # a power cut can leave half of one
            self._set(commit, spare, head or commit)
        if self._attributes_changed():  # files that git takes for fresh were written under other rules
            (self._control / "index").unlink()
            self._set(commit, spare, head or commit)
        self._reset_submodules(commit, spare)

    def record(
        self,
        dropped: Callable[[str], bool],
        *,
        new_files: bool = True,
        also: Also = lambda status: [],
        vet: Callable[[Sequence[str]], Sequence[str]] = list,
    ) -> tuple[str | None, list[str]]:
        """The tree of the files as they are, or None if they are unchanged; and the changes that no tree can hold.

        `also` picks ignored files to be recorded with the others. `vet` may change the files first, and their paths.
        """
        self.files.folder.mkdir(parents=True, exist_ok=True)
        touched, status = self._look(new_files=new_files)
        status = self.files.with_changes_of_case(status, self._repo.config, self.files.folder)
        present = [path for path in (*status.modified, *status.untracked, *also(status)) if not dropped(path)]
        deleted = [path for path in status.deleted if not dropped(path)]
        forbidden = [path for path in present if not can_be_committed(self.files.folder / path)]
        present = self._recorded = sorted(set(vet(sorted(set(present) - set(forbidden)))))
        moved = self._moved_submodules() if new_files else {}
        if new_files:
            parents = {str(parent) for path in present for parent in PurePosixPath(path).parents} - {"."}
            forbidden += [f"{p}/" for p in sorted(parents) if os.path.lexists(self.files.folder / p / ".git")]
            forbidden += self._changed_submodules(dropped)
        for path, commit in moved.items():
            self.files.git.run("update-index", "--cacheinfo", SUBMODULE, commit, path)
        tree = self.files.record(present, deleted) if present or deleted or moved else None
        self._touched = touched
        return tree, forbidden

    def untracked(self, *, at_reset: bool = False) -> list[str]:
        """The outermost files and folders that no commit has, ignored or not. `at_reset`: as the last one met them."""
        inner = ((path, tree.untracked(at_reset=at_reset)) for path, tree in self._submodules.items())
        return [
            *(self._spared if at_reset else self._others()),
            *(f"{path}/{p}" for path, found in inner for p in found),
        ]

    def _others(self) -> list[str]:
        return self._untracked.find(self.files.indexed_tree())

    def _look(self, *, new_files: bool) -> tuple[list[str] | None, Status]:
        """Find the tracked files that were touched, in one walk. Git then looks closely only where it has reason to."""
        touched, strangers = self.files.touched(), None
        with suppress(FileNotFoundError):  # a power cut can take the index
            strangers = self._untracked.suspects(self.files.indexed_tree()) if new_files else []
        if touched is None or strangers is None or len(touched) > MOST_PATHS:
            return touched, self.files.status(untracked=new_files, ignored=new_files)
        if not (paths := [*touched, *strangers]):
            return touched, Status([], [], [], [], [])
        return touched, self.files.status(*paths, untracked=new_files, ignored=new_files)

    def _set(self, commit: str, spare: Sequence[str], head: str, touched: Sequence[str] | None = None) -> None:
        # Git may have stored other bytes than these, such as other line ends. Checks must see what a clone would.
        recorded, self._recorded = self._recorded, []
        for path in recorded:
            with suppress(FileNotFoundError, NotADirectoryError):
                (self.files.folder / path).unlink()
        self._switch(head, None if touched is None else [*touched, *recorded])
        self.files.set_head(head)
        if commit != head:
            self._switch(commit, [])
        if others := self._others():
            self.files.clean(spare, *(others if len(others) <= MOST_PATHS else ()))
        self._spared = others

    def _switch(self, commit: str, touched: Sequence[str] | None) -> None:
        """Make the index and its files this commit's. Where few differ, only those are looked at."""
        with suppress(GitError, OSError):  # there may be no index yet, and git may have dropped what it names
            indexed, objects = self.files.indexed_tree(), self._repo.objects
            touched = self.files.touched() if touched is None else touched
            if touched is not None and len(touched) <= MOST_PATHS:
                paths = {change.path for change in objects.changes(indexed, commit)}
                paths |= {path for path in touched if objects.item(commit, path)}
                if not paths:
                    return
                if len(paths) <= MOST_PATHS and not _depend_on_each_other(paths):
                    self.files.restore(commit, sorted(paths))
                    return
        self.files.reset(commit)

    def _attributes_changed(self) -> bool:
        now, copy = self.files.conversions, self._control / "attributes"
        was = copy.read_bytes() if copy.exists() else None
        if now != was:
            copy.write_bytes(now)
        return was not in (None, now)

    def _reset_submodules(self, commit: str, spare: Sequence[str]) -> None:
        known, self._submodules, self._empty_submodules = self._submodules, {}, []
        if not (self.files.folder / ".gitmodules").exists():
            return
        for path, item in self._repo.objects.files(commit).items():
            if item.mode != SUBMODULE:
                continue
            folder = self.files.folder / path
            if not (self._repo.root / path / ".git").exists():  # the user works without it too
                remove(folder)
                folder.mkdir()
                self._empty_submodules.append(path)
                continue
            tree = self._submodules[path] = known.get(path) or self._open_submodule(path)
            if not tree._repo.resolve(item.oid):
                raise TreadleError(
                    f"the submodule {path} lacks commit {item.oid[:12]}", f"run `git -C {shlex.quote(path)} fetch`"
                )
            tree.disturbed()  # the reset of this folder may have emptied that one
            tree.reset(item.oid, [_within(pattern, path) for pattern in spare])

    def _open_submodule(self, path: str) -> "Tree":
        control = self._control / "submodules" / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
        return Tree(Repo.find(self._repo.root / path), self.files.folder / path, control, self._holding)

    def _moved_submodules(self) -> dict[str, str]:
        """Those that were checked out at another commit which a remote has, so that every clone can get it.

        Their files are then compared with that commit's.
        """
        moved = {}
        for path, tree in self._submodules.items():
            head, repo = tree.files.agents_head(), tree._repo
            if head and head != tree.files.head and repo.resolve(head) and repo.is_published(head):
                tree.files.reset(head, files=False)
                moved[path] = head
        return moved

    def _changed_submodules(self, dropped: Callable[[str], bool]) -> list[str]:
        empty = (path for path in self._empty_submodules if any((self.files.folder / path).glob("*")))
        edited = (
            path
            for path, tree in self._submodules.items()
            if any(tree.record(lambda inner: dropped(f"{path}/{inner}")))  # noqa: B023
        )
        return [f"{path}/" for path in (*empty, *edited)]


def can_be_committed(path: Path) -> bool:
    """Whether a path is no nested repository, pipe, unreadable file, or file in folders without end."""
    if len(path.parts) > _DEEPEST:
        return False
    return path.is_symlink() or (path.is_file() and os.access(path, os.R_OK))


def snapshot_of(
    objects: Objects, order: Order, tree: str, forbidden: Sequence[str], ignored: Sequence[str] = ()
) -> Snapshot:
    commit = objects.scratch_commit(tree, order.base, message=f"Attempt {order.id} at {order.task.id}")
    return Snapshot(
        commit,
        tree,
        tree != objects.tree_of(order.base),
        tuple(map(printable, forbidden)),
        tuple(map(printable, ignored)),
    )


def _depend_on_each_other(paths: Collection[str]) -> bool:
    """Whether the order of writing them counts: one may be in another's way, or say how others are to be written."""
    folded = [PurePosixPath(unicodedata.normalize("NFC", path).casefold()) for path in paths]
    if len(set(folded)) < len(folded) or any(path.name == ".gitattributes" for path in folded):
        return True
    return not set(folded).isdisjoint(folder for path in folded for folder in path.parents)


def _within(pattern: str, folder: str) -> str:
    return pattern.removeprefix(f"/{folder}") if pattern.startswith(f"/{folder}/") else pattern
