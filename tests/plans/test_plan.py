"""From a goal to tasks in the person's own file."""

import json
from pathlib import Path

import pytest
from support.roles import says

from treadle.model.task import Task
from treadle.sources.append import appended
from treadle.sources.file import open_path

A = {"title": "Write a", "body": "The file a, with commas.\n\nAnd more.", "scope": ["a.txt"], "check": "test -e a.txt"}
B = {"title": "次に b を書く", "scope": ["b.txt", "c/"], "check": ["test -e b.txt", 'test "$(echo `echo 1`)" = 1']}
TASKS = [
    Task("a", A["title"], A["body"], (A["check"],), tuple(A["scope"])),
    Task("b", B["title"], "", tuple(B["check"]), tuple(B["scope"])),
]
RALPH = {"userStories": [{"id": "US-009", "title": "Old", "description": "", "priority": 1, "passes": True}]}
TASK_MASTER = {"master": {"tasks": [{"id": 4, "title": "Old", "status": "done", "dependencies": [], "subtasks": []}]}}


def planner(first, second=None):
    return f"""
        if [ $TREADLE_ROLE = worker ]; then [ -e a.txt ] && touch b.txt; touch a.txt
        elif grep -q "did not count" "$PROMPT"; then {says(data={"tasks": second or first})}
        else {says(data={"tasks": first}, summary="Two steps")}; fi"""


@pytest.mark.slow
def test_a_plan_is_shown_then_written_as_it_was_read_and_run(sample):
    sample.start_with("- [x] old\n", planner([A, B]))
    before = sample.checkout_state()
    assert "+- [ ] Write a" in sample.treadle("plan", "Write", "two files").stdout
    assert sample.checkout_state() == before and "Write two files" in sample.prompts()[0]
    assert sample.json("plan", "--write")["written"] and sample.roles() == ["planner"]
    assert "no goal" in sample.treadle("plan", "--write", code=2).stderr
    sample.commit()
    sample.treadle("run")
    assert sample.landed() == ["write-a", "次に-b-を書く"] and "[ ]" not in sample.show("TODO.md")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        ({**A, "check": "test -e elsewhere.txt"}, "check-outside-scope"),
        ({**A, "check": "test -e a.txt || true"}, "check-cannot-fail"),
        ({**A, "check": [1]}, "at `$.data.tasks[0].check[0]`"),
        ({**A, "body": "- when: `touch ran`"}, "read as a setting"),
        ({**A, "body": "- [ ] one\n- [ ] two"}, "at `$.data.tasks[0]`"),
    ],
)
def test_a_faulty_plan_is_sent_back_once(sample, bad, complaint):
    sample.start_with("- [x] old\n", planner([bad], [A]))
    assert [task["check"] for task in sample.json("plan", "Goal", "--write")["tasks"]] == [["test -e a.txt"]]
    assert [complaint in prompt for prompt in sample.prompts()] == [False, True]


def test_a_plan_that_stays_faulty_is_not_written(sample):
    sample.start_with("- [x] old\n", planner([{**A, "check": "test -e elsewhere.txt"}]))
    assert "Nothing was written" in sample.treadle("plan", "Goal", "--write", code=1).stdout
    assert len(sample.calls()) == 2 and not sample.git("status", "--short")


@pytest.mark.slow
@pytest.mark.parametrize("tasks", [None, "plans/new.md"])
def test_a_document_is_planned_for_a_loop_with_no_list_yet(sample, tasks):
    sample.start_with([], planner([A, B]), {"spec.md": "# Two files\nThe spec's words."})
    sample.loop(agent=sample.agent(planner([A, B])), **({"tasks": tasks} if tasks else {}))
    sample.treadle("plan", "--from", "spec.md", "--write")
    sample.treadle("run")
    assert len(sample.landed()) == 2 and "The spec's words" in sample.prompts()[0]


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("TODO.md", "\ufeff* [x] old\r\n\r\n## Out of scope\r\n\r\n* [ ] no", None),
        ("specs/x/tasks.md", "## Phase 1\n- [x] T009 [P] Old\n", ["T010", "T011"]),
        (".kiro/specs/x/tasks.md", "- [x] 2. Old\n  - [x] 2.1 Older\n", ["3", "4"]),
        ("plan.md", "### Task 1: Old\n- [x] step\n### Task 2: Older\n\n- [x] step\n", ["task-3", "task-4"]),
        ("prd.json", json.dumps(RALPH, indent=2), ["US-010", "US-011"]),
        ("tasks.json", json.dumps(TASK_MASTER, indent="\t"), ["5", "6"]),
        ("tasks.json", '["Old"]', None),
        ("tasks.json", "", None),
        ("tasks.jsonl", '{"name": "Old", "done": true}', None),
        ("tasks.csv", "ID;タイトル;状態\r\n7;Old;完了\r\n", ["8", "9"]),
        ("tasks.csv", "", None),
        ("tasks/01-old.md", "# Old\n", ["02-write-a", "03-次に-b-を書く"]),
    ],
)
def test_each_format_gets_its_own_kind_of_task(tmp_path, name, text, ids):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(text.encode())
    source = open_path(tmp_path, "tasks/" if name.startswith("tasks/") else name)
    for file, content in appended(source, TASKS, "The goal", None).files.items():
        (tmp_path / file).write_bytes(content)
    reading = source.read()
    first, second = (entry.task for entry in reading.entries[-2:])
    assert [(t.title, t.check, t.scope) for t in (first, second)] == [(t.title, t.check, t.scope) for t in TASKS]
    assert [first.id, second.id] == (ids or ["write-a", "次に-b-を書く"]) and "with commas" in first.body
    assert reading.ordered or second.after == (first.id,)
    content = (tmp_path / name).read_bytes()
    assert content.startswith(text.encode()[:3]) and content.endswith(b"\r\n") == ("\r" in text)


def test_do_finds_the_projects_tests_or_asks_for_a_check(sample):
    sample.commit({"a.txt": ""})
    agent = sample.agent(f"touch b.txt; {says(untestable='a file')}")
    assert "--check" in sample.treadle("do", "Write b", "--agent", agent, code=2).stderr
    sample.commit({"Makefile": b"test:\n\ttest -e b.txt\n"})
    assert "make test" in sample.treadle("do", "Write b", "--agent", agent).stderr
    assert sample.landed("treadle/do") == ["write-b"]


@pytest.mark.slow
@pytest.mark.parametrize("for_all", [False, True])
def test_a_plan_counts_towards_the_days_cost(sample, for_all):
    limits = {"limits": {"daily_cost": 3}} if not for_all else {}
    sample.start_with("- [ ] old\n", says(data={"tasks": [A]}, usage={"cost_usd": 2}), **limits)
    if for_all:
        (file := Path.home() / ".config/treadle/limits.yaml").parent.mkdir(parents=True, exist_ok=True)
        file.write_text("daily_cost: 3\n")
    sample.treadle("plan", "One")
    sample.treadle("plan", "Two", code=None)
    assert "has been reached" in sample.treadle("plan", "Three", code=2).stderr
    sample.treadle("run", code=4)
    assert sample.roles() == ["planner", "planner"]
