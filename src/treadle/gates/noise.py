"""Telling a difference from noise, in as few runs as will do.

The old and the new files run in pairs, and a coin decides which goes first. So where they do not differ, each is as
likely to win a pair, whatever shape the noise has and however it drifts. Wald's sequential probability ratio test
counts the wins. Before that can end, Mann and Whitney's exact test may: five runs of one side all beat five of
the other.
"""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from treadle.model.metric import Difference

_WINS = 0.85  # the share of pairs that a real difference is taken to win
_SURE, _HOPELESS = 150, 1 / 30  # ratios of likelihood. Chance alone ever reaches the first at most once in 150
_PLAIN_PAIRS = 5  # chance alone sets them wholly apart once in 252
MOST_PAIRS = 40
FIRST_RUNS = 3  # that must agree, before a number counts as steady

Run = Callable[[], float]  # less is better


class Comparison(NamedTuple):
    difference: Difference
    old: list[float]
    new: list[float]


def compare_steady(old: Run, new: Run, known: float) -> Comparison | None:
    """Compare by a number that has never varied, and is `known` of the old files. None if it turns out to vary."""
    after, before = new(), old()
    if before != known:
        return None
    if after == before:
        return Comparison("same", [before], [after])
    return Comparison("better" if after < before else "worse", [before], [after] * 2) if new() == after else None


def compare_noisy(old: Run, new: Run, coin: Random, *, only_gains: bool) -> Comparison:
    """Compare by a number that varies. With `only_gains`, no run is spent on telling a loss from no difference."""
    before: list[float] = []
    after: list[float] = []
    undecided: list[Difference] = ["better"] if only_gains else ["better", "worse"]
    while undecided and len(before) < MOST_PAIRS:
        for run, numbers in coin.sample([(old, before), (new, after)], 2):
            numbers.append(run())
        for difference in list(undecided):
            is_shown = _is_lower(after, before) if difference == "better" else _is_lower(before, after)
            if is_shown:
                return Comparison(difference, before, after)
            if is_shown is False:
                undecided.remove(difference)
    return Comparison("same", before, after)


def _is_lower(these: Sequence[float], those: Sequence[float]) -> bool | None:
    """None while more pairs are needed. A tie is no win."""
    wins = sum(this < that for this, that in zip(these, those, strict=True))
    ratio = (2 * _WINS) ** wins * (2 * (1 - _WINS)) ** (len(these) - wins)
    if ratio >= _SURE or (len(these) == _PLAIN_PAIRS and max(these) < min(those)):
        return True
    return False if ratio <= _HOPELESS else None
