"""One task as the rules see it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from treadle import patterns
from treadle.lint.evidence import Evidence
from treadle.lint.permissions import Permissions
from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.model.terms import Terms
from treadle.sources.base import Source

if TYPE_CHECKING:
    from treadle.lint.facts import Premise


class Demand(NamedTuple):
    check: str
    fact: "Premise"


class Earlier:
    """The open tasks that come before the one in hand, and so may change what the base shows."""

    def __init__(self, loop: Loop, tasks: Iterable[Task] = ()) -> None:
        self._loop = loop
        self._scopes: dict[tuple[str, ...], str] = {}
        self._matchers: list[tuple[str, Callable[[str], bool]]] = []
        self._asked: dict[str, int] = {}  # for a path, how many scopes are known not to hold it
        self._checks: list[str] = []
        self._promised: set[tuple[object, bool]] = set()
        for task in tasks:
            self.add(task)

    def add(self, task: Task, *, possible: bool = True) -> None:
        self._scopes.setdefault(task.scope or self._loop.scope or ("*",), task.id)
        self._checks += task.check if possible else ()

    def changing(self, path: str) -> str | None:
        """Give the first of them that may change this path."""
        if len(self._matchers) < len(self._scopes):
            fresh = list(self._scopes.items())[len(self._matchers) :]
            self._matchers += [(task, patterns.matcher(scope)) for scope, task in fresh]
        for number in range(self._asked.get(path, 0), len(self._matchers)):
            task, holds = self._matchers[number]
            self._asked[path] = number
            if holds(path):
                return task
        return None

    def promise(self, fact: "Premise") -> bool:
        """Tell whether one of them cannot be done until this is so."""
        from treadle.lint.demands import demands_of

        self._promised |= {(f.about, f.holds) for check in self._checks for f in demands_of(check).facts}
        self._checks = []
        return (fact.about, fact.holds) in self._promised


@dataclass
class LintedTask(Terms):
    task: Task
    loop: Loop
    source: Source
    evidence: Evidence
    permissions: Permissions
    earlier: Earlier

    @property
    def text(self) -> str:
        return f"{self.task.title}\n\n{self.task.body}"

    @cached_property
    def demands(self) -> list[Demand]:
        """Work out what the checks demand. The checks share one checkout, so each finds what those before it left."""
        from treadle.lint.demands import demands_of
        from treadle.lint.facts import SideEffects

        found: list[Demand] = []
        side_effects = SideEffects.NOTHING
        for check in self.checks:
            demands = demands_of(check)
            found += [
                Demand(check, fact._replace(side_effects=max(side_effects, fact.side_effects)))
                for fact in demands.facts
            ]
            side_effects = max(side_effects, demands.side_effects)
        return found

    def in_scope(self, path: str) -> bool:
        if patterns.matcher(self.task.forbid)(path):
            return False
        # The usual cases spare `next` the import of the matcher.
        spelt_out = patterns.under(self.scope)(path) and not any(pattern[0] == "!" for pattern in self.scope)
        return not self.scope or spelt_out or patterns.matcher(self.scope)(path)

    def is_treadles(self, path: str) -> bool:
        """Tell whether the path is one of Treadle's own, which no scope opens to an agent."""
        return path.lower().partition("/")[0] == ".treadle" or self.source.owns(path)

    def may_change(self, path: str) -> bool:
        return self.in_scope(path) and not self.is_treadles(path)

    def may_change_under(self, path: str) -> bool:
        """Tell whether the task may change this path or, should it be a folder, something in it."""
        if self.may_change(path) or self.may_change(f"{path}/x"):
            return True
        wanted = [pattern.removeprefix("./") for pattern in self.scope if not pattern.startswith("!")]
        a_file = path in self.evidence.files or "." in path.rpartition("/")[2][1:]
        floating = any("/" not in p.rstrip("/") and "*" in p for p in wanted) or any("**/" in p for p in wanted)
        inside = any(patterns.overlap((pattern,), (f"/{path}/",)) for pattern in wanted if "/" in pattern.strip("/"))
        return not self.is_treadles(path) and not a_file and (floating or inside)
