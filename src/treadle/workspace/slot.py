"""A reusable workspace outside the repository, held by one worker at a time."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import TracebackType
from typing import Self

import msgspec

from treadle import patterns
from treadle.errors import Halted, TreadleError
from treadle.git.detached import remove
from treadle.model.attempt import CheckRun, Order, Snapshot
from treadle.process.lock import Lock
from treadle.process.output import Log
from treadle.process.supervisor import Job, Supervisor, shell
from treadle.sources import open_source
from treadle.text import excerpt, words_of
from treadle.workspace.copies import copy_in, untracked_among
from treadle.workspace.editable import require_redirected
from treadle.workspace.pool import Site, all_slots, at_work_marker, lock_of
from treadle.workspace.tree import LITTER, Tree, snapshot_of

TIMED_OUT = 124
_KEEP = ("node_modules/", ".venv/", ".tox/", ".nox/", ".gradle/", ".mypy_cache/", ".ruff_cache/")
_KEEP_IF_IGNORED = ("venv/", "target/", "vendor/bundle/", ".bundle/")  # in some projects these hold source
_MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*", "Pipfile", "environment.yml"),
    *("package.json", "package-lock.json", "pnpm-*.yaml", "bun.lockb", "*.lock", "Gemfile", "*.gemspec", "go.mod"),
    *("go.sum", "Cargo.toml", "pom.xml", "*.gradle", "*.gradle.kts", "composer.json", "mix.exs"),
)


class _Setup(msgspec.Struct, frozen=True):
    inputs: str = ""  # a digest of the commands and the manifests that they last succeeded with
    made: tuple[str, ...] = ()


class Slot:
    def __init__(self, site: Site, home: Path, lock: Lock) -> None:
        self.site = site
        self.folder = home / "work"
        self.result_file = home / "io/result.json"
        self.junit_file = home / "io/junit.xml"
        self.supervisor = Supervisor(holding=[lock.descriptor])
        self._home = home
        self._lock = lock
        self._tree = Tree(site.repo, self.folder, home / "git", [lock.descriptor])
        self._source = open_source(site.repo.root, site.loop)
        self._keep = [p for p in (_KEEP if site.loop.keep is None else site.loop.keep) if "__pycache__" not in p]
        self._documents = untracked_among(site.repo, self._source.documents())
        self._setup = _Setup()
        with suppress(OSError, msgspec.DecodeError):
            self._setup = msgspec.json.decode((home / "setup.json").read_bytes(), type=_Setup)

    @classmethod
    def take(cls, site: Site) -> Self:
        return cls(site, *site.take_slot())

    @classmethod
    def reclaim(cls, site: Site, folder: Path) -> Self:
        """The slot that a dead runner used, once the last of its processes has gone."""
        return cls(site, folder.parent, Lock.take(lock_of(folder.parent)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.supervisor.close()
        self._lock.release()

    def prepare(self, order: Order, halt: Callable[[], bool]) -> None:
        log = self.site.attempt_folder(order.id) / "setup.log"
        failed = self.check_out(order.start, log, halt, head=order.base)
        if failed and order.start == order.base and not order.loop.allow_red:
            raise setup_error(failed, order.loop.file)
        require_redirected(order.checks, self.folder, self.site.worktrees, self.site.environment)
        for path in self._documents:
            if not os.path.lexists(self.folder / path):
                copy_in(self.site.repo.root, [path], self.folder)
        self.clear_reports()
        log.parent.mkdir(parents=True, exist_ok=True)
        at_work_marker(self._home).write_text(order.id)

    def holds(self, order: Order) -> bool:
        marker = at_work_marker(self._home)
        return marker.exists() and marker.read_text() == order.id

    def let_go(self) -> None:
        """The agent's work is safe elsewhere now."""
        at_work_marker(self._home).unlink(missing_ok=True)

    def snapshot(self, order: Order) -> Snapshot:
        objects = self.site.repo.objects
        litter, made = patterns.matcher((*LITTER, *self._keep)), patterns.under(self._setup.made)
        copied = patterns.under([*self.site.copy, *self._documents])
        tracked = cache(lambda: objects.files(order.start))

        def dropped(path: str) -> bool:
            return self._source.owns(path) or copied(path) or ((litter(path) or made(path)) and path not in tracked())

        tree, forbidden = self._tree.record(dropped)
        # With nothing new, the index still holds whatever a snapshot that was cut short has put there.
        return snapshot_of(objects, order, tree or self._tree.files.record([], []), forbidden)

    def check_out(self, commit: str, log: Path, halt: Callable[[], bool], head: str | None = None) -> CheckRun | None:
        """Make this a clean checkout of a commit, set up. Returns the set-up command that failed, if one did."""
        self._reset(commit, head)
        inputs = self._setup_inputs()
        if inputs == self._setup.inputs and all(os.path.lexists(self.folder / path) for path in self._setup.made):
            return None
        self._remember(_Setup())
        self._reset(commit, head)
        runs = (self.run(command, {}, log, halt) for command in self.site.loop.setup)
        failed = next((run for run in runs if not run.passed), None)
        status = self._tree.files.status(ignored=True)
        made = (
            path
            for path in (*status.untracked, *status.ignored)
            if "__pycache__" not in path and not path.endswith(".pyc") and path.isprintable()
        )
        self._remember(_Setup("failed" if failed else inputs, tuple(made)))
        self._reset(commit, head)
        return failed

    def rewritten(self) -> str | None:
        """The tree, if tracked files have changed since the checkout."""
        return self._tree.record(self._source.owns, new_files=False)[0]

    def run(self, command: str, variables: Mapping[str, str], log: Path, halt: Callable[[], bool]) -> CheckRun:
        """Run a check or a set-up command."""
        limit = self.site.loop.limits.check_time
        self._tree.disturbed()
        with Log(log, self.site.mask) as output:
            wrapper = self.sandbox_arguments(read_only=False)
            environment = {**self.environment(), **variables}
            job = Job(shell(command), self.folder, environment, limit, output.write, wrapper=wrapper, halt=halt)
            ended = self.supervisor.run(job)
            if ended.ending == "timeout":
                output.write(f"\n[stopped after {limit:g} seconds: limits.check_time]\n".encode())
        if ended.ending == "halted":
            raise Halted
        text = excerpt(log.read_bytes().decode(errors="replace"))
        exit_code = TIMED_OUT if ended.ending == "timeout" else ended.exit_code
        return CheckRun(command, exit_code, text, round(ended.seconds, 3), log=log.name)

    def clear_reports(self) -> None:
        self.result_file.parent.mkdir(parents=True, exist_ok=True)
        remove(self.result_file)
        remove(self.junit_file)

    def environment(self) -> dict[str, str]:
        environment = dict(self.site.environment)
        environment.pop("PYTHONPYCACHEPREFIX", None)  # compiled files out there would outlive the clean
        imports = str(Path(__file__).with_name("imports"))
        checkouts = sorted(map(str, self.site.worktrees), key=len, reverse=True)
        others = [re.escape(str(self.site.slots.parent)) + r"/[^/]+/\d+/work", *map(re.escape, checkouts)]
        return environment | {
            "PWD": str(self.folder),
            "PYTHONPATH": os.pathsep.join(filter(None, (imports, environment.get("PYTHONPATH")))),
            "TREADLE_WORKSPACE": str(self.folder),
            "TREADLE_ELSEWHERE": "|".join(others),
        }

    def sandbox_arguments(self, *, read_only: bool) -> list[str]:
        site = self.site
        self.result_file.parent.mkdir(parents=True, exist_ok=True)
        return site.sandbox.wrapper(
            read_only=[*site.worktrees, site.repo.common, all_slots()],
            writable=[self.result_file.parent, *([] if read_only else [self.folder])],
            hidden=[site.state],
        )

    def _reset(self, commit: str, head: str | None) -> None:
        usual = _KEEP_IF_IGNORED if self.site.loop.keep is None else ()
        ignored = self._tree.files.ignored([path for path in usual if _is_plain_folder(self.folder, path)])
        spare = [*self._keep, *map(patterns.exactly, (*ignored, *self._setup.made))]
        self._tree.reset(commit, spare, head)
        copy_in(self.site.repo.root, self.site.copy, self.folder)

    def _setup_inputs(self) -> str:
        commands = self.site.loop.setup
        if not commands:
            return ""
        scripts = [os.path.normpath(word) for command in commands for word in words_of(command)]
        named = [path for path in scripts if not path.startswith(("/", "..")) and os.path.isfile(self.folder / path)]
        listing = self._tree.files.tracked(*(f"**/{name}" for name in _MANIFESTS), *named)
        return hashlib.sha256(repr(commands).encode() + listing).hexdigest()

    def _remember(self, setup: _Setup) -> None:
        self._setup = setup
        (self._home / "setup.json").write_bytes(msgspec.json.encode(setup))


def _is_plain_folder(root: Path, path: str) -> bool:
    return (root / path).is_dir() and (root / path).resolve() == root / path


def setup_error(failed: CheckRun, loop_file: str) -> TreadleError:
    return TreadleError(
        f"`setup` fails before any work: `{failed.command}` exited {failed.exit_code}\n{failed.output}",
        "mend the command, or set `allow_red: true` if a task is meant to mend it",
        file=loop_file,
    )
