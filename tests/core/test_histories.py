"""Whatever agents and people do, a task ends within its limits, and is done only with evidence or a decision."""

from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treadle.decide import decide
from treadle.delivery.queue import Intent, Queue
from treadle.engine.begin import begin, phase_of
from treadle.engine.records import pause, record_step
from treadle.errors import TreadleError
from treadle.inbox import decisions
from treadle.ledger import Ledger, integrity_problems
from treadle.ledger.database import Database
from treadle.model.attempt import ROLES, Call, Finding, Order, Outcome, Result, Snapshot, Trouble, Verdict, Work
from treadle.model.loop import AgentSpec, Limits, Loop
from treadle.model.task import Entry, History, Task, TaskRecord

agents = st.sampled_from([None, AgentSpec("x"), AgentSpec("x", approve=False)])
limits = st.builds(Limits, attempts=st.integers(1, 4), rounds=st.integers(1, 4))
loops = st.builds(
    Loop, st.just("work"), limits=limits, planner=agents, reviewer=agents, level=st.sampled_from([2, 2, 1])
)
findings = st.builds(
    Finding, st.text("abcdef", min_size=1, max_size=2), needs=st.sampled_from(["", "", "planner", "fact"])
)
results = st.builds(
    Result,
    st.sampled_from(["pass", "pass", "fail", "fail", "needs_human"]),
    confidence=st.sampled_from([None, 0.9, 0.9, 0.1]),
    findings=st.lists(findings, min_size=1, max_size=2).map(tuple),
)
refusals = st.builds(
    Verdict, st.just("fail"), st.sampled_from(["check_failed", "conflict", "no_change"]), st.text("ab")
)
others = st.sampled_from([None, Verdict("hold", "tests_changed"), Verdict("unchanged", "no_change")])
calls = st.sampled_from(
    [*[Call()] * 6, Call(ending="timeout"), Call(error="x"), Call(ending="halted"), Call(trouble=Trouble("limit", ""))]
)


@st.composite
def outcomes(draw, role):
    """Anything that `attempt.judge` can give for this role."""
    call, result = draw(calls), draw(results | st.none() if role == "worker" else results)
    snapshot = Snapshot("commit", draw(st.text("abc", max_size=3)), True)
    if call != Call() or (result and result.status == "needs_human"):
        return Outcome(Work(call, snapshot, result))
    rare = refusals | others if role == "worker" else st.sampled_from([None, Verdict("fail", "invalid_result")])
    return Outcome(Work(call, snapshot, result), draw(st.just(Verdict("pass")) if draw(st.integers(0, 2)) else rare))


def order_for(loop, task, number):
    phase = phase_of(loop, task, verifier=None)
    return Order(f"attempt-{number}", loop, task.task, number, "ref", "base", "base", ROLES[phase], phase)


@settings(max_examples=400)
@given(loops, st.data())
def test_every_history_ends_within_its_limits(loop, data):
    attempts, rounds = loop.limits.attempts, loop.limits.rounds
    history, counted, checked, reviewed = History(), [], False, False
    for number in count():
        order = order_for(loop, TaskRecord(Task("a", "a"), "pending", None, "", 0, None, None, history), number)
        outcome = data.draw(outcomes(order.role))
        step = decide(history, order, outcome)
        history, passed = step.history, outcome.verdict == Verdict("pass")
        if step.kind == "pause":
            checked &= order.role != "worker"
            continue
        counted.append(order.role)
        assert counted.count("worker") <= attempts + (rounds - 1 if loop.reviewer else 0)
        assert len(counted) <= attempts + rounds + 5 * rounds * attempts
        said = outcome.work.result.status if outcome.work.result else "pass"
        if order.role == "worker":
            checked, reviewed = passed and said == "pass", False
        elif order.phase == "review":
            assert checked
            reviewed = passed and said == "pass"
        if step.kind not in ("retry", "advance"):
            break
    assert step.kind in ("land", "ask", "fail")
    if step.kind == "land":
        assert checked and (reviewed or not loop.reviewer) and loop.level != 1


@settings(max_examples=120)
@given(loops, st.data())
@pytest.mark.slow
def test_the_ledger_stays_whole_and_nothing_is_done_without_evidence(loop, data):
    database = Database(Path("/nonexistent/ledger.db"), scratch=True)
    ledger = Ledger(database, "work")
    context = SimpleNamespace(ledger=ledger, loop=loop, repo=None)
    queue = Queue(context, ())
    waits = {"b": ["a"], "c": ["a", "b"]}
    ledger.listing.replace([Entry(Task(name, name)) for name in "abcd"], waits)
    run, earned = ledger.runs.begin("run").id, set()

    for number in range(25):
        task = ledger.tasks[data.draw(st.sampled_from("abcd"))]
        name, action = (
            task.task.id,
            data.draw(st.sampled_from(["work"] * 6 + ["crash", "answer", "retry", "skip", "reject"])),
        )
        ready = [candidate.task.id for candidate in ledger.tasks.ready()]
        if action not in ("work", "crash"):
            try:
                getattr(decisions, action)(context, name, "a note")
            except TreadleError:
                assert ledger.tasks[name] == task
            else:
                earned.discard(name)
        elif name in ready:
            assert all(
                (before.state in ("done", "skipped") or before.reason == "no_change")
                for before in (ledger.tasks[earlier] for earlier in waits.get(name, ()))
            )
            order = order_for(loop, task, number)
            begin(context, task, order, run, "")
            if action == "crash":
                pause(ledger, order, "it crashed")
                assert ledger.tasks[name].attempts == task.attempts
                continue
            outcome = data.draw(outcomes(order.role))
            ledger.attempts.save_work(order.id, outcome.work)
            step = decide(task.history, order, outcome)
            if step.kind == "land":
                ledger.attempts.save_verdict(order.id, outcome.verdict)
                with ledger.transaction():
                    intent = Intent(loop.ref, "commit", name, step.history.work, "gates", "held")
                    queue._record_landing(intent, ledger.tasks[name], "gates")
                earned.add(name)
            else:
                record_step(context, order, outcome, step)
        assert integrity_problems(database) == []
        assert {done.task.id for done in ledger.tasks.in_state("done")} == earned
        assert all(listed.history.failures <= loop.limits.attempts for listed in ledger.tasks.all())
