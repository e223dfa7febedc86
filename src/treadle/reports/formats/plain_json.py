"""For programs."""

import msgspec

from treadle.reports.results import Results


def render(results: Results) -> str:
    coverage = results.coverage
    whole = {
        "loop": results.loop,
        "commit": results.commit,
        "coverage": coverage.figures,
        "tasks": coverage.cells,
        "findings": results.findings,
        "scores": results.scores,
        "tries": [point.attempt for point in results.plot.points] if results.plot else [],
        "figures": results.figures,
    }
    return msgspec.json.encode(whole).decode() + "\n"
