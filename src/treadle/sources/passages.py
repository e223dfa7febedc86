"""The text round a checklist's tasks: what it tells their agents, and the conditions that it sets for them."""

import re
from bisect import bisect_left
from functools import cache

from msgspec.structs import replace

from treadle.model.task import Entry, Task
from treadle.sources.contract import Contract
from treadle.sources.labels import called_off, is_for_later, undecorated
from treadle.sources.lines import Line, text_of
from treadle.sources.nesting import with_checks_of, with_limits_of
from treadle.sources.outline import Item, Outline, Section
from treadle.sources.records import Record, canonical
from treadle.sources.state_words import Standing
from treadle.sources.units import is_about_the_others, lines_in

_LONGEST = 3000  # characters of one passage
_FOR_ALL_TASKS = 10**7  # the ledger holds each task's context, so in a very long list each has less
_OPTIONAL_TITLE = re.compile(r"(?i)\W*(?:nice.to.haves?|[a-z]+(?: tasks| work| ideas)?|\w\w)\W*$")


class Passages:
    def __init__(self, outline: Outline, tasks: list[Item], file: str) -> None:
        self._file = file
        self._room = min(_LONGEST, _FOR_ALL_TASKS // len(tasks))
        self._lines = {section: list(section.prose) for section in outline.sections}
        with_tasks = {above for section in {task.section for task in tasks} for above in section.chain}
        for section in outline.sections:
            if section.parent in with_tasks and section not in with_tasks and _holds_conditions(section, tasks[0]):
                self._lines[section.parent] += lines_in(section, outline)
        self._lines = {section: lines for section, lines in self._lines.items() if section in with_tasks}
        self.of_section = cache(self._of_section)

    def context(self, item: Item) -> str:
        above = self.of_section(item.section)[1]
        below = self._cut(text_of(item.below), 3 * self._room) if item.below else ""
        return f"{above}\n\n[the task's line]\n\n{below}".lstrip() if below else above

    def with_conditions(self, entries: list[Entry]) -> list[Entry]:
        """Each task is held to the limits above it. A check describes the whole, so it goes to the last open task."""
        awaited = {name for entry in entries for name in entry.task.after}
        for section, lines in self._lines.items():
            # Tasks with a deeper heading may follow the criteria, and so be inside their section.
            label = [section.line] if section.line and is_about_the_others(section) else []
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
        """Its headings in a line; those with the prose under each; and whether they call its tasks off."""
        parts, standing = [], None
        for above in section.chain:
            heading = f"{'#' * above.level} {above.title[:200]}" if above.line else ""
            parts += [heading, self._cut(text_of(self._lines[above]), self._room)]
            standing = standing or _standing_under(above)
        headings = " > ".join(above.title[:200] for above in section.chain[1:])
        return headings, "\n\n".join(filter(None, parts)), standing

    @staticmethod
    def _cut(text: str, room: int) -> str:
        return text if len(text) <= room else f"{text[:room]}\n[trimmed]"


def _holds_conditions(section: Section, first: Item) -> bool:
    """For a section with no tasks. Boxes under a heading Checks would be tasks."""
    is_part = section.parent and is_about_the_others(section.parent) and section.end <= first.line.number
    return bool(is_part) or is_about_the_others(section) or canonical(undecorated(section.title)) == "check"


def _standing_under(section: Section) -> Standing | None:
    """A whole file may well be entitled "Future features", so more is asked of a title than of a section."""
    is_optional = is_for_later(section.title) and (section.level > 1 or _OPTIONAL_TITLE.match(section.title))
    state = called_off(section.title) or ("skipped" if is_optional else None)
    return Standing(state, f"under “{section.title[:100]}”") if state else None


def _lateness(entry: Entry, awaited: set[str]) -> tuple[bool, bool, float, int]:
    task = entry.task
    return task.id not in awaited, task.priority is None, task.priority or 0, entry.line
