"""Plans with no boxes, and boxes that are steps of one task."""

import pytest
from support.task_files import TaskFiles

from treadle.errors import TreadleError
from treadle.model.task import Task
from treadle.sources.append import appended

TABLE = """\
# 請求

| No | タスク | 優先度 | 完了条件 | 依存 | 状態 |
|:--|---|---|---|---|---|
| A-1 | 合計を出す | 高 | 合計が合う | - | ✅ 完了（1/5） |
| A-2 | 印刷する<br>A4 に収める | 中〜高 | `grep -r 'a\\|b' app` が0件<br>`make test` が通る | A-1 | ⬜ 未着手 |
| **外部** | | | | | |
| A-3 | 送る | 低 | | A-2 | 保留 |

| 用語 | 内容 |
|---|---|
| 税 | 10% |
"""
STAGES = """\
# Invoices

## Phase 1: Totals (done)
- Sum the rows

## Phase 2: Print
### Step 1: Layout
Fit A4.
### 2.2 Fonts
Done when: `make fonts` passes

## Risks
None.

## Definition of done
- [ ] `make test` passes
"""


@pytest.fixture
def todo(tmp_path):
    return lambda text: TaskFiles(tmp_path, "TODO.md", text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_row_of_a_table_is_a_task(todo, line_end):
    file = todo(TABLE.replace("\n", line_end))
    assert (file.states, file.reading.warnings) == ({"A-1": "done", "A-2": "pending", "A-3": "needs_human"}, [])
    task = file.tasks["A-2"]
    assert (task.title, task.check, task.after) == ("印刷する", ("! grep -r 'a|b' app", "make test"), ("A-1",))
    assert "A4 に収める" in task.body and file.tasks["A-3"].priority == 3
    assert "送る" not in file.reading.entries[1].context
    assert file.ticked("A-2") == file.text().replace("⬜ 未着手", "✅ 完了")


@pytest.mark.parametrize(
    ("status", "state", "ticked"),
    [
        ("", "pending", "✅"),
        ("[ ]", "pending", "[x]"),
        ("❌", "pending", "✅"),
        ("To Do", "pending", "Done"),
        ("**cc:TODO**", "pending", "**cc:DONE**"),
        ("🚧 In progress", "pending", "✅ Done"),
        ("✅ (partial)", "pending", None),
        ("[x]", "done", None),
        ("cc:完了 [a1b2c3]", "done", None),
        ("Blocked", "needs_human", None),
        ("Won't do", "skipped", None),
    ],
)
def test_a_rows_status(todo, status, state, ticked):
    table = "| Task | What | Description | Status |\n|-|-|-|-|\n| 1.1 | API | Totals | %s |\n"
    file = todo(table % status)
    assert (file.states, file.tasks["1.1"].title) == ({"1.1": state}, "Totals")
    if state == "pending":
        assert todo(after := file.ticked("1.1")).states == {"1.1": "done"}
        assert not ticked or after.split() == (table % ticked).split()


def test_a_table_as_people_type_it(todo):
    rows = "| A | `ls | grep a` passes | done |\n\n| B | | todo\n\n| Term | Meaning |\n|-|-|\n| Net | Untaxed |\n"
    file = todo(f"| Task | Done when | Status |\n|-|-|-|\n{rows}")
    assert file.states == {"a": "done", "b": "pending"} and file.tasks["a"].check == ("ls | grep a",)


def test_a_title_with_a_number_is_no_id(todo):
    assert list(todo("| Task | Status |\n|-|-|\n| Add S3 | |\n| Fix bug 12 | |\n").states) == ["add-s3", "fix-bug-12"]


def test_a_status_that_is_not_known_is_named(todo):
    file = todo("| Task | Status |\n|-|-|\n| Totals | Mulling |\n")
    assert file.states == {"totals": "pending"} and file.reading.warnings[0].startswith("TODO.md:3: ")


@pytest.mark.parametrize("names", ["Date | Task", "Feature | Status", "No | 項目", "Name | Description"])
def test_a_table_of_other_things_holds_no_task(todo, names):
    with pytest.raises(TreadleError, match="no checklist"):
        _ = todo(f"| {names} |\n|-|-|\n| 1 | Totals |\n").states


@pytest.mark.parametrize(
    ("heading", "boxes", "tasks", "warned"),
    [
        ("Queue", "- [ ] T-7 Add up\n- [ ] Tax\n", ["t-7-add-up", "tax"], False),
        ("Queue", "### Phase 1: Totals\n- [ ] Sum\n### Tax\n- [ ] Rate\n", ["sum", "rate"], False),
        ("Queue", "- [ ] Tax\n", ["T-7", "tax"], True),
        ("Queue", "- [ ] Print\n", ["T-7", "T-8", "print"], True),
        ("Progress summary", "- [ ] Tax\n", ["tax"], True),
    ],
)
def test_beside_boxes_a_row_is_a_task_unless_it_repeats_one(todo, heading, boxes, tasks, warned):
    table = "| ID | Task | Status |\n|-|-|-|\n| T-7 | Totals | todo |\n| T-8 | Tax | todo |\n"
    file = todo(f"## {heading}\n{table}\n## Roadmap\n{boxes}")
    assert list(file.states) == tasks
    assert [warning.split()[0] for warning in file.reading.warnings] == (["TODO.md:4:"] if warned else [])
    assert todo(file.ticked(*tasks)).states == dict.fromkeys(tasks, "done")


def test_the_stages_of_a_plan_with_no_boxes_are_its_tasks(todo):
    plan = todo(STAGES)
    assert plan.states == {"phase-1": "done", "phase-2-step-1": "pending", "2.2": "pending"}
    assert plan.reading.ordered and plan.reading.warnings == []
    assert plan.tasks["2.2"].check == ("make fonts", "make test") and plan.tasks["phase-2-step-1"].body == "Fit A4."
    assert list(todo("## フェーズ１：準備\n作る\n## 第2段階 公開\n出す\n## フェーズ1の反省\n").states) == [
        "phase-1",
        "phase-2",
    ]


def test_numbered_sections_under_a_heading_of_tasks(todo):
    sections = "## 1. 認証\n- 作る\n## 2. 一覧\n- 出す\n## 決定事項\n- なし\n"
    assert todo(f"# 実装タスク (初版)\n{sections}").waits == {"2": ["1"]}
    for document in (f"# 設計\n{sections}", f"# Tasks\n{sections}## 3. Risks\n"):
        with pytest.raises(TreadleError, match="no checklist"):
            _ = todo(document).states


def test_items_with_no_box_are_tasks_by_their_ids_or_numbers(todo):
    done = "## Definition of Done\n- `make test` が成功\n"
    file = todo(f"# タスク管理\n## 完了済み\n- T01: 読む\n## 次\n- **T02**: 書く\n  - A4 で\n- 覚え書き\n{done}")
    assert file.states == {"T01": "skipped", "T02": "pending"}
    assert (file.tasks["T02"].body, file.tasks["T02"].check) == ("- A4 で", ("make test",))
    assert list(todo("## UI tasks\n1. **Sum**\n2. Print\n## Notes\n1. Hm\n").states) == ["sum", "print"]
    for text in ("# Errors\n- E100: No URL\n- E200: No key\n", f"# Tasks\n- Sum\n- Print\n{done}"):
        with pytest.raises(TreadleError, match="no checklist"):
            _ = todo(text).states


def test_a_tasks_number_may_hold_a_dash(todo):
    plan = todo("## Task 1-1: A\n## Task 1-2: B\nDependencies: Task 1-1\n")
    assert plan.tasks["task-1-2"].after == ("task-1-1",)
    plan = todo("## Task 1: A\n## Task 2: B\n## Task 3: C\nDependencies: Task 1-2\n")
    assert plan.tasks["task-3"].after == ("task-1", "task-2")


@pytest.mark.parametrize("heading", ["Success Metrics", "リリース基準チェックリスト", "成功指標"])
def test_measures_of_success_are_no_tasks(todo, heading):
    assert list(todo(f"## Work\n- [ ] Sum\n## {heading}\n### Speed\n- [ ] Under 3 s\n").states) == ["sum"]


def test_a_table_gives_the_sections_that_it_lists_their_states_and_conditions(todo):
    table = "| ID | Task | DoD | Status |\n|-|-|-|-|\n| T1 | A | | done |\n| T2 | B | `make b` passes | todo |\n"
    plan = todo(f"{table}| T3 | C | | todo |\n\n## T1: A\nOld.\n## T2: B\nIn `b.c`.\n- [ ] Sum\n")
    assert (plan.states, plan.reading.warnings) == ({"T1": "done", "T2": "pending", "T3": "pending"}, [])
    assert plan.tasks["T2"].check == ("make b",) and "b.c" in plan.tasks["T2"].body
    assert plan.ticked("T2") == plan.text().replace("passes | todo", "passes | done").replace("[ ]", "[x]")


def test_stages_with_boxes_only_group_them(todo):
    assert list(todo("## Phase 1\n- [ ] a\n## Phase 2\n- [ ] b\n").states) == ["a", "b"]


def test_a_comment_in_pasted_text_is_no_heading(todo):
    with pytest.raises(TreadleError, match="no checklist"):
        _ = todo("手順\n" * 30 + "npm start\n# localhost\n完了条件\n- 起動する\n").states


@pytest.mark.parametrize(("text", "last"), [(TABLE, "A-4"), ("## Step 1: A\nx\n## Step 2: B\ny\n", "step-3")])
def test_a_new_task_is_written_like_the_others(todo, text, last):
    file, task = todo(text), Task("x", "Mail it", "To finance.", check=("ls | grep mail",), scope=("app/",))
    before = file.states
    file.write("TODO.md", appended(file.source, [task], "Goal", None).files["TODO.md"])
    assert file.states == before | {last: "pending"}
    assert (file.tasks[last].check, file.tasks[last].scope) == (task.check, task.scope)


def nested(**groups):
    return "".join(f"- [ ] {name}\n" + "".join(f"\t- [ ] {one}\n" for one in steps) for name, steps in groups.items())


def headed(**groups):
    return "".join(f"## {name}\n" + "".join(f"- [ ] {one}\n" for one in steps) for name, steps in groups.items())


@pytest.mark.parametrize("written", [nested, headed])
@pytest.mark.parametrize(
    "groups",
    [
        {"a": ["Write a failing test for rounding", "Round"], "b": ["RED: spec it", "GREEN: build it"]},
        {"a": ["失敗するテストを書く", "丸める"], "b": ["テストが落ちることを確認", "送る"]},
    ],
)
def test_the_steps_of_a_routine_are_one_task(todo, written, groups):
    file = todo(written(**groups))
    assert (file.states, file.reading.warnings) == ({"a": "pending", "b": "pending"}, [])
    assert all(step in file.tasks["a"].body for step in groups["a"])
    assert todo(ticked := file.ticked("a")).states == {"a": "done", "b": "pending"}
    assert ticked.count("[ ]") == written(b=groups["b"]).count("[ ]")


@pytest.mark.parametrize("written", [nested, headed])
@pytest.mark.parametrize(
    "groups",
    [
        {"a": ["丸める", "コードレビュー"], "b": ["送る", "コードレビュー"]},
        {"a": ["Round", "Add tests"], "b": ["Send", "Add tests"]},
        {"a": ["Fix the failing test", "Reject what must fail validation"], "b": ["Make the button red", "Commit"]},
        {"a": ["1.1 Write a failing test", "1.2 Round"], "b": ["Send", "Print"]},
    ],
)
def test_boxes_that_are_each_a_piece_of_work_stay_tasks(todo, written, groups):
    assert len(todo(written(**groups)).states) == 4


def test_steps_under_a_box_that_were_begun_as_tasks_stay_tasks(sample):
    sample.start_with(nested(a=["Round", "Review"]))
    sample.treadle("run", "--once")
    sample.commit({"TODO.md": nested(a=["Round", "Review", "RED: it"], b=["RED: send", "Send"])})
    sample.treadle("run")
    assert sample.landed() == ["round", "review", "red-it", "b"]


@pytest.mark.parametrize(
    "heading", ["✅ 準備 (完了)", "Phase 1（完了 2026-06-13）", "完了したタスク", "Done", "v2（実装完了）"]
)
def test_a_heading_that_says_done_speaks_for_boxes_of_which_none_is_ticked(todo, heading):
    file = todo(f"## {heading}\n### Task 1: A\n- [ ] x\n## 未完了\n### Task 2: B\n- [ ] y\n")
    assert file.states == {"task-1": "skipped", "task-2": "pending"} and heading in file.reading.entries[0].why


@pytest.mark.parametrize(
    ("title", "state"),
    [
        ("（要・ユーザー操作）鍵を登録する", "needs_human"),
        ("[Manual] Rotate the key", "needs_human"),
        ("Rotate the key (human only)", "needs_human"),
        ("E2E (任意、最小限のみ)", "skipped"),
        ("横断検索（将来の機能として保留）", "skipped"),
        ("Add a mode (manual)", "pending"),
        ("手動モードを足す", "pending"),
    ],
)
def test_work_that_is_marked_as_optional_or_for_a_person_gets_no_call(todo, title, state):
    assert list(todo(f"- [ ] {title}\n").states.values()) == [state]


def test_one_task_that_is_done_again_under_a_finished_heading_opens_no_other(todo):
    file = todo("## Setup (done)\n- [ ] a\n- [ ] b\n## Next\n- [ ] c\n")
    assert todo(file.ticked("a", "c")).states == {"a": "skipped", "b": "skipped", "c": "done"}


@pytest.mark.parametrize(
    "plan",
    ["## Phase 1: Totals\nSum.\n## Phase 2: Print\nA4.\n", "## Task Breakdown\n### 1. Totals\n### 2. Print\n"],
)
def test_stages_that_a_box_elsewhere_would_hide_are_named(todo, plan):
    file = todo(f"{plan}\n## Notes\n- [ ] Ask about fonts\n")
    assert list(file.states) == ["ask-about-fonts"]
    assert "these headings are not read as tasks" in file.reading.warnings[0]
    (warning,) = todo(f"{plan}- [ ] Fit A4\n").reading.warnings
    assert "Totals" in warning and "Print" not in warning
