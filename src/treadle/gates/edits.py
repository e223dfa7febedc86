"""What a change does to the tests, going by their syntax."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from itertools import groupby

from treadle.gates import hollow
from treadle.gates.harness import TestPart
from treadle.git.objects import Change, Item, Objects
from treadle.test_source.changes import TestFileChange
from treadle.test_source.syntax import Spans, is_code
from treadle.test_source.tests import Test, TestFile

_MOST_SEARCHES = 200  # for a test that was both renamed and rewritten
_EXAMPLE_MARKS = (b">>> ", b"#[cfg(doctest)]")


class TestEdits:
    def __init__(self, objects: Objects, parts: Sequence[TestPart], changes: Sequence[Change]) -> None:
        self._objects = objects
        whole = {part.path for part in parts if part.with_new == part.change.new}
        self._sources = [change.path for change in changes if change.path not in whole]
        self._touches_code = any(is_code(part.path) for part in parts)
        self._parts = {part.path: part for part in parts if part.is_test}
        self._files = {path: self._read(part.change) for path, part in self._parts.items() if is_code(path)}

    @cached_property
    def fresh(self) -> list[tuple[TestFile, Test]]:
        """The tests that are new, renamed or changed."""
        files = self._files.values()
        known = {(test.name, test.shape) for file in files for test in file.old.tests}
        return [(file.new, test) for file in files for test in file.new.tests if (test.name, test.shape) not in known]

    @cached_property
    def old_names(self) -> set[str]:
        return {test.name for file in self._files.values() for test in file.old.tests}

    @property
    def paths(self) -> list[str]:
        return [path for path, part in self._parts.items() if part.change.new]

    def fresh_in(self, path: str) -> list[Test]:
        return [test for file, test in self.fresh if path in self._files and file is self._files[path].new]

    def fresh_count(self, path: str) -> int:
        return len(self.fresh_in(path))

    def fresh_beside(self, code: re.Pattern[str]) -> dict[str, list[str]]:
        """The names of the fresh tests, by file, where its new lines hold such code."""
        paths = (path for path, file in self._files.items() if code.search(file.new_code))
        return {path: [test.name for test in self.fresh_in(path) if test.name] for path in paths}

    @cached_property
    def flaw(self) -> str:
        """Why none of the fresh tests could prove the change, or nothing."""
        return self._common_flaw(hollow.flaw_of) if self.fresh else ""

    @cached_property
    def flaw_without_stubs(self) -> str:
        """Why nothing that the change adds to the tests could prove it by failing for a missing name, or nothing."""
        return self._common_flaw(hollow.flaw_without_stubs) if self._parts or self._touches_code else ""

    @cached_property
    def flawed_names(self) -> set[str]:
        """The fresh tests whose failure on the old source shows nothing."""
        return {test.name for _, test in self.fresh if test.name and hollow.flaw_of(test, self._sources)}

    def idle_imports(self, new_names: Collection[str]) -> list[str]:
        """What the tests import of these names, where they use none of them."""
        imported, used = set(), set()
        for file in self._files.values():
            source = file.new.source
            known = {found.name for found in file.old.imports}
            imports = [found for found in file.new.imports if found.name not in known]
            imported |= {found.name for found in imports if found.name in new_names}
            aliases = {found.name for found in imports if found.part("item").partition(" ")[0] in new_names}
            names = (*file.new.used_names_in(file.new.whole), *source.all("member"))
            uses = {source.text(node) for node in names if node not in file.new.in_imports}
            used |= uses & {*new_names, *aliases}
        return [] if used else sorted(imported)

    def may_reach_other_files(self, paths: set[str]) -> bool:
        """Whether what is new in these files acts as they are loaded, or patches something with nothing to undo it."""
        return any(file.patches or file.acts_when_loaded for file in self._among(paths))

    @cached_property
    def patching(self) -> list[str]:
        """The files whose new lines patch something with nothing to undo it."""
        return [path for path, file in self._files.items() if file.patches]

    def renamed_tests(self, paths: set[str]) -> dict[str, str | None]:
        """For each test in these files whose name has gone: the test that keeps its expectations, if one does."""
        now = Counter(test.name for file in self._files.values() for test in file.new.tests)
        gone = []
        for path, file in self._files.items():  # those that stayed in their file come first: a namesake excuses nothing
            stayed = Counter(test.name for test in file.new.tests)
            for test in file.old.tests:
                if stayed[test.name] > 0:
                    now[test.name] -= 1
                    stayed[test.name] -= 1
                elif path in paths and not test.is_off:
                    gone.append(test)
        same = {test.shape: test.name for _, test in self.fresh}
        renamed: dict[str, str | None] = {}
        for number, test in enumerate(gone):
            if now[test.name] > 0:
                now[test.name] -= 1
            elif test.shape in same:
                renamed[test.name] = same[test.shape]
            else:
                renamed[test.name] = self._rewritten_as(test) if number < _MOST_SEARCHES else None
        return renamed

    def silenced(self, paths: set[str]) -> list[str]:
        """The tests in these files that are still there, but are turned off or assert nothing any more."""
        changed = {test.name for _, test in self.fresh}
        old = [test for file in self._among(paths) for test in file.old.tests if test.name in changed]
        running = {test.name for test in old} - {test.name for test in old if test.is_off}
        asserting = running - {test.name for test in old if not test.asserts}
        names = [test.name for _, test in self.fresh if test.name in running and test.is_off]
        names += [test.name for _, test in self.fresh if test.name in asserting and not test.asserts]
        files = ((path, file.old, file.new) for path, file in self._files.items() if path in paths)
        return names + [path for path, old, new in files if new.alone > old.alone or new.turned_off > old.turned_off]

    def only_extend(self, paths: set[str]) -> bool:
        """Whether these files gain nothing but new tests, lines of a snapshot, and items of a list."""
        return all(self._extends(part) for path, part in self._parts.items() if path in paths)

    def _common_flaw(self, flaw_of: Callable[[Test, Collection[str]], str]) -> str:
        flaws = [flaw_of(test, self._sources) for _, test in self.fresh]
        if not all(flaws) or any(map(self._adds_cases, self._parts.values())):
            return ""
        return "; or ".join(dict.fromkeys(flaws)) or hollow.NO_ASSERTION

    def _adds_cases(self, part: TestPart) -> bool:
        """Whether a file gains data, a doctest, or a row of a table that stands outside any test."""
        if not self._content(part.change.new).strip():
            return False
        if not is_code(part.path) or self._has_new_examples(part):
            return True
        if part.with_new != part.change.new:  # the rest is source
            return False
        file = self._files[part.path]
        if not (file.new.tests or _is_named_as_tests(part.path)):
            return True  # an input that some test finds by itself
        if file.asserts_outside_tests:
            return True
        return bool(part.change.old) and file.adds_outside_tests and not self.fresh_in(part.path)

    def _has_new_examples(self, part: TestPart) -> bool:
        laid, old = self._content(part.with_new), self._content(part.change.old)
        return any(laid.count(mark) > old.count(mark) for mark in _EXAMPLE_MARKS)

    @cached_property
    def _renamed_helpers(self) -> set[str]:
        """The names that a file of tests defined, and defines no more."""
        gone: set[str] = set()
        for path, file in self._files.items():
            if self._parts[path].with_new == self._parts[path].change.new:
                was, now = ({d.name for d in side.definitions if d.kind != "import"} for side in (file.old, file.new))
                gone |= was - now
        return gone

    def _rewritten_as(self, old: Test) -> str | None:
        """Find a fresh test that makes the same calls with the same values, perhaps from a table."""
        lines = groupby(old.literals, key=lambda node: node.start_point.row)
        rows = [_joined([old.file.source.string(node) for node in nodes]) for _, nodes in lines]
        calls = old.calls - self._renamed_helpers
        for file, test in self.fresh if rows or calls else ():
            missing = calls - test.words
            if test.is_off or not test.asserts or (missing and not missing <= _calls_in_tables_of(test)):
                continue
            values = _joined(list(map(file.source.string, test.literals))) + self._table_values[file]
            if all(row in values for row in rows):
                return test.name
        return None

    @cached_property
    def _table_values(self) -> dict[TestFile, str]:
        """The constants that stand outside a file's tests and assertions."""
        values = {}
        for file in (change.new for change in self._files.values()):
            elsewhere = Spans([*(test.span for test in file.tests), *file.assertions_in(file.whole)])
            values[file] = _joined([file.source.string(n) for n in file.literals_in(file.whole) if n not in elsewhere])
        return values

    def _extends(self, part: TestPart) -> bool:
        if is_code(part.path):
            return part.with_new == part.change.new and self._files[part.path].only_extends
        old, new = (self._content(item).splitlines() for item in (part.change.old, part.change.new))
        remaining = (line.rstrip(b",") for line in new)
        return bool(old) and all(line.rstrip(b",") in remaining for line in old)

    def _among(self, paths: set[str]) -> list[TestFileChange]:
        return [file for path, file in self._files.items() if path in paths]

    def _read(self, change: Change) -> TestFileChange:
        return TestFileChange(*(TestFile(change.path, self._content(item)) for item in (change.old, change.new)))

    def _content(self, item: Item | None) -> bytes:
        return self._objects.read(item) if item and item.is_file else b""


def _is_named_as_tests(path: str) -> bool:
    name = posixpath.splitext(posixpath.basename(path))[0].lower()
    return name.startswith("test") or name.endswith((".test", "_test", ".spec", "_spec"))


def _joined(values: list[str]) -> str:
    """Join values so that one run of them can be looked for in another."""
    return "\0".join(("", *values, ""))


def _calls_in_tables_of(test: Test) -> set[str]:
    """The calls in the tables that stand outside a test, and that it names."""
    tables = (found for found in test.file.definitions if found.kind in ("value", "class") and found.name in test.words)
    return {name for table in tables for name in test.file.called_in(table.node)}
