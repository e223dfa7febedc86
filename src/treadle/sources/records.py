"""From a mapping of fields, however it was written, to a task."""

import math
import unicodedata
from typing import Any

from treadle import patterns
from treadle.errors import TreadleError
from treadle.model.task import Entry, State, Task
from treadle.sources.base import Ids
from treadle.text import slug

KEYS = ("id", "title", "body", "check", "scope", "allow", "after", "priority", "plan", "when")
LISTS = ("check", "scope", "allow", "after")
PROGRESS = ("status", "attempts", "last_error")
_ALIASES = {"checks": "check", "完了条件": "check", "触ってよいファイル": "scope"}
_WORDS: dict[State, str] = {
    "pending": "pending todo to_do open new ready running in_progress doing started 未着手 未完了 進行中",
    "done": "done complete completed closed pass passed finished 完了 済 済み",
    "failed": "failed fail error 失敗",
    "needs_human": "needs_human blocked 保留",
    "skipped": "skipped skip cancelled canceled deferred 中止",
}
_STATES = {word: state for state, words in _WORDS.items() for word in words.split()}
_PRIORITIES = {"critical": 0, "high": 1, "medium": 2, "low": 3, "高": 1, "中": 2, "低": 3}


def canonical(key: str) -> str:
    """A key that Treadle knows, in whatever case it was written; any other key as it is."""
    plain = key.strip().lower()
    return plain if plain in (*KEYS, *PROGRESS, "target") else _ALIASES.get(plain, key)


class Record:
    def __init__(self, given: dict[str, Any], file: str, line: int) -> None:
        self._given = {canonical(key): value for key, value in given.items() if value is not None}
        self._file = file
        self._line = line

    def entry(self, ids: Ids) -> Entry:
        title = self._text("title") or self._text("target")
        if not title:
            raise self._error("this task has no title", "give it a `title`")
        task = Task(
            id=ids.take(self._text("id") or slug(title), self._line),
            title=title,
            body=self._text("body"),
            check=self._list("check"),
            scope=self._patterns("scope"),
            allow=self._patterns("allow"),
            after=self._list("after"),
            priority=self._priority(),
            plan=self._word("plan") not in ("false", "no"),
            when=self._text("when") or None,
            fields={key: value for key, value in self._given.items() if key not in (*KEYS, *PROGRESS)},
            file=self._file,
        )
        return Entry(task, self._line, self._state(), self._attempts(), self._text("last_error"))

    def _text(self, key: str) -> str:
        return self._scalar(key, self._given.get(key, ""))

    def _scalar(self, key: str, value: Any) -> str:
        if isinstance(value, list | dict) or "\0" in str(value):
            raise self._error(f"`{key}` cannot be {value!r:.80}", "write it as plain text")
        return (str(value).lower() if isinstance(value, bool) else str(value)).strip()

    def _word(self, key: str) -> str:
        return unicodedata.normalize("NFKC", self._text(key)).lower()

    def _list(self, key: str) -> tuple[str, ...]:
        value = self._given.get(key, [])
        return tuple(
            filter(None, (self._scalar(key, item) for item in (value if isinstance(value, list) else [value])))
        )

    def _patterns(self, key: str) -> tuple[str, ...]:
        if problem := patterns.problem(value := self._list(key)):
            raise self._error(f"`{key}`: {problem}", "give each gitignore-style pattern by itself")
        return value

    def _priority(self) -> float | None:
        word = self._word("priority")
        try:
            number = float(_PRIORITIES.get(word, word.removeprefix("p"))) if word else None
        except ValueError:
            number = math.nan
        if number is not None and not abs(number) < 1e200:
            raise self._error(f"`priority` cannot be {word!r:.80}", "write a number; the lowest goes first")
        return number

    def _attempts(self) -> int:
        word = self._word("attempts").removesuffix(".0") or "0"
        if not word.isdecimal() or len(word) > 9:
            raise self._error(f"`attempts` cannot be {word!r:.80}", "write a whole number")
        return int(word)

    def _state(self) -> State:
        word = self._word("status").replace("-", "_").replace(" ", "_") or "pending"
        if word not in _STATES:
            raise self._error(f"`status` cannot be {word!r:.80}", f"write one of {', '.join(_WORDS)}")
        return _STATES[word]

    def _error(self, message: str, fix: str) -> TreadleError:
        return TreadleError(message, fix, file=self._file, line=self._line)
