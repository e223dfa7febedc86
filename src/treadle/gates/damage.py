"""Files that nobody means to commit: leftovers, links that lead out, and text that an edit has damaged."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from treadle import patterns
from treadle.git.objects import Change, Item, Objects
from treadle.process.secrets import is_placeholder, secrets_in
from treadle.suites import layouts
from treadle.text import one_line
from treadle.workspace.copies import env_variables
from treadle.workspace.secrets import LARGEST_FILE

_LINK = "120000"
_LEFTOVERS = ("nohup.out", ".*.sw[op]", "*.rej")
_BACKUP_ENDINGS = (".orig", ".bak", "~")
_PRIVATE_ENV = (".env", ".env.local", ".env.*.local")
_OTHER_ENV = (".env.*", ".env-*", "*.env")
_SHARED_ENV = ("*example*", "*sample*", "*template*", "*dist*", "*test*", "*ci", "*ci[.-]*")
_CONFLICT = re.compile(rb"(?m)^(?:<{7}|>{7}) .*")
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}".encode()
_GARBLED = re.compile(rb"(?m)^.*?(?:(?<!['\"`])\xef\xbf\xbd|\xef\xbf\xbd(?!['\"`])).*")  # alone in quotes, it is meant
_THINGS = r"(?:code|file|class|module|functions?|methods?|implementation|contents?|logic|imports|tests|lines|rules)"
_STAYS = r"(?:unchanged|the same|as before|as is|omitted|goes? here|left out)"
_ELIDED = re.compile(
    r"(?im)^[ \t]*(?:#|//|/\*|\{/\*|<!--|--|;|\.\.\.|…|\[|\()(?=.{0,120}$)(?:"
    rf".*\b(?:rest|remainder|remaining|existing|other|previous|original|everything else)\b.*\b{_STAYS}"
    rf"|(?=.*(?:\.\.\.|…))\W*(?:the |keep |all )?(?:rest of|remaining|existing|previous|other|more) [\w ]*{_THINGS}"
    rf"|\W*(?:the )?rest of (?:the )?{_THINGS}\W*$|\W*(?:{_THINGS} )?(?:unchanged|same as before)\W*$"
    r"|.*omitted for brevity|.*(?:以下|残り|既存|その他|他の).*(?:省略|同じ|同様|変更なし|そのまま)\W*$"
    r"|\W*(?:中略|省略|以下略)\W*$).*"
)
_FEWEST_LOST_LINES = 3
_NO_CODE = ("", "pass", "...")
_COMMENT_STARTS = ("#", "//", "/*", "*", "<!--", "--", ";")


class Damage:
    def __init__(self, objects: Objects, base: str, changes: Sequence[Change], places: Sequence[Path]) -> None:
        """Get ready to look at these changes.

        `places` are checkouts and workspaces on this machine, which no clone will have.
        """
        self._objects = objects
        self._base = base
        self._changes = changes
        self._places = re.compile(b"(?:%s)/[\\w./@+-]+" % b"|".join(re.escape(os.fsencode(place)) for place in places))

    def of(self, change: Change) -> str:
        """What is wrong with this file, or nothing."""
        if not change.new or change.new in self._old_items:
            return ""
        if change.new.mode == _LINK:
            return self._of_link(change.path, os.fsdecode(self._objects.read(change.new)))
        return next(self._of_file(change), "") if change.new.is_file else ""

    def _of_link(self, path: str, target: str) -> str:
        reached = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        return f"is a link out of the repository, to {target}" if reached.split("/")[0] in ("", "..") else ""

    def _of_file(self, change: Change) -> Iterator[str]:
        path = change.path
        if is_oversized(self._objects, change):
            yield f"is larger than {LARGEST_FILE // 2**20} MB, which forges refuse"
        if not change.old and self._is_leftover(path):
            yield "is a leftover of a tool"
        new = self._text(change.new)
        if not change.old and _is_private_env(path, new):
            yield "holds one machine's settings and secrets. Ignore it, and commit a `.env.example` without them"
        old = self._text(change.old)
        if (b"<<<<<<<" in new or b">>>>>>>" in new) and self._added(_CONFLICT, old, new):
            yield "has conflict markers"
        if _REPLACEMENT in new and not _tests_decoding(path, old, new) and (lines := self._added(_GARBLED, old, new)):
            yield f"has U+FFFD where a character was lost: {one_line(lines[0].decode(errors='replace'), 80)}"
        if placeholder := placeholder_in(old, new):
            yield f"has lost code to a placeholder. Put the code back in the place of: {one_line(placeholder, 80)}"
        if not path.endswith(".md") and self._places.search(new):
            for place in filter(os.path.exists, self._added(self._places, old, new)):
                yield f"names {os.fsdecode(place)}, which no clone will have. Use a relative path"

    def _is_leftover(self, path: str) -> bool:
        name = posixpath.basename(path)
        if name == "Cargo.toml.orig":  # cargo puts one in each vendored crate
            return False
        originals = (path.removesuffix(ending) for ending in _BACKUP_ENDINGS if path.endswith(ending))
        return _is_like(name, _LEFTOVERS) or any(map(self._has, originals))

    def _added(self, pattern: re.Pattern[bytes], old: bytes, new: bytes) -> list[bytes]:
        """The matches that are new, if there are more than before. Text that was only moved is not."""
        found = pattern.findall(new)
        if len(found) <= len(pattern.findall(old)):
            return []
        known = {match.strip() for item in self._old_items for match in pattern.findall(self._text(item))}
        return [match for match in found if match.strip() not in known]

    @cached_property
    def _old_items(self) -> set[Item]:
        return {change.old for change in self._changes if change.old}

    def _has(self, path: str) -> bool:
        return bool(self._objects.item(self._base, path)) or any(change.path == path for change in self._changes)

    def _text(self, item: Item | None) -> bytes:
        content = content_of(self._objects, item)
        return b"" if b"\0" in content[:8000] else content


def placeholder_in(old: bytes, new: bytes) -> str:
    """Find a comment such as "rest unchanged" that is all that stands where several lines were."""
    if old.count(b"\n") - new.count(b"\n") < _FEWEST_LOST_LINES:
        return ""
    was, now = (text.decode(errors="replace").splitlines() for text in (old, new))
    suspects = {line for line in set(now) - set(was) if _ELIDED.match(line)}
    for _, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes() if suspects else ():
        gained = [line for line in now[new_start:new_end] if line.strip() not in _NO_CODE]
        only_comments = all(line in suspects or line.lstrip().startswith(_COMMENT_STARTS) for line in gained)
        if end - start >= _FEWEST_LOST_LINES and only_comments and not suspects.isdisjoint(gained):
            return next(line for line in gained if line in suspects)
    return ""


def content_of(objects: Objects, item: Item | None) -> bytes:
    return objects.content(item) if objects.size(item) <= LARGEST_FILE else b""


def is_oversized(objects: Objects, change: Change) -> bool:
    return objects.size(change.new) > LARGEST_FILE >= objects.size(change.old)


def _tests_decoding(path: str, old: bytes, new: bytes) -> bool:
    """Whether this is a test that holds U+FFFD on purpose. It must have lost no other character beyond ASCII."""
    was, now = (len(text.replace(_REPLACEMENT, b"").translate(None, bytes(range(128)))) for text in (old, new))
    return patterns.matcher(layouts.TESTS)(path) and now >= was


def _is_private_env(path: str, content: bytes) -> bool:
    name = posixpath.basename(path)
    if _is_like(name, _PRIVATE_ENV):
        return True
    return _is_like(name.lower(), _OTHER_ENV) and not _is_like(name.lower(), _SHARED_ENV) and _has_secrets(content)


def _is_like(name: str, globs: Sequence[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def _has_secrets(content: bytes) -> bool:
    variables = env_variables(content.decode(errors="replace"))
    return any(not is_placeholder(name, secret) for name, value in variables for secret in secrets_in(name, value))
