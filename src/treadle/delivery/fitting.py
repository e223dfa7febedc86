"""Whether a plan's tree passes the checks, and if it does not, at which commit it stops passing."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from treadle.delivery import baseline
from treadle.delivery.measuring import measure
from treadle.gates.checks import Checker, first_fault
from treadle.model.attempt import CheckRun, Stage
from treadle.model.loop import stands_alone
from treadle.stack.plan import Plan, Stack, Step
from treadle.stack.reading import Reading
from treadle.workspace.slot import Slot

Planner = Callable[[Stack], Plan]


class Fitting:
    def __init__(self, reading: Reading, slot: Slot, halt: Callable[[], bool]) -> None:
        self._reading, self._slot, self._halt = reading, slot, halt
        self._loop, self._objects = slot.pool.loop, slot.pool.repo.objects
        self._base = reading.stack.base
        self._measured: dict[tuple[str, bool], list[CheckRun]] = {}

    def settled(self, stack: Stack, planner: Planner) -> Plan:
        """Plan again without each work that fails the checks, until what is left passes."""
        while misfit := self.misfit(stack, planner):
            stack = replace(stack, misfits={**stack.misfits, **misfit})
        return planner(stack)

    def misfit(self, stack: Stack, planner: Planner) -> dict[str, str]:
        """The first tree of the plan on which a check fails, with the failure. Empty if all is well."""
        plan = planner(stack)
        if not plan.patches:
            return {}
        if problem := self._fault_on(plan.tree):
            steps = planner(replace(stack, whole=None)).steps if plan.steps is None else plan.steps
            return self._first_to_fail(steps or (), plan.tree, problem)
        # Where the loop has no check, a task's own are all that can speak for a merge.
        if plan.steps is not None or not self._loop.standing_checks:
            return self._first_to_fail_its_own(stack, plan, planner)
        return {}

    def runs_on(self, revision: str, *, once: bool = False) -> list[CheckRun]:
        """The loop's checks on a commit or a tree. Unless `once`, one that fails is tried again."""
        tree = self._objects.tree_of(revision)
        if (tree, once) not in self._measured:
            commit = revision if revision != tree else self._objects.scratch_commit(tree, self._base)
            runs = self._measured.get((tree, False)) or measure(self._slot, commit, self._halt, once=once)
            self._measured[tree, once] = runs
        return self._measured[tree, once]

    def _fault_on(self, tree: str, *, once: bool = False) -> str:
        runs = self.runs_on(tree, once=once)
        if all(run.passed for run in runs):
            return ""
        before = self.runs_on(self._base)
        baseline.require_green(self._slot.pool.repo, self._loop, before, "the base")
        red = {run.command for run in before if not run.passed and not run.tests}
        return first_fault([run for run in runs if run.command not in red], before, tolerant=True)

    def _first_to_fail(self, steps: Sequence[Step], tree: str, problem: str) -> dict[str, str]:
        """Bisect, so that one misfit among many costs a few runs of the suite."""
        if not steps or not self._fault_on(steps[-1].tree):  # only the merge as a whole is at fault
            return {tree: problem}
        place = bisect_left(steps, True, hi=len(steps) - 1, key=lambda step: bool(self._fault_on(step.tree, once=True)))
        return {steps[place].tree: self._fault_on(steps[place].tree, once=True)}

    def _first_to_fail_its_own(self, stack: Stack, plan: Plan, planner: Planner) -> dict[str, str]:
        """Find the first task that fails a check of its own.

        Each task's own checks run once, on the final tree. Only one that fails there runs on its own commit.
        """
        checker = Checker.outside_an_attempt(self._slot, "fitting", self._halt)
        own = {task: self._own_checks(task) for task in plan.taken}
        commands = dict.fromkeys(command for checks in own.values() for command in checks)
        failing = self._failing(checker, plan.tree, list(commands))
        if not failing:
            return {}
        steps = planner(replace(stack, whole=None)).steps if plan.steps is None else plan.steps
        last_steps = {task: one for one in steps or () for task in one.patch.units}
        for task, step in last_steps.items():
            suspects = [command for command in own.get(task, ()) if command in failing]
            is_changed = step.tree != self._objects.tree_of(step.patch.commit)
            if is_changed and (failed := self._failing(checker, step.tree, suspects)):
                failed_before = self._failing(checker, step.patch.commit, list(failed))
                if run := next((run for command, run in failed.items() if command not in failed_before), None):
                    return {step.tree: run.explained()}
        return {}

    def _own_checks(self, task: str) -> list[str]:
        record = self._reading.records.get(task)
        checks = (*record.task.check, *record.task.added_check) if record else ()
        return [check for check in checks if stands_alone(check) and check not in self._loop.standing_checks]

    def _failing(self, checker: Checker, revision: str, commands: Sequence[str]) -> dict[str, CheckRun]:
        if not commands:
            return {}
        runs = checker.run(self._objects.scratch_commit(revision, self._base), commands, Stage.BASE)
        return {run.command: run for run in runs if not run.passed}
