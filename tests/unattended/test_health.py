"""No loop stops silently."""

import signal
from unittest import mock

import pytest
from support.sample import wait_for

from treadle.project.context import Project
from treadle.schedule import health
from treadle.schedule.scheduler import Scheduler

HOUR = 3600


@pytest.mark.slow
def test_a_watch_that_is_killed_during_a_run_gives_one_alert_and_the_next_tick_resumes(sample, receiver):
    sample.start_with(["a"], "await go; touch a", schedule="every 1h", notify=receiver.notify, level=2)
    watch = sample.spawn("watch")
    wait_for(sample.calls)
    assert "work: ok. It is running now." in sample.treadle("health").stdout
    watch.kill()
    watch.wait()
    assert "work: dead" in sample.treadle("health", code=1).stdout
    sample.treadle("health", code=1)
    assert receiver.titles() == ["the runner died"]
    (sample.notes / "go").touch()
    assert [ran["why"] for ran in sample.json("tick")] == ["its last run was cut short"]
    assert (sample.landed(), receiver.titles()) == (["a"], ["the runner died", "1 task landed"])
    sample.treadle("health")


@pytest.mark.slow
def test_an_idle_watch_that_is_killed_gives_one_alert_for_all_its_loops(sample, receiver):
    for name in "ab":
        sample.loop(name, agent="true", edit=False, schedule="every 1h", notify=receiver.notify)
    sample.commit()
    watch = sample.spawn("watch")
    wait_for(lambda: all(each["stopped"] for each in sample.json("status")))
    assert "already watching" in sample.treadle("watch", code=2).stderr
    watch.kill()
    watch.wait()
    assert [each["healthy"] for each in sample.json("health", code=1)] == [False, False]
    (alert,) = receiver.alerts()
    assert f"(pid {watch.pid}," in alert["message"] and alert["type"] == "failure"


@pytest.mark.slow
def test_a_watch_that_is_ended_in_good_order_is_no_death(sample):
    sample.start_with(["a"], "await go; touch a", schedule="every 1h")
    watch = sample.spawn("watch")
    wait_for(sample.calls)
    watch.terminate()
    assert watch.wait(60) == 130
    sample.treadle("health")
    (sample.notes / "go").touch()
    sample.treadle("tick")
    assert sample.landed() == ["a"]


@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_is_left_dead(sample):
    sample.start_with(["a"], "await never", schedule="every 1h")
    for calls in range(1, 5):
        tick = sample.spawn("tick")
        wait_for(lambda: len(sample.calls()) == calls)  # noqa: B023
        tick.kill()
        tick.wait()
    assert sample.json("tick") == []
    sample.treadle("health", code=1)


@pytest.mark.slow
def test_a_frozen_runner_hangs(sample, receiver):
    sample.start_with(["a"], "await never", notify=receiver.notify)
    run = sample.spawn("run")
    wait_for(sample.calls)
    project = Project(sample.root)
    with project.database.transaction():  # so that it is not frozen in the middle of a write
        run.send_signal(signal.SIGSTOP)
    with mock.patch.object(health, "PULSE_PATIENCE", 0.5):
        Scheduler(project).tick()
    assert receiver.titles() == ["the runner hangs"]
    (found,) = health.check(project, patience=0.5)
    assert ([problem.kind for problem in found.problems], receiver.titles()) == (["hung"], ["the runner hangs"])


def test_a_schedule_that_nothing_ticks_is_overdue_once(sample, world, receiver):
    sample.start_with(["a"], schedule="0 3 * * *", notify=receiver.notify, ping=receiver.ping)
    assert world.problems() == []
    assert "It has never run." in sample.treadle("health").stdout
    world.set("2030-06-04 03:14")
    assert world.problems() == []
    for moment in ("2030-06-04 03:16", "2030-06-09 00:00"):
        world.set(moment)
        assert world.problems() == ["work:overdue"]
    assert (receiver.titles(), receiver.pings()) == (["the loop is overdue"], ["/ping/fail"])
    assert (world.tick(), world.problems()) == (["work:done"], [])


def test_a_loop_that_cannot_start_is_a_failed_run_and_then_failing(sample, world, receiver):
    sample.start_with(["a"], agent="no-such-agent", schedule="every 1h", notify=receiver.notify, ping=receiver.ping)
    assert (world.tick(), world.problems()) == (["work:error"], [])
    for _ in range(2):
        world.time += HOUR
        assert (world.tick(), world.problems()) == (["work:error"], ["work:failing"])
    assert receiver.titles() == ["the run failed", "the loop keeps failing"]
    assert "no-such-agent" in receiver.alerts()[0]["message"] and "/ping" not in receiver.pings()


def test_a_loop_file_that_breaks_or_goes_is_told_to_those_it_last_named(sample, world, receiver):
    sample.loop(agent="true", edit=False, schedule="every 1h", notify=receiver.notify)
    sample.commit()
    world.tick()
    sample.write({".treadle/loops/work.md": "---\nagnet: x\n---\n"})
    assert (world.tick(), world.tick(), world.problems()) == ([], [], ["work:broken"])
    (sample.root / ".treadle/loops/work.md").unlink()
    assert (world.problems(), world.problems()) == (["work:gone"], [])
    assert receiver.titles() == ["the loop cannot run", "the loop's file is gone"]
