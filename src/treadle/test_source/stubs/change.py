"""What the stubs of every language are made from."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from treadle.test_source.definitions import Definition, definitions_in
from treadle.test_source.syntax import Source, Span

if TYPE_CHECKING:
    from tree_sitter import Node

_WORD = re.compile(r"[\w$]+")


class Names(NamedTuple):
    """What one file's stubs need to know of the rest of the work."""

    mentioned: frozenset[str] = frozenset()  # the words of the changed tests
    added: frozenset[str] = frozenset()  # the names and the modules that the work adds, in any file
    taken: frozenset[tuple[str, ...]] = frozenset()  # the keys that other files of a Go package had before
    returns_lists: bool = False  # where a language's empty function would return nothing, it returns an empty list


@dataclass(frozen=True)
class FileChange:
    old: Source
    new: Source
    names: Names

    @cached_property
    def was(self) -> dict[tuple[str, ...], Definition]:
        return {definition.key: definition for definition in definitions_in(self.old)}

    @cached_property
    def additions(self) -> list[Definition]:
        """The new definitions that stand in the file itself, or in a class that it had before."""
        found: dict[tuple[str, ...], Definition] = {}
        for definition in definitions_in(self.new):
            is_reachable = all(holder.kind == "class" for holder in definition.holders)
            is_outermost = not definition.parent or definition.parent.key in self.was
            is_new = definition.key not in self.was and definition.key not in self.names.taken
            if is_reachable and is_outermost and is_new and definition.kind != "scope":
                found.setdefault(definition.key, definition)
        return list(found.values())

    def home_of(self, definition: Definition) -> Definition | None:
        """The old version of the class that holds a new member."""
        return self.was[definition.parent.key] if definition.parent else None

    def is_mentioned(self, definition: Definition) -> bool:
        """Whether a changed test names it.

        A member of an old class gets a stub only then: an empty one could hide one that the class inherits.
        """
        return self.names.mentioned.issuperset(words_in(definition.name))

    def is_added(self, name_or_path: str) -> bool:
        """Whether the work adds this name or module, so that importing it brings nothing but a stub."""
        name = posixpath.basename(name_or_path)
        return name in self.names.added or posixpath.splitext(name)[0] in self.names.added


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text))


def text_with(source: Source, edits: Iterable[tuple[Node | Span, str]], within: Node | Span) -> str:
    return source.edited(edits, within).decode(errors="surrogateescape")


def margin_of(source: Source, node: Node | Span) -> str:
    """The white space that begins the line on which this starts."""
    line = source.text(Span(source.content.rfind(b"\n", 0, node.start_byte) + 1, node.start_byte))
    return line[: len(line) - len(line.lstrip())]


def with_old_function(was: Definition, now: Definition) -> bytes:
    """The new file, with the old text of one function."""
    return now.source.edited([(now.span, was.source.text(was.span))])
