"""The mapping under `tasks:`, for sources that are not one path."""

import re
import unicodedata
from collections.abc import Collection

from treadle.errors import TreadleError, nearest
from treadle.model.loop import Loop


class Settings:
    def __init__(self, loop: Loop, known: Collection[str]) -> None:
        """Refuses any key that is not `known`."""
        self._loop = loop
        self._given = loop.tasks if isinstance(loop.tasks, dict) else {}
        if unknown := next((key for key in self._given if key not in known), None):
            fix = f"{nearest(unknown, list(known))}This source has {', '.join(known)}"
            raise self.error(f"unknown key `{unknown}` under `tasks`", fix)

    def __contains__(self, key: str) -> bool:
        return key in self._given

    def text(self, key: str, default: str | None = None) -> str:
        """With no default, the key is needed."""
        value = self._given.get(key, default)
        if not isinstance(value, str) or (key in self._given and not value.strip()):
            raise self.error(f"`tasks` needs one piece of text as `{key}`", f"write `{key}: VALUE` under `tasks`")
        return value.strip()

    def texts(self, key: str) -> list[str]:
        value = self._given.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and item.strip() for item in values):
            fix = "put text that holds `: ` or begins with * or a bracket in single quotes"
            raise self.error(f"`{key}` must be text, or a list of texts", fix)
        return values

    def raw(self, key: str) -> object:
        return self._given.get(key)

    def count(self, key: str, default: int) -> int:
        word = unicodedata.normalize("NFKC", self.text(key, str(default))).replace(",", "").replace("_", "")
        if not re.fullmatch(r"[1-9][0-9]{0,14}", word):
            raise self.error(f"`{key}` cannot be {word!r:.80}", "write a whole number, 1 or more")
        return int(word)

    def is_list(self, key: str) -> bool:
        return isinstance(self._given.get(key), list)

    def error(self, message: str, fix: str) -> TreadleError:
        return self._loop.error("tasks", message, fix)
