"""`scope-denied` says of each path what the real client then does with it."""

import json
from pathlib import Path

import pytest
from support.checklists import item
from support.clients import Stage

pytestmark = pytest.mark.outside

PROJECT = {
    "deny": [
        *("Read(./.env*)", "Read(!.env.example)", "Edit(/db/schema.rb)", "Read(./secrets/**)", "Edit(*.lock)"),
        *("Edit(/fixed/**)", "Edit(!fixed/open.txt)", "Write(./docs/**)", "Read(//**/*.pem)"),
    ],
    "allow": ["Edit(.env.sample)"],
}
CLAUDE = {  # a path, and whether it is denied
    ".env.example": False,
    ".env.sample": True,
    "sub/.env.test": True,
    "db/schema.rb": True,
    "engine/db/schema.rb": False,
    "secrets/key.txt": True,
    "deps/yarn.lock": True,
    "fixed/open.txt": True,
    "docs/guide.md": False,
    "keys/site.pem": True,
    "local.txt": True,
    "user.txt": True,
    "anchored.txt": False,
    "plain.txt": False,
}
OPENCODE = {"migrations/0001.py": True, "migrations/old/0000.py": True, "migrations/README.md": False, "a.py": False}


def denied_by_lint(sample, lint, paths, agent):
    sample.start_with("".join(item(path, f"test -s {path}", f"/{path}") for path in paths), agent=agent)
    errors = {(problem["task"], problem["rule"]) for problem in lint("--quick") if problem["level"] == "error"}
    return {path: (path, "scope-denied") in errors for path in paths}


def writing(paths):
    return [*({"write": path, "content": "new\n"} for path in paths), {"text": "Done."}]


def test_claude_code(sample, lint):
    sample.write(
        {
            ".claude/settings.json": json.dumps({"permissions": PROJECT}),
            ".claude/settings.local.json": json.dumps({"permissions": {"deny": ["Read(./local.txt)"]}}),
            Path.home()
            / ".claude/settings.json": '{"permissions": {"deny": ["Edit(user.txt)", "Edit(/anchored.txt)"]}}',
        }
    )
    assert denied_by_lint(sample, lint, CLAUDE, "claude") == CLAUDE
    Stage(sample, claude=writing(CLAUDE)).run("claude", "-p", "Write them", "--permission-mode", "acceptEdits")
    assert {path: not (sample.root / path).exists() for path in CLAUDE} == CLAUDE


def test_the_fix_lets_claude_code_do_the_task(sample, lint):
    deny = ["Read(./.env*)"]
    files = {".env.example": "A=\n", ".claude/settings.json": json.dumps({"permissions": {"deny": deny}})}
    sample.start_with(item("t", "grep -q B= .env.example", ".env.example"), files=files, agent="claude")
    edit = {"tool": "Edit", "input": {"file_path": ".env.example", "old_string": "A=", "new_string": "A=\nB="}}
    stage = Stage(sample, claude=[{"read": ".env.example"}, edit, {"text": "Done."}])
    stage.treadle("run", code=3)
    assert sample.outcomes() == {"t": "needs_human:contract"} and not stage.requests("claude")

    deny.append(lint()[0]["fix"].split('"')[1])
    sample.commit({".claude/settings.json": json.dumps({"permissions": {"deny": deny}})})
    stage.treadle("run")
    assert sample.show(".env.example") == "A=\nB="


def test_opencode(sample, lint):
    edit = {"*": "allow", "migrations/*": "deny", "migrations/README.md": "allow"}
    sample.write({"opencode.json": json.dumps({"permission": {"edit": edit}})})
    assert denied_by_lint(sample, lint, OPENCODE, "opencode") == OPENCODE
    Stage(sample, opencode=writing(OPENCODE)).run("opencode", "run", "--title", "t", "--auto", "Write them")
    assert {path: not (sample.root / path).exists() for path in OPENCODE} == OPENCODE
