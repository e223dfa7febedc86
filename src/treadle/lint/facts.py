"""What a check can ask about the files, and what the commands in it are known to do."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, NamedTuple

from treadle.lint.search import Search, search_in
from treadle.shell import Block, Pipe, Shell, Simple

PASSING_ON = ("cat", "sort", "uniq", "head", "tail", "tee", "cut", "tr")  # at the end of a pipe, they hide a failure
_LOOKING = ("test", "[", "[[", "grep", "egrep", "fgrep", "rg", "cat", "head", "tail", "wc", "ls", "cmp", "diff", "tr")
_TESTING = re.compile(r"test|spec|lint|check|vet\b|mypy|\btsc\b|rubocop|clippy|flake8|jest|mocha|^git (grep|diff|ls-)")
_REWRITING = re.compile(r"fix|write|update|gen|checkout|clean|^(rm|mv|cp|sed|find|touch|mkdir)\b| -[uAa]\b")
_INTERPRETERS = ("sh", "bash", "python", "python3", "node", "ruby", "pytest")


class SideEffects(IntEnum):
    """How far the commands that ran earlier may have changed the checkout."""

    NOTHING = 0
    NEW_FILES = 1  # tests and linters leave reports, but keep what is tracked
    ANYTHING = 2


@dataclass(frozen=True)
class File:
    path: str
    test: str = "-e"  # or -f, -d, -s, -x; "run" for a script that the check starts


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    folder: str


class Premise(NamedTuple):
    """A search finds something, a file is there or a command succeeds; or, unless it `holds`, the opposite."""

    about: Search | File | Command
    holds: bool
    side_effects: SideEffects = SideEffects.NOTHING


class Flow(NamedTuple):
    """A search, with whatever its output is piped through."""

    search: Search
    prints: Literal["lines", "count", "nothing", "unknown"]
    tells: bool  # its exit status says whether anything was found


def flow_of(node: Shell, folder: str) -> Flow | None:
    while isinstance(node, Block) and len(node.items) == 1:
        node = node.items[0]
    stages = node.stages if isinstance(node, Pipe) else (node,)
    flow: Flow | None = None
    for stage in stages:
        if not isinstance(stage, Simple) or stage.own_variables or stage.writes:
            return None
        flow = _piped(flow, stage) if flow else _started(stage, folder)
        if not flow:
            return None
        if stage.silenced:
            flow = flow._replace(prints="nothing")
    return flow


def _started(stage: Simple, folder: str) -> Flow | None:
    search = search_in(stage.words, folder)
    if not search or not search.reads_files:
        return None
    if "-c" in search.showing and "-q" not in search.showing:
        one_file = search.tool == "grep" and len(search.paths) == 1 and not (search.globs or search.has("-r", "-R"))
        return Flow(search, "count" if one_file and "-H" not in search.showing else "unknown", True)
    return Flow(search, "nothing" if "-q" in search.showing else "lines", True)


def _piped(flow: Flow, stage: Simple) -> Flow | None:
    search, texts = flow.search, [word.text for word in stage.words]
    if flow.prints == "count" and texts in (["xargs"], ["tr", "-d", " "], ["tr", "-d", "[:space:]"]):
        return Flow(search, "count", False)
    if flow.prints != "lines":
        return None
    if texts == ["wc", "-l"]:
        return Flow(search, "count", False)
    if re.fullmatch(r"cat|uniq|sort( -u)?|(head|tail)( -n ?[1-9]\d*| -[1-9]\d*)?", " ".join(t or "?" for t in texts)):
        return Flow(search, "lines", False)
    after = search_in(stage.words, "")
    if not after or after.tool != "grep" or after.paths or after.has("-r", "-R") or not flow.tells:
        return None
    if after.has("-v") or after.patterns not in ((".",), ("",), ("^",)):
        if search.showing & {"-h", "-m"} or after.showing - {"-q", "-c"}:
            return None
        search = replace(search, filters=(*search.filters, after), layout=tuple(sorted(search.showing)))
    if "-q" in after.showing:
        return Flow(search, "nothing", True)
    return Flow(search, "count" if "-c" in after.showing else "lines", True)


def side_effects_of(command: Simple) -> SideEffects:
    texts = [word.text or "?" for word in command.words]
    line = " ".join(texts)
    if texts[0] in _LOOKING and not command.writes and "?" not in texts:
        return SideEffects.NOTHING
    if command.writes or any(word.inner for word in command.words) or _REWRITING.search(line):
        return SideEffects.ANYTHING
    if texts[0] in _LOOKING:
        return SideEffects.NOTHING
    return SideEffects.NEW_FILES if _TESTING.search(line) else SideEffects.ANYTHING


def script_of(words: Sequence[str], folder: str) -> File | None:
    """Give the file in the repository without which this command cannot succeed."""
    name, *rest = words
    while name == "pytest" and rest[:1] in (["-q"], ["-x"], ["-v"]):
        rest = rest[1:]
    if name in _INTERPRETERS and rest and re.fullmatch(r"\w[\w./-]*\.(sh|py|[cm]?js|rb)(::.*)?", rest[0]):
        return file_at(rest[0].partition("::")[0], folder, "run")
    return file_at(name, folder, "run") if "/" in name else None


def file_at(path: str, folder: str, test: str) -> File | None:
    inside = posixpath.normpath(posixpath.join(folder, path))
    return None if inside.split("/")[0] in ("", ".", "..", ".git") or not path.isprintable() else File(inside, test)
