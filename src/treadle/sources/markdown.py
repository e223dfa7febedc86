"""Markdown checklists: plain ones, fix_plan.md, and the plans of Spec Kit and Kiro."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from treadle.errors import TreadleError
from treadle.model.task import Entry, Task
from treadle.sources import kiro, marks, spec_kit
from treadle.sources.arrows import links_in, with_links
from treadle.sources.base import Ids, NoTasks, Reading
from treadle.sources.contract import Contract
from treadle.sources.doubts import warn_of_doubts
from treadle.sources.edits import Amendment, Edit, Span, edited, lines_at, with_lines
from treadle.sources.labels import DEPENDS, called_off
from treadle.sources.lines import BULLET, text_of
from treadle.sources.marks import Standing
from treadle.sources.nesting import Node, can_be_ordered, leaves_of, names_among, reading_of
from treadle.sources.outline import DONE_MARKS, Item, Outline
from treadle.sources.passages import Passages
from treadle.sources.records import LISTS, Record, state_named
from treadle.sources.rewriting import amended, lines_of_task
from treadle.sources.rows import Row
from treadle.sources.stages import in_phases
from treadle.sources.state_words import status_in
from treadle.sources.ticking import Ticks, ticked
from treadle.sources.units import units_of

_OWN_ID = re.compile(
    r"(?:\*\*#?(?P<bold>[A-Z]{0,5}-?\d+(?:\.\d+)*[a-z]?)[.:]?\*\*[.:]?\s"
    r"|(?P<open>\*\*)?(?:\[?(?P<code>T\d{3,}[a-z]?|[A-Z]{2,5}-\d{3,})\]?[.:]?"
    r"|(?P<number>\d+(?:[.．]\d+)+[a-z]?(?=[.．]?\s)|\d+(?=\\?[.．]\s))\\?[.．]?)\s)\s*(?=\S)"
)
_NUMBERED = re.compile(
    r"(?P<lead>#+ +(?:(?P<heading_box>\[.\]) +)?[^\W\d]{0,12}[ -]?|[-*+] +(?P<box>\[.\]\*?) +(?:\*\*)?\[?[A-Z]{0,5}-?)"
    r"(?P<number>\d{1,9})(?:\.\d+)*[a-z]?(?P<end>\]?[.:：．]?(?:\*\*)?[.:]? *(?:[-–—] )?)"
)
_OPEN, _DONE = Standing("pending"), Standing("done")


def read(text: str, file: str) -> Reading:
    checklist = _Checklist(text, file)
    reading, is_spec = reading_of(checklist.nodes, file), checklist.is_spec_kit or checklist.is_kiro
    entries = reading.entries
    if not is_spec and (links := links_in(checklist.outline)):
        entries = with_links(entries, links, names_among(checklist.nodes, file), checklist.outline)
    if not (is_spec or checklist.units.is_plan):
        entries = in_phases(entries, checklist.outline)
    entries = checklist.passages.with_conditions(entries)
    ordered = is_spec or (checklist.units.is_plan and can_be_ordered(entries))
    warnings = [*checklist.warnings, *reading.warnings]
    return reading._replace(entries=entries, warnings=warnings, ordered=ordered, steps=checklist.step_entries())


def tick(text: str, file: str, ids: Collection[str]) -> str:
    return ticked(text, file, ids, _tickable)


def amend(text: str, file: str, task: str, amendment: Amendment) -> str:
    item: Item = leaves_of(_Checklist(text, file).nodes, Ids(file))[task].at
    if isinstance(item, Row):
        fix = "write it in that row by hand, in a column Checks or Scope"
        raise TreadleError("a row of a table cannot be rewritten", fix, file=file, line=item.line.number)
    details = [line for line in item.details if line.text]
    listed = [line for line in details if line.indent > item.line.indent and not line.fence and BULLET.match(line.text)]
    if item.line.text.startswith("#") or not item.mark:
        bullet = "-"
    elif first := min(listed, key=lambda line: line.indent, default=None):
        bullet = first.margin + (first.text[0] if first.text[0] in "*+" else "-")
    else:
        bullet = item.line.margin + " " * max(2, item.mark.start - 1 - item.line.offset) + "-"
    end = (details[-1] if details else item.line).end
    return edited(text, amended(Contract(item.details, file), text, amendment, end, [], f"{bullet} "))


def append(text: str, file: str, task: Task) -> str:
    """Add a task. A numbered list goes on counting, and a plan of headings gets a heading."""
    items: list[Item] = []
    with suppress(TreadleError):  # it has no task yet
        items = [node.at for node in _Checklist(text, file).nodes]
    if items and isinstance(row := items[-1], Row):
        below = Span(row.line.end, row.line.end)
        return edited(text, [lines_at(text, below, [row.followed_by(task.title, lines_of_task(task))])])
    named = (item for item in items if item.own_id or _OWN_ID.match(item.title))
    numbered = [(found, item) for item in named if (found := _NUMBERED.match(item.line.text))]
    lead, last = "- [ ] ", next((item for item in reversed(items) if not item.parent), None)
    if numbered:
        found, last = max(numbered, key=lambda pair: int(pair[0]["number"]))
        number = str(int(found["number"]) + 1).zfill(len(found["number"]))
        end = found["end"] if found["end"].strip() or found["lead"][-1] != " " else ". "
        lead = found["lead"].replace(found["box"] or found["heading_box"] or "[ ]", "[ ]", 1) + number + end
        lead = lead if lead.count("**") != 1 else lead.replace("**", "")
    elif last and last.line.text[:2] in ("* ", "+ "):
        lead = f"{last.line.text[0]} [ ] "
    if not lead.startswith("#"):
        return with_lines(text, [lead + task.title, *(f"  {line}" for line in lines_of_task(task))])
    box = ["", f"- [ ] {task.title}"] if "[ ]" not in lead and last and _has_steps(last) else []
    return with_lines(text, ["", lead + task.title, "", *lines_of_task(task), *box])


def _has_steps(item: Item) -> bool:
    """Tell whether it is a numbered task. In a plan of phases, a box would be the only task."""
    return item.own_id.startswith(("task-", "T"))


def _tickable(text: str, file: str) -> tuple[list[Node], Ticks]:
    checklist = _Checklist(text, file)
    return [*checklist.nodes, *checklist.steps], checklist.ticks


class _Checklist:
    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self.outline = outline = Outline(text, file)
        self.units = units_of(outline)
        self.warnings = outline.warnings
        if not (items := self.units.items):
            fix = "write each task on a line of its own, as in `- [ ] Fix the login page`"
            line = int(outline.warnings[0].removeprefix(file).split(":")[1]) if outline.warnings else 1
            raise NoTasks("there is no checklist in this file", fix, file=file, line=line)
        self.passages = Passages(outline, items, file)
        named = {item: (item.own_id, item.title) if item.own_id else _id_and_title(item.title) for item in items}
        own_ids = [own_id for item, (own_id, _) in named.items() if not item.parent]
        self.is_spec_kit, self.is_kiro = spec_kit.recognises(own_ids, file), kiro.recognises(own_ids, text, file)
        self._finished = {section for section in outline.sections if marks.is_said_to_be_done(section.title)}
        ticked_boxes = (box for box in outline.items if self._finished and self._standing_of_box(box) == _DONE)
        self._kept_by_box = {section for box in ticked_boxes for section in box.section.chain}
        nodes: dict[Item, Node] = {}
        numbered: list[tuple[str, Node]] = []  # the last item that is not indented, and those that it is numbered under
        for item, (own_id, title) in named.items():
            node = nodes[item] = self._node(item, own_id, title)
            if item.parent:
                node.put_under(nodes.get(item.parent))
            else:
                while numbered and not (numbered[-1][0] and own_id.startswith(numbered[-1][0] + ".")):
                    numbered.pop()
                node.put_under(numbered[-1][1] if numbered else None)
                numbered.append((own_id, node))
        self.nodes = list(nodes.values())
        self._warn_of_finished_headings(outline)
        warn_of_doubts(outline, items, [node.at for node in self.nodes if node.state() == "pending"])
        if self.is_spec_kit:
            self.warnings += spec_kit.arrange(self.nodes)
        boxes = [*self.units.criteria, *(step for item in items for step in item.steps)]
        parents = {box.parent for box in boxes}
        self.steps = [self._step(box) for box in sorted(boxes, key=lambda box: box.line.number) if box not in parents]

    def ticks(self, node: Node) -> list[Edit]:
        item: Item = node.at
        if isinstance(item, Row):
            return item.ticks()
        if self._standing_under_finished(item) != _OPEN:  # one tick would open all the others
            return []
        steps = (step for step in item.steps if self._standing_of_step(step) == _OPEN)
        boxes = dict.fromkeys(box.mark for box in (item, *steps))
        return [*((box, "x") for box in boxes if box), *(item.row.ticks() if isinstance(item.row, Row) else ())]

    def step_entries(self) -> dict[str, list[Entry]]:
        if not self.steps:
            return {}
        named = leaves_of([*self.nodes, *self.steps], Ids(self._file))
        owners = {step: name for name, node in named.items() for step in node.at.steps}
        entries: dict[str, list[Entry]] = {}
        for name, node in list(named.items())[-len(self.steps) :]:
            entries.setdefault(owners.get(node.at, ""), []).append(node.record.entry_as(name))
        return entries

    def _warn_of_finished_headings(self, outline: Outline) -> None:
        """Warn of an open box under a heading that says done: it is what is left over, or was opened again."""
        finished = set(self._finished)
        for node in self.nodes if finished else ():
            above = [section for section in node.at.section.chain if section in finished]
            if above and not node.children and node.record.entry_as("").state == "pending":
                finished -= set(above)
                message = f"this heading says done, but the task on line {node.at.line.number} is open and will be run"
                outline.warn(above[-1].line, f"{message}; tick what is finished")

    def _node(self, item: Item, own_id: str, title: str) -> Node:
        headings, context, under = self.passages.of_section(item.section)
        standing = self._standing(item, title, under)
        word = self._text[slice(*item.mark)] if item.mark else ""
        if len(word.strip()) > 1 and word.strip()[:2].isalpha():
            self.warnings.append(f"{self._file}:{item.line.number}: the box `[{word}]` is read as {standing.state}")
        if self.is_spec_kit:
            title = spec_kit.without_marks(title)
            if standing == _OPEN and not own_id and spec_kit.is_about_the_plan(item):
                standing = Standing("skipped", "it is about the list itself")
        fields: dict[str, Any] = {"id": own_id, "title": title, "body": ""}
        conditions = []
        if item.details:
            contract = Contract(item.details, self._file)
            self.warnings += contract.warnings
            fields |= {**contract.fields(), "body": contract.prose()}
            conditions += contract.conditions
        if item.below:
            context, below = self.passages.context(item), Contract(item.below, self._file, only_words=True)
            fields |= {k: [*fields.get(k, ()), *v] for k, v in below.fields().items() if k in (*LISTS, DEPENDS)}
            conditions += below.conditions
        fields["status"] = standing.state
        record = Record(fields, self._file, item.line.number, conditions)
        node = Node(record, item, depends=record.dependencies(), why=standing.why, section=headings, context=context)
        node.checkpoint = self.is_kiro and kiro.is_checkpoint(title)
        return node

    def _step(self, box: Item) -> Node:
        own_id, title = _id_and_title(box.title)
        fields = {
            "id": own_id,
            "title": title,
            "body": text_of(box.details),
            "status": self._standing_of_step(box).state,
        }
        return Node(Record(fields, self._file, box.line.number), box)

    def _standing(self, item: Item, title: str, under: Standing | None) -> Standing:
        if (boxed := self._standing_of_box(item)) != _OPEN:
            return boxed
        if isinstance(row := item.row or item, Row) and row.state != "pending":
            said = row.status.text if row.status else ""
            if row.state:
                return Standing(row.state, f"status: {said}")
            self.warnings.append(f"{self._file}:{row.line.number}: the status {said!r:.40} is read as open")
        if item.steps or not item.mark:
            states = {self._standing_of_step(step).state for step in item.steps if step.mark != item.mark}
            status = status_in(item.details)
            if states - {"skipped"} == {"done"} or (status and state_named(self._text[slice(*status)]) == "done"):
                return _DONE
        if (item.own_id and not isinstance(item, Row) and marks.is_marked_done(item.line.text)) or marks.is_tagged_done(
            title
        ):
            return _DONE
        if item.own_id and "~~" in item.line.text[: item.line.text.find(title)]:
            return Standing("skipped", "struck through")
        if item.lead and (state := marks.on_heading(item.lead.text)):
            under = Standing(state, f"under “{item.lead.text.strip('-*_:： ')}”")
        return marks.on_task(title, item.details) or under or self._standing_under_finished(item)

    def _standing_under_finished(self, item: Item) -> Standing:
        """Skip what stands under a heading that says done, where its author ticks nothing under it."""
        has_own_word = isinstance(item, Row) and item.status and item.status.text
        for section in item.section.chain if self._finished and not has_own_word else ():
            if section in self._finished and section not in self._kept_by_box:
                return Standing("skipped", f"done already: under “{section.title[:100]}”")
        return _OPEN

    def _standing_of_step(self, step: Item) -> Standing:
        boxed = self._standing_of_box(step)
        return (marks.on_task(step.title, ()) or boxed) if boxed == _OPEN else boxed

    def _standing_of_box(self, item: Item) -> Standing:
        mark = self._text[slice(*item.mark)].strip().removesuffix("\ufe0f") if item.mark else ""
        if mark and mark in DONE_MARKS:
            return _DONE
        if mark and (state := called_off(mark) or state_named(mark)) and state != "pending":
            return Standing(state, f"marked [{mark}]")
        return Standing("skipped", "optional") if item.starred else _OPEN


def _id_and_title(text: str) -> tuple[str, str]:
    found = _OWN_ID.match(text)
    if not found:
        return "", text
    title = text[found.end() :]
    own_id = unicodedata.normalize("NFKC", found["bold"] or found["code"] or found["number"])
    return own_id, title.replace("**", "", 1).strip() or text if found["open"] else title
