"""The runner is killed with SIGKILL at random instants, and started again until it finishes.

`CRASH_ROUNDS=200 pytest tests/faults/test_crash.py` runs more rounds. A round's number is its seed.
"""

import os
import random
import signal
import time

import pytest
from support.roles import says
from support.sample import BRANCH, wait_for
from support.scenes import Scene

ROUNDS = int(os.environ.get("CRASH_ROUNDS", "4"))
TASKS = ["a", "b", "c"]
KILLS = 3
_LENGTH = []
# Each task is done in two halves, with a daemon left behind. `b` fails its first attempt. Finding that its half is
# gone, an agent notes the loss: a crash may repeat a call, but must not lose what the call had written.
AGENT = """
    if [ -e "$NOTES/$TREADLE_TASK.begun" ] && [ ! -e "$TREADLE_TASK.left" ]; then touch "$NOTES/lost"; fi
    (setsid sleep 600 &)
    touch "$TREADLE_TASK.left"; touch "$NOTES/$TREADLE_TASK.begun"
    [ "$TREADLE_TASK$TREADLE_ATTEMPT" = b1 ] || touch "$TREADLE_TASK.right"
    result '{"status": "pass", "usage": {"cost_usd": 1}}'"""
CHECK = 'for half in *.left; do [ ! -e "$half" ] || [ -e "${half%.left}.right" ] || exit 1; done'


def rounds():
    for seed in range(ROUNDS):
        parallel, sandbox = (1, 3)[seed % 2], ("off", "require")[seed // 2 % 2]
        yield pytest.param(seed, parallel, sandbox, marks=[pytest.mark.outside] * (sandbox == "require"))


def git_calls(trace):
    return trace.read_bytes().count(b"built-in: git")


def length_of_a_run(folder):
    """How many git calls a run makes when nobody kills it."""
    if not _LENGTH:
        folder.mkdir()
        scene = Scene(folder)
        scene.start_with(TASKS, AGENT, check=CHECK)
        scene.treadle("run", env={"GIT_TRACE": str(folder / "trace")})
        _LENGTH.append(git_calls(folder / "trace"))
    return _LENGTH[0]


def kill_at_random(run, chance, trace, length):
    """Time is counted in the runner's git calls, so that the instants cover a whole run on a machine of any speed."""
    trace.write_bytes(b"")
    calls = chance.randrange(length * 9 // 10)
    while run.poll() is None and git_calls(trace) < calls:
        time.sleep(0.002)
    time.sleep(chance.uniform(0, 0.02))
    run.kill()
    run.communicate()
    assert run.returncode in (0, -signal.SIGKILL), run
    return run.returncode != 0


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "parallel", "sandbox"), list(rounds()))
def test_each_task_lands_once_however_the_runner_dies(scene, record_property, seed, parallel, sandbox):
    start = scene.start_with(TASKS, AGENT, check=CHECK, parallel=parallel, sandbox=sandbox)
    before, chance, trace = scene.checkout_state(), random.Random(seed), scene.folder / "trace"
    kills, length = 0, length_of_a_run(scene.folder / "whole")
    while kills < KILLS and kill_at_random(scene.spawn("run", env={"GIT_TRACE": str(trace)}), chance, trace, length):
        kills += 1
        if chance.random() < 0.5:  # otherwise the next runner starts while this one's children are still ending
            wait_for(lambda: not scene.survivors())
    record_property("kills", kills)

    status = scene.json("run", cwd=scene.root)  # in a process of its own, whose helpers end with it
    wait_for(lambda: not scene.survivors(), 10)

    assert kills and sorted(scene.landed()) == TASKS
    assert [(t["state"], t["attempts"]) for t in scene.tasks().values()] == [("done", 1), ("done", 2), ("done", 1)]
    commits = scene.git("rev-list", f"{start}..{BRANCH}").split()
    assert sorted(commits) == sorted(task["commit"] for task in scene.tasks().values())
    assert all(scene.passes_in_a_clone(CHECK, commit) for commit in commits)
    assert scene.show("TODO.md") == "- [x] a\n- [x] b\n- [x] c"
    assert 4 <= status["cost_usd"] <= len(scene.calls()) <= status["calls"]
    assert not (scene.notes / "lost").exists()
    assert (scene.ledger_problems(), scene.checkout_state()) == ([], before)
    scene.git("fsck", "--no-dangling")


GROWING = f"""
    if [ "$TREADLE_TASK" = big ] && ! grep -q "was split" "$PROMPT"
    then {says(split=[{"title": "first"}, {"title": "last"}])}
    else touch "$TREADLE_TASK.txt"; {says(follow_ups=["tidy", "polish"], notes=["a fact"])}
    fi"""


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.slow
def test_a_split_and_its_follow_ups_are_recorded_once_however_the_runner_dies(scene, seed):
    tasks = "- [ ] big\n  - check: `test -e big-part-1.txt && test -e big.txt`\n"
    scene.start_with(tasks, GROWING, follow_ups="run", limits={"new_tasks": 2}, parallel=1 + seed % 2)
    chance, trace = random.Random(seed), scene.folder / "trace"
    kills, length = 0, length_of_a_run(scene.folder / "whole") // 2
    while kills < 2 * KILLS and kill_at_random(
        scene.spawn("run", env={"GIT_TRACE": str(trace)}), chance, trace, length
    ):
        kills += 1
    scene.treadle("run")

    assert kills and sorted(scene.landed()) == sorted(scene.tasks()) == ["big", "big-part-1", "tidy"]
    assert [(item["id"], item["reason"]) for item in scene.json("inbox")] == [("polish", "proposed")]
    assert [note["text"] for note in scene.json("notes")] == ["a fact"]
    assert (scene.tasks()["big"]["attempts"], scene.show("TODO.md")[:9]) == (1, "- [x] big")
    assert scene.ledger_problems() == []
