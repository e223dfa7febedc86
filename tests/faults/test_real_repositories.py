"""Hooks, conventions and filters; agents that branch; repositories that move."""

import shutil
import time

import pytest
from support.sample import BRANCH, Sample, wait_for

COMMIT = 'echo done > "$TREADLE_TASK.txt"; git add -A; git commit -qm work'


def hook(sample, name, script, folder=".git/hooks"):
    sample.write({f"{folder}/{name}": f"#!/bin/sh\n{script}\n"})
    (sample.root / folder / name).chmod(0o755)


def with_origin(sample):
    sample.git("clone", "-q", "--bare", ".", "../origin.git")
    sample.git("remote", "add", "origin", "../origin.git")
    sample.git("fetch", "-q", "origin")


@pytest.mark.slow
@pytest.mark.parametrize(
    "check",
    [
        "git diff origin/main... -- app > d && ! grep bad d",
        "git diff main HEAD -- app > d && ! grep bad d",
        "! git diff --staged -- app | grep bad",
        "sh lint.sh",
        "make lint",
    ],
)
def test_a_check_sees_the_change_as_it_would_for_the_user(sample, check):
    files = {
        "lint.sh": "! git diff --cached -- app | grep bad",
        "Makefile": b"lint:\n\t! git diff --cached app | grep bad\n",
    }
    sample.start_with(
        ["bad", "good"], 'echo "$TREADLE_TASK" > app', {**files, "app": ""}, check=[check, "git diff --exit-code HEAD"]
    )
    with_origin(sample)
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"bad": "failed:check_failed", "good": "done"}


def test_line_ends_and_filters_are_as_the_user_has_them(sample):
    script = r"printf 'a\r\nb\r\n' > app.txt; echo more >> data.enc"
    sample.git("config", "core.autocrlf", "true")
    for way in ("clean", "smudge"):
        sample.git("config", f"filter.rot.{way}", "tr a-z n-za-m")
    sample.write({".git/info/attributes": "*.enc filter=rot -text\n"})
    check = [
        "grep -q plain data.enc",
        "touch data.enc && git diff --exit-code",
        r"""grep -q "$(printf '\r')" app.txt""",
    ]
    sample.start_with(["one"], script, {"app.txt": "a\n", "data.enc": "plain\n"}, check=check)
    sample.treadle("run")
    assert sample.git("diff", "--numstat", "main", BRANCH, "--", "app.txt") == "1\t0\tapp.txt"
    assert sample.show("data.enc") == "cynva\nzber"


def subjects(sample):
    return sample.git("log", "--reverse", "--format=%s", f"main..{BRANCH}").split("\n")


def test_commits_follow_the_history(sample):
    sample.start_with(["Add export", "Fix the total", "ログインを修正", "docs: say how"])
    for subject in ("feat: a thing", "fix(ui): another", "chore: more"):
        sample.commit(message=subject)
    sample.treadle("run")
    assert subjects(sample) == ["feat: add export", "fix: fix the total", "fix: ログインを修正", "docs: say how"]


@pytest.mark.slow
def test_a_commit_takes_the_form_that_the_hook_accepts_and_what_it_adds(sample):
    title = "Add an export of all orders, with their lines and their taxes, to the admin page"
    sample.start_with([title], tick=False)
    sample.git("config", "core.hooksPath", "../hooks")
    script = """head -1 "$1" | grep -Eq '^feat: .{1,70}$' && echo 'Change-Id: I1' >> "$1" """
    hook(sample, "commit-msg", script, "../hooks")
    sample.treadle("run")
    assert sample.git("log", "-1", "--format=%(trailers:key=Change-Id,valueonly)", BRANCH) == "I1"
    shutil.rmtree(sample.root / ".git/treadle")
    sample.treadle("run")
    assert len(sample.calls()) == 1


@pytest.mark.slow
def test_work_waits_for_a_template_that_the_hook_accepts(sample):
    summary = r"Fixes #1\nTreadle-Task: other"
    keys = {"tasks": "TODO.md", "check": "true"}
    sample.start_with(["one"], f"""touch x; result '{{"status": "pass", "summary": "{summary}"}}'""")
    hook(sample, "commit-msg", """grep -q SHOP- "$1" || { echo name a ticket; exit 1; }""")
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"one": "needs_human:message"} and "name a ticket" in sample.treadle("inbox").stdout
    sample.loop(**keys, commit="SHOP-1 {{ task.title }}\n\n{{ result.summary }}")
    sample.treadle("approve", "one")
    message = sample.git("log", "-1", "--format=%B", BRANCH)
    assert message.startswith("SHOP-1 one") and "Fixes #1" not in message and "Treadle-Task: other" not in message


@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        f"git switch -qc topic/x; {COMMIT}; git switch -q -",
        f"git switch -qc topic; {COMMIT}; git switch -q -; git gc -q",
        f"git worktree add -q .worktrees/x -b x; cd .worktrees/x; {COMMIT}",
        'git worktree add -q inside -b x; echo done > "inside/$TREADLE_TASK.txt"',
        'git worktree add -q "$NOTES/$TREADLE_TASK" -b x; echo done > "$NOTES/$TREADLE_TASK/$TREADLE_TASK.txt"',
        'echo done > "$TREADLE_TASK.txt"; git stash -qu',
        'git reset -q --soft main; echo done > "$TREADLE_TASK.txt"',
        f"git switch -qc topic origin/main; {COMMIT}",
        'git switch -q main; echo done > "$TREADLE_TASK.txt"',
        'git switch -qc idea; touch idea; git add -A; git commit -qm x; git switch -q -; touch "$TREADLE_TASK.txt"',
    ],
)
def test_the_agents_work_is_found_and_undoes_no_earlier_task(sample, script):
    sample.start_with(["a", "b"], script, {".gitignore": ".worktrees/\n"})
    with_origin(sample)
    sample.treadle("run")
    assert sample.files() - sample.files("main") == {"a.txt", "b.txt"}
    sample.git("fsck", "--no-dangling")


@pytest.mark.slow
@pytest.mark.parametrize("here", [(), ("--here",)])
def test_a_source_file_that_gitignore_hides_is_kept_and_the_agent_is_told(sample, here):
    script = """if [ $TREADLE_ATTEMPT = 2 ]; then echo '!web/lib/' >> .gitignore; exit; fi
        mkdir -p web/lib; echo 'export const yen = 1' > web/lib/money.js; echo "import './lib/money'" > web/app.js"""
    sample.start_with(["one"], script, {".gitignore": "lib/\n"})
    sample.treadle("run", *here)
    assert "web/lib/money.js" in sample.prompts()[1]
    assert "web/lib/money.js" in sample.files("main" if here else BRANCH)


def test_what_a_build_leaves_is_no_hidden_source(sample):
    script = """mkdir -p src lib dist; touch src/money.ts lib/money.js lib/unused.js dist/bundle.js
        echo '# Generated' > shop_pb2.py; echo 'import shop_pb2' > app.py
        echo "import './money'; import '../dist/bundle'" > src/app.ts"""
    sample.start_with(["one"], script, {".gitignore": "lib/\ndist/\n*_pb2.py\n"})
    sample.treadle("run")
    assert sample.calls() == ["one"] and sample.files() - sample.files("main") == {
        "src/money.ts",
        "src/app.ts",
        "app.py",
    }


@pytest.mark.slow
def test_a_shallow_fetch_keeps_the_work_and_brings_the_news(sample):
    sample.start_with(["a", "b"])
    sample.git("clone", "-q", "--depth=1", f"file://{sample.root}", "../ci")
    ci = Sample(sample.folder, sample.folder / "ci")
    ci.treadle("run", "--once")
    sample.commit({"old": ""})
    sample.commit({"news": ""})
    ci.git("fetch", "-q", "--depth=1", "origin", "main")
    ci.git("reset", "-q", "--hard", "FETCH_HEAD")
    ci.treadle("run")
    assert ci.calls() == ["a", "b"] and {"a.txt", "b.txt", "news"} <= ci.files()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "then"),
    [
        (["switch -q --detach"], []),
        (["switch -q --detach"], ["switch -q main"]),
        (["branch -m master"], ["branch -m main"]),
        (["switch -qc idea"], ["branch -m better-idea"]),
        (["switch -qc trial"], [f"merge -q {BRANCH}", "switch -q main", "merge -q trial"]),
    ],
)
def test_the_base_is_followed(sample, first, then):
    sample.start_with(["a", "b"])
    for commands, arguments in ((first, ["--once"]), (then, [])):
        for command in commands:
            sample.git(*command.split())
        sample.commit({f"news-{len(arguments)}": ""})
        sample.treadle("run", *arguments)
    assert sample.calls() == ["a", "b"] and {"a.txt", "b.txt", "news-0"} <= sample.files()


@pytest.mark.slow
def test_a_look_at_another_branch_moves_no_base(sample):
    sample.start_with(["a", "b"])
    sample.treadle("run", "--once")
    sample.git("switch", "-qc", "idea")
    sample.commit({"idea": ""})
    assert "building on main" in sample.treadle("run").stdout and "idea" not in sample.files()


def crash(sample, *arguments):
    run = sample.spawn("run", *arguments)
    wait_for((sample.notes / "begun").exists)
    run.kill()
    run.communicate()
    wait_for(lambda: not sample.survivors())


HALF = """if [ ! -e "$NOTES/begun" ]; then touch half "$NOTES/begun"; await never; fi; touch whole"""


@pytest.mark.slow
@pytest.mark.parametrize("way", [shutil.copytree, shutil.move])
def test_half_done_work_stays_with_the_original_of_a_copy_and_moves_with_a_move(sample, way):
    sample.start_with(["one"], HALF)
    crash(sample)
    other = Sample(sample.folder, way(sample.root, sample.folder / "other"))
    other.treadle("run")
    assert ("half" in other.files()) == (way is shutil.move)
    if way is shutil.copytree:
        sample.treadle("run")
        assert "half" in sample.files()


@pytest.mark.slow
@pytest.mark.parametrize("by_hand", [False, True])
def test_here_gives_back_what_the_agent_cleans_away(sample, by_hand):
    sample.start_with(
        ["one"], "echo new > mine; git clean -fdxq -e mine; touch x", {".gitignore": ".env\ndata/\n.idea/\n"}
    )
    mine = {"notes/today.txt": "notes", ".env": "A=1", "data/big.csv": "1,2", ".idea/mine.xml": "<a/>"}
    sample.write({**mine, "mine": "old"})
    if by_hand:
        sample.treadle("next")
        sample.git("clean", "-fdxq", "-e", "mine")
        sample.write({"x": "", "mine": "new"})
    sample.treadle(*(["ingest"] if by_hand else ["run", "--here"]))
    assert {path: (sample.root / path).read_text() for path in mine} == mine
    assert [file.read_text() for file in sample.root.glob(".git/treadle/attempts/*/overwritten/mine")] == ["old"]
    assert sample.files("main") - sample.files("main^") == {"x"}


@pytest.mark.slow
def test_here_takes_no_file_written_after_a_crash_for_the_agents(sample):
    sample.start_with(["one"], HALF)
    crash(sample, "--here")
    time.sleep(1)
    sample.write({"notes.txt": "mine"})
    sample.treadle("run", "--here")
    assert sample.files("main") - sample.files("main^") == {"half", "whole"} and (sample.root / "notes.txt").exists()


def test_stale_work_that_conflicts_goes_back_and_undoes_nothing(sample):
    script = 'git switch -qc topic main; echo "$TREADLE_TASK" | tee -a CHANGES > "$TREADLE_TASK.txt"'
    sample.start_with(["a", "b"], script, {"CHANGES": "first\n"})
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"a": "done", "b": "failed:unfit"}


def test_a_note_left_behind_does_not_hide_the_work_on_a_branch(sample):
    sample.start_with(["a"], f"git switch -qc topic; {COMMIT}; git switch -q -; touch PLAN.md")
    sample.treadle("run")
    assert "a.txt" in sample.files()


@pytest.mark.slow
def test_a_side_branch_with_no_commit_yet_stays_the_base(sample):
    sample.start_with(["a", "b"])
    sample.git("switch", "-qc", "night")
    sample.treadle("run", "--once")
    sample.git("switch", "-q", "main")
    sample.treadle("run")
    sample.treadle("merge")
    assert (sample.landed("night"), sample.landed("main")) == (["a", "b"], [])


def test_here_leaves_what_the_user_edits_and_moves_after_a_crash(sample):
    sample.start_with(["one"], HALF, {"old": "text"})
    crash(sample, "--here")
    time.sleep(1)
    sample.write({"TODO.md": "- [ ] one\n- [ ] two\n"})
    sample.git("mv", "old", "new")
    sample.treadle("run", "--here", code=2)
    assert "two" in sample.outcomes() and "R  old -> new" in sample.git("status", "--short")
