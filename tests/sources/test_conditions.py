"""Conditions that are written in words."""

import re
import subprocess

import pytest
from support.task_files import TaskFiles

from treadle.sources.conditions.forms import FORMS, expected_in
from treadle.sources.contract import contract_in

SEARCH = "grep -rn legacy_auth lib"


def read(markdown):
    contract = contract_in(markdown, "task.md")
    return contract.fields(), [condition.line for condition in contract.conditions if condition.read_as == "unclear"]


def holds(markdown, folder, content):
    fields, unclear = read(markdown)
    assert fields["check"] and not unclear
    (folder / "lib").mkdir(exist_ok=True)
    (folder / "lib/auth.rb").write_text(content)
    runs = (
        subprocess.run(["sh", "-c", check], cwd=folder, capture_output=True, check=False) for check in fields["check"]
    )
    return all(run.returncode == 0 for run in runs)


@pytest.mark.parametrize(
    "condition",
    [
        f"- `{SEARCH}` の結果が０件であること。",
        f"- [ ] `{SEARCH}` で何もヒットしない",
        f"- `{SEARCH}` を実行しても何も出ない",
        f"- `{SEARCH}` の出力が空になる",
        f"- `{SEARCH}` → 0 件",
        f"- \x1b[1m`{SEARCH}` returns nothing\x1b[0m".replace(" ", "\u00a0"),
        f"- `{SEARCH}`（ヒットなし）",
        f"- `{SEARCH}` が1件もヒットしないこと",
        f"1. `{SEARCH}` が失敗する",
        f"- `{SEARCH}` の終了コードが1",
        f"- `{SEARCH}`\n  - 期待結果: 0件",
        f"- `{SEARCH}`\n- 上のコマンドの結果が0件であること",
        f"次のコマンドが何も出力しないこと。\n\n```bash\n{SEARCH}\n```",
        f"- 以下が0件:\n  - `{SEARCH}`\n  - `grep -rn other lib`",
        f"```sh\n{SEARCH}   # 0件\n```",
        f"```sh\n# should print nothing\n{SEARCH}\ntrue\n```",
        f"```sh\n{SEARCH}\n# => no matches\ntrue\n```",
        f"```console\n$ {SEARCH}\n(no output)\n```",
        f"```\n{SEARCH}\n```\n\nExpected: no output",
        f"| `{SEARCH}` | 0件 |",
        f"All of these must pass:\n- `{SEARCH}` returns nothing",
        f"```sh\n{SEARCH}\n# 0件\n\ntrue\n```",
        f"- [ ] #2 `{SEARCH}` finds no matches",
        f"- `{SEARCH}` should come back empty.",
        f"- `{SEARCH}` (should be empty)",
        f"- Running `{SEARCH}`\n  prints nothing",
        f"- `{SEARCH}` exits non-zero",
        f"- `{SEARCH}` must **fail**",
        f"- `{SEARCH} | wc -l` prints `0`",
        f"- `{SEARCH} | head` returns nothing",
        "- `grep -c legacy_auth lib/auth.rb` が 0",
        "- `cd lib && grep -r legacy_auth .` returns zero results",
    ],
)
def test_a_search_that_must_find_nothing(tmp_path, condition):
    markdown = f"## 完了条件\n{condition}\n"
    assert (holds(markdown, tmp_path, "new_auth\n"), holds(markdown, tmp_path, "legacy_auth\n")) == (True, False)


@pytest.mark.parametrize(
    ("condition", "met", "unmet"),
    [
        (f"`{SEARCH}`", "legacy_auth", ""),
        (f"`{SEARCH}` が1件以上ヒットする", "legacy_auth", ""),
        (f"`{SEARCH}` が2件", "legacy_auth\nlegacy_auth", "legacy_auth"),
        (f"`{SEARCH}` gives at most 1 match", "legacy_auth", "legacy_auth\nlegacy_auth"),
        ("`sh lib/auth.rb` がエラーなく終了すること", "true", "false"),
        ("`sh lib/auth.rb` が失敗しないこと", "true", "false"),
        ("`sh lib/auth.rb` still succeeds", "true", "false"),
        ("`sh lib/auth.rb` exits with code 3", "exit 3", "exit 1"),
        ("`sh lib/auth.rb` prints nothing", "true", "false"),
        ("`sh lib/auth.rb` prints `1`", "echo 1", "echo 10"),
        ("`sh lib/auth.rb` で `こんにちは` と表示される", "echo こんにちは", "echo hello"),
        ("`find lib -type f -size +0` が何も返さない", "", "x"),
    ],
)
def test_other_results(tmp_path, condition, met, unmet):
    markdown = f"## Acceptance criteria\n- {condition}\n"
    assert (holds(markdown, tmp_path, met), holds(markdown, tmp_path, unmet)) == (True, False)


@pytest.mark.parametrize(
    "label",
    [
        "## 🎯 受け入れ基準",
        "### 4. 完了条件（Definition of Done）",
        "**受入条件**",
        "【完了の定義】",
        "■ 完了条件",
        "完了条件\n---",
        "## :white_check_mark: Acceptance Criteria",
        "**Done when:**",
        "Success criteria:",
        "## Exit criteria\n### Automated",
    ],
)
@pytest.mark.parametrize(
    "line", ["`npm test` がすべて通ること", "npm test passes", "All tests pass (`npm test`)", "Unit tests: `npm test`"]
)
def test_labels_however_they_are_decorated(label, line):
    assert read(f"{label}\n\n- [ ] {line}\n- [ ] It feels quick\n\n## Notes\n- `npm run dev`") == (
        {"check": ["npm test"]},
        [],
    )


@pytest.mark.parametrize(
    "condition",
    [
        "- `npm test` が実行できる",
        "- `npm test` works",
        "- `npm test` クリーン",
        "- `npm test` で回帰なし",
        "- `npm test` → 0件",
        "- `npm test` exits 0",
        "- Quality\n  - `npm test` passes",
        "Keep it simple.\n- `npm test`",
        "以下がすべて通ること:\n- `npm test`",
        "```sh\n# the whole suite\nnpm test\n```",
    ],
)
def test_forms_in_which_a_test_only_has_to_pass(condition):
    assert read(f"## Definition of done\n{condition}") == ({"check": ["npm test"]}, [])


@pytest.mark.parametrize(
    ("command", "check", "wordings"),
    [
        ("sh a.sh", "sh a.sh", ["passes", "succeeds", "no errors", "が通ること", "エラーなし", "回帰なし"]),
        ("sh a.sh", "! sh a.sh", ["fails", "exits non-zero", "が失敗すること"]),
        ("sh a.sh", "{ sh a.sh; test $? -eq 3; }", ["exits 3", "終了コードが3"]),
        ("sh a.sh", 'output=$(sh a.sh) && test -z "$output"', ["returns nothing", "0件", "何も出ない"]),
        (SEARCH, f"! {SEARCH}", ["returns nothing", "no matches", "= 0", "0件", "何も出ない"]),
        (SEARCH, f"test $({SEARCH} | wc -l) -eq 2", ["2 matches", "2件"]),
        (SEARCH, f"test $({SEARCH} | wc -l) -ge 1", ["at least 1 match", "1件以上"]),
        ("sh a.sh", "sh a.sh | grep -qwF -e 'all good'", ["prints `all good`", "`all good` と表示される"]),
    ],
)
def test_a_form_means_the_same_wherever_it_stands(command, check, wordings):
    places = ["- `{c}` {w}", "- `{c}`\n  - {w}", "```sh\n{c}  # {w}\n```", "{w}\n```\n{c}\n```", "```\n{c}\n```\n{w}"]
    for words in wordings:
        for place in places:
            fields, unclear = read(f"## Done when\n{place.format(c=command, w=words)}")
            assert ([one.partition("  #")[0] for one in fields["check"]], unclear) == ([check], []), (place, words)


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.wordings[0])
def test_each_row_of_the_table_gives_its_own_result(form):
    for wording in form.wordings:
        words = re.sub(r"[(\[]([^/)\]]*)[^)\]]*[)\]]", r"\1", wording).replace("N", "7").replace("TEXT", "`7`")
        assert expected_in(words)[:2] == (form.result, re.sub("N|TEXT", "7", form.value)), words


@pytest.mark.parametrize(
    ("condition", "line"),
    [
        ("- `make test` fails, then passes", 2),
        ("- `make test` 失敗 → 成功", 2),
        ("- `make test` (fails) (passes)", 2),
        ("- `make test` が失敗してから通る", 2),
        ("- `make test` fails\n  - then it passes", 2),
        ("- `make test` fails\n  - passes", 2),
        ("- `make test` fails\n- After the fix it passes", 2),
        ("- Before the fix:\n  - `make test` fails", 3),
        ("### Today\n- `make test` fails", 3),
        ("Vorher:\n- `make test`", 3),
        ("修正前は次のとおり。\n\n- `make test` が失敗する", 4),
        ("```sh\nmake test  # fails, then passes\n```", 2),
        ("```sh\nmake a\n# fails\nmake b\n```", 2),
        ("```sh\nmake a\n```\nfails\n```sh\ntrue\n```", 2),
        ("`./report.sh`\n\nExpected:\n\n```text\n3 rows\n```", 2),
        (f"```\n{SEARCH}\n```\nOnly the shim is left.\n" + "Run:\n" * 30, 2),
        (f"- `{SEARCH}` != 0", 2),
        (f"- `{SEARCH}` >= 1", 2),
        (f"- `{SEARCH}` が1〜3件", 2),
        (f"- `{SEARCH}` no errors", 2),
        ("- `make test` läuft durch", 2),
    ],
)
def test_a_result_is_never_picked_out_of_other_words(condition, line):
    assert read(f"## Acceptance criteria\n{condition}\n") == ({}, [line])


@pytest.mark.parametrize(
    "line",
    [
        f"旧方式への参照が残っていないこと（`{SEARCH}`）",
        f"`{SEARCH}` doesn't match anything",
        f"No references remain: `{SEARCH}`",
        f"`! {SEARCH}` が通る（0件）",
        f"`sh -c true` passes and `{SEARCH}` has no hits",
        "npm test passes when sources are touched",
        "`npm test` が通る。結果は PR に貼る",
        "`Order` is typed, and npm test passes",
        "`pytest` is listed among the development dependencies",
        "make test fixtures smaller",
        "`npm test` 全パス + 既存の画面を壊さない",
        "`npm test` が通る（依存は増やさないこと）",
        "`npm test` passes; no new dependency",
        "`npm test` runs without missing-module errors",
        "`ci/all.sh`（全部）",
        "npm run lint --prefix web passes",
        "pytest -x tests/api -k refunds が通ること",
        'pytest -k "tax and not slow" -n 2 exits 0.',
    ],
)
def test_free_wording_is_left_to_the_agent(line):
    (condition,) = contract_in(f"## 完了条件\n- {line}", "task.md").conditions
    assert (condition.read_as, condition.passage) == ("unclear", line)


def test_a_hidden_check_is_never_left_to_the_agent():
    (condition,) = contract_in("## Hidden checks\n- `sh secret.sh` is content", "task.md").conditions
    assert (condition.read_as, condition.passage) == ("unclear", "")


@pytest.mark.parametrize(
    "condition",
    [
        f"- `{SEARCH}` が0件。ただしテストは除く",
        f"- `{SEARCH}` がコメント以外で0件",
        f"- `{SEARCH}` finds nothing except the changelog",
        f"- `{SEARCH}` is not empty",
        f"- `{SEARCH}`（一掃されている）",
        f"- `{SEARCH}` returns 0",
        f"- `{SEARCH}`\n  - only the shim is left",
        f"```sh\n{SEARCH}  # just the shim\n```",
        f"- {SEARCH} が0件",
        "- `grep legacy_auth` が0件",
        "- `npm test` fails before the change",
        "- `npm test` が成功しないこと",
        "- `npm run dev` で画面が表示される",
        "- `npm run dev`  succeeds",
        "- `pytest tests/<name>.py` passes",
        "- `web/` で `npm test` が通る",
        "- `shop export --csv` writes a row for each order",
        "- lint: `make lint`, no hits: `grep -r x lib`",
    ],
)
def test_a_command_that_is_not_understood_is_named_and_never_guessed(condition):
    assert read(f"## 完了条件\n{condition}\n") == ({}, [2])


@pytest.mark.parametrize(
    "line",
    [
        "`Order.total` が税込みになる",
        "`GET /orders` returns 200",
        "`test_login` passes",
        "`import legacy_auth` が残っていない",
        "`lib/auth.rb`",
        "`--dry-run` prints nothing",
        "make sure that the tests pass",
    ],
)
def test_code_that_is_no_command_stops_nothing(line):
    markdown = f"## Acceptance criteria\n- {line}"
    assert read(markdown) == ({}, []) and contract_in(markdown, "task.md").prose() == markdown


@pytest.mark.parametrize(
    ("markdown", "fields"),
    [
        ("## 編集してよいファイル\n- `lib/` 配下のみ\n- README.md（手順を追記）", {"scope": ["lib/", "README.md"]}),
        ("**Files you may change:** `lib/`, `spec/`", {"scope": ["lib/", "spec/"]}),
        ("## 🚫 変更禁止ファイル\n- `db/`（本番と共有）\n- 公開 API", {"forbid": ["db/"]}),
        ("Do not touch:\n- `db/` — shared with `billing/`", {"forbid": ["db/"]}),
        ("## 触ってはいけないファイル\n- `lib/` 以外すべて", {"scope": ["lib/"]}),
        ("## 変更してよいファイル\n- `lib/`\n- `db/` は変更しないこと", {"scope": ["lib/"], "forbid": ["db/"]}),
        ("Keep it small.\n\nDon't modify `db/schema.rb`.", {"forbid": ["db/schema.rb"]}),
        ("- forbid: `db/`", {"forbid": ["db/"]}),
        ("## 変更禁止\n- `lib/api.rb` の公開メソッド名", {}),
        ("Do not change `lib/api.rb` more than you must.", {}),
        ("- Columns:\n  - id: `uuid`\n  - scope: `text`\n  - owner: `text`", {"owner": "text"}),
        ("- scope: `orders:read`", {}),
        ("**依存タスク**: #3、#4 の完了後", {"depends_on": ["#3", "#4"]}),
        ("## Blocked by\n- Task 2 (the schema)\n- Related: #9", {"depends_on": ["task-2"]}),
        ("依存: なし（#3 と並行できる）", {}),
        ("- after: setup, seed", {"depends_on": ["setup", "seed"]}),
    ],
)
def test_files_and_order_in_words(markdown, fields):
    assert read(markdown) == (fields, [])


@pytest.mark.parametrize("line", ["`lib/`（`lib/vendor/` を除く）", "`lib/`\n- 対応するテスト"])
def test_a_scope_that_no_pattern_can_say_is_named(line):
    assert read(f"## 変更してよいファイル\n- {line}")[1] == [2 + line.count("\n")]


def test_a_hidden_check_in_words_stays_out_of_the_text():
    contract = contract_in(f"Do it.\n\n## Hidden checks\n- `{SEARCH}` prints nothing", "task.md")
    assert (contract.fields(), contract.prose()) == ({"hidden_check": [f"! {SEARCH}"]}, "Do it.")


def test_criteria_in_a_column(tmp_path):
    (task,) = TaskFiles(tmp_path, "tasks.csv", f"件名,受け入れ条件\n認証,`{SEARCH}` が0件\n").tasks.values()
    assert (task.check, task.conditions[0].line) == ((f"! {SEARCH}",), 2)


def test_a_number_names_the_file_that_begins_with_it(tmp_path):
    files = {"001-screen.md": "# Screen\nDepends on: #2\n", "002-api.md": "# API\n"}
    assert TaskFiles(tmp_path, "tasks/", files).waits == {"001-screen": ["002-api"]}


def test_an_unclear_line_stops_its_task_alone_until_it_is_rewritten(sample):
    todo = "- [ ] vague\n  - 完了条件: `grep -r x .` がテスト以外で0件\n"
    todo += "- [ ] plain\n  - 完了条件: `test -s plain.txt` が通る\n"
    sample.start_with(todo, check=None)
    sample.treadle("run", code=3)
    assert sample.calls() == ["conditions", "plain"] and "TODO.md:2: this condition" in sample.treadle("inbox").stdout
    assert "→ not understood" in sample.treadle("lint", "--quick", code=1).stdout
    assert "が通る\n    → check: test -s plain.txt" in sample.treadle("show", "plain").stdout
    sample.write({"TODO.md": todo.replace("`grep -r x .` がテスト以外で0件", "`test -s vague.txt`")})
    sample.treadle("run")
    assert sample.landed() == ["plain", "vague"]


def test_forbidden_files_stay_as_they_are(sample):
    todo = "## Do not touch\n- `db/`\n\n## Work\n- [ ] rude\n- [ ] polite\n"
    script = 'echo 1 > "$TREADLE_TASK.txt"; [ "$TREADLE_TASK" = polite ] || rm db/schema.rb'
    sample.start_with(todo, script, {"db/schema.rb": "tables\n"}, limits={"attempts": 1})
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"rude": "failed:out_of_scope", "polite": "done"}
    assert "`db/` must stay" in sample.prompts()[0]


@pytest.mark.parametrize(
    "condition",
    [
        "- `npm test` passes (except the flaky ones)",
        "- `npm test` が通る（既知の2件を除く）",
        "- `npm test` passes; it fails on the old fixture",
        "- `cargo test --test cart` / `tax` が通る",
        "- `yarn typecheck`, `lint` and `test` exit 0",
        "- `git status` is clean",
        "- `grep -q old lib/auth.rb` = 0",
        "- `task check` covers the importer",
        "```console\n$ shop sync --all\nCreated 3 orders\n```",
        "```sh\nshop sync --all\n# → Created 3 orders\n```",
    ],
)
def test_a_command_is_never_held_to_half_of_what_is_said(condition):
    assert read(f"## Acceptance criteria\n{condition}\n") == ({}, [2])


@pytest.mark.parametrize("condition", [f"`{SEARCH}` = 0", f"`{SEARCH}` が 0 であること", "`cat lib/* | wc -l` が0行"])
def test_a_bare_zero_counts_lines(tmp_path, condition):
    markdown = f"## 完了条件\n- {condition}\n"
    assert (holds(markdown, tmp_path, ""), holds(markdown, tmp_path, "legacy_auth\n")) == (True, False)


@pytest.mark.parametrize(
    "markdown",
    [
        "## 完了条件\n- `lib/cart.rb`（新規）がある",
        "## 完了条件\n- `lib/cart.rb`",
        "## 完了条件\n- `GET /orders`（一覧）",
        "## 完了条件\n- `Retry-After: 5` (秒) を読める",
        "## 完了条件\n- `total()` (税込み) を使う",
        '## 完了条件\n```\n{"total": 3}\n```',
        "**Files:**\n- Modify: `app/cart.py`\n- Check: `app/tax.py`",
        "After: `total = net + tax`",
        "## 変更禁止\n```\n保存してから通知する という順序\n```",
    ],
)
def test_files_and_data_never_become_a_check_or_a_limit(markdown):
    fields, unclear = read(markdown)
    assert not unclear and fields.keys() <= {"Modify"}


@pytest.mark.parametrize(
    ("markdown", "fields"),
    [
        ("## 完了条件\n- `shopcheck`\n- `ci/all.sh`", {"check": ["shopcheck", "ci/all.sh"]}),
        ("- check: `tools/verify.py`\n- Check: `./verify.py`", {"check": ["tools/verify.py", "./verify.py"]}),
        ("- check: `make a` (quick), `make b`", {"check": ["make a", "make b"]}),
        ("- check: `grep -r a .` (no matches), `grep -r b .`", {"check": ["! grep -r a .", "grep -r b ."]}),
        ("## Phase 2 完了条件\n- `task verify` runs to completion", {"check": ["task verify"]}),
        ("- forbid: `db/` (shared), `vendor/`", {"forbid": ["db/", "vendor/"]}),
        ("## 変更禁止\n- `db/`（共有）/ `vendor/`\n- 上記以外（特に `ci/`）", {"forbid": ["db/", "vendor/"]}),
        ("## 変更してよいファイル\n- `a.rb`（`b.rb` から移す）、`lib/`", {"scope": ["a.rb", "lib/"]}),
        ("## 変更してよいファイル\n- `lib/`\n- `db/` は触らない（共有）", {"scope": ["lib/"], "forbid": ["db/"]}),
        ("## Allowed files\n```\nlib/   # the code\nspec/\n```", {"scope": ["lib/", "spec/"]}),
        ("## Allowed files\n- `lib/`\n\x1b[1m## Do not touch\x1b[0m\n- `db/`", {"scope": ["lib/"], "forbid": ["db/"]}),
        ("##\u00a0Check\n`make\u00a0test`", {"check": ["make test"]}),
        ("## Scope\n- `lib/`\n- A new `spec/a.rb`\n\n**Out of scope**\n- `db/`", {"scope": ["spec/a.rb", "lib/"]}),
        ("| Owner | Ann |\n| **Depends on** | #4 |", {"depends_on": ["#4"]}),
        ("依存: W-API-012（認証）、B2-7", {"depends_on": ["W-API-012", "B2-7"]}),
        ("依存: T08〜T10 の完了後", {"depends_on": ["T08", "T09", "T10"]}),
        ("Depends on: Task 2 through Task 4", {"depends_on": ["task-2", "task-3", "task-4"]}),
    ],
)
def test_no_value_of_a_line_is_dropped(markdown, fields):
    assert read(markdown) == (fields, [])


def test_a_list_of_paths_with_something_else_in_it_is_named():
    assert read("## Scope\n- `lib/`\n- and their tests")[1] == [3]
    assert read("## Allowed files\n```\nlib/\nand their tests\n```") == ({}, [2])


def test_a_key_names_the_file_that_begins_with_it(tmp_path):
    files = {"UI-1_screen.md": "# Screen\nDepends on: UI-2\n", "UI-2_api.md": "# API\n", "UI-20_x.md": "# X\n"}
    assert TaskFiles(tmp_path, "tasks/", files).waits == {"UI-1_screen": ["UI-2_api"]}


@pytest.mark.parametrize(
    "command",
    [
        "npm run lint",
        "pytest -x tests/api",
        "pytest --cov=shop/cart tests/test_cart.py::test_total",
        "npm test -- --run",
        "yarn test:unit",
        "pytest -q",
        "go test -race ./...",
    ],
)
@pytest.mark.parametrize("result", [" exits 0.", " passes", " が通ること"])
def test_a_command_without_backticks_is_read_whole(command, result):
    assert read(f"## Done when\n- {command}{result}\n") == ({"check": [command]}, [])


@pytest.mark.parametrize("line", ["cargo test --lib parser passes", "pytest -q now passes", "npm test -- cart passes"])
def test_a_command_without_backticks_is_not_cut_short(line):
    assert read(f"## Done when\n- {line}\n") == ({}, [2])


@pytest.mark.parametrize(
    ("words", "tasks"),
    [
        ("T2.1-T2.3", ["T2.1", "T2.2", "T2.3"]),
        ("T2.9〜2.10", ["T2.9", "T2.10"]),
        ("T2.1 と T3.4", ["T2.1", "T3.4"]),
        ("Task 1.2 to Task 1.4", ["task-1.2", "task-1.3", "task-1.4"]),
        ("T1.2〜T3.4", ["T1.2", "T3.4"]),
    ],
)
def test_ids_with_dots_are_awaited_whole(words, tasks):
    assert read(f"Depends on: {words}\n") == ({"depends_on": tasks}, [])
