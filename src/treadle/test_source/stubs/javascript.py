"""Stubs in JavaScript and TypeScript."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition, required_by
from treadle.test_source.functions import is_blank
from treadle.test_source.stubs.change import FileChange, with_old_function, words_in
from treadle.test_source.syntax import Source, Span, at

if TYPE_CHECKING:
    from tree_sitter import Node

_QUIET = "// @ts-nocheck\n/* eslint-disable */\n"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_EXPORTS = "module.exports"
_MODIFIERS = ("static", "async", "get", "set", "*")


def with_new_names(change: FileChange) -> bytes:
    return _Stubs(change).laid()


def undone(old: Source, was: Definition | None, now: Definition) -> bytes:
    if not was:
        content = now.source.edited([(now.parts["body"], _empty_body(now))])
    elif was.node.type == now.node.type:
        content = with_old_function(was, now)
    else:  # it is declared in another way now, as `const f = () => ...` for `function f() ...`
        content = now.source.edited([(now.parts["body"], was.part("body"))])
    start = _first_line(content)
    return content[:start] + _QUIET.encode() + content[start:]


class _Stubs:
    def __init__(self, change: FileChange) -> None:
        self._change = change
        self._source = change.new
        self._is_typed = change.new.language == "typescript"
        self._any = ": any" if self._is_typed else ""
        top = [found for found in change.additions if not found.parent]
        self._imports = [found for found in top if found.kind == "import" and self._brings_a_stub(found)]
        self._declared = [found for found in top if found.kind not in ("import", "export") and not _is_assigned(found)]
        self._assigned = [found for found in top if _is_assigned(found)]
        self._exports = [found for found in top if found.kind == "export"]
        self._stubbed = {found.name for found in (*self._imports, *self._declared)}

    def laid(self) -> bytes:
        change = self._change
        lines = [*map(self._declaration, self._declared), *map(self._assignment, self._assigned)]
        lines += [self._export(number, export) for number, export in enumerate(self._exports)]
        edits: list[tuple[Node | Span, str]] = []
        for member in change.additions:
            home = change.home_of(member)
            if home and home.name == _EXPORTS:  # at the end, where the stubs that it names exist
                lines.append(f"{_EXPORTS}[{member.name!r}] = {self._value(member)};")
            elif (
                home and home.body and member.kind == "function" and _is_public(member) and change.is_mentioned(member)
            ):
                edits.append((at(home.body.start_byte + 1), f" {self._member(member)} "))
        needed = words_in("\n".join([*lines, *(text for _, text in edits)]))
        lines = [*(_import(found) for found in self._imports if found.name in needed), *lines]
        if lines or edits:
            edits.append((at(_first_line(change.old.content)), _QUIET))
            edits.append((at(len(change.old.content)), "\n;" + "".join(f"{line}\n" for line in lines)))
        return change.old.edited(edits)

    def _declaration(self, definition: Definition) -> str:
        name = definition.name
        if definition.kind == "type":
            return f"type {name}{definition.part('parameters')} = any;"
        if definition.node.type == "enum_declaration":
            return f"enum {name} {{}}"
        if definition.node.type.endswith("class_declaration"):
            return self._class(definition, name)
        return f"const {name}{self._any} = {self._value(definition)};"

    def _assignment(self, definition: Definition) -> str:
        if definition.name == "default":
            return f"export default {self._value(definition)};"
        return f"{definition.name} = {self._value(definition)};"

    def _export(self, number: int, export: Definition) -> str:
        """An export of something that the old source had already is the work, so an empty function stands in."""
        local, origin = export.part("local"), export.part("source")
        if not local:
            return self._source.text(export.node) if self._change.is_added(self._module(export)) else ""
        is_type = any(found.name == local and found.kind == "type" for found in self._declared)
        keyword = "export type" if is_type or "type" in self._source.tokens(export.node)[:2] else "export"
        if origin and (self._change.is_added(local) or self._change.is_added(self._module(export))):
            return f"{keyword} {{ {local} as {export.name} }} from {origin};"
        if not origin and local in self._stubbed:
            return f"{keyword} {{ {local} as {export.name} }};"
        return f"const stub_{number}{self._any} = function () {{}};\nexport {{ stub_{number} as {export.name} }};"

    def _value(self, definition: Definition) -> str:
        given = definition.parts.get("given")
        if definition.kind == "function":
            keywords = [word for word in self._modifiers(definition) if word == "async"]
            star = "*" if "*" in self._modifiers(definition) else ""
            return " ".join([*keywords, f"function{star}", self._signature_and_body(definition)])
        if definition.kind == "class" and given and given.type == "object":
            return f"{{ {' '.join(self._member(member) for member in definition.members if member.name)} }}"
        if definition.kind == "class":
            return self._class(definition, "")
        if given and self._source.is_a(given, "name"):
            return self._source.text(given) if self._source.text(given) in self._stubbed else "function () {}"
        module = required_by(self._source, given) if given else None
        if module and self._change.is_added(self._source.string(module)):
            return self._source.text(given)
        return "{}"

    def _class(self, definition: Definition, name: str) -> str:
        head = self._source.text(Span(definition.node.start_byte, definition.parts["body"].start_byte))
        is_error = any(word.endswith("Error") for word in words_in(head.partition(" extends ")[2]))
        members = [self._member(member) for member in definition.members if _is_public(member)]
        if self._is_typed:
            members.append("[name: string]: any; constructor(...args: any[]) { %s }" % ("super();" if is_error else ""))
        return f"class {name}{' extends Error' if is_error else ''} {{ {' '.join(members)} }}"

    def _member(self, member: Definition) -> str:
        in_object = bool(member.node.parent and member.node.parent.type == "object")
        modifiers = " ".join(self._modifiers(member))
        if member.node.type == "method_definition":
            return f"{modifiers} {member.part('defines')}{self._signature_and_body(member)}{',' if in_object else ''}"
        if in_object:
            return f"{member.part('defines')}: {self._value(member)},"
        return f"{'static ' if 'static' in modifiers else ''}{member.name}{self._any} = {self._value(member)};"

    def _modifiers(self, definition: Definition) -> list[str]:
        nodes = (definition.node, definition.parts.get("given", definition.node))
        present = {child.type for node in nodes for child in node.children}
        return [word for word in _MODIFIERS if word in present]

    def _signature_and_body(self, function: Definition) -> str:
        body = "{ return []; }" if self._change.names.returns_lists else "{}"
        if is_blank(function) and function.body:
            is_block = function.body.type == "statement_block"
            body = function.part("body") if is_block else f"{{ return {function.part('body')}; }}"
        if "set" in self._modifiers(function):
            return f"(value{self._any}) {body}"
        takes_any = self._is_typed and "get" not in self._modifiers(function)
        return f"({'...args: any[]' if takes_any else ''}){self._any} {body}"

    def _brings_a_stub(self, imported: Definition) -> bool:
        name = (self._source.tokens(imported.parts["item"])[0] if "item" in imported.parts else "") or imported.name
        module = self._module(imported)
        return module.startswith(".") and (self._change.is_added(name) or self._change.is_added(module))

    def _module(self, definition: Definition) -> str:
        return self._source.string(definition.parts["source"]).removesuffix("/index.js").removesuffix("/index")


def _import(definition: Definition) -> str:
    """A statement that imports this one name."""
    item = definition.part("item")
    if "given" in definition.parts:
        return f"const {f'{{ {item} }}' if item else definition.name} = {definition.part('given')};"
    clause = f"{{ {item} }}" if definition.parts["item"].type == "import_specifier" else item
    return f"import {clause} from {definition.part('source')};"


def _is_assigned(definition: Definition) -> bool:
    return definition.kind != "export" and definition.node.type in ("assignment_expression", "export_statement")


def _is_public(member: Definition) -> bool:
    return member.name not in ("", "constructor") and not member.name.startswith(("#", "["))


def _empty_body(function: Definition) -> str:
    statements = function.parts["body"].named_children
    calls_super = any(function.source.text(statement).startswith("super(") for statement in statements)
    return "{ super(); }" if calls_super else "{}"


def _first_line(content: bytes) -> int:
    """Where a comment about the whole file can go."""
    if content.removeprefix(_BYTE_ORDER_MARK).startswith(b"#!"):
        return content.find(b"\n") + 1
    return len(_BYTE_ORDER_MARK) if content.startswith(_BYTE_ORDER_MARK) else 0
