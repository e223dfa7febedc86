"""The keys of each source under `tasks:`."""

import os
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from treadle import patterns
from treadle.model.loop import Count, Loop, Patterns, Text
from treadle.sources.file import TaskFile
from treadle.sources.settings import Settings
from treadle.sources.sweeps import Sweep
from treadle.sources.sweeps.rules import Rule, rules_in_data, rules_in_file, rules_in_list
from treadle.text import read_text

MAX_BYTES = 500_000  # about 125,000 tokens
_MAX_RULES_BYTES = 2**20
_Severity = Annotated[Literal["low", "medium", "high"], Meta(description="low, medium or high")]


class Files(Sweep):
    def __init__(self, root: Path, loop: Loop) -> None:
        settings = self._settings = Settings(loop, ("files", "rules", "since", "max_bytes"))
        self.globs: tuple[str, ...] = settings.get("files", Patterns, ())
        if problem := patterns.problem(self.globs) or ("" if self.globs else "there is no pattern"):
            raise settings.error(f"`files`: {problem}", "write gitignore-style patterns, as in `['*.py', '!tests/']`")
        self.since: str = settings.get("since", Text, "")
        self.max_bytes: int = settings.get("max_bytes", Count, MAX_BYTES)
        self._rules_file = settings.get("rules", Text) if isinstance(loop.source_keys.get("rules"), str) else ""
        self._root = root
        self._loop = loop

    def stamp(self) -> str:
        rules = TaskFile(self._root, self._rules_file).stamp() if self._rules_file else ""
        return f"{self._loop.tasks} {rules}"

    def rules(self) -> list[Rule]:
        if not self._rules_file:
            given = self._loop.source_keys.get("rules")
            return [] if given is None else rules_in_list(given, self._settings.error)
        path = self._root / Path(self._rules_file).expanduser()
        if not os.path.exists(path):
            fix = "create it, or write the rules as a list, as in `rules: [No print calls]`"
            raise self._settings.error(f"`rules` names the file {self._rules_file:.100}, which does not exist", fix)
        read = rules_in_data if path.suffix.lower() in (".json", ".yaml", ".yml") else rules_in_file
        return read(read_text(path, self._rules_file, _MAX_RULES_BYTES), self._rules_file)


class Command(Sweep):
    def __init__(self, root: Path, loop: Loop) -> None:
        settings = Settings(loop, ("command", "report"))
        self.command: str = settings.get("command", Text)
        self.report: str = settings.get("report", Text, "")

    def supports_until_dry(self, loop: Loop) -> bool:
        return True


class Failures(Sweep):
    repeats = False

    def __init__(self, root: Path, loop: Loop) -> None:
        self.command: str = Settings(loop, ("failures",)).get("failures", Text)
        if not loop.edit:
            raise loop.error("edit", "failures cannot be fixed by an agent that only reads", "remove `edit: false`")


class Tries(Sweep):
    """A loop with a `metric` and `until_dry`, and no `tasks`."""

    repeats = False

    def __init__(self, loop: Loop) -> None:
        assert loop.metric
        self.metric = loop.metric

    def supports_until_dry(self, loop: Loop) -> bool:
        return True


class Iterator(Sweep):
    repeats = False

    def __init__(self, root: Path, loop: Loop) -> None:
        settings = Settings(loop, ("iterator", "ingest"))
        self.command: str = settings.get("iterator", Text)
        self.ingest: str = settings.get("ingest", Text, "")


class Findings(Sweep):
    repeats = False

    def __init__(self, root: Path, loop: Loop) -> None:
        settings = Settings(loop, ("findings", "severity"))
        self.loop: str = settings.get("findings", Text)
        self.severity: str = settings.get("severity", _Severity, "low")
        if self.loop == loop.name:
            raise settings.error("a loop cannot take its tasks from its own findings", "name the loop that reviews")
