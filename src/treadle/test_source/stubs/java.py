"""Stubs in Java. An empty method returns zero, false or null."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition
from treadle.test_source.stubs.change import FileChange, with_old_function, words_in
from treadle.test_source.stubs.compiled import emptied
from treadle.test_source.syntax import Source, Span, at

if TYPE_CHECKING:
    from tree_sitter import Node

_RETURNS = {
    "void_type": "",
    "boolean_type": "return false;",
    "integral_type": "return 0;",
    "floating_point_type": "return 0;",
}


def with_new_names(change: FileChange) -> bytes:
    old, new = change.old, change.new
    edits: list[tuple[Node | Span, str]] = []
    for definition in change.additions:
        home = change.home_of(definition)
        if home and home.body and change.is_mentioned(definition):
            edits.append((at(home.body.end_byte - 1), f"\n{emptied(definition, _empty_body)}\n"))
        elif not home and definition.kind == "class":
            edits.append((at(len(old.content)), f"\n{emptied(definition, _empty_body)}\n"))
    needed = words_in("".join(text for _, text in edits))
    imports = (found for found in change.additions if found.kind == "import")
    needed_imports = (found for found in imports if found.name in needed or "*" in new.text(found.node))
    head = "".join(f"\n{new.text(found.node)}" for found in needed_imports)
    if not old.content:
        head = new.text(Span(0, _end_of_package(new))) + head
    return old.edited([(at(_end_of_package(old)), head), *edits]) if edits else old.content


def undone(old: Source, was: Definition | None, now: Definition) -> bytes:
    return with_old_function(was, now) if was else now.source.edited([(now.parts["body"], _empty_body(now))])


def _empty_body(function: Definition) -> str:
    if result := function.parts.get("result"):
        return f"{{ {_RETURNS.get(result.type, 'return null;')} }}"
    statements = function.parts["body"].named_children
    chained = (node for node in statements if node.type == "explicit_constructor_invocation")
    return f"{{ {function.source.text(next(chained, None))} }}"


def _end_of_package(source: Source) -> int:
    return next((node.end_byte for node in source.root.children if node.type == "package_declaration"), 0)
