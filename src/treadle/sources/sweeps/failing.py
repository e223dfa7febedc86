"""What fails, by file, according to a test runner or a SARIF report."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import msgspec

from treadle.errors import TreadleError
from treadle.suites.case import Case, DoubtError
from treadle.suites.results import TooLargeError, contents_of, read_cases
from treadle.text import MAX_FILE_BYTES, decode, excerpt, one_line, tail_of

NOWHERE = "(no file)"
_DETAIL = 1500
# Most linters leave what such a comment silences out of their report.
_SILENCER = re.compile(
    r"(?i)(#|//|/\*)\s*((ruff|flake8):\s*)?(noqa|nolint|nosec|nosemgrep|nosonar|\w+-(disable|ignore)|@ts-\w+"
    r"|(type|pyright): ?ignore|(pylint|rubocop|swiftlint|phpcs): ?(disable|ignore|todo))"
    r"|@Suppress|#!?\[(allow|expect)\(|#pragma warning disable"
)


class Failure(NamedTuple):
    file: str  # or a suite's name, where no file can be told from it
    name: str  # a test, or a linter's rule
    line: int | None
    detail: str
    is_test: bool
    suppressed: bool = False


class Tally(msgspec.Struct, frozen=True):
    """How often each test or rule fails in each file."""

    counts: dict[str, dict[str, int]]
    started: bool  # false where the tests could not even be loaded, so nothing is known of the others
    suppressed: dict[str, dict[str, int]] | None = None
    silencers: dict[str, int] = {}  # comments that silence a linter, in each file that one complains of


class Report(NamedTuple):
    failures: list[Failure]
    tests: list[Case]
    suppressed: list[Failure]
    root: Path

    def tally(self) -> Tally:
        started = not self.tests or any(test.status not in ("error", "skipped") for test in self.tests)
        silencers = {file: self.silencers_in(file) for file in {f.file for f in self.failures if not f.is_test}}
        return Tally(_counted(self.failures), started, _counted(self.suppressed), silencers)

    def silencers_in(self, file: str) -> int:
        path = self.root / file
        return len(_SILENCER.findall(tail_of(path, MAX_FILE_BYTES))) if os.path.isfile(path) else 0


def _counted(failures: list[Failure]) -> dict[str, dict[str, int]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for failure in failures:
        counts[failure.file][failure.name] += 1
    return {file: dict(names) for file, names in counts.items()}


def read_reports(
    junit: Path, sarif: Path, exit_code: int, root: Path, tracked: Iterable[str], log: Path | None = None
) -> Report:
    """Read the reports, or raise TreadleError where they do not account for how the command ended."""
    files = _Files(root, tracked)
    try:
        tests = read_cases(junit, None if sarif.is_file() else log, root)
        findings = [found for content in contents_of(filter(Path.is_file, [sarif])) for found in _sarif(content, files)]
    except TooLargeError as error:
        raise TreadleError(str(error), "have it cover fewer files or rules, or leave out captured output") from None
    except DoubtError as error:
        fix = "have it write valid JUnit XML, or the JSON of jest, RSpec or Go"
        raise TreadleError(f"wrote a test report that cannot be read: {error}", fix) from None
    if tests is None and not sarif.is_file():
        raise TreadleError(
            "wrote no report", 'have it write JUnit XML to "$TREADLE_JUNIT", or SARIF to "$TREADLE_SARIF"'
        )
    report = Report([f for f in findings if not f.suppressed], tests or [], [f for f in findings if f.suppressed], root)
    # jest-junit reports a file that cannot be loaded twice.
    report.failures.extend(dict.fromkeys(_failure(t, files) for t in report.tests if t.status in ("failed", "error")))
    if not report.failures and (exit_code or not (report.tests or sarif.is_file())):
        problem = "its report has no failure" if exit_code else "no test ran"
        raise TreadleError(f"exited {exit_code}, but {problem}", "run it on a fresh clone, and fix what stops it")
    return report


def described(failures: list[Failure], most: int) -> str:
    lines = []
    for failure in failures[:most]:
        place = f"{failure.file}:{failure.line}" if failure.line else failure.file
        lines.append(
            f"{failure.name}\n{failure.detail}\n" if failure.is_test else f"{place}: {failure.name} {failure.detail}"
        )
    return "\n".join([*lines, *([f"and {len(failures) - most:,} more"] if len(failures) > most else [])]).strip()


class _Files:
    """Finds the repository's file from what a report calls it."""

    def __init__(self, root: Path, tracked: Iterable[str]) -> None:
        self._roots = {f"{root}/", f"{os.path.realpath(root)}/"}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in sorted(tracked, key=len):
            self._by_stem[_stem(posixpath.basename(path))].append(path)

    def at(self, path: str) -> str:
        """Find the file at a path. A report made in a subfolder gives only the end of the path."""
        path = posixpath.normpath(next((path.removeprefix(r) for r in self._roots if path.startswith(r)), path))
        alike = self._by_stem.get(_stem(posixpath.basename(path)), ())
        return next((known for known in alike if f"/{known}".endswith(f"/{path}")), None) or one_line(path, 300)

    def of_class(self, name: str) -> str:
        """Find the file of a test's class. `tests.test_app.TestLogin` is in tests/test_app.py."""
        parts = [] if "/" in name else re.split(r"\.|::|\$", name)
        for end in range(len(parts), 0, -1):
            wanted = "/" + "/".join(parts[:end])
            for path in self._by_stem.get(parts[end - 1], ()):
                if f"/{_stem(path)}".endswith(wanted):
                    return path
        return self.at(name) if name.strip() else NOWHERE

    def of_symbol(self, name: str) -> str:
        """Find the file of a class or a member. It need not be in folders that are named after its package."""
        parts = re.split(r"\.|::|\$|/", name.partition("(")[0])
        alone = (paths[0] for part in reversed(parts) if len(paths := self._by_stem.get(part, [])) == 1)
        found = self.of_class(".".join(parts))
        return found if found != ".".join(parts) else next(alone, found)


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0]


def _failure(test: Case, files: _Files) -> Failure:
    file = files.at(test.file) if test.file else files.of_class(test.group or test.name)
    name = one_line(f"{test.group}::{test.name}".removeprefix("::"), 1000)
    return Failure(file, name, None, excerpt(test.detail, _DETAIL), True)


def _sarif(content: bytes, files: _Files) -> Iterator[Failure]:
    text = decode(content, "the SARIF report")
    try:
        for run in msgspec.json.decode(text)["runs"]:
            if any(call.get("executionSuccessful") is False for call in run.get("invocations") or ()):
                raise TreadleError("says in its SARIF report that it did not finish", "fix what stops it")
            bases = {name: base.get("uri", "") for name, base in (run.get("originalUriBaseIds") or {}).items()}
            for result in run["results"]:
                suppressed = any(s.get("status", "accepted") == "accepted" for s in result.get("suppressions") or ())
                if result.get("kind", "fail") != "fail" or result.get("baselineState") == "absent":
                    continue
                location = (result.get("locations") or [{}])[0]
                place, symbol = location.get("physicalLocation") or {}, _symbol(run, location)
                artifact = place.get("artifactLocation") or {}
                if "uri" not in artifact and "index" in artifact:
                    artifact = run["artifacts"][artifact["index"]]["location"]
                uri = urljoin(bases.get(artifact.get("uriBaseId"), ""), artifact.get("uri", ""))
                line = (place.get("region") or {}).get("startLine")
                rule = result.get("ruleId") or (result.get("rule") or {}).get("id") or "error"
                yield Failure(
                    files.at(unquote(urlsplit(uri).path)) if uri else files.of_symbol(symbol),
                    one_line(rule),
                    int(line) if line else None,
                    one_line(_message(run, rule, result.get("message") or {}), 500)
                    + (f" (in {one_line(symbol)})" if symbol and not line else ""),
                    False,
                    suppressed,
                )
    except (msgspec.DecodeError, LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise TreadleError(f"wrote a SARIF report that cannot be read: {cause}", "have it write SARIF 2.1.0") from None


def _symbol(run: Any, location: Any) -> str:
    named = (location.get("logicalLocations") or [{}])[0]
    if named.get("index", -1) >= 0:
        named = run["logicalLocations"][named["index"]] | named
    return str(named.get("fullyQualifiedName") or named.get("name") or "")


def _message(run: Any, rule: str, message: Any) -> str:
    """Give a result's message. It may be only the id of a template, with what goes into that."""
    text, arguments = message.get("text"), [str(each) for each in message.get("arguments") or ()]
    if not text and "id" in message:
        tool = run.get("tool") or {}
        for part in (tool.get("driver") or {}, *(tool.get("extensions") or ())):
            own = (each.get("messageStrings") for each in part.get("rules") or () if each.get("id") == rule)
            templates = (part.get("globalMessageStrings") or {}) | (next(own, None) or {})
            text = text or templates.get(message["id"], {}).get("text")
    if not (text and arguments):
        return text or " ".join(arguments)
    filled = {f"{{{number}}}": argument for number, argument in enumerate(arguments)} | {"{{": "{", "}}": "}"}
    return re.sub(r"\{\{|\}\}|\{\d+\}", lambda found: filled.get(found[0], found[0]), text)
