"""`prove --hook`, and the plugin that installs it."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support.calc import CODE, ITS_TEST, PROJECT
from support.clients import Stage
from support.scenes import JUNIT, put

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def project(sample):
    sample.loop(check=f'echo run >> "{sample.notes}/runs"; {JUNIT}', sandbox="off")
    sample.commit(PROJECT)
    return sample


def hook(sample, event="Stop", **fields):
    given = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str(sample.root), **fields})
    return json.loads(sample.treadle("prove", "--hook", stdin=given, cwd=sample.folder).stdout or "{}")


def test_a_turn_that_changed_nothing_runs_nothing(project):
    assert hook(project) == {}
    project.write(CODE)  # the person's own edit
    assert hook(project, "UserPromptSubmit") == {}
    assert hook(project) == {}
    assert not (project.notes / "runs").exists()


@pytest.mark.slow
def test_the_agent_is_sent_back_until_it_has_a_test(project):
    project.write(CODE)
    reply = hook(project)
    assert reply["decision"] == "block"
    assert "no test was added" in reply["reason"]

    project.write(ITS_TEST)
    assert hook(project) == {}


@pytest.mark.slow
def test_it_never_blocks_twice_for_the_same_files(project):
    project.git("checkout", "-qb", "feature")
    project.write(CODE)
    assert "decision" in hook(project)
    assert hook(project) == {}
    project.commit(CODE)
    assert hook(project) == {}


@pytest.mark.slow
@pytest.mark.parametrize("is_sent_back_first", [False, True])
def test_the_agents_reason_reaches_the_person(project, is_sent_back_first):
    project.write(CODE)
    if is_sent_back_first:
        assert "decision" in hook(project)

    reply = hook(project, last_assistant_message="Done.\n\n**Untestable:** 名前を変えただけです")

    assert reply.keys() == {"systemMessage"}
    assert reply["systemMessage"].endswith("reason: 名前を変えただけです")


@pytest.mark.slow
def test_no_reason_excuses_a_failing_test(project):
    project.write({"calc.py": "def double(n):\n    return n\n"})

    assert hook(project, last_assistant_message="Untestable: it is fine")["decision"] == "block"
    assert "still refused" in hook(project, last_assistant_message="Untestable: it is fine")["systemMessage"]


@pytest.mark.slow
def test_an_agent_that_gets_nowhere_is_let_go(project):
    replies = []
    for number in range(4):
        project.write({"calc.py": CODE["calc.py"] + "#" * (number + 1)})
        replies.append(hook(project))

    assert [next(iter(reply)) for reply in replies] == ["decision"] * 3 + ["systemMessage"]


@pytest.mark.slow
def test_what_the_agent_commits_on_the_default_branch_is_judged_too(project):
    hook(project, "UserPromptSubmit")
    project.commit(CODE)

    assert hook(project)["decision"] == "block"


def test_its_own_failure_traps_nobody_and_is_shown_once(sample):
    sample.commit({"app.c": "int a;\n"})
    sample.write({"app.c": "int b;\n"})
    assert "no tests were found" in hook(sample)["systemMessage"]
    sample.write({"app.c": "int more;\n"})
    assert hook(sample) == {}
    assert hook(sample, cwd=str(sample.notes)) == {}
    assert sample.treadle("prove", "--hook", stdin="{not JSON").stdout == ""


INSTALL = {
    "claude": "claude plugin marketplace add {0} && claude plugin install treadle@treadle",
    "codex": "codex plugin marketplace add {0} && codex plugin add treadle@treadle",
}
ASK = {
    "claude": "claude -p --allowedTools Bash -- 'Add clamp'",
    "codex": "codex exec --sandbox danger-full-access --dangerously-bypass-hook-trust 'Add clamp'",
}


@pytest.mark.outside
@pytest.mark.parametrize("client", INSTALL)
def test_a_real_client_with_the_plugin_is_stopped_until_it_adds_a_test(sample, client):
    sample.commit(PROJECT)
    published = sample.folder / "published"
    for folder in (".claude-plugin", "plugin"):
        shutil.copytree(REPOSITORY / folder, published / folder)
    steps = [{"shell": put(CODE)}, {"text": "Done."}]
    mends = [steps[0], {"shell": put(ITS_TEST)}, {"text": "Done, with a test."}]
    script = [{"when": "no test was added", "steps": mends}, {"when": "Add clamp", "steps": steps}]
    stage = Stage(sample, **{client: script})
    (stage.folder / "bin/treadle").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m treadle "$@"\n')
    (stage.folder / "bin/treadle").chmod(0o755)

    stage.run("sh", "-c", INSTALL[client].format(shlex.quote(str(published))))
    ended = stage.run("sh", "-c", ASK[client])

    assert "Done, with a test." in ended.stdout
    assert [request["step"] for request in stage.requests(client)][-1] == mends[-1]
    assert sample.json("prove")["proof"] == "proved"
