"""The user's own checkout as the agent's place, for `next` and `run --here`.

Git runs with the user's settings here, since they are what made these files, but on an index of ours.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from treadle import patterns
from treadle.errors import TreadleError
from treadle.git.command import nul_separated
from treadle.git.detached import remove
from treadle.git.objects import SUBMODULE, Item
from treadle.git.worktree import Worktree
from treadle.model.attempt import Order, Snapshot
from treadle.process.sandbox.rules import Access
from treadle.sources import open_source
from treadle.text import listed
from treadle.workspace import fingerprint, hidden
from treadle.workspace.ignored import BUILT, used_but_ignored
from treadle.workspace.pool import WorkspacePool
from treadle.workspace.reach import Who, checkouts
from treadle.workspace.tree import LITTER, can_be_committed, snapshot_of
from treadle.workspace.uncommitted import restore_untracked, save_untracked

_RESULTS = ".treadle/results"
_LIFE_AFTER_NOTE = 0.75  # seconds


class MovedOn(TreadleError):
    """The checkout is on other commits than the attempt began with, and they are not the agent's."""


class Checkout:
    def __init__(self, pool: WorkspacePool, *, after_crash: bool = False) -> None:
        self._after_crash = after_crash
        self.folder = pool.repo.root
        # Inside the checkout, because agents may not write elsewhere without asking.
        self.result_file = self.folder / _RESULTS / f"{pool.loop.name}.json"
        self._temporary = pool.slots / "tmp"
        self._home = pool.own_home(None)
        self._pool = pool
        self._repo = pool.repo
        self._files = Worktree(pool.repo.git)
        self._source = open_source(pool.repo.root, pool.loop)

    def require_clean(self, apart_from: frozenset[str] = frozenset()) -> None:
        status = self._files.status(untracked=False, submodules=True)
        changed = {*status.modified, *status.deleted, *status.staged} - apart_from
        if paths := sorted(path for path in changed if not self._source.owns(path)):
            raise TreadleError(
                f"your checkout has changes that would be taken for the agent's: {listed(paths)}",
                "commit or stash them",
            )

    def paths_of(self, order: Order, commit: str) -> frozenset[str]:
        return frozenset(change.path for change in self._repo.objects.changes(order.base, commit))

    def prepare(self, order: Order, halt: Callable[[], bool]) -> None:
        saved = self._saved(order)
        saved.mkdir(parents=True, exist_ok=True)
        self.result_file.parent.mkdir(parents=True, exist_ok=True)
        (self.result_file.parent / ".gitignore").write_text("*\n")
        remove(self.result_file)
        for path in self._guarded():
            (saved / "files" / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.folder / path, saved / "files" / path)
        if order.records_files:
            earlier = self.paths_of(order, order.start)
            status = self._files.status(ignored=True)
            if earlier and earlier.isdisjoint((*status.modified, *status.deleted, *status.untracked, *status.ignored)):
                with self._own_index(order.base) as files:
                    files.switch(order.base, order.start)
            for objection in order.objections:  # the rest of the work may be here already
                (self.folder / objection.test).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / objection.test).write_bytes(
                    self._repo.objects.read(Item(objection.mode, objection.blob))
                )
            if self._repo.index.exists():
                shutil.copy2(self._repo.index, saved / "index")
            begun = {*earlier, *(f"{folder}/" for path in earlier for folder in PurePosixPath(path).parents)}
            users = [path for path in (*status.untracked, *status.ignored) if path not in begun]
            (saved / "untracked").write_bytes(nul_separated(users))
            others = [path for path in users if not (path.startswith(".treadle/") or self._source.owns(path))]
            if order.edits and others:
                litter, ignored = patterns.matcher(LITTER), set(status.ignored)
                dear = (path for path in others if not (litter(path) or (path in ignored and BUILT.search(path))))
                save_untracked(self.folder, dear, saved / "yours")
            if not order.loop.edit:
                (saved / "fingerprint").write_bytes(json.dumps(fingerprint.fingerprint(self._repo, [])).encode())
        if order.agent:
            self.note_life(order)
        (saved / "ready").touch()

    def spare(self, order: Order, path: str) -> None:
        """Count this path, from the repository's root, among the files that were the user's before the task."""
        if (listing := self._saved(order) / "untracked").exists():
            with listing.open("ab") as file:
                file.write(nul_separated([path]))

    def note_life(self, order: Order) -> None:
        """Note that the agent is still at work. After a crash, what is newer than the last note is the user's."""
        if (saved := self._saved(order)).is_dir():
            (saved / "alive").touch()

    def is_prepared_for(self, order: Order) -> bool:
        return (self._saved(order) / "ready").exists()

    def release(self) -> None:
        """Do nothing, since nothing marks the checkout as taken."""

    def snapshot(self, order: Order) -> Snapshot:
        users = os.fsdecode((self._saved(order) / "untracked").read_bytes()).split("\0")[:-1]
        theirs, litter = patterns.under(users), patterns.matcher(LITTER)
        if not order.loop.edit:  # the checkout need not be clean, so a change is only noticed, and left where it is
            before = json.loads((self._saved(order) / "fingerprint").read_bytes())
            changed = fingerprint.differences(before, fingerprint.fingerprint(self._repo, []))
            tree = self._repo.objects.tree_of(order.base)
            return snapshot_of(self._repo.objects, order, tree, [p for p in changed if not (theirs(p) or litter(p))])
        self._take_back_commits(order)
        forbidden, folder = self.restore_guarded(order), self._pool.attempt_folder(order.id)
        if restored := restore_untracked(self.folder, self._saved(order) / "yours", folder / "overwritten"):
            (folder / "restored").write_text(listed(restored), encoding="utf-8")

        def is_the_agents(path: str) -> bool:
            is_users = (theirs(path) or litter(path)) and not self._repo.objects.item(order.base, path)
            return not is_users and not self._is_since_the_crash(order, self.folder / path)

        with self._own_index(order.base) as index:
            status = index.with_changes_of_case(
                index.status(submodules=True, ignored=True), self._repo.config, self.folder
            )
            links = [path for path in status.modified if self._is_submodule(order, path)]
            present = [p for p in filter(is_the_agents, (*status.modified, *status.untracked)) if p not in links]
            ignored = used_but_ignored(
                self._repo.objects, order.base, self.folder, filter(is_the_agents, status.ignored), present
            )
            present += ignored
            unfit = {path for path in present if not can_be_committed(self.folder / path)}
            forbidden += [*(f"{p}/" for p in links), *sorted(unfit)]
            present = [p for p in present if p not in unfit and not self._source.owns(p)]
            tree = index.record(present, [p for p in filter(is_the_agents, status.deleted) if not self._source.owns(p)])
        return snapshot_of(self._repo.objects, order, tree, forbidden, ignored)

    def _is_since_the_crash(self, order: Order, path: Path) -> bool:
        """Whether a file has changed since the agent was last seen. A file that is gone is dated by its folder."""
        alive = self._saved(order) / "alive"
        if not (self._after_crash and alive.exists()):
            return False
        changed = next(os.lstat(place).st_ctime for place in (path, *path.parents) if os.path.lexists(place))
        return changed > alive.stat().st_mtime + _LIFE_AFTER_NOTE

    def restore_guarded(self, order: Order) -> list[str]:
        """Put back the task file and `.treadle/` as they were. Returns what had changed in `.treadle/`."""
        saved = self._saved(order) / "files"
        changed = []
        for copy in sorted(path for path in saved.rglob("*") if path.is_file()):
            path = str(copy.relative_to(saved))
            current = self.folder / path
            if current.is_file() and (
                current.read_bytes() == copy.read_bytes() or self._is_since_the_crash(order, current)
            ):
                continue
            if current.is_file():  # it may have been a person's edit, after all
                dropped = self._pool.attempt_folder(order.id) / "dropped" / path
                dropped.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(current, dropped)
            current.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(copy, current)
            changed.append(path)
        return [path for path in changed if not self._source.owns(path)]

    def put_away(self, order: Order, commit: str) -> None:
        """Take an attempt's edits out of the checkout. If they were edited further, that goes on a ref too."""
        objects, head = self._repo.objects, self._repo.resolve("HEAD") or order.base
        paths = self.paths_of(order, commit)
        with self._own_index(head) as index:
            status = index.with_changes_of_case(index.status(), self._repo.config, self.folder)
            present = [path for path in (*status.modified, *status.untracked) if path in paths]
            deleted = [path for path in status.deleted if path in paths]
            if not present and not deleted:
                return
            tree = index.record(present, deleted)
            if tree != objects.tree_of(commit):
                kept = order.loop.kept_ref(f"edited/{order.id}")
                self._repo.set_refs({kept: objects.scratch_commit(tree, head)})
            index.switch(tree, head)
        self._repo.git.try_run("update-index", "-q", "--refresh")

    def environment(self) -> dict[str, str]:
        environment = self._pool.confined(self._pool.environment, self._home) | {"PWD": str(self.folder)}
        if self._pool.needs_own_temporary_folder:
            self._temporary.mkdir(parents=True, exist_ok=True)
            environment["TMPDIR"] = str(self._temporary)
        return environment

    def sandbox_arguments(self, who: Who, *, read_only: bool) -> list[str]:
        pool = self._pool
        access: Access = "read" if read_only else "write"
        around: dict[Path, Access] = {self.folder: access, self._repo.common: access}
        around |= dict.fromkeys(checkouts.settings_with_logins(self._repo), "hidden")
        own: dict[Path, Access] = dict.fromkeys((self.result_file.parent, self._temporary), "write")
        if (
            pool.sandbox.only_grants and not read_only
        ):  # with anything hidden in it, the checkout could take no new file
            if (self.folder / hidden.FOLDER).is_dir():
                message = f"{pool.sandbox.kind} cannot hide {hidden.FOLDER} from an agent that works in your checkout"
                raise TreadleError(message, "run without --here, or with bubblewrap")
            own |= {pool.state: "write", self._repo.common / "config": "write"}
        if pool.sandbox.kind:
            self._home.borrow_packages()
        return pool.wrapper(who, self._home, own, around=around)

    def _take_back_commits(self, order: Order) -> None:
        """Turn the agent's commits into edits like any other. They stay on a ref."""
        repo = self._repo
        head, ref = repo.resolve("HEAD"), repo.head_ref()
        if head and (head, ref) != (order.base, order.target):
            made = repo.log(f"{order.base}..{head}")
            pushed = len(repo.log(head, f"^{order.base}", "--not", "--remotes")) < len(made)
            elsewhere = ref != order.target and repo.resolve(order.target) != order.base
            if pushed or elsewhere or not repo.contains(head, order.base):
                raise MovedOn(
                    f"your checkout has moved on since the prompt for `{order.task.id}` was printed",
                    "run `treadle next` to start the task again from here",
                )
            repo.set_refs({order.loop.kept_ref(f"commits/{order.id}"): head})
            repo.git.run("symbolic-ref", "HEAD", order.target)
            repo.set_refs({order.target: order.base})
        if (saved := self._saved(order) / "index").exists() and not self._is_since_the_crash(order, repo.index):
            partial = repo.index.with_name("index.treadle")
            shutil.copy2(saved, partial)
            partial.replace(repo.index)

    def _guarded(self) -> Iterator[str]:
        own = (path for path in (self.folder / ".treadle").rglob("*") if path.parent != self.result_file.parent)
        for path in (*own, *(self.folder / file for file in self._source.files())):
            if path.is_file() and path.is_relative_to(self.folder):
                yield str(path.relative_to(self.folder))

    def _is_submodule(self, order: Order, path: str) -> bool:
        item = self._repo.objects.item(order.base, path) if (self.folder / path).is_dir() else None
        return item is not None and item.mode == SUBMODULE

    def _saved(self, order: Order) -> Path:
        return self._pool.attempt_folder(order.id) / "checkout"

    @contextmanager
    def _own_index(self, commit: str) -> Iterator[Worktree]:
        """A copy of the user's index, for its file times and sparse marks, holding this commit."""
        index = self._pool.state / f"index-{os.urandom(4).hex()}"
        try:
            if self._repo.index.exists():
                shutil.copy2(self._repo.index, index)
            files = Worktree(self._repo.git.with_env(GIT_INDEX_FILE=str(index)))
            files.reset(commit, files=False)
            yield files
        finally:
            index.unlink(missing_ok=True)
