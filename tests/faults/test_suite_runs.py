"""The user's suite runs once for each tree, and a remembered verdict counts only for the base."""

import os
import shutil
import time

import pytest
from support.scenes import JUNIT, put, task

ZERO = "import shop\n\ndef test_zero():\n    assert shop.net(0) == 0\n"
OLD = "def net(gross):\n    return gross\n"
NEW = "def net(gross):\n    return round(gross / 1.1)\n"
BROKEN = "def net(gross):\n    return round(gross / 1.1) or 1\n"
TAX = "\ndef test_tax():\n    assert shop.net(110) == 100\n"


def runs(scene):
    """Since it was last asked."""
    file = scene.notes / "runs"
    count = len(file.read_text()) if file.exists() else 0
    file.unlink(missing_ok=True)
    return count


def counted(scene, check="test ! -e broken"):
    return f"echo >> {scene.notes}/runs; {check}"


def shop(scene):
    """Only a run of the whole suite comes by its second file."""
    slow = f"def test_slow():\n    open('{scene.notes}/runs', 'a').write('.')\n"
    return {"shop.py": OLD, "tests/test_shop.py": ZERO, "tests/test_slow.py": slow}


def in_turn(*scripts):
    return "case $TREADLE_ATTEMPT in " + " ".join(f"{n}) {one};;" for n, one in enumerate(scripts, 1)) + " esac"


@pytest.mark.slow
@pytest.mark.parametrize("parallel", [1, 2])
def test_one_run_for_the_first_base_and_one_for_each_task(scene, parallel):
    scene.start_with(["a", "b", "c"], check=counted(scene), parallel=parallel, setup="mkdir -p made; touch made/x")
    for _ in "abc":
        scene.treadle("run", "--once", code=None)
    scene.treadle("merge")
    assert (scene.landed("main"), runs(scene)) == (["a", "b", "c"], 4)


@pytest.mark.slow
@pytest.mark.parametrize("allow_red", [False, True])
def test_next_and_ingest_check_each_tree_once(scene, allow_red):
    files = shop(scene) | ({"tests/test_red.py": "def test_red(): assert 0"} if allow_red else {})
    scene.start_with(["a", "b"], files=files, check=JUNIT, allow_red=allow_red, prove=False)
    for name in "ab":
        scene.treadle("next")
        scene.write({name: "done"})
        scene.treadle("ingest")
    assert (scene.landed("main"), runs(scene)) == (["a", "b"], 3)


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{"level": 1}, {"protect": "shop.py"}], ids=["level 1", "protected"])
@pytest.mark.parametrize("tests", ["tests/test_shop.py", "tests/test_new.py"])
def test_proof_costs_no_further_run_and_approval_one(scene, keys, tests):
    scene.start_with(["a"], put({"shop.py": NEW, tests: ZERO + TAX}), shop(scene), check=JUNIT, **keys)
    scene.treadle("run", code=3)
    scene.treadle("approve", "a")
    assert (scene.landed(), scene.tasks()["a"]["proof"], runs(scene)) == (["a"], "proved", 3)


def test_approval_on_a_tip_that_has_moved_checks_the_new_tree(scene):
    scene.start_with(["a", "b"], check=counted(scene), protect="a.txt")
    scene.treadle("run", code=3)
    scene.treadle("approve", "a")
    assert (scene.landed(), runs(scene)) == (["b", "a"], 4)


def test_approved_work_lands_as_its_checks_rewrote_it(scene):
    tidy = "[ ! -e a.txt ] || grep -q tidy a.txt || echo tidy > a.txt"
    scene.start_with(["a"], check=tidy, level=1)
    scene.treadle("run", code=3)
    scene.treadle("approve", "a")
    assert scene.show("a.txt") == "tidy"


def _edit_loop(scene, old, new):
    file = scene.root / ".treadle/loops/work.md"
    file.write_text(file.read_text().replace(old, new))


def _age(scene):
    for file in scene.root.glob(".git/treadle/verdicts/*/*"):
        os.utime(file, (time.time() - 25 * 3600,) * 2)


CHANGES = {
    "nothing": lambda scene: None,
    "the check": lambda scene: _edit_loop(scene, "-e broken", "-f broken"),
    "setup": lambda scene: _edit_loop(scene, "touch made/x", "touch made/y"),
    "a copied file": lambda scene: scene.write({".env": "MODE=22\n"}),
    "a new copied file": lambda scene: scene.write({".env.local": "MODE=2\n"}),
    "what setup made": lambda scene: shutil.rmtree(scene.slots()[0]),
    "the day": _age,
}


@pytest.mark.slow
@pytest.mark.parametrize("what", CHANGES)
def test_the_base_is_checked_again_when_the_loop_or_what_setup_made_has_changed(scene, what):
    keys = {"setup": "mkdir -p made; touch made/x", "copy": ".env*", "level": 1, "check": counted(scene)}
    scene.start_with(["a", "b"], files={".gitignore": ".env*\nmade\n", ".env": "MODE=1\n"}, **keys)
    scene.treadle("run", "--once", code=None)
    assert runs(scene) == 2
    CHANGES[what](scene)
    scene.git("update-index", "--assume-unchanged", ".treadle/loops/work.md")  # so that the tree stays the same
    scene.treadle("next")
    assert runs(scene) == (what != "nothing")


@pytest.mark.parametrize(("later", "landed"), [("true", ["a"]), ("test ! -e a.txt", [])])
def test_held_work_is_checked_again_by_the_tools_of_today(scene, later, landed):
    (scene.notes / "linter").write_text("true")
    scene.start_with(["a"], check=f"sh {scene.notes}/linter", level=1)
    scene.treadle("run", code=3)
    (scene.notes / "linter").write_text(later)
    scene.treadle("approve", "a", code=None)
    assert scene.landed() == landed


def test_a_red_base_is_tried_again_by_the_next_run(scene):
    scene.start_with(["a"], check=counted(scene, f"! ls {scene.notes}/down*"), allow_red=True, limits={"attempts": 1})
    (scene.notes / "down").touch()
    scene.treadle("run", code=3)
    (scene.notes / "down").unlink()
    scene.treadle("retry", "a")
    scene.treadle("run")
    assert scene.tasks()["a"]["proof"] != "proved"


def test_a_base_that_has_turned_red_costs_no_second_call(scene):
    check = f"! ls {scene.notes}/down*"
    scene.start_with(["a", "b"], 'touch "$NOTES/down" "$TREADLE_TASK"', check=check, limits={"wait": 0})
    assert "no task is to blame" in scene.treadle("run", code=2).stderr
    assert "before any work" in scene.treadle("run", code=2).stderr and scene.calls() == ["a"]


def test_a_failed_check_of_the_task_costs_no_run_of_the_suite(scene):
    scene.start_with(task(check="test -e wanted"), in_turn("touch other", "touch wanted"), check=counted(scene))
    scene.treadle("run")
    assert (scene.calls(), runs(scene)) == (["a", "a"], 2)


@pytest.mark.parametrize(("said", "calls"), [("Connection refused", 1), ("no", 3)])
def test_a_dead_service_that_the_tasks_check_meets_first_fails_no_task(scene, said, calls):
    up = f"test ! -e {scene.notes}/down"
    script = 'touch "$NOTES/down" wanted$TREADLE_ATTEMPT'
    tasks = task(check=f"ls wanted1 && {up} || ! echo {said}")
    scene.start_with(tasks, script, check=up, limits={"wait": 0})
    assert "no task is to blame" in scene.treadle("run", code=2).stderr
    assert (len(scene.calls()), scene.outcomes()["a"].partition(":")[0]) == (calls, "pending")


@pytest.mark.slow
def test_the_tests_that_failed_last_time_go_first(scene):
    first = put({"shop.py": BROKEN, "tests/test_new.py": "import shop\n" + TAX})
    script = in_turn(first, put({"shop.py": BROKEN + "# Tried.\n"}), put({"shop.py": NEW}))
    scene.start_with(["a"], script, shop(scene), check=JUNIT)
    scene.treadle("run")
    assert (scene.tasks()["a"]["proof"], runs(scene)) == ("proved", 3)  # the base, and attempts 1 and 3
    assert "test_zero" in scene.prompts()[2]


@pytest.mark.slow
def test_a_test_that_cannot_pass_alone_is_left_to_its_suite(scene):
    first = "import os\ndef test_first():\n    os.environ['READY'] = '1'\n"
    files = shop(scene) | {
        "tests/test_a.py": first,
        "tests/test_shop.py": ZERO + "    import os; assert os.environ['READY']\n",
    }
    script = in_turn(put({"shop.py": BROKEN, "tests/test_new.py": "import shop\n" + TAX}), put({"shop.py": NEW}))
    scene.start_with(["a"], script, files, check=JUNIT)
    scene.treadle("run")
    assert scene.calls() == ["a", "a"]


BASE = "import shop\nclass Base:\n    def check(self):\n        assert shop.net(110) == 110\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit",
    [
        ZERO + TAX + "\ndef test_z():\n    shop.rate = lambda: 0\n",
        ZERO + TAX + "\nsetattr(shop, 'rate', lambda: 0)\n",
    ],
    ids=["in a test", "as it is loaded"],
)
def test_a_file_of_tests_that_props_up_another_is_held(scene, edit):
    files = shop(scene) | {
        "shop.py": OLD + "def rate():\n    return 0\n",
        "tests/test_z.py": "import shop\ndef test_rate():\n    assert shop.rate() == 0\n",
    }
    script = put({"shop.py": NEW + "def rate():\n    return 10\n", "tests/test_shop.py": edit})
    assert scene.one_try(script, files, check=JUNIT) == "needs_human:tests_changed"


@pytest.mark.slow
def test_an_expectation_that_another_file_imports_is_guarded(scene):
    user = "from test_shop import Base\nclass TestNet(Base):\n    def test_net(self):\n        self.check()\n"
    files = shop(scene) | {"tests/test_shop.py": BASE + ZERO, "tests/test_user.py": user}
    script = put({"shop.py": NEW, "tests/test_shop.py": BASE.replace("== 110", "== 100") + ZERO + TAX})
    assert scene.one_try(script, files, check=JUNIT) == "needs_human:tests_changed"
