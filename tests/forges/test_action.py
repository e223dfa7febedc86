"""The action that runs a night, whose steps run here as a runner would run them; and the project's own workflow."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from agents.replays import put_on_path
from support.environment import INSTALLER
from support.gitea import conda_program
from support.sample import wait_for
from support.team import AGENT, CONTRACT

from treadle.forges.address import GITHUB, Address
from treadle.starter import workflow

REPOSITORY = Path(__file__).parents[2]
ACTION = yaml.safe_load((REPOSITORY / "run/action.yml").read_text())
STEPS = {step.get("name"): step for step in ACTION["runs"]["steps"]}
SHOP = Address("github", GITHUB, "OWNER", "shop")


def step(name, sample, around=os.environ, **inputs):
    values = {f"inputs.{key}": inputs.get(key, given["default"]) for key, given in ACTION["inputs"].items()}
    values["github.token"] = os.environ.get("GITHUB_TOKEN", "")
    given = {key: values[text.strip("${} ")] for key, text in STEPS[name].get("env", {}).items()}
    job = {"GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": str(REPOSITORY / "run"), "RUNNER_TEMP": str(sample.notes)}
    argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    sample.started.append(subprocess.Popen(argv, cwd=sample.root, env={**around, **job, **given}, **pipes))
    return sample.started[-1]


def ended(process, code=0):
    said = process.communicate()[0]
    assert process.returncode == code, said
    return said


def as_if_installed(sample):
    (python := sample.notes / "treadle-run/bin/python").parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o755)


@pytest.mark.outside
def test_it_installs_itself_and_a_cancelled_job_hands_its_work_to_the_next(on_github):
    team, sample = on_github, on_github.sample
    team.start(f'test -e half || {{ echo begun > half; touch "$NOTES/begun"; await never; }}\n{AGENT}')
    team.forge.file_issue("Write it", CONTRACT)
    ended(step("Install Treadle", sample, INSTALLER))
    team.fresh_clone()
    job = step("Run", sample)
    wait_for((sample.notes / "begun").exists)
    job.send_signal(signal.SIGINT)
    ended(job, 130)
    team.fresh_clone()
    said = ended(step("Run", sample)).splitlines()
    assert said[0] == f"::stop-commands::{said[-1].strip(':')}"
    assert (team.show("treadle/work--1", "half"), team.ledger().tasks["1"].attempts) == ("begun", 1)


@pytest.mark.slow
def test_it_refuses_a_loop_whose_work_would_be_lost_and_installs_a_missing_client(sample):
    as_if_installed(sample)
    sample.start_with(["one"], agent="codex")
    assert "deliver: pr" in ended(step("Run", sample), 2)
    sample.start_with(["one"], agent="codex", deliver="pr")
    assert "the input `time` cannot be" in ended(step("Run", sample, time="soon"), 2)
    put_on_path(sample, "npm", f'#!/bin/sh\necho "$*$GH_TOKEN" > {sample.notes}/npm; exit 1\n')
    assert "in an earlier step" in ended(step("Run", sample, token="a-made-up-token"), 2)
    assert (sample.notes / "npm").read_text() == "install --global @openai/codex\n"


def installed_from(monkeypatch, origin):
    monkeypatch.setattr(workflow, "distribution", lambda _: SimpleNamespace(read_text=lambda _: json.dumps(origin)))


def test_init_names_the_repository_that_treadle_came_from_or_else_the_persons_own(sample, monkeypatch):
    def uses():
        return yaml.safe_load(workflow.workflow_for(SHOP, "issues", "claude")[1])["jobs"]["treadle"]["steps"][0]["uses"]

    installed_from(monkeypatch, {"url": "https://github.com/maker/treadle.git", "vcs_info": {"commit_id": "abc123"}})
    assert uses() == "maker/treadle/run@abc123"
    installed_from(monkeypatch, {"url": sample.root.as_uri(), "dir_info": {}})
    commit = sample.commit()
    assert uses() == "OWNER/treadle/run@main"
    sample.git("remote", "add", "origin", "git@github.com:maker/treadle.git")
    sample.git("update-ref", "refs/remotes/origin/HEAD", commit)
    sample.commit(message="Not pushed")
    assert uses() == f"maker/treadle/run@{commit}"


def test_the_manual_shows_what_init_writes(monkeypatch):
    installed_from(monkeypatch, {})
    written = workflow.workflow_for(SHOP, "issues", "claude")[1].partition("\n")[2]
    assert f"```yaml\n{written}```" in (REPOSITORY / "docs/actions.md").read_text(encoding="utf-8")


@pytest.mark.outside
def test_the_action_and_the_workflows_pass_actionlint(sample, monkeypatch):
    def faults_in(text):
        sample.write({".github/workflows/one.yml": text.encode()})
        program = conda_program("actionlint", "1.7.12")
        return subprocess.run([program], cwd=sample.root, capture_output=True, text=True, check=False).stdout

    installed_from(monkeypatch, {})
    sample.write({"run/action.yml": (REPOSITORY / "run/action.yml").read_bytes()})
    users = workflow.workflow_for(SHOP, "issues", "claude")[1].replace("OWNER/treadle/run@main", "./run")
    # actionlint reads an action's inputs, but not its steps. So they are also given to it as a job's.
    as_a_job = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    ours = (REPOSITORY / ".github/workflows/test.yml").read_text()
    assert [faults_in(text) for text in (users, yaml.safe_dump(as_a_job), ours)] == ["", "", ""]
    assert "no_such_input" in faults_in(users.replace("loop:", "no_such_input:"))
