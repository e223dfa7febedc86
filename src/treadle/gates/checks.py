"""Running checks on clean checkouts, and keeping what they showed."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.errors import Halted
from treadle.gates import remembered
from treadle.gates.harness import TestPart, test_parts
from treadle.gates.scripts import reads_staged_changes
from treadle.git.detached import remove
from treadle.model.attempt import TIMED_OUT, CheckRun, Order, Result, Stage, TestStatus
from treadle.model.loop import stands_alone
from treadle.model.task import Task
from treadle.process.secrets import Mask
from treadle.suites import compare, totals
from treadle.suites.results import TooLargeError, read_tests
from treadle.text import MAX_FILE_BYTES, listed, tail_of
from treadle.workspace.slot import Slot

# The agent is shown this, so it holds nothing of the check or its output.
HIDDEN_FAILED = "the work passes the visible tests, but does not hold beyond them: it must meet the task in general"
_Runs = dict[str, dict[str, CheckRun]]  # by tree, then by command


class Checker:
    def __init__(
        self,
        slot: Slot,
        logs: Path,
        halt: Callable[[], bool],
        task: str = "",
        result: Result | None = None,
        *,
        base: str | None = None,
    ) -> None:
        """Make a checker that logs to a folder. `base` is the commit that a commit hook sees the files as staged on."""
        self.slot = slot
        self.result = result
        self.latest_log: Path | None = None
        self._logs = logs
        self.halt = halt
        self._task = task
        self._base = base
        self._runs: list[CheckRun] = []
        self._known: _Runs = {}  # what need not run again
        self._seen: _Runs = {}  # the last run of each command on each tree

    @classmethod
    def outside_an_attempt(
        cls, slot: Slot, topic: str, halt: Callable[[], bool], task: str = "", result: Result | None = None
    ) -> "Checker":
        """Make a checker whose logs replace the last ones on this topic."""
        logs = slot.pool.state / topic / slot.pool.loop.name
        remove(logs)
        return cls(slot, logs, halt, task, result)

    @property
    def runs(self) -> tuple[CheckRun, ...]:
        """Every run so far, in order."""
        return tuple(self._runs)

    def run(
        self, commit: str, commands: Iterable[str], stage: Stage, stop_at: Callable[[CheckRun], bool] = lambda _: False
    ) -> list[CheckRun]:
        """Run each command in turn on one checkout. Where `setup` fails, that is the only run."""
        if failed := self.slot.check_out(commit, self._log(stage), self.halt):
            self._runs.append(replace(failed, stage=stage, setup=True))
            return self._runs[-1:]
        runs, commands = [], list(commands)
        for at, command in enumerate(commands):
            # A later check that has to run may need what this one leaves.
            runs.append(self._recalled(commit, commands[at:], stage) or self._noted(commit, self._one(command, stage)))
            if stop_at(runs[-1]):
                break
        return runs

    def run_afresh(self, commit: str, commands: Iterable[str], stage: Stage) -> list[CheckRun]:
        """Do as `run` does, with nothing recalled, and nothing left of what earlier checks did outside git's files."""
        self._known.pop(self._tree_of(commit), None)
        self.slot.undo_check_effects(self._base or commit, self._log("reset"), self.halt)
        return self.run(commit, commands, stage)

    def run_with_dependencies_of(
        self, commit: str, command: str, stage: Stage, *, set_up_for: str, seconds: float
    ) -> CheckRun:
        """Run one command on a commit's files, with the dependencies of another."""
        if known := self._recalled(commit, [command], stage):
            return known
        if self.slot.pool.loop.setup:
            self.slot.check_out(set_up_for, self._log(stage), self.halt)
        self.slot.swap_files(commit)
        return self._noted(commit, self._one(command, stage, seconds=seconds))

    def run_hidden(self, commit: str, commands: Sequence[str], stage: Stage = Stage.HIDDEN) -> bool:
        """Whether hidden checks pass. Nothing of theirs stays in the workspace."""
        if not commands:
            return True
        if self.run(commit, (), stage):
            return False
        try:
            with self.slot.hidden_files(commands) as folder:
                return not any(fault(self._one(command, stage, folder), None, tolerant=False) for command in commands)
        finally:
            self.slot.clear_reports()
            self.slot.swap_files(commit)

    def stage_on(self, base: str | None) -> None:
        """Let commit hooks see the files as staged on this commit from now on."""
        self._base = base

    def excuse(self, failed: CheckRun, passed: CheckRun) -> CheckRun:
        """Record that a failure was bad luck. Returns the run that counts in its place."""
        passed = replace(passed, stage=failed.stage)
        self._runs[self._runs.index(failed)] = replace(failed, stage=Stage.FLAKED)
        if not failed.setup:
            self._runs.append(passed)
        return passed

    def pause(self, seconds: float) -> None:
        """Wait, unless the run is stopped."""
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            if self.halt():
                raise Halted
            time.sleep(0.1)

    def recall_standing_checks(self, commit: str) -> None:
        tree = self._tree_of(commit)
        self._known[tree] = dict(remembered.standing(self.slot.pool, tree))

    def remember(self, tree: str) -> None:
        """Keep the runs on this tree, for when it is a base. A verdict that was recalled grows no younger."""
        if not self._known.get(tree):
            remembered.remember(self.slot, tree, self._seen.get(tree, {}))

    def _recalled(self, commit: str, commands: Sequence[str], stage: Stage) -> CheckRun | None:
        """The first command's run, if those of all are known."""
        known = self._known.get(self._tree_of(commit), {}) if self._known else {}
        if not all(command in known for command in commands):
            return None
        self._runs.append(replace(known[commands[0]], stage=stage))
        return self._runs[-1]

    def _noted(self, commit: str, run: CheckRun) -> CheckRun:
        tree = self._tree_of(commit)
        self._seen.setdefault(tree, {})[run.command] = run
        if run.command in self.slot.pool.loop.standing_checks and remembered.is_red(run):
            remembered.forget(self.slot.pool, tree)
        return run

    def _tree_of(self, commit: str) -> str:
        return self.slot.pool.repo.objects.tree_of(commit)

    def _one(self, command: str, stage: Stage, hidden_files: Path | None = None, seconds: float = math.inf) -> CheckRun:
        slot, log = self.slot, self._log(stage)
        files = {"TREADLE_RESULT": slot.result_file, "TREADLE_JUNIT": slot.junit_file, "TREADLE_HIDDEN": hidden_files}
        variables = {name: str(path) for name, path in files.items() if path} | {"TREADLE_TASK": self._task}
        variables["TREADLE_BASE"] = self._base or ""
        lent = [hidden_files.parent.parent] if hidden_files else []  # with the links that lead from it to the work
        if hidden_files:  # what they compile or unpack goes with them
            (temporary := hidden_files.with_name("tmp")).mkdir(exist_ok=True)
            variables["TMPDIR"] = str(temporary)

        def once(halt: Callable[[], bool]) -> CheckRun:
            slot.clear_reports()
            if self.result:
                slot.result_file.write_bytes(msgspec.json.encode(self.result))
            is_hook = self._base and reads_staged_changes(slot.pool.repo.objects, self._base, command)
            with slot.staged_on(self._base) if self._base and is_hook else nullcontext():
                return slot.run(command, variables, log, halt, lent, seconds=seconds)

        if slot.pool.loop.parallel > 1 and slot.pool.loop.network != "private":
            from treadle.workspace.servers import run_apart

            run = run_apart(slot, once, self.halt)
        else:
            run = once(self.halt)
        run = replace(run, stage=stage, totals=totals.kinds_in(tail_of(log, MAX_FILE_BYTES)))
        try:
            run = replace(run, tests=_masked(read_tests(slot.junit_file, log, slot.folder), slot.pool.mask))
        except TooLargeError as error:
            run = replace(run, exit_code=run.exit_code or 1, output=f"{run.output}\nError: it {error}".strip())
        self._runs.append(run)
        return run

    def _log(self, stage: str) -> Path:
        number = len(list(self._logs.glob("check-*.log"))) + 1
        self.latest_log = self._logs / f"check-{number}-{stage}.log"
        return self.latest_log


def _masked(tests: dict[str, TestStatus] | None, mask: Mask) -> dict[str, TestStatus] | None:
    """Take secrets out of the names of tests. Where two names become one, a failure counts."""
    if not tests or mask.text(names := "\n".join(tests)) == names:
        return tests
    failing = set(compare.failing(tests))
    return {mask.text(name): tests[name] for name in sorted(tests, key=failing.__contains__)}


def check_commit(
    checker: Checker, task: Task, commit: str, stage: Stage, parent: str | None = None, green: Collection[str] = ()
) -> str:
    """Say why a commit does not pass a task's checks as the gates would judge them, or nothing.

    Each run is judged beside one on `parent`, where that could change the answer. The `green` checks must exit 0.
    """
    objects, base = checker.slot.pool.repo.objects, parent or commit
    order = Order("", checker.slot.pool.loop, task, 0, "", base, base)
    checker.stage_on(parent)
    runs = checker.run(commit, order.checks, stage)
    tolerant = {run.command for run in runs if order.tolerates_red(run.command) and run.command not in green}
    before: dict[str, CheckRun] = {}
    if parent and parent != commit:
        checker.recall_standing_checks(parent)
    if parent and (unclear := [run.command for run in runs if _depends_on_base(run, run.command in tolerant)]):
        before = {run.command: run for run in checker.run(parent, unclear, Stage.BASE)}
    for run in runs:
        if problem := fault(run, before.get(run.command), tolerant=run.command in tolerant):
            return run.explained(problem)
    if problem := unrun_tests(runs, before, lambda: test_parts(objects, order, objects.changes(base, commit))):
        return problem
    return "" if checker.run_hidden(commit, order.hidden_checks) else HIDDEN_FAILED


def _depends_on_base(run: CheckRun, tolerant: bool) -> bool:
    if compare.failing(run.tests):
        return tolerant or run.passed
    return run.passed and not run.tests and stands_alone(run.command)


def fault(run: CheckRun, before: CheckRun | None, *, tolerant: bool) -> str:
    """Why this run does not count as a pass, or nothing. `tolerant`: tests that failed before may go on failing."""
    earlier = before.tests if before else None
    # Output that cannot be read says nothing, but a report that was asked for must be there.
    if run.passed and earlier and (run.tests == {} or (run.tests is None and "TREADLE_JUNIT" in run.command)):
        return "exited 0, but no test ran"
    if run.passed:
        # Some checks always exit 0, and leave the verdict to their report.
        broken = compare.worse(earlier, run.tests) if before and before.passed else compare.failing(run.tests)
        return f"exited 0, but these tests failed: {listed(broken)}" if broken else ""
    if tolerant and before and not before.passed and compare.failing(run.tests) and run.exit_code != TIMED_OUT:
        if compare.never_started(run.tests) and not compare.fixed(earlier, run.tests):
            return f"exited {run.exit_code}, and still no test can be loaded, so nothing shows that none is worse"
        broken = compare.worse(earlier, run.tests) if earlier else []
        return f"has tests that fail now and did not before: {listed(broken)}" if broken else ""
    return "ran out of time" if run.exit_code == TIMED_OUT else f"exited {run.exit_code}"


def unrun_tests(runs: Sequence[CheckRun], before: Mapping[str, CheckRun], parts: Callable[[], list[TestPart]]) -> str:
    """For checks with no per-test results: say which one has lost a runner's totals from its output, or nothing."""
    for run in runs:
        on_base = before.get(run.command)
        has_lost_totals = on_base and run.passed and not run.tests and run.totals < on_base.totals
        # Work that changes the harness may have changed what it prints. `old_tests` runs that with the base's.
        if has_lost_totals and all(part.is_test and part.change.new for part in parts()):
            return run.explained("exited 0, but no test ran: the totals that it printed on the base are missing")
    return ""


def first_fault(runs: Sequence[CheckRun], before: Sequence[CheckRun], *, tolerant: bool) -> str:
    earlier = {run.command: run for run in before}
    problems = ((run, fault(run, earlier.get(run.command), tolerant=tolerant)) for run in runs)
    return next((run.explained(problem) for run, problem in problems if problem), "")
