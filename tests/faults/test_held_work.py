"""Levels, and what a person does with held or landed work."""

import pytest
from support.sample import BRANCH
from support.scenes import task


@pytest.mark.slow
def test_at_level_1_work_waits_and_approve_lands_it_on_the_current_tip(scene):
    scene.start_with(["a", "b"], level=1)
    scene.treadle("run", code=3)
    scene.treadle("run", code=3)
    assert (set(scene.outcomes().values()), scene.landed()) == ({"needs_human:approval"}, [])
    scene.commit({"later": "x"})
    scene.treadle("approve", "b")
    scene.treadle("approve", "a", "--note", "fine")
    assert (scene.landed(), scene.calls()) == (["b", "a"], ["a", "b"])
    assert {"a.txt", "b.txt", "later"} <= scene.files()
    assert scene.show("TODO.md") == "- [x] a\n- [x] b"
    assert (scene.tasks()["a"]["attempts"], scene.ledger_problems()) == (1, [])
    assert "is done" in scene.treadle("approve", "a", code=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "reason"), [("echo true > tests/t.sh", "tests_changed"), ("touch .mcp.json ok", "protected")]
)
def test_held_work_costs_no_further_attempt_and_lands_on_approve(scene, script, reason):
    scene.start_with(task(check="sh tests/t.sh"), script, {"tests/t.sh": "test -e ok"})
    scene.treadle("run", code=3)
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": f"needs_human:{reason}"}
    scene.treadle("approve", "a")
    assert (scene.landed(), scene.calls()) == (["a"], ["a"])
    assert scene.passes_in_a_clone("sh tests/t.sh")


@pytest.mark.slow
@pytest.mark.parametrize(("meanwhile", "reason"), [({"rival": "x"}, "check_failed"), ({"a.txt": "mine"}, "conflict")])
def test_approval_does_not_land_work_that_no_longer_passes(scene, meanwhile, reason):
    scene.start_with(["a"], level=1, check="test ! -e rival || test ! -e a.txt")
    scene.treadle("run", code=3)
    scene.commit(meanwhile)
    scene.treadle("approve", "a", code=3)
    assert (scene.outcomes(), scene.landed()) == ({"a": f"pending:{reason}"}, [])


def test_work_that_failed_cannot_be_approved(scene):
    assert scene.one_try("touch broken") == "failed:check_failed"
    scene.treadle("approve", "a", code=2)
    assert scene.landed() == []


@pytest.mark.slow
def test_reject_skips_the_task_and_its_work_never_returns(scene):
    scene.start_with(["a"], 'touch "$(wc -l < "$NOTES/calls")"', level=1)
    scene.treadle("run", code=3)
    scene.treadle("reject", "a")
    assert scene.outcomes() == {"a": "skipped"}
    scene.treadle("retry", "a")
    scene.treadle("run", code=3)
    scene.treadle("approve", "a")
    assert {"1", "2"} & scene.files() == {"2"}


@pytest.mark.slow
def test_undo_adds_a_revert_and_lists_the_dependents(scene):
    scene.start_with(task() + task("b", after="a") + task("c"))
    scene.treadle("run")
    tip = scene.git("rev-parse", BRANCH)
    assert [row["id"] for row in scene.json("undo", "a")["dependents"]] == ["b"]
    assert scene.git("rev-parse", f"{BRANCH}^") == tip
    assert {"a.txt", "b.txt"} & scene.files() == {"b.txt"}
    assert scene.show("TODO.md") == "- [ ] a\n- [x] b\n  - after: `a`\n- [x] c"
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "skipped", "b": "needs_human:after", "c": "done"}
    assert (len(scene.calls()), scene.ledger_problems()) == (3, [])


def test_undo_refuses_where_later_work_changed_the_same_lines(scene):
    scene.start_with(["a", "b"], 'echo "$TREADLE_TASK" > same')
    scene.treadle("run")
    assert "same" in scene.treadle("undo", "a", code=2).stderr
    assert (scene.outcomes()["a"], scene.show("same")) == ("done", "b")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["--ff-only", "--squash"])
def test_undo_after_a_merge_reverts_that_task_alone(scene, how):
    scene.start_with(["a", "b"])
    scene.treadle("run")
    scene.git("merge", how, BRANCH)
    scene.commit()
    scene.treadle("undo", "a")
    assert {"a.txt", "b.txt"} & scene.files() == {"b.txt"}


@pytest.mark.slow
def test_verify_runs_the_checks_on_the_tasks_own_commit(scene):
    check = f"test -e a.txt && test ! -e b.txt && test ! -e {scene.notes}/rotten"
    scene.start_with(task(check=check) + task("b"))
    scene.treadle("verify", "a", code=2)
    scene.treadle("run")
    assert scene.json("verify", "a")["passed"]
    (scene.notes / "rotten").touch()
    assert not scene.json("verify", "a", code=1)["passed"]


@pytest.fixture
def at_level_3(scene):
    """Task `a` has landed at level 2, and `b` is still to do."""
    scene.start_with(["a", "b"], files={".gitignore": "*.log\n"})
    scene.treadle("run", "--once")
    loop = scene.root / ".treadle/loops/work.md"
    loop.write_text(loop.read_text().replace("---\n", "---\nlevel: 3\n", 1))
    scene.commit()
    return scene


def test_level_3_is_refused_until_work_has_landed_at_a_lower_one(scene):
    scene.start_with(["a"], level=3)
    assert "level: 2" in scene.treadle("run", code=2).stderr
    assert not scene.calls()


def test_level_3_moves_the_base_with_its_checkout(at_level_3):
    scene = at_level_3
    scene.write({".gitignore": "*.log\n*.tmp\n"})
    scene.treadle("run")
    assert scene.landed("main") == ["a", "b"] and (scene.root / "b.txt").exists()
    assert scene.git("status", "--porcelain") == " M .gitignore"


def test_level_3_moves_a_base_that_is_not_checked_out(at_level_3):
    scene = at_level_3
    scene.git("switch", "-qc", "other")
    before = scene.checkout_state()
    scene.treadle("run")
    assert (scene.landed("main"), scene.checkout_state()) == (["a", "b"], before)


@pytest.mark.slow
@pytest.mark.parametrize("ignored", [False, True])
def test_level_3_never_overwrites_a_persons_file(at_level_3, ignored):
    scene = at_level_3
    scene.git("config", "merge.autoStash", "true")
    scene.write({"b.txt": "mine"})
    agent = scene.agent(f"touch b.txt; echo {'b.txt' * ignored} > {scene.root}/.git/info/exclude", "other")
    before = scene.checkout_state()
    assert "stays on treadle/work" in scene.treadle("run", "--agent", agent, code=3).stdout
    assert (scene.landed(), scene.landed("main"), scene.checkout_state()) == (["a", "b"], [], before)
    (scene.root / "b.txt").unlink()
    scene.treadle("run")
    assert scene.landed("main") == ["a", "b"]


def test_level_3_is_earned_in_a_fresh_clone_by_the_bases_history(at_level_3):
    scene = at_level_3
    scene.git("merge", "--no-edit", BRANCH)
    clone = type(scene)(scene.folder, scene.folder / "clone")
    scene.git("clone", "-q", str(scene.root), str(clone.root))
    clone.treadle("run")
    assert clone.landed("main") == ["a", "b"]


@pytest.mark.slow
def test_level_3_does_not_merge_a_persons_commit_that_fails_the_checks(at_level_3):
    scene = at_level_3
    scene.treadle("run")
    scene.git("switch", "-q", BRANCH)
    scene.commit({"broken": "x"})
    scene.git("switch", "-q", "main")
    scene.treadle("run", code=3)
    assert "broken" not in scene.files("main")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "outcome"),
    [
        ("s/v0.9.1/v0.10.0/", "done"),
        ("s/v0.9.1/v0.8.0/", "needs_human:protected"),
        ("s/v0.9.1/main/", "needs_human:protected"),
        ("s/v0.9.1/v0.10.0/; s/example.com/example.org/", "needs_human:protected"),
    ],
)
def test_a_hook_may_be_upgraded_and_nothing_more(sample, edit, outcome):
    config = "repos:\n- repo: https://example.com/lint\n  rev: v0.9.1\n  hooks: [{id: lint}]\n"
    sample.start_with(["Update"], f"sed -i '{edit}' .pre-commit-config.yaml", {".pre-commit-config.yaml": config})
    sample.treadle("run", code=None)
    assert sample.outcomes() == {"update": outcome}
