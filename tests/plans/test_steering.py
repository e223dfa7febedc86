"""`tell` and `redo`."""

import shutil

import pytest
from support.sample import wait_for

AGENT = """
    if grep -q "half up" "$PROMPT"; then echo up > prices.txt; else echo down > prices.txt; fi"""


def test_a_word_before_the_run_is_in_the_prompt_and_changes_no_state(sample):
    sample.start_with(["prices", "other"], AGENT)
    sample.treadle("skip", "other")
    sample.treadle("tell", "prices", "Round", "half up")
    sample.treadle("tell", "other", "Later")
    assert sample.outcomes() == {"prices": "pending", "other": "skipped"}
    sample.treadle("tell", "prices", " ", code=2)
    sample.treadle("run")
    assert (sample.show("prices.txt"), sample.calls()) == ("up", ["prices"])


def test_work_that_has_not_heard_a_word_does_not_land_and_uses_no_attempt(sample):
    sample.start_with(["prices"], f"await told; {AGENT}")
    run = sample.spawn("run")
    wait_for(sample.calls)
    sample.treadle("tell", "prices", "Round half up")
    (sample.notes / "told").touch()
    run.communicate()
    assert (run.returncode, sample.show("prices.txt"), sample.landed()) == (0, "up", ["prices"])
    assert sample.tasks()["prices"]["attempts"] == 1


@pytest.mark.slow
def test_redo_reworks_landed_work_even_across_a_merge_and_a_lost_ledger(sample):
    sample.start_with(["prices"], AGENT)
    assert "nothing to redo" in sample.treadle("redo", "prices", "--note", "x", code=2).stderr
    sample.treadle("run")
    sample.treadle("redo", "prices", "--note", "Round half up")
    sample.git("merge", "-q", "treadle/work")  # which brings the first commit's tick
    sample.treadle("run")
    assert "+down" in sample.prompts()[1]
    assert (sample.show("prices.txt"), sample.landed()) == ("up", ["prices", "prices"])
    assert "Reworks " in sample.git("log", "-1", "--format=%b", "treadle/work")
    shutil.rmtree(sample.root / ".git/treadle")
    sample.treadle("run")
    assert sample.tasks()["prices"]["commit"] == sample.git("rev-parse", "treadle/work") and len(sample.calls()) == 2


@pytest.mark.slow
def test_undo_takes_back_the_rework_and_then_the_work(sample):
    sample.start_with(["prices"], AGENT)
    sample.treadle("run")
    sample.treadle("redo", "prices", "--note", "Round half up")
    sample.treadle("run")
    sample.treadle("undo", "prices")
    assert sample.show("prices.txt") == "down"
    sample.treadle("undo", "prices")
    assert "prices.txt" not in sample.files()
