"""A paused loop starts only by hand."""

from datetime import datetime

import pytest

from treadle.errors import TreadleError
from treadle.project import pause


@pytest.mark.slow
def test_a_paused_loop_is_not_started_and_not_overdue_until_it_is_resumed(sample, world):
    sample.start_with(["a", "b"], schedule="every 1h")
    sample.treadle("pause")
    world.project()
    world.time += 86400
    assert (world.tick(), world.problems()) == ([], [])
    assert "work: paused" in sample.treadle("health").stdout and sample.json("status")["paused"]
    sample.treadle("run", "--once")
    assert pause.resume(world.project(), "work")
    assert world.problems() == []
    assert (world.tick(), sample.landed()) == (["work:done"], ["a", "b"])


def test_a_pause_ends_by_itself(sample, world):
    sample.start_with(["a"], schedule="every 1h")
    pause.pause(world.project(), "work", world.time + 7200)
    assert world.tick() == []
    world.time += 7200 + 3600
    assert world.problems() == ["work:overdue"]
    assert world.tick() == ["work:done"]


def test_the_commands_say_what_they_did(sample):
    sample.start_with(["a"])
    assert "Nothing is paused" in sample.treadle("resume").stdout
    assert "paused until" in sample.treadle("pause", "work", "--until", "2d").stdout
    assert "work starts by itself again" in sample.treadle("resume").stdout


def test_the_ways_to_write_until():
    now = datetime(2030, 6, 3, 12).timestamp()
    ways = {"1d": "06-04 12:00", "18:00": "06-03 18:00", "9:30": "06-04 09:30", "2030-07-01": "07-01 00:00"}
    assert {way: f"{datetime.fromtimestamp(pause.moment_in(way, now)):%m-%d %H:%M}" for way in ways} == ways
    for bad in ("", "30", "soon", "25:00", "2020-01-01"):
        with pytest.raises(TreadleError, match="--until"):
            pause.moment_in(bad, now)
