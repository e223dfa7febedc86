"""Finding by trial which of the person's paths a check needs, and the sandbox hides.

The trials see the home folder, so they run only on a commit of the person's own, and nothing of theirs is kept.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from treadle.errors import TreadleError
from treadle.gates import remembered
from treadle.gates.checks import Checker
from treadle.model.attempt import TIMED_OUT, CheckRun, Stage
from treadle.suites import compare
from treadle.text import excerpt, one_line
from treadle.workspace.slot import Slot

_MOST_TRIALS, _MOST_SECONDS = 60, 600
_MOST_PARTS = 2  # a folder of which more is needed is named whole


class LacksPaths(TreadleError):
    def __init__(self, run: CheckRun, paths: Sequence[str], loop_file: str) -> None:
        import yaml

        line = yaml.safe_dump(list(paths), default_flow_style=True, allow_unicode=True, width=10**6).strip()
        fix = f"add `expose: {line}` to the loop. Agents can then read it too"
        said = f"`{one_line(run.command)}` needs what the sandbox hides: {', '.join(paths)}"
        super().__init__(f"{said}\n{excerpt(run.output, 1200)}".strip(), fix, file=loop_file)


def require_nothing_hidden(slot: Slot, commit: str, runs: Sequence[CheckRun], halt: Callable[[], bool]) -> None:
    """Raise LacksPaths if one of these runs failed for want of a path."""
    for run in runs:
        if paths := paths_lacked(slot, commit, run, halt):
            raise LacksPaths(run, [*slot.pool.loop.expose, *paths], slot.pool.loop.file)


def paths_lacked(slot: Slot, commit: str, run: CheckRun, halt: Callable[[], bool]) -> list[str]:
    """The fewest paths with which a failed check does as well as it does with all, as `expose` would name them."""
    pool = slot.pool
    if not pool.sandbox.kind or not remembered.is_red(run) or run.setup or run.exit_code == TIMED_OUT:
        return []
    own = pool.users_commit_under(commit)
    if not own or run.command in remembered.standing(pool, pool.repo.objects.tree_of(own)):
        return []
    with tempfile.TemporaryDirectory() as logs:
        try:
            found = _Search(slot, Checker(slot, Path(logs), halt), own, run).fewest()
        finally:
            slot.swap_files(own)
    root = pool.repo.root
    return [str(p.relative_to(root)) if p.is_relative_to(root) else pool.reach.home.shown(p) for p in found]


class _OutOfTrials(Exception):
    pass


class _Search:
    def __init__(self, slot: Slot, checker: Checker, commit: str, failed: CheckRun) -> None:
        self._slot, self._checker, self._commit, self._failed = slot, checker, commit, failed
        self._reach = slot.pool.reach
        self._found = self._reach.hidden_places()
        self._goal = self._faults_with(self._found)
        self._deadline = time.monotonic() + _MOST_SECONDS

    def fewest(self) -> list[Path]:
        # Once more with nothing, since a test may have failed by chance, or only on an agent's commit.
        if self._goal >= _faults(self._failed) or self._faults_with([]) <= self._goal:
            return []
        with suppress(_OutOfTrials):
            named = self._reach.hidden_paths_in(self._failed.output, self._slot.folder.parent)
            self._found = self._among([], named if named and self._is_enough(named) else self._found)
            for path in list(self._found):
                self._narrow(path, is_general=path in self._reach.hidden_places())
        return self._found

    def _narrow(self, folder: Path, *, is_general: bool) -> None:
        """Put what is needed of a folder in its place."""
        others, parts = [path for path in self._found if path != folder], self._reach.parts_of(folder)
        if parts and self._is_enough([*others, *parts]):
            needed = self._among(others, parts)
            if is_general or len(needed) <= _MOST_PARTS:
                self._found = [*others, *needed]
                for part in needed:
                    self._narrow(part, is_general=part.name in (".config", ".local", "share", "Library"))

    def _among(self, given: list[Path], paths: list[Path]) -> list[Path]:
        """Those of the paths that are needed beside the `given`. All of them together are enough."""
        if len(paths) == 1:
            return paths
        first, second = paths[: len(paths) // 2], paths[len(paths) // 2 :]
        for half in (first, second):
            if self._is_enough([*given, *half]):
                return self._among(given, half)
        needed = self._among([*given, *second], first)
        return [*needed, *self._among([*given, *needed], second)]

    def _is_enough(self, paths: list[Path]) -> bool:
        if len(self._checker.runs) > _MOST_TRIALS or time.monotonic() > self._deadline:
            raise _OutOfTrials
        return self._faults_with(paths) <= self._goal

    def _faults_with(self, paths: Sequence[Path]) -> float:
        with self._slot.exposing(paths):
            return _faults(self._checker.run(self._commit, [self._failed.command], Stage.BASE)[0])


def _faults(run: CheckRun) -> float:
    if not remembered.is_red(run):
        return 0
    return len(compare.failing(run.tests)) if run.tests and not compare.never_started(run.tests) else float("inf")
