"""The old source: the base, with the candidate's tests and harness, and with a stub of each name that the work adds."""

import posixpath
from collections import defaultdict
from functools import cached_property

from treadle.gates.candidate import Candidate
from treadle.gates.sections import with_sections_of
from treadle.git.objects import Change, Item
from treadle.test_source import stubs
from treadle.test_source.definitions import Definition, definitions_in
from treadle.test_source.functions import changed_functions
from treadle.test_source.stubs.change import words_in
from treadle.test_source.syntax import language_of, parse

# Programs in which a test can miss a name, and for which no stub can be written.
_OTHER_PROGRAMS = (
    *(".kt", ".kts", ".scala", ".groovy", ".clj", ".c", ".cc", ".cpp", ".h", ".hpp", ".cs", ".swift", ".m", ".zig"),
    *(".php", ".pl", ".lua", ".ex", ".erl", ".hs", ".dart", ".r", ".jl", ".pyx", ".sh", ".bash", ".vue", ".svelte"),
)
_PACKAGE_FILES = ("__init__", "index", "mod")


class OldSource:
    def __init__(self, candidate: Candidate, *, returns_lists: bool = False) -> None:
        """`returns_lists`: an empty function returns an empty list, and not nothing."""
        self._candidate = candidate
        self._returns_lists = returns_lists
        self.laid = {part.path: part.with_new for part in candidate.parts if part.with_new != part.change.old}
        self._sources = [change for change in source_changes(candidate) if stubs.can_stub(change.path)]

    @cached_property
    def plain(self) -> str:
        """A commit of it without stubs."""
        return self._candidate.commit_of(self._candidate.order.base, self.laid)

    @cached_property
    def stubbed(self) -> str:
        """A commit of it with every stub that could be written."""
        if not self.has_stubs:
            return self.plain
        return self._candidate.commit_of(self._candidate.order.base, self.laid | self._stubbed_items)

    @property
    def has_stubs(self) -> bool:
        return bool(self._stubbed_items)

    @property
    def has_every_name(self) -> bool:
        """Whether every changed program was understood, so that no test should miss a name."""
        has_others = any(change.path.lower().endswith(_OTHER_PROGRAMS) for change in source_changes(self._candidate))
        return bool(self._stubs) and None not in self._stubs.values() and not has_others

    @cached_property
    def new_names(self) -> frozenset[str]:
        """What the work defines and the base did not, with its new modules."""
        names = set()
        for change in self._sources:
            known = {found.key for found in self._definitions(change.path, change.old)}
            added = (found for found in self._definitions(change.path, change.new) if found.key not in known)
            names |= {found.name.rpartition(".")[2] for found in added if _is_own_name(found)}
            if not change.old:
                names.add(_module_of(change.path))
        return frozenset(names)

    @cached_property
    def _stubs(self) -> dict[Change, bytes | None]:
        """Each changed source file's old version with its stubs, or None where they could not be written."""
        mentioned = frozenset(word for part in self._candidate.parts for word in self._words_of_tests(part.with_new))
        taken = self._keys_by_go_package()
        written: dict[Change, bytes | None] = {}
        for change in self._sources:
            in_package = frozenset(taken[_go_package_of(change.path)])
            names = stubs.Names(mentioned, self.new_names, in_package, self._returns_lists)
            written[change] = stubs.with_new_names(change.path, *contents_of(self._candidate, change), names)
        if not any(map(self._has_behaviour, self._sources)):
            return dict.fromkeys(written)
        return written

    @cached_property
    def _stubbed_items(self) -> dict[str, Item | None]:
        items: dict[str, Item | None] = {}
        for change, content in self._stubs.items():
            old, new = contents_of(self._candidate, change)
            if content is not None and change.new and (content != old or not change.old):
                if change.path in self.laid:  # it holds tests too
                    content = with_sections_of(change.path, new, content)
                items[change.path] = self._candidate.objects.write(content, change.new.mode)
        return items

    def _has_behaviour(self, change: Change) -> bool:
        """A compiled language keeps its declarations in a stub, so work that is nothing else would be laid whole."""
        is_compiled = language_of(change.path) in stubs.COMPILED
        return not is_compiled or bool(changed_functions(change.path, *contents_of(self._candidate, change)))

    def _keys_by_go_package(self) -> dict[str | None, set[tuple[str, ...]]]:
        """What each package's changed files defined before. A name that moved among them must not be defined twice."""
        keys: dict[str | None, set[tuple[str, ...]]] = defaultdict(set)
        for path, old, _ in self._candidate.changes:
            if (package := _go_package_of(path)) is not None and not path.endswith("_test.go"):
                keys[package] |= {found.key for found in self._definitions(path, old) if found.kind != "import"}
        return keys

    def _definitions(self, path: str, item: Item | None) -> list[Definition]:
        return definitions_in(parse(path, self._candidate.objects.read(item))) if item and item.is_file else []

    def _words_of_tests(self, item: Item | None) -> set[str]:
        return words_in(self._candidate.objects.read(item).decode(errors="replace")) if item and item.is_file else set()


def source_changes(candidate: Candidate) -> list[Change]:
    """The files that the work adds or changes, and that are not wholly tests or harness."""
    tests = {part.path for part in candidate.parts if part.with_new == part.change.new}
    files = (change for change in candidate.changes if change.new and change.new.is_file)
    return [change for change in files if change.path not in tests and (not change.old or change.old.is_file)]


def contents_of(candidate: Candidate, change: Change) -> tuple[bytes, bytes]:
    """A file before and after the work."""
    return candidate.objects.read(change.old), candidate.objects.read(change.new)


def _is_own_name(definition: Definition) -> bool:
    """Whether it is more than another name for something else."""
    given = definition.parts.get("given")
    is_alias = given is not None and definition.source.is_a(given, "name")
    return definition.kind not in ("import", "export", "scope") and not is_alias and not definition.parent


def _module_of(path: str) -> str:
    folder, name = posixpath.split(path)
    stem = posixpath.splitext(name)[0]
    return posixpath.basename(folder) if stem in _PACKAGE_FILES else stem


def _go_package_of(path: str) -> str | None:
    return posixpath.dirname(path) if language_of(path) == "go" else None
