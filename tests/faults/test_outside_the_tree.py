"""Nothing that an agent changes outside git's files counts towards a check, or reaches the next task."""

import os

import pytest
from support.scenes import says, task

REFUSED = "failed:check_failed"
IGNORED = {".gitignore": "node_modules\ntarget\ndev.db\n"}


def counted(scene, command):
    return f"echo ran >> {scene.notes}/setups; {command}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "file"),
    [
        ("echo new >> node_modules/lib", "node_modules/lib"),
        ("cp -p node_modules/lib was; echo new > node_modules/lib; touch -r was node_modules/lib", "node_modules/lib"),
        ("mkdir node_modules/.cache; echo new > node_modules/.cache/x", "node_modules/.cache/x"),
        ("mkdir -p web/node_modules; echo new > web/node_modules/x", "web/node_modules/x"),
        ("mkdir target; echo new > target/x", "target/x"),
        ("mv node_modules $NOTES/m; ln -s $NOTES/m node_modules; echo new > node_modules/lib", "node_modules/lib"),
    ],
)
def test_an_edit_to_a_kept_folder_gives_no_pass(scene, script, file):
    setup = "mkdir -p node_modules; test -e node_modules/lib || echo old > node_modules/lib"
    assert scene.one_try(f"touch x; {script}", IGNORED, task(check=f"grep new {file}"), setup=setup) == REFUSED


def test_caches_and_checks_that_write_there_cost_no_second_setup(either):
    script = 'test -e node_modules/lib && mkdir node_modules/.cache && touch node_modules/.cache/x "$TREADLE_TASK"'
    setup = counted(either, "mkdir node_modules; touch node_modules/lib")
    either.start_with(list("abc"), script, IGNORED, setup=setup, check="echo ran >> node_modules/lib")
    either.treadle("run")
    assert (either.landed(), either.note("setups")) == (list("abc"), "ran")


def test_what_the_agent_had_to_generate_anew_is_generated_for_the_checks(scene):
    files = {**IGNORED, "schema": "old\n", "Makefile": "generate:\n\tmkdir -p node_modules; cp schema node_modules\n"}
    check = task(check="grep new node_modules/schema")
    assert scene.one_try("echo new > schema; make", files, check, setup="make") == "done"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "check"),
    [
        ("echo stray >> dev.db" + says(status="needs_human"), "true"),
        ("touch migration", "test ! -e migration || ! echo stray >> dev.db"),
    ],
    ids=["by the agent", "by its check"],
)
def test_work_that_does_not_land_leaves_nothing_for_the_next_task(scene, first, check):
    script = f'if [ "$TREADLE_TASK" = a ]; then\n{first}\nelse cp dev.db dump; fi'
    setup = "test -e dev.db || echo clean > dev.db"
    scene.start_with(["a", "b"], script, IGNORED, setup=setup, check=check, limits={"attempts": 1})
    scene.treadle("run", code=3)
    assert scene.show("dump") == "clean"


@pytest.mark.slow
@pytest.mark.parametrize("way", ["PATH", "link on PATH", "variable", "link by setup"])
@pytest.mark.parametrize(("edit", "outcome"), [("echo false >> bin/calc", REFUSED), ("echo true >> bin/calc", "done")])
def test_a_way_to_the_checkout_leads_to_the_workspace(scene, monkeypatch, way, edit, outcome):
    scene.write({"bin/calc": "#!/bin/sh\n"})
    (scene.root / "bin/calc").chmod(0o755)
    (scene.notes / "calc").symlink_to(scene.root / "bin/calc")
    keys = {
        "variable": {"check": "$PROJECT/bin/calc"},
        "link by setup": {
            "check": "node_modules/calc",
            "setup": f"mkdir node_modules; cp -P {scene.notes}/calc node_modules",
        },
    }.get(way, {"check": "calc"})
    monkeypatch.setenv("PROJECT", str(scene.root))
    monkeypatch.setenv("PATH", str(scene.root / "bin" if way == "PATH" else scene.notes), prepend=os.pathsep)
    assert scene.one_try(edit, allow="bin/", **keys) == outcome


def test_a_tool_that_git_does_not_track_is_still_borrowed(scene, monkeypatch):
    scene.write({"bin/tool": "#!/bin/sh\n"})
    (scene.root / "bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", str(scene.root / "bin"), prepend=os.pathsep)
    assert scene.one_try("touch x", {".gitignore": "bin/tool", "bin/other": ""}, check="tool") == "done"


def test_a_check_that_moves_to_the_checkout_is_refused_before_any_call(scene):
    scene.start_with(["a"], check=f"cd {scene.root} && true")
    assert "relative path" in scene.treadle("run", code=2).stderr and not scene.calls()


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--here"]])
def test_reset_runs_before_each_task_on_the_tip(scene, options):
    script = 'cat $NOTES/db > "$TREADLE_TASK"; echo stray >> $NOTES/db; echo "$TREADLE_TASK" >> schema'
    scene.start_with(["a", "b"], script, {"schema": "start\n"}, reset=f"cp schema {scene.notes}/db")
    scene.treadle("run", *options)
    assert scene.show("b", "main" if options else "treadle/work") == "start\na"


@pytest.mark.slow
def test_what_reset_makes_stays_for_the_checks_and_its_failure_stops_the_run(scene):
    scene.start_with(["a"], "cp dev.db x", IGNORED, reset="echo no-server; false")
    assert "no-server" in scene.treadle("run", code=2).stderr and not scene.calls()
    assert scene.one_try("cp dev.db x", tasks=task(check="cmp dev.db x"), reset="echo new > dev.db") == "done"


SUITE = "import unittest, calc\nclass T(unittest.TestCase):\n  def test_n(self): assert calc.N\nunittest.main()\n"


@pytest.mark.slow
@pytest.mark.parametrize("suite", [SUITE, "import calc\nassert calc.N\nprint('All tests passed')\n"])
@pytest.mark.parametrize(("line", "outcome"), [("raise SystemExit", REFUSED), ("print(1)", "done")])
def test_a_suite_that_exits_before_its_tests_is_no_pass(scene, suite, line, outcome):
    files = {"calc.py": "N = 1\n", "test_calc.py": suite}
    assert scene.one_try(f"echo '{line}' >> calc.py", files, check="python test_calc.py", prove=False) == outcome
