"""Paid work and people's work survive whatever cuts a run short."""

import errno

import pytest
from support.sample import BRANCH, wait_for

from treadle.git.objects import Objects
from treadle.git.repo import Repo


@pytest.mark.slow
def test_a_person_commits_and_adds_a_task_during_a_run(scene):
    scene.start_with(["a"], 'await go; touch "$TREADLE_TASK"')
    run = scene.spawn("run")
    wait_for(scene.calls)
    scene.commit({"mine": "x", "TODO.md": "- [ ] a\n- [ ] new\n"})
    before = scene.checkout_state()
    (scene.notes / "go").touch()
    assert (run.wait(120), scene.landed(), scene.checkout_state()) == (0, ["a", "new"], before)
    scene.treadle("run")
    assert ("mine" in scene.files(), scene.show("TODO.md")) == (True, "- [x] a\n- [x] new")


def test_a_person_commits_to_the_loops_branch_during_the_checks(scene):
    person = f"git -C {scene.root}"
    commit = f"{person} branch -f {BRANCH} $({person} commit-tree -p {BRANCH} -m Mine main^{{tree}})"
    scene.start_with(["a"], check=f"test -e a.txt && mkdir {scene.notes}/once && {commit}; true")
    scene.treadle("run")
    assert scene.git("log", "--format=%s", BRANCH).split() == ["a", "Mine", "Start"]


@pytest.mark.slow
def test_a_second_runner_says_who_has_the_loop(scene):
    scene.start_with(["a"], "await go; touch x")
    first = scene.spawn("run")
    wait_for(scene.calls)
    assert f"pid {first.pid}" in scene.treadle("run", code=2).stderr
    (scene.notes / "go").touch()
    assert (first.wait(120), scene.calls()) == (0, ["a"])


def test_cleaning_the_checkout_loses_no_history_and_no_budget(scene):
    script = """touch "$TREADLE_TASK"; result '{"status": "pass", "usage": {"cost_usd": 1}}'"""
    scene.start_with(["a", "b"], script, limits={"daily_cost": 1})
    scene.treadle("run", code=4)
    scene.git("clean", "-ffdx")
    assert (scene.json("run", code=4)["stopped"], scene.calls()) == ("daily_cost", ["a"])


def test_where_the_commit_cannot_be_made_the_work_stays_on_a_ref(scene):
    scene.start_with(["a"])
    scene.git("config", "gpg.program", "false")
    scene.git("config", "commit.gpgsign", "true")
    assert "sign" in scene.treadle("run", code=2).stderr
    assert (scene.outcomes(), scene.show("a.txt", *scene.kept())) == ({"a": "pending"}, "done")
    scene.git("config", "commit.gpgsign", "false")
    scene.treadle("run")
    assert (scene.landed(), scene.calls()) == (["a"], ["a"])


def test_where_the_branch_cannot_be_moved_the_task_is_not_done(scene):
    lock = scene.root / f".git/refs/heads/{BRANCH}.lock"
    scene.start_with(["a"], f"touch x; touch -t 209901010000 {lock}")
    assert "the work is kept" in scene.treadle("run", code=2).stderr
    assert (scene.outcomes(), scene.landed()) == ({"a": "pending"}, [])
    lock.unlink()
    scene.treadle("run")
    assert (scene.landed(), scene.calls()) == (["a"], ["a"])


@pytest.mark.slow
@pytest.mark.parametrize(("owner", "method"), [(Objects, "scratch_commit"), (Repo, "set_refs"), (Repo, "commit")])
def test_a_disk_that_fills_after_the_call_loses_nothing(scene, monkeypatch, owner, method):
    scene.start_with(["a"], '[ -e "$NOTES/full" ] || touch paid-for "$NOTES/full"; touch x')
    real = getattr(owner, method)

    def unless_full(*args, **options):
        if (scene.notes / "full").exists():
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(owner, method, unless_full)
        assert "No space left" in scene.treadle("run", code=2).stderr
    assert scene.outcomes()["a"] != "done"
    scene.treadle("run")
    assert "paid-for" in scene.files() and scene.ledger_problems() == []


@pytest.mark.slow
def test_files_of_a_workspace_that_were_cut_off_half_written_need_no_clean_up(scene):
    scene.start_with(["a", "b"], setup="true")
    scene.treadle("run", "--once")
    (slot,) = scene.slots()
    for name in ("git/HEAD", "git/config", "git/index", "git/index.lock", "work/.git/HEAD", "setup.json", "at-work"):
        (slot / name).write_bytes(b"")
    scene.treadle("run")
    assert (scene.landed(), scene.slots()) == (["a", "b"], [slot])


@pytest.mark.slow
def test_what_was_spent_before_a_crash_still_counts(scene):
    script = """touch "$TREADLE_TASK"; result '{"status": "pass", "usage": {"cost_usd": 1}}'
        [ "$TREADLE_TASK" = a ] || { touch "$NOTES/spent"; await never; }"""
    scene.start_with(list("abc"), script, limits={"cost": 2})
    run = scene.spawn("run")
    wait_for((scene.notes / "spent").exists)
    run.kill()
    run.wait()
    status = scene.json("run", code=4)
    assert (status["stopped"], status["cost_usd"], scene.calls()) == ("cost", 2, ["a", "b"])


@pytest.mark.slow
def test_a_crash_during_the_checks_does_not_repeat_the_call(scene):
    scene.start_with(["a"], check=f"test -e a.txt && mkdir {scene.notes}/checking && sleep 600; true")
    run = scene.spawn("run")
    wait_for((scene.notes / "checking").exists)
    run.kill()
    run.wait()
    scene.treadle("run", cwd=scene.root)  # in a process of its own, whose helpers end with it
    assert (scene.landed(), scene.calls()) == (["a"], ["a"])
    wait_for(lambda: not scene.survivors(), 10)
