"""The ledger: Treadle's only memory, and the only place that holds SQL."""

import time
from collections.abc import Callable

from treadle.ledger.answers import Answers
from treadle.ledger.attempts import Attempts
from treadle.ledger.database import Database
from treadle.ledger.facts import Fact, Facts
from treadle.ledger.findings import Findings
from treadle.ledger.follow_ups import FollowUps
from treadle.ledger.identities import Identities
from treadle.ledger.journal import Decision, Event, Journal
from treadle.ledger.listing import Listing
from treadle.ledger.notes import Notes
from treadle.ledger.runs import Runs
from treadle.ledger.state_changes import StateChanges
from treadle.ledger.tasks import Tasks
from treadle.ledger.transitions import Transitions


class Ledger:
    """One loop's part of the database."""

    def __init__(self, database: Database, loop: str, now: Callable[[], float] = time.time) -> None:
        self.transaction = database.transaction
        self.facts = Facts(database, loop)
        self.journal = Journal(database, loop, now)
        self.tasks = Tasks(database, loop)
        self.listing = Listing(database, loop)
        self.identities = Identities(database, loop)
        self.transitions = Transitions(database, loop, now)
        self.attempts = Attempts(database, loop, now)
        self.runs = Runs(database, loop, now)
        self.answers = Answers(database, loop)
        self.findings = Findings(database, loop, now)
        self.follow_ups = FollowUps(database, loop)
        self.state_changes = StateChanges(database, loop)
        self.notes = Notes(database, loop)


def loops_with(database: Database, fact: str) -> list[str]:
    return [loop for (loop,) in database.rows("SELECT loop FROM facts WHERE key = ? ORDER BY loop", fact)]


def rename_loop(database: Database, old: str, new: str) -> None:
    """Give a loop's rows another name. The new name has no tasks yet."""
    with database.transaction():
        for (table,) in database.rows(
            "SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'loop'"
        ):
            database.rows(f"UPDATE OR REPLACE {table} SET loop = ? WHERE loop = ?", new, old)
        database.rows("""UPDATE attempts SET "order" = json_set("order", '$.loop.name', ?1) WHERE loop = ?1""", new)


def events_since(database: Database, event: int) -> list[Event]:
    """The later events of every loop."""
    return [Event(*row) for row in database.rows("SELECT * FROM events WHERE id > ? ORDER BY id", event)]


def cost_since(database: Database, time: float, loop: str | None = None) -> float:
    """That of one loop's calls, or of every loop's."""
    loops = "SELECT ?2" if loop else "SELECT DISTINCT loop FROM runs"
    sql = f"""SELECT (SELECT total(cost_usd) FROM attempts WHERE loop IN ({loops}) AND started >= ?1)
        + (SELECT total(call.value ->> 1) FROM facts, json_each(facts.value) call
            WHERE facts.key = ?3 AND loop = coalesce(?2, loop) AND call.value ->> 0 >= ?1)"""
    return float(database.value(sql, time, loop, Fact.CONSULTED))


def all_decisions(database: Database) -> list[Decision]:
    return [Decision(*row) for row in database.rows("SELECT * FROM decisions ORDER BY id")]


def loops_with_tasks(database: Database) -> list[str]:
    return [loop for (loop,) in database.rows("SELECT DISTINCT loop FROM tasks ORDER BY loop")]


def loops_at_work(database: Database) -> list[str]:
    return [loop for (loop,) in database.rows("SELECT DISTINCT loop FROM attempts WHERE ended IS NULL ORDER BY loop")]


def integrity_problems(database: Database) -> list[str]:
    """SQLite's own check, then whether every derived figure still agrees with the rows behind it."""
    problems = [row[0] for row in database.rows("PRAGMA integrity_check") if row[0] != "ok"]
    for problem, sql in _INVARIANTS.items():
        problems += [f"{problem}: {name}" for (name,) in database.rows(sql)]
    return problems


_INVARIANTS = {
    "running and open attempts disagree": """
        SELECT id FROM tasks t WHERE (state = 'running')
            != EXISTS (SELECT 1 FROM attempts WHERE loop = t.loop AND task = t.id AND ended IS NULL)""",
    "wrong count of unmet dependencies": """
        SELECT t.id FROM tasks t LEFT JOIN (
            SELECT d.loop, d.task, count(*) AS n FROM dependencies d JOIN tasks a ON a.loop = d.loop AND a.id = d.after
            WHERE NOT a.clears GROUP BY d.loop, d.task) w ON w.loop = t.loop AND w.task = t.id
        WHERE NOT t.gone AND t.unmet != coalesce(w.n, 0)""",
    "wrong count of tasks": """
        SELECT state FROM counts c
        WHERE n != (SELECT count(*) FROM tasks WHERE loop = c.loop AND state = c.state AND NOT gone)""",
    "wrong count of calls": f"""
        SELECT id FROM runs r WHERE calls != (SELECT count(*) FROM attempts WHERE run = r.id)
            + (SELECT total(value) FROM facts WHERE loop = r.loop AND key = '{Fact.CONSULTED_IN_RUN} ' || r.id)""",
    "a sighting of no finding": """
        SELECT finding FROM sightings s
        WHERE NOT EXISTS (SELECT 1 FROM findings WHERE loop = s.loop AND id = s.finding)""",
    "done without evidence": """
        SELECT id FROM tasks t WHERE done_by = 'gates' AND NOT EXISTS (
            SELECT 1 FROM attempts WHERE loop = t.loop AND task = t.id AND verdict ->> 'kind' = 'pass'
                AND "order" ->> 'role' IS NULL)""",
    "done without a recorded decision": """
        SELECT id FROM tasks t WHERE done_by = 'person' AND NOT EXISTS (
            SELECT 1 FROM decisions WHERE loop = t.loop AND task = t.id AND kind = 'approve')""",
}
