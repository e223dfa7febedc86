"""`run` and `next` lint each task just before it starts."""

import pytest
from support.checklists import FILES, GONE, item

WORK = 'case $TREADLE_TASK in drop) rm -rf app config spec;; first) rm -r config spec;; *) touch "$TREADLE_TASK";; esac'


@pytest.mark.slow
def test_an_impossible_task_costs_no_call_and_runs_once_it_is_mended(sample):
    sample.start_with(item("drop", GONE, "app/") + item("free"), WORK, files=FILES, prove=False)
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"drop": "needs_human:contract", "free": "done"} and sample.calls() == ["free"]
    inbox = sample.treadle("inbox").stdout
    assert "config/clerk.rb" in inbox and "write scope: `app/`, `config/clerk.rb`, `spec/auth.rb`" in inbox
    sample.treadle("lint", "--fix")
    sample.treadle("run")
    assert sample.calls() == ["free", "drop"] and not sample.ledger_problems()


def test_next_passes_over_it(sample):
    sample.start_with(item("drop", "! grep -rqi clerk app config", "app/") + item("free"), files=FILES)
    assert sample.treadle("next").stdout.startswith("# Task free")
    assert sample.outcomes()["drop"] == "needs_human:contract"


def test_a_task_is_judged_on_what_earlier_tasks_left(sample):
    sample.start_with(item("first") + item("drop", GONE, "app/"), WORK, files=FILES, prove=False)
    sample.treadle("run")
    assert sample.landed() == ["first", "drop"]


@pytest.mark.slow
def test_a_person_may_overrule_it(sample, lint):
    sample.start_with(item("drop", GONE, "app/"), WORK, files=FILES, limits={"attempts": 1})
    sample.treadle("run", code=3)
    sample.treadle("approve", "drop")
    assert [problem["level"] for problem in lint()] == ["warning"]
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"drop": "failed:out_of_scope"}


@pytest.mark.slow
@pytest.mark.parametrize(("check", "parsed"), [("test -f out/a.txt", False), ("pytest -q", False), (GONE, True)])
def test_next_loads_the_parser_only_where_a_rule_could_fire(sample, check, parsed):
    sample.start_with(item("t", check, "out/"))
    assert ("tree_sitter" in sample.treadle("next", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr) == parsed
