"""The ledger's versions and its own check."""

import sqlite3
from contextlib import closing

import pytest

from treadle.errors import TreadleError
from treadle.ledger import Ledger, integrity_problems
from treadle.ledger.database import Database
from treadle.ledger.migrations import MIGRATIONS
from treadle.model.task import Entry, Task


def with_one_task(path):
    database = Database(path)
    ledger = Ledger(database, "work")
    ledger.listing.replace([Entry(Task("a", "A"))], {})
    return database, ledger


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "next", "status", "inbox"])
def test_a_newer_ledger_is_refused_untouched(sample, command):
    sample.start_with(["one", "two"])
    sample.treadle("run", "--once")
    path = sample.root / ".git/treadle/ledger.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = path.read_bytes()
    assert "newer Treadle" in sample.treadle(command, code=2).stderr
    assert (path.read_bytes(), sample.calls()) == (before, ["one"])


def test_a_migration_keeps_what_was_stored(tmp_path):
    with_one_task(tmp_path / "ledger.db")[0].close()
    database = Database(tmp_path / "ledger.db", migrations=(*MIGRATIONS, "ALTER TABLE tasks ADD colour DEFAULT 'teal'"))
    assert database.rows("SELECT id, colour FROM tasks") == [("a", "teal")]
    assert database.value("PRAGMA user_version") == len(MIGRATIONS) + 1


def test_a_migration_that_fails_changes_nothing(tmp_path):
    with_one_task(tmp_path / "ledger.db")[0].close()
    with pytest.raises(Exception, match="no such table"):
        Database(tmp_path / "ledger.db", migrations=(*MIGRATIONS, "DELETE FROM tasks; DELETE FROM missing"))
    assert Ledger(Database(tmp_path / "ledger.db"), "work").tasks.ids() == ["a"]


def test_a_transition_is_guarded_and_comes_with_its_event(tmp_path):
    _, ledger = with_one_task(tmp_path / "ledger.db")
    as_read = ledger.tasks["a"]
    ledger.transitions.skip(as_read, "skipped", "")
    with pytest.raises(TreadleError, match="no longer pending"):
        ledger.transitions.fail(as_read, "timeout", "")
    assert [event.kind for event in ledger.journal.since(0)] == ["skipped"]


@pytest.mark.parametrize(
    ("done_by", "words"), [("gates", "without evidence"), ("person", "without a recorded decision")]
)
def test_the_integrity_check_sees_an_unearned_done(tmp_path, done_by, words):
    database, ledger = with_one_task(tmp_path / "ledger.db")
    ledger.transitions.finish(ledger.tasks["a"], "done", "", by=done_by, proof=None)
    assert integrity_problems(database) == [f"done {words}: a"]


def test_a_damaged_ledger_is_explained_and_the_branch_says_what_landed(sample):
    sample.start_with(["one", "two"])
    sample.treadle("run", "--once")
    path = sample.root / ".git/treadle/ledger.db"
    path.write_bytes(b"not a database" * 100)
    assert "move it aside" in sample.treadle("run", code=2).stderr
    path.unlink()
    sample.treadle("run")
    assert sample.calls() == sample.landed() == ["one", "two"]


def test_doctor_runs_the_integrity_check(sample):
    sample.start_with(["one"])
    sample.treadle("run")
    assert "integrity check" in sample.treadle("doctor", code=None).stdout
    with closing(sqlite3.connect(sample.root / ".git/treadle/ledger.db")) as connection, connection:
        connection.execute("UPDATE runs SET calls = 7")
    assert "wrong count of calls" in sample.treadle("doctor", code=None).stdout


@pytest.mark.parametrize("is_being_read", [False, True])
def test_a_scratch_ledger_changes_nothing_and_holds_nobody_up(tmp_path, is_being_read):
    path, count = tmp_path / "ledger.db", "SELECT count(*) FROM facts"
    stored, reader = Database(path), Database(path)
    if is_being_read:  # which keeps what follows out of the file
        reader.rows("BEGIN")
        reader.value(count)
    fill = "INSERT INTO facts VALUES (?, ?, ?)"
    stored.each(fill, [("before", str(n), "x" * 500) for n in range(2000)])
    scratch = Database(path, scratch=True)
    stored.rows("DELETE FROM facts WHERE key > '5'")
    stored.rows("PRAGMA wal_checkpoint(PASSIVE)")
    left = stored.value(count)
    with scratch.transaction():
        scratch.each(fill, [("scratch", str(n), "y" * 500) for n in range(10_000)])
    assert (scratch.value(count), scratch.value("PRAGMA integrity_check")) == (12_000, "ok")
    scratch.close()
    assert (Database(path).value(count), stored.value("PRAGMA integrity_check")) == (left, "ok") and left < 2000
