"""What a check demands. Every way through it is followed, and a demand is what all the passing ways share."""

import operator
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from treadle import shell
from treadle.lint.facts import (
    PASSING_ON,
    Command,
    File,
    Premise,
    SideEffects,
    file_at,
    flow_of,
    script_of,
    side_effects_of,
)
from treadle.lint.search import Search
from treadle.shell import Shell, Word

_MOST_WAYS = 256
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "=": operator.eq,
    "==": operator.eq,
    "-ne": operator.ne,
    "!=": operator.ne,
    "-gt": operator.gt,
    "-ge": operator.ge,
    "-lt": operator.lt,
    "-le": operator.le,
}
_CHANGING_THE_SHELL = (".", "source", "eval", "exec", "trap", "alias", "pushd", "popd", "cd", "set", "read", "return")


class Demands(NamedTuple):
    facts: tuple[Premise, ...] = ()
    can_pass: bool = True
    can_fail: bool = True
    side_effects: SideEffects = SideEffects.ANYTHING


@dataclass(frozen=True)
class _Path:
    ok: bool = True
    facts: frozenset[Premise] = frozenset()
    ended: bool = False
    strict: bool = False  # set -e
    lost: bool = False  # the shell's state is unknown from here on
    folder: str = ""
    side_effects: SideEffects = SideEffects.NOTHING
    variables: tuple[tuple[str, Word], ...] = ()

    def either(self, side_effects: SideEffects = SideEffects.NOTHING) -> list["_Path"]:
        return [replace(self, ok=ok, side_effects=max(self.side_effects, side_effects)) for ok in (True, False)]

    def ask(self, about: Search | File | Command) -> list["_Path"]:
        """Give one way for each answer that is still possible, with the answer as its status."""
        if self.lost:
            return self.either()
        settled = self.side_effects == SideEffects.NOTHING and not isinstance(about, Command)
        answers = [a for a in (True, False) if not (settled and Premise(about, not a) in self.facts)]
        return [replace(self, ok=a, facts=self.facts | {Premise(about, a, self.side_effects)}) for a in answers]

    def lose(self) -> list["_Path"]:
        return [
            replace(way, lost=True, ended=ended) for way in self.either(SideEffects.ANYTHING) for ended in (True, False)
        ]


class _TooMany(Exception):
    pass


@lru_cache(maxsize=4096)
def demands_of(check: str) -> Demands:
    try:
        ways = _follow(shell.parse(check), [_Path()], tested=False)
    except (_TooMany, RecursionError):
        return Demands()
    passing = [way.facts for way in ways if way.ok]
    shared = frozenset.intersection(*passing) if passing else frozenset()
    side_effects = max(way.side_effects for way in ways)
    return Demands(tuple(sorted(shared, key=repr)), bool(passing), len(passing) < len(ways), side_effects)


def _follow(node: Shell, ways: Iterable[_Path], *, tested: bool) -> list[_Path]:
    """Follow each way through the node. `tested`: the status is a condition, so `set -e` does not act on it."""
    after = dict.fromkeys(new for way in ways for new in ([way] if way.ended else _step(node, way, tested)))
    if len(after) > _MOST_WAYS:
        raise _TooMany
    return list(after)


def _step(node: Shell, way: _Path, tested: bool) -> list[_Path]:
    match node:
        case shell.Not(body):
            return _negated(_follow(body, [way], tested=True))
        case shell.Chain(left, goes_on, right):
            ways = _follow(left, [way], tested=True)
            going = _follow(right, [w for w in ways if w.ok == goes_on], tested=tested)
            return [*going, *(w for w in ways if w.ok != goes_on)]
        case shell.If(condition, then, otherwise):
            ways = _follow(condition, [way], tested=True)
            return [new for w in ways for new in _follow(then if w.ok else otherwise, [w], tested=tested)]
        case shell.Block(items, subshell):
            ways = [way if items else replace(way, ok=True)]
            for item in items:
                ways = _follow(item, ways, tested=tested)
            if not subshell:
                return ways
            ways = [replace(way, ok=w.ok, facts=w.facts, side_effects=w.side_effects) for w in ways]
        case shell.Assign(name, value):
            ways = _follow(value.inner, [way], tested=True) if value.inner else way.either()[: 1 + (value.text is None)]
            variables = (*way.variables, (name, Word() if value.variable else value))
            lost = way.lost or name == "PATH" or name.startswith("GIT_")
            ways = [replace(w, variables=variables, lost=lost) for w in ways]
        case shell.Simple() | shell.Pipe() if flow := flow_of(node, way.folder):
            # With pipefail, which is one of the things that lose the way, any stage may decide.
            ways = way.ask(flow.search) if flow.tells or way.lost else [replace(way, ok=True)]
        case shell.Pipe((*first, last)) if _wants_zero(last):
            flow = flow_of(shell.Pipe(tuple(first)), way.folder)
            ways = _negated(way.ask(flow.search)) if flow and flow.prints == "count" else _pipe(node.stages, way)
        case shell.Pipe(stages):
            ways = _pipe(stages, way)
        case shell.Simple():
            ways = _simple(node, way)
        case _:
            return way.lose()
    return [replace(w, ended=True) if w.strict and not (w.ok or tested) else w for w in ways]


def _negated(ways: Iterable[_Path]) -> list[_Path]:
    return [way if way.ended else replace(way, ok=not way.ok) for way in ways]


def _wants_zero(stage: Shell) -> bool:
    line = " ".join(word.text or "?" for word in stage.words) if isinstance(stage, shell.Simple) else ""
    return bool(re.fullmatch(r"grep (-q )?(-q?[xw]q? (-q )?0|\^0\$?)", line))


def _pipe(stages: Sequence[Shell], way: _Path) -> list[_Path]:
    side_effects = max(
        side_effects_of(stage) if isinstance(stage, shell.Simple) else SideEffects.ANYTHING for stage in stages
    )
    last = stages[-1]
    hides = isinstance(last, shell.Simple) and last.words[0].text in (*PASSING_ON, "wc") and not way.lost
    return way.either(side_effects)[: 1 if hides else 2]


def _simple(command: shell.Simple, way: _Path) -> list[_Path]:
    name, arguments = command.words[0].text, command.words[1:]
    texts = [word.text for word in arguments]
    disturbed = replace(way, side_effects=max(way.side_effects, side_effects_of(command)))
    match name, texts:
        case (("true" | ":" | "echo" | "printf" | "false"), _):
            quiet = not command.writes and all(word.text is not None or word.variable for word in arguments)
            return [replace(way if quiet else disturbed, ok=name != "false")]
        case "exit", []:
            return [replace(way, ended=True)]
        case "exit", [code]:
            ways = [replace(way, ok=not int(code) % 256)] if code and code.isdecimal() else way.either()
            return [replace(w, ended=True) for w in ways]
        case "set", ["-e" | "-eu" | "-ex" | "-eux"]:
            return [replace(way, ok=True, strict=True)]
        case "cd", [str(path)] if not arguments[0].glob and path != "-" and (to := file_at(path, way.folder, "-d")):
            return [replace(way, ok=True, folder=posixpath.normpath(to.path)), replace(way, ok=False, lost=True)]
        case "test", _:
            return _test(arguments, way)
        case (("[" | "[["), [*_, "]" | "]]"]):
            ways = _test(arguments[:-1], way)
            # Not every /bin/sh has `[[`.
            return (
                ways
                if name == "["
                else [replace(w, facts=w.facts | {Premise(Command(("[[",), ""), True)}) for w in ways]
            )
    if name is None or name in (*_CHANGING_THE_SHELL, "exit"):
        asked = way.ask(Command((name,), "")) if name == "source" else [way]
        return [lost for w in asked for lost in w.lose() if w.ok or not lost.ok or name != "source"]
    if command.own_variables:
        return disturbed.either()
    words = (name, *("?" if word.text is None or word.glob else word.text for word in arguments))
    script = None if way.lost else script_of(words, way.folder)
    needs = {Premise(script, True, way.side_effects)} if script else set()
    asked = way.ask(Command(words, way.folder))
    return [replace(w, side_effects=disturbed.side_effects, facts=w.facts | needs if w.ok else w.facts) for w in asked]


def _test(words: Sequence[Word], way: _Path) -> list[_Path]:
    known = dict(way.variables)
    words = [known.get(word.variable, word) for word in words]
    texts = [word.text for word in words]
    for joins, goes_on in ((("-o", "||"), False), (("-a", "&&"), True)):
        if at := next((n for n, text in enumerate(texts) if text in joins and 1 < n < len(texts) - 1), 0):
            if "(" in texts or (texts[0] == "!" and len(texts) < 5):
                return way.either()
            ways = _test(words[:at], way)
            return [new for w in ways for new in (_test(words[at + 1 :], w) if w.ok == goes_on else [w])]
    match texts:
        case ["!", _, *_]:
            return _negated(_test(words[1:], way))
        case ["-e" | "-f" | "-d" | "-s" | "-x" as test, str(path)] if not words[1].glob:
            return way.ask(file) if (file := file_at(path, way.folder, test)) else way.either()
        case ["-z", None] | [None, "=" | "==", ""] | ["", "=" | "==", None]:
            return _negated(_has_output(words[texts.index(None)], way))
        case ["-n", None] | [None] | [None, "!=", ""]:
            return _has_output(words[texts.index(None)], way)
        case [None, str(how), str(number)] if how in _COMPARISONS and number.isdecimal():
            return _compared(words[0], way, lambda n: _COMPARISONS[how](n, int(number)), int(number))
        case [str(number), str(how), None] if how in _COMPARISONS and number.isdecimal():
            return _compared(words[2], way, lambda n: _COMPARISONS[how](int(number), n), int(number))
    return way.either(SideEffects.ANYTHING if any(word.inner for word in words) else SideEffects.NOTHING)


def _output_of(word: Word) -> Shell:
    """Give the command whose output this is. `|| true` after it changes only its status."""
    match word.inner:
        case shell.Block((shell.Chain(left, False, shell.Simple((Word("true" | ":"),))),)):
            return left
    return word.inner or shell.Unknown()


def _has_output(word: Word, way: _Path) -> list[_Path]:
    flow = flow_of(_output_of(word), way.folder)
    if flow and flow.prints == "nothing" and not way.lost:
        return [replace(way, ok=False)]
    return way.ask(flow.search) if flow and flow.prints == "lines" else way.either(SideEffects.NEW_FILES)


def _compared(word: Word, way: _Path, holds: Callable[[int], bool], number: int) -> list[_Path]:
    """Follow a comparison of a count or an exit status, of which only "zero or more" is known."""
    if word.variable == "?":
        ways = [replace(way, ok=not way.ok)]
    elif (flow := flow_of(_output_of(word), way.folder)) and flow.prints == "count":
        ways = way.ask(flow.search)
    else:
        return way.either(SideEffects.NEW_FILES)
    more = {holds(n) for n in (1, number - 1, number, number + 1) if n > 0}
    return [replace(w, ok=ok) for w in ways for ok in (more if w.ok else {holds(0)})]
