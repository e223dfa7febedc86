"""Cells, and the findings that come of them."""

import json

import pytest
from support.sample import wait_for
from support.sweeps import REVIEWER, coverage, new_calls, places, review, says

CLEAN = says('{"status": "pass"}')


@pytest.mark.slow
def test_only_the_cells_of_what_changed_run_again(sample):
    review(sample, {"a.py": "a\n", "b.py": "b\n", "rules.md": "- No print\n- No eval\n"}, CLEAN, rules="rules.md")
    assert new_calls(sample) == ["a.py:no-print", "a.py:no-eval", "b.py:no-print", "b.py:no-eval"]
    sample.commit({"b.py": "b2\n", "other.txt": "x"})
    assert coverage(sample) == {"done": 2, "stale": 2}
    assert new_calls(sample) == ["b.py:no-print", "b.py:no-eval"]
    sample.write({"rules.md": "1. No eval\n   nor exec\n2. No print\n"})
    assert new_calls(sample) == ["a.py:no-eval", "b.py:no-eval"]
    assert "nor exec" in sample.prompts()[-1] and "No print" not in sample.prompts()[-1]
    assert new_calls(sample) == [] and coverage(sample) == {"done": 4}
    assert sample.ledger_problems() == []


def test_a_change_that_is_taken_back_costs_no_call(sample):
    review(sample, {"a.py": "print\n"})
    sample.treadle("run")
    sample.commit({"a.py": "other\n"})
    assert coverage(sample) == {"stale": 2}
    sample.git("revert", "--no-edit", "HEAD")
    assert new_calls(sample) == [] and places(sample) == [("a.py", 1, "open")]
    assert sample.ledger_problems() == []


def test_what_cannot_be_read_is_reported_as_skipped(sample):
    (sample.root / "link.py").symlink_to("a.py")
    files = {
        "a.py": "a\n",
        "blob.py": b"\x7fELF\0",
        "big.py": "x" * 101,
        "new\nline.py": "x",
        "日本\u3000語\xa0.py": "x",
    }
    review(sample, files, CLEAN, rules=None, max_bytes=100)
    assert new_calls(sample) == ["a.py", "日本\u3000語\xa0.py"]
    why = {task["id"]: task["detail"] for task in sample.json("report")["tasks"] if task["coverage"] == "skipped"}
    assert {name: text.split(":")[0] for name, text in why.items()} == {
        "blob.py": "binary",
        "big.py": "too large",
        "link.py": "a symbolic link",
        "new\\nline.py": "its name has control characters, or is not UTF-8",
    }
    sample.commit({"blob.py": "text now\n", "a.py": b"\0"})
    assert new_calls(sample) == ["blob.py"] and sample.outcomes()["a.py"] == "skipped"


@pytest.mark.slow
def test_findings_are_known_again_close_and_stay_dismissed(sample):
    review(sample, {"a.py": "print\nx\nprint\n", "b.py": "eval\n", "c.py": "eval\n"})
    sample.treadle("run")
    first, second, *_ = before = sample.json("findings")
    assert {"id", "task", "file", "line", "rule", "severity", "message", "state"} <= first.keys()
    assert "needs a reason" in sample.treadle("dismiss", first["id"], code=2).stderr
    sample.treadle("dismiss", first["id"], "It is a script")
    assert [(d["kind"], d["note"]) for d in sample.json("decisions")] == [("dismiss", "It is a script")]
    (sample.root / "c.py").unlink()
    sample.commit({"a.py": "x\nx\nprint\nx\nprint\n", "b.py": "clean\n"})
    sample.treadle("run")
    assert places(sample) == [
        ("a.py", 3, "dismissed"),
        ("a.py", 5, "open"),
        ("b.py", 1, "closed"),
        ("c.py", 1, "closed"),
    ]
    assert [f["id"] for f in sample.json("findings")] == [f["id"] for f in before]
    assert "It is a script" in sample.prompts()[-4] and "It has print" in sample.prompts()[-4]
    assert coverage(sample) == {"done": 4}
    listing = sample.treadle("findings").stdout
    assert second["id"] in listing and first["id"] not in listing and "1 open finding; 2 closed; 1 dismissed" in listing
    assert sample.json("dismiss", first["id"], "--undo")["state"] == "open"


@pytest.mark.slow
def test_a_fail_that_lists_nothing_is_no_clean_bill(sample):
    review(sample, {"a.py": "print\n"}, rules=["No print"])
    sample.treadle("run")
    review(sample, {"a.py": "print\nmore\n"}, says('{"status": "fail", "summary": "Still bad"}'), rules=["No print"])
    sample.treadle("run", code=3)
    assert places(sample) == [("a.py", 1, "open")] and "has no finding" in sample.treadle("report").stdout


def test_since_covers_only_what_changed_and_keeps_other_findings(sample):
    start = review(sample, {"a.py": "a\n", "b.py": "b\n", "c.py": "c\n"}, rules=["No print"], since="HEAD~1")
    sample.commit({"a.py": "print\n"})
    assert new_calls(sample) == ["a.py:no-print"]
    sample.commit({"b.py": "b2\n"})
    assert new_calls(sample) == ["b.py:no-print"] and places(sample) == [("a.py", 1, "open")]
    review(sample, {}, rules=["No print"], since=start)
    assert new_calls(sample) == [] and coverage(sample) == {"done": 2}


@pytest.mark.parametrize(
    ("finding", "told"),
    [
        ('"file": "gone.py", "line": 1', "which is no file"),
        ('"file": "a.py", "line": 2', "line 2 of a.py, which has 1"),
        ('"file": "a.py"', "needs a `file` and a `line`"),
    ],
)
def test_a_misplaced_finding_is_retried_with_the_reason(sample, finding, told):
    bad = says(f'{{"status": "fail", "findings": [{{"message": "m", {finding}}}]}}')
    review(sample, {"a.py": "a\n"}, f'if [ "$TREADLE_ATTEMPT" = 1 ]; then {bad}; else {CLEAN}; fi', rules=None)
    assert new_calls(sample) == ["a.py", "a.py"]
    assert told in sample.prompts()[1] and places(sample) == []


@pytest.mark.slow
def test_a_commit_during_a_run_waits_for_the_next(sample):
    script = f'touch "$NOTES/began"; await go\n{REVIEWER}'
    review(sample, {"a.py": "a\n", "b.py": "b\n"}, script, rules=["No print"])
    run = sample.spawn("run")
    wait_for((sample.notes / "began").exists)
    sample.commit({"b.py": "print\n"})
    sample.treadle("status")
    (sample.notes / "go").touch()
    assert run.wait(60) == 0 and places(sample) == [] and coverage(sample) == {"done": 1, "stale": 1}
    assert new_calls(sample) == ["b.py:no-print"] and places(sample) == [("b.py", 1, "open")]


def test_next_and_ingest_sweep_the_checkout(sample):
    review(sample, {"a.py": "a\n"}, rules=None)
    sample.git("switch", "-qc", "topic")
    assert "a.py" in sample.treadle("next", "--peek").stdout
    sample.treadle("next")
    sample.treadle(
        "ingest", "--result", "-", stdin='{"status":"fail","findings":[{"file":"a.py","line":1,"message":"m"}]}'
    )
    sample.treadle("next", code=1)
    assert places(sample) == [("a.py", 1, "open")]


@pytest.mark.slow
def test_an_editing_sweep_is_not_reopened_by_its_own_work(sample):
    agent = sample.agent('echo "# seen" >> "$TREADLE_TASK"; echo x > "made-$TREADLE_TASK"')
    sample.loop(tasks={"files": "[ab].py"}, agent=agent, check="true", instructions="Mark {{ task.file }}.")
    sample.commit({"a.py": "a\n", "b.py": "b\n"})
    assert new_calls(sample) == ["a.py", "b.py"] and "Mark a.py." in sample.prompts()[0]
    sample.git("merge", "-q", "treadle/work")
    assert new_calls(sample) == []
    sample.commit({"b.py": "rewritten\n"})
    assert new_calls(sample) == ["b.py"]


@pytest.mark.slow
def test_findings_feed_another_loop(sample):
    review(sample, {"a.py": "print\n", "b.py": "eval\n"}, name="review")
    fixer = sample.agent("""echo fixed > "$(sed -n 's/^ "file": "\\(.*\\)",$/\\1/p' "$PROMPT")" """)
    sample.loop("fix", tasks={"findings": "review", "severity": "high"}, agent=fixer, check="true")
    assert "has never run" in sample.treadle("status", "fix").stderr
    sample.treadle("run", "review")
    first, second = sample.json("findings", "review")
    sample.treadle("dismiss", second["id"], "It is safe")
    assert new_calls(sample, "fix") == [first["id"]]
    sample.git("merge", "-q", "treadle/fix")
    assert len(new_calls(sample, "review")) == 2 and sample.outcomes("fix") == {first["id"]: "done"}
    sample.commit({"a.py": "x\nprint\n"})
    sample.treadle("run", "review")
    assert new_calls(sample, "fix") == [first["id"]]


@pytest.mark.parametrize(
    ("tasks", "told"),
    [
        ({"files": "*.rs"}, "no file in commit"),
        ({"files": "*.{py,js}"}, "uses braces"),
        ({"rules": "No print"}, "does not exist"),
        ({"rules": []}, "0 rules"),
        ({"since": "nowhere"}, "no commit"),
        ({"rule": "x"}, "did you mean `rules`"),
        ({"max_bytes": "1MB"}, "whole number"),
    ],
)
def test_bad_settings_are_refused_before_any_call(sample, tasks, told):
    review(sample, {"a.py": "a\n"}, **tasks)
    error = sample.treadle("run", code=2).stderr
    assert told in error and "work.md:" in error and sample.calls() == []


def test_uncommitted_changes_are_pointed_out(sample):
    review(sample, {"a.py": "a\n"}, CLEAN, rules=None)
    sample.write({"a.py": "changed\n"})
    assert "misses your changes to a.py" in sample.treadle("run").stdout


def test_findings_as_a_japanese_model_gives_them(sample):
    findings = [
        {"severity": "重要度: 低", "line": 2, "message": "名前が曖昧"},
        {"severity": "【高】", "message": "説明がない"},
    ]
    review(sample, {"a.py": "x\ny\n"}, says(json.dumps({"status": "fail", "findings": findings})), rules=None)
    assert new_calls(sample) == ["a.py"]
    assert {(f["file"], f["line"], f["severity"]) for f in sample.json("findings")} == {
        ("a.py", 2, "low"),
        ("a.py", 1, "high"),
    }
