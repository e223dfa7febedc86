"""What holds for the user as a whole, whichever repository they are in."""

import hashlib
import os
from pathlib import Path

import msgspec

from treadle.config.values import typed
from treadle.errors import TreadleError
from treadle.model.loop import Count, Dollars, Percent
from treadle.text import read_text, slug

UNREAD = ".unread"  # ends the name of the note that a unit leaves in `user_folder` if it cannot read its repository
_KINDS = {"daily_cost": Dollars, "quota": Percent, "agents": Count}


class UserLimits(msgspec.Struct, frozen=True):
    daily_cost: float | None = None
    quota: float | None = None
    agents: int | None = None


def user_folder() -> Path:
    """Give the folder with the list of projects, and what their runs share. The sandbox hides it."""
    return _xdg("DATA", ".local/share") / "treadle"


def unit_name(root: Path) -> str:
    """Give the start of the names of a repository's units."""
    digest = hashlib.sha256(os.fsencode(root)).hexdigest()[:6]
    return f"treadle-{slug(root.name.encode('ascii', 'ignore').decode() or 'repository')}-{digest}"


def projects_folder() -> Path:
    """Give the folder that has a link to each project."""
    return user_folder() / "projects"


def cache_folder() -> Path:
    """Whatever can be made anew."""
    return _xdg("CACHE", ".cache") / "treadle"


def limits_file() -> Path:
    return _xdg("CONFIG", ".config") / "treadle/limits.yaml"


def user_limits() -> UserLimits:
    if not os.path.exists(file := limits_file()):
        return UserLimits()
    from treadle.config.frontmatter import read_yaml

    fix, values = "write lines such as `daily_cost: 20` and `agents: 4`", {}
    given = read_yaml(read_text(file, str(file)), str(file)).plain() or {}
    for key, raw in given.items() if isinstance(given, dict) else [(str(given), "")]:
        if key not in _KINDS:
            raise TreadleError(f"unknown key `{key:.80}`", fix, file=str(file))
        try:
            values[key] = typed(raw, _KINDS[key])
        except ValueError as expected:
            raise TreadleError(f"`{key}` cannot be {raw!r:.80}", f"write {expected}", file=str(file)) from None
    return UserLimits(**values)


def _xdg(kind: str, default: str) -> Path:
    given = os.environ.get(f"XDG_{kind}_HOME", "")
    return Path(given) if os.path.isabs(given) else Path(os.path.expanduser("~"), default)
