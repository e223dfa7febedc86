"""Several repositories of one user."""

import os
import shutil
import signal
import threading
from pathlib import Path

import pytest
from support.sample import Sample, wait_for

from treadle.project.across import across

PAID = """touch $TREADLE_TASK; result '{"status": "pass", "usage": {"cost_usd": 1}}'"""


@pytest.fixture
def project(sample):
    def make(name, *args, **keys):
        (sample.folder / name).mkdir()
        one = Sample(sample.folder, sample.folder / name)
        one.started = sample.started
        one.git("init", "-q", "-b", "main")
        one.git("config", "user.name", "Test")
        one.git("config", "user.email", "test@example.com")
        one.start_with(*args, **keys)
        one.treadle("projects", "add")
        return one

    return make


def set_limits(text):
    file = Path.home() / ".config/treadle/limits.yaml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.mark.slow
def test_init_and_run_add_a_project_until_it_is_removed(sample):
    sample.commit({"TODO.md": "- [ ] a\n"})
    sample.treadle("init", "--agent", "touch a", "--check", "true", "--no-trial")
    sample.git("worktree", "add", "-q", "../other")
    sample.treadle("projects", "add", "../other", ".")
    assert sample.json("projects") == [{"project": str(sample.root), "loops": ["backlog"], "problem": None}]
    sample.treadle("projects", "remove")
    sample.treadle("run")
    assert sample.json("projects") == []
    shutil.rmtree(Path.home() / ".local/share/treadle")
    sample.treadle("run")
    assert len(sample.json("projects")) == 1


def test_a_list_that_cannot_be_written_stops_nothing(sample):
    (Path.home() / ".local").write_text("not a folder")
    sample.commit({"TODO.md": "- [ ] a\n"})
    sample.treadle("init", "--agent", "touch a", "--check", "true", "--no-trial")
    sample.treadle("run")
    assert sample.landed("treadle/backlog") == ["a"]


@pytest.mark.slow
def test_one_timer_serves_all_and_names_what_is_gone_or_broken(project, sample):
    script = 'echo "$OWN-$OTHERS" > $TREADLE_TASK'
    shop = project("the shop", ["a", "b"], script, schedule="every 1h", protect="b")
    idle, gone, broken = project("idle", ["a"], script, ping="${OTHERS}"), project("gone", ["a"]), project("bad", ["a"])
    shop.agent(script)
    shutil.rmtree(gone.root)
    broken.loop(chek="true")
    shop.write({".git/treadle/env": "OWN=mine\n"})
    os.environ["OTHERS"] = "https://127.0.0.1:1/secret"
    anywhere = {"cwd": sample.notes}

    sample.treadle("pause", "--all", **anywhere)
    assert sample.json("tick", "--all", code=2, **anywhere) == []
    sample.treadle("resume", "--all", **anywhere)
    line = sample.treadle("tick", "--all", "--print", "cron", **anywhere).stdout.splitlines()[-1]
    os.system(line.removeprefix("* * * * * "))
    assert (shop.show("a"), idle.landed()) == ("mine-", [])
    assert "the shop: " in (Path.home() / ".local/share/treadle/tick.log").read_text()

    for command, code in (("status", 0), ("summary", 0), ("inbox", 0), ("health", 1)):
        said = sample.treadle(command, "--all", code=code, **anywhere).stdout
        assert f"{gone.root}: it has been moved" in said and "unknown key `chek`" in said and "the shop/work" in said
        assert str(shop.root) in [row["project"] for row in sample.json(command, "--all", code=code, **anywhere)]
    night = sample.json("summary", "--all", **anywhere)[0]
    assert os.system(f"cd / && {night['waiting'][0]['commands'][1]} && {night['commands'][-1]}") == 0
    assert shop.landed("main") == ["a", "b"]
    sample.treadle("projects", "remove", str(gone.root), str(broken.root))
    sample.treadle("health", "--all")


@pytest.mark.slow
def test_watch_takes_up_new_projects_and_ends_their_runs_with_it(project, sample):
    watch = sample.spawn("watch", "--all", "--ask-every", "1s")
    one = project("one", ["a"], 'touch "$NOTES/begun"; await never', schedule="every 1h")
    wait_for((sample.notes / "begun").exists)
    watch.send_signal(signal.SIGTERM)
    assert watch.wait(60) == 130
    assert one.json("status")["stopped"] == "interrupted"


def test_a_slow_project_holds_up_no_other(project):
    slow, quick, over = project("slow", ["a"]).root, project("quick", ["a"]).root, threading.Event()
    answers, troubles = across([slow, quick], lambda one: one.repo.root == quick or over.wait(), patience=3)
    over.set()
    assert (answers, troubles) == ({quick: True}, [(slow, "it did not answer within 3 seconds")])


@pytest.mark.slow
def test_one_daily_budget_holds_for_all(project):
    one, two = project("one", ["a", "b"], PAID), project("two", ["a", "b"], PAID)
    set_limits("daily_cost: $3\n")
    one.treadle("run")
    assert (two.json("run", code=4)["stopped"], two.landed()) == ("user_daily_cost", ["a"])
    set_limits("daily_cots: 3\n")
    assert "limits.yaml: unknown key" in two.treadle("run", code=2).stderr


@pytest.mark.slow
def test_agents_take_turns_across_projects(project, sample):
    script = 'mkdir "$NOTES/seat" || touch "$NOTES/crowded"; await go; rmdir "$NOTES/seat"; touch $TREADLE_TASK'
    one, two = project("one", ["a", "b"], script, parallel=2), project("two", ["a"], script)
    set_limits("agents: 1\n")
    runs = [one.spawn("run")]
    wait_for((sample.notes / "seat").exists)
    runs.append(two.spawn("run"))
    wait_for(lambda: "waiting" in [event["kind"] for event in two.json("log")])
    (sample.notes / "go").touch()
    assert [run.wait(60) for run in runs] == [0, 0]
    assert not (sample.notes / "crowded").exists()


@pytest.mark.slow
def test_a_usage_limit_that_one_meets_makes_the_others_wait(project, sample):
    captures = Path(__file__).parents[1] / "agents/captures"
    client = sample.notes / "claude"
    client.write_text(
        f"#!/bin/sh\n[ -e {sample.notes}/raised ] || {{ cat {captures}/claude-http-429.jsonl; exit 1; }}\n"
        f"touch a; cat {captures}/claude-success.jsonl"
    )
    client.chmod(0o755)
    os.environ["PATH"] += f":{sample.notes}"
    one, two = (project(name, ["a"], agent="claude", limits={"wait": 0}) for name in ("one", "two"))
    assert [each.json("run", code=4)["calls"] for each in (one, two)] == [1, 0]
    (sample.notes / "raised").touch()
    one.treadle("run")
    two.treadle("run")


@pytest.mark.outside
def test_an_agent_cannot_read_what_the_projects_share(project):
    folder = Path.home() / ".local/share/treadle"
    one = project("one", ["a"], f"cat {folder}/env > seen; echo end >> seen", sandbox="require")
    (folder / "env").write_text("KEY=made-up\n")
    one.treadle("run")
    assert one.show("seen") == "end"
