"""An order that is drawn with arrows, apart from the tasks."""

import pytest
from support.task_files import TaskFiles

BOXES = "# Shop\n\n- [ ] WEB-001 Totals\n- [ ] WEB-002 Tax\n- [ ] WEB-003 Print\n- [ ] WEB-004 Send\n"
SECTIONS = "".join(f"## Task {n}: {title}\nDo it.\n\n" for n, title in enumerate(["Totals", "Tax", "Print"], 1))


@pytest.fixture
def drawn(tmp_path):
    def read(heading, drawing, tasks=BOXES):
        return TaskFiles(tmp_path, "TODO.md", f"{tasks}\n## {heading}\n\n{drawing.replace('@', 'WEB-00')}\n")

    return read


def pairs_in(file):
    return {first[-1] + then[-1] for then, firsts in file.waits.items() for first in firsts}


@pytest.mark.parametrize(
    ("heading", "drawing", "pairs"),
    [
        ("依存関係", "- @1 ← @3, @4\n- @2 <- @1", "31 41 12"),
        ("進行順序", "```\n@4 → @2 ★ → @1\n```", "42 21"),
        ("実装順", "@3（印刷）\n  ↓\n@1（合計）", "31"),
        ("Execution order", "1. Back end: @2 -> @1 (parallel with the rest); @4 => @3", "21 43"),
        ("Dependency graph", '```mermaid\ngraph LR\n  @1["a -> b"] -->|needs| @3[Print]\n  @2 --> @3\n```', "13 23"),
        ("Dependencies", "@1 → @2 ─────→ @4\n@3 → @2", "12 24 32"),
        ("Dependencies", "- @3 → @1\n- @4 → @1, @2", "13 14 24"),
        ("Dependencies", "- parser → lexer\n- @1 → review\n- @2 ↔ @3\n- @3 <-> @4", ""),
        ("Notes", "@2 → @1 was renumbered", ""),
        ("Order form", "@2 → @1", ""),
    ],
)
def test_arrows_say_what_waits_for_what(drawn, heading, drawing, pairs):
    file = drawn(heading, drawing)
    assert (pairs_in(file), file.reading.warnings) == (set(pairs.split()), [])


def test_arrows_may_go_against_the_order_of_a_plan(drawn):
    assert pairs_in(drawn("Execution order", "T3 → Task 1 → タスク2", SECTIONS)) == {"31", "12"}


def test_a_task_is_known_by_the_code_that_its_title_begins_with(drawn):
    file = drawn("依存関係", "- F1-01 ← F1-02", "- [ ] **F1-01**: 保存\n- [ ] **F1-02**: 型\n")
    assert file.waits == {"f1-01-保存": ["f1-02-型"]}


def test_a_circle_is_named_and_holds_nothing_up(drawn):
    file = drawn("Execution order", "@1 → @2 → @3", BOXES.replace("Totals", "Totals\n  after: WEB-003"))
    assert pairs_in(file) == {"31"}
    assert file.reading.warnings[0].startswith("TODO.md:11: the arrows are not followed")
