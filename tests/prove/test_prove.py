"""`treadle prove` in a person's checkout."""

import json
import venv

import pytest
from support.calc import CODE, ITS_TEST, PROJECT, UNTESTED
from support.scenes import JUNIT, put, says

WEAK_TEST = {"tests/test_clamp.py": "import calc\n\n\ndef test_high():\n    assert calc.clamp\n"}


@pytest.fixture
def project(scene):
    scene.loop(check=JUNIT)
    scene.commit(PROJECT)
    return scene


def prove(scene, *args, code=0):
    return json.loads(scene.treadle("prove", "--json", *args, code=code).stdout)


def everything_of_the_persons(scene):
    return scene.checkout_state(), scene.git("for-each-ref"), (scene.root / ".git/index").read_bytes()


def test_with_nothing_set_up_it_finds_the_tests_and_leaves_all_as_it_is(scene):
    scene.commit(PROJECT)
    scene.git("checkout", "-qb", "feature")
    scene.commit(CODE)
    scene.write(ITS_TEST)
    before = everything_of_the_persons(scene)

    answer = prove(scene)

    assert answer.keys() == {"proof", "proved_by", "reason", "detail", "flags"}
    assert (answer["proof"], answer["reason"], answer["flags"]) == ("proved", None, [])
    assert "test_high" in answer["proved_by"][0]
    assert everything_of_the_persons(scene) == before
    assert not (scene.root / ".git/treadle/ledger.db").exists()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (CODE, "unproved"),
        pytest.param(CODE | WEAK_TEST, "unproved", marks=pytest.mark.slow),
        pytest.param({"calc.py": "def double(n):\n    return n\n"}, "check_failed", marks=pytest.mark.slow),
        pytest.param(CODE | ITS_TEST | {"tests/test_calc.py": ""}, "tests_changed", marks=pytest.mark.slow),
        pytest.param(CODE | ITS_TEST | {"nohup.out": ""}, "unfit", marks=pytest.mark.slow),
    ],
)
def test_it_refuses_what_a_run_would(project, change, reason):
    project.write(change)

    assert prove(project, code=1)["reason"] == reason


@pytest.mark.slow
def test_it_says_what_is_proved_and_what_no_test_notices(project):
    project.write(UNTESTED | ITS_TEST)

    out = project.treadle("prove").stdout

    assert out.startswith("Proved.")
    assert "test_high" in out
    assert "halve (calc.py)" in out


def test_documents_need_no_tests(scene):
    scene.commit({"README.md": "Old\n"})
    scene.write({"README.md": "New\n", "docs/guide.rst": "More\n"})

    assert "Only documents" in scene.treadle("prove").stdout


def test_a_list_of_dependencies_is_no_document(project):
    project.write({"requirements.txt": "six\n"})

    assert prove(project, code=1)["reason"] == "unproved"


@pytest.mark.slow
def test_a_change_cannot_choose_its_own_check(project):
    project.git("checkout", "-qb", "feature")
    project.loop(check="grep -q clamp calc.py")
    project.loop("another", check="grep -q clamp calc.py")
    project.commit(CODE)

    assert prove(project, code=1)["reason"] == "unproved"


@pytest.mark.slow
def test_a_person_decides_on_a_commit_that_changes_a_loop(project):
    project.git("checkout", "-qb", "feature")
    project.loop(check="true")
    project.commit(CODE | ITS_TEST)

    assert prove(project, code=1)["reason"] == "protected"


@pytest.mark.slow
def test_a_clone_that_lacks_a_copied_file_is_judged_without_it(project):
    project.loop(check=JUNIT, copy=".env")
    project.commit()
    project.write(CODE | ITS_TEST)

    assert prove(project)["proof"] == "proved"


@pytest.mark.slow
def test_a_loop_that_is_not_committed_yet_is_used_and_is_no_part_of_the_change(scene):
    scene.commit({"app.txt": "good\n", "tests/a.sh": "grep -q good app.txt\n"})
    scene.loop(check="for t in tests/*.sh; do sh $t || exit; done")
    scene.write({"app.txt": "good better\n", "tests/b.sh": "grep -q better app.txt\n"})

    assert prove(scene)["proof"] == "proved"


@pytest.mark.slow
def test_a_change_may_bring_the_first_tests(scene):
    scene.commit({"calc.py": PROJECT["calc.py"]})
    scene.write(PROJECT | CODE | ITS_TEST)

    assert prove(scene)["proof"] == "proved"


@pytest.mark.slow
def test_a_test_that_failed_before_is_not_held_against_the_change(project):
    project.commit({"tests/test_red.py": "def test_red():\n    assert False\n"})
    project.write(CODE | ITS_TEST)

    assert prove(project)["proof"] == "proved"


@pytest.mark.slow
def test_the_base_is_where_the_branch_left_the_default_one(project):
    project.git("checkout", "-qb", "feature")
    project.commit(CODE | ITS_TEST)
    project.git("checkout", "-q", "main")
    project.commit({"tests/test_later.py": "def test_later():\n    assert 1 + 1 == 2\n"})
    project.git("checkout", "-q", "feature")

    assert prove(project)["flags"] == []


@pytest.mark.slow
def test_on_the_default_branch_the_base_is_its_upstream(project):
    clone = project.folder / "clone"
    project.git("clone", "-q", str(project.root), str(clone))
    (clone / "calc.py").write_text(CODE["calc.py"])
    project.git("-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-qam", "Clamp", cwd=clone)

    assert prove(project, "-C", str(clone), code=1)["reason"] == "unproved"


def test_with_no_change_it_cannot_tell(project):
    assert "--base" in project.treadle("prove", code=2).stderr


def test_with_no_tests_it_cannot_tell(scene):
    scene.commit({"app.c": "int a;\n"})
    scene.write({"app.c": "int b;\n"})

    assert "--check" in scene.treadle("prove", code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("check", "words"), [("no-such-runner", "on the base"), ("pytest -q | tail", "pipe")])
def test_a_check_that_always_ends_alike_cannot_tell(project, check, words):
    project.write(CODE | ITS_TEST)

    assert words in project.treadle("prove", "--check", check, code=2).stderr.lower()


def test_a_missing_base_is_named(project):
    assert "`nowhere`" in project.treadle("prove", "--base", "nowhere", code=2).stderr
    project.git("branch", "-m", "one")
    project.git("branch", "other")
    assert "no default branch" in project.treadle("prove", code=2).stderr


def test_a_shallow_clone_is_told_what_to_fetch(project):
    project.git("checkout", "-qb", "feature")
    project.commit(CODE)
    project.git("checkout", "-q", "main")
    clone = project.folder / "clone"
    project.git("clone", "-q", "--depth=1", "--branch=feature", f"file://{project.root}", str(clone))

    assert "--unshallow" in project.treadle("prove", "-C", str(clone), code=2).stderr


def test_an_unfinished_merge_is_named(project):
    project.git("checkout", "-qb", "feature")
    project.commit(CODE)
    project.git("checkout", "-q", "main")
    project.git("merge", "--no-ff", "--no-commit", "feature")

    assert "git merge --continue" in project.treadle("prove", code=2).stderr


@pytest.mark.slow
def test_the_verifiers_objection_is_kept_outside_the_checkout(project):
    test = "def test_low():\n    from calc import clamp\n\n    assert clamp(-3) == 0\n"
    objection = {"test": "tests/test_low.py", "message": "It stays negative", "asked_by": "between 0 and 9"}
    verifier = project.agent(put({"tests/test_low.py": test}) + says(status="fail", objections=[objection]))
    project.write(CODE | ITS_TEST)
    before = everything_of_the_persons(project)

    answer = prove(project, "--verifier", verifier, "--task", "Keep a number between 0 and 9", code=1)

    assert answer["reason"] == "objection"
    prove(project)  # as a hook would, before anybody has copied the test
    with open(answer["detail"].rpartition(" is in ")[2]) as kept:
        assert kept.read() == test
    assert everything_of_the_persons(project) == before


@pytest.mark.slow
def test_the_verifier_accepts_a_changed_test_that_the_task_asks_for(project):
    project.write({name: PROJECT[name].replace("2 * n", "3 * n").replace("== 4", "== 6") for name in PROJECT})
    verifier = project.agent(says(data={"asked_by": "triple"}))

    assert prove(project, code=1)["reason"] == "tests_changed"
    assert prove(project, "--verifier", verifier, "--task", "Make it triple")["proof"] == "judged"


def test_a_verifier_needs_the_task(project):
    assert "--task" in project.treadle("prove", "--verifier", "cat", code=2).stderr


@pytest.mark.slow
def test_a_worker_can_try_its_work_inside_the_sandbox(sample):
    tries = 'treadle prove >> "$NOTES/said" 2>&1; echo "exit $?" >> "$NOTES/said"'
    script = "\n".join([put(CODE), tries, put(ITS_TEST), tries, 'cat "$TREADLE_ORDER" >> "$NOTES/said"'])
    hidden = "! grep -q the-hidden-words calc.py"
    sample.start_with(["clamp"], script, PROJECT, check=JUNIT, hidden_check=hidden, sandbox="require")
    sample.write({".claude/settings.local.json": "{}"})  # which the workspace gets a copy of

    sample.treadle("run")

    said = (sample.notes / "said").read_text()
    assert said.index("no test was added") < said.index("exit 1") < said.index("test_high") < said.index("exit 0")
    assert "the-hidden-words" not in said
    assert "`treadle prove`" in sample.prompts()[0]
    assert (sample.calls(), sample.tasks()["clamp"]["proof"]) == (["clamp"], "proved")


@pytest.mark.slow
def test_inside_a_call_it_knows_the_tasks_scope(scene):
    script = put(CODE | ITS_TEST) + '\ntreadle prove --json > "$NOTES/said"'
    scene.start_with("- [ ] clamp\n  - scope: `tests/`\n", script, PROJECT, check=JUNIT, limits={"attempts": 1})

    scene.treadle("run", code=3)

    assert json.loads(scene.note("said"))["reason"] == "out_of_scope"


@pytest.mark.slow
def test_inside_a_call_imports_never_lead_to_the_checkout(scene):
    venv.create(scene.folder / "venv")
    (packages,) = scene.folder.glob("venv/lib/*/site-packages")
    (packages / "calc.pth").write_text(f"{scene.root / 'src'}\n")  # as an editable install has it
    work = {"src/calc.py": CODE["calc.py"], "tests/high.py": "import calc\n\nassert calc.clamp(12) == 9\n"}
    files = {"src/calc.py": PROJECT["calc.py"], "tests/double.py": "import calc\n\nassert calc.double(2) == 4\n"}
    check = f"for test in tests/*.py; do {scene.folder}/venv/bin/python -B $test || exit; done"
    scene.start_with(["clamp"], put(work) + '\ntreadle prove --json > "$NOTES/said"', files, check=check)

    scene.treadle("run")

    assert json.loads(scene.note("said"))["proof"] == "proved"
