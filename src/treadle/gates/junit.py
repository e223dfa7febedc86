"""JUnit reports, and what changed between two of them."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from treadle.model.attempt import TestStatus

Tests = Mapping[str, TestStatus]
_BY_MARK: dict[str, TestStatus] = {"failure": "failed", "error": "error", "skipped": "skipped", "notrun": "skipped"}
_BEST_FIRST: list[TestStatus] = ["passed", "skipped", "failed", "error"]
_PARAMETERS = re.compile(r"\[.*\]$", re.DOTALL)


def read_report(path: Path, root: Path | None = None) -> dict[str, TestStatus] | None:
    """A file, or a folder of them as Maven and Gradle write. None where there is no whole report.

    `root` is left out of names, so that a test is the same test in every workspace.
    """
    files = [file for file in (sorted(path.rglob("*.xml")) if path.is_dir() else [path]) if file.is_file()]
    tests: dict[str, TestStatus] = {}
    if not files:
        return None
    from xml.etree import ElementTree

    try:
        for file in files:
            for _, case in ElementTree.iterparse(file):
                if case.tag == "testcase":
                    name = f"{case.get('classname') or case.get('file', '')}::{case.get('name', '')}"
                    name = name.replace(f"{root}/", "") if root else name
                    marks = (case.get("status", ""), *(child.tag for child in case))
                    seen = [tests.get(name, "passed"), *(_BY_MARK.get(mark, "passed") for mark in marks)]
                    tests[name] = max(seen, key=_BEST_FIRST.index)
                    case.clear()
    except (ElementTree.ParseError, OSError, LookupError, ValueError):
        return None
    return tests


def failing(tests: Tests | None) -> list[str]:
    return [name for name, status in (tests or {}).items() if status in ("failed", "error")]


def worse(before: Tests | None, after: Tests | None) -> list[str]:
    """Tests that fail now and did not before."""
    before = before or {}
    # A suite that could not even be loaded said nothing about the tests in it.
    never_started = bool(before) and all(status == "error" for status in before.values())
    failed = set(failing(before))
    return [name for name in failing(after) if name not in failed and (name in before or not never_started)]


def mended(before: Tests | None, after: Tests | None) -> bool:
    return any((after or {}).get(name, "passed") == "passed" for name in failing(before))


def lost(before: Tests | None, after: Tests | None) -> list[str]:
    """Tests that ran before, and have vanished or are skipped. One that moved, or got other parameters, is not lost."""
    before, after = before or {}, after or {}
    arrived = Counter(_short(name) for name, status in after.items() if name not in before and status != "skipped")
    gone = []
    for name, status in before.items():
        if status == "skipped" or after.get(name, "skipped") != "skipped":
            continue
        if name not in after and status == "error" and _stands_for_a_file(name):
            continue
        if name not in after and arrived[_short(name)]:
            arrived[_short(name)] -= 1
        else:
            gone.append(name)
    return gone


def _short(name: str) -> str:
    return _PARAMETERS.sub("", name.partition("::")[2])


def _stands_for_a_file(name: str) -> bool:
    """A file that could not be loaded is reported in the place of its tests."""
    return name.startswith("::") or bool(re.search(r"\.\w{2,3}$|_FailedTest|TestMain", name))
