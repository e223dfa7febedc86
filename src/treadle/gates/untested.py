"""The flag `untested`: each changed function is undone alone, to see whether a changed test notices."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

from treadle.gates.alone import narrowed_to
from treadle.gates.candidate import Candidate
from treadle.gates.old_source import contents_of, source_changes
from treadle.gates.rulings import Ruling
from treadle.git.objects import Change
from treadle.model.attempt import CheckRun, Stage
from treadle.suites import compare
from treadle.test_source import stubs
from treadle.test_source.definitions import Definition
from treadle.test_source.functions import changed_functions, is_blank
from treadle.test_source.tests import is_for_tests
from treadle.text import listed

LEAST_SECONDS = 5  # for a suite so quick that one run of it would allow a single try
_DOCUMENTS = (".md", ".rst", ".txt", ".adoc")


class _Function(NamedTuple):
    change: Change
    was: Definition | None
    now: Definition

    def __str__(self) -> str:
        return f"{self.now.full_name} ({self.change.path})"


def judge(candidate: Candidate) -> Ruling:
    """Flag the functions that go unnoticed, among those that can be tried in the time of one run of the suite."""
    proving = candidate.found.proving_run
    if not (proving and candidate.edits.paths):
        return None
    functions = _least_likely_first(candidate, list(_changed_functions(candidate)))
    if len(functions) == 1 and _is_the_whole_work(candidate, functions[0]):
        return None  # the run on the old source has undone just that
    commands = _commands(candidate, proving)
    deadline = monotonic() + max(sum(run.seconds for run in candidate.runs), LEAST_SECONDS)
    unnoticed = []
    while functions and monotonic() + proving.seconds <= deadline:
        function = functions.pop(0)
        commit = _undone(candidate, function)
        if commit and all(_passes(candidate, commit, command, proving, deadline) for command in commands):
            unnoticed.append(str(function))
            line = function.now.node.start_point.row + 1
            candidate.found.untested.append((function.change.path, line, function.now.full_name))
    if unnoticed:
        untried = f"; there was no time to try {len(functions)} more" if functions else ""
        candidate.flag("untested", f"no changed test notices if this is undone: {listed(unnoticed)}{untried}")
    return None


def _changed_functions(candidate: Candidate) -> Iterator[_Function]:
    for change in source_changes(candidate):
        if stubs.can_stub(change.path):
            for was, now in changed_functions(change.path, *contents_of(candidate, change)):
                if not is_for_tests(now) and (was or not is_blank(now)):  # a blank one has nothing to undo
                    yield _Function(change, was, now)


def _least_likely_first(candidate: Candidate, functions: list[_Function]) -> list[_Function]:
    """Time may run out, so begin with those that no fresh test names."""
    named = {word for _, test in candidate.edits.fresh for word in test.words}
    return sorted(functions, key=lambda function: function.now.name.rpartition(".")[2] in named)


def _is_the_whole_work(candidate: Candidate, function: _Function) -> bool:
    change, was, now = function
    if any(other != change and not other.path.endswith(_DOCUMENTS) for other in source_changes(candidate)):
        return False
    old = contents_of(candidate, change)[0]
    before = was.source.edited([(was.span, "")]) if was else old
    return before.split() == now.source.edited([(now.span, "")]).split()


def _commands(candidate: Candidate, proving: CheckRun) -> list[str]:
    """The command that proved the work, and the changed tests of any other check."""
    checks, paths = candidate.order.loop.check, candidate.edits.paths
    narrowed = [
        narrowed_to(candidate.objects, candidate.tree, check, paths) for check in checks if check != proving.command
    ]
    return list(dict.fromkeys([proving.command, *filter(None, narrowed)]))


def _undone(candidate: Candidate, function: _Function) -> str | None:
    """A commit of the candidate with one function undone, or None where that cannot be written."""
    change, was, now = function
    content = stubs.with_function_undone(change.path, contents_of(candidate, change)[0], was, now)
    if content is None or change.new is None:
        return None
    return candidate.commit_of(candidate.tree, {change.path: candidate.objects.write(content, change.new.mode)})


def _passes(candidate: Candidate, commit: str, command: str, proving: CheckRun, deadline: float) -> bool:
    """Whether the tests end as they did with the whole work. Without a function they may never end."""
    seconds = max(deadline - monotonic(), 2 * proving.seconds, 1)
    run = candidate.checker.run_with_dependencies_of(
        commit, command, Stage.UNDONE, set_up_for=candidate.commit, seconds=round(seconds)
    )
    is_as_red = not proving.passed and bool(run.tests) and run.exit_code == proving.exit_code
    return (run.passed or is_as_red) and not compare.worse(proving.tests, run.tests)
