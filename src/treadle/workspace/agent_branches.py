"""Work that an agent did on a branch or in a worktree of its own, or on top of another commit than it was given."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from treadle.git.command import Git
from treadle.git.detached import AGENT_BRANCH, Detached, remove
from treadle.git.objects import Objects
from treadle.git.repo import Repo
from treadle.git.worktree import Worktree
from treadle.model.attempt import Order
from treadle.text import tail_of
from treadle.workspace.tree import can_be_committed

_MOST_COMMITS = 1000
_NOTES = (".md", ".log", ".out", ".patch", ".diff")  # new files like these are not where the work was done


def collect_work(repo: Repo, files: Detached, order: Order, dropped: Callable[[str], bool]) -> None:
    """Make the workspace's files the base with the agent's change, wherever that was made."""
    theirs = files.folder / ".git"
    on_its_branch = _line(theirs / "HEAD") == f"ref: {AGENT_BRANCH}"
    has_more = any(any(theirs.glob(sign)) for sign in ("worktrees", "logs", "refs/heads/*"))
    if (theirs / "objects").is_dir() and (has_more or not on_its_branch):
        _AgentsGit(repo, files, dropped).collect_work(order)


class _AgentsGit:
    """Its refs are read as files, and its objects with our settings, since none of its own may run."""

    def __init__(self, repo: Repo, files: Detached, dropped: Callable[[str], bool]) -> None:
        self._repo, self._folder, self._dropped = repo, files.folder, dropped
        self._theirs = files.folder / ".git"
        self._index = Path(files.git.env["GIT_DIR"]) / "index.strayed"
        self._git = files.git.with_env(
            GIT_OBJECT_DIRECTORY=str(self._theirs / "objects"),
            GIT_ALTERNATE_OBJECT_DIRECTORIES=json.dumps(str(repo.common / "objects"), ensure_ascii=False),
            GIT_INDEX_FILE=str(self._index),
        )
        self._objects = Objects(self._git)
        packed = (line.partition(" ") for line in tail_of(self._theirs / "packed-refs", 2**24).split("\n"))
        loose = sorted((file for file in self._theirs.glob("refs/heads/**/*") if file.is_file()), key=os.path.getmtime)
        self._refs = {ref: commit for commit, _, ref in packed if ref.startswith("refs/heads/")}
        for file in loose:  # the newest comes last
            self._refs.pop(name := str(file.relative_to(self._theirs)), None)
            self._refs[name] = _line(file)

    def collect_work(self, order: Order) -> None:
        worktrees = self._worktrees()
        found = [self._on(order.base, head, self._recorded(folder, head)) for folder, head in worktrees.items()]
        found += (self._on(order.base, own, own) for own in reversed(self._refs.values()) if self._is_its_own(own))
        found += self._stashed(order.base)
        for folder in (folder for folder in worktrees if folder.is_relative_to(self._folder)):
            remove(folder)
        head = self._head_in(self._theirs) or order.base
        here = self._recorded(self._folder, head)
        idle = {self._objects.tree_of(commit) for commit in (order.base, order.start)}
        work, elsewhere = self._on(order.base, head, here), next((tree for tree in found if tree not in idle), None)
        changes = self._objects.changes(order.start, work) if work not in idle else []
        if elsewhere and all(not change.old and change.path.endswith(_NOTES) for change in changes):
            work = self._objects.edit(elsewhere, {change.path: change.new for change in changes})
        if work != here:
            Worktree(self._git).reset(work)

    def _on(self, base: str, head: str, files: str) -> str:
        """What `files` changes in the last of the user's commits under `head`, made to `base`."""
        history = self._git.text("rev-list", "--first-parent", f"-{_MOST_COMMITS}", head, "--").split()
        fork = next(filter(self._repo.resolve, history), base)
        objects = self._objects
        # After a soft reset the files are still the base's. A conflict keeps its markers, which the gates send back.
        if fork == base or objects.lines_changed(base, files) < objects.lines_changed(fork, files):
            return objects.tree_of(files)
        return objects.apply(fork, files, base).tree

    def _stashed(self, base: str) -> list[str]:
        if not (stash := self._commit(_line(self._theirs / "refs/stash"))):
            return []
        untracked = self._objects.files(f"{stash}^3") if self._objects.resolve(f"{stash}^3") else {}
        return [self._on(base, stash, self._objects.edit(stash, untracked))]

    def _recorded(self, folder: Path, head: str) -> str:
        self._index.unlink(missing_ok=True)
        files = Worktree(Git(folder, {**self._git.env, "GIT_WORK_TREE": str(folder)}))
        files.reset(head, files=False)
        status = files.status()
        changed = (path for path in (*status.modified, *status.untracked) if not self._dropped(path))
        return files.record([path for path in changed if can_be_committed(folder / path)], status.deleted)

    def _worktrees(self) -> dict[Path, str]:
        """List the agent's worktrees, each with its head, the newest first.

        One must point back here, so it is a place that the agent wrote.
        """
        found = {}
        for record in sorted(self._theirs.glob("worktrees/*"), key=os.path.getmtime, reverse=True):
            link, head = record / _line(record / "gitdir"), self._head_in(record)
            if head and (link.parent / _line(link).removeprefix("gitdir: ")).resolve() == record.resolve():
                found[link.parent.resolve()] = head
        return found

    def _head_in(self, folder: Path) -> str | None:
        head = _line(folder / "HEAD")
        return self._commit(self._refs.get(head.removeprefix("ref: "), head))

    def _is_its_own(self, commit: str) -> bool:
        return commit.isalnum() and not self._repo.resolve(commit) and bool(self._commit(commit))

    def _commit(self, name: str) -> str | None:
        return self._objects.resolve(f"{name}^{{commit}}") if name.isalnum() else None


def _line(file: Path) -> str:
    return tail_of(file, 4096).strip() if file.is_file() else ""
