"""What a sandboxed command may do with each path. The rule nearest to a path decides, and with none it is read-only."""

import os
from collections.abc import Container, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal

Access = Literal["hidden", "read", "write"]
Rules = Mapping[Path, Access]  # by paths that exist and lead through no link. A rule for a link shows only the link
_MOST_LINKS = 40


def outermost_first(rules: Rules) -> list[tuple[Path, Access]]:
    """Order the rules, and leave out those that only repeat the one above."""
    needed = (
        rule for rule in rules.items() if rule[0] == rule[0].parent or rule[1] != access_to(rule[0].parent, rules)
    )
    return sorted(needed, key=lambda rule: len(rule[0].parts))


def access_to(path: Path, rules: Rules) -> Access:
    return next((rules[place] for place in _upwards(path) if place in rules), "read")


def is_under(path: Path, folders: Container[Path]) -> bool:
    """Whether a path is one of these, or lies in one."""
    return any(place in folders for place in _upwards(path))


def way_to(path: Path) -> list[Path]:
    """Each link that is followed on the way to a path, and then its real path."""
    links: list[Path] = []
    reached, left = "/", str(path).split("/")[::-1]
    while left and len(links) < _MOST_LINKS:
        step = os.path.normpath(os.path.join(reached, left.pop()))
        try:
            target = os.readlink(step)
        except OSError:
            reached = step
            continue
        links.append(Path(step))
        left += target.split("/")[::-1]
        reached = "/" if target.startswith("/") else reached
    return [*links, Path(reached)]


@lru_cache(maxsize=4096)
def _upwards(path: Path) -> tuple[Path, ...]:
    return (path,) if path == path.parent else (path, *_upwards(path.parent))
