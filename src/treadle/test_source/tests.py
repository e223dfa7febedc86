"""The tests that stand in a file, with their marks and assertions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from treadle.test_source import vocabulary
from treadle.test_source.calls import words_of
from treadle.test_source.definitions import Definition, definitions_in
from treadle.test_source.syntax import Span, Spans, outer_first, parse, span_of
from treadle.test_source.vocabulary import Words

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True, eq=False)
class Test:
    file: TestFile
    name: str
    span: Span  # with its marks
    title: Node | None  # where its name is written
    fixtures: frozenset[str] = frozenset()

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """What it says, whatever its name and its layout."""
        tokens = self.file.source.tokens(self.span, [self.title] if self.title else [])
        return (*tokens, *self._expected_output)

    @cached_property
    def is_off(self) -> bool:
        """Whether it is skipped, or expected to fail."""
        return bool(self.file.switches_in(self.span))

    @cached_property
    def asserts(self) -> bool:
        """Whether it could object to anything, other than by crashing."""
        file = self.file
        calls = (words for call, words in file.calls_in(self.span) if call.start_byte > self.span.start_byte)
        is_helped = any(self._is_helper(words) for words in calls if words)
        is_marked = any("should_panic" in words for words in file.marks_in(self.span))
        return is_helped or is_marked or bool(self._expected_output or file.assertions_in(self.span))

    @cached_property
    def subjects(self) -> set[str]:
        """The names that it uses at run time and has not made itself, other than to ask whether they exist."""
        file, source = self.file, self.file.source
        own = {source.text(node) for node in source.all("binding", self.span)}
        names = {source.text(node) for node in file.used_names_in(self.span) if node != self.title}
        if vocabulary.denies_existence(self.shape):  # nothing else could be said of a name that has gone
            names |= {source.text(node) for node in source.all("existence", self.span)}
        return (names - own) | self.calls | file.own_attributes_in(self.span)

    @cached_property
    def calls(self) -> set[str]:
        return self.file.called_in(self.span)

    @cached_property
    def words(self) -> set[str]:
        source = self.file.source
        return {source.text(node) for capture in ("name", "member") for node in source.all(capture, self.span)}

    @cached_property
    def literals(self) -> list[Node]:
        return [node for node in self.file.literals_in(self.span) if node != self.title]

    def _is_helper(self, call: Words) -> bool:
        is_of_a_helper_class = len(call) == 2 and vocabulary.is_helper_module(call[0])
        return is_of_a_helper_class or call[0] in self.file.helpers or call[0] in self.fixtures

    @cached_property
    def _expected_output(self) -> list[str]:
        comments = [self.file.source.text(node).strip() for node in self.file.source.all("comment", self.span)]
        starts = [number for number, text in enumerate(comments) if text.startswith(vocabulary.EXPECTED_OUTPUT)]
        return comments[starts[0] :] if starts and self.file.source.language == "go" else []


class TestFile:
    def __init__(self, path: str, content: bytes) -> None:
        """Read a file for which `is_code` holds."""
        self.source = parse(path, content)
        self.whole = Span(0, len(content))
        self.definitions = definitions_in(self.source)

    @cached_property
    def tests(self) -> list[Test]:
        """In the order of the file. One inside another is a part of it."""
        tests: list[Test] = []
        for test in sorted([*self._named_tests(), *self._titled_tests()], key=lambda test: outer_first(test.span)):
            if not (tests and tests[-1].span.holds(test.span)):
                tests.append(test)
        return tests

    @cached_property
    def in_tests(self) -> Spans:
        return Spans(test.span for test in self.tests)

    @cached_property
    def imports(self) -> list[Definition]:
        return [found for found in self.definitions if found.kind == "import"]

    @cached_property
    def in_imports(self) -> Spans:
        return Spans([*self.source.all("import"), *(found.node for found in self.imports)])

    @cached_property
    def groups(self) -> list[Span]:
        """The classes, modules and calls that may hold tests."""
        calls = [span_of(call) for call, words in self.calls_in(self.whole) if vocabulary.declares_group(words)]
        return calls + [
            found.span for found in self.definitions if found.kind == "class" and "given" not in found.parts
        ]

    @cached_property
    def imported(self) -> frozenset[str]:
        """The names that it takes from elsewhere than a runner."""
        return frozenset(found.name for found in self.imports if not vocabulary.is_runner_module(_module_of(found)))

    @cached_property
    def helpers(self) -> frozenset[str]:
        """The names that may assert on a test's behalf."""
        borrowed = (found.name for found in self.imports if vocabulary.is_helper_module(_module_of(found)))
        own = [found for found in self.definitions if found.kind in ("function", "value") and self._is_beside(found)]
        if not any(self.assertions_in(found.span) for found in own):
            own = []
        return frozenset([*borrowed, *(found.name for found in own)])

    @cached_property
    def turned_off(self) -> int:
        """How many marks outside its tests turn some off, such as on a class."""
        return sum(node not in self.in_tests for node in self.switches_in(self.whole))

    @cached_property
    def alone(self) -> int:
        """How many marks make one test the only one to run."""
        return sum(vocabulary.singles_out(words) for _, words in self.calls_in(self.whole))

    def calls_in(self, span: Node | Span) -> list[tuple[Node, Words]]:
        return [(call, self._words[call]) for call in self.source.all("call", span)]

    def called_in(self, span: Node | Span) -> set[str]:
        """The names of what is called there, but for those of the runner."""
        names = {words[-1] for _, words in self.calls_in(span) if words and not self._is_runners_call(words)}
        return {name for name in names if not self._is_runners_name(name)}

    def marks_in(self, span: Span) -> list[Words]:
        return [words_of(self.source, mark) for mark in self.source.all("mark", span)]

    def literals_in(self, span: Span) -> list[Node]:
        return sorted([*self.source.all("string", span), *self.source.all("literal", span)], key=outer_first)

    def assertions_in(self, span: Span) -> list[Node]:
        """The calls and statements that can object. One that is given nothing but constants cannot."""
        source, calls = self.source, self.calls_in(span)
        failures = [*source.all("failure", span), *(call for call, words in calls if vocabulary.fails(words))]
        checks = [*source.all("assertion", span), *(call for call, words in calls if vocabulary.asserts(words))]
        return failures + [node for node in checks if self._is_given_a_name(node)]

    def switches_in(self, span: Span) -> list[Node]:
        """What turns tests off."""
        source = self.source
        marks = source.all("mark", span)
        switches = [mark for mark in marks if not vocabulary.OFF_MARKS.isdisjoint(words_of(source, mark)[-1:])]
        return [*source.all("off", span), *switches, *(c for c, w in self.calls_in(span) if vocabulary.turns_off(w))]

    def used_names_in(self, span: Span) -> list[Node]:
        """The names that are not the runner's, nor types, imported, or only asked for."""
        return [node for node in self._names_in(span) if node not in self._idle]

    def own_attributes_in(self, span: Node | Span) -> set[str]:
        """What is taken from `self` or `this`, other than assertions."""
        members = (node for node in self.source.all("member", span) if node.parent and node.parent.named_children)
        own = (node for node in members if self.source.text(node.prev_named_sibling) in ("self", "this"))
        return {name for name in map(self.source.text, own) if not self._is_runners_name(name)}

    @cached_property
    def _words(self) -> dict[Node, Words]:
        return {call: words_of(self.source, call) for call in self.source.all("call")}

    @cached_property
    def _idle(self) -> Spans:
        source = self.source
        return Spans([*source.all("annotation"), *source.all("existence"), *source.all("import"), *source.all("mark")])

    def _names_in(self, span: Node | Span) -> Iterator[Node]:
        source = self.source
        names = (node for node in source.all("name", span) if not source.is_a(node, "member"))
        return (node for node in names if not self._is_runners_name(source.text(node)))

    def _is_given_a_name(self, assertion: Node) -> bool:
        return any(self._names_in(assertion)) or bool(self.own_attributes_in(assertion))

    def _is_runners_name(self, name: str) -> bool:
        """A project may have an `isEqual` of its own."""
        return vocabulary.is_runners_name(name) and name not in self._own_names

    @cached_property
    def _own_names(self) -> set[str]:
        imports = {found.name for found in self.imports}
        functions = {found.name for found in self.definitions if found.kind == "function"}
        variables = {self.source.text(node) for node in self.source.all("binding")}
        return {*self.imported, *functions, *(variables - imports - {"assert", "expect"})}

    def _is_runners_call(self, words: Words) -> bool:
        return vocabulary.declares_test(words) or (vocabulary.asserts(words) and words[0] not in ("self", "this"))

    def _is_beside(self, definition: Definition) -> bool:
        """Whether it stands beside the tests. In Rust, what is outside their module is the source."""
        if definition.node in self.in_tests:
            return False
        if self.source.language != "rust" or b"#[cfg(test)]" not in self.source.content:
            return True
        return is_for_tests(definition)

    def _named_tests(self) -> Iterator[Test]:
        source = self.source
        prefixes = vocabulary.TEST_PREFIXES.get(source.language, ())
        for function in (found for found in self.definitions if found.kind == "function"):
            is_marked = any(vocabulary.TEST_MARKS.intersection(words_of(source, m)[-1:]) for m in function.marks)
            if function.name.startswith(prefixes) or (is_marked and not prefixes):
                parameters = function.parts.get("parameters") if source.language == "python" else None
                fixtures = frozenset(map(source.text, self._names_in(parameters))) if parameters else frozenset()
                yield Test(self, function.name, function.span, function.parts["defines"], fixtures)

    def _titled_tests(self) -> Iterator[Test]:
        source = self.source
        for call, words in self.calls_in(self.whole) if source.language in vocabulary.TITLED_LANGUAGES else ():
            if vocabulary.declares_test(words) and call.child_count:
                title = self._title_of(call)
                yield Test(self, source.string(title) if title else "", span_of(call), title)

    def _title_of(self, call: Node) -> Node | None:
        """The first string of the first argument."""
        arguments = call.child_by_field_name("arguments")
        if self.source.language == "kotlin":
            arguments = call
        first = next(iter(arguments.named_children), None) if arguments else None
        if first is None or first.child_by_field_name("body"):
            return None
        return next(iter(self.source.all("string", first)), None)


def is_for_tests(definition: Definition) -> bool:
    """Whether it is a test inside a Rust source file, or stands in a module of them."""
    marks = (mark for found in (*definition.holders, definition) for mark in found.marks)
    return definition.source.language == "rust" and any("test" in definition.source.tokens(mark) for mark in marks)


def _module_of(imported: Definition) -> str:
    return imported.source.string(imported.parts.get("source") or imported.parts["item"])
