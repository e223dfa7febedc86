"""Which of a checklist's boxes its author meant as tasks, and which as steps or criteria of something larger."""

import re
from bisect import bisect_left, insort
from collections.abc import Sequence
from typing import NamedTuple

from treadle.sources.extent import Label, is_step, label_of
from treadle.sources.labels import DEPENDS, key_of, undecorated
from treadle.sources.lines import Line
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.routines import make_step, routine_sections, stands_alone, with_steps_folded
from treadle.sources.rows import Row, rows_in
from treadle.sources.side_tables import further_tasks
from treadle.sources.stages import entries_in, is_of_tasks, stages_in

_TASK = re.compile(
    r"\W*(?:\[\w+\]\s*)?(?:(?i:task|タスク)[ \u3000-]?#?(?P<number>\d+(?:[.-]\d+)*[a-zA-Z]?)"
    r"|(?P<code>T-?\d+(?:\.\d+)*))"
    r"(?![a-zA-Z\d]|\s*[-–〜~]\s*\d)[\s*\]】:：.．)）\-–—]*(?P<title>.*)"
)
_REVIEWS = (
    *("test checklist", "testing checklist", "quality checklist", "qa checklist", "verification checklist"),
    *("品質チェックリスト", "テストチェックリスト", "動作確認チェックリスト"),
)
_SHORT = 20  # lines


class Units(NamedTuple):
    items: list[Item]
    criteria: list[Item]  # boxes that are conditions for several tasks together
    is_plan: bool = False  # its tasks are numbered sections


def units_of(outline: Outline) -> Units:
    if outline.has_heading_boxes:
        return Units(outline.items, [])
    numbered = {section: found for section in outline.sections if (found := _TASK.fullmatch(section.title))}
    criteria, rows = _criteria(outline), rows_in(outline)
    if not numbered and criteria.issuperset(outline.items) and (units := _without_boxes(outline, rows, criteria)):
        return units
    units = _with_boxes(outline, numbered, criteria)
    units = _with_their_rows(outline, units, rows) if rows and numbered else units
    if further := further_tasks(outline, rows, units.items):
        _take_from_prose(outline, further)
        units = units._replace(items=sorted([*units.items, *further], key=lambda item: item.line.number))
    return units._replace(items=with_steps_folded(units.items))


def _without_boxes(outline: Outline, rows: list[Row], criteria: set[Item]) -> Units | None:
    """Find the tasks of a file whose boxes, if it has any, are all criteria."""
    stages = stages_in(outline)
    if listed := list[Item](rows) or ([] if stages else entries_in(outline)):
        _take_from_prose(outline, listed)
        units = Units(listed, [])
        for box in outline.items:
            _give_to_parent(box, criteria, units)
        return units
    if outline.items and not stages:
        return None
    homes = _with_criteria(outline, {*stages, *(_home_of(box.section) for box in outline.items)})
    tasks = {section: _as_item(section, *stages.get(section, ("", "")), outline, {}) for section in homes}
    units = Units(list(tasks.values()), [], bool(stages))
    for box in outline.items:
        if owner := _owner(box.section, tasks):
            owner.steps = [*owner.steps, box]
        else:
            _give_to_parent(box, criteria, units)
    return units


def _with_boxes(outline: Outline, numbered: dict[Section, re.Match[str]], criteria: set[Item]) -> Units:
    routines = routine_sections(outline, criteria)
    if not (numbered or criteria or routines):
        return Units(outline.items, [])
    inside: dict[Section, list[Item]] = {section: [] for section in outline.sections}
    for item in outline.items:
        for section in item.section.chain:
            inside[section].append(item)
    groups = {section for section, found in numbered.items() if _only_groups(section, found, inside[section], outline)}
    wholes = {section for section in numbered if not any(map(stands_alone, inside[section]))} - groups
    wholes |= {section for section in routines if numbered.keys().isdisjoint(section.chain)}
    wholes |= _with_only_criteria(inside, criteria, wholes)
    if numbered:  # what such a plan lists as its milestones is reached through its tasks
        milestones = [item for item in outline.items if any(map(_is_milestones, item.section.chain))]
        criteria |= set(milestones)
        if loose := next((box for box in milestones if numbered.keys().isdisjoint(box.section.chain)), None):
            outline.warn(loose.line, "in a plan of numbered tasks, the boxes under Milestones are no tasks")
    if not wholes.isdisjoint(numbered):
        criteria |= _for_review(outline, inside, wholes)
    if not wholes and len(criteria) == len(outline.items):
        return Units(outline.items, [])
    tasks: dict[Section, Item] = {}
    for section in (section for section in outline.sections if section in wholes):
        found = numbered.get(section)
        named = (_id_in(found), found["title"].strip("* ")) if found else ("", "")
        tasks[section] = _as_item(section, *named, outline, tasks)
    by_id = {task.own_id: task for task in tasks.values() if task.own_id}
    units = Units(list(tasks.values()), [], bool(groups) or not wholes.isdisjoint(numbered))
    for item in outline.items:
        if owner := _owner(item.section, tasks):
            owner.steps = [*owner.steps, item]
        elif item in criteria:
            _give_to_parent(item, criteria, units)
        elif (found := _TASK.fullmatch(item.title)) and (task := by_id.get(_id_in(found))) and not item.parent:
            task.mark, task.steps = item.mark, [*task.steps, item]  # a list of the plan's tasks, to be ticked off
        elif item.parent and (task := next((t for t in by_id.values() if item.parent in t.steps), None)):
            task.steps = [*task.steps, item]
        else:
            units.items.append(item)
    units.items.sort(key=lambda item: item.line.number)
    return units


def is_criteria_section(section: Section) -> bool:
    """Tell whether it holds conditions for the tasks beside it."""
    # A file's title may list its contents in brackets.
    return key_of(undecorated(section.title) if section.level == 1 else section.title) not in ("", DEPENDS)


def lines_in(section: Section, outline: Outline) -> list[Line]:
    """Give the lines of a section, with its heading."""
    first = section.line.number if section.line else 0
    start, end = (bisect_left(outline.lines, n, key=lambda line: line.number) for n in (first, section.end))
    return outline.lines[start:end]


def _criteria(outline: Outline) -> set[Item]:
    sections = {section for section in outline.sections if any(map(is_criteria_section, section.chain))}
    found: set[Item] = set()
    for item in outline.items:
        if item.section in sections or item.parent in found or (item.lead and _is_labelled(item, item.lead)):
            found.add(item)
    return found


def _with_criteria(outline: Outline, others: set[Section]) -> list[Section]:
    """Find the innermost headings that have criteria, or are among the others."""
    first = next((section.line for section in outline.sections if section.line), None)
    if not first or 2 * first.number > len(outline.lines) > _SHORT:
        return []  # in text that was pasted from a terminal, `#` begins a comment
    homes = others | {
        _home_of(section)
        for section in outline.sections
        if key_of(section.title) == "check" or any(map(_is_criteria, map(label_of, section.prose)))
    }
    above = {section for home in homes for section in home.chain[:-1]}
    homes -= above | {home for home in homes - others if is_of_tasks(home)}
    tasks = [section for section in outline.sections if section.line and section in homes]
    parents = set() if others else {task.parent for task in tasks}
    for section in outline.sections[outline.sections.index(tasks[0]) :] if tasks else ():
        if section.line and section.parent in parents and section not in homes and section not in above:
            outline.warn(section.line, "this heading has no criteria, so it is no task; if it is one, give it some")
    return tasks


def _home_of(section: Section) -> Section:
    """Find the section that the conditions in this one are about."""
    return next(home for home in reversed(section.chain) if not any(map(is_criteria_section, home.chain)))


def _is_criteria(label: Label | None) -> bool:
    return bool(label and label.is_worded and label.key == "check")


def _take_from_prose(outline: Outline, tasks: Sequence[Item]) -> None:
    """Take these tasks' lines out of their sections' prose, so that no prompt quotes all the others."""
    taken = {line.number for task in tasks for line in (task.line, *task.details)}
    for section in dict.fromkeys(task.section for task in tasks):
        section.prose = [line for line in section.prose if line.number not in taken]


def _with_their_rows(outline: Outline, units: Units, rows: list[Row]) -> Units:
    """Give a plan's sections their states and conditions from a table that lists them. It may have further tasks."""
    sections = {task.own_id.removeprefix("task-"): task for task in units.items if task.own_id}
    if 2 * sum(row.own_id in sections for row in rows) <= len(rows):
        return units
    _take_from_prose(outline, rows)
    for row in (row for row in rows if row.own_id in sections):
        sections[row.own_id].row, sections[row.own_id].below = row, row.details
    return units._replace(items=[*units.items, *(row for row in rows if row.own_id and row.own_id not in sections)])


def _is_milestones(section: Section) -> bool:
    return undecorated(section.title) in ("milestones", "マイルストーン")


def _for_review(outline: Outline, inside: dict[Section, list[Item]], wholes: set[Section]) -> set[Item]:
    """Find the boxes with which a plan's finished work is to be looked over."""
    found: set[Item] = set()
    for section, boxes in inside.items():
        is_review = section.level > 1 and undecorated(section.title) in _REVIEWS
        are_free = (wholes.isdisjoint(box.section.chain) and not stands_alone(box) for box in boxes)
        if is_review and section.line and boxes and all(are_free):
            found.update(boxes)
            fix = "to hold the plan to them, put them under Definition of done (完了条件), beside its tasks"
            outline.warn(section.line, f"the boxes under this heading are no tasks and no conditions; {fix}")
    return found


def _is_labelled(item: Item, lead: Line) -> bool:
    label = label_of(lead)
    return bool(label and _is_criteria(label) and not label.rest and not is_step(item.title))


def _only_groups(section: Section, heading: re.Match[str], boxes: list[Item], outline: Outline) -> bool:
    """Tell whether it is no task itself, as `T9` over `T9.1` and `T9.2` with no conditions of its own."""
    tops = [box for box in boxes if not box.parent]
    are_numbered = heading["code"] and tops and all(box.title.startswith(f"{heading['code']}.") for box in tops)
    if not are_numbered:
        return False
    in_boxes = {line.number for box in boxes for line in (box.line, *box.details)}
    return not any(label_of(line) for line in lines_in(section, outline)[1:] if line.number not in in_boxes)


def _with_only_criteria(inside: dict[Section, list[Item]], criteria: set[Item], wholes: set[Section]) -> set[Section]:
    """Find the headings with criteria and no task under them. Each, such as a user story, is itself the task."""
    homes = {_home_of(box.section) for box in criteria}
    above = {section for home in (*homes, *wholes) for section in home.chain[:-1]}
    return {
        home
        for home in homes - above
        if home.line and wholes.isdisjoint(home.chain) and criteria.issuperset(inside[home])
    }


def _as_item(section: Section, own_id: str, title: str, outline: Outline, tasks: dict[Section, Item]) -> Item:
    assert section.line and section.parent
    heading, *details = lines_in(section, outline)
    if parent := _owner(section.parent, tasks):
        parent.details = [line for line in parent.details if not heading.number <= line.number < section.end]
    details = _without_rule(details)
    return Item(
        heading, title or section.title, None, False, section.parent, parent, section.level, details, own_id=own_id
    )


def _without_rule(lines: list[Line]) -> list[Line]:
    while lines and not lines[-1].fence and not lines[-1].text.strip("-"):
        lines.pop()
    return lines


def _id_in(found: re.Match[str]) -> str:
    digits = str.maketrans("０１２３４５６７８９", "0123456789")
    return (found["code"] or f"task-{found['number']}").translate(digits)


def _owner(section: Section, tasks: dict[Section, Item]) -> Item | None:
    return next((tasks[above] for above in reversed(section.chain) if above in tasks), None)


def _give_to_parent(box: Item, criteria: set[Item], units: Units) -> None:
    owner = box.parent
    while owner in criteria and owner:
        owner = owner.parent
    if owner:
        make_step(box, owner)
        return
    units.criteria.append(box)
    for line in (box.line, *box.details):
        insort(box.section.prose, line, key=lambda line: line.number)
