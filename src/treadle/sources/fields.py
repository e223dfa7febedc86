"""The values of a contract's keys as they are written in Markdown: code spans and code blocks."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from treadle.errors import TreadleError
from treadle.sources.lines import FENCE, Line
from treadle.sources.records import KEYS, canonical

_FIELD = re.compile(
    r"[*_`]{0,2}(?P<key>[^\W\d_][\w-]{0,30}?)[*_`]{0,2}[ \t\u3000]*[:：](?:[*_]{1,2}(?=\s|`|$))?(?P<rest>.*)"
)
_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_BETWEEN_SPANS = re.compile(r"(?:[\s,;、，。.・&]|and|と)*(?:[(（#].*|<!--.*)?")
_BARE_WORD = {
    "id": r"[\w.#-]+",
    "priority": r"-?\d+(?:\.\d+)?|(?i:p\d|critical|high|medium|low)|[高中低]",
    "plan": r"(?i:true|false|yes|no)",
}
_NUMBERS = re.compile(r"#\d+(?:(?:[\s,、]|and)+#\d+)*")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "console", "shell-session", "shellsession", "text", "txt", "gitignore")
# What makes one line of a block depend on another.
_SCRIPT = re.compile(
    r"(?m)^[ \t]*(?:(?:if|for|while|until|case|function|cd|pushd|export|unset|set|source|trap|\.)\s"
    r"|\w+=(?:\$\(.*\)|\".*\"|\S*)$)|<<|[({]$"
)


def field_in(text: str) -> tuple[str, str] | None:
    """The key and the rest of a line such as `**Check**: ...`."""
    found = _FIELD.match(text)
    if not found:
        return None
    key = unicodedata.normalize("NFKC", found["key"])
    return (known if (known := canonical(key)) in KEYS else key), found["rest"].strip()


def values_in(key: str, rest: str, file: str, line: int) -> list[str]:
    """The values on a field's line. Prose has none, even prose that quotes code, so it is never run."""
    if key in _BARE_WORD and re.fullmatch(_BARE_WORD[key], plain := unicodedata.normalize("NFKC", rest)):
        return [plain]
    if key == "after" and _NUMBERS.fullmatch(rest):
        return re.findall(r"#\d+", rest)
    spans = [found[2].strip() for found in _SPAN.finditer(rest)]
    if rest.startswith("`") and not spans and key in KEYS:
        raise TreadleError(f"the code span after `{key}` is not closed", "end it with a backtick", file=file, line=line)
    return spans if rest.startswith("`") and _BETWEEN_SPANS.fullmatch(_SPAN.sub("", rest)) else []


def values_in_block(key: str, block: Sequence[Line]) -> list[str]:
    """The values in fenced code, given with its fences. Code in another language than the shell's has none."""
    if FENCE.sub("", block[0].text, count=1).strip().lower() not in _SHELLS:
        return []
    code = textwrap.dedent("\n".join(line.margin + line.text for line in block[1:-1])).strip()
    if key in ("check", "when"):
        commands = commands_in(code)
        return [" && ".join(commands)] if key == "when" and commands else commands
    return [line for line in map(str.strip, code.split("\n")) if line and not re.match(r"#(?!\d)", line)]


def commands_in(code: str) -> list[str]:
    """Each line is a check, so that a failure on any of them counts. A script stays whole, and stops at a failure."""
    if code.startswith("$ "):  # a transcript, whose other lines are output
        code = "\n".join(re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)", code))
    joined = re.sub(r"(?<=[&|])\n\s*", " ", re.sub(r"\\\n", "", re.sub(r"(?m)^[ \t]*#.*$", "", code)))
    commands = [line.strip() for line in joined.split("\n") if line.strip()]
    if len(commands) > 1 and (_SCRIPT.search(joined) or any(map(_leaves_a_quote_open, commands))):
        # `set -e` passes over a negated command.
        code = re.sub(r"(?m)^([ \t]*! (?:(?!\s#).)*[^\\&|;\s])$", r"\1 || exit 1", code) if "<<" not in code else code
        return [code if code.startswith("set -e") else f"set -e\n{code}"]
    return commands


def _leaves_a_quote_open(command: str) -> bool:
    return bool(re.search("['\"]", re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\s#.*""", "", command)))


def code_span(value: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", value)), default=0) + 1)
    return f"{ticks} {value} {ticks}" if "`" in value else f"`{value}`"
