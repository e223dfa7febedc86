"""The whole loop on somebody else's project, through the real Claude Code."""

import hashlib
import shutil
import subprocess
import sys
import tarfile

import pytest
from support.clients import Stage, cached, run_installer
from support.sample import BRANCH
from support.scripted_model import NO_OBJECTION, TOKENS

pytestmark = pytest.mark.outside

SDIST = "inflection-0.5.1"
SHA256 = "1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417"
SOURCE = "inflection/__init__.py"
TESTS = 455
BREAKS = {  # a function, a line of it, and what that line is changed to
    "dasherize": ("return word.replace('_', '-')", "return word.replace('_', ' - ')"),
    "ordinal": ("if number % 100 in (11, 12, 13):", "if number % 100 in ():"),
    "parameterize": ("return string.lower()", "return string.upper()"),
}
HALF_RIGHT = "if number % 100 in (11, 12):"
REPLY_COST = 0.00504  # the client's own price for one scripted reply


def download(folder):
    run_installer(sys.executable, "-m", "venv", folder / "venv")
    wanted = ("--no-deps", "--no-binary", "inflection", SDIST.replace("-", "=="))
    run_installer(folder / "venv/bin/python", "-m", "pip", "download", "--dest", folder, *wanted)
    shutil.rmtree(folder / "venv")


def suite_on_a_fresh_clone(sample, branch):
    clone = sample.folder / "clone"
    shutil.rmtree(clone, ignore_errors=True)
    sample.git("clone", "-q", "--branch", branch, ".", str(clone))
    return subprocess.run(["pytest", "-q"], cwd=clone, capture_output=True, text=True, check=False).stdout


def mend(when, old, new):
    edit = {"tool": "Edit", "input": {"file_path": SOURCE, "old_string": old, "new_string": new}}
    return {"when": when, "steps": [{"read": SOURCE}, edit, {"text": 'Mended.\n{"status": "pass"}'}]}


@pytest.fixture
def project(sample):
    archive = cached(SDIST, download) / f"{SDIST}.tar.gz"
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == SHA256
    with tarfile.open(archive) as files:
        for member in files:
            if member.isfile() and not member.name.endswith(".pyc"):
                sample.write({member.name.removeprefix(f"{SDIST}/"): files.extractfile(member).read()})
    sample.commit({".gitignore": "__pycache__/\n"}, "The release")


@pytest.fixture
def stage(sample, project):
    source = (sample.root / SOURCE).read_text()
    for right, wrong in BREAKS.values():
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    todo = "".join(f"- [ ] Mend {name}\n  - check: `pytest -q -k test_{name}`\n" for name in BREAKS)
    check = 'pytest -q --junitxml="$TREADLE_JUNIT"'
    sample.start_with(
        todo, files={SOURCE: source.encode()}, agent="claude", check=check, allow_red=True, sandbox="require"
    )
    assert " failed" in suite_on_a_fresh_clone(sample, "main")

    right, wrong = BREAKS["ordinal"]
    return Stage(
        sample,
        claude=[
            NO_OBJECTION,
            # Only a prompt that quotes the failure gets the second half of the fix.
            mend(["# Task mend-ordinal", "test_ordinal[13-13th]", "The previous attempt"], HALF_RIGHT, right),
            mend("# Task mend-ordinal", wrong, HALF_RIGHT),
            *(mend(f"# Task mend-{name}", *reversed(BREAKS[name])) for name in ("dasherize", "parameterize")),
        ],
    )


def assert_mended(sample, branch):
    assert sample.landed(branch) == [f"mend-{name}" for name in BREAKS]
    assert sample.git("diff", "--name-only", f"{branch}~4", branch, "--", SOURCE, "test_inflection.py") == ""
    assert f"{TESTS} passed" in suite_on_a_fresh_clone(sample, branch)
    tasks = sample.tasks().values()
    assert [(task["attempts"], task["proof"]) for task in tasks] == [(1, "proved"), (2, "proved"), (1, "proved")]
    assert sample.show("TODO.md", branch).count("- [x]") == 3
    assert sample.survivors() == []


def test_run_mends_three_functions_in_four_calls_and_verifies_each(sample, stage):
    before = sample.checkout_state()

    assert "sandbox on" in stage.treadle("run").stdout

    assert_mended(sample, BRANCH)
    assert sample.git("rev-list", "--count", f"main..{BRANCH}") == "3"
    status, replies = sample.json("status"), len(stage.requests("claude"))
    assert (status["calls"], replies, status["tokens"]) == (4 + 3, 15, 15 * TOKENS)
    assert status["cost_usd"] == pytest.approx(15 * REPLY_COST)
    assert not status["cost_is_estimate"]
    assert sample.checkout_state() == before


def test_the_shell_loop_finishes_the_same_list(sample, stage):
    stage.run(
        "sh",
        "-c",
        """while treadle next > prompt.md; do
             claude -p --permission-mode acceptEdits < prompt.md
             treadle ingest
           done""",
    )

    assert_mended(sample, "main")
    assert sample.json("status")["calls"] == 4
    assert sample.git("status", "--porcelain") == "?? prompt.md"
    sample.treadle("next", code=1)


def test_a_task_in_plain_words_comes_back_unproved_and_then_lands_proved(sample, project):
    def editing(file, old, new):
        edit = {"tool": "Edit", "input": {"file_path": file, "old_string": old, "new_string": new}}
        return [{"read": file}, edit, {"text": 'Done.\n{"status": "pass"}'}]

    line, anchor = BREAKS["dasherize"][0], "def test_uncountable_word_is_not_greedy"
    test = 'def test_spaces_become_dashes():\n    assert inflection.dasherize("a b") == "a-b"\n\n\n'
    stage = Stage(
        sample,
        claude=[
            NO_OBJECTION,
            {"when": "no test was added", "steps": editing("test_inflection.py", anchor, test + anchor)},
            {"when": "## Proof", "steps": editing(SOURCE, line, line + ".replace(' ', '-')")},
        ],
    )
    sample.commit({"TODO.md": "- [ ] Have dasherize turn spaces into dashes too\n"})
    stage.treadle("init")

    assert "unproved" in stage.treadle("run").stdout

    (task,) = sample.tasks().values()
    assert (task["attempts"], task["proof"]) == (2, "proved")
    assert f"{TESTS + 1} passed" in suite_on_a_fresh_clone(sample, "treadle/backlog")
