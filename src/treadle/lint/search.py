"""A `grep`, `git grep` or `rg` command. Only options that are listed here are understood, and none runs a program."""

import posixpath
import re
import shlex
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from getopt import GetoptError, gnu_getopt
from typing import Literal

from treadle.shell import Word

Tool = Literal["grep", "git grep", "rg"]

_SHORT = {"grep": "iwxFEGPIarRqlnHhcosvm:e:", "git grep": "iwFEGPIarqlnHhcom:e:", "rg": "iwxFPaSsuUqlnNHcom:e:g:t:T:"}
_SAME = {
    "ignore-case": "i",
    "word-regexp": "w",
    "line-regexp": "x",
    "fixed-strings": "F",
    "extended-regexp": "E",
    "perl-regexp": "P",
    "recursive": "r",
    "quiet": "q",
    "silent": "q",
    "files-with-matches": "l",
    "name-only": "l",
    "line-number": "n",
    "count": "c",
    "only-matching": "o",
    "invert-match": "v",
    "smart-case": "S",
    "pcre2": "P",
    "regexp=": "e",
    "glob=": "g",
    "type=": "t",
    "type-not=": "T",
    "max-count=": "m",
}
_LONG = {
    "grep": ("include=", "exclude=", "exclude-dir=", "binary-files="),
    "git grep": ("cached", "untracked"),  # on a clean checkout these change nothing
    "rg": ("hidden", "no-ignore", "no-messages", "no-heading"),
}
_VALUED = ("-e", "-g", "-t", "-T", "--include", "--exclude", "--exclude-dir", "--binary-files")
_SHOWING = ("-q", "-l", "-n", "-N", "-H", "-h", "-c", "-o", "-m", "--cached", "--untracked")
_CLASSES = {"space": r"\s", "blank": r" \t", "digit": "0-9", "alpha": "A-Za-z", "alnum": "A-Za-z0-9", "upper": "A-Z"}
_EXCLUDING = re.compile(r":(?:[!^]|\(exclude\))")


@dataclass(frozen=True)
class Search:
    tool: Tool
    patterns: tuple[str, ...]
    options: tuple[tuple[str, str], ...]  # those that decide what matches
    paths: tuple[str, ...]
    globs: frozenset[str]  # the paths that the shell expands
    folder: str  # where it runs, from the repository's root
    filters: tuple["Search", ...] = ()  # the greps that its output is piped through
    layout: tuple[str, ...] = ()  # the options that shape what the filters see
    showing: frozenset[str] = field(default=frozenset(), compare=False)
    dashes: bool = field(default=False, compare=False)  # it has a `--`
    ends: tuple[int, int] = field(default=(0, 0), compare=False)  # of its name and its last word, in the check's bytes

    def has(self, *options: str) -> bool:
        return any(name in options for name, _ in self.options)

    @property
    def label(self) -> str:
        return " or ".join(f"`{pattern}`" for pattern in self.patterns)

    @property
    def reads_files(self) -> bool:
        return not self.has("-v") and bool(self.paths or self.tool != "grep" or self.has("-r", "-R"))

    @property
    def ignores_case(self) -> bool:
        return self.has("-i") or (self.has("-S") and all(pattern == pattern.lower() for pattern in self.patterns))

    @property
    def roots(self) -> list[str]:
        """Give the files, folders and globs that it looks in, from the repository's root."""
        paths = [path for path in self.paths if not _EXCLUDING.match(path)] or ["."]
        return [posixpath.normpath(posixpath.join(self.folder, path)) for path in paths]

    def arguments(self) -> list[str]:
        """Give the search's arguments.

        Each value, even an empty one, follows its option, so that none can be read as an option.
        """
        options = (*self.options, *(("-e", pattern) for pattern in self.patterns))
        return [word for name, value in options for word in ((name, value) if name in _VALUED else (name,))]

    def covers(self, path: str) -> bool | None:
        """Tell whether it would read this file, which need not exist. None if that is not known."""
        if not any(self._under(path, root) for root in self.roots):
            return False
        *folders, name = path.split("/")
        excluded = [posixpath.join(self.folder, _EXCLUDING.sub("", p)) for p in self.paths if _EXCLUDING.match(p)]
        wanted = [value for option, value in self.options if option == "--include"]
        if (
            any(self._under(path, posixpath.normpath(root)) for root in excluded)
            or (wanted and not any(fnmatchcase(name, glob) for glob in wanted))
            or any(option == "--exclude" and fnmatchcase(name, glob) for option, glob in self.options)
            or any(o == "--exclude-dir" and fnmatchcase(f, g.strip("/")) for o, g in self.options for f in folders)
        ):
            return False
        hidden = self.tool == "rg" and "/." in f"/{path}" and not self.has("--hidden")
        return None if path not in self.roots and (hidden or self.has("-g", "-t", "-T")) else True

    @property
    def is_narrowed(self) -> bool:
        narrowing = self.has("--include", "--exclude", "--exclude-dir", "-g", "-t", "-T")
        return narrowing or any(map(_EXCLUDING.match, self.paths))

    @cached_property
    def regex(self) -> re.Pattern[str] | None:
        """Give its patterns as Python reads them, to try on a task's own words. None if they cannot be translated."""
        either = "|".join(f"(?:{self._translated(pattern)})" for pattern in self.patterns)
        whole = either
        if self.has("-x"):
            whole = f"^(?:{either})$"
        elif self.has("-w"):
            whole = rf"(?<!\w)(?:{either})(?!\w)"
        try:
            with warnings.catch_warnings(action="error"):
                return re.compile(whole, re.ASCII | (re.IGNORECASE if self.ignores_case else 0))
        except (re.error, Warning, OverflowError):
            return None

    def leaving_out(self, check: str, paths: Sequence[str]) -> str:
        """Give the check that holds this search, changed so that it passes over these files and folders."""
        if self.tool == "git grep":
            words = [] if self.paths or self.dashes else ["--"]
            words += [f":!{posixpath.relpath(path, self.folder or '.')}" for path in paths]
        elif self.tool == "rg":
            words = [f"--glob=!{posixpath.basename(path.rstrip('/'))}" for path in paths]
        else:
            words = [f"--exclude{'-dir' * p.endswith('/')}={posixpath.basename(p.rstrip('/'))}" for p in paths]
        at, text = self.ends[self.tool == "git grep" or (self.tool == "rg" and not self.dashes)], check.encode()
        return f"{text[:at].decode()} {shlex.join(words)}{text[at:].decode()}"

    def _under(self, path: str, root: str) -> bool:
        if root == "." or path == root:
            return True
        if self.tool == "git grep" and not self.globs:  # in a pathspec, * crosses folders
            return path.startswith(f"{root}/") or fnmatchcase(path, root)
        parts, wanted = path.split("/"), root.split("/")
        deep = self.tool != "grep" or self.has("-r", "-R")
        fits = len(parts) == len(wanted) or (deep and len(parts) > len(wanted))
        return fits and all(a == b or (self.globs and fnmatchcase(a, b)) for a, b in zip(parts, wanted, strict=False))

    def _translated(self, pattern: str) -> str:
        if self.has("-F"):
            return re.escape(pattern)
        if self.tool != "rg" and not self.has("-E", "-P"):  # in basic syntax these are special only when escaped
            pattern = re.sub(r"\\([|(){}+?])|(\\.)|([|(){}+?])", lambda m: m[1] or m[2] or f"\\{m[3]}", pattern)
        pattern = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), pattern)
        return re.sub(r"\\[<>]", r"\\b", pattern)


def search_in(words: Sequence[Word], folder: str) -> Search | None:
    texts = [word.text for word in words if word.text is not None]
    if len(texts) < len(words):
        return None
    tool: Tool
    match texts:
        case ["git", "grep", *arguments] | ["git", "--no-pager", "grep", *arguments]:
            tool = "git grep"
        case ["grep" | "egrep" | "fgrep" as name, *rest]:
            tool, arguments = "grep", {"egrep": ["-E"], "fgrep": ["-F"]}.get(name, []) + rest
        case ["rg", *arguments]:
            tool = "rg"
        case _:
            return None
    same = {long: short for long, short in _SAME.items() if short in _SHORT[tool]}
    try:
        given, operands = gnu_getopt(arguments, _SHORT[tool], [*same, *_LONG[tool]])
    except GetoptError:
        return None
    short = {f"--{long.rstrip('=')}": f"-{letter}" for long, letter in same.items()}
    given = [(short.get(name, name), value) for name, value in given]
    patterns = [value for name, value in given if name == "-e"] or operands[:1]
    paths = operands if any(name == "-e" for name, _ in given) else operands[1:]
    if tool == "git grep" and "--" in arguments and len(paths) > len(arguments) - arguments.index("--") - 1:
        return None  # it searches a revision
    if not patterns or any(map(_is_foreign, paths)) or any("\0" in text or "\n" in text for text in texts):
        return None
    search = Search(
        tool,
        tuple(patterns),
        tuple(option for option in given if option[0] not in (*_SHOWING, "-e")),
        tuple(paths),
        frozenset(word.text for word in words if word.glob and word.text and word.text in paths),
        folder,
        showing=frozenset(name for name, _ in given if name in _SHOWING),
        dashes="--" in arguments,
        ends=(words[0].end, words[-1].end),
    )
    return None if any(root.split("/")[0] == ".." for root in search.roots) else search


def _is_foreign(path: str) -> bool:
    return path in ("", "-") or path.startswith("/") or (path.startswith(":") and not _EXCLUDING.match(path))
