"""Everything that `report` shows, gathered once for all its formats."""

from collections import Counter, defaultdict
from statistics import fmean

import msgspec

from treadle.ledger.findings import SEVERITIES, FindingRecord
from treadle.project.context import Context
from treadle.reports.coverage import Cell, Coverage, coverage_of
from treadle.reports.figures import Figures, figures_of
from treadle.sources.sweeps.kinds import Files
from treadle.text import counted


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

    @property
    def heading(self) -> str:
        return self.coverage.sentence + (f", at commit {self.commit[:10]}." if self.commit else ".")

    @property
    def findings_sentence(self) -> str:
        states = Counter(finding.state for finding in self.findings)
        severities = Counter(finding.severity for finding in self.in_state("open"))
        split = ", ".join(f"{severities[name]:,} {name}" for name in reversed(SEVERITIES) if severities[name])
        others = "".join(f"; {states[name]:,} {name}" for name in ("dismissed", "closed") if states[name])
        return counted(states["open"], "open finding") + (f" ({split})" if split else "") + others + "."

    def in_state(self, state: str) -> list[FindingRecord]:
        return [finding for finding in self.findings if finding.state == state]


def results_of(context: Context) -> Results:
    from treadle.backlog.listers.files import swept

    with context.ledger.transaction():  # one moment of a run that is under way
        coverage, findings = coverage_of(context), context.ledger.findings.all()
        last = swept(context) if isinstance(context.source, Files) else None
    commit = last.commit if last else None
    return Results(context.loop.name, commit, coverage, findings, _scores(coverage.cells), figures_of(context))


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
