"""The files that make up a metric's benchmark. They are harness, so work is measured with the base's."""

import posixpath

from treadle import patterns
from treadle.gates.candidate import Candidate
from treadle.gates.scripts import Scripts
from treadle.git.objects import Item, Objects
from treadle.model.attempt import Order
from treadle.suites import layouts
from treadle.text import words_of


class Benchmark:
    def __init__(self, objects: Objects, order: Order, command: str) -> None:
        self._objects, self._order = objects, order
        self._scripts = Scripts(objects, order.base, [command])
        self._words = {posixpath.normpath(word.partition("::")[0]) for word in words_of(command)}
        # Such a command may load its neighbours, or find its benchmarks among the tests, as `go test -bench` does.
        named = map(patterns.matcher(layouts.BENCHMARKS), (*self._scripts.run, *(f"{word}/" for word in self._words)))
        self._is_suite = "bench" in command.lower() or any(named)

    def has(self, path: str) -> bool:
        """Whether the command runs this file, or may. A person can give one over to the work with `allow`."""
        is_named_test = path in self._words and patterns.matcher(layouts.TESTS)(path)
        is_neighbour = self._is_suite and patterns.matcher(layouts.BENCHMARKS)(path)
        is_run = path in self._scripts.run or self._scripts.may_run(path)
        return (is_run or is_named_test or is_neighbour) and not self._order.is_exempt(path)

    def files(self) -> list[str]:
        return list(filter(self.has, self._objects.files(self._order.base)))

    def changed_by(self, candidate: Candidate) -> list[str]:
        return [change.path for change in candidate.changes if self.has(change.path)]

    def laid_over(self, candidate: Candidate) -> str:
        """A commit of the work with the base's benchmark and harness.

        Other tests and their helpers stay the work's own: coverage is raised by adding some.
        """
        of_tests = patterns.matcher((*layouts.TESTS, "conftest.py"))
        old: dict[str, Item | None] = {}
        for part in (part for part in candidate.parts if not self._order.is_exempt(part.path)):
            if self._is_suite or not (part.is_test or of_tests(part.path)):
                old[part.path] = part.with_old if part.change.old or not part.is_test else None
        old |= {change.path: change.old for change in candidate.changes if self.has(change.path)}
        return candidate.commit_of(candidate.tree, old)
