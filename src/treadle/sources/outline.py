"""The boxes of a Markdown file, with their nesting and the text under them.

Nesting follows indentation as people type it, which CommonMark does not: to it, a child under `1.` with two spaces
is a sibling and a list indented by a tab is code.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.sources.base import MAX_TASKS, too_many
from treadle.sources.edits import Span
from treadle.sources.lines import HEADING, MARKER, SPACE, Line, lines_of
from treadle.text import MAX_NESTING

DONE_MARKS = "xXｘＸ✓✔"
_STARTED_MARKS = "~/-"
_MARK = rf"[{SPACE}]?[{DONE_MARKS}{_STARTED_MARKS}]?[{SPACE}]?"
# What follows tells a box from a link and from a link's definition. Kiro's star makes the item optional.
_AFTER_MARKER = (
    rf"\\?[\[［](?P<mark>{_MARK})\\?[\]］](?!\([^\s)]*\)|\[\S*\](?!\s)|:)(?P<star>\\?\*(?=[\s\d]))?(?P<rest>.*)"
)
_BOX = re.compile(MARKER + _AFTER_MARKER)
_HEADING_BOX = re.compile(rf"(?P<level>#{{1,6}})[{SPACE}]+(?:{MARKER})?{_AFTER_MARKER}")
_ODD_BOX = re.compile(rf"{MARKER}\[[!?<>=+*oOvV○]\]\s")
_RULE = re.compile(r"-{3,}|={3,}|\*{3,}|_{3,}")


class Heading(NamedTuple):
    level: int
    text: str


@dataclass(slots=True, eq=False)
class Item:
    line: Line
    title: str
    mark: Span  # the inside of its box
    starred: bool
    headings: tuple[Heading, ...]
    parent: "Item | None"
    depth: int  # its indentation, or its level if it is a heading
    details: list[Line] = field(default_factory=list)

    def is_ticked(self, text: str) -> bool:
        mark = text[slice(*self.mark)].strip()
        return bool(mark) and mark in DONE_MARKS


def outline(text: str, file: str) -> tuple[list[Item], list[str]]:
    """Every item with a box and a title, as written; and warnings."""
    if text.count("]") > MAX_TASKS and len(re.findall(r"(?m)^[ \t]*[-*+] \[[ xX]\]", text)) > MAX_TASKS:
        raise too_many(file)
    lines = list(lines_of(text, file))
    if any(line.text.startswith("#") and _box(_HEADING_BOX, line) for line in lines):
        return _heading_items(lines), []
    warnings = [
        f"{file}:{line.number}: this is not read as a task; write its box as `[ ]` or `[x]`"
        for line in lines
        if _box(_ODD_BOX, line)
    ]
    return _list_items(lines, file), warnings


def _list_items(lines: Sequence[Line], file: str) -> list[Item]:
    items: list[Item] = []
    open_items: list[Item] = []
    headings: tuple[Heading, ...] = ()
    gap, loose = False, ""  # `loose` is the line before, if it belongs to no item
    for line in lines:
        outside = not line.fence and not (line.indent and open_items)
        if outside and (heading := HEADING.match(line.text)):
            headings = _with(headings, len(heading[1]), heading[2])
            open_items.clear()
        elif outside and _RULE.fullmatch(line.text):
            if loose and line.text[0] in "=-":
                headings = _with(headings, 1 if line.text[0] == "=" else 2, loose)
            open_items.clear()
        elif (box := _box(_BOX, line)) or _box(_ODD_BOX, line):
            while open_items and open_items[-1].depth + 1 >= line.indent:
                open_items.pop()
            if box and box["rest"].strip():
                items.append(_item(line, box, headings, open_items, line.indent))
                open_items.append(items[-1])
            if len(open_items) > MAX_NESTING:
                message = f"tasks are nested more than {MAX_NESTING} levels deep"
                raise TreadleError(message, "flatten the list", file=file, line=line.number)
        elif open_items:
            # A line straight after an item belongs to it, even if its author forgot to indent it; so does all its code.
            in_code = line.fence and line.fence != line.number
            while open_items and line.text and not in_code and open_items[-1].depth >= line.indent + (not gap):
                open_items.pop()
            if open_items:
                open_items[-1].details.append(line)
        gap = not line.text and not line.fence
        loose = "" if open_items or line.fence or line.text.startswith("#") else line.text
    return items


def _heading_items(lines: Sequence[Line]) -> list[Item]:
    """Where tasks are headings, the boxes in lists are their acceptance notes."""
    items: list[Item] = []
    open_items: list[Item] = []
    headings: tuple[Heading, ...] = ()
    for line in lines:
        heading = None if line.fence else HEADING.match(line.text)
        while heading and open_items and open_items[-1].depth >= len(heading[1]):
            open_items.pop()
        if heading and (box := _box(_HEADING_BOX, line)) and box["rest"].strip():
            headings = tuple(above for above in headings if above.level < len(heading[1]))
            items.append(_item(line, box, headings, open_items, len(heading[1])))
            open_items.append(items[-1])
        elif open_items:
            if line.fence or not _RULE.fullmatch(line.text):
                open_items[-1].details.append(line)
        elif heading:
            headings = _with(headings, len(heading[1]), heading[2])
    return items


def _box(pattern: re.Pattern[str], line: Line) -> re.Match[str] | None:
    return None if line.fence else pattern.match(line.text)


def _item(line: Line, box: re.Match[str], headings: tuple[Heading, ...], above: list[Item], depth: int) -> Item:
    mark = Span(line.offset + box.start("mark"), line.offset + box.end("mark"))
    return Item(line, box["rest"].strip(), mark, bool(box["star"]), headings, above[-1] if above else None, depth)


def _with(headings: tuple[Heading, ...], level: int, text: str) -> tuple[Heading, ...]:
    return (*(above for above in headings if above.level < level), Heading(level, text.strip()))
