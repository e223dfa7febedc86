"""Stubs in Rust. An empty function returns the default of its type, and does not compile where there is none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition
from treadle.test_source.stubs.change import FileChange, with_old_function, words_in
from treadle.test_source.stubs.compiled import emptied
from treadle.test_source.syntax import Source, Span, at
from treadle.test_source.tests import is_for_tests

if TYPE_CHECKING:
    from tree_sitter import Node

_QUIET = "#[allow(warnings)]"


def with_new_names(change: FileChange) -> bytes:
    def empty_body(function: Definition) -> str:
        """One that no test names must not keep the others from compiling."""
        is_trait_method = function.parent and "receiver" in function.parent.parts  # it may be called unnamed
        if change.is_mentioned(function) or (is_trait_method and function.name != "fmt"):
            return _empty_body(function)
        return "{ Ok(()) }" if function.name == "fmt" else "{ unimplemented!() }"

    edits: list[tuple[Node | Span, str]] = []
    for definition in (found for found in change.additions if not is_for_tests(found)):
        home = change.home_of(definition)
        if home and "receiver" in home.parts and not change.is_mentioned(definition):
            continue  # the trait has a default for it
        stub = _use(definition) if definition.kind == "import" else emptied(definition, empty_body)
        place = home.body.end_byte - 1 if home and home.body else len(change.old.content)
        edits.append((at(place), f"\n{_QUIET} {stub}\n"))
    return change.old.edited(edits)


def undone(old: Source, was: Definition | None, now: Definition) -> bytes:
    return with_old_function(was, now) if was else now.source.edited([(now.parts["body"], _empty_body(now))])


def _empty_body(function: Definition) -> str:
    outermost = function.part("result").partition("<")[0]
    return "{ Ok(Default::default()) }" if "Result" in words_in(outermost) else "{ Default::default() }"


def _use(imported: Definition) -> str:
    """A declaration that imports this one name."""
    source, path, node = imported.source, imported.part("item"), imported.node
    while node.parent and node.type != "use_declaration":
        node = node.parent
        if node.type == "scoped_use_list":
            path = f"{source.text(node.child_by_field_name('path'))}::{path}"
    visibility = next((child for child in node.children if child.type == "visibility_modifier"), None)
    return f"{source.text(visibility)} use {path};"
