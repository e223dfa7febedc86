"""One file's syntax tree, and the nodes that its language's query captures. A grammar is loaded at its first use."""

from __future__ import annotations

import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query


class _Grammar(NamedTuple):
    language: str
    package: str
    entry: str = "language"


_JAVASCRIPT = _Grammar("javascript", "tree_sitter_javascript")
_TYPESCRIPT = _Grammar("typescript", "tree_sitter_typescript", "language_typescript")
_GRAMMARS = {
    ".py": _Grammar("python", "tree_sitter_python"),
    **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs"), _JAVASCRIPT),
    **dict.fromkeys((".ts", ".cts", ".mts"), _TYPESCRIPT),
    ".tsx": _TYPESCRIPT._replace(entry="language_tsx"),
    ".rb": _Grammar("ruby", "tree_sitter_ruby"),
    ".go": _Grammar("go", "tree_sitter_go"),
    ".rs": _Grammar("rust", "tree_sitter_rust"),
    ".java": _Grammar("java", "tree_sitter_java"),
    ".kt": _Grammar("kotlin", "tree_sitter_kotlin"),
    ".bats": _Grammar("bats", "tree_sitter_bash"),
}


class Span(NamedTuple):
    """A range of a file's bytes."""

    start_byte: int
    end_byte: int

    def holds(self, inner: Node | Span) -> bool:
        return self.start_byte <= inner.start_byte and inner.end_byte <= self.end_byte


class Spans:
    """Tells quickly whether a node lies in any of some ranges."""

    def __init__(self, ranges: Iterable[Node | Span]) -> None:
        self._outermost: list[Span] = []
        for span in sorted(map(span_of, ranges), key=outer_first):
            if not (self._outermost and self._outermost[-1].holds(span)):
                self._outermost.append(span)

    def __contains__(self, node: Node | Span) -> bool:
        after = bisect_left(self._outermost, (node.start_byte + 1,))
        return after > 0 and self._outermost[after - 1].holds(node)


class Source:
    """A parsed file. Where it has errors, what stands around them is still captured."""

    def __init__(self, grammar: _Grammar, content: bytes) -> None:
        from tree_sitter import Parser, QueryCursor

        language, query = _load(grammar)
        self.language = grammar.language
        self.content = content
        self.root = Parser(language).parse(_as_bash(content) if self.language == "bats" else content).root_node
        self.matches = [captures for _, captures in QueryCursor(query).matches(self.root)]
        captured: dict[str, set[Node]] = defaultdict(set)
        for match in self.matches:
            for capture, nodes in match.items():
                captured[capture].update(nodes)
        self._captured = dict(captured)
        self._in_order = {capture: sorted(nodes, key=outer_first) for capture, nodes in captured.items()}

    def all(self, capture: str, within: Node | Span | None = None) -> list[Node]:
        """The nodes with this capture, in the order of the file."""
        nodes = self._in_order.get(capture, [])
        if within is None:
            return nodes
        first, last = (
            bisect_left(nodes, offset, key=lambda node: node.start_byte)
            for offset in (within.start_byte, within.end_byte)
        )
        return [node for node in nodes[first:last] if node.end_byte <= within.end_byte]

    def is_a(self, node: Node, *captures: str) -> bool:
        return any(node in self._captured.get(capture, ()) for capture in captures)

    def text(self, node: Node | Span | None) -> str:
        """The node as it is written. Bytes that are not UTF-8 survive the way back through `edited`."""
        if node is None:
            return ""
        return self.content[node.start_byte : node.end_byte].decode(errors="surrogateescape")

    def string(self, node: Node) -> str:
        """A string as it is written, without its quotes and its prefix."""
        text = self.text(node)
        if self.language == "python" and self.is_a(node, "string"):
            text = text.lstrip("rbfuRBFU")
        return text.strip(text[:1]) if text.startswith(("'", '"', "`")) else text

    def tokens(self, within: Node | Span, leaving_out: Iterable[Node] = ()) -> tuple[str, ...]:
        """What a formatter leaves alone: no comments, separators or kinds of quote."""
        return tuple(self._tokens(span_of(within), set(leaving_out)))

    def edited(self, edits: Iterable[tuple[Node | Span, str]], within: Node | Span | None = None) -> bytes:
        """The file, or a part of it, with these ranges replaced. A range inside an earlier one is passed over."""
        position, end = span_of(within) if within is not None else (0, len(self.content))
        pieces = []
        for span, text in sorted(edits, key=lambda edit: edit[0].start_byte):
            if span.start_byte >= position:
                pieces += [self.content[position : span.start_byte], text.encode(errors="surrogateescape")]
                position = span.end_byte
        return b"".join([*pieces, self.content[position:end]])

    def _tokens(self, span: Span, leaving_out: set[Node]) -> Iterator[str]:
        pending = [self.root.descendant_for_byte_range(*span) or self.root]
        while pending:
            node = pending.pop()
            is_outside = node.end_byte <= span.start_byte or node.start_byte >= span.end_byte
            if is_outside or node in leaving_out or self.is_a(node, "comment"):
                continue
            if self.is_a(node, "string"):
                yield f'"{self.string(node)}"'
            elif node.child_count:
                pending += reversed(node.children)
            elif (text := self.text(node).strip()) not in ("", ",", ";", "\\"):
                yield text


def is_code(path: str) -> bool:
    """Whether there is a grammar for this file."""
    return posixpath.splitext(path)[1] in _GRAMMARS


def language_of(path: str) -> str:
    """The name of a file's language, or nothing where there is no grammar for it."""
    return _GRAMMARS[posixpath.splitext(path)[1]].language if is_code(path) else ""


def parse(path: str, content: bytes) -> Source:
    """Parse a file for which `is_code` holds."""
    return _parse(_GRAMMARS[posixpath.splitext(path)[1]], content)


def span_of(node: Node | Span) -> Span:
    return Span(node.start_byte, node.end_byte)


def at(offset: int) -> Span:
    """The place for an insertion."""
    return Span(offset, offset)


def outer_first(node: Node | Span) -> tuple[int, int]:
    return node.start_byte, -node.end_byte


@lru_cache(maxsize=16)  # several gates ask about the same few files
def _parse(grammar: _Grammar, content: bytes) -> Source:
    return Source(grammar, content)


@cache
def _load(grammar: _Grammar) -> tuple[Language, Query]:
    from tree_sitter import Language, Query

    language = Language(getattr(import_module(grammar.package), grammar.entry)())
    names = ["javascript", "typescript"] if grammar.language == "typescript" else [grammar.language]
    files = (Path(__file__).with_name("queries") / f"{name}.scm" for name in names)
    return language, Query(language, "".join(file.read_text(encoding="utf-8") for file in files))


def _as_bash(content: bytes) -> bytes:
    """Turn each `@test "title" {` into the head of a function, of the same length, so that offsets still hold."""
    lines = content.split(b"\n")
    for number, line in enumerate(lines):
        head, brace, rest = line.rpartition(b" {")
        if head.lstrip().startswith(b"@test "):
            lines[number] = b"()".rjust(len(head), b"t") + brace + rest
    return b"\n".join(lines)
