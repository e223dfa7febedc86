"""One test's result, whichever runner gave it."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from treadle.model.attempt import TestStatus

COLOUR = re.compile(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)")
_BEST_FIRST: list[TestStatus] = ["passed", "skipped", "failed", "error"]


class Case(NamedTuple):
    group: str
    name: str
    status: TestStatus
    file: str = ""  # as the runner calls it, if it does
    detail: str = ""  # why it failed


class DoubtError(ValueError):
    """The text does not add up to a whole run."""


def unloaded(place: str, detail: str, file: str = "") -> Case:
    """What stands in for the tests of a file, package or class that could not start."""
    return Case("", place, "error", file, detail)


def numbered(cases: Iterable[Case]) -> list[Case]:
    """Tell namesakes apart by their order, for runners whose order is fixed."""
    seen: Counter[tuple[str, str]] = Counter()
    distinct = []
    for case in cases:
        seen[case.group, case.name] += 1
        number = seen[case.group, case.name]
        distinct.append(case._replace(group=f"{case.group} #{number}") if number > 1 and case.group else case)
    return distinct


def statuses(cases: Iterable[Case]) -> dict[str, TestStatus]:
    """Give each test's status by its name. A test that is reported twice counts at its worst."""
    tests: dict[str, TestStatus] = {}
    for case in cases:
        name = f"{case.group}::{case.name}"
        tests[name] = max(tests.get(name, "passed"), case.status, key=_BEST_FIRST.index)
    return tests
