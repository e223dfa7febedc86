"""Logs, refs and workspaces stay within bounds, and unlanded work is never among what goes."""

import os
import shutil

import pytest
from support.sample import BRANCH
from support.scenes import Scene

from treadle.engine import prune as pruning
from treadle.project.context import Project


@pytest.mark.slow
def test_only_old_attempts_at_done_tasks_are_pruned(scene):
    script = 'touch "$TREADLE_TASK"; case $TREADLE_TASK in held) touch .mcp.json ;; bad) touch broken ;; esac'
    scene.start_with(["held", "bad", "old", "new"], script, limits={"attempts": 1})
    scene.treadle("run", code=3)
    assert len(scene.kept()) == 4
    pruning.prune(Project(scene.root).open(), keep=1)
    assert sorted(scene.git("log", "-1", "--format=%s", ref).split()[-1] for ref in scene.kept()) == [
        "bad",
        "held",
        "new",
    ]
    assert len(list((scene.root / ".git/treadle/attempts").iterdir())) == 3
    scene.git("gc", "-q", "--prune=now")
    scene.treadle("approve", "held")
    assert "old" in scene.treadle("show", "old").stdout
    assert "b/old" in scene.treadle("show", "old", "--diff").stdout
    scene.treadle("verify", "old")
    scene.treadle("undo", "old")
    assert {"held", "old"} & scene.files() == {"held"}


@pytest.mark.slow
def test_former_branches_are_pruned_unless_their_work_was_discarded(scene, monkeypatch):
    monkeypatch.setattr(pruning, "KEPT_BRANCHES", 1)
    scene.start_with(["thrown", "a", "b", "c"])
    for number in range(3):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2020-01-0{number + 1}T00:00:00Z")
        scene.treadle("run", "--once")
        if number:
            scene.git("merge", "--squash", BRANCH)
            scene.commit(message="Their work")
        scene.git("branch", "-D", BRANCH)
    scene.treadle("run", code=3)
    assert scene.git("for-each-ref", "--format=%(subject)", "--sort=subject", "refs/treadle/work/former").split() == [
        "b",
        "thrown",
    ]


def test_workspaces_beyond_parallel_are_removed(scene):
    scene.start_with(["a", "b"], 'touch "$NOTES/$TREADLE_TASK" "$TREADLE_TASK"; await a; await b', parallel=2)
    scene.treadle("run")
    assert len(scene.slots()) == 2
    scene.start_with(["a", "b"], parallel=1)
    scene.treadle("run")
    assert len(scene.slots()) == 1


@pytest.mark.slow
def test_other_repositories_workspaces_go_when_unused_or_orphaned_but_not_with_work_in_them(scene):
    slots = {}
    for name in ("recent", "unused", "orphaned", "unused with work", "moved with work"):
        (scene.folder / name).mkdir()
        other = Scene(scene.folder / name)
        assert other.one_try("touch x") == "done"
        (slots[name],) = set(scene.slots()) - set(slots.values())
    for name, slot in slots.items():
        if "work" in name:
            (slot / "at-work").write_text("an attempt")
        if "unused" in name:
            os.utime(slot.with_suffix(".lock"), (0, 0))
        elif name != "recent":
            shutil.rmtree(scene.folder / name)
    assert scene.one_try("touch x") == "done"
    assert [name for name, slot in slots.items() if not slot.exists()] == ["unused", "orphaned"]


def test_a_workspace_whose_work_was_saved_before_a_crash_is_used_again(scene):
    scene.start_with(["a", "b"])
    scene.treadle("run", "--once")
    (slot,) = scene.slots()
    (slot / "at-work").write_text(scene.kept()[0].rpartition("/")[2])
    scene.treadle("run")
    assert scene.slots() == [slot] and not (slot / "at-work").exists()
