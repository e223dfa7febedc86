"""Files that are only partly about tests, such as manifests: putting the base's part into the agent's version."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

from treadle.gates.layouts import JSON_SECTIONS, TEXT_SECTIONS, TOML_SECTIONS


def has_sections(path: str) -> bool:
    name = PurePosixPath(path).name
    return name in TOML_SECTIONS or name in JSON_SECTIONS or any(fnmatchcase(name, glob) for glob in TEXT_SECTIONS)


def with_old_sections(path: str, old: bytes, new: bytes) -> bytes:
    """`new` itself where those sections are unchanged, and `old` where either cannot be read."""
    name = PurePosixPath(path).name
    try:
        before, after = old.decode("utf-8-sig"), new.decode("utf-8-sig")
        if name in TOML_SECTIONS:
            import tomli_w

            spliced = _keys(before, after, TOML_SECTIONS[name], tomllib.loads, tomli_w.dumps)
        elif name in JSON_SECTIONS:
            spliced = _keys(before or "{}", after, JSON_SECTIONS[name], json.loads, lambda d: json.dumps(d, indent=2))
        else:
            spliced = _text(before, after, *next(v for glob, v in TEXT_SECTIONS.items() if fnmatchcase(name, glob)))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return old
    return new if spliced == after else spliced.encode()


def _keys(old: str, new: str, keys: Iterable[str], load: Callable[[str], Any], dump: Callable[[Any], str]) -> str:
    before, after, changed = load(old), load(new), False
    for key in keys:
        *parents, last = key.split(".")
        was, now = _table(before, parents).get(last), _table(after, parents).get(last)
        if was != now:
            changed, table = True, after
            for parent in parents:
                table = table.setdefault(parent, {})
            if was is None:
                del table[last]
            else:
                table[last] = was
    return dump(after) if changed else new


def _table(document: Any, parents: list[str]) -> Any:
    for parent in parents:
        document = document.get(parent, {})
    return document


def _text(old: str, new: str, section: str, anchor: str) -> str:
    pattern = re.compile(section, re.DOTALL | re.MULTILINE)
    before, after = ([found[0] for found in pattern.finditer(text)] for text in (old, new))
    if [text.strip() for text in before] == [text.strip() for text in after]:
        return new
    remaining = iter(before)
    spliced = pattern.sub(lambda _: next(remaining, ""), new)
    dropped = "\n".join(remaining)
    if dropped and anchor:
        return spliced.replace(anchor, dropped + anchor, 1) if anchor in spliced else old
    return f"{spliced.rstrip()}\n\n{dropped}\n" if dropped else spliced
