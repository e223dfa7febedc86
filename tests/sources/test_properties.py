"""What holds for any task file: ticking changes only the status, and amending only the contract."""

import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support.task_files import TaskFiles

from treadle.errors import TreadleError
from treadle.sources import jsonl, markdown, table, ticking
from treadle.sources.amend import amend
from treadle.sources.json_file import JsonFile

JSON = JsonFile(Path("no-state.json"))
NEWLINES = st.sampled_from(["\n", "\r\n"])
TITLES = st.sampled_from(["Same", "画面", "Handle [x] and [ ]", 'a, "todo"; b', "T001 [P] Go", "2. Up", "2.1 Down"])
NOISE = ["", "## Next", "## Future", "  - check: `test [ ]`", "```\n- [ ] code\n```", "<!--\n- [ ] no\n-->", "`- [ ]`"]
ITEMS = st.tuples(
    st.sampled_from(["", "  ", "    ", "\t"]),
    st.sampled_from(["- ", "* ", "1. "]),
    st.sampled_from(" xX-"),
    st.sampled_from([" ", "* "]),
    TITLES,
    st.sampled_from(NOISE),
)


@st.composite
def checklists(draw):
    """The text, and the offset of the box on each line that has one."""
    text, boxes, newline = "", {}, draw(NEWLINES)
    for indent, marker, mark, gap, title, noise in draw(st.lists(ITEMS, min_size=1, max_size=10)):
        boxes[text.count("\n") + 1] = len(text + indent + marker) + 1
        text += f"{indent}{marker}[{mark}]{gap}{title}\n{noise}\n".replace("\n", newline)
    return text.rstrip() if draw(st.booleans()) else text, boxes


def chosen(data, entries):
    return data.draw(st.lists(st.sampled_from([entry.task.id for entry in entries]), unique=True))


def assert_ticks(form, text, name, ids):
    """Those tasks are done, no other task changes, and one at a time gives the same as all at once."""
    ticked, stepwise = form.tick(text, name, ids), text
    expected = [
        (e.task.id, e.task.body, "done" if e.task.id in ids else e.state) for e in form.read(text, name).entries
    ]
    assert [(e.task.id, e.task.body, e.state) for e in form.read(ticked, name).entries] == expected
    for number, task in enumerate(ids):
        if number % 2:  # as if another process did this one
            ticking._versions.clear()
        stepwise = form.tick(stepwise, name, [task])
    assert stepwise == ticked == form.tick(ticked, name, ids)
    return ticked


@given(checklists(), st.data())
def test_ticking_a_checklist_changes_only_boxes(checklist, data):
    text, boxes = checklist
    entries = markdown.read(text, "TODO.md").entries
    ticked = assert_ticks(markdown, text, "TODO.md", chosen(data, entries))
    changed = {at for at, (was, now) in enumerate(zip(text, ticked, strict=True)) if was != now}
    assert changed <= set(boxes.values())
    assert all(text[at] in " -" and ticked[at] == "x" for at in changed)


@given(st.lists(st.tuples(TITLES, st.sampled_from(["todo", "done"])), min_size=1, max_size=6), NEWLINES, st.data())
def test_ticking_records_changes_only_their_status(rows, newline, data):
    escaped, indent = data.draw(st.booleans()), data.draw(st.sampled_from([None, 2, "\t"]))
    dialect = {"delimiter": data.draw(st.sampled_from(",;\t")), "quoting": data.draw(st.sampled_from([0, 1]))}

    def written(form, rows):
        records = [{"note": "todo\nstatus", "status": status, "title": title} for title, status in rows]
        if form is table:
            out = io.StringIO()
            csv.writer(out, lineterminator=newline, **dialect).writerows([records[0], *map(dict.values, records)])
            return out.getvalue()
        if form is jsonl:
            return newline.join(json.dumps(record, ensure_ascii=escaped) for record in records)
        return json.dumps(records, ensure_ascii=escaped, indent=indent).replace("\n", newline)

    for form in (JSON, jsonl, table):
        entries = form.read(written(form, rows), "tasks").entries
        ids = chosen(data, entries)
        after = [(title, "done" if e.task.id in ids else was) for (title, was), e in zip(rows, entries, strict=True)]
        assert assert_ticks(form, written(form, rows), "tasks", ids) == written(form, after)


@settings(max_examples=60)
@given(checklists(), st.text("a `'\"$#(画,", min_size=1).map(str.strip).filter(bool), st.data())
def test_amending_a_checklist_changes_only_that_contract(tmp_path, checklist, check, data):
    before = TaskFiles(tmp_path, "TODO.md", checklist[0]).tasks
    name = data.draw(st.sampled_from(list(before)))
    after = TaskFiles(tmp_path, "TODO.md", amend(tmp_path, "TODO.md", name, {"check": [check], "scope": ["a/"]})).tasks
    assert after[name].check[0] == check
    assert after == before | {name: replace(before[name], check=after[name].check, scope=("a/",))}


PIECES = [
    *'{}[]",:;\n\r\t`#-1 ',
    "title",
    '"title"',
    '"tasks"',
    '"subtasks"',
    "status",
    "- [ ] ",
    "check: ",
    "```",
    "\0",
]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from(["", "title,status\n", "- [ ] A\n"])
)
def test_any_text_gives_tasks_or_an_error_with_a_fix(text, start):
    for form in (markdown, JSON, jsonl, table):
        try:
            ids = [entry.task.id for entry in form.read(start + text, "tasks").entries]
            assert [entry.task.id for entry in form.read(form.tick(start + text, "tasks", ids), "tasks").entries] == ids
        except TreadleError as error:
            assert error.fix and error.file == "tasks"


@pytest.mark.parametrize(
    ("form", "row", "whole"),
    [
        (markdown, "- [ ] t#\n", "#"),
        (JSON, '{"title": "t#", "status": "todo"},', '[#"last"]'),
        (jsonl, '{"title": "t#"}\n', "#"),
        (table, "t#,todo\n", "title,status\n#"),
    ],
)
def test_a_file_is_parsed_once_however_often_it_is_ticked(monkeypatch, form, row, whole):
    parses, leaves_of = [], ticking.leaves_of
    monkeypatch.setattr(ticking, "leaves_of", lambda *args: parses.append(1) or leaves_of(*args))
    text = whole.replace("#", "".join(row.replace("#", str(n)) for n in range(20)))
    for n in range(20):
        form.tick(text, "once", ["t19"])  # an attempt beside it, which never lands
        text = form.tick(text, "once", [f"t{n}"])
    assert ([entry.state for entry in form.read(text, "once").entries][:20], len(parses)) == (["done"] * 20, 1)


@given(st.lists(st.sampled_from(["", "todo", "pending", "open"]), min_size=1, max_size=6), st.data())
def test_ticks_in_any_order_add_up_to_ticking_all_at_once(statuses, data):
    records = [{"title": f"t{n}", **({"status": status} if status else {})} for n, status in enumerate(statuses)]
    files = [
        (JSON, json.dumps(records, indent=2)),
        (jsonl, "\n".join(map(json.dumps, records))),
        (table, "title,status\n" + "".join(f"t{n},{status}\n" for n, status in enumerate(statuses))),
    ]
    ids = data.draw(st.permutations([record["title"] for record in records]))
    for form, first in files:
        text = first
        for task in ids:
            text = form.tick(text, "singly", [task])
        assert text == form.tick(first, "together", ids)
