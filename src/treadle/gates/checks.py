"""Running checks on clean checkouts, and keeping what they showed."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.gates import junit
from treadle.model.attempt import CheckRun, Result
from treadle.text import listed
from treadle.workspace.slot import TIMED_OUT, Slot


class Checker:
    def __init__(
        self, slot: Slot, logs: Path, halt: Callable[[], bool], task: str = "", result: Result | None = None
    ) -> None:
        self.slot = slot
        self.runs: list[CheckRun] = []
        self._logs = logs
        self._halt = halt
        self._task = task
        self._result = result

    def run(
        self, commit: str, commands: Iterable[str], stage: str, stop_at: Callable[[CheckRun], bool] = lambda _: False
    ) -> list[CheckRun]:
        """Each command in turn on one checkout. Where `setup` fails, that is the only run."""
        failed = self.slot.check_out(commit, self._log(stage), self._halt)
        runs = [replace(failed, stage=stage, setup=True)] if failed else []
        for command in () if failed else commands:
            runs.append(replace(self._one(command, self._log(stage)), stage=stage))
            if stop_at(runs[-1]):
                break
        self.runs += runs
        return runs

    def _one(self, command: str, log: Path) -> CheckRun:
        slot = self.slot
        slot.clear_reports()
        if self._result:
            slot.result_file.write_bytes(msgspec.json.encode(self._result))
        files = {"TREADLE_RESULT": str(slot.result_file), "TREADLE_JUNIT": str(slot.junit_file)}
        run = slot.run(command, {"TREADLE_TASK": self._task, **files}, log, self._halt)
        return replace(run, tests=junit.read_report(slot.junit_file, slot.folder))

    def _log(self, stage: str) -> Path:
        number = len(list(self._logs.glob("check-*.log"))) + 1
        return self._logs / f"check-{number}-{stage}.log"


def fault(run: CheckRun, before: CheckRun | None, *, tolerant: bool) -> str:
    """Why this run does not count as a pass, or nothing. `tolerant`: tests that failed before may go on failing."""
    earlier = before.tests if before else None
    if run.passed and earlier and not run.tests:
        return "exited 0, but no test ran"
    if run.passed:
        # Some checks always exit 0, and leave the verdict to their report.
        broken = junit.worse(earlier, run.tests) if before and before.passed else junit.failing(run.tests)
        return f"exited 0, but these tests failed: {listed(broken)}" if broken else ""
    if tolerant and before and not before.passed and junit.failing(run.tests) and run.exit_code != TIMED_OUT:
        broken = junit.worse(earlier, run.tests) if earlier else []
        return f"has tests that fail now and did not before: {listed(broken)}" if broken else ""
    return "ran out of time" if run.exit_code == TIMED_OUT else f"exited {run.exit_code}"


def explained(run: CheckRun, problem: str) -> str:
    return f"{'the set-up command ' if run.setup else ''}`{run.command}` {problem}\n{run.output}".strip()


def first_fault(runs: Sequence[CheckRun], before: Sequence[CheckRun], *, tolerant: bool) -> str:
    earlier = {run.command: run for run in before}
    problems = ((run, fault(run, earlier.get(run.command), tolerant=tolerant)) for run in runs)
    return next((explained(run, problem) for run, problem in problems if problem), "")
