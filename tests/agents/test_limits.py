"""Usage limits, outages and bad accounts, none of which is a task's fault."""

import os
import time
from datetime import datetime

import pytest
from agents.replays import (
    CAPTURED,
    CLIENTS,
    WORK,
    Run,
    SteppingClock,
    arguments,
    capture,
    printing,
    replay,
    run,
    stand_in,
    success,
)

from treadle.agents import opencode
from treadle.agents.resets import reset_time
from treadle.errors import TreadleError

RESETS_AT = 1798223676  # in the capture of Claude Code's limit
WORDS = "You've hit your limit · resets 6:34pm (UTC)"
HANG = "exec sleep 600"


@pytest.fixture(autouse=True)
def in_tokyo(environment):
    """So that a time which is read in the wrong zone shows."""
    os.environ["TZ"] = "Asia/Tokyo"
    time.tzset()
    yield
    del os.environ["TZ"]
    time.tzset()


def at(text):
    return datetime.fromisoformat(text).timestamp()


def claude_limit(words, then="exit 1"):
    """Without the event that gives the reset as a number."""
    lines = capture("claude", "usage-limit-5h").replace(WORDS, words).splitlines(keepends=True)
    return printing("".join(line for line in lines if "rate_limit_event" not in line), then)


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_a_success_that_quotes_a_limit_is_no_reason_to_wait(sample, client):
    quote = f"429 Too Many Requests: rate limit. Invalid API key. {WORDS}"
    output = capture(client, "success")
    for said in ("Wrote hello.txt.", "File created successfully", "Wrote file successfully."):  # prose, and tools
        output = output.replace(said, quote)
    assert quote in output
    stand_in(sample, client, f'{WORK}echo "{quote}" >&2\n{printing(output)}')
    sample.start_with(["One"], agent=client)

    ran = run(sample)

    assert (ran.task(), ran.clock.slept, ran.totals.calls) == (("done", 1), 0, 1)


@pytest.mark.slow
@pytest.mark.parametrize("code", [0, 1])
@pytest.mark.parametrize(
    ("client", "scene", "reset"),
    [
        ("claude", lambda then: replay("claude", "usage-limit-5h", then), RESETS_AT),
        (
            "claude",
            lambda then: claude_limit("You've hit your session limit · resets 12:50pm (America/Los_Angeles)", then),
            at("2026-12-25T12:50-08:00"),
        ),
        (
            "codex",
            lambda then: printing(capture("codex", "usage-limit-5h").replace("6:36 PM", "3:36 AM"), then),
            at("2026-12-26T03:36+09:00"),
        ),
        (
            "opencode",
            lambda then: printing(
                capture("opencode", "http-429").replace('Headers":{', 'Headers":{"retry-after":"900"'), then
            ),
            CAPTURED + 900,
        ),
    ],
    ids=["claude-event", "claude-words", "codex", "opencode"],
)
def test_a_real_limit_is_waited_out_and_uses_no_attempt(sample, client, scene, reset, code):
    stand_in(sample, client, scene(f"exit {code}"), success(client))
    sample.start_with(["One"], agent=client, limits={"attempts": 1, "time": "30m"})

    ran = run(sample)

    assert (ran.stopped, ran.task(), ran.totals.calls) == ("done", ("done", 1), 2)
    assert 0 < ran.clock.now() - reset < 2
    assert [event.kind for event in ran.ledger.journal.since(0)].count("waiting") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "scene", [replay("claude", "usage-limit-5h", "exit 1"), claude_limit(WORDS)], ids=["event", "words"]
)
def test_a_limit_that_outlasts_its_reset_backs_off_then_stops_resumably(sample, scene):
    stand_in(sample, "claude", scene)
    sample.start_with(["One"], agent="claude", limits={"wait": "3h30m"})

    ran = run(sample)

    first, *later = ran.gaps()
    assert 7000 < first < 7200
    assert later == [120, 240, 480, 960, 1800, 1800]
    assert (ran.stopped, ran.task()) == ("wait", ("pending", 0))
    assert ran.clock.slept <= 3.5 * 3600


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "scene"),
    [
        ("claude", claude_limit("利用上限に達しました")),
        ("claude", replay("claude", "http-429", "exit 1")),
        ("codex", replay("codex", "http-429", "exit 1")),
        ("opencode", replay("opencode", "http-429", "exit 1")),
        ("gemini", replay("gemini", "http-429", "exit 173")),
        ("gemini", replay("gemini", "daily-quota", "exit 173")),
    ],
    ids=["unknown-words", "claude", "codex", "opencode", "gemini", "gemini-daily"],
)
def test_a_limit_with_no_known_reset_backs_off_within_the_wait_and_the_next_run_resumes(sample, client, scene):
    stand_in(sample, client, scene, scene, scene, success(client))
    sample.start_with(["One"], agent=client, limits={"wait": "5m"})

    ran = run(sample)

    assert (ran.stopped, ran.task(), ran.gaps()) == ("wait", ("pending", 0), [60, 120])
    assert run(sample, ran.clock).task() == ("done", 1)


def test_a_reset_beyond_the_wait_stops_at_once(sample):
    stand_in(sample, "codex", replay("codex", "usage-limit-weekly", "exit 1"))
    sample.start_with(["One"], agent="codex")

    ran = run(sample)

    assert (ran.stopped, ran.task(), ran.clock.slept, ran.totals.calls) == ("wait", ("pending", 0), 0, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "scene"),
    [
        ("claude", replay("claude", "http-529", "exit 1")),
        ("codex", replay("codex", "http-500", "exit 1")),
        ("codex", replay("codex", "conn-refused", HANG)),
        ("opencode", replay("opencode", "http-500", "exit 1")),
        ("gemini", replay("gemini", "http-529", "exit 17")),
    ],
    ids=["claude", "codex", "codex-no-network", "opencode", "gemini"],
)
def test_an_outage_backs_off(sample, client, scene):
    stand_in(sample, client, scene, scene, success(client))
    sample.start_with(["One"], agent=client)

    ran = run(sample)

    assert (ran.task(), ran.gaps()) == (("done", 1), [10, 20])


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_retry_that_gets_through_is_no_outage(sample, client):
    retry = next(
        line
        for line in capture(client, "http-529" if client == "claude" else "http-500").splitlines()
        if "retry" in line or "Reconnecting" in line
    )
    stand_in(sample, client, f"{printing(retry, 'echo')}{success(client)}")
    sample.start_with(["One"], agent=client)

    ran = run(sample)

    assert (ran.task(), ran.totals.calls) == (("done", 1), 1)


def test_opencode_is_not_left_to_sleep_through_a_limit(sample, monkeypatch):
    monkeypatch.setattr(opencode, "PATIENCE", 0.1)
    log = (
        'timestamp=2026-12-25T16:35:00.265Z level=ERROR run=c522f7e9 message="stream error" providerID=p modelID=m '
        'session.id=ses_1 small=false agent=build mode=primary error.error="AI_APICallError: Rate limit exceeded"'
    )
    stand_in(sample, "opencode", f"echo '{log}' >&2; {HANG}", success("opencode"))
    sample.start_with(["One"], agent="opencode")

    ran = run(sample)

    assert (ran.task(), ran.gaps()) == (("done", 1), [60])


def test_the_fallback_works_until_the_reset(sample):
    clock = SteppingClock()
    stand_in(sample, "claude", replay("claude", "usage-limit-5h", "exit 1"), success("claude"))
    stand_in(sample, "codex", success("codex"), replay("codex", "usage-limit-weekly", "exit 1"))
    sample.start_with(["One", "Two"], agent="claude", fallback="codex")

    ran = run(sample, clock)

    def agents(task):
        return [attempt.order.agent.use for attempt in ran.ledger.attempts.of_task(task)]

    assert (agents("one"), ran.gaps("one")) == (["claude", "codex"], [0])
    assert agents("two") == ["codex", "claude"]
    assert (ran.task("one"), ran.task("two")) == (("done", 1), ("done", 1))
    assert 0 < clock.now() - RESETS_AT < 2


def test_work_that_a_limit_interrupts_is_built_on(sample):
    stand_in(sample, "claude", "echo half > half.txt\n" + claude_limit("Try later"), success("claude"))
    sample.start_with(["One"], agent="claude")

    assert run(sample).task() == ("done", 1)
    assert {"half.txt", "one.txt"} <= sample.files()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "scene", "fix"),
    [
        ("claude", replay("claude", "http-401", HANG), "/login"),
        ("claude", replay("claude", "no-auth", "exit 1"), "/login"),
        ("claude", replay("claude", "credit-low", "exit 1"), "add credit"),
        ("codex", printing("".join(capture("codex", "http-401").splitlines(True)[:3]), HANG), "codex login"),
        ("codex", replay("codex", "no-auth", "exit 1"), "codex login"),
        ("codex", replay("codex", "quota", "exit 1"), "add credit"),
        ("opencode", replay("opencode", "http-401", "exit 1"), "opencode auth login"),
        (
            "opencode",
            printing(capture("opencode", "http-429").replace("rate_limit_exceeded", "insufficient_quota"), "exit 1"),
            "add credit",
        ),
        ("gemini", replay("gemini", "http-401", "exit 145"), "GEMINI_API_KEY"),
        ("gemini", "echo 'Invalid auth method selected.' >&2; exit 41", "GEMINI_API_KEY"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_bad_key_or_an_empty_account_stops_the_run_and_blames_no_task(sample, client, scene, fix):
    stand_in(sample, client, scene)
    sample.start_with(["One", "Two"], agent=client, fallback="true", limits={"call_time": "2m"})
    ran = Run(sample)

    with pytest.raises(TreadleError) as raised:
        ran.go()

    assert fix in raised.value.fix
    assert (ran.task("one"), ran.task("two"), len(arguments(sample, client))) == (("pending", 0), ("pending", 0), 1)
    assert ran.ledger.attempts.of_task("one")[0].work.call.ending != "timeout"


def test_an_error_that_the_task_may_have_caused_is_a_failed_attempt(sample):
    output = capture("claude", "credit-low").replace("billing_error", "invalid_request")
    stand_in(sample, "claude", printing(output.replace("Credit balance is too low", "Prompt is too long"), "exit 1"))
    sample.start_with(["One"], agent="claude", limits={"attempts": 1})

    ran = run(sample)

    assert (ran.task(), ran.clock.slept) == (("failed:agent_error", 1), 0)
    assert "Prompt is too long" in ran.detail()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (WORDS, "2026-12-25T18:34Z"),
        ("resets 12:50am (America/Los_Angeles)", "2026-12-26T00:50-08:00"),
        ("resets 2am (Europe/Berlin)", "2026-12-26T02:00+01:00"),
        ("resets 12pm (Asia/Kolkata)", "2026-12-26T12:00+05:30"),
        ("resets 11pm", "2026-12-26T23:00+09:00"),
        ("resets 4:30pm (UTC)", "2026-12-25T16:30Z"),  # five minutes ago, not tomorrow
        ("resets 18:30 (UTC)", "2026-12-25T18:30Z"),
        ("resets Dec 29, 3:54am (UTC)", "2026-12-29T03:54Z"),
        ("resets Jan 1 at 3pm (UTC)", "2027-01-01T15:00Z"),
        ("resets Mar 29, 7pm (Europe/Berlin)", "2027-03-29T19:00+02:00"),
        ("or try again at 6:36\u202fPM.", "2026-12-26T18:36+09:00"),
        ("or try again at Dec 29th, 2026 3:56 AM.", "2026-12-29T03:56+09:00"),
        ("or try again in 5 days 22 hours 11 minutes.", "2026-12-31T14:46Z"),
        ("Your quota will reset after 1h2m3s.", "2026-12-25T17:37:03Z"),
        ("Please retry in 30.5s.", "2026-12-25T16:35:30.5Z"),
        ("Claude AI usage limit reached|1798223676", "2026-12-25T18:34:36Z"),
        ("or wait for limits to reset (every 5h and every week.).", None),
        ("5-hour limit reached", None),
        ("resets 3pm (Mars/Olympus)", None),
        ("resets 3pm (Asia)", None),
        ("resets Feb 30, 3pm (UTC)", None),
        ("resets 25:99", None),
    ],
)
def test_reset_times(words, expected):
    assert reset_time(words, CAPTURED) == (expected and at(expected))
