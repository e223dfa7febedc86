"""Treadle from Python, and from a shell's completion."""

import subprocess
import sys

import pytest

import treadle


def test_a_loop_is_run_and_read(sample):
    sample.start_with(["one", "two"])
    loop = treadle.open_loop(folder=sample.root)
    assert loop.run(limits={"calls": 1, "time": "2h"}).stopped == "calls"
    assert [(task.id, task.state) for task in loop.tasks()] == [("one", "done"), ("two", "pending")]
    assert loop.run().counts["done"] == 2


@pytest.mark.slow
def test_a_loop_is_stepped(sample):
    sample.start_with(["one", "two"], agent=None)
    loop = treadle.open_loop("work", sample.root)
    while handed := loop.next():
        sample.write({handed.task: handed.prompt})
        assert loop.ingest({"status": "pass"}).state == "done"
    assert (sample.landed("main"), loop.status().stopped) == (["one", "two"], "done")


def test_errors_are_raised_with_their_fix(sample):
    sample.start_with(["one"])
    with pytest.raises(treadle.TreadleError, match="did you mean `work`"):
        treadle.open_loop("wrok", sample.root)
    with pytest.raises(treadle.TreadleError, match="did you mean `cost`"):
        treadle.open_loop(folder=sample.root).run(limits={"cots": 1})


def test_every_public_name_exists_and_importing_loads_none():
    assert all(getattr(treadle, name).__name__ == name for name in treadle.__all__)
    code = "import sys; before = set(sys.modules); import treadle; print(set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'treadle'}\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("ans", "answer"),
        ("run --dry", "--dry-run"),
        ("run w", "work"),
        ("show f", "first"),
        ("tasks --state fa", "failed"),
    ],
)
def test_bash_completes_commands_flags_loops_and_tasks(sample, line, offered):
    sample.start_with(["first"])
    sample.treadle("add", "second")
    script = f"""eval "$(treadle completion bash)"; COMP_WORDS=(treadle {line}); COMP_CWORD={len(line.split())}
        _treadle treadle {line.split()[-1]}; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash", "-c", script], cwd=sample.root, text=True) == f"{offered}\n"
