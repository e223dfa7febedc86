"""The gates in their order, on one candidate."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from treadle import patterns
from treadle.gates import remembered, unfit
from treadle.gates.alone import fails_alone
from treadle.gates.candidate import Candidate
from treadle.gates.checks import HIDDEN_FAILED, Checker, ended_early, fault, first_fault
from treadle.gates.flaky import find_flaky_new_test
from treadle.gates.harness import test_parts
from treadle.gates.old_tests import Objection, OldTests
from treadle.gates.parts import changed_final_check_files
from treadle.gates.proof import Prover
from treadle.gates.protected import protected_among
from treadle.gates.triage import FailureTriage
from treadle.git.objects import Change
from treadle.model.attempt import CheckRun, Order, Result, Snapshot, Verdict, VerdictKind
from treadle.model.task import Reason
from treadle.sources import open_source
from treadle.sources.ticks import ticked
from treadle.suites import compare, layouts
from treadle.text import listed, one_line
from treadle.workspace.setup import is_manifest
from treadle.workspace.slot import Slot

_MOST_FAILED = 200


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
    checker = Checker(slot, slot.pool.attempt_folder(order.id), halt, order.task.id, result)
    checker.base = order.base
    gates = _Gates(order, checker, halt, approved, before)
    if snapshot is None:
        return gates.answer()
    if not (snapshot.changed or snapshot.forbidden):
        return gates.no_change()
    circumstances = slot.pool.machine.before(order.checks)
    verdict = gates.change(snapshot)
    if verdict.tree and verdict.tree not in checker.known:  # a verdict that was recalled grows no younger
        remembered.remember(slot.pool, verdict.tree, checker.seen, slot.circumstances(circumstances), _asker(order))
    return verdict


def _asker(order: Order) -> str:
    """Checks may read the task and the agent's result, and hooks the commit below."""
    return f"{order.id} {order.base}"


class _Refused(Exception):
    def __init__(self, reason: Reason, detail: str, tests: Sequence[str] = ()) -> None:
        self.reason = reason
        self.detail = detail
        self.tests = tuple(tests[:_MOST_FAILED])


class _Gates:
    def __init__(
        self,
        order: Order,
        checker: Checker,
        halt: Callable[[], bool],
        approved: bool,
        before: Callable[[], Sequence[CheckRun]],
    ) -> None:
        pool = checker.slot.pool
        self._order = order
        self._checker = checker
        self._approved = approved
        self._objects = pool.repo.objects
        self._source = open_source(pool.repo.root, order.loop)
        self._before = {run.command: run for run in order.before}
        self._more_before = before
        self._triage = FailureTriage(order, checker, self._before, halt)
        self._in_scope = patterns.matcher(order.scope) if order.scope else lambda path: True

    def answer(self) -> Verdict:
        if problem := self._fault_on_base("result"):
            return self._verdict("fail", "check_failed", problem)
        if not self._checker.run_hidden(self._order.base, self._order.hidden_checks):
            return self._verdict("fail", "hidden_failed", HIDDEN_FAILED)
        return replace(self._verdict("pass"), proof="held" if self._order.checks else "judged")

    def no_change(self) -> Verdict:
        tree = self._objects.tree_of(self._order.base)
        self._checker.known[tree] = dict(remembered.standing(self._checker.slot.pool, tree))
        problem = self._fault_on_base("unchanged")
        if problem and (last := self._checker.runs[-1]).command in self._order.loop.standing_checks:
            self._triage.require_sound_base(last)
            problem = self._fault_on_base("unchanged")
        if problem:
            return self._verdict("fail", "no_change", f"nothing was changed, and {problem}")
        if not self._checker.run_hidden(self._order.base, self._order.hidden_checks):
            return self._verdict("fail", "hidden_failed", f"nothing was changed, and {HIDDEN_FAILED}")
        return self._verdict("unchanged", "no_change", "nothing was changed, and every check passes as it is")

    def change(self, snapshot: Snapshot) -> Verdict:
        order, tree = self._order, snapshot.tree
        if order.tick:
            tree = ticked(self._objects, self._source, tree, order.task.file, [order.task.id])
        try:
            changes = self._admit(tree, snapshot.forbidden)
            self._require_none_ignored(snapshot.ignored)
            commit, runs = self._check(tree, "candidate")
            if rewritten := self._rewritten(tree, changes):
                self._checker.seen.pop(tree, None)  # its checks would not rewrite it if they were recalled
                tree, changes = rewritten, self._admit(rewritten, ())
                commit, runs = self._check(tree, "rewritten")
                if again := self._rewritten(tree, changes):
                    paths = listed([change.path for change in self._objects.changes(tree, again)])
                    raise _Refused("check_failed", f"the checks rewrite {paths} every time, so no tree can be checked")
            runs = self._require_green(commit, runs)
            self._require_tests_ran(runs, changes)
        except _Refused as refused:
            if self._lacks_new_dependency(refused, tree):
                lead = "the work declares a dependency, and the loop has no `setup` to install it. Add one, and approve"
                return self._verdict("hold", "setup", f"{lead}: {refused.detail}")
            return replace(self._verdict("fail", refused.reason, refused.detail), failed_tests=refused.tests)
        candidate = Candidate(order, self._checker, tree, commit, changes, runs, self._before)
        if not self._approved and (problem := find_flaky_new_test(candidate)):
            return self._verdict("fail", "check_failed", problem)
        return self._judge(candidate)

    def _admit(self, tree: str, forbidden: Sequence[str]) -> list[Change]:
        """Gates 2 and 3."""
        order, limit = self._order, self._order.loop.limits.diff_lines
        everything = self._objects.changes(order.base, tree)
        changes = [change for change in everything if not self._source.owns(change.path)]
        if outside := [change.path for change in changes if not self._in_scope(change.path)]:
            raise _Refused("out_of_scope", f"changed outside the scope ({listed(order.scope)}): {listed(outside)}")
        if kept := [change.path for change in changes if patterns.matcher(order.task.forbid)(change.path)]:
            raise _Refused(
                "out_of_scope", f"changed what the task forbids ({listed(order.task.forbid)}): {listed(kept)}"
            )
        if judges := changed_final_check_files(self._objects, order, changes):
            why = "the whole task's checks rest on these, so only its last part may change them"
            raise _Refused("out_of_scope", f"{why}. Put new tests in a new file: {listed(judges)}")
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
        if found := unfit.objections(self._checker.slot.pool, order, changes, approved=self._approved):
            raise _Refused("unfit", found)
        if not changes:
            raise _Refused("no_change", "nothing is left of the change once the checks have rewritten it")
        return changes

    def _require_none_ignored(self, ignored: Sequence[str]) -> None:
        if paths := [path for path in ignored if not (self._approved or self._order.is_exempt(path))]:
            fix = "Add a rule with `!` to .gitignore for it and its folder, or move it. If it is generated, delete it"
            raise _Refused("unfit", f"the change uses {listed(paths)}, which .gitignore keeps out of commits. {fix}")

    def _lacks_new_dependency(self, refused: _Refused, tree: str) -> bool:
        """No further call could mend that."""
        if self._order.loop.setup or refused.reason != "check_failed":
            return False
        changed = (change.path for change in self._objects.changes(self._order.base, tree))
        return bool(re.search(layouts.NOT_INSTALLED, refused.detail)) and any(map(is_manifest, changed))

    def _check(self, tree: str, stage: str) -> tuple[str, list[CheckRun]]:
        order, checker = self._order, self._checker
        commit = self._objects.scratch_commit(tree, order.base)
        checker.known |= remembered.recall(checker.slot.pool, tree, _asker(order))
        if stage == "candidate" and tree not in checker.known:
            for command in (command for command in order.loop.check if command in self._before):
                if run := fails_alone(order, checker, commit, self._before[command], order.briefing.failed_tests):
                    raise _Refused(
                        "check_failed", run.explained("has tests that still fail"), compare.failing(run.tests)
                    )
        return commit, checker.run(commit, order.checks, stage, self._hopeless)

    def _hopeless(self, run: CheckRun) -> bool:
        return not run.passed and not (self._order.tolerates_red(run.command) and run.tests)

    def _rewritten(self, tree: str, changes: Sequence[Change]) -> str | None:
        """The tree as the checks left it. What they did to files beyond the task's reach is not the task's."""
        after = self._checker.slot.rewritten()
        if not after:
            return None
        own = {change.path for change in changes}
        edits = {c.path: c.new for c in self._objects.changes(tree, after) if c.path in own or self._in_scope(c.path)}
        return self._objects.edit(tree, edits) if edits else None

    def _require_green(self, commit: str, runs: list[CheckRun]) -> list[CheckRun]:
        """Gate 4. Returns the runs that count."""
        order, stage = self._order, runs[0].stage if runs else ""
        self._before |= {run.command: run for run in self._more_before()}
        while runs and self._hopeless(runs[-1]):  # the checks after it have not run
            failed = runs.pop()
            passed = self._passing_after_all(commit, failed)
            runs += [] if failed.setup else [passed]
            runs += self._checker.run(commit, order.checks[len(runs) :], stage, self._hopeless)
            if failed.setup and runs and runs[-1].setup:
                raise _Refused("check_failed", runs[-1].explained())
        if unknown := [c for c in order.checks if c not in self._before and "TREADLE_RESULT" not in c]:
            self._before |= {run.command: run for run in self._checker.run(order.base, unknown, "base")}
        faulty = (fault(run, self._before.get(run.command), tolerant=order.tolerates_red(run.command)) for run in runs)
        return [
            self._passing_after_all(commit, run) if is_faulty else run
            for run, is_faulty in zip(runs, faulty, strict=True)
        ]

    def _passing_after_all(self, commit: str, failed: CheckRun) -> CheckRun:
        run, problem = self._triage.rerun(commit, failed)
        if problem:
            before = self._before.get(run.command)
            raise _Refused(
                "check_failed", run.explained(problem), compare.worse(before.tests if before else None, run.tests)
            )
        runs, passed = self._checker.runs, replace(run, stage=failed.stage)
        runs[runs.index(failed)] = replace(failed, stage="flaked")
        runs += [] if failed.setup else [passed]
        return passed

    def _require_tests_ran(self, runs: Sequence[CheckRun], changes: Sequence[Change]) -> None:
        """Work that changes the harness may have changed what it prints. Gate 5 runs that with the base's."""
        early = [run for run in runs if ended_early(run, self._before.get(run.command))]
        if early and all(part.is_test and part.change.new for part in test_parts(self._objects, self._order, changes)):
            problem = "exited 0, but no test ran: the totals that it printed on the base are missing"
            raise _Refused("check_failed", early[0].explained(problem))

    def _judge(self, candidate: Candidate) -> Verdict:
        """Gates 5 to 8, for work that has passed its checks."""
        order, result = self._order, self._checker.result
        untestable = one_line(result.untestable, 500) if result else ""
        prover = Prover(candidate, thorough=bool(order.prove) and not (untestable or self._approved))
        for_reviewer = order.loop.test_changes == "reviewer" and self._left_to_reviewer("tests_changed")
        objection = None if self._approved else OldTests(candidate).objection(for_reviewer=for_reviewer)
        expectations = objection.expectations if objection else ""
        held = self._held(objection if not expectations else None, candidate.changes)
        proved = () if held else prover.witnesses
        if not self._checker.run_hidden(candidate.commit, order.hidden_checks):
            return self._verdict("fail", "hidden_failed", HIDDEN_FAILED)
        if held:
            return replace(self._verdict("hold", *held), tree=candidate.tree)
        passed = replace(self._verdict("pass"), tree=candidate.tree, expectations=expectations, witnesses=proved)
        if proved or prover.hidden_checks_fail():
            return replace(passed, checks=tuple(self._checker.runs), proof="judged" if expectations else "proved")
        if not order.prove:
            return replace(passed, proof="held")
        if self._approved:
            return replace(passed, proof="judged")
        if not untestable:
            return self._verdict("fail", "unproved", f"nothing shows that the work is done: {prover.why_unproved()}")
        if self._left_to_reviewer("unproved"):
            return replace(passed, proof="judged", untestable=untestable)
        if order.prove == "strict":
            detail = f"it passes, but no test shows that it works. The agent's reason: {untestable}"
            return replace(passed, kind="hold", reason="unproved", detail=detail, untestable=untestable)
        return replace(passed, proof="held", untestable=untestable)

    def _held(self, objection: Objection | None, changes: Sequence[Change]) -> tuple[Reason, str] | None:
        if objection:
            return "tests_changed", objection.detail
        if not self._approved and (paths := protected_among(self._objects, self._order, changes)):
            return "protected", f"it passes, but changes protected files: {listed(paths)}"
        return None

    def _left_to_reviewer(self, doubt: Reason) -> bool:
        """Work that is checked again after its review may not bring a doubt that the reviewer never saw."""
        order = self._order
        return bool(order.loop.reviewer) and (order.reviewed is None or doubt in order.reviewed)

    def _fault_on_base(self, stage: str) -> str:
        order = self._order
        runs = self._checker.run(order.base, order.checks, stage, lambda run: not run.passed) if order.checks else []
        return first_fault(runs, (*order.before, *self._more_before()), tolerant=False)

    def _verdict(self, kind: VerdictKind, reason: Reason | None = None, detail: str = "") -> Verdict:
        return Verdict(kind, reason, detail, tuple(self._checker.runs), self._order.base)
