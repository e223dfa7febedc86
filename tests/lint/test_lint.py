"""`treadle lint` on real repositories."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.checklists import FILES, GONE, item
from support.environment import INSTALLER

from treadle.lint.contract import Earlier
from treadle.model.loop import Loop
from treadle.sources import markdown


def found(problems):
    return [(problem["task"], problem["rule"], problem["level"]) for problem in problems]


@pytest.fixture
def problems_of(linter_on):
    """Lint the last task of a checklist, after those above it that would run first."""

    def lint(checklist):
        *above, task = (entry.task for entry in markdown.read(checklist, "TODO.md").entries)
        linter = linter_on({**FILES, "TODO.md": "- [ ] t\n"}, check=("test ! -e broken",))
        return [problem.as_json() for problem in linter.of_task(task, Earlier(Loop("work"), above))]

    return lint


def test_it_names_the_files_and_a_fix_and_changes_nothing(sample):
    sample.start_with(item("drop", GONE, "app/"), files=FILES)
    before = sample.checkout_state()
    out = sample.treadle("lint", code=1).stdout
    assert "drop: error: check-outside-scope" in out
    assert "config/clerk.rb, spec/auth.rb, outside the scope (app/)" in out
    assert "fix: write scope: `app/`, `config/clerk.rb`, `spec/auth.rb`" in out
    assert sample.checkout_state() == before and not sample.calls()
    assert not (sample.root / ".git/treadle/ledger.db").exists()


def test_fix_widens_the_scope_and_keeps_the_line_ends(sample, lint):
    sample.start_with((item("drop", GONE, "app/") + item("other", "test -e o")).replace("\n", "\r\n"), files=FILES)
    assert lint("--fix") == []
    text = (sample.root / "TODO.md").read_bytes()
    assert b"`app/`, `config/clerk.rb`, `spec/auth.rb`\r\n" in text
    assert text.count(b"\n") == text.count(b"\r\n") and text.endswith(b"`test -e o`\r\n")


@pytest.mark.parametrize(
    "check",
    [
        "! git grep -qi clerk",
        "! git grep -qi clerk .",
        "! grep -rqi --exclude-dir=.git clerk .",
        "! git grep -q Clerk && ! git grep -q clerk",
    ],
)
def test_a_search_that_finds_the_task_itself_is_mended(sample, lint, check):
    sample.start_with(item("drop", check, title="Remove Clerk", allow="spec/"), "rm -r app config spec", files=FILES)
    assert set(found(lint())) == {("drop", "check-outside-scope", "error")}
    assert lint("--fix") == []
    mended = sample.json("show", "drop")["check"][0]
    assert subprocess.run(["sh", "-c", mended], cwd=sample.root, check=False).returncode == 1
    sample.git("rm", "-rq", "app", "config", "spec")
    assert subprocess.run(["sh", "-c", mended], cwd=sample.root, check=False).returncode == 0


def test_fix_says_what_to_type_for_a_queued_task(sample, lint):
    sample.start_with("- [x] old\n", files=FILES)
    sample.treadle("add", "Drop $(it)", "--check", GONE, "--scope", "app/")
    command = sample.treadle("lint", "--fix", code=1).stderr.partition("fix: ")[2].splitlines()[0]
    assert os.system(f"cd {sample.root} && {command}") == 0
    assert lint() == []
    assert [task["title"] for task in sample.tasks().values() if task["state"] == "pending"] == ["Drop $(it)"]


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (item("first", "test -e x", ["config/", "spec/", "x"]), ["warning"]),
        (item("first", "test -e x"), ["warning"]),
        (item("first", "test -e x", ["config/", "x"]), ["error"]),
        (item("first", GONE, ["app/", "config/", "spec/auth.rb"]), []),
    ],
)
def test_what_an_earlier_task_may_change_is_uncertain(problems_of, first, expected):
    assert [problem["level"] for problem in problems_of(first + item("drop", GONE, "app/"))] == expected


def test_only_open_tasks_that_run_first_count_as_earlier(sample, lint):
    later, done = item("later", "test -e x", after="drop"), item("done", "test -e y").replace("[ ]", "[x]")
    unscoped = item("first", "test -e z") + item("last", GONE.replace("-qi", "-q -i"), "lib/")
    sample.start_with(later + done + item("drop", GONE, "app/") + unscoped, files=FILES)
    outside = [(task, level) for task, rule, level in found(lint()) if rule == "check-outside-scope"]
    assert outside == [("drop", "error"), ("last", "warning")]


def test_it_looks_at_the_loops_branch_with_the_base_brought_in(sample, lint):
    sample.start_with(item("first", "test ! -e config") + item("drop", GONE, "app/"), "rm -r config", files=FILES)
    sample.treadle("run", "--once")
    assert "are matches in spec/auth.rb, outside" in lint()[0]["message"]
    sample.commit({"spec/auth.rb": "sessions\n"})
    assert lint() == []


@pytest.mark.parametrize(
    ("task", "rule", "level"),
    [
        (item("t", "no-such-tool --all"), "check-cannot-run", "error"),
        (item("t", "! rg -q old app"), "check-cannot-run", "error"),
        (item("t", "no-such-tool", title="Install no-such-tool"), "check-cannot-run", "warning"),
        (item("t", "grep -q 'open app"), "check-cannot-run", "error"),
        (item("t", "sh scripts/verify.sh", "app/"), "check-cannot-run", "error"),
        (item("t", "sh -c no-such-tool"), "check-cannot-run", "warning"),
        (item("t", "! git grep -qE '(' -- app"), "check-cannot-run", "warning"),
        (item("t", "make test || true"), "check-cannot-fail", "warning"),
        (item("t", "test -d app"), "check-already-passes", "warning"),
        (item("t", "test -e broken"), "checks-conflict", "error"),
        (item("t", ["grep -q old_name app/a.rb", "! git grep -qi OLD -- app"]), "checks-conflict", "error"),
        (item("t", ["make lint", "! make lint"]), "checks-conflict", "error"),
        (item("t", "test -f app/b && test ! -d app"), "checks-conflict", "error"),
        (item("t", "grep -rq Clerk app && exit 1"), "checks-conflict", "error"),
        (item("t", "test -e app/b", ["app/", "confg/"]), "scope-matches-nothing", "warning"),
        (item("t", "false", "nowhere/"), "scope-matches-nothing", "warning"),
        (item("t", "false", ["app/", "TODO.md"]), "scope-denied", "warning"),
        (item("t", "false", "TODO.md"), "scope-denied", "error"),
        (item("t", "false", ["app/", ".github/workflows/"]), "needs-approval", "warning"),
        (item("t", GONE, ["app/", "config/", "spec/"]), "needs-approval", "warning"),
        (
            item("t", "! grep -q Clerk app/a.rb", title="Remove Clerk and leave a comment saying why"),
            "instruction-breaks-check",
            "warning",
        ),
    ],
)
def test_the_other_rules(problems_of, task, rule, level):
    problems = problems_of(task)
    assert found(problems) == [("t", rule, level)]
    assert set(problems[0]) == {"task", "rule", "level", "message", "fix"} and problems[0]["fix"]


@pytest.mark.parametrize(
    "task",
    [
        item("t", "./scripts/verify.sh", "scripts/"),
        item("t", "git grep -q 'session[s]' HEAD", "app/"),
        item("t", "command -v no-such-tool && no-such-tool || test -e made"),
        item("t", ["grep -q Clerk config/clerk.rb", "! grep -rq Clerk app"]),
        item("t", ["grep -q new_name app/a.rb", "! grep -qw name app/a.rb"]),
        item("t", "test ! -e out && make && test -e out"),
        item("t", "test -d app/b && test ! -f app/b"),
    ],
)
def test_their_near_misses(problems_of, task):
    assert problems_of(task) == []


def test_a_check_in_prose(sample, lint):
    sample.start_with("- [ ] t\n  - check: the page loads\n")
    assert found(lint()) == [("t", "check-is-prose", "warning")]


def test_a_task_with_no_check_at_all(sample, lint):
    sample.start_with(["prose"], check=None)
    assert found(lint()) == [("prose", "no-check", "error")]


def test_what_is_wrong_with_the_loop_is_said_once(sample, lint):
    sample.start_with(["a", "b"], check="no-such-tool")
    assert found(lint()) == [(None, "check-cannot-run", "error")]


def test_a_sweep_is_linted_and_a_sources_command_is_not_run(sample, lint):
    mark = sample.notes / "ran"
    sample.start_with([], files=FILES)
    sample.loop(tasks={"files": "app/*.rb"}, agent="cat", check="make || true")
    assert found(lint()) == [(None, "check-cannot-fail", "warning")]
    sample.loop(tasks={"command": f"touch {mark}"}, agent="cat", check="test ! -e broken")
    assert lint() == [] and not mark.exists()


def test_what_the_set_up_makes_is_not_missing(sample, lint):
    task = item("t", "test -f deps/lib && test -f app/b", "app/")
    sample.start_with(task, files={**FILES, ".gitignore": "deps/\n"}, setup="mkdir deps; touch deps/lib")
    assert lint() == []


DENY = json.dumps({"permissions": {"deny": ["Read(./.env*)"]}})


@pytest.mark.parametrize(
    ("file", "agent", "level"),
    [
        (".claude/settings.json", "claude", "error"),
        (".claude/settings.local.json", "claude -p", "error"),
        ("~/.claude/settings.json", None, "warning"),
    ],
)
def test_each_of_claudes_settings_files_is_read(sample, lint, file, agent, level):
    sample.start_with(item("t", "test -f .env.example", ".env.example"), agent=agent)
    sample.write({Path(file).expanduser(): b"\xef\xbb\xbf" + DENY.encode() + b"\r\n"})
    (problem,) = lint()
    assert (problem["rule"], problem["level"]) == ("scope-denied", level)
    assert "`Read(./.env*)`" in problem["message"] and '"Read(!.env.example)"' in problem["fix"]


def test_an_exemption_in_another_file_exempts_nothing(sample, lint):
    exempt = json.dumps({"permissions": {"deny": ["Read(!.env.example)"], "allow": ["Edit(.env.example)"]}})
    files = {".claude/settings.json": DENY, ".claude/settings.local.json": exempt}
    sample.start_with(item("t", "test -f .env.example", ".env.example"), files=files, agent="claude")
    assert found(lint()) == [("t", "scope-denied", "error")]


def test_settings_that_cannot_be_read_are_named(sample, lint):
    sample.start_with(["t"], files={".claude/settings.json": "{"}, agent="claude")
    (problem,) = lint()
    assert problem["level"] == "warning" and ".claude/settings.json: this is not JSON" in problem["message"]


def test_opencodes_settings_may_have_comments(sample, lint):
    settings = '{\n  // "no": 1\n  "permission": {"edit": {"app/*": "deny",},}, /* é */\n}\n'
    sample.start_with(item("t", "test -f app/b", "app/b"), files={"opencode.jsonc": settings}, agent="opencode")
    assert ("t", "scope-denied", "error") in found(lint())


def test_a_thousand_tasks_run_each_distinct_command_once(sample, lint, monkeypatch, tmp_path):
    log = sample.notes / "ran"
    for tool in ("grep", "git"):
        (tmp_path / tool).write_text(f'#!/bin/sh\necho "{tool} $*" >> {log}\nexec {shutil.which(tool)} "$@"\n')
        (tmp_path / tool).chmod(0o755)
    checks = [f"echo check {n} >> {log}; false" for n in range(5)] + [f"! grep -r Clerk {d}" for d in ("app", "config")]
    sample.start_with("".join(item(f"t{n}", checks[n % 7], "spec/") for n in range(1000)), files=FILES)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert sum(problem["rule"] == "check-outside-scope" for problem in lint()) == 285
    ran = log.read_text().splitlines()
    assert sorted(line for line in ran if line.startswith("check")) == [f"check {n}" for n in range(5)]
    assert sum(line.startswith("grep") for line in ran) == 2
    assert len(ran) < 100


def test_quick_runs_nothing_of_a_task_but_its_searches(sample, lint):
    mark = sample.notes / "ran"
    checks = [f"touch {mark}; ! grep -r '$(touch {mark})' app", f"! git grep -e '; touch {mark}' -- '$(touch {mark})'"]
    sample.start_with(item("t", checks, "app/"), files=FILES)
    assert lint("--quick") == [] and not mark.exists()


@pytest.mark.outside
@pytest.mark.parametrize(
    ("check", "files"),
    [
        ("! rg -qi clerk app config spec", "config/clerk.rb, spec/auth.rb,"),
        ("! rg -S Clerk -t ruby", "config/clerk.rb,"),
    ],
)
def test_ripgrep(sample, lint, monkeypatch, tmp_path, check, files):
    if not (program := shutil.which("rg", path=INSTALLER["PATH"])):
        pytest.skip("ripgrep is not installed")
    (tmp_path / "rg").symlink_to(program)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    sample.start_with(item("t", check, "app/"), files=FILES)
    assert f"matches in {files} outside" in lint()[0]["message"]
