"""Markdown checklists. A task is an item with no box below it; its parents give it their text and their contract."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.model.task import Entry
from treadle.sources.base import Ids, Reading
from treadle.sources.contract import Contract
from treadle.sources.edits import Amendment, edited
from treadle.sources.lines import BULLET
from treadle.sources.outline import DONE_MARKS, Item, outline
from treadle.sources.records import Record
from treadle.text import slug

_OWN_ID = re.compile(
    r"(?:\*\*#?(?P<bold>[A-Z]{0,5}-?\d+(?:\.\d+)*)[.:]?\*\*[.:]?"
    r"|(?P<code>T\d{3,}[a-z]?|[A-Z]{2,5}-\d{3,})[.:]?"
    r"|(?P<number>\d+(?:\.\d+)+(?=\.? )|\d+(?=\. ))\.?)\s+(?=\S)"
)
_OPTIONAL = re.compile(r"(?i)\W*(optional|future|nice[ -]to[ -]haves?)\b|.*\(optional\)|\W*(任意|将来|今後)")


@dataclass(slots=True)
class _Details:
    fields: dict[str, Any] = field(default_factory=dict)
    prose: list[str] = field(default_factory=list)


def read(text: str, file: str) -> Reading:
    return _Checklist(text, file).reading


def tick(text: str, file: str, ids: Collection[str]) -> str:
    checklist = _Checklist(text, file)
    ticked: dict[int, Item] = {}

    def finished(item: Item) -> bool:
        if item.children:
            return all(map(finished, item.children))
        return item.line.number in ticked or checklist.states[item.line.number] != "pending"

    leaves = [item for task, item in checklist.leaves.items() if task in ids]
    ticked.update((item.line.number, item) for item in leaves)
    ticked.update((up.line.number, up) for item in leaves for up in item.ancestors() if finished(up))
    pieces, position = [], 0
    for start, end in sorted(item.mark for item in ticked.values() if not checklist.is_ticked(item)):
        pieces += [text[position:start], "x"]
        position = end
    return "".join([*pieces, text[position:]])


def amend(text: str, file: str, task: str, amendment: Amendment) -> str:
    item = _Checklist(text, file).leaves[task]
    details = [line for line in item.details if line.text]
    listed = [line for line in details if line.indent > item.line.indent and not line.fence and BULLET.match(line.text)]
    if first := min(listed, key=lambda line: line.indent, default=None):
        bullet = first.margin + (first.text[0] if first.text[0] in "*+" else "-")
    else:
        bullet = item.line.margin + " " * max(2, item.mark[0] - 1 - item.line.offset) + "-"
    end = (details[-1] if details else item.line).end
    return edited(text, Contract(item.details, file).amended(text, amendment, end, [], f"{bullet} "))


class _Checklist:
    def __init__(self, text: str, file: str) -> None:
        self._text = text
        self._file = file
        self._ids = Ids(file)
        self._parents: dict[int, _Details] = {}
        self._groups: dict[str, list[str]] = {}
        self.leaves: dict[str, Item] = {}
        items = [item for item in outline(text, file) if item.title or item.children]
        if not items:
            fix = "write each task on a line of its own, as in `- [ ] Fix the login page`"
            raise TreadleError("there is no checklist in this file", fix, file=file, line=1)
        entries = [self._entry(item) for item in items if not item.children]
        self.states = {entry.line: entry.state for entry in entries}
        self.reading = Reading([self._with_groups_spelt_out(entry) for entry in entries], self._ids.warnings)

    def is_ticked(self, item: Item) -> bool:
        mark = self._text[slice(*item.mark)]
        return bool(mark) and mark in DONE_MARKS

    def _entry(self, item: Item) -> Entry:
        own = self._details(item)
        fields, body, groups = dict(own.fields), "\n".join(own.prose).strip(), []
        for parent in item.ancestors():
            if parent.line.number not in self._parents:
                self._parents[parent.line.number] = self._details(parent)
            above = self._parents[parent.line.number]
            groups.append(above.fields["id"])
            body = "\n".join([f"Part of: {above.fields['title']}", *above.prose, "", body]).strip()
            # A parent's check describes the whole, which only its last part can meet.
            inherited = {key: value for key, value in above.fields.items() if key != "check"}
            fields = {**inherited, **fields, "after": [*above.fields.get("after", []), *fields.get("after", [])]}
            if _last_leaf(parent) is item and "check" in above.fields:
                fields["check"] = [*fields.get("check", []), *above.fields["check"]]
                fields["after"] += self._groups.get(above.fields["id"], [])
        optional = any(map(_OPTIONAL.match, item.headings[-3:]))
        status = "done" if self.is_ticked(item) else "skipped" if optional else "pending"
        entry = Record({**fields, "body": body, "status": status}, self._file, item.line.number).entry(self._ids)
        self.leaves[entry.task.id] = item
        for group in groups:
            self._groups.setdefault(group, []).append(entry.task.id)
        return entry

    def _with_groups_spelt_out(self, entry: Entry) -> Entry:
        """`after` may name a parent, which stands for every task under it."""
        if not entry.task.after:
            return entry
        after = [
            t for name in entry.task.after for t in ([name] if name in self.leaves else self._groups.get(name, [name]))
        ]
        return replace(entry, task=replace(entry.task, after=tuple(dict.fromkeys(after))))

    def _details(self, item: Item) -> _Details:
        contract = Contract(item.details, self._file)
        details = _Details(contract.fields(), contract.prose().splitlines())
        self._ids.warnings += contract.warnings
        own_id = _OWN_ID.match(item.title)
        title = item.title[own_id.end() :] if own_id else item.title
        details.fields.setdefault("title", title)
        details.fields.setdefault("id", own_id[own_id.lastgroup or 0] if own_id else slug(title))
        return details


def _last_leaf(item: Item) -> Item:
    return _last_leaf(item.children[-1]) if item.children else item
