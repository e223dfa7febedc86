"""The grid of a sweep: each file against each rule, or each case against each variant."""

from treadle.reports.coverage import coverage_of
from treadle.steps.context import Project
from treadle.steps.sync import sync
from treadle.web.lookup import loop_in
from treadle.web.render import Page, Query, number_in

_CELLS = 2000
_MOST_ROWS = 200
_FINDINGS = 200


def page(project: Project, query: Query) -> Page:
    context, number = loop_in(project, query), number_in(query, "page") or 1
    sync(context)
    coverage, findings = coverage_of(context), context.ledger.findings.all("open")
    grid, size = coverage.grid(), max(1, min(_MOST_ROWS, _CELLS // max(1, len(coverage.columns))))
    rows = coverage.rows[(number - 1) * size : number * size]
    values = {
        "name": context.loop.name,
        "sentence": coverage.sentence,
        "columns": coverage.columns,
        "rows": [(row, [grid.get((row, column)) for column in coverage.columns]) for row in rows],
        "number": number,
        "more": len(coverage.rows) > number * size,
        "findings": findings[:_FINDINGS],
        "open": len(findings),
    }
    return Page("coverage", f"Coverage of {context.loop.name}", values)
