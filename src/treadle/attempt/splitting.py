"""Judging an agent's word that its task is too large."""

from collections.abc import Callable, Sequence

from treadle.agents.result import NOT_VALID
from treadle.gates.checks import Checker
from treadle.model.attempt import Order, Stage, Verdict
from treadle.model.loop import stands_alone
from treadle.model.task import Part
from treadle.process.tool import run_tool
from treadle.text import one_line
from treadle.workspace.slot import Slot

_LONGEST_CHECK, _MOST_CHECKS = 2000, 10


def judge_split(order: Order, parts: Sequence[Part], slot: Slot, halt: Callable[[], bool]) -> Verdict:
    """Judge a proposed split.

    The task's own checks run on the base: those that pass there must go on passing after each part.
    """
    if problem := _problem(order, parts):
        return Verdict("fail", "invalid_result", NOT_VALID + problem)
    checker = Checker(slot, slot.pool.attempt_folder(order.id), halt, order.task.id)
    checks = list(filter(stands_alone, order.task.check))
    return Verdict("unchanged", checks=tuple(checker.run(order.base, checks, Stage.BASE) if checks else ()))


def _problem(order: Order, parts: Sequence[Part]) -> str:
    if not order.most_parts:
        return "this task cannot be split, so do it whole - at `$.split`"
    if not 2 <= len(parts) <= order.most_parts:
        return f"give from 2 to {order.most_parts} parts - at `$.split`"
    for number, part in enumerate(parts):
        at = f" - at `$.split[{number}].check`"
        if not (part.check or order.loop.check or part is parts[-1]):
            return f"nothing else would verify this part, so it needs a check{at}"
        if len(part.check) > _MOST_CHECKS:
            return f"give at most {_MOST_CHECKS} checks{at}"
        for check in part.check:
            if not (check.strip() and check.isprintable() and len(check) <= _LONGEST_CHECK):
                return f"a check is one line of at most {_LONGEST_CHECK:,} characters{at}"
            if (parsed := run_tool(["/bin/sh", "-n", "-c", check], timeout=20)).exit_code:
                return one_line(parsed.stderr.decode(errors="replace")) + at
    return ""
