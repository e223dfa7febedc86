"""Turning the text of one setting into its value."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args, get_origin

import msgspec
from msgspec.structs import replace

from treadle.errors import TreadleError, nearest
from treadle.model.loop import Limits, Loop

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def typed(raw: Any, kind: Any) -> Any:
    """Convert a setting, or raise ValueError with what it must be. `kind` is an annotated type of `model.loop`."""
    if get_origin(kind) is not Annotated:
        kind = get_args(kind)[0]  # X | None
    base, meta = get_args(kind)[:2]
    try:
        return msgspec.convert(_prepared(raw, base, meta.description), kind, strict=False)
    except msgspec.ValidationError:
        raise ValueError(meta.description) from None


def with_limits(loop: Loop, given: Mapping[str, Any], called: Callable[[str], str] = str) -> Loop:
    """Give the loop with these limits. `called` gives the name by which the caller knows a limit."""
    kinds = {field.name: field.type for field in msgspec.structs.fields(Limits)} if given else {}
    values = {}
    for name, raw in given.items():
        if name not in kinds:
            raise TreadleError(
                f"there is no limit `{name}`", f"{nearest(name, list(kinds))}They are {', '.join(kinds)}"
            )
        try:
            values[name] = typed(raw, kinds[name])
        except ValueError as expected:
            raise TreadleError(f"{called(name)} cannot be {raw!r}", f"give {expected}") from None
    return replace(loop, limits=replace(loop.limits, **values))


def duration_text(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{seconds:.1f}s"
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    parts = [(hour, "h"), (minute, "m"), (0 if hour else second, "s")]
    return "".join(f"{number}{unit}" for number, unit in parts if number) or "0s"


def _prepared(raw: Any, base: Any, description: str) -> Any:
    if not isinstance(raw, str):
        return raw
    if get_origin(base) is tuple:
        return [raw]
    if base is str:
        return raw
    word = unicodedata.normalize("NFKC", raw).strip().lower()
    if bool in (base, *get_args(base)):
        return _SWITCHES.get(word, word)
    if "duration" in description and re.fullmatch(r"(\d+(\.\d+)? ?[dhms] ?)+", word):
        return sum(float(number) * _UNITS[unit] for number, unit in re.findall(r"([\d.]+) ?([dhms])", word))
    if re.fullmatch(r"\$?[1-9]\d{0,2}([,_]\d{3})+", word) and base is int:
        return word.replace(",", "").replace("_", "")
    if "percentage" in description:
        return word.removesuffix("%").strip()
    return word.removeprefix("$") if "dollars" in description else word
