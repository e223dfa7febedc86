"""herdr is in no package registry, so a stand-in plays it. Every reply of that is held to herdr's own schema."""

import json
import os
import shlex
import sys
from pathlib import Path

import jsonschema
import pytest
from agents.replays import Run, put_on_path, run

from treadle.errors import TreadleError

HERE = Path(__file__).parent
SCHEMA = json.loads((HERE / "herdr-schema.json").read_text())
# Each tab's workspace, label and number of agents. Another workspace has the same label, and comes first.
TABS = [["w2", "実装", 1], ["w1", "shell", 0], ["w1", "実装", 1]]
WORK = """
    task=$(sed -n 's/^# Task \\([a-z]*\\):.*/\\1/p' "$PROMPT")
    echo done > "$FOLDER/$task.txt"
    echo '{"status": "pass", "summary": "From the file"}' > "$RESULT"
"""


def validate(reply):
    kind = "error_response" if "error" in reply else "success_response"
    jsonschema.validate(reply, SCHEMA | {"$ref": f"#/schemas/{kind}"})


class Herdr:
    def __init__(self, sample):
        self.sample = sample
        self.file = sample.notes / "world.json"
        os.environ |= {"HERDR_WORLD": str(self.file), "HERDR_WORKSPACE_ID": "w1"}
        command = shlex.join([sys.executable, "-S", "-P", str(HERE / "herdr_stand_in.py")])
        put_on_path(sample, "herdr", f'#!/bin/sh\nexec {command} "$@"\n')

    def start(self, tasks=("One",), keys=None, **world):
        self.file.write_text(json.dumps({"tabs": TABS, "status": "idle", "script": WORK, "ends": "done", **world}))
        self.sample.start_with(tasks, agent={"herdr": "実装"}, **(keys or {}))

    def log(self):
        log = self.file.with_suffix(".log")
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def commands(self, verb):
        return [entry["words"] for entry in self.log() if entry["words"][:2] == ["agent", verb]]


@pytest.fixture
def herdr(sample):
    herdr = Herdr(sample)
    yield herdr
    for entry in herdr.log():
        validate(entry["reply"])
    assert all("--timeout" in words for words in herdr.commands("wait") + herdr.commands("prompt"))
    assert herdr.commands("read") == []


def test_the_schema_refuses_a_wrong_reply():
    with pytest.raises(jsonschema.ValidationError):
        validate({"id": "cli", "result": {"type": "agent_prompted", "agent": {"agent_status": "idle"}}})


@pytest.mark.slow
def test_the_agent_in_this_workspaces_tab_does_the_task(sample, herdr):
    herdr.start()

    ran = run(sample)

    assert (ran.task(), sample.show("one.txt"), ran.totals.cost_usd) == (("done", 1), "done", None)
    assert ran.ledger.attempts.of_task("one")[0].work.result.summary == "From the file"
    assert [words[2] for words in herdr.commands("prompt")] == ["w1:p30"]


@pytest.mark.slow
def test_parallel_workers_take_turns_at_one_tab(sample, herdr):
    herdr.start(["One", "Two"], {"parallel": 2}, script=f"mkdir busy; sleep 0.5; {WORK} rmdir busy")

    run(sample)

    assert sorted(sample.landed()) == ["one", "two"]


@pytest.mark.slow
def test_blocked_goes_to_a_person_and_no_other_task_is_sent_into_the_dialogue(sample, herdr):
    herdr.start(["One", "Two"], ends="blocked")
    ran = Run(sample)

    with pytest.raises(TreadleError, match="waits for an answer"):
        ran.go()

    assert (ran.task("one"), ran.task("two")) == (("needs_human:question", 1), ("pending", 0))
    assert "herdr tab `実装` is blocked" in ran.detail()
    assert (len(herdr.commands("prompt")), sample.landed()) == (1, [])


@pytest.mark.slow
def test_an_agent_that_runs_out_of_time_is_interrupted(sample, herdr):
    herdr.start(keys={"limits": {"call_time": 4, "attempts": 1}}, ends="working")

    assert run(sample).task() == ("failed:timeout", 1)
    assert herdr.commands("send-keys") == [["agent", "send-keys", "w1:p30", "esc"]]


def test_a_reader_that_writes_no_result_file_has_failed(sample, herdr):
    herdr.start(keys={"edit": False, "limits": {"attempts": 1}}, script="true")

    assert run(sample).task() == ("failed:invalid_result", 1)


def test_a_prompt_that_only_seemed_to_stall_is_not_sent_again(sample, herdr):
    herdr.start(stalls=True)

    assert (run(sample).task(), len(herdr.commands("prompt"))) == (("done", 1), 1)


def test_an_agent_that_does_not_react_stops_the_run_and_blames_no_task(sample, herdr):
    herdr.start(stalls=True, script="")
    ran = Run(sample)

    with pytest.raises(TreadleError, match="did not react"):
        ran.go()

    assert ran.task() == ("pending", 0)


@pytest.mark.parametrize(
    ("world", "message"),
    [
        ({"tabs": TABS[:2]}, r"(?s)no tab `実装`.*The tabs are shell"),
        ({"tabs": [["w1", "実装", 0]]}, "has no agents"),
        ({"tabs": [["w1", "実装", 1], ["w1", "実装", 1]]}, "has 2 agents"),
        ({"down": True}, "herdr says: server_not_running"),
    ],
)
def test_a_tab_that_cannot_be_used_is_refused_before_any_call(sample, herdr, world, message):
    herdr.start(**world)

    with pytest.raises(TreadleError, match=message):
        Run(sample)


def test_outside_herdr_the_run_is_refused(sample, herdr):
    herdr.start()
    del os.environ["HERDR_WORKSPACE_ID"]

    with pytest.raises(TreadleError, match="HERDR_WORKSPACE_ID is not set"):
        Run(sample)
