"""The figures say what really ran."""

import os

import pytest
from support import github
from support.team import CONTRACT, Team

from treadle.engine.run import Runner
from treadle.inbox.undo import undo
from treadle.model.attempt import Usage
from treadle.reports.figures import Stretch, figure_rows, figures_of

SCRIPT = """
    rm -f broken; touch $TREADLE_TASK
    case $TREADLE_TASK$TREADLE_ATTEMPT in second1|bad*) echo $TREADLE_ATTEMPT > broken;; esac
    [ $TREADLE_TASK = ask ] && status=needs_human
    result '{"status": "'${status:-pass}'", "question": "?", "usage": {"cost_usd": 0.5}}'"""


def test_a_loop_that_has_never_run_says_so(sample, world):
    sample.start_with(["a"])
    assert figure_rows(figures_of(world.project().open())) == [("Runs", "none: this loop has never run")]


@pytest.mark.slow
def test_the_figures_of_a_mixed_run(sample, world):
    tasks = "- [ ] first\n  - check: `test -e first`\n- [ ] second\n- [ ] bad\n- [ ] ask\n"
    sample.start_with(tasks, SCRIPT, limits={"attempts": 2})
    context = world.project().open()
    Runner(context).run()
    undo(context, "second")
    figures = figures_of(context)
    assert (figures.proofs, figures.first_try_rate) == ({"proved": 1, "held": 1}, 0.5)
    assert (figures.stops, figures.failed_attempts) == ({"check_failed": 1, "question": 1}, {"check_failed": 3})
    rows = dict(figure_rows(figures))
    assert (rows["Tasks landed"], rows["Cost per landed task"]) == ("2 (1 proved, 1 unproved); 1 undone", "$1.50")
    assert (rows["Runs"], rows["A person was needed"]) == ("1", "2 times; 1 decision")

    context.ledger.attempts.charge(context.ledger.attempts.of_task("ask")[0].order.id, Usage(0.5, estimated=True))
    with context.project.lock("work", "run"):
        context.ledger.runs.begin("run")
        rows = dict(figure_rows(figures_of(context)))
    assert "under way" in rows["Runs"] and rows["Cost per landed task"] == "$1.50 (estimated)"


def test_the_longest_stretch_counts_running_time_only(sample, world):
    sample.start_with(["a"])
    context = world.project().open()
    ledger = context.ledger
    for events in ({10: "landed", 20: "needs you", 90: "landed"}, {30: "landed", 60: "failed"}):
        run, began = ledger.runs.begin("run"), world.time
        for offset, kind in events.items():
            world.time = began + offset
            ledger.journal.add(kind, "", "a")
        ledger.runs.add_seconds(run.id, 100)
        ledger.runs.end(run.id, "done")
        world.time += 86400
    assert figures_of(context).longest_stretch == Stretch(80 + 60, 2)


@pytest.mark.slow
def test_a_pull_request_is_announced_and_counts_once_it_is_merged(sample, world, receiver):
    with github.serving(sample) as forge:
        os.environ.update(forge.env)
        Team(sample, forge).start(notify=receiver.notify)
        forge.file_issue("First", CONTRACT)
        sample.treadle("run", code=3)
        assert figures_of(world.project().open()).landed == 0
        forge.merge(forge.pulls()[0]["number"])
        sample.treadle("run")
        figures = figures_of(world.project().open())
    assert (figures.landed, figures.proofs) == (1, {"proved": 1})
    assert receiver.titles() == ["1 has a pull request for you", "1 task landed"]
