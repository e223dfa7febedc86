"""The tables that the Markdown report and the page share, as plain text for each to escape."""

from collections import Counter, defaultdict
from typing import NamedTuple

import msgspec

from treadle.i18n import tr
from treadle.reports.coverage import COVERED, Cell
from treadle.reports.figures import figure_rows
from treadle.reports.results import Results
from treadle.reports.wording import detail_words, reason_words, word
from treadle.text import gist

_MOST_DATA_COLUMNS = 12


class Table(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[str]]
    lead: str = ""


def coverage(results: Results) -> Table:
    columns, cells = results.coverage.columns, results.coverage.cells
    counts = Counter((cell.column, cell.coverage) for cell in cells)
    rows = [[column, *(f"{counts[column, name]:,}" for name in COVERED)] for column in columns if len(columns) > 1]
    everything = [tr("all"), *(f"{results.coverage.counts[name]:,}" for name in COVERED)]
    return Table(tr("Coverage"), ["", *map(tr, COVERED)], [*rows, everything])


def scores(results: Results) -> Table:
    rows = [
        [
            score.variant or tr("all"),
            "" if score.mean is None else f"{score.mean:.2f}",
            tr("{some} of {total}", some=f"{score.scored:,}", total=f"{score.cases:,}"),
        ]
        for score in results.scores
    ]
    return Table(tr("Scores"), [tr("Variant"), tr("Mean"), tr("Scored")], rows)


def cases(results: Results) -> Table:
    columns, grid = results.coverage.columns, results.coverage.grid()
    rows = [
        [row, *(mark(grid[row, column]) if (row, column) in grid else "" for column in columns)]
        for row in (results.coverage.rows if results.scores else ())
    ]
    return Table(tr("Scores by case"), [tr("Case"), *columns], rows)


def mark(cell: Cell) -> str:
    if cell.coverage != "done":
        return tr(cell.coverage)
    if cell.score is not None:
        return f"{cell.score:.3g}"
    if cell.findings:
        return f"{cell.findings:,}"
    return "!" if cell.unlisted else "✓"


def findings(results: Results) -> Table:
    rows = [[f.id, word(f.severity), f.place, f.rule or "", f.message, f.suggestion] for f in results.in_state("open")]
    lead = results.findings_sentence if results.findings or results.commit else ""
    head = [tr("Id"), tr("Severity"), tr("Place"), tr("Rule"), tr("Message"), tr("Suggestion")]
    return Table(tr("Findings"), head, rows, lead)


def dismissed(results: Results) -> Table:
    rows = [[f.id, f.place, f.message, f.dismissal or ""] for f in results.in_state("dismissed")]
    return Table(tr("Dismissed"), [tr("Id"), tr("Place"), tr("Message"), tr("Reason")], rows)


def gaps(results: Results) -> Table:
    """Every task that is not done. A file that is skipped for every rule is one row."""
    groups: dict[tuple[str, str, str], list[Cell]] = defaultdict(list)
    for cell in results.coverage.cells:
        if cell.coverage != "done":
            detail = detail_words(cell.reason, gist(cell.detail))
            why = ": ".join(filter(None, (cell.reason and reason_words(cell.reason), detail)))
            groups[cell.row or cell.id, word("stale" if cell.coverage == "stale" else cell.state), why].append(cell)
    rows = [
        [name, state, why]
        for (row, state, why), cells in groups.items()
        for name in ([row] if len(cells) == len(results.coverage.columns) > 1 else [cell.id for cell in cells])
    ]
    return Table(tr("Not covered"), [tr("Task"), tr("State"), tr("Why")], rows)


def data(results: Results) -> Table:
    """Objects with few members get a column for each. A summary alone is worth a row, except in a grid."""
    cells = [
        c for c in results.coverage.cells if c.data not in (None, {}) or c.unlisted or (c.summary and c.column is None)
    ]
    objects = [cell.data or {} for cell in cells if isinstance(cell.data, dict | None)]
    keys = list(dict.fromkeys(key for members in objects for key in members))
    spread = len(objects) == len(cells) and len(keys) <= _MOST_DATA_COLUMNS
    rows = [
        [
            cell.id if cell.coverage == "done" else f"{cell.id} ({tr(cell.coverage)})",
            cell.summary or (tr("It found something, but did not say what.") if cell.unlisted else ""),
            *(_text((cell.data or {}).get(key)) for key in (keys if spread else ())),
            *([] if spread else [_text(cell.data)]),
        ]
        for cell in cells
    ]
    return Table(tr("Results"), [tr("Task"), tr("Summary"), *(keys if spread else [tr("Data")])], rows)


def figures(results: Results) -> Table:
    return Table(tr("Figures"), [tr("Figure"), tr("Value")], [list(row) for row in figure_rows(results.figures)])


def without_empty_columns(table: Table) -> Table:
    used = [n for n in range(len(table.head)) if any(row[n] for row in table.rows)]
    return table._replace(head=[table.head[n] for n in used], rows=[[row[n] for n in used] for row in table.rows])


def _text(value: object) -> str:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "\n".join(map(_text, value))
    if value is None:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
