"""A ledger that can be changed to no effect. It copies only the pages that change, and holds up no other process."""

import os
from contextlib import closing
from typing import Any

import apsw

_JOURNAL_KIND = slice(18, 20)  # in the file's header


def scratch_of(stored: apsw.Connection) -> apsw.Connection:
    """The stored ledger as it is now. That connection is the copy's from here on."""
    stored.execute("BEGIN; SELECT 1 FROM sqlite_schema").fetchall()  # no later write reaches the file until this ends
    with closing(apsw.Connection(stored.filename)) as other:
        busy, written, in_the_file = other.execute("PRAGMA wal_checkpoint(PASSIVE)").get
    if busy or written != in_the_file or written < 0:  # a run has just written, so the file alone is not all of it
        scratch = apsw.Connection(":memory:")
        with closing(stored), scratch.backup("main", stored, "main") as backup:
            backup.step()
        return scratch
    files = _Files(stored)
    scratch = apsw.Connection(stored.filename, vfs=files.name)
    files.unregister()
    scratch.execute("PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY").fetchall()
    return scratch


class _Files(apsw.VFS):
    def __init__(self, stored: apsw.Connection) -> None:
        self.name, self._stored = f"scratch-{os.urandom(8).hex()}", stored
        super().__init__(self.name, "")

    def xOpen(self, name: Any, flags: list[int]) -> apsw.VFSFile:
        return _Overlay(self._stored)

    def xAccess(self, pathname: str, flags: int) -> bool:
        return False  # the journals are the stored ledger's


class _Overlay(apsw.VFSFile):
    def __init__(self, stored: apsw.Connection) -> None:
        super().__init__("", stored.filename, [apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READONLY, 0])
        self._stored, self._page_size, self._size = stored, stored.pragma("page_size"), super().xFileSize()
        first = bytearray(super().xRead(self._page_size, 0))
        first[_JOURNAL_KIND] = b"\1\1"  # not WAL
        self._pages = {0: bytes(first)}

    def xRead(self, amount: int, offset: int) -> bytes:
        within = offset % self._page_size
        page = self._pages.get(offset - within)
        return page[within : within + amount] if page else super().xRead(amount, offset)

    def xWrite(self, data: Any, offset: int) -> None:
        self._pages[offset], self._size = bytes(data), max(self._size, offset + len(data))

    def xFileSize(self) -> int:
        return self._size

    def xTruncate(self, newsize: int) -> None:
        self._size = newsize

    def xClose(self) -> None:
        super().xClose()
        self._stored.close()

    def xSync(self, flags: int) -> None: ...

    def xLock(self, level: int) -> None: ...

    def xUnlock(self, level: int) -> None: ...
