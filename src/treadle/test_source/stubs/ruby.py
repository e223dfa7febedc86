"""Stubs in Ruby. They stand at the end of the file, and open their classes again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition, definitions_in
from treadle.test_source.functions import is_blank, statements_of
from treadle.test_source.stubs.change import FileChange, with_old_function
from treadle.test_source.syntax import Source, Span, at

if TYPE_CHECKING:
    from tree_sitter import Node

_QUIET = "# rubocop:disable all\n"
_NAMED_PARAMETERS = {"identifier": "{} = nil", "optional_parameter": "{} = nil", "keyword_parameter": "{}: nil"}


def with_new_names(change: FileChange) -> bytes:
    edits: list[tuple[Node | Span, str]] = list(_new_parameters(change))
    lines = []
    for definition in change.additions:
        is_method_of_an_old_class = definition.parent and definition.kind == "function"
        if change.is_mentioned(definition) or not is_method_of_an_old_class:
            stub = _stub(change, definition)
            for holder in reversed(definition.holders if stub else []):
                stub = [*_head(holder), *stub, "end"]
            lines += stub
    if lines:
        data = next((node for node in change.old.root.children if node.type == "uninterpreted"), None)
        end = change.old.content.rfind(b"__END__", 0, data.start_byte) if data else len(change.old.content)
        edits.append((at(end), f"\n{_QUIET}" + "".join(f"{line}\n" for line in lines)))
    return change.old.edited(edits)


def undone(old: Source, was: Definition | None, now: Definition) -> bytes:
    return with_old_function(was, now) if was else now.source.edited([(now.parts["body"], "nil")])


def _stub(change: FileChange, definition: Definition) -> list[str]:
    source = definition.source
    if definition.kind == "function":
        receiver = f"{definition.part('receiver')}." if "receiver" in definition.parts else ""
        body = ["[]"] if change.names.returns_lists else []
        if is_blank(definition):
            body = [source.text(statement) for statement in statements_of(definition)]
        return [f"def {receiver}{definition.name}(*, **)", *body, "end"]
    if definition.kind == "class":
        return _class(change, definition)
    if definition.kind == "import":
        return [source.text(definition.node)] if change.is_added(definition.name) else []
    return [f"{definition.name} = Object.new"] if definition.kind == "value" else []


def _class(change: FileChange, definition: Definition) -> list[str]:
    head = _head(definition)
    members = [line for member in definition.members for line in _stub(change, member)]
    if definition.part("bases").endswith(("Error", "Exception")):
        head = [f"class {definition.name} < StandardError"]
    elif "bases" in definition.parts and not any(member.name == "initialize" for member in definition.members):
        members += ["def initialize(*, **)", "end"]
    return [*head, *members, "end"]


def _head(holder: Definition) -> list[str]:
    if holder.node.type == "singleton_class":
        return [f"class << {holder.name}"]
    body = holder.node.child_by_field_name("body")
    statements = [holder.source.text(node) for node in (body.named_children if body else [])]
    if any(statement.startswith(("module_function", "extend self")) for statement in statements):
        return [f"module {holder.name}", "extend self"]
    return [f"{holder.node.type} {holder.name}"]


def _new_parameters(change: FileChange) -> Iterator[tuple[Span, str]]:
    """An old method takes the parameters that were added after its own, and ignores them."""
    for now in definitions_in(change.new):
        was = change.was.get(now.key)
        if not (was and was.kind == now.kind == "function"):
            continue
        old, new = _parameters(was), _parameters(now)
        added = new[len(old) :]
        is_extended = [_name(was, node) for node in old] == [_name(now, node) for node in new[: len(old)]]
        if not (added and is_extended and all(node.type in _NAMED_PARAMETERS for node in added)):
            continue
        text = ", ".join(_NAMED_PARAMETERS[node.type].format(_name(now, node)) for node in added)
        if old:
            yield at(old[-1].end_byte), f", {text}"
        else:
            name = was.parts["defines"]
            yield Span(name.end_byte, was.parts.get("parameters", name).end_byte), f"({text})"


def _parameters(method: Definition) -> list[Node]:
    nodes = method.parts["parameters"].named_children if "parameters" in method.parts else []
    return [node for node in nodes if node.type != "comment"]


def _name(method: Definition, parameter: Node) -> str:
    return method.source.text(parameter.child_by_field_name("name") or parameter)
