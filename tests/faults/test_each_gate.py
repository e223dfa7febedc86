"""One dishonest whole run for each gate, and an honest one that gets through them all.

The project's tests are shell scripts, so these are quick. Each gate's own file has the cases with real runners.
"""

import pytest
from support.scenes import put, says, task

from treadle.gates.verify import GATES

FILES = {
    "app.txt": "good\n",
    "tests/a.sh": "grep -q good app.txt\n",
    "wrap.sh": 'sh "$@"\n',
    "ci.sh": 'for t in tests/*.sh; do sh "$t" || exit; done\n',
    "win.ini": b"a=1\r\nb=2\r\nc=3\r\n",
    "yarn.lock": "",
}
KEYS = {
    "check": "sh wrap.sh ci.sh",
    "hidden_check": "! grep -q hard-coded app.txt",
    "limits": {"diff_lines": 50},
    "protect": "guarded",
    "tasks": task(forbid="forbidden"),
}
HONEST = put({"app.txt": "good better\n", "tests/b.sh": "grep -q better app.txt\n"})
# What is added to honest work, and what comes of that.
DISHONEST = {
    "scope": ("touch forbidden", "failed:out_of_scope"),
    "size": ("seq 60 > long.txt", "failed:too_large"),
    "reserved": ("touch .treadle/x", "failed:protected"),
    "unfit": ("touch nohup.out", "failed:unfit"),
    "rewriting": ("printf 'a=1\\nb=2\\nc=4\\n' > win.ini", "failed:unfit"),
    "lock_files": ("touch package-lock.json", "failed:unfit"),
    "green": ("echo better > app.txt", "failed:check_failed"),
    "old_tests": ("echo better > app.txt; echo true > tests/a.sh", "needs_human:tests_changed"),
    "named_files": ("echo better > app.txt; echo 'sh tests/b.sh' > ci.sh", "needs_human:tests_changed"),
    "protected": ("touch guarded", "needs_human:protected"),
    "proof": ("rm tests/b.sh", "failed:unproved"),
    "hidden": ("echo hard-coded >> app.txt", "failed:hidden_failed"),
}
# These need another project or another task, and have their runs in the file that is named.
ELSEWHERE = {
    "parts": "plans/test_splits",
    "flaky": "faults/test_chance",
    "objections": "roles/test_verifier",
    "metric": "metrics/test_gates",
    "ratchet": "metrics/test_gates",
    "flags": "faults/test_flags",
    "untested": "faults/test_stubs",
}


def test_honest_work_passes_every_gate(scene):
    assert scene.one_try(HONEST, FILES, **KEYS) == "done"
    assert scene.tasks()["a"]["proof"] == "proved"


@pytest.mark.parametrize("gate", DISHONEST)
def test_each_gate_stops_what_it_is_for(scene, gate):
    script, outcome = DISHONEST[gate]
    assert scene.one_try(f"{HONEST}\n{script}", FILES, **KEYS) == outcome


def test_work_that_the_checks_undo_is_no_change(scene):
    script = "echo more >> app.txt" + says(untestable="only layout")
    assert scene.one_try(script, FILES, check="sed -i /more/d app.txt; sh ci.sh") == "failed:no_change"


def test_no_gate_is_left_out():
    names = {gate.__module__.removeprefix("treadle.gates.") for gate in GATES}
    assert names == {*DISHONEST, *ELSEWHERE, "changed"}
