"""Gate: the task's checks, and then the loop's, pass on a clean checkout."""

import re

from treadle.gates.alone import fails_alone
from treadle.gates.candidate import Candidate
from treadle.gates.checks import fault, unrun_tests
from treadle.gates.lock_files import is_stray_rewrite
from treadle.gates.rulings import Refusal, Rewritten, Ruling
from treadle.gates.triage import FailureTriage
from treadle.model.attempt import CheckRun, Stage
from treadle.suites import compare, layouts
from treadle.text import listed
from treadle.workspace.setup import is_manifest


def judge(candidate: Candidate) -> Ruling:
    ruling = _Checks(candidate).ruling()
    if isinstance(ruling, Refusal) and _lacks_new_dependency(candidate, ruling):
        lead = "the work declares a dependency, and the loop has no `setup` to install it. Add one, and approve"
        return Refusal("setup", f"{lead}: {ruling.detail}", needs_person=True)
    return ruling


def _lacks_new_dependency(candidate: Candidate, refusal: Refusal) -> bool:
    if candidate.order.loop.setup or not any(is_manifest(change.path) for change in candidate.changes):
        return False
    return bool(re.search(layouts.NOT_INSTALLED, refusal.detail))


class _Checks:
    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        self._order = candidate.order
        self._checker = candidate.checker
        self._before = candidate.before
        self._runs = candidate.found.runs

    def ruling(self) -> Ruling:
        candidate = self._candidate
        if candidate.stage == Stage.CANDIDATE and (refusal := self._retry_failed_tests()):
            return refusal
        self._run_the_rest()
        return self._rewriting() or self._finish_running() or self._compare_with_base() or self._require_tests_ran()

    def _retry_failed_tests(self) -> Refusal | None:
        """Try first what failed in the last attempt, which may spare the suite."""
        order = self._order
        for command in order.loop.check:
            before = self._before.get(command)
            if not before:
                continue
            if run := fails_alone(order, self._checker, self._candidate.commit, before, order.briefing.failed_tests):
                return Refusal("check_failed", run.explained("has tests that still fail"), compare.failing(run.tests))
        return None

    def _run_the_rest(self) -> None:
        candidate, commands = self._candidate, self._order.checks[len(self._runs) :]
        self._runs += self._checker.run(candidate.commit, commands, candidate.stage, self._stops_later_checks)

    def _stops_later_checks(self, run: CheckRun) -> bool:
        return not run.passed and not (self._order.tolerates_red(run.command) and run.tests)

    def _rewriting(self) -> Ruling:
        """See whether the checks have changed files. What they did beyond the task's reach is not the task's."""
        candidate, objects = self._candidate, self._candidate.objects
        after = self._checker.slot.rewritten()
        if not after:
            return None
        own = {change.path for change in candidate.changes}
        rewrites = objects.changes(candidate.tree, after)
        rewrites = [rewrite for rewrite in rewrites if not is_stray_rewrite(objects, rewrite, candidate.changes)]
        edits = {path: new for path, _, new in rewrites if path in own or candidate.is_in_scope(path)}
        if not edits:
            return None
        if candidate.stage == Stage.REWRITTEN:
            paths = listed(list(edits))
            return Refusal("check_failed", f"the checks rewrite {paths} every time, so no tree can be checked")
        return Rewritten(objects.edit(candidate.tree, edits))

    def _finish_running(self) -> Refusal | None:
        """Where a check failed by bad luck, go on with those after it."""
        runs = self._runs
        self._before.update({run.command: run for run in self._candidate.more_before()})
        while runs and self._stops_later_checks(runs[-1]):
            failed = runs.pop()
            passed = self._rerun(failed)
            if isinstance(passed, Refusal):
                return passed
            if not failed.setup:
                runs.append(passed)
            self._run_the_rest()
            if failed.setup and runs and runs[-1].setup:
                return Refusal("check_failed", runs[-1].explained())
        return None

    def _compare_with_base(self) -> Refusal | None:
        """Judge each run by its tests' results, beside those on the base."""
        order = self._order
        if unknown := [c for c in order.checks if c not in self._before and "TREADLE_RESULT" not in c]:
            self._before.update({run.command: run for run in self._checker.run(order.base, unknown, Stage.BASE)})
        for at, run in enumerate(self._runs):
            if fault(run, self._before.get(run.command), tolerant=order.tolerates_red(run.command)):
                passed = self._rerun(run)
                if isinstance(passed, Refusal):
                    return passed
                self._runs[at] = passed
        return None

    def _rerun(self, failed: CheckRun) -> CheckRun | Refusal:
        """The run that counts in the place of a failed one, unless the work is to blame."""
        run, problem = FailureTriage(self._order, self._checker, self._before).rerun(self._candidate.commit, failed)
        if not problem:
            return self._checker.excuse(failed, run)
        before = self._before.get(run.command)
        broken = compare.worse(before.tests if before else None, run.tests)
        return Refusal("check_failed", run.explained(problem), broken)

    def _require_tests_ran(self) -> Refusal | None:
        problem = unrun_tests(self._runs, self._before, lambda: self._candidate.parts)
        return Refusal("check_failed", problem) if problem else None
