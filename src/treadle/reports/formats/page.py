"""One HTML page that needs nothing else: no script, and nothing to fetch."""

from collections.abc import Iterator
from html import escape

from treadle.reports.coverage import Cell
from treadle.reports.formats import tables
from treadle.reports.results import Results
from treadle.text import gist, printable

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --done: #2da44e; --found: #d4820a; --failed: #e5484d;
  --stale: #8e6bd8; --pending: #888; --skipped: #8886 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin: 2rem 0 .5rem; font-size: 1.15rem }
.scroll { overflow: auto; max-height: 80vh }
table { border-collapse: collapse }
th, td { border-bottom: 1px solid var(--line); padding: .3rem .7rem; text-align: left; vertical-align: top;
  white-space: pre-wrap; overflow-wrap: break-word; max-width: 36rem }
thead th { position: sticky; top: 0; background: Canvas; vertical-align: bottom }
tbody th { font-weight: normal }
.grid td { text-align: center; border: 2px solid Canvas; min-width: 3.5rem;
  background: color-mix(in srgb, var(--own, transparent) 28%, Canvas) }
.grid thead th + th { max-width: 9rem; text-align: center } .grid a { color: inherit; font-weight: bold }
.bar { display: flex; height: .6rem; border-radius: .3rem; overflow: hidden } .bar i { background: var(--own) }
.done { --own: var(--done) } .found { --own: var(--found) } .failed { --own: var(--failed) }
.stale { --own: var(--stale) } .pending { --own: var(--pending) } .skipped { --own: var(--skipped) }
tr:target { outline: 2px solid var(--found); scroll-margin-top: 3rem }
@media print { .scroll { max-height: none } }
"""


def render(results: Results) -> str:
    bar = "".join(f'<i class="{name}" style="flex:{n}"></i>' for name, n in results.coverage.counts.items() if n)
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{_text(results.loop)}: Treadle report</title>\n<style>{_STYLE}</style>",
        f'<h1>{_text(results.loop)}</h1>\n<p>{_text(results.heading)}</p>\n<div class="bar">{bar}</div>',
        *_table(tables.coverage(results)),
        *_table(tables.scores(results)),
        *_table(tables.findings(results), anchored=True),
        *_grid(results),
        *(
            part
            for make in (tables.dismissed, tables.gaps, tables.data, tables.figures)
            for part in _table(make(results))
        ),
        "</html>\n",
    ]
    return "\n".join(parts)


def _table(table: tables.Table, *, anchored: bool = False) -> Iterator[str]:
    """With `anchored`, each row can be linked to by its first cell."""
    title, head, rows, lead = tables.without_empty_columns(table)
    if rows or lead:
        yield f"<h2>{_text(title)}</h2>" + (f"\n<p>{_text(lead)}</p>" if lead else "")
    if rows:
        yield f'<div class="scroll" tabindex="0"><table>{_head(head)}<tbody>'
        for row in rows:
            anchor = f' id="f-{_text(row[0])}"' if anchored else ""
            yield f"<tr{anchor}>{''.join(f'<td>{_text(cell)}</td>' for cell in row)}</tr>"
        yield "</tbody></table></div>"


def _grid(results: Results) -> Iterator[str]:
    coverage, grid = results.coverage, results.coverage.grid()
    if not grid:
        return
    first = {finding.task: finding.id for finding in reversed(results.in_state("open"))}
    title, corner = ("Scores by case", "Case") if results.scores else ("Files by rules", "File")
    yield f"<h2>{title if any(coverage.columns) else 'Files'}</h2>"
    if not results.scores:
        yield "<p>✓ is done and clean; a number counts open findings; ! found something, but listed nothing.</p>"
    yield f'<div class="scroll" tabindex="0"><table class="grid">{_head([corner, *coverage.columns])}<tbody>'
    for row in coverage.rows:
        cells = "".join(_cell(grid.get((row, column)), first) for column in coverage.columns)
        yield f'<tr><th scope="row">{_text(row)}</th>{cells}</tr>'
    yield "</tbody></table></div>"


def _cell(cell: Cell | None, first_findings: dict[str, str]) -> str:
    if not cell:
        return "<td></td>"
    found = cell.coverage == "done" and (cell.findings or cell.unlisted or cell.score == 0)
    mark, told = tables.mark(cell), gist(cell.detail or cell.summary) if cell.detail or cell.summary else ""
    linked = f'<a href="#f-{_text(first_findings[cell.id])}">{mark}</a>' if cell.id in first_findings else mark
    title = f' title="{_text(told)}"' if told else ""
    return f'<td class="{"found" if found else cell.coverage}"{title}>{linked}</td>'


def _head(names: list[str]) -> str:
    cells = "".join(f'<th scope="col">{_text(name)}</th>' for name in names)
    return f"<thead><tr>{cells}</tr></thead>"


def _text(text: str) -> str:
    return escape(printable(text))
