"""Everything that `report` shows, gathered once for all its formats."""

from collections import Counter, defaultdict
from statistics import fmean

import msgspec

from treadle.i18n import later, tr
from treadle.ledger.findings import SEVERITIES, FindingRecord
from treadle.model.metric import Try
from treadle.project.context import Context
from treadle.reports.coverage import Cell, Coverage, coverage_of, tallied
from treadle.reports.figures import Figures, figures_of
from treadle.reports.plot import Plot, plot_of
from treadle.sources.sweeps.kinds import Files
from treadle.text import counted

_SETTLED = later("dismissed"), later("closed")
_LONGEST_DIFF = 50_000


class Score(msgspec.Struct, frozen=True):
    variant: str
    mean: float | None  # of the cases that have a score
    scored: int
    cases: int


class Results(msgspec.Struct, frozen=True):
    loop: str
    commit: str | None  # that a sweep of files was listed from
    coverage: Coverage
    findings: list[FindingRecord]
    scores: list[Score]
    figures: Figures
    plot: Plot | None = None
    diffs: list[str] = []  # of each of its points

    @property
    def heading(self) -> str:
        words = later("{done}, at commit {commit}.") if self.commit else later("{done}.")
        return tr(words, done=self.coverage.sentence, commit=(self.commit or "")[:10])

    @property
    def findings_sentence(self) -> str:
        states = Counter[str](finding.state for finding in self.findings)
        severities = Counter(finding.severity for finding in self.in_state("open"))
        split = tallied({name: severities[name] for name in reversed(SEVERITIES)})
        others = "".join(f"; {tallied({name: states[name]})}" for name in _SETTLED if states[name])
        return counted(states["open"], "open finding") + (f" ({split})" if split else "") + others + "."

    def in_state(self, state: str) -> list[FindingRecord]:
        return [finding for finding in self.findings if finding.state == state]


def results_of(context: Context) -> Results:
    from treadle.backlog.listers.files import swept

    with context.ledger.transaction():  # one moment of a run that is under way
        coverage, findings = coverage_of(context), context.ledger.findings.all()
        last = swept(context) if isinstance(context.source, Files) else None
    commit = last.commit if last else None
    scores, plot = _scores(coverage.cells), plot_of(context)
    diffs = [_diff_of(context, point.attempt) for point in plot.points] if plot else []
    return Results(context.loop.name, commit, coverage, findings, scores, figures_of(context), plot, diffs)


def _diff_of(context: Context, one: Try) -> str:
    if not (one.commit and context.repo.resolve(one.commit)):
        return ""
    diff = context.repo.objects.diff(one.base, one.commit).decode(errors="replace")
    return context.pool.mask.text(diff)[:_LONGEST_DIFF] + ("\n[cut short]" if len(diff) > _LONGEST_DIFF else "")


def _scores(cells: list[Cell]) -> list[Score]:
    if all(cell.score is None for cell in cells):
        return []
    by_variant: dict[str, list[float | None]] = defaultdict(list)
    for cell in cells:
        by_variant[cell.column or ""].append(cell.score)
    scores = []
    for variant, given in by_variant.items():
        known = [score for score in given if score is not None]
        scores.append(Score(variant, fmean(known) if known else None, len(known), len(given)))
    return scores
