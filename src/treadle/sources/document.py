"""A Markdown file that is one task: optional front matter, a heading, prose and a contract."""

import json
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from treadle.config import frontmatter
from treadle.model.task import Condition
from treadle.sources.contract import Contract
from treadle.sources.edits import Amendment, Edit, Span, edited, lines_at
from treadle.sources.labels import DEPENDS, key_of, undecorated
from treadle.sources.lines import HEADING, Line, lines_of
from treadle.sources.records import FLAGS, KEYS, LISTS, canonical, done_like, folded
from treadle.sources.rewriting import amended
from treadle.sources.state_words import is_dated_done, status_in, status_line
from treadle.text import slug

# A key at the margin, with every line of its value but not the comments and blank lines after it.
_KEY = re.compile(
    r"""(?<=[\r\n])["']?(?P<key>[^\s:#"'-][^:"'\r\n]*)["']? *:[ \t]*"""
    r"(?P<value>[^\r\n]*(?:(?:[\r\n]+#[^\r\n]*)*[\r\n]+(?:[ \t]+\S|[-\]])[^\r\n]*)*)(?:\r\n|\r|\n)"
)
# Every file of a folder may begin with such a heading, so it names no task.
_SECTIONS = (
    *("summary", "overview", "description", "context", "background", "goal", "objective", "status", "problem"),
    *("requirements", "prerequisites", "概要", "背景", "目的", "内容", "前提", "前提条件", "要件", "仕様", "やること"),
    *("問題", "課題"),
)
_LABEL = r"\*\*[^*:：]{1,20}(?:[:：]\*\*|\*\*[:：])"
_NEXT_LABEL = re.compile(rf"\s[·•|｜/／]\s(?={_LABEL})")
_SCALAR = re.compile(r"""["']?(?P<word>[^"'#\r\n]*?)["']?\s*(?:#.*)?""")


class Document(NamedTuple):
    fields: dict[str, Any]
    warnings: list[str]
    conditions: list[Condition]


@lru_cache(maxsize=10_000)  # a change to one file of a folder has them all read again
def read(text: str, file: str) -> Document:
    front = frontmatter.split(text, file)
    given = {canonical(key): node.plain() for key, node in front.keys.items()} if front else {}
    given = {key: value for key, value in given.items() if value not in ("", "null", "~")}
    lines = _apart(_body(text, file))
    first = next((line for line in lines if line.text), None)
    heading = HEADING.match(first.text) if first and not first.fence else None
    if (
        heading
        and canonical(heading[2]) not in KEYS
        and not key_of(heading[2])
        and undecorated(heading[2]).removeprefix("task ").removeprefix("タスク").removeprefix("の") not in _SECTIONS
        and (len(heading[1]) == 1 or "title" not in given)
    ):
        given.setdefault("title", heading[2].rstrip("# "))
        lines = [line for line in lines if line is not first]
    contract = Contract(lines, file)
    written, stem = contract.fields(), PurePosixPath(file).stem
    fields = {"id": _id_from(stem), "title": stem, **written, **given}
    for key in (*LISTS, DEPENDS):
        if key in given and key in written:
            fields[key] = [*(given[key] if isinstance(given[key], list) else [given[key]]), *written[key]]
    if "status" not in given:
        if status := status_in(lines):
            fields["status"] = text[slice(*status)]
        elif is_dated_done(lines):
            fields["status"] = "done"
        elif unknown := status_line(lines):
            said = "this status is not understood, so the task is open; if it is finished, write `done`"
            contract.warnings.append(f"{file}:{unknown.number}: {said}")
    if prose := contract.prose():
        lead = [
            value for key, value in given.items() if folded(key) in ("body", "description") and isinstance(value, str)
        ]
        fields["body"] = "\n\n".join([*lead, prose])
    return Document(fields, contract.warnings, contract.conditions)


def id_in_spite_of_faults(text: str, file: str) -> str:
    """Give the id of a file that cannot be read whole: that on a line of its front matter, or else its name's."""
    key = _front_keys(text.removeprefix("\ufeff")).get("id")
    scalar = _SCALAR.fullmatch(key["value"]) if key else None
    word = scalar["word"].strip() if scalar else ""
    return word if word.isprintable() and 0 < len(word) <= 200 else _id_from(PurePosixPath(file).stem)[:200]


def tick(text: str, file: str) -> str:
    """Change the status where it stands. A file that has none gets one in its front matter."""
    keys = _front_keys(text)
    key = next((key for key in ("status", *FLAGS) if key in keys), None)
    if key and (scalar := _SCALAR.fullmatch(text, *keys[key].span("value"))):
        done = done_like(scalar["word"]) if key == "status" else "true"
        return edited(text, [(Span(*scalar.span("word")), " " * (text[scalar.start("word") - 1] == ":") + done)])
    if key:
        return edited(text, [lines_at(text, Span(*keys[key].span()), ["status: done"])])
    if status := status_in(_apart(_body(text, file))):
        return edited(text, [(status, done_like(text[slice(*status)]))])
    if front := frontmatter.FRONT.match(text):
        return edited(text, [lines_at(text, Span(front.end(1), front.end(1)), ["status: done"])])
    return edited(text, [lines_at(text, Span(0, 0), ["---", "status: done", "---"])])


def amend(text: str, file: str, amendment: Amendment) -> str:
    """Rewrite keys. One in the front matter stays there; new ones go in the text, which other tools leave alone."""
    keys = _front_keys(text)
    edits: list[Edit] = []
    for key, values in amendment.items():
        if found := keys.get(key):
            line = f"{found['key']}: {json.dumps(values, ensure_ascii=False)}"
            edits.append(lines_at(text, Span(*found.span()), [line] if values else []))
    rest = {key: [] if key in keys else values for key, values in amendment.items()}
    lines = _body(text, file)
    last = next((line for line in reversed(lines) if line.text), None)
    lead = [] if not last or last.text.startswith("- ") else [""]
    return edited(
        text, [*edits, *amended(Contract(lines, file), text, rest, last.end if last else len(text), lead, "- ")]
    )


def _id_from(stem: str) -> str:
    return stem if all(character.isalnum() or character in "_.-" for character in stem) else slug(stem)


def _body(text: str, file: str) -> list[Line]:
    front = frontmatter.FRONT.match(text)
    return list(lines_of(text, file, front.end() if front else 0))


def _apart(lines: list[Line]) -> list[Line]:
    """Split a line such as `**Priority:** high · **Status:** done` into one line for each field."""
    apart = []
    for line in lines:
        joints = list(_NEXT_LABEL.finditer(line.text)) if not line.fence and line.text.startswith("**") else []
        starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(line.text)]
        if not joints:
            apart.append(line)
            continue
        for start, end in zip(starts, ends, strict=True):
            apart.append(replace(line, text=line.text[start:end].rstrip(), offset=line.offset + start))
    return apart


def _front_keys(text: str) -> dict[str, re.Match[str]]:
    front = frontmatter.FRONT.match(text)
    found = _KEY.finditer(text, 0, front.end(1)) if front else ()
    return {folded(canonical(key["key"])): key for key in found}
