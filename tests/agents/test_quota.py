"""`limits.quota`: no call starts once a subscription is that full."""

import json
import os
import time
from pathlib import Path

import pytest
from agents.replays import CAPTURED, SteppingClock, arguments, printing, run, stand_in, success
from support.clients import Stage
from support.sample import Sample

from treadle.errors import TreadleError

HOUR = 3600


def at(percent, resets_in=2 * HOUR, window="five_hour", **info):
    """A call of Claude Code's that succeeds, and reports this."""
    windows = {window: {"utilization": percent / 100, "resetsAt": CAPTURED + resets_in}}
    info = {"status": "allowed", **(info or {"unifiedWindows": windows})}
    return printing(json.dumps({"type": "rate_limit_event", "rate_limit_info": info}) + "\n", "") + success("claude")


def start(sample, *scenes, tasks=("one", "two"), **keys):
    stand_in(sample, "claude", *scenes)
    sample.start_with(list(tasks), **{"agent": "claude", "limits": {"quota": "80%"}, "sandbox": "off", **keys})


def said(done):
    return "\n".join(event.text for event in done.ledger.journal.since(0))


def for_all_projects(text):
    file = Path.home() / ".config/treadle/limits.yaml"
    file.parent.mkdir(parents=True)
    file.write_text(text)


def test_work_goes_on_below_it_and_waits_for_the_reset_at_it(sample):
    start(sample, at(79), at(80), at(1, 7 * HOUR), tasks=("one", "two", "three"))
    done = run(sample)
    times = [round(done.ledger.attempts.of_task(task)[0].started - CAPTURED) for task in ("one", "two", "three")]
    assert (done.stopped, times) == ("done", [0, 0, 2 * HOUR + 1])
    assert "until the agent can be called again" in said(done) and "80% of its 5-hour allowance" in said(done)


def test_a_reset_beyond_the_wait_stops_this_run_and_the_next_before_any_call(sample):
    start(sample, at(85, 50 * HOUR, "seven_day"))
    assert [run(sample).stopped, (done := run(sample)).stopped] == ["quota", "quota"]
    assert (done.task("two"), len(arguments(sample, "claude"))) == (("pending", 0), 1)
    assert run(sample, SteppingClock(CAPTURED + 51 * HOUR)).stopped == "done"


def test_an_older_client_gives_its_figure_only_near_the_limit(sample):
    near = {"rateLimitType": "seven_day", "resetsAt": CAPTURED + 50 * HOUR}
    start(sample, at(0, status="allowed_warning", utilization=0.9, **near))
    assert run(sample).stopped == "quota"


@pytest.mark.parametrize("scene", [success("claude"), at(0, rateLimitType="five_hour", resetsAt=CAPTURED + HOUR)])
def test_no_figure_is_not_zero(sample, scene):
    start(sample, scene)
    with pytest.raises(TreadleError, match="did not report how full"):
        run(sample)
    assert sample.outcomes() == {"one": "done", "two": "pending"}


def test_an_agent_that_never_reports_is_named_before_any_call(sample):
    sample.start_with(["one"], limits={"quota": 80})
    assert "does not report its allowance" in sample.treadle("run", code=2).stderr
    assert "does not report its allowance" in sample.treadle("doctor", "--no-trial", code=1).stdout
    assert sample.calls() == []


def test_the_fallback_works_meanwhile_and_is_said_to_be_unbounded(sample):
    start(sample, at(90), fallback=sample.agent('echo done > "$TREADLE_TASK.txt"', "spare"))
    done = run(sample)
    assert (done.stopped, done.clock.slept, sample.calls()) == ("done", 0, ["two"])
    assert "does not bound `sh " in said(done)


def test_one_models_window_holds_up_no_other_model(sample):
    start(sample, at(90, 50 * HOUR, "seven_day_opus"), at(5), agent={"use": "claude", "model": "opus"})
    assert run(sample).stopped == "quota"
    sample.loop(tasks="TODO.md", check="true", agent={"use": "claude", "model": "haiku"}, limits={"quota": 80})
    assert run(sample).stopped == "done"


def test_the_limit_for_all_projects_knows_what_another_project_was_told(sample):
    for_all_projects("quota: 50\n")
    start(sample, at(60, 50 * HOUR), tasks=["one"], limits=None)
    assert run(sample).stopped == "done"
    (folder := sample.folder / "other").mkdir()
    (other := Sample(folder)).start_with(["one"], agent="claude", limits={"quota": 90})
    done = run(other)
    assert (done.stopped, len(arguments(sample, "claude"))) == ("quota", 1) and "limits.yaml is 50%" in said(done)


def test_the_limit_for_all_projects_stops_no_loop_that_pays_by_the_token(sample):
    for_all_projects("quota: 50\n")
    os.environ["ANTHROPIC_API_KEY"] = "dummy-key"
    start(sample, success("claude"), limits=None)
    assert (done := run(sample)).stopped == "done" and "with ANTHROPIC_API_KEY set" in said(done)


@pytest.mark.parametrize("value", ["0", "0.8", "101", "most"])
def test_a_bad_percentage_is_refused(sample, value):
    sample.start_with(["one"])
    assert "a percentage from 1 to 100" in sample.treadle("run", "--max-quota", value, code=2).stderr


def headers(client, percent):
    reset = int(time.time()) + 50 * HOUR
    if client == "codex":
        given = {"used-percent": percent, "window-minutes": 10080, "reset-at": reset}
        return {f"x-codex-secondary-{name}": value for name, value in given.items()}
    given = {"status": "allowed", "7d-utilization": percent / 100, "7d-reset": reset}
    return {f"anthropic-ratelimit-unified-{name}": value for name, value in given.items()}


@pytest.mark.outside
@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_real_client_stops_at_it(sample, client):
    def conversation(task, percent):
        steps = [{"shell": f"echo done > {task}.txt"}, {"text": "Done.", "headers": headers(client, percent)}]
        return {"when": f"# Task {task}", "steps": steps}

    sample.start_with(["one", "two", "three"], agent=client, limits={"quota": 60})
    stage = Stage(sample, **{client: [conversation("one", 59), conversation("two", 61), conversation("three", 63)]})
    if client == "claude":  # it reports only on a subscription
        stage.env["CLAUDE_CODE_OAUTH_TOKEN"] = stage.env.pop("ANTHROPIC_API_KEY")
    for _ in range(2):
        assert "has used 61% of its 7-day allowance" in stage.treadle("run", code=4).stdout
    assert (sample.landed(), len(stage.requests(client))) == (["one", "two"], 4)
