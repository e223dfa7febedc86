"""Which tests a change loses, by results and by text. One that is renamed or moved is not lost."""

import json
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from treadle.gates.candidate import Candidate
from treadle.gates.harness import TestPart
from treadle.model.attempt import CheckRun
from treadle.suites import compare
from treadle.test_source.syntax import is_code
from treadle.text import listed

_MOST_COMPARISONS = 10**6
_NAMING = ("name", "title", "description", "comment", "source", "version", "$schema")
_GIVEN = ("input", "output", "expected", "data", "result")  # whole values, whatever is in them


class Loss(NamedTuple):
    detail: str
    names: list[str]


def loss_of(candidate: Candidate, guarded: Sequence[TestPart], back: Sequence[CheckRun] | None) -> Loss | None:
    """Find the lost tests. Where some files are exempt, only the tests count that come `back` with the others."""
    paths = {part.path for part in guarded}
    heirs, only_tests = candidate.edits.renamed_tests(paths), bool(guarded) and all(part.is_test for part in guarded)
    lost = []
    for run in candidate.runs:
        before = candidate.before.get(run.command)
        if before and before.tests:
            in_text = candidate.edits.old_names if only_tests else None
            gone = _unexplained(before.tests, run.tests or {}, heirs, in_text)
            lost += [] if gone and only_tests and _are_regrouped(candidate, guarded, gone, before, run) else gone
    if back is not None:
        lost = [name for name in lost if any((run.tests or {}).get(name, "skipped") != "skipped" for run in back)]
    if lost:
        lost = list(dict.fromkeys(lost))
        return Loss(f"these tests vanished or are skipped now: {listed(lost)}", lost)
    ran = {compare.own_name(name) for run in candidate.runs for name in run.tests or ()}
    deleted = [name for name, heir in heirs.items() if heir is None and name not in ran]
    if names := [*deleted, *candidate.edits.silenced(paths)]:
        return Loss(f"it deletes, empties or turns off tests in {listed(sorted(paths))}: {listed(names)}", names)
    return None


def _unexplained(
    before: compare.Tests, now: compare.Tests, heirs: Mapping[str, str | None], in_text: set[str] | None
) -> list[str]:
    """A name that is not `in_text` comes from data, and is followed by its likeness. With None, none is."""
    lost = compare.lost(before, now)
    passing = {compare.own_name(name) for name, status in now.items() if status == "passed"}
    arrived = [compare.own_name(name) for name, status in now.items() if status == "passed" and name not in before]
    if len(lost) * len(arrived) > _MOST_COMPARISONS:
        return lost
    unexplained = []
    for name in lost:
        own = compare.own_name(name)
        written_as = [old for old in in_text or heirs if old and own.endswith(old)]
        if name in now:
            unexplained.append(name)
        elif any(_runs(heirs.get(old), passing) for old in written_as):
            continue
        elif written_as and not any(old in heirs for old in written_as):  # it stands as it did, in a renamed group
            if not _take(arrived, [new for new in arrived if new.endswith(written_as[0])]):
                unexplained.append(name)
        elif (
            written_as
            or in_text is None
            or own in passing
            or not _take(arrived, [new for new in arrived if own in new] or get_close_matches(own, arrived, 1, 0.9))
        ):
            unexplained.append(name)
    return unexplained


def _are_regrouped(
    candidate: Candidate, guarded: Sequence[TestPart], gone: list[str], before: CheckRun, now: CheckRun
) -> bool:
    """Whether these are cases of JSON tables that have other names now: no fewer pass, and every value is kept."""
    if any(name in (now.tests or ()) or name.endswith(tuple(filter(None, candidate.edits.old_names))) for name in gone):
        return False
    tables = [part.change for part in guarded if not is_code(part.path) and "schema" not in part.path]
    try:
        old, new = (
            {value for item in items if item for value in _values_in(json.loads(candidate.objects.read(item)))}
            for items in ([table.old for table in tables], [table.new for table in tables])
        )
    except (ValueError, RecursionError):
        return False
    passed_before, passed_now = (list((run.tests or {}).values()).count("passed") for run in (before, now))
    return bool(old) and old <= new and passed_now >= passed_before


def _values_in(node: object, key: str = "") -> Iterator[str]:
    """Each field of each case, but for those that only name it."""
    if isinstance(node, dict) and key not in _GIVEN:
        for name, value in node.items():
            yield from () if name in _NAMING else _values_in(value, name)
    elif isinstance(node, list) and key not in _GIVEN and all(isinstance(each, dict) for each in node):
        for each in node:
            yield from _values_in(each)
    else:
        yield json.dumps([key, node], sort_keys=True)


def _take(arrived: list[str], matches: Sequence[str]) -> bool:
    """Each new name stands in for one old one."""
    if matches:
        arrived.remove(matches[0])
    return bool(matches)


def _runs(heir: str | None, passing: set[str]) -> bool:
    """A title may be a template, and a runner may put the names of its groups before it."""
    start = (heir or "").partition("%")[0].partition("$")[0].strip()
    return bool(heir) and (heir in passing or any(start in name for name in passing))
