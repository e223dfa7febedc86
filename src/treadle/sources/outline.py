"""The boxes of a Markdown file, with their nesting and the text under them.

Nesting follows indentation as people type it, which CommonMark does not: to it, a child under `1.` with two spaces
is a sibling and a list indented by a tab is code.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from treadle.errors import TreadleError
from treadle.sources.base import MAX_TASKS, too_many
from treadle.sources.lines import HEADING, MARKER, Line, lines_of
from treadle.text import MAX_NESTING

_BOX = re.compile(rf"{MARKER}[\[［](?P<mark>[ xXｘＸ✓✔\u3000\u00a0-]?)[\]］](?![(\[]\S*[)\]]|:)(?P<rest>.*)")
DONE_MARKS = "xXｘＸ✓✔"


@dataclass(slots=True)
class Item:
    line: Line
    title: str
    mark: tuple[int, int]  # where the inside of its box is in the file
    headings: tuple[str, ...]
    parent: "Item | None"
    children: list["Item"] = field(default_factory=list)
    details: list[Line] = field(default_factory=list)

    def ancestors(self) -> Iterator["Item"]:
        item = self.parent
        while item:
            yield item
            item = item.parent


def outline(text: str, file: str) -> list[Item]:
    """Every item with a box, as written."""
    if text.count("]") > MAX_TASKS and len(re.findall(r"(?m)^[ \t]*[-*+] \[[ xX]\]", text)) > MAX_TASKS:
        raise too_many(file)
    items: list[Item] = []
    open_items: list[Item] = []
    headings: list[tuple[int, str]] = []
    titles: tuple[str, ...] = ()
    gap = False
    for line in lines_of(text, file):
        box = None if line.fence else _BOX.match(line.text)
        if not line.fence and not line.indent and (heading := HEADING.match(line.text)):
            headings = [*(h for h in headings if h[0] < len(heading[1])), (len(heading[1]), heading[2].strip())]
            titles = tuple(title for _, title in headings)
            open_items.clear()
        elif box:
            while open_items and open_items[-1].line.indent + 1 >= line.indent:
                open_items.pop()
            mark = (line.offset + box.start("mark"), line.offset + box.end("mark"))
            item = Item(line, box["rest"].strip(), mark, titles, open_items[-1] if open_items else None)
            if item.parent:
                item.parent.children.append(item)
            items.append(item)
            open_items.append(item)
            if len(open_items) > MAX_NESTING:
                message = f"tasks are nested more than {MAX_NESTING} levels deep"
                raise TreadleError(message, "flatten the list", file=file, line=line.number)
        elif open_items:
            # A line straight after an item belongs to it, even if its author forgot to indent it.
            while open_items and line.text and open_items[-1].line.indent >= line.indent + (not gap):
                open_items.pop()
            if open_items:
                open_items[-1].details.append(line)
        gap = not line.text and not line.fence
    return items
