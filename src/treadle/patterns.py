"""Gitignore-style patterns, as `scope`, `protect` and `allow` use them."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache

_WILDCARD = re.compile(r"\*+|\?|\[(.)[^\]]*\]")


@lru_cache(maxsize=1024)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    # People write ./src for /src, and app/[id]/page.tsx for that very file.
    lines = [re.sub(r"^(!?)\./", r"\1/", _composed("*" if p in (".", "./") else p)) for p in patterns]
    literal = [_as_literal(line) for line in lines if "[" in line]
    spec = GitIgnoreSpec.from_lines([*literal, *lines], backend="simple")
    return lambda path: spec.match_file(_composed(path))


@lru_cache(maxsize=1024)
def problem(patterns: tuple[str, ...]) -> str:
    """Why these patterns cannot mean what their author meant, or nothing."""
    for pattern in patterns:
        if ", " in pattern or "、" in pattern:
            return f"`{pattern}` is several patterns written as one"
        if re.search(r"\{[^}]*,[^}]*\}", pattern):
            return f"`{pattern}` uses braces, which gitignore patterns do not have"
        if re.search(r"\w\\\w|\\$|^!$", pattern):
            return f"`{pattern}` is no pattern; folders are separated by /"
        if "[" in pattern or "\\" in pattern:
            try:
                matcher((pattern,))
            except (re.error, ValueError) as error:
                return f"`{pattern}` is no pattern: {error}"
    return ""


def names(patterns: Iterable[str], path: str) -> bool:
    """Whether one of the patterns is this path, spelt out."""
    return _composed(path) in {_composed(pattern).removeprefix("./").lstrip("/") for pattern in patterns}


def under(paths: Iterable[str]) -> Callable[[str], bool]:
    """Matches these paths, and whatever is inside those that end with a slash."""
    files = frozenset(paths)
    folders = tuple(path for path in files if path.endswith("/"))
    return lambda path: path in files or path.startswith(folders)


def exactly(path: str) -> str:
    """The pattern that matches this path alone."""
    return "/" + re.sub(r"([\\*?\[\] ])", r"\\\1", path)


def overlap(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """Whether a path could plausibly lie in both scopes. Landing checks again, so a miss costs only a retry."""
    pairs = [(a, b) for a in first for b in second if not a.startswith("!") and not b.startswith("!")]
    samples = {sample for a, b in pairs for sample in (*_samples(a, b), *_samples(b, a))}
    return any(matcher(first)(sample) and matcher(second)(sample) for sample in samples)


def _samples(pattern: str, other: str) -> list[str]:
    path = _sample(pattern)
    name = _sample(other).rpartition("/")[2]
    if not _WILDCARD.search(other):
        return [path, f"{path}/x"]
    beside = f"{path.rpartition('/')[0]}/{name}".lstrip("/")
    filled = _sample(pattern.replace("**/", "").replace("*", name.partition(".")[0] or "x"))  # a*.py and *b.py
    return [path, f"{path}/x", beside, filled, *([] if "." in path.rpartition("/")[2] else [f"{path}/{name}"])]


def _sample(pattern: str) -> str:
    return _WILDCARD.sub(lambda found: found[1] or "x", pattern.replace("**/", "")).removeprefix("./").strip("/")


def _as_literal(line: str) -> str:
    return re.sub(r"(?<!\\)([\[\]])", r"\\\1", line)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
