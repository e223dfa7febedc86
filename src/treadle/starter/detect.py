"""How a project runs its tests."""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from treadle.process.tool import run_tool

_JUNIT = '--junitxml="$TREADLE_JUNIT"'
_NODE_INSTALLS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install"),
    "bun.lock": ("bun run", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_BY_FILE = {
    "Cargo.toml": ("cargo test", ""),
    "go.mod": ("go test ./...", ""),
    ".rspec": ("bundle exec rspec", "bundle install"),
    "bin/rails": ("bin/rails test", "bundle install"),
    "Rakefile": ("bundle exec rake test", "bundle install"),
    "gradlew": ("./gradlew test", ""),
    "mvnw": ("./mvnw -q test", ""),
    "pom.xml": ("mvn -q test", ""),
    "mix.exs": ("mix test", "mix deps.get"),
}


class Testing(NamedTuple):
    check: str = ""
    setup: str = ""


def testing_of(root: Path, tracked: list[str]) -> Testing:
    """`tracked` are the files that git has."""
    finders: list[Callable[[], Testing | None]] = [
        lambda: _node(root),
        lambda: _other(root),
        lambda: _python(root, tracked),
    ]
    found = next(filter(None, (find() for find in finders)), Testing())
    # pytest is called directly, since its report makes the gates sharper.
    if _JUNIT not in found.check and re.search(r"^test[ \t]*:", _text(root / "Makefile"), re.MULTILINE):
        return Testing("make test", found.setup)
    return found


def commit_hook(root: Path, hooks: Path) -> str:
    """The command that runs the project's commit hooks, which Treadle's own commits skip."""
    if (root / ".pre-commit-config.yaml").exists():
        return "pre-commit run --all-files"
    if (root / "lefthook.yml").exists():
        return "lefthook run pre-commit --all-files"
    if (root / ".husky/pre-commit").exists():
        return "sh .husky/pre-commit"
    hook = hooks / "pre-commit"
    return f'"$TREADLE_CHECKOUT/{hook.relative_to(root)}"' if hook.is_file() and hook.is_relative_to(root) else ""


def _python(root: Path, tracked: list[str]) -> Testing | None:
    tests = [path for path in tracked if re.search(r"(^|/)(test_?[^/]*|[^/]*_test)\.py$", path)]
    if not tests and not (root / "pyproject.toml").exists():
        return None
    if '"pytest"' in _text(root / "uv.lock") and shutil.which("uv"):
        return Testing(f"uv run pytest -q {_JUNIT}", "uv sync --all-extras")
    if '"pytest"' in _text(root / "poetry.lock") and shutil.which("poetry"):
        return Testing(f"poetry run pytest -q {_JUNIT}", "poetry install")
    own = {str(root / name / "bin/python"): f'"$TREADLE_CHECKOUT/{name}/bin/python"' for name in (".venv", "venv")}
    pythons = {program: typed for program, typed in {**own, "python3": "python3"}.items() if shutil.which(program)}
    for program, typed in pythons.items():
        if run_tool([program, "-c", "import pytest"], cwd=Path("/"), timeout=60).exit_code == 0:
            return Testing(f"{typed} -m pytest -q {_JUNIT}")
    python = next(iter(pythons.values()), "python3")
    if tests and not shutil.which("pytest") and "unittest" in _text(root / tests[0]):
        folder = tests[0].rpartition("/")[0]
        plain = not folder or f"{folder}/__init__.py" in tracked or not re.fullmatch(r"[\w/-]+", folder)
        return Testing(f"{python} -m unittest discover" + ("" if plain else f" -s {folder}"))
    return Testing(f"pytest -q {_JUNIT}")


def _node(root: Path) -> Testing | None:
    try:
        manifest = json.loads(_text(root / "package.json"))
        script = str(manifest["scripts"]["test"])
    except (ValueError, LookupError, TypeError):
        return None
    if "no test specified" in script:
        return None
    unlocked = "npm install --no-package-lock" if {"dependencies", "devDependencies"} & manifest.keys() else ""
    runner, setup = next((tools for lock, tools in _NODE_INSTALLS.items() if (root / lock).exists()), ("npm", unlocked))
    return Testing(f"CI=1 {runner} test", setup)  # without CI, jest and vitest may wait for changes


def _other(root: Path) -> Testing | None:
    found = (Testing(*commands) for file, commands in _BY_FILE.items() if (root / file).exists())
    return next((testing for testing in found if "bundle" not in testing.setup or (root / "Gemfile").exists()), None)


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
