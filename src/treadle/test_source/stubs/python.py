"""Stubs in Python."""

from __future__ import annotations

import builtins
from collections.abc import Iterator
from typing import TYPE_CHECKING

from treadle.test_source.definitions import Definition, definitions_in
from treadle.test_source.functions import is_blank, statements_of
from treadle.test_source.stubs.change import FileChange, margin_of, with_old_function, words_in
from treadle.test_source.syntax import Source, Span, at

if TYPE_CHECKING:
    from tree_sitter import Node

_QUIET = "# flake8: noqa\n# mypy: ignore-errors\n"
_ANY_ARGUMENTS = "(*args, **kwargs)"


def with_new_names(change: FileChange) -> bytes:
    edits: list[tuple[Node | Span, str]] = list(_new_parameters(change))
    lines = []
    for definition in change.additions:
        home = change.home_of(definition)
        if not home:
            lines += _stub(change, definition)
        elif home.body and change.is_mentioned(definition):
            margin = margin_of(change.old, home.body)
            edits.append((at(home.body.end_byte), "".join(f"\n{margin}{line}" for line in _stub(change, definition))))
    needed = change.names.mentioned | words_in("\n".join([*lines, *(text for _, text in edits)]))
    lines += [line for found in change.additions if not found.parent for line in _import(change, found, needed)]
    lines += _additions_to_all(change)
    if lines or edits:
        edits.append((at(len(change.old.content)), "\n\n" + "".join(f"{line}\n" for line in lines) + _QUIET))
    return change.old.edited(edits)


def undone(old: Source, was: Definition | None, now: Definition) -> bytes:
    if not was:
        return now.source.edited([(now.parts["body"], "pass")])
    # The old text may need an import that the work took away.
    kept = {definition.key for definition in definitions_in(now.source)}
    needed = words_in(old.text(was.span))
    lost = (found for found in definitions_in(old) if found.kind == "import" and found.key not in kept)
    imports = "".join(f"\n{_import_line(found)}\n" for found in lost if found.name in needed)
    return with_old_function(was, now) + imports.encode(errors="surrogateescape")


def _stub(change: FileChange, definition: Definition) -> list[str]:
    if definition.kind == "function":
        return _function(change, definition)
    if definition.kind == "class":
        return _class(change, definition)
    is_field = definition.parent and definition.node.child_by_field_name("type")  # as of a dataclass
    is_special = definition.name in ("__all__", "__slots__", "__path__")
    if definition.kind == "value" and not (is_field or is_special):
        return [f"{definition.name} = ..."]
    return []


def _function(change: FileChange, function: Definition) -> list[str]:
    source = function.source
    keyword = "async def" if source.text(function.node).startswith("async") else "def"
    statements = statements_of(function) if is_blank(function) else []
    returns_a_list = change.names.returns_lists and not is_blank(function) and not function.name.startswith("__")
    body = "return []" if returns_a_list else "; ".join(map(source.text, statements)) or "pass"
    parameters = ", ".join(_plain(source, node) for node in _parameters(function))
    return [*_decorators(change, function), f"{keyword} {function.name}({parameters}): {body}"]


def _decorators(change: FileChange, function: Definition) -> Iterator[str]:
    """Those that the old file can apply. They may register the function, as a route or a command."""
    source = function.source
    for mark in function.marks:
        names = {source.text(name) for name in source.all("name", mark) if not source.is_a(name, "member")}
        if source.tokens(mark)[-1] == "cached_property":
            yield "@property"
        elif all((name,) in change.was or hasattr(builtins, name) or name == function.name for name in names):
            yield source.text(mark)


def _class(change: FileChange, definition: Definition) -> list[str]:
    is_exception = any(base.endswith(("Error", "Exception", "Warning")) for base in words_in(definition.part("bases")))
    members = [line for member in definition.members for line in _stub(change, member)]
    if not any(member.name == "__init__" for member in definition.members):
        members.append(f"def __init__{_ANY_ARGUMENTS}: pass")
    head = f"class {definition.name}(Exception):" if is_exception else f"class {definition.name}:"
    return [head, *(f"    {line}" for line in members)]


def _import(change: FileChange, definition: Definition, needed: frozenset[str]) -> list[str]:
    """A new import is laid only where it cannot be the work itself."""
    if definition.kind != "import":
        return []
    item = definition.part("item")
    if item == "*":
        return [_import_line(definition)] if change.is_added(definition.name.rpartition(".")[2]) else []
    if definition.name not in needed:
        return []
    if change.is_added(item.split()[0].rpartition(".")[2]):
        return [_import_line(definition)]
    if _uses(change.new, definition.name) and not _uses(change.old, definition.name):  # a test may patch it
        return [_import_line(definition)]
    return [f"def {definition.name}{_ANY_ARGUMENTS}: pass"]


def _import_line(definition: Definition) -> str:
    origin = f"from {definition.part('source')} " if "source" in definition.parts else ""
    return f"{origin}import {definition.part('item')}"


def _uses(source: Source, name: str) -> bool:
    """Whether the name occurs outside the file's imports."""
    uses = (node for node in source.all("name") if source.text(node) == name and not source.is_a(node, "member"))
    return any(node.parent and node.parent.type not in ("dotted_name", "aliased_import") for node in uses)


def _additions_to_all(change: FileChange) -> list[str]:
    """A star import takes only what `__all__` names."""
    if ("__all__",) not in change.was:
        return []
    listed = words_in(" ".join(change.new.text(d.node) for d in definitions_in(change.new) if d.key == ("__all__",)))
    listed -= words_in(change.old.text(change.was["__all__",].node))
    added = (found for found in change.additions if not found.parent and found.name in listed)
    names = [found.name for found in added if change.is_mentioned(found)]
    return [f"__all__ = [*__all__, *{names!r}]"] if names else []


def _new_parameters(change: FileChange) -> Iterator[tuple[Span, str]]:
    """An old function takes its new parameters, and ignores them."""
    for now in definitions_in(change.new):
        was = change.was.get(now.key)
        if not (was and was.kind == now.kind == "function"):
            continue
        old, new = ([_plain(f.source, node).partition("=")[0] for node in _parameters(f)] for f in (was, now))
        added = [name for name in new if name not in old and name.isidentifier()]
        if added and set(old) <= set(new) and not any(name.startswith("**") for name in old):
            text = ", ".join(f"{name}=None" for name in added)
            if old:
                yield at(_parameters(was)[-1].end_byte), f", {text}"
            else:
                yield at(was.parts["parameters"].start_byte + 1), text


def _parameters(function: Definition) -> list[Node]:
    return [node for node in function.parts["parameters"].named_children if node.type != "comment"]


def _plain(source: Source, parameter: Node) -> str:
    """A parameter without its type and its default value, which may need names that the old file lacks."""
    if parameter.child_by_field_name("value"):
        return f"{source.text(parameter.child_by_field_name('name'))}=None"
    return source.text(parameter).partition(":")[0].strip()
