"""Finished tasks that a person has asked for once more.

An open box is no sign of that: the tick may wait on the loop's branch, or the checkout may have gone back in time.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from treadle.backlog.at_base import TaskPlace
from treadle.errors import TreadleError
from treadle.git.repo import Logged
from treadle.ledger.facts import Fact
from treadle.ledger.identities import Identity
from treadle.model.task import Entry
from treadle.project.context import Context
from treadle.sources.base import NoTasks
from treadle.text import decode, one_line

_MOST_VERSIONS = 10


class SinceLastReading:
    """What has happened on the base since the tasks were last read."""

    def __init__(self, context: Context, place: TaskPlace) -> None:
        self._context = context
        self._repo = context.repo
        self._then = context.ledger.facts.get(Fact.READ_AT, str)
        self._now = place.commit
        self._root = place.root
        self._open_titles: dict[str, list[tuple[str, set[str]]]] = {}

    def remember(self) -> None:
        self._context.ledger.facts.set(Fact.READ_AT, self._now)

    def cleared_away(self, missing: Sequence[Identity], entries: Sequence[Entry]) -> list[str]:
        """Those that are done and merged, and have been taken off their list, as against left with it."""
        files = {entry.task.file for entry in entries}
        return [
            row.id
            for row in missing
            if row.state == "done" and not row.gone and self._is_merged(row)
            if row.file in files or not (self._root / row.file).exists()
        ]

    def written_again(self, reopened: Mapping[str, Identity], titles: Mapping[str, str]) -> list[str]:
        """Of these done tasks that are listed as open, those that had been cleared away, or ticked in a commit."""
        return [task for task, row in reopened.items() if row.listed_as is None or self._was_closed(row, titles[task])]

    def _was_closed(self, row: Identity, title: str) -> bool:
        if not self._is_merged(row) or row.gone or self._is_taken_back(row):
            return False
        # As the checkout was last read, the task may not have been committed yet.
        versions = (
            titles for commit, titles in self._versions(row.file) if commit != self._then or row.listed_as == "done"
        )
        return any(titles.isdisjoint((row.title, title)) for titles in versions)

    def _is_taken_back(self, row: Identity) -> bool:
        """A revert opens the box too, whatever its message."""
        objects, commit = self._repo.objects, self._context.ledger.tasks[row.id].commit
        parent = self._repo.resolve(f"{commit}^") if commit else None
        changes = [c for c in objects.changes(parent, commit) if c.path != row.file] if commit and parent else []
        return bool(changes) and all(objects.item(str(self._now), change.path) == change.old for change in changes)

    def _is_merged(self, row: Identity) -> bool:
        """The ledger hears of a merge only when the loop next runs."""
        if self._commits is None:
            return False
        return not row.unmerged or row.listed_as == "done" or self._is_named(row)

    def _is_named(self, row: Identity) -> bool:
        """As a whole line of a commit, where a squash may have put a bullet or a type before it."""
        title = re.escape(one_line(row.title, 100))
        return bool(re.search(rf"(?im)^\W*(\w+: )?{title}( \(#\d+\))?$", self._messages))

    @cached_property
    def _commits(self) -> list[Logged] | None:
        """None unless history has only gone forward."""
        if not (
            self._then and self._now and self._repo.resolve(self._then) and self._repo.contains(self._now, self._then)
        ):
            return None
        commits = self._repo.log(self._now, f"^{self._then}") if self._now != self._then else []
        return None if any("This reverts commit" in commit.message for commit in commits) else commits

    @cached_property
    def _messages(self) -> str:
        return "\n".join(commit.message for commit in self._commits or ())

    def _versions(self, file: str) -> list[tuple[str, set[str]]]:
        """The tasks that each commit of the file since then has open."""
        if file not in self._open_titles:
            log = self._repo.log("--first-parent", f"{self._then}..{self._now}", path=file) if self._commits else []
            commits = [str(self._then), *(commit.commit for commit in log[-_MOST_VERSIONS:])]
            found = ((commit, self._open_in(commit, file)) for commit in commits)
            self._open_titles[file] = [(commit, titles) for commit, titles in found if titles is not None]
        return self._open_titles[file]

    def _open_in(self, commit: str, file: str) -> set[str] | None:
        objects, read = self._repo.objects, getattr(self._context.source, "open_titles", None)
        item = objects.item(commit, file) if read and self._context.source.owns(file) else None
        if not (read and item):
            return set() if read and commit != self._then else None
        try:
            return set(read(file, decode(objects.read(item), file)))
        except NoTasks:
            return set()
        except TreadleError:
            return None
