"""CSV and TSV, as spreadsheets save them: a row of column names, then one task a row."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

from treadle.errors import TreadleError
from treadle.model.task import Task
from treadle.sources import json_text
from treadle.sources.base import MAX_TASKS, Ids, Reading, too_many
from treadle.sources.edits import Amendment, Edit, Span, edited, with_lines
from treadle.sources.fields import commands_in
from treadle.sources.json_tasks import plain_node, written_like
from treadle.sources.nesting import Node, leaves_of, reading_of
from treadle.sources.records import COMMANDS, FLAGS, KEYS, LISTS, PROGRESS, TITLES, canonical, done_like, folded, plain
from treadle.sources.ticking import Ticks, ticked

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # rows
_QUOTE = 'put the whole cell in double quotes, and write a quote inside it as ""'


class _Row(NamedTuple):
    cells: list[str]
    line: int
    start: int


def read(text: str, file: str) -> Reading:
    return reading_of(_Table(text, file).nodes, file)


def tick(text: str, file: str, ids: Collection[str]) -> str:
    return ticked(text, file, ids, _tickable)


def amend(text: str, file: str, task: str, amendment: Amendment) -> str:
    for key, values in amendment.items():
        table = _Table(text, file)
        row = leaves_of(table.nodes, Ids(file))[task].at
        cell = _cell(key, values)
        if key in table.names:
            text = edited(text, [table.setting(row, table.names.index(key), cell)])
        elif values:
            text = table.with_column(key, row, cell)
    return text


def append(text: str, file: str, task: Task) -> str:
    table = _Table(text := text if text.strip() else "title,status\n", file)
    rows = [dict(zip(table.header.cells, node.at.cells, strict=False)) for node in table.nodes]
    fields = written_like([dict.fromkeys(table.header.cells, ""), *rows], task)
    for key in [key for key in fields if key not in table.header.cells]:
        table = _Table(text := table.with_column(key), file)
    cells = []
    for key in table.header.cells:
        value = fields.get(key, "")
        cells.append(_cell(_name(key), value) if isinstance(value, list | tuple) else plain(value))
    line = io.StringIO()
    csv.writer(line, delimiter=table.delimiter).writerow(cells)
    return with_lines(text, [line.getvalue().removesuffix("\r\n")])


def _cell(key: str, values: Sequence[str]) -> str:
    cell = "".join(values)
    is_plain = not values or (len(values) == 1 and not cell.startswith("[") and _values(key, cell, "", 0) == [cell])
    return cell if is_plain else json.dumps(values, ensure_ascii=False)


def _tickable(text: str, file: str) -> tuple[list[Node], Ticks]:
    table = _Table(text, file)
    return table.nodes, table.ticks


class _Table:
    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._lines = io.StringIO(text, newline="").readlines()
        self._starts = [0, *accumulate(map(len, self._lines))]
        if (
            len(self._lines) > MAX_TASKS
            and sum(1 for _ in self._rows(",", 0, strict=False)) > MAX_TASKS + _HEADER_WITHIN
        ):
            raise too_many(file)
        self.delimiter, self.header = self._find_header()
        self.names = list(map(_name, self.header.cells))
        if twice := next(
            (n for i, n in enumerate(self.names) if n in (*KEYS, *PROGRESS) and n in self.names[:i]), None
        ):
            raise TreadleError(f"two columns are `{twice}`", "keep one", file=file, line=self.header.line)
        rows = self._rows(self.delimiter, self.header.line - 1, strict=True)
        self.nodes = [self._node(row) for row in rows if row.cells not in (self.header.cells, ["```"])]

    def ticks(self, node: Node) -> Iterator[Edit]:
        """Give the edits that mark a row done.

        A table with no column for it is left as it is; the ledger knows what is done.
        """
        if key := next((key for key in ("status", *FLAGS) if key in self.names), None):
            column = self.names.index(key)
            was = "".join(node.at.cells[column : column + 1])
            true = "true" if was.islower() else "TRUE"
            yield self.setting(node.at, column, done_like(was) if key == "status" else true)

    def with_column(self, name: str, row: _Row | None = None, cell: str = "") -> str:
        """Add a column to every row, so that the table stays square."""
        cells = [(self.header, name), *((node.at, cell if node.at is row else "") for node in self.nodes)]
        return edited(self._text, [self.setting(other, len(self.names), value) for other, value in cells])

    def setting(self, row: _Row, column: int, value: str) -> Edit:
        """Give the edit that puts the value in one cell, keeping the cell's quotes and padding."""
        cell = re.compile(rf'( *)("(?:[^"]|"")*"|[^{self.delimiter}\r\n]*?)( *)(?=[{self.delimiter}\r\n]|\Z)')
        position, found = row.start, None
        for _ in range(min(column + 1, len(row.cells))):
            found = cell.match(self._text, position)
            position = found.end() + 1 if found else position
        assert found
        exists = column < len(row.cells)
        if (exists and found[2].startswith('"')) or re.search(rf'["{self.delimiter}\r\n]', value):
            value = '"' + value.replace('"', '""') + '"'
        if exists:
            return Span(*found.span(2)), value
        return Span(found.end(), found.end()), self.delimiter * (column + 1 - len(row.cells)) + value

    def _find_header(self) -> tuple[str, _Row]:
        """Give the row, and the delimiter, that give the most known names. A title may stand above it."""
        candidates = [
            (sum(name in (*KEYS, *PROGRESS, *TITLES, *FLAGS) for name in names), -row.line, len(names), delimiter, row)
            for delimiter in _DELIMITERS
            for row in islice(self._rows(delimiter, 0, strict=False), _HEADER_WITHIN)
            if not set(names := list(map(_name, row.cells))).isdisjoint(TITLES)
        ]
        if not candidates:
            fix = "begin the table with a row of names, such as title,check,status"
            raise TreadleError("no column is named `title`", fix, file=self._file, line=1)
        return max(candidates, key=lambda candidate: candidate[:3])[3:]

    def _rows(self, delimiter: str, first: int, *, strict: bool) -> Iterator[_Row]:
        """Give those that are not blank, from the line with the index `first`."""
        lines = islice(self._lines, first, None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
        at = first
        try:
            for cells in reader:
                if any(stripped := [cell.strip() for cell in cells]):
                    yield _Row(stripped, at + 1, self._starts[at])
                at = first + reader.line_num
        except csv.Error as error:
            if strict:
                fix = "shorten the cell, or close its quotes" if "limit" in str(error) else _QUOTE
                raise TreadleError(f"this row is not valid CSV: {error}", fix, file=self._file, line=at + 1) from None

    def _node(self, row: _Row) -> Node:
        if any(row.cells[len(self.names) :]):
            message = f"this row has {len(row.cells)} cells, but only {len(self.names)} columns have names"
            raise TreadleError(message, f"if a cell holds `{self.delimiter}`, {_QUOTE}", file=self._file, line=row.line)
        fields: dict[str, Any] = {}
        cells = [*row.cells, *[""] * (len(self.names) - len(row.cells))]
        for written, name, cell in zip(self.header.cells, self.names, cells, strict=False):
            # An empty cell of any other column is empty text, so that a template can name it for every task.
            if written and (cell or name not in (*KEYS, *PROGRESS)):
                cell = cell.replace("\r\n", "\n")
                fields[written] = _values(name, cell, self._file, row.line) if name in LISTS else cell
        return plain_node(fields, self._file, row.line, row)


def _name(cell: str) -> str:
    return folded(canonical(cell))


def _values(key: str, cell: str, file: str, line: int) -> Any:
    if cell.startswith('["'):
        return json_text.load(cell, file, line)
    if key in COMMANDS:
        return commands_in(cell)
    return [value.strip() for value in re.split(r"[\n;、]|,(?![^{]*\})", cell)]
