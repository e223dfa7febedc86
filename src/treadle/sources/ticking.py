"""Ticking a large file once for each of its tasks, without parsing it each time.

The version that is ticked next is nearly always one that was made here, so each is remembered as the parse that it
came from and the edits made since.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from threading import Lock
from typing import NamedTuple

from treadle.sources.base import Ids
from treadle.sources.edits import Edit, edited
from treadle.sources.nesting import Node, leaves_of, to_tick

_VERSIONS_KEPT = 8  # attempts that run side by side each make one from the same tip

Ticks = Callable[[Node], Iterable[Edit]]  # the edits that mark one item done


class _Version(NamedTuple):
    parsed: str
    leaves: dict[str, Node]
    ticks: Ticks
    made: dict[Node, list[Edit]]


_versions: dict[tuple[str, str, Hashable], _Version] = {}  # the one used last comes last
_lock = Lock()


def ticked(
    text: str,
    file: str,
    ids: Collection[str],
    parse: Callable[[str, str], tuple[Sequence[Node], Ticks]],
    setting: Hashable = None,
) -> str:
    """`setting` is whatever else than the text and the file's name decides what `parse` gives."""
    setting = parse.__module__, setting
    if not (version := _versions.get((text, file, setting))):
        nodes, ticks = parse(text, file)
        version = _Version(text, leaves_of(nodes, Ids(file)), ticks, {})
    with _lock:
        due = to_tick(version.leaves, ids, lambda node: "done" if node in version.made else node.state())
        made = version.made | {node: list(version.ticks(node)) for node in due}
        result = edited(version.parsed, (edit for edits in made.values() for edit in edits))
        for content, kept in ((text, version), (result, version._replace(made=made))):
            _versions.pop((content, file, setting), None)
            _versions[content, file, setting] = kept
        while len(_versions) > _VERSIONS_KEPT:
            del _versions[next(iter(_versions))]
    return result
