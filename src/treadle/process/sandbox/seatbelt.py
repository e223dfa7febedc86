"""The rules as a profile for macOS's sandbox-exec, in which the last rule that matches decides."""

from treadle.process.sandbox.rules import Access, Rules, access_to, outermost_first

_START = (
    '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))'
    " (deny signal) (allow signal (target same-sandbox))"
    " (deny lsopen) (deny appleevent-send) (deny job-creation)"  # each has a program outside do the work
)
_NO_KEYCHAIN = '(deny mach-lookup (global-name "com.apple.secd") (global-name "com.apple.security.keychaind"))'
_SOCKETS = "network-outbound (remote unix-socket {0})"
_STATEMENTS: dict[Access, str] = {
    "write": f"(allow file-read* file-write* {{0}}) (allow {_SOCKETS})",
    "read": f"(allow file-read* {{0}}) (deny file-write* {{0}}) (allow {_SOCKETS})",
    "hidden": f"(deny file-read* file-write* {{0}} (with errno ENOENT)) (deny {_SOCKETS})",
}


def wrapper(rules: Rules) -> list[str]:
    ordered = outermost_first(rules)
    statements = [(_STATEMENTS[access], "subpath", path) for path, access in ordered]
    # No path resolves without the folders above it, and Bun and esbuild list those too.
    above = {folder for path, access in ordered if access != "hidden" for folder in path.parents}
    statements += (("(allow file-read* {0})", "literal", p) for p in sorted(above) if access_to(p, rules) == "hidden")
    has_keychain = any(path.name == "Keychains" and access != "hidden" for path, access in ordered)
    profile, paths = [_START if has_keychain else f"{_START} {_NO_KEYCHAIN}"], []
    for number, (statement, kind, path) in enumerate(statements):
        profile.append(statement.format(f'({kind} (param "P{number}"))'))
        paths.append(f"-DP{number}={path}")  # as a parameter, no path needs quoting
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(profile), *paths, "--"]
