"""A .json file of tasks. Its shape says whether it is Ralph's, Task Master's or a plain list."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from treadle.errors import TreadleError
from treadle.model.task import Task
from treadle.sources import json_tasks, json_text, ralph, task_master
from treadle.sources.base import MAX_TASKS, Ids, Reading, too_many
from treadle.sources.edits import Amendment, edited
from treadle.sources.json_text import Place, Places
from treadle.sources.located import stamp_of
from treadle.sources.nesting import Node, can_be_ordered, leaves_of, reading_of
from treadle.sources.ticking import Ticks, ticked

_SHAPE = 'write a list such as [{"title": "Fix the login page"}], or {"tasks": [...]}'


class _Listing(NamedTuple):
    nodes: list[Node]
    places: Places
    is_ralph: bool
    tag: str = ""


class JsonFile:
    def __init__(self, state: Path) -> None:
        """Prepare to read. `state` is where Task Master would keep its current tag."""
        self._state = state

    def read(self, text: str, file: str) -> Reading:
        listing = self._listing(text, file)
        reading = reading_of(listing.nodes, file)
        return reading._replace(tag=listing.tag, ordered=listing.is_ralph and can_be_ordered(reading.entries))

    def tick(self, text: str, file: str, ids: Collection[str]) -> str:
        return ticked(text, file, ids, self._tickable, stamp_of(self._state))

    def amend(self, text: str, file: str, task: str, amendment: Amendment) -> str:
        nodes, places, *_ = self._listing(text, file)
        return json_tasks.amended(text, places.span(leaves_of(nodes, Ids(file))[task].at), amendment)

    def append(self, text: str, file: str, task: Task) -> str:
        text = text if text.strip() else "[]\n"
        place, values = self._list_in(text, file)
        fields = json_tasks.written_like(values, task)
        return edited(text, [json_text.added_item(text, Places(text).span(place).start, fields)])

    def _tickable(self, text: str, file: str) -> tuple[list[Node], Ticks]:
        nodes, places, is_ralph, _ = self._listing(text, file)
        return nodes, lambda node: json_tasks.ticks(text, places.span(node.at).start, "passes" if is_ralph else None)

    def _list_in(self, text: str, file: str) -> tuple[Place, list[Any]]:
        value = json_text.load(text, file)
        place = self._place_of_list(value, file) if isinstance(value, dict) else ()
        for key in place:
            value = value[key]
        if not isinstance(value, list):
            raise TreadleError("there is no list of tasks in this file", _SHAPE, file=file, line=1)
        if len(value) > MAX_TASKS:
            raise too_many(file)
        return place, value

    def _listing(self, text: str, file: str) -> _Listing:
        (place, value), places = self._list_in(text, file), Places(text)
        is_ralph = len(place) == 1 and ralph.recognises(str(place[0]))
        if not is_ralph and (len(place) == 2 or task_master.recognises(value)):
            tag = str(place[0]) if len(place) == 2 else ""
            return _Listing(list(task_master.nodes_of(value, file, place, places)), places, is_ralph, tag)
        node = ralph.node if is_ralph else json_tasks.plain_node
        nodes = [node(task, file, places.line((*place, n)), (*place, n)) for n, task in enumerate(value)]
        return _Listing(nodes, places, is_ralph)

    def _place_of_list(self, value: dict[str, Any], file: str) -> Place:
        key = json_tasks.key_in(value, *ralph.LISTS, "tasks", "features")
        if key and isinstance(value[key], list):
            return (key,)
        return task_master.place_of_list(value, self._state, file)
