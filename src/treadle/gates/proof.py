"""Gate: a check or a test passes on the candidate, and fails on the old source.

The old source is the base, with the candidate's tests and harness laid over it.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from treadle.gates.alone import narrowed_to, stem_of
from treadle.gates.candidate import Candidate
from treadle.gates.harness import names_no_test
from treadle.gates.rulings import Hold, Refusal, Ruling
from treadle.gates.standing import standing_of
from treadle.model.attempt import CheckRun, Stage
from treadle.suites import compare
from treadle.text import listed, one_line

_MOST_NAMED = 10
_MOST_RERUNS = 4  # or as many as fit in this time, but one at least:
_SECONDS_OF_RERUNS = 5


def judge(candidate: Candidate) -> Ruling:
    order, found, result = candidate.order, candidate.found, candidate.checker.result
    if found.hold:  # it is judged once it is approved
        return None
    reason = one_line(result.untestable, 500) if result else ""
    prover = Prover(candidate, thorough=bool(order.prove) and not (reason or candidate.approved))
    standing = standing_of(
        order.prove,
        is_shown=bool(prover.witnesses) or prover.hidden_checks_fail(),
        changes_expectations=bool(found.expectations),
        approved=candidate.approved,
        has_reason=bool(reason),
        is_reviewed=candidate.is_left_to_reviewer("unproved"),
    )
    if standing.kind == "fail":
        return Refusal("unproved", f"nothing shows that the work is done: {prover.why_unproved()}")
    found.proof, found.witnesses = standing.proof, prover.witnesses
    if standing.is_excused:
        found.untestable = reason
    if standing.kind == "hold":
        return Hold("unproved", f"it passes, but no test shows that it works. The agent's reason: {reason}")
    return None


class Prover:
    def __init__(self, candidate: Candidate, *, thorough: bool) -> None:
        """`thorough`: where the changed tests alone show nothing, the whole suite is tried too."""
        self._candidate = candidate
        self._thorough = thorough
        self._laid = {part.path: part.with_new for part in candidate.parts if part.with_new != part.change.old}
        self._only_tests = all(c.path in self._laid and self._laid[c.path] == c.new for c in candidate.changes)

    @cached_property
    def witnesses(self) -> tuple[str, ...]:
        """The tests that prove the work, or the command where it names none."""
        if self._only_tests:
            return ()
        if unready := next((run for run in self._candidate.before.values() if run.setup), None):
            return (unready.command,)
        for old, new in (pair for pair in self._pairs() if _differ(*pair) and self._can_prove(pair[1])):
            fixed = compare.fixed(old.tests, new.tests) if new.tests else []
            if not self._is_an_idle_import(old, fixed) and not self._is_a_flake(old, fixed):
                return tuple(fixed[:_MOST_NAMED]) or (old.command,)
        return ()

    def _is_an_idle_import(self, old: CheckRun, fixed: Sequence[str]) -> bool:
        """A file that imports a new name cannot be loaded on the old source, whatever its tests say."""
        candidate = self._candidate
        if (
            old.stage != Stage.OLD_SOURCE
            or self._was_red(old.command)
            or not all(map(compare.stands_for_a_file, fixed))
        ):
            return False
        return bool(candidate.edits.idle_imports)

    def _is_a_flake(self, old: CheckRun, fixed: Sequence[str]) -> bool:
        """Where no new or changed test is seen to fail, the failure must come back every time."""
        candidate = self._candidate
        known = {name for run in candidate.before.values() for name in run.tests or ()}
        failures = "\n".join(fixed) or old.output
        is_new = any(test.name and test.name in failures for _, test in candidate.edits.fresh)
        if (
            old.stage != Stage.OLD_SOURCE
            or self._was_red(old.command)
            or is_new
            or (known and not known.issuperset(fixed))
        ):
            return False
        for _ in range(max(1, min(_MOST_RERUNS, int(_SECONDS_OF_RERUNS / max(old.seconds, 1))))):
            again = candidate.run_on(self._old_source, old.command)
            if set(fixed).isdisjoint(compare.failing(again.tests)) if fixed else again.passed:
                return True
        return False

    def _was_red(self, command: str) -> bool:
        """For a reason that none of the new tests can have given."""
        on_base = self._candidate.before.get(command)
        return bool(on_base and not on_base.passed and not self._lacked_its_test(on_base))

    def _can_prove(self, run: CheckRun) -> bool:
        """A check that an agent proposed proves nothing unless it runs tests."""
        order = self._candidate.order
        is_persons = run.command not in order.added_checks or run.command in (*order.task.check, *order.loop.check)
        return is_persons or bool(run.tests or run.totals)

    def hidden_checks_fail(self) -> bool:
        checker, commands = self._candidate.checker, self._candidate.order.hidden_checks
        return bool(commands) and not checker.run_hidden(self._old_source, commands, Stage.HIDDEN_ON_OLD_SOURCE)

    def why_unproved(self) -> str:
        edits = self._candidate.edits
        names = listed([test.name for _, test in edits.fresh if test.name] or edits.paths)
        if self._only_tests:
            return f"only tests or their harness changed, so they pass on the old source too: {names or 'all of them'}"
        if not names:
            return "no test was added or changed, and every check passes without the change"
        if edits.flaw:
            return f"these tests {edits.flaw}: {names}"
        if edits.idle_imports:
            return f"these tests import {listed(edits.idle_imports)}, and assert nothing about what it does: {names}"
        return f"these tests pass on the old source too, or no check runs them: {names}"

    @cached_property
    def _old_source(self) -> str:
        return self._candidate.commit_of(self._candidate.order.base, self._laid)

    def _pairs(self) -> Iterator[tuple[CheckRun, CheckRun]]:
        """Runs of one command on the old source and on the candidate, the cheapest first."""
        candidate = self._candidate
        known = [(candidate.before[run.command], run) for run in candidate.runs if run.command in candidate.before]
        if not self._laid:
            yield from known
            return
        red = [new for old, new in known if _differ(old, new) and not self._lacked_its_test(old)]
        whole = [] if candidate.edits.flaw else [run for run in candidate.runs if run not in red]
        for run in list(whole):
            if run.command not in candidate.order.task.check and (command := self._narrowed(run.command)):
                old = candidate.run_on(self._old_source, command)
                if not old.passed or compare.failing(old.tests):
                    # Run alone, a test may fail for other reasons, so it must pass alone too.
                    yield old, candidate.run_on(candidate.commit, command, Stage.CHANGED_TESTS)
                elif not self._thorough:
                    whole.remove(run)
        for run in sorted((*red, *whole), key=lambda run: run.command not in candidate.order.task.check):
            yield candidate.run_on(self._old_source, run.command), run

    def _lacked_its_test(self, on_base: CheckRun) -> bool:
        candidate = self._candidate
        new_files = (stem_of(part.path) for part in candidate.parts if not part.change.old)
        names = (*new_files, *(test.name for _, test in candidate.edits.fresh))
        return names_no_test(on_base) or any(name and name in on_base.command for name in names)

    def _narrowed(self, command: str) -> str | None:
        candidate = self._candidate
        paths = [path for path in candidate.edits.paths if path in self._laid]
        return narrowed_to(candidate.objects, candidate.tree, command, paths)


def _differ(old: CheckRun, new: CheckRun) -> bool:
    return (new.passed and not old.passed) or bool(new.tests and compare.fixed(old.tests, new.tests))
