"""Every child has a deadline and capped output, and none outlives its call or the runner."""

import os
import resource
import shutil
import signal
import subprocess
from contextlib import ExitStack, closing

import pytest
from support.sample import wait_for
from support.scenes import task

from treadle.process.output import LOG_HALF, MAX_LINE, Lines, Log
from treadle.process.secrets import Mask
from treadle.process.supervisor import Job, Supervisor
from treadle.process.tool import shell

# A child, one in a session of its own, and a daemon with no environment but HOME, by which the test finds it.
BROOD = """
    sleep 600 &
    python -c 'import os, time; os.setsid(); time.sleep(600)' &
    (env -i HOME="$HOME" "$(command -v python)" -c 'import os, time
os.setsid(); os.fork() and os._exit(0); open("'"$NOTES"'/brood", "w"); time.sleep(600)' &)
    await brood
"""


def test_an_agent_that_goes_silent_is_killed_and_its_work_goes_on(scene):
    script = "[ -e half ] && touch whole || { touch half; echo begun; sleep 600; }"
    scene.start_with(["a"], script, limits={"idle": 2})
    scene.treadle("run")
    assert "gone silent" in scene.prompts()[1] and {"half", "whole"} <= scene.files()


def test_slow_steady_output_is_not_silence(scene):
    assert scene.one_try("for n in $(seq 16); do echo $n >&2; sleep 0.2; done; touch x", limits={"idle": 2}) == "done"


def test_a_check_that_never_ends_fails_the_attempt(scene):
    check = "test ! -e x || { trap 'exit 0' INT; sleep 600; }"
    assert scene.one_try("touch x", check=check, limits={"check_time": 1}) == "failed:check_failed"
    assert "ran out of time" in scene.detail() and not scene.survivors()


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["wc -c > size", "echo 300000 > size"], ids=["reads it all", "never reads"])
def test_a_large_prompt_and_an_open_stdin_hang_nothing(scene, agent):
    scene.start_with(["a"], agent=agent, check="cat", instructions="Mind this. " * 28_000)
    run = scene.spawn("run", stdin=subprocess.PIPE)
    assert run.wait(120) == 0
    assert int(scene.show("size")) >= 300_000


@pytest.mark.slow
@pytest.mark.parametrize(
    "noise",
    ["head -c 5000000 /dev/zero | tr '\\0' x", "yes | head -c 50000000", "head -c 100000 /dev/zero | tr '\\0' '\\377'"],
    ids=["one line", "many lines", "not UTF-8"],
)
def test_after_any_output_the_logs_are_bounded_and_the_result_is_read(scene, noise):
    script = f"""{noise}; {noise} >&2; echo '{{"status": "needs_human", "question": "どちら?"}}'"""
    assert (scene.one_try(script), scene.detail()) == ("needs_human:question", "どちら?")
    assert max(log.stat().st_size for log in scene.logs()) < 2 * LOG_HALF + 2**19


def test_a_log_is_bounded_however_large_one_piece_is(tmp_path):
    with Log(tmp_path / "log", Mask()) as log:
        log.write(b"start\n" + b"x" * 5 * LOG_HALF + b"\nend")
    kept = (tmp_path / "log").read_bytes()
    assert kept.startswith(b"start") and kept.endswith(b"end") and len(kept) <= 2 * LOG_HALF


def test_a_line_past_the_limit_is_cut_and_the_next_is_whole():
    seen = []
    lines = Lines(seen.append)
    for chunk in (b"x" * 5_000_000, b"\n", b"y" * MAX_LINE, b"z", b"z\nnext\n"):
        lines.write(chunk)
    assert [(len(line), line[-1:]) for line in seen] == [(5_000_000, b"x"), (2**16, b"y"), (4, b"t")]


@pytest.mark.slow
def test_a_checks_output_is_trimmed_so_that_the_failure_stays(scene):
    check = "seq 250000; echo FAILED needle-$((6*7)); seq 250000; false"
    scene.start_with(task(check=check), "echo $TREADLE_ATTEMPT > x", limits={"attempts": 2})
    scene.treadle("run", code=3)
    assert "needle-42" in scene.prompts()[1] and len(scene.prompts()[1]) < 20_000


def test_detached_children_of_an_agent_are_gone_before_the_checks(either):
    script = f"(await go; touch $NOTES/late) & {BROOD} touch x"
    check = f"test ! -e x || {{ touch {either.notes}/go; sleep 600 & sleep 0.3; }}"
    assert either.one_try(script, check=check) == "done"
    assert not (either.notes / "late").exists() and not either.survivors()


@pytest.mark.slow
def test_nothing_outlives_a_runner_that_is_killed(either):
    either.start_with(["a"], f"[ -e half ] && touch whole && exit; touch half; trap '' INT TERM HUP; {BROOD} wait")
    run = either.spawn("run")
    wait_for((either.notes / "brood").exists)
    os.killpg(run.pid, signal.SIGKILL)
    wait_for(lambda: not either.survivors())
    either.treadle("run")
    assert {"half", "whole"} <= either.files() and either.tasks()["a"]["attempts"] == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT], ids=lambda number: number.name)
@pytest.mark.slow
def test_an_agent_that_ignores_signals_cannot_hold_the_runner(scene, number):
    scene.start_with(["a"], f"[ -e half ] && touch whole && exit; touch half; trap '' INT TERM HUP; {BROOD} wait")
    run = scene.spawn("run", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))  # pytest may be under `nohup`
    wait_for((scene.notes / "brood").exists)
    if number == signal.SIGINT:
        os.killpg(run.pid, number)
        next(line for line in run.stdout if "Ctrl-C again" in line)
    os.killpg(run.pid, number)
    assert (run.wait(60), scene.survivors(), scene.outcomes()) == (130, [], {"a": "pending"})
    scene.treadle("run")
    assert {"half", "whole"} <= scene.files() and scene.tasks()["a"]["attempts"] == 1


@pytest.mark.slow
def test_the_first_ctrl_c_lets_the_attempt_finish(either):
    either.start_with(["a", "b"], "await go; touch x")
    run = either.spawn("run")
    wait_for(either.calls)
    os.killpg(run.pid, signal.SIGINT)
    next(line for line in run.stdout if "Ctrl-C again" in line)
    (either.notes / "go").touch()
    assert (run.wait(60), either.outcomes()) == (130, {"a": "done", "b": "pending"})


@pytest.mark.slow
def test_an_agent_gets_sigint_first_and_time_to_report_its_cost(either):
    script = """
        report() { sleep 0.3; result '{"status": "fail", "usage": {"cost_usd": 0.25}}'; exit; }
        trap report INT; touch "$NOTES/ready"; await never"""
    either.start_with(["a"], script)
    run = either.spawn("run")
    wait_for((either.notes / "ready").exists)
    run.terminate()
    assert (run.wait(60), either.json("status")["cost_usd"]) == (130, 0.25)


@pytest.mark.slow
def test_with_only_git_on_path_and_the_c_locale(scene):
    bare = scene.folder / "bare"
    bare.mkdir()
    (bare / "git").symlink_to(shutil.which("git"))
    scene.start_with(
        ["仕様"], agent='echo 済 > "$TREADLE_TASK.txt"', check="echo 済", scope=["仕様.txt"], sandbox="auto"
    )
    assert "仕様" in scene.treadle("run", env={"PATH": str(bare), "LANG": "C", "LC_ALL": "C"}).stdout
    assert scene.show("仕様.txt") == "済"


def test_a_runner_with_more_than_1024_open_files_still_supervises(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1030):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        supervisor = stack.enter_context(closing(Supervisor()))
        assert supervisor.run(Job(shell("exit 7"), tmp_path, {}, 60, print)).exit_code == 7
