"""What fails, by file, according to a JUnit or a SARIF report."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree import ElementTree

import msgspec

from treadle.errors import TreadleError
from treadle.text import excerpt, one_line, read_text

NOWHERE = "(no file)"
_MAX_BYTES = 256 * 2**20
_DETAIL = 1500


class Failure(NamedTuple):
    file: str  # or a suite's name, where no file can be told from it
    name: str  # a test, or a linter's rule
    line: int | None
    detail: str
    is_test: bool


class Tally(msgspec.Struct, frozen=True):
    """How often each test or rule fails in each file."""

    counts: dict[str, dict[str, int]]
    started: bool  # false where the tests could not even be loaded, so nothing is known of the others


class Report(NamedTuple):
    failures: list[Failure]
    tests: dict[tuple[str, str], str]  # by class and name: passed, failure, error or skipped

    def tally(self) -> Tally:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for failure in self.failures:
            counts[failure.file][failure.name] += 1
        started = not self.tests or any(status not in ("error", "skipped") for status in self.tests.values())
        return Tally({file: dict(names) for file, names in counts.items()}, started)


def read_reports(junit: Path, sarif: Path, exit_code: int, root: Path, tracked: Iterable[str]) -> Report:
    """Raises TreadleError where the reports do not account for how the command ended."""
    files = _Files(root, tracked)
    junits = sorted(junit.rglob("*.xml")) if junit.is_dir() else [junit] if junit.is_file() else []
    if not junits and not sarif.is_file():
        raise TreadleError(
            "wrote no report", 'have it write JUnit XML to "$TREADLE_JUNIT", or SARIF to "$TREADLE_SARIF"'
        )
    report = Report(list(_sarif(sarif, files)) if sarif.is_file() else [], {})
    for path in junits:
        _junit(path, files, report)
    if not report.failures and (exit_code or not (report.tests or sarif.is_file())):
        problem = "its report has no failure" if exit_code else "no test ran"
        raise TreadleError(f"exited {exit_code}, but {problem}", "run it on a fresh clone, and mend what stops it")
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
        """A report made in a subfolder gives only the end of the path."""
        path = posixpath.normpath(next((path.removeprefix(r) for r in self._roots if path.startswith(r)), path))
        alike = self._by_stem.get(_stem(posixpath.basename(path)), ())
        return next((known for known in alike if f"/{known}".endswith(f"/{path}")), None) or one_line(path, 300)

    def of_class(self, name: str) -> str:
        """`tests.test_app.TestLogin` is in tests/test_app.py."""
        parts = [] if "/" in name else re.split(r"\.|::|\$", name)
        for end in range(len(parts), 0, -1):
            wanted = "/" + "/".join(parts[:end])
            for path in self._by_stem.get(parts[end - 1], ()):
                if f"/{_stem(path)}".endswith(wanted):
                    return path
        return self.at(name) if name.strip() else NOWHERE


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0]


def _junit(path: Path, files: _Files, report: Report) -> None:
    suites: list[ElementTree.Element] = []
    try:
        for event, element in ElementTree.iterparse(path, ("start", "end")):
            if element.tag == "testsuite":
                suites.append(element) if event == "start" else suites.pop()
            elif element.tag == "testcase" and event == "end":
                _case(element, suites[-1].attrib if suites else {}, files, report)
                element.clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise TreadleError(f"wrote a JUnit report that cannot be read: {error}", "have it write valid XML") from None


def _case(case: ElementTree.Element, suite: dict[str, str], files: _Files, report: Report) -> None:
    group, name = case.get("classname") or case.get("file", ""), case.get("name", "")
    faults = [child for child in case if child.tag in ("failure", "error")]
    if not faults:
        report.tests.setdefault((group, name), "passed" if case.find("skipped") is None else "skipped")
        return
    report.tests[group, name] = faults[0].tag
    named = case.get("file") or suite.get("file")
    file = files.at(named) if named else files.of_class(group or name)
    detail = excerpt((faults[0].text or "").strip() or faults[0].get("message", ""), _DETAIL)
    report.failures.append(Failure(file, one_line(f"{group}::{name}".removeprefix("::"), 1000), None, detail, True))


def _sarif(path: Path, files: _Files) -> Iterator[Failure]:
    text = read_text(path, "the SARIF report", _MAX_BYTES)
    try:
        for run in msgspec.json.decode(text)["runs"]:
            if any(call.get("executionSuccessful") is False for call in run.get("invocations") or ()):
                raise TreadleError("says in its SARIF report that it did not finish", "mend what stops it")
            bases = {name: base.get("uri", "") for name, base in (run.get("originalUriBaseIds") or {}).items()}
            for result in run["results"]:
                suppressed = any(s.get("status", "accepted") == "accepted" for s in result.get("suppressions") or ())
                if result.get("kind", "fail") != "fail" or suppressed or result.get("baselineState") == "absent":
                    continue
                place = (result.get("locations") or [{}])[0].get("physicalLocation") or {}
                artifact = place.get("artifactLocation") or {}
                if "uri" not in artifact and "index" in artifact:
                    artifact = run["artifacts"][artifact["index"]]["location"]
                uri = urljoin(bases.get(artifact.get("uriBaseId"), ""), artifact.get("uri", ""))
                line = (place.get("region") or {}).get("startLine")
                yield Failure(
                    files.at(unquote(urlsplit(uri).path)) if uri else NOWHERE,
                    one_line(result.get("ruleId") or (result.get("rule") or {}).get("id") or "error"),
                    int(line) if line else None,
                    one_line((result.get("message") or {}).get("text") or "", 500),
                    False,
                )
    except (msgspec.DecodeError, LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise TreadleError(f"wrote a SARIF report that cannot be read: {cause}", "have it write SARIF 2.1.0") from None
