"""Whatever dies, every task lands once and no agent is left running."""

import signal

import pytest
from support.sample import wait_for
from support.temporal import Fleet, Server

from treadle.git.repo import Repo
from treadle.model.attempt import Call, Outcome, Snapshot, Verdict, Work
from treadle.remote.exchange import Exchange
from treadle.remote.messages import Report
from treadle.remote.packing import pack_report

pytestmark = pytest.mark.outside

TASKS = ["a", "b", "c", "d"]
BOTH = ("east", "west")
LOST_AFTER = 6
HELD = 'touch "$NOTES/on-$MACHINE"; await go; echo "$MACHINE" > "$TREADLE_TASK.txt"'


def busy(sample, *machines):
    wait_for(lambda: all((sample.notes / f"on-{name}").exists() for name in machines))


def finish(run, code=0):
    out, err = run.communicate(timeout=180)
    assert run.returncode == code, out + err
    return out + err


def assert_sound(fleet, tasks):
    sample = fleet.sample
    assert sorted(sample.landed()) == tasks
    assert {name: (t["state"], t["attempts"]) for name, t in sample.tasks().items()} == dict.fromkeys(
        tasks, ("done", 1)
    )
    assert (fleet.agents(), sample.ledger_problems()) == ([], [])
    assert (fleet.remote_refs(), sample.git("for-each-ref", "refs/treadle/work/sent")) == (["refs/heads/main"], "")


def test_a_killed_workers_task_moves_and_uses_no_attempt(sample, fleet):
    fleet.start_with(TASKS, HELD, parallel=2, workers=BOTH, lost_after=LOST_AFTER)
    run = sample.spawn("run")
    busy(sample, *BOTH)
    fleet.machine("east").process.kill()
    (sample.notes / "go").touch()
    assert "nothing more was heard from" in finish(run)
    assert_sound(fleet, TASKS)
    assert ({sample.show(f"{task}.txt") for task in TASKS}, len(sample.calls())) == ({"west"}, 5)


def test_a_worker_killed_during_the_checks_costs_no_second_call(sample, fleet):
    check = f'test -z "$MACHINE" || {{ touch {sample.notes}/on-east; sleep 600; }}'
    fleet.start_with(["a"], check=check, lost_after=LOST_AFTER)
    run = sample.spawn("run")
    busy(sample, "east")
    fleet.machine("east").process.kill()
    finish(run)
    assert_sound(fleet, ["a"])
    assert sample.calls() == ["a"]


def test_a_verdict_that_is_only_on_the_remote_is_not_believed(sample, fleet, tmp_path):
    fleet.start_with(["a"], HELD, lost_after=LOST_AFTER, limits={"attempts": 1})
    run = sample.spawn("run")
    busy(sample, "east")
    repo, ref, base = Repo.find(sample.root), fleet.remote_refs()[-1], sample.git("rev-parse", "HEAD")
    tree = repo.objects.edit(base, {"broken": repo.objects.write(b"")})
    work = Work(Call(), Snapshot(repo.objects.scratch_commit(tree, base), tree, changed=True))
    report = Report(Outcome(work, Verdict("pass", base=base, tree=tree, proof="held")), judged=True)
    exchange = Exchange(repo, "origin")
    exchange.put(ref, pack_report(repo, report, tmp_path / "no-logs", exchange.tip(ref)), after=exchange.tip(ref))
    fleet.machine("east").process.kill()
    finish(run, 3)
    assert (sample.outcomes(), sample.landed()) == ({"a": "failed:check_failed"}, [])


def test_a_killed_coordinator_takes_up_both_finished_and_running_calls(sample, fleet):
    script = 'touch "$NOTES/on-$MACHINE"; await "go-$MACHINE"; touch "$TREADLE_TASK.txt"'
    fleet.start_with(TASKS, script, parallel=2, workers=BOTH)
    run = sample.spawn("run")
    busy(sample, *BOTH)
    run.kill()
    (sample.notes / "go-east").touch()
    fleet.machine("east").await_output("sent back: pass")
    run = sample.spawn("run")
    wait_for(sample.landed)
    (sample.notes / "go-west").touch()
    finish(run)
    assert_sound(fleet, TASKS)
    assert sorted(sample.calls()) == TASKS


def test_a_restarted_server_loses_no_call(sample, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("temporal")) as server:
        fleet = Fleet(sample, server)
        fleet.start_with(TASKS, HELD, parallel=2, workers=BOTH, lost_after=120)
        run = sample.spawn("run")
        busy(sample, *BOTH)
        server.kill()
        (sample.notes / "go").touch()
        for name in BOTH:
            fleet.machine(name).await_output("sent back: pass")
        server.start()
        finish(run)
        assert_sound(fleet, TASKS)
        assert sorted(sample.calls()) == TASKS


def test_a_worker_that_is_cut_off_stops_its_agent_and_the_work_goes_on_later(sample, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("temporal")) as server:
        fleet = Fleet(sample, server)
        script = 'if [ -e begun ]; then touch ended; else touch begun "$NOTES/on-east"; await never; fi'
        fleet.start_with(["a"], script, lost_after=LOST_AFTER)
        run = sample.spawn("run")
        busy(sample, "east")
        server.kill()
        fleet.machine("east").await_output("handed back")
        assert fleet.agents() == []
        server.start()
        finish(run)
        assert_sound(fleet, ["a"])
        assert {"begun", "ended"} <= sample.files()


def test_a_late_result_from_a_superseded_attempt_is_refused(sample, fleet):
    script = 'touch "$NOTES/on-$MACHINE"; await "go-$MACHINE"; echo "$MACHINE" > a.txt'
    fleet.start_with(["a"], script, lost_after=LOST_AFTER)
    east, run = fleet.machine("east"), sample.spawn("run")
    busy(sample, "east")
    east.process.send_signal(signal.SIGSTOP)
    (sample.notes / "go-east").touch()
    fleet.machine("west").start()
    busy(sample, "west")
    east.process.send_signal(signal.SIGCONT)
    east.await_output("refused")
    assert sample.landed() == []
    (sample.notes / "go-west").touch()
    finish(run)
    assert_sound(fleet, ["a"])
    assert (sample.show("a.txt"), b"east\n" in fleet.everything_pushed()) == ("west", False)


def test_an_attempt_that_a_person_skipped_meanwhile_is_ended_by_the_next_run(sample, fleet):
    fleet.start_with(["a", "b"], 'touch "$NOTES/on-east" "$TREADLE_TASK"; test $TREADLE_TASK = b || await never')
    run = sample.spawn("run")
    busy(sample, "east")
    run.kill()
    run.wait()
    sample.treadle("skip", "a")
    sample.treadle("run")
    assert (sample.landed(), fleet.agents(), fleet.remote_refs()) == (["b"], [], ["refs/heads/main"])


def test_a_check_that_was_added_meanwhile_applies_to_the_work_that_comes_back(sample, fleet):
    fleet.start_with(["a"], HELD, limits={"attempts": 1})
    run = sample.spawn("run")
    busy(sample, "east")
    run.kill()
    run.wait()
    (sample.notes / "go").touch()
    sample.write({"TODO.md": "- [ ] a\n  - check: `test -e other.txt`\n"})
    sample.treadle("run", code=3)
    assert (sample.outcomes(), sample.calls()) == ({"a": "failed:check_failed"}, ["a"])


def test_a_worker_that_is_told_to_end_hands_its_work_on(sample, fleet):
    script = 'touch "$MACHINE" "$NOTES/on-$MACHINE"; test $MACHINE = west || await never'
    fleet.start_with(["a"], script)
    east, run = fleet.machine("east"), sample.spawn("run")
    busy(sample, "east")
    fleet.machine("west").start()
    east.process.terminate()
    assert east.process.wait(60) == 0
    finish(run)
    assert_sound(fleet, ["a"])
    assert {"east", "west"} <= sample.files()
