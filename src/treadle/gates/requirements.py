"""Checking that the tests which the verifier names beside a requirement exist, and have passed."""

import posixpath
from collections.abc import Sequence
from functools import cache, partial

from treadle.gates.alone import files_naming, stem_of
from treadle.git.repo import Repo
from treadle.model.attempt import Verdict
from treadle.model.verification import Requirement
from treadle.test_source.syntax import is_code
from treadle.test_source.tests import TestFile

_SEPARATORS = ("::", " > ", " › ", "#")
_MOST_FILES = 20


def confirmed(repo: Repo, verdict: Verdict, requirements: Sequence[Requirement]) -> tuple[Requirement, ...]:
    """Sort each requirement's tests into those that were seen to pass, and the others."""
    has_passed = cache(partial(_has_passed, repo, verdict))
    return tuple(
        Requirement(one.text, tuple(filter(has_passed, one.tests)), tuple(t for t in one.tests if not has_passed(t)))
        for one in requirements
    )


def _has_passed(repo: Repo, verdict: Verdict, name: str) -> bool:
    """Go by each test's result. Where a check gives none, the test must stand in the work and not be turned off."""
    file, title = _parts_of(repo, verdict.tree, name)
    results = {test: status for run in verdict.on_tree for test, status in (run.tests or {}).items()}
    by_title = [test for test in results if title and _is_called(test, title)]
    # Some runners leave the file out of a test's name.
    in_file = [test for test in (by_title if title else results) if file and stem_of(file) in test]
    if matching := in_file or by_title:
        statuses = {results[test] for test in matching} - {"skipped"}
        return statuses == {"passed"} and (not file or bool(in_file) or _is_written(repo, verdict.tree, file, title))
    has_silent_check = any(run.passed and run.tests is None and (run.totals or not results) for run in verdict.on_tree)
    if not has_silent_check:
        return False
    files = [file] if file else files_naming(repo, verdict.tree, [title])[:_MOST_FILES]
    return any(_is_written(repo, verdict.tree, path, title) for path in files)


def _parts_of(repo: Repo, tree: str, name: str) -> tuple[str, str]:
    """Split a test's name into its file, if it begins with one that the work has, and its own title."""
    for separator in _SEPARATORS:
        name = name.replace(separator, "\0")
    first, *rest = (part.strip() for part in name.split("\0"))
    path = posixpath.normpath(first)
    item = repo.objects.item(tree, path) if not path.startswith(("/", "..")) else None
    if item and item.is_file:
        return path, rest[-1] if rest else ""
    title = rest[-1] if rest else first
    return "", title if " " in title or title.endswith("]") else title.rpartition(".")[2]


def _is_called(test: str, title: str) -> bool:
    """Whether a runner's name for a test has this title whole, after any groups and before any parameters."""
    head, found, tail = test.rpartition(title)
    is_whole_start = not (head[-1:].isalnum() or head.endswith("_"))
    return bool(found) and is_whole_start and (not tail or tail.startswith(("[", "/", "(", "::", " > ")))


def _is_written(repo: Repo, tree: str, path: str, title: str) -> bool:
    content = repo.objects.content(repo.objects.item(tree, path))
    if not is_code(path):
        return title.encode(errors="replace") in content
    tests = (test for test in TestFile(path, content).tests if not test.is_off)
    return any(not title or title.partition("[")[0] == test.name or title.endswith(f" {test.name}") for test in tests)
