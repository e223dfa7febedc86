"""Several workers, one landing queue."""

import pytest
from support.sample import BRANCH
from support.scenes import task

from treadle import patterns

# Neither of the first two calls ends before both have begun.
TOGETHER = 'touch "$NOTES/$TREADLE_TASK"; await a; await b; '


def test_tasks_run_at_once_and_land_in_a_line(either):
    either.start_with(list("abcd"), TOGETHER + 'touch "$TREADLE_TASK"', parallel=2)
    either.treadle("run")
    assert sorted(either.landed()) == sorted(either.calls()) == list("abcd")
    assert either.git("rev-list", "--count", f"main..{BRANCH}") == "4"
    assert "[ ]" not in either.show("TODO.md")
    assert (len(either.slots()), either.ledger_problems()) == (2, [])


def test_tasks_whose_scopes_overlap_do_not_run_together(scene):
    tasks = task("a", scope="src/") + task("rival", scope="src/*.py") + task("b", scope="b")
    script = """
        case $TREADLE_TASK in
          a) touch "$NOTES/a"; await b; mkdir src; touch src/a ;;
          b) touch "$NOTES/b" b; await a ;;
          rival) cp src/a src/rival.py ;;
        esac"""
    scene.start_with(tasks, script, parallel=3, limits={"attempts": 1})
    scene.treadle("run")
    assert scene.calls()[2:] == ["rival"]


@pytest.mark.parametrize(
    ("first", "second", "overlap"),
    [
        ("src/", "src/a/b.py", True),
        ("*.py", "src/", True),
        ("src/**/*.ts", "src/api/", True),
        ("src/a*.py", "src/*b.py", True),
        ("app/[id]/page.tsx", "app/[id]/", True),
        (".", "docs/a.md", True),
        ("src/", "docs/", False),
        ("*.py", "*.md", False),
        ("src/a.py", "src/ab.py", False),
    ],
)
def test_which_scopes_overlap(first, second, overlap):
    assert patterns.overlap((first,), (second,)) == patterns.overlap((second,), (first,)) == overlap


def test_a_conflict_goes_back_to_the_agent_with_the_new_base(scene):
    scene.start_with(["a", "b"], TOGETHER + 'echo "line-$TREADLE_TASK" >> same', {"same": ""}, parallel=2)
    scene.treadle("run")
    first, second = scene.landed()
    assert scene.show("same") == f"line-{first}\nline-{second}"
    assert len(scene.calls()) == 3 and f"+line-{second}" in scene.prompts()[2]


def test_changes_that_pass_alone_and_fail_together_do_not_both_land(scene):
    script = TOGETHER + 'touch "$TREADLE_TASK"; if ls a b; then touch peace; fi'
    check = "test -e peace || ! ls a b"
    scene.start_with(["a", "b"], script, check=check, parallel=2)
    scene.treadle("run")
    assert len(scene.calls()) == 3 and "landed since" in scene.prompts()[2]
    assert scene.passes_in_a_clone(check) and scene.passes_in_a_clone(check, f"{BRANCH}^")


def test_workers_share_the_limits(scene):
    scene.start_with(list("abcdef"), parallel=4)
    assert scene.json("run", "--max-calls", "3", code=4)["calls"] == len(scene.landed()) == 3
