"""Files that are only partly about tests, such as manifests: putting one version's part into another version."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Collection, Iterable
from fnmatch import fnmatchcase
from typing import Any

from treadle.gates import doctests
from treadle.suites.layouts import JSON_SECTIONS, TEXT_SECTIONS, TOML_SECTIONS

_RUST_MODULE = re.compile(rb"^(?:pub(?:\(\w+\))? )?mod (\w+);", re.MULTILINE)


def has_sections(path: str) -> bool:
    name = posixpath.basename(path)
    return name in TOML_SECTIONS or name in JSON_SECTIONS or name.endswith(doctests.SUFFIXES) or bool(_in_text(name))


def with_sections_of(path: str, donor: bytes, host: bytes) -> bytes:
    """`host` itself where those sections are the same in both, and `donor` where a manifest cannot be read."""
    name = posixpath.basename(path)
    given, own = (content.decode("utf-8-sig", errors="surrogateescape") for content in (donor, host))
    try:
        if name in TOML_SECTIONS:
            import tomli_w

            spliced = _keys(given, own, TOML_SECTIONS[name], tomllib.loads, tomli_w.dumps)
        elif name in JSON_SECTIONS:
            spliced = _keys(given or "{}", own, JSON_SECTIONS[name], json.loads, lambda d: json.dumps(d, indent=2))
        else:
            section = _in_text(name)
            spliced = _text(given, own, *section) if section else own
    except (ValueError, AttributeError, TypeError, RecursionError):
        return donor
    if name.endswith(doctests.SUFFIXES):
        spliced = doctests.with_examples_of(name, given, spliced)
    return host if spliced == own else spliced.encode(errors="surrogateescape")


def with_modules_of(path: str, donor: bytes, host: bytes, new_files: Collection[str]) -> bytes:
    """Rust finds the tests of a new file only through the line that declares it."""
    folder, declared = posixpath.dirname(path), _RUST_MODULE.findall(host)
    for name in _RUST_MODULE.findall(donor):
        places = (posixpath.join(parent, name.decode()) for parent in (folder, path.removesuffix(".rs")))
        if name not in declared and any(p + end in new_files for p in places for end in (".rs", "/mod.rs")):
            host += b"\n#[cfg(any(test, doctest))]\nmod %s;\n" % name
    return host


def _in_text(name: str) -> tuple[str, str] | None:
    return next((section for glob, section in TEXT_SECTIONS.items() if fnmatchcase(name, glob)), None)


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
