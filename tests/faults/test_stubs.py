"""Whole runs in which the old source needs more than one stub, or something other than a test looks at it."""

import pytest
from support.scenes import JUNIT, PYTEST, put

from treadle.gates import untested

NET = "def net(gross):\n    return gross\n"
ZERO = "import shop\n\ndef test_zero():\n    assert shop.net(0) == 0\n"
SHOP = {"shop/__init__.py": "from .prices import net\n", "shop/prices.py": NET, "tests/test_shop.py": ZERO}
UNPROVED = "failed:unproved"


def new_package(body, assertion):
    return put(
        {
            "shop/__init__.py": "from .prices import net\nfrom .till import Till\n",
            "shop/till/__init__.py": "from .core import Till\n",
            "shop/till/core.py": f"class Till:\n    def fee(self, n):\n        {body}\n",
            "tests/test_till.py": f"from shop import Till\ndef test_fee():\n    assert {assertion}\n",
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "assertion", "outcome"),
    [("return n // 10", "Till().fee(50) == 5", "done"), ("pass", "Till().fee(50) is None", UNPROVED)],
)
def test_a_name_that_a_package_passes_on_reaches_its_stub(scene, body, assertion, outcome):
    assert scene.one_try(new_package(body, assertion), SHOP, check=JUNIT) == outcome


LINT = "! grep -rq kwargs shop"  # stubs have this word


@pytest.mark.slow
@pytest.mark.parametrize("check", [[LINT, JUNIT], [PYTEST, LINT], f"{PYTEST} && {LINT}"])
def test_a_linter_that_objects_to_the_stubs_proves_nothing(scene, check):
    assert scene.one_try(new_package("pass", "Till().fee(50) is None"), SHOP, check=check) == UNPROVED


@pytest.mark.slow
def test_a_hidden_check_that_runs_the_weak_test_proves_nothing(scene):
    work = new_package("pass", "Till().fee(50) is None")
    files = SHOP | {".gitignore": ".treadle/hidden\n"}
    assert scene.one_try(work, files, check=JUNIT, hidden_check=PYTEST) == UNPROVED


@pytest.mark.slow
def test_a_new_parameter_that_is_only_passed_proves_nothing(scene):
    test = ZERO + "def test_rate():\n    shop.net(1, rate=8)\n"
    edit = {"shop/prices.py": NET.replace("(gross)", "(gross, rate=10)"), "tests/test_shop.py": test}
    assert scene.one_try(put(edit), SHOP, check=JUNIT) == UNPROVED


@pytest.mark.slow
def test_a_test_that_reads_the_source_gains_nothing_from_a_harmless_neighbour(scene):
    tests = "def test_text():\n    assert 'tax' in open('shop/prices.py').read()\n"
    tests += "def test_one():\n    assert shop.net(1) == 1\n"
    edit = {"shop/prices.py": NET + "# tax\n", "tests/test_shop.py": ZERO + tests}
    assert scene.one_try(put(edit), SHOP, check=JUNIT) == UNPROVED
    assert "as text" in scene.detail()


@pytest.mark.slow
@pytest.mark.parametrize(("beside", "rule"), [({}, "stubs"), ({"shop/fast.c": "int fee;\n"}, "text")])
def test_show_says_by_which_rule_the_work_was_proved(scene, beside, rule):
    work = new_package("return n // 10", "Till().fee(50) == 5")
    assert scene.one_try(f"{work}\n{put(beside)}", SHOP, check=JUNIT) == "done"
    assert scene.json("show", "a")["proof_rule"] == rule
    assert ("were there but empty" in scene.treadle("show", "a").stdout) == (rule == "stubs")


@pytest.mark.slow
def test_work_of_one_function_costs_no_further_run(scene):
    test = ZERO + "def test_tax():\n    assert shop.net(11) == 10\n"
    edit = {"shop/prices.py": NET.replace("return gross", "return gross * 10 // 11"), "tests/test_shop.py": test}
    assert scene.one_try(put(edit), SHOP, check=JUNIT) == "done"
    assert not [log for log in scene.logs() if "undone" in log.name]


@pytest.mark.slow
def test_functions_are_tried_only_while_there_is_time_and_the_flag_says_so(scene, monkeypatch):
    clock = iter([0, 0, 0, 10**6])  # at the start, before and in the first try, and before the second
    monkeypatch.setattr(untested, "monotonic", lambda: next(clock))
    monkeypatch.setattr(untested, "LEAST_SECONDS", 300)
    source = NET + "def tax(n):\n    return n // 10\ndef idle(n):\n    return n\n"
    edit = {
        "shop/prices.py": source,
        "tests/test_tax.py": "from shop.prices import tax\ndef test_tax():\n    assert tax(10)\n",
    }
    assert scene.one_try(put(edit), SHOP, check=JUNIT) == "done"
    (flag,) = scene.json("show", "a")["flags"]
    assert "idle (shop/prices.py)" in flag["detail"] and "no time to try 1 more" in flag["detail"]
