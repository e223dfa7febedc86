"""What the stubs of compiled languages share: declarations stay as they are, and only bodies are emptied."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition
from treadle.test_source.functions import is_blank
from treadle.test_source.stubs.change import text_with
from treadle.test_source.syntax import Span

if TYPE_CHECKING:
    from tree_sitter import Node


def emptied(definition: Definition, empty_body: Callable[[Definition], str], within: Node | Span | None = None) -> str:
    """A definition's text, with an empty body for each function in it."""
    source, span = definition.source, within or definition.span
    edits: list[tuple[Node | Span, str]] = [(node, "") for node in source.all("dropped", span)]
    pending = [definition]
    while pending:
        inner = pending.pop()
        pending += inner.members
        if inner.kind == "function" and inner.body and not is_blank(inner):
            edits.append((inner.body, empty_body(inner)))
    return text_with(source, edits, span)
