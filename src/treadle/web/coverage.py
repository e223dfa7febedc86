"""The grid of a sweep: each file against each rule, or each case against each variant."""

from collections import Counter

from treadle.reports.coverage import coverage_of
from treadle.web.render import Page, number_in
from treadle.web.visit import Visit

_CELLS = 2000
_MOST_ROWS = 200
_FINDINGS = 50


def page(visit: Visit) -> Page:
    context, number = visit.loop(), number_in(visit.query, "page") or 1
    coverage, findings = coverage_of(context), context.ledger.findings.all("open")
    grid, size = coverage.grid(), max(1, min(_MOST_ROWS, _CELLS // max(1, len(coverage.columns))))
    rows = coverage.rows[(number - 1) * size : number * size]
    of_findings = number_in(visit.query, "findings") or 1
    values = {
        "at": visit.place(context),
        "coverage": coverage,
        "rows": [(row, [grid.get((row, column)) for column in coverage.columns]) for row in rows],
        "gaps": [cell for cell in coverage.cells if cell.coverage != "done"],
        "number": number,
        "more": len(coverage.rows) > number * size,
        "findings": findings[(of_findings - 1) * _FINDINGS : of_findings * _FINDINGS],
        "findings_page": of_findings,
        "more_findings": len(findings) > of_findings * _FINDINGS,
        "grave": list({finding.task for finding in findings if finding.severity == "high"}),
        "severities": dict(Counter(finding.severity for finding in findings)),
        "dismissed": context.ledger.findings.all("dismissed"),
        "most": _MOST_ROWS,
    }
    return Page("coverage", values)
