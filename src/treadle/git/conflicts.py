"""The conflicts that git has marked in a file."""

from collections.abc import Iterator
from typing import NamedTuple

_MARKERS = (b"<<<<<<< ", b"||||||| ", b"=======", b">>>>>>> ")


class Conflict(NamedTuple):
    marked: bytes  # all of it, as the file has it
    ours: list[bytes]  # the lines of each side, with their ends
    before: list[bytes]
    theirs: list[bytes]


def conflicts_in(content: bytes) -> Iterator[Conflict]:
    marked: list[bytes] = []
    sides: list[list[bytes]] = []
    for line in content.splitlines(keepends=True):
        if line.startswith(_MARKERS[len(sides)]):
            marked.append(line)
            sides.append([])
        elif sides:
            marked.append(line)
            sides[-1].append(line)
        if len(sides) == len(_MARKERS):
            yield Conflict(b"".join(marked), *sides[:-1])
            marked, sides = [], []


def with_labels(content: bytes, ours: bytes, before: bytes, theirs: bytes) -> bytes:
    """Name the sides of each conflict. Git names them by commits that mean nothing to a reader."""
    for one in conflicts_in(content):
        end = b"\r\n" if one.marked.endswith(b"\r\n") else b"\n"
        opening, middle, divide, closing = (
            a + b + end for a, b in zip(_MARKERS, (ours, before, b"", theirs), strict=True)
        )
        lines = [opening, *one.ours, middle, *one.before, divide, *one.theirs, closing]
        content = content.replace(one.marked, b"".join(lines))
    return content
