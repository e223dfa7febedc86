"""Ticking a large file once for each of its tasks, without parsing it each time.

The version that is ticked next is nearly always one that was made here, so each is remembered as the parse that it
came from, the items ticked since, and how far those ticks have moved the text behind them.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from threading import Lock
from typing import NamedTuple

from treadle.sources.base import Ids
from treadle.sources.edits import Edit, Span, edited
from treadle.sources.nesting import Node, leaves_of, to_tick

_VERSIONS_KEPT = 8  # attempts that run side by side each make one from the same tip

Ticks = Callable[[Node], Iterable[Edit]]  # the edits that mark one item done


class _Version(NamedTuple):
    leaves: dict[str, Node]
    ticks: Ticks
    done: frozenset[Node] = frozenset()
    growths: tuple[tuple[Span, int], ...] = ()  # of the edits that changed the length, as placed in the parse

    def moved(self, span: Span) -> Span:
        shift = sum(growth for at, growth in self.growths if at <= span)
        return Span(span.start + shift, span.end + shift)

    def after(self, due: Iterable[Node], edits: Iterable[Edit]) -> "_Version":
        growths = ((span, growth) for span, new in edits if (growth := len(new) - (span.end - span.start)))
        return self._replace(done=self.done.union(due), growths=(*self.growths, *growths))


_versions: dict[tuple[str, str, Hashable], _Version] = {}  # the one used last comes last
_lock = Lock()


def ticked(
    text: str,
    file: str,
    ids: Collection[str],
    parse: Callable[[str, str], tuple[Sequence[Node], Ticks]],
    setting: Hashable = None,
) -> str:
    """Tick these tasks. `setting` is whatever else than the text and the file's name decides what `parse` gives."""
    setting = parse.__module__, setting
    if not (version := _versions.get((text, file, setting))):
        nodes, ticks = parse(text, file)
        version = _Version(leaves_of(nodes, Ids(file)), ticks)
    with _lock:
        due = list(to_tick(version.leaves, ids, lambda node: "done" if node in version.done else node.state()))
        edits = [edit for node in due for edit in version.ticks(node)]
        result = edited(text, ((version.moved(span), new) for span, new in edits))
        for content, kept in ((text, version), (result, version.after(due, edits))):
            _versions.pop((content, file, setting), None)
            _versions[content, file, setting] = kept
        while len(_versions) > _VERSIONS_KEPT:
            del _versions[next(iter(_versions))]
    return result
