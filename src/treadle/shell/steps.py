"""Just enough of the shell's grammar to change one command in a line, and leave the rest as it was typed."""

import re
import shlex
from typing import NamedTuple

_WORD = r"""(?:'[^']*'|"(?:\\.|[^"\\`])*"|\\.|\$\{[^{}]*\}|[^\s'"\\;&|<>()`])+"""
_TOKEN = re.compile(
    rf"(?:[ \t]|\\\n)*(?:(?P<joint>(?:&&|\|\||[;|\n])\s*)|(?P<redirect>\d?(?:>>|[<>]&?) *{_WORD})|(?P<word>{_WORD}))"
)
_COMPOUND = {"if", "for", "while", "until", "case", "{", "!"}


class Step(NamedTuple):
    words: list[str]  # as typed, with their quotes
    redirects: list[str]
    joint: str = ""  # what leads to the next step


def steps_of(line: str) -> list[Step]:
    """Empty for a line that is more than a row of simple commands."""
    steps, at, line = [Step([], [])], 0, line.strip().removesuffix(";")
    while at < len(line):
        token = _TOKEN.match(line, at)
        if not token or (token["word"] or "").startswith("#"):
            return []
        if token["joint"]:
            steps[-1:] = [steps[-1]._replace(joint=token["joint"].strip() or ";"), Step([], [])]
        elif token["redirect"]:
            steps[-1].redirects.append(token["redirect"])
        else:
            steps[-1].words.append(token["word"])
        at = token.end()
    return steps if all(step.words and step.words[0] not in _COMPOUND for step in steps) else []


def line_of(steps: list[Step]) -> str:
    parts = [part for step in steps for part in (*step.words, *step.redirects, step.joint)][:-1]
    return "".join(part if part == ";" else f" {part}" for part in parts).strip()


def unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
