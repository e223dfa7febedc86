"""What Treadle relies on in one client alone."""

import json
import sys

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
