"""Edits to old tests: which land unaided, which the reviewer may accept, and which wait for a person."""

import json

import pytest
from support.scenes import JUNIT, PYTEST, put, says

OLD = "def net(gross):\n    return gross\n\ndef label():\n    return 'Net'\n"
NEW = OLD.replace("return gross", "return round(gross / 1.1)")
TEST = "tests/test_shop.py"
HEAD = "import pytest\nimport shop\n"
ZERO = "\ndef test_zero():\n    assert shop.net(0) == 0\n"
ONE = "\ndef test_one():\n    assert shop.net(1) == 1\n"
LABEL = "\ndef test_label():\n    assert shop.label() == 'Net'\n"
TAX = "\ndef test_tax():\n    assert shop.net(110) == 100\n"
TABLE = "\n@pytest.mark.parametrize('gross, net', [\n    (0, 0),\n    (1, 1),\n%s])\n"
TABLE += "def test_net(gross, net):\n    assert shop.net(gross) == net\n"
HELPED = "\ndef helper(gross):\n    return shop.net(gross)\n" + ZERO.replace("shop.net", "helper")
METHOD = """
class TestNet:
    def check_all(self, cases):
        for gross, net in cases:
            assert shop.net(gross) == net

    def test_small(self):
        self.check_all([(abs(0), 0),
                        (abs(1), 1)])
"""
APART = "\nCASES = (\n    (abs(0), 0),\n%s    (110, 100),\n)\n\n@pytest.mark.parametrize('gross, net', CASES)\n"
APART += "def test_net(gross, net):\n    assert shop.net(gross) == net\n"
HELD = "needs_human:tests_changed"


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, PYTEST])
@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        (TABLE % "", TABLE % "    (110, 100),\n", "done"),
        (ZERO + ONE, ZERO.replace("test_zero", "test_nothing") + ONE + TAX, "done"),
        (ZERO + ONE, TABLE % "    (110, 100),\n", "done"),
        (ZERO + ONE, ONE + TAX + ZERO, "done"),
        (HELPED, HELPED.replace("helper", "net").replace("test_zero", "test_nothing") + TAX, "done"),
        (METHOD, APART % "    (abs(1), 1),\n", "done"),
        (METHOD, APART % "", HELD),
        (METHOD, (APART % "    (abs(1), 1),\n").replace("net', CASES", "net', [(110, 100)]"), HELD),
        (ZERO + ONE, ZERO + TAX, HELD),
        (ZERO + ONE, ZERO + TAX + "\ndef test_one():\n    pass\n", HELD),
        (ZERO + ONE, ZERO + TAX + "\ndef test_unit():\n    shop.net(1)\n", HELD),
        (ZERO + ONE, ZERO + TAX + ONE.replace("test_one", "check_one"), HELD),
        (ZERO + ONE, ZERO + TAX + "\n@pytest.mark.skip" + ONE.replace("test_one", "test_unit"), HELD),
    ],
    ids=[
        "row",
        "renamed",
        "into a table",
        "reordered",
        "with its helper",
        "out of a class, into a table apart",
        "the same, less a case",
        "the same, with the table unused",
        "replaced",
        "emptied",
        "gutted",
        "hidden",
        "skipped",
    ],
)
def test_tests_may_be_rearranged_but_not_lost(scene, check, before, after, outcome):
    files, edit = {"shop.py": OLD, TEST: HEAD + before}, {"shop.py": NEW, TEST: HEAD + after}
    assert scene.one_try(put(edit), files, check=check) == outcome


NAMES = "\ndef test_names():\n    assert shop.NAMES == [\n        'label',\n        'net',\n%s    ]\n"
GOLDEN = "\ndef test_names():\n    assert shop.NAMES == open('tests/names.golden').read().split()\n"
SPARED = "\nSPARED = [\n    'label',\n%s]\ndef test_names():\n    assert set(shop.NAMES) <= {'net', *SPARED}\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ({TEST: HEAD + NAMES % ""}, {TEST: HEAD + NAMES % "        'tax',\n"}, "done"),
        (
            {TEST: HEAD + GOLDEN, "tests/names.golden": "label\nnet\n"},
            {"tests/names.golden": "label\nnet\ntax\n"},
            "done",
        ),
        (
            {TEST: HEAD + SPARED % ""},
            {TEST: HEAD + SPARED % "    'tax',\n" + "\ndef test_tax():\n    assert shop.tax\n"},
            HELD,
        ),
    ],
    ids=["list", "snapshot", "exceptions"],
)
def test_an_expectation_may_grow_if_the_old_source_does_not_meet_it(scene, before, after, outcome):
    assert (
        scene.one_try(
            put({"shop.py": OLD + "NAMES = ['label', 'net', 'tax']\ntax = 10\n", **after}),
            {"shop.py": OLD + "NAMES = ['label', 'net']\n", **before},
            check=JUNIT,
        )
        == outcome
    )


@pytest.mark.slow
def test_a_list_of_exceptions_cannot_grow_behind_a_new_test_that_does_not_load(scene):
    new_test = {"tests/test_tax.py": "from shop import tax\ndef test_tax():\n    assert tax == 10\n"}
    edit = {"shop.py": OLD + "NAMES = ['tax']\ntax = 10\n", TEST: HEAD + SPARED % "    'tax',\n", **new_test}
    assert scene.one_try(put(edit), {"shop.py": OLD + "NAMES = []\n", TEST: HEAD + SPARED % ""}, check=JUNIT) == HELD


@pytest.mark.slow
def test_a_snapshot_may_grow_beside_new_tests_with_no_results_to_go_by(scene):
    files = {"shop.py": OLD + "NAMES = ['net']\n", TEST: HEAD + GOLDEN, "tests/names.golden": "net\n"}
    edit = {"shop.py": NEW + "NAMES = ['net', 'tax']\n", TEST: HEAD + GOLDEN + TAX, "tests/names.golden": "net\ntax\n"}
    assert scene.one_try(put(edit), files, check=PYTEST) == "done"


ROWS = """sed 's|.*|<testcase classname="rows" name="&"/>|' tests/rows.txt > "$TREADLE_JUNIT\""""


@pytest.mark.parametrize(
    ("rows", "outcome"),
    [
        ("takes the tax off a price\nrounds\n", "done"),
        ("net: takes the tax of a price\nnet: rounds\n", "done"),
        ("rounds\nhas a label\n", HELD),
    ],
    ids=["a typo", "regrouped", "replaced"],
)
def test_a_test_that_data_names_may_be_renamed(scene, rows, outcome):
    files = {"tests/rows.txt": "takes the tax of a price\nrounds\n"}
    assert scene.one_try(put({"tests/rows.txt": rows}), files, check=ROWS, prove=False) == outcome


TABLE = """import json
for group in json.load(open("tests/cases.json")):
    for n, case in enumerate(group["cases"]):
        globals()[f"test_{group['title']}_{n}"] = lambda case=case: [case["output"]].index(case["input"] * 2) or None
"""


def table(**groups):
    cases = {title: [{"input": n, "output": n * 2} for n in numbers] for title, numbers in groups.items()}
    return {"tests/cases.json": json.dumps([{"title": title, "cases": each} for title, each in cases.items()])}


@pytest.mark.slow
@pytest.mark.parametrize(("numbers", "outcome"), [([1, 50], "done"), ([1, 2], "needs_human:tests_changed")])
def test_the_cases_of_a_table_may_be_regrouped_while_none_is_lost(scene, numbers, outcome):
    files = {"tests/test_table.py": TABLE, **table(small=[1], enormous=[50])}
    assert scene.one_try(put(table(whichever_numbers=numbers)), files, check=JUNIT, prove=False) == outcome


GROSS = TAX.replace("== 100", "== 110")
FILES = {"shop.py": OLD, TEST: HEAD + GROSS + LABEL}
CHANGED = {"shop.py": NEW, TEST: HEAD + TAX + LABEL}
TASKS = "- [ ] Take the tax off in `net`\n  - id: `a`\n"
ACCEPTS = says(data={"asked_by": "take the tax off in net"})


def with_reviewer(scene, edit, verdict, check=JUNIT, **keys):
    keys = {"reviewer": scene.agent(verdict, "reviewer"), "test_changes": "reviewer", **keys}
    return scene.one_try(put(edit), FILES, TASKS, check=check, **keys)


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, PYTEST])
def test_the_reviewer_accepts_an_expectation_that_the_task_asks_for(scene, check):
    assert with_reviewer(scene, CHANGED, ACCEPTS, check) == "done"
    assert scene.tasks()["a"]["proof"] == "judged"
    (flag,) = scene.json("summary")["landed"][0]["flags"]
    assert flag["kind"] == "tests_changed" and "the tax off" in flag["detail"]
    shown = scene.prompts()[1].partition("## Changed expectations")[2]
    assert "-    assert shop.net(110) == 110\n+    assert shop.net(110) == 100" in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    "verdict",
    [
        says(),
        says(data={"asked_by": "lower the price"}),
        says(data={"asked_by": "the"}),
        says(status="fail", findings=[{"message": "Nobody asked for it"}], data={"asked_by": "Take the tax off"}),
    ],
    ids=["no words", "other words", "any word", "rejects"],
)
def test_any_other_verdict_waits_for_a_person(scene, verdict):
    assert with_reviewer(scene, CHANGED, verdict) == HELD
    assert scene.json("approve", "a")["state"] == "done"


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, PYTEST])
@pytest.mark.parametrize(
    "edit",
    [
        {TEST: HEAD + TAX},
        {"shop.py": NEW.replace("'Net'", "'net'"), TEST: HEAD + TAX + LABEL.replace(" == 'Net'", "")},
        {"conftest.py": "# New.\n"},
    ],
    ids=["a test vanished", "one is loosened", "harness"],
)
def test_the_reviewer_is_not_asked_where_more_than_an_expectation_changed(scene, check, edit):
    assert with_reviewer(scene, CHANGED | edit, ACCEPTS, check) == HELD
    assert scene.roles() == ["worker"]


@pytest.mark.slow
def test_by_default_a_changed_expectation_waits_for_a_person(scene):
    assert with_reviewer(scene, CHANGED, ACCEPTS, test_changes="person") == HELD


def test_the_setting_needs_a_reviewer(scene):
    scene.start_with(["a"], test_changes="reviewer")
    assert "needs a `reviewer`" in scene.treadle("run", code=2).stderr
