"""The sections and boxes of a Markdown file, with their nesting and the text under them.

Nesting follows indentation as people type it, which CommonMark does not: to it, a child under `1.` with two spaces
is a sibling and a list indented by a tab is code.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from treadle.config.frontmatter import FRONT
from treadle.errors import TreadleError
from treadle.sources.base import MAX_TASKS, too_many
from treadle.sources.edits import Span
from treadle.sources.lines import BULLET, FENCE, HEADING, MARKER, SPACE, Line, lines_of
from treadle.sources.records import state_named
from treadle.text import MAX_NESTING, printable

DONE_MARKS = "xXｘＸ✓✔✅"
_STARTED_MARKS = "~/-"
_WORDS = (
    "(?i:wip|todo|doing|in[ -]progress|done|blocked|skip(?:ped)?|cancell?ed|deferred|on hold)"
    "|済み?|完了|未着手|進行中|作業中|対応中|保留|中止"
)
_MARK = rf"[{SPACE}]?[{DONE_MARKS}{_STARTED_MARKS}]?\ufe0f?[{SPACE}]?|{_WORDS}"
# What follows tells a box from a link and from a link's definition. Kiro's star makes the item optional.
_AFTER_MARKER = (
    rf"\\?[\[［](?P<mark>{_MARK})\\?[\]］](?!\([^\s)]*\)|\[\S*\](?!\s)|:)(?P<star>\\?\*(?=[\s\d]))?(?P<rest>.*)"
)
_BOX = re.compile(MARKER + _AFTER_MARKER)
_HEADING_BOX = re.compile(rf"(?P<level>#{{1,6}})[{SPACE}]+(?:{MARKER})?(?!\[(?:{_WORDS})){_AFTER_MARKER}")
_ODD_BOX = re.compile(rf"{MARKER}\[(?:[^\w\s]{{1,2}}|[oOvV_]|\s{{3,}})\]\s")
# A box in a place where none is read, a box that is drawn, or a word where a box should be.
_STRAY_BOX = re.compile(
    rf"(?:[>|*_]+\s*)*(?:{MARKER}[*_]*)*(?:\[ \]|[☐□⬜])\s*\S|(?:\[[xX]\]\s|☑)|{MARKER}\[[^\W\d][\w !?]{{1,14}}\]\s"
)
_TEXT_LANGUAGES = ("", "md", "markdown", "mdx", "text", "txt", "plaintext", "diff")
_NO_BOX = "this is not read as a task; write its box as `- [ ]` or `- [x]`"
_LOOK_BACK = 10  # lines


@dataclass(slots=True, eq=False)
class Section:
    level: int  # 0 for the file as a whole
    title: str
    line: Line | None
    parent: "Section | None"
    end: int = 10**9  # the number of the first line after it
    prose: list[Line] = field(default_factory=list)  # the lines that belong to no item

    @property
    def chain(self) -> list["Section"]:
        """Give the sections from the file as a whole down to this one."""
        return [*self.parent.chain, self] if self.parent else [self]


@dataclass(slots=True, eq=False)
class Item:
    line: Line
    title: str
    mark: Span | None  # the inside of its box
    starred: bool
    section: Section
    parent: "Item | None"
    depth: int  # its indentation, or its level if it is a heading
    details: list[Line]
    lead: Line | None = None  # the line that introduces its list
    below: Sequence[Line] = ()  # what follows it without indentation, and still belongs to it
    steps: Sequence["Item"] = ()  # boxes that are part of it, and no tasks
    own_id: str = ""
    row: "Item | None" = None  # of a table that lists it


class Outline:
    def __init__(self, text: str, file: str) -> None:
        if text.count("]") > MAX_TASKS and len(re.findall(r"(?m)^[ \t]*[-*+] \[[ xX]\]", text)) > MAX_TASKS:
            raise too_many(file)
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise TreadleError("there is a NUL character here", "remove it", file=file, line=line)
        front = FRONT.match(text)
        self.lines = list(lines_of(text, file, front.end() if front and "] " not in front[0] else 0))
        self.items: list[Item] = []  # every item with a box and a title, as written
        self.sections = [Section(0, "", None, None)]
        self.warnings: list[str] = []
        self._file = file
        self._open: list[Item] = []
        self._loose: list[Line] = []  # since the last item or heading
        self._lead: Line | None = None
        self.has_heading_boxes = "#" in text and any(
            line.text.startswith("#") and _box(_HEADING_BOX, line) for line in self.lines
        )
        if "```" in text or "~~~" in text:
            self._look_into_code()
        if self.has_heading_boxes:
            self._read_headings()
        else:
            self._read_lists()
        self._settle_loose(before_item=False)

    def _read_lists(self) -> None:
        open_items, gap = self._open, False
        for line in self.lines:
            outside = not line.fence and not (line.indent and open_items)
            if box := _box(_BOX, line):
                self._add_box(line, box)
            elif outside and (heading := HEADING.match(line.text)):
                open_items.clear()
                self._begin_section(len(heading[1]), heading[2], line)
            elif outside and _is_a_rule(line.text):
                open_items.clear()
                above = self._loose[-1] if self._loose else None
                if above and above.text and not above.fence and above.end == line.start and line.text[0] in "=-":
                    self._begin_section(1 if line.text[0] == "=" else 2, above.text, self._loose.pop())
            elif _box(_ODD_BOX, line):
                self._close_items(line)
                self.warn(line, _NO_BOX)
            else:
                self._add_text(line, gap)
            gap = not line.text and not line.fence

    def _add_box(self, line: Line, box: re.Match[str]) -> None:
        self._close_items(line)
        if box["rest"].split()[:1] in ([], ["="], ["＝"]):  # "- [x] = done" is a legend
            return
        lead = self._lead_of(line)
        if _explains_its_mark(box["rest"], lead.text if lead else self.sections[-1].title):
            return
        if self._loose:
            self._settle_loose(before_item=True)
        self._add_item(line, box, line.indent).lead = lead
        if len(self._open) > MAX_NESTING:
            message = f"tasks are nested more than {MAX_NESTING} levels deep"
            raise TreadleError(message, "flatten the list", file=self._file, line=line.number)

    def _add_text(self, line: Line, gap: bool) -> None:
        open_items = self._open
        is_beside = not open_items or open_items[-1].depth >= line.indent
        if line.text and not line.fence and _is_stray_box(line.text, is_beside):
            self.warn(line, _NO_BOX)
        # A line straight after an item belongs to it, even if its author forgot to indent it; so does all its code.
        in_code = line.fence and line.fence != line.number
        while open_items and line.text and not in_code and open_items[-1].depth >= line.indent + (not gap):
            open_items.pop()
        (open_items[-1].details if open_items else self._loose).append(line)
        if not open_items and line.text and not line.fence and _introduces(line, self._lead):
            self._lead = line

    def _lead_of(self, line: Line) -> Line | None:
        nearby = self._open[-1].details[-_LOOK_BACK:] if self._open else filter(None, [self._lead])
        if not self._open and self.items and self.items[-1].section is self.sections[-1]:
            # A label such as "On hold:" that is typed straight under the item before.
            last = self.items[-1].details[-1:]
            if last and last[0].text and not last[0].fence and last[0].indent <= line.indent and not self._loose:
                self._lead, nearby = last[0], last
        for above in reversed(list(nearby)):
            if above.text and not above.fence and above.indent + bool(BULLET.match(above.text)) <= line.indent:
                return above
        return None

    def _read_headings(self) -> None:
        """Read a file whose tasks are headings. The boxes in its lists are their acceptance notes."""
        open_items = self._open
        for line in self.lines:
            heading = None if line.fence else HEADING.match(line.text)
            while heading and open_items and open_items[-1].depth >= len(heading[1]):
                open_items.pop()
            if heading and (box := _box(_HEADING_BOX, line)) and box["rest"].strip():
                self._settle_loose(before_item=False)
                self._add_item(line, box, len(heading[1])).section = self._above(len(heading[1]), line)
            elif open_items:
                if line.fence or not _is_a_rule(line.text):
                    open_items[-1].details.append(line)
            elif heading:
                self._begin_section(len(heading[1]), heading[2], line)
            else:
                self._loose.append(line)
                if (box := _box(_BOX, line)) and not box["mark"].strip():
                    self.warn(line, "this is not read as a task, since the tasks of this file are headings with boxes")

    def _add_item(self, line: Line, box: re.Match[str], depth: int) -> Item:
        start, end = box.span("mark")
        mark, parent = Span(line.offset + start, line.offset + end), self._open[-1] if self._open else None
        item = Item(line, box["rest"].strip(), mark, bool(box["star"]), self.sections[-1], parent, depth, [])
        self.items.append(item)
        self._open.append(item)
        return item

    def _close_items(self, line: Line) -> None:
        while self._open and self._open[-1].depth + 1 >= line.indent:
            self._open.pop()

    def _begin_section(self, level: int, title: str, line: Line) -> None:
        self._settle_loose(before_item=False)
        self.sections.append(Section(level, title.strip(), line, self._above(level, line)))
        self._lead = None

    def _above(self, level: int, line: Line) -> Section:
        """Find the section that a heading of this level is in. Those that it is not in end there."""
        section = self.sections[-1]
        while section.parent and (section.level >= level or section.end < line.number):
            section.end = min(section.end, line.number)
            section = section.parent
        return section

    def _settle_loose(self, *, before_item: bool) -> None:
        """Give the text since the last item to that item, or to the section.

        Text between two items belongs to the first, but for the next list's own introduction.
        After the last item, only code and what leads up to it does.
        """
        loose, self._loose, section = self._loose, [], self.sections[-1]
        owned = 0
        if self.items and self.items[-1].section is section and not self.has_heading_boxes:
            owned = max((number for number, line in enumerate(loose, 1) if line.fence), default=0)
            if before_item:
                lead = self._lead if self._lead and self._lead.text[-1] in ":：】*" else None
                owned = max(owned, sum(not lead or line.number < lead.number for line in loose))
            self.items[-1].below = loose[:owned]
        section.prose += loose[owned:]

    def _look_into_code(self) -> None:
        """Look for tasks that a fence hides. One that is left open is closed by the next block's."""
        opening, hidden = self.lines[0], None
        for line in (line for line in self.lines if line.fence):
            if line.fence == line.number:
                opening, hidden = line, None
            elif _BOX.match(line.text) and line.indent < opening.indent:
                message = f"this code fence is never closed, so it hides the task on line {line.number}"
                raise TreadleError(message, "close it above that line", file=self._file, line=opening.number)
            elif _BOX.match(line.text):
                hidden = hidden or line
            elif hidden and FENCE.match(line.text) and (_language(line) or _language(opening) not in _TEXT_LANGUAGES):
                if _language(opening) not in ("md", "markdown"):
                    where = f"this is in the code that begins on line {opening.number}"
                    self.warn(hidden, f"{where}, so it is no task; if it is one, close that fence above it")
                hidden = None

    def warn(self, line: Line, message: str) -> None:
        self.warnings.append(f"{self._file}:{line.number}: {message}")


def _explains_its_mark(title: str, label: str) -> bool:
    """Tell whether the box is a line of a legend: it is only the name of a state, under a label that says so."""
    return ("legend" in label.lower() or "凡例" in label) and bool(state_named(title.strip("*_`:： ")))


def _is_a_rule(text: str) -> bool:
    return len(text) >= 3 and text[0] in "-=*_" and not text.strip(text[0])


def _box(pattern: re.Pattern[str], line: Line) -> re.Match[str] | None:
    return None if line.fence else pattern.match(line.text)


def _is_stray_box(text: str, is_beside: bool) -> bool:
    if not text.isprintable():  # colour codes, or characters of no width
        text = "".join(filter(str.isprintable, printable(text))).strip()
        if _BOX.match(text):
            return True
    return bool((found := _STRAY_BOX.match(text)) and (is_beside or "[ ]" in found[0]))


def _introduces(line: Line, lead: Line | None) -> bool:
    """Tell whether the line may introduce a list. A plain item under a label does not take the label's place."""
    return not (lead and BULLET.match(line.text) and not BULLET.match(lead.text) and lead.text[-1] in ":：*】")


def _language(fence: Line) -> str:
    return FENCE.sub("", fence.text, count=1).strip().lower()
