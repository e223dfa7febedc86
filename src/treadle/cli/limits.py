"""Every limit as a flag."""

from argparse import Namespace

from treadle.cli.parser import option
from treadle.config import values
from treadle.config.reference import LIMITS as MEANINGS
from treadle.model.loop import Loop


def _flag(name: str) -> str:
    return f"--max-{name.replace('_', '-')}"


LIMITS = [
    option(_flag(name), metavar="TIME" if name.endswith(("time", "idle", "wait")) else "N", help=meaning)
    for name, (_, meaning) in MEANINGS.items()
]


def with_limits(loop: Loop, arguments: Namespace) -> Loop:
    given = {name: raw for name in MEANINGS if (raw := getattr(arguments, f"max_{name}")) is not None}
    return values.with_limits(loop, given, _flag)
