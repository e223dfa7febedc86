"""The mapping under `tasks:`, for sources that are not one path."""

from collections.abc import Collection
from typing import Any

from treadle.config.values import typed
from treadle.errors import TreadleError, nearest
from treadle.model.loop import Loop


class Settings:
    def __init__(self, loop: Loop, known: Collection[str]) -> None:
        """Take the mapping, and refuse any key that is not `known`."""
        self._loop = loop
        self._given = loop.source_keys
        if unknown := next((key for key in self._given if key not in known), None):
            fix = f"{nearest(unknown, list(known))}This source has {', '.join(known)}"
            raise self.error(f"unknown key `{unknown}` under `tasks`", fix)

    def get(self, key: str, kind: Any, default: object = None) -> Any:
        """Give one setting. `kind` is an annotated type, as in `model.loop`."""
        if (given := self._given.get(key)) is None:
            return default
        try:
            return typed(given.strip() if isinstance(given, str) else given, kind)
        except ValueError as expected:
            hint = "" if isinstance(given, str) else "; put text that holds `: ` or begins with a bracket in quotes"
            raise self.error(f"`{key}` cannot be {given!r:.80}", f"write {expected}{hint}") from None

    def error(self, message: str, fix: str) -> TreadleError:
        return self._loop.error("tasks", message, fix)
