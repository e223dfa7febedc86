"""Gate: the work improves the task's number, beyond the noise. That is proof."""

from treadle.gates.benchmark import Benchmark
from treadle.gates.candidate import Candidate
from treadle.gates.gauge import Gauge, NoNumber
from treadle.gates.rulings import Hold, Refusal, Ruling
from treadle.model.metric import Metric, number_text
from treadle.text import listed


def judge(candidate: Candidate) -> Ruling:
    order, metric = candidate.order, candidate.order.metric
    if not metric:
        return None
    benchmark = Benchmark(candidate.objects, order, metric.command)
    commit, edited = benchmark.laid_over(candidate), benchmark.changed_by(candidate)
    note = note_on(edited)
    if edited and (order.is_try or len(edited) == len(candidate.changes)):
        return Refusal("no_gain", f"it changes the benchmark, which never counts as a gain{note}")
    try:
        found = gauge_for(candidate, metric).compare(order.base, commit, only_gains=True)
    except NoNumber as error:
        return Refusal("no_gain", f"the work gives no number{note}: {error.message}")
    candidate.found.measurements.append(found)
    if found.difference != "better":
        return Refusal("no_gain", f"the number is no {metric.better} beyond the noise: {found.figures}{note}")
    if order.task.metric and metric.target is not None and not metric.is_reached_by(found.after.median):
        return Refusal("no_gain", f"the number is short of its target, {number_text(metric.target)}: {found.figures}")
    return hold_for(candidate, metric, edited)


def gauge_for(candidate: Candidate, metric: Metric) -> Gauge:
    checker = candidate.checker
    return Gauge(metric, checker.slot, candidate.pool.attempt_folder(candidate.order.id) / "metric.log", checker.halt)


def note_on(edited: list[str]) -> str:
    return f" (it is measured with the base's {listed(edited)}, unless `allow` names that)" if edited else ""


def hold_for(candidate: Candidate, metric: Metric, edited: list[str]) -> Hold | None:
    """Once an edit to the benchmark has landed, it measures all later work. So a person must see it."""
    if not edited or candidate.approved:
        return None
    detail = f"it passes, but changes {listed(edited)}, which `{metric.command}` may run"
    return Hold("protected", f"{detail}. If that is what is measured, and not the benchmark, add it to `allow`")
