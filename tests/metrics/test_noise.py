"""The statistics, on the simulated noise that the manual's rates come from."""

import runpy
from pathlib import Path
from random import Random

import pytest

from treadle.gates.gauge import number_in
from treadle.gates.noise import MOST_PAIRS, compare_noisy, compare_steady
from treadle.model.metric import number_text

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/noise.py"))


def runs(*numbers):
    return iter(numbers).__next__


@pytest.mark.parametrize("noise", SIMULATION["NOISES"])
def test_what_does_nothing_seldom_lands_and_a_gain_of_three_deviations_does(noise):
    assert SIMULATION["rate"](noise, 0, 1000)[0] <= 0.02
    assert SIMULATION["rate"](noise, 3, 200)[0] >= 0.95


def test_an_advantage_of_going_second_is_no_gain():
    random = Random(1)
    clock = runs(*(number + random.random() for _ in range(200 * MOST_PAIRS) for number in (10, 5)))
    found = [compare_noisy(clock, clock, random, only_gains=True).difference for _ in range(200)]
    assert found.count("better") <= 4


def test_a_plain_answer_comes_early():
    slow, quick = (10, 11, 10, 12, 10), (5, 6, 5, 4, 5)
    assert compare_noisy(runs(*slow), runs(*quick), Random(1), only_gains=True).difference == "better"
    assert compare_noisy(runs(*quick), runs(*slow), Random(1), only_gains=False).difference == "worse"
    assert compare_noisy(runs(*quick[:3]), runs(*slow[:3]), Random(1), only_gains=True).difference == "same"


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [((7,), (7,), "same"), ((7,), (6, 6), "better"), ((7,), (8, 8), "worse"), ((8,), (6,), None), ((7,), (6, 7), None)],
)
def test_a_steady_number_costs_two_or_three_runs_unless_it_varies_after_all(old, new, difference):
    found = compare_steady(runs(*old), runs(*new), known=7)
    assert (found and found.difference) == difference


@pytest.mark.parametrize(
    ("stdout", "number"),
    [
        *(("12\n", 12), ("5\n  -1.5e3 \r\n\n", -1500), ("warm\nMETRIC time_ms=0.25\n", 0.25), ("0", 0)),
        *((text, None) for text in ("", "nan", "-inf", "1e999", "METRIC t=nan", "12 ms", "12\ndone", "1,5", "t=3")),
    ],
)
def test_the_last_line_is_the_number(stdout, number):
    assert number_in(stdout) == number


def test_numbers_are_written_for_people():
    written = [number_text(number) for number in (0, 0.123456, 12.5, 1234.5, 1234567, -3e-7, 1e30)]
    assert written == ["0", "0.1235", "12.5", "1,234", "1,234,567", "-3e-07", "1e+30"]
