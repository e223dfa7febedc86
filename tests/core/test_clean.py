"""`clean` frees space, and never loses work."""

from pathlib import Path

import pytest
from support.sample import wait_for

SCRIPT = 'case $TREADLE_TASK in held) touch guarded;; *) touch "$TREADLE_TASK";; esac'


@pytest.fixture
def night(sample):
    sample.start_with(["a", "held"], SCRIPT, protect="guarded")
    sample.treadle("run", code=3)
    return sample


def workspaces():
    return list(Path.home().glob("cache/treadle/workspaces/*/*/*/work"))


@pytest.mark.slow
def test_it_keeps_held_work_and_the_evidence_of_unmerged_work(night):
    assert "1 workspace, and the logs and refs of 0 attempts" in night.treadle("clean").stdout
    assert workspaces() == []
    night.git("merge", "treadle/work")
    assert "of 1 attempt." in night.treadle("clean").stdout
    night.treadle("approve", "held")
    assert "guarded" in night.files()


def test_it_leaves_a_running_loop_and_a_dead_runners_edits_alone(sample):
    sample.start_with(["a"], 'touch a "$NOTES/begun"; await go')
    run = sample.spawn("run")
    wait_for((sample.notes / "begun").exists)
    assert "it is running: work" in sample.treadle("clean").stdout
    assert "already running" in sample.treadle("clean", "--everything", "--force", code=2).stderr
    run.kill()
    run.communicate()
    sample.treadle("clean")
    sample.treadle("clean", "--everything", code=2)
    assert (workspaces()[0] / "a").exists()


@pytest.mark.slow
@pytest.mark.parametrize("way", ["--ff", "--squash"])
def test_everything_goes_once_nothing_is_unmerged(night, way):
    refusal = night.treadle("clean", "--everything", code=2).stderr
    assert "treadle/work" in refusal and "work/held" in refusal
    night.git("merge", way, "treadle/work")
    night.commit()
    assert "work/held" in night.treadle("clean", "--everything", code=2).stderr
    night.treadle("reject", "held")
    night.write({".treadle/hidden/test.sh": "true"})
    unit = Path.home() / ".config/systemd/user/mine.service"
    unit.parent.mkdir(parents=True)
    unit.write_text(night.treadle("tick", "--print", "systemd").stdout)
    said = night.treadle("clean", "--everything").stdout
    assert str(unit) in said and ".treadle/hidden/test.sh" in said
    assert night.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert not (night.root / ".git/treadle").exists() and not (night.root / ".treadle/loops").exists()
    assert workspaces() == []


def test_work_on_a_deleted_branch_needs_force(night):
    night.treadle("reject", "held")
    night.git("branch", "-D", "treadle/work")
    night.treadle("clean", "--everything", code=2)
    night.treadle("clean", "--everything", "--force")
    assert night.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_the_only_copy_of_a_file_and_a_queued_task_go_only_by_force(sample):
    sample.start_with(["a"], "touch a; echo empty > notes.db", {".gitignore": "notes.db"})
    sample.write({"notes.db": "a year of notes"})
    sample.treadle("run", "--here")
    sample.treadle("add", "Feed the okapi")
    said = sample.treadle("clean").stdout
    (copy,) = (path for path in sample.root.glob(".git/treadle/attempts/**/*") if path.is_file())
    assert copy.read_text() == "a year of notes" and str(copy.parent) in said
    refusal = sample.treadle("clean", "--everything", code=2).stderr
    assert "work/feed-the-okapi" in refusal and str(copy.parent) in refusal
    sample.treadle("clean", "--everything", "--force")
    assert not copy.exists()
