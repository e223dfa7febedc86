"""Every contradiction in the labelled set is an error, and no sound contract gets one."""

import json

import pytest
from support.labelled_contracts import CASES
from support.layouts import LAYOUTS

from treadle.lint.whole_loop import linting, open_tasks
from treadle.project.context import Project


@pytest.mark.parametrize("case", CASES, ids=[f"{n}-{case.label or 'sound'}" for n, case in enumerate(CASES)])
def test_a_labelled_contract(sample, lint, case):
    title, _, body = case.text.partition("\n")
    task = {"id": "t", "title": title, "body": body, "check": case.check, "scope": case.scope.split()}
    sample.loop(tasks="tasks.json", agent=case.agent)
    sample.write(LAYOUTS[case.layout])
    sample.commit({".gitignore": ".treadle/\ntasks.json\n", "tasks.json": json.dumps([task])})

    errors = [problem for problem in lint("--quick") if problem["level"] == "error"]
    assert {error["rule"] for error in errors} == {case.label} - {None}, errors

    context = Project(sample.root).open()
    with linting(context) as (linter, _):  # the short cuts that `run` and `next` take lose nothing
        before_starting = linter.errors(open_tasks(context)[0][0])
    assert sorted(problem.message for problem in before_starting) == sorted(error["message"] for error in errors)
