"""Finding the tests or the check that pass on the candidate, and fail on the old source."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from treadle.gates.alone import narrowed_to, stem_of
from treadle.gates.candidate import Candidate
from treadle.gates.flaky import failing_among
from treadle.gates.harness import names_no_test
from treadle.gates.old_source import OldSource
from treadle.model.attempt import CheckRun, ProofRule, Stage
from treadle.suites import compare, layouts, totals
from treadle.suites.narrow import only_lints
from treadle.text import MAX_FILE_BYTES, listed, tail_of

_MOST_NAMED = 10
_MOST_RERUNS = 4  # or as many as fit in this time, but one at least:
_SECONDS_OF_RERUNS = 5


class Evidence(NamedTuple):
    witnesses: tuple[str, ...]  # the tests that prove the work, or the command where it names none
    rule: ProofRule | None = None  # None for a check that failed on the base itself
    run: CheckRun | None = None  # on the candidate


class Prover:
    def __init__(self, candidate: Candidate, *, thorough: bool) -> None:
        """`thorough`: where the changed tests alone show nothing, the whole suite is tried too."""
        self._candidate = candidate
        self._thorough = thorough
        self._old = OldSource(candidate)
        laid = self._old.laid
        self._only_tests = all(change.path in laid and laid[change.path] == change.new for change in candidate.changes)
        self._passed_on_stubs = False  # the changed tests were seen to
        self._flaw = ""  # why tests that failed on the old source did not count

    @cached_property
    def evidence(self) -> Evidence | None:
        if self._only_tests:
            return None
        if unready := next((run for run in self._candidate.before.values() if run.setup), None):
            return Evidence((unready.command,))
        return next(filter(None, self._tries()), None)

    def hidden_checks_fail(self) -> bool:
        """Whether they fail on the old source, for more than a missing name or the look of a stub."""
        checker, commands = self._candidate.checker, self._candidate.order.hidden_checks
        commits = dict.fromkeys((self._old.stubbed, self._old.plain)) if commands else {}
        return bool(commits) and not any(checker.run_hidden(c, commands, Stage.HIDDEN_ON_OLD_SOURCE) for c in commits)

    def why_unproved(self) -> str:
        edits = self._candidate.edits
        names = listed([test.name for _, test in edits.fresh if test.name] or edits.paths)
        if self._only_tests:
            return f"only tests or their harness changed, so they pass on the old source too: {names or 'all of them'}"
        if not names:
            return "no test was added or changed, and every check passes without the change"
        if flaw := edits.flaw or self._flaw:
            return f"these tests {flaw}: {names}"
        if self._old.has_stubs:
            empty = "where all that the work adds is there but empty"
            return f"these tests pass on the old source too, {empty}, or no check runs them: {names}"
        return f"these tests pass on the old source too, or no check runs them: {names}"

    def _tries(self) -> Iterator[Evidence | None]:
        """What each command shows, the cheapest first."""
        candidate, order = self._candidate, self._candidate.order
        known = [(candidate.before[run.command], run) for run in candidate.runs if run.command in candidate.before]
        if not self._old.laid:
            yield from (self._evidence_of(old, new) for old, new in known)
            return
        red = [new for old, new in known if _differ(old, new) and not self._lacked_its_test(old)]
        whole = [] if candidate.edits.flaw else [run for run in candidate.runs if run not in red]
        if any(map(_runs_tests, whole)) and not any(".test-d." in path for path in candidate.edits.paths):
            # That a linter or a migration's check objects to the old source says nothing of what the code does.
            whole = [run for run in whole if run.command in order.task.check or not only_lints(run.command)]
        for run in list(whole):
            if run.command not in order.task.check and (command := self._narrowed(run.command)):
                old = candidate.run_on(self._old.stubbed, command)
                yield self._judged(old, None)
                if _is_green(old) and not self._thorough:
                    whole.remove(run)
        for run in sorted((*red, *whole), key=lambda run: (run.command not in order.task.check, not _runs_tests(run))):
            if run in red:  # it failed before the work, and so for no stub
                yield self._evidence_of(candidate.run_on(self._old.plain, run.command), run)
            else:
                yield self._judged(candidate.run_on(self._old.stubbed, run.command), run)

    def _judged(self, old: CheckRun, new: CheckRun | None) -> Evidence | None:
        """What the latest run, on the stubs, shows. `new` is None where it is of the changed tests alone."""
        candidate = self._candidate
        if _is_green(old):
            self._passed_on_stubs |= self._old.has_stubs and self._ran_fresh_tests(old)
            return None
        output = self._latest_output()
        misses_a_name = bool(re.search(layouts.MISSING_NAME, output, re.MULTILINE))
        failed_in_a_test = not misses_a_name and self._failed_in_a_test(old, is_narrowed=new is None)
        if not compare.failing(old.tests) and (old.tests or totals.count_no_failure(output)):
            self._passed_on_stubs |= self._old.has_stubs and self._ran_fresh_tests(old)
        if self._passed_on_stubs and not (misses_a_name or failed_in_a_test):
            return None  # something else, such as a linter, objects to the stubs
        if any(sign in output for sign in layouts.NOT_ITERABLE) and self._passes_on_empty_lists(old.command):
            self._passed_on_stubs = True
            return None
        # Run alone, a test may fail for other reasons, so it must pass alone too.
        new = new or candidate.run_on(candidate.commit, old.command, Stage.CHANGED_TESTS)
        if failed_in_a_test and self._old.has_every_name:
            return self._steady(self._old.stubbed, old, new, "stubs")
        return self._without_stubs(old, new) if _differ(old, new) else None

    def _passes_on_empty_lists(self, command: str) -> bool:
        """A test that only loops over a result crashes on a stub that returns nothing, and yet expects nothing."""
        commit = OldSource(self._candidate, returns_lists=True).stubbed
        return self._old.has_stubs and _is_green(self._candidate.run_on(commit, command))

    def _without_stubs(self, old: CheckRun, new: CheckRun) -> Evidence | None:
        """Judge by the text of the tests, since any that uses a missing name fails, whatever it says."""
        candidate = self._candidate
        if flaw := candidate.edits.flaw_without_stubs:
            self._flaw = flaw
            return None
        if self._old.has_stubs:  # they may be what broke it
            old = candidate.run_on(self._old.plain, old.command)
        is_unloaded = all(map(compare.stands_for_a_file, _fixed(old, new)))
        if _differ(old, new) and is_unloaded and (idle := candidate.edits.idle_imports(self._old.new_names)):
            self._flaw = f"import {listed(idle)}, and assert nothing about what it does"
            return None
        return self._steady(self._old.plain, old, new, "text")

    def _steady(self, commit: str, old: CheckRun, new: CheckRun, rule: ProofRule) -> Evidence | None:
        evidence = self._evidence_of(old, new, rule)
        return evidence if evidence and not self._is_a_flake(commit, old, _fixed(old, new)) else None

    def _evidence_of(self, old: CheckRun, new: CheckRun, rule: ProofRule | None = None) -> Evidence | None:
        if not (_differ(old, new) and self._can_prove(new)):
            return None
        fixed = _fixed(old, new)
        flawed = self._candidate.edits.flawed_names if rule else set()
        sound = [name for name in fixed if compare.own_name(name).rpartition(" > ")[2] not in flawed]
        if fixed and not sound:
            self._flaw = "fail on the old source only where they are turned off, or read the source as text"
            return None
        return Evidence(tuple(sound[:_MOST_NAMED]) or (old.command,), rule, new)

    def _failed_in_a_test(self, old: CheckRun, *, is_narrowed: bool) -> bool:
        """Whether a test ran and failed. A check also fails when a file cannot be loaded, or a linter objects."""
        if old.tests:
            return not all(map(compare.stands_for_a_file, compare.failing(old.tests)))
        if is_narrowed or not self._old.has_stubs:
            return bool(old.output.strip())  # a silent check may have missed a name
        return bool(failing_among(self._fresh_names, old))

    def _ran_fresh_tests(self, run: CheckRun) -> bool:
        """With no results to go by, it is enough that some runner ran."""
        if not run.tests:
            return bool(run.totals)
        names = "\n".join(run.tests)
        return any(name in names for name in self._fresh_names)

    def _latest_output(self) -> str:
        """All that the latest run printed and reported, of which its `output` is an excerpt."""
        checker = self._candidate.checker
        files = (file for file in (checker.latest_log, checker.slot.junit_file) if file and file.is_file())
        return "\n".join(tail_of(file, MAX_FILE_BYTES) for file in files)

    def _is_a_flake(self, commit: str, old: CheckRun, fixed: Sequence[str]) -> bool:
        """Where no new or changed test is seen to fail, the failure must come back every time."""
        candidate = self._candidate
        known = {name for run in candidate.before.values() for name in run.tests or ()}
        failures = "\n".join(fixed) or old.output
        if any(name in failures for name in self._fresh_names) or (known and not known.issuperset(fixed)):
            return False
        for _ in range(max(1, min(_MOST_RERUNS, int(_SECONDS_OF_RERUNS / max(old.seconds, 1))))):
            again = candidate.run_on(commit, old.command)
            if set(fixed).isdisjoint(compare.failing(again.tests)) if fixed else again.passed:
                return True
        return False

    def _can_prove(self, run: CheckRun) -> bool:
        """A check that an agent proposed proves nothing unless it runs tests."""
        order = self._candidate.order
        is_persons = run.command not in order.added_checks or run.command in (*order.task.check, *order.loop.check)
        return is_persons or _runs_tests(run)

    @cached_property
    def _fresh_names(self) -> list[str]:
        return [test.name for _, test in self._candidate.edits.fresh if test.name]

    def _lacked_its_test(self, on_base: CheckRun) -> bool:
        new_files = (stem_of(part.path) for part in self._candidate.parts if not part.change.old)
        names = (*new_files, *self._fresh_names)
        return names_no_test(on_base) or any(name and name in on_base.command for name in names)

    def _narrowed(self, command: str) -> str | None:
        candidate = self._candidate
        paths = [path for path in candidate.edits.paths if path in self._old.laid]
        return narrowed_to(candidate.objects, candidate.tree, command, paths)


def _differ(old: CheckRun, new: CheckRun) -> bool:
    return (new.passed and not old.passed) or bool(_fixed(old, new))


def _fixed(old: CheckRun, new: CheckRun) -> list[str]:
    return compare.fixed(old.tests, new.tests) if new.tests else []


def _is_green(run: CheckRun) -> bool:
    return run.passed and not compare.failing(run.tests)


def _runs_tests(run: CheckRun) -> bool:
    return bool(run.tests or run.totals)
