"""Every way that a task or a run stops is mechanical."""

import pytest
from support.sample import wait_for

PAID = """echo x > "$TREADLE_TASK"
result '{"status": "pass", "usage": {"cost_usd": 0.4, "input_tokens": 90, "output_tokens": 10}}'"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flag", "value", "calls"), [("tasks", "2", 2), ("calls", "1", 1), ("cost", "1", 3), ("tokens", "200", 2)]
)
def test_a_limit_stops_the_run_and_the_next_one_goes_on(sample, flag, value, calls):
    sample.start_with(["a", "b", "c", "d"], PAID)
    status = sample.json("run", f"--max-{flag}", value, code=4)
    assert (status["stopped"], status["calls"], status["tokens"]) == (flag, calls, calls * 100)
    assert status["cost_usd"] == pytest.approx(calls * 0.4)
    sample.treadle("run")
    assert sample.landed() == ["a", "b", "c", "d"]


def test_a_limit_that_is_just_enough_is_no_stop(sample):
    sample.start_with(["a", "b"], limits={"calls": 2, "tasks": 2})
    assert sample.json("run")["stopped"] == "done"


@pytest.mark.slow
def test_daily_cost_holds_across_runs(sample):
    sample.start_with(["a", "b", "c"], PAID, limits={"daily_cost": 0.8})
    sample.treadle("run", "--once")
    assert sample.json("run", code=4)["stopped"] == "daily_cost"
    assert sample.json("run", code=4)["calls"] == 2


def test_time_ends_a_call_that_is_under_way(sample):
    sample.start_with(["a"], "await never")
    assert sample.json("run", "--max-time", "1s", code=4)["stopped"] == "time"
    assert sample.outcomes() == {"a": "pending"}


def test_a_limit_that_cannot_be_measured_is_an_error_after_one_call(sample):
    sample.start_with(["a", "b"])
    assert "limits.cost" in sample.treadle("run", "--max-cost", "5", code=2).stderr
    assert sample.landed() == ["a"]


@pytest.mark.slow
def test_failures_in_a_row_stop_the_run(sample):
    sample.start_with(list("abcde"), "touch broken", limits={"attempts": 1})
    assert sample.json("run", code=4)["stopped"] == "failures"
    assert sample.calls() == list("abc")


@pytest.mark.slow
def test_alternating_between_two_trees_is_no_progress(sample):
    sample.start_with(["a"], "echo $((TREADLE_ATTEMPT % 2)) > broken", limits={"attempts": 9})
    sample.treadle("run", code=3)
    assert (sample.outcomes(), len(sample.calls())) == ({"a": "needs_human:no_progress"}, 3)


@pytest.mark.slow
def test_the_same_failure_again_and_again_is_no_progress(sample):
    sample.start_with(["a"], "echo $TREADLE_ATTEMPT > broken", limits={"attempts": 9})
    sample.treadle("run", code=3)
    assert (sample.outcomes(), len(sample.calls())) == ({"a": "needs_human:no_progress"}, 3)


@pytest.mark.slow
def test_slow_progress_is_not_taken_for_none(sample):
    checklist = "- [ ] a\n  - check: `echo have $(cat n); test $(cat n) = 5`\n"
    sample.start_with(checklist, "echo $TREADLE_ATTEMPT > n", limits={"attempts": 9})
    sample.treadle("run")
    assert len(sample.calls()) == 5


@pytest.mark.slow
def test_a_question_reaches_the_inbox_and_its_answer_the_next_prompt(sample):
    script = """
        if grep -q "Use tabs" "$PROMPT"; then touch answered
        else touch begun; result '{"status": "needs_human", "question": "Tabs or spaces?"}'; fi"""
    sample.start_with(["a"], script)
    sample.treadle("run", code=3)
    (item,) = sample.json("inbox")
    assert (item["id"], item["reason"], item["detail"]) == ("a", "question", "Tabs or spaces?")
    assert "treadle answer a" in sample.treadle("inbox").stdout
    sample.treadle("answer", "a", "Use tabs")
    sample.treadle("run")
    assert "Tabs or spaces?" in sample.prompts()[1]
    assert {"begun", "answered"} <= sample.files()


def test_an_agent_that_hangs_on_every_task_stops_the_run(sample):
    sample.start_with(list("abcd"), "await never", limits={"call_time": 0.5, "attempts": 1})
    assert sample.json("run", code=4)["stopped"] == "failures"
    assert list(sample.outcomes().values()) == ["failed:timeout", "failed:timeout", "pending", "pending"]


def test_a_misspelt_or_senseless_limit_is_a_usage_error(sample):
    sample.start_with(["a"])
    assert "--max-cost" in sample.treadle("run", "--max-cots", "5", code=2).stderr
    assert "--max-cost" in sample.treadle("run", "--max-cos", "5", code=2).stderr
    assert "1 or more" in sample.treadle("run", "--max-calls", "0", code=2).stderr
    assert not sample.calls()


@pytest.mark.slow
def test_the_default_limits_are_finite(sample):
    sample.start_with([f"t{n}" for n in range(201)], """result '{"status": "pass"}'""", edit=False, check=None)
    status = sample.json("run", code=4)
    assert (status["stopped"], status["calls"]) == ("calls", 200)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("written", "outcome"),
    [
        ('{"status": "Failed", "summary": "no time"}', "failed:agent_error"),
        ('{"status": "needs_human", "question": "Which?",}', "needs_human:question"),
        ('{"status": "success"}', "done"),
        ("all done", "done"),
    ],
)
def test_an_objection_in_the_wrong_form_still_stops_the_change(sample, written, outcome):
    sample.start_with(["a"], f"touch half; result '{written}'", limits={"attempts": 1})
    sample.treadle("run", code=None)
    assert sample.outcomes() == {"a": outcome}


def test_several_tasks_are_retried_at_once_or_not_at_all(sample):
    sample.start_with(["a", "b"], "touch broken", limits={"attempts": 1})
    sample.treadle("run", code=3)
    sample.treadle("retry", "a", "missing", code=2)
    assert set(sample.outcomes().values()) == {"failed:check_failed"}
    assert [row["state"] for row in sample.json("retry", "a", "b")] == ["pending", "pending"]


def test_a_check_that_no_unrelated_task_can_pass_is_announced(sample):
    sample.start_with(["a"], "rm broken", files={"broken": ""}, allow_red=True)
    assert "fails already" in sample.treadle("run").stdout


@pytest.mark.slow
def test_stop_ends_a_signer_that_waits_and_the_work_lands_later(sample):
    sample.start_with(["a"])
    signer = sample.folder / "signer"
    signer.write_text(f"#!/bin/sh\ntouch {sample.notes}/asked; sleep 600\n")
    signer.chmod(0o755)
    sample.git("config", "gpg.program", str(signer))
    sample.git("config", "commit.gpgsign", "true")
    run = sample.spawn("run")
    wait_for((sample.notes / "asked").exists)
    sample.treadle("stop", "--now")
    run.communicate(timeout=60)
    assert (sample.survivors(), sample.outcomes()) == ([], {"a": "pending"})
    sample.git("config", "commit.gpgsign", "false")
    sample.treadle("run")
    assert sample.landed() == sample.calls() == ["a"]
