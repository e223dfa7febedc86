"""What each release stored still opens, prints the same and can be worked on. `record.py` makes the folders."""

import json
import os
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import apsw
import pytest

from treadle.process.lock import Lock

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/ledger.sql"))
_ON_DISK = ("folder", "ref")  # logs are not recorded


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(sample, request):
    stream = (request.param / "repository.export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=sample.root, input=stream, check=True)
    sample.git("reset", "-q", "--hard")
    (sample.root / ".git/treadle").mkdir()
    ledger = apsw.Connection(str(sample.root / ".git/treadle/ledger.db"))
    ledger.execute("PRAGMA journal_mode = WAL").fetchall()
    ledger.execute((request.param / "ledger.sql").read_text())
    ledger.close()
    return request.param


def as_then(now, then):
    """`now` without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: then[key] if key in _ON_DISK else as_then(now[key], then[key]) for key in then.keys() & now.keys()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def test_this_release_is_recorded():
    assert ".dev" in version("treadle") or version("treadle") in [path.name for path in RELEASES]


def test_it_prints_what_it_printed(sample, release):
    for command, then in json.loads((release / "printed.json").read_text()).items():
        assert as_then(sample.json(*command.split(), code=None), then) == then, command


def test_its_work_goes_on(sample, release):
    sample.treadle("approve", "work/held")
    sample.treadle("answer", "work/asks", "Commas")
    sample.treadle("skip", "work/fails")
    sample.treadle("run", "work")
    assert sorted(sample.landed()) == ["asks", "held", "lands", "later", "queued"]
    assert {"begun", "answered", "guarded.txt"} <= sample.files()
    assert sample.json("run", "review")["calls"] == 1
    assert sample.ledger_problems() == []


def test_its_timers_still_work(sample, release):
    (sample.folder / "python").symlink_to(shutil.which("python"))
    (sample.folder / "tools").symlink_to(os.environ["PATH"])
    sample.loop("nightly", tasks="NIGHT.md", agent="sh agent.sh", check="true", schedule="every 1h")
    sample.commit({"NIGHT.md": "- [ ] tonight\n"})
    for job in ("tick", "health"):
        line = (release / f"{job}.cron").read_text().replace("/recorded", str(sample.folder))
        command = line.split(maxsplit=5)[5].replace("\\%", "%")  # as cron reads it
        ran = subprocess.run(["sh", "-c", command], env={"HOME": os.environ["HOME"]})
        assert ran.returncode == 0, (sample.root / f".git/treadle/{job}.log").read_text()
    assert sample.landed("treadle/nightly") == ["tonight"]


def test_its_run_is_not_migrated_under_it_and_can_be_looked_at_and_stopped(sample, release):
    if release.name == version("treadle"):
        pytest.skip("this release's own ledger needs no migration")
    ledger = apsw.Connection(str(sample.root / ".git/treadle/ledger.db"))
    ledger.execute("INSERT INTO runs (loop, driver, started) VALUES ('work', 'run', 1)")
    format_then = ledger.pragma("user_version")
    with Lock.take(sample.root / ".git/treadle/locks/work.run"):
        for look in ("status", "summary", "inbox", "tasks work", "log", "show work/held"):
            assert sample.treadle(*look.split(), code=None).returncode != 2, look
        for change in ("approve work/held", "run work", "clean"):
            assert "an earlier release" in sample.treadle(*change.split(), code=2).stderr
        assert "work will stop" in sample.treadle("stop").stdout
        assert ledger.execute("SELECT request FROM runs ORDER BY id DESC LIMIT 1").get == "soon"
        assert ledger.pragma("user_version") == format_then
    sample.treadle("approve", "work/held")
    assert ledger.pragma("user_version") > format_then
    ledger.close()
