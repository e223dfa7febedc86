"""Several workers, one landing queue."""

import socket

import pytest
from support.sample import BRANCH
from support.scenes import task

from treadle import patterns

# Neither of the first two calls ends before both have begun.
TOGETHER = 'touch "$NOTES/$TREADLE_TASK"; await a; await b; '


@pytest.mark.slow
def test_tasks_run_at_once_and_land_in_a_line(either):
    either.start_with(list("abcd"), TOGETHER + 'touch "$TREADLE_TASK"', parallel=2)
    either.treadle("run")
    assert sorted(either.landed()) == sorted(either.calls()) == list("abcd")
    assert either.git("rev-list", "--count", f"main..{BRANCH}") == "4"
    assert "[ ]" not in either.show("TODO.md")
    assert (len(either.slots()), either.ledger_problems()) == (2, [])


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_each_workspace_has_a_number_and_a_port_of_its_own(either):
    note = f"echo $PWD $TREADLE_WORKSPACE $TREADLE_PORT >> {either.notes}/seen"
    either.start_with(["a", "b"], f'{TOGETHER}{note}; touch "$TREADLE_TASK"', check=note, setup=note, parallel=2)
    either.treadle("run")
    folders, numbers, ports = zip(*(line.split() for line in set(either.note("seen").split("\n"))), strict=True)
    assert len(set(folders)) == len(set(numbers)) == len(set(ports)) == len(folders)
    assert {"1", "2"} <= set(numbers)


SERVE = """
import socket, sys
with socket.create_server(("127.0.0.1", int(sys.argv[1]))):
    open(sys.argv[2], "w").close()
    sys.stdin.read()
"""
ASK = "import socket, sys; socket.create_connection(('127.0.0.1', int(sys.argv[1])))"


@pytest.mark.slow
@pytest.mark.parametrize(("port", "outcome", "runs"), [(None, "failed:check_failed", 3), ("$TREADLE_PORT", "done", 1)])
def test_no_pass_rests_on_another_workspaces_server(either, port, outcome, runs):
    """Task b's agent serves until a's check has run. On the port that it was given, that is no cause for doubt."""
    with socket.socket() as reserved:  # bound but not listening, so that nothing else gets the port
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        fixed = reserved.getsockname()[1]
        script = f"""touch "$TREADLE_TASK"
            if [ "$TREADLE_TASK" = a ]; then await up
            else await asked | python serve.py {port or fixed} $NOTES/up; fi"""
        ask = "true" if port else f"python ask.py {fixed}"
        check = f"test -e a || exit; {ask}; answered=$?; echo ran >> {either.notes}/asked; exit $answered"
        tasks, files = task("a", check=check) + task("b"), {"serve.py": SERVE, "ask.py": ASK}
        either.start_with(tasks, script, files, parallel=2, limits={"attempts": 1})
        either.treadle("run", code=None)
    assert (either.outcomes(), len(either.note("asked").split())) == ({"a": outcome, "b": "done"}, runs)
