"""Tests that may fail on the old source, and yet say nothing of what the code does.

Most fail there only for a missing name, and pass once it has a stub. These are the rules for the rest.
"""

import posixpath
from collections.abc import Collection
from typing import TYPE_CHECKING

from treadle.test_source.syntax import is_code
from treadle.test_source.tests import Test

if TYPE_CHECKING:
    from tree_sitter import Node

NO_ASSERTION = "assert nothing"
_READING = {"open", "read", "read_text", "readFile", "readFileSync", "ReadFile", "read_to_string", "include_str"}
_RUNNING = ("exec", "eval", "Function", "run")


def flaw_of(test: Test, sources: Collection[str]) -> str:
    """What keeps a test from proving a change to these files, however it fails. It completes "these tests ..."."""
    if test.is_off:
        return "are turned off"
    return "read the source as text, and do not run it" if _reads_the_text(test, sources) else ""


def flaw_without_stubs(test: Test, sources: Collection[str]) -> str:
    """As `flaw_of`, for a test that may have failed only because the old source lacks a name."""
    if flaw := flaw_of(test, sources):
        return flaw
    if not test.asserts:
        return NO_ASSERTION
    return "" if test.subjects else "assert nothing but their own constants, or that a name exists"


def _is_scratch(test: Test, call: "Node") -> bool:
    """Whether a file is opened in a temporary folder, where it may be named like a source file."""
    source = test.file.source
    return any(word in source.text(name).lower() for name in source.all("name", call) for word in ("tmp", "temp"))


def _reads_the_text(test: Test, sources: Collection[str]) -> bool:
    source = test.file.source
    calls = [(call, words[-1]) for call, words in test.file.calls_in(test.span) if words]
    if any(name == "getsource" for _, name in calls):
        return True
    if any(name.startswith(_RUNNING) for _, name in calls):
        return False
    names = {posixpath.basename(path) for path in sources if is_code(path)}
    opened = (
        text
        for call, name in calls
        if name in _READING and not _is_scratch(test, call)
        for text in source.all("string", call)
    )
    return any(posixpath.basename(source.string(text)) in names for text in opened)
