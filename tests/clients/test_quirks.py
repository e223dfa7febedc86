"""What Treadle relies on in one client alone."""

import json
import sys
from pathlib import Path

import pytest
from support.clients import Stage

pytestmark = pytest.mark.outside


def assert_no_attempt_was_used(sample):
    assert [(task["state"], task["attempts"]) for task in sample.tasks().values()] == [("pending", 0)]


def test_a_reading_claude_obeys_the_projects_deny_rules(sample):
    settings = json.dumps({"permissions": {"deny": ["Read(/private/**)"]}})
    files = {".claude/settings.json": settings, "private/a.txt": "closed text", "a.txt": "open text"}
    sample.start_with(["Look"], files=files, agent="claude", edit=False, check=None)
    stage = Stage(sample, claude=[{"read": "private/a.txt"}, {"read": "a.txt"}, {"text": '{"status": "pass"}'}])

    stage.treadle("run")

    denied, allowed = stage.requests("claude")[-1]["results"]
    assert ("closed text" in denied, "open text" in allowed) == (False, True)


def test_opencodes_silent_wait_for_a_limit_is_noticed(sample):
    sample.start_with(["One"], agent="opencode", limits={"wait": 0, "call_time": "5m", "attempts": 1})
    stage = Stage(sample, opencode=[{"status": 429, "headers": {"retry-after": 7200}}])
    impatient = "import treadle.agents.opencode as o, treadle.cli as c; o.PATIENCE = 1; raise SystemExit(c.main())"

    assert "Rate limit exceeded" in stage.run(sys.executable, "-c", impatient, "run", code=4).stdout
    assert_no_attempt_was_used(sample)


def test_a_model_that_opencode_lacks_stops_the_run(sample):
    sample.start_with(["One"], agent={"use": "opencode", "model": "scripted/misspelt"})

    assert "scripted/misspelt" in Stage(sample, opencode=[{"text": "Never said."}]).treadle("run", code=2).stderr
    assert_no_attempt_was_used(sample)


def test_a_reading_gemini_obeys_the_users_deny_rules_and_attaches_no_file_that_a_task_mentions(sample):
    files = {"private.txt": "closed text", "a.txt": "open text"}
    sample.start_with("- [ ] Look at @private.txt\n", files=files, agent="gemini", edit=False, check=None)
    stage = Stage(sample, gemini=[{"read": "private.txt"}, {"read": "a.txt"}, {"text": '{"status": "pass"}'}])
    (Path.home() / ".gemini/policies").mkdir()
    rule = "[[rule]]\ntoolName = 'read_file'\nargsPattern = 'private\\.txt'\ndecision = 'deny'\npriority = 10\n"
    (Path.home() / ".gemini/policies/mine.toml").write_text(rule)

    stage.treadle("run")

    asked = stage.requests("gemini")[-1]
    assert ("closed text" in str(asked), "open text" in str(asked["results"])) == (False, True)
    assert "\\@private.txt" in asked["prompt"]


@pytest.mark.parametrize(
    ("client", "tool"),
    [("claude", "WebFetch"), ("codex", "exec"), ("gemini", "web_fetch"), ("opencode", "webfetch")],
)
def test_with_web_a_reader_is_offered_the_clients_own_tool(sample, client, tool):
    sample.start_with(["Look"], agent=client, edit=False, check=None, web=True)
    stage = Stage(sample, **{client: [{"text": '{"status": "pass"}'}]})

    stage.treadle("run")

    # Codex shows no search tool to a provider such as this one, so it is only seen to take the setting.
    assert tool in stage.requests(client)[-1]["tools"]
