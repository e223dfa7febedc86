"""The cap on attempts at once, over all the user's projects. A seat is a lock, so a dead runner's is free."""

from collections.abc import Callable

from treadle.config.user import user_folder, user_limits
from treadle.process.lock import Lock

_PATIENCE = 0.2


class Seats:
    def __init__(self) -> None:
        self.number = user_limits().agents
        self._folder = user_folder() / "seats"
        self._reserved: Lock | None = None

    def reserve(self, keep_waiting: Callable[[], bool] = lambda: False) -> bool:
        """Whoever waits holds the door, so that a busy run cannot take its own seat back for ever."""
        if not self.number or self._reserved:
            return True
        while not (door := Lock.try_take(self._folder / "door", _PATIENCE)):
            if not keep_waiting():
                return False
        with door:
            while not self._take(self.number):
                if not keep_waiting():
                    return False
        return True

    def occupy(self) -> Callable[..., None]:
        """Use the seat that is reserved. Returns what frees it."""
        seat, self._reserved = self._reserved, None
        return lambda *_: seat.release() if seat else None

    def _take(self, number: int) -> bool:
        seats = (Lock.try_take(self._folder / str(seat), _PATIENCE / number) for seat in range(number))
        self._reserved = next(filter(None, seats), None)
        return bool(self._reserved)
