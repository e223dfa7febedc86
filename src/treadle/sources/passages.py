"""The text round a checklist's tasks: what it tells their agents, and the conditions that it sets for them."""

from bisect import bisect_left
from collections import defaultdict
from functools import cache

from msgspec.structs import replace

from treadle.model.task import Entry, Task
from treadle.sources import marks
from treadle.sources.contract import Contract
from treadle.sources.labels import letters_of, undecorated
from treadle.sources.lines import Line, text_of
from treadle.sources.marks import Standing
from treadle.sources.nesting import with_checks_of, with_limits_of
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.records import Record, canonical
from treadle.sources.units import is_criteria_section, lines_in

_LONGEST = 3000  # characters of one passage
_FOR_ALL_TASKS = 10**7  # the ledger holds each task's context, so in a very long list each has less
_OF_RULES = (
    *("constraints", "rules", "conventions", "guidelines", "guardrails"),
    *("制約", "制約事項", "制約条件", "ルール", "規約", "注意", "注意事項", "注意点", "禁止事項"),
)


class Passages:
    def __init__(self, outline: Outline, tasks: list[Item], file: str) -> None:
        self._file = file
        self._room = min(_LONGEST, _FOR_ALL_TASKS // len(tasks))
        self._lines = {section: list(section.prose) for section in outline.sections}
        with_tasks = {above for section in {task.section for task in tasks} for above in section.chain}
        self._beside: dict[Section, list[tuple[Section, str]]] = defaultdict(list)  # the text of those with no task
        task_lines = sorted(task.line.number for task in tasks)
        for section in outline.sections:
            if not section.parent or section.parent not in with_tasks or section in with_tasks:
                continue
            if _holds_conditions(section, tasks[0]):
                self._lines[section.parent] += lines_in(section, outline)
            elif _is_background(section, task_lines):
                self._beside[section.parent].append((section, text_of(lines_in(section, outline))))
        self._rules = {
            parent: [line for one, _ in beside if _is_of_rules(one) for line in lines_in(one, outline)]
            for parent, beside in self._beside.items()
        }
        self._background = cache(self._background_in)
        self._lines = {section: lines for section, lines in self._lines.items() if section in with_tasks}
        self.of_section = cache(self._of_section)

    def context(self, item: Item) -> str:
        above = self.of_section(item.section)[1]
        below = self._cut(text_of(item.below), 3 * self._room) if item.below else ""
        return f"{above}\n\n[the task's line]\n\n{below}".lstrip() if below else above

    def with_conditions(self, entries: list[Entry]) -> list[Entry]:
        """Hold each task to the limits above it. A check describes the whole, so it goes to the last open task."""
        awaited = {name for entry in entries for name in entry.task.after}
        for section, own_lines in self._lines.items():
            # Tasks with a deeper heading may follow the criteria, and so be inside their section.
            label = [section.line] if section.line and is_criteria_section(section) else []
            lines = [*own_lines, *self._rules.get(section, ())]
            if not lines or not (whole := self._conditions_in([*label, *lines])):
                continue
            first = section.line.number if section.line else 0
            places = range(*(bisect_left(entries, line, key=lambda entry: entry.line) for line in (first, section.end)))
            for place in places:
                entries[place] = replace(entries[place], task=with_limits_of(whole, entries[place].task))
            if open_places := [place for place in places if entries[place].state == "pending"]:
                last = max(open_places, key=lambda place: _lateness(entries[place], awaited))
                task = with_checks_of(whole, entries[last].task)
                if whole.check and task.id not in awaited:
                    others = (entries[place].task.id for place in open_places if place != last)
                    task = replace(task, after=tuple(dict.fromkeys((*task.after, *others))))
                entries[last] = replace(entries[last], task=task)
        return entries

    def _conditions_in(self, lines: list[Line]) -> Task | None:
        contract = Contract(lines, self._file, only_words=True)
        if not (conditions := [condition for condition in contract.conditions if condition.read_as != "after"]):
            return None
        return (
            Record({**contract.fields(), "title": "all"}, self._file, conditions[0].line, conditions).entry_as("").task
        )

    def _of_section(self, section: Section) -> tuple[str, str, Standing | None]:
        """Give its headings in a line; the text that its tasks are told; and whether the headings call them off."""
        parts, standing = [], None
        for above in section.chain:
            heading = f"{'#' * above.level} {above.title[:200]}" if above.line else ""
            parts += [heading, self._cut(text_of(self._lines[above]), self._room), self._background(above)]
            if not standing and (state := marks.on_heading(above.title, is_title=above.level == 1)):
                standing = Standing(state, f"under “{above.title[:100]}”")
        headings = " > ".join(above.title[:200] for above in section.chain[1:])
        return headings, "\n\n".join(filter(None, parts)), standing

    def _background_in(self, parent: Section) -> str:
        """Quote the sections under it that hold no task. Where there is no room for all, rules go first."""
        room, quoted = 2 * self._room, []
        for _, text in sorted(self._beside.get(parent, ()), key=lambda pair: not _is_of_rules(pair[0])):
            if room <= 0:
                quoted.append("[more sections are in the file]")
                break
            quoted.append(self._cut(text, min(room, self._room)))
            room -= len(quoted[-1])
        return "\n\n".join(quoted)

    @staticmethod
    def _cut(text: str, room: int) -> str:
        return text if len(text) <= room else f"{text[:room]}\n[trimmed]"


def _holds_conditions(section: Section, first: Item) -> bool:
    """Tell whether a section with no tasks sets conditions for those beside it. Boxes under Checks would be tasks."""
    is_part = section.parent and is_criteria_section(section.parent) and section.end <= first.line.number
    return bool(is_part) or is_criteria_section(section) or canonical(undecorated(section.title)) == "check"


def _is_background(section: Section, task_lines: list[int]) -> bool:
    """Tell whether the section is no task, no part of one and no secret, and so may bear on all of them."""
    assert section.line and section.parent

    def has_a_task(start: int, end: int) -> bool:
        return bisect_left(task_lines, start) < bisect_left(task_lines, end)

    parent = section.parent.line
    holds_a_task = has_a_task(section.line.number, section.end)
    is_in_a_task = parent and has_a_task(parent.number, parent.number + 1)
    return not (holds_a_task or is_in_a_task or canonical(undecorated(section.title)) == "hidden_check")


def _is_of_rules(section: Section) -> bool:
    return letters_of(undecorated(section.title)).endswith(_OF_RULES)


def _lateness(entry: Entry, awaited: set[str]) -> tuple[bool, tuple[int, ...], bool, float, int]:
    task = entry.task
    return task.id not in awaited, entry.phase, task.priority is None, task.priority or 0, entry.line
