"""What task files and task folders share: where they are, whether they changed, and their bytes."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from treadle.text import decode


class Located(NamedTuple):
    path: Path
    name: str  # from the repository's root, or absolute if it is outside
    inside: bool

    @classmethod
    def of(cls, root: Path, given: str) -> "Located":
        path = (root / Path(given).expanduser()).resolve()
        inside = path.is_relative_to(root)
        return cls(path, str(path.relative_to(root) if inside else path), inside)


def stamp_of(path: Path | str) -> str:
    try:
        stat = os.stat(path)
    except OSError:
        return "missing"
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def rewritten(content: bytes, name: str, change: Callable[[str], str]) -> bytes:
    return (BOM_UTF8 if content.startswith(BOM_UTF8) else b"") + change(decode(content, name)).encode()
