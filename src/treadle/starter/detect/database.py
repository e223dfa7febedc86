"""Which database server an application's tests need, and by which variables they find it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treadle.starter.detect.ci import Variables
from treadle.starter.detect.package import Package
from treadle.starter.scripts import script
from treadle.workspace.copies import env_variables


class _Kind(NamedTuple):
    title: str
    scheme: str
    images: tuple[str, ...]
    drivers: tuple[str, ...]  # as a manifest names them
    install: str


_KINDS = {
    "postgres": _Kind(
        "PostgreSQL",
        "postgresql",
        ("postgres", "postgis", "pgvector"),
        ("psycopg", "asyncpg", '"pg"', "'pg'", '"postgres":', '"postgresql"'),
        "`apt install postgresql` or `brew install postgresql`",
    ),
    "mysql": _Kind(
        "MySQL",
        "mysql",
        ("mysql", "mariadb"),
        ("mysqlclient", "pymysql", "mysql2", "trilogy", '"mysql"'),
        "`apt install mariadb-server` or `brew install mysql`",
    ),
}
_MANIFESTS = r"pyproject\.toml|Pipfile|requirements[^.]*\.txt|Gemfile|package\.json|prisma/schema\.prisma"
_SETTINGS = r"(.*/)?((settings|config|conf|env|db|database)[^/]*|settings/[^/]*)\.(py|yml|[jt]s|rb|prisma)"
_FAMILIES = {"DB", "DATABASE", "POSTGRES", "POSTGRESQL", "PG", "MYSQL", "MARIADB", "SQL", "RDS"}
# What a variable holds, by the end of its name.
_PARTS = {
    **dict.fromkeys(("HOST", "HOSTNAME", "SERVER"), "127.0.0.1"),
    "PORT": "$db_port",
    **dict.fromkeys(("USER", "USERNAME"), "$db_user"),
    **dict.fromkeys(("PASSWORD", "PASS", "PWD"), "$db_password"),
    **dict.fromkeys(("NAME", "DB", "DATABASE"), "$db_name"),
    **dict.fromkeys(("URL", "URI", "DSN"), "://$db_user:$db_password@127.0.0.1:$db_port/$db_name"),
}
NOT_INSTALLED, UNUSED = "No server is installed", "Nothing connected to the database server"  # the script says these


class Database(NamedTuple):
    kind: str
    is_shown: bool  # CI starts such a server for the tests
    script: str  # starts one

    @property
    def title(self) -> str:
        return _KINDS[self.kind].title

    @property
    def install(self) -> str:
        return _KINDS[self.kind].install


def database_of(
    package: Package, in_ci: Mapping[str, Variables], in_compose: Mapping[str, Variables], given: Sequence[Variables]
) -> Database | None:
    """Services are by their image. `given` are the variables that tests get elsewhere."""
    manifests = package.text(*package.matching(_MANIFESTS)).lower()
    services = [(image, each, group is in_ci) for group in (in_ci, in_compose) for image, each in group.items()]
    used = [name for name, kind in _KINDS.items() if any(driver in manifests for driver in kind.drivers)]
    for image, service, is_shown in services:
        for name, kind in _KINDS.items():
            if (is_shown or name in used) and any(word in image for word in kind.images):
                return Database(name, is_shown, _script(package, name, service, given))
    return Database(used[0], False, _script(package, used[0], {}, given)) if used else None


def is_address(name: str, value: str) -> bool:
    """Whether a variable says where a database server is, or how to log in there."""
    return not value.startswith("sqlite") and bool(_part_of(name) or _scheme_of(value))


def _part_of(name: str) -> str:
    """Which part of an address a name such as APP_DB_HOST or DBPASS stands for."""
    for ending, part in _PARTS.items():
        if name.endswith(ending) and name.removesuffix(ending).rstrip("_").rpartition("_")[2] in _FAMILIES:
            return part
    return ""


def _scheme_of(value: str) -> str:
    scheme, found, _ = value.partition("://")
    return scheme if found and scheme.startswith(("postg", "psql", "mysql", "mariadb", "trilogy")) else ""


def _script(package: Package, kind: str, service: Variables, given: Sequence[Variables]) -> str:
    settings = package.text(*package.matching(_SETTINGS)[:100], *package.matching(r"prisma/.*\.prisma"))
    samples = [each.text(file) for each in package.upwards() for file in each.matching(r"\.env[^/]*")]
    values = dict.fromkeys(re.findall(r"\b[A-Z][A-Z_0-9]+\b", settings), "")
    values |= {name: value for text in samples for name, value in env_variables(text) if name.isidentifier()}
    for each in given:
        values |= each
    scheme = next((name for name in ("mysql2", "trilogy") if name in package.text("Gemfile") and kind == "mysql"), "")
    parts = {name: _PARTS["URL"] if _scheme_of(value) else _part_of(name) for name, value in values.items()}
    carries_password = any("$db_password" in part for part in parts.values())
    lines = ["export RAILS_ENV=test"] if package.has("bin/rails") else []
    for name, part in sorted((parts | {"DATABASE_URL": _PARTS["URL"]}).items()):
        start = _scheme_of(values.get(name, "")) or scheme or _KINDS[kind].scheme if part.startswith(":") else ""
        lines += [f'export {name}="{start}{part}"'] if part else []
    # Settings may have CI's names written in them. A password that need not be known is made up for each server.
    known = {_part_of(name): value for name, value in service.items() if value.replace("-", "_").isidentifier()}
    user = known.get("$db_user", "postgres" if kind == "postgres" else "root")
    words = {
        "title": _KINDS[kind].title,
        "user": user,
        "name": known.get("$db_name", "app_test"),
        "password": shlex.quote("" if carries_password else known.get("$db_password", "")),
        "server": script(kind),
        "variables": "\n".join(lines),
    }
    return script("database", words)
