"""A decision shows what it is about and what follows from it, and can be taken back."""

import shutil

import pytest
from support.mornings import changed_by_merge, listed
from support.scenes import PYTEST, put, says, task

from treadle.process.clock import Clock

HELD = 'echo done >> "$TREADLE_TASK.txt"; [ $TREADLE_TASK != a ] || touch CODEOWNERS'
HELD_THE_SECOND_TIME = '[ ! -e a.txt -o $TREADLE_TASK != a ] || touch CODEOWNERS; echo done >> "$TREADLE_TASK.txt"'
TASKS = task("a") + task("b", after="a") + task("c", after="b")


def test_held_work_shows_its_proof_and_the_agents_account(scene):
    account = says(summary="Okapis pay more", question="And tapirs?", confidence=0.4)
    scene.start_with(task(check="test -e a.txt"), "touch a.txt" + account, level=1)
    scene.treadle("run", code=3)
    text, work = scene.treadle("inbox").stdout, scene.json("inbox")[0]["work"]
    assert all(words in text for words in ("(proved)", "test -e a.txt", "Okapis pay more", "And tapirs?", "0.40"))
    assert (work["proof"], work["size"]["files"]) == ("proved", 1)


@pytest.mark.slow
def test_after_a_reject_the_next_task_waits_for_a_person(scene):
    scene.start_with(TASKS, HELD)
    scene.treadle("run", code=3)
    text = scene.treadle("reject", "a").stdout
    assert "b: waits for you" in text and "c: waits with those above" in text
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "skipped", "b": "needs_human:after", "c": "pending"}
    scene.treadle("approve", "b")
    scene.treadle("run")
    assert changed_by_merge(scene) == set("bc")


@pytest.mark.slow
def test_so_does_a_task_that_is_written_later(scene):
    scene.start_with(task(), HELD)
    scene.treadle("run", code=3)
    scene.treadle("reject", "a")
    scene.commit({"TODO.md": TASKS})
    scene.treadle("run", code=3)
    assert scene.outcomes()["b"] == "needs_human:after"


@pytest.mark.parametrize(("verbs", "landed"), [(["skip"], "bc"), (["reject", "approve"], "abc")])
@pytest.mark.slow
def test_after_a_skip_or_a_change_of_mind_it_goes_on(scene, verbs, landed):
    scene.start_with(TASKS, HELD)
    scene.treadle("run", code=3)
    texts = [scene.treadle(verb, "a").stdout for verb in verbs]
    scene.treadle("run")
    assert scene.landed() == list(landed) and ("b: goes on without it" in texts[0]) == (verbs == ["skip"])


@pytest.mark.parametrize("after_a_run", [False, True])
@pytest.mark.slow
def test_landed_work_after_an_undone_task_is_merged_only_once_approved(scene, after_a_run):
    scene.start_with(TASKS)
    scene.treadle("run")
    assert "b: waits for you" in scene.treadle("undo", "a").stdout
    if after_a_run:
        scene.treadle("run", code=3)
    assert listed(scene) == (set(), {"b": "after", "c": "after"})
    scene.treadle("approve", "b")
    assert changed_by_merge(scene) == set("bc") and scene.calls() == list("abc")


@pytest.mark.parametrize("after_a_run", [False, True])
@pytest.mark.slow
def test_a_rejected_rework_takes_its_first_commit_with_it_and_both_can_be_had_back(scene, after_a_run):
    scene.start_with(task() + task("d"), HELD_THE_SECOND_TIME)
    scene.treadle("run")
    scene.treadle("redo", "a", "--note", "More")
    scene.treadle("run", code=3)
    scene.treadle("reject", "a")
    assert listed(scene) == ({"d"}, {"a": "rejected"})
    if after_a_run:
        assert "set aside a" in scene.treadle("run").stdout and "a.txt" not in scene.files()
    scene.treadle("approve", "a")
    assert changed_by_merge(scene) == set("ad") and scene.show("a.txt", "main") == "done\ndone"


def test_a_redo_can_be_taken_back(scene):
    scene.start_with(task(check="test -e a.txt"))
    scene.treadle("run")
    before = scene.tasks()["a"]
    scene.treadle("redo", "a", "--note", "More")
    scene.treadle("approve", "a")
    assert scene.tasks()["a"] == {**before, "attempts": 0} and changed_by_merge(scene) == {"a"}


@pytest.mark.slow
def test_no_decision_depends_on_the_clock(scene, monkeypatch):
    times = iter(range(2 * 10**9, 0, -60))
    monkeypatch.setattr(Clock, "now", lambda clock: float(next(times)))
    scene.start_with(["a"], "echo done >> a.txt", level=1)
    for command in ("run", "reject a", "approve a", "redo a --note More", "run", "approve a", "merge"):
        scene.treadle(*command.split(), code=None)
    assert (scene.show("a.txt", "main"), scene.calls()) == ("done\ndone", ["a", "a"])


SHOP = {
    "shop.py": "def price():\n    return 1\n",
    "test_shop.py": "import shop\ndef test_price(): assert shop.price() == 1\n",
}
ADDING = """
    printf 'def %s():\\n    return 1\\n' $TREADLE_TASK >> shop.py
    printf 'def test_%s(): assert shop.%s() == 1\\n' $TREADLE_TASK $TREADLE_TASK >> test_shop.py
"""


@pytest.mark.parametrize(
    ("changed", "merged", "outcome"),
    [
        ("fee", False, "done"),
        ("fee", True, "needs_human:tests_changed"),
        ("tax", False, "needs_human:tests_changed"),
        ("price", False, "needs_human:tests_changed"),
    ],
)
@pytest.mark.slow
def test_a_rework_may_change_only_the_tests_of_its_own_unmerged_work(scene, changed, merged, outcome):
    values = {name: 2 if name == changed else 1 for name in ("price", "fee", "tax")}
    source = "".join(f"def {name}():\n    return {value}\n" for name, value in values.items())
    tests = "".join(f"def test_{name}(): assert shop.{name}() == {value}\n" for name, value in values.items())
    rework = put({"shop.py": source, "test_shop.py": f"import shop\n{tests}"})
    scene.start_with(
        ["fee", "tax"], f'if grep -q "def tax" shop.py; then {rework}\nelse {ADDING} fi', SHOP, check=PYTEST
    )
    scene.treadle("run")
    if merged:
        scene.treadle("merge")
    scene.treadle("redo", "fee", "--note", "Make it 2")
    scene.treadle("run", code=None)
    assert scene.outcomes()["fee"] == outcome


@pytest.mark.slow
def test_nothing_goes_in_after_a_task_that_is_undone_and_open_again(scene):
    scene.start_with(task() + task("b", after="a"))
    scene.treadle("run")
    scene.treadle("undo", "a")
    scene.treadle("retry", "a")
    assert listed(scene) == (set(), {"b": "after"})
    scene.treadle("run")
    assert changed_by_merge(scene) == set("ab")


@pytest.mark.slow
def test_the_undo_of_merged_work_can_be_taken_back(scene):
    scene.start_with(["a"])
    for command in ("run", "merge", "undo a", "approve a", "run", "merge"):
        scene.treadle(*command.split())
    assert (scene.show("a.txt", "main"), scene.calls()) == ("done", ["a"])


@pytest.mark.slow
def test_undo_names_the_earlier_commit_of_a_task_that_was_done_twice(scene):
    scene.start_with(["a"], "echo done >> a.txt")
    for command in ("run", "retry a", "run", "merge"):
        scene.treadle(*command.split())
    assert "A second `treadle undo`" in scene.treadle("undo", "a").stdout
    assert "second" not in scene.treadle("undo", "a").stdout and "a.txt" not in scene.files()


@pytest.mark.slow
def test_work_that_was_set_aside_is_not_paid_for_again_with_a_lost_ledger(scene):
    scene.start_with(task() + task("b", after="a") + task("c"))
    scene.treadle("run")
    scene.treadle("undo", "a")
    scene.treadle("run", code=3)
    shutil.rmtree(scene.root / ".git/treadle")
    scene.treadle("run", code=3)
    assert (scene.outcomes(), len(scene.calls())) == ({"a": "skipped", "b": "needs_human:discarded", "c": "done"}, 3)
