"""Whether a task's work must be proved."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from treadle import patterns
from treadle.git.command import literally
from treadle.ledger.facts import Fact
from treadle.model.attempt import CheckRun, Order
from treadle.model.task import Prove, TaskRecord
from treadle.project.context import Context
from treadle.suites.layouts import TESTS
from treadle.test_source.syntax import is_code
from treadle.test_source.tests import TestFile

_MAY_BE_A_TEST = re.compile(r"(?i)test|spec|\.cy\.|e2e|cypress|\.feature$|\.bats$|IT\.java$")
_NO_TEST = re.compile(r"(?i)\.(md|rst|adoc)$|(^|/)(\.[^/]*|__init__\.py)$")
_INLINE = {".rs": r"^[[:space:]]*#\[([a-z_]+::)?test\]", ".py": r"^[[:space:]]*>>> "}
_MOST_PATHS = 200


class _Found(Struct, frozen=True):
    """The last look. It spares each task a search of the whole tree."""

    commit: str
    path: str  # of one test, or empty


def proof_needed(context: Context, record: TaskRecord, base: str, before: Sequence[CheckRun]) -> Prove:
    task, loop = record.task, context.loop
    if record.history.rework or not loop.edit:
        return False
    for setting in (task.prove, loop.prove):
        if setting is not None:
            return setting
    return any(run.tests for run in before) or _has_tests(context, base)


def require_provable(context: Context, order: Order) -> None:
    """Refuse a check that runs none of the project's tests.

    A check that finds none of the project's tests would pass any work, and prove none.
    """
    empty = next((run for run in order.before if run.passed and run.tests == {}), None)
    has_others = any(run.tests or (run.tests is None and run.totals) for run in order.before)
    if not (empty and order.prove) or has_others or order.task.check or order.hidden_checks:
        return
    objects, base = context.repo.objects, order.base
    for path in filter(is_code, filter(patterns.matcher(TESTS), objects.files(base))):
        if (item := objects.item(base, path)) and item.is_file and TestFile(path, objects.read(item)).tests:
            fix = "give `check` the command that runs them, or set `prove: false` on a task that is to mend this"
            raise context.loop.error("check", f"`{empty.command}` runs no test, though {path} has some", fix)


def _has_tests(context: Context, base: str) -> bool:
    objects, last = context.repo.objects, context.ledger.facts.get(Fact.TESTS_FOUND, _Found)
    if last and last.path and objects.item(base, last.path):
        return True
    if last and not last.path and context.repo.resolve(last.commit):
        paths = [change.path for change in objects.changes(last.commit, base) if change.new]
    else:
        paths = list(objects.files(base))
    found = _test_file_among(paths) or _inline_tests_among(context, base, paths)
    context.ledger.facts.set(Fact.TESTS_FOUND, _Found(base, found))
    return bool(found)


def _test_file_among(paths: Iterable[str]) -> str:
    likely = (path for path in paths if _MAY_BE_A_TEST.search(path) and not _NO_TEST.search(path))
    return next((path for path in likely if patterns.matcher(TESTS)(path)), "")


def _inline_tests_among(context: Context, base: str, paths: Sequence[str]) -> str:
    for suffix, mark in _INLINE.items():
        if files := literally(path for path in paths if path.endswith(suffix)):
            where = files if len(files) <= _MOST_PATHS else [f"*{suffix}"]
            if found := context.repo.git.maybe("grep", "-lzE", mark, base, "--", *where):
                return found.partition("\0")[0].removeprefix(f"{base}:")
    return ""
