"""One candidate that has passed its checks, as the later gates see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from treadle.gates.checks import Checker
from treadle.gates.edits import TestEdits
from treadle.gates.harness import TestPart, test_parts
from treadle.git.objects import Change, Item, Objects
from treadle.model.attempt import CheckRun, Order

OLD_SOURCE = "old-source"  # the stage
PATIENCE = 120  # seconds


@dataclass(frozen=True)
class Candidate:
    order: Order
    checker: Checker
    tree: str
    commit: str  # of that tree, on the base
    changes: Sequence[Change]
    runs: Sequence[CheckRun]  # on the candidate
    before: Mapping[str, CheckRun]  # on the base, by command

    @property
    def objects(self) -> Objects:
        return self.checker.slot.pool.repo.objects

    @cached_property
    def parts(self) -> list[TestPart]:
        return test_parts(self.objects, self.order, self.changes)

    @cached_property
    def edits(self) -> TestEdits:
        return TestEdits(self.objects, self.parts, self.changes)

    def run_on(self, commit: str, command: str, stage: str = OLD_SOURCE) -> CheckRun:
        """With the candidate's dependencies, or a new test would fail only because its library is missing."""
        usual = max(run.seconds for run in (*self.runs, *self.before.values()))
        seconds = round(PATIENCE + 10 * usual)  # the test of a mended endless loop never ends on the old source
        return self.checker.run_with_dependencies_of(commit, command, stage, set_up_for=self.commit, seconds=seconds)

    def commit_of(self, tree: str, edits: Mapping[str, Item | None]) -> str:
        return self.objects.scratch_commit(self.objects.edit(tree, edits), self.order.base)
