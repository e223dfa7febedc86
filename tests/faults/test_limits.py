"""Reports that are too large, and disks that are full."""

import shutil

import pytest

from treadle.errors import TreadleError
from treadle.sources.sweeps.failing import read_reports
from treadle.suites import results


@pytest.mark.parametrize(("cases", "outcome"), [(10, "done"), (200, "failed:check_failed")])
@pytest.mark.parametrize(("limit", "value"), [("MAX_FILE_BYTES", 1000), ("_MOST_MARKS", 100)])
def test_a_report_beyond_its_limits_fails_the_check(scene, monkeypatch, cases, outcome, limit, value):
    monkeypatch.setattr(results, limit, value)
    check = """seq $(cat n) | sed 's|.*|<testcase name="&"/>|' > "$TREADLE_JUNIT\""""
    assert scene.one_try(f"echo {cases} > n", {"n": "1"}, check=check, prove=False) == outcome
    assert outcome == "done" or "too large" in scene.detail()


@pytest.mark.parametrize("name", ["sarif", "log"])
def test_so_do_sarif_and_output_that_is_read_for_results(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(results.MAX_FILE_BYTES + 1)
    with pytest.raises(TreadleError, match="the limit is 64 MB"):
        read_reports(tmp_path / "junit", tmp_path / "sarif", 1, tmp_path, [], tmp_path / "log")


@pytest.mark.parametrize("who", ["agent", "check"])
@pytest.mark.parametrize(("free", "code"), [(2**20, 2), (2**40, 3)])
def test_a_full_disk_is_named_and_no_task_is_blamed(scene, monkeypatch, who, free, code):
    usage = shutil.disk_usage("/")._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    fail = "{ echo No space left on device >&2; exit 1; }"
    script = fail if who == "agent" else "touch x"
    scene.start_with(["a"], script, check=f"test ! -e x || {fail}", limits={"attempts": 1})
    assert ("is full" in scene.treadle("run", code=code).stderr) == (code == 2)
    assert (scene.outcomes()["a"] == "pending") == (code == 2)
