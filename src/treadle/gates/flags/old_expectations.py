"""The flags for old tests that the work changes or removes, whether it is held for that or was allowed to."""

from collections import Counter

from treadle.gates.candidate import Candidate
from treadle.gates.harness import TestPart
from treadle.test_source.syntax import is_code
from treadle.test_source.tests import Test, TestFile


def find_changed(candidate: Candidate) -> list[str]:
    """The old tests that reject the work. Those in a file that the task was given are not run, so their text tells."""
    allowed = (name for part in _allowed(candidate) for name in _with_other_values(candidate, part))
    return [*candidate.found.rejecting_tests, *allowed]


def find_removed(candidate: Candidate) -> list[str]:
    edits, paths = candidate.edits, {part.path for part in _allowed(candidate)}
    gone = [name for name, successor in edits.renamed_tests(paths).items() if successor is None]
    return [*candidate.found.lost_tests, *gone, *edits.silenced(paths)]


def _allowed(candidate: Candidate) -> list[TestPart]:
    old_tests = (part for part in candidate.parts if part.is_test and part.change.old)
    return [part for part in old_tests if candidate.order.is_exempt(part.path)]


def _with_other_values(candidate: Candidate, part: TestPart) -> list[str]:
    if not part.change.new or candidate.edits.only_extend({part.path}):
        return []
    if not is_code(part.path):
        return [part.path]
    old, new = (TestFile(part.path, candidate.objects.content(item)) for item in (part.change.old, part.change.new))
    now: dict[str, Counter[str]] = {}
    for test in new.tests:
        now.setdefault(test.name, Counter()).update(_values_in(test))
    return [f"{part.path}: {test.name}" for test in old.tests if test.name in now and _values_in(test) - now[test.name]]


def _values_in(test: Test) -> Counter[str]:
    return Counter(map(test.file.source.string, test.literals))
