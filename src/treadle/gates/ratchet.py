"""Gate: the work makes none of the loop's `ratchet` numbers worse.

A loss within the noise cannot be seen, and many would add up. So a number that varies is also held to its anchor: the
commit since which work has only been found no different.
"""

from msgspec.structs import replace

from treadle.gates.benchmark import Benchmark
from treadle.gates.candidate import Candidate
from treadle.gates.gauge import NoNumber
from treadle.gates.metric import gauge_for, hold_for, note_on
from treadle.gates.rulings import Refusal, Ruling
from treadle.model.metric import Metric


def judge(candidate: Candidate) -> Ruling:
    hold = None
    for metric in candidate.order.loop.ratchet:
        ruling = _judge_one(candidate, metric)
        if isinstance(ruling, Refusal):
            return ruling
        hold = hold or ruling
    return hold


def _judge_one(candidate: Candidate, metric: Metric) -> Ruling:
    order, objects, gauge = candidate.order, candidate.objects, gauge_for(candidate, metric)
    benchmark = Benchmark(objects, order, metric.command)
    commit, edited = benchmark.laid_over(candidate), benchmark.changed_by(candidate)
    anchor, since = order.anchors.get(metric.command, order.base), ""
    anchor = anchor if objects.resolve(f"{anchor}^{{commit}}") else order.base
    try:
        found = overall = gauge.compare(order.base, commit)
        if found.difference != "worse" and not gauge.is_steady and anchor != order.base:
            overall, since = gauge.compare(anchor, commit), f", with the small losses since {anchor[:10]}"
    except NoNumber as error:
        return Refusal("ratchet", f"the work gives no number{note_on(edited)}: {error.message}")
    if overall.difference == "worse":
        return Refusal("ratchet", f"`{metric.command}` gets worse{since}: {overall.figures}{note_on(edited)}")
    is_anchored = overall.difference == "same" and not (edited or gauge.is_steady)
    candidate.found.measurements.append(replace(found, is_ratchet=True, anchor=anchor if is_anchored else ""))
    return hold_for(candidate, metric, edited)
