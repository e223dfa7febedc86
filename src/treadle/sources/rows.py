"""Tasks that are the rows of a Markdown table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile

from treadle.model.task import State
from treadle.sources.edits import Edit, Span
from treadle.sources.labels import DEPENDS, key_of, letters_of, undecorated
from treadle.sources.lines import Line
from treadle.sources.marks import is_marked_done
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.records import done_like, state_named
from treadle.sources.state_words import is_in_part

_CELL = re.compile(r"\|[ \t\u3000]*((?:\\.|[^|\\])*)")
_CELL_WITH_CODE = re.compile(r"\|[ \t\u3000]*((?:`[^`]*`|\\.|[^|\\])*)")  # people forget to escape a command's pipe
_BREAK = re.compile(r"(?i)<br ?/?>")
_ID_NAMES = [f"{thing}{name}" for thing in ("", "task", "issue", "タスク", "チケット") for name in ("id", "no", "番号")]
# By the letters of a column's name.
_COLUMNS = {
    "id": ("", *_ID_NAMES, "項番", "順", "順番"),
    "task": (
        *("task", "tasks", "taskname", "tasktitle", "todo", "workitem", "件名", "やること"),
        *("タスク", "タスク名", "タスク内容", "タスク概要", "作業", "作業名", "作業内容", "作業項目"),
    ),
    "title": (
        *("title", "name", "item", "feature", "story", "summary", "description"),
        *("タイトル", "項目", "機能", "機能名", "内容", "概要"),
    ),
    "status": ("status", "state", "done", "progress", "状態", "状況", "ステータス", "進捗", "進捗状況", "完了", "済"),
}
_ROLES = {name: role for role, names in _COLUMNS.items() for name in names}
_TOTALS = ("total", "subtotal", "合計", "小計")
_ID = re.compile(r"[A-Za-z]{0,8}[\w.-]{0,3}\d[\w.-]{0,8}|[A-Z]{1,3}-[a-z]", re.ASCII)
_WITHOUT_ORNAMENTS = str.maketrans("", "", "*_`~#✅✔\ufe0f")
_TICKS, _PAUSES = "✅✔✓☑○◯◎", "⏸"
_WORD = re.compile(r"(?:\w+:(?=\S))?(?P<word>[^\W\d]+(?:[ '_-][^\W\d]+)*)")  # `cc:TODO` has a prefix
_BOX = re.compile(r"\[(.?)\]")


@dataclass(slots=True, eq=False)
class Row(Item):
    state: State | None = "pending"  # None where its status is not understood
    status: Line | None = None
    columns: Sequence[str] = ()  # what each cell is for

    def ticks(self) -> list[Edit]:
        """Give the edits that mark it done. A row with no status is left as it is; the ledger knows."""
        if not (cell := self.status):
            return []
        if (box := _BOX.search(cell.text)) and not box[1].strip():
            return [(Span(cell.offset + box.start(1), cell.offset + box.end(1)), "x")]
        if not (found := _WORD.search(cell.text)):
            return [(Span(cell.offset, cell.offset + len(cell.text)), "✅" if cell.text else "✅ ")]
        edits = [(Span(cell.offset + found.start("word"), cell.offset + found.end("word")), done_like(found["word"]))]
        sign = "".join(takewhile(_is_a_sign, cell.text))
        return [(Span(cell.offset, cell.offset + len(sign)), "✅"), *edits] if sign else edits

    def followed_by(self, title: str, details: Sequence[str]) -> str:
        """Make the line for one more task."""
        prefix = self.own_id.rstrip("0123456789")
        number = self.own_id.removeprefix(prefix)
        cells = {
            "id": prefix + str(int(number) + 1).zfill(len(number)) if number else "",
            "task": "<br>".join((title, *details)).replace("|", "\\|"),
        }
        return f"{self.line.margin}| {' | '.join(cells.get(column, '') for column in self.columns)} |"


def rows_in(outline: Outline) -> list[Row]:
    rows: list[Row] = []
    for section in outline.sections:
        written = (line for line in section.prose if line.text)  # a blank line among the rows ends no table
        for is_table, group in groupby(written, lambda line: line.text.startswith("|") and not line.fence):
            lines = list(group) if is_table else []
            starts = [at - 1 for at, line in enumerate(lines) if at and _is_a_rule(line.text)]
            for start, end in pairwise([*starts, len(lines)]):
                rows += _rows_of(lines[start:end], section)
    return rows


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
        if letters_of(named["task"].text) in _TOTALS:
            continue
        title, *details = _pieces(named["task"], "")
        for name, column, cell in zip(names, columns, cells, strict=False):
            details += _pieces(cell, f"- {name}: ") if column not in ("id", "task", "status") else []
        row = Row(line, title.text, None, False, section, None, 0, details, columns=columns, status=named.get("status"))
        row.own_id = _id_in(named["id"]) if "id" in named else ""
        is_marked = any(is_marked_done(named[key].text) for key in ("id", "task") if key in named)
        if row.status and row.status.text:
            row.state = _state(row.status.text)
        elif is_marked or any(cell.text.lstrip("*_ ").startswith(("✅", "完了。", "完了*")) for cell in cells):
            row.state = "done"
        yield row


def _columns(names: list[str], table: list[list[Line]]) -> list[str]:
    """Say what each column is for. A table of anything but tasks has no such columns."""
    columns = [key_of(name) or _ROLES.get(letters_of(undecorated(name)), "") for name in names]
    is_of_tasks = "task" in columns or any(name.lower().startswith(("task", "タスク")) for name in names)
    for at in (at for at, column in enumerate(columns) if column in ("id", "task")):
        are_ids = [_id_in(cells[at]) for cells in table if len(cells) > max(at, 1)]
        columns[at] = "id" if 2 * sum(map(bool, are_ids)) > len(are_ids) else columns[at].replace("id", "")
    if "task" not in columns and "title" in columns:
        columns[columns.index("title")] = "task"
    signs = {"id", "status", "check", DEPENDS}.intersection(columns)
    is_list = signs if is_of_tasks else "id" in signs and signs & {"status", "check"}
    first = columns.index("task") if "task" in columns else -1
    return ["" if c == "task" and at != first else c for at, c in enumerate(columns)] if is_list and first >= 0 else []


def _is_a_rule(text: str) -> bool:
    return "-" in text and not text.strip("|:- \t")


def _is_a_sign(character: str) -> bool:
    return not (character.isalnum() or character.isspace() or character in "_*`~[(（")


def _id_in(cell: Line) -> str:
    text = cell.text.translate(_WITHOUT_ORNAMENTS).strip()
    word, _, rest = text.partition(" ")
    found = _ID.fullmatch(rest if word.lower() in ("task", "タスク") else text)
    return found[0] if found else ""


def _cells(line: Line, pattern: re.Pattern[str] = _CELL) -> list[Line]:
    found = pattern.finditer(line.text.removesuffix("|") if not line.text.endswith("\\|") else line.text)
    return [Line(line.number, "", 0, cell[1].rstrip(), line.offset + cell.start(1), line.end, 0) for cell in found]


def _pieces(cell: Line, lead: str) -> list[Line]:
    """Give each line of a cell, as it would stand under a task."""
    texts = [text.strip().replace("\\|", "|") for text in _BREAK.split(cell.text)]
    kept = [text for text in texts if text.strip("-—–ー") or not lead]
    return [Line(cell.number, "", 0, lead + text, cell.offset + at, cell.end, 0) for at, text in enumerate(kept)]


def _state(status: str) -> State | None:
    found = _WORD.search(_BOX.sub("", status))
    named = state_named(found["word"]) if found else None
    if named and named != "done":
        return named
    if named or any(tick in status for tick in _TICKS) or status.lower().lstrip("*`- ").startswith(("[x]", "100%")):
        return "pending" if is_in_part(status) else "done"
    if any(pause in status for pause in _PAUSES):
        return "skipped"
    return None if found else "pending"
