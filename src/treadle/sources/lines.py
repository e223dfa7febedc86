"""The lines of a Markdown file that a reader sees, and where each stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from treadle.errors import TreadleError

SPACE = " \t\u3000\u00a0"
MARKER = rf"(?:[-*+・－]|\d{{1,9}}[.)])[{SPACE}]*"
BULLET = re.compile(rf"(?:[-*+]|\d{{1,9}}[.)])[{SPACE}]+|[・－][{SPACE}]*")
HEADING = re.compile(r"(#{1,6})[ \t\u3000]+(.*)")
FENCE = re.compile(rf"(?:{MARKER})?(`{{3,}}(?!.*`)|~{{3,}})")
SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_IN_COLOUR = re.compile(r"(?:\x1b\[[\d;]*m)*(.*?)(?:\x1b\[[\d;]*m){0,9}")
_OPEN_BOX = re.compile(rf"{MARKER}\[ \]")


@dataclass(slots=True)
class Line:
    number: int
    margin: str  # its indentation as typed
    indent: int  # the same in columns
    text: str  # without its indentation
    offset: int  # of `text` in the file
    end: int  # where the next line starts
    fence: int  # the line that opens the fenced code which this is part of, or 0

    @property
    def start(self) -> int:
        return self.offset - len(self.margin)


Block = list[Line]  # one line, or fenced code with its fences


def lines_of(text: str, file: str, start: int = 0) -> Iterator[Line]:
    """Give the lines outside HTML comments, from the offset `start`, with fenced code marked."""
    fence, opened_at, in_comment, hides_a_box = "", 0, False, False
    last_comment_end = text.rfind("-->")
    is_pasted = "\u00a0" in text or "\x1b" in text
    for number, found in enumerate(_LINE.finditer(text, start), text.count("\n", 0, start) + 1):
        content = found[1].lstrip(SPACE)
        margin = found[1][: len(found[1]) - len(content)]
        indent = len(margin.replace("\u3000", "  ").expandtabs(4)) if margin else 0
        offset = found.start() + len(margin)
        if is_pasted and not fence and (plain := _IN_COLOUR.fullmatch(content)):
            content, offset = plain[1].replace("\u00a0", " "), offset + plain.start(1)
        line = Line(number, margin, indent, content.rstrip(), offset, found.end(), opened_at if fence else 0)
        if fence:
            fence = "" if line.text.startswith(fence) and not line.text.strip(fence[0]) else fence
        elif in_comment:
            in_comment = "-->" not in content
            if not in_comment and "<!--" in content and hides_a_box:
                message = "this comment is never closed, so it hides the tasks below it"
                raise TreadleError(message, "close it with -->", file=file, line=opened_at)
            hides_a_box = hides_a_box or bool(_OPEN_BOX.match(content))
            continue
        elif opening := FENCE.match(content):
            fence, opened_at, line.fence = opening[1], number, number
        elif "<!--" in content:
            visible = SPAN.sub("", content)
            in_comment = visible.rfind("<!--") > visible.rfind("-->") and last_comment_end >= found.end()
            opened_at, hides_a_box = number, False
            if content.startswith("<!--"):
                continue
        yield line
    if fence:
        message = "this code fence is never closed, so it hides the rest of the file"
        raise TreadleError(message, f"close it with a line {fence}", file=file, line=opened_at)


def unbulleted(text: str) -> str:
    return text[bullet.end() :] if (bullet := BULLET.match(text)) else text


def text_of(lines: Sequence[Line]) -> str:
    """Join lines, without the margin that they share, and with no run of blank lines outside code."""
    margin = min((line.indent for line in lines if line.text), default=0)
    kept: list[str] = []
    for line in lines:
        if line.text:
            kept.append((" " * (line.indent - margin) if margin else line.margin) + line.text)
        elif line.fence or (kept and kept[-1]):
            kept.append("")
    return "\n".join(kept).rstrip()
