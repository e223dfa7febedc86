"""Stubs in Go. An empty function returns zero values."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition, definitions_in
from treadle.test_source.stubs.change import FileChange, text_with, words_in
from treadle.test_source.stubs.compiled import emptied
from treadle.test_source.syntax import Source, Span, at

if TYPE_CHECKING:
    from tree_sitter import Node


def with_new_names(change: FileChange) -> bytes:
    old, new = change.old, change.new
    edits: list[tuple[Node | Span, str]] = []
    stubs = []
    for definition in change.additions:
        home = change.home_of(definition)
        if home and home.body and change.is_mentioned(definition):
            field = f"{definition.name} {new.text(definition.node.child_by_field_name('type'))}"
            edits.append((at(home.body.end_byte - 1), f"\n{field}\n"))
        elif definition.kind == "function":
            stubs.append(emptied(definition, _empty_body))
        elif definition.kind in ("class", "type"):
            stubs.append(f"type {emptied(definition, _empty_body)}")
    needed = change.names.mentioned | words_in("\n".join(stubs))
    values = (found for found in change.additions if found.kind == "value" and not found.parent)
    stubs += dict.fromkeys(_value(change, value) for value in values if value.name in needed)
    laid = "\n".join([*stubs, *(text for _, text in edits)])
    imports = _imports_for(laid, new, old)
    if not old.content:
        head = new.text(Span(0, _end_of_package(new)))  # with the constraints on building it
        return f"{head}{imports}\n{laid}\n".encode(errors="surrogateescape")
    if laid:
        edits += [(at(_end_of_package(old)), imports), (at(len(old.content)), "\n" + "\n".join(stubs) + "\n")]
    return old.edited(edits)


def undone(old: Source, was: Definition | None, now: Definition) -> bytes:
    source = now.source
    text = old.text(was.span) if was else text_with(source, [(now.parts["body"], _empty_body(now))], now.span)
    # The function stays under a blank name, since an import that nothing uses does not compile.
    imports = at(_end_of_package(source)), _imports_for(text, old, source)
    return source.edited([imports, (now.parts["defines"], "_"), (at(now.node.end_byte), f"\n{text}")])


def _empty_body(function: Definition) -> str:
    result = function.parts.get("result")
    if result is None:
        return "{}"
    types: Iterable[Node | None] = [result]
    if result.type == "parameter_list":
        if any(declaration.child_by_field_name("name") for declaration in result.named_children):
            return "{ return }"
        types = [node.child_by_field_name("type") for node in result.named_children if node.type != "comment"]
    return f"{{ return {', '.join(f'*new({function.source.text(kind)})' for kind in types)} }}"


def _value(change: FileChange, value: Definition) -> str:
    """Its declaration. A constant that is counted by `iota` comes with its whole group, or as a number."""
    source, group = value.source, value.node.parent
    if value.node.type == "var_spec":
        return f"var {source.text(value.node)}"
    assert group is not None
    specs = [found for found in definitions_in(source) if found.node.parent == group]
    if not any(spec.key in change.was for spec in specs):
        return source.text(group)
    if value.node.child_by_field_name("value"):
        return f"const {source.text(value.node)}"
    return f"const {value.name} = {specs[0].name} + {specs.index(value)}"


def _imports_for(text: str, donor: Source, host: Source) -> str:
    """The imports of `donor` that this text needs, and `host` lacks."""
    present = {found.name for found in definitions_in(host) if found.kind == "import"}
    lacking = (found for found in definitions_in(donor) if found.kind == "import" and found.name not in present)
    used = words_in(text)
    needed = (found for found in lacking if (name := _package_of(found)) in used and f"{name}." in text)
    return "".join(f"\nimport {donor.text(found.node)}" for found in needed)


def _package_of(imported: Definition) -> str:
    """The name under which it is used, going by the custom that it is the last part of the path before a version."""
    if alias := imported.node.child_by_field_name("name"):
        return imported.source.text(alias)
    parts = [part for part in imported.name.split("/") if not part.removeprefix("v").isdigit()]
    return parts[-1].partition(".")[0].removeprefix("go-") if parts else ""


def _end_of_package(source: Source) -> int:
    return next((node.end_byte for node in source.root.children if node.type == "package_clause"), 0)
