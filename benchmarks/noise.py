"""How often the gate `metric` lets a change land, by simulated noise; and how far a `ratchet` can slip in a night."""

import math
import sys
from collections.abc import Callable
from random import Random
from statistics import fmean

from treadle.gates.noise import FIRST_RUNS, Comparison, compare_noisy, compare_steady

Machine = Callable[[float], float]  # from the true number to what one run prints


def normal(random: Random) -> Machine:
    return lambda true: true + random.gauss()


def heavy_tailed(random: Random) -> Machine:
    """Student's t with three degrees of freedom, scaled to a standard deviation of 1."""
    return lambda true: true + random.gauss() / math.sqrt(random.gammavariate(1.5, 2))


def stalling(random: Random) -> Machine:
    """One run in twenty is held up by ten standard deviations of the others."""
    return lambda true: true + random.gauss() + (10 if random.random() < 0.05 else 0)


def drifting(random: Random) -> Machine:
    """A trend of up to half a standard deviation a run, either way, with a random walk on it."""
    level, trend = 0.0, random.uniform(-0.5, 0.5)

    def run(true: float) -> float:
        nonlocal level
        level += random.gauss(trend, 0.3)
        return true + level + random.gauss()

    return run


def coarse(random: Random) -> Machine:
    """A clock whose steps are two standard deviations, so that it often repeats itself."""
    offset = random.uniform(0, 2)
    return lambda true: 2 * round((true + offset + random.gauss()) / 2)


NOISES = (normal, heavy_tailed, stalling, drifting, coarse)


def first_try(machine: Machine, gain: float, random: Random) -> Comparison:
    """Judge a change as the gate judges a loop's first, when least is known of the number."""
    runs = (lambda: machine(0)), (lambda: machine(-gain))
    first = {machine(0) for _ in range(FIRST_RUNS)}
    steady = compare_steady(*runs, *first) if len(first) == 1 else None
    return steady or compare_noisy(*runs, random, only_gains=True)


def rate(noise: Callable[[Random], Machine], gain: float, changes: int) -> tuple[float, float]:
    """The share of changes that land, and the runs that one takes."""
    random = Random(1)
    found = [first_try(noise(random), gain, random) for _ in range(changes)]
    return fmean(one.difference == "better" for one in found), fmean(len(one.old + one.new) for one in found)


def night(random: Random, loss: float, *, anchored: bool, tasks: int = 50) -> tuple[float, int]:
    """How much worse the number ends, and how many tasks are refused, where each task costs `loss`."""
    machine, tip, refused = normal(random), 0.0, 0

    def is_worse(old: float, new: float) -> bool:
        found = compare_noisy(lambda: machine(old), lambda: machine(new), random, only_gains=False)
        return found.difference == "worse"

    for done in range(tasks):
        if is_worse(tip, tip + loss) or (anchored and done and is_worse(0, tip + loss)):
            refused += 1
        else:
            tip += loss
    return tip, refused


def main(changes: int) -> None:
    print("| noise | no gain | 1 SD | 2 SD | 3 SD | 10 SD |\n|---|---|---|---|---|---|")
    for noise in NOISES:
        rates = (rate(noise, gain, changes) for gain in (0, 1, 2, 3, 10))
        print(f"| {noise.__name__} | {' | '.join(f'{share:.1%} ({runs:.0f})' for share, runs in rates)} |")
    random = Random(1)
    for loss, anchored in ((0.3, False), (0.3, True), (0, True)):
        ends, refused = zip(*(night(random, loss, anchored=anchored) for _ in range(200)), strict=True)
        print(f"50 tasks that lose {loss} SD, {anchored=}: {fmean(ends):.1f} SD worse, {fmean(refused):.1f} refused")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
