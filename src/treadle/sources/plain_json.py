"""Plain JSON: a list of tasks, or `{"tasks": [...]}`."""

import json
from collections.abc import Collection

from treadle.errors import TreadleError
from treadle.model.task import Entry
from treadle.sources import json_text
from treadle.sources.base import MAX_TASKS, Ids, Reading, too_many
from treadle.sources.edits import Amendment, Span, edited
from treadle.sources.records import Record, canonical

_SHAPE = 'write a list such as [{"title": "Fix the login page"}], or {"tasks": [...]}'


def read(text: str, file: str) -> Reading:
    ids = Ids(file)
    return Reading([entry for entry, _ in _entries(text, file, ids)], ids.warnings)


def tick(text: str, file: str, ids: Collection[str]) -> str:
    edits = []
    for entry, span in _entries(text, file, Ids(file)):
        if entry.task.id in ids and entry.state != "done" and text[span.start] == "{":
            members = {canonical(key): value for key, value in json_text.members(text, span.start).items()}
            status = members.get("status")
            edits.append((status, '"done"') if status else json_text.added_member(text, span.start, "status", "done"))
    return edited(text, edits)


def amend(text: str, file: str, task: str, amendment: Amendment) -> str:
    span = next(span for entry, span in _entries(text, file, Ids(file)) if entry.task.id == task)
    if text[span.start] != "{":
        text = edited(text, [(span, f'{{"title": {text[slice(*span)]}}}')])
    members = {canonical(key): value for key, value in json_text.members(text, span.start).items()}
    edits = []
    for key, values in amendment.items():
        if key in members:
            edits.append((members[key], json.dumps(values, ensure_ascii=False)))
        elif values:
            edits.append(json_text.added_member(text, span.start, key, values))
    return edited(text, edits)


def _entries(text: str, file: str, ids: Ids) -> list[tuple[Entry, Span]]:
    records, start = json_text.load(text, file), json_text.root(text)
    if isinstance(records, dict) and (key := next((k for k in records if k.strip().lower() == "tasks"), None)):
        records, start = records[key], json_text.members(text, start)[key].start
    if not isinstance(records, list):
        raise TreadleError("there is no list of tasks in this file", _SHAPE, file=file, line=1)
    if len(records) > MAX_TASKS:
        raise too_many(file)
    entries, line, position = [], 1, 0
    for record, span in zip(records, json_text.items(text, start), strict=True):
        line, position = line + text.count("\n", position, span.start), span.start
        if not isinstance(record, dict | str):
            raise TreadleError(f"{record!r:.80} is not a task", _SHAPE, file=file, line=line)
        entries.append((Record(record if isinstance(record, dict) else {"title": record}, file, line).entry(ids), span))
    return entries
