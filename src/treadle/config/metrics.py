"""Reading a `metric`, as a loop or a task gives it."""

from typing import Any

import msgspec

from treadle.config.values import typed
from treadle.errors import TreadleError, nearest
from treadle.model.metric import Metric
from treadle.text import as_command


def metric_from(given: Any, key: str, file: str, line: int) -> Metric:
    """Make a metric of a mapping, or of a command alone. `key` is `metric`, or `ratchet`, which has no target."""
    kinds = {field.name: field.type for field in msgspec.structs.fields(Metric)}
    if key == "ratchet":
        del kinds["target"]
    fields, values = given if isinstance(given, dict) else {"command": given}, {}
    for name, value in fields.items():
        if value is None:
            continue
        if name not in kinds:
            fix = f"{nearest(name, list(kinds))}Its keys are {', '.join(kinds)}. Put a command with a comma in quotes"
            raise TreadleError(f"`{key}` has no `{name:.80}`", fix, file=file, line=line)
        try:
            values[name] = typed(value, kinds[name])
        except ValueError as expected:
            message = f"the `{name}` of `{key}` cannot be {value!r:.80}"
            raise TreadleError(message, f"write {expected}", file=file, line=line) from None
    if "command" not in values:
        raise TreadleError(f"`{key}` has no command", "write `{command: CMD, better: lower}`", file=file, line=line)
    values["command"] = as_command(values["command"])
    return Metric(**values)
