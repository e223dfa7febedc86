"""Which test runner, or which script of package.json, a command calls."""

import json
import re
from typing import NamedTuple

from treadle.shell.steps import unquoted

SCRIPT_PATH = 'PATH="$PWD/node_modules/.bin:$PATH"'
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LAUNCHER = re.compile(
    r"(uv|poetry|pdm|hatch|pipenv|coverage) run|(bundle|npm|pnpm|yarn) exec|(pnpm|yarn)$"
    r"|(python[\d.]*|node|npx|bunx|env|cross-env|timeout|xvfb-run|c8|nyc)( |$)"
)
# Each of these makes the runner start in another folder.
_ELSEWHERE = re.compile(r"(--(directory|dir|cwd|prefix|filter|workspaces?|recursive|package)|-[CFw])(=|$)")
_NAMES_A_PACKAGE = ("--with", "--extra", "--group", "-p")
_BY_PROGRAM = {
    **{name: name for name in ("pytest", "unittest", "vitest", "jest", "mocha", "rspec", "mvn", "gradle")},
    "py.test": "pytest",
    "jest.js": "jest",
    "_mocha": "mocha",
    "mvnw": "mvn",
    "gradlew": "gradle",
}


class Call(NamedTuple):
    runner: str
    head: list[str]  # variables, launchers and the runner's own name
    arguments: list[str]


class ScriptCall(NamedTuple):
    variables: list[str]
    manager: str
    name: str
    arguments: list[str]


def runner_call(words: list[str]) -> Call | None:
    start = _past_variables(words)
    plain = [unquoted(word) for word in words]
    names = [word.rpartition("/")[2] for word in plain]
    for at in range(start, len(words)):
        name, end = names[at], at + 1
        if at > start and plain[at - 1] in _NAMES_A_PACKAGE:
            continue
        if name in ("go", "cargo", "rails", "rake") and plain[end : end + 1] == ["test"]:
            runner, end = name, end + 1
        elif name in ("node", "tsx") and "--test" in plain[end:]:
            runner = "node"
        elif name in _BY_PROGRAM:
            runner = _BY_PROGRAM[name]
        else:
            continue
        launched = at == start or _LAUNCHER.match(" ".join(names[start:at]))
        if launched and not any(map(_ELSEWHERE.match, plain[start:at])):
            return Call(runner, words[:end], words[end:])
    return None


def script_call(words: list[str], scripts: dict[str, str]) -> ScriptCall | None:
    start = _past_variables(words)
    manager, *rest = [word for word in words[start:] if word not in ("-s", "--silent")] or [""]
    if manager not in ("npm", "pnpm", "yarn", "bun") or not rest:
        return None
    if rest[0] in ("run", "run-script"):
        rest = rest[1:]
    elif manager == "bun":  # `bun test` is bun's own runner
        return None
    if not rest or unquoted(rest[0]) not in scripts:
        return None
    arguments = rest[1:]
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    elif arguments and manager == "npm":  # they are npm's own
        return None
    return ScriptCall(words[:start], manager, unquoted(rest[0]), arguments)


def scripts_in(manifest: bytes) -> dict[str, str]:
    try:
        return {name: script for name, script in json.loads(manifest)["scripts"].items() if isinstance(script, str)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _past_variables(words: list[str]) -> int:
    return next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), len(words))
