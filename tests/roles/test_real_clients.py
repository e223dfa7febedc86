"""One task through every phase, with Claude Code as planner and worker and Codex as reviewer."""

import json

import pytest
from support.clients import Stage
from support.roles import PASS, rejection

pytestmark = pytest.mark.outside


def says(when, result, *first):
    return {"when": when, "steps": [*first, {"text": json.dumps(result)}]}


def test_two_real_clients_take_a_task_from_design_to_landing(sample):
    checklist = "- [ ] Greet\n  - check: `grep -q hello greeting.txt`\n"
    sample.start_with(checklist, agent="claude", planner="claude", reviewer="codex")
    stage = Stage(
        sample,
        claude=[
            says(["# Design task", "Which file?"], {"status": "pass", "data": {"plan": "Write greeting.txt"}}),
            says("# Design task", {"status": "pass", "data": {"plan": "Write something"}}),
            says(["# Task", "Greet somebody"], PASS, {"shell": "echo hello world > greeting.txt"}),
            says(["# Task", "Write greeting.txt"], PASS, {"shell": "echo hello > greeting.txt"}),
        ],
        codex=[
            says(["# Review the design", "Write something"], rejection("Which file?")),
            says("# Review the design", PASS),
            says("+hello world", PASS),
            says("# Review the change", rejection("Greet somebody", file="greeting.txt", line=1)),
        ],
    )

    stage.treadle("run", code=3)
    assert sample.treadle("show", "greet", "--plan").stdout == "Write greeting.txt\n"
    sample.treadle("approve", "greet")
    stage.treadle("run")

    assert [(a["role"], a["agent"], a["step"]) for a in sample.json("show", "greet")["history"]] == [
        ("planner", "claude", "advance"),
        ("reviewer", "codex", "retry"),
        ("planner", "claude", "advance"),
        ("reviewer", "codex", "ask"),
        ("worker", "claude", "advance"),
        ("reviewer", "codex", "retry"),
        ("worker", "claude", "advance"),
        ("reviewer", "codex", "land"),
    ]
    assert (sample.landed(), sample.show("greeting.txt")) == (["greet"], "hello world")
