"""Versions of a source file that a test should notice: with its new names empty, or with one function undone."""

from __future__ import annotations

from typing import Protocol

from treadle.test_source.definitions import Definition
from treadle.test_source.stubs import go, java, javascript, python, ruby, rust
from treadle.test_source.stubs.change import FileChange, Names
from treadle.test_source.syntax import Source, language_of, parse

__all__ = ["COMPILED", "Names", "can_stub", "with_function_undone", "with_new_names"]

COMPILED = ("go", "rust", "java")


class _Language(Protocol):
    def with_new_names(self, change: FileChange) -> bytes:
        """The old file, with a stub of each name that the new one adds."""

    def undone(self, old: Source, was: Definition | None, now: Definition) -> bytes:
        """The new file, with one function as it `was`, or empty if it is new."""


_LANGUAGES: dict[str, _Language] = {
    "python": python,
    "javascript": javascript,
    "typescript": javascript,
    "ruby": ruby,
    "go": go,
    "rust": rust,
    "java": java,
}


def can_stub(path: str) -> bool:
    return language_of(path) in _LANGUAGES


def with_new_names(path: str, old: bytes, new: bytes, names: Names) -> bytes | None:
    """The old file with each name that the new one adds, and nothing behind it. None where a version does not parse.

    A new function that does nothing, or only returns an empty value, is its own stub.
    """
    change = FileChange(parse(path, old), parse(path, new), names)
    if change.old.root.has_error or change.new.root.has_error:
        return None
    return _if_it_parses(path, _LANGUAGES[language_of(path)].with_new_names(change))


def with_function_undone(path: str, old: bytes, was: Definition | None, now: Definition) -> bytes | None:
    """The file that holds `now`, with that function as it `was`, or empty if it is new."""
    return _if_it_parses(path, _LANGUAGES[language_of(path)].undone(parse(path, old), was, now))


def _if_it_parses(path: str, content: bytes) -> bytes | None:
    return None if parse(path, content).root.has_error else content
