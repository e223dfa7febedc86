"""What is numbered in a plan: its phases, its steps, or the items of its lists."""

import re
import unicodedata
from bisect import bisect_left
from graphlib import CycleError, TopologicalSorter
from string import ascii_letters

from msgspec.structs import replace

from treadle.model.task import Entry
from treadle.sources.base import with_phases
from treadle.sources.labels import undecorated
from treadle.sources.outline import Item, Outline, Section

_STAGE = re.compile(
    r"(?i)\W*(?:\d+\. )?(?:(?P<kind>phase|step|stage|milestone|sprint|フェーズ|ステップ|マイルストーン|スプリント)"
    r"[ \u3000-]?(?P<number>\d+(?:[.-]\d+)*[a-z]?)|第(?P<nth>\d+)(?:段階|フェーズ|ステップ))"
    r"(?![a-z\d]|\s*[-–〜~]\s*\d|\s*(?:の|まで|以降))[\s*\]】:：.．)）\-–—]*(?P<title>.*)"
)
_PART = re.compile(r"\W*(?P<number>\d+[.-]\d+)[\s*:：.．]+(?P<title>.+)")
_NUMBERED = re.compile(r"\W*(?P<number>\d{1,3})[.．)]\s+(?P<title>.+)")
_ENTRY = re.compile(r"(?:[-*+]|\d{1,4}[.)]) +(?:\**(?P<id>[A-Z]{1,5}-?\d{1,5})\**[:：]\** *)?(?P<title>\S.*)")
_OF_TASKS = re.compile(
    r"(?i)(?:\b(?:tasks|task (?:list|breakdown)|to-?dos?(?: list)?|steps)"
    r"|(?:タスク|作業)(?:一覧|リスト|管理|分解)?|実装手順)$"
)
_OF_OTHER_THINGS = (
    *("overview", "summary", "background", "goal", "goals", "purpose", "notes", "risks"),
    *("概要", "目的", "背景", "方針", "凡例", "備考", "注意事項"),
)
_KINDS = {"フェーズ": "phase", "ステップ": "step", "マイルストーン": "milestone", "スプリント": "sprint"}


def stages_in(outline: Outline) -> dict[Section, tuple[str, str]]:
    """Find the id and the title of each, and of each part such as `2.1` in one. A single stage makes no plan."""
    stages = _numbered_tasks(outline)
    for section in outline.sections:
        within = next((stages[above][0] for above in reversed(section.chain[:-1]) if above in stages), "")
        if found := _STAGE.fullmatch(section.title):
            kind = (found["kind"] or "phase").lower()
            number = found["number"] or found["nth"]
            own_id = f"{_KINDS.get(kind, kind)}-{number}"
            own_id = f"{within}-{own_id}" if within and number.isdecimal() else own_id
        elif within and section not in stages and (found := _PART.fullmatch(section.title)):
            own_id = found["number"]
        else:
            continue
        stages[section] = unicodedata.normalize("NFKC", own_id), found["title"].strip("* ") or section.title
    return stages if len(stages) > 1 else {}


def in_phases(entries: list[Entry], outline: Outline) -> list[Entry]:
    """Give each task under a heading such as `Phase 2` its phase, so that it waits for the phase before."""
    phases: dict[Section, tuple[int, ...]] = {}
    series: dict[tuple[Section | None, str], int] = {}  # each feature of a file may have phases of its own
    for section in outline.sections:
        if found := _STAGE.fullmatch(section.title):
            kind = (found["kind"] or "phase").lower()
            number = unicodedata.normalize("NFKC", found["number"] or found["nth"]).replace("-", ".")
            parts = (int(part.rstrip(ascii_letters)[:9]) for part in number.split("."))
            outer = next((phases[above] for above in reversed(section.chain) if above in phases), None)
            start = outer or (series.setdefault((section.parent, _KINDS.get(kind, kind)), len(series)),)
            phases[section] = (*start, *parts)
    placed = list(entries)
    for section, phase in phases.items():
        assert section.line
        first, end = (bisect_left(entries, n, key=lambda entry: entry.line) for n in (section.line.number, section.end))
        placed[first:end] = [replace(entry, phase=phase) for entry in entries[first:end]]
    if len(phases) > 1 and (against := _against_the_phases(placed)):
        message = f"the phases are not done in order, since `{against.task.id}` waits for a task that may come later"
        outline.warn(next(line for line in outline.lines if line.number == against.line), message)
        return entries
    return placed


def _against_the_phases(entries: list[Entry]) -> Entry | None:
    """Find an open task whose own `after` would lead in a circle with the order of the phases."""
    by_id = {entry.task.id: entry for entry in entries}
    try:
        waits = {entry.task.id: list(entry.task.after) for entry in entries}
        TopologicalSorter(with_phases(entries, waits)).prepare()
    except CycleError as error:
        return next((by_id[name] for name in error.args[1] if by_id[name].task.after), None)
    return None


def is_of_tasks(section: Section) -> bool:
    return bool(_OF_TASKS.search(undecorated(section.title)))


def entries_in(outline: Outline) -> list[Item]:
    """Find the items of plain lists that have an id such as `T13:`, or a number under a heading of tasks."""
    items: list[Item] = []
    for section in outline.sections:
        item, is_numbered = None, is_of_tasks(section)
        for line in section.prose:
            found = None if line.fence or line.indent else _ENTRY.fullmatch(line.text)
            if found and (found["id"] or (is_numbered and line.text[0].isdecimal())):
                title = found["title"].replace("**", "").strip()
                items.append(item := Item(line, title, None, False, section, None, 0, [], own_id=found["id"] or ""))
            elif item and (line.indent or not line.text):
                item.details.append(line)
            else:
                item = None
    are_tasks = len(items) > 1 and all(any(map(is_of_tasks, item.section.chain)) for item in items)
    return items if are_tasks else []


def _numbered_tasks(outline: Outline) -> dict[Section, tuple[str, str]]:
    """Find `## 1. Totals` and the like under a heading Tasks. Beside "Overview", they are a document's chapters."""
    found = {
        section: (numbered["number"], numbered["title"].strip("* "))
        for section in outline.sections
        if any(map(is_of_tasks, section.chain[:-1]))
        if (numbered := _NUMBERED.fullmatch(section.title))
    }
    are_chapters = any(undecorated(title) in _OF_OTHER_THINGS for _, title in found.values())
    return {} if are_chapters else found
