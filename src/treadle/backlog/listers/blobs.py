"""The files of a commit, and which of them no agent could read."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from treadle.git.command import Git
from treadle.git.objects import SUBMODULE
from treadle.text import printable

_BATCH_BYTES = 16 * 2**20
_SNIFFED = 8000  # git's own test for a binary file: a NUL among this many first bytes
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Blob(NamedTuple):
    path: str
    mode: str
    oid: str
    size: int


def blobs_of(git: Git, commit: str) -> Iterator[Blob]:
    for record in git.records("ls-tree", "-r", "-l", "-z", commit):
        header, _, path = record.partition("\t")
        mode, _, oid, size = header.split()
        yield Blob(path, mode, oid, int(size) if size.isdigit() else 0)


def shown(path: str) -> str:
    """Give the path, with escapes if it could not stand in an id."""
    return path if printable(path) == path and "\n" not in path and "\t" not in path else ascii(path)[1:-1]


def unreadable(git: Git, blobs: Sequence[Blob], max_bytes: int, is_text: Callable[[str], bool]) -> dict[str, str]:
    """Say why each file that cannot be read is so, by path. `is_text` says which blobs need no look."""
    reasons = {blob.path: why for blob in blobs if (why := _by_listing(blob, max_bytes))}
    for batch in _batches([blob for blob in blobs if blob.path not in reasons and not is_text(blob.oid)]):
        output, position = git.run("cat-file", "--batch", stdin="".join(f"{b.oid}\n" for b in batch).encode()), 0
        for blob in batch:
            start = output.index(b"\n", position) + 1
            head, position = output[start : start + min(blob.size, _SNIFFED)], start + blob.size + 1
            if b"\0" in head or head.startswith(_LFS_POINTER):
                reasons[blob.path] = "binary" if b"\0" in head else "stored in Git LFS"
    return reasons


def _by_listing(blob: Blob, max_bytes: int) -> str:
    if not blob.mode.startswith("100"):
        return "a submodule" if blob.mode == SUBMODULE else "a symbolic link"
    if shown(blob.path) != blob.path:
        return "its name has control characters, or is not UTF-8"
    return f"too large: {blob.size:,} bytes, and `max_bytes` is {max_bytes:,}" if blob.size > max_bytes else ""


def _batches(blobs: Sequence[Blob]) -> Iterator[Sequence[Blob]]:
    start = size = 0
    for end, blob in enumerate(blobs, 1):
        size += blob.size
        if size >= _BATCH_BYTES or end == len(blobs):
            yield blobs[start:end]
            start, size = end, 0
