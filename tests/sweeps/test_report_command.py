"""`report`: a command source hears of each change of a task's state, once and in order."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.sample import wait_for

AGENT = """
    [ "$TREADLE_TASK" = b ] && ! grep -q Commas "$PROMPT" &&
        { result '{"status": "needs_human", "question": "Which?"}'; exit; }
    echo done > "$TREADLE_TASK.txt"
"""
LIST = """printf '%s\\n' '{"id": "a", "title": "A"}' '{"id": "b", "title": "B"}'"""
WHOLE_RUN = [("a", "running"), ("a", "done"), ("b", "running"), ("b", "needs_human")]


def start(sample, before=":", after=":"):
    report = f"cd {sample.notes}; {before}; cat >> heard; {after}"
    sample.loop(tasks={"command": LIST, "report": report}, agent=sample.agent(AGENT), check="true", sandbox="off")
    sample.commit()


def heard(sample):
    file = sample.notes / "heard"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def states(sample):
    return [(change["id"], change["state"]) for change in heard(sample)]


def test_it_hears_of_a_run_and_of_a_persons_decision(sample):
    start(sample)
    sample.treadle("run", code=3)
    assert states(sample) == WHOLE_RUN
    commit = sample.git("rev-parse", "treadle/work")
    assert heard(sample)[1] == {"id": "a", "state": "done", "reason": None, "detail": "", "commit": commit, "url": None}
    assert (heard(sample)[3]["reason"], heard(sample)[3]["detail"]) == ("question", "Which?")
    sample.treadle("answer", "b", "Commas")
    assert states(sample)[4:] == [("b", "pending")]
    sample.treadle("run", "--dry-run")
    assert len(heard(sample)) == 5


def test_its_failure_stops_no_work_and_loses_nothing(sample):
    start(sample, before="test -e up || { echo The tracker is down; exit 7; }")
    assert "The tracker is down" in sample.treadle("run", code=3).stdout + sample.treadle("log").stdout
    assert (sample.landed(), heard(sample)) == (["a"], [])
    (sample.notes / "up").touch()
    for _ in range(2):
        sample.treadle("run", code=3)
    assert states(sample) == WHOLE_RUN


@pytest.mark.slow
def test_a_run_that_is_killed_while_it_reports_repeats_nothing(sample):
    start(sample, after="! grep -q done heard || until [ -e go ]; do sleep 0.02; done; echo a last word")
    run = sample.spawn("run")
    wait_for(lambda: ("a", "done") in states(sample))
    run.kill()
    run.wait()
    (sample.notes / "go").touch()
    sample.treadle("run", code=3)
    assert [change for change in states(sample) if change[0] == "a"] == WHOLE_RUN[:2]
    assert states(sample)[-1] == WHOLE_RUN[-1]


def test_one_that_hangs_is_stopped(sample):
    sample.loop(tasks={"command": "echo a", "report": "sleep 600"}, agent=sample.agent(AGENT), check="true")
    sample.commit()
    sample.treadle("run", "--max-check-time", "1s")
    assert "took too long" in sample.treadle("log").stdout and not sample.survivors()


def test_the_manuals_example_keeps_a_table_of_tickets(sample):
    page = (Path(__file__).parents[2] / "docs/sweeps.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(# tickets.py.*?)```", page, re.DOTALL)[1]
    with closing(sqlite3.connect(Path.home() / "tickets.db", isolation_level=None)) as tickets:
        tickets.execute("CREATE TABLE tickets (id, title, state DEFAULT 'pending', note)")
        tickets.execute("INSERT INTO tickets (id, title) VALUES ('a', 'A'), ('b', 'B')")
        source = {"command": "python3 tickets.py list", "report": "python3 tickets.py report"}
        sample.loop(tasks=source, agent=sample.agent(AGENT), check="true")
        sample.commit({"tickets.py": script})
        sample.treadle("run", code=3)
        rows = tickets.execute("SELECT state, note FROM tickets").fetchall()
    assert rows == [("done", sample.git("rev-parse", "treadle/work")), ("needs_human", "Which?")]
