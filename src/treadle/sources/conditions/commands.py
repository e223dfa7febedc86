"""Telling a command from other code, and one kind of command from another."""

import re
from itertools import pairwise

from treadle.text import words_of

_RUNNERS = (
    "pytest|tox|nox|mypy|pyright|ruff|flake8|pylint|tsc|eslint|jest|vitest|mocha|rspec|rubocop|phpunit|phpstan|ctest"
    "|shellcheck|make|rake"
)
_PROGRAMS = re.compile(
    rf"{_RUNNERS}|npm|npx|pnpm|yarn|bunx?|deno|node|python[\d.]*|pip3?|uvx?|poetry|black|go|gofmt|cargo|ruby|bundle|rails"
    r"|php|composer|mvn|gradle|java|dotnet|swift|xcodebuild|flutter|dart|mix|just|cmake|bazel|docker(-compose)?|kubectl"
    r"|terraform|git|gh|[ef]?grep|rg|find|ls|cat|wc|diff|cmp|test|\[|sh|bash|cd|curl|jq|sed|awk|rm|sudo|pre-commit"
    r"|nix|mise|turbo|nx|biome|prettier|playwright|hatch|pdm|zig|sbt|cabal|ninja|helm|golangci-lint|Rscript|pwsh"
)
_PREFIX = re.compile(r"^(?:\$ |! |[A-Z_][A-Z\d_]*=\S* )*")
_SCRIPT = re.compile(r"\./[\w./-]+|(?:[\w.-]+/)*(?:bin/[\w-]+|[\w.-]+\.sh)")
_PROGRAM_FILE = re.compile(r"[\w./-]+\.(?:py|rb|pl|[cm]?js|ts)")
_SUBCOMMAND = re.compile(r"(?:test|check|verify|lint|build)(?::[\w:-]+)?")
# A file, a request, a call, a header, an assignment or a literal.
_DATA = re.compile(
    r"(?!\./|.*\.(?:sh|bash|bats|ps1)$)[\w./@*\[\]-]+(?:/|\.\w+)$|[A-Z]+ /|[\w.:]+\(|[\w-]+:(?:\s|:|$)|\w+=$"
    r"|[{\[][\"'{\w]|\{ *[\w\"]+ *[:,]|<\w|\\[rnt]|[^\x00-\x7f]",
    re.ASCII,
)
_NO_PROGRAM = re.compile(r"import|from|def|class|async|await|const|let|var|pub|fn|func|type|use|new|return|raise|not?")
_NO_RESULT = r" (?!pass|succeed|fail|exit|and |is |must |should |still )"
_VALUE = r"""(?:"[^"`]*"|'[^'`]*'|[\w@./*](?:[\w@./*:,=-]*[\w/*])?)"""
_OPTION = rf"--?\w[\w-]*(?:={_VALUE})?"
_TAKES_A_VALUE = "-[kmnpt]|--(?:prefix|filter|workspace|package|project|test|features|bin|config|cwd|max-warnings)"
_ARGUMENT = (
    rf" (?:(?:{_TAKES_A_VALUE}){_NO_RESULT}{_VALUE}|(?>{_OPTION})(?!{_NO_RESULT}[a-z\d\"'][\w-]*+(?![/件]|\.\w))"
    rf"|--(?= -| [\w*-]*[/.]\w)|(?!-)[\w*-]*[/.][\w./*-]*[\w/.](?:::\w+)*|\.(?!\S))"
)
# Those that nobody could take for words, and so are commands even without backticks.
# `cut` is an option before a word that may be its value or the rest of the sentence.
UNQUOTED = re.compile(
    r"(?<![\w./`-])(?:(?>(?:npm|pnpm|yarn|bun) (?:run [\w:-]*\w|(?:test|lint|build|typecheck)(?::[\w-]+)*)"
    r"|(?:(?:uv|poetry|pdm) run|(?:bundle|pnpm) exec|npx|bunx|uvx|python3? -m) [\w-]+(?: check| test)?|ruff check"
    r"|(?:cargo|go|dotnet|flutter|swift|mvn|make) (?:test|build|check|clippy|vet|lint|verify|ci)|pytest|rspec|mypy|tsc)"
    rf"(?![\w-])(?:(?:{_ARGUMENT})++|(?!{_NO_RESULT}[a-z]))(?P<cut> --?\w| -- [a-z])?"
    r"|(?P<search>git grep |(?:grep|rg) -\w))",
    re.ASCII,
)
_SEARCH = re.compile(r"(?:xargs (?:-\S+ )*)?(?:git (?:-\S+ )*)?(?:[ef]?grep|rg)\b")
_LISTING = re.compile(r"(?:find|ls|git ls-files|test|\[)\s")
_VERIFIER = re.compile(
    rf"(?<![a-z])(?:{_RUNNERS}|tests?|unittest|spec|\w*lint|\w*check|build|vet|clippy|verify|ci|cucumber|behave|e2e)\b"
)
_REPORT = re.compile(r"(?:git (?:status|diff)|gofmt)\b(?!.*(?:--exit-code|--quiet|--check|\||&&))")
_NO_CHECK = re.compile(
    r"\b(?:(?:npm|pnpm|yarn|bun|make)(?: run)? (?:dev|start|serve|preview|storybook|watch)(?![\w:-])|runserver|uvicorn"
    r"|compose up|git (?:push|commit|reset|clean)|gh \w+ (?:create|merge|close|delete)|(?:terraform|kubectl) "
    r"(?:apply|destroy|delete))|(?:^|[ :])(?:sudo|rm|publish|deploy|--watch)(?![\w./=-])"
    r"|<[^\W\d][\w -]*>|…|(?<!\S)\.\.\."
)


def is_command(code: str, *, has_result: bool) -> bool:
    """`has_result`: the words beside it say how it ends, which makes a command of what might only be a name."""
    program, _, arguments = _PREFIX.sub("", code).partition(" ")
    if _PROGRAMS.fullmatch(program):
        if arguments:
            return not arguments.startswith(("=", ">", "<"))
        return has_result and bool(re.fullmatch(_RUNNERS, program))
    if _SCRIPT.fullmatch(program):
        return bool(arguments) or (has_result and not re.search(r"/$|\.(?!sh$)\w+$", program))
    if _PROGRAM_FILE.fullmatch(program):
        return arguments.startswith("-")
    if not arguments or not re.fullmatch(r"[a-z][a-z\d_-]*", program) or _NO_PROGRAM.fullmatch(program):
        return False
    if re.search(r"(?:^| )--?[a-z]|\w (?:\||&&) [a-z]+ ", arguments) or _SUBCOMMAND.fullmatch(arguments):
        return True
    return has_result and bool(re.fullmatch(r"[\w ./:-]+", arguments, re.ASCII))


def is_data(code: str) -> bool:
    """Whether it is plainly no command, even where commands are expected."""
    return bool(_DATA.match(code))


def only_reports(command: str) -> bool:
    """It succeeds whatever it finds."""
    return bool(_REPORT.match(command))


def is_no_check(command: str) -> bool:
    """It never ends, changes the world, or has a blank to fill in."""
    return not is_search(command) and bool(_NO_CHECK.search(re.sub(r"'[^']*'|\"[^\"]*\"", "", command)))


def stages_of(command: str) -> list[list[str]]:
    """The words of each stage of a pipeline. A list of commands has none."""
    stages: list[list[str]] = [[]]
    for word in words_of(command):
        if word in (";", "&&", "||", "&"):
            return []
        if word == "|":
            stages.append([])
        else:
            stages[-1].append(word)
    return stages


def is_search(command: str) -> bool:
    """Whether finding nothing may be just what is wanted of it."""
    parts = re.split(r"\||&&", command)
    return any(_SEARCH.match(part.strip()) or _LISTING.match(part.strip()) for part in parts)


def is_grep(stage: list[str]) -> bool:
    return bool(_SEARCH.match(" ".join(stage)))


def has_option(stage: list[str], letter: str, name: str) -> bool:
    return any(word == f"--{name}" or re.fullmatch(rf"-[a-zA-Z]*{letter}[a-zA-Z]*", word) for word in stage)


def reads_only_stdin(stage: list[str]) -> bool:
    """A search that names no file finds nothing, whatever the work."""
    if stage[0] == "git" or not is_grep(stage) or (stage[0] != "rg" and has_option(stage, "[rR]", "recursive")):
        return False
    operands = [
        word
        for before, word in pairwise(stage)
        if not word.startswith("-") and before not in ("-g", "--glob", "-t", "--type", "-A", "-B", "-C", "-m")
    ]
    return len(operands) < 2


def is_verifier(command: str) -> bool:
    """Tests, linters and builds, of which people want just one thing."""
    return not is_search(command) and bool(_VERIFIER.search(command))
