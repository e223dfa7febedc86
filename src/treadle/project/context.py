"""A repository with its ledger, and one loop in it. The parts are opened only when a command needs them."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from treadle import config
from treadle.errors import TreadleError, nearest
from treadle.git.repo import Repo
from treadle.ledger import Ledger, loops_at_work, loops_with
from treadle.ledger.database import Database, InEarlierUse
from treadle.ledger.facts import Fact
from treadle.model.loop import Loop
from treadle.process.clock import Clock
from treadle.process.lock import Lock
from treadle.sources import open_source
from treadle.text import listed

if TYPE_CHECKING:
    from treadle.workspace.pool import WorkspacePool

LEDGER = "ledger.db"


class Project:
    def __init__(self, folder: Path, *, scratch: bool = False, clock: Clock | None = None) -> None:
        """Open the repository that a folder is in. With `scratch`, nothing that is done to the ledger lasts."""
        self.repo = Repo.find(folder)
        self.state = self.repo.state
        self.clock = clock or Clock()
        self.is_scratch = scratch
        self._path = self.state / LEDGER
        self._only_looks = False

    @classmethod
    def to_look_at(cls, folder: Path, *, changes: bool = False) -> "Project":
        """Looking never creates a ledger. `changes`: the command may change one that is there."""
        project = cls(folder)
        project.is_scratch = not project.has_ledger
        project._only_looks = not changes
        return project

    @property
    def has_ledger(self) -> bool:
        return "database" in vars(self) or self._path.exists()

    @cached_property
    def database(self) -> Database:
        inside = os.environ.get("TREADLE_TASK") and map(os.environ.get, ("TREADLE_FOLDER", "TREADLE_CHECKOUT"))
        if inside and str(self.repo.root) in inside and not (self.is_scratch or self._path.exists()):
            fix = "an agent can say what else is needed in its result's `summary`"
            raise TreadleError("the loop's ledger cannot be reached from inside a task, so nothing was recorded", fix)
        try:
            return Database(self._path, scratch=self.is_scratch)
        except InEarlierUse:
            if not self._only_looks:
                raise
        self.is_scratch = True
        return Database(self._path, scratch=True)

    def ledger_as_it_is(self, loop: str) -> Ledger:
        """For asking a run to stop, which is the same in every release, and must work on a run of an earlier one."""
        return Ledger(Database(self._path, migrates=False), loop) if self._path.exists() else self.ledger(loop)

    def ledger(self, loop: str) -> Ledger:
        return Ledger(self.database, loop, self.clock.now)

    def file_loops(self) -> list[str]:
        return config.loop_names(self.repo.root)

    def loop_names(self, *, at_work: bool = False) -> list[str]:
        """Name the loops. `at_work` adds those with an open attempt, whose file may be gone."""
        working = loops_at_work(self.database) if at_work and self.has_ledger else []
        return list(dict.fromkeys([*self.file_loops(), *self._stored_names(), *working]))

    def loop_name(self, given: str | None) -> str:
        files = self.file_loops()
        if given:
            name = given.removeprefix(f"{config.FOLDER}/").removesuffix(".md")
            if name in files or name in self._stored_names():
                return name
            known = self.loop_names()
            fix = f"{nearest(name, known)}The loops are {listed(known)}" if known else "write one with `treadle init`"
            raise TreadleError(f"there is no loop `{name}` in {config.FOLDER}/", fix)
        names = files or self._stored_names()
        if not names:
            self.repo.require_usable()
            raise TreadleError(f"there is no loop in {config.FOLDER}/", "write one with `treadle init`")
        if len(names) > 1:
            raise TreadleError("there is more than one loop", f"name one of {listed(names)}")
        return names[0]

    def named_loops(self, given: str | None) -> list[str]:
        """That loop, or else all. There must be one."""
        return (None if given else self.loop_names()) or [self.loop_name(given)]

    def open(self, given: str | None = None, *, keep_parsed: bool = False) -> "Context":
        name = self.loop_name(given)
        if (self.repo.root / config.loop_file(name)).exists() or name not in self._stored_names():
            return Context(self, config.load_loop(self.repo.root, name, self.state / "parsed" if keep_parsed else None))
        stored = self.ledger(name).facts.get(Fact.LOOP, Loop)
        assert stored
        return Context(self, stored)

    def as_remembered(self, name: str) -> "Context":
        """A loop whose file is broken or gone, with only the settings that it last had for schedules and alerts."""
        loop = self.ledger(name).facts.get(Fact.SCHEDULED_LOOP, Loop)
        return Context(self, loop or Loop(name, f"{config.FOLDER}/{name}.md"))

    def try_lock(self, loop: str) -> Lock | None:
        return Lock.try_take(self._lock_file(loop))

    def is_running(self, loop: str) -> bool:
        if not self._lock_file(loop).exists():
            return False
        if lock := self.try_lock(loop):
            lock.release()
        return lock is None

    def note_pulse(self, loop: str) -> None:
        with suppress(OSError):
            os.utime(self._lock_file(loop))

    def last_pulse(self, loop: str) -> float:
        """When the command that has the loop's lock last showed that it is alive."""
        return self._lock_file(loop).stat().st_mtime

    def lock(self, loop: str, command: str) -> Lock:
        """Take the loop's lock. Only one command drives a loop at a time."""
        if self.has_ledger:
            _ = self.database  # it is migrated first, or this very lock would be taken for an earlier release's
        if lock := Lock.try_take(self._lock_file(loop), patience=0.3):  # `status` holds it for an instant
            since = time.strftime("%Y-%m-%d %H:%M:%S")
            lock.sign(f"`treadle {command}` (pid {os.getpid()} on {os.uname().nodename}, since {since})")
            return lock
        holder = self._lock_file(loop).read_text() or "another command"
        fix = f"follow it with `treadle log -f`, or end it with `treadle stop {loop}`"
        raise TreadleError(f"the loop `{loop}` is already running: {holder} has it", fix)

    def _lock_file(self, loop: str) -> Path:
        return self.state / "locks" / f"{loop}.run"

    def _stored_names(self) -> list[str]:
        return loops_with(self.database, Fact.LOOP) if self.has_ledger else []


class Context:
    def __init__(self, project: Project, loop: Loop) -> None:
        self.project = project
        self.loop = loop
        self.repo = project.repo
        self.clock = project.clock
        self.source = open_source(project.repo.root, loop)
        self.base_name: str | None = None  # once work has begun on it, whatever is checked out since
        self.here: bool | None = None  # whether this command's agent works in the checkout; None if it has none

    @property
    def works_here(self) -> bool:
        """Whether the loop's agent works in the checkout. A command that only looks goes by the last attempt."""
        if self.here is not None:
            return self.here
        last = self.ledger.attempts.latest() if self.project.has_ledger else None
        return bool(last and last.order.here)

    @cached_property
    def ledger(self) -> Ledger:
        return self.project.ledger(self.loop.name)

    @contextmanager
    def on_scratch_ledger(self) -> Iterator["Context"]:
        """Give the same loop with a copy of the ledger, which can be changed to no effect."""
        if self.project.is_scratch:
            yield self
            return
        project = copy(self.project)
        project.is_scratch = True
        vars(project).pop("database", None)
        context = Context(project, self.loop)
        context.base_name, context.here = self.base_name, self.here
        with closing(project.database):
            yield context

    @cached_property
    def pool(self) -> "WorkspacePool":
        from treadle.workspace.pool import WorkspacePool

        return WorkspacePool.of(self.repo, self.loop)
