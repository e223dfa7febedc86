"""Judging the verifier's objections, by running each one's test on the work and on the base."""

import posixpath
from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec.structs import replace

from treadle.attempt.objections import LARGEST_TEST, MOST_OBJECTIONS, fault_of_path
from treadle.gates import flaky, unfit
from treadle.gates.alone import narrowed_to
from treadle.gates.candidate import PATIENCE
from treadle.gates.checks import Checker
from treadle.git.objects import Change, Item
from treadle.model.attempt import CheckRun, Order, Stage, Verdict, Work
from treadle.model.loop import as_written
from treadle.model.quotes import stands_in
from treadle.model.verification import Objection, TriedObjection
from treadle.suites import compare
from treadle.suites.narrow import only_lints, only_runs_tests
from treadle.test_source.stubs.change import words_in
from treadle.test_source.syntax import is_code
from treadle.test_source.tests import TestFile
from treadle.text import excerpt, one_line
from treadle.workspace.slot import Slot

_RUNS, _RUNS_WITH_CHANCE = 3, 10  # or as many as fit in this time, but two at least:
_SECONDS_OF_RUNS = 20
_MOST_NAMED = 20


def try_objections(order: Order, work: Work, slot: Slot, halt: Callable[[], bool]) -> Verdict:
    assert work.result and work.snapshot
    objects = slot.pool.repo.objects
    checker = Checker(slot, slot.pool.attempt_folder(order.id), halt, order.task.id, base=order.base)
    tried = []
    for number, (path, objection) in enumerate(_by_file(work.result.objections).items()):
        if number >= MOST_OBJECTIONS:
            tried.append(_dismissed(objection, f"was not run, since only {MOST_OBJECTIONS} are"))
        elif fault := fault_of_path(objects, order, path):
            tried.append(_dismissed(objection, fault))
        elif item := objects.item(work.snapshot.tree, path):
            tried.append(_Trial(order, checker, objection, item).outcome())
        else:
            tried.append(_dismissed(objection, f"is missing, is a link, or has more than {LARGEST_TEST:,} bytes"))
    return Verdict("pass", checks=checker.runs, base=order.base, objections=tuple(tried[: 2 * MOST_OBJECTIONS]))


def _by_file(objections: Sequence[Objection]) -> dict[str, Objection]:
    """A file stands or falls as a whole, so objections that share one are taken together."""
    joined: dict[str, Objection] = {}
    for one in objections:
        if first := joined.get(one.test):
            one = Objection(one.test, f"{first.message} {one.message}", first.asked_by or one.asked_by)
        joined[one.test] = one
    return joined


def _dismissed(objection: Objection, why: str) -> TriedObjection:
    return TriedObjection(one_line(objection.test), one_line(objection.message, 1000), why)


class _Trial:
    def __init__(self, order: Order, checker: Checker, objection: Objection, item: Item) -> None:
        self._order, self._checker, self._objection, self._item = order, checker, objection, item
        self._objects = checker.slot.pool.repo.objects
        self._content = self._objects.read(item)
        self._on_work, self._on_base = (
            self._objects.scratch_commit(self._objects.edit(commit, {objection.test: item}), order.base)
            for commit in (order.start, order.base)
        )

    def outcome(self) -> TriedObjection:
        objection, standing = self._objection, None
        if fault := self._fault_of_file():
            return _dismissed(objection, fault)
        # Every check counts: the worker could not mend a file that only a linter objects to.
        for check in sorted(self._order.checks, key=only_lints):
            run = self._run(self._on_work, self._command_for(check))
            if self._fails(run, check):
                tried = self._judged(run, check)
                if not tried.stands:
                    return tried
                standing = standing or tried
        return standing or _dismissed(objection, "passes on the work, or no check runs it")

    def _fault_of_file(self) -> str:
        path, pool = self._objection.test, self._checker.slot.pool
        if self._parsed and self._has_syntax_error and not self._parsed.tests:
            return "cannot be parsed"
        unfitness = unfit.faults_in(pool, self._order, [Change(path, None, self._item)], approved=False)
        return unfitness.removeprefix(path).strip()

    def _judged(self, run: CheckRun, check: str) -> TriedObjection:
        """Say what one check's failure on the work amounts to."""
        objection, failing = self._objection, self._newly_failing(run, check)
        if not self._always_fails(run, check):
            return _dismissed(objection, "fails only now and then")
        is_regression = self._passes_on_base(run.command, failing)
        if not is_regression and not (self._failed_in_a_test(run, failing) or self._misses_what_is_asked_for(run)):
            return _dismissed(objection, f"makes `{one_line(as_written(check), 80)}` fail before any test in it does")
        if not is_regression and not stands_in(objection.asked_by, self._order.all_that_is_asked):
            return _dismissed(objection, "fails on the base too, and quotes no words of the task")
        return replace(
            _dismissed(objection, ""),
            asked_by="" if is_regression else one_line(objection.asked_by, 500),
            blob=self._item.oid,
            mode=self._item.mode,
            command=run.command,
            failing=tuple(name for name in failing if not compare.stands_for_a_file(name))[:_MOST_NAMED],
            output=excerpt(run.output, 2000),
        )

    def _command_for(self, check: str) -> str:
        narrowed = only_runs_tests(check) and narrowed_to(self._objects, self._on_work, check, [self._objection.test])
        return narrowed or check

    def _run(self, commit: str, command: str) -> CheckRun:
        """Run on a clean checkout. A test that shows an endless loop never ends, so it gets a time of its own."""
        usual = max((run.seconds for run in self._order.briefing.evidence), default=0)
        self._checker.run_afresh(commit, (), Stage.OBJECTION)
        stage = Stage.OBJECTION if commit == self._on_work else Stage.OBJECTION_ON_BASE
        return self._checker.run_with_dependencies_of(
            commit, command, stage, set_up_for=commit, seconds=round(PATIENCE + 10 * usual)
        )

    def _without_the_test(self, check: str) -> CheckRun | None:
        return next((run for run in self._order.briefing.evidence if run.command == check), None)

    def _newly_failing(self, run: CheckRun, check: str) -> list[str]:
        """An old test that fails beside the new one shows nothing about the work."""
        known = self._without_the_test(check)
        return [name for name in compare.failing(run.tests) if name not in ((known and known.tests) or ())]

    def _fails(self, run: CheckRun, check: str) -> bool:
        known = self._without_the_test(check)
        was_red = known is not None and not known.passed and run.command == check
        return bool(self._newly_failing(run, check)) or not (run.passed or was_red)

    def _always_fails(self, first: CheckRun, check: str) -> bool:
        most = _RUNS_WITH_CHANCE if flaky.draws_on_chance(self._content.decode(errors="replace")) else _RUNS
        times = max(2, min(most, int(_SECONDS_OF_RUNS / max(first.seconds, 0.1))))
        failing = self._newly_failing(first, check)
        again = (self._run(self._on_work, first.command) for _ in range(times - 1))
        return all(self._fails(run, check) and self._newly_failing(run, check) == failing for run in again)

    def _passes_on_base(self, command: str, failing: Sequence[str]) -> bool:
        """A test that is skipped there has not passed."""
        run = self._run(self._on_base, command)
        if named := [name for name in failing if not compare.stands_for_a_file(name)]:
            return all((run.tests or {}).get(name) == "passed" for name in named)
        return run.passed and not compare.failing(run.tests)

    def _failed_in_a_test(self, run: CheckRun, failing: Sequence[str]) -> bool:
        """Whether one of the file's tests ran and failed. Where none can be told by name, the exit code must do."""
        if run.tests:
            return not all(map(compare.stands_for_a_file, failing))
        names = [test.name for test in self._parsed.tests if test.name] if self._parsed else []
        if names:
            return bool(flaky.failing_among(names, run))
        return not (only_lints(run.command) or self._has_syntax_error)

    def _misses_what_is_asked_for(self, run: CheckRun) -> bool:
        """Whether the file cannot be loaded for a name that the task has, and that the project's code lacks."""
        if not self._parsed or self._has_syntax_error:
            return False
        source = self._parsed.source
        used = {source.text(node) for kind in ("name", "member") for node in source.all(kind)}
        names = used & words_in(self._order.all_that_is_asked) & words_in(run.output)
        search = ("grep", "-ohwIF", *(f"-e{name}" for name in names), self._order.start, "--")
        code = f"*{posixpath.splitext(self._objection.test)[1]}"
        found = self._checker.slot.pool.repo.git.maybe(*search, code) if names else ""
        return bool(names - set((found or "").split()))

    @property
    def _has_syntax_error(self) -> bool:
        return bool(self._parsed and self._parsed.source.root.has_error)

    @cached_property
    def _parsed(self) -> TestFile | None:
        return TestFile(self._objection.test, self._content) if is_code(self._objection.test) else None
