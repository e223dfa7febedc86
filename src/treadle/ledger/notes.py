"""What agents have noted for later tasks. Triggers let a note count only while its task's work has landed."""

from collections.abc import Iterable

import msgspec

from treadle.ledger.database import Table

_MOST_NOTES, _MOST_CHARACTERS = 40, 4000


class AgentNote(msgspec.Struct, frozen=True):
    id: int
    task: str
    text: str


class Notes(Table):
    def add(self, task: str, texts: Iterable[str]) -> None:
        """Keep an agent's notes. They replace those of the task's work that never landed, or was taken back."""
        self._db.rows("DELETE FROM notes WHERE loop = ? AND task = ? AND state = 'unlanded'", self._loop, task)
        self._db.each(
            """INSERT INTO notes (loop, task, text) VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET task = excluded.task WHERE state = 'unlanded'""",
            ((self._loop, task, text) for text in texts),
        )

    def current(self) -> list[AgentNote]:
        """The newest that fit in a prompt, oldest first."""
        sql = "SELECT id, task, text FROM notes WHERE loop = ? AND state = 'landed' ORDER BY id DESC LIMIT ?"
        notes = [AgentNote(*row) for row in self._db.rows(sql, self._loop, _MOST_NOTES)]
        while sum(len(note.text) for note in notes) > _MOST_CHARACTERS:
            notes.pop()
        return notes[::-1]

    def drop(self, note: int) -> None:
        """Drop a note. It stays dropped, even if an agent notes it again."""
        self._db.rows("UPDATE notes SET state = 'dropped' WHERE loop = ? AND id = ?", self._loop, note)
