"""What every source of tasks provides."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from treadle.errors import TreadleError
from treadle.model.task import Entry

MAX_TASKS = 500_000
_MOST_WAITS = 10_000  # between two phases


class ReadOnly(TreadleError):
    """The file is another tool's copy, and is never written."""


class NoTasks(TreadleError):
    """The file or the folder can be read, and holds no task."""


class Reading(NamedTuple):
    entries: list[Entry]  # as written, with unique ids
    warnings: list[str]
    ordered: bool = False  # whether this format's tasks each wait for the one before
    tag: str = ""  # which of a file's lists this is, where it has several
    steps: Mapping[str, list[Entry]] = {}  # boxes that are no tasks, by the task that they belong to, if any


class Source(Protocol):
    """Paths are relative to the repository's root. Making a source must be cheap; only `read` parses."""

    def stamp(self) -> str:
        """Give something that changes whenever `read` would give another answer."""

    def read(self) -> Reading:
        """Read the tasks, or raise TreadleError with the file, the line and the fix.

        A broken file never reads as no tasks.
        """

    def files(self) -> list[str]:
        """Give the task files."""

    def owns(self, path: str) -> bool:
        """Tell whether this is, or would be, a task file. An agent's edits to one are dropped."""

    def documents(self) -> list[str]:
        """Give files and folders that the agent should find in its workspace even if git does not track them."""

    def tick(self, path: str, content: bytes, ids: Collection[str]) -> bytes:
        """Give one version of a task file with these tasks marked done, and no other byte changed."""


def with_phases(entries: Sequence[Entry], waits: dict[str, list[str]]) -> dict[str, list[str]]:
    """Add to `waits` that each open task of a phase waits for the open tasks of the phase before, and give them."""
    phases: dict[tuple[int, ...], list[str]] = {}
    for entry in entries:
        if entry.phase and entry.state not in ("done", "skipped"):
            phases.setdefault(entry.phase, []).append(entry.task.id)
    for earlier, later in pairwise(sorted(phases)):
        if earlier[0] != later[0]:
            continue
        awaited = phases[earlier]
        for task in phases[later]:
            waits.setdefault(task, []).extend(awaited)
            if len(phases[earlier]) * len(phases[later]) > _MOST_WAITS:
                awaited = phases[later][:1]  # the others wait through the first
    return waits


def is_on_forge(source: Source) -> bool:
    """Tell whether its tasks are issues, of which only the open ones are listed."""
    return getattr(source, "on_forge", False)


def has_a_file_for_each_task(source: Source) -> bool:
    return getattr(source, "file_for_each_task", False)


class NoSource:
    """A loop with only what `treadle add` queues."""

    def stamp(self) -> str:
        return ""

    def read(self) -> Reading:
        return Reading([], [])

    def files(self) -> list[str]:
        return []

    def owns(self, path: str) -> bool:
        return False

    def documents(self) -> list[str]:
        return []

    def tick(self, path: str, content: bytes, ids: Collection[str]) -> bytes:
        return content


class Ids:
    """Hands out ids that are unique within one source."""

    def __init__(self, file: str, taken: Collection[str] = ()) -> None:
        self.warnings: list[str] = []
        self._file = file
        self._uses = dict.fromkeys(taken, 1)

    def take(self, wanted: str, line: int, file: str = "") -> str:
        file = file or self._file
        if len(self._uses) >= MAX_TASKS:
            raise too_many(file, line)
        if len(wanted) > 200 or not wanted.isprintable():
            fix = "give it an id of at most 200 characters, on one line"
            raise TreadleError(f"{wanted[:40]!r} cannot be a task's id", fix, file=file, line=line)
        given = wanted
        while given in self._uses:
            self._uses[wanted] += 1
            given = f"{wanted}-{self._uses[wanted]}"
        self._uses[given] = 1
        if given != wanted:
            self.warnings.append(f"{file}:{line}: the id `{wanted}` is taken, so this task is `{given}`")
        return given


def is_handed_out_for(given: str, wanted: str) -> bool:
    """Tell whether `Ids` could give this id to a task that wants that one."""
    stem, _, suffix = given.rpartition("-")
    return given == wanted or (stem == wanted and suffix.isdecimal())


def too_many(file: str, line: int = 0) -> TreadleError:
    return TreadleError(f"there are more than {MAX_TASKS:,} tasks", "split them between loops", file=file, line=line)
