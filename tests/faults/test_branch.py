"""Whatever people do to the base or to the loop's branch, nothing is redone, lost or left dirty."""

import shutil

import pytest
from support.sample import BRANCH

DONE = {"a": "done", "b": "done", "c": "done"}


@pytest.fixture
def two_landed(scene):
    """`a` and `b` are on the loop's branch, and `c` is still to do."""
    scene.start_with(list("abc"), 'rm -f rival; echo done >> "$TREADLE_TASK.txt"', check="! ls rival b.txt")
    scene.treadle("run", "--max-tasks", "2", code=4)
    return scene


def by_hand(scene, files):
    scene.git("switch", "-q", BRANCH)
    scene.commit(files)
    scene.git("switch", "-q", "main")


def ahead(scene):
    return scene.git("log", "--reverse", "--format=%s", f"main..{BRANCH}").splitlines()


@pytest.mark.slow
def test_the_base_is_brought_in_with_ticks_redone_and_no_commit_rewritten(two_landed):
    scene, tip = two_landed, two_landed.git("rev-parse", BRANCH)
    scene.commit({"mine": "x", "TODO.md": "- [ ] b\n- [ ] new\n- [ ] a\n- [ ] c\n"})
    scene.treadle("run")
    assert scene.calls() == ["a", "b", "new", "c"]
    assert scene.show("TODO.md") == "- [x] b\n- [x] new\n- [x] a\n- [x] c"
    assert scene.git("merge-base", tip, BRANCH) == tip
    scene.git("merge", "--ff-only", BRANCH)


@pytest.mark.slow
def test_the_base_stays_the_branch_of_the_first_run(two_landed):
    two_landed.git("switch", "-qc", "experiment")
    two_landed.commit({"experiment": "x"})
    two_landed.treadle("run")
    assert "experiment" not in two_landed.files()


@pytest.mark.slow
@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("how", ["merge", "squash", "squash and edit", "cherry-pick"])
def test_a_merged_branch_starts_afresh(two_landed, how, deleted):
    scene = two_landed
    scene.commit({"mine": "x"})
    if how == "cherry-pick":
        scene.git("cherry-pick", f"main..{BRANCH}")
    else:
        scene.git("merge", "--no-edit", *(["--squash"] if "squash" in how else []), BRANCH)
        scene.commit(message="Their work")
    if "edit" in how:
        scene.commit({"a.txt": "better", "b.txt": "better"})
    if deleted:
        scene.git("branch", "-D", BRANCH)
    scene.treadle("run")
    assert (scene.outcomes(), scene.calls(), ahead(scene)) == (DONE, list("abc"), ["c"])


@pytest.mark.slow
def test_a_branch_that_went_on_after_a_squash_keeps_the_later_work(two_landed):
    scene = two_landed
    scene.git("merge", "--squash", f"{BRANCH}^")
    scene.commit(message="Their work")
    scene.treadle("run")
    assert (scene.outcomes(), scene.calls()) == (DONE, list("abc"))
    assert scene.git("diff", "--name-only", f"main...{BRANCH}").split() == ["TODO.md", "b.txt", "c.txt"]


@pytest.mark.slow
def test_the_work_of_a_deleted_branch_reaches_the_inbox_and_can_be_had_back(two_landed):
    scene, commit = two_landed, two_landed.tasks()["b"]["commit"]
    scene.git("branch", "-D", BRANCH)
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "needs_human:discarded", "b": "needs_human:discarded", "c": "done"}
    scene.git("reflog", "expire", "--expire=now", "--all")
    scene.git("gc", "-q", "--prune=now")
    assert scene.git("for-each-ref", "--contains", commit, "refs/treadle")
    scene.treadle("approve", "b")
    scene.treadle("retry", "a")
    scene.treadle("run")
    assert (scene.landed(), scene.calls(), scene.ledger_problems()) == (list("cba"), list("abca"), [])


def test_a_commit_dropped_by_hand_reaches_the_inbox(two_landed):
    two_landed.git("branch", "-f", BRANCH, f"{BRANCH}^")
    two_landed.treadle("run", code=3)
    assert two_landed.outcomes() == {**DONE, "b": "needs_human:discarded"}


@pytest.mark.slow
def test_a_branch_rebased_by_hand_is_followed(two_landed):
    scene = two_landed
    scene.commit({"mine": "x"})
    scene.git("rebase", "-q", "main", BRANCH)
    scene.git("switch", "-q", "main")
    scene.treadle("run")
    assert (scene.outcomes(), ahead(scene)) == (DONE, list("abc"))
    assert scene.tasks()["b"]["commit"] == scene.git("rev-parse", f"{BRANCH}^")


@pytest.mark.slow
def test_a_branch_rebased_and_then_deleted_is_not_taken_for_merged(two_landed):
    scene = two_landed
    scene.treadle("skip", "c")
    scene.commit({"mine": "x"})
    scene.git("rebase", "-q", "main", BRANCH)
    scene.treadle("run")
    scene.git("switch", "-q", "main")
    scene.git("branch", "-D", BRANCH)
    scene.treadle("run", code=3)
    assert scene.outcomes()["a"] == "needs_human:discarded"


@pytest.mark.slow
def test_a_branch_that_is_checked_out_is_left_alone(two_landed):
    scene = two_landed
    scene.git("switch", "-q", BRANCH)
    before = scene.checkout_state()
    assert "git switch" in scene.treadle("run", code=2).stderr
    assert (scene.checkout_state(), scene.git("status", "--porcelain"), scene.calls()) == (before, "", ["a", "b"])
    scene.git("switch", "-q", "--detach")
    scene.treadle("run")
    assert scene.landed() == list("abc")


def test_a_branch_checked_out_during_the_call_costs_no_second_call(scene):
    scene.start_with(["a"], f"touch x; git -C {scene.root} switch -q {BRANCH}")
    scene.treadle("run", code=2)
    assert scene.git("status", "--porcelain") == ""
    scene.git("switch", "-q", "main")
    scene.treadle("run")
    assert (scene.landed(), scene.calls()) == (["a"], ["a"])


@pytest.mark.slow
@pytest.mark.parametrize("base_moves", [{}, {"mine": "x"}, {"a.txt": "mine\n"}], ids=["still", "moved", "conflict"])
def test_a_commit_by_hand_survives(two_landed, base_moves):
    by_hand(two_landed, {"by-hand": "x"})
    if base_moves:
        two_landed.commit(base_moves)
    two_landed.treadle("run")
    assert {"by-hand", "c.txt", *base_moves} <= two_landed.files()


@pytest.mark.slow
def test_an_edit_to_the_task_file_by_hand_is_not_taken_for_a_tick(two_landed):
    scene = two_landed
    scene.git("merge", "-q", BRANCH)
    by_hand(scene, {"TODO.md": "My notes\n\n" + scene.show("TODO.md") + "\n"})
    scene.commit({"mine": "x"})
    scene.treadle("run")
    assert scene.show("TODO.md") == "My notes\n\n- [x] a\n- [x] b\n- [x] c"


def test_a_commit_by_hand_that_conflicts_with_the_base_stops_the_run(two_landed):
    scene = two_landed
    by_hand(scene, {"same": "one"})
    scene.commit({"same": "two"})
    tip = scene.git("rev-parse", BRANCH)
    assert "by hand" in scene.treadle("run", code=2).stderr
    assert (scene.git("rev-parse", BRANCH), scene.outcomes()) == (tip, {**DONE, "c": "pending"})


@pytest.mark.slow
@pytest.mark.parametrize("mine", [{"b.txt": "mine\n"}, {"rival": "x"}], ids=["same line", "fails together"])
def test_work_that_no_longer_fits_the_base_is_done_again_on_it(two_landed, mine):
    scene = two_landed
    scene.commit(mine)
    scene.treadle("run")
    assert (scene.outcomes(), scene.calls()) == (DONE, list("abbc"))
    assert scene.show("b.txt").startswith(mine.get("b.txt", "done"))
    assert (scene.landed(), scene.show("TODO.md", f"{BRANCH}~2")) == (list("abc"), "- [x] a\n- [ ] b\n- [ ] c")
    assert scene.passes_in_a_clone("! ls rival b.txt", scene.git("rev-parse", f"{BRANCH}~2"))


@pytest.mark.slow
def test_work_that_was_left_out_once_is_not_brought_back_by_a_later_conflict(two_landed):
    scene = two_landed
    scene.commit({"rival": "x"})
    scene.treadle("run")
    scene.git("rm", "-q", "rival")
    scene.commit({"c.txt": "mine\n"})
    scene.treadle("run")
    assert (scene.outcomes(), scene.calls()) == (DONE, list("abbcc"))


@pytest.mark.slow
def test_an_undo_of_merged_work_survives_a_conflict_elsewhere(two_landed):
    scene = two_landed
    scene.git("merge", "-q", BRANCH)
    scene.treadle("undo", "a")
    scene.treadle("run")
    scene.commit({"c.txt": "mine\n"})
    scene.treadle("run")
    assert "a.txt" not in scene.files() and scene.show("c.txt") == "mine\ndone"


@pytest.mark.slow
def test_both_commits_of_a_task_that_was_done_twice_survive_a_conflict_elsewhere(two_landed):
    scene = two_landed
    scene.treadle("retry", "a")
    scene.treadle("run")
    scene.commit({"c.txt": "mine\n"})
    scene.treadle("run")
    assert (scene.calls(), scene.show("a.txt")) == (list("abacc"), "done\ndone")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["amend", "drop"])
def test_what_a_person_takes_out_of_the_base_leaves_the_branch_too(scene, how):
    scene.start_with(["a", "b"])
    scene.commit({"mistake": "x", "same": "one"})
    scene.treadle("run", "--once")
    scene.git("reset", "-q", "--hard", "HEAD^")
    if how == "amend":
        scene.commit({"same": "two"})
    scene.treadle("run")
    assert scene.calls() == ["a", "b"]
    assert scene.git("diff", "--name-only", "main", BRANCH).split() == ["TODO.md", "a.txt", "b.txt"]


def test_a_lost_ledger_is_made_again_from_the_branch(two_landed):
    shutil.rmtree(two_landed.root / ".git/treadle")
    two_landed.treadle("run")
    assert (two_landed.outcomes(), two_landed.calls()) == (DONE, list("abc"))
