"""What sets Spec Kit's tasks.md apart from other checklists: `T012 [P] [US1] text (depends on T001, T004)`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from treadle.sources.nesting import Node
from treadle.sources.outline import Item

_ID = re.compile(r"T\d{3,}[a-z]?")
_PARALLEL = re.compile(r"^((?:\[[^\]]{1,20}\]\s*){0,5}?)\[P\]\s*(?=\S)")
_TITLE = re.compile(rf"^\W*{_ID.pattern}\]?[*.:]*\s+")
_RANGE = re.compile(rf"({_ID.pattern})(?:\s*(?:[-–~〜～]|\.\.|to|through)\s*({_ID.pattern}))?")
_DEPENDS = re.compile(
    r"(?i:depends? on|dependent on|depends:|dependenc(?:y|ies):|依存[:：])([^)）;]*)|[(（]([^()（）]*)に依存"
)


def recognises(own_ids: Sequence[str], file: str) -> bool:
    """Tell whether the list is this tool's.

    `own_ids` are those of the items that are not indented; an item without one has the empty text.
    """
    count = sum(bool(_ID.fullmatch(own_id)) for own_id in own_ids)
    return count * 2 > len(own_ids) or (count > 0 and "specs/" in file)


def without_marks(title: str) -> str:
    return _PARALLEL.sub(r"\1", title)


def is_about_the_plan(item: Item) -> bool:
    """Tell whether it is one of the boxes at the template's end that review the list itself."""
    return any("validation checklist" in above.title.lower() for above in item.section.chain)


def arrange(nodes: Sequence[Node]) -> list[str]:
    """Say which tasks run side by side and which wait. Returns warnings."""
    names = [node.record.name() for node in nodes]
    position = {name: number for number, name in reversed(list(enumerate(names)))}
    in_order = sorted(filter(_ID.fullmatch, position), key=_sort_key)
    warnings: list[str] = []
    before: Node | None = None
    for number, node in enumerate(nodes):
        wanted = _named_in(node.at.title, in_order)
        node.depends = [*node.depends, *(name for name in wanted if position.get(name, -1) <= number)]
        warnings += (
            f"{node.record.file}:{node.record.line}: `{names[number]}` depends on `{name}`, which is written after it;"
            " they are done as written"
            for name in wanted
            if position.get(name, -1) > number
        )
        if not node.children:
            # Two runs of [P] that meet at a heading are not one run, so the second starts with one task alone.
            meets = before is not None and before.beside and before.at.section is not node.at.section
            node.beside = bool(_PARALLEL.match(_TITLE.sub("", node.at.title, count=1))) and not meets
            before = node
    return warnings


def _named_in(title: str, in_order: list[str]) -> list[str]:
    names: list[str] = []
    for clause in _DEPENDS.finditer(title):
        for first, last in _RANGE.findall(clause[1] or clause[2] or ""):
            start = bisect_left(in_order, _sort_key(first), key=_sort_key)
            names += in_order[start : bisect_right(in_order, _sort_key(last), key=_sort_key)] if last else [first]
    return names


def _sort_key(name: str) -> tuple[int, str]:
    return sum(map(str.isdecimal, name)), name
