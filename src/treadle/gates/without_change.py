"""Judging an attempt that brings no change: an answer, or work that left the files as they were."""

from collections.abc import Callable, Sequence

from treadle.gates.checks import HIDDEN_FAILED, Checker, first_fault
from treadle.gates.triage import FailureTriage
from treadle.model.attempt import CheckRun, Order, Stage, Verdict

MoreBefore = Callable[[], Sequence[CheckRun]]


def judge_answer(order: Order, checker: Checker, more_before: MoreBefore) -> Verdict:
    if problem := _fault_on_base(order, checker, Stage.RESULT, more_before):
        return Verdict("fail", "check_failed", problem, checker.runs, order.base)
    if not checker.run_hidden(order.base, order.hidden_checks):
        return Verdict("fail", "hidden_failed", HIDDEN_FAILED, checker.runs, order.base)
    return Verdict("pass", checks=checker.runs, base=order.base, proof="held" if order.checks else "judged")


def judge_no_change(order: Order, checker: Checker, more_before: MoreBefore) -> Verdict:
    # The checks run again, though the base has passed them: the agent may have given up because a service went down.
    problem = _fault_on_base(order, checker, Stage.UNCHANGED, more_before)
    if problem and checker.runs[-1].command in order.loop.standing_checks:
        before = {run.command: run for run in order.before}
        FailureTriage(order, checker, before).require_sound_base(checker.runs[-1])
        problem = _fault_on_base(order, checker, Stage.UNCHANGED, more_before)
    if problem:
        return Verdict("fail", "no_change", f"nothing was changed, and {problem}", checker.runs, order.base)
    if not checker.run_hidden(order.base, order.hidden_checks):
        return Verdict("fail", "hidden_failed", f"nothing was changed, and {HIDDEN_FAILED}", checker.runs, order.base)
    detail = "nothing was changed, and every check passes as it is"
    return Verdict("unchanged", "no_change", detail, checker.runs, order.base)


def _fault_on_base(order: Order, checker: Checker, stage: Stage, more_before: MoreBefore) -> str:
    runs = checker.run(order.base, order.checks, stage, lambda run: not run.passed) if order.checks else []
    return first_fault(runs, (*order.before, *more_before()), tolerant=False)
