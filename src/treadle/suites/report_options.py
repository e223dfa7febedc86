"""Changing a test command so that it gives each test's result. It still works where TREADLE_JUNIT is not set."""

from treadle.shell.steps import line_of, steps_of
from treadle.suites.calls import SCRIPT_PATH, ScriptCall, runner_call, script_call, through_yarn

_REPORT = '"${TREADLE_JUNIT:-/dev/null}"'
_OPTIONS = {
    "pytest": '--junitxml="$TREADLE_JUNIT"',
    "unittest": "-v",
    "django": "-v 2",
    "bun": f"--reporter=junit --reporter-outfile={_REPORT}",
    "vitest": f"--reporter=default --reporter=junit --outputFile.junit={_REPORT}",
    "jest": f"--json --outputFile={_REPORT}",
    "mocha": "--reporter tap",
    "go": "-v",
    "cargo": "--no-fail-fast",
    "rspec": f"--format progress --format json --out {_REPORT}",
    "rails": "-v",
    "rake": "TESTOPTS=-v",
    "mvn": "--fail-at-end",
    "gradle": "--continue",
}
# Neither can be told where to write, so its reports are gathered afterwards.
_LEAVES = {"mvn": "'*/surefire-reports/TEST-*.xml'", "gradle": "'*/test-results/*/TEST-*.xml'"}
# In a variable, since node takes no option after a file's name.
_NODE = (
    'NODE_OPTIONS="$NODE_OPTIONS --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit'
    ' --test-reporter-destination=\\"${TREADLE_JUNIT:-/dev/null}\\""'
)


def with_results(command: str) -> str:
    """Add the options that give each test's result to one call of a runner."""
    call = runner_call(steps_of(command)[0].words)
    if not call:
        return command
    if call.runner == "go":  # its options go before the packages
        return " ".join([*call.head, _OPTIONS["go"], *call.arguments])
    command = f"{command} {_OPTIONS[call.runner]}"
    if files := _LEAVES.get(call.runner):
        find = f"find . -path {files}"
        return f"{find} -delete; {command}; code=$?; {find} -exec cat {{}} + >{_REPORT}; test $code = 0"
    return command


def script_with_results(manager: str, scripts: dict[str, str], name: str = "test", *, berry: bool = False) -> str:
    """Call a test script of package.json so that it gives results. Without CI, jest and vitest may wait for changes.

    `berry`: the manager is Yarn 2 or later.
    """
    call = ScriptCall([], manager, name, [])
    lines = _lines_reached(scripts, (name,))
    runners = _runners(lines, scripts)
    if runners == ["node"] and "--test-reporter" not in " ".join(lines):
        return f"CI=1 {_NODE} {_typed(call)}"
    if len(runners) != 1 or runners[0] not in ("vitest", "jest", "mocha", "bun"):  # two would write over each other
        return f"CI=1 {_typed(call)}"
    line = _asked(call, scripts, _OPTIONS[runners[0]])
    if len(asked := steps_of(line)) == 1 and script_call(asked[0].words, scripts):
        return f"CI=1 {line}"
    if berry:
        return f"export CI=1 && {line_of([through_yarn(step) for step in asked])}"
    return f"export CI=1 {SCRIPT_PATH} && {line}"


def gives_results(command: str) -> bool:
    if any(sign in command for sign in ("TREADLE_JUNIT", _OPTIONS["mocha"], "GOFLAGS -v")):
        return True
    calls = filter(None, (runner_call(step.words) for step in steps_of(command)))
    return any(f" {_OPTIONS.get(c.runner)} " in f" {' '.join(c.arguments)} " for c in calls if c.runner not in _LEAVES)


def _lines_reached(scripts: dict[str, str], within: tuple[str, ...]) -> list[str]:
    """The last of these scripts, and all that it calls."""
    lines = [scripts[within[-1]]]
    for step in steps_of(lines[0]):
        if (script := script_call(step.words, scripts)) and script.name not in within:
            lines += _lines_reached(scripts, (*within, script.name))
    return lines


def _runners(lines: list[str], scripts: dict[str, str]) -> list[str]:
    steps = (step for line in lines for step in steps_of(line) if not script_call(step.words, scripts))
    return [call.runner for step in steps if (call := runner_call(step.words))]


def _asked(call: ScriptCall, scripts: dict[str, str], options: str) -> str:
    """Call a script so that its runner gets these options.

    Options given to a script reach only its last command. If that is not the runner, its steps are spelled out.
    """
    steps = steps_of(scripts[call.name])
    last = steps[-1].words
    if not script_call(last, scripts) and runner_call(last):
        return _typed(call._replace(arguments=[*call.arguments, options]))
    for step in steps:
        script = script_call(step.words, scripts)
        if script and _runners(_lines_reached(scripts, (call.name, script.name)), scripts):
            step.words[:] = [_asked(script, scripts, options)]
        elif not script and runner_call(step.words):
            step.words.append(options)
    before, after = (
        [_typed(ScriptCall([], call.manager, name, []))] if name in scripts else []
        for name in (f"pre{call.name}", f"post{call.name}")
    )
    exported = [f"export {' '.join(call.variables)}"] if call.variables else []
    return " && ".join([*exported, *before, " ".join([line_of(steps), *call.arguments]), *after])


def _typed(call: ScriptCall) -> str:
    words = [*call.variables, call.manager, "run", call.name]
    if call.name == "test" and call.manager in ("npm", "yarn"):
        words.remove("run")
    if call.arguments and call.manager == "npm":
        words.append("--")
    return " ".join([*words, *call.arguments])
