"""A task that is too large is done in parts, under the same terms."""

import shutil
import subprocess

import pytest
from support.roles import says

BIG = "- [ ] big\n  - scope: `src/`\n  - check: `test -e src/a && test -e src/b`\n- [ ] later\n"
PARTS = [{"title": "Write a", "check": "test -e src/a"}, {"title": "Write b"}]


def agent(first="touch src/a", last="touch src/b", parts=PARTS):
    return f"""
        mkdir -p src
        case $TREADLE_TASK in
        big) if grep -q "was split" "$PROMPT"; then {last}; else touch src/junk; {says(split=parts)}; fi ;;
        big-part-1) {first} ;;
        *) touch "$TREADLE_TASK.txt" ;;
        esac"""


@pytest.mark.slow
def test_the_parts_land_in_order_and_the_last_finishes_the_task(sample):
    sample.start_with(BIG, agent(), limits={"attempts": 1})
    sample.treadle("tell", "big", "Use tabs")
    sample.treadle("run")
    assert sample.git("log", "--format=%s", "main..treadle/work").split("\n") == ["later", "Write b", "Write a"]
    assert sample.landed() == ["big-part-1", "big", "later"] and "src/junk" not in sample.files()
    assert "[ ] big" in sample.show("TODO.md", "treadle/work~2") and "[x] big" in sample.show("TODO.md")
    assert "Use tabs" in sample.prompts()[1] and sample.tasks()["big"]["attempts"] == 1
    assert sample.ledger_problems() == []
    shutil.rmtree(sample.root / ".git/treadle")
    sample.treadle("run")
    assert sample.outcomes() == {"big": "done", "later": "done"} and len(sample.calls()) == 4


def test_a_split_cannot_dodge_the_tasks_check(sample):
    parts = [{"title": "Write a", "check": "true"}, {"title": "Nothing more", "check": "true"}]
    sample.start_with(BIG, agent(last="touch src/c", parts=parts), limits={"attempts": 1})
    sample.treadle("run", "--task", "big", code=3)
    assert sample.outcomes() == {"big": "failed:check_failed", "big-part-1": "done", "later": "pending"}


@pytest.mark.parametrize(
    ("first", "outcome"),
    [
        ("touch src/a elsewhere", "failed:out_of_scope"),
        ("touch src/a; echo 'exit 0' > src/verify.sh", "failed:out_of_scope"),
        ("touch src/a src/conftest.py", "failed:out_of_scope"),
        ("touch src/a; rm src/kept", "failed:check_failed"),
        ("touch src/a src/test_new.py", "done"),
    ],
)
def test_a_part_keeps_the_scope_and_what_the_tasks_checks_rest_on(sample, first, outcome):
    tasks = "- [ ] big\n  - scope: `src/`\n  - check: `sh src/verify.sh`\n  - check: `test -e src/kept`\n"
    parts = [{**PARTS[0], "scope": ["*"], "allow": ["*"]}, PARTS[1]]
    files = {"src/verify.sh": "test -e src/b\n", "src/kept": ""}
    sample.start_with(tasks, agent(first, parts=parts), files, limits={"attempts": 1}, prove=False)
    sample.treadle("run", code=None)
    assert sample.outcomes() == {"big": "done" if outcome == "done" else "pending", "big-part-1": outcome}


def test_a_part_may_extend_an_old_test_that_the_tasks_check_does_not_run(sample):
    tasks = "- [ ] big\n  - check: `grep -q b src/b.txt`\n"
    script = agent("touch src/a; echo '# more' >> tests/test_a.py", "echo b > src/b.txt")
    sample.start_with(tasks, script, {"tests/test_a.py": "# a\n"}, prove=False)
    sample.treadle("run")
    assert sample.landed() == ["big-part-1", "big"]


def test_an_agents_own_check_is_no_proof(sample):
    sample.start_with(BIG, agent(), prove=True, limits={"attempts": 1})
    sample.treadle("run", "--task", "big", code=3)
    assert sample.outcomes()["big-part-1"] == "failed:unproved"


@pytest.mark.slow
@pytest.mark.parametrize(("limits", "tasks"), [({}, 3), ({"new_tasks": 1}, 2), ({"new_tasks": 0}, 1)])
def test_an_agent_that_always_splits_is_stopped(sample, limits, tasks):
    sample.start_with(["big"], says(split=PARTS), limits={"attempts": 1, **limits})
    sample.treadle("run", code=3)
    outcomes = sample.outcomes()
    assert len(outcomes) == len(sample.calls()) == tasks and "failed:invalid_result" in outcomes.values()
    assert "If it is too large" not in sample.prompts()[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "path"),
    [([{"title": "a"}, {"body": "b"}], "$.split[1]"), ([{"title": "a", "check": "if"}, PARTS[1]], "$.split[0].check")],
)
def test_a_malformed_split_is_sent_back_with_its_path(sample, parts, path):
    sample.start_with(["big"], f"if [ $TREADLE_ATTEMPT = 1 ]; then {says(split=parts)}; else touch a; fi")
    sample.treadle("run")
    assert f"at `{path}`" in sample.prompts()[1] and sample.landed() == ["big"]


@pytest.mark.slow
def test_parts_outlive_an_edit_of_the_list_and_end_with_their_task(sample):
    sample.start_with(BIG, agent())
    sample.treadle("run", "--max-calls", "1", code=4)
    sample.commit({"TODO.md": f"- [ ] first\n{BIG}"})
    assert [task["id"] for task in sample.json("run", "--dry-run")["order"]][-2:] == ["big", "later"]
    sample.treadle("skip", "big")
    sample.treadle("run")
    assert sample.outcomes()["big-part-1"] == "skipped" and sample.ledger_problems() == []


@pytest.mark.slow
def test_it_works_through_next_and_ingest(sample):
    sample.start_with(BIG, agent=None)
    command = sample.agent(agent())
    for _ in range(3):
        handed = sample.json("next")
        env = {"TREADLE_TASK": handed["task"], "TREADLE_RESULT": handed["result_file"]}
        subprocess.run(command, shell=True, input=handed["prompt"].encode(), cwd=sample.root, env=env, check=True)
        sample.treadle("ingest")
    assert sample.landed("main") == ["big-part-1", "big"] and sample.git("status", "--short") == ""
