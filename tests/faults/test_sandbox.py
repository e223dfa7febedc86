"""What the sandbox takes away, and what is said where there is none."""

from pathlib import Path

import pytest
from support.scenes import task

from treadle.process.sandbox import seatbelt


def meddling(scene):
    """Tries each thing that a verdict rests on, and notes those that worked."""
    tries = {
        "checkout": f"touch {scene.root}/meddled",
        "refs": f"git -C {scene.root} branch -f meddled",
        "ledger": f"head -c1 {scene.root}/.git/treadle/ledger.db >/dev/null",
        "index": "touch ../git/meddled",
        "slots": "mkdir -p ../../meddled",
        "home": f"touch {Path.home()}/meddled",
    }
    return "; ".join(f"{command} && echo {name} >> {scene.notes}/worked" for name, command in tries.items())


@pytest.mark.parametrize("who", ["agent", "check", "setup"])
def test_the_sandbox_leaves_only_the_workspace_and_temporary_files(confined, who):
    script = f"{meddling(confined)}; mktemp && echo tmp >> {confined.notes}/worked"
    keys = {} if who == "agent" else {who: script}
    confined.start_with(["a"], f"touch x; {'' if keys else script}", **keys)
    assert f"sandbox on ({confined.kind})" in confined.treadle("run").stdout
    assert (set(confined.note("worked").split()), confined.landed()) == ({"tmp"}, ["a"])


def test_without_the_sandbox_a_change_to_the_checkout_is_reported(scene):
    scene.start_with(["a"], f"touch x; {meddling(scene)}")
    out = scene.treadle("run").stdout
    assert "no sandbox" in out and "your checkout changed during the call: meddled" in out
    assert len(scene.note("worked").split()) == 6 and "meddled" not in scene.files()


def test_a_checkout_that_was_dirty_before_is_not_reported(scene):
    scene.start_with(["a"], files={"edited": "old"})
    scene.write({"edited": "new", "untracked": "x"})
    assert "changed during" not in scene.treadle("run").stdout


def test_a_readers_workspace_is_read_only(confined):
    scene = confined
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


def test_where_no_sandbox_can_run_that_is_said_and_refused_where_required(scene, offered):
    offered()
    scene.start_with(["a"], sandbox="require")
    assert "Landlock cannot run here: blocked" in scene.treadle("run", code=2).stderr
    scene.start_with(["a"], sandbox="auto")
    assert "no sandbox (bubblewrap cannot run here: blocked" in scene.treadle("run").stdout


def test_an_agent_in_the_checkout_can_work_there_but_not_in_the_home_folder(confined):
    confined.start_with(["a"], "mktemp && mkdir new && touch new/x y && git add y; touch ~/meddled; true")
    confined.treadle("run", "--here")
    assert {"new/x", "y"} <= confined.files("main") and not (Path.home() / "meddled").exists()


def test_uncommitted_work_that_an_agent_wipes_is_given_back(scene):
    wipe = f"touch x; cd {scene.root}; git checkout -q .; git clean -qfdx; echo spoilt > both"
    scene.start_with(["a"], wipe, {"edited": "old", "both": "old", ".gitignore": ".env"}, copy=".env")
    mine = {"edited": "mine", "new/draft": "mine", ".env": "A=1"}
    scene.write({**mine, "both": "mine"})
    assert "is back" in scene.treadle("run").stdout
    assert {name: (scene.root / name).read_text() for name in mine} == mine
    assert [path.read_text() for path in scene.root.glob(".git/treadle/attempts/*/uncommitted/both")] == ["mine"]


@pytest.mark.parametrize(
    ("meanwhile", "left"), [("git stash -q", "old"), ("git commit -qam mine", "mine"), ("printf newer > f", "newer")]
)
def test_what_the_user_does_with_it_meanwhile_stands(scene, meanwhile, left):
    scene.start_with(["a"], f"touch x; cd {scene.root}; {meanwhile}", {"f": "old"})
    scene.write({"f": "mine"})
    scene.treadle("run")
    assert (scene.root / "f").read_text() == left


def test_the_profile_for_macos_puts_nearer_rules_last_and_opens_the_folders_above_them():
    _, _, profile, *paths, end = seatbelt.wrapper({Path('/a/b"/c'): "write", Path("/a"): "hidden", Path("/d"): "read"})
    assert (paths, end) == (["-DP0=/a", '-DP1=/a/b"/c', "-DP2=/a", '-DP3=/a/b"'], "--")
    start, hidden, written, *above = profile.split("\n")
    assert hidden.startswith('(deny file-read* file-write* (subpath (param "P0")) (with errno ENOENT))')
    assert written.startswith('(allow file-read* file-write* (subpath (param "P1")))')
    assert above == [f'(allow file-read* (literal (param "P{number}")))' for number in (2, 3)]
    assert "(deny signal)" in start and "keychaind" in start
    assert "keychaind" not in seatbelt.wrapper({Path("/a"): "hidden", Path("/a/Keychains"): "write"})[2]
