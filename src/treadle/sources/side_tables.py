"""A table of tasks in a file that has other tasks too. A row that repeats one of those is no task of its own."""

import re
from collections.abc import Sequence
from itertools import groupby

from treadle.sources.labels import letters_of
from treadle.sources.outline import Item, Outline
from treadle.sources.rows import Row
from treadle.text import listed

_CODE = re.compile(r"[A-Za-z][\w.-]*\d[a-z]?|\d+(?:[.-]\d+)+", re.ASCII)  # an id that is more than a number
_OF_SUMMARIES = ("summary", "overview", "progress", "legend", "サマリ", "概要", "進捗", "まとめ", "凡例")
_READ = "rows that repeat no other task are tasks too ({}); if they only sum up, put the table under a heading Summary"
_NOT_READ = "these rows are not read as tasks ({}); if they are, give each a box, or a Status outside any summary"


def further_tasks(outline: Outline, rows: Sequence[Row], tasks: Sequence[Item]) -> list[Item]:
    """Give the rows that are tasks beside these. Each other open row repeats one of them, or gets a warning."""
    if not rows:
        return []
    read = {item for task in tasks for item in (task, task.row)}
    in_tasks = {line.number for task in tasks for line in (*task.details, *task.below)}
    texts = [*(task.title for task in tasks), *(section.title for section in outline.sections)]
    names = {name for text in texts for name in _names_in(text)} | {task.own_id.lower() for task in tasks}
    found: list[Item] = []
    free = (row for row in rows if row not in read and row.line.number not in in_tasks)
    for section, table in groupby(free, lambda row: row.section):
        unnamed = [row for row in table if not _is_named(row, names)]
        open_rows = [row for row in unnamed if row.state in ("pending", None)]
        are_tasks = all(row.status for row in unnamed) and not any(w in section.title.lower() for w in _OF_SUMMARIES)
        if are_tasks:
            found += unnamed
        if open_rows:
            titles = listed([row.title for row in open_rows], 5)
            outline.warn(open_rows[0].line, (_READ if are_tasks else _NOT_READ).format(titles))
    return found


def _is_named(row: Row, names: set[str]) -> bool:
    has_code = bool(row.own_id) and not row.own_id.isdecimal()
    return letters_of(row.title) in names or (has_code and row.own_id.lower() in names)


def _names_in(text: str) -> list[str]:
    """Give what a row may repeat of a title or a heading: all of it, what follows its label, or an id in it."""
    after_label = text.replace("：", ":").partition(":")[2] or text.partition(" ")[2]
    return [letters_of(text), letters_of(after_label), *(code.lower() for code in _CODE.findall(text))]
