"""The `command`, `failures` and `iterator` sources, `repeat` and `until_dry`."""

import shlex

import pytest
from support.sample import Sample
from support.sweeps import new_calls, places, says

PASS = says('{"status": "pass", "summary": "fine"}')
PYTEST = 'pytest -q -p no:cacheprovider --junitxml="$TREADLE_JUNIT"'


def reading(sample, tasks, script=PASS, files=None, **keys):
    sample.loop(tasks=tasks, edit=False, agent=sample.agent(script), sandbox="off", **keys)
    sample.commit(files)


@pytest.mark.slow
def test_a_command_is_asked_once_a_run_and_never_by_looking(sample):
    reading(sample, {"command": f"echo >> {sample.notes}/asked; cat list"}, files={"list": "one\nTwo words\n"})
    assert "only `run` and `next`" in sample.treadle("status").stderr
    assert sample.tasks() == {} and sample.json("report")["tasks"] == [] and not (sample.notes / "asked").exists()
    assert [task["id"] for task in sample.json("run", "--dry-run")["order"]] == ["one", "two-words"]
    assert new_calls(sample) == ["one", "two-words"]
    sample.write({"list": "two, words\none\n"})
    (other,) = new_calls(sample)
    assert other.startswith("two-words-") and set(sample.outcomes().values()) == {"done"} and len(sample.tasks()) == 3
    assert (sample.notes / "asked").read_text() == "\n" * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("echo one; echo no network >&2; exit 7", "exited 7\nno network"),
        ("echo '{\"title\": '", "begins as a JSON object"),
        ("sleep 60", "ran out of time"),
        ("yes", "printed more than"),
    ],
)
def test_a_command_that_fails_is_an_error(sample, command, told):
    reading(sample, {"command": command}, limits={"check_time": 1 if "sleep" in command else 60})
    assert told in sample.treadle("run", code=2).stderr and sample.calls() == [] and sample.survivors() == []


def test_a_command_is_repeated_until_dry(sample):
    command = f"echo >> {sample.notes}/asked; case $TREADLE_ROUND in 1) echo a;; 3) echo b;; *) echo a;; esac"
    reading(sample, {"command": command}, until_dry=2)
    assert new_calls(sample) == ["a", "b"] and (sample.notes / "asked").read_text() == "\n" * 5


def test_a_task_is_repeated_until_dry_and_keeps_every_finding(sample):
    one, two = (
        says(f'{{"status": "fail", "findings": [{{"file": "T.md", "line": 1, "message": "{m}"}}]}}') for m in "ab"
    )
    reading(
        sample,
        "T.md",
        f"case $TREADLE_ATTEMPT in 1|2) {one};; 3) {two};; *) {PASS};; esac",
        {"T.md": "- [ ] hunt\n"},
        until_dry=2,
    )
    assert len(new_calls(sample, "--max-calls", "4", code=4)) == 4
    assert len(new_calls(sample)) == 1 and places(sample) == [("T.md", 1, "open")] * 2


@pytest.mark.slow
def test_repeat_reopens_each_run_but_first_finishes_a_round(sample):
    reading(sample, "T.md", files={"T.md": "- [ ] a\n- [ ] b\n"}, repeat=True)
    assert new_calls(sample) == ["a", "b"]
    assert new_calls(sample, "--max-calls", "1", code=4) == ["a"]
    assert new_calls(sample) == ["b"]
    assert new_calls(sample) == ["a", "b"] and sample.ledger_problems() == []


def test_an_editing_task_must_meet_the_schema_too(sample):
    script = f'echo $TREADLE_ATTEMPT > f; [ $TREADLE_ATTEMPT = 1 ] || {says("""{"status": "pass", "data": 3}""")}'
    sample.start_with(["one"], script, {"s.json": '{"type": "integer"}'}, schema="s.json")
    assert new_calls(sample) == ["one", "one"] and sample.json("report")["tasks"][0]["data"] == 3


def test_an_id_that_comes_again_for_other_work_is_reopened(sample):
    def plan(mark, title):
        return {"T.md": f"- [{mark}] {title}\n  - id: `T001`\n"}

    reading(sample, "T.md", files=plan(" ", "Add login"))
    sample.treadle("run")
    sample.write(plan(" ", "Add a login"))
    assert "treadle retry T001" in sample.treadle("status").stderr and new_calls(sample) == []
    sample.write(plan("x", "Add a login"))
    sample.treadle("status")
    sample.write(plan(" ", "Add export"))
    assert new_calls(sample) == ["T001"]


def failing(sample, script, **files):
    tests = {f"test_{n}.py": f"import lib\n\ndef test_{n}():\n    assert lib.{n} == 1\n" for n in "abcd"}
    sample.loop(tasks={"failures": PYTEST}, agent=sample.agent(script))
    sample.commit({"lib.py": "a = b = c = 0\nd = 1\n", **tests, **files})


@pytest.mark.slow
def test_failures_are_mended_file_by_file_and_none_may_be_added(sample):
    script = """case $TREADLE_TASK$TREADLE_ATTEMPT in
        test_a.py1) echo 'a = b = 1' >> lib.py;;
        test_c.py1) echo 'c = 1; a = 0' >> lib.py;;
        test_c.py2) echo 'a = 1' >> lib.py;; esac"""
    failing(sample, script)
    assert new_calls(sample) == ["test_a.py", "test_c.py", "test_c.py"]
    assert "did not fail before, or not as often:\ntest_a::test_a" in sample.prompts()[2]
    assert {name: task["proof"] for name, task in sample.tasks().items()} == {
        "test_a.py": "proved",
        "test_b.py": "held",
        "test_c.py": "proved",
    }
    sample.git("gc", "-q", "--prune=now")
    sample.treadle("verify", "test_a.py")
    assert sample.ledger_problems() == []


@pytest.mark.slow
def test_failures_in_parallel_all_end_mended(sample):
    files = {
        f"test_{n}.py": f"import os\n\ndef test_{n}():\n    assert os.path.exists('test_{n}.py.ok')\n" for n in "abc"
    }
    sample.loop(tasks={"failures": PYTEST}, agent=sample.agent('touch "$TREADLE_TASK.ok"'), parallel=3)
    sample.commit(files)
    assert sorted(new_calls(sample)) == sorted(sample.landed()) == list(files)
    assert new_calls(sample) == [] and sample.ledger_problems() == []


@pytest.mark.slow
def test_deleting_a_failing_test_is_held_for_a_person(sample):
    failing(sample, "rm test_a.py")
    sample.treadle("run", "--once", code=3)
    assert sample.outcomes()["test_a.py"] == "needs_human:tests_changed"


@pytest.mark.slow
def test_tests_that_could_not_be_loaded_hide_no_failure(sample):
    script = "case $TREADLE_TASK in test_e.py) touch helper.py;; *) echo 'a = b = c = 1' >> lib.py;; esac"
    failing(sample, script, **{"test_e.py": "import helper\n\ndef test_e(): pass\n"})
    assert new_calls(sample) == ["test_e.py", "test_a.py"] and len(sample.tasks()) == 4


def test_a_failures_command_with_no_report_is_an_error(sample):
    sample.loop(tasks={"failures": "echo no such tool; exit 127"}, agent="true")
    sample.commit()
    error = sample.treadle("run", code=2).stderr
    assert "wrote no report" in error and "no such tool" in error


@pytest.fixture
def inner(sample):
    (sample.folder / "inner").mkdir()
    return Sample(sample.folder / "inner")


def drive(sample, inner, script):
    other = f"treadle -C {shlex.quote(str(inner.root))}"
    reading(sample, {"iterator": f"{other} next", "ingest": f"{other} ingest --result -"}, script)


@pytest.mark.slow
def test_the_iterator_drives_another_treadle_to_its_end(sample, inner):
    inner.start_with(["one", "two"], agent=None)
    wrong_once = 'if [ $TREADLE_TASK = step-1 ]; then touch broken; else rm -f broken; touch "$TREADLE_TASK"; fi'
    drive(sample, inner, f"cd {inner.root}; {wrong_once}; {PASS}")
    sample.treadle("run", "--dry-run")
    sample.treadle("next", "--peek", code=None)
    assert inner.json("status")["calls"] == 0
    assert new_calls(sample, "--once") == ["step-1"]
    assert new_calls(sample) == ["step-2", "step-3"]
    assert inner.landed("main") == ["one", "two"] and sample.json("status")["stopped"] == "done"
    assert "check_failed" in sample.prompts()[1] and sample.prompts()[1].count("Result file:") == 1


@pytest.mark.slow
def test_the_iterator_passes_findings_on_and_stops_when_the_other_needs_a_person(sample, inner):
    inner.loop(tasks={"files": "*.py"}, edit=False, limits={"attempts": 1})
    inner.commit({"a.py": "a\n", "b.py": "b\n"})
    found = '{"status": "fail", "findings": [{"file": "a.py", "line": %s, "message": "m"}]}'
    drive(sample, inner, f"if [ $TREADLE_TASK = step-1 ]; then {says(found % 1)}; else {says(found % 9)}; fi")
    assert "exited 3, so the run stops" in sample.treadle("run", code=2).stderr
    assert places(inner) == [("a.py", 1, "open")] and inner.outcomes()["b.py"] == "failed:invalid_result"


@pytest.mark.parametrize(("code", "exit_code"), [(1, 0), (2, 2), (4, 2), (0, 2)])
def test_an_iterators_exit_code_is_its_word(sample, code, exit_code):
    reading(sample, {"iterator": f"exit {code}"})
    assert new_calls(sample, code=exit_code) == []


def test_a_result_that_was_not_taken_in_is_offered_again(sample):
    got = sample.notes / "got"
    tasks = {"iterator": f"test ! -s {got} && echo Do it", "ingest": f'test -e ready && cp "$TREADLE_RESULT" {got}'}
    reading(sample, tasks)
    assert new_calls(sample, code=2) == ["step-1"]
    sample.write({"ready": ""})
    assert new_calls(sample) == [] and '"summary":"fine"' in got.read_text()
