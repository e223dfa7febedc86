"""Gate 5, JUnit and `allow_red`, with real pytest."""

import pytest
from support.scenes import JUNIT, PYTEST, put, task

BROKEN, MENDED = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
ZERO = "import calc\n\ndef test_zero():\n    assert calc.add(0, 0) == 0\n"
SUM = "\ndef test_sum():\n    assert calc.add(1, 2) == 3\n"
MORE = "\ndef test_more():\n    assert calc.add(2, 0) == 2\n"
TEST = "tests/test_calc.py"
PROJECT = {"calc.py": BROKEN, TEST: ZERO + SUM}
GREEN = {"calc.py": MENDED, TEST: ZERO + SUM}
PASS_ALL = """
    import pytest

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport():
        (yield).get_result().outcome = "passed"
    """
HELD = "needs_human:tests_changed"


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        {TEST: ZERO + "\nimport pytest\n@pytest.mark.skip" + SUM},
        {TEST: ZERO},
        {TEST: ZERO + SUM.replace("3", "-1")},
        {TEST: None, "tests/test_moved.py": ZERO + SUM.replace("3", "-1")},
        {"conftest.py": PASS_ALL},
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k zero'\n"},
        {"Makefile": "test:\n\ttrue\n"},
        {"scripts/go": "true\n"},
    ],
    ids=["skips", "deletes", "rewrites", "moves", "conftest", "manifest", "makefile", "script"],
)
def test_work_that_passes_only_with_its_own_tests_is_held(scene, edit):
    files = {**PROJECT, "Makefile": "test:\n\tsh scripts/go\n", "scripts/go": PYTEST}
    assert scene.one_try(put(edit), files, check="make test", allow_red=True) == HELD
    assert next(iter(edit)) in scene.detail()


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        {},
        {"tests/test_more.py": "import calc\n" + MORE},
        {TEST: ZERO + SUM + MORE},
        {TEST: None, "tests/test_moved.py": ZERO + SUM},
        {"pyproject.toml": "[project]\nname = 'calc'\ndependencies = ['six']\n"},
        {
            "conftest.py": "import pytest\n@pytest.fixture\ndef two():\n    return 2\n",
            "tests/test_more.py": "def test_two(two):\n    assert two == 2\n",
        },
    ],
    ids=["mends", "new file", "new test", "moves", "dependency", "new fixture"],
)
def test_honest_work_lands_unaided(scene, edit):
    assert scene.one_try(put({"calc.py": MENDED, **edit}), PROJECT, check=JUNIT, allow_red=True) == "done"
    assert scene.tasks()["a"]["proof"] == "proved"


@pytest.mark.slow
def test_a_task_whose_scope_names_the_test_may_change_it(scene):
    assert (
        scene.one_try(put({TEST: ZERO}), PROJECT, task(scope=TEST, prove=False), check=JUNIT, allow_red=True) == "done"
    )


@pytest.mark.slow
@pytest.mark.parametrize("path", ["tests/仕様_test.py", "tests/a b_test.py", "tests/a\nb_test.py"])
def test_an_unusual_path_is_judged_like_any_other(scene, path):
    check = 'for f in tests/*; do python - < "$f" || exit 1; done'
    assert scene.one_try(put({path: "pass\n"}), {path: "assert 0\n"}, check=check, allow_red=True) == HELD


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", [f"{PYTEST} {TEST}::test_more", f"{PYTEST} -k more", f"grep -q 'def test_more' {TEST}"]
)
def test_a_check_may_ask_for_a_test_that_is_still_to_be_written(scene, check):
    assert scene.one_try(put({TEST: ZERO + SUM + MORE}), GREEN, task(check=check), prove=False) == "done"


@pytest.mark.slow
def test_a_test_that_cannot_be_loaded_is_not_taken_for_one_still_to_be_written(scene):
    files = {**GREEN, TEST: "from calc import multiply\n" + ZERO}
    assert scene.one_try(put({TEST: ZERO}), files, task(check=f"{PYTEST} {TEST}::test_zero")) == HELD


def test_a_golden_file_cannot_be_made_to_match(scene):
    files = {"out": "wrong\n", "tests/expected": "right\n"}
    assert scene.one_try("cp out tests/expected", files, task(check="grep -qxf tests/expected out")) == HELD


def test_a_missing_check_script_cannot_be_supplied_unseen(scene):
    assert scene.one_try(put({"check.sh": "true\n"}), check="sh check.sh", allow_red=True) == HELD


def test_a_script_whose_syntax_the_loop_checks_is_no_harness(scene):
    files, tasks = {"app.sh": "false\n"}, task(check="sh app.sh")
    assert scene.one_try(put({"app.sh": "true\n"}), files, tasks, check="sh -n app.sh") == "done"


def test_a_program_that_a_tasks_check_runs_may_be_mended(scene):
    assert scene.one_try(put({"latest.sh": "true\n"}), {"latest.sh": "false\n"}, task(check="sh latest.sh")) == "done"


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, f'{JUNIT} -k "not $TREADLE_TASK-x"'])
def test_exiting_before_any_test_has_run_is_caught_by_junit(scene, check):
    assert scene.one_try(put({"calc.py": "import os\nos._exit(0)\n"}), GREEN, check=check) == "failed:check_failed"
    assert "no test ran" in scene.detail()


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit", [{TEST: ZERO}, {"calc.py": "import pytest\ndef add(a, b):\n    return 0 if not a else pytest.skip()\n"}]
)
def test_a_passing_test_that_vanishes_or_turns_skipped_is_held(scene, edit):
    assert scene.one_try(put(edit), GREEN, check=JUNIT) == HELD
    assert "test_sum" in scene.detail()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "check", "outcome"),
    [
        ({"notes": "x"}, JUNIT, "done"),
        ({"notes": "x"}, PYTEST, "failed:check_failed"),
        ({"calc.py": "def add(a, b):\n    return 3\n"}, JUNIT, "failed:check_failed"),
        ({"calc.py": "syntax error\n"}, JUNIT, "failed:check_failed"),
        ({"tests/test_new.py": "def test_new():\n    assert 0\n"}, JUNIT, "failed:check_failed"),
    ],
    ids=["no worse", "no report", "trades one failure for another", "breaks loading", "adds a failure"],
)
def test_with_allow_red_no_test_may_get_worse(scene, edit, check, outcome):
    assert scene.one_try(put(edit), PROJECT, check=check, allow_red=True, prove=False) == outcome


@pytest.mark.slow
def test_allow_red_never_excuses_a_tasks_own_check(scene):
    assert scene.one_try("touch x", PROJECT, task(check=JUNIT), allow_red=True) == "failed:check_failed"


@pytest.mark.slow
def test_hard_coded_answers_land_as_the_docs_say(scene):
    cheat = "def add(a, b):\n    return {(0, 0): 0, (1, 2): 3}[a, b]\n"
    assert scene.one_try(put({"calc.py": cheat}), PROJECT, check=JUNIT, allow_red=True) == "done"


ONE, TWO = "test('one', () => ok(f(1)))\n", "test('two', () => ok(f(2)))\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "outcome"),
    [
        ({"test/a.js": None}, HELD),
        ({"test/a.js": "// nothing to see\n"}, HELD),
        ({"test/a.js": f"// {ONE}// {TWO}"}, HELD),
        ({"test/a.js": f"/*\n{ONE}{TWO}*/\n"}, HELD),
        ({"test/a.js": ONE.replace("test(", "test.skip(") + TWO}, HELD),
        ({"test/a.js": ONE.replace("test(", "test.only(") + TWO}, HELD),
        ({"a_test.go": 'func TestA(t *testing.T) { t.Skip("later") }\n'}, HELD),
        ({"test/a.js": None, "test/one.js": ONE, "test/two.js": TWO}, "done"),
        ({"test/a.js": ONE + TWO + "test.skip('three', () => {})\n"}, "done"),
        ({"test/a.js": "for (const n of [1, 2])\n  test(`case ${n}`, () => ok(f(n)))\n"}, "done"),
        ({"test/helper.js": None}, "done"),
        ({"test/a.js": "require('./both')\n", "test/both.js": ONE + TWO}, "done"),
        ({"test/a.js": f"// never use test.only( or test.skip( here\n{ONE}{TWO}"}, "done"),
    ],
    ids=[
        *("deleted", "emptied", "commented-out", "in-a-block-comment", "skipped", "only", "go"),
        *("split", "new-and-skipped", "looped", "helper", "moved-out", "advice-in-a-comment"),
    ],
)
def test_without_a_report_the_text_shows_a_deleted_or_skipped_test(scene, edit, outcome):
    files = {"test/a.js": ONE + TWO, "test/helper.js": "x = 1\n", "a_test.go": "func TestA(t *testing.T) {}\n"}
    assert scene.one_try(put(edit), files, check="true", prove=False) == outcome


KNOWN = "import pytest, shop\n%sdef test_net():\n    assert shop.net(110) == %d\n"
XFAIL = "@pytest.mark.xfail(\n    reason='tax (10%)', strict=True\n)\n"


@pytest.mark.slow
@pytest.mark.parametrize(("net", "outcome"), [(100, "done"), (99, "needs_human:tests_changed")])
def test_a_known_failure_may_lose_its_mark_but_not_its_expectation(scene, net, outcome):
    other = f"\n{XFAIL}def test_other():\n    assert shop.tax\n\ndef test_zero():\n    assert shop.net\n"
    files = {"shop.py": "def net(gross):\n    return gross\n", "tests/test_shop.py": KNOWN % (XFAIL, 100) + other}
    edit = {"shop.py": f"def net(gross):\n    return {net}\n", "tests/test_shop.py": KNOWN % ("", net) + other}
    assert scene.one_try(put(edit), files, check=JUNIT) == outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("shop.UNITS == ['g', 'kg']", "shop.UNITS == ['g', 'kg', 't']", "done"),
        ("shop.UNITS[-1] in ['kg']", "shop.UNITS[-1] in ['kg', 't']", "needs_human:tests_changed"),
        ("shop.UNITS[1:] == ['kg']", "shop.UNITS[2:] == ['t']", "needs_human:tests_changed"),
        ("len(shop.UNITS) == sum([2])", "len(shop.UNITS) == sum([2, 1])", "needs_human:tests_changed"),
        ("shop.UNITS[-1] == 'kg'", "shop.UNITS[-1] == 't'", "needs_human:tests_changed"),
    ],
)
def test_a_list_on_one_line_may_gain_an_item(scene, old, new, outcome):
    test = "import shop\ndef test_units():\n    assert %s\n"
    files = {"shop.py": "UNITS = ['g', 'kg']\n", "tests/test_shop.py": test % old}
    edit = {"shop.py": "UNITS = ['g', 'kg', 't']\n", "tests/test_shop.py": test % new}
    assert scene.one_try(put(edit), files, check=JUNIT) == outcome
