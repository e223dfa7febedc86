"""The rules as a profile for macOS's sandbox-exec, in which the last rule that matches decides."""

from treadle.process.sandbox.rules import Access, Rules, outermost_first

_START = '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))'
# Only contents are hidden, since a path cannot be resolved without its parents' metadata.
_STATEMENTS: dict[Access, str] = {
    "write": "(allow file-read-data {0}) (allow file-write* {0})",
    "read": "(allow file-read-data {0}) (deny file-write* {0})",
    "hidden": "(deny file-read-data {0}) (deny file-write* {0}) (deny network-outbound (remote unix-socket {0}))",
}


def wrapper(rules: Rules) -> list[str]:
    profile, paths = [_START], []
    for number, (path, access) in enumerate(outermost_first(rules)):
        profile.append(_STATEMENTS[access].format(f'(subpath (param "P{number}"))'))
        paths.append(f"-DP{number}={path}")  # as a parameter, no path needs quoting
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(profile), *paths, "--"]
