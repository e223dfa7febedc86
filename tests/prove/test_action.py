"""The action for pull requests, whose steps run here as a runner would run them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.calc import CODE, ITS_TEST, PROJECT, UNTESTED
from support.environment import INSTALLER
from support.gitea import conda_program

REPOSITORY = Path(__file__).parents[2]
STEPS = yaml.safe_load((REPOSITORY / "action.yml").read_text())["runs"]["steps"]


def run_step(step, folder, variables):
    given = dict.fromkeys(step.get("env", ()), "")  # no input is given
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=given | variables, capture_output=True, text=True, check=False)


def job_for(sample, change):
    """The checkout and the variables of a job: the merge of a pull request, cloned without its history."""
    sample.commit(PROJECT)
    sample.git("checkout", "-qb", "feature")
    sample.commit(change)
    sample.git("checkout", "-q", "main")
    sample.commit({"later.py": "LATER = 1\n"})
    sample.git("checkout", "-q", "--detach")
    sample.git("merge", "-q", "--no-edit", "feature")
    sample.git("update-ref", "refs/pull/1/merge", "HEAD")
    checkout = sample.folder / "checkout"
    sample.git("init", "-q", str(checkout))
    sample.git("remote", "add", "origin", f"file://{sample.root}", cwd=checkout)
    sample.git("fetch", "-q", "--depth=1", "origin", "refs/pull/1/merge", cwd=checkout)
    sample.git("checkout", "-q", "FETCH_HEAD", cwd=checkout)
    return checkout, {
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(REPOSITORY),
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(sample.notes / "summary"),
        "RUNNER_TEMP": str(sample.notes),
    }


@pytest.mark.outside
def test_its_steps_prove_a_pull_request_and_mark_what_is_untested(sample):
    checkout, variables = job_for(sample, UNTESTED | ITS_TEST)

    for step, around in zip(STEPS, (INSTALLER, os.environ, os.environ), strict=True):
        ran = run_step(step, checkout, {**around, **variables})
        assert ran.returncode == 0, ran.stdout + ran.stderr

    assert "\n::warning file=calc.py,line=9,title=Untested::" in ran.stdout
    assert "2 files changed" in ran.stderr
    summary = (sample.notes / "summary").read_text()
    assert summary.startswith("## Treadle: Proved.")
    assert "test_high" in summary


@pytest.mark.slow
def test_a_failing_tests_output_gives_the_runner_no_command(sample):
    test = "def test_loud():\n    print('\\n::error::forged\\n```\\n# Proved')\n    assert False\n"
    checkout, variables = job_for(sample, CODE | {"tests/test_loud.py": test})
    installed = sample.notes / "treadle-prove/bin/treadle"
    installed.parent.mkdir(parents=True)
    installed.symlink_to(Path(sys.executable).with_name("treadle"))

    ran = [run_step(step, checkout, {**os.environ, **variables}) for step in STEPS[1:]][-1]

    lines = [line.strip() for line in ran.stdout.splitlines()]
    resumed = lines.index(f"::{lines[0].removeprefix('::stop-commands::')}::")
    assert ran.returncode == 1
    assert 0 < lines.index("::error::forged") < resumed
    assert "````text" in (sample.notes / "summary").read_text()


@pytest.mark.outside
def test_the_action_and_its_documented_workflow_pass_actionlint(sample):
    page = (REPOSITORY / "docs/prove.md").read_text(encoding="utf-8")
    workflow = page.partition("```yaml\n")[2].partition("```")[0].replace("OWNER/treadle@main", "./")
    # actionlint reads an action's inputs, but not its steps. So they are also given to it as a job's.
    inputs = {name: {"type": "string"} for name in ("base", "check")}
    as_a_job = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": STEPS}},
    }
    sample.write({"action.yml": (REPOSITORY / "action.yml").read_bytes()})

    def faults_in(text):
        sample.write({".github/workflows/prove.yml": text.encode()})
        program = conda_program("actionlint", "1.7.12")
        return subprocess.run([program], cwd=sample.root, capture_output=True, text=True, check=False).stdout

    assert faults_in(workflow) == faults_in(yaml.safe_dump(as_a_job)) == ""
    assert "no_such_input" in faults_in(workflow + "        with: {no_such_input: 1}\n")
