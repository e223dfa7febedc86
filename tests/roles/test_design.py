"""The design phase, and every phase under `next`, `ingest` and `kill -9`."""

import json

import pytest
from support.roles import PASS, PLANNER, WORKER, in_turn, rejection
from support.sample import wait_for

from treadle.config.keys import parse_loop
from treadle.errors import TreadleError


def start(sample, *reviews, tasks=("a",), approve=True, **keys):
    planner = {"use": sample.agent(PLANNER, "planner"), "approve": approve, "prompt": "Plan {{ task.id }} with care."}
    reviewer = sample.agent(in_turn(*reviews), "reviewer") if reviews else None
    sample.start_with(
        tasks if isinstance(tasks, str) else list(tasks), WORKER, planner=planner, reviewer=reviewer, **keys
    )


@pytest.mark.slow
def test_design_rejection_approval_code_rejection_and_landing(sample):
    start(sample, rejection("No migration"), PASS, rejection("Off by one", file="a.txt"), PASS)

    sample.treadle("run", code=3)
    assert sample.outcomes() == {"a": "needs_human:approval"}
    assert "treadle show a --plan" in sample.treadle("inbox").stdout
    assert sample.treadle("show", "a", "--plan").stdout == "Design number 2\n"
    sample.treadle("approve", "a", "--note", "Mind the index")
    sample.treadle("run")

    assert sample.roles() == ["planner", "reviewer"] * 2 + ["worker", "reviewer"] * 2
    plan, _, replan, _, work, review, rework, _ = sample.prompts()
    assert "Plan a with care." in plan and "No migration" in replan and "Design number 1" in replan
    assert "Design number 2" in work and "Mind the index" in work and "No migration" not in work
    assert "Design number 2" in review and "Off by one" in rework
    assert sample.landed() == ["a"] and sample.ledger_problems() == []


def test_an_answer_to_a_design_goes_to_the_planner(sample):
    start(sample)
    sample.treadle("run", code=3)
    sample.treadle("answer", "a", "Use a queue instead")
    sample.treadle("run", code=3)
    assert sample.roles() == ["planner", "planner"] and "Use a queue instead" in sample.prompts()[1]


def test_no_approval_and_no_plan(sample):
    start(sample, tasks="- [ ] a\n- [ ] b\n  - plan: false\n", approve=False)
    sample.treadle("run")
    assert sample.roles() == ["planner", "worker", "worker"]


@pytest.mark.slow
def test_a_finding_that_blames_the_design_goes_back_to_the_planner(sample):
    start(sample, PASS, rejection("The cache cannot work", needs="planner"), PASS, approve=False)
    sample.treadle("run")
    assert sample.roles() == ["planner", "reviewer", "worker", "reviewer"] * 2
    assert "The cache cannot work" in sample.prompts()[4] and "Design number 2" in sample.prompts()[6]


@pytest.mark.slow
def test_blaming_the_design_for_ever_ends_with_a_person(sample):
    reviewer = f"""if grep -q '^# Review the design' "$PROMPT"; then {in_turn(PASS)}
        else {in_turn(*(rejection(f"Wrong {n}", needs="planner") for n in range(9)))}; fi"""
    planner = {"use": sample.agent(PLANNER, "planner"), "approve": False}
    sample.start_with(["a"], WORKER, planner=planner, reviewer=sample.agent(reviewer, "reviewer"), limits={"rounds": 2})
    sample.treadle("run", code=3)
    assert (sample.outcomes(), sample.roles().count("worker")) == ({"a": "needs_human:review"}, 2)


def test_a_planner_with_no_design_is_told_so(sample):
    sample.start_with(["a"], WORKER, planner=sample.agent(in_turn(PASS), "planner"), limits={"attempts": 2})
    sample.treadle("run", code=3)
    assert (
        sample.outcomes() == {"a": "failed:invalid_result"}
        and "data.plan" in sample.prompts()[1].split("did not count")[1]
    )


@pytest.mark.slow
def test_next_and_ingest_drive_the_same_phases(sample):
    start(sample, PASS, agent=None)

    def step(result, **files):
        handed = sample.json("next")
        sample.write(files)
        sample.treadle("ingest", "--result", "-", stdin=json.dumps(result))
        return handed

    assert step({"status": "pass", "data": {"plan": "One file"}})["role"] == "planner"
    assert "One file" in step(PASS)["prompt"]
    sample.treadle("next", code=3)
    sample.treadle("approve", "a")
    assert step(PASS, code="first")["role"] == "worker"
    assert "+first" in step(PASS, code="the reviewer's")["prompt"]
    assert "void" in step(rejection("Say second", file="code"))["prompt"]
    assert "Say second" in step(PASS, code="second")["prompt"]
    assert not sample.landed("main")
    assert step(PASS)["role"] == "reviewer"
    assert (sample.show("code", "main"), sample.git("status", "--porcelain")) == ("second", "")
    sample.treadle("next", code=1)


@pytest.mark.slow
@pytest.mark.parametrize("victim", [1, 2, 3, "check", 4])
def test_a_kill_in_any_phase_repeats_no_finished_call(sample, victim):
    hang = '{ touch "$NOTES/hanging"; await never; }'
    pause = f'[ -e "$NOTES/hanging" ] || [ $(wc -l < "$NOTES/calls") != {victim} ] || {hang}\n'
    flag = sample.notes / "hanging"
    check = f"test ! -e a.txt || test -e {flag} || {{ touch {flag}; sleep 600; }}" if victim == "check" else "true"
    planner = {"use": sample.agent(pause + PLANNER, "planner"), "approve": False}
    reviewer = sample.agent(pause + in_turn(PASS), "reviewer")
    sample.start_with(["a"], pause + WORKER, planner=planner, reviewer=reviewer, check=check)
    run = sample.spawn("run")
    wait_for(flag.exists)
    run.kill()
    run.communicate()

    sample.treadle("run")

    expected = ["planner", "reviewer", "worker", "reviewer"]
    if victim != "check":
        expected.insert(victim, expected[victim - 1])
    assert (sample.roles(), sample.landed(), sample.tasks()["a"]["attempts"]) == (expected, ["a"], 1)
    assert sample.ledger_problems() == [] and sample.survivors() == []


@pytest.mark.parametrize("line", ["agent: {use: x, prompt: y}", "reviewer: {use: x, approve: false}"])
def test_a_key_of_another_role_is_refused(line):
    with pytest.raises(TreadleError, match=r"loop.md:2: .* has no `"):
        parse_loop(f"---\n{line}\n---\n", "loop", "loop.md")
