"""Cargo builds from sources that it unpacks into a shared cache, and never verifies again."""

import re
from pathlib import Path

from treadle.git.detached import remove
from treadle.text import MAX_FILE_BYTES, tail_of

_PACKAGE = re.compile(r'^name = "([\w-]+)"\r?\nversion = "([\w.+-]+)"', re.MULTILINE)


def drop_patched(lock_file: Path, cargo_home: Path, since: float) -> None:
    """Remove the project's crates that were edited after this time. Cargo unpacks them anew."""
    packages = _PACKAGE.findall(tail_of(lock_file, MAX_FILE_BYTES))
    for registry in cargo_home.glob("registry/src/*") if packages else ():
        for crate in (registry / f"{name}-{version}" for name, version in packages):
            if (unpacked := crate / ".cargo-ok").exists():
                latest = max(since, unpacked.stat().st_mtime)
                if any(file.lstat().st_mtime > latest for file in crate.rglob("*")):
                    remove(crate)
