"""Decisions become policy."""

import json
import shlex

import pytest
from support.roles import PASS, PLANNER, in_turn

ASKS = '{"status": "needs_human", "question": "Round | truncate?"}'


def proposal(*decisions):
    return shlex.quote(
        json.dumps({"status": "pass", "data": {"rules": [{"rule": "Round money", "decisions": decisions}]}})
    )


@pytest.mark.slow
def test_a_decision_on_one_task_reaches_every_role_of_a_later_one(sample):
    worker = f"""
        if [ "$TREADLE_TASK" = policy ]; then
          if grep -q 'no decision 7' "$PROMPT"; then result {proposal(1)}; else result {proposal(1, 7)}; fi
        elif [ "$TREADLE_TASK$TREADLE_ATTEMPT" = a1 ]; then result '{ASKS}'
        else touch "$TREADLE_TASK"; fi"""
    planner = {"use": sample.agent(PLANNER, "planner"), "approve": False}
    sample.start_with(["a"], worker, planner=planner, reviewer=sample.agent(in_turn(PASS), "reviewer"))
    sample.treadle("run", code=3)
    assert sample.json("decisions") == []  # a question is no decision
    sample.treadle("answer", "a", "Round\n<half up>")
    sample.treadle("run")

    row = sample.treadle("decisions").stdout.splitlines()[2]
    assert row.endswith(r"| work | a | answer | Round \| truncate? | Round<br>\<half up\> |")
    assert "1. Round money (from decision 1)" in sample.treadle("policy", "propose").stdout
    assert "half up" in sample.prompts()[-1] and sample.calls().count("policy") == 2
    assert not (sample.root / ".treadle/POLICY.md").exists()
    sample.treadle("policy", "accept")
    sample.treadle("add", "b")
    sample.treadle("run")

    assert sample.roles()[-4:] == ["planner", "reviewer", "worker", "reviewer"]
    assert all("Round money" in prompt for prompt in sample.prompts()[-4:])


def test_rules_that_cite_nothing_real_are_never_offered(sample):
    sample.start_with(["a"], f"result {proposal(99)}")
    assert "nothing has been decided" in sample.treadle("policy", "propose", code=2).stderr
    sample.treadle("skip", "a", "--note", "Not ours")
    assert "no decision 99" in sample.treadle("policy", "propose", code=2).stderr
    assert "policy propose" in sample.treadle("policy", "accept", code=2).stderr


def test_adding_a_rule_keeps_the_file_as_it_was_saved(sample):
    saved = "# 方針\r\n- ログに個人情報を書かない".encode("utf-8-sig")
    sample.commit({".treadle/POLICY.md": saved})
    for _ in range(2):
        sample.treadle("policy", "add", "Keep it small")
    assert (sample.root / ".treadle/POLICY.md").read_bytes() == saved + b"\r\n- Keep it small\r\n"
    assert sample.treadle("policy").stdout == "# 方針\n- ログに個人情報を書かない\n- Keep it small\n"
    assert "empty" in sample.treadle("policy", "add", code=2).stderr
