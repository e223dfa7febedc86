"""The contract in a piece of Markdown: under a checklist's item, in an issue's body or in a task's own file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

from treadle.errors import TreadleError
from treadle.model.task import Condition
from treadle.sources.extent import Label, end_of, is_field, label_of
from treadle.sources.fields import item_text, require_closed, spans_alone, values_in, values_in_block
from treadle.sources.labels import DEPENDS
from treadle.sources.lines import BULLET, Block, Line, lines_of, text_of
from treadle.sources.records import COMMANDS, KEYS, LISTS, PATTERNS, PROGRESS, canonical

_WARNED = ("check", "hidden_check", "scope", "forbid", "after", "when", "metric")
_UNANSWERED = "_No response_"  # what an issue form writes under a field that was left empty
_MAY_BE_A_RULE = ("touch", "chang", "edit", "modif", "変更", "編集", "修正", "触", "いじ")


@dataclass(slots=True)
class Written:
    """One key as it stands in the text."""

    key: str
    values: list[str]
    head: Line
    lines: list[Line]  # those that hold nothing else, and so are no part of the prose


def contract_in(markdown: str, file: str) -> "Contract":
    return Contract(list(lines_of(markdown, file)), file)


class Contract:
    """The keys, the conditions and the prose of some lines.

    Raises TreadleError for a code span that is never closed, and for two values where only one can stand.
    """

    def __init__(self, lines: Sequence[Line], file: str, *, only_words: bool = False) -> None:
        """Read the lines.

        `only_words` is for text that belongs to no one task: there, a line such as "Scope: ..." is no field.
        """
        self.warnings: list[str] = []
        self.conditions: list[Condition] = []
        self._lines = lines
        self.file = file
        self._only_words = only_words
        self.written: list[Written] = []
        self._blocks = [list(block) for _, block in groupby(lines, lambda line: line.fence or -line.offset)]
        self._labels = [label_of(block[0]) for block in self._blocks]
        position = 0
        while position < len(self._blocks):
            position = self._read(position)
        self.conditions.sort(key=lambda condition: condition.line)

    def fields(self) -> dict[str, Any]:
        """Give the keys and their values, as `records.Record` takes them."""
        fields: dict[str, Any] = {}
        for written in self.written:
            key, values = written.key, written.values
            if not values or canonical(key) in PROGRESS:
                continue
            if key in LISTS or key == DEPENDS:
                fields.setdefault(key, []).extend(values)
            elif key in KEYS and (key in fields or len(values) > 1):
                message = f"this task has more than one `{key}`"
                raise TreadleError(message, "keep one", file=self.file, line=written.head.number)
            else:
                fields[key] = values[0] if len(values) == 1 else values
        return fields

    def prose(self) -> str:
        taken = {line.offset for written in self.written for line in written.lines}
        return text_of([line for line in self._lines if line.offset not in taken])

    def _read(self, position: int) -> int:
        """Take whatever key starts at this block, and say where to go on."""
        line, label = self._blocks[position][0], self._labels[position]
        if not label or not self._is_field(label, position):
            self._read_rule(line)
            return position + 1
        key = label.key
        if key in COMMANDS and (alone := self._on_one_line(label, position)):  # which is spared the reading of words
            self.written.append(Written(key, alone, line, [line]))
            return position + 1
        if key in COMMANDS or key == DEPENDS or not label.rest:
            has_values_below = key in (*LISTS, "when", DEPENDS) or (label.level and key not in ("title", "body"))
            return self._read_under(label, position) if has_values_below else position + 1
        if key in PATTERNS and label.is_worded:
            self._take_paths(label, [[line]], [line])
        elif (values := values_in(key, label.rest, self.file, line.number)) and self._are_fit(label, values, line):
            self.written.append(Written(key, values, line, [line] if key in KEYS else []))
            if key == "metric" and not values[0].startswith("{"):
                fix = "to have it measured, write `{command: CMD}` in the backticks"
                self.warnings.append(f"{self.file}:{line.number}: this `metric` is not run; {fix}")
            elif key not in (*KEYS, "metric") and (meant := _misspelt(key)):
                self.warnings.append(f"{self.file}:{line.number}: `{key}` is read as prose; did you mean `{meant}`?")
        elif not values:
            may_name_tasks = label.name == "after" and "`" not in label.rest
            if not (may_name_tasks and self._take_tasks(label.rest, line)):
                self._warn(key, line)
        return position + 1

    def _on_one_line(self, label: Label, position: int) -> list[str]:
        """Give the commands of a line such as "check: `make`", where nothing is said of them."""
        alone = None if label.is_worded else spans_alone(label.rest)
        following = self._blocks[position + 1 : position + 2]
        has_more = following and following[0][0].indent > self._blocks[position][0].indent
        return alone.values if alone and not alone.remark and not has_more else []

    def _is_field(self, label: Label, position: int) -> bool:
        if label.is_worded or (label.level and label.key == "check"):
            return True
        return not self._only_words and is_field(self._blocks, self._labels, position)

    def _are_fit(self, label: Label, values: list[str], line: Line) -> bool:
        """Tell whether the values suit the key. Data such as `["read"]` is no path, nor is one with an exception."""
        if label.key not in PATTERNS:
            return True
        if not line.text.endswith("`") and (alone := spans_alone(text := label.rest or item_text(line))):
            from treadle.sources.conditions import paths

            if paths.makes_an_exception(alone.remark):
                self.conditions.append(paths.unclear_paths(text, line.number))
                return False
        return not any(sign in value for value in values for sign in "\"':=")

    def _read_under(self, label: Label, position: int) -> int:
        head, end = self._blocks[position][0], end_of(self._blocks, self._labels, position)
        own, at = [self._blocks[position]], position + 1
        while at < end:
            inner = self._labels[at]
            if inner and inner.is_known and self._is_field(inner, at) and (inner.rest or inner.key != label.key):
                at = self._read(at)
            else:
                own.append(self._blocks[at])
                at += 1
        while not own[-1][0].text:
            own.pop()
        blocks = [block for block in own[0 if label.rest else 1 :] if block[0].text not in ("", _UNANSWERED)]
        whole = [line for block in own for line in block]
        if label.key in COMMANDS:
            self._take_commands(label, blocks, whole)
        elif label.key == DEPENDS:
            for line in (block[0] for block in blocks if not block[0].fence):
                self._take_tasks(label.rest if line is head else item_text(line), line)
        elif label.key in PATTERNS and label.is_worded:
            self._take_paths(label, blocks, whole)
        else:
            self._take_values(label, blocks, whole)
        return max(at, end)

    def _take_commands(self, label: Label, blocks: list[Block], whole: list[Line]) -> None:
        head, key = whole[0], label.key
        require_closed(key, label.rest, self.file, head.number)
        from treadle.sources.conditions import statements

        for block in blocks if label.promises_commands else ():
            require_closed(key, "" if block[0].fence else item_text(block[0]), self.file, block[0].number)
        found = list(statements.read(label, blocks))
        bare: list[tuple[Block, list[str]]] = []
        for condition, block, is_bare in found:
            if condition.read_as == "prose" and not block[0].fence and self._read_rule(block[0]):
                continue
            if label.is_worded or block[0] is not head or not is_bare:
                self.conditions.append(condition)
            if is_bare or key == "hidden_check":  # which no prompt may show
                bare.append((block, list(condition.values)))
            else:
                self.written.append(Written(key, list(condition.values), head, []))
        self._keep(key, bare, blocks, whole)
        if found and not label.is_worded and all(one.condition.read_as == "prose" for one in found):
            self._warn(key, head)

    def _take_paths(self, label: Label, blocks: list[Block], whole: list[Line]) -> None:
        from treadle.sources.conditions import paths

        bare, read = [], []
        for block in blocks:
            condition, is_bare = paths.read(label.key, block, label.rest or item_text(block[0]))
            read.append(condition)
            if is_bare:
                bare.append((block, list(condition.values)))
            else:
                self._note(condition, block[0])
        if any(one.values for one in read) or any("`" in block[0].text for block in blocks):
            self.conditions += read
        self._keep(label.key, bare, blocks, whole)

    def _take_values(self, label: Label, blocks: list[Block], whole: list[Line]) -> None:
        values = [self._values(label, block) for block in blocks]
        if label.key in PATTERNS and not any(values):
            from treadle.sources.conditions.paths import is_path

            # Paths are never run, so a list of nothing but paths needs no backticks.
            bare = [item_text(block[0]) for block in blocks]
            values = [[path] for path in bare] if all(map(is_path, bare)) else values
        for block, found in zip(blocks, values, strict=True):
            if not found and not self._read_rule(block[0]) and label.key in ("scope", "forbid") and any(values):
                self._take_other_paths(label.key, block)
        if blocks and not any(values):
            self._warn(label.key, whole[0])
        self._keep(label.key, [pair for pair in zip(blocks, values, strict=True) if pair[1]], blocks, whole)

    def _take_other_paths(self, key: str, block: Block) -> None:
        """Read an item in words among items that are paths. It is as much part of the list."""
        from treadle.sources.conditions import paths

        line = block[0]
        if BULLET.match(line.text) and all(condition.line != line.number for condition in self.conditions):
            condition, _ = paths.read(key, block, item_text(line))
            self._note(condition, line)
            self.conditions.append(condition)

    def _values(self, label: Label, block: Block) -> list[str]:
        key, line = label.key, block[0]
        if line.fence:
            return values_in_block(key, block) if key in (*LISTS, "when") else []
        values = values_in(key, item_text(line), self.file, line.number)
        if key == "plan" and not all(value.lower() in ("true", "false", "yes", "no") for value in values):
            return []
        return values if self._are_fit(label, values, line) else []

    def _keep(self, key: str, bare: list[tuple[Block, list[str]]], blocks: list[Block], whole: list[Line]) -> None:
        """Keep the values of the `bare` blocks, which hold nothing else. If all are so, the label leaves the prose."""
        lines = [line for block, _ in bare for line in block]
        if len(lines) == sum(map(len, blocks)):
            lines = whole
        self.written.append(Written(key, [value for _, values in bare for value in values], whole[0], lines))

    def _note(self, condition: Condition, line: Line) -> None:
        """Keep values that are written in words, whose line stays in the prose."""
        self.written.append(Written(condition.read_as, list(condition.values), line, []))

    def _take_tasks(self, text: str, line: Line) -> bool:
        from treadle.sources.conditions.order import tasks_in

        if names := tasks_in(text):
            self.written.append(Written(DEPENDS, list(names), line, []))
            self.conditions.append(Condition(line.number, item_text(line), "after", names))
        return bool(names)

    def _read_rule(self, line: Line) -> bool:
        if line.fence or "`" not in line.text or not any(word in line.text.lower() for word in _MAY_BE_A_RULE):
            return False
        from treadle.sources.conditions.paths import rule_in

        if rule := rule_in(item_text(line), line.number):
            self._note(rule, line)
            self.conditions.append(rule)
        return bool(rule)

    def _warn(self, key: str, line: Line) -> None:
        if key in _WARNED:
            self.warnings.append(
                f"{self.file}:{line.number}: `{key}` is read as prose; put its value, alone, in backticks"
            )


@lru_cache(256)
def _misspelt(key: str) -> str:
    from difflib import get_close_matches

    return next(iter(get_close_matches(key.lower(), _WARNED, n=1, cutoff=0.78)), "")
