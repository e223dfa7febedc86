"""`init` ends with a loop that works, or with the thing to fix."""

import json
import zipfile

import pytest

from treadle.config import load_loop
from treadle.starter.detect import suites_of

TODO = {"TODO.md": "- [ ] one\n"}
TEST = "import shop\n\ndef test_total():\n    assert shop.total(2, 3) == 5\n"
SHOP = "def total(a, b):\n    return a + b\n"


def init(sample, script="", *args, **options):
    return sample.treadle("init", "--name", "work", "--agent", sample.agent(script), *args, **options)


@pytest.mark.slow
def test_a_generated_file_that_the_tests_import_is_copied_and_a_breaking_change_is_stopped(sample):
    files = {"shop/__init__.py": f"from ._version import version\n{SHOP}", ".gitignore": "_version.py\nnotes.txt\n"}
    sample.commit({**TODO, **files, "test_shop.py": TEST})
    refusal = init(sample, code=2).stderr
    assert "_version" in refusal and not (sample.root / ".treadle").exists()
    sample.write({"shop/_version.py": "version = 1\n", "notes.txt": "mine"})
    init(sample, "sed -i 's/a + b/a - b/' shop/__init__.py")
    loop = load_loop(sample.root, "work")
    assert (loop.copy, loop.allow_red) == (("shop/_version.py",), False)
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"one": "failed:check_failed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "untracked", "arguments", "fix"),
    [
        ({"test_shop.py": TEST}, {"shop.py": SHOP}, (), "commit shop.py"),
        ({"test_shop.py": TEST, "shop.py": SHOP}, {}, ("--setup", "false"), "make that command work"),
        (
            {"test_db.py": "def test_a(): pass\ndef test_b(): raise OSError('Connection refused')\n"},
            {},
            (),
            "start the service",
        ),
    ],
)
def test_tests_that_did_not_get_to_run_are_no_reason_for_allow_red(sample, files, untracked, arguments, fix):
    sample.commit({**TODO, **files})
    sample.write(untracked)
    assert fix in init(sample, "", *arguments, code=2).stderr


@pytest.mark.slow
def test_an_ignored_folder_that_the_application_asks_for_is_copied_whole(sample):
    make = b"test:\n\t@test -d data.git/refs || { echo Please fetch data.git first.; false; }\n"
    sample.commit({**TODO, "Makefile": make, ".gitignore": "data.git\n"})
    sample.git("init", "-q", "--bare", "data.git")
    init(sample)
    assert load_loop(sample.root, "work").copy == ("data.git/",)


@pytest.mark.slow
def test_a_project_with_no_test_yet_gets_its_first(sample):
    sample.commit({**TODO, "pyproject.toml": ""})
    init(sample, f"printf '{SHOP}' > shop.py; printf '{TEST}' > test_shop.py")
    sample.treadle("run")
    assert sample.landed() == ["one"] and not load_loop(sample.root, "work").allow_red


def test_in_a_package_its_tasks_and_its_tests_are_taken(sample):
    api = {"TODO.md": "- [ ] route\n", "Makefile": b"test:\n\ttest ! -e broken\n"}
    sample.commit({**TODO, **{f"packages/my api/{name}": text for name, text in api.items()}})
    init(sample, "touch 'packages/my api/broken'", cwd=sample.root / "packages/my api")
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"route": "failed:check_failed"}


def test_a_task_file_that_cannot_be_read_is_named_and_run_is_not_the_next_step_without_a_check(sample):
    sample.commit({**TODO, "tasks.json": '[{"title": "a"},, ]', "package.json": "{,}"})
    said = init(sample).stdout
    assert "package.json cannot be read" in said
    assert "tasks.json:1" in said and "Next: add a line such as `check:" in said


@pytest.mark.slow
def test_untracked_instructions_reach_the_agent_and_tools_are_named(sample):
    sample.commit({**TODO, ".gitignore": "CLAUDE.md\n"})
    sample.write({"CLAUDE.md": "Use tabs.\n", "AGENTS.md": "No emoji.\n", ".mcp.json": "{}", "web/AGENTS.md": ""})
    said = init(sample, "cat CLAUDE.md AGENTS.md > seen; test ! -e .mcp.json", "--check", "true").stdout
    assert "will not see your untracked .mcp.json, web/AGENTS.md" in said
    sample.treadle("run")
    assert sample.show("seen") == "Use tabs.\nNo emoji." and not {"CLAUDE.md", "AGENTS.md"} & sample.files()


@pytest.mark.slow
def test_an_installed_pre_commit_hook_becomes_a_check_that_sees_the_change(sample):
    sample.commit({"TODO.md": "- [ ] debugger\n- [ ] fine\n", "Makefile": b"test:\n\ttrue\n"})
    sample.write({".git/hooks/pre-commit": "#!/bin/sh\n! git diff --cached -- app | grep '^+debugger'\n"})
    (sample.root / ".git/hooks/pre-commit").chmod(0o755)
    init(sample, 'echo "$TREADLE_TASK" > app')
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"debugger": "failed:check_failed", "fine": "done"}


@pytest.mark.slow
def test_a_task_adds_a_dependency_and_lands(sample):
    test = "import unittest, app\nclass T(unittest.TestCase):\n    def test_name(self):\n        assert app.NAME\n"
    with zipfile.ZipFile(sample.root / "slug-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("slug.py", "NAME = 'slug'\n")
        wheel.writestr("slug-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: slug\nVersion: 1.0\n")
        wheel.writestr("slug-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("slug-1.0.dist-info/RECORD", "")
    sample.commit({**TODO, "app.py": "NAME = 'app'\n", "test_app.py": test, "requirements.txt": ""})
    script = """echo ./slug-*.whl > requirements.txt; echo 'from slug import NAME' > app.py
        result '{"status": "pass", "untestable": "The same name"}'"""
    init(sample, script, "--check", "python3 -m unittest")
    sample.treadle("run", code=3)
    assert sample.outcomes() == {"one": "needs_human:setup"}
    init(sample, script, "--force", "--no-trial", "--check", ".venv/bin/python -m unittest")
    sample.treadle("approve", "one")
    assert sample.landed() == ["one"] and sample.calls() == ["one"]


def manifest(**scripts):
    return json.dumps({"main": "dist/index.js", "scripts": scripts})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "programs", "folder", "expected"),
    [
        (
            {"pyproject.toml": "[dependency-groups]\ntests = []\n", "uv.lock": '"pytest"', "tests/test_a.py": ""},
            ["uv"],
            "",
            [("uv run pytest", "uv sync --all-extras --group tests")],
        ),
        (
            {"pyproject.toml": "[tool.poetry.group.test.dependencies]\n", "tests/test_a.py": ""},
            ["poetry"],
            "",
            [("poetry run pytest", "poetry install --all-extras --with test")],
        ),
        (
            {"pyproject.toml": "[project.optional-dependencies]\ntest = []\ndocs = []\n", "test_a.py": ""},
            [],
            "",
            [(".venv/bin/python -m pytest", "install -q -e '.[test]' pytest")],
        ),
        (
            {"manage.py": "", "requirements.txt": "django", "requirements-dev.txt": "", "shop/tests.py": ""},
            [],
            "",
            [("manage.py test", "-r requirements.txt -r requirements-dev.txt")],
        ),
        (
            {"pnpm-workspace.yaml": "", "pnpm-lock.yaml": "", "packages/a/package.json": manifest(test="ava")},
            [],
            "packages/a/src",
            [("cd packages/a && CI=1 pnpm run test", "pnpm install --frozen-lockfile")],
        ),
        (
            {"package.json": manifest(build="tsc", test="ava"), "test/a.js": "import a from '..'"},
            [],
            "",
            [("npm run build && CI=1 npm test", "npm install")],
        ),
        (
            {"api/go.mod": "", "web/package.json": manifest(test="ava"), "docs/package.json": manifest(test="x")},
            [],
            "",
            [("cd api && go test", ""), ("cd web && CI=1 npm test", "cd web && npm install")],
        ),
        (
            {"Gemfile": "", "bin/rails": "", "db/schema.rb": "", "package.json": manifest(test="jest")},
            [],
            "",
            [("bin/rails db:test:prepare && bin/rails test", "bundle install")],
        ),
    ],
)
def test_the_first_way_to_try_in_each_suite(sample, monkeypatch, files, programs, folder, expected):
    sample.write(files)
    for program in programs:
        (sample.notes / program).touch(0o755)
    monkeypatch.setenv("PATH", str(sample.notes), prepend=":")
    firsts = [suite[0] for suite in suites_of(sample.root, list(files), folder)]
    for way, (check, setup) in zip(firsts, expected, strict=True):
        assert check in way.check and setup in way.setup


def test_the_tests_of_a_package_with_commands_can_call_them(sample):
    sample.write(files := {"pyproject.toml": "[project.scripts]\nshop = 'shop:main'\n", "test_a.py": ""})
    assert suites_of(sample.root, list(files), "")[0][0].check.startswith('export PATH="$PWD/.venv/bin:$PATH" && ')


def test_all_extras_are_tried_next_and_pdm_names_what_the_tests_need(sample):
    toml = "[project.optional-dependencies]\ntoc = []\nrepr = []\n"
    toml += "[tool.pdm.dev-dependencies]\ndev = ['pytest-cov']\ndoc = ['x']\n"
    sample.write(files := {"pyproject.toml": toml, "test_a.py": ""})
    plain, with_extras, *_ = suites_of(sample.root, list(files), "")[0]
    assert plain.setup.endswith(" -e . pytest-cov pytest")
    assert with_extras.setup.endswith(" -e '.[toc,repr]' pytest-cov pytest")
