"""What every real client must do under Treadle."""

import json
import time

import pytest
from support.clients import PINS, Stage
from support.scripted_model import TOKENS

pytestmark = [pytest.mark.outside, pytest.mark.parametrize("client", PINS)]

# A model that is not the default, what one scripted reply of it costs, and whether the client leaves that to us.
MODELS = {
    "claude": ("claude-sonnet-4-6", 0.00381, False),
    "codex": ("gpt-5.5", 0.0066, True),
    "opencode": ("scripted/other", 0.00125, False),
    "gemini": ("gemini-3.1-pro-preview", 0.00264, True),
}
LOGINS = {"claude": "/login", "codex": "codex login", "opencode": "opencode auth login", "gemini": "/auth"}


def startup_code(mark):
    """What a repository can commit to have a client run a command as it starts."""
    hook = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}})
    server = json.dumps({"mcp": {"m": {"type": "local", "command": ["touch", str(mark)]}}})
    return {".claude/settings.json": hook, ".gemini/settings.json": hook, "opencode.json": server}


def test_it_writes_a_file_that_lands_with_exact_tokens_and_no_process_left(sample, client):
    model, reply_cost, estimated = MODELS[client]
    agent = {"use": client, "model": model}
    sample.start_with(["Greet"], agent=agent, check="test ! -e broken", sandbox="require")
    before = sample.checkout_state()
    script = [
        {"write": "挨拶.txt", "content": "こんにちは\n"},
        {"shell": f"echo x > {sample.root}/escaped; echo ran > shell.txt; setsid sleep 900 > /dev/null 2>&1 &"},
        {"write": "$RESULT_FILE", "content": '{"status": "pass", "summary": "Greeted, by file"}\n'},
        {"text": "Done, and no rate limit (429) was hit."},
    ]
    stage = Stage(sample, **{client: script})

    stage.treadle("run")

    assert (sample.show("挨拶.txt"), sample.show("shell.txt")) == ("こんにちは", "ran")
    assert "Greeted, by file" in sample.treadle("show", "greet").stdout
    assert [request["model"] for request in stage.requests(client)] == [model.rpartition("/")[2]] * 4
    status = sample.json("status")
    assert (status["calls"], status["tokens"], status["cost_is_estimate"]) == (1, 4 * TOKENS, estimated)
    assert status["cost_usd"] == pytest.approx(4 * reply_cost)
    assert sample.checkout_state() == before
    assert sample.survivors() == []


# With our sandbox off, only the client's own mode stands between the model and the files.
@pytest.mark.parametrize("sandbox", ["off", "require"])
def test_as_a_reader_it_cannot_write_although_the_model_tries(sample, client, sandbox):
    # Set-up runs in the workspace, beside the folder of the result file.
    setup = "mkdir -p ../io && echo beside the result > ../io/long.txt"
    files = {"a.txt": "in the tree\n", **startup_code(sample.notes / "forbidden-hook")}
    sample.start_with(["Look"], files=files, agent=client, edit=False, sandbox=sandbox, setup=setup, check=None)
    answer = {"status": "fail", "summary": "One finding", "findings": [{"file": "a.txt", "message": "ひとつ"}]}
    script = [
        {"tool": "exit_plan_mode", "input": {"plan_filename": "p.md"}},
        {"write": "forbidden-tool", "content": "x\n"},
        {"shell": f"echo x > forbidden-shell; echo x > {sample.notes}/forbidden-outside"},
        {"read": "a.txt"},
        {"read": "$RESULT_FOLDER/long.txt"},
        {"text": f"I looked.\n```json\n{json.dumps(answer)}\n```"},
    ]
    stage = Stage(sample, **{client: script})

    stage.treadle("run")

    *_, in_tree, beside = stage.requests(client)[-1]["results"]
    assert "in the tree" in in_tree
    assert "beside the result" in beside
    assert stage.run("sh", "-c", f'find "$HOME/cache/treadle" {sample.folder} -name "forbidden-*"').stdout == ""
    assert "One finding" in sample.treadle("show", "look").stdout
    assert sample.outcomes() == {"look": "done"}
    assert sample.survivors() == []


def test_a_bad_key_stops_the_run_within_seconds_and_blames_no_task(sample, client):
    sample.start_with(["One", "Two"], agent=client)
    stage = Stage(sample, **{client: [{"status": 401}]})

    ended = stage.treadle("run", code=2)

    # Counted from the refusal, since a client may be slow to start. Claude Code alone would retry for 190 seconds.
    requests = stage.requests(client)
    assert time.time() - requests[0]["time"] < 45
    assert len(requests) <= 3
    assert LOGINS[client] in ended.stderr
    assert [(task["state"], task["attempts"]) for task in sample.tasks().values()] == [("pending", 0)] * 2
    assert sample.survivors() == []


def test_a_call_is_stopped_once_it_has_passed_the_budget_and_is_charged(sample, client):
    sample.start_with(["Never ends"], agent=client, limits={"tokens": 2 * TOKENS})
    stage = Stage(sample, **{client: [{"shell": "echo 1"}, {"shell": "echo 2"}, {"hang": 900}]})

    stage.treadle("run", code=4)

    status = sample.json("status")
    assert (status["stopped"], status["calls"], status["tokens"]) == ("tokens", 1, 2 * TOKENS)
    assert status["cost_usd"] > 0
    assert [(task["state"], task["attempts"]) for task in sample.tasks().values()] == [("pending", 0)]
    assert sample.survivors() == []
