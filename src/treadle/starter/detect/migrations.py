"""The framework whose migrations a package has, and how its script is called."""

import posixpath
import shlex
from typing import NamedTuple

from treadle.starter.detect import node
from treadle.starter.detect.package import Package, Way
from treadle.starter.detect.surroundings import SETTINGS, named_settings
from treadle.starter.scripts import script
from treadle.suites.linters import MIGRATIONS

_OF_PYTEST = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")


class Migrations(NamedTuple):
    framework: str
    model: str  # what they must agree with
    program: str  # the script's arguments
    variables: str = ""
    lead: str = ""  # what it may need beside the tests' variables

    @property
    def file(self) -> str:
        return self.framework + MIGRATIONS

    @property
    def script(self) -> str:
        return script("migrations", {"title": self.model}) + script(self.framework)

    @property
    def is_left_to_the_person(self) -> bool:
        """Whether tests expect a database that is migrated. Django and Rails make their own."""
        return self.framework in ("alembic", "prisma")

    def command(self, path: str, mode: str = "") -> str:
        return f"{mode} {self.variables}sh {path} {self.program}".strip()


def migrations_of(package: Package, way: Way) -> Migrations | None:
    """`way` is how the package is tested."""
    if package.has("bin/rails") and package.matching(r"db/(migrate/.*|schema)\.rb") and "rails" in way.check:
        return Migrations("rails", "schema file", "bin/rails")
    if way.python:
        return _in_python(package, way.python)
    schemas = package.matching(r"(.*/)?schema\.prisma")
    if schemas and any(
        path.startswith(posixpath.join(posixpath.dirname(schemas[0]), "migrations/")) for path in package.tracked
    ):
        return Migrations("prisma", "schema", node.launched(package, "prisma"), f"SCHEMA={shlex.quote(schemas[0])} ")
    return None


def _in_python(package: Package, python: str) -> Migrations | None:
    managers = sorted(package.matching(r"((?!tests?/|examples?/)[^/]+/)?manage\.py"), key=len)
    if managers and package.matching(r".*/(migrations/__init__|models)\.py") and "django" in package.text(managers[0]):
        lead = "".join(f"export {SETTINGS}={module} && " for module in named_settings(package, _OF_PYTEST)[:1])
        return Migrations("django", "models", f"{python} {shlex.quote(managers[0])}", lead=lead)
    for settings in sorted(package.matching(r"((?!tests?/|examples?/)[^/]+/){0,2}alembic\.ini"), key=len):
        if "current_app" in package.text(posixpath.join(posixpath.dirname(settings), "env.py")):
            return Migrations("alembic", "models", python, "ALEMBIC='flask db' ")
        tool = shlex.quote(f"alembic -c {settings}")
        return Migrations("alembic", "models", python, f"ALEMBIC={tool} " if "/" in settings else "")
    return Migrations("alembic", "models", python) if "[tool.alembic]" in package.text("pyproject.toml") else None
