"""Tasks that are the rows of a Markdown table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from treadle.model.task import State
from treadle.sources.edits import Edit, Span
from treadle.sources.labels import DEPENDS, key_of, undecorated
from treadle.sources.lines import Line
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.records import done_like, state_named
from treadle.sources.state_words import is_marked_done

_RULE = re.compile(r"\|?(?:\s*:?-+:?\s*\|)+(?:\s*:?-+:?\s*)?")
_CELL = re.compile(r"\|[ \t\u3000]*((?:\\.|[^|\\])*)")
_CELL_WITH_CODE = re.compile(r"\|[ \t\u3000]*((?:`[^`]*`|\\.|[^|\\])*)")  # people forget to escape a command's pipe
_BREAK = re.compile(r"(?i)<br ?/?>")
_COLUMNS = {
    "id": r"|id|no|番号|項番|順番?|(?:task|issue|タスク|チケット) ?(?:id|no|番号)",
    "task": r"tasks?(?: name| title)?|to ?do|work item|タスク(?:名|内容|概要)?|件名|作業(?:名|内容|項目)?|やること",
    "title": r"title|name|item|feature|story|summary|description|タイトル|項目|機能名?|内容|概要",
    "status": r"status|state|done|progress|状態|状況|ステータス|進捗(?:状況)?|完了|済",
}
_ID = re.compile(r"[A-Za-z]{0,8}[\w.-]{0,3}\d[\w.-]{0,8}|[A-Z]{1,3}-[a-z]", re.ASCII)
_ORNAMENT = re.compile(r"[*_`~#✅✔\ufe0f]|(?i:task|タスク) ")
_TICKS, _PAUSES = "✅✔✓☑○◯◎", "⏸"
_WORD = re.compile(r"(?:\w+:(?=\S))?(?P<word>[^\W\d]+(?:[ '_-][^\W\d]+)*)")  # `cc:TODO` has a prefix
_IN_PART = re.compile(r"(?i)partial|partly|一部|部分|[未残]|\b\d\d?%")


@dataclass(slots=True, eq=False)
class Row(Item):
    state: State | None = "pending"  # None where its status is not understood
    status: Line | None = None
    columns: Sequence[str] = ()  # what each cell is for

    def ticks(self) -> list[Edit]:
        """A row with no status is left as it is; the ledger knows what is done."""
        if not (cell := self.status):
            return []
        if box := re.search(r"\[( ?)\]", cell.text):
            return [(Span(cell.offset + box.start(1), cell.offset + box.end(1)), "x")]
        if not (found := _WORD.search(cell.text)):
            return [(Span(cell.offset, cell.offset + len(cell.text)), "✅" if cell.text else "✅ ")]
        edits = [(Span(cell.offset + found.start("word"), cell.offset + found.end("word")), done_like(found["word"]))]
        sign = re.match(r"[^\w\s*`~\[(（]+", cell.text)
        return [(Span(cell.offset, cell.offset + sign.end()), "✅"), *edits] if sign else edits

    def followed_by(self, title: str, details: Sequence[str]) -> str:
        """The line for one more task."""
        number = re.search(r"\d+$", self.own_id)
        cells = {
            "id": self.own_id[: number.start()] + str(int(number[0]) + 1).zfill(len(number[0])) if number else "",
            "task": "<br>".join((title, *details)).replace("|", "\\|"),
        }
        return f"{self.line.margin}| {' | '.join(cells.get(column, '') for column in self.columns)} |"


def rows_in(outline: Outline) -> list[Row]:
    rows: list[Row] = []
    for section in outline.sections:
        written = (line for line in section.prose if line.text)  # a blank line among the rows ends no table
        for is_table, group in groupby(written, lambda line: line.text.startswith("|") and not line.fence):
            lines = list(group) if is_table else []
            starts = [at - 1 for at, line in enumerate(lines) if at and _RULE.fullmatch(line.text)]
            for start, end in pairwise([*starts, len(lines)]):
                rows += _rows_of(lines[start:end], section)
    return rows


def warn_of_rows(outline: Outline, rows: list[Row], tasks: list[Item]) -> None:
    """Beside other tasks a table mostly sums them up, so only one that names none of them gets a warning."""
    words = {
        word for task in tasks if rows for word in (task.title, task.own_id, *re.findall(r"[\w.-]+", task.line.text))
    }
    read = {task.row for task in tasks if rows}
    for _, group in groupby(rows, lambda row: row.section):
        table = list(group)
        if words.isdisjoint(name for row in table for name in (row.title, row.own_id) if name and not name.isdecimal()):
            for row in islice((row for row in table if row.status and row.state == "pending" and row not in read), 1):
                outline.warn(row.line, "beside boxes or numbered tasks, the rows of a table are not read as tasks")


def _rows_of(lines: list[Line], section: Section) -> Iterator[Row]:
    names = [cell.text.strip("*_ ") for cell in _cells(lines[0])]
    table = [cells if len(cells := _cells(line)) <= len(names) else _cells(line, _CELL_WITH_CODE) for line in lines[2:]]
    if not (columns := _columns(names, table)):
        return
    for line, cells in zip(lines[2:], table, strict=True):
        named = dict(reversed(list(zip(columns, cells, strict=False))))
        is_caption = cells[0].text.startswith("**") and not any(cell.text for cell in cells[1:])
        if is_caption or "task" not in named or not named["task"].text:
            continue
        if re.fullmatch(r"(?i)\W*(?:(?:sub)?total|[合小]計)\W*", named["task"].text):
            continue
        title, *details = _pieces(named["task"], "")
        for name, column, cell in zip(names, columns, cells, strict=False):
            details += _pieces(cell, f"- {name}: ") if column not in ("id", "task", "status") else []
        row = Row(line, title.text, None, False, section, None, 0, details, columns=columns, status=named.get("status"))
        row.own_id = _id_in(named["id"]) if "id" in named else ""
        is_marked = any(is_marked_done(named[key].text) for key in ("id", "task") if key in named)
        if row.status and row.status.text:
            row.state = _state(row.status.text)
        elif is_marked or any(re.match(r"\W*✅|\W*完了[。*]", cell.text) for cell in cells):
            row.state = "done"
        yield row


def _columns(names: list[str], table: list[list[Line]]) -> list[str]:
    """Empty for a table of anything but tasks."""
    columns = [
        key_of(name) or next((key for key, words in _COLUMNS.items() if re.fullmatch(words, undecorated(name))), "")
        for name in names
    ]
    is_of_tasks = "task" in columns or any(re.match("(?i)task|タスク", name) for name in names)
    for at in (at for at, column in enumerate(columns) if column in ("id", "task")):
        are_ids = [_id_in(cells[at]) for cells in table if len(cells) > max(at, 1)]
        columns[at] = "id" if 2 * sum(map(bool, are_ids)) > len(are_ids) else columns[at].replace("id", "")
    if "task" not in columns and "title" in columns:
        columns[columns.index("title")] = "task"
    signs = {"id", "status", "check", DEPENDS}.intersection(columns)
    is_list = signs if is_of_tasks else "id" in signs and signs & {"status", "check"}
    first = columns.index("task") if "task" in columns else -1
    return ["" if c == "task" and at != first else c for at, c in enumerate(columns)] if is_list and first >= 0 else []


def _id_in(cell: Line) -> str:
    found = _ID.fullmatch(_ORNAMENT.sub("", cell.text).strip())
    return found[0] if found else ""


def _cells(line: Line, pattern: re.Pattern[str] = _CELL) -> list[Line]:
    found = pattern.finditer(line.text.removesuffix("|") if not line.text.endswith("\\|") else line.text)
    return [Line(line.number, "", 0, cell[1].rstrip(), line.offset + cell.start(1), line.end, 0) for cell in found]


def _pieces(cell: Line, lead: str) -> list[Line]:
    """Each line of a cell, as it would stand under a task."""
    texts = [text.strip().replace("\\|", "|") for text in _BREAK.split(cell.text)]
    kept = [text for text in texts if text.strip("-—–ー") or not lead]
    return [Line(cell.number, "", 0, lead + text, cell.offset + at, cell.end, 0) for at, text in enumerate(kept)]


def _state(status: str) -> State | None:
    found = _WORD.search(re.sub(r"\[.?\]", "", status))
    named = state_named(found["word"]) if found else None
    if named and named != "done":
        return named
    if named or any(tick in status for tick in _TICKS) or re.match(r"(?i)\W*(?:\[x\]|100%)", status):
        return "pending" if _IN_PART.search(status) else "done"
    if any(pause in status for pause in _PAUSES):
        return "skipped"
    return None if found else "pending"
