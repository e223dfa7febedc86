"""A folder with a project in it, and a way to test that."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from treadle import patterns
from treadle.suites import layouts
from treadle.text import tail_of

_LONGEST_MANIFEST = 2**22


class Way(NamedTuple):
    check: str = ""
    setup: str = ""
    caveat: str = ""  # what a person should know, if this is the way that is taken
    folder: str = ""  # of its package
    python: str = ""  # the command for the interpreter that has the package's dependencies


@dataclass(frozen=True)
class Package:
    root: Path
    all_tracked: Sequence[str]
    folder: str = ""  # from the root

    @cached_property
    def tracked(self) -> list[str]:
        lead = posixpath.join(self.folder, "")
        return [path.removeprefix(lead) for path in self.all_tracked if path.startswith(lead)]

    @cached_property
    def tests(self) -> list[str]:
        return list(filter(patterns.matcher(layouts.TESTS), self.tracked))

    def has(self, name: str) -> bool:
        return (self.root / self.folder / name).exists()

    def text(self, *names: str) -> str:
        texts = (tail_of(self.root / self.folder / name, _LONGEST_MANIFEST) for name in names)
        return "\n".join(text.removeprefix("\ufeff") for text in texts)

    def matching(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).fullmatch, self.tracked))

    def at(self, folder: str) -> "Package":
        return Package(self.root, self.all_tracked, folder)

    def upwards(self) -> Iterator["Package"]:
        """This folder, and each above it."""
        yield self
        if self.folder:
            yield from self.at(posixpath.dirname(self.folder)).upwards()

    def within(self, command: str) -> str:
        """The command as it is run from the root."""
        return f"cd {shlex.quote(self.folder)} && {command}" if self.folder and command else command
