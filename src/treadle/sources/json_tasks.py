"""One task as a JSON value, in any file that holds such values."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from treadle.errors import TreadleError
from treadle.sources import json_text
from treadle.sources.edits import Amendment, Edit, Span, edited
from treadle.sources.nesting import Node
from treadle.sources.records import FLAGS, Record, canonical, done_like, folded


def as_fields(value: Any, file: str, line: int) -> dict[str, Any]:
    if isinstance(value, str):
        return {"title": value}
    if not isinstance(value, dict):
        fix = 'write each task as {"title": "Fix the login page"}'
        raise TreadleError(f"{value!r:.80} is not a task", fix, file=file, line=line)
    return value


def plain_node(value: Any, file: str, line: int, at: Any) -> Node:
    record = Record(as_fields(value, file, line), file, line)
    return Node(record, at, depends=record.dependencies())


def key_in(fields: Mapping[str, Any], *names: str) -> str | None:
    """The key that is one of these, in whatever case it was written."""
    return next((key for name in names for key in fields if folded(key) == name), None)


def value_in(fields: Mapping[str, Any], *names: str) -> Any:
    return fields[key] if (key := key_in(fields, *names)) else None


def described(fields: Mapping[str, Any], sections: Mapping[str, str]) -> str:
    """A body made of the fields that another tool keeps a task's text in. `sections` gives each one's label."""
    plain = {folded(key): value for key, value in fields.items()}
    parts = []
    for key, label in sections.items():
        value = plain.get(key) or ""
        if text := "\n".join(f"- {item}" for item in value) if isinstance(value, list) else str(value).strip():
            parts.append(f"{label}:\n{text}" if label else text)
    return "\n\n".join(parts)


def ticks(text: str, start: int, flag: str | None = None) -> Iterator[Edit]:
    """The edit that marks the task at `start` done, with `flag` if the format has one. A bare title has no status."""
    if text[start] != "{":
        return
    members = {folded(canonical(key)): span for key, span in json_text.members(text, start).items()}
    key = flag or next((key for key in ("status", *FLAGS) if key in members), "status")
    if key not in members:
        yield json_text.added_member(text, start, key, True if flag else "done")
    elif key == "status":
        yield members[key], f'"{done_like(json.loads(text[slice(*members[key])]) or "")}"'
    else:
        yield members[key], "true"


def amended(text: str, span: Span, amendment: Amendment) -> str:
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
