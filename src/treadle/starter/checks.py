"""The checks of a new loop: its tests, and what else the project's CI would ask. Each is tried before it is written."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from treadle.errors import TreadleError
from treadle.model.loop import stands_alone
from treadle.starter.detect import Suite
from treadle.starter.detect.ci import Job, jobs_of
from treadle.starter.detect.linters import Asked, asked_for
from treadle.starter.detect.migrations import migrations_of
from treadle.starter.detect.package import Package, Way
from treadle.starter.detect.surroundings import Surroundings
from treadle.starter.tailor import RecipeFiller
from treadle.starter.trial import Trial, Tried, complaint_of
from treadle.suites.linters import PREPARING
from treadle.text import listed

_NO_RESULTS = (
    "That check gives no result for each test. So one old failure would stop every task, a test that vanishes is"
    ' missed, and proof takes the whole suite. To mend that, have it write JUnit to "$TREADLE_JUNIT".'
)
_SHARED = (
    "The tests have no {title} server of their own. If they use yours, leave `parallel` at 1. For one in each check,"
    " its programs must be installed and the settings must read DATABASE_URL; then run `treadle init --force`."
)
_NOT_INSTALLED = ("No module named", "not found", "not currently included in the bundle")


class Checks:
    """With no `trial`, the likeliest tests are taken, and nothing that would need trying."""

    def __init__(self, tailor: RecipeFiller, trial: Trial | None) -> None:
        self._tailor, self._trial, self._tell = tailor, trial, tailor.tell
        self._repo = tailor.project.repo
        self._root = Package(self._repo.root, tailor.tracked)
        self._written: list[str] = []

    def choose(self, hook: str) -> list[Tried]:
        """The checks in the order in which they are to run. `hook` is an installed pre-commit hook."""
        taken: list[Tried] = []
        try:
            tests = list(self.tests())
            others = [*self._linters(tests), *self._migrations(tests)] if self._tailor.is_detected else []
            taken = [*sorted(others, key=lambda tried: tried.seconds), *tests]
            if self._trial and hook:
                tried = self._trial.of(Way(hook, tests[0].way.setup), tests[0].copy)
                taken += [] if tried.failed else [tried]
        finally:
            self._keep_scripts_of(taken)
        return taken

    def tests(self) -> Iterator[Tried]:
        """The main suite must work. Another is left out if it does not."""
        for suite in self._tailor.suites:
            try:
                yield self._suite(suite)
            except TreadleError as error:
                if suite is self._tailor.suites[0]:
                    raise
                self._tell(
                    f"Those tests are left out of `check`, so no task is held to them. To add them, {error.fix}."
                )

    def _suite(self, suite: Suite) -> Tried:
        first, leads, around = suite[0], [""], None
        if self._tailor.is_detected and first.check:
            around = Surroundings(self._root.at(first.folder), self._jobs, self._mentions)
            name = "-".join(filter(None, (first.folder.replace("/", "-"), around.database and around.database.kind)))
            leads = around.leads(f". {self._script(f'{name}.sh', around.database.script)}" if around.database else "")
            if around.database:
                suite = [each for way in suite for each in self._with_migrations_first(way, around)]
                first = suite[0]
        if not self._trial or not (first.setup or (first.check and stands_alone(first.check))):
            return Tried(first, lead=leads[0])
        tried = self._trial.first_usable(suite, leads, around)
        if tried.failed:
            rule = "no task may make a test worse" if tried.failed.tests else "no task lands until they pass"
            self._tell(f"Some tests fail already, so the loop has `allow_red`: {rule}.")
        if tried.run and tried.way.check and tried.run.tests is None and self._tailor.is_detected:
            self._tell(_NO_RESULTS)
        if around and around.database and around.database.is_shown and not tried.has_database:
            self._tell(_SHARED.format(title=around.database.title))
        if tried.way.caveat:
            self._tell(tried.way.caveat)
        return tried

    def _with_migrations_first(self, way: Way, around: Surroundings) -> list[Way]:
        """A check's own server is empty, and some tests expect their tables."""
        package = self._root.at(way.folder)
        found = migrations_of(package, way)
        if not found or not found.is_left_to_the_person:
            return [way]
        command = found.command(self._script(found.file, found.script), PREPARING)
        start = package.within("true").removesuffix("true")
        prepared = way._replace(check=f"{start}{command} && {way.check.removeprefix(start)}")
        return [prepared, way] if around.ci_migrates else [way, prepared]

    def _linters(self, tests: Sequence[Tried]) -> list[Tried]:
        asked = asked_for(self._root.at(self._tailor.folder), self._jobs, [tried.way for tried in tests])
        if not self._trial:
            if asked:
                self._tell(
                    f"Left out of `check`, since nothing was tried: {listed([f'`{a.typed}`' for a in asked], 9)}."
                )
            return []
        taken: list[Tried] = []
        for each in asked:
            tried = self._linter(self._trial, each, tests, taken)
            if tried and not tried.failed:
                taken.append(tried)
                continue
            why = f"it fails already ({complaint_of(tried.failed)})" if tried and tried.failed else each.obstacle
            self._tell(f"`{each.typed}`, from {each.source}, is left out of `check`: {why}.")
        return taken

    def _linter(self, trial: Trial, asked: Asked, tests: Sequence[Tried], others: Sequence[Tried]) -> Tried | None:
        """One that loads the project, as mypy may, gets the tests' variables if it fails without them."""
        setups, copy = [tried.way.setup for tried in (*tests, *others)], [p for tried in tests for p in tried.copy]
        tried = None
        for way in asked.ways:
            tried = trial.of(way, copy, after=setups)
            if not tried.failed or not any(sign in tried.failed.output for sign in _NOT_INSTALLED):
                break
        if tried and tried.failed and not tried.failed.setup and tests[0].lead and asked.loads_the_project:
            return trial.of(tried.way, copy, tests[0].lead, setups)
        return tried

    def _migrations(self, tests: Sequence[Tried]) -> Iterator[Tried]:
        for test in tests:
            package = self._root.at(test.way.folder)
            if not (found := migrations_of(package, test.way)):
                continue
            path = self._script(found.file, found.script)
            ways = [Way(package.within(found.command(path, mode)), test.way.setup) for mode in ("", "COMPARE=no")]
            if not self._trial:
                yield Tried(ways[0], lead=test.lead)
                continue
            setups = [tried.way.setup for tried in tests]
            leads = dict.fromkeys((test.lead, test.lead + found.lead))
            tries = (self._trial.of(way, test.copy, lead, setups) for way in ways for lead in leads)
            if not (tried := next((tried for tried in tries if not tried.failed), None)):
                self._tell("The migrations cannot be applied to a scratch database today, so no check applies them.")
                continue
            if tried.way != ways[0]:
                self._tell(f"The migrations do not agree with the {found.model} today, so they are only applied.")
            yield tried

    @cached_property
    def _jobs(self) -> list[Job]:
        return jobs_of(self._root)

    def _mentions(self, word: str) -> bool:
        elsewhere = (":!.github", ":!.devcontainer", ":!.circleci", ":!.gitlab-ci.yml", ":!*compose*", ":!*.md")
        return not self._repo.git.try_run("grep", "-qIiwFe", word, "--", *elsewhere).exit_code

    def _script(self, name: str, text: str) -> str:
        """Write a script, unless the person has it already. Gives the word by which a check calls it."""
        safe = "".join(letter if letter.isalnum() or letter in ".-" else "_" for letter in name)
        path = f"{self._tailor.home}/{safe}"
        if not (file := self._repo.root / path).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
            self._written.append(path)
        return shlex.quote(path) if os.path.isabs(path) else f'"$TREADLE_CHECKOUT/{path}"'

    def _keep_scripts_of(self, taken: Sequence[Tried]) -> None:
        for path in self._written:
            file = self._repo.root / path
            if any(path in tried.check for tried in taken):
                self._tell(f"Wrote {path}")
                continue
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
                file.parent.parent.rmdir()
