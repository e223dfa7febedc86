"""The tables that the Markdown report and the page share, as plain text for each to escape."""

from collections import Counter, defaultdict
from typing import NamedTuple

import msgspec

from treadle.reports.coverage import COVERED, Cell
from treadle.reports.figures import figure_rows
from treadle.reports.results import Results
from treadle.reports.wording import reason_words, word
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
    everything = ["all", *(f"{results.coverage.counts[name]:,}" for name in COVERED)]
    return Table("Coverage", ["", *COVERED], [*rows, everything])


def scores(results: Results) -> Table:
    rows = [
        [
            score.variant or "all",
            "" if score.mean is None else f"{score.mean:.2f}",
            f"{score.scored:,} of {score.cases:,}",
        ]
        for score in results.scores
    ]
    return Table("Scores", ["Variant", "Mean", "Scored"], rows)


def cases(results: Results) -> Table:
    columns, grid = results.coverage.columns, results.coverage.grid()
    rows = [
        [row, *(mark(grid[row, column]) if (row, column) in grid else "" for column in columns)]
        for row in (results.coverage.rows if results.scores else ())
    ]
    return Table("Scores by case", ["Case", *columns], rows)


def mark(cell: Cell) -> str:
    if cell.coverage != "done":
        return cell.coverage
    if cell.score is not None:
        return f"{cell.score:.3g}"
    if cell.findings:
        return f"{cell.findings:,}"
    return "!" if cell.unlisted else "✓"


def findings(results: Results) -> Table:
    rows = [[f.id, f.severity, f.place, f.rule or "", f.message, f.suggestion] for f in results.in_state("open")]
    lead = results.findings_sentence if results.findings or results.commit else ""
    return Table("Findings", ["Id", "Severity", "Place", "Rule", "Message", "Suggestion"], rows, lead)


def dismissed(results: Results) -> Table:
    rows = [[f.id, f.place, f.message, f.dismissal or ""] for f in results.in_state("dismissed")]
    return Table("Dismissed", ["Id", "Place", "Message", "Reason"], rows)


def gaps(results: Results) -> Table:
    """Every task that is not done. A file that is skipped for every rule is one row."""
    groups: dict[tuple[str, str, str], list[Cell]] = defaultdict(list)
    for cell in results.coverage.cells:
        if cell.coverage != "done":
            why = ": ".join(filter(None, (cell.reason and reason_words(cell.reason), gist(cell.detail))))
            groups[cell.row or cell.id, word("stale" if cell.coverage == "stale" else cell.state), why].append(cell)
    rows = [
        [name, state, why]
        for (row, state, why), cells in groups.items()
        for name in ([row] if len(cells) == len(results.coverage.columns) > 1 else [cell.id for cell in cells])
    ]
    return Table("Not covered", ["Task", "State", "Why"], rows)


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
            cell.id if cell.coverage == "done" else f"{cell.id} ({cell.coverage})",
            cell.summary or ("It found something, but did not say what." if cell.unlisted else ""),
            *(_text((cell.data or {}).get(key)) for key in (keys if spread else ())),
            *([] if spread else [_text(cell.data)]),
        ]
        for cell in cells
    ]
    return Table("Results", ["Task", "Summary", *(keys if spread else ["Data"])], rows)


def figures(results: Results) -> Table:
    return Table("Figures", ["Figure", "Value"], [list(row) for row in figure_rows(results.figures)])


def without_empty_columns(table: Table) -> Table:
    used = [n for n in range(len(table.head)) if any(row[n] for row in table.rows)]
    return table._replace(head=[table.head[n] for n in used], rows=[[row[n] for n in used] for row in table.rows])


def _text(value: object) -> str:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return "\n".join(map(_text, value))
    if value is None:
        return ""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
