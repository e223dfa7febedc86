"""What is new in one file of tests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from treadle.test_source.calls import words_of
from treadle.test_source.syntax import Source, Span, Spans
from treadle.test_source.tests import TestFile

if TYPE_CHECKING:
    from tree_sitter import Node

_PATCHING_CALLS = (("setattr",), ("exec",), ("__import__",))
_GLOBAL_STATE = {"globalThis", "global", "modules", "__dict__", "prototype"}
_CONTROL = ("if", "for", "for_in", "with", "try", "while")


@dataclass(frozen=True)
class TestFileChange:
    old: TestFile
    new: TestFile

    @cached_property
    def new_code(self) -> str:
        """Its new lines, without comments and with empty strings."""
        source = self.new.source
        lines = _lines_without(source, [*source.all("comment"), *source.all("string")])
        return "\n".join(lines[row] for row in sorted(self._new_rows))

    @cached_property
    def patches(self) -> bool:
        """Whether its new lines change something that other tests share, with nothing to undo it."""
        file, source = self.new, self.new.source
        imported = {found.name for found in file.imports}
        assigned = (words_of(source, node) for node in source.all("assigned") if self._is_new(node))
        calls = (words for call, words in file.calls_in(file.whole) if self._is_new(call))
        names = (source.text(node) for node in (*source.all("name"), *source.all("member")) if self._is_new(node))
        return (
            any(words[0] in imported for words in assigned if words)
            or any(words in _PATCHING_CALLS or words[-1:] == ("start",) for words in calls)
            or not _GLOBAL_STATE.isdisjoint(names)
        )

    @cached_property
    def acts_when_loaded(self) -> bool:
        """Whether a new statement outside any test or group does more than define something."""
        file, source = self.new, self.new.source
        declared = {span.start_byte for span in (*file.groups, *(test.span for test in file.tests))}
        for statement in filter(self._is_new, source.root.named_children):
            inner = statement.named_children[0] if statement.type == "expression_statement" else statement
            acts = source.is_a(inner, "call") or statement.type.removesuffix("_statement") in _CONTROL
            is_routine = inner in file.in_imports or source.tokens(statement)[:2] == ("if", "__name__")
            if acts and not is_routine and statement.start_byte not in declared:
                return True
        return False

    @cached_property
    def asserts_outside_tests(self) -> bool:
        return any(
            self._is_new(node) and node not in self.new.in_tests for node in self.new.assertions_in(self.new.whole)
        )

    @cached_property
    def adds_outside_tests(self) -> bool:
        """Whether it gains anything beside tests, imports and the heads of groups, such as a row of a table."""
        file, source = self.new, self.new.source
        heads = {source.content.count(b"\n", 0, span.start_byte) for span in file.groups}
        nodes = (node for capture in ("name", "literal", "string") for node in source.all(capture))
        added = (node for node in nodes if self._is_new(node) and node.start_point.row not in heads)
        return any(node not in file.in_tests and node not in file.in_imports for node in added)

    @cached_property
    def only_extends(self) -> bool:
        """Whether it gains nothing but tests, imports, and constants in lists."""
        was, now = ({(d.name, d.part("source"), d.part("item")) for d in file.imports} for file in (self.old, self.new))
        names = {name for name, _, _ in was}
        if not was <= now or any(name in names for name, _, _ in now - was):  # each name must mean what it did
            return False
        known = {test.name for test in self.old.tests}
        try:
            return _Growth(_Tree(self.old, known), _Tree(self.new, known)).of(
                self.old.source.root, self.new.source.root
            )
        except RecursionError:
            return False

    @cached_property
    def _new_rows(self) -> set[int]:
        was, now = (_lines_without(file.source, file.source.all("comment")) for file in (self.old, self.new))
        known = set(was)
        return {row for row, line in enumerate(now) if line and line not in known}

    def _is_new(self, node: Node) -> bool:
        return node.start_point.row in self._new_rows


def without_dropped_marks(path: str, old: bytes, new: bytes) -> bytes:
    """The old file, without the marks of expected failure that the new one takes from its tests.

    Work that mends such a test takes its mark away, and so expects no less.
    """
    was, now = TestFile(path, old), TestFile(path, new)
    mended = {test.name for test in now.tests if not now.source.all("expected_failure", test.span)}
    marks = (
        mark for test in was.tests if test.name in mended for mark in was.source.all("expected_failure", test.span)
    )
    return was.source.edited((_with_its_separator(was.source, mark), "") for mark in marks)


class _Tree:
    """A file's syntax, without its comments, separators and imports, and with none of the tests but the known ones."""

    def __init__(self, file: TestFile, known: set[str]) -> None:
        self.file, self.source = file, file.source
        new = [test.span for test in file.tests if test.name not in known]
        old = [test.span for test in file.tests if test.name in known]
        new_groups = (group for group in file.groups if any(map(group.holds, new)) and not any(map(group.holds, old)))
        self._left_out = Spans([*new, *new_groups, *self.source.all("import"), *(found.node for found in file.imports)])

    def children(self, node: Node) -> list[Node]:
        return [child for child in node.children if not self._is_left_out(child)]

    def _is_left_out(self, node: Node) -> bool:
        if node.type in (",", ";") or self.source.is_a(node, "comment") or node in self._left_out:
            return True
        is_statement = node.type in ("expression_statement", "lexical_declaration", "import_declaration")
        return is_statement and all(map(self._is_left_out, node.named_children))


@dataclass(frozen=True)
class _Growth:
    old: _Tree
    new: _Tree

    def of(self, was: Node, now: Node) -> bool:
        """Whether a node has only gained constants in its lists."""
        if was.type != now.type:
            return False
        if self.new.source.is_a(now, "string") or not (was.child_count or now.child_count):
            return self.old.source.tokens(was) == self.new.source.tokens(now)
        awaited = self.old.children(was)[::-1]
        for child in self.new.children(now):
            if awaited and self.of(awaited[-1], child):
                awaited.pop()
            elif not (self._may_grow(now) and self._is_constant(child)):
                return False
        return not awaited

    def _may_grow(self, node: Node) -> bool:
        """A list on one line may be any call's argument, so it counts only where it is what is expected."""
        source = self.new.source
        if not source.is_a(node, "list"):
            return False
        if node.start_point.row != node.end_point.row:
            return True
        if source.text(node.prev_sibling) in ("==", "==="):
            return True
        call = next((outer for outer in _ancestors(node) if source.is_a(outer, "call") and outer != node.parent), None)
        words = words_of(source, call) if call else ()
        return any("equal" in word.lower() or word in ("eq", "assert_eq") for word in words[-1:])

    def _is_constant(self, node: Node) -> bool:
        source = self.new.source
        names = (name for name in source.all("name", node) if not source.is_a(name, "member"))
        return not any(names) and not source.all("call", node)


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _lines_without(source: Source, nodes: list[Node]) -> list[str]:
    """The file's lines, each in its place, with nothing of these nodes."""
    content = source.edited((node, "\n" * source.text(node).count("\n")) for node in nodes)
    return [line.strip() for line in content.decode(errors="replace").split("\n")]


def _with_its_separator(source: Source, mark: Node) -> Span:
    """A mark with the dot before it, or with its line where it stands alone."""
    content = source.content
    if content[mark.start_byte - 1 : mark.start_byte] == b".":
        return Span(mark.start_byte - 1, mark.end_byte)
    start, end = content.rfind(b"\n", 0, mark.start_byte) + 1, content.find(b"\n", mark.end_byte - 1)
    return Span(start, end + 1) if end >= 0 and not content[start : mark.start_byte].strip() else Span(*mark.byte_range)
