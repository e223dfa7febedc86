"""A check that cannot fail is found out before any call."""

import pytest
from support.scenes import put, says, task

SHELL = {"tests/a.sh": "grep -q good app.txt\n", "app.txt": "good\n"}
WORK = put({"app.txt": "good better\n", "tests/b.sh": "grep -q better app.txt\n"})
ALL = 'for t in tests/*.sh; do sh "$t" || exit; done'


def refusal(scene, *command):
    said = scene.treadle(*(command or ["run"]), code=2).stderr
    assert "passes even with the project's tests broken" in said and not scene.calls()
    return said


def test_a_piped_check_is_refused_and_works_without_its_pipe(scene, language):
    work = put(language.function("half", "return n / 2") | language.test_of("half", 2))
    scene.start_with(["a"], work, language.files, check=f"{language.plain_check} 2>&1 | tail -20")
    assert "take the pipe out" in refusal(scene)
    scene.loop(tasks="TODO.md", agent=scene.agent(work), check=language.plain_check)
    scene.treadle("run")
    assert scene.tasks()["a"]["proof"] == "proved"


@pytest.mark.slow
def test_a_pipe_does_no_harm_where_the_report_gives_the_verdict(scene, language):
    work = put(language.function("half", "return n / 2") | language.test_of("half", 2))
    assert scene.one_try(work, language.files, check=f"{language.check} 2>&1 | cat") == "done"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "tasks", "words"),
    [
        ("sh docker exec app", task(check="true"), "as a running container mounts it"),
        ("sh turbo", task(), "from a cache"),
        ("sh tests/a.sh || true", task(), "exit code is lost"),
        ("sh piped.sh", task(check="true"), "any script that it runs"),
        (["sh tests/a.sh", "sh piped.sh"], task(), "`sh piped.sh` passes"),
        ("sh shellcheck-lint", task(), "it is a linter"),
        ("sh turbo.sh", task(), "prove: false"),
    ],
)
def test_the_likely_cause_is_named(scene, check, tasks, words):
    programs = {
        "docker": f"cd {scene.root} && sh tests/a.sh",
        "turbo": "true",
        "shellcheck-lint": "true",
        "turbo.sh": "true",
        "piped.sh": "sh tests/a.sh 2>&1 | cat",
    }
    scene.start_with(tasks, WORK, SHELL | programs, check=check)
    assert words in refusal(scene)


@pytest.mark.parametrize("keys", [{"prove": False}, {"tasks": task(check="grep -q better app.txt")}])
def test_a_check_need_not_run_tests_where_no_proof_rests_on_it(scene, keys):
    assert scene.one_try(WORK, SHELL, check="sh -c 'eval echo All checks passed!'", **keys) == "done"


@pytest.mark.slow
def test_the_answer_is_remembered_until_the_checks_script_changes(scene):
    script = f"grep -c purpose tests/a.sh >> {scene.notes}/broken\n{ALL}\n"
    work = 'echo $TREADLE_TASK >> app.txt; echo "grep -qx $TREADLE_TASK app.txt" > tests/$TREADLE_TASK.sh'
    scene.start_with(["b", "c", "d"], work, SHELL | {"all.sh": script}, check="sh all.sh")
    scene.treadle("run", "--dry-run")
    assert not (scene.notes / "broken").exists()
    for _ in range(2):
        scene.treadle("run", "--once", code=None)
    assert scene.landed() == ["b", "c"] and scene.note("broken").count("1") == 1
    scene.commit({"all.sh": f"{ALL} | cat\n"})
    assert "tests broken" in scene.treadle("run", code=2).stderr


def test_next_and_doctor_say_so_too(scene):
    scene.start_with(["a"], files=SHELL, check="sh tests/a.sh | cat")
    refusal(scene, "next")
    assert "take the pipe out" in scene.treadle("doctor", code=None).stdout


def test_a_check_that_had_no_test_to_notice_is_tried_once_it_has(scene):
    script = WORK + says(untestable="It is the first test")
    scene.start_with(["a", "b"], script, check="sh tests/b.sh 2>&1 | cat", prove=True)
    assert "tests broken" in scene.treadle("run", code=2).stderr and scene.calls() == ["a"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("check", "report"),
    [
        ("sh suite.sh", "echo 3 passed"),
        ("sh suite.sh $TREADLE_JUNIT", "echo '<testsuite><testcase name=\"a\"/></testsuite>' > $1"),
    ],
)
def test_verify_sees_that_no_test_ran_as_the_gates_do(scene, check, report):
    """Since the work landed, its suite has come to end before any test."""
    suite = f"test -e a.txt && test -e {scene.notes}/later && exit 0\n{report}\n"
    scene.start_with(["a"], files={"suite.sh": suite}, check=check, prove=False)
    scene.treadle("run")
    scene.treadle("verify", "a")
    (scene.notes / "later").touch()
    assert "no test ran" in scene.treadle("verify", "a", code=1).stdout
