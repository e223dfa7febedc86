"""Where slots live, who has which, and when an unused one is removed."""

import hashlib
import os
import tempfile
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

from treadle.config.user import cache_folder, user_folder
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.loop import Loop
from treadle.process.lock import Lock
from treadle.process.sandbox import Sandbox
from treadle.process.sandbox.rules import Access, Rules
from treadle.process.secrets import Mask, child_environment
from treadle.text import tail_of
from treadle.workspace import hidden
from treadle.workspace.copies import resolve_copy, variables_in
from treadle.workspace.reach import Reach, Who
from treadle.workspace.redirect import Redirects

UNUSED_DAYS = 30
_AT_WORK = "at-work"


def all_slots() -> Path:
    return (cache_folder() / "workspaces").resolve()


def slots_of(repo: Repo) -> Path:
    return all_slots() / hashlib.sha256(os.fsencode(repo.common)).hexdigest()[:12]


@dataclass(frozen=True)
class WorkspacePool:
    """What every workspace of one loop has in common."""

    repo: Repo
    loop: Loop
    state: Path  # the ledger's folder
    worktrees: Sequence[Path]
    copy: Sequence[str]
    mask: Mask

    @classmethod
    def of(cls, repo: Repo, loop: Loop) -> Self:
        hidden.require_untracked(repo)
        copy = resolve_copy(repo, loop)
        secrets = ((f"{name}, a secret", os.environ.get(name, "")) for name in loop.secret_names)
        mask = Mask([*variables_in(repo.root, copy), *secrets])
        if loop.sandbox == "require" or loop.network == "private":  # refused now, before an agent is paid
            Sandbox.choose(loop.sandbox, loop.network)
        return cls(repo, loop, repo.state, repo.worktrees(), copy, mask)

    @cached_property
    def sandbox(self) -> Sandbox:
        return Sandbox.choose(self.loop.sandbox, self.loop.network)

    @cached_property
    def slots(self) -> Path:
        return slots_of(self.repo) / self.loop.name

    @cached_property
    def environment(self) -> dict[str, str]:
        """What agents and checks start from."""
        return child_environment(self.loop) | {"TREADLE_CHECKOUT": str(self.repo.root)}

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.repo, self.loop)

    @cached_property
    def redirects(self) -> Redirects:
        return Redirects(self.repo, self.worktrees, self.environment)

    @cached_property
    def checked_trees(self) -> set[str]:
        """The trees that have been checked in this command."""
        return set()

    @cached_property
    def numbers(self) -> dict[tuple[str, str], float]:
        """What has been measured in this command, by a metric's command and a tree."""
        return {}

    @property
    def needs_own_temporary_folder(self) -> bool:
        guarded = (*self.worktrees, self.repo.common, all_slots(), Path.home().resolve())
        temporary = Path(tempfile.gettempdir()).resolve()
        return self.sandbox.only_grants and any(path.is_relative_to(temporary) for path in guarded)

    def wrapper(self, who: Who, around: Rules, own: Rules) -> list[str]:
        """The sandbox's arguments. `around` is for the checkouts, and `own` for what may lie in hidden folders."""
        if not self.sandbox.kind:
            return []
        fixed: dict[Path, Access] = {all_slots(): "read", **around, **dict.fromkeys(self.out_of_sight, "hidden"), **own}
        rules = self.reach.rules(who, {path.resolve(): access for path, access in fixed.items() if path.exists()})
        return self.sandbox.wrapper(rules, offline=who == "check" and self.loop.network == "private")

    def users_commit_under(self, commit: str) -> str | None:
        """The newest commit in its history that the user has, in the checkout or on the base."""
        base = self.loop.base or "HEAD"
        tips = filter(None, map(self.repo.resolve, ("HEAD", base, f"origin/{base}")))
        return self.repo.git.maybe("merge-base", commit, *tips)

    @property
    def out_of_sight(self) -> list[Path]:
        """What the sandbox hides. A hidden check may copy its files into its slot, so then that is every slot too."""
        folders = [folder.resolve() for root in self.worktrees if (folder := root / hidden.FOLDER).is_dir()]
        own = [self.state, *filter(os.path.isdir, [user_folder()])]
        return [*own, *folders, all_slots()] if folders else own

    def attempt_folder(self, attempt: str) -> Path:
        return attempt_folder(self.state, attempt)

    def take_slot(self) -> tuple[Path, Lock]:
        """The first slot that no live process holds. One with a dead runner's work in it is left for recovery."""
        for number in count():
            home = self.slots / str(number)
            if lock := Lock.try_take(lock_of(home)):
                if not at_work_marker(home).exists() or not self._still_wanted(home):
                    lock.sign(str(self.state))
                    return home, lock
                lock.release()
        raise AssertionError

    def is_anothers(self, place: Path) -> bool:
        """Whether a slot or a checkout belongs to another repository that still exists, and was not merely moved."""
        if not place.is_relative_to(all_slots()):
            return place not in self.worktrees
        owner = tail_of(lock_of(place.parent), 4096)
        return owner not in ("", str(self.state)) and Path(owner).exists()

    def free_slots(self, open_attempts: Collection[str]) -> None:
        """Release the slots of attempts that have ended.

        A runner may die after its agent's work is saved, and before it has said so in the slot.
        """
        for marker in self.slots.glob(f"*/{_AT_WORK}"):
            if lock := Lock.try_take(lock_of(marker.parent)):
                with lock, suppress(FileNotFoundError):
                    if marker.read_text() not in open_attempts:
                        marker.unlink()

    def prune_slots(self) -> None:
        """Remove this loop's slots beyond `parallel`, and any repository's that are long unused or orphaned."""
        for lock_file in all_slots().glob("*/*/*.lock"):
            home = lock_file.with_suffix("")
            with suppress(OSError, ValueError):
                if self._is_spent(home) and (lock := Lock.try_take(lock_file)):
                    with lock:
                        if self._is_spent(home):  # it may have been used in between
                            remove(home)

    def _is_spent(self, home: Path) -> bool:
        unused = time.time() - lock_of(home).stat().st_mtime > UNUSED_DAYS * 86400
        owner = lock_of(home).read_text()
        orphaned = bool(owner) and not Path(owner).parent.exists()
        if at_work_marker(home).exists():  # its repository may only have moved, or be on a disk that is unplugged
            return orphaned and unused
        extra = home.parent == self.slots and int(home.name) >= self.loop.parallel
        return home.exists() and (extra or unused or orphaned)

    def _still_wanted(self, home: Path) -> bool:
        return self.attempt_folder(at_work_marker(home).read_text()).exists()


def attempt_folder(state: Path, attempt: str) -> Path:
    return state / "attempts" / attempt


def lock_of(home: Path) -> Path:
    return home.with_suffix(".lock")


def at_work_marker(home: Path) -> Path:
    """The file that names the attempt whose edits are in the slot and nowhere else."""
    return home / _AT_WORK
