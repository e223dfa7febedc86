"""What `init` takes from a project's CI, dev container and scripts."""

import json
import os
import subprocess

import pytest

from treadle.config import load_loop
from treadle.starter.detect import suites_of
from treadle.starter.detect.ci import jobs_of
from treadle.starter.detect.linters import asked_for
from treadle.starter.detect.migrations import migrations_of
from treadle.starter.detect.package import Package, Way
from treadle.starter.detect.surroundings import Surroundings
from treadle.suites.narrow import only_lints
from treadle.workspace.reach.home import Home
from treadle.workspace.reach.programs import Programs

CI = ".github/workflows/ci.yml"
VENV = Way(".venv/bin/python -m pytest", "make it", python=".venv/bin/python")


def workflow(*steps, on="push", **job):
    listed = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {CI: json.dumps({"on": on, "jobs": {"test": {"steps": listed, **job}}})}


def scripts(**named):
    return {"package.json": json.dumps({"scripts": named})}


def package_of(sample, files):
    sample.write(files)
    return Package(sample.root, list(files))


def asked(sample, files):
    root = package_of(sample, files)
    return asked_for(root, jobs_of(root), [VENV])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (workflow("pip install x\n# Style\nflake8 app \\\n  tests\nfly deploy"), ["flake8 app tests"]),
        (workflow("uv run ruff format . && poetry run ruff check --fix"), ["ruff format --check .", "ruff check"]),
        (workflow("flake8 --exit-zero", "mypy . || true", {"run": "black .", "continue-on-error": True}), []),
        (workflow("pylint app", on={"schedule": []}), []),
        (workflow({"uses": "astral-sh/ruff-action@v3", "with": {"src": "app"}}), ["ruff check app"]),
        (workflow("docker compose -f ci.yml run --rm -e A=1 web bundle exec rubocop -A"), ["rubocop"]),
        (
            workflow("npm run all") | scripts(all="run-s c:* && npm publish", **{"c:a": "tsc", "c:b": "prettier -w ."}),
            ["tsc --noEmit", "prettier --check ."],
        ),
        (scripts(lint="npm run lint && eslint . --fix", deploy="biome ci"), ["eslint ."]),
        (
            workflow("make ci")
            | {"Makefile": b"SRC := app\nci: types\n\t./ship\ntypes:\n\t@mypy $(SRC)\nx:\n\tblack\n"},
            ["mypy app"],
        ),
        (workflow("bash ci/lint.sh") | {"ci/lint.sh": "set -e\nisort .\ntwine upload\n"}, ["isort --check ."]),
        (
            workflow("tox -e a") | {"tox.ini": "[testenv:a]\ncommands = flake8\n[testenv:b]\ncommands = ty check"},
            ["flake8"],
        ),
        (
            workflow("pre-commit run -a") | {".pre-commit-config.yaml": "repos: [{hooks: [{id: ruff}, {id: ship}]}]"},
            ["ruff check ."],
        ),
        (scripts(**{"test:types": "tsc -p a", "build": "tsc && vite build"}), ["tsc -p a --noEmit"]),
        (
            workflow("pnpm --filter @shop/web lint")
            | {"pnpm-workspace.yaml": "packages: ['*']", "api/package.json": '{"scripts": {"lint": "xo"}}'}
            | {"web/package.json": '{"scripts": {"lint": "oxlint"}}'},
            ["oxlint"],
        ),
        (
            {"scripts/lint.sh": "mypy app", ".pre-commit-config.yaml": "repos: [{hooks: [{id: mypy}, {id: black}]}]"},
            ["mypy app", "black --check ."],
        ),
        ({".gitlab-ci.yml": ".a: &a {script: [cargo fmt, cargo publish]}\nb: {<<: *a}\n"}, ["cargo fmt --check"]),
        ({".circleci/config.yml": "jobs: {a: {steps: [checkout, {run: {command: go vet ./...}}]}}"}, ["go vet ./..."]),
        ({CI: "jobs: [", ".gitlab-ci.yml": "- 1", ".circleci/config.yml": "jobs: {a: {docker: x, steps: 3}}"}, []),
    ],
)
def test_only_known_checking_tools_are_taken_and_none_writes(sample, files, expected):
    found = asked(sample, files)
    assert [each.typed for each in found] == expected
    assert all(only_lints(way.check) for each in found for way in each.ways)


@pytest.mark.parametrize("command", ['ruff check "$(./deploy)"', "ruff check ${{ matrix.folder }}", 'mypy "`id`"'])
def test_a_command_with_a_value_that_must_be_worked_out_is_named_and_not_run(sample, command):
    [found] = asked(sample, workflow(command))
    assert found.obstacle and not found.ways


def test_a_step_that_lints_with_an_unknown_tool_is_named_and_not_run(sample):
    steps = {"name": "Install linters", "run": "pip install mine"}, {"name": "Lint the pages", "run": "mine pages"}
    assert [(each.typed, each.ways) for each in asked(sample, workflow(*steps))] == [("mine pages", [])]


def test_a_linter_that_only_ci_installs_is_added_at_its_version_in_its_folder(sample):
    step = {"run": "pip install flake8==6.1.0 flake8-bugbear\nflake8", "working-directory": "./api"}
    [found] = asked(sample, workflow(step))
    assert found.ways[1].check == "cd api && ../.venv/bin/python -m flake8"
    assert found.ways[1].setup.endswith(" flake8==6.1.0 flake8-bugbear")


def test_a_linter_gets_the_variables_that_are_meant_for_it(sample):
    [found] = asked(sample, workflow({"run": "ESLINT_MODE='a b' npx eslint .", "env": {"REGION": "x"}}))
    assert found.ways[0].check == "export ESLINT_MODE='a b' && node_modules/.bin/eslint ."


@pytest.mark.parametrize(
    ("source", "is_run"),
    [('provider = "sqlite"\n  url = env("MINE")', True), ('provider = "postgresql"\n  url = env("MINE")', False)],
)
def test_prisma_is_given_a_scratch_database_or_is_not_run(sample, source, is_run):
    """Prisma fetches its engines from a host of its own, so a script stands in for it."""
    files = {"prisma/schema.prisma": f"datasource db {{\n  {source}\n}}\n", "prisma/migrations/1/migration.sql": ""}
    found = migrations_of(package_of(sample, files), Way())
    sample.write({"check.sh": found.script.encode(), "node_modules/.bin/prisma": '#!/bin/sh\necho "$2 $MINE"\n'})
    (sample.root / "node_modules/.bin/prisma").chmod(0o755)
    command = f"export MINE=yours && {found.command('check.sh')}"
    done = subprocess.run(["sh", "-c", command], cwd=sample.root, capture_output=True, text=True, check=False)
    assert (done.returncode == 0, "deploy file:" in done.stdout, "diff file:" in done.stdout) == (is_run,) * 3
    assert "yours" not in done.stdout


def surroundings(sample, files):
    root = package_of(sample, files)
    return Surroundings(root, jobs_of(root), lambda name: name != "UNUSED")


def test_the_tests_get_the_variables_of_their_step_but_no_secret_and_no_address(sample):
    given = {"MODE": "a b", "KEY": "${{ secrets.KEY }}", "UNUSED": "1", "PATH": "/x", "DB_HOST": "db.example.com"}
    given["STORE"] = "postgres://app:pw@db.example.com/live"
    steps = ({"run": "./deploy", "env": {"LIVE": "1"}}, {"run": "FAST=1 pytest", "env": given})
    around = surroundings(sample, workflow(*steps, services={"db": {"image": "postgres:16"}}))
    lead = "export MODE='a b' FAST=1 && "
    wider = "export KEY=made-up-for-the-tests MODE='a b' FAST=1 && "
    assert around.leads(". db") == [f". db && {lead}", f". db && {wider}", ". db && ", lead, wider, ""]
    assert 'export DB_HOST="127.0.0.1"' in around.database.script and "example.com" not in around.database.script
    assert 'export STORE="postgres://$db_user:$db_password@127.0.0.1:$db_port/$db_name"' in around.database.script


@pytest.mark.parametrize(
    "files",
    [
        {".devcontainer/devcontainer.json": '{"containerEnv": {"DJANGO_SETTINGS_MODULE": "site.mine"}, // why\n}'},
        {"compose.yml": "services: {web: {build: ., environment: [DJANGO_SETTINGS_MODULE=site.mine]}}"},
        {"docs/a.rst": "DJANGO_SETTINGS_MODULE=site.prod\nexport DJANGO_SETTINGS_MODULE='site.mine'"},
    ],
)
def test_djangos_settings_are_found_where_a_newcomer_would_find_them(sample, files):
    leads = surroundings(sample, {"manage.py": "", **files}).leads("")
    assert leads == ["", "export DJANGO_SETTINGS_MODULE=site.mine && "]


def test_a_script_that_runs_each_packages_tests_becomes_a_check_for_each(sample):
    files = scripts(test="pnpm -r run test") | {"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: [apps/*]"}
    for folder, test in {"apps/a": "jest", "apps/b": "vitest", "apps/c": None, "other": "jest"}.items():
        files |= {f"{folder}/package.json": json.dumps({"scripts": {"test": test}}), f"{folder}/a.test.js": ""}
    ways = [suite[0] for suite in suites_of(package_of(sample, files).root, list(files))]
    assert [(way.folder, way.setup) for way in ways] == [(f"apps/{n}", "pnpm install --frozen-lockfile") for n in "ab"]
    assert all("TREADLE_JUNIT" in way.check for way in ways)


def test_a_backend_in_a_workspace_comes_before_tests_that_need_a_browser(sample):
    files = scripts(test="playwright test") | dict.fromkeys(("playwright.config.ts", "a.spec.ts", "a.ts", "b.ts"), "")
    files |= {"pyproject.toml": "[tool.uv.workspace]", "api/pyproject.toml": "[project]", "api/test_a.py": ""}
    ways = [suite[0] for suite in suites_of(package_of(sample, files).root, list(files))]
    assert [way.folder for way in ways] == ["api", ""] and ways[0].check.startswith("cd api && ")


@pytest.mark.slow
def test_what_passes_is_written_before_the_tests_and_stops_work_and_the_rest_is_named(sample, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    programs = {"shellcheck": "! grep -q ugly app.sh", "hadolint": "echo error: old; exit 1", "fly": "touch $0.ran"}
    for name, body in programs.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    files = {"TODO.md": "- [ ] ugly\n- [ ] fine\n", "Makefile": b"test:\n\ttrue\n", "app.sh": ""}
    sample.commit(files | workflow("make test", "shellcheck app.sh && fly deploy", "hadolint Dockerfile"))
    said = sample.treadle("init", "--agent", sample.agent("echo $TREADLE_TASK > app.sh")).stdout
    assert f"`hadolint Dockerfile`, from {CI}, is left out of `check`: it fails already (error: old)" in said
    assert "gives no result for each test" in said and not (tmp_path / "bin/fly.ran").exists()
    assert load_loop(sample.root, "backlog").check == ("shellcheck app.sh", "make test")
    sample.treadle("run", "--max-attempts=1", code=3)
    assert sample.outcomes() == {"ugly": "failed:check_failed", "fine": "done"}


def test_the_sandbox_shows_a_script_that_a_check_sources_before_it_is_committed(sample):
    sample.write({"started.sh": "", "read.txt": ""})
    programs = Programs(Home(os.environ), [sample.root])
    programs.add_started_by(f'. "{sample.root}/started.sh" && cp . {sample.root}/read.txt')
    assert {path.name for path in programs.needs} == {"started.sh"}
