"""Trying a loop's commands in a real workspace, until some way works or it is plain what a person must fix."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from treadle import patterns
from treadle.errors import TreadleError
from treadle.gates.checks import Checker
from treadle.git.worktree import Worktree
from treadle.model.attempt import TIMED_OUT, CheckRun, Stage
from treadle.model.loop import Loop, stands_alone
from treadle.project.context import Context, Project
from treadle.starter.detect import Suite
from treadle.starter.detect.package import Way
from treadle.suites import compare, layouts
from treadle.text import counted, excerpt, listed, one_line, tail_of, words_of
from treadle.workspace.ignored import BUILT
from treadle.workspace.slot import Slot
from treadle.workspace.tree import LITTER

_NOT_FOUND = 127
_MOST_ROUNDS_OF_COPIES = 5
_USUAL_COPY = re.compile(r"(^|/)(\.env(\.test)?(\.local)?|config/(master\.key|database\.yml|credentials/test\.key))$")
_NO_SERVICE = r"(?i)connection refused|ECONNREFUSED|could not connect to|can't connect to|is the server running"
_COMPLAINT = re.compile(r"(?im)^.*(?:error|no such|not found|cannot|could not|missing).*")
_OTHER_COMMANDS = "name the commands with `treadle init --check CMD --setup CMD`"


class Console(NamedTuple):
    tell: Callable[[str], None]
    progress: Callable[[str], None] = lambda _: None  # a line that replaces the last


class Tried(NamedTuple):
    way: Way
    copy: tuple[str, ...] = ()
    failed: CheckRun | None = None

    @property
    def is_usable(self) -> bool:
        """Whether it passes, or its tests ran and some fail for a reason of their own."""
        run = self.failed
        if not run:
            return True
        ran = compare.failing(run.tests) and not compare.never_started(run.tests) if run.tests else run.totals
        cannot_load = not run.tests or "error" in run.tests.values()
        lacks = re.search(_NO_SERVICE, run.output) or (cannot_load and re.search(layouts.NOT_INSTALLED, run.output))
        return bool(ran) and not (run.setup or run.exit_code == TIMED_OUT or lacks)

    @property
    def shortfall(self) -> tuple[bool, bool, int]:
        failing = compare.failing(self.failed.tests) if self.failed else ()
        return not self.is_usable, bool(self.failed), len(failing) if self.is_usable else 0


class Trial:
    def __init__(self, project: Project, loop: Loop, console: Console) -> None:
        self._project, self._loop, self._console = project, loop, console
        litter = patterns.matcher((*LITTER, "/.treadle/"))
        status = Worktree(project.repo.git).status(ignored=True)
        self._ignored = [path for path in status.ignored if not litter(path) and not BUILT.search(path)]
        self._untracked = [path for path in status.untracked if not litter(path)]

    def first_usable(self, suite: Suite) -> Tried:
        """Find the first way that works. Raises TreadleError, with the thing to fix, where none does."""
        tries: list[Tried] = []
        broken_setups = set()
        for way in (way for way in suite if way.setup not in broken_setups):
            tries.append(tried := self.of(way))
            if tried.is_usable:
                break
            if tried.failed and tried.failed.setup:
                broken_setups.add(way.setup)
        if not tried.is_usable:
            tried = next((t for t in tries if t.way.setup not in {*broken_setups, ""}), tries[0])
        # Files of the checkout come last: a copy of what a command could make would go stale.
        tried = self._with_copies(tried)
        if tried.failed and not tried.is_usable:
            raise self._error(tried.failed)
        return tried

    def of(self, way: Way, copy: Sequence[str] = ()) -> Tried:
        setup = (way.setup,) if way.setup else ()
        checks = (way.check,) if way.check and stands_alone(way.check) else ()
        given = f", with your {listed(copy)}" if copy else ""
        self._console.tell(f"Trying `{'`, then `'.join((*setup, *checks))}` on a clean checkout{given} ...")
        loop = replace(self._loop, setup=setup, check=checks, copy=tuple(copy))
        head = self._project.repo.resolve("HEAD")
        assert head
        with Slot.take(Context(self._project, loop).pool) as slot:
            checker: Checker = Checker.outside_an_attempt(slot, "base", lambda: self._show(checker))
            run = next(iter(checker.run(head, checks, Stage.BASE)), CheckRun("", 0))
        if run.passed:
            self._console.tell(f"It passes, with {counted(len(run.tests), 'test')}." if run.tests else "It passes.")
            return Tried(way, tuple(copy))
        failing, said = compare.failing(run.tests), f"The {'set-up' if run.setup else 'check'} exited {run.exit_code}"
        self._console.tell(
            f"{said}, with {counted(len(failing), 'failure')}: {listed(failing, 2)}"
            if failing
            else ": ".join([said, *map(one_line, _COMPLAINT.findall(run.output)[:1])])
        )
        return Tried(way, tuple(copy), run)

    def _show(self, checker: Checker) -> bool:
        if checker.latest_log:
            self._console.progress(tail_of(checker.latest_log, 400).strip().rpartition("\n")[2])
        return False

    def _with_copies(self, bare: Tried) -> Tried:
        """Ignored files that the failure names, such as generated code, and then the usual settings."""
        tries = [bare]
        while (last := tries[-1]).failed and len(tries) <= _MOST_ROUNDS_OF_COPIES:
            left = [path for path in self._ignored if path not in last.copy]
            if not (more := _named_in(last.failed.output, left) or list(filter(_USUAL_COPY.search, left))):
                break
            tries.append(self.of(bare.way, [*last.copy, *more]))
        return min(tries, key=lambda tried: tried.shortfall)

    def _error(self, failed: CheckRun) -> TreadleError:
        missing = re.findall(r"([\w.+-]+): (?:command )?not found$", failed.output, re.MULTILINE)
        programs = [program for program in missing if program in words_of(failed.command)]
        if failed.exit_code == _NOT_FOUND and programs:
            fix = f"install it or activate its environment, or {_OTHER_COMMANDS}"
            return TreadleError(f"`{failed.command}` cannot run, because `{programs[0]}` is not on PATH", fix)
        if failed.exit_code == TIMED_OUT:
            fix = f"if it waits for input or for changes, or is only slow, {_OTHER_COMMANDS}"
        elif failed.setup:
            fix = f"make that command work in a fresh clone, or {_OTHER_COMMANDS}"
        elif re.search(_NO_SERVICE, failed.output):
            fix = "start the service that the tests connect to, and run `treadle init` again"
        elif uncommitted := _named_in(failed.output, self._untracked):
            fix = f"commit {listed(uncommitted)}, which the tests seem to need, and run `treadle init` again"
        elif re.search(layouts.NOT_INSTALLED, failed.output):
            fix = f"declare what is missing among the project's dependencies, or {_OTHER_COMMANDS}"
        else:
            fix = f"make it pass in a fresh clone, or {_OTHER_COMMANDS}. If a task is to mend it, use --no-trial"
            fix += " and add `allow_red: true`"
        said = replace(failed, output=excerpt(failed.output, 2000)).explained()
        return TreadleError(f"no loop was written, since it could not work: {said}", fix)


def _named_in(output: str, paths: Sequence[str]) -> list[str]:
    complaints = "\n".join(_COMPLAINT.findall(output))
    names = {path: PurePosixPath(path).stem for path in paths if not path.endswith((".log", ".xml"))}
    return [path for path, name in names.items() if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", complaints)]
