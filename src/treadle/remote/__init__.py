"""Attempts on other machines. Temporal says who does what, and a git remote carries everything large."""

from importlib.util import find_spec

from treadle.errors import TreadleError


def require_temporal() -> None:
    if not find_spec("temporalio"):
        fix = "install Treadle with its `temporal` extra: in its folder, run `uv tool install --force '.[temporal]'`"
        raise TreadleError("Temporal's Python library is not installed", f"{fix} or `pip install '.[temporal]'`")
