"""The values of a contract's keys as they are written in Markdown: code spans and code blocks."""

import re
import shlex
import textwrap
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.sources.lines import FENCE, SPAN, Block, Line, unbulleted
from treadle.sources.records import KEYS, canonical

_FIELD = re.compile(
    r"[*_`]{0,2}(?P<key>(?i:hidden checks?)|[^\W\d_][\w-]{0,30}?)[*_`]{0,2}"
    r"[ \t\u3000]*[:：](?:[*_]{1,2}(?=\s|`|$))?(?P<rest>.*)"
)
_ALONE = re.compile(r"(?:[\s,;、，。.・&\0]|and|と)*(?P<remark>[(（#].*|<!--.*)?")
_REMARK_BETWEEN = re.compile(r"(?:[\s,;、，・/&\0]|and|と)+[(（][^()（）]*[)）](?:[\s,;、，・/&]|and|と)*(?=\0)")
_BOX = re.compile(r"^\[[ xX]\] +(?:#\d+ +)?")  # Backlog.md numbers its criteria
_SWITCH = ("true", "false", "yes", "no")
_WORDS = {"plan": _SWITCH, "prove": (*_SWITCH, "strict"), "priority": ("critical", "high", "medium", "low", *"高中低")}
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellsession", "text", "txt", "gitignore")
# What makes one line of a block depend on another.
_SCRIPT = re.compile(
    r"(?m)^[ \t]*(?:(?:if|for|while|until|case|function|cd|pushd|export|unset|set|source|trap|\.)\s"
    r"|\w+=(?:\$\(.*\)|\".*\"|\S*)$)|<<|[({]$"
)
_RUNS_ON = re.compile(r"(?<=[&|])\n\s*")
_NEGATED = re.compile(r"(?m)^([ \t]*! (?:(?!\s#).)*[^\\&|;\s])$")


class Spans(NamedTuple):
    values: list[str]
    remark: str


def field_in(text: str) -> tuple[str, str] | None:
    """Give the key and the rest of a line such as `**Check**: ...`."""
    found = _FIELD.match(text)
    if not found:
        return None
    if (key := found["key"]) in KEYS:
        return key, found["rest"].strip()
    key = unicodedata.normalize("NFKC", key)
    return (known if (known := canonical(key)) in KEYS else key), found["rest"].strip()


def values_in(key: str, rest: str, file: str, line: int) -> list[str]:
    """Give the values on a field's line. Prose has none, even prose that quotes code, so it is never run."""
    if _needs_no_backticks(key, plain := unicodedata.normalize("NFKC", rest)):
        return [plain]
    numbers = [word for word in rest.replace("、", " ").replace(",", " ").split() if word != "and"]
    if key == "after" and numbers and all(word[0] == "#" and word[1:].isdecimal() for word in numbers):
        return numbers
    if key == "prove" and rest.strip("`").lower() not in _WORDS[key]:  # "Prove: `f` is total" is prose
        return []
    require_closed(key, rest, file, line)
    return [value for part in split_at_remarks(rest) if (alone := spans_alone(part)) for value in alone.values]


def require_closed(key: str, rest: str, file: str, line: int) -> None:
    if rest.startswith("`") and key in KEYS and not SPAN.search(rest):
        raise TreadleError(f"the code span after `{key}` is not closed", "end it with a backtick", file=file, line=line)


def spans_alone(text: str) -> Spans | None:
    """Give the code spans of a text that is nothing else, but for a remark in brackets after them."""
    if text.count("`") == 2 and text[0] == text[-1] == "`" and len(text) > 2:  # the usual form
        return Spans([text[1:-1].strip()], "")
    hidden = _without_code(text)
    if not hidden.startswith("\0") or not (found := _ALONE.fullmatch(hidden)):
        return None
    end = found.start("remark") if found["remark"] else len(text)
    return Spans([span[2].strip() for span in SPAN.finditer(text, 0, end)], text[end:].partition("<!--")[0])


def split_at_remarks(text: str) -> list[str]:
    """Split a list such as "`a` (new), `b`" after each remark."""
    if "(" not in text and "（" not in text:
        return [text]
    hidden, starts = _without_code(text), [0]
    while found := _REMARK_BETWEEN.match(hidden, starts[-1]):
        starts.append(found.end())
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def _without_code(text: str) -> str:
    return SPAN.sub(lambda span: "\0" * len(span[0]), text)


def item_text(line: Line) -> str:
    return _BOX.sub("", unbulleted(line.text))


def code_in(block: Block) -> str:
    """Give what stands between a block's fences. Code in another language than the shell's counts for nothing."""
    if FENCE.sub("", block[0].text, count=1).strip().lower() not in _SHELLS:
        return ""
    return textwrap.dedent("\n".join(line.margin + line.text for line in block[1:-1])).strip()


def values_in_block(key: str, block: Block) -> list[str]:
    code = code_in(block)
    if key == "when":
        return [" && ".join(commands)] if (commands := commands_in(code)) else []
    lines = filter(None, map(str.strip, code.split("\n")))
    return [line for line in lines if line[0] != "#" or line[1:2].isdecimal()]  # `#12` is no comment


def commands_in(code: str) -> list[str]:
    """Cut a block into checks, one a line, so that a failure on any counts. A script stays whole, under `set -e`."""
    if code.startswith("$ "):  # a transcript, whose other lines are output
        code = "\n".join(line[2:] for line in code.replace("\\\n", "").split("\n") if line.startswith("$ "))
    uncommented = "\n".join(line for line in code.split("\n") if not line.lstrip().startswith("#"))
    joined = _RUNS_ON.sub(" ", uncommented.replace("\\\n", ""))
    commands = [line.strip() for line in joined.split("\n") if line.strip()]
    if len(commands) > 1 and (_SCRIPT.search(joined) or any(map(_leaves_a_quote_open, commands))):
        if "<<" not in code:  # `set -e` passes over a negated command
            code = _NEGATED.sub(r"\1 || exit 1", code)
        return [code if code.startswith("set -e") else f"set -e\n{code}"]
    return commands


def _needs_no_backticks(key: str, word: str) -> bool:
    if key == "id":
        return bool(word) and all(sign.isalnum() or sign in "_.#-" for sign in word)
    number = word.lower().removeprefix("p") if len(word) == 2 else word
    is_a_number = number.removeprefix("-").replace(".", "", 1).isdecimal() and word[-1] != "."
    return word.lower() in _WORDS.get(key, ()) or (key == "priority" and is_a_number)


def _leaves_a_quote_open(command: str) -> bool:
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return True
    return False
