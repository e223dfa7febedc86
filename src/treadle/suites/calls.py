"""Which test runner, or which script of package.json, a command calls."""

import json
from typing import NamedTuple

from treadle.shell.grammar import unquoted
from treadle.shell.launchers import is_assignment, launch_of, name_of
from treadle.shell.steps import ShellStep

SCRIPT_PATH = 'PATH="$PWD/node_modules/.bin:$PATH"'
_BY_PROGRAM = {
    **{name: name for name in ("pytest", "unittest", "vitest", "jest", "mocha", "rspec", "mvn", "gradle")},
    "py.test": "pytest",
    "jest.js": "jest",
    "_mocha": "mocha",
    "mvnw": "mvn",
    "gradlew": "gradle",
}
_BY_SUBCOMMAND = {  # which is `test`
    **{name: name for name in ("go", "cargo", "rails", "rake", "bun")},
    **dict.fromkeys(("manage.py", "django-admin", "django"), "django"),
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
    """Find the test runner that these words start. None for one that starts in another folder, or is not known."""
    plain = [unquoted(word) for word in words]
    launch = launch_of(plain)
    if launch.is_elsewhere or launch.kind in ("shell_code", "other_code", "parsed"):
        return None
    for at in launch.places:
        name, end = name_of(plain[at]), at + 1
        if name in _BY_SUBCOMMAND and plain[end : end + 1] == ["test"]:
            return Call(_BY_SUBCOMMAND[name], words[: end + 1], words[end + 1 :])
        if name in ("node", "tsx") and "--test" in plain[end:]:
            return Call("node", words[:end], words[end:])
        if name in _BY_PROGRAM:
            return Call(_BY_PROGRAM[name], words[:end], words[end:])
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


def through_yarn(step: ShellStep) -> ShellStep:
    """A script's step, as it is run by itself under Yarn 2 or later, which has no folder of programs."""
    start = _past_variables(step.words)
    if step.words[start : start + 1] in ([], ["yarn"], ["export"], ["cd"]):
        return step
    return step._replace(words=[*step.words[:start], "yarn", "exec", *step.words[start:]])


def is_berry(lock: bytes) -> bool:
    """Whether a yarn.lock is that of Yarn 2 or later."""
    return b"\n__metadata:" in lock[:1000]


def scripts_in(manifest: bytes) -> dict[str, str]:
    try:
        return {name: script for name, script in json.loads(manifest)["scripts"].items() if isinstance(script, str)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _past_variables(words: list[str]) -> int:
    return next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
