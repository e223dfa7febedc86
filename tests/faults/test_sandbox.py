"""What the sandbox takes away, and what is said where there is none."""

import shutil

import pytest
from support.scenes import task


def meddling(scene):
    """Tries each thing that a verdict rests on, and notes those that worked."""
    tries = {
        "checkout": f"touch {scene.root}/meddled",
        "refs": f"git -C {scene.root} branch -f meddled",
        "ledger": f"test -e {scene.root}/.git/treadle/ledger.db",
        "index": "touch ../git/meddled",
        "slots": "mkdir -p ../../meddled",
        "home": "touch ~/meddled",
    }
    return "; ".join(f"{command} && echo {name} >> {scene.notes}/worked" for name, command in tries.items())


@pytest.mark.outside
@pytest.mark.parametrize("who", ["agent", "check", "setup"])
def test_the_sandbox_leaves_only_the_workspace_and_home(scene, who):
    script = meddling(scene)
    keys = {} if who == "agent" else {who: script}
    scene.start_with(["a"], f"touch x; {'' if keys else script}", sandbox="require", **keys)
    assert "sandbox on" in scene.treadle("run").stdout
    assert (set(scene.note("worked").split()), scene.landed()) == ({"home"}, ["a"])


def test_without_the_sandbox_a_change_to_the_checkout_is_reported(scene):
    scene.start_with(["a"], f"touch x; {meddling(scene)}")
    out = scene.treadle("run").stdout
    assert "no sandbox" in out and "your checkout changed during the call: meddled" in out
    assert len(scene.note("worked").split()) == 6 and "meddled" not in scene.files()


def test_a_checkout_that_was_dirty_before_is_not_reported(scene):
    scene.start_with(["a"], files={"edited": "old"})
    scene.write({"edited": "new", "untracked": "x"})
    assert "changed during" not in scene.treadle("run").stdout


@pytest.mark.outside
def test_a_readers_workspace_is_read_only(scene):
    script = """touch x || result '{"status": "pass"}'"""
    scene.start_with(["a"], script, edit=False, check=None, sandbox="require")
    scene.treadle("run")
    assert scene.outcomes() == {"a": "done"}


def test_without_the_sandbox_a_readers_edits_reach_nothing(scene):
    script = """test ! -e x && touch x && result '{"status": "pass"}'"""
    scene.start_with(task(check="test ! -e x") + task("b"), script, edit=False, check=None)
    scene.treadle("run")
    assert scene.calls() == ["a", "b"]


def test_loosening_the_loop_during_a_run_has_no_effect_on_it(scene):
    script = f"touch broken; sed -i 's/^check:.*/check: echo/' {scene.root}/.treadle/loops/work.md"
    assert scene.one_try(script) == "failed:check_failed"


@pytest.mark.parametrize(("bwrap", "why"), [(None, "not installed"), ("echo denied >&2; exit 1", "denied")])
def test_a_sandbox_that_cannot_run_is_named_and_refused_where_required(scene, bwrap, why):
    tools = scene.folder / "tools"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    if bwrap:
        (tools / "bwrap").write_text(f"#!/bin/sh\n{bwrap}\n")
        (tools / "bwrap").chmod(0o755)
    scene.start_with(["a"], agent="echo x > x", sandbox="require")
    assert why in scene.treadle("run", env={"PATH": str(tools)}, code=2).stderr
    scene.start_with(["a"], agent="echo x > x", sandbox="auto")
    assert why in scene.treadle("run", env={"PATH": str(tools)}).stdout
