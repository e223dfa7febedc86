"""For a terminal, a pull request or a wiki."""

from treadle.reports.formats import tables
from treadle.reports.results import Results
from treadle.text import markdown_cell

_TABLES = (
    *(tables.coverage, tables.scores, tables.cases, tables.findings),
    *(tables.dismissed, tables.gaps, tables.data, tables.figures),
)


def render(results: Results) -> str:
    parts = [f"# {markdown_cell(results.loop)}", results.heading]
    for table in (tables.without_empty_columns(make(results)) for make in _TABLES):
        if table.rows or table.lead:
            lines = [_row(table.head), "|" + "---|" * len(table.head), *map(_row, table.rows)] if table.rows else []
            parts += filter(None, (f"## {table.title}", table.lead, "\n".join(lines)))
    return "\n\n".join(parts) + "\n"


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(map(markdown_cell, cells))} |"
