"""The open issues that carry a label, on GitHub, Gitea or Forgejo.

Anyone can write an issue, so none may stop the loop: one that cannot be used is listed as held, without its contract.
"""

import hashlib
import re
import threading
import time
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.forges import HaltingClock, open_forge
from treadle.forges.address import FORGES, named
from treadle.forges.base import Forge, ForgeError, Issue
from treadle.forges.trust import Trust, revision
from treadle.model.loop import Loop, Text
from treadle.model.task import Entry, Task
from treadle.sources.base import Ids, NoSource, Reading
from treadle.sources.contract import contract_in
from treadle.sources.records import Record
from treadle.sources.settings import Settings
from treadle.text import one_line

LABEL = "treadle"
HELD, REVISION = "held", "revision"  # among a task's fields
_FRESH_FOR = 30  # seconds; a run asks far more often than a forge should be asked
_PRIORITY = re.compile(r"p(\d)|(?:priority|prio|優先度)[\s:：/_-]*p?(\d|critical|high|medium|low|[高中低])", re.I)


class Issues(NoSource):
    on_forge = True

    def __init__(self, root: Path, loop: Loop) -> None:
        kind = next(name for name in FORGES if name in loop.source_keys)
        settings = Settings(loop, (kind, "label"))
        if not (address := named(kind, settings.get(kind, Text))):
            example = "OWNER/REPO" if kind == "github" else "https://HOST/OWNER/REPO"
            raise settings.error(f"`{kind}` does not name a repository", f"write `{kind}: {example}`")
        self.address = address
        self.label: str = settings.get("label", Text, LABEL)
        if "," in self.label:
            raise settings.error("`label` must be one label", "forges read a comma as the start of another")
        self.patience = HaltingClock()
        self._loop = loop
        self._lock = threading.Lock()
        self._read_at: float | None = None
        self._latest: tuple[list[Issue], Reading] | ForgeError = [], Reading([], [])

    @cached_property
    def forge(self) -> Forge:
        return open_forge(self.address, self.patience)

    def stamp(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.read().entries)).hexdigest()

    def read(self) -> Reading:
        return self._listing()[1]

    def issues(self) -> list[Issue]:
        """Give those that `read` was made from."""
        return self._listing()[0]

    def forget(self) -> None:
        """Have the next reading ask the forge."""
        self._read_at = None

    def _listing(self) -> tuple[list[Issue], Reading]:
        with self._lock:
            if self._read_at is None or time.monotonic() - self._read_at > _FRESH_FOR:
                try:
                    issues = self.forge.issues(self.label)
                    self._latest = issues, self._reading(issues)
                except ForgeError as error:
                    self._latest = error
                self._read_at = time.monotonic()
            if isinstance(self._latest, ForgeError):
                raise self._latest
            return self._latest

    @cached_property
    def _trust(self) -> Trust:
        return Trust(self.forge, self.label, self._loop.name)

    def _reading(self, issues: list[Issue]) -> Reading:
        by_id = {str(issue.number): issue for issue in issues}
        entries: dict[str, Entry] = {}
        warnings: list[str] = []
        for task, issue in by_id.items():
            try:
                entries[task] = self._entry(issue, by_id, warnings)
            except ForgeError:
                raise
            except TreadleError as error:
                entries[task] = _held(issue, str(error))
        while cycle := _cycle(entries):
            why = f"these issues wait for each other: {' → '.join(cycle)}\n  fix: remove one `after` or dependency"
            entries |= {task: _held(by_id[task], why) for task in cycle}
        return Reading(list(entries.values()), warnings)

    def _entry(self, issue: Issue, listed: dict[str, Issue], warnings: list[str]) -> Entry:
        if not self._trust.accepts(issue):
            raise TreadleError(
                "nobody with write access wrote this issue, or labelled it after it last changed",
                f"if you have write access and trust its checks, remove the label `{self.label}` and add it again",
            )
        place = f"issue {issue.number}"
        contract = contract_in(issue.body, place)
        warnings += contract.warnings
        given = {
            **contract.fields(),
            "id": issue.number,
            "title": issue.title.strip() or place,
            "body": contract.prose(),
        }
        given.setdefault("priority", _priority(issue))
        record = Record(given, place, 0, contract.conditions)
        task = record.entry(Ids(place)).task
        if self._loop.edit and not (task.check or task.unclear or self._loop.check):
            fix = "add a heading `Checks`, with a command in backticks under it"
            raise TreadleError("\n".join(["nothing would verify this issue: it has no check", *contract.warnings]), fix)
        names = dict.fromkeys((*task.after, *(name for name in record.dependencies() if name.startswith("#"))))
        awaited = [self._awaited(name, listed) for name in names]
        awaited += (self._task_of(other, listed) for other in self._blockers(issue))
        after = tuple(dict.fromkeys(filter(None, awaited)))
        own = {key: value for key, value in task.fields.items() if key != HELD}
        return Entry(replace(task, after=after, fields=own | _fields(issue), file=""))

    def _awaited(self, name: str, listed: dict[str, Issue]) -> str | None:
        """Give the task that an `after` names, or None for an issue that is closed."""
        number = name.removeprefix("#")
        if number in listed:
            return number
        other = self.forge.issue(int(number)) if number.isascii() and number.isdecimal() and len(number) < 10 else None
        if not other:
            raise TreadleError(f"`after` names `{name}`, which is no issue", "give the number of the earlier issue")
        return self._task_of(other, listed) if other.open else None

    def _blockers(self, issue: Issue) -> list[Issue]:
        blockers = self.forge.blockers(issue)
        for other in (other for other in blockers if other.url.rsplit("/", 2)[0] != issue.url.rsplit("/", 2)[0]):
            raise TreadleError(f"it is blocked by {other.url}, which is open", "close that, or remove the dependency")
        return blockers

    def _task_of(self, other: Issue, listed: dict[str, Issue]) -> str:
        """Make the task of an open issue that another waits for."""
        if str(other.number) not in listed:
            fix = f"close issue {other.number}, or give it the label `{self.label}`"
            raise TreadleError(f"it comes after issue {other.number}, which is open and is not among the tasks", fix)
        return str(other.number)


def _held(issue: Issue, why: str) -> Entry:
    # With `when`, not even `treadle retry` can hand it to an agent.
    task = Task(str(issue.number), one_line(issue.title), when="false", fields={**_fields(issue), HELD: why})
    return Entry(task, state="needs_human", last_error=why)


def _fields(issue: Issue) -> dict[str, object]:
    return {"url": issue.url, "author": issue.author, "labels": list(issue.labels), REVISION: revision(issue)}


def _priority(issue: Issue) -> str | None:
    return next((found[1] or found[2] for label in issue.labels if (found := _PRIORITY.fullmatch(label))), None)


def _cycle(entries: dict[str, Entry]) -> list[str]:
    try:
        TopologicalSorter({task: entry.task.after for task, entry in entries.items()}).prepare()
    except CycleError as error:
        return list(error.args[1][::-1])
    return []
