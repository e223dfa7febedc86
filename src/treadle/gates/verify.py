"""The gates in their order. Each is a file with one function, from a candidate to a ruling."""

import dataclasses
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from treadle.gates import (
    changed,
    flags,
    flaky,
    green,
    hidden,
    lock_files,
    metric,
    named_files,
    objections,
    old_tests,
    parts,
    proof,
    protected,
    ratchet,
    reserved,
    rewriting,
    scope,
    size,
    unfit,
    untested,
)
from treadle.gates.candidate import Candidate
from treadle.gates.checks import Checker
from treadle.gates.rework import base_without_own_work
from treadle.gates.rulings import Hold, Refusal, Rewritten, Ruling
from treadle.gates.verdicts import verdict_of_passing, verdict_of_refusal
from treadle.gates.verifiers_word import with_verifiers_word
from treadle.gates.without_change import judge_answer, judge_no_change
from treadle.model.attempt import CheckRun, Order, Result, Snapshot, Stage, Verdict
from treadle.sources import open_source
from treadle.sources.ticks import ticked
from treadle.workspace.slot import Slot

GATES: tuple[Callable[[Candidate], Ruling], ...] = (
    changed.judge,
    scope.judge,
    parts.judge,
    size.judge,
    reserved.judge,
    unfit.judge,
    rewriting.judge,
    lock_files.judge,
    green.judge,  # the first that runs anything; those after it have `candidate.runs`
    objections.judge,
    flaky.judge,
    old_tests.judge,
    named_files.judge,
    protected.judge,
    metric.judge,
    proof.judge,
    hidden.judge,
    ratchet.judge,
    flags.judge,
    untested.judge,
)


def pass_through_gates(candidate: Candidate) -> Verdict:
    for gate in GATES:
        match gate(candidate):
            case Refusal() as refusal:
                return verdict_of_refusal(candidate, refusal)
            case Hold() as hold:
                candidate.found.hold = candidate.found.hold or hold
            case Rewritten(tree):
                return pass_through_gates(dataclasses.replace(candidate, tree=tree, stage=Stage.REWRITTEN))
    return verdict_of_passing(candidate)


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
    pool = slot.pool
    checker = Checker(slot, pool.attempt_folder(order.id), halt, order.task.id, result, base=order.base)
    if snapshot is None:
        return judge_answer(order, checker, before)
    if not (snapshot.changed or snapshot.forbidden):
        return judge_no_change(order, checker, before)
    source = open_source(pool.repo.root, order.loop)
    tree = lock_files.without_stray_rewrites(pool.repo.objects, order, snapshot.tree)
    if order.tick:
        tree = ticked(pool.repo.objects, source, tree, order.task.file, [order.task.id])
    on_base = {run.command: run for run in order.before}
    verdict = pass_through_gates(Candidate(order, checker, source, snapshot, tree, on_base, before, approved))
    if verdict.tree:
        checker.remember(verdict.tree)
    if verdict.reason == "tests_changed" and (earlier := base_without_own_work(pool.repo.objects, source, order)):
        as_a_whole = verify(replace(order, base=earlier, before=(), unmerged=()), snapshot, result, slot, halt)
        if as_a_whole.kind == "pass":
            return replace(as_a_whole, base=order.base)
    return with_verifiers_word(pool.repo, order, verdict, approved=approved)
