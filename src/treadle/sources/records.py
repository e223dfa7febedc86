"""From a mapping of fields, however it was written, to a task."""

import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from treadle import patterns
from treadle.errors import TreadleError
from treadle.model.metric import Metric
from treadle.model.task import Condition, Entry, Prove, State, Task
from treadle.sources.base import Ids
from treadle.sources.labels import called_off, key_of
from treadle.text import as_command, slug

COMMANDS = ("check", "hidden_check")
PATTERNS = ("scope", "allow", "forbid")
LISTS = (*COMMANDS, *PATTERNS, "after")
KEYS = ("id", "title", "body", *LISTS, "priority", "plan", "when", "prove")
PROGRESS = ("status", "attempts", "last_error")
FLAGS = ("passes", "done", "completed")  # true or false, where there is no `status`
# These stand in for a missing key, and still reach the template under their own names.
TITLES = ("title", "target", "task", "name", "summary", "タイトル", "件名", "タスク", "タスク名", "description", "内容")
BODIES = ("description", "details", "内容", "説明", "詳細")
DEPENDENCIES = ("dependencies", "depends_on", "dependson", "blocked_by", "依存")
_STEPS = ("steps", "test_steps", "verification_steps", "手順")
_ALIASES = {
    "checks": "check",
    "hidden_checks": "hidden_check",
    "完了条件": "check",
    "触ってよいファイル": "scope",
    "触ってはいけないファイル": "forbid",
    "優先度": "priority",
    "状態": "status",
    "ステータス": "status",
}
_WORDS: dict[State, str] = {
    "pending": "pending todo to_do open new ready approved backlog not_started running in_progress inprogress wip doing"
    " started proposed planned assigned queued active reopened"
    " 未着手 未完了 未対応 進行中 対応中 作業中"
    " failing partial 未 未実装 予定 着手 実装中 一部 一部完了",
    "done": "done complete completed closed resolved fixed pass passed passing finished implemented merged landed"
    " shipped 完了 済 済み 対応済 対応済み 実装済 実装済み 完了済み",
    "failed": "failed fail error 失敗",
    "needs_human": "needs_human blocked on_hold review in_review ready_for_review 保留 レビュー中",
    "skipped": "skip draft archived superseded duplicate",  # and whatever calls a task off
}
_STATES = {word: state for state, words in _WORDS.items() for word in words.split()}
_PRIORITIES = {"critical": 0, "urgent": 0, "high": 1, "medium": 2, "normal": 2, "low": 3, "高": 1, "中": 2, "低": 3}
_PROVE: dict[str, Prove] = {"true": True, "yes": True, "false": False, "no": False, "strict": "strict"}
_OWN = frozenset((*KEYS, *PROGRESS))
_TRUE = ("true", "yes", "y", "x", "1", "✓", "✔", "○", "済")
_AS_COMMAS = str.maketrans(";、\n", ",,,")
_slug = lru_cache(maxsize=20_000)(slug)  # every tick names every task again


@lru_cache(maxsize=4096)
def folded(word: str) -> str:
    """Give a key or a status in one spelling, whatever its case, its width and the joints between its words."""
    return unicodedata.normalize("NFKC", word).strip().lower().replace("-", "_").replace(" ", "_")


@lru_cache(maxsize=4096)
def canonical(key: str) -> str:
    """Give a key that Treadle knows in its own spelling, and any other key as it is."""
    known = folded(key)
    return known if known in _OWN or known == "target" else _ALIASES.get(known, key)


def plain(value: Any) -> str:
    """Write a scalar as a person would type it. Some programs write the id 7 as 7.0."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def state_named(word: str) -> State | None:
    return _STATES.get(folded(word)) or called_off(word)


def done_like(status: str) -> str:
    """Give the word for done, in the script and case of the status that it replaces."""
    if not unicodedata.normalize("NFKC", status).isascii():
        return "完了"
    if status.isupper():
        return "DONE"
    return "Done" if status.strip()[:1].isupper() else "done"


class Record:
    def __init__(self, given: dict[str, Any], file: str, line: int, conditions: Sequence[Condition] = ()) -> None:
        self._given = {canonical(key): value for key, value in given.items() if value is not None}
        self._others = {folded(key): value for key, value in self._given.items() if key not in _OWN}
        self._conditions = tuple(conditions)
        self.file = file
        self.line = line

    def __contains__(self, key: str) -> bool:
        return key in self._given

    def entry(self, ids: Ids) -> Entry:
        return self.entry_as(ids.take(self.name(), self.line))

    def entry_as(self, name: str) -> Entry:
        title = self._title()
        task = Task(
            id=name,
            title=title,
            body=self._text("body") if "body" in self else self._described(title),
            check=self._commands("check"),
            scope=self._patterns("scope"),
            allow=self._patterns("allow"),
            after=self._list("after"),
            priority=self._priority(),
            plan=self._word("plan") not in ("false", "no"),
            when=self._text("when") or None,
            fields={key: value for key, value in self._given.items() if key not in _OWN},
            file=self.file,
            prove=self._prove(),
            hidden_check=self._commands("hidden_check"),
            forbid=self._patterns("forbid"),
            conditions=self._conditions,
            metric=self._metric() if "metric" in self else None,
        )
        state = self.state()
        why = f"status: {self._text('status')}" if state in ("skipped", "needs_human") else ""
        return Entry(task, self.line, state, self._attempts(), self._text("last_error"), why=why)

    def name(self) -> str:
        """Give the id that the task asks for."""
        return self._text("id") or _slug(self._title())

    def state(self) -> State:
        if not (word := self._word("status")):
            flag = next((str(self._others[key]) for key in FLAGS if key in self._others), "")
            return "done" if folded(flag) in _TRUE or state_named(flag) == "done" else "pending"
        if not (state := state_named(word)):
            raise self._error(f"`status` cannot be {word!r:.80}", f"write one of {', '.join(_WORDS)}")
        return state

    def dependencies(self) -> list[str]:
        """Give what the task waits for in another tool's words, which may name things that are no tasks."""
        if not self._others:
            return []
        value: Any = next((self._others[key] for key in DEPENDENCIES if key in self._others), [])
        names = value if isinstance(value, list) else str(value).translate(_AS_COMMAS).split(",")
        return [text for name in names if (text := plain(name))]

    def _title(self) -> str:
        if title := self._text("title") or self._text("target"):
            return title
        for key in TITLES:
            if isinstance(value := self._others.get(key), str) and (title := self._scalar(key, value)):
                return title
        raise self._error("this task has no title", "give it a `title`")

    def _described(self, title: str) -> str:
        """Make a body of the fields that describe the task, its steps and its criteria."""
        texts = (self._scalar(key, value) for key in BODIES if isinstance(value := self._others.get(key), str))
        parts = [text for text in texts if text and text != title]
        for key, value in self._given.items():
            if value and key not in _OWN and (folded(key) in _STEPS or key_of(key) == "check"):
                lines = [f"- {item}" for item in value] if isinstance(value, list) else [str(value)]
                parts.append("\n".join([f"{key}:", *lines]).replace("\0", ""))
        return "\n\n".join(parts)

    def _text(self, key: str) -> str:
        return self._scalar(key, self._given[key]) if key in self._given else ""

    def _scalar(self, key: str, value: Any) -> str:
        if type(value) is str and "\0" not in value:
            return value.strip()
        if isinstance(value, list | dict) or "\0" in str(value):
            raise self._error(f"`{key}` cannot be {value!r:.80}", "write it as plain text")
        return plain(value)

    def _word(self, key: str) -> str:
        return unicodedata.normalize("NFKC", self._text(key)).lower() if key in self._given else ""

    def _list(self, key: str) -> tuple[str, ...]:
        if (value := self._given.get(key)) is None:
            return ()
        texts = [self._scalar(key, item) for item in (value if isinstance(value, list) else [value])]
        return tuple(filter(None, texts))

    def _commands(self, key: str) -> tuple[str, ...]:
        return tuple(map(as_command, self._list(key))) if key in self._given else ()

    def _patterns(self, key: str) -> tuple[str, ...]:
        if key not in self._given:
            return ()
        if problem := patterns.problem(value := self._list(key)):
            raise self._error(f"`{key}`: {problem}", "give each gitignore-style pattern by itself")
        return value

    def _priority(self) -> float | None:
        if not (word := self._word("priority")):
            return None
        try:
            number = float(_PRIORITIES.get(word, word.removeprefix("p")))
        except ValueError:
            number = math.nan
        if not abs(number) < 1e200:
            raise self._error(f"`priority` cannot be {word!r:.80}", "write a number; the lowest goes first")
        return number

    def _prove(self) -> Prove | None:
        if (word := self._word("prove")) and word not in _PROVE:
            raise self._error(f"`prove` cannot be {word!r:.80}", "write true, false or strict")
        return _PROVE.get(word)

    def _metric(self) -> Metric | None:
        """Only a mapping with a command is run. Anything else, such as `metric: accuracy`, is a plain field."""
        from treadle.config.frontmatter import read_yaml
        from treadle.config.metrics import metric_from

        given = self._given["metric"]
        if isinstance(given, str) and given.startswith("{") and "command" in given:
            given = read_yaml(given, self.file, self.line).plain()
        is_metric = isinstance(given, dict) and not given.keys().isdisjoint(("command", "better"))
        return metric_from(given, "metric", self.file, self.line) if is_metric else None

    def _attempts(self) -> int:
        word = self._word("attempts").removesuffix(".0") or "0"
        if not word.isdecimal() or len(word) > 9:
            raise self._error(f"`attempts` cannot be {word!r:.80}", "write a whole number")
        return int(word)

    def _error(self, message: str, fix: str) -> TreadleError:
        return TreadleError(message, fix, file=self.file, line=self.line)
