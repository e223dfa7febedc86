"""A reusable workspace outside the repository, held by one worker at a time."""

import errno
import hashlib
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache, cached_property, partial
from pathlib import Path
from types import TracebackType
from typing import Self

from treadle import patterns
from treadle.config.user import cache_folder
from treadle.errors import Halted, TreadleError
from treadle.git.command import GitError
from treadle.git.detached import remove
from treadle.git.worktree import Status
from treadle.model.attempt import TIMED_OUT, CheckRun, Order, Snapshot
from treadle.process import disk
from treadle.process.lock import Lock
from treadle.process.output import Log
from treadle.process.sandbox.rules import Access
from treadle.process.supervisor import Job, Sink, Supervisor, with_copy_of_stdout
from treadle.process.tool import shell
from treadle.sources import open_source
from treadle.text import excerpt, tail_of
from treadle.workspace import hidden, number_and_port, quiet
from treadle.workspace.agent_branches import collect_work
from treadle.workspace.copies import INSTRUCTIONS, copy_in, untracked_among
from treadle.workspace.editable import require_redirected
from treadle.workspace.ignored import used_but_ignored
from treadle.workspace.pool import WorkspacePool, at_work_marker, lock_of
from treadle.workspace.reach import Who
from treadle.workspace.secrets import cut_out
from treadle.workspace.setup import Setup
from treadle.workspace.tree import LITTER, Tree, snapshot_of

# Left to itself, jest-junit names no file, and leaves out one that cannot be loaded.
_WHOLE_REPORTS = {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true", "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true"}
# Buffered, what Python prints is spliced into the lines that name its tests, as Django's last migration is.
_WHOLE_REPORTS |= {"PYTHONUNBUFFERED": "1"}
# These would keep a project's packages, or share their files, where the agent can write.
_INSTALL_INSIDE = {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1", "UV_LINK_MODE": "copy"}
_HIDDEN = "hidden"


class Slot:
    def __init__(self, pool: WorkspacePool, home: Path, lock: Lock) -> None:
        self.pool = pool
        self.folder = home / "work"
        self.result_file = home / "io/result.json"
        self.junit_file = home / "io/junit.xml"
        self.supervisor = Supervisor(holding=[lock.descriptor])
        self._home = home
        self.is_awaited = False  # by a person, so it does not queue behind a measurement that has yet to begin
        self._is_alone = False
        self._held = ExitStack()
        self._held.enter_context(lock)
        self._tree = Tree(pool.repo, self.folder, home / "git", [lock.descriptor])
        self._source = open_source(pool.repo.root, pool.loop)
        self._documents = untracked_among(pool.repo, [*self._source.documents(), *INSTRUCTIONS])
        self._own_home = pool.own_home(home)
        self._setup = Setup(pool, home, self._tree, self._own_home)
        self._exposed: Sequence[Path] = ()

    @classmethod
    def take(cls, pool: WorkspacePool) -> Self:
        return cls(pool, *pool.take_slot())

    @classmethod
    def reclaim(cls, pool: WorkspacePool, folder: Path) -> Self:
        """The slot that a dead runner used, once the last of its processes has gone."""
        return cls(pool, folder.parent, Lock.take(lock_of(folder.parent)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.supervisor.close()
        self._held.close()

    def prepare(self, order: Order, halt: Callable[[], bool]) -> None:
        log = self.pool.attempt_folder(order.id) / "setup.log"
        run = partial(self._first_failure, log, halt)
        failed = self._setup.hand_over(order.start, order.base, run, reset=order.resets)
        if failed and order.start == order.base and not order.loop.allow_red:
            raise setup_error(failed, order.loop.file)
        remove(self._home / _HIDDEN)  # a runner that died may have left it
        self._find_hidden_folder(order.hidden_checks)
        checks = (*order.checks, *order.hidden_checks)
        self.pool.redirects.require_inside(checks)
        require_redirected(checks, self.folder, self.pool.worktrees, self.pool.environment)
        for path in self._documents:
            if not os.path.lexists(self.folder / path):
                copy_in(self.pool.repo.root, [path], self.folder)
        self.clear_reports()
        log.parent.mkdir(parents=True, exist_ok=True)
        at_work_marker(self._home).write_text(order.id)

    def reset_for(self, order: Order, halt: Callable[[], bool]) -> None:
        """Run the loop's `reset` for an agent that works elsewhere."""
        self.undo_check_effects(order.base, self._home / "reset.log", halt)

    @property
    def given(self) -> list[str]:
        """The paths that Treadle and `setup` have put here, which are no work of the agent's."""
        return [*self.pool.copy, *self._documents, *self._setup.made]

    def is_prepared_for(self, order: Order) -> bool:
        marker = at_work_marker(self._home)
        return marker.exists() and marker.read_text() == order.id

    def release(self) -> None:
        """Give the slot up, now that the agent's work is safe elsewhere."""
        at_work_marker(self._home).unlink(missing_ok=True)

    def snapshot(self, order: Order) -> Snapshot:
        objects = self.pool.repo.objects
        litter, made = patterns.matcher((*LITTER, *self._setup.keep)), patterns.under(self._setup.made)
        copied = patterns.under([*self.pool.copy, *self._documents])
        tracked = cache(lambda: objects.files(order.start))

        def dropped(path: str) -> bool:
            return self._source.owns(path) or copied(path) or ((litter(path) or made(path)) and path not in tracked())

        ignored: list[str] = []

        def used(status: Status) -> list[str]:
            earlier = [c.path for c in objects.changes(order.base, order.start) if c.new]
            kept = [path for path in earlier if not objects.item(order.base, path) and path not in status.deleted]
            unseen = [path for path in (*status.ignored, *self._tree.files.ignored(kept)) if not dropped(path)]
            changed = [*earlier, *status.modified, *status.untracked]
            ignored.extend(used_but_ignored(objects, order.base, self.folder, unseen, changed))
            return ignored

        def fit_to_store(paths: Sequence[str]) -> list[str]:
            # A filter may encrypt a file, or store it elsewhere.
            has_filters = any(key.startswith("filter.") for key in self.pool.repo.config)
            filtered = self._tree.files.filtered(paths) if has_filters else set()
            cut = partial(cut_out, self.pool.repo, self.pool.mask, order.base, self.folder)
            return [path if path in filtered else cut(path, is_exempt=order.is_exempt(path)) for path in paths]

        try:
            if order.edits:
                collect_work(self.pool.repo, self._tree.files, order, dropped)
            tree, forbidden = self._tree.record(dropped, also=used, vet=fit_to_store)
        except (GitError, OSError) as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            self._tree.disturbed()
            return snapshot_of(objects, order, objects.tree_of(order.start), [f"git cannot store the files: {error}"])
        forbidden, ignored = ([self.pool.mask.text(path) for path in paths] for paths in (forbidden, ignored))
        # With nothing new, the index still holds whatever a snapshot that was cut short has put there.
        return snapshot_of(objects, order, tree or self._tree.files.record([], []), forbidden, ignored)

    def staged_on(self, parent: str) -> AbstractContextManager[None]:
        return self._tree.files.staged_on(parent)

    def hidden_files(self, commands: Sequence[str]) -> AbstractContextManager[Path]:
        """A copy of the hidden folder for these checks, from which the work is seen as the checkout is from that.

        The next checkout undoes all that they leave.
        """
        self._setup.lend("trial")
        return hidden.copied(self.pool.repo, self._find_hidden_folder(commands), self.folder, self._home / _HIDDEN)

    @contextmanager
    def exposing(self, paths: Sequence[Path]) -> Iterator[None]:
        """Let the checks in this block see more than the loop does. The next checkout undoes all that they leave."""
        self._exposed = paths
        try:
            yield
        finally:
            self._exposed = ()

    def check_out(self, commit: str, log: Path, halt: Callable[[], bool]) -> CheckRun | None:
        """Make this a clean checkout of a commit, set up. Returns the set-up command that failed, if one did."""
        return self._setup.check_out(commit, partial(self._first_failure, log, halt))

    def undo_check_effects(self, tip: str, log: Path, halt: Callable[[], bool]) -> None:
        """Run `reset`, for what checks have done outside the slot. A checkout undoes what they did inside."""
        run = partial(self._first_failure, log, halt)
        if self.pool.loop.reset and not self._setup.check_out(tip, run):
            self._setup.reset(tip, run)

    def swap_files(self, commit: str) -> None:
        """Check out another commit, and leave what `setup` has made as it is."""
        self._setup.swap_files(commit)

    def mentions(self, word: str) -> bool:
        """Whether a tracked or a copied file has it."""
        copied = (tail_of(self.folder / path, 2**16) for path in self.pool.copy)
        return not self._tree.files.git.try_run("grep", "-qIwFe", word).exit_code or any(
            word in text for text in copied
        )

    def rewritten(self) -> str | None:
        """The tree, if tracked files have changed since the checkout."""
        return self._tree.record(self._source.owns, new_files=False)[0]

    def busy(self, halt: Callable[[], bool]) -> AbstractContextManager[None]:
        """Wait until no other workspace measures, and keep any from starting to."""
        return nullcontext() if self._is_alone else quiet.machine(halt, alone=False, queues=not self.is_awaited)

    @contextmanager
    def alone(self, halt: Callable[[], bool]) -> Iterator[None]:
        """Wait until no other workspace is busy, and keep them all idle."""
        with quiet.machine(halt, alone=True):
            self._is_alone = True
            try:
                yield
            finally:
                self._is_alone = False

    def run(
        self,
        command: str,
        variables: Mapping[str, str],
        log: Path,
        halt: Callable[[], bool],
        lent: Sequence[Path] = (),
        who: Who = "check",
        seconds: float = math.inf,
        stdout: Sink | None = None,
        repeats: int = 2,
    ) -> CheckRun:
        """Run a check or a set-up command. The sandbox lets it use the folders that are `lent`.

        One that fails across a sleep of the machine is repeated, since its own deadlines may have passed meanwhile.
        """
        limit = min(seconds, self.pool.loop.limits.check_time)
        self._tree.disturbed()
        self.pool.secrets.read_copies()
        if self._exposed and who == "check":
            self._setup.lend("trial")
        with self.busy(halt), Log(log, self.pool.mask) as output:
            environment = {**self.environment(logins=who == "own setup"), **variables}
            wrapper = self.sandbox_arguments(who, read_only=False, lent=lent)
            job = Job(shell(command), self.folder, environment, limit, output.write, wrapper=wrapper, halt=halt)
            ended = self.supervisor.run(with_copy_of_stdout(job, stdout) if stdout else job)
            self._own_home.unfurnish()
            if ended.ending == "timeout":
                why = "it seems to hang" if limit == seconds else "limits.check_time"
                output.write(f"\n[stopped after {limit:g} seconds: {why}]\n".encode())
        if ended.ending == "halted":
            raise Halted
        if ended.slept and ended.exit_code and ended.ending == "exit" and repeats:
            remove(self.junit_file)
            return self.run(command, variables, log, halt, lent, who, seconds, stdout, repeats - 1)
        text = excerpt(log.read_bytes().decode(errors="replace"))
        exit_code = TIMED_OUT if ended.ending == "timeout" else ended.exit_code
        if exit_code:
            text = f"{text}\n{self.diagnose(f'{command} {text}')}".strip()
        return CheckRun(command, exit_code, text, round(ended.seconds, 3), log=log.name)

    def diagnose(self, said: str) -> str:
        """Give a hint if the sandbox was in the way of a failed command. Raises if the disk is full."""
        disk.require_room(said, self._home)
        return self.pool.reach.hint(said, self._home) if self.pool.sandbox.kind else ""

    def clear_reports(self) -> None:
        self.result_file.parent.mkdir(parents=True, exist_ok=True)
        remove(self.result_file)
        remove(self.junit_file)

    @cached_property
    def identity(self) -> dict[str, str]:
        port, lock = number_and_port.take_port(self._home, cache_folder() / "ports")
        self._held.enter_context(lock)
        return {"TREADLE_WORKSPACE": str(number_and_port.number_of(self._home)), "TREADLE_PORT": str(port)}

    def environment(self, *, logins: bool = False) -> dict[str, str]:
        return self.pool.confined(self._environment, self._own_home, logins=logins)

    def sandbox_arguments(self, who: Who, *, read_only: bool, lent: Sequence[Path] = ()) -> list[str]:
        self.result_file.parent.mkdir(parents=True, exist_ok=True)
        own: dict[Path, Access] = {self._home / "bin": "read", self.folder: "read" if read_only else "write"}
        own |= dict.fromkeys((self.result_file.parent, self._home / "tmp", *lent), "write")
        return self.pool.wrapper(who, self._own_home, own, more=self._exposed if who == "check" else ())

    @cached_property
    def _environment(self) -> dict[str, str]:
        pool = self.pool
        environment = _INSTALL_INSIDE | _WHOLE_REPORTS | pool.environment | pool.redirects.variables(self.folder)
        environment.pop("PYTHONPYCACHEPREFIX", None)  # compiled files out there would outlive the clean
        if pool.redirects.link_programs(self._home / "bin", self.folder):
            environment["PATH"] = f"{self._home / 'bin'}{os.pathsep}{environment['PATH']}"
        if pool.needs_own_temporary_folder:
            remove(self._home / "tmp")
            (self._home / "tmp").mkdir()
            environment["TMPDIR"] = str(self._home / "tmp")
        imports = str(Path(__file__).with_name("imports"))
        checkouts = sorted(map(str, pool.worktrees), key=len, reverse=True)
        others = [re.escape(str(pool.slots.parent)) + r"/[^/]+/\d+/work", *map(re.escape, checkouts)]
        return environment | {
            **self.identity,
            "PWD": str(self.folder),
            # Compose would name containers and volumes after the folder, which is `work` in every project.
            "COMPOSE_PROJECT_NAME": f"treadle-{hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:12]}",
            "PYTHONPATH": os.pathsep.join(filter(None, (imports, environment.get("PYTHONPATH")))),
            "TREADLE_FOLDER": str(self.folder),
            "TREADLE_ELSEWHERE": "|".join(others),
        }

    def _find_hidden_folder(self, commands: Sequence[str]) -> Path | None:
        return hidden.find_folder([self.pool.repo.root, *self.pool.worktrees[:1]], commands)

    def _first_failure(self, log: Path, halt: Callable[[], bool], commands: Sequence[str], who: Who) -> CheckRun | None:
        runs = (self.run(command, {}, log, halt, who=who) for command in commands)
        return next((run for run in runs if not run.passed), None)


def setup_error(failed: CheckRun, loop_file: str) -> TreadleError:
    return TreadleError(
        f"`setup` fails before any work: `{failed.command}` exited {failed.exit_code}\n{failed.output}",
        "fix the command, or set `allow_red: true` if a task is meant to fix it",
        file=loop_file,
    )
