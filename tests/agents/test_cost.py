"""What calls cost, and the budget that they share."""

import json
import os
import signal

import pytest
from agents.replays import (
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
from support.sample import wait_for

from treadle.agents.prices import Counts, Tally, estimate
from treadle.errors import TreadleError

HANG = "exec sleep 600"
MODEL = "claude-sonnet-4-5"
GEMINI = "gemini-3.1-pro-preview"  # dearer above 200,000 tokens a request
REPLY = Counts(1200, 50, 200)
REPLY_COST = (1000 * 3 + 200 * 0.3 + 50 * 15) / 1e6
CAPTURED_COST = 0.01008  # of Claude Code's success


def lines(*events):
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)


def claude_reply(name, model=MODEL):
    """One reply of two blocks. Only its last event has the true number of output tokens."""
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 1}
    message = {"id": name, "model": model, "usage": usage, "content": [{"type": "text", "text": "Thinking"}]}
    return lines(
        {"type": "stream_event", "event": {"type": "message_start", "message": message}},
        *[{"type": "assistant", "message": message}] * 2,
        {"type": "stream_event", "event": {"type": "message_delta", "usage": {"output_tokens": 50}}},
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "cost", "estimated"),
    [
        ({"use": "claude"}, CAPTURED_COST, False),
        ({"use": "opencode"}, 0.00762, False),
        ({"use": "gemini"}, (2000 * 2 + 400 * 0.2 + 100 * 12) / 1e6, True),
        ({"use": "codex", "model": "gpt-5"}, (2000 * 1.25 + 400 * 0.125 + 100 * 10) / 1e6, True),
        ({"use": "codex", "model": "home-made"}, None, False),
    ],
    ids=["claude", "opencode", "gemini", "codex", "unknown"],
)
def test_cost_is_the_clients_own_else_an_estimate_else_unknown(sample, agent, cost, estimated):
    stand_in(sample, agent["use"], success(agent["use"]).replace("gemini-2.5-pro", GEMINI))
    sample.start_with(["One"], agent=agent)

    totals = run(sample).totals

    assert (totals.tokens, totals.cost_usd, bool(totals.estimated)) == (2500, pytest.approx(cost), estimated)


def test_opencodes_zero_for_a_model_with_no_price_is_shown_as_unknown(sample):
    stand_in(sample, "opencode", WORK + printing(capture("opencode", "success").replace("0.00381", "0")))
    sample.start_with(["One"], agent="opencode")

    run(sample)

    assert sample.json("status")["cost_usd"] is None
    assert "cost unknown" in sample.treadle("status").stdout


@pytest.mark.parametrize(("then", "reason"), [(HANG, "timeout"), ("exit 1", "agent_error")])
def test_a_call_that_times_out_or_fails_is_charged_once_for_each_message(sample, then, reason):
    stand_in(sample, "claude", printing(claude_reply("a") + claude_reply("b"), then))
    sample.start_with(["One"], agent="claude", limits={"attempts": 1, "call_time": 3 if then == HANG else 600})

    ran = run(sample)

    assert ran.task() == (f"failed:{reason}", 1)
    assert (ran.totals.tokens, ran.totals.cost_usd, ran.totals.estimated) == (2500, pytest.approx(2 * REPLY_COST), 1)
    log = next((sample.root / ".git/treadle/attempts").glob("*/output.log")).read_text()
    assert (log.count('"assistant"'), log.count("stream_event")) == (4, 0)


def test_a_failed_codex_call_is_charged_from_its_session_file(sample):
    thread = json.loads(capture("codex", "success").splitlines()[0])
    usage = {"input_tokens": 1200, "cached_input_tokens": 200, "output_tokens": 50}
    record = {"type": "token_usage_record", "payload": {"response_id": "r1", "usage": usage}}
    session = lines({"type": "turn_context", "payload": {"model": "gpt-5"}}, record, record, ["odd"]) + '{"type": "tok'
    folder = os.path.expanduser("~/.codex/sessions/2026/12/25")
    os.makedirs(folder)
    with open(f"{folder}/rollout-2026-12-25T16-35-00-{thread['thread_id']}.jsonl", "w") as file:
        file.write(session)
    stand_in(sample, "codex", printing(lines(thread, {"type": "turn.failed", "error": {"message": "No"}}), "exit 1"))
    sample.start_with(["One"], agent="codex", limits={"attempts": 1})

    totals = run(sample).totals

    assert (totals.tokens, totals.cost_usd) == (1250, pytest.approx(0.001775))


def test_a_cost_limit_that_cannot_be_measured_stops_the_run(sample):
    stand_in(sample, "codex", success("codex"))
    sample.start_with(["One", "Two"], agent={"use": "codex", "model": "home-made"}, limits={"cost": 5})
    ran = Run(sample)

    with pytest.raises(TreadleError, match=r"(?s)`limits.cost` cannot be kept.*limit `tokens` instead"):
        ran.go()

    assert (ran.task("one"), ran.task("two")) == (("done", 1), ("pending", 0))


def test_a_call_is_stopped_once_its_stream_has_passed_the_budget(sample):
    stand_in(sample, "claude", WORK + printing(claude_reply("a") + claude_reply("b"), HANG))
    sample.start_with(["One"], agent="claude", limits={"cost": 1.5 * REPLY_COST, "call_time": "2m"})

    ran = run(sample)

    assert (ran.stopped, ran.task(), ran.totals.cost_usd) == ("cost", ("pending", 0), pytest.approx(2 * REPLY_COST))


def test_claude_is_told_what_is_left_and_stopping_itself_there_fails_no_attempt(sample):
    stand_in(sample, "claude", success("claude"), replay("claude", "max-budget", "exit 1"))
    sample.start_with(["One", "Two"], agent="claude", limits={"cost": 0.022})

    ran = run(sample)

    assert [line.partition("--max-budget-usd ")[2] for line in arguments(sample, "claude")] == ["0.0220", "0.0120"]
    assert (ran.stopped, ran.task("one"), ran.task("two")) == ("cost", ("done", 1), ("pending", 0))


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_work_that_was_finished_as_the_budget_ran_out_still_lands(sample, client):
    stand_in(sample, client, WORK + replay(client, "success", "sleep 1"))
    sample.start_with(["One", "Two"], agent=client, limits={"tokens": 2500})

    ran = run(sample)

    assert (ran.stopped, ran.task("one"), ran.task("two")) == ("tokens", ("done", 1), ("pending", 0))


def test_parallel_workers_share_one_budget(sample):
    # None of them passes it alone, and none spends before all have started.
    together = 'until [ "$(wc -l < "$NOTES/claude.calls")" -ge 3 ]; do sleep 0.02; done\n'
    stand_in(sample, "claude", together + printing(claude_reply("a"), HANG))
    limits = {"cost": 2.5 * REPLY_COST, "call_time": "2m"}
    sample.start_with(["One", "Two", "Three", "Four"], agent="claude", parallel=3, limits=limits)

    ran = run(sample)

    assert (ran.stopped, ran.totals.calls, ran.totals.cost_usd) == ("cost", 3, pytest.approx(3 * REPLY_COST))
    assert {ran.task(task) for task in ("one", "two", "three", "four")} == {("pending", 0)}


@pytest.mark.slow
def test_a_crash_does_not_reset_the_budget(sample):
    stand_in(sample, "claude", printing(claude_reply("a"), HANG))
    sample.start_with(["One"], agent="claude", limits={"cost": 1.5 * REPLY_COST, "call_time": "2m"})
    first = sample.spawn("run")
    wait_for(lambda: arguments(sample, "claude") and sample.json("status")["tokens"] == 1250)
    first.send_signal(signal.SIGKILL)
    first.communicate()

    sample.treadle("run", code=4)

    status = sample.json("status")
    assert (status["stopped"], status["calls"], status["cost_usd"]) == ("cost", 2, pytest.approx(2 * REPLY_COST))
    assert arguments(sample, "claude")[1].endswith("--max-budget-usd 0.0020")


def test_the_daily_budget_spans_runs_and_frees_itself_after_a_day(sample):
    stand_in(sample, "claude", success("claude"))
    sample.start_with(["One", "Two"], agent="claude", limits={"daily_cost": CAPTURED_COST})
    clock = SteppingClock()

    assert run(sample, clock).stopped == "daily_cost"
    clock.sleep(23 * 3600)
    assert run(sample, clock).totals.calls == 1
    clock.sleep(2 * 3600)
    assert run(sample, clock).task("two") == ("done", 1)


@pytest.mark.parametrize(
    ("model", "like"),
    [
        ("anthropic/claude-sonnet-4-5", "claude-sonnet-4-5"),
        ("claude-sonnet-4-5[1m]", "claude-sonnet-4-5"),
        ("claude-opus-5-6", "claude-opus-5-5"),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("amazon-bedrock/eu.anthropic.claude-opus-4-9-v1:0", "us.anthropic.claude-opus-4-8-v1"),
    ],
)
def test_a_model_is_priced_by_its_plain_name_or_as_its_forerunner(model, like):
    assert estimate(model, REPLY) == estimate(like, REPLY) > 0


@pytest.mark.parametrize("model", ["", "home-made", "home-made-1.2", "ollama/deepseek-r1:671b-cloud"])
def test_an_unknown_model_has_no_price(model):
    assert estimate(model, REPLY) is None


def test_many_short_requests_are_not_priced_as_one_long_one():
    tally = Tally()
    for number in range(3):
        tally.add(str(number), GEMINI, Counts(100_000, 0))
    tally.settle({GEMINI: Counts(400_000, 0)})

    assert (tally.usage().tokens, tally.usage().cost_usd) == (400_000, pytest.approx(0.4 * 2))


@pytest.mark.parametrize("model", ["ollama/deepseek-r1", "deepseek-r1:8b", "openrouter/deepseek/deepseek-r1:free"])
def test_a_model_on_your_own_machine_or_a_free_one_costs_nothing(model):
    assert estimate(model, REPLY) == 0 < estimate("openrouter/deepseek/deepseek-r1", REPLY)


def test_a_regional_bedrock_model_has_bedrocks_price():
    assert estimate("us.anthropic.claude-sonnet-4-5-20250929-v1:0", REPLY) == pytest.approx(1.1 * REPLY_COST)


def test_a_cache_write_for_an_hour_costs_twice_the_input(sample):
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 3000}
    usage["cache_creation"] = {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000}
    reply = {"type": "assistant", "message": {"id": "a", "model": MODEL, "usage": usage, "content": []}}
    stand_in(sample, "claude", printing(lines(reply), "exit 1"))
    sample.start_with(["One"], agent="claude", limits={"attempts": 1})

    assert run(sample).totals.cost_usd == pytest.approx((1000 * 1.25 + 2000 * 2) * 3 / 1e6)
