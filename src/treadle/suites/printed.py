"""Results in a check's output. Tests can print anything, so a reading counts only if it matches the runner's totals."""

import re
from collections import Counter
from collections.abc import Callable

from treadle.model.attempt import TestStatus
from treadle.suites import cargo, go
from treadle.suites.case import COLOUR, Case, DoubtError, numbered, unloaded

_GAP = re.compile(r"^\[[\d,]+ bytes left out\]$", re.MULTILINE)
# The totals of pytest, jest, vitest, node, mocha and RSpec. Whatever else is in their output came from their tests.
_OTHER_RUNNER = re.compile(
    r"^(=* ?\d+ (passed|failed|error).* in [\d.]+s|Test Suites: | Test Files  |[#ℹ] duration_ms |  \d+ passing \("
    r"|\d+ examples?, \d+ failure)",
    re.MULTILINE,
)
_UNITTEST = re.compile(r"^Ran (\d+) tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(.*)", re.MULTILINE)
_MINITEST = re.compile(r"^(\d+) runs, \d+ assertions, (\d+) failures, (\d+) errors, (\d+) skips", re.MULTILINE)
_MOCHA = re.compile(r"^# tests \d+\n# pass (\d+)\n# fail (\d+)\n1\.\.\d+$", re.MULTILINE)
_NOT_COMPILED = re.compile(
    r"Failed to execute goal \S+:(?:testC|test-c|c)ompile .*?on project ([^\s:]+)"
    r"|^Execution failed for task ':(\S*compile\w+)'",
    re.MULTILINE,
)


def cases_in(output: str) -> list[Case]:
    text = COLOUR.sub("", output).replace("\r\n", "\n")
    readers = [reader for mark, reader in _READERS.items() if mark.search(text)]
    if len(readers) != 1 or _GAP.search(text) or _OTHER_RUNNER.search(text):
        raise DoubtError("it is not the whole output of one runner")
    return readers[0](text)


def not_compiled(output: str) -> list[Case]:
    """The modules that Maven or Gradle could not compile, of which their reports say nothing."""
    text = COLOUR.sub("", output)
    return [unloaded(found[1] or found[2], text[found.start() :]) for found in _NOT_COMPILED.finditer(text)]


def _unittest(text: str) -> list[Case]:
    ran, totals = _only(_UNITTEST, text)
    progress, *reports = re.split(r"(?m)^={70}\n(?=(?:FAIL|ERROR|UNEXPECTED SUCCESS): )", text)
    faults = {}
    for report in reports:
        if not (head := re.match(r"[A-Z ]+: (\S+) \(([\w.]+)\)", report)):
            raise DoubtError("a failure has no name")
        faults[head[1], head[2]] = _UNITTEST.split(report)[0].partition("-" * 70)[2].strip("-\n")
    cases, started = [], 0
    parts = re.split(r"(?m)^(\S+) \(([\w.]+)\)(?= \.\.\. |$)", progress)
    for name, place, said in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if re.fullmatch(r"(setUp|tearDown)(Class|Module)", name):
            continue
        started += 1
        group = place.removesuffix(f".{name}")  # Python 3.11 added the name
        if "loader._FailedTest" in place:
            cases.append(unloaded(name, faults.pop((name, place), "")))
        elif (name, place) in faults:
            cases.append(Case(group, name, "failed", "", faults[name, place]))
        elif re.search(r"(?m)^(\S.*\.\.\. | \.\.\. )?(skipped ['\"]|expected failure$)", said):
            cases.append(Case(group, name, "skipped"))
        else:
            cases.append(Case(group, name, "passed"))
    counts = Counter({kind: int(number) for kind, number in re.findall(r"(\w[\w ]*)=(\d+)", totals)})
    skipped = sum(case.status == "skipped" for case in cases)
    _agree(started, ran)
    _agree(len(reports), counts["failures"] + counts["errors"] + counts["unexpected successes"])
    _agree(max(0, skipped - counts["skipped"] - counts["expected failures"]), 0)  # subtests are counted too
    hooks = [(place, detail) for (name, place), detail in faults.items() if name.startswith(("setUp", "tearDown"))]
    return cases + [unloaded(*hook) for hook in hooks]


def _minitest(text: str) -> list[Case]:
    runs, failures, errors, skips = map(int, _only(_MINITEST, text))
    reports = re.findall(r"(?m)^(?: *\d+\) )?(Failure|Error|Skipped):\n(.+?#test_.*?)(?: \[.*\])?:\n((?:.+\n)*)", text)
    told = {test: (kind, detail) for kind, test, detail in reports}
    # In a parallel run several names may come before the first verdict.
    started = re.findall(r"(?:^|(?<= = ))(?![\d.]+ s = )((?:(?! = ).)+?#test_.*?)(?= = ) ?", text, re.MULTILINE)
    cases = []
    for test in sorted(started):
        group, _, name = test.partition("#test_")
        kind, detail = told.get(test, ("", ""))
        status: TestStatus = "failed" if kind else "passed"
        name = re.sub(r"^test_\d{4}_", "", f"test_{name}")  # a spec's number moves when one is added above it
        cases.append(Case(group.replace("::", "."), name, "skipped" if kind == "Skipped" else status, "", detail))
    counts = Counter(case.status for case in cases)
    _agree(len(cases), runs)
    _agree(counts["failed"], failures + errors)
    _agree(counts["skipped"], skips)
    return numbered(cases)


def _mocha(text: str) -> list[Case]:
    """Read what mocha's `tap` reporter prints."""
    passes, failures = _only(_MOCHA, text)
    cases = []
    for failed, name, skipped, detail in re.findall(r"(?m)^(not )?ok \d+ (.*?)( # SKIP -)?\n((?:  .*\n)*)", text):
        if failed and re.search(r'"(before|after) (all|each)" hook', name):
            cases.append(unloaded(name, detail))
        elif failed:
            cases.append(Case("mocha", name, "failed", "", detail))
        else:
            cases.append(Case("mocha", name, "skipped" if skipped else "passed"))
    counts = Counter(case.status for case in cases)
    _agree(counts["passed"], passes)
    _agree(counts["failed"] + counts["error"], failures)
    return numbered(cases)


def _only(totals: re.Pattern[str], text: str) -> tuple[str, ...]:
    found = list(totals.finditer(text))
    _agree(len(found), 1)
    return found[0].groups()


def _agree(counted: int, said: int | str) -> None:
    if counted != int(said):
        raise DoubtError("the tests do not add up to the totals")


_READERS: dict[re.Pattern[str], Callable[[str], list[Case]]] = {
    go.PACKAGE: go.cases_in,
    cargo.MARK: cargo.cases_in,
    _UNITTEST: _unittest,
    _MINITEST: _minitest,
    _MOCHA: _mocha,
}
