"""One HTML page that needs nothing else: no script, and nothing to fetch."""

from pathlib import Path

import minijinja

from treadle.i18n import spoken, tr
from treadle.reports import plot
from treadle.reports.coverage import Cell
from treadle.reports.formats import tables
from treadle.reports.results import Results
from treadle.reports.wording import detail_words
from treadle.text import gist, printable

_ABOVE = (tables.coverage, tables.scores, tables.findings)  # the grid
_BELOW = (tables.dismissed, tables.gaps, tables.data, tables.figures)


def render(results: Results) -> str:
    coverage = results.coverage
    first = {finding.task: finding.id for finding in reversed(results.in_state("open"))}
    cells = {place: _cell(cell, first.get(cell.id)) for place, cell in coverage.grid().items()}
    environment = minijinja.Environment(
        templates={"plot": plot.template()},
        globals={"tr": tr},
        auto_escape_callback=lambda _: True,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    page = environment.render_str(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8"),
        language=spoken(),
        loop_name=results.loop,
        heading=results.heading,
        plot=results.plot,
        diffs=list(zip(results.plot.points, results.diffs, strict=True)) if results.plot else [],
        counts=list(coverage.counts.items()),
        above=[_table(make(results), make is tables.findings) for make in _ABOVE],
        scored=bool(results.scores),
        columns=coverage.columns,
        grid=[(row, [cells.get((row, column)) for column in coverage.columns]) for row in coverage.rows],
        below=[_table(make(results)) for make in _BELOW],
    )
    return printable(page)


def _table(table: tables.Table, anchored: bool = False) -> dict[str, object]:
    """Lay out a table. With `anchored`, each row can be linked to by its first cell."""
    return {**tables.without_empty_columns(table)._asdict(), "anchored": anchored}


def _cell(cell: Cell, finding: str | None) -> dict[str, str | None]:
    found = cell.is_faulted
    told = detail_words(cell.reason, gist(cell.detail)) or gist(cell.summary)
    return {"look": "found" if found else cell.coverage, "mark": tables.mark(cell), "told": told, "finding": finding}
