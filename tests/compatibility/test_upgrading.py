"""Installing a new release while a run goes on."""

import shutil
from pathlib import Path

import pytest
from support.sample import wait_for

import treadle


@pytest.mark.slow
def test_a_run_keeps_the_code_that_it_began_with(sample):
    installed = shutil.copytree(Path(treadle.__file__).parent, sample.folder / "installed/treadle")
    sample.start_with(["one", "two"], 'await go; echo done > "$TREADLE_TASK.txt"')
    run = sample.spawn("run", env={"PYTHONPATH": str(installed.parent)})
    wait_for(sample.calls)
    shutil.rmtree(installed / "decide")
    for file in (*installed.glob("gates/**/*.py"), *installed.glob("engine/*.py"), *installed.glob("reports/*.py")):
        file.write_text("raise RuntimeError('another release')")
    (sample.notes / "go").touch()
    _, errors = run.communicate()
    assert (run.returncode, sample.landed()) == (0, ["one", "two"]), errors
