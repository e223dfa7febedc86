"""Restricts itself with Linux's Landlock, and becomes the command: `landlock.py [ACCESS PATH]... -- COMMAND...`.

Landlock can only grant, and a grant covers all that is beneath it. So a folder with a stricter rule inside it is
granted entry by entry. This runs as a script before every command, and imports nothing from Treadle.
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
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_ALL = (1 << 15) - 1
_RIGHTS = {"hidden": 0, "read": _EXECUTE | _READ_FILE, "write": _ALL}
_SCOPE_SIGNAL = 2
_libc = ctypes.CDLL(None, use_errno=True)


def _call(number: int, *arguments: int | bytes | None) -> int:
    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in (number, *arguments))
    answer: int = _libc.syscall(*words)
    if answer < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return answer


class _Ruleset:
    def __init__(self, rules: dict[str, int]) -> None:
        version = _call(_CREATE_RULESET, None, 0, _ASK_VERSION)
        if version < 2:
            raise OSError("this kernel's version of it would let no file move between folders")
        self._rules = rules
        # Listing is left alone: tools read the folders above their own, and that right would reach all beneath.
        self._handled = _ALL & ~_READ_DIR & ~(_TRUNCATE if version < 3 else 0)
        attributes = struct.pack("QQQ", self._handled, 0, _SCOPE_SIGNAL if version >= 6 else 0)
        self._descriptor = _call(_CREATE_RULESET, attributes, len(attributes), 0)

    def enforce(self) -> None:
        for path, rights in self._rules.items():
            self._grant(path, rights)
        _libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        _call(_RESTRICT_SELF, self._descriptor, 0)

    def _grant(self, path: str, rights: int) -> None:
        shared, inside = rights, os.path.join(path, "")
        for other, allowed in self._rules.items():
            if other.startswith(inside):
                shared &= allowed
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


def _main(words: list[str]) -> None:
    end = words.index("--")
    rules = {"/": _RIGHTS["read"], "/dev": _ALL, "/proc": _ALL}
    for access, path in zip(words[:end:2], words[1:end:2], strict=True):
        # A rule cannot keep anyone from a socket, and would close the folder around it.
        if os.path.isdir(path) or os.path.isfile(path):
            rules[path] = _RIGHTS[access]
    with open("/proc/self/environ", "rb") as given:  # Python may have added a locale to its own
        environment = dict(entry.split(b"=", 1) for entry in given.read().split(b"\0") if b"=" in entry)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # and it ignores these
        signal.signal(number, signal.SIG_DFL)
    _Ruleset(rules).enforce()
    os.execvpe(words[end + 1], words[end + 1 :], environment)


if __name__ == "__main__":
    try:
        _main(sys.argv[1:])
    except OSError as error:
        print(error, file=sys.stderr)
        sys.exit(127)
