"""The words by which a call or a mark names what it applies, in any of the grammars."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treadle.test_source.syntax import Source
from treadle.test_source.vocabulary import Words

if TYPE_CHECKING:
    from tree_sitter import Node

_LAST_WORD = ("attribute", "property", "field", "method", "name")
_WHAT_COMES_BEFORE = ("function", "constructor", "macro", "receiver", "object", "operand", "value", "path", "scope")
# These have no fields, and begin with what they apply.
_WRAPPERS = ("decorator", "attribute_item", "attribute", "annotation", "call_expression", "user_type")
_KOTLIN_WRAPPERS = ("constructor_invocation", "navigation_expression")


def words_of(source: Source, call: Node) -> Words:
    """The names along a chain, without arguments: `expect(a).not.toBe(b)` gives `expect`, `not` and `toBe`."""
    words = []
    node: Node | None = call
    while node is not None:
        if source.is_a(node, "name", "member"):
            words.append(source.text(node))
            break
        last, before = _field(node, _LAST_WORD), _field(node, _WHAT_COMES_BEFORE)
        if node.type == "navigation_expression":
            last = node.named_children[-1]
        if last:
            words += reversed(source.text(last).split("."))
        if node.type == "attribute" and source.language == "rust":  # its `value` is an argument
            before = None
        if not before and node.type in (*_WRAPPERS, *_KOTLIN_WRAPPERS) and node.named_children[0] != last:
            before = node.named_children[0]
        node = before
    return tuple(reversed(words))


def _field(node: Node, names: tuple[str, ...]) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)
