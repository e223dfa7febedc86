"""The names that a file defines: functions, classes, values, imports and exports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from treadle.test_source.syntax import Source, Span, outer_first

if TYPE_CHECKING:
    from tree_sitter import Node

# Where two patterns of a query match one node, the earlier kind counts.
_KINDS = ("function", "class", "type", "import", "export", "value", "scope")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")


@dataclass(eq=False)
class Definition:
    source: Source
    kind: str
    name: str
    node: Node
    parts: Mapping[str, Node]  # by capture
    parent: Definition | None = None
    members: list[Definition] = field(default_factory=list)
    key: tuple[str, ...] = ()  # the same in two versions of a file

    @property
    def body(self) -> Node | None:
        return self.parts.get("body")

    @property
    def full_name(self) -> str:
        """With the classes that hold it, as a person would look for it."""
        names = [holder.name for holder in self.holders if holder.name not in ("", "self")]
        if self.source.language == "go" and "receiver" in self.parts:
            names = [self.part("receiver").lstrip("*")]
        return ".".join([*names, self.name])

    @property
    def holders(self) -> list[Definition]:
        """The definitions around it, the outermost first."""
        holders, holder = [], self.parent
        while holder:
            holders.append(holder)
            holder = holder.parent
        return holders[::-1]

    @property
    def span(self) -> Span:
        """With its decorators or attributes."""
        first = self.node
        if first.parent and first.parent.type == "decorated_definition":
            first = first.parent
        earlier = first.prev_named_sibling
        while earlier and (earlier.type == "attribute_item" or self.source.is_a(earlier, "comment")):
            if earlier.type == "attribute_item":
                first = earlier
            earlier = earlier.prev_named_sibling
        return Span(first.start_byte, self.node.end_byte)

    @property
    def marks(self) -> list[Node]:
        """Its decorators, annotations or attributes."""
        return self.source.all("mark", Span(self.span.start_byte, self.parts["defines"].start_byte))

    def part(self, capture: str) -> str:
        return self.source.text(self.parts.get(capture))


@lru_cache(maxsize=16)
def definitions_in(source: Source) -> list[Definition]:
    """Every definition that is not local to a function, in the order of the file."""
    found: list[Definition] = []
    around: list[Definition] = []
    seen: Counter[tuple[str, ...]] = Counter()
    for definition in sorted(_matched(source), key=_outer_first):
        node = definition.node
        while around and around[-1].node.end_byte <= node.start_byte:
            around.pop()
        parent = around[-1] if around else None
        if parent and (parent.kind in ("function", "type") or parent.body == node):
            continue
        definition.parent = parent
        definition.key = _key(definition, seen)
        if parent:
            parent.members.append(definition)
        if definition.kind not in ("import", "export", "value"):
            around.append(definition)
        found.append(definition)
    return found


def _outer_first(definition: Definition) -> tuple[int, ...]:
    return *outer_first(definition.node), definition.parts.get("defines", definition.node).start_byte


def _key(definition: Definition, seen: Counter[tuple[str, ...]]) -> tuple[str, ...]:
    name = f"{definition.part('receiver').lstrip('*')} {definition.name}".strip()
    if overload := definition.parts.get("overload"):
        types = (parameter.child_by_field_name("type") for parameter in overload.named_children)
        name += f"({','.join(map(definition.source.text, types))})"
    if definition.kind == "export" or definition.node.type == "impl_item":  # these stand beside what they name
        name = f"{definition.node.type} {name}"
    key = (*(definition.parent.key if definition.parent else ()), name)
    if definition.kind != "function":
        return key
    seen[key] += 1  # a getter and its setter have one name
    return key if seen[key] == 1 else (*key, str(seen[key]))


def _matched(source: Source) -> Iterator[Definition]:
    taken: set[tuple[Node, Node | None]] = set()
    matches = [match for match in source.matches if "defines" in match or "scope" in match]
    for kind in _KINDS:
        for match in (match for match in matches if kind in match):
            parts = {capture: nodes[0] for capture, nodes in match.items()}
            identity = parts[kind], parts.get("defines")
            if identity not in taken:
                taken.add(identity)
                yield _by_its_value(Definition(source, kind, _name(source, kind, parts), parts[kind], parts))


def _name(source: Source, kind: str, parts: Mapping[str, Node]) -> str:
    node = parts.get("defines")
    if node is None:
        return ""
    if source.language == "bats":
        head = source.text(Span(node.start_byte, parts["body"].start_byte)).strip()
        return head.removeprefix("@test").strip().strip("'\"")
    if kind == "export" and node.type == "export_specifier":
        node = node.named_children[-1]
    elif kind == "export" and any(child.type == "default" for child in parts[kind].children):
        return "default"
    return source.string(node)


def _by_its_value(definition: Definition) -> Definition:
    """In JavaScript, a name is a function, a class or an import by what it is given."""
    source, given = definition.source, definition.parts.get("given")
    if given is None:
        return definition
    parts = dict(definition.parts)
    if definition.node.type == "variable_declarator" and (module := required_by(source, given)):
        definition.kind, parts["source"] = "import", module
    elif "item" in parts:
        return definition
    elif given.type == "object":
        definition.kind, parts["body"] = "class", given
    elif given.type in ("class", *_FUNCTION_VALUES) and (body := given.child_by_field_name("body")):
        definition.kind = "class" if given.type == "class" else "function"
        parts["body"] = body
    definition.parts = parts
    return definition


def required_by(source: Source, value: Node) -> Node | None:
    """The string in `require("...")` or `require("...").name`."""
    call = value.child_by_field_name("object") or value
    if source.text(call.child_by_field_name("function")) != "require":
        return None
    return next(iter(source.all("string", call)), None)
