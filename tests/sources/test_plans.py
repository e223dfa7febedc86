"""Checklists as documents: what is one task, what goes with it, and what is not to be done."""

import pytest
from support.task_files import TaskFiles

from treadle.errors import TreadleError

PLAN = """\
# Invoices

Amounts are integers.

## Definition of done

- [ ] `test -s task-2.txt` succeeds
- [ ] Finance is happy

## Work

### Task 1: Totals

- [ ] Write a failing test

```python
assert total([]) == 0
```

- [ ] ~~Ask finance~~
- [ ] Commit

### タスク２：印刷

**Depends on:** Task 1

- [x] Write a failing test
- [ ] Commit

### Task 3: Archive ✅

Nothing is left to do.
"""


@pytest.fixture
def todo(tmp_path):
    return lambda text: TaskFiles(tmp_path, "TODO.md", text)


def test_a_numbered_section_is_one_task(todo):
    plan = todo(PLAN)
    first, second, _ = plan.tasks.values()
    assert (plan.states, plan.reading.warnings) == ({"task-1": "pending", "task-2": "pending", "task-3": "done"}, [])
    assert (first.title, first.check, second.title) == ("Totals", (), "印刷") and "total([])" in first.body
    assert (second.check, plan.waits) == (("test -s task-2.txt",), {"task-2": ["task-1"]})
    ticked = plan.ticked("task-1")
    assert ticked == PLAN.replace("[ ] Write", "[x] Write").replace("[ ] Commit", "[x] Commit", 1)
    assert todo(ticked).states["task-1"] == "done"


@pytest.mark.parametrize(
    ("text", "tasks"),
    [
        ("## Task 1: Up\n- [ ] A\n  - check: `true`\n- [ ] B\n", ["a", "b"]),
        ("## Task list\n- [ ] A\n## Phase 2\n- [ ] B\n", ["a", "b"]),
        ("## Acceptance criteria\n- [ ] A\n- [ ] B\n", ["a", "b"]),
        ("## Task 1: Up\nDo it.\n## Task 2: Down\nUndo it.\n", ["task-1", "task-2"]),
        ("- [ ] Task 1: Up\n- [ ] Tell Ann\n\n## Task 1: Up\nDo it.\n", ["tell-ann", "task-1"]),
        (
            "## US-001: In\n**Acceptance Criteria:**\n- [ ] A\n## US-002: Out\n### 完了条件\n- [ ] B\n",
            ["US-001", "US-002"],
        ),
        ("## T1: Up\n- [ ] A\n## Milestones\n### First\n- [ ] It is up\n", ["T1"]),
        ("- [ ] Up\n  - 完了条件:\n    - [ ] A\n    - [ ] B\n- [ ] Down\n", ["up", "down"]),
    ],
)
def test_the_unit_of_work_is_the_authors(todo, text, tasks):
    file = todo(text)
    assert list(file.tasks) == tasks
    if "[ ]" in text:
        assert set(todo(file.ticked(*tasks)).states.values()) == {"done"}


def test_an_unclear_condition_for_the_whole_stops_only_the_last_task(todo):
    file = todo("- [ ] Up\n- [ ] Down\n\n## 受け入れ条件\n- [ ] `npm start` で画面が出る\n")
    assert [len(task.unclear) for task in file.tasks.values()] == [0, 1]


def test_conditions_below_an_item_are_its_own(todo):
    file = todo("- [ ] Up\n\n完了条件: `make up` が通る\n\n- [ ] Down\n  - Done when:\n    - [ ] `make down` passes\n")
    assert [task.check for task in file.tasks.values()] == [("make up",), ("make down",)]


@pytest.mark.parametrize(
    ("text", "state", "why"),
    [
        ("## 🧊 Icebox\n- [ ] A", "skipped", "Icebox"),
        ("## やらないこと\n### 画面\n- [ ] A", "skipped", "やらないこと"),
        ("## Phase 3 (postponed)\n- [ ] A", "skipped", "postponed"),
        ("## Phase 3 (Future): Sharing\n- [ ] A", "skipped", "Future"),
        ("**Out of scope:**\n- [ ] A", "skipped", "Out of scope"),
        ("- 見送り\n  - [ ] A", "skipped", "見送り"),
        ("- [ ] ~~A~~ (the bank said no)", "skipped", "struck"),
        ("- [ ] 【保留】A", "skipped", "保留"),
        ("- [ ] A (won't fix)", "skipped", "won't fix"),
        ("- [ ] A (blocked: no key yet)", "needs_human", "no key yet"),
        ("- [ ] A\n  - **Blocked**: no key yet", "needs_human", "no key yet"),
        ("- [BLOCKED] A", "needs_human", "BLOCKED"),
        ("### Task 1: A\nStatus: on hold\n- [ ] B", "skipped", "on hold"),
        ("- [ ] A（将来）", "skipped", "optional"),
        ("## Blocked / Waiting\n- [ ] A", "needs_human", "Blocked"),
        ("## In progress / Blocked\n- [ ] A", "pending", ""),
        ("## 保留・再開\n- [ ] A", "pending", ""),
        ("- [作業中] A", "pending", ""),
        ("\x1b[32m- [ ] A\x1b[0m", "pending", ""),
        ("## Cancelled orders\n- [ ] A", "pending", ""),
        ("## 保留中の注文一覧\n- [ ] A", "pending", ""),
        ("- [ ] ~~Redis~~ Memcached for sessions", "pending", ""),
        ("- [ ] Show a badge (blocked users only)", "pending", ""),
        ("- [ ] A\n  - Out of scope: the admin page\n  - Blocked: no", "pending", ""),
    ],
)
def test_what_is_called_off_or_blocked_says_why(todo, text, state, why):
    (entry,) = todo(text).reading.entries
    assert entry.state == state and why in entry.why and bool(entry.why) == bool(why)


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Allow the order transition pending → cancelled",
        "- [ ] A — won't fix",
        "- [ ] 横断検索 - 将来の機能として保留",
        "- [ ] 一覧 ※保留",
        "- [ ] Rejected: show the reason",
        "- [ ] Optional: themes",
        "- [ ] A (done)",
        "- [ ] Add the key (manual, once)",
        "- [ ] A (on hold) and B",
        "- [ ] ~~A~~ not needed",
        "### Task 1: A — done",
        "## Phase 5: Optional extras\n- [ ] A",
        "## P3 - Future UI improvements\n- [ ] A",
        "## Phase 1 — 完了 2026-06-13\n- [ ] A",
    ],
)
def test_words_that_only_resemble_a_mark_call_nothing_off_and_get_a_warning(todo, text):
    file = todo(text)
    (warning,) = file.reading.warnings
    assert list(file.states.values()) == ["pending"] and warning.startswith("TODO.md:1: ") and "no mark" in warning


@pytest.mark.parametrize("title", ["Cart: show what is done", "Fix a → b", "Cancelled orders: a tab", "A - B"])
def test_a_plain_title_gets_no_warning(todo, title):
    assert todo(f"## {title}\n- [ ] {title}").reading.warnings == []


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("- [ ] A\n## 今週のタスク\n- B\n", 3),
        ("- [ ] A\n## Export\n**受け入れ基準**\n- It opens\n", 2),
        ("## - [ ] A\n## Notes\n- [ ] B\n", 3),
        ("## Task 1: A\n- [ ] x\n## Milestones\n- [ ] B\n", 4),
    ],
)
def test_a_list_that_is_not_read_as_tasks_is_named(todo, text, line):
    file = todo(text)
    assert len(file.states) == 1 and [warning.split()[0] for warning in file.reading.warnings] == [f"TODO.md:{line}:"]


@pytest.mark.parametrize("label", ["## Final verification checklist", "## フェーズ別の成功基準", "**Open questions:**"])
def test_boxes_that_may_be_no_work_are_tasks_with_a_warning(todo, label):
    file = todo(f"# Release checklist\n- [ ] A\n\n{label}\n- [ ] B\n- [ ] C\n")
    assert list(file.states) == ["a", "b", "c"]
    assert [warning.split()[0] for warning in file.reading.warnings] == ["TODO.md:4:"]


def test_a_legend_holds_no_task(todo):
    file = todo("## Status legend\n- [ ] Not started\n- [x] Completed\n## Work\n- [ ] Review\n")
    assert (file.states, file.reading.warnings) == ({"review": "pending"}, [])


@pytest.mark.slow
def test_lint_and_every_run_name_what_is_skipped_or_not_read(sample):
    sample.start_with("- [ ] Add a tab for okapis (rejected)\n  - id: tab\n- [?] Zebras\n- [ ] footer\n")
    sample.treadle("tasks")
    for command in ("lint", "run", "run", "next"):
        done = sample.treadle(command, code=None)
        said = done.stdout + done.stderr
        assert "TODO.md:1: skipped (rejected): tab: Add a tab for okapis" in said and "TODO.md:3: this is not" in said
    sample.treadle("retry", "tab")
    assert "skipped (" not in sample.treadle("run").stderr and sample.landed() == ["footer", "tab"]


def test_sections_that_hold_no_task_reach_every_prompt(todo):
    stories = "".join(f"## Story {n}\n{'Once upon a time. ' * 200}\n" for n in range(5))
    work = "## Work\nIn order.\n- [ ] Fee\n## More\nLater on.\n- [ ] Tip\n## Hidden checks\n- `sh secret.sh`\n"
    rules = "## Hard constraints\nWhole pence.\n- Do not modify `db/`.\n"
    fee, tip = todo(f"# Billing\n## Contexte\nEn euros.\n{stories}{work}{rules}").reading.entries
    assert all(words in fee.context for words in ("Whole pence", "En euros", "In order", "more sections"))
    assert "Later on" not in fee.context and "secret" not in fee.context and len(fee.context) < 7000
    assert fee.task.forbid == tip.task.forbid == ("db/",)


def test_one_task_of_a_plan_is_not_quoted_to_another(todo):
    first, _ = todo("## Rules\nPence.\n## Task 1: A\nx\n## Task 2: B\nOnly B.\n### Notes\nB too.\n").reading.entries
    assert first.context == "## Rules\nPence."


@pytest.mark.parametrize(
    ("text", "waits"),
    [
        ("## Phase 1\n- [ ] a\n- [ ] b\n## Phase 2\n- [ ] c\n- [ ] d\n", {"c": ["a", "b"], "d": ["a", "b"]}),
        ("## フェーズ１\n- [ ] a\n## フェーズ２\n- [x] b\n## フェーズ１０\n- [ ] c\n## Bugs\n- [ ] d\n", {"c": ["a"]}),
        ("## Phase 2\n- [ ] a\n## Phase 1\n- [ ] b\n- [ ] c (optional)\n", {"a": ["b"]}),
        ("## Cart\n### Step 1\n- [ ] a\n### Step 2\n- [ ] b\n## Mail\n### Step 1\n- [ ] c\n", {"b": ["a"]}),
        ("## Phase 1\n### Step 1\n- [ ] a\n### Step 2\n- [ ] b\n## Phase 2\n- [ ] c\n", {"b": ["a"], "c": ["b"]}),
        ("## Cart\n- [ ] a\n## Mail\n- [ ] b\n", {}),
    ],
)
def test_a_phase_waits_for_the_one_before(todo, text, waits):
    file = todo(text)
    assert (file.waits, file.reading.warnings) == (waits, [])


def test_phases_give_way_to_an_after_that_goes_against_them(todo):
    file = todo("## Phase 1\n- [ ] a\n  - after: b\n## Phase 2\n- [ ] b\n")
    assert file.waits == {"a": ["b"]} and file.reading.warnings[0].startswith("TODO.md:2: the phases are not")


def test_the_waits_between_long_phases_grow_with_their_length_alone(todo):
    phases = "".join(f"## Phase {p}\n" + "".join(f"- [ ] t{p}x{n}\n" for n in range(300)) for p in (1, 2))
    waits = todo(phases).waits
    assert len(waits) == 300 and sum(map(len, waits.values())) == 599


@pytest.mark.parametrize(("ordered", "landed"), [(None, []), (False, ["b"])])
@pytest.mark.slow
def test_a_later_phase_is_not_built_on_one_that_waits(sample, ordered, landed):
    sample.start_with("## Phase 1\n- [ ] [Manual] a\n## Phase 2\n- [ ] b\n", ordered=ordered)
    sample.treadle("run", code=3)
    assert sample.landed() == landed


@pytest.mark.parametrize(
    "line",
    ["- [REVIEW] B", "- \x1b[32m[ ]\x1b[0m B", "\u200b- [ ] B", "☐ B", "[ ] B", "[x] B", "> - [ ] B", "- [🚧] B"],
)
def test_what_may_be_a_task_is_named(todo, line):
    assert [warning.split()[0] for warning in todo(f"- [x] A\n{line}\n").reading.warnings] == ["TODO.md:2:"]


def test_what_is_left_open_hides_no_task_in_silence(todo):
    with pytest.raises(TreadleError, match=r"TODO.md:2: .*hides the task on line 4"):
        todo("- [ ] A\n  ```\n  make\n- [ ] B\n  ```\n").source.read()
    with pytest.raises(TreadleError, match=r"TODO.md:2: this comment is never closed"):
        todo("- [ ] A\n<!-- later\n- [ ] B\n<!-- done -->\n").source.read()
    (warning,) = todo("- [ ] A\n```\nmake\n- [ ] B\n```sh\nmake\n```\n").reading.warnings
    assert warning.startswith("TODO.md:4:")
    assert todo("- [ ] A\n  ```md\n  - [ ] an example\n  ```\n").reading.warnings == []


def test_the_prompt_has_what_stands_round_the_task(sample):
    notes = "A long story. " * 5000
    todo = f"# Shop\n{notes}\n## Basket\nPrices include tax.\n- [x] Draw it\n- [ ] Sum it\n"
    todo += "\n```js\nsum(lines)\n```\n- [ ] Empty it\n"
    sample.start_with(todo + "## Search\nUse the index.\n- [ ] Rank\n")
    sample.treadle("run", "--once")
    (prompt,) = sample.prompts()
    assert all(part in prompt for part in ("TODO.md:6", "## Basket\n\nPrices include tax.", "sum(lines)"))
    assert "not part of this job:\n```text\nbefore: Draw it (done)\nafter: Empty it (pending)" in prompt
    assert "Use the index" not in prompt and len(prompt) < 8000


def test_a_task_that_is_blocked_later_gets_no_call_until_that_is_taken_back(sample):
    sample.start_with(["pay", "ship"])
    sample.treadle("tasks")
    sample.write({"TODO.md": "- [ ] pay\n  - Blocked: no contract\n- [ ] ~~ship~~\n"})
    sample.treadle("run", code=3)
    assert sample.calls() == [] and "Blocked: no contract" in sample.treadle("tasks").stdout
    assert sample.tasks()["ship"]["why"] == "struck through"
    sample.write({"TODO.md": "- [ ] pay\n- [ ] ship\n"})
    sample.treadle("run")
    assert sample.landed() == ["pay", "ship"]


@pytest.mark.parametrize(
    "criteria",
    [
        "## Success criteria\n- [ ] `make e2e` passes",
        "## Success criteria\n- `make e2e` passes",
        "## Success criteria\n### Automated\n- [ ] `make e2e` passes",
        "## Checks\n- `make e2e`\n## Work",
    ],
)
def test_criteria_straight_above_the_tasks_go_to_the_last(todo, criteria):
    file = todo(f"{criteria}\n\n### Task 1: Up\n- [ ] A\n### Task 2: Down\n- [ ] B\n")
    assert [task.check for task in file.tasks.values()] == [(), ("make e2e",)]


def test_in_a_file_with_no_boxes_a_heading_with_criteria_is_a_task(todo):
    file = todo(
        "# Shop\n## Why\nMoney.\n## Up\n- 受け入れ条件:\n  - `make up` が通る\n## Side\n## Down\n### Done when\nIt is."
    )
    assert {name: task.check for name, task in file.tasks.items()} == {"up": ("make up",), "down": ()}
    assert [warning.split()[0] for warning in file.reading.warnings] == ["TODO.md:7:"]


def test_a_parent_hands_down_its_proof_and_its_hidden_checks(todo):
    file = todo("- [ ] All\n  - prove: strict\n  - hidden_check: `sh h.sh`\n  - [ ] A\n  - [ ] B\n    - prove: false\n")
    assert [(task.prove, task.hidden_check) for task in file.tasks.values()] == [("strict", ()), (False, ("sh h.sh",))]
    assert file.waits == {"b": ["a"]}


def test_a_box_in_colour_is_ticked_in_its_place(todo):
    assert todo("\x1b[1m- [ ]\u00a0A\x1b[0m\n").ticked("a") == "\x1b[1m- [x]\u00a0A\x1b[0m\n"


def test_a_title_that_mentions_criteria_makes_none(todo):
    file = todo("# 計画（手順・受け入れ基準）\n## 準備\n- `make dev` で起動する\n## 作業\n- [ ] A\n")
    assert file.tasks["a"].conditions == ()


@pytest.mark.parametrize("heading", ["QA checklist", "品質チェックリスト"])
def test_a_plans_closing_checklist_is_no_work_of_its_own(todo, heading):
    closing = f"## {heading}\n- [ ] Totals add up\n"
    plan = todo(f"## Task 1: Totals\n- [ ] Sum\n{closing}")
    assert list(plan.states) == ["task-1"] and plan.reading.warnings[0].startswith("TODO.md:3: ")
    assert not todo(f"## Task 1: Totals\n#{closing}").reading.warnings
    assert list(todo(closing).states) == ["totals-add-up"]


def test_a_legend_and_tags_on_titles(todo):
    text = "- [ ] = open\n- [ ] Pay @done\n- [ ] Parse @done tags\n- [ ] 印刷（オプション）\n- [ ] オプション: 色\n"
    assert list(todo(text).states.values()) == ["done", "pending", "skipped", "pending"]


def test_open_tasks_under_a_finished_heading_get_one_warning(todo):
    plan = todo("## 準備（完了）\n- [x] a\n- [ ] b\n- [ ] c\n## ✅ Chores\n- [ ] d\n## Old (done)\n- [x] e\n")
    (warning,) = plan.reading.warnings
    assert warning.startswith("TODO.md:1: ") and "line 3" in warning and plan.states["b"] == "pending"


def test_boxes_that_are_numbered_under_a_heading_are_tasks_in_order(todo):
    groups = "## T1. Store\n- [x] T1.1 Save\n- [ ] T1.2 Load\n## T2. Show\n- [ ] T2.1 List\n"
    plan = todo(groups)
    assert list(plan.states.values()) == ["done", "pending", "pending"] and plan.reading.ordered
    assert list(todo(f"{groups}\nAcceptance criteria: `make test` passes\n").states)[-1] == "T2"
