"""One change that is going through the gates, and what they have found out about it so far."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from treadle import patterns
from treadle.gates.checks import Checker
from treadle.gates.edits import TestEdits
from treadle.gates.harness import TestPart, test_parts
from treadle.gates.rulings import Hold
from treadle.git.objects import Change, Item, Objects
from treadle.model.attempt import CheckRun, Flag, FlagKind, Order, ProofRule, Snapshot, Stage
from treadle.model.metric import Measurement
from treadle.model.task import Proof, Reason
from treadle.sources.base import Source
from treadle.workspace.pool import WorkspacePool

PATIENCE = 120  # seconds


@dataclass
class Found:
    """What the gates note on their way. Most of it goes into the verdict."""

    runs: list[CheckRun] = field(default_factory=list)  # of the checks on the candidate, once they have passed
    hold: Hold | None = None  # the first
    flags: list[Flag] = field(default_factory=list)
    untested: list[tuple[str, int, str]] = field(default_factory=list)
    expectations: str = ""
    rejecting_tests: Sequence[str] = ()  # old ones that fail on the work, or their files where no result names them
    lost_tests: Sequence[str] = ()
    witnesses: tuple[str, ...] = ()
    proof_rule: ProofRule | None = None
    proving_run: CheckRun | None = None  # of the command that fails without the work, on the candidate
    proof: Proof | None = None
    untestable: str = ""
    measurements: list[Measurement] = field(default_factory=list)


@dataclass(frozen=True)
class Candidate:
    order: Order
    checker: Checker
    source: Source
    snapshot: Snapshot  # what the agent left
    tree: str  # what would land: that, with the task ticked
    before: dict[str, CheckRun]  # the checks on the base, by command
    more_before: Callable[[], Sequence[CheckRun]]  # may block, so it is asked once the candidate's checks have run
    approved: bool  # by a person, so it is not held again
    stage: Stage = Stage.CANDIDATE
    found: Found = field(init=False, default_factory=Found)

    @property
    def pool(self) -> WorkspacePool:
        return self.checker.slot.pool

    @property
    def objects(self) -> Objects:
        return self.pool.repo.objects

    @property
    def runs(self) -> Sequence[CheckRun]:
        return self.found.runs

    @cached_property
    def commit(self) -> str:
        """A commit of the tree, on the base."""
        return self.objects.scratch_commit(self.tree, self.order.base)

    @cached_property
    def changes(self) -> list[Change]:
        """The work itself, without the task files."""
        return [change for change in self._all_changes if not self.source.owns(change.path)]

    @cached_property
    def own_changes(self) -> list[Change]:
        """Those that the worker answers for: all but the verifier's tests."""
        given = {objection.test for objection in self.order.objections}
        return [change for change in self.changes if change.path not in given]

    @cached_property
    def task_file_changes(self) -> list[Change]:
        return [change for change in self._all_changes if self.source.owns(change.path)]

    @cached_property
    def parts(self) -> list[TestPart]:
        return test_parts(self.objects, self.order, self.changes)

    @cached_property
    def edits(self) -> TestEdits:
        return TestEdits(self.objects, self.parts, self.changes)

    def flag(self, kind: FlagKind, detail: str) -> None:
        """Note something that a person would want to know before merging. It stops nothing."""
        self.found.flags.append(Flag(kind, self.pool.mask.text(detail)))

    def is_in_scope(self, path: str) -> bool:
        return not self.order.scope or patterns.matcher(self.order.scope)(path)

    def is_left_to_reviewer(self, doubt: Reason) -> bool:
        """Whether a reviewer will settle this. Work that is checked again after its review may bring no new doubt."""
        order = self.order
        return bool(order.loop.reviewer) and (order.reviewed is None or doubt in order.reviewed)

    def run_on(self, commit: str, command: str, stage: Stage = Stage.OLD_SOURCE) -> CheckRun:
        """Run a command on other files. It has the candidate's dependencies, or a new test would miss its library."""
        usual = max(run.seconds for run in (*self.runs, *self.before.values()))
        seconds = round(PATIENCE + 10 * usual)  # the test of a mended endless loop never ends on the old source
        return self.checker.run_with_dependencies_of(commit, command, stage, set_up_for=self.commit, seconds=seconds)

    def commit_of(self, tree: str, edits: Mapping[str, Item | None]) -> str:
        return self.objects.scratch_commit(self.objects.edit(tree, edits), self.order.base)

    @cached_property
    def _all_changes(self) -> list[Change]:
        return self.objects.changes(self.order.base, self.tree)
