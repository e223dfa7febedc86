"""The changes of tasks' states that their source has yet to hear of. A trigger adds each with its transition."""

from typing import NamedTuple

from treadle.ledger.database import Table


class StateChange(NamedTuple):
    key: str  # no other change has it, in any ledger
    json: str


class StateChanges(Table):
    def oldest(self) -> StateChange | None:
        rows = self._db.rows("SELECT key, change FROM state_changes WHERE loop = ? ORDER BY id LIMIT 1", self._loop)
        return StateChange(*rows[0]) if rows else None

    def drop(self, change: StateChange) -> None:
        self._db.rows("DELETE FROM state_changes WHERE loop = ? AND key = ?", self._loop, change.key)
