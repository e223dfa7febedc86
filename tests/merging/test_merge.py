"""`merge` takes exactly what the summary lists, or the part of it that is asked for."""

import pytest
from support.mornings import changed_by_merge, killed, listed
from support.sample import BRANCH
from support.scenes import says, task

APPEND = 'echo done >> "$TREADLE_TASK.txt"'
TASKS = task("a") + task("b", after="a") + task("c") + task("d")


@pytest.fixture
def night(scene):
    scene.start_with(TASKS, APPEND)
    scene.treadle("run")
    return scene


def ticked(scene):
    return {line[6:] for line in scene.show("TODO.md", "main").split("\n") if line.startswith("- [x]")}


def on_the_branch(scene, files):
    scene.git("switch", "-q", BRANCH)
    commit = scene.commit(files, "Mine")
    scene.git("switch", "-q", "main")
    return commit[:10]


def test_everything_goes_in_with_the_commits_that_were_shown(night):
    tip = night.git("rev-parse", BRANCH)
    assert listed(night) == (set("abcd"), {})
    assert changed_by_merge(night) == set("abcd") and night.git("rev-parse", "main") == tip


@pytest.mark.slow
def test_work_that_is_sent_back_waits_with_what_comes_after_it_and_then_goes_in_whole(night):
    night.treadle("redo", "a", "--note", "Twice")
    assert listed(night) == (set("cd"), {"a": "sent_back", "b": "after"})
    assert night.json("summary")["commands"] == ["treadle run", "treadle merge"]
    assert changed_by_merge(night) == ticked(night) == set("cd")
    night.treadle("run")
    row = next(row for row in night.json("summary")["landed"] if row["id"] == "a")
    assert (len(row["commits"]), row["size"]) == (2, {"files": 1, "added": 2, "removed": 0})
    assert night.treadle("show", "a", "--diff").stdout.count("+done") == 2
    assert changed_by_merge(night) == set("ab")
    assert (night.landed("main"), night.calls(), night.ledger_problems()) == (list("cdaba"), list("abcda"), [])


@pytest.mark.slow
def test_only_takes_some_and_leaves_the_rest_landed(night):
    author = night.git("log", "-1", "--format=%an %ad %B", f"{BRANCH}^")
    assert changed_by_merge(night, "--only", "c") == ticked(night) == {"c"}
    assert night.git("log", "-1", "--format=%an %ad %B", "main") == author
    assert (listed(night), night.tasks()["c"]["commit"]) == ((set("abd"), {}), night.git("rev-parse", "main"))
    night.git("merge", "--ff-only", BRANCH)
    night.treadle("run")
    assert (night.landed("main"), night.calls(), ticked(night)) == (list("cabd"), list("abcd"), set("abcd"))


def test_nothing_goes_in_without_what_it_comes_after(night):
    assert "name `a` too" in night.treadle("merge", "--only", "b", "c", code=2).stderr
    assert "b [waits for other work]" in night.treadle("merge", "--except", "a").stdout
    assert night.landed("main") == list("cd")


@pytest.mark.slow
def test_that_holds_through_a_task_with_no_work_of_its_own(scene):
    scene.start_with(task("a") + task("b", after="a") + task("c", after="b"))
    scene.treadle("skip", "b")
    scene.treadle("run")
    assert changed_by_merge(scene, "--only", "c", code=2) == set()


@pytest.mark.slow
def test_a_name_that_has_no_landed_work_is_refused(night):
    assert "no landed work `x`" in night.treadle("merge", "--except", "x", code=2).stderr
    night.treadle("merge", "--only", "work/c")
    assert "no work that waits" in night.treadle("merge", "--only", "c", code=2).stderr


@pytest.mark.parametrize("whose", ["loop", "task"])
@pytest.mark.slow
def test_the_tree_of_a_partial_merge_is_checked(scene, whose):
    needs_a = "test ! -e b.txt -o -e a.txt"
    tasks = task("a") + (task("b", check=needs_a) if whose == "task" else task("b")) + task("c")
    scene.start_with(tasks, check=needs_a if whose == "loop" else "true")
    scene.treadle("run")
    assert "with `b` in main" in scene.treadle("merge", "--except", "a", code=2).stderr
    assert scene.landed("main") == [] and listed(scene) == (set("abc"), {})
    assert changed_by_merge(scene, "--except", "c") == set("ab")


@pytest.mark.slow
def test_a_persons_commit_is_listed_and_can_be_left_out(night):
    mine = on_the_branch(night, {"mine.txt": "x"})
    assert listed(night)[0] == {*"abcd", mine} and "Mine" in night.treadle("summary").stdout
    assert changed_by_merge(night, "--except", mine) == set("abcd")
    assert changed_by_merge(night) == {"mine"}


@pytest.mark.slow
def test_what_a_person_resolved_by_hand_is_listed_and_outlives_a_partial_merge(night):
    night.commit({"c.txt": "mine\n"})
    night.git("switch", "-q", BRANCH)
    night.git("merge", "-q", "--no-commit", "-Xours", "main")
    merge = night.commit({"c.txt": "both\n"}, "Merge main")[:10]
    night.git("switch", "-q", "main")
    assert listed(night) == ({*"abcd", merge}, {})
    assert changed_by_merge(night, "--except", "d") == set("abc") and night.show("c.txt", "main") == "both"


@pytest.mark.slow
def test_tasks_that_a_person_has_squashed_on_the_branch_go_together(night):
    night.git("switch", "-q", BRANCH)
    night.git("reset", "-q", "--soft", "HEAD~2")
    night.commit(message="Both")
    night.git("switch", "-q", "main")
    assert listed(night) == (set("abcd"), {})
    assert changed_by_merge(night, "--except", "c") == set("ab")
    assert changed_by_merge(night) == set("cd")


@pytest.mark.slow
def test_a_revert_on_the_branch_shows_before_any_run_has_read_it(night):
    night.git("switch", "-q", BRANCH)
    night.git("revert", "-n", "-Xtheirs", f"{BRANCH}~3")
    night.commit(message="Oops")
    night.git("switch", "-q", "main")
    assert listed(night) == (set("cd"), {"a": "rejected", "b": "after"})
    assert set(night.outcomes().values()) == {"done"}
    assert changed_by_merge(night) == set("cd")


@pytest.mark.slow
def test_the_undo_of_merged_work_is_listed(night):
    night.treadle("merge")
    night.treadle("undo", "c")
    assert [(row["id"], row["kind"]) for row in night.json("summary")["landed"]] == [("c", "revert")]
    assert changed_by_merge(night) == {"c"} and ticked(night) == set("abd")


@pytest.mark.slow
def test_a_split_task_goes_in_whole_or_not_at_all(scene):
    parts = [{"title": "First"}, {"title": "Last"}]
    split = (
        f'if [ $TREADLE_TASK = big ] && ! grep -q "was split" "$PROMPT"; then {says(split=parts)}; else {APPEND}; fi'
    )
    scene.start_with(["a", "big"], split)
    scene.treadle("run", "--max-calls", "3", code=4)
    assert listed(scene) == ({"a"}, {"big-part-1": "after"})
    scene.treadle("run")
    assert changed_by_merge(scene, "--only", "big") == {"big", "big-part-1"}
    scene.treadle("undo", "big")
    assert changed_by_merge(scene) == {"a", "big", "big-part-1"} and "big-part-1.txt" not in scene.files("main")


@pytest.mark.slow
def test_the_earlier_rounds_of_a_repeating_task_are_merged(scene):
    scene.start_with(["a"], APPEND, repeat=True)
    scene.treadle("run")
    scene.treadle("run")
    assert [row["kind"] for row in scene.json("summary")["landed"] if row["id"] != "a"] == ["commit"]
    assert changed_by_merge(scene) == {"a"} and scene.show("a.txt", "main") == "done\ndone"


@pytest.mark.parametrize(
    ("meanwhile", "offered"),
    [
        ("echo x > mine; git add mine; git commit -qm mine", "git"),
        ("echo x > mine", "git"),
        ("echo '- [ ] e' >> TODO.md", "treadle"),
        ("echo x > c.txt", "treadle"),
        ("git commit -qm mine --allow-empty; echo x > mine; git add mine", "treadle"),
        ("git commit -qm mine --allow-empty; git config merge.ff only", "treadle"),
    ],
)
@pytest.mark.slow
def test_git_merge_is_offered_only_where_it_will_not_stop(night, meanwhile, offered):
    night.git("-c", f"alias.x=!{meanwhile}", "x")
    assert night.json("summary")["commands"][-1].split()[0] == offered
    if offered == "git":
        night.git("merge", "--no-edit", BRANCH)


@pytest.mark.parametrize(("after", "is_merged"), [("commit-tree", False), ("update-index", False), ("--ff-only", True)])
@pytest.mark.slow
def test_a_killed_merge_is_whole_or_nothing_and_keeps_an_edit_of_the_list(night, after, is_merged):
    night.write({"TODO.md": f"{TASKS}\nAsk about the rest.\n"})
    assert killed(night, "merge", "--except", "c", after=after)
    assert night.landed("main") == (list("abd") if is_merged else [])
    night.treadle("run")
    assert night.git("diff", "--numstat", "HEAD") == "2\t0\tTODO.md"
    assert listed(night) == ({"c"} if is_merged else set("abcd"), {})
    night.treadle("merge")
    assert (sorted(night.landed("main")), night.calls()) == (list("abcd"), list("abcd"))


@pytest.mark.slow
def test_a_tick_that_a_killed_merge_left_and_a_person_committed_costs_no_call(night):
    night.write({"TODO.md": f"{TASKS}\nAsk about the rest.\n"})
    assert killed(night, "merge", after="update-index")
    night.commit({"TODO.md": f"{TASKS}\nAsk about the rest.\n".replace("[ ]", "[x]")})
    assert changed_by_merge(night) == set("abcd") and night.git("status", "--short") == ""
    night.treadle("run")
    assert night.calls() == list("abcd")


@pytest.mark.slow
def test_a_refusal_gives_the_reasons_down_to_the_first(night):
    night.commit({"a.txt": "mine"})
    refusal = night.treadle("merge", "--only", "b", code=2).stderr
    assert "b: it cannot go in without `a`" in refusal and "a: main has changed the same lines of a.txt" in refusal
    assert "a [conflict]" in night.treadle("merge", "--only", "c").stdout


@pytest.mark.slow
def test_an_earlier_round_keeps_its_order(scene):
    scene.start_with(task("a") + task("b", after="a"), 'echo done > "$TREADLE_TASK$(ls | wc -l).txt"', repeat=True)
    scene.treadle("run")
    scene.treadle("run")
    scene.commit({"a1.txt": "mine"})
    assert changed_by_merge(scene) == {"a3", "b4"}
