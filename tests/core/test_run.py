"""A checklist goes in, and verified commits come out."""

import json

import pytest
from support.sample import BRANCH, wait_for


def test_each_task_lands_as_one_commit_and_the_checkout_is_untouched(sample):
    start = sample.start_with(["one", "two", "三つ目"])
    sample.write({"scratch.txt": "mine"})
    before = sample.checkout_state()

    out = sample.treadle("run").stdout

    assert sample.landed() == ["one", "two", "三つ目"]
    assert sample.git("rev-list", "--count", f"{start}..{BRANCH}") == "3"
    assert sample.show("TODO.md", f"{BRANCH}~2") == "- [x] one\n- [ ] two\n- [ ] 三つ目"
    assert sample.checkout_state() == before
    assert "Landed 3 commits on treadle/work" in out
    assert "git merge treadle/work" in out
    assert "\x1b" not in out
    status = sample.json("status")
    assert (status["counts"]["done"], status["calls"], status["cost_usd"], status["stopped"]) == (3, 3, None, "done")
    assert sample.tasks()["one"] == {
        "id": "one",
        "title": "one",
        "state": "done",
        "reason": None,
        "attempts": 1,
        "proof": "held",
        "commit": sample.git("rev-parse", f"{BRANCH}~2"),
    }
    assert sample.ledger_problems() == []


def test_running_again_does_nothing(sample):
    sample.start_with(["one"])
    sample.treadle("run")
    tip = sample.git("rev-parse", BRANCH)
    sample.treadle("run")
    assert (sample.calls(), sample.git("rev-parse", BRANCH)) == (["one"], tip)


@pytest.mark.slow
def test_order_is_dependencies_then_priority_then_as_written(sample):
    sample.start_with("""
        - [ ] a
        - [ ] b
          - priority: `1`
          - after: `d`
        - [x] ticked
        - [ ] c
          - priority: `2`
        - [ ] d
          - priority: `3`
        - [ ] e
        """)
    assert [task["id"] for task in sample.json("run", "--dry-run")["order"]] == ["c", "d", "b", "a", "e"]
    sample.treadle("run")
    assert sample.calls() == ["c", "d", "b", "a", "e"]


@pytest.mark.slow
def test_a_retry_has_the_tree_the_failure_and_the_lesson(sample):
    script = """
        if [ "$TREADLE_ATTEMPT" = 1 ]; then
          echo half > first.txt; result '{"status": "pass", "summary": "the second file is hard"}'
        else
          cp first.txt second.txt
        fi"""
    sample.start_with("- [ ] both\n  - check: `test -e second.txt || { echo no-second-$((6*7)); exit 3; }`\n", script)
    sample.treadle("run")

    first, second = sample.prompts()
    assert "no-second-42" in second and "the second file is hard" in second and "no-second-42" not in first
    assert sample.show("second.txt") == "half"
    task = sample.json("show", "both")
    assert (task["attempts"], task["proof"]) == (2, "proved")
    check = task["history"][0]["checks"][0]
    assert (check["exit_code"], check["output"]) == (3, "no-second-42")
    assert sample.treadle("show", "both", "--prompt", "--attempt", "1").stdout == first
    diff = sample.treadle("show", "both", "--diff", "--attempt", "1").stdout
    assert "first.txt" in diff and "second.txt" not in diff
    assert "no-second-42" in sample.treadle("show", "both").stdout


@pytest.mark.slow
def test_a_stuck_task_holds_up_only_those_after_it(sample):
    script = 'echo "$TREADLE_ATTEMPT" > "$TREADLE_TASK.txt"; [ "$TREADLE_TASK" != bad ] || touch broken'
    sample.start_with("- [ ] bad\n- [ ] later\n  - after: `bad`\n- [ ] free\n", script)

    out = sample.treadle("run", code=3).stdout

    assert sample.outcomes() == {"bad": "failed:check_failed", "later": "pending", "free": "done"}
    assert sample.calls() == ["bad", "bad", "bad", "free"]
    assert "holds up 1 task" in out and "treadle inbox" in out
    sample.treadle("skip", "bad")
    sample.treadle("run")
    assert sample.landed() == ["free", "later"]


def test_task_text_is_never_a_template_or_a_command(sample):
    title = "{{ 7 * 7 }} $(touch pwned) `touch pwned` {% raw"
    sample.start_with([title], "echo x > x.txt", instructions="Mind {{ task.title }}!")
    sample.treadle("run")
    assert f"Mind {title}!" in sample.prompts()[0]
    assert "pwned" not in sample.files() and not (sample.root / "pwned").exists()
    assert sample.git("log", "-1", "--format=%s", BRANCH) == title


def test_json_tasks_keep_their_progress_and_are_ticked(sample):
    tasks = [
        {"id": "old", "target": "Done before", "status": "done"},
        {"id": "new", "target": "Tried before", "attempts": 1, "last_error": "it broke", "colour": "teal"},
    ]
    sample.loop(tasks="tasks.json", agent=sample.agent("echo x > x"), check="true", instructions="{{ task.colour }}")
    sample.commit({"tasks.json": json.dumps({"tasks": tasks}, indent=2)})
    sample.treadle("run")
    assert "it broke" in sample.prompts()[0] and "teal" in sample.prompts()[0]
    assert [task["status"] for task in json.loads(sample.show("tasks.json"))["tasks"]] == ["done", "done"]
    assert sample.tasks()["new"]["attempts"] == 2


def test_once_does_one_task_with_its_retries(sample):
    sample.start_with(
        ["one", "two"], 'echo x > x; if [ "$TREADLE_ATTEMPT" = 1 ]; then touch broken; else rm broken; fi'
    )
    assert sample.json("run", "--once")["stopped"] == "once"
    assert sample.calls() == ["one", "one"]


def test_dry_run_changes_nothing(sample):
    sample.start_with(["one"])
    out = sample.treadle("run", "--dry-run").stdout
    assert "# Task one" in out
    assert not (sample.root / ".git/treadle").exists() and not sample.calls() and not sample.landed()


@pytest.mark.slow
def test_a_task_waits_for_its_condition(sample):
    sample.start_with(["one"])
    sample.treadle("add", "Later on", "--when", f"test -e {sample.notes}/go", "--after", "one")
    assert sample.json("run")["stopped"] == "waiting"
    (sample.notes / "go").touch()
    sample.treadle("run")
    assert sample.landed() == ["one", "later-on"]


@pytest.mark.slow
def test_ticking_by_hand_finishes_a_task_until_the_tick_is_taken_out(sample):
    sample.start_with(["one", "two"])
    sample.treadle("tasks")
    sample.write({"TODO.md": "- [x] one\n- [ ] two\n"})
    sample.treadle("run")
    assert sample.calls() == ["two"]
    assert sample.show("TODO.md") == "- [ ] one\n- [ ] two"  # a modified file is not ticked
    sample.write({"TODO.md": "- [ ] one\n- [ ] two\n"})
    assert sample.outcomes() == {"one": "pending", "two": "done"}
    sample.treadle("retry", "one", "--note", "really do it")
    sample.treadle("run")
    assert "really do it" in sample.prompts()[1]


def test_an_untracked_task_file_is_readable_and_never_committed(sample):
    sample.loop(tasks="TODO.md", agent=sample.agent("cp TODO.md copy.txt"), check="true")
    sample.commit()
    sample.write({"TODO.md": "- [ ] one\n"})
    sample.treadle("run")
    assert "TODO.md" not in sample.files() and sample.show("copy.txt") == "- [ ] one"


def test_a_reading_loop_records_answers_and_makes_no_branch(sample):
    script = """
        case "$TREADLE_TASK$TREADLE_ATTEMPT" in
          clean*) echo 'Looks fine. {"status": "pass"}' ;;
          dirty*) result '{"status": "fail", "findings": [{"file": "TODO.md", "line": 1, "message": "smelly"}]}' ;;
          shy1) echo no result ;;
          *) result '{"status": "pass"}' ;;
        esac"""
    sample.start_with(["clean", "dirty", "shy"], script, edit=False, check=None)
    sample.treadle("run")
    assert [(t["state"], t["attempts"], t["proof"]) for t in sample.tasks().values()] == [
        ("done", attempts, "judged") for attempts in (1, 1, 2)
    ]
    assert "smelly" in sample.treadle("show", "dirty").stdout
    assert sample.git("branch", "--list", "treadle/*") == ""


@pytest.mark.slow
def test_stop_ends_the_run_after_the_current_attempt(sample):
    sample.start_with(["one", "two"], 'await go; echo x > "$TREADLE_TASK"')
    run = sample.spawn("run")
    wait_for(sample.calls)
    assert sample.json("status")["running"]
    sample.treadle("stop")
    (sample.notes / "go").touch()
    assert run.wait(60) == 4
    assert (sample.landed(), sample.json("status")["stopped"]) == (["one"], "requested")
    assert "Nothing is running" in sample.treadle("stop").stdout
    sample.treadle("run")
    assert sample.landed() == ["one", "two"]


@pytest.mark.slow
def test_stop_now_keeps_the_work_and_uses_no_attempt(sample):
    sample.start_with(["one"], '[ -e half ] || { touch half "$NOTES/begun"; await never; }; touch whole')
    run = sample.spawn("run")
    wait_for((sample.notes / "begun").exists)
    sample.treadle("stop", "--now")
    assert run.wait(60) == 4
    sample.treadle("run")
    assert {"half", "whole"} <= sample.files() and sample.tasks()["one"]["attempts"] == 1


@pytest.mark.slow
def test_do_needs_no_file(sample):
    sample.commit({"README": "x"})
    sample.treadle("do", "Make a file", "--check", "test -e made", "--agent", sample.agent("touch made"))
    assert sample.landed("treadle/do") == ["make-a-file"]
    sample.treadle("do", "Fail", "--check", "test -e never", "--agent", "true", "--max-attempts", "1", code=3)
    assert sample.outcomes() == {"make-a-file": "done", "fail": "failed:no_change"}
    assert sample.git("status", "--porcelain") == ""


def test_the_log_tells_what_happened(sample):
    sample.start_with(["one"])
    sample.treadle("run")
    assert [(event["kind"], event["task"]) for event in sample.json("log")] == [
        ("started", "one"),
        ("landed", "one"),
        ("stopped", None),
    ]
    follower = sample.spawn("log", "-f", "-n", "1")
    assert "stopped" in follower.stdout.readline()
    sample.treadle("add", "Another")
    assert "another" in follower.stdout.readline()


@pytest.mark.slow
def test_several_loops_are_told_apart(sample):
    sample.start_with(["one"])
    sample.loop("other", tasks="TODO.md", agent="true", check="true")
    assert "other, work" in sample.treadle("run", code=2).stderr
    assert "other/one" in sample.treadle("show", "one", code=2).stderr
    sample.treadle("-C", str(sample.root), "run", "work", cwd=sample.folder)
    assert sample.json("show", "work/one")["state"] == "done"
    assert [status["loop"] for status in sample.json("status")] == ["other", "work"]


@pytest.mark.slow
def test_no_agent_sees_the_alert_secrets_of_any_loop(sample):
    sample.start_with(["one"], 'echo "[$OTHERS_HOOK]" > seen')
    sample.loop("other", ping="${OTHERS_HOOK}")
    sample.treadle("run", "work", env={"OTHERS_HOOK": "http://127.0.0.1:1/secret"})
    assert sample.show("seen") == "[]"


@pytest.mark.slow
def test_status_suggests_a_merge_only_while_there_is_something_to_merge(sample):
    sample.start_with(["one"])
    sample.treadle("run")
    assert "git merge" in sample.treadle("status").stdout
    sample.git("merge", "-q", "--squash", BRANCH)
    sample.commit()
    assert "git merge" not in sample.treadle("status").stdout


@pytest.mark.slow
def test_a_repeating_loop_says_when_an_earlier_round_is_left_behind(sample):
    sample.start_with(["daily"], "echo more >> log.txt", files={"log.txt": "start\n"}, repeat=True)
    sample.treadle("run")
    sample.commit({"log.txt": "start\nmine\n"})
    assert "is left out of treadle/work" in sample.treadle("run").stdout
    sample.git("branch", "-D", BRANCH)
    assert "what it held is on refs/treadle/work/former/" in sample.treadle("run").stdout


@pytest.mark.slow
def test_skipping_the_task_that_is_about_to_start_does_not_end_the_run(sample):
    sample.start_with("- [ ] a\n  - when: `treadle skip a`\n- [ ] b\n")
    sample.treadle("run")
    assert sample.outcomes() == {"a": "skipped", "b": "done"}


@pytest.mark.slow
def test_merge_takes_the_work_where_git_would_stumble_on_the_ticks(sample):
    sample.start_with(["one"])
    sample.treadle("run")
    sample.commit({"TODO.md": "- [ ] one\n- [ ] two\n"})
    assert "treadle merge" in sample.treadle("status").stdout
    sample.treadle("merge")
    assert (sample.root / "TODO.md").read_text() == "- [x] one\n- [ ] two\n"
    assert (sample.root / "one.txt").exists() and sample.git("status", "--porcelain") == ""
    assert "nothing to merge" in sample.treadle("merge").stdout


@pytest.mark.slow
def test_a_repeating_loop_earns_level_3(sample):
    sample.start_with(["daily"], "echo more >> log.txt", repeat=True)
    sample.treadle("run")
    sample.start_with(["daily"], "echo more >> log.txt", repeat=True, level=3)
    sample.treadle("run")
    assert (sample.root / "log.txt").read_text() == "more\nmore\n"


@pytest.mark.slow
def test_a_misspelt_key_of_a_contract_is_pointed_out(sample):
    sample.start_with("- [ ] a\n  - chek: `test -e a`\n  - owner: `me`\n")
    assert "did you mean `check`" in sample.treadle("lint").stdout
    assert sample.treadle("run").stdout.count("did you mean") == 1


@pytest.mark.slow
def test_titles_with_one_slug_keep_their_own_progress(sample):
    sample.start_with(["C++ 対応"], 'head -1 "$PROMPT" >> done.txt')
    sample.treadle("run")
    sample.write({"TODO.md": "- [ ] C# 対応\n- [ ] C++ 対応\n"})
    sample.treadle("run")
    assert [line.partition(": ")[2] for line in sample.show("done.txt").splitlines()] == ["C++ 対応", "C# 対応"]
    assert sample.ledger_problems() == []
