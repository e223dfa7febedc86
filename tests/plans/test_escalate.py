"""A cheap agent first, and a task's own choice among the loop's."""

import pytest

COSTS = """result '{"status": "pass", "usage": {"cost_usd": %s}}'"""


def team(sample):
    scripts = {
        "cheap": f'[ $TREADLE_TASK = easy ] || touch broken; echo cheap > "$TREADLE_TASK.txt"; {COSTS % 1}',
        "middle": COSTS % 2,  # leaves the same files, which alone would stop the task
        "strong": f'rm -f broken; echo strong > "$TREADLE_TASK.txt"; {COSTS % 10}',
    }
    return {name: sample.agent(script, name) for name, script in scripts.items()}


@pytest.mark.slow
def test_each_later_attempt_goes_to_the_next_agent_and_the_report_compares_them(sample):
    tasks = "- [ ] easy\n- [ ] hard\n- [ ] known\n  - agent: `strong`\n"
    sample.start_with(tasks, agents=team(sample), agent="cheap", escalate=["middle", "strong"])
    sample.treadle("run")
    assert [sample.show(f"{task}.txt") for task in ("easy", "hard", "known")] == ["cheap", "strong", "strong"]
    assert sample.calls() == ["easy", "hard", "hard", "hard", "known"]
    rows = sample.json("report")["figures"]["agents"]
    assert [(row["agent"].partition(":")[0], row["landing_rate"], row["cost_usd"]) for row in rows] == [
        ("cheap", 0.5, 2),
        ("middle", 0, 2),
        ("strong", 1, 20),
    ]
    assert "50% landed (1 of 2 attempts); cost $2.00 for 2 calls; $2.00 per landed" in sample.treadle("report").stdout


def test_a_tasks_agent_field_never_runs_a_command(sample):
    mark = sample.notes / "ran"
    sample.start_with(f"- [ ] easy\n  - agent: `touch {mark}`\n", agents=team(sample), agent="cheap")
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"easy": "needs_human:contract"}
    assert "agent-unknown" in sample.treadle("lint", "--quick", code=1).stdout
    sample.treadle("approve", "easy")
    sample.treadle("run")
    assert sample.show("easy.txt") == "cheap" and not mark.exists()


def test_without_agents_the_field_is_an_ordinary_one(sample):
    mark = sample.notes / "ran"
    sample.start_with(f"- [ ] easy\n  - agent: `touch {mark}`\n", instructions="For {{ task.agent }}.")
    sample.treadle("run")
    assert f"For touch {mark}." in sample.prompts()[0] and not mark.exists()
