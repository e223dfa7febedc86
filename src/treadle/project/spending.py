"""What all the user's projects have spent. Their own ledgers say, so nothing is counted twice or kept in two places."""

import time
from contextlib import closing, suppress
from pathlib import Path

from treadle.errors import TreadleError
from treadle.git.repo import Repo
from treadle.ledger import cost_since
from treadle.ledger.database import Database
from treadle.project import registry
from treadle.project.context import LEDGER, Project

_FRESH = 2.0  # a call under way asks ten times a second


class UserSpending:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._ledgers: dict[Path, Path] = {}
        self._others: dict[Path, float] = {}  # one that cannot be read keeps its last figure
        self._read = float("-inf")

    def since(self, start: float) -> float:
        if time.monotonic() - self._read > _FRESH:
            self._read = time.monotonic()
            for root in registry.roots():
                with suppress(TreadleError, OSError):
                    self._note(root, start)
        return sum(self._others.copy().values()) + cost_since(self._project.database, start)

    def _note(self, root: Path, start: float) -> None:
        if root not in self._ledgers:
            self._ledgers[root] = Repo.find(root).state / LEDGER
        if (file := self._ledgers[root]).parent != self._project.state and file.exists():
            with closing(Database(file)) as database:
                self._others[file] = cost_since(database, start)
