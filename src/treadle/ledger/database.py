"""The SQLite connection: its version check, its migrations and its transactions."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import apsw
import msgspec

from treadle.errors import TreadleError
from treadle.ledger.migrations import MIGRATIONS
from treadle.process.lock import Lock

_BUSY_MILLISECONDS = 60_000


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class InEarlierUse(TreadleError):
    """An earlier release is at work on the ledger, and would fail if that were migrated under it."""


class Database:
    """One connection, shared by a process's threads."""

    def __init__(
        self, path: Path, *, scratch: bool = False, migrates: bool = True, migrations: Sequence[str] = MIGRATIONS
    ) -> None:
        """Whatever is done to a `scratch` database changes nothing."""
        self._path = path
        self._lock = threading.RLock()
        with self._explained():
            if scratch and not path.exists():
                self._connection = apsw.Connection(":memory:")
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._connection = apsw.Connection(str(path))
            self._connection.set_busy_timeout(_BUSY_MILLISECONDS)
            version = self._version(len(migrations))
            if scratch:
                from treadle.ledger.scratch import scratch_of

                self._connection = scratch_of(self._connection) if self._connection.filename else self._connection
                self._migrate(migrations)
            elif version < len(migrations) and migrates:
                # SQLite does not wait for another process while it switches to WAL.
                with Lock.take(path.with_suffix(".migrating")), ExitStack() as held:
                    if 0 < self._version(len(migrations)) < len(migrations):
                        self._keep_runs_out(held)
                    self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
                    self._migrate(migrations)
            self._connection.execute("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._lock, self._explained():
            self._connection.executemany(sql, map(tuple, rows))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.rows("BEGIN IMMEDIATE")
            try:
                yield
                self.rows("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self.rows("ROLLBACK")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _version(self, newest: int) -> int:
        version: int = self.value("PRAGMA user_version")
        if version > newest:
            self._connection.close()
            raise TreadleError(
                f"this ledger was written by a newer Treadle (format {version}; this release reads up to {newest})",
                "upgrade Treadle. The ledger has not been touched",
                file=str(self._path),
            )
        return version

    def _keep_runs_out(self, held: ExitStack) -> None:
        """Take the lock of each run, and of `watch`. Whoever has one has opened the ledger in its older format."""
        locks = self._path.with_name("locks")
        for file in (*locks.glob("*.run"), *locks.glob("*.turn"), *locks.glob("watch")):
            if not (lock := Lock.try_take(file, patience=0.3)):
                self._connection.close()
                problem = f"an earlier release of Treadle is using the ledger: {file.read_text() or '`treadle tick`'}"
                fix = "let it finish, or end a run with `treadle stop`; restart a `watch`. Until then you can only look"
                raise InEarlierUse(problem, fix)
            held.enter_context(lock)

    def _migrate(self, migrations: Sequence[str]) -> None:
        with self.transaction():
            for migration in migrations[self._version(len(migrations)) :]:
                self._connection.execute(migration)
            self._connection.execute(f"PRAGMA user_version = {len(migrations)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (apsw.FullError, apsw.IOError, apsw.CantOpenError, apsw.ReadOnlyError, apsw.BusyError) as error:
            fix = "check the disk's free space and the folder's permissions, then run again"
            raise TreadleError(f"the ledger cannot be used: {error}", fix, file=str(self._path)) from None
        except (apsw.NotADBError, apsw.CorruptError) as error:
            fix = "move it aside; the next run reads which tasks have landed from the loop's branch"
            raise TreadleError(f"the ledger is damaged: {error}", fix, file=str(self._path)) from None


class Table:
    """One loop's rows of one kind."""

    def __init__(self, database: Database, loop: str, now: Callable[[], float] = time.time) -> None:
        self._db, self._loop, self._now = database, loop, now
