"""What a person does in git, in the task file and in the inbox stands."""

import shutil

import pytest
from support.sample import BRANCH, wait_for
from support.scenes import says

PAUSE = 'if [ ! -e "$NOTES/paused" ]; then touch "$NOTES/paused"; await resume; fi; '
WORK = 'printf "%s\\n" first-$TREADLE_TASK second-$TREADLE_TASK third-$TREADLE_TASK fourth >> "$TREADLE_TASK.txt"'


def during_call(sample, act):
    run = sample.spawn("run")
    wait_for((sample.notes / "paused").exists)
    act()
    (sample.notes / "resume").touch()
    run.communicate()
    return run.returncode


def edit(sample, old, new, file="TODO.md"):
    sample.write({file: (sample.root / file).read_text().replace(old, new)})


@pytest.mark.slow
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_look_from_another_branch_changes_no_task(sample, after_a_run):
    sample.start_with(["a", "b"])
    sample.treadle(*(["run", "--once"] if after_a_run else ["skip", "a"]))
    sample.git("switch", "-qc", "idea")
    sample.commit({"TODO.md": "- [ ] a\n- [x] b\n- [ ] foreign\n"})
    assert ("foreign" in sample.outcomes()) != after_a_run
    sample.git("switch", "-q", "idea" if after_a_run else "main")
    sample.treadle("run")
    assert sample.calls()[-1:] == ["b"] and "[x] b" in sample.show("TODO.md")


def test_tasks_are_read_in_the_worktree_that_has_the_base(sample):
    sample.start_with(["a"], base="main")
    sample.git("switch", "-qc", "idea")
    sample.git("worktree", "add", "-q", "../main", "main")
    (sample.folder / "main/TODO.md").write_text("- [ ] a\n- [ ] b\n")
    assert list(sample.outcomes()) == ["a", "b"]


@pytest.mark.slow
@pytest.mark.parametrize("staged", [False, True])
def test_an_uncommitted_task_does_not_block_merge(sample, staged):
    sample.start_with(["a"])
    sample.treadle("run")
    sample.write({"TODO.md": "- [ ] a\n- [ ] b\n"})
    if staged:
        sample.git("add", "TODO.md")
    sample.treadle("merge")
    assert (sample.root / "TODO.md").read_text() == "- [x] a\n- [ ] b\n"
    assert (sample.show("TODO.md", "main"), sample.git("status", "--short")) == ("- [x] a", " M TODO.md")


@pytest.mark.slow
def test_nor_does_it_block_the_merge_of_an_undo(sample):
    sample.start_with("- [ ] a\n\n## Later\n\n")
    for command in ("run", "merge", "undo a"):
        sample.treadle(*command.split())
    sample.write({"TODO.md": "- [x] a\n\n## Later\n\n- [ ] b\n"})
    sample.treadle("merge")
    assert (sample.root / "TODO.md").read_text() == "- [ ] a\n\n## Later\n\n- [ ] b\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tick", "message"), [(True, ["-m", "Night"]), (False, ["--no-edit"]), (False, ["-m", "Night"])]
)
def test_a_squash_with_touches_is_final(sample, tick, message):
    sample.start_with(["a", "b", "c"], WORK, tick=tick)
    sample.treadle("run", "--once")
    first = sample.git("rev-parse", BRANCH)
    sample.treadle("run", "--once")
    sample.git("merge", "-q", "--squash", first)
    edit(sample, "fourth", "mended", "a.txt")
    sample.git("commit", "-qa", *message)
    if not tick and "Night" in message:  # nothing but a likeness shows that the work is there, so a person is asked
        sample.treadle("run", code=3)
        assert sample.outcomes()["a"] == "needs_human:taken"
        sample.treadle("approve", "a")
    for news in ("one", "two"):
        sample.treadle("run")
        sample.git("commit", "-q", "--allow-empty", "-m", news)
    assert sample.calls() == ["a", "b", "c"] and "mended" in sample.show("a.txt") and "b.txt" in sample.files()


@pytest.mark.slow
def test_a_box_ticked_by_hand_takes_no_work_off_the_branch(sample):
    sample.start_with(["a"], "touch a.txt; echo more >> app", {"app": "1\n2\n3\n"})
    sample.treadle("run")
    sample.commit({"TODO.md": "- [x] a\n", "app": "one\n2\n3\n"})
    sample.treadle("run")
    assert "a.txt" in sample.files()


TAKING_BACK = {
    "revert": [f"merge -q {BRANCH}", "revert --no-edit HEAD"],
    "revert in other words": [f"merge -q {BRANCH}", "revert -n HEAD", "commit -qm Oops"],
    "revert on the branch": [f"switch -q {BRANCH}", "revert -n HEAD", "commit -qm Oops", "switch -q main"],
    "left out of a squash": [f"merge -q --squash {BRANCH}", "rm -qf a.txt", "commit -q --no-edit"],
    "revert of a merge": [f"merge -q --no-ff --no-edit {BRANCH}", "revert --no-edit -m 1 HEAD"],
    "revert of a squash": [f"merge -q --squash {BRANCH}", "commit -qm Night", "revert --no-edit HEAD"],
    "reset": [f"merge -q {BRANCH}", "run", "reset -q --hard HEAD^", f"branch -f {BRANCH} main"],
    "reset of a squash": [
        f"merge -q --squash {BRANCH}",
        "commit -qm Night",
        "run",
        "reset -q --hard HEAD^",
        f"branch -D {BRANCH}",
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("way", TAKING_BACK)
def test_work_that_is_taken_back_is_not_done_and_can_be_landed_again(sample, way):
    sample.start_with(["a"])
    sample.treadle("run")
    for command in TAKING_BACK[way]:
        sample.treadle("run") if command == "run" else sample.git(*command.split())
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"a": "needs_human:discarded"}
    sample.treadle("approve", "a")
    sample.treadle("run")
    assert sample.calls() == ["a"] and "a.txt" in sample.files()


@pytest.mark.slow
def test_later_changes_and_rebases_take_no_work_back(sample):
    sample.start_with(["a", "b"])
    sample.treadle("run")
    sample.treadle("merge")
    sample.commit({"other": ""})
    sample.git("revert", "--no-edit", "HEAD")
    sample.git("rm", "-q", "a.txt")
    sample.commit({"b.txt": "better"})
    sample.treadle("run")
    sample.git("rebase", "-q", "--force-rebase", "--signoff", "--root")
    sample.treadle("run")
    assert set(sample.outcomes().values()) == {"done"}


@pytest.mark.slow
def test_level_3_does_not_merge_again_what_was_reset_away(sample):
    sample.start_with(["a", "b"])
    sample.treadle("run", "--once")
    edit(sample, "---\nagent", "---\nlevel: 3\nagent", ".treadle/loops/work.md")
    sample.treadle("run")
    sample.git("reset", "-q", "--keep", "HEAD^")
    sample.treadle("run", code=3)
    assert "b.txt" not in sample.files("main") and sample.outcomes() == {"a": "done", "b": "needs_human:discarded"}


def test_work_reset_away_in_the_checkout_is_not_done(sample):
    sample.start_with(["a"])
    sample.treadle("run", "--here")
    sample.git("reset", "-q", "--hard", "HEAD^")
    sample.treadle("run", "--here", code=3)
    assert sample.outcomes() == {"a": "needs_human:discarded"}


@pytest.mark.slow
def test_the_base_stays_put_during_a_rebase(sample):
    sample.start_with(["a"])
    sample.commit({"notes": ""})
    sample.treadle("run")
    sample.git("-c", "sequence.editor=sed -i s/^pick/edit/", "rebase", "-qi", "HEAD^")
    assert "rebase" in sample.treadle("merge", code=2).stderr
    sample.git("rebase", "--continue")
    sample.treadle("merge")


@pytest.mark.slow
@pytest.mark.parametrize("here", [(), ("--here",)])
def test_an_older_ledger_learns_what_landed_and_what_was_undone(sample, here):
    sample.start_with(["a", "b", "c"], tick=False)
    sample.treadle("run", "--once", *here)
    shutil.copytree(sample.root / ".git/treadle", sample.folder / "copy")
    sample.treadle("run", "--once", *here)
    sample.treadle("undo", "a")
    shutil.rmtree(sample.root / ".git/treadle")
    shutil.move(sample.folder / "copy", sample.root / ".git/treadle")
    sample.treadle("run", *here)
    assert sample.calls() == ["a", "b", "c"] and sample.outcomes() == {"a": "skipped", "b": "done", "c": "done"}


@pytest.mark.slow
def test_a_lost_ledger_does_not_redo_a_commands_tasks(sample):
    sample.loop(tasks={"command": "printf 'a\\nb\\n'"}, agent=sample.agent(WORK), check="true")
    sample.commit()
    sample.treadle("run", "--once")
    shutil.rmtree(sample.root / ".git/treadle")
    sample.treadle("run")
    assert sample.calls() == ["a", "b"]


TASKS = "- [ ] Make it\n  - id: `a`\n  - check: `test -s a.txt`\n- [ ] b\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "calls", "landed"),
    [
        ("Make it", "Make it.", "ab", "ab"),
        ("Make it", "Make another", "aab", "ab"),
        ("[ ] Make", "[x] Make", "ab", "b"),
        ("Make it", "~~Make it~~", "ab", "b"),
        (TASKS, "- [ ] b\n", "ab", "b"),
        ("test -s a.txt", "test $(wc -l < a.txt) = 8", "aab", "ab"),
    ],
)
def test_the_contract_at_landing_is_the_one_that_counts(sample, old, new, calls, landed):
    sample.start_with(TASKS, PAUSE + WORK)
    during_call(sample, lambda: edit(sample, old, new))
    assert (sample.calls(), sample.landed()) == (list(calls), list(landed))


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["skip", "reject", "retry"])
def test_a_decision_on_held_work_can_be_taken_back(sample, verb):
    sample.start_with(["a"], level=1)
    sample.treadle("run", code=3)
    sample.treadle(verb, "a")
    sample.treadle("approve", "a")
    sample.treadle("undo", "a")
    sample.treadle("approve", "a")
    sample.treadle("retry", "a")
    sample.treadle("undo", "a")
    assert sample.calls() == ["a"] and sample.landed() == ["a", "a"] and "a.txt" not in sample.files()
    assert not sample.ledger_problems()


def test_work_that_failed_cannot_be_approved_by_skipping_it(sample):
    sample.start_with(["a"], "touch broken", limits={"attempts": 1})
    sample.treadle("run", code=3)
    sample.treadle("skip", "a")
    sample.treadle("approve", "a", code=2)


@pytest.mark.slow
def test_of_two_decisions_one_wins(sample):
    check = f"if [ -e {sample.notes}/slow ]; then touch {sample.notes}/begun; sleep 1; fi"
    sample.start_with(["a"], level=1, check=check)
    sample.treadle("run", code=3)
    (sample.notes / "slow").touch()
    approving = sample.spawn("approve", "a")
    wait_for((sample.notes / "begun").exists)
    sample.treadle("reject", "a", code=2)
    assert approving.wait() == 0 and sample.outcomes() == {"a": "done"}


@pytest.mark.slow
def test_failed_work_is_finished_by_hand(sample):
    sample.start_with(["a"], "touch broken half", limits={"attempts": 1})
    sample.treadle("run", code=3)
    assert "--from finish/work/a" in sample.treadle("open", "a").stdout
    assert "check_failed" in sample.treadle("approve", "a", "--from", "finish/work/a", code=2).stderr
    sample.git("switch", "-q", "finish/work/a")
    sample.git("rm", "-q", "broken")
    sample.commit({"rest": ""})
    sample.treadle("approve", "a", "--from", "HEAD")
    assert sample.files() - sample.files("main") == {"half", "rest"} and sample.show("TODO.md") == "- [x] a"
    sample.treadle("verify", "a")
    sample.treadle("undo", "a")
    assert not sample.ledger_problems()


def test_run_task_works_only_what_is_named(sample):
    sample.start_with("- [ ] a\n- [ ] b\n- [ ] c\n  - after: `b`\n")
    assert "--task b" in sample.treadle("run", "--task", "c", code=2).stderr
    sample.treadle("run", "--task", "c", "--task", "b")
    assert sample.calls() == ["b", "c"]


@pytest.mark.slow
def test_a_later_do_leaves_an_earlier_task_its_agent(sample):
    sample.commit()
    asks = sample.agent(
        f'[ -e "$NOTES/asked" ] && touch first && exit; touch "$NOTES/asked"{says(status="needs_human")}', "one"
    )
    sample.treadle("do", "a", "--check", "true", "--agent", asks, code=3)
    sample.treadle("do", "b", "--check", "true", "--agent", sample.agent('touch "$TREADLE_TASK"', "two"))
    sample.treadle("answer", "a", "Go on")
    sample.treadle("run", "do")
    assert sample.files("treadle/do") == {"first", "b"}


@pytest.mark.slow
def test_a_test_that_is_not_committed_stops_its_task_until_it_is(sample):
    sample.start_with("- [ ] a\n  - check: `sh tests/want.sh`\n")
    sample.write({"tests/want.sh": "test -s a.txt"})
    assert "tests/want.sh" in sample.treadle("run", code=3).stdout and not sample.calls()
    sample.commit()
    sample.treadle("run")


@pytest.mark.slow
def test_approving_by_hand_brings_back_nothing_that_was_squashed_out(sample):
    sample.start_with(
        ["a", "b"], "touch $TREADLE_TASK.txt; [ $TREADLE_TASK = a ] && touch scribbles || touch CODEOWNERS"
    )
    sample.treadle("run", code=3)
    sample.treadle("open", "b")
    sample.git("merge", "-q", "--squash", BRANCH)
    sample.git("rm", "-qf", "scribbles")
    sample.git("commit", "-q", "--no-edit")
    sample.treadle("approve", "b", "--from", "finish/work/b")
    assert sample.files() - sample.files("main") == {"b.txt", "CODEOWNERS"}


def test_a_deleted_task_cannot_be_approved(sample):
    sample.start_with(["a", "b"], level=1)
    sample.treadle("run", code=3)
    sample.commit({"TODO.md": "- [ ] b\n"})
    assert "no longer in TODO.md" in sample.treadle("approve", "a", code=2).stderr


@pytest.mark.slow
def test_work_that_is_reverted_back_and_forth_is_never_paid_for_again(sample):
    sample.start_with(["a"])
    sample.treadle("run")
    sample.treadle("merge")
    for outcome in ("needs_human:discarded", "done", "needs_human:discarded"):
        sample.git("revert", "--no-edit", "HEAD")
        sample.treadle("run", code=None)
        assert (sample.outcomes(), sample.calls()) == ({"a": outcome}, ["a"])
