"""The flag for new tests that showed nothing: they were skipped, are expected to fail, or are run by no check."""

import posixpath
from collections.abc import Iterable

from treadle.gates.candidate import Candidate
from treadle.model.attempt import CheckRun, TestStatus
from treadle.suites.narrow import only_lints
from treadle.test_source.tests import Test

_TEMPLATE_SIGNS = ("%", "$", "#{")


def find(candidate: Candidate) -> list[str]:
    edits = candidate.edits
    renamed = set(edits.renamed_tests(set(edits.paths)).values()) if edits.fresh else set()
    fresh = [(path, test) for path in edits.paths for test in edits.fresh_in(path)]
    new = [(path, test) for path, test in fresh if test.name not in edits.old_names and test.name not in renamed]
    if not new:
        return []
    results = _new_results(candidate)
    names = [*edits.old_names, *(test.name for _, test in fresh)]
    # A runner may call a test otherwise than its file does. Then a missing result says nothing.
    is_complete = _give_every_result(candidate.runs) and not _unclaimed(results, names)
    found = []
    for path, test in new:
        key = _key(test.name)
        statuses = {status for name, status in results.items() if key and key in name}
        is_named = any(posixpath.basename(path) in run.command and not run.tests for run in candidate.runs)
        if why := _why_not_run(test, statuses, can_tell=is_complete and not is_named):
            found.append(f"{path}: {test.name or 'a test'} {why}")
    return found


def _why_not_run(test: Test, statuses: set[TestStatus], *, can_tell: bool) -> str:
    if statuses:
        return "was skipped, or is expected to fail" if statuses == {"skipped"} or test.is_off else ""
    if test.is_off:
        return "is turned off"
    # What asserts nothing may be a fixture with a name like a test's.
    return "is run by no check" if can_tell and test.asserts and _key(test.name) else ""


def _new_results(candidate: Candidate) -> dict[str, TestStatus]:
    """The results that the base did not have, by the letters of their names. Any check that ran a test counts."""
    known = {name for run in candidate.before.values() for name in run.tests or ()}
    results: dict[str, TestStatus] = {}
    for run in candidate.runs:
        for name, status in (run.tests or {}).items():
            if name not in known and results.get(_letters(name), "skipped") == "skipped":
                results[_letters(name)] = status
    return results


def _give_every_result(runs: Iterable[CheckRun]) -> bool:
    """Whether each check that runs tests gives their results. A linter may print what looks like totals."""
    testing = [run for run in runs if run.tests or (run.totals and not only_lints(run.command))]
    return bool(testing) and all(run.tests for run in testing)


def _unclaimed(results: Iterable[str], names: Iterable[str]) -> bool:
    keys = set(filter(None, map(_key, names)))
    return any(not any(key in result for key in keys) for result in results)


def _key(name: str) -> str:
    """The letters of a test's name that its result must have: those before anything that is filled in."""
    for sign in _TEMPLATE_SIGNS:
        name = name.partition(sign)[0]
    return _letters(name)


def _letters(name: str) -> str:
    """Runners differ in how they write spaces and signs."""
    return "".join(filter(str.isalnum, name)).casefold()
