"""Cutting a check down to some files."""

import json
import subprocess

import pytest

from treadle.suites.narrow import narrowed

J = '--junitxml="$TREADLE_JUNIT"'
VITEST = "--coverage.enabled=false --passWithNoTests=false"
BIN = 'PATH="$PWD/node_modules/.bin:$PATH"'
MAVEN = "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false -Djacoco.skip"
PY, JS, JAVA = "tests/test_a.py", "test/a.test.js", "app/src/test/java/p/ATest.java"
TREE = {
    PY: "def test_a(): ...",
    "tests/test_it's $x.py": "def test_b(): ...",
    "tests/conftest.py": "import pytest",
    JS: "test('a', () => {})",
    "test/helper.js": "export const one = 1",
    "a_test.go": "package a",
    "b/b_test.go": "package b",
    "other/go.mod": "module other",
    "other/c_test.go": "package c",
    "Cargo.toml": '[package]\nname = "top"',
    "src/lib.rs": "#[cfg(test)]",
    "src/documented.rs": "/// ```\n/// one();\n/// ```",
    "tests/api.rs": "#[test]",
    "tests/common/mod.rs": "pub fn help() {}",
    "crates/x/Cargo.toml": '[package]\nname = "x"',
    "crates/x/src/main.rs": "#[test]",
    "spec/a_spec.rb": "describe",
    "test/a_test.rb": "class",
    "test/test_helper.rb": "require",
    JAVA: "package p;\n@Test",
}


def narrow(command, files, more=None):
    tree = TREE | (more or {})
    return narrowed(command, files, lambda path: tree.get(path, "").encode())


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        (f"pytest -q {J}", [PY, "tests/conftest.py", "tests/test_gone.py", JS], f"pytest -q {J} {PY}"),
        ("uv run --with pytest pytest -m 'not slow' tests/", [PY], f"uv run --with pytest pytest -m 'not slow' {PY}"),
        ('A=1 "$X/bin/python" -m pytest . 2>&1', [PY], f'A=1 "$X/bin/python" -m pytest {PY} 2>&1'),
        ("ruff check . && make data && pytest --cov a && mypy", [PY], f"make data && pytest --cov a --no-cov {PY}"),
        ("cd tests && poetry run pytest", [PY], "cd tests && poetry run pytest test_a.py"),
        ("pytest && npx vitest --coverage", [JS], f"npx vitest run {VITEST} {JS}"),
        ("python3 -m unittest discover -s tests", [PY], "python3 -m unittest discover -s tests -k 'test_a.*'"),
        ("python3 -m unittest -v", [PY], "python3 -m unittest -v -k 'tests.test_a.*'"),
        ("jest --coverage -i", [JS], f"jest -i --coverage=false --passWithNoTests=false --runTestsByPath {JS}"),
        ("node --import tsx --test 'test/**/*.js'", [JS, "test/helper.js"], f"node --import tsx --test {JS}"),
        ("c8 --100 mocha -R tap test", [JS, "test/helper.js"], f"mocha -R tap {JS}"),
        ("go test -tags x ./...", ["a_test.go", "b/b_test.go", "other/c_test.go"], "go test -tags x . ./b"),
        ("cargo test -- -q", ["tests/api.rs", "src/lib.rs"], "cargo test -p top --test api --lib -- -q"),
        ("cargo test --workspace", ["crates/x/src/main.rs"], "cargo test -p x --bins"),
        ("cargo test", ["src/documented.rs"], "cargo test -p top --doc"),
        ("cargo test", ["src/documented.rs", "src/lib.rs"], "cargo test -p top"),
        ("bundle exec rspec -f json spec", ["spec/a_spec.rb"], "bundle exec rspec -f json spec/a_spec.rb"),
        ("bin/rails test -v", ["test/a_test.rb"], "bin/rails test -v test/a_test.rb"),
        ("rake test", ["test/a_test.rb", "test/test_helper.rb"], "rake test 'TEST={test/a_test.rb}'"),
        ("mvn test; c=$?; cp a b; exit $c", [JAVA], f"mvn test -Dtest=p.ATest {MAVEN}; c=$?; cp a b; exit $c"),
        ("./gradlew test --continue", [JAVA], "./gradlew :app:test --tests p.ATest --continue"),
    ],
)
def test_only_the_files_run(command, files, expected):
    assert narrow(command, files) == expected


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("make test", PY),
        ("pytest", "tests/conftest.py"),
        ("pytest tests/unit", PY),
        ("pytest --ignore=tests", PY),
        ("pytest $(cat list)", PY),
        ("pytest $FOLDERS", PY),
        ("pip install pytest", PY),
        ("uv run --directory sub pytest", PY),
        ("for n in 1 2; do pytest; done", PY),
        ("docker run image pytest", PY),
        ("node --test", "test/helper.js"),
        ("tsc && node --test dist", JS),
        ("go test", "b/b_test.go"),
        ("cargo test", "tests/common/mod.rs"),
        ("cargo test --lib", "tests/api.rs"),
        ("pytest 'open", PY),
        ("", PY),
    ],
)
def test_what_cannot_be_narrowed(command, file):
    assert narrow(command, [file]) is None


@pytest.mark.parametrize(
    ("command", "scripts", "inner"),
    [
        (
            "pnpm run test --bail=1",
            {"test": "pnpm lint && vitest run --coverage"},
            f"vitest run --bail=1 {VITEST} {JS}",
        ),
        ("npm test -- -R tap", {"pretest": "tsc", "test": "mocha"}, f"tsc && mocha -R tap {JS}"),
        ("yarn test", {"test": "yarn ok && node --test && tsd", "ok": "tsc --noEmit"}, f"node --test {JS}"),
        ("npm test", {"test": "npm test"}, None),
        ("npm test --workspaces", {"test": "mocha"}, None),
        ("npm test", {"test": "ava"}, None),
    ],
)
def test_a_script_is_followed_to_its_runner(command, scripts, inner):
    found = narrow(f"CI=1 {command}", [JS], {"package.json": json.dumps({"scripts": scripts})})
    assert found == (inner and f"CI=1 {BIN} sh -c '{inner}'")


def test_a_path_stays_text_through_nested_scripts(tmp_path):
    (tmp_path / "node_modules/.bin").mkdir(parents=True)
    (tmp_path / "node_modules/.bin/pytest").write_text('#!/bin/sh\nprintf "[%s]" "$@"')
    (tmp_path / "node_modules/.bin/pytest").chmod(0o755)
    manifest = json.dumps({"scripts": {"test": "npm run unit", "unit": "pytest"}})
    command = narrow("npm test", ["tests/test_it's $x.py"], {"package.json": manifest})
    assert subprocess.check_output(command, shell=True, cwd=tmp_path, text=True) == "[tests/test_it's $x.py]"


@pytest.mark.parametrize(
    ("file", "settings", "added"),
    [
        ("tox.ini", "[testenv]\ncommands = pytest --cov shop\n", ""),
        ("tox.ini", "[pytest]\naddopts = -q\n[testenv]\ncommands = pytest --cov shop\n", ""),
        ("setup.cfg", "[tool:pytest]\naddopts =\n    -q\n    --cov=shop\n", " --no-cov"),
        ("pyproject.toml", '[tool.pytest]\nini_options.addopts = """\n-q\n--cov=shop\n"""\n', " --no-cov"),
        ("pyproject.toml", '[tool.pytest]\r\naddopts = [\r\n"--cov",\r\n]\r\n', " --no-cov"),
    ],
)
def test_coverage_is_turned_off_only_where_pytest_is_set_to_measure_it(file, settings, added):
    assert narrow("pytest", [PY], {file: settings}) == f"pytest{added} {PY}"


@pytest.mark.parametrize(
    ("command", "file", "more", "expected"),
    [
        ("python manage.py test -v 2", PY, {}, "python manage.py test -v 2 -k '*tests.test_a.*'"),
        ("bun test --coverage", JS, {}, f"bun test ./{JS}"),
        (
            "yarn test",
            JS,
            {"package.json": '{"scripts": {"test": "bun test"}}', "yarn.lock": "#\n__metadata:\n"},
            f"yarn exec sh -c 'bun test ./{JS}'",
        ),
    ],
)
def test_django_bun_and_yarn_without_a_folder_of_programs(command, file, more, expected):
    assert narrow(command, [file], more) == expected
