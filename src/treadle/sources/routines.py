"""Boxes that are the steps of a test-first routine. The test that is to fail would make no commit of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence

from treadle.model.red_first import is_red_first
from treadle.sources.extent import label_of
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.records import KEYS

_MOST_STEPS = 12
_NUMBERED_TASK = re.compile(r"\W*T\d{3}")
_HAS_ID = re.compile(r"\W*(?:\d+\.\d|[A-Z]{1,5}-?\d{3})")


def routine_sections(outline: Outline, criteria: set[Item]) -> list[Section]:
    """Find the innermost sections whose boxes are the steps of one piece of work."""
    boxes: dict[Section, list[Item]] = defaultdict(list)
    for item in (item for item in outline.items if item not in criteria):
        boxes[item.section].append(item)
    above = {outer for section in boxes for outer in section.chain[:-1]}
    flat = {s: own for s, own in boxes.items() if s.level > 1 and s not in above and not any(box.parent for box in own)}
    return [section for section, own in flat.items() if _is_a_routine(own)]


def with_steps_folded(items: list[Item]) -> list[Item]:
    """Make the boxes of each routine the steps of the box above them, and give the items that are left."""
    below: dict[Item, list[Item]] = defaultdict(list)
    for item in items:
        if item.parent and item.parent.mark and item.mark:
            below[item.parent].append(item)
    flat = {parent: own for parent, own in below.items() if below.keys().isdisjoint(own)}
    steps: set[Item] = set()
    for parent in (parent for parent, own in flat.items() if _is_a_routine(own)):
        steps.update(flat[parent])
        for box in flat[parent]:
            make_step(box, parent)
    return [item for item in items if item not in steps] if steps else items


def stands_alone(box: Item) -> bool:
    """Tell whether a box was written as a task: it has an id, or fields of its own."""
    labels = filter(None, map(label_of, box.details))
    return bool(_NUMBERED_TASK.match(box.title)) or any(one.name in KEYS and not one.level for one in labels)


def make_step(box: Item, owner: Item) -> None:
    owner.steps = [*owner.steps, box, *box.steps]
    owner.details = sorted([*owner.details, box.line, *box.details], key=lambda line: line.number)
    owner.below = [*owner.below, *box.below]


def _is_a_routine(boxes: Sequence[Item]) -> bool:
    titles = [box.title for box in boxes]
    if not (1 < len(boxes) <= _MOST_STEPS and is_red_first(titles)):
        return False
    return not any(map(_HAS_ID.match, titles)) and not any(map(stands_alone, boxes))
