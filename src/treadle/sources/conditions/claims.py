"""The commands that one line or one code block holds, each with what that same text says of it."""

import re
from itertools import pairwise
from typing import NamedTuple

from treadle.sources.conditions import commands, forms
from treadle.sources.conditions.forms import Expected
from treadle.sources.extent import Label
from treadle.sources.fields import commands_in, spans_alone, split_at_remarks
from treadle.sources.lines import SPAN

_JOINTS = ("", "and", "と", "および", "及び", "かつ")
_COMMENT = re.compile(r"""((?:[^'"#\\]|\\.|'[^']*'|"[^"]*"|(?<=\S)#)*?)\s+#(.*)""")


class Remark(NamedTuple):
    """Words that stand by a command."""

    line: int
    words: str
    expected: Expected | None  # where they are a form
    is_near: bool = True  # they are about this command, if about any
    is_comment: bool = False


class Claim(NamedTuple):
    command: str  # empty where nothing says where it ends
    expected: Expected | None = None
    remarks: tuple[Remark, ...] = ()
    is_unclear: bool = False
    is_promised: bool = False  # its label says that it is a check
    has_words: bool = False  # its line says more than the command
    as_written: str = ""  # with its comment, where it has one


def in_line(text: str, label: Label) -> list[Claim]:
    """Find the commands in a line. Unless the whole line is one of the forms, each is unclear."""
    if text.startswith("|"):  # a table's row
        text = text.replace("\\|", "|")
    if (alone := spans_alone(text)) and _is_promised(alone.values[0], label):
        parts = filter(None, map(spans_alone, split_at_remarks(text)))
        return [_promised(code, part.remark) for part in parts for code in part.values]
    spans = [span for span in SPAN.finditer(text) if commands.is_command(span[2].strip())]
    if len(spans) > 1 and forms.expected_in(text[spans[-2].end() :]):  # the last is what is to be printed
        spans.pop()
    elif spans and forms.expected_in(text) and not commands.has_a_known_program(spans[0][2]):
        return []  # it says what the command above it prints
    found = [span[2].strip().removeprefix("$ ") for span in spans]
    if commands.is_named_in(SPAN.sub(" ", text)):
        command, rest = ("", "") if spans else commands.without_backticks(text)
        expected = forms.expected_in(rest)
        if command and (expected or forms.says_nothing(rest)):
            return [Claim(command, expected, has_words=bool(expected))]
        return [Claim(command, is_unclear=True) for command in (*found, "")]
    if not spans:
        return []
    between = (text[one.end() : other.start()] for one, other in pairwise(spans))
    before, after = text[: spans[0].start()], text[spans[-1].end() :].partition("<!--")[0]
    words = [side for side in (before, after) if not forms.says_nothing(side)]
    expected = forms.expected_in(words[0]) if len(words) == 1 else None
    is_form = all(joint.strip(" ,;、，・/&+*") in _JOINTS for joint in between) and bool(expected or not words)
    has_words = any(map(str.isalnum, before + after))
    return [Claim(command, expected, is_unclear=not is_form, has_words=has_words) for command in found]


def in_block(code: str, label: Label) -> list[Claim]:
    """Find the commands in a code block, with their comments and, in a transcript, their output."""
    found, is_promised = commands_in(code), _is_promised(code, label)
    if not found or not (is_promised or commands.is_command(found[0].removeprefix("set -e\n"))):
        return []
    remarks: list[list[Remark]] = [[] for _ in found]
    reached = 0  # how many of the commands stand above the line in hand
    lines = [line.strip() for line in code.split("\n")]
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if line.startswith("#"):
            said, follows = _remarks(line[1:], is_comment=True), bool(reached and above and above[0] != "#")
            if reached == len(found) or (reached and forms.points_back(line[1:])) or (follows and not below):
                remarks[reached - 1] += said
            elif follows and said and said[0].expected:  # it touches two commands, and may be about either
                for at in (reached - 1, reached):
                    remarks[at].append(said[0]._replace(expected=None))
            else:
                remarks[reached] += said
        elif line and reached < len(found) and found[reached].startswith(line.removeprefix("$ ").rstrip("\\ ")):
            reached += 1
        elif code.startswith("$ ") and reached and _is_a_condition(line, found[reached - 1], is_promised):
            remarks[reached - 1] += _remarks(line)
    return [_commented(written, said, is_promised) for written, said in zip(found, remarks, strict=True)]


def _is_promised(code: str, label: Label) -> bool:
    """Tell whether the label makes a command of code that stands alone. 完了条件 also lists files and requests."""
    return label.promises_commands and not (label.is_worded and commands.is_data(code))


def _promised(command: str, remark: str) -> Claim:
    expected = forms.expected_in(remark)
    remarks = () if expected else _remarks(remark, is_comment=remark.startswith("#"))
    return Claim(command, expected, remarks, is_promised=True)


def _commented(written: str, remarks: list[Remark], is_promised: bool) -> Claim:
    lines = [_COMMENT.fullmatch(line) for line in written.split("\n")]
    command = lines[0][1] if lines[0] and len(lines) == 1 else written
    for line in filter(None, lines):
        remarks += _remarks(line[2], is_comment=True)
    is_check = is_promised or commands.is_verifier(command)
    if not is_check:  # it may be an example of the program at work, and its comment the output
        remarks = [remark._replace(is_comment=False) for remark in remarks]
    has_words = any(remark.expected for remark in remarks)
    return Claim(command, None, tuple(remarks), is_promised=is_check, has_words=has_words, as_written=written)


def _remarks(words: str, *, is_comment: bool = False) -> tuple[Remark, ...]:
    if forms.says_nothing(words) or not any(map(str.isalnum, words)):
        return ()
    return (Remark(0, words, forms.expected_in(words), is_comment=is_comment),)


def _is_a_condition(output: str, command: str, is_promised: bool) -> bool:
    """Tell whether a line of output is part of the condition.

    What a test prints is beside the point. What another program is shown to print may be the condition itself.
    """
    expected = forms.expected_in(output)
    if expected and (expected.result == "nothing" or expected[:2] == ("count", "0")):
        return True
    return not (is_promised or commands.is_verifier(command) or output in command)
