"""A laptop: a run keeps it awake, and time asleep is nobody's fault."""

import os
import signal
import subprocess
import time

import psutil
import pytest
from agents.replays import CAPTURED, Run, SteppingClock, put_on_path, replay, stand_in, success
from support.sample import wait_for

from treadle.process import warden
from treadle.process.tool import run_tool

WORK = 'echo done > "$TREADLE_TASK.txt"'


def inhibitor(sample, name, refuses="nothing"):
    """Holds as the real one does, for as long as its command lives. Gives a way to ask whether it holds."""
    note = sample.notes / "holder"
    script = f"""#!/bin/sh
case "$1" in *{refuses}*) exit 1;; esac
echo $$ "$1" > {note}
while [ "${{1#-}}" != "$1" ]; do shift; done
exec "$@"
"""
    put_on_path(sample, name, script)

    def holds():
        try:
            return psutil.Process(int(note.read_text().split()[0])).status() != psutil.STATUS_ZOMBIE
        except (psutil.Error, OSError, IndexError):
            return False

    return holds


@pytest.mark.slow
@pytest.mark.parametrize("name", ["caffeinate", "systemd-inhibit"])
def test_a_run_holds_the_machine_awake_and_lets_go_even_if_it_is_killed(sample, name):
    holds = inhibitor(sample, name)
    sample.start_with(["one"], "await never")
    run = sample.spawn("run")
    wait_for(sample.calls)
    assert holds()
    run.kill()
    wait_for(lambda: not holds())


def test_a_long_wait_lets_it_sleep_and_the_work_after_it_does_not(sample):
    holds, seen = inhibitor(sample, "caffeinate"), []

    class Clock(SteppingClock):
        def sleep(self, seconds):
            seen.append(holds())
            super().sleep(seconds)

    asks = 'kill -0 "$(cut -d " " -f 1 "$NOTES/holder")" || exit 1\n'
    stand_in(sample, "claude", replay("claude", "usage-limit-5h", "exit 1"), asks + success("claude"))
    sample.start_with(["one"], agent="claude", sandbox="off")
    assert Run(sample, Clock(CAPTURED)).go().stopped == "done"
    assert seen and not any(seen) and not holds()


def test_doctor_says_what_holds_and_what_a_lid_does(sample):
    def said():
        return next(row for row in sample.json("doctor", "--no-trial") if row["subject"] == "sleep")

    sample.start_with(["one"])
    assert "cannot keep the machine awake" in said()["message"] and said()["level"] != "ok"
    inhibitor(sample, "systemd-inhibit", refuses="sleep")
    assert said()["level"] == "ok" and all(word in said()["message"] for word in ("--what=idle", "lid", "wake"))


@pytest.mark.slow
def test_a_freeze_uses_up_no_limit_and_fails_neither_a_call_nor_a_check(sample):
    """The agent and the check each have a deadline of their own, which passes while everything is stopped."""
    hurried = (
        f'begun=$(date +%s); touch "{sample.notes}/$NAME"; until [ -e "{sample.notes}/woken" ]; do sleep 0.05; done; '
        "[ $(($(date +%s) - begun)) -lt 5 ] || exit 1"
    )
    agent = f'[ "$TREADLE_TASK" = one ] && {{ NAME=call; {hurried}; }}; {WORK}'
    check = f"test -e two.txt || exit 0; NAME=check; {hurried}"
    limits = {"attempts": 1, "call_time": 5, "idle": 5, "check_time": 5, "wait": 0}
    sample.start_with(["one", "two"], agent, check=check, limits=limits, parallel=2, prove=False)
    run = sample.spawn("run")
    wait_for(lambda: (sample.notes / "call").exists() and (sample.notes / "check").exists())
    ours = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
    for number, seconds in ((signal.SIGSTOP, 6), (signal.SIGCONT, 0)):
        subprocess.run(["/bin/sh", "-c", f"kill -{int(number)} " + " ".join(str(p.pid) for p in ours)], check=False)
        time.sleep(seconds)
    (sample.notes / "woken").touch()
    out, err = run.communicate()
    assert "the machine slept" in out + err
    assert (sample.tasks()["one"]["attempts"], sample.outcomes()) == (0, {"one": "pending", "two": "done"})


def test_a_tool_gets_all_of_a_long_input_and_still_has_a_deadline():
    assert run_tool(["/bin/sh", "-c", "sleep 0.6; wc -c"], stdin=b"x" * 10**6).stdout.strip() == b"1000000"
    with pytest.raises(Exception, match="did not finish"):
        run_tool(["sleep", "60"], timeout=0.05)


def test_an_orphan_is_found_by_its_session_where_no_environment_can_be_read(monkeypatch):
    def refuse(process):
        raise SystemError

    with subprocess.Popen(["/bin/sh", "-c", "sleep 60; exit 7"], start_new_session=True) as leader:
        wait_for(psutil.Process(leader.pid).children)
        monkeypatch.setattr(psutil.Process, "environ", refuse)
        warden.signal_marked("a mark that nothing has", signal.SIGKILL, leader.pid)
        assert leader.wait(30) == 7


def test_a_unit_that_cannot_get_into_its_repository_says_so_where_doctor_looks(sample):
    def schedule():
        found = sample.json("doctor", "--no-trial")
        return [row["message"] for row in found if row["subject"] == "schedule"]

    sample.start_with(["one"])
    line = sample.treadle("tick", "--print", "cron").stdout.splitlines()[-1].removeprefix("* * * * * ")
    command, path = ["/bin/sh", "-c", line.replace(r"\%", "%")], os.environ["PATH"]
    put_on_path(sample, "ls", '#!/bin/sh\necho "ls: $1: Operation not permitted" >&2; exit 1\n')
    assert subprocess.run(command, check=False).returncode == 2
    os.environ["PATH"] = path
    assert "Operation not permitted" in schedule()[0]
    subprocess.run(command, check=True)
    assert schedule() == []
