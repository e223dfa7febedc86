"""The lines of a Markdown file that a reader sees, and where each stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from treadle.errors import TreadleError

SPACE = " \t\u3000\u00a0"
MARKER = rf"(?:[-*+・－]|\d{{1,9}}[.)])[{SPACE}]*"
BULLET = re.compile(rf"(?:[-*+]|\d{{1,9}}[.)])[{SPACE}]+|[・－][{SPACE}]*")
HEADING = re.compile(r"(#{1,6})[ \t\u3000]+(.*)")
FENCE = re.compile(rf"(?:{MARKER})?(`{{3,}}(?!.*`)|~{{3,}})")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_CODE_SPAN = re.compile(r"(`+)[^`].*?\1")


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


def lines_of(text: str, file: str, start: int = 0) -> Iterator[Line]:
    """The lines outside HTML comments, from the offset `start`, with fenced code marked."""
    fence, opened_at, in_comment = "", 0, False
    last_comment_end = text.rfind("-->")
    for number, found in enumerate(_LINE.finditer(text, start), text.count("\n", 0, start) + 1):
        content = found[1].lstrip(SPACE)
        margin = found[1][: len(found[1]) - len(content)]
        indent = len(margin.replace("\u3000", "  ").expandtabs(4))
        offset = found.start() + len(margin)
        line = Line(number, margin, indent, content.rstrip(), offset, found.end(), opened_at if fence else 0)
        if fence:
            fence = "" if line.text.startswith(fence) and not line.text.strip(fence[0]) else fence
        elif in_comment:
            in_comment = "-->" not in content
            continue
        elif opening := FENCE.match(content):
            fence, opened_at, line.fence = opening[1], number, number
        elif "<!--" in content:
            visible = _CODE_SPAN.sub("", content)
            in_comment = visible.rfind("<!--") > visible.rfind("-->") and last_comment_end >= found.end()
            if content.startswith("<!--"):
                continue
        yield line
    if fence:
        message = "this code fence is never closed, so it hides the rest of the file"
        raise TreadleError(message, f"close it with a line {fence}", file=file, line=opened_at)


def unbulleted(text: str) -> str:
    return text[bullet.end() :] if (bullet := BULLET.match(text)) else text
