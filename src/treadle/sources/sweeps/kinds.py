"""The keys of each source under `tasks:`."""

import os
from pathlib import Path

from treadle import patterns
from treadle.model.loop import Loop
from treadle.sources.file import TaskFile
from treadle.sources.settings import Settings
from treadle.sources.sweeps import Sweep
from treadle.sources.sweeps.rules import Rule, rules_in_data, rules_in_file, rules_in_list
from treadle.text import read_text

MAX_BYTES = 500_000  # about 125,000 tokens
_MAX_RULES_BYTES = 2**20


class Files(Sweep):
    def __init__(self, root: Path, loop: Loop) -> None:
        settings = self._settings = Settings(loop, ("files", "rules", "since", "max_bytes"))
        self.globs = tuple(settings.texts("files"))
        if problem := patterns.problem(self.globs) or ("" if self.globs else "there is no pattern"):
            raise settings.error(f"`files`: {problem}", "write gitignore-style patterns, as in `['*.py', '!tests/']`")
        self.since = settings.text("since", "")
        self.max_bytes = settings.count("max_bytes", MAX_BYTES)
        self._rules_file = settings.text("rules") if isinstance(settings.raw("rules"), str) else ""
        self._root = root
        self._loop = loop

    def stamp(self) -> str:
        rules = TaskFile(self._root, self._rules_file).stamp() if self._rules_file else ""
        return f"{self._loop.tasks} {rules}"

    def rules(self) -> list[Rule]:
        if not self._rules_file:
            given = self._settings.raw("rules")
            return [] if given is None else rules_in_list(given, self._settings.error)
        path = self._root / Path(self._rules_file).expanduser()
        if not os.path.exists(path):
            fix = "create it, or write the rules as a list, as in `rules: [No print calls]`"
            raise self._settings.error(f"`rules` names the file {self._rules_file:.100}, which does not exist", fix)
        read = rules_in_data if path.suffix.lower() in (".json", ".yaml", ".yml") else rules_in_file
        return read(read_text(path, self._rules_file, _MAX_RULES_BYTES), self._rules_file)


class Command(Sweep):
    def __init__(self, root: Path, loop: Loop) -> None:
        self.command = Settings(loop, ("command",)).text("command")

    def dries(self, loop: Loop) -> bool:
        return True


class Failures(Sweep):
    repeats = False

    def __init__(self, root: Path, loop: Loop) -> None:
        self.command = Settings(loop, ("failures",)).text("failures")
        if not loop.edit:
            raise loop.error("edit", "failures cannot be mended by an agent that only reads", "remove `edit: false`")


class Iterator(Sweep):
    repeats = False

    def __init__(self, root: Path, loop: Loop) -> None:
        settings = Settings(loop, ("iterator", "ingest"))
        self.command = settings.text("iterator")
        self.ingest = settings.text("ingest", "")


class Findings(Sweep):
    repeats = False

    def __init__(self, root: Path, loop: Loop) -> None:
        settings = Settings(loop, ("findings", "severity"))
        self.loop = settings.text("findings")
        self.severity = settings.text("severity", "low").lower()
        if self.severity not in ("low", "medium", "high"):
            raise settings.error(f"`severity` cannot be {self.severity!r:.80}", "write low, medium or high")
        if self.loop == loop.name:
            raise settings.error("a loop cannot take its tasks from its own findings", "name the loop that reviews")
