"""One alert for each event, and none is lost."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from support.sample import wait_for

from treadle import alerts
from treadle.alerts import outbox
from treadle.engine.run import Runner
from treadle.errors import TreadleError
from treadle.model.loop import Loop
from treadle.project.context import Project

ASKS = """case $TREADLE_TASK in
    ask*) result '{"status": "needs_human", "question": "タブですか？"}';;
    bad*) touch broken;;
    slow) await go; touch slow;;
    *) touch $TREADLE_TASK;; esac"""


@pytest.mark.slow
def test_each_event_is_one_alert_sent_while_the_run_goes_on(sample, receiver):
    keys = {"notify": receiver.notify, "ping": f"{receiver.ping}?create=1", "limits": {"attempts": 1}}
    sample.start_with(["ask", "bad", "slow"], ASKS, **keys)
    run = sample.spawn("run")
    wait_for(lambda: len(receiver.alerts()) == 2)
    (sample.notes / "go").touch()
    assert run.wait(60) == 3
    sample.treadle("run", code=3)
    assert receiver.titles() == ["ask needs you (question)", "bad failed (check_failed)", "1 task landed"]
    assert "タブですか？" in receiver.alerts()[0]["message"]
    assert receiver.pings() == ["/ping/start?create=1", "/ping?create=1"] * 2


@pytest.mark.slow
def test_a_limit_that_each_run_meets_is_told_once(sample, world, receiver):
    paid = """touch $TREADLE_TASK; result '{"status": "pass", "usage": {"cost_usd": 1}}'"""
    sample.start_with(["a", "b"], paid, notify=receiver.notify, schedule="every 1h", limits={"daily_cost": 1})
    for _ in range(3):
        assert world.tick() == ["work:daily_cost"]
        world.time += 3600
    assert receiver.titles() == ["the run reached its limit (daily_cost)"]


@pytest.mark.slow
def test_level_three_announces_only_trouble(sample, receiver):
    sample.start_with(["a", "b", "ask"], ASKS)
    sample.treadle("run", "--once")
    sample.loop(tasks="TODO.md", agent=sample.agent(ASKS), check="true", level=3, notify=receiver.notify)
    sample.commit()
    sample.treadle("run", code=3)
    assert (sample.landed("main"), receiver.titles()) == (["a", "b"], ["ask needs you (question)"])


@pytest.mark.slow
def test_an_alert_that_cannot_be_sent_is_kept_and_no_url_gets_it_twice(sample, receiver):
    secret = {"HOOK": f"json://{receiver.address}/down/s3cr3t-t0ken"}
    sample.start_with(["a"], notify=["${HOOK}", receiver.notify], ping=receiver.ping)
    receiver.refusing = ("/down", "/ping")
    outputs = [sample.treadle("run", env=secret), sample.treadle("health", env=secret, code=1)]
    assert "URL 1" in outputs[1].stdout
    assert "${HOOK} is not set" in sample.treadle("health", code=1).stdout
    receiver.refusing = ()
    sample.treadle("health", env=secret)
    assert receiver.titles() == receiver.titles("/down/s3cr3t-t0ken") == ["1 task landed"]
    stored = b"".join(file.read_bytes() for file in (sample.root / ".git/treadle").rglob("*") if file.is_file())
    assert b"s3cr3t" not in stored and "s3cr3t" not in str(outputs)


@pytest.mark.slow
def test_no_agent_sees_the_secret_of_any_loop(sample, receiver):
    sample.loop("other", ping="${THEIRS}")
    sample.start_with(["a"], 'echo "[$OURS$THEIRS]" > seen', notify="${OURS}", schedule="every 1h")
    sample.treadle("tick", env={"OURS": receiver.notify, "THEIRS": receiver.ping})
    assert (sample.show("seen"), receiver.titles()) == ("[]", ["1 task landed"])


def test_a_long_outage_keeps_a_count_of_what_no_longer_fits(sample, world, receiver):
    sample.start_with(["a"], notify=receiver.notify)
    context = world.project().open()
    for number in range(outbox.MOST_KEPT + 50):
        outbox.put(context, [outbox.Alert(str(number), "")])
    kept = outbox.waiting(context).alerts
    assert (len(kept), kept[0].title) == (outbox.MOST_KEPT, "project/work: 51 older alerts were not sent")


@pytest.mark.parametrize(
    "keys",
    [{"notify": ("nosuch://s3cr3t",)}, {"notify": ("$HOOK",)}, {"notify": ("json://${A B}",)}, {"ping": "s3cr3t"}],
)
def test_a_bad_url_is_refused_without_being_quoted(keys):
    with pytest.raises(TreadleError, match=r"a\.md:3: ") as refusal:
        alerts.require_valid(Loop("a", "a.md", lines=dict.fromkeys(keys, 3), **keys))
    assert "s3cr3t" not in str(refusal.value)


def test_an_alert_that_is_always_refused_holds_up_no_other(sample, world, receiver):
    sample.start_with(["a"], notify=receiver.notify)
    context, receiver.refusing_word = world.project().open(), "spam"
    outbox.put(
        context, [outbox.Alert("one", "spam"), outbox.Alert("spam", "text"), outbox.Alert("three", "x" * 50_000)]
    )
    outbox.deliver(context)
    assert (receiver.titles(), outbox.waiting(context).alerts) == (["one", "", "three"], ())
    assert "refused" in receiver.alerts()[0]["message"] and 1000 < len(receiver.alerts()[2]["message"]) < 50_000


@pytest.mark.slow
def test_a_long_run_keeps_its_monitor_from_taking_it_for_dead(sample, receiver, monkeypatch):
    monkeypatch.setattr(alerts.ping, "RENEW_EVERY", 0.01)
    sample.start_with(["slow"], ASKS, ping=receiver.ping)
    with ThreadPoolExecutor() as threads:
        run = threads.submit(Runner(Project(sample.root).open()).run)
        try:
            wait_for(lambda: len(receiver.pings()) > 4)
        finally:
            (sample.notes / "go").touch()
    assert run.result() == "done"
    assert receiver.pings() == ["/ping/start", "/ping"] * (len(receiver.pings()) // 2)


@pytest.mark.slow
def test_a_finding_of_high_severity_is_a_warning_and_is_told_once(sample, receiver):
    found = """result '{"status": "fail", "findings": [{"severity": "high", "message": "Unescaped"}]}'"""
    sample.loop(tasks={"files": "*.py"}, agent=sample.agent(found), edit=False, notify=receiver.notify)
    sample.commit({"a.py": "x = 1\n"})
    sample.treadle("run")
    sample.treadle("run")
    assert [(alert["type"], "a.py:1 Unescaped" in alert["message"]) for alert in receiver.alerts()] == [
        ("warning", True)
    ]
