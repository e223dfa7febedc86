"""What an application's tests need around them: variables, files of settings, and a database server."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

import json5

from treadle.starter.detect.ci import Job, Variables, document_of, inside, table, text, variables
from treadle.starter.detect.database import Database, database_of, is_address
from treadle.starter.detect.package import Package
from treadle.starter.detect.reach import Reached, reached
from treadle.suites.calls import runner_call

SETTINGS = "DJANGO_SETTINGS_MODULE"
# Frameworks read these, so the project need not mention them.
_READ_BY_OTHERS = (SETTINGS, "DJANGO_CONFIGURATION", "RAILS_ENV", "RACK_ENV", "NODE_ENV", "FLASK_APP", "TZ")
# These describe CI's machine or the container, and would be wrong here.
_NOT_TAKEN = ("PATH", "HOME", "USER", "SHELL", "ENV", "BASH_ENV", "CI", "LANG", "TMPDIR", "NODE_OPTIONS", "FORCE_COLOR")
_NOT_TAKEN_FAMILIES = ("LD_", "DYLD_", "GIT", "TREADLE_", "PYTHON", "PIP_", "UV_", "POETRY_", "BUNDLE_", "NPM_", "PG")
_STARTING = ("docker", "postgres", "pg_ctl", "mysql", "mariadb")
_MADE_UP = "made-up-for-the-tests"  # in the place of what only CI knows, such as a secret key
_SAMPLES = ("test", "ci", "example", "sample", "dist", "template", "devcontainer")
_MODULES = ("test", "tests", "testing", "ci", "dev", "development", "local")
_COMPOSE = r"(\.devcontainer/)?(docker-)?compose(\.(override|dev|local|test|ci))?\.ya?ml"


class Surroundings:
    """`mentions` says whether the project's source has a word."""

    def __init__(self, package: Package, jobs: Sequence[Job], mentions: Callable[[str], bool]) -> None:
        self._package, self._root, self._mentions = package, package.at(""), mentions
        self._job, self._steps, self.ci_tests = Job("", [], {}), list[Reached](), Reached([], "", {})
        for job in jobs:
            steps = [step for script in job.scripts for step in reached(self._root, script)]
            tests = [step for step in steps if runner_call(step.words) and step.folder in (package.folder, "")]
            if tests and (not self._job.file or (job.services and not self._job.services)):
                self._job, self._steps, self.ci_tests = job, steps, tests[0]

    @cached_property
    def database(self) -> Database | None:
        services = {text(each.get("image")): variables(each.get("environment")) for each in self._containers}
        given = [self._of_dev_container, self.ci_tests.variables]
        found = database_of(self._package, self._job.services, services, given)
        # A job may also start the server in a step.
        is_started = any(word.startswith(_STARTING) for step in self._steps for word in step.words[:4])
        return found and found._replace(is_shown=found.is_shown or is_started)

    @property
    def ci_migrates(self) -> bool:
        return any({"upgrade", "migrate"}.intersection(step.words) for step in self._steps)

    def leads(self, server: str) -> list[str]:
        """What to put before a test command, the likeliest first. `server` is the command that starts the database."""
        ci = self.ci_tests.variables | self._settings_option()
        made_up = {name: _MADE_UP for name, value in ci.items() if "${{" in value and "URL" not in name}
        wider, copies = self._of_dev_container | made_up, self._copies_in_ci()
        wider |= {name: value for name, value in ci.items() if "$" not in value}
        choices = [(copies, ci), (copies or self._samples(), wider)]
        choices += [(choices[1][0], wider | {SETTINGS: module}) for module in self._settings_modules()]
        plain = [*(self._lead(*choice) for choice in choices), ""]
        served = [f"{server} && {lead}" for lead in plain] if self.database else []
        needs_none = self._job.file and not (self.database and self.database.is_shown)
        return list(dict.fromkeys([*plain, *served] if needs_none else [*served, *plain]))

    def _lead(self, copies: Sequence[tuple[str, str]], given: Variables) -> str:
        exported = [f"{name}={shlex.quote(value)}" for name, value in given.items() if self._is_taken(name, value)]
        steps = [shlex.join(["cp", *copy]) for copy in copies] + [f"export {' '.join(exported)}"] * bool(exported)
        return "".join(f"{step} && " for step in steps)

    def _is_taken(self, name: str, value: str) -> bool:
        """A database's address is never taken: it may be one that matters."""
        if name in _NOT_TAKEN or name.startswith(_NOT_TAKEN_FAMILIES) or "$" in value or not value.isprintable():
            return False
        return not is_address(name, value) and (name in _READ_BY_OTHERS or self._mentions(name))

    @cached_property
    def _containers(self) -> list[dict[str, Any]]:
        files = [
            (each, file) for each in dict.fromkeys((self._package.folder, "")) for file in self._compose_files(each)
        ]
        documents = (document_of(self._root.at(folder), file) for folder, file in files)
        return [table(service) for document in documents for service in table(document.get("services")).values()]

    def _compose_files(self, folder: str) -> list[str]:
        return self._root.at(folder).matching(_COMPOSE)

    @cached_property
    def _of_dev_container(self) -> Variables:
        found = variables(*(each.get("environment") for each in self._containers if "build" in each))
        for file in self._root.matching(r"\.devcontainer(/([^/]+/)?devcontainer)?\.json"):
            with suppress(ValueError, RecursionError):
                settings = table(json5.loads(self._root.text(file)))
                found |= variables(settings.get("containerEnv"), settings.get("remoteEnv"))
        # Another container's address means nothing here.
        return {
            name: value
            for name, value in found.items()
            if "prod" not in value and (is_address(name, value) or not ("://" in value or name.endswith("_HOST")))
        }

    def _settings_option(self) -> Variables:
        words = " ".join(self.ci_tests.words).replace("=", " ").split()
        return next(({SETTINGS: value} for word, value in pairwise(words) if word in ("--settings", "--ds")), {})

    def _copies_in_ci(self) -> list[tuple[str, str]]:
        """Where CI puts a tracked file of settings in its place."""
        steps = (step for step in self._steps if step.words[0] in ("cp", "mv") and len(step.words) == 3)
        pairs = [(inside(step.folder, step.words[1]), inside(step.folder, step.words[2])) for step in steps]
        tracked = set(self._root.tracked)
        return [
            (a, b) for a, b in pairs if a in tracked and b not in tracked and not b.startswith(("/", "..", "~", "$"))
        ]

    def _samples(self) -> list[tuple[str, str]]:
        """The samples that a README would tell a newcomer to copy."""
        package, found = self._package, {}
        for target in (".env", "config/database.yml"):
            stem, suffix = posixpath.splitext(target)
            names = (name for kind in _SAMPLES for name in (f"{target}.{kind}", f"{stem}.{kind}{suffix}"))
            if target not in package.tracked and (sample := next(filter(package.tracked.__contains__, names), None)):
                found[inside(package.folder, sample)] = inside(package.folder, target)
        return list(found.items())

    def _settings_modules(self) -> Iterator[str]:
        """Django's settings for tests or development: those that the project's files name, then those that it has."""
        package = self._package
        if not package.matching(r"([^/]+/)?manage\.py"):
            return
        files = package.matching(r"(docs?/.*|[^/]*)\.(md|rst|txt|ini|cfg|toml|sh)|Makefile|.*Dockerfile.*|\.env.*")
        named = named_settings(package, files[:200])
        paths = package.matching(rf".*settings[/_]({'|'.join(_MODULES)})\.py|.*({'|'.join(_MODULES)})_settings\.py")
        modules = [*named, *(path.removeprefix("src/").removesuffix(".py").replace("/", ".") for path in paths)]
        yield from sorted(dict.fromkeys(m for m in modules if "prod" not in m), key=lambda m: "test" not in m)[:3]


def named_settings(package: Package, files: Sequence[str]) -> list[str]:
    """The modules that these files give Django as its settings."""
    return re.findall(rf"""(?:{SETTINGS}|--settings|--ds)["']? ?[=: ] ?["']?(\w[\w.]*\w)""", package.text(*files))
