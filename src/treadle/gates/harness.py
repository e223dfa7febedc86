"""Which parts of a change bear on its own judging: its tests, and the harness that runs them."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from treadle import patterns
from treadle.gates.scripts import Scripts, scripts_run_by
from treadle.gates.sections import has_sections, with_modules_of, with_sections_of
from treadle.git.objects import Change, Item, Objects
from treadle.model.attempt import CheckRun, Order
from treadle.model.loop import Loop
from treadle.suites import layouts
from treadle.test_source.changes import without_dropped_marks
from treadle.test_source.syntax import is_code
from treadle.test_source.tests import TestFile
from treadle.text import words_of

_JUDGE = re.compile(r"(?<!la)(?<!con)(?<!at)test|check(?!out|point|sum|list|box)|verif|\bci\b", re.IGNORECASE)


class TestPart(NamedTuple):
    """A changed file that is, or holds, tests or harness."""

    change: Change
    is_test: bool
    with_old: Item | None  # the candidate's file, with the base's tests and harness
    with_new: Item | None  # the base's file, with the candidate's

    @property
    def path(self) -> str:
        return self.change.path


def test_parts(objects: Objects, order: Order, changes: Sequence[Change]) -> list[TestPart]:
    is_test, is_harness = patterns.matcher(layouts.TESTS), patterns.matcher(layouts.HARNESS)
    scripts = scripts_run_by(objects, order.base, _commands_of(order.loop))
    judges = set(filter(_JUDGE.search, scripts))  # these count even where the base lacks them
    # A task's own check may run the very program that it asks for, so only scripts that say what they are count.
    tasks = Scripts(objects, order.base, order.task.check)
    own = {path for path, _, _ in changes if _JUDGE.search(path) and (path in tasks.run or tasks.may_run(path))}
    named = {posixpath.normpath(word.partition("::")[0]) for check in order.checks for word in words_of(check)}
    new_paths = _new_rust_tests(objects, changes)
    parts = []
    for change in changes:
        path, old, new = change
        if is_harness(path) or path in judges or _takes_over(objects, path, new):
            parts.append(TestPart(change, is_test(path) and not is_harness(path) and bool(old), old, new))
        elif is_test(path) or path in own or (not old and path in named and _declares_tests(objects, change)):
            parts.append(TestPart(change, True, _with_mended_tests_on(objects, change) or new, new))
        elif old and path in scripts:
            parts.append(TestPart(change, False, old, new))
        elif has_sections(path) and all(item.is_file for item in (old, new) if item):
            parts.append(_sections(objects, change, new_paths))
    return [part for part in parts if (part.with_old, part.with_new) != (part.change.new, part.change.old)]


def names_no_test(run: CheckRun) -> bool:
    """Whether a check failed only because the test that it names has not been written."""
    missing = re.search(layouts.NO_SUCH_TEST, run.output)
    return not run.passed and bool(missing) and not re.search(layouts.NOT_LOADED, run.output, re.MULTILINE)


def _with_mended_tests_on(objects: Objects, change: Change) -> Item | None:
    path, old, new = change
    if not (old and new and old.is_file and new.is_file and is_code(path)):
        return old
    was = objects.read(old)
    unmarked = without_dropped_marks(path, was, objects.read(new))
    return old if unmarked == was else objects.write(unmarked, old.mode)


def _sections(objects: Objects, change: Change, new_paths: set[str]) -> TestPart:
    path, old, new = change
    inline = patterns.matcher(layouts.WITH_INLINE_TESTS)(path)
    if not new:
        return TestPart(change, inline, None if inline else old, old)
    was, now = objects.read(old), objects.read(new)
    with_old = now if inline and not old else with_sections_of(path, was, now)
    with_new = with_sections_of(path, now, was)
    if path.endswith(".rs"):
        with_new = with_modules_of(path, now, with_new, new_paths)

    def stored(content: bytes, unchanged: bytes, item: Item | None) -> Item | None:
        return item if content == unchanged else objects.write(content, new.mode)

    return TestPart(change, inline, stored(with_old, now, new), stored(with_new, was, old))


def _new_rust_tests(objects: Objects, changes: Sequence[Change]) -> set[str]:
    """The new Rust files that hold tests, and the new files that declare those."""
    new = {c.path: objects.read(c.new) for c in changes if c.path.endswith(".rs") and not c.old}
    found = {path for path, content in new.items() if with_sections_of(path, content, b"")}
    while more := {path for path in new.keys() - found if with_modules_of(path, new[path], b"", found)}:
        found |= more
    return found


def _commands_of(loop: Loop) -> list[str]:
    """The loop's checks, and the command whose failures are its tasks."""
    failures = loop.source_keys.get("failures")
    return [*loop.check, *([failures] if isinstance(failures, str) else [])]


def _declares_tests(objects: Objects, change: Change) -> bool:
    if not change.new or not change.new.is_file or not is_code(change.path) or change.path.endswith(".rs"):
        return False
    return bool(TestFile(change.path, objects.read(change.new)).tests)


def _takes_over(objects: Objects, path: str, new: Item | None) -> bool:
    signs = [sign for glob, sign in layouts.TAKEOVERS.items() if patterns.matcher((glob,))(path)]
    return any(re.search(sign, objects.read(new)) for sign in signs)
