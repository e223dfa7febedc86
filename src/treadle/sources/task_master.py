"""Task Master's tasks.json: `{TAG: {"tasks": [...]}}`, or the same with no tag. Tasks have `subtasks`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from treadle.errors import TreadleError
from treadle.sources import json_text
from treadle.sources.json_tasks import as_fields, described, key_in, plain_node, value_in
from treadle.sources.json_text import Place, Places
from treadle.sources.nesting import Node
from treadle.sources.records import plain
from treadle.text import listed, read_text

_DEFAULT_TAG = "master"
_TEXT = {"body": "", "description": "", "details": "", "teststrategy": "Test strategy"}


def _current_tag(path: Path) -> str:
    name = f"{path.parent.name}/{path.name}"
    state = json_text.load(read_text(path, name), name) if path.exists() else {}
    return str(state.get("currentTag") or "") if isinstance(state, dict) else ""


def recognises(tasks: list[Any]) -> bool:
    return any(isinstance(task, dict) and key_in(task, "subtasks", "teststrategy") for task in tasks)


def place_of_list(value: dict[str, Any], state: Path, file: str) -> Place:
    """Find the current tag's list, which is nowhere if the file has no tags."""
    tags = {tag: key for tag, under in value.items() if isinstance(under, dict) and (key := key_in(under, "tasks"))}
    if not tags:
        return ()
    tag = _current_tag(state) or (next(iter(tags)) if len(tags) == 1 else _DEFAULT_TAG)
    if tag not in tags:
        fix = f"set `currentTag` in .taskmaster/state.json to one of {listed(list(tags))}"
        raise TreadleError(f"there are no tasks under the tag `{tag}`", fix, file=file, line=1)
    return tag, tags[tag]


def nodes_of(tasks: list[Any], file: str, place: Place, places: Places, parent: Node | None = None) -> Iterator[Node]:
    """Give the tasks and their subtasks. A subtask's id is its parent's and its own number, as in `4.2`."""
    prefix = f"{parent.record.name()}." if parent else ""
    siblings = {_dotted(prefix, value_in(task, "id")) for task in tasks if isinstance(task, dict)}
    for number, task in enumerate(tasks):
        at = (*place, number)
        line = places.line(at)
        fields = dict(as_fields(task, file, line))
        key = key_in(fields, "subtasks")
        subtasks = (fields.pop(key) if key else None) or []
        if not isinstance(subtasks, list):
            raise TreadleError("`subtasks` is not a list", "write it as [...]", file=file, line=line)
        fields["body"] = described(fields, _TEXT)
        if parent:
            fields[key_in(fields, "id") or "id"] = _dotted(prefix, value_in(fields, "id") or number + 1)
        node = plain_node(fields, file, line, at)
        node.put_under(parent)
        node.depends = [_depended_on(name, prefix, siblings, node) for name in node.depends]
        yield node
        if key:
            yield from nodes_of(subtasks, file, (*at, key), places, node)


def _dotted(prefix: str, own: Any) -> str:
    return prefix + plain(own).removeprefix(prefix)


def _depended_on(name: str, prefix: str, siblings: set[str], node: Node) -> str:
    """Give the ids that a task depends on.

    A bare number names a sibling if there is one, and else a task at the top.
    """
    sibling = prefix + name
    return sibling if sibling in siblings and sibling != node.record.name() else name
