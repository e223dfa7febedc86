"""What `go test -v` prints."""

import re
from collections import defaultdict

from treadle.model.attempt import TestStatus
from treadle.suites.case import Case, DoubtError, unloaded

PACKAGE = re.compile(r"^(ok  |FAIL)\t(\S+)[\t ](.*)", re.MULTILINE)
# Not anchored: a test's own output may lack its last newline.
_EVENT = re.compile(r"=== (RUN|PAUSE|CONT|NAME) +(\S+)$|--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_ENDS: dict[str, TestStatus] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class _Package:
    def __init__(self) -> None:
        self.ended: list[tuple[str, TestStatus]] = []
        self.open: set[str] = set()
        self.running: set[str] = set()  # top-level tests, but for those that wait their turn
        self.printed: dict[str, list[str]] = defaultdict(list)
        self.speaker = ""

    def note(self, verb: str, name: str) -> None:
        top = name.partition("/")[0]
        if verb == "RUN" and name in self.open:
            raise DoubtError(f"{name} started twice")
        # Go starts no top-level test while another runs, so such a line is something that a test printed.
        if verb == "RUN" and (top in self.open or not self.running):
            self.open.add(name)
        if name not in self.open:
            if not self.running:
                raise DoubtError("it was run without -v")
            return
        self.speaker = name
        if verb in _ENDS:
            self.open.remove(name)
            self.ended.append((name, _ENDS[verb]))
        if verb in _ENDS or verb == "PAUSE":
            self.running.discard(name)
        elif name == top:
            self.running.add(name)

    def cases(self, package: str, *, passed: bool) -> list[Case]:
        results = self.ended + [(name, "failed") for name in sorted(self.open)]  # the process died under them
        if passed and any(status == "failed" for _, status in results):
            raise DoubtError(f"{package} passed with a failure")
        return [Case(package, name, status, "", "\n".join(self.printed[name])) for name, status in results]


def cases_in(text: str) -> list[Case]:
    cases, package, at = [], _Package(), 0
    for line in text.split("\n"):
        at += len(line) + 1
        verdict = PACKAGE.match(line)
        if event := _EVENT.search(line):
            package.note(event[1] or event[3], event[2] or event[4])
        elif verdict and not any(_ends_later(name, text, at) for name in package.running):
            name, passed = verdict[2], verdict[1] != "FAIL"
            found = package.cases(name, passed=passed)
            if passed and not found and "[no tests to run]" not in verdict[3]:
                raise DoubtError("it was run without -v")
            if not passed and all(case.status != "failed" for case in found):
                errors = re.search(rf"(?m)^# {re.escape(name)}\b.*\n((?!#|=== |FAIL|ok ).+\n)+", text)
                found.append(unloaded(name, errors[0] if errors else "\n".join([*package.printed[""], line])))
            cases += found
            package = _Package()
        else:
            package.printed[package.speaker].append(line)
    if package.open or package.ended:
        raise DoubtError("it was cut short")
    return cases


def _ends_later(name: str, text: str, at: int) -> bool:
    """Whether this test's verdict is still to come.

    If so, the test is still running here, and has printed what looks like its package's last line.
    """
    following = re.compile(rf"(=== RUN +|--- \w+: ){re.escape(name)}\s").search(text, at)
    return bool(following and following[1].startswith("---"))
