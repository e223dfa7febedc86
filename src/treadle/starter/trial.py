"""Trying a loop's commands in a real workspace, until some way works or it is plain what a person must fix."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from treadle import patterns
from treadle.errors import TreadleError
from treadle.gates.checks import Checker
from treadle.gates.lacking import paths_lacked
from treadle.git.worktree import Worktree
from treadle.model.attempt import TIMED_OUT, CheckRun, Stage
from treadle.model.loop import Loop, stands_alone
from treadle.process.tool import never
from treadle.project.context import Context, Project
from treadle.starter.detect import Suite
from treadle.starter.detect.database import NOT_INSTALLED, UNUSED
from treadle.starter.detect.package import Way
from treadle.starter.detect.surroundings import Surroundings
from treadle.suites import compare, layouts
from treadle.text import counted, excerpt, listed, one_line, tail_of, words_of
from treadle.workspace.ignored import BUILT
from treadle.workspace.secrets import may_hold_keys
from treadle.workspace.slot import Slot
from treadle.workspace.tree import LITTER

_NOT_FOUND = 127
_MOST_ROUNDS_OF_COPIES = 5
_USUAL_COPY = re.compile(r"(^|/)(\.env(\.test)?(\.local)?|config/(master\.key|database\.yml|credentials/test\.key))$")
_NO_SERVICE = re.compile(
    r"(?i)connection refused|ECONNREFUSED|could not connect to|can't connect to|is the server running"
    r"|could not translate host name|failed to resolve host|getaddrinfo E|password authentication failed"
)
_COMPLAINT = re.compile(r"(?im)^.*(?:error|no such|not found|cannot|could not|missing).*")
_OTHER_COMMANDS = "name the commands with `treadle init --check CMD --setup CMD`"


class Console(NamedTuple):
    tell: Callable[[str], None]
    progress: Callable[[str], None] = lambda _: None  # a line that replaces the last


class Tried(NamedTuple):
    way: Way
    copy: tuple[str, ...] = ()
    run: CheckRun | None = None
    lead: str = ""  # what goes before the way's check, such as variables
    after: tuple[str, ...] = ()  # the set-ups that go before the way's

    @property
    def check(self) -> str:
        return self.way.check and self.lead + self.way.check

    @property
    def setups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (*self.after, self.way.setup))))

    @property
    def failed(self) -> CheckRun | None:
        return self.run if self.run and not self.run.passed else None

    @property
    def seconds(self) -> float:
        return self.run.seconds if self.run else 0

    @property
    def has_server(self) -> bool:
        """Whether it starts a database server of its own."""
        return _serves(self.lead) and not (self.run and NOT_INSTALLED in self.run.output)

    @property
    def has_database(self) -> bool:
        """Whether it uses that server too."""
        return self.has_server and not (self.run and UNUSED in self.run.output)

    @property
    def is_usable(self) -> bool:
        """Whether it passes, or its tests ran and some fail for a reason of their own."""
        run = self.failed
        if not run:
            return True
        ran = compare.failing(run.tests) and not compare.never_started(run.tests) if run.tests else run.totals
        cannot_load = not run.tests or "error" in run.tests.values()
        lacks = _NO_SERVICE.search(run.output) or (cannot_load and re.search(layouts.NOT_INSTALLED, run.output))
        return bool(ran) and not (run.setup or run.exit_code == TIMED_OUT or lacks)

    @property
    def shortfall(self) -> tuple[bool, bool, int, bool]:
        failing = compare.failing(self.failed.tests) if self.failed else ()
        is_idle = _serves(self.lead) and not self.has_database
        return not self.is_usable, bool(self.failed), len(failing) if self.is_usable else 0, is_idle


class Trial:
    def __init__(self, project: Project, loop: Loop, console: Console, commit: str = "HEAD") -> None:
        self._project, self._loop, self._console, self._commit = project, loop, console, commit
        litter = patterns.matcher((*LITTER, "/.treadle/"))
        status = Worktree(project.repo.git).status(ignored=True)
        self._ignored = [path for path in status.ignored if not litter(path) and not BUILT.search(path)]
        self._untracked = [path for path in status.untracked if not litter(path)]
        self._exposed: list[str] = []
        self.to_expose: list[str] = []  # those that the loop gets unasked

    def first_usable(self, suite: Suite, leads: Sequence[str] = ("",), around: Surroundings | None = None) -> Tried:
        """Find the first way that works. Raises TreadleError, with the thing to fix, where none does."""
        tries: list[Tried] = []
        broken_setups = set()
        needs_a_server = bool(around and around.database and around.database.is_shown)
        for way in (way for way in suite if way.setup not in broken_setups):
            tries.append(tried := self._with_best_lead(way, leads, needs_a_server))
            if tried.is_usable:
                break
            if tried.failed and tried.failed.setup:
                broken_setups.add(way.setup)
        if not tried.is_usable:
            tried = next((t for t in tries if t.way.setup not in {*broken_setups, ""}), tries[0])
        # Files of the checkout come last: a copy of what a command could make would go stale.
        tried = self._with_paths(self._with_copies(tried))
        if tried.failed and not tried.is_usable:
            raise self._error(tried.failed, around)
        return tried

    def of(self, way: Way, copy: Sequence[str] = (), lead: str = "", after: Sequence[str] = ()) -> Tried:
        """Try one way. `after` are set-ups that have been seen to work."""
        tried = Tried(way, tuple(copy), None, lead, tuple(after))
        checks = (tried.check,) if way.check and stands_alone(way.check) else ()
        shown = (*(setup for setup in tried.setups if setup not in after), *checks)
        given = f", with your {listed(copy)}" if copy else ""
        self._console.tell(f"Trying `{'`, then `'.join(shown)}` on a clean checkout{given} ...")
        loop = replace(self._loop, setup=tried.setups, check=checks, copy=tuple(copy), expose=tuple(self._exposed))
        head = self._project.repo.resolve(self._commit)
        assert head
        with Slot.take(Context(self._project, loop).pool) as slot:
            slot.is_awaited = True
            checker: Checker = Checker.outside_an_attempt(slot, "base", lambda: self._show(checker))
            run = next(iter(checker.run(head, checks, Stage.BASE)), CheckRun("", 0))
            checker.remember(self._project.repo.objects.tree_of(head))
        failing, said = compare.failing(run.tests), f"The {'set-up' if run.setup else 'check'} exited {run.exit_code}"
        if run.passed:
            self._console.tell(f"It passes, with {counted(len(run.tests), 'test')}." if run.tests else "It passes.")
        elif failing:
            self._console.tell(f"{said}, with {counted(len(failing), 'failure')}: {listed(failing, 2)}")
        else:
            self._console.tell(": ".join(filter(None, (said, complaint_of(run)))))
        return tried._replace(run=run)

    def _with_best_lead(self, way: Way, leads: Sequence[str], needs_a_server: bool) -> Tried:
        """A test that fails may only lack a variable, so the leads are tried until one has no shortfall."""
        tries: list[Tried] = []
        for lead in leads:
            # A server that is missing, or that passing tests did not use, is not tried again.
            if _serves(lead) and any(t.run and (not t.failed or NOT_INSTALLED in t.run.output) for t in tries):
                continue
            # With no server of their own, such tests would go to the person's.
            if needs_a_server and not _serves(lead) and tries and not any(map(_can_do_without, tries)):
                break
            tries.append(tried := self.of(way, lead=lead))
            if not any(tried.shortfall) or (
                tried.failed and (tried.failed.setup or tried.failed.exit_code == TIMED_OUT)
            ):
                break
        # Of those that are no use, one that reached its database has come furthest.
        return min(tries, key=lambda t: (t.shortfall[:3], t.is_usable and t.shortfall[3], not t.has_database))

    def _show(self, checker: Checker) -> bool:
        if checker.latest_log:
            self._console.progress(tail_of(checker.latest_log, 400).strip().rpartition("\n")[2])
        return False

    def _with_copies(self, bare: Tried) -> Tried:
        """Ignored files that the failure names, such as generated code, and then the usual settings."""
        tries = [bare]
        while (last := tries[-1]).failed and len(tries) <= _MOST_ROUNDS_OF_COPIES:
            left = [path for path in self._ignored if path not in last.copy]
            more = _named_in(last.failed.output, left) or list(filter(_USUAL_COPY.search, left))
            if not more and not last.is_usable:  # an application may ask for a file in words of its own
                names = {name.strip(".,:;`'\"") for name in last.failed.output.replace("/", " ").split()}
                more = [path for path in left if "." in (name := PurePosixPath(path).name) and name in names]
            if not more:
                break
            tries.append(self.of(bare.way, [*last.copy, *more], bare.lead))
        return min(tries, key=lambda tried: tried.shortfall)

    def _with_paths(self, tried: Tried) -> Tried:
        """Paths that the sandbox hides. One that may hold a key is only named: `run` waits for the person."""
        if not tried.failed:
            return tried
        loop = replace(self._loop, setup=tried.setups, copy=tried.copy, expose=tuple(self._exposed))
        with Slot.take(pool := Context(self._project, loop).pool) as slot:
            paths = paths_lacked(slot, self._project.repo.git.text("rev-parse", self._commit), tried.failed, never)
        for path in paths:
            if may_hold_keys(pool.repo.root / os.path.expanduser(path), shown_as=path):
                fix = f"If agents may read it, add `expose: [{path}]` to the loop"
                self._console.tell(f"The tests need {path}, which the sandbox hides and which may hold keys. {fix}.")
            else:
                self._console.tell(f"The tests need {path}, so the loop shows it in the sandbox, with `expose`.")
                self.to_expose.append(path)
        self._exposed += paths
        return self.of(tried.way, tried.copy, tried.lead, tried.after) if paths else tried

    def _error(self, failed: CheckRun, around: Surroundings | None) -> TreadleError:
        missing = re.findall(r"([\w.+-]+): (?:command )?not found$", failed.output, re.MULTILINE)
        programs = [program for program in missing if program in words_of(failed.command)]
        if failed.exit_code == _NOT_FOUND and programs:
            fix = f"install it or activate its environment, or {_OTHER_COMMANDS}"
            return TreadleError(f"`{failed.command}` cannot run, because `{programs[0]}` is not on PATH", fix)
        if failed.exit_code == TIMED_OUT:
            fix = f"if it waits for input or for changes, or is only slow, {_OTHER_COMMANDS}"
        elif failed.setup:
            fix = f"make that command work in a fresh clone, or {_OTHER_COMMANDS}"
        elif NOT_INSTALLED in failed.output or _NO_SERVICE.search(failed.output):
            fix = _how_to_serve(failed, around)
        elif uncommitted := _named_in(failed.output, self._untracked):
            fix = f"commit {listed(uncommitted)}, which the tests seem to need, and run `treadle init` again"
        elif re.search(layouts.NOT_INSTALLED, failed.output):
            fix = f"declare what is missing among the project's dependencies, or {_OTHER_COMMANDS}"
        else:
            fix = f"make it pass in a fresh clone, or {_OTHER_COMMANDS}. If a task is to mend it, use --no-trial"
            fix += " and add `allow_red: true`"
        said = replace(failed, output=excerpt(failed.output, 2000)).explained()
        return TreadleError(
            f"no loop was written, since it could not work: {said}", self._project.repo.advice_on_submodules() + fix
        )


def _serves(lead: str) -> bool:
    return lead.startswith(". ")


def _can_do_without(tried: Tried) -> bool:
    """Whether a try with a server showed that there is none to be had, or that the tests run and leave it alone."""
    return not tried.has_database and (tried.is_usable or not tried.has_server)


def complaint_of(run: CheckRun) -> str:
    """The first line of its output that sounds like the cause, or else the last."""
    lines = [line for line in run.output.strip().split("\n") if UNUSED not in line]
    if "Traceback (most" in run.output:
        lines = [line for line in reversed(lines) if not line.startswith(" ")]
    return one_line(next(filter(_COMPLAINT.match, lines), "".join(lines[-1:])))


def _how_to_serve(failed: CheckRun, around: Surroundings | None) -> str:
    """The one thing to do for tests that cannot reach a service."""
    database, again = around and around.database, "and run `treadle init` again"
    if database and NOT_INSTALLED in failed.output:
        return f"install {database.title}'s server, as with {database.install}, {again}. It need not be running"
    if database and UNUSED in failed.output:
        return f"have the settings take the database's address from DATABASE_URL, {again}: each check gets a server"
    if around and (tests := around.ci_tests).container:
        command = f"docker compose run --rm --build {tests.container} {' '.join(tests.words)}"
        return f"let Docker start the services, as your CI does: `treadle init --check {shlex.quote(command)}`"
    return f"start the service that the tests connect to, {again}"


def _named_in(output: str, paths: Sequence[str]) -> list[str]:
    complaints = "\n".join(_COMPLAINT.findall(output))
    names = {path: PurePosixPath(path).stem for path in paths if not path.endswith((".log", ".xml"))}
    return [path for path, name in names.items() if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", complaints)]
