"""Python projects: uv, Poetry, pip, or the interpreter that the person has."""

import configparser
import posixpath
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from treadle.process.tool import run_tool
from treadle.starter.detect.package import Package, Way
from treadle.suites.report_options import with_results

PYTEST = with_results("pytest -q")
_SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini")
_TEST_FILE = r"(.*/)?(test[^/]*|[^/]*_test)\.py"
_PURPOSES = ("(?:test|tests|testing)", "(?:dev|develop|development|local)")
_OWN = ".venv/bin/python"
_BORROWED = "The tests use the packages that you have installed, so a task cannot add one. A `setup` would allow that."


def ways(package: Package) -> Iterator[Way]:
    if member := _only_member(package):
        yield from (way._replace(folder=member.folder) for way in ways(member))
    elif package.matching(_TEST_FILE) or package.has("pyproject.toml"):
        for way in _Project(package).ways():
            yield way._replace(check=package.within(way.check), setup=package.within(way.setup))


def _only_member(package: Package) -> Package | None:
    """The one project that has all the tests, where the folder itself only holds a workspace of uv."""
    settings, tests = package.text("pyproject.toml"), package.matching(_TEST_FILE)
    if "[tool.uv.workspace]" not in settings or "[project]" in settings or "[tool.pytest" in settings:
        return None
    folders = (posixpath.dirname(path) for path in package.matching(r".+/pyproject\.toml"))
    tested = [folder for folder in folders if any(path.startswith(f"{folder}/") for path in tests)]
    return package.at(posixpath.join(package.folder, tested[0])) if len(tested) == 1 else None


def installer() -> str:
    """The command that adds packages to a workspace's own environment."""
    return "uv pip install -q -p .venv" if shutil.which("uv") else f"{_OWN} -m pip install -q"


class _Project:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._tests = package.matching(_TEST_FILE)
        self._toml: dict[str, Any] = {}
        with suppress(tomllib.TOMLDecodeError):
            self._toml = tomllib.loads(package.text("pyproject.toml"))
        self._extras = list(self._table("project", "optional-dependencies") or self._table("tool", "poetry", "extras"))
        self._requirements = [
            *package.matching(r"requirements(/base|/common)?\.txt"),
            *_for_tests(package.matching(r"(tests?/)?[\w-]*requirements([\w-]*|/[\w-]+)\.txt")),
        ]
        said = package.text(*_SETTINGS, *self._requirements, *self._tests[:20])
        self._uses_pytest = "pytest" in said or package.has("pytest.ini") or not re.search(r"unittest|django", said)

    def ways(self) -> Iterator[Way]:
        package, poetry = self._package, self._table("tool", "poetry")
        extras, groups = _for_tests(self._extras or self._old_extras()), _for_tests(self._table("dependency-groups"))
        lock = "".join(above.text("uv.lock") for above in package.upwards())
        if lock and shutil.which("uv"):
            check = self._check(
                "uv run python", "uv run pytest" if '"pytest"' in lock else "uv run --with pytest pytest"
            )
            chosen = "".join(f" --group {name}" for name in groups if name != "dev")
            yield Way(check, f"uv sync --all-extras{chosen}", python="uv run python")
            named = "".join(f" --extra {name}" for name in extras)
            yield Way(check, f"uv sync{named}{chosen}", python="uv run python")
        if (poetry or package.has("poetry.lock")) and shutil.which("poetry"):
            chosen = "".join(f" --with {name}" for name in _for_tests(poetry.get("group", {})))
            check = self._check("poetry run python", "poetry run pytest")
            yield Way(check, f"poetry install --all-extras{chosen}", python="poetry run python")
        if package.has("Pipfile") and shutil.which("pipenv"):
            check = self._check("pipenv run python", "pipenv run pytest")
            yield Way(check, "pipenv install --dev", python="pipenv run python")
        own = [way._replace(python=_OWN) for way in self._in_own_environment(extras, groups)]
        yield from own
        yield self._borrowed()._replace(caveat=_BORROWED if own else "")

    def _in_own_environment(self, extras: list[str], groups: list[str]) -> Iterator[Way]:
        package, uv = self._package, shutil.which("uv")
        wanted = [word for path in self._requirements for word in ("-r", path)]
        wanted += [word for name in groups for word in ("--group", name)]
        wanted += [] if extras or groups else self._listed_elsewhere()
        if self._uses_pytest and "pytest" not in wanted:
            wanted.append("pytest")
        pip = installer()
        make = "uv venv -q --allow-existing .venv" if uv else "python3 -m venv .venv"
        make += f" && {pip} -U pip" if groups and not uv else ""  # for --group
        check = self._check(_OWN)
        if self._table("project") or self._table("tool", "poetry") or package.has("setup.py"):
            # An editable install follows the Python, but not what is compiled.
            is_compiled = package.matching(r".*\.pyx") or re.search(r"maturin|Extension\(", package.text(*_SETTINGS))
            first = f"{pip} --no-deps -e . && " if is_compiled else ""
            has_commands = self._table("project", "scripts") or "console_scripts" in package.text(*_SETTINGS)
            first += 'export PATH="$PWD/.venv/bin:$PATH" && ' if has_commands else ""  # the tests may call them
            # The tests may cover an optional feature, and so need its extra.
            for chosen in dict.fromkeys((",".join(extras), ",".join(self._extras or extras))):
                itself = f".[{chosen}]" if chosen else "."
                yield Way(first + check, f"{make} && {pip} {shlex.join(['-e', itself, *wanted])}")
        if uv and self._table("project"):  # an application, which need not be installable
            wanted += ["-r", "pyproject.toml", *(word for name in extras for word in ("--extra", name))]
        if "-r" in wanted:
            yield Way(check, f"{make} && {pip} {shlex.join(wanted)}")

    def _borrowed(self) -> Way:
        package = self._package
        places = (Path(at.folder, name, "bin/python") for at in package.upwards() for name in (".venv", "venv"))
        own = {str(package.root / place): f'"$TREADLE_CHECKOUT/{place}"' for place in places}
        pythons = {program: typed for program, typed in {**own, "python3": "python3"}.items() if shutil.which(program)}
        for program, typed in pythons.items():
            if run_tool([program, "-c", "import pytest"], cwd=Path("/"), timeout=60).exit_code == 0:
                self._uses_pytest |= not package.has("manage.py")
                return Way(self._check(typed), python=typed)
        python = next(iter(pythons.values()), "python3")
        return Way(self._check(python, "pytest"), python=python)

    def _check(self, python: str, pytest: str = "") -> str:
        if self._uses_pytest:
            # With no test yet, pytest exits 5.
            return with_results(f"{pytest or f'{python} -m pytest'} -q") + ("" if self._tests else " || test $? = 5")
        if self._package.has("manage.py"):
            settings = self._package.text(*self._package.matching(r".*settings.*\.py"))
            collect = f"{python} manage.py collectstatic --noinput && "
            test = f"{python} manage.py test -v 2 --noinput"
            return collect + test if "ManifestStaticFilesStorage" in settings else test
        folder = posixpath.dirname(self._tests[0]) if self._tests else ""
        plain = not folder or self._package.has(f"{folder}/__init__.py")
        return with_results(f"{python} -m unittest discover" + ("" if plain else f" -s {shlex.quote(folder)}"))

    def _old_extras(self) -> list[str]:
        text = self._package.text("setup.py", "setup.cfg").partition("extras_require")[2]
        return list(dict.fromkeys(re.findall(r"""(?m)(?:^|["'{ ])(\w+)["']? *[:=]""", text)))

    def _listed_elsewhere(self) -> list[str]:
        """What the tests need, where only Poetry, PDM or tox is told."""
        groups = _for_tests(self._table("tool", "poetry", "group"))
        names = [name for group in groups for name in self._table("tool", "poetry", "group", group, "dependencies")]
        names += self._table("tool", "poetry", "dev-dependencies")
        pdm = self._table("tool", "pdm", "dev-dependencies")
        names += [str(name) for group in _for_tests(pdm) if isinstance(pdm[group], list) for name in pdm[group]]
        tox = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
        with suppress(configparser.Error):
            tox.read_string(self._package.text("tox.ini"))
            names += tox.get("testenv", "deps", fallback="").split("\n")
        return [name for name in dict.fromkeys(names) if re.fullmatch(r"\w[\w.\[\], <>=~!*-]*", name)]

    def _table(self, *keys: str) -> dict[str, Any]:
        table: Any = self._toml
        for key in keys:
            table = table.get(key) if isinstance(table, dict) else None
        return table if isinstance(table, dict) else {}


def _for_tests(names: Iterable[str]) -> list[str]:
    """The extras, groups or files that are named for the tests; or else those for development."""
    forms = (rf"(requirements[-_/])?{purpose}([-_/]requirements)?(\.txt)?" for purpose in _PURPOSES)
    return next(filter(None, ([name for name in names if re.fullmatch(form, name)] for form in forms)), [])
