"""Which of the things that a check leaves behind the next one may find. What is not named here is removed."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cache, cached_property
from pathlib import Path

from treadle import patterns
from treadle.text import MAX_FILE_BYTES, tail_of

KEEP = ("node_modules/", ".venv/", ".tox/", ".nox/", ".gradle/", ".mypy_cache/", ".ruff_cache/")
_KEEP_UNLESS_SOURCE = ("venv/", "vendor/bundle/", ".bundle/")  # new files that an agent puts here are committed
_BUILDS = ("target/", "build/")
_DEPENDENCIES = ("/node_modules/", "/.venv/", "/venv/", "/vendor/bundle/")
_SELF_CHECKING = ("/.mypy_cache/", "/.ruff_cache/", "/.tox/", "/.nox/", "/.gradle/")
_TOOLS_CACHES = ("/.cache/", "/.vite")
_CARGO = re.compile(r"\.rustc_info\.json/|(?:[^/]+/){1,2}(?:deps/|\.fingerprint/|incremental/|build/([^/]+)-\w+/)")
_GRADLE = ("classes/", "kotlin/", "tmp/compile", "generated/sources/annotationProcessor/", "generated/sources/headers/")
_GRADLE_GENERATES = ("generated/", "intermediates/")


class Life(Enum):
    NONE = auto()
    # Until a file is deleted or a build file changes: few tools remove what they built from a file that is gone.
    WHILE_FILES_STAY = auto()
    # Its tool knows what each entry was made from, and uses none that is out of date.
    LASTING = auto()


def spared(keep: Sequence[str] | None) -> tuple[str, ...]:
    """The patterns of all in which something may outlive a round of checks. `keep` is the loop's."""
    return (*KEEP, *_KEEP_UNLESS_SOURCE, *_BUILDS) if keep is None else tuple(keep)


def is_dependency(path: str) -> bool:
    return _has(path, _DEPENDENCIES)


class Leftovers:
    """For one tree that is checked out in `folder`."""

    def __init__(
        self, folder: Path, keep: Sequence[str] | None, made: Iterable[str], crates: Callable[[], Iterable[str]]
    ) -> None:
        """`made` is what `setup` made, and `crates` gives the paths of the tracked Cargo.toml files."""
        self._folder = folder
        self._is_named = patterns.matcher((*KEEP, *_KEEP_UNLESS_SOURCE) if keep is None else tuple(keep))
        self._keeps_builds = keep is None
        self._is_made = patterns.under(made)
        self._crates = crates
        self._exists = cache(lambda path: os.path.exists(folder / path))

    def life_of(self, path: str) -> Life:
        is_made = self._is_made(path) or self._is_made(f"{path}/")
        if is_made and is_dependency(path):
            if _has(path, ("/__pycache__/",)):
                return Life.LASTING
            return Life.WHILE_FILES_STAY if _has(path, _TOOLS_CACHES) else Life.NONE
        built = self._of_cargo(f"{path}/") or self._of_gradle(f"{path}/")
        if built and self._keeps_builds:
            return built
        if not (self._is_named(path) or self._is_named(f"{path}/")):
            return Life.NONE
        return Life.LASTING if built == Life.LASTING or _has(path, _SELF_CHECKING) else Life.WHILE_FILES_STAY

    def _of_cargo(self, path: str) -> Life | None:
        root, found, inside = f"/{path}".partition("/target/")
        if not found or inside.startswith("tmp/") or not self._exists(f".{root}/Cargo.toml"):
            return None
        # Cargo never empties the folder that a build script writes to, nor removes a program that is gone.
        part = _CARGO.match(inside)
        return Life.LASTING if part and (not part[1] or part[1] not in self._own_crates) else Life.WHILE_FILES_STAY

    def _of_gradle(self, path: str) -> Life | None:
        root, _, inside = f"/{path}".partition("/build/")
        if not inside.startswith((*_GRADLE, *_GRADLE_GENERATES)):
            return None
        signs = (f"{file}.gradle{end}" for file in (f".{root}/build", "settings") for end in ("", ".kts"))
        if not any(map(self._exists, signs)):
            return None
        return Life.LASTING if inside.startswith(_GRADLE) else Life.WHILE_FILES_STAY

    @cached_property
    def _own_crates(self) -> set[str]:
        import tomllib

        names = set()
        for manifest in self._crates():
            with suppress(ValueError, LookupError, TypeError):  # Cargo itself refuses one that cannot be read
                names.add(tomllib.loads(tail_of(self._folder / manifest, MAX_FILE_BYTES))["package"]["name"])
        return names


def _has(path: str, folders: Iterable[str]) -> bool:
    return any(map(f"/{path}/".__contains__, folders))
