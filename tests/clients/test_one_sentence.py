"""From one sentence to commits, with a real client and real tests."""

import json
import sys

import pytest
from support.clients import Stage
from support.scripted_model import NO_OBJECTION

pytestmark = pytest.mark.outside

TEST = "import unittest\nimport shop\n\n\nclass Test(unittest.TestCase):\n    def test_it(self):\n        {}\n"
UNITTEST = f"{sys.executable} -m unittest"
PLAN = [
    {"title": "Add totals with tax", "scope": ["shop.py", "tests/"], "check": f"{UNITTEST} tests.test_total"},
    {"title": "Print prices in yen", "scope": ["shop.py", "tests/"], "check": f"{UNITTEST} tests.test_yen"},
]


def answer(**fields):
    return {"text": json.dumps({"status": "pass", **fields})}


def work(name, body, assertion, **result):
    test = {"write": f"tests/test_{name}.py", "content": TEST.format(f"self.assertEqual({assertion})")}
    return [{"shell": f"printf '\\n\\ndef {name}(x):\\n    return {body}\\n' >> shop.py"}, test, answer(**result)]


SCRIPT = [
    NO_OBJECTION,
    {"when": "Turn a goal into tasks", "steps": [answer(data={"tasks": PLAN})]},
    {
        "when": "# Task add-totals-with-tax-part-1",
        "steps": work(
            *("tax", "x // 10", "shop.tax(100), 10"),
            commit="Work out the tax on a price\n\nIt rounds down, as the till does.",
            notes=["Prices are whole yen"],
        ),
    },
    {
        "when": "This task was split",
        "steps": work(
            *("total", "sum(x) + tax(sum(x))", "shop.total([40, 60]), 110"),
            commit="Add totals with tax\n\nThe rate is fixed at 10%, so food is overtaxed.",
            follow_ups=[{"title": "Support the reduced rate for food"}],
        ),
    },
    {"when": "# Task add-totals", "steps": [answer(split=[{"title": "Work out the tax"}, {"title": "Sum up"}])]},
    {
        "when": "The previous attempt",
        "steps": [{"shell": "sed -i 's/str(x)/f\"¥{x:,}\"/' shop.py"}, answer(commit="Print prices in yen")],
    },
    {"when": "# Task print-prices", "steps": work("yen", "str(x)", "shop.yen(1200), '¥1,200'")},
]


def test_one_sentence_becomes_commits(sample):
    agents = {name: {"use": "claude", "model": f"claude-{name}-4-5"} for name in ("haiku", "opus")}
    sample.loop(tasks="TODO.md", agents=agents, agent="haiku", escalate="opus", check=UNITTEST, sandbox="require")
    tests = {"tests/__init__.py": "", "tests/test_shop.py": TEST.format("self.assertTrue(shop.NAME)")}
    sample.commit({"shop.py": 'NAME = "shop"\n', ".gitignore": "__pycache__/\n", **tests})
    stage = Stage(sample, claude=SCRIPT)

    stage.treadle("plan", "Show totals with tax, in yen", "--write")
    sample.commit(message="Plan the totals")
    stage.treadle("run")

    print(sample.git("log", "main..treadle/work"), sample.treadle("report").stdout, sample.treadle("inbox").stdout)
    subjects = sample.git("log", "--reverse", "--format=%s", "main..treadle/work").split("\n")
    assert subjects == ["Work out the tax on a price", "Add totals with tax", "Print prices in yen"]
    assert "food is overtaxed" in sample.git("log", "-1", "--format=%b", "treadle/work^")
    assert {(task["state"], task["proof"]) for task in sample.tasks().values()} == {("done", "proved")}
    last = [request for request in stage.requests("claude") if NO_OBJECTION["when"] not in request["prompt"]][-1]
    assert last["model"] == "claude-opus-4-5" and "Prices are whole yen" in last["prompt"]
    assert [(item["title"], item["reason"]) for item in sample.json("inbox")] == [
        ("Support the reduced rate for food", "proposed")
    ]
    assert "[ ]" not in sample.show("TODO.md")
