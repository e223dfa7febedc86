"""Treadle from Python. Each method does what the command of that name does, and raises TreadleError for its exit 2."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from treadle.backlog.sync import sync
from treadle.config.values import with_limits
from treadle.engine.ingest import ingest
from treadle.engine.next import Handed, next_prompt
from treadle.engine.run import Runner
from treadle.project.context import Context, Project
from treadle.reports.status import Status, TaskRow, row_of, status_of


def open_loop(name: str | None = None, folder: str | os.PathLike[str] = ".") -> "OpenLoop":
    """A loop of the repository that `folder` is in. `name` may be left out where there is one."""
    context = Project.to_look_at(Path(folder)).open(name)
    return OpenLoop(context.repo.root, context.loop.name)


class OpenLoop:
    """It holds nothing open: the loop file and the ledger are read at each call."""

    def __init__(self, root: Path, name: str) -> None:
        self.root = root
        self.name = name

    def run(self, *, once: bool = False, here: bool = False, limits: Mapping[str, float | str] = {}) -> Status:
        """Work until done or stopped. `Status.stopped` says which."""
        project = Project(self.root)
        context = Context(project, with_limits(project.open(self.name).loop, limits))
        Runner(context, once=once, here=here).run()
        return status_of(context)

    def next(self) -> Handed | None:
        """The next prompt, for an agent that works in the checkout. With None, `status().stopped` says why."""
        return next_prompt(Project(self.root), self.name).handed

    def ingest(self, result: Mapping[str, Any] | str | None = None) -> TaskRow:
        """Judge what the agent left. `result` is its result or final message; by default, the result file."""
        said = json.dumps(dict(result)) if isinstance(result, Mapping) else result
        return row_of(ingest(Project(self.root), self.name, said)[1])

    def tasks(self) -> list[TaskRow]:
        return [row_of(record) for record in self._read().ledger.tasks.all()]

    def status(self) -> Status:
        return status_of(self._read())

    def _read(self) -> Context:
        context = Project.to_look_at(self.root).open(self.name)
        sync(context)
        return context
