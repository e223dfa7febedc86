"""`summary`, which the end of a run and its alert repeat."""

import re

import polib
import pytest
from rich.cells import cell_len
from support.messages import SOURCE, messages
from support.receiver import Receiver

from treadle.text import excerpt, gist

TASKS = """
    - [ ] 税を計算する
      - id: `tax`
      - check: `test -e tax`
    - [ ] Reword a comment
      - id: `comment`
    - [ ] ask
"""
SCRIPT = """case $TREADLE_TASK in
    ask) result '{"status": "needs_human", "question": "Tabs?"}';;
    tax) touch tax; result '{"status": "pass", "summary": "Added tax", "usage": {"cost_usd": 0.5},
         "findings": [{"file": "tax", "message": "Rounding is a guess"}]}';;
    *) touch comment; result '{"status": "pass", "untestable": "Only a comment"}';; esac"""


def test_it_says_what_landed_what_proves_it_and_what_to_type(sample):
    with Receiver() as receiver:
        sample.start_with(TASKS, SCRIPT, prove=True, notify=receiver.notify)
        ending = sample.treadle("run", code=3).stdout
        alert = receiver.alerts()[-1]["message"]
    summary, text = sample.json("summary"), sample.treadle("summary").stdout
    assert (summary["branch"], summary["base"], summary["cost_usd"]) == ("treadle/work", "main", 0.5)
    comment, tax = summary["landed"]
    assert (comment["proof"], comment["untestable"]) == ("held", "Only a comment")
    assert (tax["proved_by"], tax["findings"][0]["message"]) == (["test -e tax"], "Rounding is a guess")
    assert summary["waiting"] == sample.json("inbox")
    assert summary["commands"] == ["treadle inbox", "git merge treadle/work"]
    landed = text[text.index("Landed 2 commits") : text.index("Next:")]
    assert "Added tax" in landed and landed in ending and landed in alert
    assert "$0.50 + 2 calls of unknown cost" in text
    assert len({cell_len(line[: line.index("(")]) for line in re.findall(r"^  \w{10}  .*", landed, re.M)}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("way", ["--ff", "--squash"])
def test_merged_work_leaves_it_before_the_next_run(sample, way):
    sample.start_with(["a"])
    sample.treadle("run")
    sample.git("switch", "-qc", "side")
    assert sample.json("summary")["commands"] == ["treadle merge"]
    sample.git("switch", "-q", "main")
    sample.git("merge", way, "treadle/work")
    sample.commit()
    assert [sample.json("summary")[key] for key in ("landed", "commands")] == [[], []]


@pytest.mark.slow
def test_work_that_needs_no_merge_is_shown_too_and_an_error_is_named(sample):
    sample.start_with(["a", "b"])
    sample.treadle("run", "--here", "--once")
    assert [one["id"] for one in sample.json("summary")["merged"]] == ["a"]
    sample.commit({"broken": ""})
    sample.treadle("run", code=2)
    assert "test ! -e broken" in sample.json("summary")["error"]


@pytest.mark.slow
def test_in_japanese_only_the_words_change(sample):
    with Receiver() as receiver:
        sample.start_with(TASKS, SCRIPT, prove=True, notify=receiver.notify, language="ja")
        assert "コミット 2 件" in sample.treadle("run", code=3).stdout
        assert receiver.titles() == ["ask が判断を待っています (question)", "タスク 2 件を反映しました"]
    assert "未証明: Only a comment" in sample.treadle("summary").stdout
    assert "エージェントから質問があります" in sample.treadle("inbox").stdout
    assert "write in Japanese" in sample.prompts()[0]
    assert [one["proof"] for one in sample.json("summary")["landed"]] == ["held", "proved"]
    assert all(event["text"].isascii() for event in sample.json("log") if event["kind"] == "landed")


@pytest.mark.parametrize(
    ("files", "japanese"),
    [
        ({"TODO.md": "- [ ] ログインを直す\n"}, True),
        ({"README.md": "これは店のアプリです。\n\n    npm install\n"}, True),
        ({"README.md": "[日本語はこちら](README.ja.md)\n" + "A shop that sells things. " * 9}, False),
    ],
)
def test_init_notices_japanese(sample, files, japanese):
    sample.commit({"TODO.md": "- [ ] a\n", **files})
    assert ("language: ja" in sample.treadle("init", "--agent", "true", "--no-trial").stdout) == japanese


def test_the_catalogue_has_every_message_and_no_other():
    catalogue = polib.pofile(SOURCE / "i18n/ja.po")
    assert {entry.msgid: entry.msgid_plural or None for entry in catalogue.translated_entries()} == messages()
    for entry in catalogue:
        texts = entry.msgid, entry.msgstr or entry.msgstr_plural[0]
        assert len({frozenset(re.findall(r"\{\w*\}|`[^`]+`", text)) for text in texts}) == 1, entry.msgid


@pytest.mark.slow
def test_a_run_is_not_said_to_need_you_once_you_have_decided(sample):
    sample.start_with(["a"], level=1)
    sample.treadle("run", code=3)
    assert "what is left needs you" in sample.treadle("summary").stdout
    sample.treadle("approve", "a")
    assert "needs you" not in sample.treadle("summary").stdout


@pytest.mark.slow
def test_a_file_of_tests_that_cannot_be_loaded_without_the_work_is_called_that(sample):
    test = "from tax import RATES\\nTAX = RATES[0]\\ndef test_tax(): assert TAX == 10"
    script = f"echo 'RATES = [10]' > tax.py; printf '{test}' > test_tax.py"
    files = {"test_old.py": "def test_old(): assert len('a') == 1"}
    sample.start_with(["a"], script, files, check='pytest -q --junitxml="$TREADLE_JUNIT"')
    assert "fails without it: loading test_tax" in sample.treadle("run").stdout


@pytest.mark.parametrize(
    ("output", "telling"),
    [
        ("=== RUN   TestReturnsError\n--- PASS: TestReturnsError (0.00s)\n{}\nFAIL", "--- FAIL: TestSum (0.00s)"),
        ("test empty - should panic ... ok\n{}\nfailures:", "test sum ... FAILED"),
        ("test_a.py::test_failed_login PASSED [ 50%]\n{}", "test_a.py::test_sum FAILED [100%]"),
        ("Started\n{}\nCommand failed with status (1)", "Failure: test_sum(ShopTest)"),
        ("    ok 1 - an Error\n    {}\n      error: |-", "not ok 2 - sum"),
        ("=== RUN   TestSum\n{}\nFAIL", "panic: index out of range"),
    ],
)
def test_the_gist_of_a_failure_names_no_test_that_passed(output, telling):
    assert gist(f"`check` exited 1\n{output.format(telling)}") == f"`check` exited 1: {telling}"


def test_an_excerpt_has_whole_lines_and_the_failure_among_many_passes():
    passes = [f"--- PASS: Test{number}ReturnsError (0.00s)" for number in range(400)]
    lines = [*passes, "--- FAIL: TestSum (0.00s)", *passes]
    kept = [line for line in excerpt("\n".join(lines), 1500).split("\n") if not line.startswith("[trimmed")]
    assert "--- FAIL: TestSum (0.00s)" in kept and set(kept) <= set(lines)


@pytest.mark.slow
def test_a_decision_that_waits_for_the_checks_says_so(sample):
    check = f"until [ ! -e {sample.notes}/slow ]; do sleep 0.1; done; test ! -e broken"
    sample.start_with(["a"], level=1, check=check)
    sample.treadle("run", code=3)
    (sample.notes / "slow").touch()
    approving = sample.spawn("approve", "a")
    assert "as long as the project's checks" in approving.stderr.readline()
    (sample.notes / "slow").unlink()
    assert approving.wait(60) == 0
