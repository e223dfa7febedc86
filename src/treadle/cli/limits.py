"""Every limit as a flag."""

from argparse import Namespace

import msgspec
from msgspec.structs import replace

from treadle.cli.parser import option
from treadle.config.values import typed
from treadle.errors import TreadleError
from treadle.model.loop import Limits, Loop

_FLAGS = {name: f"--max-{name.replace('_', '-')}" for name in Limits.__struct_fields__}
LIMITS = [option(flag, dest=f"max_{name}", metavar="N", help=f"sets limits.{name}") for name, flag in _FLAGS.items()]


def with_limits(loop: Loop, arguments: Namespace) -> Loop:
    given = {name: raw for name in _FLAGS if (raw := getattr(arguments, f"max_{name}")) is not None}
    values = {}
    for field in msgspec.structs.fields(Limits) if given else ():
        if field.name in given:
            try:
                values[field.name] = typed(given[field.name], field.type)
            except ValueError as expected:
                raise TreadleError(
                    f"{_FLAGS[field.name]} cannot be {given[field.name]!r}", f"give {expected}"
                ) from None
    return replace(loop, limits=replace(loop.limits, **values))
