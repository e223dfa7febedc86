"""One suite for both executors: where an attempt runs changes nothing that a person sees."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from support.roles import says
from support.sample import wait_for
from support.temporal import read_tasks_from
from support.visitor import Visitor

GATED = """
- [ ] good
  - check: `test -e good.txt`
- [ ] second-try
- [ ] stray
  - scope: `src/`
- [ ] settings
- [ ] question
"""
GATED_AGENT = """
    echo "working on $TREADLE_TASK"
    case $TREADLE_TASK in
    second-try) if [ -e broken ]; then rm broken; else touch broken 日本語.txt; fi ;;
    stray) echo $TREADLE_ATTEMPT > elsewhere.txt ;;
    settings) mkdir -p .github/workflows; echo x > .github/workflows/ci.yml ;;
    question) result '{"status": "needs_human", "question": "Tabs or spaces?"}' ;;
    *) printf '\\000\\377' > good.txt; chmod +x good.txt
       result '{"status": "pass", "usage": {"cost_usd": 0.25, "input_tokens": 9, "output_tokens": 1}}' ;;
    esac"""
# Reports what it has spent as the Claude client does, and never ends.
SPENDER = """#!/bin/sh
echo half > begun.txt
echo '{"type": "assistant", "message": {"id": "m", "model": "claude-sonnet-4-5", "content": [],' \
  '"usage": {"input_tokens": 5000, "output_tokens": 100}}}'
while true; do sleep 0.1; done
"""


@pytest.mark.slow
def test_the_gates_decide_and_the_evidence_is_kept(sample, either):
    check = "echo checked; test ! -e broken"
    either.start_with(GATED, GATED_AGENT, check=check, limits={"attempts": 2}, parallel=2, workers=("east", "west"))
    before = sample.checkout_state()
    status = sample.json("run", code=3)
    assert (status["calls"], status["cost_usd"], status["tokens"]) == (7, 0.25, 10)
    tasks = sample.tasks()
    assert {name: (task["state"], task["reason"], task["attempts"]) for name, task in tasks.items()} == {
        "good": ("done", None, 1),
        "second-try": ("done", None, 2),
        "stray": ("failed", "out_of_scope", 2),
        "settings": ("needs_human", "protected", 1),
        "question": ("needs_human", "question", 1),
    }
    assert tasks["good"]["proof"] == "proved"
    assert sample.git("ls-tree", "treadle/work", "good.txt").startswith("100755")
    assert "日本語.txt" in sample.files() and "- [x] second-try" in sample.show("TODO.md")

    prompt = sample.treadle("show", "second-try", "--prompt").stdout
    assert prompt in sample.prompts() and "check_failed" in prompt
    assert "+++ b/elsewhere.txt" in sample.treadle("show", "stray", "--diff").stdout
    first = sample.json("show", "second-try")["history"][0]
    assert (Path(first["folder"]) / "output.log").read_text() == "working on second-try\n"
    assert (Path(first["folder"]) / first["checks"][0]["log"]).read_text() == "checked\n"

    sample.treadle("approve", "settings")
    assert sorted(sample.landed()) == ["good", "second-try", "settings"]
    assert (sample.checkout_state(), sample.ledger_problems()) == (before, [])


def test_a_planner_and_a_reviewer_take_their_turns(sample, either):
    script = """
        case $TREADLE_ROLE in
        planner) result '{"status": "pass", "data": {"plan": "Write the word plum."}}' ;;
        reviewer) result '{"status": "pass"}' ;;
        worker) grep -o plum "$PROMPT" > fruit.txt ;;
        esac"""
    agent = sample.agent(script)
    either.start_with(["a"], script, planner={"use": agent, "approve": False}, reviewer=agent)
    sample.treadle("run")
    assert sample.roles() == ["planner", "reviewer", "worker", "reviewer"]
    assert (sample.landed(), sample.show("fruit.txt")) == (["a"], "plum")


def test_a_loop_that_only_reads_brings_back_its_answers(sample, either):
    script = """touch scribble; result '{"status": "pass", "summary": "All is well."}'"""
    either.start_with(["a"], script, edit=False, check='grep -q well "$TREADLE_RESULT"')
    sample.treadle("run")
    assert (sample.json("show", "a")["detail"], sample.landed()) == ("All is well.", [])


def test_untracked_tasks_and_their_specification_reach_the_agent_but_no_commit(sample, either):
    script = "cat specs/one/spec.md > seen.txt; echo mine >> specs/one/spec.md; echo '- [ ] more' >> specs/one/tasks.md"
    either.start_with([], script)
    read_tasks_from(sample, "specs/one")
    sample.write({"specs/one/tasks.md": "- [ ] a\n", "specs/one/spec.md": "仕様\n"})
    sample.treadle("run")
    assert sample.show("seen.txt") == "仕様"
    assert sample.files() == {".treadle/loops/work.md", "TODO.md", "seen.txt"}


@pytest.mark.slow
def test_stop_now_ends_the_call_and_keeps_its_files(sample, either):
    script = 'if [ -e begun.txt ]; then touch ended.txt; else touch begun.txt; echo "half-way"; await never; fi'
    either.start_with(["a"], script)
    run = sample.spawn("run")
    wait_for(sample.calls)
    log = Path(sample.json("show", "a")["history"][0]["folder"]) / "output.log"
    wait_for(lambda: log.exists() and "half-way" in log.read_text())
    assert sample.json("status")["counts"]["running"] == 1
    assert "Result file:" in sample.treadle("show", "a", "--prompt").stdout
    sample.treadle("stop", "--now")
    assert run.wait(60) == 4
    assert (either.agents(), sample.tasks()["a"]["attempts"]) == ([], 0)
    sample.treadle("run")
    assert {"begun.txt", "ended.txt"} <= sample.files()


def test_spending_is_charged_during_a_call_and_a_limit_ends_it(sample, either, tmp_path, monkeypatch):
    client = tmp_path / "bin/claude"
    client.parent.mkdir()
    client.write_text(SPENDER)
    client.chmod(0o755)
    monkeypatch.setenv("PATH", str(client.parent), prepend=":")
    either.start_with(["a"], agent="claude")
    status = sample.json("run", "--max-tokens", "5000", code=4)
    assert (status["stopped"], status["tokens"], status["calls"]) == ("tokens", 5100, 1)
    assert (either.agents(), sample.outcomes()) == ([], {"a": "pending"})
    assert "+half" in sample.treadle("show", "a", "--diff").stdout


@pytest.mark.slow
def test_a_prompt_a_log_and_an_answer_may_each_outgrow_a_payload(sample, either):
    answer = "import json; print(json.dumps({'status': 'pass', 'data': 'z' * 900_000}))"
    script = f'seq 600000; {shlex.quote(sys.executable)} -c {shlex.quote(answer)} > "$TREADLE_RESULT"; touch done'
    either.start_with([], script, instructions="{{ task.body }}")
    read_tasks_from(sample, "tasks.json")
    sample.write({"tasks.json": json.dumps([{"id": "a", "title": "a", "body": "many words\n" * 300_000}])})
    sample.treadle("run")
    assert len(sample.prompts()[0]) > 3_000_000
    (attempt,) = sample.json("show", "a")["history"]
    assert (Path(attempt["folder"]) / "output.log").read_text().count("\n") == 600_000
    assert len(attempt["result"]["data"]) == 900_000


def test_the_tick_goes_to_the_list_that_this_checkout_has_chosen(sample, either):
    file = ".taskmaster/tasks/tasks.json"
    lists = {tag: {"tasks": [{"id": 1, "title": tag, "status": "pending"}]} for tag in ("master", "feature")}
    files = {file: json.dumps(lists), ".gitignore": "state.json\n"}
    either.start_with([], files=files)
    read_tasks_from(sample, ".taskmaster")
    sample.write({".taskmaster/state.json": '{"currentTag": "feature"}'})
    sample.treadle("run")
    statuses = {tag: each["tasks"][0]["status"] for tag, each in json.loads(sample.show(file)).items()}
    assert statuses == {"master": "pending", "feature": "done"}


def test_a_hidden_check_judges_the_work_and_its_files_enter_no_commit(sample, either):
    files = {".gitignore": ".treadle/hidden/\n", ".treadle/hidden/good.txt": "okapi\n"}
    check = 'test -e "$TREADLE_HIDDEN/$TREADLE_TASK.txt"'
    either.start_with(
        ["good", "bad"], "touch $TREADLE_TASK.txt", files=files, hidden_check=check, limits={"attempts": 1}
    )
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"good": "done", "bad": "failed:hidden_failed"}
    secret = sample.git("hash-object", ".treadle/hidden/good.txt")
    assert secret not in sample.git("cat-file", "--batch-all-objects", "--batch-check")


@pytest.mark.slow
def test_a_task_splits_escalates_and_leaves_notes_and_follow_ups(sample, either):
    script = f"""
        if [ $TREADLE_TASK = big ] && ! grep -q "was split" "$PROMPT"
        then {says(split=[{"title": "first"}, {"title": "last"}])}
        elif [ $TREADLE_TASK = big ]; then touch broken
        else touch first.txt; {says(commit="Lay the ground", notes=["a fact"], follow_ups=["tidy"])}
        fi"""
    strong = sample.agent('grep -q "a fact" "$PROMPT" && rm broken && touch last.txt', "strong")
    either.start_with("- [ ] big\n  - check: `test -e last.txt`\n", script, escalate=strong)
    sample.treadle("run")
    assert sample.git("log", "--format=%s", "main..treadle/work").split("\n") == ["last", "Lay the ground"]
    assert [(item["id"], item["reason"]) for item in sample.json("inbox")] == [("tidy", "proposed")]


@pytest.mark.slow
def test_the_dashboard_shows_an_attempt_wherever_it_runs(either, sample):
    either.start_with(["a"], "printf 'At work...'; await go; touch a")
    visitor, run = Visitor(sample.spawn("serve", "--port", "0").stdout.readline().split()[-1]), sample.spawn("run")
    wait_for(lambda: "At work..." in visitor.get("live").text)
    (sample.notes / "go").touch()
    assert run.wait(120) == 0
    assert "counts as passed" in visitor.get("task?loop=work&id=a").text
