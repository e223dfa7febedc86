"""One request's way to the projects, loops and tasks that it names."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TypeVar

from treadle.errors import TreadleError
from treadle.i18n import commonest, speaking, tr
from treadle.inbox.lookup import missing_loops, readable_loops, refresh, task_or_follow_up
from treadle.model.task import TaskRecord
from treadle.project import registry
from treadle.project.across import MOVED, PATIENCE, across, open_project
from treadle.project.context import Context, Project
from treadle.web.render import Missing, Place, Query

T = TypeVar("T")


class Visit(ExitStack):
    """All is opened anew, as by a command: a page never shows a file that has since changed."""

    def __init__(self, root: Path | None, query: Query, language: str) -> None:
        """Begin one request. With no `root`, every project is served. `language` holds until a loop says otherwise."""
        super().__init__()
        self.query = query
        self.language = language
        self.is_of_all = root is None
        self.troubles: list[tuple[str, str]] = []  # a project's name, and what is wrong with it
        self._names = registry.names_of([root] if root else registry.roots())

    def place(self, context: Context) -> Place:
        root, loop = context.repo.root, context.loop.name
        return Place(str(root), loop, f"{self._names[root]}/{loop}") if self.is_of_all else Place(None, loop, loop)

    def project(self) -> Project:
        asked = self.query.get("project", "")
        if not (root := next((root for root in self._names if not self.is_of_all or str(root) == asked), None)):
            raise Missing(f"`{asked}` is not one of your projects")
        project = open_project(root, writes=True)
        self.enter_context(closing(project.database))
        return project

    def loop(self, *, to_decide: bool = False) -> Context:
        """The loop that is asked for, with its source read. A broken one can be looked at, and not decided on."""
        project, name = self.project(), self.query.get("loop", "")
        if name not in project.loop_names():
            raise Missing(f"there is no loop `{name}`")
        if to_decide:
            refresh(context := project.open(name))
        else:
            (context,), troubles = readable_loops(project, name)
            self.troubles += [(self.place(context).name, trouble) for trouble in troubles]
        self.language = context.loop.language
        return context

    def task(self, context: Context) -> TaskRecord:
        if not (record := task_or_follow_up(context, self.query.get("id", ""))):
            raise Missing(f"`{context.loop.name}` has no task `{self.query.get('id', '')}`")
        return record

    def everywhere(self, ask: Callable[[Project], list[T]]) -> list[T]:
        """The answers of all the projects that give one."""

        def with_languages(project: Project) -> tuple[list[T], list[str]]:
            self.troubles += [(self._names[project.repo.root], trouble) for trouble in missing_loops(project)]
            return ask(project), [_language_of(project, name) for name in project.file_loops()]

        patience = PATIENCE if self.is_of_all else 3600  # alone, it holds up no other
        found, troubles = across(list(self._names), with_languages, writes=True, patience=patience)
        self.language = commonest(language for _, languages in found.values() for language in languages)
        with speaking(self.language):
            self.troubles += [(str(root), tr(MOVED) if message == MOVED else message) for root, message in troubles]
        return [answer for answers, _ in found.values() for answer in answers]

    def every_loop(self, ask: Callable[[Context], T]) -> list[T]:
        """Ask each loop, with its source read."""

        def ask_each(project: Project) -> list[T]:
            contexts, troubles = readable_loops(project, None) if project.loop_names() else ([], [])
            self.troubles += [(self._names[project.repo.root], trouble) for trouble in troubles]
            return list(map(ask, contexts))

        return self.everywhere(ask_each)


def _language_of(project: Project, name: str) -> str:
    try:
        return project.open(name).loop.language
    except TreadleError:
        return project.as_remembered(name).loop.language
