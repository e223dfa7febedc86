"""Warnings on a checklist: what may be work and is not read as a task, and what is read as one and may be none.

All of this is guessed, so none of it changes what is read.
"""

from bisect import bisect_left
from collections.abc import Sequence

from treadle.sources import marks
from treadle.sources.extent import label_of
from treadle.sources.labels import letters_of
from treadle.sources.lines import BULLET, Line
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.stages import is_of_tasks, stages_in
from treadle.text import listed

# In a heading or a label, these may announce something other than work.
_NOT_WORK = (
    *("criteria", "checklist", "verification", "success", "metrics", "definitionof", "legend"),
    *("prerequisite", "question", "deliverable"),
    *(
        "基準",
        "条件",
        "チェックリスト",
        "チェック項目",
        "確認項目",
        "確認事項",
        "凡例",
        "指標",
        "成果物",
    ),
)
_TO_MARK = (
    "if it is not to be, tick it, or end the line with a mark such as `(cancelled)`, `(optional)` or `(human only)`"
)


def warn_of_doubts(outline: Outline, tasks: Sequence[Item], open_tasks: Sequence[Item]) -> None:
    """Add every such warning to the outline's."""
    _warn_of_what_resembles_a_mark(outline, open_tasks)
    _warn_of_boxes_that_may_be_no_work(outline, open_tasks)
    read = {line.number for task in tasks if not task.mark for line in (task.line, *task.details)}
    numbers = sorted({task.line.number for task in tasks} | read)
    unread = [section for section in outline.sections if _is_unread(section, numbers)]
    _warn_of_headings(outline, unread)
    for section in filter(is_of_tasks, unread):
        if line := next((line for line in section.prose if not line.fence and BULLET.match(line.text)), None):
            outline.warn(line, "the items of this list are not read as tasks; if they are, give each a box `[ ]`")


def _warn_of_what_resembles_a_mark(outline: Outline, open_tasks: Sequence[Item]) -> None:
    for task in open_tasks:
        if words := marks.what_resembles_a_mark(task.title):
            outline.warn(task.line, f"{words} is no mark, so this task is run; {_TO_MARK}")
    sections = dict.fromkeys(task.section for task in open_tasks)
    for section in dict.fromkeys(above for own in sections for above in own.chain):
        if section.line and (words := marks.what_resembles_a_mark(section.title, is_heading=section.level > 1)):
            outline.warn(section.line, f"{words} is no mark, so the work under this heading is run; {_TO_MARK}")


def _warn_of_boxes_that_may_be_no_work(outline: Outline, open_tasks: Sequence[Item]) -> None:
    """Warn once for each such heading or label. The file's title is about all its boxes, and gets no warning."""
    lines: dict[int, Line] = {}
    leads = {(task.section, task.lead and task.lead.number): task.lead for task in open_tasks if task.mark}
    for (section, _), lead in leads.items():
        above = [one.line for one in section.chain if one.line and one.level > 1]
        if lead and lead.text[-1] in ":：*】":
            above.append(lead)
        if line := next(filter(_may_announce_no_work, above), None):
            lines[line.number] = line
    fix = "if they are conditions for the other tasks, head them only Acceptance criteria (完了条件)"
    for line in lines.values():
        outline.warn(line, f"each open box under this is read as a task; {fix}")


def _may_announce_no_work(line: Line) -> bool:
    letters = letters_of(line.text)
    return letters not in ("checklist", "チェックリスト") and any(word in letters for word in _NOT_WORK)


def _is_unread(section: Section, numbers: list[int]) -> bool:
    """Tell whether no task stands in the section, and no mark explains that."""
    if not section.line or bisect_left(numbers, section.line.number) < bisect_left(numbers, section.end):
        return False
    titles = [above.title for above in section.chain if above.level > 1]
    return not any(
        marks.on_heading(one) or marks.is_marked_done(one) or marks.is_said_to_be_done(one) for one in titles
    )


def _warn_of_headings(outline: Outline, unread: Sequence[Section]) -> None:
    """Name the headings that are numbered as stages are, or have criteria of their own, and hold no task."""
    stages = stages_in(outline)
    like_tasks = dict.fromkeys(section for section in unread if section in stages or _has_criteria(section))
    outermost = [section for section in like_tasks if section.parent not in like_tasks]
    if outermost and (line := outermost[0].line):
        titles = listed([section.title for section in outermost], 5)
        outline.warn(line, f"these headings are not read as tasks ({titles}); if they are work, give each a box")


def _has_criteria(section: Section) -> bool:
    return any(label and label.is_worded and label.key == "check" for label in map(label_of, section.prose))
