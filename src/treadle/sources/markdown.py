"""Markdown checklists: plain ones, fix_plan.md, and the plans of Spec Kit and Kiro."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from treadle.errors import TreadleError
from treadle.sources import kiro, spec_kit
from treadle.sources.base import Ids, Reading
from treadle.sources.contract import Contract
from treadle.sources.edits import Amendment, edited
from treadle.sources.lines import BULLET
from treadle.sources.nesting import Node, leaves_of, reading_of
from treadle.sources.outline import Heading, Item, outline
from treadle.sources.records import Record
from treadle.sources.ticking import Ticks, ticked

_OWN_ID = re.compile(
    r"(?:\*\*#?(?P<bold>[A-Z]{0,5}-?\d+(?:\.\d+)*[a-z]?)[.:]?\*\*[.:]?\s"
    r"|(?P<open>\*\*)?(?:\[?(?P<code>T\d{3,}[a-z]?|[A-Z]{2,5}-\d{3,})\]?[.:]?"
    r"|(?P<number>\d+(?:[.．]\d+)+[a-z]?(?=[.．]?\s)|\d+(?=\\?[.．]\s))\\?[.．]?)\s)\s*(?=\S)"
)
_LATER = r"(?:(?:optional|future|nice[ -]to[ -]haves?|someday)(?![\w-])|任意|将来|今後)"
_OPTIONAL_ITEM = re.compile(r"(?i)\W*(?:optional|任意)\W{0,2}[:：)）\]】]|.*[(（](?:optional|任意)[)）]\W*$")
_OPTIONAL_HEADING = re.compile(rf"(?i)\W*(?:(?:phase\s*)?\d[\d.]{{0,9}}\W{{1,9}})?{_LATER}|.*[(（]{_LATER}[)）]")
_OPTIONAL_TITLE = re.compile(rf"(?i)\W*{_LATER}(?: tasks| work| ideas)?\W*$")


class _Checklist(NamedTuple):
    nodes: list[Node]
    warnings: list[str]
    ordered: bool


def read(text: str, file: str) -> Reading:
    checklist = _checklist(text, file)
    return reading_of(checklist.nodes, file, checklist.warnings, ordered=checklist.ordered)


def tick(text: str, file: str, ids: Collection[str]) -> str:
    return ticked(text, file, ids, _tickable)


def amend(text: str, file: str, task: str, amendment: Amendment) -> str:
    item: Item = leaves_of(_checklist(text, file).nodes, Ids(file))[task].at
    details = [line for line in item.details if line.text]
    listed = [line for line in details if line.indent > item.line.indent and not line.fence and BULLET.match(line.text)]
    if item.line.text.startswith("#"):
        bullet = "-"
    elif first := min(listed, key=lambda line: line.indent, default=None):
        bullet = first.margin + (first.text[0] if first.text[0] in "*+" else "-")
    else:
        bullet = item.line.margin + " " * max(2, item.mark.start - 1 - item.line.offset) + "-"
    end = (details[-1] if details else item.line).end
    return edited(text, Contract(item.details, file).amended(text, amendment, end, [], f"{bullet} "))


def _tickable(text: str, file: str) -> tuple[list[Node], Ticks]:
    return _checklist(text, file).nodes, lambda node: [(node.at.mark, "x")]


def _checklist(text: str, file: str) -> _Checklist:
    items, warnings = outline(text, file)
    if not items:
        fix = "write each task on a line of its own, as in `- [ ] Fix the login page`"
        raise TreadleError("there is no checklist in this file", fix, file=file, line=1)
    named = {item: _id_and_title(item.title) for item in items}
    own_ids = [own_id for item, (own_id, _) in named.items() if not item.parent]
    is_spec_kit, is_kiro = spec_kit.recognises(own_ids, file), kiro.recognises(own_ids, text, file)
    nodes: dict[Item, Node] = {}
    numbered: list[tuple[str, Node]] = []  # the last item that is not indented, and those that it is numbered under
    for item, (own_id, title) in named.items():
        contract = Contract(item.details, file)
        warnings += contract.warnings
        optional = item.starred or _OPTIONAL_ITEM.match(title) or _is_optional(item.headings)
        optional = optional or (is_spec_kit and not own_id and spec_kit.is_about_the_plan(item))
        fields = {
            "id": own_id,
            "title": spec_kit.without_marks(title) if is_spec_kit else title,
            **contract.fields(),
            "body": spec_kit.with_phase(item, contract.prose()) if is_spec_kit else contract.prose(),
            "status": "done" if item.is_ticked(text) else "skipped" if optional else "pending",
        }
        node = nodes[item] = Node(Record(fields, file, item.line.number), item)
        node.checkpoint = is_kiro and kiro.is_checkpoint(title)
        if item.parent:
            node.put_under(nodes[item.parent])
        else:
            while numbered and not (numbered[-1][0] and own_id.startswith(numbered[-1][0] + ".")):
                numbered.pop()
            node.put_under(numbered[-1][1] if numbered else None)
            numbered.append((own_id, node))
    if is_spec_kit:
        warnings += spec_kit.arrange(list(nodes.values()))
    return _Checklist(list(nodes.values()), warnings, is_spec_kit or is_kiro)


def _id_and_title(text: str) -> tuple[str, str]:
    found = _OWN_ID.match(text)
    if not found:
        return "", text
    title = text[found.end() :]
    own_id = unicodedata.normalize("NFKC", found["bold"] or found["code"] or found["number"])
    return own_id, title.replace("**", "", 1).strip() or text if found["open"] else title


@lru_cache(maxsize=64)
def _is_optional(headings: tuple[Heading, ...]) -> bool:
    """A plan may well be entitled "Optional chaining", so more is asked of a title than of a section."""
    return any((_OPTIONAL_TITLE if level == 1 else _OPTIONAL_HEADING).match(text) for level, text in headings)
