"""A folder in which each Markdown file is a task."""

import pytest
from support.task_files import TaskFiles

from treadle.errors import TreadleError
from treadle.sources.amend import amend

FILES = {
    "task-10.md": "# Last\n\nDo it.\n\n- [ ] It works\n\n## Check\n\n- `make`\n",
    "task-2 - Second.md": "---\nid: TASK-2\ntitle: Second\nstatus: To Do\ndependencies:\n- task-1\nparent: epic\n---\n",
    "task-1.md": "---\ncheck: make a\npriority: high\n---\n# First\n**Status:** Done\n- check: `make b`\n",
    "epic.md": "# The whole\n- scope: `app/`\n",
    "done/old.md": "# Old\n",
    "画面 の修正.md": "直す\n",
    "README.md": "# About\n",
    "_template.md": "# Title\n",
    "sketch.png": "png",
}


@pytest.fixture
def folder(tmp_path):
    return lambda files: TaskFiles(tmp_path, "tasks/", files)


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_file_is_a_task(folder, saved):
    tasks = folder({name: saved(text) for name, text in FILES.items()})
    assert list(tasks.states.items()) == [
        ("old", "done"),
        ("epic", "pending"),
        ("task-1", "done"),
        ("TASK-2", "pending"),
        ("task-10", "pending"),
        ("画面-の修正", "pending"),
    ]
    _, parent, first, second, last, bare = tasks.tasks.values()
    assert parent.after == ("TASK-2",)
    assert (first.title, first.check, first.priority) == ("First", ("make a", "make b"), 1)
    assert (second.after, second.scope, second.body) == (("task-1",), ("app/",), "Part of: The whole")
    assert (last.body, last.check, last.file) == ("Do it.\n\n- [ ] It works", ("make",), "tasks/task-10.md")
    assert (bare.title, bare.body, tasks.reading.warnings) == ("画面 の修正", "直す", [])


def test_which_files_are_its_own(folder):
    tasks = folder(FILES)
    paths = ("tasks/new.md", "tasks/done/x.md", "tasks/README.md", "tasks/sketch.png", "tasks2/a.md", "a.md")
    assert [path for path in paths if tasks.source.owns(path)] == ["tasks/new.md", "tasks/done/x.md"]
    stamps = {tasks.source.stamp(), tasks.source.stamp()}
    tasks.write("tasks/done/old.md", "# Older\n")
    stamps.add(tasks.source.stamp())
    (tasks.root / "tasks/epic.md").unlink()
    assert len(stamps | {tasks.source.stamp()}) == 3


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\r\nStatus: 'To Do' # c\r\nx: 1\r\n---\r\n", "---\r\nStatus: 'Done' # c\r\nx: 1\r\n---\r\n"),
        ("---\nstatus:\nx: 1\n---\n", "---\nstatus: done\nx: 1\n---\n"),
        ("---\ndone: false\n---\n", "---\ndone: true\n---\n"),
        ("---\nx:\n  status: 1\n---\nText", "---\nx:\n  status: 1\nstatus: done\n---\nText"),
        ("# A\n- **Status**: in progress\n", "# A\n- **Status**: done\n"),
        ("# A\n## 状態\n\n未着手\n", "# A\n## 状態\n\n完了\n"),
        ("\ufeff# A\r\nStatus: 500 today", "\ufeff---\r\nstatus: done\r\n---\r\n# A\r\nStatus: 500 today"),
    ],
)
def test_ticking(folder, before, after):
    tasks = folder({"a.md": before})
    assert tasks.ticked("b", path="tasks/a.md") == before
    assert tasks.ticked("a", path="tasks/a.md") == after
    assert folder({"a.md": after}).states == {"a": "done"}
    assert tasks.ticked("a", path="tasks/a.md") == after


def test_files_with_one_name(folder):
    tasks = folder({"api/a.md": "Status: open", "web/a.md": "Status: open"})
    assert [tasks.ticked("a-2", path=task.file) for task in tasks.tasks.values()] == ["Status: open", "Status: done"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# A\n\nText\n", "# A\n\nText\n\n- check: `new`\n"),
        ("# A\n- [ ] A\n## Check\n```\nold\n```\n\n## Notes\n", "# A\n- [ ] A\n## Check\n\n- `new`\n\n## Notes\n"),
        ("# A\n## Check\n- It is quick\n- `old`\n", "# A\n## Check\n- It is quick\n- `new`\n"),
        ("---\ncheck:\n- old\n\n# c\nx: 1\n---\n- check: `y`\n", '---\ncheck: ["new"]\n\n# c\nx: 1\n---\n'),
    ],
)
def test_amending(folder, tmp_path, before, after):
    folder({"a.md": before})
    assert amend(tmp_path, "tasks/a.md", "a", {"check": ["new"]}).decode() == after


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"README.md": "x", "a.md": ""}, "tasks: there is no Markdown file of a task"),
        ({"a.md": "---\ncheck: ! grep x\n---\n"}, "tasks/a.md:2: YAML gives a leading !"),
        ({"a.md": "---\nx: 1\n---\n- check: `make\n"}, "tasks/a.md:4: the code span"),
    ],
)
def test_mistakes(folder, files, message):
    with pytest.raises(TreadleError, match=message):
        folder(files).source.read()


def test_a_run_ticks_each_file_and_drops_the_agents_edits_to_them(sample):
    agent = sample.agent('echo x > "$TREADLE_TASK.txt"; echo "# Mine" > tasks/new.md; echo more >> tasks/b.md')
    sample.loop(tasks="tasks", agent=agent, check="true")
    sample.commit({"tasks/a.md": "# A\nStatus: open\n- after: `b`\n", "tasks/b.md": "# B\nStatus: To Do\n"})
    sample.treadle("run")
    assert sample.landed() == ["b", "a"]
    assert (sample.show("tasks/a.md"), sample.show("tasks/b.md")) == (
        "# A\nStatus: done\n- after: `b`",
        "# B\nStatus: Done",
    )
    assert "tasks/new.md" not in sample.files()


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("- Status: done (checked by Ann)", "done"),
        ("**Status**: ✅ COMPLETE", "done"),
        ("## Status\n✅ Completed - it shipped in May", "done"),
        ("| Key | Value |\n|---|---|\n| ステータス | 完了 |", "done"),
        ("Created: 2031-04-01\nCompleted: 2031-04-02", "done"),
        ("## Status: DEFERRED until the audit", "skipped"),
        ("Status: abandoned", "skipped"),
        ("Status: Proposed", "pending"),
        ("## Step 1\nStatus: ✅ done", "pending"),
        ("## Log\nCompleted: 2031-04-02", "pending"),
        ("| Status | Done | Open |\n|---|---|---|", "pending"),
        ("## Status\n- [ ] done", "pending"),
    ],
)
def test_a_status_among_other_words(folder, text, state):
    tasks = folder({"a.md": f"# A\n{text}\n"})
    assert (tasks.states, tasks.reading.warnings) == ({"a": state}, [])


@pytest.mark.parametrize("status", ["Tested", "Done by Friday", "完了（一部）", "Error (500)"])
def test_a_status_that_is_not_understood_leaves_the_task_open_and_is_named(folder, status):
    tasks = folder({"a.md": f"# A\nStatus: {status}\n"})
    assert tasks.states == {"a": "pending"} and tasks.reading.warnings[0].startswith("tasks/a.md:2: this status")


def test_only_the_word_of_a_status_is_ticked(folder):
    tasks = folder({"a.md": "# A\nStatus: in progress (Ann)\n"})
    assert tasks.ticked("a", path="tasks/a.md") == "# A\nStatus: done (Ann)\n"


def test_a_heading_that_any_task_may_have_is_no_title(folder):
    tasks = folder({"a.md": "## 概要\n直す\n", "b.md": "## Mend the basket\n"}).tasks
    assert [(task.title, task.body) for task in tasks.values()] == [("a", "## 概要\n直す"), ("Mend the basket", "")]


def test_fields_that_stand_side_by_side(tmp_path):
    text = "# A\n\n**Area:** api · **Priority:** low | **Status**: %s\n"
    folder = TaskFiles(tmp_path, "tasks/", {"a.md": text % "open", "b.md": text % "done"})
    assert folder.states == {"a": "pending", "b": "done"} and folder.tasks["a"].priority == 3
    assert folder.ticked("a", path="tasks/a.md") == text % "done"


def test_a_number_names_the_file_that_has_no_more_than_it(tmp_path):
    files = {"issue-04.md": "# A\n", "issue-04-bis.md": "# B\n\n## Blocked by\n- #4\n"}
    assert TaskFiles(tmp_path, "tasks/", files).tasks["issue-04-bis"].after == ("issue-04",)


@pytest.mark.parametrize("label", ["作業後チェック", "Validation Commands", "検証コマンド"])
def test_a_file_of_sections_that_ends_with_its_commands(tmp_path, label):
    task = TaskFiles(tmp_path, "tasks/", {"a.md": f"## 前提\nなし\n## {label}\n```sh\nmake lint\n```\n"}).tasks["a"]
    assert (task.title, task.check) == ("a", ("make lint",))


@pytest.mark.parametrize(("said", "state"), [("fixed in v1.2", "done"), ("done in part", "pending")])
def test_a_status_may_say_where_it_was_done(tmp_path, said, state):
    assert TaskFiles(tmp_path, "tasks/", {"a.md": f"# A\n\nStatus: {said}\n"}).states == {"a": state}


@pytest.mark.parametrize(
    "bad",
    [
        "---\nid: B\ncheck: ! grep x\n---\n",
        "---\nid: B\nstatus: mulling\n---\n",
        "---\nid: B\npriority: soon\n---\n",
        "---\nid: B\n---\n```\n",
        "---\nid: B\n---\n# 画面\n".encode("shift_jis"),
    ],
)
def test_a_bad_file_stops_only_itself_and_what_comes_after_it(folder, bad):
    tasks = folder({"a.md": "# A\n", "b.md": bad, "c.md": "# C\n- after: `B`\n", "done/d.md": "```\n"})
    assert tasks.states == {"a": "pending", "B": "needs_human", "c": "pending", "d": "done"}
    assert tasks.waits == {"c": ["B"]} and tasks.reading.warnings[0].startswith("tasks/b.md:")


@pytest.mark.slow
def test_bad_files_wait_until_they_are_mended(sample):
    sample.loop(tasks="tasks", agent=sample.agent('echo x > "$TREADLE_TASK.txt"'), check="true")
    sample.commit({"tasks/a.md": "# A\n- check: `make\n", "tasks/b.md": "# B\n- after: `z`\n", "tasks/c.md": "# C\n"})
    sample.treadle("run", code=3)
    inbox = sample.treadle("inbox").stdout
    assert sample.calls() == ["c"] and "tasks/a.md:2" in inbox and "`z`" in inbox
    sample.treadle("lint", code=1)
    sample.commit({"tasks/a.md": "# A\n", "tasks/b.md": "# B\n"})
    sample.treadle("run")
    assert sample.landed() == ["c", "a", "b"]
