"""Plain checklists and fix_plan.md."""

import pytest
from support.task_files import TaskFiles

from treadle.errors import TreadleError

CLEAN = """\
# Plan

- [x] Set up
- [ ] Accounts
  - [ ] Add sessions
    - check: `make test`
  - [ ] ログイン画面

## Optional
- [ ] Themes
"""


@pytest.fixture
def todo(tmp_path):
    return lambda text: TaskFiles(tmp_path, "TODO.md", text)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "  \n\n\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.replace("  ", "\u3000"),
        CLEAN.replace("- ", "* "),
        CLEAN.replace("- ", "+ "),
        CLEAN.replace("- [", "1. ["),
        CLEAN.replace("- [", "-["),
        CLEAN.replace("[x]", "[X]").replace("check", "CHECK").replace("Optional", "OPTIONAL"),
        CLEAN.replace("[x]", "[ x]").replace("[ ]", "[]"),
        CLEAN.replace("[x]", "［ｘ］").replace("[ ]", "［\u3000］").replace(": ", "："),
        CLEAN.replace("[", "\\[").replace("]", "\\]"),
        CLEAN.replace("## Optional", "Optional\n--------"),
        CLEAN.replace("\n\n##", "\n---\n##"),
    ],
)
def test_a_list_reads_the_same_however_it_was_typed(todo, text):
    clean = todo(CLEAN).tasks
    assert todo(text).tasks == clean
    assert todo(text).states == {
        "set-up": "done",
        "add-sessions": "pending",
        "ログイン画面": "pending",
        "themes": "skipped",
    }


def test_what_only_looks_like_a_box(todo):
    file = todo("""
        ```
        - [ ] in a fence
        ```
        <!--
        - [ ] in a comment
        -->
        - `- [ ] in a span`
        - [2026-01-29] a note
        - [P] means parallel
        - [x](https://example.com) is a link
        - [ ]
        - [ ] Real
        """)
    assert (file.states, file.reading.warnings, file.reading.ordered) == ({"real": "pending"}, [], False)


def test_a_box_with_an_unknown_mark_is_not_passed_over_in_silence(todo):
    file = todo("- [ ] A\n- [?] B\n  - check: `false`\n")
    assert (list(file.tasks), file.tasks["a"].check) == (["a"], ())
    assert file.reading.warnings == ["TODO.md:2: this is not read as a task; write its box as `- [ ]` or `- [x]`"]


def test_ids(todo):
    file = todo("""
        - [ ] **#3** Fixtures
        - [ ] US-001: Sign in
        - [ ] **T004 Bold all through**
        - [ ] 2024 report
        - [ ] Same
        - [ ] Same
        - [ ] Named
          - id: `mine`
          - after: #3
        """)
    assert {name: task.title for name, task in file.tasks.items()} == {
        "3": "Fixtures",
        "US-001": "Sign in",
        "T004": "Bold all through",
        "2024-report": "2024 report",
        "same": "Same",
        "same-2": "Same",
        "mine": "Named",
    }
    assert file.tasks["mine"].after == ("3",)
    assert file.reading.warnings == ["TODO.md:6: the id `same` is taken, so this task is `same-2`"]
    assert file.ticked("same-2") == file.text().replace("Same\n- [ ] Same", "Same\n- [x] Same")


def test_a_contract(todo):
    file = todo("""
        - [ ] Remove the client
          It is unused.
          - **Check**: `make test` and `! grep -q old lib` (both)
          - Check: the page loads
          - 触ってよいファイル：`app/`、`lib/`
          - allow:
            - `tests/old.py`
          - priority: 2
          - plan: no
          - when: `test -e ready`
          - owner: `web`
        """)
    (task,) = file.tasks.values()
    assert (task.check, task.scope, task.allow) == (
        ("make test", "! grep -q old lib"),
        ("app/", "lib/"),
        ("tests/old.py",),
    )
    assert (task.priority, task.plan, task.when, task.fields) == (2, False, "test -e ready", {"owner": "web"})
    assert task.body == "It is unused.\n- Check: the page loads\n- owner: `web`"
    assert file.reading.warnings == ["TODO.md:4: `check` is read as prose; put its value, alone, in backticks"]


NESTED = """
    - [ ] Accounts
      Keep it small.
      - scope: `app/`
      - check: `make accounts`
      - [ ] One
      - [ ] Two
        - scope: `lib/`
      - [ ] Three (optional)
    - [ ] Billing
      - after: `accounts`
    """


def test_a_parent_gives_its_text_and_contract_and_its_check_goes_to_the_last_part(todo):
    one, two, _, billing = todo(NESTED).tasks.values()
    assert (one.body, one.scope, one.check) == ("Part of: Accounts\nKeep it small.", ("app/",), ())
    assert (two.scope, two.check, two.after) == (("lib/",), ("make accounts",), ("one",))
    assert billing.after == ("one", "two", "three-optional")


def test_a_parent_is_ticked_with_the_last_of_its_tasks(todo):
    file = todo(NESTED)
    first = file.ticked("one")
    assert first == file.text().replace("[ ] One", "[x] One")
    assert todo(first).ticked("two") == first.replace("[ ] Two", "[x] Two").replace("[ ] Accounts", "[x] Accounts")


def test_an_open_child_under_a_ticked_parent_is_open(todo):
    assert todo("- [x] Parent\n  - [ ] Child\n").states == {"child": "pending"}


@pytest.mark.parametrize(
    ("heading", "state"),
    [
        ("## Future Work", "skipped"),
        ("## 💡 Nice to Have\n### a\n#### b\n##### c", "skipped"),
        ("## Phase 5 (optional extras)", "skipped"),
        ("## 【保留】画面", "skipped"),
        ("## Polish (optional)", "skipped"),
        ("## 今後の課題", "skipped"),
        ("# Optional", "skipped"),
        ("## Optional\n## Bugs", "pending"),
        ("## Future-proof the API", "pending"),
        ("# Optional chaining", "pending"),
        ("## Optional chaining", "pending"),
        ("## Future dates", "pending"),
        ("## Required / optional", "pending"),
        ("## 任意項目の入力チェック", "pending"),
        ("## 今後のタスク", "pending"),
        ("# Future features", "pending"),
        ("## Approved / Rejected", "pending"),
    ],
)
def test_optional_sections(todo, heading, state):
    assert todo(f"{heading}\n- [ ] A\n").states == {"a": state}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- [ ] A\n\nDo not modify `db/`.\0\n", "TODO.md:3: there is a NUL"),
        ("# Notes\n", "TODO.md:1: there is no checklist"),
        ("- [ ] A\n```\n- [ ] B\n", "TODO.md:2: this code fence is never closed"),
        ("- [ ] A\n  - check: `make\n", "TODO.md:2: the code span after `check` is not closed"),
        ("- [ ] A\n  - scope: `a, b`\n", "TODO.md:1: `scope`: `a, b` is several patterns"),
        ("".join(f"{'  ' * n}- [ ] A\n" for n in range(60)), "TODO.md:51: tasks are nested more than 50"),
        ("- [ ] A\n- [ ] 画面\n".encode("shift_jis"), "TODO.md:2: this is not UTF-8"),
    ],
)
def test_mistakes_name_their_line(todo, text, message):
    with pytest.raises(TreadleError, match=message):
        todo(text).source.read()
