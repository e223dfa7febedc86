"""Proof from the agent's own tests, with real pytest and unittest."""

import re

import pytest
from support.scenes import JUNIT, PYTEST, put, says, task

OLD = "def net(gross):\n    return gross\n"
NEW = "def net(gross):\n    return round(gross / 1.1)\n"
STUB = OLD + "\ndef tax(gross):\n    pass\n"
TEST = "tests/test_shop.py"
ZERO = "import shop\n\ndef test_zero():\n    assert shop.net(0) == 0\n"
TAX = "\ndef test_tax():\n    assert shop.net(110) == 100\n"
SHOP = {"shop.py": OLD, TEST: ZERO}
UNPROVED = "failed:unproved"


EXCUSED = put({"shop.py": OLD + "# Tidied.\n"}) + says(untestable="Only a comment")


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, PYTEST, "sh -c 'true; pytest -q | cat; pytest -q'"])
@pytest.mark.parametrize(
    "tests",
    [
        {TEST: ZERO + TAX},
        {"tests/test_tax.py": "import shop\n" + TAX},
        {TEST: ZERO + "    assert shop.net(11) == 10\n"},
    ],
    ids=["new test", "new file", "new assertion"],
)
def test_a_test_that_fails_on_the_old_source_proves_the_work(scene, check, tests):
    assert scene.one_try(put({"shop.py": NEW, **tests}), SHOP, check=check) == "done"
    assert scene.tasks()["a"]["proof"] == "proved"


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, PYTEST])
@pytest.mark.parametrize(
    ("edit", "why"),
    [
        ({"shop.py": OLD + "# todo\n"}, "no test was added"),
        ({"shop.py": NEW}, "no test was added"),
        ({"shop.py": NEW, TEST: ZERO + "\ndef test_one():\n    assert shop.net(1) == 1\n"}, "old source too.*test_one"),
        ({TEST: ZERO + "\ndef test_one():\n    assert shop.net(1) == 1\n"}, "only tests"),
        ({"shop.py": STUB, TEST: ZERO + "\ndef test_tax():\n    shop.tax(110)\n"}, "there but empty.*test_tax"),
        ({"shop.py": STUB, "tests/test_tax.py": "from shop import tax\ndef test_tax():\n    assert True\n"}, "empty"),
        ({"shop.py": STUB, TEST: "from shop import tax\n" + ZERO}, "there but empty"),
        ({"shop.py": STUB, "tests/test_tax.py": "import pytest\nfrom shop import tax\n@pytest.mark.skip" + TAX}, "off"),
    ],
    ids=["comment", "no test", "passes anyway", "tests only", "calls a stub", "constant", "import", "skipped"],
)
def test_work_that_nothing_shows_is_a_failed_attempt(scene, check, edit, why):
    assert scene.one_try(put(edit), SHOP, check=check) == UNPROVED
    assert re.search(why, scene.detail())


@pytest.mark.slow
def test_a_harness_that_cannot_be_loaded_on_the_old_source_proves_nothing(scene):
    edit = {"shop.py": STUB, "conftest.py": "from shop import tax\n"}
    assert scene.one_try(put(edit), SHOP, check=JUNIT) == UNPROVED


@pytest.mark.slow
def test_a_test_of_a_new_name_proves_it(scene):
    tax = {"tests/test_tax.py": "from shop import tax\ndef test_tax():\n    assert tax(110) == 10\n"}
    assert scene.one_try(put({"shop.py": STUB.replace("pass", "return 10"), **tax}), SHOP, check=JUNIT) == "done"


@pytest.mark.slow
@pytest.mark.parametrize("check", [f"{PYTEST} tests/test_tax.py", "python -m tests.test_tax"])
@pytest.mark.parametrize(
    ("source", "test", "outcome"),
    [
        (OLD + "# todo\n", "shop.net(1) == 1", UNPROVED),
        (STUB, "shop.tax or True", UNPROVED),
        (NEW, "shop.net(11) == 10", "done"),
    ],
)
def test_a_check_whose_test_file_was_missing_proves_nothing_by_that(scene, check, source, test, outcome):
    edit = {"shop.py": source, "tests/test_tax.py": f"import shop\ndef test_tax():\n    assert {test}\ntest_tax()\n"}
    assert scene.one_try(put(edit), SHOP, task(check=check), check=JUNIT) == outcome


@pytest.mark.slow
def test_only_the_changed_tests_run_on_the_old_source(scene):
    other = {"tests/test_other.py": f"def test_other():\n    assert open('{scene.notes}/runs', 'a').write('x')\n"}
    edit = {"shop.py": NEW, "tests/test_tax.py": "import shop\n" + TAX}
    assert scene.one_try(put(edit), SHOP | other, check=JUNIT) == "done"
    assert scene.note("runs") == "xx"  # the base and the candidate


@pytest.mark.slow
def test_a_test_that_fails_only_when_it_runs_alone_proves_nothing(scene):
    files = {**SHOP, "tests/test_a.py": "import shop\nshop.ready = True\n"}
    edit = {"shop.py": OLD + "# todo\n", TEST: ZERO + "\ndef test_ready():\n    assert shop.ready\n"}
    assert scene.one_try(put(edit), files, check=JUNIT) == UNPROVED


@pytest.mark.slow
def test_a_library_that_only_the_new_test_needs_proves_nothing(scene):
    setup = 'for name in $(cat requirements.txt); do touch "$name.py"; done'
    files = {**SHOP, "requirements.txt": "clock\n", ".gitignore": "clock.py\nfreezer.py\n"}
    edit = {"requirements.txt": "clock\nfreezer\n", TEST: "import freezer\n" + ZERO + TAX.replace("100", "110")}
    assert scene.one_try(put(edit), files, check=JUNIT, setup=setup) == UNPROVED


@pytest.mark.slow
def test_a_new_row_of_data_proves_the_work(scene):
    table = "import shop\ndef test_rows():\n    for row in open('tests/rows.txt'):\n"
    table += "        gross, net = map(int, row.split())\n        assert shop.net(gross) == net\n"
    files = {"shop.py": OLD, TEST: table, "tests/rows.txt": "0 0\n"}
    assert scene.one_try(put({"shop.py": NEW, "tests/rows.txt": "0 0\n110 100\n"}), files, check=JUNIT) == "done"


DOCTEST = 'def net(gross):\n    """\n    >>> net(0)\n    0\n%s    """\n    return %s\n'


@pytest.mark.slow
@pytest.mark.parametrize("check", ["python -m doctest shop.py", f"{JUNIT} --doctest-modules"])
@pytest.mark.parametrize(
    ("example", "outcome"), [("    >>> net(110)\n    100\n", "done"), ("    >>> net(1)\n    1\n", UNPROVED)]
)
def test_a_doctest_is_a_test(scene, check, example, outcome):
    edit = {"shop.py": DOCTEST % (example, "round(gross / 1.1)")}
    assert scene.one_try(put(edit), {"shop.py": DOCTEST % ("", "gross")}, check=check) == outcome


@pytest.mark.slow
def test_a_doctest_that_the_work_breaks_cannot_be_dropped(scene):
    files = {"shop.py": DOCTEST % ("    >>> net(9)\n    9\n", "gross")}
    edit = {"shop.py": DOCTEST % ("", "round(gross / 1.1)")}
    assert scene.one_try(put(edit), files, check="python -m doctest shop.py") == "needs_human:tests_changed"


def test_the_agent_is_told_and_its_second_attempt_lands_proved(scene):
    script = put({"shop.py": NEW}) + f'\nif grep -q unproved "$PROMPT"; then\n{put({TEST: ZERO + TAX})}\nfi'
    scene.start_with(["a"], script, SHOP, check=JUNIT, setup="true")
    assert "(proved)" in scene.treadle("run").stdout
    first, second = scene.prompts()
    for words in (
        "fails without your change",
        '"untestable"',
        "stopped after 45m",
        "2 more will",
        "`true` has been run",
    ):
        assert words in first
    assert "no test was added" in second
    assert "1 more will" in second


def test_the_next_attempt_can_read_the_whole_log_of_a_failure(scene):
    script = (
        'touch "broken$TREADLE_ATTEMPT"; cat $(sed -n "s/.*whole output is in //p" "$PROMPT") /dev/null > "$NOTES/log"'
    )
    scene.start_with(["a"], script, check="test ! -e broken1 || { seq 20000; false; }", limits={"attempts": 2})
    scene.treadle("run", code=3)
    assert scene.note("log").split() == [str(number) for number in range(1, 20001)]


@pytest.mark.slow
@pytest.mark.parametrize("filler", ["N/A", " ", False, True])
def test_a_field_that_is_merely_filled_in_is_no_reason(scene, filler):
    assert scene.one_try(put({"shop.py": NEW}) + says(untestable=filler), SHOP) == UNPROVED


@pytest.mark.slow
def test_untestable_work_lands_as_unproved_with_its_reason(scene):
    scene.start_with(["a"], EXCUSED, SHOP, check=JUNIT)
    assert "(unproved: Only a comment)" in scene.treadle("run").stdout
    assert (scene.tasks()["a"]["proof"], scene.tasks()["a"]["untestable"]) == ("held", "Only a comment")
    for command in (["tasks"], ["show", "a"], ["log"], ["report"], ["status"]):
        assert "unproved" in scene.treadle(*command).stdout.lower()
    assert "Unproved" in scene.git("log", "-1", "treadle/work")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "keys", "tasks", "outcome"),
    [
        ({"shop.py": OLD, "spec/README.md": "x"}, {}, None, "done"),
        ({"shop.py": OLD, "src/lib.rs": "#[test]\nfn a() {}\n"}, {}, None, UNPROVED),
        ({"shop.py": OLD}, {"prove": True}, None, UNPROVED),
        (SHOP, {"prove": False}, None, "done"),
        (SHOP, {}, task(prove="false"), "done"),
        (SHOP, {"prove": False}, "- [ ] a\n  - prove: strict\n", UNPROVED),
        (SHOP, {"prove": False}, "- [ ] a\n  - Prove: `net` is total\n", "done"),
    ],
)
def test_proof_is_needed_where_the_base_has_tests_unless_a_person_says_otherwise(scene, files, keys, tasks, outcome):
    assert scene.one_try(put({"shop.py": NEW}), files, tasks, **keys) == outcome
    assert ("## Proof" in scene.prompts()[0]) == (outcome == UNPROVED)


def test_proof_is_needed_from_the_first_test_on(scene):
    scene.start_with(
        ["a", "b"], f'[ $TREADLE_TASK = b ] || {{ {put(SHOP)}; }}; touch "$TREADLE_TASK"', limits={"attempts": 1}
    )
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "done", "b": UNPROVED}


def test_under_strict_a_person_accepts_the_reason(scene):
    assert scene.one_try(EXCUSED, SHOP, prove="strict") == "needs_human:unproved"
    assert "Only a comment" in scene.detail()
    assert scene.json("approve", "a")["proof"] == "judged"


def test_under_strict_the_reviewer_accepts_the_reason(scene):
    assert scene.one_try(EXCUSED, SHOP, prove="strict", reviewer=scene.agent(says(), "reviewer")) == "done"
    assert "Only a comment" in scene.prompts()[1]
    assert scene.tasks()["a"]["proof"] == "judged"


@pytest.mark.slow
@pytest.mark.parametrize("accept", [["approve", "c"], ["undo", "c"], ["merge"]])
def test_level_3_stops_short_of_unproved_work_until_a_person_has_spoken(scene, accept):
    tasks = task("a", check="test -e a") + task("b", check="test -e b") + task("c") + task("d", check="test -e d")
    scene.start_with(tasks, 'touch "$TREADLE_TASK"' + says(untestable="A marker"), SHOP, tick=False)
    scene.treadle("run", "--once")
    scene.loop(tasks="TODO.md", agent=f"sh {scene.folder}/agent.sh", check="true", tick=False, level=3)
    assert "`c` is unproved" in scene.treadle("run", code=3).stdout
    assert scene.landed("main") == ["a", "b"]
    scene.treadle(*accept)
    scene.treadle("run")
    assert scene.landed("main") == ["a", "b", "c", "d"]


@pytest.mark.slow
def test_under_allow_red_nothing_lands_while_no_test_can_be_loaded(scene):
    files = {**SHOP, "shop.py": "import missing\n" + OLD}
    script = put({"shop.py": "import missing\n"}) + says(untestable="Tidied")
    assert scene.one_try(script, files, check=JUNIT, allow_red=True) == "failed:check_failed"


@pytest.mark.slow
def test_a_test_that_is_a_task_of_its_own_lands_skipped_and_then_proves_the_code(scene):
    test = "import pytest, shop\n%sdef test_net():\n    assert shop.net(110) == 100\n"
    first = put({"tests/test_net.py": test % "@pytest.mark.skip\n"}) + says(untestable="Skipped until T002")
    second = put({"tests/test_net.py": test % "", "shop.py": "def net(gross):\n    return 100\n"})
    tasks = "## Tests\nEnsure they FAIL before implementation\n- [ ] T001 Test net\n## Code\n- [ ] T002 Net\n"
    files = {"shop.py": "", "tests/test_shop.py": "def test_shop():\n    import shop\n    assert shop\n"}
    scene.start_with(tasks, f"if [ $TREADLE_TASK = T001 ]; then\n{first}\nelse\n{second}\nfi", files, check=JUNIT)
    scene.treadle("run")
    assert "mark each as skipped" in scene.prompts()[0]
    assert [task["proof"] for task in scene.tasks().values()] == ["held", "proved"]


def test_a_test_that_hangs_on_the_old_source_proves_the_work_without_the_whole_time_limit(scene, monkeypatch):
    monkeypatch.setattr("treadle.gates.candidate.PATIENCE", 1)
    endless = "import time\ndef net(gross):\n    while gross:\n        time.sleep(1)\n    return 0\n"
    edit = {"shop.py": NEW, "tests/run.py": "import shop\nassert shop.net(110) == 100\n"}
    files = {"shop.py": endless, "tests/run.py": "import shop\nassert shop.net(0) == 0\n"}
    assert scene.one_try(put(edit), files, check="python -m tests.run") == "done"
    assert any("it seems to hang" in log.read_text() for log in scene.logs())
