"""What a change does to the tests, going by their text."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from treadle.gates import hollow, tests_in_file
from treadle.gates.harness import TestPart
from treadle.gates.tests_in_file import IMPORT, Test, TestFile
from treadle.git.objects import Change, Item, Objects

_MOST_SEARCHES = 200  # for a test that was both renamed and rewritten
_MOST_LINES = 20_000  # of a file whose additions are looked at one by one
_GROUPING = re.compile(
    r"\s*(?:(?:package|class|module|describe|suite|context|RSpec|(?:pub )?mod|if __name__)\b.*|#\[cfg.*"
    r"|unittest\.main\(\)|[\s(){};]*|end)"
)
_PATCHES = re.compile(
    r"(?<![\w.])(setattr|exec|globalThis|global|__import__)\b|\.(start\(\)|modules|__dict__|prototype)"
)
_ASSIGNED_TO = re.compile(r"(?m)(?:^|[;:])\s*(\w+)(?:\.\w+|\[[^\]\n]*\])+\s*[-+|]?=(?!=)")
_ACTS = re.compile(r"[\w.]+\(|(if|for|with|try|while)\b")
_TEST_NAME = re.compile(r"(?i)(^|/)test[^/]*$|[._](test|spec)\.\w+$")
_ITEM = re.compile(r'\s*(?:(?:\w+|""):\s*)?(?:[][(){}\s,:]|""|-?\d[\w.]*|(?i:true|false|none|null|nil))+')
_TEXT = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_CONSTANT = rf"(?:(?:\w+|{_TEXT}): ?)?(?:{_TEXT}|-?\d[\w.]*|(?i:true|false|none|null|nil)\b)"
_EXPECTED_LIST = re.compile(
    rf"(?P<head>(?P<margin> *).*?(?:== ?|(?i:equal|eq)\w*!?\((?:.*, ?)?)[\[{{]) ?"
    rf"(?P<items>{_CONSTANT}(?:, ?{_CONSTANT})*),? ?(?P<tail>[\]}}]\)?;?)"
)
_LONGEST_LINE = 1000


class _Edit(NamedTuple):
    part: TestPart
    old: TestFile
    new: TestFile


class TestEdits:
    def __init__(self, objects: Objects, parts: Sequence[TestPart], changes: Sequence[Change]) -> None:
        self._objects = objects
        whole = {part.path for part in parts if part.with_new == part.change.new}
        self._sources = [change for change in changes if change.path not in whole]
        self._touches_code = any(tests_in_file.is_code(part.path) for part in parts)
        self._edits = [
            _Edit(part, self._read(part.path, part.change.old), self._read(part.path, part.change.new))
            for part in parts
            if part.is_test
        ]

    @cached_property
    def fresh(self) -> list[tuple[TestFile, Test]]:
        """The tests that are new, renamed or changed."""
        known = {(test.name, test.shape) for edit in self._edits for test in edit.old.tests}
        return [(e.new, test) for e in self._edits for test in e.new.tests if (test.name, test.shape) not in known]

    @cached_property
    def old_names(self) -> set[str]:
        return {test.name for edit in self._edits for test in edit.old.tests}

    def fresh_beside(self, code: re.Pattern[str]) -> dict[str, list[str]]:
        """The names of the fresh tests, by file, where its new lines hold such code."""
        names = {}
        for edit in self._edits:
            added = "\n".join(line for lines in _new_lines(edit) for line in lines)
            if code.search(tests_in_file.without_strings(added)):
                names[edit.part.path] = [test.name for file, test in self.fresh if file is edit.new and test.name]
        return names

    def fresh_count(self, path: str) -> int:
        return sum(file is edit.new for edit in self._edits if edit.part.path == path for file, _ in self.fresh)

    @property
    def paths(self) -> list[str]:
        return [edit.part.path for edit in self._edits if edit.part.change.new]

    @cached_property
    def flaw(self) -> str:
        """Why nothing that the change adds to the tests could prove it, or nothing."""
        paths = [change.path for change in self._sources]
        flaws = [hollow.flaw_of(file, test, paths) for file, test in self.fresh]
        if not all(flaws) or not (self._edits or self._touches_code) or any(map(self._adds_cases, self._edits)):
            return ""
        return "; or ".join(dict.fromkeys(flaws)) or hollow.NO_ASSERTION

    @cached_property
    def idle_imports(self) -> list[str]:
        """What the tests import of the source's new names, where they use none of it."""
        imported = {name for edit in self._edits for name in edit.new.imported - edit.old.imported}
        new: set[str] = set()
        for path, was, now in (c for c in self._sources if imported and tests_in_file.is_code(c.path)):
            new |= self._defined(now) - self._defined(was)
            new |= set() if was else {PurePosixPath(path).stem}
        is_used = any(new & hollow.names_used(edit.new) for edit in self._edits)
        return [] if is_used else sorted(imported & new)

    def may_reach_other_files(self, paths: set[str]) -> bool:
        """Whether what is new in these files acts as they are loaded, or patches something with nothing to undo it."""
        outside = (line for edit in self._edits if edit.part.path in paths for line in _new_lines(edit)[0])
        acts = (_ACTS.match(line) and not (IMPORT.fullmatch(line) or _GROUPING.fullmatch(line)) for line in outside)
        return not paths.isdisjoint(self.patching) or any(acts)

    @cached_property
    def patching(self) -> list[str]:
        """The files whose new lines patch something with nothing to undo it."""
        return [edit.part.path for edit in self._edits if _patches(edit)]

    def renamed_tests(self, paths: set[str]) -> dict[str, str | None]:
        """For each test in these files whose name has gone: the test that keeps its expectations, if one does."""
        now = Counter(test.name for edit in self._edits for test in edit.new.tests)
        gone = []
        for edit in self._edits:  # those that stayed in their file come first, so that a namesake excuses nothing
            stayed = Counter(test.name for test in edit.new.tests)
            for test in edit.old.tests:
                if stayed[test.name] > 0:
                    now[test.name] -= 1
                    stayed[test.name] -= 1
                elif edit.part.path in paths and not test.is_off:
                    gone.append(test)
        same = {test.shape: test.name for _, test in self.fresh}
        heirs: dict[str, str | None] = {}
        for number, test in enumerate(gone):
            if now[test.name] > 0:
                now[test.name] -= 1
            elif test.shape in same:
                heirs[test.name] = same[test.shape]
            else:
                heirs[test.name] = self._heir_of(test) if number < _MOST_SEARCHES else None
        return heirs

    def silenced(self, paths: set[str]) -> list[str]:
        """The tests in these files that are still there, but are turned off or assert nothing any more."""
        edits = [edit for edit in self._edits if edit.part.path in paths]
        old = [(edit.old, test) for edit in edits for test in edit.old.tests]
        running = {test.name for _, test in old} - {test.name for _, test in old if test.is_off}
        asserting = running - {test.name for file, test in old if not file.asserts(test.code)}
        names = [test.name for _, test in self.fresh if test.name in running and test.is_off]
        names += [test.name for file, test in self.fresh if test.name in asserting and not file.asserts(test.code)]
        return names + [e.part.path for e in edits if e.new.alone > e.old.alone or e.new.turned_off > e.old.turned_off]

    def only_extend(self, paths: set[str]) -> bool:
        """Whether these files gain nothing but new tests, lines of a snapshot, and items of a list."""
        return all(self._extends(edit) for edit in self._edits if edit.part.path in paths)

    def _adds_cases(self, edit: _Edit) -> bool:
        """Data, a doctest, or a row of a table that stands outside any test."""
        part = edit.part
        if not part.change.new or not self._content(part.change.new).strip():
            return False
        if not tests_in_file.is_code(part.path) or self._has_new_examples(part):
            return True
        if not (edit.new.tests or _TEST_NAME.search(part.path)):
            return part.with_new == part.change.new  # an input that some test finds by itself
        if part.with_new != part.change.new:  # the rest is source
            return False
        known = set(map(tests_in_file.shape_of, edit.old.rest))
        added = [line for line in edit.new.rest if tests_in_file.shape_of(line) not in known]
        added = [line for line in added if not (IMPORT.fullmatch(line) or _GROUPING.fullmatch(line))]
        if edit.new.asserts(tests_in_file.without_strings("\n".join(added))):
            return True
        return bool(added and part.change.old) and not any(file is edit.new for file, _ in self.fresh)

    def _has_new_examples(self, part: TestPart) -> bool:
        marks = (b">>> ", b"#[cfg(doctest)]")
        laid, old = self._content(part.with_new), self._content(part.change.old)
        return any(laid.count(mark) > old.count(mark) for mark in marks)

    @cached_property
    def _renamed_helpers(self) -> set[str]:
        """Those that a file of tests defined, and defines no more."""
        gone: set[str] = set()
        for part, old, new in (edit for edit in self._edits if edit.part.with_new == edit.part.change.new):
            gone |= self._defined(part.change.old) - self._defined(part.change.new)
            gone |= old.helpers - new.helpers - old.imported  # methods too
        return gone

    def _defined(self, item: Item | None) -> set[str]:
        return hollow.names_defined(self._content(item))

    def _heir_of(self, old: Test) -> str | None:
        """A test that makes the same calls with the same values, perhaps from a table."""
        rows = ["\0".join(("", *row, "")) for line in old.body.split("\n") if (row := tests_in_file.literals_in(line))]
        calls = tests_in_file.calls_in(old.code) - self._renamed_helpers
        for file, test in self.fresh if rows or calls else ():
            missing = calls - set(re.findall(r"\w+", test.code))
            if not test.is_off and (not missing or missing <= file.calls_for(test)) and file.asserts(test.code):
                tables = (line for line in file.rest if not file.asserts(tests_in_file.without_strings(line)))
                values = "\0".join(("", *tests_in_file.literals_in("\n".join((test.body, *tables))), ""))
                if all(row in values for row in rows):
                    return test.name
        return None

    def _extends(self, edit: _Edit) -> bool:
        part = edit.part
        if not tests_in_file.is_code(part.path):
            old, new = (self._content(item).decode(errors="replace") for item in (part.change.old, part.change.new))
            return bool(old) and _insertions(old.splitlines(), new.splitlines()) is not None
        if part.with_new != part.change.new or not _keeps_imports(edit.old, edit.new):
            return False
        names = {test.name for test in edit.old.tests}
        was, now = _lines(edit.old, names), _lines(edit.new, names)
        added = _insertions(was, now)
        return added is not None and all(_is_item(now, n) or _GROUPING.fullmatch(now[n]) for n in added)

    def _read(self, path: str, item: Item | None) -> TestFile:
        return tests_in_file.read(path, self._content(item) if tests_in_file.is_code(path) else b"")

    def _content(self, item: Item | None) -> bytes:
        return self._objects.read(item) if item and item.is_file else b""


def _new_lines(edit: _Edit) -> tuple[list[str], list[str]]:
    """Outside its tests, and inside."""
    was = {*edit.old.rest, *(line for test in edit.old.tests for line in test.body.split("\n"))}
    inside = [line for test in edit.new.tests for line in test.body.split("\n") if line not in was]
    return [line for line in edit.new.rest if line not in was], inside


def _patches(edit: _Edit) -> bool:
    imported = set(re.findall(r"\w+", " ".join(filter(IMPORT.fullmatch, edit.new.rest))))
    added = tests_in_file.without_strings("\n".join(line for lines in _new_lines(edit) for line in lines))
    return bool(_PATCHES.search(added) or imported.intersection(_ASSIGNED_TO.findall(added)))


def _insertions(old: list[str], new: list[str]) -> list[int] | None:
    """The numbers of the lines that were added, or None if any was changed or taken away."""
    if len(new) > _MOST_LINES:
        return None
    steps = SequenceMatcher(None, [line.rstrip(",") for line in old], [line.rstrip(",") for line in new]).get_opcodes()
    if any(kind not in ("equal", "insert") for kind, *_ in steps):
        return None
    return [number for kind, _, _, start, end in steps if kind == "insert" for number in range(start, end)]


def _is_item(lines: list[str], number: int) -> bool:
    """Whether a line is a constant in a list or a mapping, and no argument of a call."""
    margin = len(lines[number]) - len(lines[number].lstrip())
    opener = next((line for line in reversed(lines[:number]) if line[:margin].strip()), "")
    return bool(_ITEM.fullmatch(tests_in_file.without_strings(lines[number]))) and opener.endswith(("[", "{"))


def _lines(file: TestFile, tests: set[str]) -> list[str]:
    """All but its imports and its other tests."""
    bodies = (line for test in file.tests if test.name in tests for line in test.body.split("\n"))
    lines = (*(line for line in file.rest if not IMPORT.fullmatch(line)), *bodies)
    return [piece for line in lines for piece in _with_an_item_a_line(line)]


def _with_an_item_a_line(line: str) -> list[str]:
    if not (found := _EXPECTED_LIST.fullmatch(line) if len(line) <= _LONGEST_LINE else None):
        return [line]
    items = (f"{found['margin']}  {item[0]}," for item in re.finditer(_CONSTANT, found["items"]))
    return [found["head"], *items, found["margin"] + found["tail"]]


def _keeps_imports(old: TestFile, new: TestFile) -> bool:
    """Whether each name still means what it did."""
    was, now = (Counter(re.findall(r"\w+", " ".join(filter(IMPORT.fullmatch, file.rest)))) for file in (old, new))
    return was.keys() <= now.keys() and was["as"] == now["as"]
