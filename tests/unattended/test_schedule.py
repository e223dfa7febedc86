"""What starts by itself, and when."""

import os
import plistlib
import subprocess
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from support.sample import wait_for

from treadle.errors import TreadleError
from treadle.inbox import decisions
from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.schedule.scheduler import Scheduler
from treadle.schedule.times import times_of

HOUR = 3600


def idle_loop(sample, name, **keys):
    sample.loop(name, agent="true", edit=False, sandbox="off", **keys)


def starts(world, loop):
    runs = world.project().ledger(loop).runs.recent()[::-1]
    return [datetime.fromtimestamp(run.started, ZoneInfo(os.environ["TZ"])).strftime("%a %H:%M %Z") for run in runs]


def live_through(world, first, last, asleep):
    """Tick every half hour, except while the machine sleeps."""
    bounds = []
    for moment in (*asleep, last, first):
        world.set(moment)
        bounds.append(world.time)
    project = world.project()
    while world.time <= bounds[2]:
        if not bounds[0] <= world.time < bounds[1]:
            Scheduler(project).tick()
        world.time += HOUR / 2


@pytest.mark.slow
def test_a_week_with_the_clocks_going_back_and_a_day_asleep(sample, world):
    idle_loop(sample, "nightly", schedule="30 1 * * *")  # on Sunday, 01:30 comes twice
    idle_loop(sample, "weekdays", schedule="0 9,17 * * mon-fri")
    idle_loop(sample, "steady", schedule="every 1d")
    idle_loop(sample, "after", follows="nightly")
    idle_loop(sample, "manual")
    sample.commit()
    live_through(world, "2030-10-31 12:00", "2030-11-07 12:00", asleep=("2030-11-05 00:00", "2030-11-06 06:00"))
    nights = ["Fri 01:30 EDT", "Sat 01:30 EDT", "Sun 01:30 EDT", "Mon 01:30 EST", "Wed 06:00 EST", "Thu 01:30 EST"]
    assert starts(world, "nightly") == starts(world, "after") == nights
    assert starts(world, "weekdays") == [
        *("Thu 17:00 EDT", "Fri 09:00 EDT", "Fri 17:00 EDT", "Mon 09:00 EST", "Mon 17:00 EST"),
        *("Wed 06:00 EST", "Wed 09:00 EST", "Wed 17:00 EST", "Thu 09:00 EST"),
    ]
    assert starts(world, "steady") == [
        *("Thu 12:00 EDT", "Fri 12:00 EDT", "Sat 12:00 EDT", "Sun 11:00 EST", "Mon 11:00 EST"),
        *("Wed 06:00 EST", "Thu 06:00 EST"),
    ]
    assert starts(world, "manual") == []
    assert world.problems() == []


@pytest.mark.slow
def test_a_scheduled_review_feeds_a_fixing_loop_with_no_person(sample, world):
    review = """
        file=$(grep -o "[ab].py" "$PROMPT" | head -1)
        if grep -q BUG $file
        then result '{"status": "fail", "findings": [{"file": "'$file'", "line": 1, "message": "a bug"}]}'
        else result '{"status": "pass"}'; fi"""
    mend = 'echo fine > $(grep -o "[ab].py" "$PROMPT" | head -1)'
    sample.loop("review", tasks={"files": "*.py"}, agent=sample.agent(review), edit=False, schedule="0 3 * * *")
    sample.loop("fix", tasks={"findings": "review"}, agent=sample.agent(mend, "mend"), check="true", follows="review")
    sample.commit({"a.py": "BUG", "b.py": "fine"})
    assert world.tick() == []
    world.set("2030-06-04 03:00")
    assert world.tick() == ["review:done", "fix:done"]
    assert (sample.show("a.py", "treadle/fix"), len(sample.landed("treadle/fix"))) == ("fine", 1)

    sample.commit({"b.py": "BUG"})
    world.set("2030-06-05 03:00")
    assert world.tick() == ["review:done", "fix:done"]
    assert (sample.show("b.py", "treadle/fix"), len(sample.landed("treadle/fix"))) == ("fine", 2)
    assert (sample.json("inbox"), sample.json("decisions"), world.problems()) == ([], [], [])


def test_a_time_that_the_clocks_jump_over_still_runs(sample, world):
    idle_loop(sample, "nightly", schedule="30 2 * * *")
    sample.commit()
    live_through(world, "2030-03-09 00:00", "2030-03-11 04:00", asleep=("2030-01-01 00:00", "2030-01-01 00:00"))
    assert starts(world, "nightly") == ["Sat 02:30 EST", "Sun 03:00 EDT", "Mon 02:30 EDT"]


def test_a_late_start_in_the_repeated_hour_is_not_repeated(world):
    times = times_of(Loop("a", schedule="30 1 * * *"))
    world.set("2030-11-03 01:10")
    second_pass = world.time + HOUR
    world.set("2030-11-04 01:30")
    assert times.after(second_pass) == world.time


def test_a_clock_that_is_set_back_neither_repeats_nor_stalls(sample, world):
    idle_loop(sample, "a", schedule="every 1h")
    sample.commit()
    assert world.tick() == ["a:done"]
    world.time -= 2 * HOUR
    assert world.tick() == []
    world.set("2029-01-01 00:00")
    assert world.tick() == ["a:done"]


@pytest.mark.parametrize("text", ["Every 1h30m", "ｅｖｅｒｙ　９０ｍ", "every  1h 30m"])
def test_an_interval_as_people_type_it(text):
    assert times_of(Loop("a", schedule=text)).after(0) == 5400


@pytest.mark.parametrize("text", ["@daily", "daily", "０　０　＊　＊　＊", "0\t0 * * *"])
def test_a_cron_line_as_people_type_it(text):
    assert times_of(Loop("a", schedule=text)).line == "0 0 * * *"


@pytest.mark.parametrize(
    "text", ["every", "every 30", "every 0m", "every day", "61 * * * *", "* * * *", "* * * * * *", "0 0 30 2 *", "soon"]
)
def test_a_bad_schedule_is_refused_with_its_line(text):
    with pytest.raises(TreadleError, match=r"(?s)a\.md:4: .*fix: write"):
        times_of(Loop("a", "a.md", lines={"schedule": 4}, schedule=text))


def test_a_time_zone_with_no_name_is_an_error_of_the_loop(sample):
    idle_loop(sample, "a", schedule="0 3 * * *")
    assert "Asia/Tokyo" in sample.treadle("health", env={"TZ": "JST-9"}, code=1).stdout


def test_a_cycle_or_an_unknown_leader_is_an_error_and_other_loops_still_run(sample):
    idle_loop(sample, "a", follows="b", schedule="every 1h")
    idle_loop(sample, "b", follows="a")
    idle_loop(sample, "c", follows="sound")
    idle_loop(sample, "sounds", schedule="every 1h")
    sample.commit()
    done = sample.treadle("tick", "--json", code=2)
    assert "a.md:4: `follows` makes a cycle" in done.stderr and "a follows b follows a" in done.stderr
    assert "did you mean `sounds`" in done.stderr
    assert '[{"loop":"sounds","why":"its schedule (every 1h)","stopped":"done","error":null}]' in done.stdout


def test_a_leader_that_fails_makes_nothing_due(sample, world):
    sample.loop("a", agent="no-such-agent", edit=False, schedule="every 1h")
    idle_loop(sample, "b", follows="a")
    sample.commit()
    assert world.tick() == ["a:error"]


@pytest.mark.slow
def test_runs_of_one_loop_never_overlap_and_a_long_one_delays_no_other(sample):
    sample.start_with(["a"], "await go; touch a", schedule="every 1s")
    idle_loop(sample, "other", schedule="every 1h")
    first = sample.spawn("tick")
    wait_for(lambda: sample.calls() and sample.json("status", "other")["stopped"])
    assert sample.json("tick") == []
    (sample.notes / "go").touch()
    assert first.wait(60) == 0
    assert (sample.calls(), sample.landed()) == (["a"], ["a"])


@pytest.mark.slow
def test_a_loop_stays_due_while_next_has_a_task_out(sample, world):
    sample.start_with(["a", "b"], schedule="every 1h")
    sample.treadle("next")
    assert world.tick() == []
    sample.write({"a.txt": "by hand"})
    sample.treadle("ingest")
    assert (world.tick(), sample.calls()) == (["work:done"], ["b"])


def queue(world, sample, **keys):
    decisions.add(world.project().open(), Task("later", "later", when=f"test -e {sample.notes}/ready", **keys))


def test_a_when_task_starts_by_itself_and_alone(sample, world):
    sample.start_with(["listed"])
    queue(world, sample)
    assert world.tick() == []
    (sample.notes / "ready").touch()
    assert world.tick() == ["work:done"]
    assert (world.tick(), sample.landed()) == ([], ["later"])


def test_a_when_task_gets_its_attempts_and_no_more(sample, world):
    sample.loop(agent=sample.agent("echo $TREADLE_ATTEMPT > broken"), check="! cat broken", limits={"attempts": 2})
    sample.commit()
    queue(world, sample)
    (sample.notes / "ready").touch()
    for _ in range(4):
        world.tick()
        world.time += 2 * HOUR
    assert sample.calls() == ["later", "later"]


@pytest.mark.slow
def test_a_when_task_that_a_limit_always_cuts_short_is_given_up(sample, world):
    sample.loop(agent=sample.agent("await never"), check="true", limits={"attempts": 2, "time": 2})
    sample.commit()
    queue(world, sample)
    (sample.notes / "ready").touch()
    assert (world.tick(), world.tick()) == (["work:time"], [])
    for _ in range(4):
        world.time += 2 * HOUR
        world.tick()
    assert (len(sample.calls()), sample.outcomes()) == (2, {"later": "failed:timeout"})


@pytest.mark.slow
def test_daily_cost_holds_across_scheduled_runs(sample, world):
    paid = """touch $TREADLE_TASK; result '{"status": "pass", "usage": {"cost_usd": 1}}'"""
    sample.start_with(list("abc"), paid, schedule="every 10h", limits={"daily_cost": 2})
    ran = []
    for _ in range(4):
        ran += world.tick()
        world.time += 10 * HOUR
    assert ran == ["work:daily_cost"] * 3 + ["work:done"]


@pytest.mark.slow
def test_the_printed_units_run_treadle_with_the_env_file(sample, receiver):
    idle_loop(sample, "a", schedule="every 1h", ping="${MONITOR}")
    sample.commit()
    sample.root = sample.root.rename(sample.folder / "100% it's 日本 $x")
    printed = {
        system: sample.treadle("tick", "--print", system, env={"MONITOR": "a-secret"}).stdout
        for system in ("cron", "systemd", "launchd")
    }
    assert "a-secret" not in str(printed) and "100%% it" in printed["systemd"] and "$$x" in printed["systemd"]
    assert " watch " in plistlib.loads(printed["launchd"].encode())["ProgramArguments"][2]
    sample.write({".git/treadle/env": f"MONITOR='{receiver.ping}'"})
    command = printed["cron"].splitlines()[-1].removeprefix("* * * * * ")
    assert "%" not in command.replace(r"\%", "")
    subprocess.run(["/bin/sh", "-c", command.replace(r"\%", "%")], env={**os.environ, "PATH": "/bin"}, check=True)
    assert receiver.pings() == ["/ping/start", "/ping"]
    assert "its schedule" in (sample.root / ".git/treadle/tick.log").read_text()


@pytest.mark.slow
def test_a_unit_finds_the_logins_that_a_terminal_does(sample):
    logins = {"USER": "me", "SSH_AUTH_SOCK": "/run/it's a %socket}", "GH_CONFIG_DIR": "/today"}
    sample.start_with(["a"], schedule="every 1h", check="true", sandbox="off", setup=f"env > {sample.notes}/seen")
    printed = {
        name: sample.treadle("tick", "--print", name, env=logins).stdout for name in ("cron", "systemd", "launchd")
    }
    assert "\nOOMPolicy=continue\n" in printed["systemd"] and "claude setup-token" in printed["launchd"]
    command = printed["cron"].splitlines()[-1].removeprefix("* * * * * ").replace(r"\%", "%")
    subprocess.run(["/bin/sh", "-c", command], env={**os.environ, "GH_CONFIG_DIR": "/the system's"}, check=True)
    seen = (sample.notes / "seen").read_text().splitlines()
    assert {"USER=me", "SSH_AUTH_SOCK=/run/it's a %socket}", "GH_CONFIG_DIR=/the system's"} <= set(seen)
    crowded = sample.treadle("tick", "--print", "cron", env={"GNUPGHOME": "/long" * 200}).stdout
    assert "put them there too: GNUPGHOME" in crowded
