"""`init`, `demo` and the help."""

import os
import pty
from contextlib import suppress

import pytest

from treadle.cli import main
from treadle.cli.parser import COMMANDS
from treadle.config import load_loop
from treadle.text import gist

TEST = "from calc import double\n\ndef test_double():\n    assert double(2) == 4\n"


def with_fake_client(sample):
    program = sample.folder / "bin/claude"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\nexit 99\n")
    program.chmod(0o755)
    return {"PATH": f"{program.parent}:{os.environ['PATH']}"}


@pytest.mark.slow
def test_init_finds_the_tasks_the_tests_and_the_agent(sample):
    sample.commit({"TODO.md": "- [ ] one\n", "calc.py": "def double(n): return 2 * n\n", "test_calc.py": TEST})
    assert "Next: treadle run" in sample.treadle("init", env=with_fake_client(sample)).stdout
    loop = load_loop(sample.root, "backlog")
    assert (loop.tasks, loop.agent.use, loop.allow_red) == ("TODO.md", "claude", False)
    assert loop.check == ('python3 -m pytest -q --junitxml="$TREADLE_JUNIT"',)
    assert "exists already" in sample.treadle("init", code=2).stderr
    sample.treadle("init", "--force", "--check", "test -e calc.py")
    assert load_loop(sample.root, "backlog").check == ("test -e calc.py",)


def test_init_then_run_mends_a_red_project(sample):
    sample.commit({"TODO.md": "- [ ] one\n", "calc.py": "def double(n): return n\n", "test_calc.py": TEST})
    sample.treadle("init", "--agent", sample.agent("echo 'def double(n): return n + n' > calc.py"))
    assert load_loop(sample.root, "backlog").allow_red
    sample.treadle("run")
    assert sample.tasks()["one"]["proof"] == "proved"


def test_init_refuses_a_check_whose_program_no_task_could_supply(sample):
    sample.commit({"TODO.md": "- [ ] one\n"})
    assert "`no-such-runner` is not on PATH" in sample.treadle("init", "--check", "CI=1 no-such-runner", code=2).stderr
    assert not (sample.root / ".treadle").exists()
    assert "--no-trial" in sample.treadle("init", "--check", "./yet-to-be-written.sh", code=2).stderr


def test_init_copies_an_env_file_only_where_the_check_needs_it(sample):
    sample.commit({".gitignore": ".env\n", "Makefile": b"test:\n\ttest -e .env\n", ".pre-commit-config.yaml": ""})
    sample.write({".env": "A=1\n"})
    out = sample.treadle("init").stdout
    assert "No agent is on PATH" in out and "treadle add" in out and "pre-commit run" in out
    loop = load_loop(sample.root, "backlog")
    assert (loop.check, loop.copy, loop.allow_red) == (("make test",), (".env",), False)


def test_the_demo_shows_every_outcome(sample):
    out = sample.treadle("demo", "-C", str(sample.folder), "sample").stdout
    assert "scripted" in out
    assert "the verifier caught: " in out
    assert out.index("put-initials-in-capitals: unproved") < out.index("Put initials in capitals  ")
    there = ("-C", str(sample.folder / "sample"))
    assert [(t["state"], t["reason"], t["attempts"]) for t in sample.json("tasks", *there)] == [
        ("done", None, 2),
        ("done", None, 2),
        ("done", None, 2),
        ("needs_human", "no_progress", 2),
        ("needs_human", "question", 1),
    ]
    sample.treadle("answer", "prices", "1,234.50", *there)
    sample.treadle("skip", "word-count", *there)
    sample.treadle("run", *there)


@pytest.mark.slow
def test_a_terminal_gets_live_progress(sample):
    sample.start_with(["one"], "echo reading the code; await seen; touch x")
    ours, theirs = pty.openpty()
    run = sample.spawn("run", "--max-time", "5m", stdout=theirs, env={"TERM": "xterm", "COLUMNS": "120"})
    os.close(theirs)
    screen = b""
    while b"reading the code" not in screen:
        screen += os.read(ours, 65536)
    (sample.notes / "seen").touch()
    while b"Next:" not in screen:
        screen += os.read(ours, 65536)
    assert run.wait(60) == 0
    os.close(ours)
    assert b"0/1 tasks" in screen and b"of 5m" in screen and b"1 of 200 calls" in screen


@pytest.mark.parametrize("name", [name for entries in COMMANDS.values() for name, _, _ in entries])
def test_every_command_has_help_with_an_example(capsys, name):
    with suppress(SystemExit):
        main([name, "--help"])
    assert f"treadle {name}" in capsys.readouterr().out.partition("example:")[2]


def test_help_is_short_and_says_how_to_list_the_rest(sample):
    short, whole = sample.treadle("--help").stdout, sample.treadle("help", "all").stdout

    assert "treadle help all" in short
    assert "\n  merge " in short and "\n  worker " not in short
    assert all(f"\n  {name} " in whole for entries in COMMANDS.values() for name, _, _ in entries)


def test_with_no_command_it_says_how_the_project_stands(sample):
    assert "usage:" in sample.treadle(cwd=sample.notes, code=2).stderr
    assert "treadle init" in sample.treadle().stdout
    sample.start_with(["a"])
    assert sample.treadle().stdout.endswith("Next: treadle run\n")


def test_a_reason_in_one_line_goes_on_to_the_line_that_explains():
    assert gist("`make` exited 1\nError:\n\n  no such table: users\n").endswith("Error: no such table: users")
