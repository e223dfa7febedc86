"""A conflict with the base is work for the agent, and costs no other task a call."""

import pytest
from support.mornings import changed_by_merge, listed
from support.sample import BRANCH
from support.scenes import says, task

# Task `a` changes the model, and resolves a conflict there if it finds one.
RESOLVING = """
    cat model > "$NOTES/seen"; ls > "$NOTES/files"
    if grep -q '^<<<<<<<' model; then echo both > model
    else echo done > "$TREADLE_TASK.txt"; [ "$TREADLE_TASK" != a ] || echo agent > model; fi
"""
TASKS = task("a") + task("b", after="a") + task("c")


def clashed(scene, tasks=TASKS, script=RESOLVING, **keys):
    scene.start_with(tasks, script, {"model": "old\n"}, **keys)
    scene.treadle("run", code=None)
    scene.commit({"model": "mine\n"})


def test_it_is_named_wherever_it_is_met_and_the_rest_is_merged(scene):
    clashed(scene)
    assert listed(scene) == ({"c"}, {"a": "conflict", "b": "after"})
    for command in ("summary", "status", "merge"):
        assert "a [conflict]\n    main has changed the same lines of model" in scene.treadle(command).stdout
    assert scene.landed("main") == ["c"] and changed_by_merge(scene) == set()
    assert "model" in scene.treadle("merge", "--only", "a", code=2).stderr


def test_the_agent_resolves_it_in_place_and_what_rested_on_it_comes_back_with_no_call(scene):
    clashed(scene)
    scene.treadle("run")
    assert scene.calls() == list("abca") and "conflict with them in `model`" in scene.prompts()[-1]
    assert {"mine", "agent"} < set(scene.note("seen").split()) and "a.txt" in scene.note("files")
    assert (scene.landed(), scene.show("model"), scene.ledger_problems()) == (list("cab"), "both", [])
    assert changed_by_merge(scene) == set("abc") and scene.show("TODO.md", "main").count("[x]") == 3


@pytest.mark.slow
def test_work_that_no_longer_passes_on_the_resolution_goes_to_the_agent_with_its_files(scene):
    mend = '; [ $TREADLE_TASK != b ] || { ls b.txt > "$NOTES/had"; cp model b.txt; }'
    clashed(scene, task("a") + task("b", after="a", check="grep -qf model b.txt"), RESOLVING.rstrip() + mend)
    scene.treadle("run")
    assert (scene.calls(), scene.show("b.txt")) == (list("abab"), "both") and "b.txt" in scene.note("files")


@pytest.mark.slow
def test_what_rests_on_it_waits_while_the_agent_cannot_resolve_it(scene):
    clashed(scene, script=f"grep -q '^<<<' model && exit; {RESOLVING}", limits={"attempts": 1})
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "failed:unfit", "b": "pending:after", "c": "done"}
    assert listed(scene) == ({"c"}, {"a": "conflict", "b": "after"})
    scene.treadle("skip", "a")
    scene.treadle("run")
    assert (scene.landed(), scene.calls()) == (list("cb"), list("abca"))


@pytest.mark.slow
def test_a_command_that_only_makes_its_edit_again_gets_through(scene):
    clashed(scene, task("a"), "echo agent >> model")
    scene.treadle("run")
    assert scene.show("model") == "mine\nagent"


@pytest.mark.slow
def test_a_file_that_the_base_has_deleted_does_not_come_back_by_itself(scene):
    scene.start_with(["a"], "touch a.txt; [ ! -e model ] || echo agent > model", {"model": "old\n"})
    scene.treadle("run")
    scene.git("rm", "-q", "model")
    scene.commit()
    scene.treadle("run")
    assert scene.files() - scene.files("main") == {"a.txt"} and "+agent" in scene.prompts()[-1]


@pytest.mark.slow
def test_a_reworked_task_comes_back_with_all_its_commits(scene):
    scene.start_with(
        ["a"], f"if [ -e a.txt -a ! -e rework.txt ]; then touch rework.txt; else {RESOLVING} fi", {"model": ""}
    )
    scene.treadle("run")
    scene.treadle("redo", "a", "--note", "More")
    scene.treadle("run")
    scene.commit({"model": "mine\n"})
    scene.treadle("run")
    assert changed_by_merge(scene) == {"a", "rework"} and scene.show("model", "main") == "both"


@pytest.mark.slow
def test_a_split_task_waits_for_its_part(scene):
    parts = says(split=[{"title": "First"}, {"title": "Last"}])
    script = f'if [ $TREADLE_TASK = big ] && ! grep -q "was split" "$PROMPT"; then {parts}; exit; fi'
    clashed(scene, task("big"), script + RESOLVING.replace("!= a", "!= big-part-1"))
    assert listed(scene) == (set(), {"big-part-1": "conflict", "big": "after"})
    scene.treadle("run")
    assert (scene.landed(), scene.calls()) == (["big-part-1", "big"], ["big", "big-part-1"] * 2)


@pytest.mark.slow
def test_approve_names_the_work_that_it_sets_aside_and_lands_nothing_without_it(scene):
    clashed(scene, script=f"[ $TREADLE_TASK = a ] || {{ mkdir -p .claude; touch .claude/$TREADLE_TASK; }}; {RESOLVING}")
    assert "set aside: a: main has changed the same lines of model" in scene.treadle("approve", "c").stderr
    assert "comes after `a`" in scene.treadle("approve", "b", code=2).stderr
    scene.treadle("run", code=3)
    scene.treadle("approve", "b")
    assert (scene.landed(), scene.calls()) == (list("cab"), list("abca"))


@pytest.mark.slow
def test_a_merge_whose_checks_fail_changes_nothing_and_the_summary_then_says_why(scene):
    scene.start_with(TASKS, 'rm -f rival; touch "$TREADLE_TASK.txt"', check="! ls rival a.txt")
    scene.treadle("run")
    scene.commit({"rival": "x"})
    assert "with `a` in main" in scene.treadle("merge", code=2).stderr and scene.landed("main") == []
    assert listed(scene) == ({"c"}, {"a": "conflict", "b": "after"})
    assert changed_by_merge(scene) == {"c"}
    scene.treadle("run")
    assert changed_by_merge(scene) == set("ab") and scene.calls() == list("abca")


@pytest.mark.parametrize(("mine", "most"), [({"t0.txt": "mine\n"}, 6), ({"rival": "x"}, 14)])
@pytest.mark.slow
def test_one_misfit_in_a_long_chain_costs_a_few_runs_of_the_suite(scene, mine, most):
    names, runs = [f"t{number}" for number in range(24)], scene.notes / "runs"
    script, check = 'rm -f rival; echo done > "$TREADLE_TASK.txt"', f"echo >> {runs}; ! ls rival t0.txt"
    scene.start_with(names, script, check=check, ordered=True)
    scene.treadle("run")
    scene.commit(mine)
    runs.unlink()
    scene.treadle("run")
    assert (scene.landed(), len(scene.calls())) == (names, 25) and len(runs.read_text()) <= most


@pytest.mark.slow
def test_level_3_merges_what_was_resolved(scene):
    clashed(scene)
    loop = scene.root / ".treadle/loops/work.md"
    loop.write_text(loop.read_text().replace("---\n", "---\nlevel: 3\n", 1))
    scene.commit()
    scene.treadle("run")
    assert scene.landed("main") == list("cab") and scene.git("rev-parse", BRANCH) == scene.git("rev-parse", "main")


@pytest.mark.slow
def test_a_known_failure_is_still_withheld_once_the_rest_is_merged(scene):
    scene.start_with(["a", "b"], check="! ls rival a.txt")
    scene.treadle("run")
    scene.commit({"rival": "x"})
    scene.treadle("merge", code=2)
    assert changed_by_merge(scene) == {"b"} and listed(scene) == (set(), {"a": "conflict"})


@pytest.mark.slow
def test_work_whose_list_has_been_replaced_is_still_resolved(scene):
    clashed(scene)
    scene.commit({"TODO.md": task("d")})
    assert listed(scene) == ({"c"}, {"a": "conflict", "b": "after"})
    scene.treadle("run")
    assert changed_by_merge(scene) == set("abcd") and scene.calls() == list("abcda")


@pytest.mark.slow
def test_two_tasks_never_wait_for_each_other(scene):
    script = """case $TREADLE_TASK in
        a) if [ -e a.txt ]; then printf 'one\\nb\\na\\n' > model; fi; touch a.txt;;
        b) printf 'one\\nb\\nthree\\n' > model; touch b.txt;; esac"""
    scene.start_with(task("a") + task("b", after="a"), script, {"model": "one\ntwo\nthree\n"})
    scene.treadle("run")
    scene.treadle("redo", "a", "--note", "More")
    scene.treadle("run")
    scene.commit({"model": "mine\ntwo\nthree\n"})
    scene.treadle("run")
    assert changed_by_merge(scene) == set("ab")


@pytest.mark.slow
def test_a_persons_commit_goes_aside_with_the_work_that_it_builds_on(scene):
    scene.start_with(["a", "b"])
    scene.treadle("run")
    scene.git("switch", "-q", BRANCH)
    scene.commit({"a.txt": "polished\n"})
    scene.git("switch", "-q", "main")
    scene.treadle("redo", "a", "--note", "More")
    scene.treadle("skip", "a")
    assert "your commit" in scene.treadle("run").stdout and scene.landed() == ["b"]
    scene.treadle("approve", "a")
    assert scene.show("a.txt") == "polished"


@pytest.mark.slow
def test_a_revert_that_a_person_has_resolved_by_hand_stops_nothing(scene):
    scene.start_with(list("abc"), 'echo "$TREADLE_TASK" >> log; touch "$TREADLE_TASK.txt"')
    scene.treadle("run", "--max-tasks", "2", code=4)
    scene.git("switch", "-q", BRANCH)
    scene.git("rm", "-q", "a.txt")
    scene.commit({"log": "b\n"}, f"Revert a\n\nThis reverts commit {scene.git('rev-parse', 'HEAD^')}.")
    scene.git("switch", "-q", "main")
    scene.treadle("run", code=3)
    assert changed_by_merge(scene) == set("bc") and scene.show("log", "main") == "b\nc"


@pytest.mark.slow
def test_a_split_task_that_is_undone_while_its_part_is_set_aside_comes_back_whole(scene):
    parts = says(split=[{"title": "First"}, {"title": "Last"}])
    script = f"if [ $TREADLE_TASK = big ] && [ ! -e big-part-1.txt ]; then {parts}; exit; fi"
    clashed(scene, task("big"), script + RESOLVING.replace("!= a", "!= big-part-1"))
    scene.treadle("undo", "big")
    scene.treadle("run")
    scene.treadle("approve", "big", code=3)
    scene.treadle("run")
    assert changed_by_merge(scene) == {"big", "big-part-1"} and scene.show("model", "main") == "both"
