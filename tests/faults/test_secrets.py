"""Tokens that children never get, and secrets that logs never show. Every value here is made up."""

import subprocess
from pathlib import Path

import pytest

from treadle.process.output import LOG_HALF, Log
from treadle.process.secrets import Mask
from treadle.project.context import Project
from treadle.workspace.copies import variables_in


def test_tokens_for_forges_and_alerts_reach_neither_agents_nor_checks(scene, monkeypatch):
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "GITEA_TOKEN", "SLACK_WEBHOOK_URL", "TEMPORAL_API_KEY", "MODEL_API_KEY"):
        monkeypatch.setenv(name, "made-up-value")
    dump = f"env | grep made-up-value >> {scene.notes}/seen"
    assert scene.one_try(f"touch x; {dump}", check=dump, setup=dump) == "done"
    assert set(scene.note("seen").split()) == {"MODEL_API_KEY=made-up-value"}


def test_whatever_variable_any_loops_alerts_are_made_of_is_withheld(scene, monkeypatch):
    for name in ("MY_HOOK", "MY_PING", "MY_OTHER"):
        monkeypatch.setenv(name, "made-up-value")
    scene.loop("other", notify="${MY_HOOK}/${HOME}", ping="${MY_PING}")
    scene.start_with(["a"], 'echo "$MY_HOOK$MY_PING$MY_OTHER$HOME" > "$NOTES/seen"; touch x')
    scene.treadle("run", "work")
    assert scene.note("seen") == f"made-up-value{Path.home()}"
    scene.loop("work", ping="${MY_OTHER}")
    assert "MY_OTHER" in Project(scene.root).open("work").loop.secret_names


def test_no_log_prompt_or_report_shows_a_secret(scene, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", "hush-from-the-environment")
    leak = "echo $MODEL_API_KEY $(cat .env) ghp_$(seq -s '' 30)"
    script = f"""{leak}; {leak} >&2; echo $TREADLE_ATTEMPT > x
        result '{{"status": "pass", "summary": "'$MODEL_API_KEY'"}}'"""
    files = {
        ".gitignore": ".env\n",
        ".env": "DB_PASSWORD=hush-from-a-file\nDB=pg://u:hush-in-a-url@db\nMODE=plain-setting",
    }
    scene.start_with(["a"], script, files, check=f"{leak}; test ! -e x", copy=[".env"], limits={"attempts": 2})
    shown = scene.treadle("run", code=3).stdout + scene.treadle("show", "a").stdout + scene.prompts()[1]
    stored = b"".join(path.read_bytes() for path in (scene.root / ".git/treadle").rglob("*") if path.is_file())
    for text in (shown, stored.decode(errors="replace")):
        assert "hush-" not in text and "ghp_123" not in text
        assert "[masked]" in text and "plain-setting" in text


@pytest.mark.parametrize(
    "text",
    ["A_KEY=a#b c", "\ufeffA_KEY=a#b c\r\n", "export A_KEY = 'a#b c'", 'A_KEY="a#b c"  # mine', "E=\nA_KEY=a#b c # x"],
)
def test_env_files_as_people_write_them(tmp_path, text):
    (tmp_path / ".env").write_bytes(text.encode())
    assert dict(variables_in(tmp_path, [".env"]))["A_KEY"] == "a#b c"


@pytest.mark.parametrize(
    "text",
    [
        'SIGNING_KEY="hush-first-line\nhush-second-line"\n',
        "SIGNING_KEY='hush-first-line\nhush-second-line'\nSIGNING_KEY=\n",
        '# SIGNING_KEY="hush-first-line\n# hush-second-line"\n',
        'NOTE="never closed\n# OLD_KEY=hush-commented-out\nNEW_KEY="hush-in-two"-parts\n',
    ],
)
def test_secrets_of_several_lines_and_in_comments_are_masked(tmp_path, text):
    (tmp_path / ".env").write_text(f"{text}MODE=plain-setting\n")
    shown = Mask(variables_in(tmp_path, [".env"])).text((tmp_path / ".env").read_text())
    assert "hush" not in shown and "plain-setting" in shown


@pytest.mark.parametrize(
    ("before", "after"), [(0, 0), (LOG_HALF - 8, 0), (LOG_HALF - 8, 2 * LOG_HALF), (2 * LOG_HALF, LOG_HALF - 8)]
)
def test_a_secret_is_not_shown_in_halves(tmp_path, before, after):
    with Log(tmp_path / "log", Mask([("A_KEY", "hush-hush-hush-hush")])) as log:
        for chunk in (b"x" * before + b"hush-hush-", b"hush-hush", b"x" * after):
            log.write(chunk)
    assert b"hush" not in (tmp_path / "log").read_bytes()


KEY = "Zq7r2mXv9LpT4kWn8bYc3HdF"


def is_stored(scene, secret=KEY):
    """Whether it is in any object of git's, on a ref or not, or beside the ledger."""
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=scene.root)
    files = (path.read_bytes() for path in (scene.root / ".git/treadle").rglob("*") if path.is_file())
    return any(secret.encode() in content for content in (objects, *files))


@pytest.mark.parametrize(
    ("name", "text"),
    [(".env", "MAIL_PASS={}"), ("api/.env.local", "A_KEY={}"), ("private/db/settings.yml", "password: {}")],
)
def test_a_secret_of_the_checkout_that_no_copy_names_is_never_stored(scene, name, text):
    scene.start_with(["a"], f"cat {scene.root}/{name} | tee x", {".gitignore": "private\n"}, limits={"attempts": 1})
    scene.write({name: text.format(KEY)})
    scene.treadle("run", code=3)
    assert (scene.outcomes(), is_stored(scene)) == ({"a": "failed:unfit"}, False)


@pytest.mark.parametrize("name", [".env.example", "vendor/http/auth.py", "drafts/config.json"])
def test_an_example_a_dependency_or_uncommitted_work_holds_no_secret(scene, name):
    scene.start_with(["a"], f"cp {scene.root}/{name} x", {".gitignore": "vendor"})
    scene.write({name: 'HEADER_KEY="Content-Type"'})
    scene.treadle("run")


def test_a_key_that_is_replaced_during_a_run_is_a_secret_and_so_is_the_old_one(scene):
    script = f"cat .env > x; echo A_KEY={KEY[::-1]} | tee {scene.root}/.env >> x"
    assert scene.one_try(script, {".gitignore": ".env", ".env": f"A_KEY={KEY}\n"}, copy=".env") == "failed:unfit"
    assert KEY not in scene.git("show", scene.kept()[0]) and KEY[::-1] not in scene.git("show", scene.kept()[0])


@pytest.mark.parametrize("path", ["reply-$A_KEY.json", "$A_KEY/reply.json"])
def test_a_secret_in_the_name_of_a_file_or_a_test_is_never_stored(scene, path):
    check = ". ./.env; echo \"<testsuite><testcase classname='a' name='b[$A_KEY]'/></testsuite>\" > $TREADLE_JUNIT"
    script, files = f". ./.env; mkdir $A_KEY; touch {path}", {".gitignore": ".env", ".env": f"A_KEY={KEY}\n"}
    assert scene.one_try(script, files, copy=".env", check=check) == "failed:unfit"
    assert "in its name" in scene.detail() and not is_stored(scene)
