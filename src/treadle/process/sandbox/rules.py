"""What a sandboxed command may do with each path. The rule nearest to a path decides, and with none it is read-only."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

Access = Literal["hidden", "read", "write"]
Rules = Mapping[Path, Access]  # by real paths, which exist


def outermost_first(rules: Rules) -> list[tuple[Path, Access]]:
    return sorted(rules.items(), key=lambda rule: len(rule[0].parts))


def access_to(path: Path, rules: Rules) -> Access:
    return next((rules[place] for place in (path, *path.parents) if place in rules), "read")
