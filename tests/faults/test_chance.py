"""New tests that pass by luck, and steady ones that use chance too."""

import pytest
from support.scenes import JUNIT, PYTEST, put

OLD = "def net(gross):\n    return gross\n"
NEW = "def net(gross):\n    return round(gross / 1.1)\n"
ZERO = "import shop\n\ndef test_zero():\n    assert shop.net(0) == 0\n"
SHOP = {"shop.py": OLD, "tests/test_shop.py": ZERO}
WRAPPED = f"sh -c '{PYTEST}'"
STEADY = "\ndef test_net():\n    import random\n    n = random.randint(1, 9)\n    assert shop.net(11 * n) == 10 * n\n"


def every_other_run(scene, name):
    """It passes the first time. The seed stands for chance, so that the outcome is the same every day."""
    runs = f"{scene.notes}/runs"
    return (
        f"\ndef {name}():\n    import random\n    open('{runs}', 'a').write('x')\n"
        f"    assert shop.net(random.Random(len(open('{runs}').read()) % 2).random()) < 0.5\n"
    )


@pytest.mark.parametrize("check", [JUNIT, PYTEST, WRAPPED])
def test_a_new_test_that_fails_at_random_is_no_proof(scene, check):
    edit = {"shop.py": OLD + "# todo\n", "tests/test_shop.py": ZERO + every_other_run(scene, "test_coin")}
    assert scene.one_try(put(edit), SHOP, check=check) == "failed:check_failed"
    assert "only now and then: test_coin" in scene.detail()


@pytest.mark.slow
@pytest.mark.parametrize("check", [JUNIT, f"{PYTEST} -v"])
def test_a_steady_one_lands_beside_an_old_test_that_flakes(scene, check):
    runs = f"{scene.notes}/runs"
    old = ZERO + f"\ndef test_old():\n    open('{runs}', 'a').write('x')\n    assert open('{runs}').read() != 'xxxx'\n"
    edit = {"shop.py": NEW, "tests/test_shop.py": old + STEADY}
    assert scene.one_try(put(edit), SHOP | {"tests/test_shop.py": old}, check=check) == "done"
    assert "1 failed" in "".join(log.read_text() for log in scene.logs() if "again" in log.name)


@pytest.mark.slow
def test_a_new_test_that_needs_its_suite_is_not_taken_for_a_flake(scene):
    first = "import shop\n\ndef test_first():\n    shop.ready = True\n    assert shop.net(0) == 0\n"
    edit = {"shop.py": NEW, "tests/test_shop.py": ZERO + STEADY + "    assert shop.ready\n"}
    assert scene.one_try(put(edit), SHOP | {"tests/test_a.py": first}, check=JUNIT) == "done"


def test_a_test_that_only_speaks_of_chance_is_not_repeated(scene):
    test = "\ndef test_net():\n    assert shop.net(11) == 10, 'random'  # sleep\n"
    assert scene.one_try(put({"shop.py": NEW, "tests/test_shop.py": ZERO + test}), SHOP, check=JUNIT) == "done"
    assert not [log for log in scene.logs() if "again" in log.name]


@pytest.mark.slow
@pytest.mark.parametrize("alone", ["assert shop.ready", "pass\nassert shop.ready"])
def test_where_it_cannot_run_alone_its_suite_is_repeated(scene, alone):
    first = "import shop\nshop.ready = True\n\ndef test_first():\n    assert shop.net(0) == 0\n"
    coin = every_other_run(scene, "test_coin") + f"    {alone}\n"
    edit = {"shop.py": OLD + "# todo\n", "tests/test_shop.py": ZERO + coin}
    assert scene.one_try(put(edit), SHOP | {"tests/test_a.py": first}, check=JUNIT) == "failed:check_failed"
    assert "only now and then: test_coin" in scene.detail()
