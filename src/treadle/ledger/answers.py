"""What tasks have answered. An answer outlives the reopening of its task, until the next one replaces it."""

from typing import Any

import msgspec

from treadle.ledger.database import Table, to_json


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    attempt: str = ""
    edition: str = ""
    summary: str = ""
    data: Any = None  # with `until_dry`, that of all its rounds
    rounds: int = 1
    unlisted: bool = False  # it said that it found something, and listed nothing
    dry: int = 0  # how many of the last rounds brought nothing new


class Answers(Table):
    def get(self, task: str) -> Answer | None:
        text = self._db.value("SELECT answer FROM answers WHERE loop = ? AND task = ?", self._loop, task)
        return msgspec.json.decode(text, type=Answer) if text else None

    def set(self, task: str, answer: Answer) -> None:
        self._db.rows("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", self._loop, task, to_json(answer))

    def all(self) -> dict[str, Answer]:
        """Every answer, by task. For one that edits, this is the result that came with the work that landed."""
        rows = self._db.rows(
            """SELECT t.id, coalesce(s.answer, a.work -> 'result') AS answer FROM tasks t
                LEFT JOIN answers s ON s.loop = t.loop AND s.task = t.id
                LEFT JOIN attempts a ON s.answer IS NULL AND t.state = 'done' AND a.id = t.history ->> 'work'
            WHERE t.loop = ? AND NOT t.gone""",
            self._loop,
        )
        return {task: msgspec.json.decode(text, type=Answer) for task, text in rows if text}
