"""Every contradiction in the labelled set is an error, and no sound contract gets one."""

import pytest
from support.labelled_contracts import CASES
from support.layouts import LAYOUTS

from treadle.lint.contract import Earlier
from treadle.model.loop import AgentSpec, Loop
from treadle.model.task import Task


@pytest.mark.parametrize("case", CASES, ids=[f"{n}-{case.label or 'sound'}" for n, case in enumerate(CASES)])
def test_a_labelled_contract(linter_on, case):
    title, _, body = case.text.partition("\n")
    checks = (case.check,) if isinstance(case.check, str) else tuple(case.check)
    task = Task("t", title, body, check=checks, scope=tuple(case.scope.split()))
    linter = linter_on(LAYOUTS[case.layout], agent=AgentSpec(case.agent))

    errors = [problem for problem in linter.of_task(task, Earlier(Loop("work")), trying=False) if problem.is_error]
    assert {error.rule for error in errors} == {case.label} - {None}, errors
    assert set(linter.errors(task)) == set(errors)  # the short cuts that `run` and `next` take lose nothing
