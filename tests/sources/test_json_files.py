"""Plain JSON and JSONL, Ralph, Task Master and beads."""

import json

import pytest
from support.task_files import TaskFiles

from treadle.errors import TreadleError
from treadle.sources.amend import amend

TASK_MASTER = ".taskmaster/tasks/tasks.json"
BEADS = ".beads/issues.jsonl"


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


PLAIN = [
    "Bare",
    {
        "id": 7.0,
        "Title": "Full",
        "check": "make",
        "scope": ["lib/"],
        "after": "bare",
        "priority": "high",
        "owner": "web",
    },
    {"target": "src/a.py", "status": "In Progress", "attempts": 2, "last_error": "boom"},
    {"name": "画面", "description": "直す", "done": True, "depends_on": [7]},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", PLAIN),
        ("t.JSON", {"version": 1, "Tasks": PLAIN}),
        ("t.jsonl", lines(*PLAIN)),
        ("t.ndjson", "\ufeff" + lines(*PLAIN).replace("\n", " \r\n\r\n\t")),
    ],
)
def test_plain_records(tmp_path, name, content):
    file = TaskFiles(tmp_path, name, content)
    assert file.states == {"bare": "pending", "7": "pending", "src-a-py": "pending", "画面": "done"}
    _, full, tried, named = file.reading.entries
    assert (full.task.check, full.task.scope, full.task.after) == (("make",), ("lib/",), ("bare",))
    assert (full.task.priority, full.task.fields) == (1, {"owner": "web"})
    assert (tried.attempts, tried.last_error, tried.task.fields) == (2, "boom", {"target": "src/a.py"})
    assert (named.task.body, named.task.after, file.reading.ordered) == ("直す", ("7",), False)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"status" :"todo", "title": "A", "n": 1.50}', '{"status" :"done", "title": "A", "n": 1.50}'),
        ('{"title": "A", "Status": "To Do"}', '{"title": "A", "Status": "Done"}'),
        ('{"title": "A", "状態": "未着手"}', '{"title": "A", "状態": "完了"}'),
        ('{"title": "A", "status": null}', '{"title": "A", "status": "done"}'),
        ('{"title": "A", "done": false}', '{"title": "A", "done": true}'),
        ('{"title":"\\u0041","x":{"status":1}}', '{"title":"\\u0041","x":{"status":1},"status":"done"}'),
        ('{"title": "A", "status": "closed"}', '{"title": "A", "status": "closed"}'),
        ('"A"', '"A"'),
    ],
)
def test_ticking_changes_only_the_status(tmp_path, before, after):
    assert TaskFiles(tmp_path, "t.json", f'\ufeff[\r\n\t{before}, "B"]').ticked("a") == f'\ufeff[\r\n\t{after}, "B"]'
    assert TaskFiles(tmp_path, "t.jsonl", f'"B"\r\n {before}').ticked("a") == f'"B"\r\n {after}'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.json", '[\n"A",\n"B" "C"]', "t.json:3: this is not valid JSON"),
        ("t.json", lines("A", "B"), "must be named .jsonl"),
        ("t.json", '{"todo": []}', "no list of tasks"),
        ("t.json", '[\n"A",\n7]', "t.json:3: 7 is not a task"),
        ("t.json", '[\n{"id": 1}]', "t.json:2: this task has no title"),
        ("t.json", '[{"title": "A", "status": "dnoe"}]', "`status` cannot be 'dnoe'"),
        ("t.json", '[{"title": "A", "check": [{}]}]', "`check` cannot be"),
        ("t.json", '["\\ud800"]', "a value cannot be read"),
        ("t.json", "[" * 60 + "]" * 60, "nested more than 50"),
        ("t.jsonl", '"A"\n\n{"title": \n', "t.jsonl:3: this is not valid JSON"),
        ("t.jsonl", '[\n"A"\n]', "a JSON list, not JSON Lines"),
        ("t.jsonl", "", "this file is empty"),
        ("t.xlsx", "", "cannot be read from a .xlsx file"),
    ],
)
def test_mistakes(tmp_path, name, text, message):
    with pytest.raises(TreadleError, match=message):
        TaskFiles(tmp_path, name, text).source.read()


def story(number, priority, **more):
    return {"id": f"US-00{number}", "title": f"Story {number}", "priority": priority, "passes": False, **more}


def test_ralph(tmp_path):
    first = story(2, 1, description="As a user", acceptanceCriteria=["`make` passes", "It is quick"], notes="")
    stories = [story(1, 2, check="make", status="in flight"), first, story(3, 3, passes=True)]
    file = TaskFiles(tmp_path, "prd.json", {"project": "Albums", "userStories": stories})
    assert file.states == {"US-001": "pending", "US-002": "pending", "US-003": "done"}
    assert file.waits == {"US-001": ["US-002"]}
    assert file.tasks["US-002"].body == "As a user\n\nAcceptance criteria:\n- `make` passes\n- It is quick"
    assert (file.tasks["US-002"].check, file.tasks["US-001"].check) == (("make",), ("make",))
    assert file.ticked("US-001") == file.text().replace("false", "true", 1)


def test_ralph_dependencies_outrank_priorities(tmp_path):
    file = TaskFiles(tmp_path, "prd.json", {"userStories": [story(1, 1, dependsOn=["US-002"]), story(2, 2)]})
    assert file.waits == {"US-001": ["US-002"]}


def task(number, status="pending", dependencies=(), subtasks=(), **more):
    given = {"dependencies": list(dependencies), "subtasks": list(subtasks), "status": status}
    return {"id": number, "title": f"Task {number}", **given, **more}


TASKS = [
    task(1, "completed"),
    task(
        "2",
        "in-progress",
        [1],
        [task(1, "done"), task("2.2", details="Use a list", dependencies=[1]), task(3, "cancelled")],
        description="The model",
        testStrategy="Run it",
        priority="high",
    ),
    task(3, "done", ["2"], [task(1, subtasks=[task(1), task(2, dependencies=[1, "2.2", 3])])]),
    task(4, "deferred", subtasks=[task(1)]),
    task(5, "blocked", [99]),
    task(6, "review"),
]


@pytest.mark.parametrize("content", [{"tasks": TASKS}, {"other": {"tasks": []}, "master": {"tasks": TASKS}}])
def test_task_master(tmp_path, content):
    file = TaskFiles(tmp_path, TASK_MASTER, content)
    assert file.states == {
        "1": "done",
        "2.1": "done",
        "2.2": "pending",
        "2.3": "skipped",
        "3.1.1": "pending",
        "3.1.2": "pending",
        "4.1": "skipped",
        "5": "needs_human",
        "6": "needs_human",
    }
    part = file.tasks["2.2"]
    assert part.body == "Part of: Task 2\nThe model\n\nTest strategy:\nRun it\n\nUse a list"
    assert (part.after, part.priority) == (("1", "2.1"), 1)
    assert file.waits["3.1.2"] == ["2.1", "2.2", "2.3", "3.1.1"]
    (warning,) = file.reading.warnings
    assert warning.endswith("`5` depends on `99`, which is no task here; it is ignored")
    assert file.text().splitlines()[int(warning.split(":")[1])].strip() == '"id": 5,'
    assert file.ticked("2.2") == file.text().replace('"in-progress"', '"done"').replace('"pending"', '"done"', 1)


def test_task_masters_current_tag(tmp_path):
    file = TaskFiles(tmp_path, TASK_MASTER, {"master": {"tasks": [task(1)]}, "web": {"tasks": [task(1), task(2)]}})
    stamp = file.source.stamp()
    file.write(".taskmaster/state.json", {"currentTag": "web"})
    assert (list(file.tasks), file.source.stamp() != stamp) == (["1", "2"], True)
    assert json.loads(file.ticked("1")) == {
        "master": {"tasks": [task(1)]},
        "web": {"tasks": [task(1, "done"), task(2)]},
    }
    amended = json.loads(amend(tmp_path, TASK_MASTER, "2", {"check": ["make"]}))
    assert amended["web"]["tasks"] == [task(1), task(2, check=["make"])]
    file.write(".taskmaster/state.json", {"currentTag": "gone"})
    with pytest.raises(TreadleError, match=r"(?s)under the tag `gone`.*master, web"):
        file.source.read()


def bead(name, status="open", links=(), **more):
    dependencies = [{"issue_id": name, "depends_on_id": other, "type": kind} for kind, other in links]
    given = {"status": status, "priority": 2, "issue_type": "task", "dependencies": dependencies}
    return {"id": name, "title": name.upper(), **given, **more}


@pytest.mark.parametrize("path", [BEADS, "export.jsonl"])
def test_beads(tmp_path, path):
    text = lines(
        {"_type": "memory", "key": "style", "value": "be brief"},
        bead("epic.1", links=[("parent-child", "epic")], description="Do it\n- check: `make`", priority=0),
        bead("epic", links=[("blocks", "a")], issue_type="epic", description="The whole"),
        bead("a", "in_progress", [("related", "b"), ("discovered-from", "b"), ("blocks", "gone")]),
        bead("b", links=[("Waits-For", "epic"), ("conditional-blocks", "c")]),
        bead("c", "closed", description="```"),
        bead("gone", "tombstone"),
        bead("later", "deferred"),
        bead("ci", issue_type="gate"),
    )
    file = TaskFiles(tmp_path, path, text)
    assert file.states == {
        "epic.1": "pending",
        "a": "pending",
        "b": "pending",
        "c": "done",
        "later": "skipped",
        "ci": "needs_human",
    }
    assert (file.waits, file.reading.warnings) == ({"epic.1": ["a"], "b": ["c", "epic.1"]}, [])
    part = file.tasks["epic.1"]
    assert (part.body, part.check, part.priority) == ("Part of: EPIC\nThe whole\n\nDo it", ("make",), 0)
    assert file.ticked("a") == text
    with pytest.raises(TreadleError, match="bd update"):
        amend(tmp_path, path, "a", {"check": ["make"]})


def test_beads_inside_each_other(tmp_path):
    text = lines(bead("a", links=[("parent-child", "b")]), bead("b", links=[("parent-child", "a")]))
    with pytest.raises(TreadleError, match="inside each other"):
        TaskFiles(tmp_path, BEADS, text).source.read()


@pytest.mark.parametrize("wrapped", [lambda features: features, lambda features: {"name": "x", "features": features}])
def test_a_feature_list_has_its_steps_and_is_ticked_by_its_flag(tmp_path, wrapped):
    feature = {
        "category": "ui",
        "description": "A cart can be emptied",
        "steps": ["Add a pot", "Press"],
        "passes": False,
    }
    file = TaskFiles(tmp_path, "feature_list.json", wrapped([feature]))
    ((name, task),) = file.tasks.items()
    assert (task.title, task.body) == ("A cart can be emptied", "steps:\n- Add a pot\n- Press")
    assert file.ticked(name) == file.text().replace("false", "true")
