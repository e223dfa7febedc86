"""What changed between two runs of a suite, test by test."""

import re
from collections import Counter
from collections.abc import Mapping

from treadle.model.attempt import TestStatus

Tests = Mapping[str, TestStatus]


def failing(tests: Tests | None) -> list[str]:
    return [name for name, status in (tests or {}).items() if status in ("failed", "error")]


def never_started(tests: Tests | None) -> bool:
    """Whether the suite could not even be loaded. Then it says nothing about the tests in it."""
    statuses = set((tests or {}).values())
    return "error" in statuses and statuses <= {"error", "skipped"}


def worse(before: Tests | None, after: Tests | None) -> list[str]:
    """Tests that fail now and did not before."""
    before = before or {}
    failed, unknown = set(failing(before)), never_started(before)
    return [name for name in failing(after) if name not in failed and (name in before or not unknown)]


def fixed(before: Tests | None, after: Tests | None) -> list[str]:
    """Tests that failed before and pass now, and files that can be loaded now."""
    return [name for name in failing(before) if (after or {}).get(name, "passed") == "passed"]


def lost(before: Tests | None, after: Tests | None) -> list[str]:
    """Tests that ran before, and have vanished or are skipped. One that moved, or got other parameters, is not lost."""
    before, after = before or {}, after or {}
    arrived = Counter(own_name(name) for name, status in after.items() if name not in before and status != "skipped")
    gone = []
    for name, status in before.items():
        if status == "skipped" or after.get(name, "skipped") != "skipped":
            continue
        if name not in after and status == "error" and stands_for_a_file(name):
            continue
        if name not in after and arrived[own_name(name)]:
            arrived[own_name(name)] -= 1
        else:
            gone.append(name)
    return gone


def own_name(name: str) -> str:
    """A test's name without its group and its parameters."""
    own = name.partition("::")[2]
    return own.partition("[")[0] if own.endswith("]") else own


def stands_for_a_file(name: str) -> bool:
    """Whether this is a file that could not be loaded, which is reported in the place of its tests."""
    return name.startswith("::") or bool(re.search(r"\.\w{2,3}$|_FailedTest|TestMain", name))
