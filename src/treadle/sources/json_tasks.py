"""One task as a JSON value, in any file that holds such values."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.task import Condition, Task
from treadle.sources import json_text
from treadle.sources.edits import Amendment, Edit, Span, edited
from treadle.sources.labels import key_of
from treadle.sources.nesting import Node
from treadle.sources.records import BODIES, DEPENDENCIES, FLAGS, LISTS, TITLES, Record, canonical, done_like, folded
from treadle.text import slug


def as_fields(value: Any, file: str, line: int) -> dict[str, Any]:
    if isinstance(value, str):
        return {"title": value}
    if not isinstance(value, dict):
        fix = 'write each task as {"title": "Fix the login page"}'
        raise TreadleError(f"{value!r:.80} is not a task", fix, file=file, line=line)
    return value


def plain_node(value: Any, file: str, line: int, at: Any, conditions: Sequence[Condition] = ()) -> Node:
    fields = as_fields(value, file, line)
    for key, text in list(fields.items()):
        if text and key_of(key) == "check" and canonical(key) != "check":
            fields, found = _with_criteria(fields, text, file, line)
            conditions = [*conditions, *found]
    record = Record(fields, file, line, conditions)
    return Node(record, at, depends=record.dependencies())


def _with_criteria(
    fields: dict[str, Any], criteria: Any, file: str, line: int
) -> tuple[dict[str, Any], list[Condition]]:
    """Read a field such as `acceptanceCriteria` as the section of that name is read."""
    from treadle.sources.contract import contract_in

    text = "\n".join(f"- {item}" for item in criteria) if isinstance(criteria, list) else str(criteria)
    contract = contract_in(f"# Acceptance criteria\n{text}", f"{file}:{line}: criteria")
    given = {canonical(key): value for key, value in fields.items()}
    for key, values in contract.fields().items():
        if key in LISTS:
            own = given.get(key) or []
            given[key] = [*(own if isinstance(own, list) else [own]), *values]
    return given, [replace(condition, line=line) for condition in contract.conditions]


def key_in(fields: Mapping[str, Any], *names: str) -> str | None:
    """Give the key that is one of these, in whatever case it was written."""
    return next((key for name in names for key in fields if folded(key) == name), None)


def value_in(fields: Mapping[str, Any], *names: str) -> Any:
    return fields[key] if (key := key_in(fields, *names)) else None


def described(fields: Mapping[str, Any], sections: Mapping[str, str]) -> str:
    """Give a body made of the fields that another tool keeps a task's text in. `sections` gives each one's label."""
    plain = {folded(key): value for key, value in fields.items()}
    parts = []
    for key, label in sections.items():
        value = plain.get(key) or ""
        if text := "\n".join(f"- {item}" for item in value) if isinstance(value, list) else str(value).strip():
            parts.append(f"{label}:\n{text}" if label else text)
    return "\n\n".join(parts)


def ticks(text: str, start: int, flag: str | None = None) -> Iterator[Edit]:
    """Give the edit that marks the task at `start` done, with `flag` if the format has one.

    A bare title has no status.
    """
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


def written_like(values: Sequence[Any], task: Task) -> dict[str, Any]:
    """Give a new task's fields, under the keys that those before it use."""
    others = [value for value in values if isinstance(value, dict)]
    keys = {folded(canonical(key)): key for other in others for key in other}

    def key_for(*names: str) -> str:
        return next((keys.pop(name) for name in names if name in keys), names[0])

    def highest(key: str) -> tuple[int, Any, re.Match[str]] | None:
        found = ((other.get(key), re.fullmatch(r"(\D*)(\d{1,9})", str(other.get(key)))) for other in others)
        return max(((int(m[2]), value, m) for value, m in found if m), key=lambda one: one[0], default=None)

    fields: dict[str, Any] = {}
    for name in (name for name in ("id", "priority") if name in keys):
        if last := highest(keys[name]):
            number, value, written = last
            counted_on = written[1] + str(number + 1).zfill(len(written[2]))
            fields[keys[name]] = number + 1 if isinstance(value, int) else counted_on
        elif name == "id":
            fields[keys[name]] = slug(task.title)
    has_numbers = isinstance(fields.get(keys.get("id", "")), int)
    after = [int(name) if has_numbers and name.isdecimal() else name for name in task.after]
    fields[key_for(*TITLES)] = task.title
    given = ((("body", *BODIES), task.body), (("scope",), task.scope), (("check",), task.check))
    fields |= {key_for(*names): value for names, value in given if value}
    if after or not keys.keys().isdisjoint(DEPENDENCIES):
        fields[key_for("after", *DEPENDENCIES)] = after
    blank = {"status": "pending", **dict.fromkeys(FLAGS, False), "subtasks": [], "acceptancecriteria": []}
    return fields | {keys[name]: value for name, value in blank.items() if name in keys}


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
