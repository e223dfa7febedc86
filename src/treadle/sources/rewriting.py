"""Giving the keys of a contract in Markdown new values, in the form that their author chose."""

from collections.abc import Sequence

from treadle.errors import TreadleError
from treadle.model.task import Task
from treadle.sources.contract import Contract, Written
from treadle.sources.edits import Amendment, Edit, Span, lines_at
from treadle.sources.extent import label_of
from treadle.text import code_span


def amended(
    contract: Contract, text: str, amendment: Amendment, end: int, lead: Sequence[str], bullet: str
) -> list[Edit]:
    """Rewrite keys where they stand. New ones go at the offset `end`, after the lines `lead`."""
    edits, added = [], []
    for key, values in amendment.items():
        if any("\n" in value or "\r" in value for value in values):
            fix = "give it on one line, or put the commands in a script"
            raise TreadleError(f"a `{key}` of several lines cannot be written here", fix, file=contract.file)
        worded = [value for one in contract.written if one.key == key and not one.lines for value in one.values]
        if lost := next((value for value in worded if value not in values), None):
            message = f"`{lost}` is written in words, which cannot be rewritten"
            raise TreadleError(message, "change that line by hand", file=contract.file)
        values = [value for value in values if value not in worded]
        spans = list(map(code_span, values))
        present = [written for written in contract.written if written.key == key and written.lines]
        replacements = {}
        if present and values:
            replacements[present[0].lines[0].number] = _rewritten(present[0], spans)
        elif values:
            added += _field_lines(f"{bullet}{key}: ", key, spans)
        for line in (line for written in present for line in written.lines):
            if line.start < line.end:
                edits.append(lines_at(text, Span(line.start, line.end), replacements.get(line.number, [])))
    return [*edits, lines_at(text, Span(end, end), [*lead, *added])] if added else edits


def lines_of_task(task: Task) -> list[str]:
    """Give what stands under a new task's title."""
    lists = {key: list(map(code_span, getattr(task, key))) for key in ("scope", "check", "after")}
    fields = (line for key, spans in lists.items() if spans for line in _field_lines(f"- {key}: ", key, spans))
    return [*filter(str.strip, task.body.split("\n")), *fields]


def _rewritten(written: Written, spans: list[str]) -> list[str]:
    """Give what stands in place of the key's first line."""
    head, first = written.head, written.lines[0]
    if first is not head:  # the key has prose under it too, which stays
        return [f"{first.margin}- {span}" for span in spans]
    label = label_of(head)
    if label and label.level:
        return [head.margin + head.text, "", *(f"{head.margin}- {span}" for span in spans)]
    rest = label.rest if label else ""
    return _field_lines(head.margin + (head.text.removesuffix(rest) if rest else head.text + " "), written.key, spans)


def _field_lines(start: str, key: str, spans: list[str]) -> list[str]:
    return [start + span for span in spans] if key == "check" else [start + ", ".join(spans)]
