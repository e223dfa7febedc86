"""The gates in their order, on one candidate."""

from collections.abc import Callable, Sequence

from treadle import patterns
from treadle.gates import harness, junit, layouts
from treadle.gates.checks import Checker, explained, fault, first_fault
from treadle.gates.ticks import ticked
from treadle.git.objects import Change
from treadle.model.attempt import CheckRun, Order, Result, Snapshot, Verdict, VerdictKind
from treadle.model.task import Proof, Reason
from treadle.sources import open_source
from treadle.text import listed
from treadle.workspace.slot import Slot


def verify(
    order: Order,
    snapshot: Snapshot | None,
    result: Result | None,
    slot: Slot,
    halt: Callable[[], bool],
    *,
    approved: bool = False,
    before: Callable[[], Sequence[CheckRun]] = tuple,
) -> Verdict:
    """Judge a change to `order.base`, or with no snapshot an answer. What a person `approved` is not held again.

    `before` gives more evidence on the base. It may block, so it is asked once, after the candidate's checks have run.
    """
    checker = Checker(slot, slot.site.attempt_folder(order.id), halt, order.task.id, result)
    gates = _Gates(order, checker, approved, before)
    if snapshot is None:
        return gates.answer()
    if snapshot.changed or snapshot.forbidden:
        return gates.change(snapshot)
    return gates.no_change()


class _Refused(Exception):
    def __init__(self, reason: Reason, detail: str) -> None:
        self.reason = reason
        self.detail = detail


class _Gates:
    def __init__(
        self, order: Order, checker: Checker, approved: bool, before: Callable[[], Sequence[CheckRun]]
    ) -> None:
        site = checker.slot.site
        self._order = order
        self._checker = checker
        self._approved = approved
        self._objects = site.repo.objects
        self._source = open_source(site.repo.root, order.loop)
        self._before = {run.command: run for run in order.before}
        self._more_before = before
        self._in_scope = patterns.matcher(order.scope) if order.scope else lambda path: True

    def answer(self) -> Verdict:
        if problem := self._fault_on_base("result"):
            return self._verdict("fail", "check_failed", problem)
        return self._verdict("pass", proof="held" if self._order.checks else "judged")

    def no_change(self) -> Verdict:
        if problem := self._fault_on_base("unchanged"):
            return self._verdict("fail", "no_change", f"nothing was changed, and {problem}")
        return self._verdict("unchanged", "no_change", "nothing was changed, and every check passes as it is")

    def change(self, snapshot: Snapshot) -> Verdict:
        order, tree = self._order, snapshot.tree
        if order.tick:
            tree = ticked(self._objects, self._source, tree, order.task.file, [order.task.id])
        try:
            changes = self._admit(tree, snapshot.forbidden)
            runs = self._check(tree, "candidate")
            if rewritten := self._rewritten(tree, changes):
                tree, changes = rewritten, self._admit(rewritten, ())
                runs = self._check(tree, "rewritten")
                if again := self._rewritten(tree, changes):
                    paths = listed([change.path for change in self._objects.changes(tree, again)])
                    raise _Refused("check_failed", f"the checks rewrite {paths} every time, so no tree can be checked")
            self._require_green(runs)
        except _Refused as refused:
            return self._verdict("fail", refused.reason, refused.detail)
        held = None if self._approved else self._tests_changed(tree, changes, runs) or self._protected(changes)
        reason, detail = held or (None, "")
        return self._verdict("hold" if held else "pass", reason, detail, tree, self._proof(runs))

    def _admit(self, tree: str, forbidden: Sequence[str]) -> list[Change]:
        """Gates 2 and 3."""
        order, limit = self._order, self._order.loop.limits.diff_lines
        everything = self._objects.changes(order.base, tree)
        changes = [change for change in everything if not self._source.owns(change.path)]
        if outside := [change.path for change in changes if not self._in_scope(change.path)]:
            raise _Refused("out_of_scope", f"changed outside the scope ({listed(order.scope)}): {listed(outside)}")
        if limit:
            ticks = {change.path: change.old for change in everything if self._source.owns(change.path)}
            lines = self._objects.lines_changed(order.base, self._objects.edit(tree, ticks))
            if lines > limit:
                raise _Refused("too_large", f"the change has {lines:,} lines, and `limits.diff_lines` is {limit:,}")
        ours = [change.path for change in changes if change.path.lower().partition("/")[0] == ".treadle"]
        displaced = [change.path for change in everything if self._source.owns(change.path) and not change.new]
        if displaced:
            raise _Refused("protected", f"no task may put something else in the place of {listed(displaced)}")
        if barred := [*ours, *forbidden]:
            rule = "no task may change .treadle/, edit a submodule, or leave a nested repository or an unreadable file"
            raise _Refused("protected", f"{rule}: {listed(barred)}")
        if not changes:
            raise _Refused("no_change", "nothing is left of the change once the checks have rewritten it")
        return changes

    def _check(self, tree: str, stage: str) -> list[CheckRun]:
        commit = self._objects.scratch_commit(tree, self._order.base)
        return self._checker.run(commit, self._order.checks, stage, self._hopeless)

    def _hopeless(self, run: CheckRun) -> bool:
        return not run.passed and not (self._tolerant(run) and run.tests)

    def _tolerant(self, run: CheckRun) -> bool:
        return self._order.loop.allow_red and run.command not in self._order.task.check

    def _rewritten(self, tree: str, changes: Sequence[Change]) -> str | None:
        """The tree as the checks left it. What they did to files beyond the task's reach is not the task's."""
        after = self._checker.slot.rewritten()
        if not after:
            return None
        own = {change.path for change in changes}
        edits = {c.path: c.new for c in self._objects.changes(tree, after) if c.path in own or self._in_scope(c.path)}
        return self._objects.edit(tree, edits) if edits else None

    def _require_green(self, runs: Sequence[CheckRun]) -> None:
        """Gate 4. The base is consulted only for work that may yet pass."""
        self._before |= {run.command: run for run in self._more_before()}
        if not any(map(self._hopeless, runs)):
            unknown = [c for c in self._order.checks if c not in self._before and "TREADLE_RESULT" not in c]
            if unknown:
                self._before |= {run.command: run for run in self._checker.run(self._order.base, unknown, "base")}
        for run in runs:
            if problem := fault(run, self._before.get(run.command), tolerant=self._tolerant(run)):
                raise _Refused("check_failed", explained(run, problem))

    def _tests_changed(
        self, tree: str, changes: Sequence[Change], runs: Sequence[CheckRun]
    ) -> tuple[Reason, str] | None:
        """Gate 5."""
        touched = harness.touched(self._objects, self._order, changes)
        again: list[CheckRun] = []
        if touched.restored:
            again, problem = self._with_old_tests(self._objects.edit(tree, touched.restored), runs)
            if problem and touched.new_tests:  # a new test may need the new harness
                without = touched.restored | dict.fromkeys(touched.new_tests)
                again, problem = self._with_old_tests(self._objects.edit(tree, without), runs)
            if problem:
                paths = listed(list(touched.restored))
                return "tests_changed", f"it passes only with its own version of {paths}. With the base's, {problem}"
        lost = [name for run in runs if (b := self._before.get(run.command)) for name in junit.lost(b.tests, run.tests)]
        if touched.any_exempt:  # then only those count that come back with the base's files
            lost = [name for name in lost if any((run.tests or {}).get(name, "skipped") != "skipped" for run in again)]
        if lost:
            return "tests_changed", f"these tests vanished or are skipped now: {listed(list(dict.fromkeys(lost)))}"
        if not any(run.tests for run in runs) and (
            paths_lost := harness.silenced(self._objects, changes, touched.restored)
        ):
            return "tests_changed", f"it deletes or turns off tests in {listed(paths_lost)}"
        return None

    def _with_old_tests(self, tree: str, runs: Sequence[CheckRun]) -> tuple[list[CheckRun], str]:
        commit = self._objects.scratch_commit(tree, self._order.base)
        again = self._checker.run(commit, self._order.checks, "base-tests")
        for run, own in zip(again, runs, strict=False):
            if not self._asks_for_tests(run) and (problem := fault(run, own, tolerant=self._tolerant(run))):
                return again, explained(run, problem)
        return again, ""

    def _asks_for_tests(self, run: CheckRun) -> bool:
        """Whether this check is there to see tests written, so that it cannot pass with the base's."""
        before = self._before.get(run.command)
        if run.setup or not before or before.passed:
            return False
        searches = run.command in self._order.task.check and harness.only_searches(run.command)
        return searches or (harness.names_no_test(before) and harness.names_no_test(run))

    def _protected(self, changes: Sequence[Change]) -> tuple[Reason, str] | None:
        """Gate 6."""
        guarded, exempt = (
            patterns.matcher((*layouts.SETTINGS, *self._order.loop.protect)),
            harness.exemption(self._order),
        )
        paths = [change.path for change in changes if guarded(change.path) and not exempt(change.path)]
        return ("protected", f"it passes, but changes protected files: {listed(paths)}") if paths else None

    def _proof(self, runs: Sequence[CheckRun]) -> Proof:
        if any(run.setup for run in self._before.values()):
            return "proved"
        pairs = [(self._before[run.command], run) for run in runs if run.command in self._before]
        mended = any((run.passed and not was.passed) or junit.mended(was.tests, run.tests) for was, run in pairs)
        return "proved" if mended else "held"

    def _fault_on_base(self, stage: str) -> str:
        order = self._order
        runs = self._checker.run(order.base, order.checks, stage, lambda run: not run.passed) if order.checks else []
        return first_fault(runs, (*order.before, *self._more_before()), tolerant=False)

    def _verdict(
        self,
        kind: VerdictKind,
        reason: Reason | None = None,
        detail: str = "",
        tree: str = "",
        proof: Proof | None = None,
    ) -> Verdict:
        return Verdict(kind, reason, detail, tuple(self._checker.runs), self._order.base, tree, proof)
