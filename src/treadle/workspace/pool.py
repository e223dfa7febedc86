"""Where slots live, who has which, and when an unused one is removed."""

import hashlib
import os
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self

from treadle.config.user import user_folder
from treadle.git.detached import remove
from treadle.git.repo import Repo
from treadle.model.loop import Loop
from treadle.process.lock import Lock
from treadle.process.sandbox import Sandbox
from treadle.process.sandbox.rules import Access, Rules
from treadle.process.secrets import Mask, child_environment
from treadle.text import tail_of
from treadle.workspace import hidden
from treadle.workspace.copies import resolve_copy
from treadle.workspace.location import all_slots, season
from treadle.workspace.reach import Reach, Who, checkouts
from treadle.workspace.reach.own_home import OwnHome
from treadle.workspace.redirect import Redirects
from treadle.workspace.secrets import CheckoutSecrets

UNUSED_DAYS = 30
_AT_WORK = "at-work"
_CACHES = ".caches-"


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
    _mask: Mask

    @classmethod
    def of(cls, repo: Repo, loop: Loop) -> Self:
        hidden.require_untracked(repo)
        copy = resolve_copy(repo, loop)
        secrets = ((f"{name}, a secret", os.environ.get(name, "")) for name in loop.secret_names)
        if loop.sandbox == "require" or loop.network == "private":  # refused now, before an agent is paid
            Sandbox.choose(loop.sandbox, loop.network)
        return cls(repo, loop, repo.state, repo.worktrees(), copy, Mask(secrets))

    @cached_property
    def secrets(self) -> CheckoutSecrets:
        return CheckoutSecrets(self.repo, self.copy, self._mask)

    @cached_property
    def mask(self) -> Mask:
        """It knows the checkout's secrets as they were when `secrets` last read them."""
        self.secrets.read_all()
        return self._mask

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
        return Reach(self.repo, self.loop, self.worktrees, only_grants=self.sandbox.only_grants)

    @cached_property
    def season(self) -> str:
        return season()

    def own_home(self, slot: Path | None) -> OwnHome:
        """The home folder for the commands of a slot, or for an agent that works in the checkout."""
        caches = slots_of(self.repo) / f"{_CACHES}{self.season}"
        return self.reach.own_home((slot or caches / "here" / self.loop.name) / "home", caches / "shared")

    def confined(self, environment: Mapping[str, str], home: OwnHome, *, logins: bool = False) -> dict[str, str]:
        """Make an environment fit the sandbox, if there is one."""
        return self.reach.environment(environment, home, logins=logins) if self.sandbox.kind else dict(environment)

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
        has_slots = all_slots().is_relative_to(Path(tempfile.gettempdir()).resolve())
        return self.sandbox.only_grants and (has_slots or self.reach.temporary_folder_is_divided)

    def wrapper(
        self, who: Who, home: OwnHome, own: Rules, *, around: Rules | None = None, more: Sequence[Path] = ()
    ) -> list[str]:
        """The sandbox's arguments for one command, whose home folder is furnished by the way.

        `own` are for what may lie in hidden folders, `around` for a command that works in the checkout.
        """
        if not self.sandbox.kind:
            return []
        if around is None:
            around = {self.repo.common: "read"} if who == "own setup" else checkouts.view_of(self.repo, self.loop.keep)
        fixed: dict[Path, Access] = {**dict.fromkeys(self._out_of_sight, "hidden"), **own}
        fixed = {path.resolve(): access for path, access in fixed.items() if path.exists()}
        rules = self.reach.prepare(who, home, around, fixed, more)
        return self.sandbox.wrapper(rules, offline=who == "check" and self.loop.network == "private")

    def users_commit_under(self, commit: str) -> str | None:
        """The newest commit in its history that the user has, in the checkout or on the base."""
        base = self.loop.base or "HEAD"
        tips = filter(None, map(self.repo.resolve, ("HEAD", base, f"origin/{base}")))
        return self.repo.git.maybe("merge-base", commit, *tips)

    @property
    def _out_of_sight(self) -> list[Path]:
        """What no key of a loop opens."""
        hidden_checks = (root / hidden.FOLDER for root in self.worktrees)
        return [self.state, user_folder(), all_slots(), *hidden_checks, *self.reach.guarded_elsewhere()]

    def attempt_folder(self, attempt: str) -> Path:
        return attempt_folder(self.state, attempt)

    def take_slot(self) -> tuple[Path, Lock]:
        """The first slot that no live process holds. One with a dead runner's work in it is left for recovery."""
        for number in count():
            home = self.slots / str(number)
            if lock := Lock.try_take(lock_of(home)):
                if not at_work_marker(home).exists() or not self._still_wanted(home):
                    lock.sign(str(self.state))
                    if tail_of(home / "season", 100) != self.season:
                        remove(home)
                        home.mkdir()
                        (home / "season").write_text(self.season)
                    return home, lock
                lock.release()
        raise AssertionError

    def is_anothers(self, place: Path) -> bool:
        """Whether a slot or a checkout belongs to another repository that still exists, and was not merely moved."""
        if place in self.worktrees or not lock_of(place.parent).exists():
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
        for lock_file in all_slots().glob("*/[!.]*/*.lock"):
            home = lock_file.with_suffix("")
            with suppress(OSError, ValueError):
                if self._is_spent(home) and (lock := Lock.try_take(lock_file)):
                    with lock:
                        if self._is_spent(home):  # it may have been used in between
                            remove(home)
        for caches in all_slots().glob(f"*/{_CACHES}*"):
            is_old = int(caches.name.removeprefix(_CACHES)) < int(self.season) - 1
            if is_old or not any(file.with_suffix("").exists() for file in caches.parent.glob("*/*.lock")):
                with suppress(OSError):
                    remove(caches)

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


def caches_of(repo: Repo) -> list[Path]:
    """The caches that a repository's workspaces share."""
    return list(slots_of(repo).glob(f"{_CACHES}*"))


def attempt_folder(state: Path, attempt: str) -> Path:
    return state / "attempts" / attempt


def lock_of(home: Path) -> Path:
    return home.with_suffix(".lock")


def at_work_marker(home: Path) -> Path:
    """The file that names the attempt whose edits are in the slot and nowhere else."""
    return home / _AT_WORK
