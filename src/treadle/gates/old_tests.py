"""Gate: work must pass with the base's tests and harness too, and lose no test."""

import posixpath
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from treadle.gates.alone import files_naming, narrowed_to
from treadle.gates.candidate import Candidate
from treadle.gates.checks import fault
from treadle.gates.harness import TestPart, names_no_test
from treadle.gates.lost_tests import loss_of
from treadle.gates.rulings import Hold, Ruling
from treadle.gates.scripts import only_searches
from treadle.git.objects import Item
from treadle.git.repo import Repo
from treadle.model.attempt import CheckRun, Stage
from treadle.model.loop import Judge
from treadle.suites import compare
from treadle.test_source.syntax import is_code
from treadle.text import listed


def judge(candidate: Candidate) -> Ruling:
    """Work that a person has approved is tried too, so that its flags say what they accepted."""
    found, objection = candidate.found, OldTests(candidate).objection(_judge_of(candidate))
    if not objection:
        return None
    found.rejecting_tests, found.lost_tests = objection.rejecting_tests, objection.lost_tests
    found.expectations = objection.expectations
    if candidate.approved or objection.expectations:
        return None
    return Hold("tests_changed", objection.detail)


def _judge_of(candidate: Candidate) -> Judge:
    judge = candidate.order.judge_of_test_changes
    is_too_late = judge == "reviewer" and not candidate.is_left_to_reviewer("tests_changed")
    return "person" if candidate.approved or is_too_late else judge


class Complaint(NamedTuple):
    detail: str
    rejecting_tests: Sequence[str] = ()
    lost_tests: Sequence[str] = ()
    expectations: str = ""  # the tests' diff, where an agent may accept it


class OldTests:
    def __init__(self, candidate: Candidate) -> None:
        self._candidate, self._edits = candidate, candidate.edits
        changed = [part for part in candidate.parts if part.with_old != part.change.new]
        self._guarded = [part for part in changed if not candidate.order.is_exempt(part.path)]
        self._any_exempt = len(self._guarded) < len(changed)

    def objection(self, judge: Judge) -> Complaint | None:
        """Find what the base's tests have against the work, and whether this judge could accept it."""
        candidate, guarded = self._candidate, self._guarded
        again = [] if self._old_tests_pass_alone() else self._run_with_old(guarded)
        loss = loss_of(candidate, guarded, again if self._any_exempt else None)
        lost, failed = loss.names if loss else [], self._failed(again)
        runs = [run for run, _ in failed]
        if failed:
            paths, (first, problem) = listed([part.path for part in guarded]), failed[0]
            detail = f"it passes only with its own version of {paths}. With the base's, {first.explained(problem)}"
            kept_files = [part.path for part in guarded if part.change.new]
            unnamed = kept_files if not lost or self._also_changes(runs, lost) else []
            complaint = Complaint(detail, self._rejecting(runs, lost) or unnamed, lost)
        elif loss:
            complaint = Complaint(loss.detail, lost_tests=lost)
        else:
            return Complaint(detail) if (detail := self._passes_only_when_patched()) else None
        if harness := [part for part in guarded if not part.is_test]:
            if judge != "verifier" or harness == guarded or not self._runs_alike_with_old(harness):
                return complaint
            self._guarded = [part for part in guarded if part.is_test]
        if loss:
            is_acceptable = judge == "verifier" and self._only_deletes(lost, runs)
        else:
            suspects = self._suspects()
            if self._edits.only_extend({part.path for part in suspects}) and self._reject_old_source(suspects, runs):
                return None
            is_acceptable = judge != "person" and self._reject_old_source(suspects, runs, unloaded_too=True)
        return complaint._replace(expectations=self._diff()) if is_acceptable else complaint

    def _runs_alike_with_old(self, harness: Sequence[TestPart]) -> bool:
        """Whether the work's tests end just the same under the base's harness, whose change then hides nothing."""
        candidate = self._candidate
        commit = candidate.commit_of(candidate.tree, {part.path: part.with_old for part in harness})
        again = candidate.checker.run(commit, candidate.order.checks, Stage.BASE_TESTS)
        return [(run.exit_code, run.tests) for run in again] == [(run.exit_code, run.tests) for run in candidate.runs]

    def _diff(self) -> str:
        objects, tree = self._candidate.objects, self._candidate.tree
        old = objects.edit(tree, {part.path: part.with_old for part in self._guarded})
        return objects.diff(old, tree).decode(errors="replace")

    def _only_deletes(self, lost: Sequence[str], failed: Sequence[CheckRun]) -> bool:
        """Whether the lost tests are gone, not turned off, and no test that stays is merely loosened."""
        is_skipped = any(name in (run.tests or ()) for run in self._candidate.runs for name in lost)
        if is_skipped or self._edits.silenced({part.path for part in self._guarded}):
            return False
        if not self._also_changes(failed, lost):
            return True
        return self._reject_old_source(self._guarded, failed, unloaded_too=True, lost=lost)

    def _also_changes(self, failed: Sequence[CheckRun], lost: Sequence[str]) -> bool:
        """Whether the work changes an old test that stays.

        A deleted test that no longer loads can keep all the others from running. Then their text has to say.
        """
        is_named = all(
            run.tests and not any(map(compare.stands_for_a_file, compare.failing(run.tests))) for run in failed
        )
        if is_named:
            return bool(self._rejecting(failed, lost))
        return any(test.name in self._edits.old_names for _, test in self._edits.fresh)

    def _rejecting(self, failed: Sequence[CheckRun], lost: Sequence[str]) -> list[str]:
        """The old tests that these runs name as failing, and that the work still has."""
        own = {run.command: run.tests for run in self._candidate.runs}
        names = (name for run in failed for name in compare.worse(own.get(run.command), run.tests))
        return [name for name in names if name not in lost and not compare.stands_for_a_file(name)]

    def _passes_only_when_patched(self) -> str:
        """Say so if old tests pass only because a new file of tests patches what they test."""
        candidate, order = self._candidate, self._candidate.order
        new = {part.path for part in candidate.parts if not part.change.old and part.with_new == part.change.new}
        if not (paths := [path for path in self._edits.patching if path in new and not order.is_exempt(path)]):
            return ""
        commit = candidate.commit_of(candidate.tree, dict.fromkeys(paths))
        for run in candidate.checker.run(commit, order.loop.check, Stage.BASE_TESTS):
            before = candidate.before.get(run.command)
            broken = before and before.tests and before.tests.keys() & compare.worse(before.tests, run.tests)
            if broken or (before and before.passed and not (run.passed or run.tests or run.setup) and run.totals):
                return f"the old tests pass only beside {listed(paths)}, which patches something. {run.explained()}"
        return ""

    def _old_tests_pass_alone(self) -> bool:
        """Whether the changed files of tests pass alone as they were. If none bears on another, that is enough."""
        candidate, guarded, order = self._candidate, self._guarded, self._candidate.order
        paths, repo = [part.path for part in guarded], candidate.checker.slot.pool.repo
        stand_apart = all(part.is_test and part.change.new and is_code(part.path) for part in guarded)
        if not guarded or not stand_apart or self._any_exempt or self._edits.may_reach_other_files(set(paths)):
            return False
        commit = candidate.commit_of(candidate.tree, {part.path: part.with_old for part in guarded})
        narrow = partial(narrowed_to, repo.objects, commit)
        code = filter(is_code, self._edits.paths)
        has_helper = any(not any(narrow(command, [path]) for command in order.loop.check) for path in code)
        if has_helper or _are_imported(repo, commit, paths):
            return False
        cut = {command: narrow(command, paths) for command in order.loop.check}
        again = candidate.checker.run(
            commit, [cut.get(command) or command for command in order.checks], Stage.BASE_TESTS
        )
        return all(run.tests or run.totals for run in again if run.command in cut.values()) and not self._failed(again)

    def _run_with_old(self, parts: Sequence[TestPart]) -> list[CheckRun]:
        candidate, restored = self._candidate, {part.path: part.with_old for part in parts}
        new_files = [p.path for p in candidate.parts if p.is_test and not p.change.old and p.with_new == p.change.new]

        def run(edits: Mapping[str, Item | None]) -> list[CheckRun]:
            return candidate.checker.run(
                candidate.commit_of(candidate.tree, edits), candidate.order.checks, Stage.BASE_TESTS
            )

        again = run(restored) if parts else []
        if new_files and self._failed(again):  # a new test may need the new harness
            return run(dict.fromkeys(new_files) | restored)
        return again

    def _failed(self, again: Sequence[CheckRun]) -> list[tuple[CheckRun, str]]:
        tolerates, pairs = self._candidate.order.tolerates_red, zip(again, self._candidate.runs, strict=False)
        faults = ((run, fault(run, own, tolerant=tolerates(run.command))) for run, own in pairs)
        return [(run, problem) for run, problem in faults if problem and not self._asks_for_tests(run)]

    def _asks_for_tests(self, run: CheckRun) -> bool:
        """Whether this check is there to see tests written, so that it cannot pass with the base's."""
        before = self._candidate.before.get(run.command)
        if run.setup or not before or before.passed:
            return False
        searches = run.command in self._candidate.order.task.check and only_searches(run.command)
        return searches or (names_no_test(before) and names_no_test(run))

    def _suspects(self) -> list[TestPart]:
        """The files that the failure comes from: only the data, if the old tests' code passes with the new data."""
        code = [part for part in self._guarded if is_code(part.path)]
        data = [part for part in self._guarded if part not in code]
        worth_a_run = code and data and self._edits.only_extend({part.path for part in data})
        return data if worth_a_run and not self._failed(self._run_with_old(code)) else self._guarded

    def _reject_old_source(
        self,
        suspects: Sequence[TestPart],
        failed: Sequence[CheckRun],
        *,
        unloaded_too: bool = False,
        lost: Sequence[str] = (),
    ) -> bool:
        """Whether each old test that objects fails on the old source in its new form, so is not merely loosened."""
        candidate = self._candidate
        old_source = candidate.commit_of(candidate.order.base, {part.path: part.with_new for part in suspects})
        for run, own in ((run, own) for run in failed for own in candidate.runs if own.command == run.command):
            broken = [name for name in compare.worse(own.tests, run.tests) if name not in lost]
            if not broken and (len(suspects) > 1 or self._edits.fresh_count(suspects[0].path) > 1):
                return False  # with no names to go by, there must be just one test that it can be
            old = candidate.run_on(old_source, run.command)
            failing = compare.failing(old.tests)
            rewritten = set(map(compare.own_name, failing))
            unproved = [
                name
                for name in broken
                if name not in failing and (name in (own.tests or ()) or compare.own_name(name) not in rewritten)
            ]
            excused = unloaded_too and any(map(compare.stands_for_a_file, failing))
            if (old.passed and not failing) or (unproved and not excused):
                return False
        return not any(run.setup for run in failed)


def _are_imported(repo: Repo, commit: str, paths: Sequence[str]) -> bool:
    """Whether another test or the harness imports one of these. `cart.test.js` is imported as `cart.test`."""
    names = [posixpath.splitext(posixpath.basename(path))[0] for path in paths]
    return any(path not in paths and is_code(path) for path in files_naming(repo, commit, names))
