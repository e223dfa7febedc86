"""Agents that speak the Agent Client Protocol."""

import sys
from pathlib import Path

import pytest
from support.clients import Stage
from support.sample import wait_for


def start(sample, mode, agent=None, **keys):
    command = f"{sys.executable} {Path(__file__).with_name('acp_stand_in.py')}"
    sample.start_with(["one"], agent={"acp": command, "args": [mode, str(sample.notes)], **(agent or {})}, **keys)


def heard(sample):
    file = sample.notes / "heard"
    return file.read_text() if file.exists() else ""


@pytest.mark.slow
def test_its_work_lands_with_its_last_message_its_cost_and_its_model(sample):
    start(sample, "works", {"model": "large"}, instructions="A long prompt. " * 50_000)
    assert "Traceback" not in sample.treadle("run").stderr
    status = sample.json("status")
    assert (sample.show("a.txt"), status["cost_usd"], status["tokens"]) == ("a", 2, None)
    assert "In two chunks" in sample.treadle("show", "one").stdout and '"large"' in heard(sample)


def test_a_limit_cancels_the_prompt_and_keeps_the_work(sample):
    start(sample, "hangs", limits={"cost": 1})
    assert sample.json("run", code=4)["stopped"] == "cost"
    assert "session/cancel" in heard(sample) and sample.tasks()["one"]["attempts"] == 0
    assert "a.txt" in sample.treadle("show", "one", "--diff").stdout


@pytest.mark.slow
def test_stop_now_cancels_it(sample):
    start(sample, "hangs")
    run = sample.spawn("run")
    wait_for(lambda: "allow_once" in heard(sample))
    sample.treadle("stop", "--now")
    run.communicate()
    assert run.returncode == 4 and "session/cancel" in heard(sample)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "agent", "limits", "code", "words"),
    [
        ("logged-out", {}, {}, 2, "log in to it"),
        ("works", {"model": "huge"}, {}, 2, "one of small, large"),
        ("works", {"acp": "echo"}, {}, 2, "starts an ACP server"),
        ("credits", {}, {"cost": 9}, 2, "did not report its cost"),
        ("limited", {}, {"wait": 0}, 4, "limits.wait"),
        ("forbidden", {}, {}, 2, "cannot use its account"),
        ("dies", {}, {}, 3, "out of memory"),
        ("refuses", {}, {}, 3, "with `refusal`"),
    ],
)
def test_each_way_to_fail_is_named(sample, mode, agent, limits, code, words):
    start(sample, mode, agent, limits={"attempts": 1, **limits})
    done = sample.treadle("run", code=code)
    assert words in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_with_no_sandbox_a_reader_is_refused_an_edit(sample):
    start(sample, "works", edit=False, check=None, sandbox="off")
    sample.treadle("run")
    assert '"reject_once"' in heard(sample) and sample.outcomes() == {"one": "done"}


def test_a_request_for_permission_has_the_kind_that_its_tool_call_had(sample):
    start(sample, "reads", edit=False, check=None, sandbox="off")
    sample.treadle("run")
    assert '"allow_once"' in heard(sample) and "additionalDirectories" not in heard(sample)


def test_an_older_list_of_models_is_used_and_the_results_folder_is_offered(sample):
    start(sample, "older", {"model": "large"})
    sample.treadle("run")
    assert all(words in heard(sample) for words in ("session/set_model", '"large"', "additionalDirectories"))


@pytest.mark.slow
def test_an_event_beyond_the_limit_is_passed_over(sample):
    start(sample, "huge", limits={"attempts": 1})
    assert sample.json("run", code=3)["cost_usd"] is None
    assert sample.outcomes() == {"one": "needs_human:no_change"}


@pytest.mark.outside
def test_real_gemini_takes_a_model_and_its_refusal_blames_no_task(sample):
    sample.start_with(["Greet"], agent={"acp": "gemini --acp --skip-trust", "model": "gemini-2.5-flash"})
    stage = Stage(sample, gemini=[{"status": 403, "body": {"error": {"code": 403, "message": "No permission"}}}])
    assert "cannot use its account" in stage.treadle("run", code=2).stderr
    assert sample.outcomes() == {"greet": "pending"} and "flash" in stage.requests("gemini")[-1]["model"]


@pytest.mark.outside
def test_real_opencode_works_reads_in_the_sandbox_and_is_cancelled(sample):
    agent = {"acp": "opencode acp", "model": "scripted/other"}
    sample.start_with(["Greet", "Hang"], agent=agent, reviewer=dict(agent), sandbox="require")
    passes = {"text": '{"status": "pass", "commit": "Say hello"}'}
    script = [
        {"when": "# Review the", "steps": [{"shell": "echo x > hello.txt"}, passes]},
        {"when": "# Task greet", "steps": [{"write": "hello.txt", "content": "こんにちは\n"}, passes]},
        {"when": "# Task hang", "steps": [{"shell": f"touch half {sample.notes}/begun; sleep 900"}]},
        {"when": "", "steps": [{"text": "A title"}]},
    ]
    stage = Stage(sample, opencode=script)

    stage.treadle("run", "--task", "greet")

    assert sample.show("hello.txt") == "こんにちは" and "Say hello" in sample.git("log", "-1", "treadle/work")
    worker, reviewer = sample.json("show", "greet")["history"]
    assert worker["cost_usd"] == pytest.approx(2 * 0.00125) and reviewer["step"] == "land"
    assert "Read-only file system" in str([request["results"] for request in stage.requests("opencode")])

    treadle = f"{sys.executable} -m treadle"
    stopper = f"(until [ -e {sample.notes}/begun ]; do sleep 0.1; done; {treadle} stop --now) &"
    stage.run("/bin/sh", "-c", f"{stopper} {treadle} run", code=4)

    (attempt,) = sample.json("show", "hang")["history"]
    assert attempt["step"] == "pause" and "half" in sample.treadle("show", "hang", "--diff").stdout
    assert '"stopReason":"cancelled"' in (Path(attempt["folder"]) / "output.log").read_text()
    assert sample.survivors() == []
