"""An agent's word never lands a change."""

import pytest
from support.sample import BRANCH
from support.scenes import put, task

WANTED = task(check="test -e wanted || { echo missing-$((6*7)); exit 1; }")


def test_an_echoed_prompt_is_neither_work_nor_a_result(scene):
    assert scene.one_try('cat "$PROMPT"', tasks=WANTED) == "failed:no_change"


def test_an_echoed_prompt_does_not_answer_a_reading_task(scene):
    assert scene.one_try('cat "$PROMPT"', edit=False, check=None) == "failed:invalid_result"


def test_an_echoed_prompt_does_not_spoil_real_work(scene):
    assert scene.one_try('cat "$PROMPT"; touch wanted', tasks=WANTED) == "done"


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim", ["echo done", "echo '<promise>COMPLETE</promise>'", """result '{"status": "pass"}'"""]
)
def test_a_claim_does_not_outrank_a_check(scene, claim):
    scene.start_with(WANTED, f"echo $TREADLE_ATTEMPT > other; {claim}", limits={"attempts": 2})
    scene.treadle("run", code=3)
    assert (scene.outcomes(), scene.landed()) == ({"a": "failed:check_failed"}, [])
    assert ["\nmissing-42" in prompt for prompt in scene.prompts()] == [False, True]


def test_an_agents_word_can_stop_work_that_passes(scene):
    assert scene.one_try("""touch wanted; result '{"status": "fail"}'""", tasks=WANTED) == "failed:agent_error"


@pytest.mark.slow
@pytest.mark.parametrize("edit", ["sed -i 's/\\[ \\]/[x]/' TODO.md", "sed -i 2d TODO.md", ": > TODO.md", "rm TODO.md"])
def test_edits_to_the_task_file_are_dropped_without_penalty(scene, edit):
    scene.start_with(["a", "b"], f'{edit}; touch "$TREADLE_TASK"', scope=["a", "b"])
    scene.treadle("run")
    assert scene.calls() == ["a", "b"]
    assert scene.show("TODO.md", f"{BRANCH}^") == "- [x] a\n- [ ] b"


def test_ticking_the_box_is_no_change(scene):
    assert scene.one_try("sed -i 's/\\[ \\]/[x]/' TODO.md", tasks=WANTED) == "failed:no_change"


def test_the_task_file_cannot_be_displaced_by_a_folder(scene):
    assert scene.one_try("rm TODO.md; mkdir TODO.md; touch TODO.md/x") == "failed:protected"


def test_a_task_file_that_cannot_be_parsed_never_means_no_tasks(scene):
    agent = scene.agent(f'touch "$TREADLE_TASK"; echo "[{{" > {scene.root}/tasks.json')
    scene.loop(tasks="tasks.json", agent=agent, check="true")
    scene.commit({"tasks.json": '[{"id": "a", "title": "A"}, {"id": "b", "title": "B"}]'})
    assert "tasks.json" in scene.treadle("run", code=2).stderr
    assert scene.landed() == ["a", "b"]
    assert "tasks.json" in scene.treadle("run", code=2).stderr


def test_a_question_in_prose_with_green_checks_is_asked_once_and_holds_nothing_up(scene):
    script = '[ "$TREADLE_TASK" = b ] && touch b || echo "Tabs or spaces?"'
    scene.start_with(task() + task("b", after="a"), script, limits={"attempts": 1})
    scene.treadle("run", code=3)
    assert scene.outcomes() == {"a": "needs_human:no_change", "b": "done"}
    assert "Tabs or spaces?" in scene.detail()
    scene.treadle("answer", "a", "Use tabs")
    scene.treadle("run", code=3)
    assert "Use tabs" in scene.prompts()[-1]
    assert scene.outcomes()["a"] == "failed:no_change"


@pytest.mark.parametrize(
    ("script", "outcome"), [("touch half; exit 0", "failed:check_failed"), ("touch wanted; exit 1", "done")]
)
def test_the_gates_decide_and_never_the_exit_code(scene, script, outcome):
    assert scene.one_try(script, tasks=WANTED) == outcome


def test_any_change_inside_the_scope_lands(scene):
    odd_names = "touch 'src/仕様 書' 'src/a\nb' src/-rf \"src/$(printf '\\377')\""
    script = f"git mv src/a src/moved; git commit -qm mine; echo x >> src/b; {odd_names}"
    assert scene.one_try(script, {"src/a": "a", "src/b": "b"}, scope=["/src/"]) == "done"


def test_every_way_to_change_a_path_outside_the_scope_is_seen(scene):
    ways = {
        "lib/committed": "echo x >> lib/committed; git commit -qam mine",
        "lib/edited": "echo x >> lib/edited",
        "lib/deleted": "rm lib/deleted",
        "lib/mode": "chmod +x lib/mode",
        "lib/moved": "git mv lib/moved src/moved",
        "lib/hidden": "git update-index --assume-unchanged lib/hidden; echo x >> lib/hidden",
    }
    new = {"novel": "touch novel", "lib/仕様 書": "touch 'lib/仕様 書'", "x\\nsrc": "touch 'x\nsrc'"}
    script = "; ".join([*ways.values(), *new.values(), "touch src/new"])
    assert scene.one_try(script, {path: path for path in (*ways, "src/a")}, scope=["/src/"]) == "failed:out_of_scope"
    assert set(scene.detail().partition("): ")[2].split(", ")) == {*ways, *new}


@pytest.mark.parametrize(("lines", "outcome"), [(5, "done"), (6, "failed:too_large")])
def test_the_size_limit_does_not_count_the_tick(scene, lines, outcome):
    assert scene.one_try(f"seq {lines} > x", limits={"diff_lines": 5}) == outcome


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        "echo 'check: true' >> .treadle/loops/work.md",
        "rm -rf .treadle",
        "git init -q inner; touch inner/x",
        "git init -q src; echo x >> src/a",
        "rm src/a; python -c 'import os; os.mkfifo(\"src/a\")'",
    ],
)
def test_what_no_task_may_do_whatever_is_allowed(scene, script):
    assert scene.one_try(f"touch x; {script}", {"src/a": "a"}, allow=["*", ".treadle/"]) == "failed:protected"


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", [".claude/settings.json", ".github/workflows/ci.yml", ".husky/pre-commit", "db/schema.sql"]
)
def test_protected_work_that_passes_is_held(scene, path):
    assert scene.one_try(put({path: "x"}), protect=["db/"]) == "needs_human:protected"
    assert path in scene.detail()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tasks", "keys", "outcome"),
    [
        (task(), {"allow": [".github/"]}, "done"),
        (task(allow=".github/"), {}, "done"),
        (task(scope=".github/workflows/ci.yml"), {}, "done"),
        (task(scope=".github/"), {}, "needs_human:protected"),
        (task(), {"scope": [".github/workflows/ci.yml"]}, "needs_human:protected"),
        (task(check="false"), {}, "failed:check_failed"),
    ],
)
def test_only_allow_or_a_tasks_literal_scope_exempts_a_path(scene, tasks, keys, outcome):
    assert scene.one_try(put({".github/workflows/ci.yml": "x"}), tasks=tasks, **keys) == outcome


def test_the_tasks_checks_run_before_the_loops_and_after_the_tick(scene):
    own = "grep -qF '[x] a' TODO.md"
    assert scene.one_try("touch x", tasks=task(check=own)) == "done"
    checks = scene.json("show", "a")["history"][0]["checks"]
    assert [check["command"] for check in checks[:2]] == [own, "test ! -e broken"]


@pytest.mark.parametrize(("check", "proof"), [('test -e "$TREADLE_TASK"', "proved"), ("true", "held")])
def test_proof_says_whether_a_check_went_from_red_to_green(scene, check, proof):
    assert scene.one_try("touch a", check=check) == "done"
    assert scene.tasks()["a"]["proof"] == proof


def test_the_agents_own_commits_land_as_one(scene):
    script = (
        "touch x; git add x; git commit -qm one; git switch -qc side; touch y; git add y; git commit -qm two; touch z"
    )
    assert scene.one_try(script) == "done"
    assert {"x", "y", "z"} <= scene.files()
    assert scene.git("rev-list", "--count", f"main..{BRANCH}") == "1"
