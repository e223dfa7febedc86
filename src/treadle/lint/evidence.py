"""What is true of one commit. Nothing is looked at until a rule asks, and nothing twice."""

import glob
import os
import posixpath
import re
import shutil
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from treadle import patterns
from treadle.errors import TreadleError
from treadle.git.detached import remove
from treadle.git.objects import Item
from treadle.git.repo import Repo
from treadle.model.attempt import CheckRun
from treadle.process.secrets import child_environment
from treadle.process.tool import Finished, run_tool, shell
from treadle.text import one_line

if TYPE_CHECKING:
    from treadle.lint.search import Search
    from treadle.workspace.slot import Slot

_SEARCH_SECONDS = 120
_BUILT_IN = frozenset(("test", "[", "cd", "exit", "set", "true", "false", ":", ".", "echo", "export", "command"))


class Hits(NamedTuple):
    files: tuple[str, ...] = ()  # tracked, from the repository's root
    error: str = ""  # what the search complained of, if it did


class Evidence:
    def __init__(self, repo: Repo, commit: str, slot: Callable[[], "Slot"], halt: Callable[[], bool]) -> None:
        self.repo = repo
        self.commit = commit
        self.runs: dict[str, CheckRun] = {}
        self.failed_setup: CheckRun | None = None
        self._take_slot = slot
        self._halt = halt
        self._clean: Slot | None = None
        self._hits: dict[Search, Hits] = {}
        self._said: dict[tuple[str, ...], Finished] = {}

    @cached_property
    def files(self) -> dict[str, Item]:
        return self.repo.objects.files(self.commit)

    @cached_property
    def folders(self) -> set[str]:
        return {
            str(folder)
            for inner in set(map(posixpath.dirname, self.files)) - {""}
            for folder in (inner, *PurePosixPath(inner).parents[:-1])
        }

    def matching(self, pattern: str) -> Iterator[str]:
        """Give the tracked files that one pattern of a scope matches."""
        if re.fullmatch(r"\w[\w.-]*(/[\w.-]+)+", pattern, re.ASCII) and pattern not in self.folders:
            return iter([pattern] if pattern in self.files else [])
        piece = max(re.split(r"\[.*\]|[*?/\\]|[^ -~]", pattern.removeprefix("./")), key=len).strip(". ")
        return filter(patterns.matcher((pattern,)), (path for path in self.files if piece in path))

    def is_opaque(self, path: str) -> bool:
        """Tell whether the way to this path leads through a link or a submodule."""
        parts = path.split("/")
        items = (self.files.get("/".join(parts[: n + 1])) for n in range(len(parts)))
        return any(item and not item.is_file for item in items)

    def has_program(self, name: str) -> bool:
        if name in _BUILT_IN or shutil.which(name):
            return True
        return not self._ask_shell(*shell('command -v -- "$1"'), "sh", name).exit_code

    def syntax_error(self, check: str) -> str:
        if not re.search(r"""['"`(){}<>|&;\n]|\$\W|^\W*(if|then|for|while|until|case|do|done|fi)\b""", check):
            return ""
        program, *arguments = shell(check.replace("\0", ""))
        said = self._ask_shell(program, "-n", *arguments) if len(check) < 30_000 else None
        return one_line(said.stderr.decode(errors="replace")) if said and said.exit_code else ""

    def hits(self, search: "Search") -> Hits:
        if search not in self._hits:
            try:
                self._hits[search] = self._search(search)
            except TreadleError as error:  # the program is missing, or too slow
                self._hits[search] = Hits(error=error.message)
        return self._hits[search]

    def run(self, check: str, *, has_side_effects: bool) -> CheckRun:
        """Run a whole check, as the gates would."""
        if check not in self.runs:
            slot = self._workspace()
            slot.clear_reports()
            variables = {"TREADLE_JUNIT": str(slot.junit_file)}
            self.runs[check] = self.failed_setup or slot.run(check, variables, self._log(slot), self._halt)
            if has_side_effects and not self.failed_setup:
                self._clean = None
        return self.runs[check]

    def forget_workspace(self) -> None:
        """Note that something else has used the workspace."""
        self._clean = None

    def _workspace(self) -> "Slot":
        if not self._clean:
            slot = self._take_slot()
            self.failed_setup = slot.check_out(self.commit, self._log(slot), self._halt)
            self._clean = slot
        return self._clean

    def _log(self, slot: "Slot") -> Path:
        log = slot.folder.parent / "lint.log"
        remove(log)
        return log

    def _ask_shell(self, *argv: str) -> Finished:
        if argv not in self._said:
            self._said[argv] = run_tool(argv, env=child_environment())
        return self._said[argv]

    def _search(self, search: "Search") -> Hits:
        if search.folder and search.folder not in self.folders:
            return Hits()
        listing = self._run_search(search, "-l", "-z" if search.tool == "git grep" else "--null")
        names = [name.removeprefix(f"{self.commit}:") for name in os.fsdecode(listing.stdout).split("\0")[:-1]]
        if names and search.filters:
            names = self._filtered(search, names)
        found = {posixpath.normpath(posixpath.join(search.folder, name)) for name in names}
        error = one_line(listing.stderr.decode(errors="replace")) or "it failed" if listing.exit_code > 1 else ""
        return Hits(tuple(sorted(path for path in found if path in self.files)), error)

    def _filtered(self, search: "Search", names: list[str]) -> list[str]:
        output = self._run_search(search, *(o for o in search.layout if o[1] != "-")).stdout
        output = re.sub(rb"(?m)^%s:" % self.commit.encode(), b"", output)
        for stage in search.filters:
            output = run_tool(["grep", *stage.arguments()], stdin=output, timeout=_SEARCH_SECONDS).stdout
        if output and list(search.paths) == names and len(names) == 1:  # one file's lines do not name it
            return names
        left = {line.partition(":")[0] for line in os.fsdecode(output).split("\n")}
        return [name for name in names if name in left]

    def _run_search(self, search: "Search", *options: str) -> Finished:
        """Run a search, never through a shell. `git grep` reads the commit itself, and so needs no workspace."""
        if search.tool == "git grep" and not search.globs and (self.repo.root / search.folder).is_dir():
            place = ["-C", search.folder or ".", "grep", "--no-color", *options, *search.arguments(), self.commit]
            return self.repo.git.try_run(*place, "--", *search.paths)
        slot = self._workspace()
        folder = slot.folder / search.folder
        expanded = (sorted(glob.glob(p, root_dir=folder)) if p in search.globs else [] for p in search.paths)
        paths = [path for given, found in zip(search.paths, expanded, strict=True) for path in found or [given]]
        argv = [*search.tool.split(), *options, *search.arguments(), "--", *paths]
        return run_tool(argv, cwd=folder, env=slot.environment(), timeout=_SEARCH_SECONDS)
