"""Restricts itself with Linux's Landlock, and becomes the command: `landlock.py [ACCESS PATH]... -- COMMAND...`.

Landlock can only grant, and a grant covers all that is beneath it. So a folder with a stricter rule inside it is
granted entry by entry. This runs as a script before every command, and imports nothing from Treadle.

With `scope` for its rules it only closes abstract sockets, where the kernel can, and leaves files to bubblewrap.
"""

import ctypes
import os
import signal
import stat
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_PR_SET_NO_NEW_PRIVS = 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_TRUNCATE, _DEVICE_CONTROL, _CONNECT = 1 << 14, 1 << 15, 1 << 16
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONNECT
_ALL = (1 << 17) - 1 & ~_DEVICE_CONTROL
_RIGHTS = {"hidden": 0, "read": _EXECUTE | _READ_FILE | _CONNECT, "write": _ALL}
_SCOPES = 1 | 2  # abstract sockets and signals
_SINCE_VERSION = {_TRUNCATE: 3, _CONNECT: 9}
SCOPES_SINCE, SOCKETS_SINCE = 6, _SINCE_VERSION[_CONNECT]
_libc = ctypes.CDLL(None, use_errno=True)


def _call(number: int, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in (number, *arguments))
    answer: int = _libc.syscall(*words)
    if answer < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return answer


def version() -> int:
    try:
        return _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


class _Ruleset:
    def __init__(self, rules: dict[str, int]) -> None:
        known = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
        if known < 2:
            raise OSError("this kernel's version of it would let no file move between folders")
        self._rules = rules
        self._beneath: dict[str, int] = {}  # the rights that all the rules inside a folder have in common
        for path, rights in rules.items():
            while path != (path := os.path.dirname(path)):
                self._beneath[path] = self._beneath.get(path, _ALL) & rights
        # Listing is left alone: tools read the folders above their own, and that right would reach all beneath.
        unknown = sum(right for right, since in _SINCE_VERSION.items() if known < since)
        self._handled = _ALL & ~_READ_DIR & ~unknown if rules else 0
        attributes = struct.pack("QQQ", self._handled, 0, _SCOPES if known >= SCOPES_SINCE else 0)
        self._descriptor = _call(_CREATE_RULESET, attributes, len(attributes), 0)

    def enforce(self) -> None:
        for path, rights in self._rules.items():
            # A socket's rule has all but one right, and only takes that one from the folder around it.
            if rights != _ALL & ~_CONNECT:
                self._grant(path, rights & self._handled)
        _libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _call(_RESTRICT_SELF, self._descriptor, 0)

    def _grant(self, path: str, rights: int) -> None:
        shared = rights & self._beneath.get(path, _ALL)
        try:
            self._add(path, shared)
            entries = list(os.scandir(path)) if shared != rights else []
        except (FileNotFoundError, PermissionError):
            return
        for entry in entries:
            if entry.path not in self._rules and not entry.is_symlink():
                self._grant(entry.path, rights)

    def _add(self, path: str, rights: int) -> None:
        target = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        rights &= self._handled & (_ALL if stat.S_ISDIR(os.fstat(target).st_mode) else _OF_FILES)
        if rights:
            _call(_ADD_RULE, self._descriptor, _PATH_BENEATH, struct.pack("=Qi", rights, target), 0)
        os.close(target)


def _rules(words: list[str]) -> dict[str, int]:
    rules = {"/": _RIGHTS["read"], "/dev": _ALL, "/proc": _ALL}
    for access, path in zip(words[::2], words[1::2], strict=True):
        if os.path.lexists(path) and not stat.S_ISLNK(mode := os.lstat(path).st_mode):
            rules[path] = _ALL & ~_CONNECT if stat.S_ISSOCK(mode) and access == "hidden" else _RIGHTS[access]
    return rules


def _main(words: list[str]) -> None:
    end = words.index("--")
    with open("/proc/self/environ", "rb") as given:  # Python may have added a locale to its own
        environment = dict(entry.split(b"=", 1) for entry in given.read().split(b"\0") if b"=" in entry)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # and it ignores these
        signal.signal(number, signal.SIG_DFL)
    if words[:end] != ["scope"]:
        _Ruleset(_rules(words[:end])).enforce()
    elif version() >= SCOPES_SINCE:
        _Ruleset({}).enforce()
    os.execvpe(words[end + 1], words[end + 1 :], environment)


if __name__ == "__main__":
    try:
        _main(sys.argv[1:])
    except OSError as error:
        print(error, file=sys.stderr)
        sys.exit(127)
