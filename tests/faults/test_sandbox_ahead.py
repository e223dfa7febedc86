"""The next command's sandbox is started before it is needed. The command must not be able to tell."""

import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from treadle.process.ahead import WaitingSandbox
from treadle.process.sandbox import BUBBLEWRAP, Sandbox, bubblewrap
from treadle.process.supervisor import Job, Supervisor
from treadle.process.tool import shell

SHOW = """import json, os, sys
print(json.dumps([dict(os.environ), os.getcwd(), sys.argv[1:], sys.stdin.read(), sorted(os.listdir("/proc/self/fd"))]))
sys.exit("on stderr")"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command, and gives its exit code, its output, and whether it had the sandbox that was waiting."""
    if Sandbox.choose("auto").kind != BUBBLEWRAP:
        pytest.skip("needs bubblewrap")
    fitted, become = [], WaitingSandbox.become
    monkeypatch.setattr(WaitingSandbox, "become", lambda *a, **k: fitted.append(become(*a, **k)) or fitted[-1])

    def run(argv, rules, env=(), **more):
        fitted.clear()
        said, env = [], {"PATH": os.environ["PATH"], **dict(env)}
        ended = supervisor.run(Job(argv, tmp_path, env, 60, said.append, wrapper=bubblewrap.wrapper(rules), **more))
        return ended.exit_code, b"".join(said).decode(), any(fitted)

    with closing(Supervisor()) as supervisor:
        yield run


@pytest.mark.parametrize(("name", "is_used"), [("TEXT", True), ("npm_config_a-b", False), ("変数", False)])
def test_a_command_gets_the_same_as_in_a_sandbox_of_its_own(run, name, is_used):
    text = "it's $(touch x) `y` \\ \n 日本語"
    job = [sys.executable, "-c", SHOW, text], {}, {name: text, "LANG": "C.UTF-8"}
    first, second = run(*job, stdin=b"prompt"), run(*job, stdin=b"prompt")
    assert (first[2], second[2]) == (False, is_used)
    shown = [
        json.loads(next(line for line in said.splitlines() if line.startswith("["))) for _, said, _ in (first, second)
    ]
    for variables, *_ in shown:  # bash adds these, where it is /bin/sh
        variables.pop("SHLVL", None), variables.pop("_", None)
    assert shown[0] == shown[1]
    assert (second[0], shown[1][0][name], shown[1][3]) == (1, text, "prompt")
    assert "on stderr" in second[1]


def test_nothing_of_the_last_commands_variables_can_be_read(run):
    run(shell("true"), {}, {"KEY": "made-up-secret"})
    _, said, was_waiting = run(shell("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline"), {})
    assert was_waiting and "PATH" in said and "made-up-secret" not in said


def test_a_hidden_file_that_was_replaced_meanwhile_stays_hidden(run, tmp_path):
    (key := tmp_path / "key").write_text("old")
    assert [run(shell("cat key"), {key: "hidden"}) for _ in range(2)] == [(0, "", False), (0, "", True)]
    (tmp_path / "new").write_text("made-up-secret")
    (tmp_path / "new").replace(key)
    assert run(shell("cat key"), {key: "hidden"}) == (0, "", False)


def test_other_rules_get_another_sandbox_and_the_order_is_learnt(run, tmp_path):
    turns = [run(shell("touch file 2>/dev/null"), rules) for rules in [{tmp_path: "write"}, {}] * 3]
    assert [code for code, _, _ in turns] == [0, 1] * 3
    assert [was_waiting for _, _, was_waiting in turns] == [False] * 3 + [True] * 3


def test_a_hidden_file_or_folder_that_lost_its_name_for_a_moment_stays_hidden(run, tmp_path):
    (key := tmp_path / "key").write_text("made-up-secret")
    (folder := tmp_path / "keys").mkdir()
    job = shell("cat key; ls keys"), {key: "hidden", folder: "hidden"}
    assert [run(*job) for _ in range(2)][1] == (0, "", True)
    subprocess.run(shell("sleep 0.1; ln key other; rm key; mv other key"), cwd=tmp_path, check=True)
    assert run(*job) == (0, "", False)
    subprocess.run(shell("sleep 0.1; rmdir keys; mkdir keys; touch keys/new"), cwd=tmp_path, check=True)
    assert run(*job) == (0, "", False)


def test_a_sandbox_that_waits_holds_few_descriptors(run, tmp_path):
    for number in range(200):
        (tmp_path / str(number)).mkdir()
    before = len(os.listdir("/proc/self/fd"))
    for outer, inner in (("hidden", "read"), ("read", "hidden")):
        for _ in range(2):
            run(shell("true"), {tmp_path: outer, **dict.fromkeys(tmp_path.iterdir(), inner)})
        assert len(os.listdir("/proc/self/fd")) < before + 20
