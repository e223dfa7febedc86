"""What a worker is given, what it is never given, and what is said when something is missing."""

import signal
import socket
import sys

import pytest
from support.receiver import Receiver
from support.sample import wait_for
from support.temporal import read_tasks_from

from treadle.cli import main
from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.model.loop import ExecutorSpec
from treadle.remote.exchange import Exchange, Withdrawn
from treadle.remote.job import Job
from treadle.remote.messages import Ticket
from treadle.remote.service import beat_after
from treadle.remote.settings import served

REF = "refs/treadle/work/exchange/1"


@pytest.fixture
def serverless(sample):
    """A loop whose executor has a remote, and a port at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        sample.start_with(["a"], executor={"temporal": f"127.0.0.1:{held.getsockname()[1]}", "remote": "origin"})
        sample.git("init", "-q", "--bare", str(sample.folder / "remote.git"))
        sample.git("remote", "add", "origin", str(sample.folder / "remote.git"))
        yield


def test_without_the_extra_only_the_executor_and_the_worker_are_refused(sample, serverless, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "temporalio", None)
    for command in ("run", "worker"):
        assert main(["-C", str(sample.root), command]) == 2
        assert "pip install '.[temporal]'" in capsys.readouterr().err
    sample.start_with(["a"])
    assert main(["-C", str(sample.root), "run"]) == 0
    assert sample.landed() == ["a"]


@pytest.mark.parametrize("command", ["run", "worker"])
def test_a_missing_server_or_remote_is_named(sample, serverless, command):
    assert "the Temporal server at 127.0.0.1:" in sample.treadle(command, code=2).stderr
    sample.git("remote", "remove", "origin")
    assert "cannot read the remote origin" in sample.treadle(command, code=2).stderr
    assert sample.calls() == []


def test_here_needs_no_server(sample, serverless):
    sample.treadle("run", "--here")
    assert sample.landed("main") == ["a"]


def test_git_lfs_is_refused(sample, serverless):
    sample.commit({".gitattributes": "*.bin filter=lfs\n"})
    assert "Git LFS" in sample.treadle("run", code=2).stderr


def test_a_worker_serves_the_loops_executor_unless_told_otherwise(sample):
    with pytest.raises(TreadleError, match="--temporal"):
        served(sample.root, None, {})
    assert served(sample.root, None, {"temporal": "a:1"}) == ExecutorSpec("a:1", "origin")
    sample.loop("plain")
    sample.loop("one", executor={"temporal": "b:1", "remote": "hub", "queue": "q"})
    assert served(sample.root, None, {"remote": "origin"}) == ExecutorSpec("b:1", "origin", "q")
    sample.loop("two", executor={"temporal": "c:1", "remote": "hub"})
    with pytest.raises(TreadleError, match="name one of one, two"):
        served(sample.root, None, {})
    assert served(sample.root, "two", {}) == ExecutorSpec("c:1", "hub")
    with pytest.raises(TreadleError, match="--remote cannot be"):
        served(sample.root, "two", {"remote": "--mirror"})


def test_the_remote_refuses_a_push_to_a_ref_that_was_withdrawn(sample, serverless):
    exchange, first, second = Exchange(Repo.find(sample.root), "origin"), sample.commit(), sample.commit()
    exchange.put(REF, first)
    exchange.put(REF, second, after=first)
    exchange.put(REF, second, after=first)  # again, as after an answer that was lost
    assert (exchange.tip(REF), exchange.drop([REF, f"{REF}-never-made"])) == (second, True)
    with pytest.raises(Withdrawn):
        exchange.put(REF, sample.commit(), after=second)
    with pytest.raises(Withdrawn):
        exchange.get(REF)
    assert exchange.tip(REF) is None


def test_a_worker_of_another_version_does_nothing(sample, serverless):
    repo = Repo.find(sample.root)
    with pytest.raises(TreadleError, match=r"the coordinator has 0\.0\.1"):
        Job(repo, Exchange(repo, "origin"), Ticket("1", "work", "", "0.0.1", "q", 30, 60)).open()


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.mark.outside
def test_secrets_stay_on_their_own_machines(sample, fleet, receiver):
    script = """
        cat .env; ls -R specs > specs.txt
        cut -c1-12 .env > seen.txt; echo "[$HOOK$TEMPORAL_GRPC_META_PASS]" >> seen.txt"""
    files = {".gitignore": ".env\n*.pem\n"}
    notify = [f"json://user:alert-password@{receiver.address}/", "${HOOK}"]
    fleet.start_with([], script, files=files, copy=[".env"], notify=notify, workers=())
    read_tasks_from(sample, "specs/one")
    sample.write({".env": "API_KEY=coordinator-secret\n", "specs/one/contracts/key.pem": "private-key\n"})
    sample.write({"specs/one/tasks.md": "- [ ] a\n", "specs/one/spec.md": "It is coordinator-secret.\n"})
    east = fleet.machine("east").start(env={"HOOK": "hook-address", "TEMPORAL_GRPC_META_PASS": "server-pass"})

    error = sample.treadle("run", code=2).stderr
    assert "on the worker" in error and "`copy` names .env" in error
    assert (sample.calls(), sample.tasks()["a"]["attempts"]) == ([], 0)
    (east.root / ".env").write_text("API_KEY=east-worker-secret\n")
    sample.treadle("run")
    assert sample.show("seen.txt") == "API_KEY=east\n[]" and "spec.md" in sample.show("specs.txt")
    pushed = fleet.everything_pushed()
    assert b"API_KEY=[masked]" in pushed and b"It is [masked]" in pushed
    assert [s for s in (b"coordinator-secret", b"east-worker-secret", b"private-key") if s in pushed] == []
    assert pushed.count(b"alert-password") == 1  # in the loop file, which the test itself pushed


@pytest.mark.outside
def test_with_no_worker_the_run_says_so_and_can_be_stopped(sample, fleet):
    fleet.start_with(["a"], workers=())
    run = sample.spawn("run")
    wait_for(lambda: len(fleet.remote_refs()) == 2)
    sample.treadle("stop")
    assert "no worker is taking from the queue" in "".join(run.communicate(timeout=60))
    assert (run.returncode, sample.outcomes(), fleet.remote_refs()) == (4, {"a": "pending"}, ["refs/heads/main"])


@pytest.mark.outside
def test_a_worker_in_the_coordinators_own_clone_and_in_another_namespace(sample, fleet, monkeypatch):
    fleet.start_with(["a", "b"], 'await go; touch "$TREADLE_TASK"', workers=(), parallel=2)
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "nowhere")
    assert "nowhere" in sample.treadle("worker", code=2).stderr
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "second")
    worker, run = sample.spawn("worker", "--parallel", "2"), sample.spawn("run")
    wait_for(lambda: len(sample.calls()) == 2)
    worker.send_signal(signal.SIGINT)  # it finishes what it has
    wait_for(lambda: "stopping after" in worker.stdout.readline())
    (sample.notes / "go").touch()
    assert (run.wait(60), worker.wait(60), sorted(sample.landed())) == (0, 0, ["a", "b"])
    attempt = sample.json("show", "a")["history"][0]
    assert sample.git("show", f"{attempt['ref']}:a") == ""
    assert "COMPLETED" in fleet.server.ask("workflow", "describe", "-n", "second", "-w", attempt["id"]).stdout


@pytest.mark.outside
def test_without_a_sandbox_a_change_to_the_workers_checkout_is_reported(sample, fleet):
    fleet.start_with(["a"], 'touch a "$NOTES/../east/clone/stray.txt"', sandbox="off")
    assert "changed during the call: stray.txt" in sample.treadle("run").stdout


def test_a_quiet_hour_takes_few_heartbeats_and_none_is_late():
    age, beats = 0.0, 0
    while age < 3600:
        age, beats = age + max(1, beat_after(age, 30)), beats + 1
    assert beats < 600
    assert all(beat_after(3600, lost_after) < lost_after / 3 for lost_after in (3, 30, 86400))
