"""Cargo builds from sources that it unpacks into a shared cache, and never verifies again."""

from pathlib import Path

from treadle.git.detached import remove
from treadle.text import MAX_FILE_BYTES, tail_of


def drop_patched(lock_file: Path, cargo_home: Path, since: float) -> None:
    """Remove the project's crates that were edited after this time. Cargo unpacks them anew."""
    packages = _packages_in(tail_of(lock_file, MAX_FILE_BYTES))
    for registry in cargo_home.glob("registry/src/*") if packages else ():
        for crate in (registry / package for package in packages):
            if (unpacked := crate / ".cargo-ok").exists():
                latest = max(since, unpacked.stat().st_mtime)
                if any(file.lstat().st_mtime > latest for file in crate.rglob("*")):
                    remove(crate)


def _packages_in(lock_file: str) -> list[str]:
    """The names of the crates' folders. Cargo itself refuses a lock file that cannot be read."""
    if not lock_file:
        return []
    import tomllib

    try:
        packages = [f"{package['name']}-{package['version']}" for package in tomllib.loads(lock_file)["package"]]
    except (ValueError, LookupError, TypeError):
        return []
    return [package for package in packages if "/" not in package]
