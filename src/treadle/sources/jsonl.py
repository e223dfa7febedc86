"""JSON Lines: one task on each line. An export of beads is one of these."""

import json
import re
from collections.abc import Collection
from typing import Any

from treadle.errors import TreadleError
from treadle.model.task import Task
from treadle.sources import beads, json_tasks, json_text
from treadle.sources.base import MAX_TASKS, Ids, Reading, ReadOnly, too_many
from treadle.sources.edits import Amendment, Span, with_lines
from treadle.sources.nesting import Node, leaves_of, reading_of
from treadle.sources.ticking import Ticks, ticked

_LINE = re.compile(r"[ \t]*([^\r\n]*)(?:\r\n|\r|\n|\Z)")

_Rows = dict[int, tuple[Any, Span]]  # by line


def read(text: str, file: str) -> Reading:
    rows = _rows(text, file)
    if _is_beads(rows, file):
        return beads.read({line: value for line, (value, _) in rows.items()}, file)
    if not rows:
        raise TreadleError(
            "this file is empty", 'write lines such as {"title": "Fix the login page"}', file=file, line=1
        )
    return reading_of(_nodes(rows, file), file)


def tick(text: str, file: str, ids: Collection[str]) -> str:
    return text if beads.is_export(file) else ticked(text, file, ids, _tickable)


def amend(text: str, file: str, task: str, amendment: Amendment) -> str:
    rows = _rows(text, file)
    if _is_beads(rows, file):
        fix = "put lines such as - check: `make test` in the issue's description, with `bd update`"
        raise TreadleError("this file is an export of beads, which would overwrite any change", fix, file=file)
    return json_tasks.amended(text, leaves_of(_nodes(rows, file), Ids(file))[task].at, amendment)


def append(text: str, file: str, task: Task) -> str:
    rows = _rows(text, file)
    if _is_beads(rows, file):
        raise ReadOnly("this file is an export of beads, which would overwrite any change", file=file)
    fields = json_tasks.written_like([value for value, _ in rows.values()], task)
    return with_lines(text, [json.dumps(fields, ensure_ascii=False)])


def _tickable(text: str, file: str) -> tuple[list[Node], Ticks]:
    rows = _rows(text, file)
    return [] if _is_beads(rows, file) else _nodes(rows, file), lambda node: json_tasks.ticks(text, node.at.start)


def _rows(text: str, file: str) -> _Rows:
    if text.lstrip().startswith("["):
        fix = "name the file .json, or write one task on each line"
        raise TreadleError("this is a JSON list, not JSON Lines", fix, file=file, line=1)
    if text.count("\n") > MAX_TASKS and len(re.findall(r"(?m)^[ \t]*\S", text)) > MAX_TASKS:
        raise too_many(file)
    return {
        line: (
            json_text.load(found[1].rstrip(), file, line),
            Span(found.start(1), found.start(1) + len(found[1].rstrip())),
        )
        for line, found in enumerate(_LINE.finditer(text), 1)
        if found[1].strip()
    }


def _is_beads(rows: _Rows, file: str) -> bool:
    return beads.is_export(file) or any(beads.recognises(value) for value, _ in rows.values())


def _nodes(rows: _Rows, file: str) -> list[Node]:
    return [json_tasks.plain_node(value, file, line, span) for line, (value, span) in rows.items()]
