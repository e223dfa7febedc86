"""Telling a command from other code, and one kind of command from another."""

import posixpath
import re
from itertools import dropwhile, pairwise, takewhile

from treadle import shell

_RUNNERS = {
    *("pytest", "tox", "nox", "mypy", "pyright", "ruff", "flake8", "pylint", "tsc", "eslint", "jest", "vitest"),
    *("mocha", "rspec", "rubocop", "phpunit", "phpstan", "ctest", "shellcheck", "make", "rake"),
}
_PROGRAMS = {
    *_RUNNERS,
    *("npm", "npx", "pnpm", "yarn", "bun", "bunx", "deno", "node", "python", "pip", "uv", "uvx", "poetry", "black"),
    *("go", "gofmt", "cargo", "ruby", "bundle", "rails", "php", "composer", "mvn", "gradle", "java", "dotnet"),
    *("swift", "xcodebuild", "flutter", "dart", "mix", "just", "cmake", "bazel", "docker", "docker-compose"),
    *("kubectl", "terraform", "git", "gh", "grep", "egrep", "fgrep", "rg", "find", "ls", "cat", "wc", "diff", "cmp"),
    *("test", "[", "sh", "bash", "cd", "curl", "jq", "sed", "awk", "rm", "sudo", "pre-commit", "nix", "mise"),
    *("turbo", "nx", "biome", "prettier", "playwright", "hatch", "pdm", "zig", "sbt", "cabal", "ninja", "helm"),
    *("golangci-lint", "Rscript", "pwsh"),
}
_KEYWORDS = {
    *("import", "from", "def", "class", "async", "await", "const", "let", "var", "pub", "fn", "func", "type", "use"),
    *("new", "return", "raise", "no", "not"),
}
_GREPS = ("grep", "egrep", "fgrep", "rg")
_TAKE_A_VALUE = ("-g", "--glob", "-t", "--type", "-A", "-B", "-C", "-m")
# A file, a request, a call, a header, an assignment or a literal.
_DATA = re.compile(
    r"(?!\./|.*\.(?:sh|bash|bats|ps1)$)[\w./@*\[\]-]+(?:/|\.\w+)$|[A-Z]+ /|[\w.:]+\(|[\w-]+:(?:\s|:|$)|\w+=$"
    r"|[{\[][\"'{\w]|\{ *[\w\"]+ *[:,]|<\w|\\[rnt]|[^\x00-\x7f]",
    re.ASCII,
)
# The test commands that are known by name, and so need no backticks.
_WELL_KNOWN = re.compile(
    r"(?<![\w./-])(?:(?:npm|pnpm|yarn|bun) (?:run [\w:-]*\w|(?:test|lint|build|typecheck)(?::[\w-]+)*)"
    r"|(?:(?:uv|poetry|pdm) run|(?:bundle|pnpm) exec|npx|bunx|uvx|python3? -m) [\w-]+(?: check| test)?|ruff check"
    r"|(?:cargo|go|dotnet|flutter|swift|mvn|make) (?:test|build|check|clippy|vet|lint|verify|ci)|pytest|rspec|mypy|tsc"
    r")(?![\w-]|\.\w)",
    re.ASCII,
)
_VERIFIER = re.compile(
    rf"(?<![a-z])(?:{'|'.join(sorted(_RUNNERS))}|tests?|unittest|spec|\w*lint|\w*check|build|vet|clippy|verify|ci"
    r"|cucumber|behave|e2e)\b"
)
_NO_CHECK = re.compile(
    r"\b(?:(?:npm|pnpm|yarn|bun|make)(?: run)? (?:dev|start|serve|preview|storybook|watch)(?![\w:-])|runserver|uvicorn"
    r"|compose up|git (?:push|commit|reset|clean)|gh \w+ (?:create|merge|close|delete)|(?:terraform|kubectl) "
    r"(?:apply|destroy|delete))|(?:^|[ :])(?:sudo|rm|publish|deploy|--watch)(?![\w./=-])"
    r"|<[^\W\d][\w -]*>|…|(?<!\S)\.\.\."
)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")


def is_command(code: str) -> bool:
    """Tell whether a piece of code may be a command. One that only may be is asked about, unless it is in a form."""
    words = list(dropwhile(_is_a_prefix, code.split()))
    if not words:
        return False
    program, *arguments = words
    if arguments and arguments[0].startswith(("=", ">", "<")):
        return False
    if program.rstrip("0123456789.") in _PROGRAMS or program in _RUNNERS:
        return bool(arguments) or program in _RUNNERS
    folder, name = posixpath.split(program)
    suffix = posixpath.splitext(name)[1]
    if name and (suffix == ".sh" or program.startswith("./") or posixpath.basename(folder) == "bin"):
        return bool(arguments) or suffix in ("", ".sh")
    if suffix in (".py", ".rb", ".pl", ".js", ".cjs", ".mjs", ".ts"):
        return bool(arguments) and arguments[0].startswith("-")
    if not (arguments and _is_made_of(program, "_-") and program.islower()) or program in _KEYWORDS:
        return False
    has_option = any(word in ("|", "&&") or (word[0] == "-" and word.lstrip("-")[:1].isalpha()) for word in arguments)
    return has_option or all(_is_made_of(word, "_./:-") for word in arguments)


def has_a_known_program(code: str) -> bool:
    """Tell whether the code begins with a well-known program, or with a path."""
    program = code.strip().partition(" ")[0]
    return program.rstrip("0123456789.") in _PROGRAMS or "/" in program


def is_data(code: str) -> bool:
    """Tell whether it is plainly no command, even where commands are expected."""
    return bool(_DATA.match(code))


def is_named_in(words: str) -> bool:
    """Tell whether words that are not in backticks hold a well-known test command, or a search."""
    return bool(_WELL_KNOWN.search(words)) or any(search in words for search in ("git grep ", "grep -", " rg -"))


def without_backticks(line: str) -> tuple[str, str]:
    """Split a line that begins with a well-known command into that, with its options and paths, and the rest."""
    if not (found := _WELL_KNOWN.match(line)):
        return "", line
    words = line[found.end() :].split(" ")
    arguments = [] if words[0] else list(takewhile(_is_an_argument, words[1:]))
    command = " ".join([found[0], *arguments])
    rest = line[len(command) :]
    if arguments and arguments[-1].startswith("-") and rest.strip(" .").isdecimal():  # it is the option's value
        return "", line
    return command, rest


def only_reports(command: str) -> bool:
    """Tell whether it succeeds whatever it finds."""
    judges = any(sign in command for sign in ("--exit-code", "--quiet", "--check", "|", "&&"))
    return command.startswith(("git status", "git diff", "gofmt")) and not judges


def is_no_check(command: str) -> bool:
    """Guess whether it never ends, changes the world, or has a blank to fill in."""
    return not is_search(command) and bool(_NO_CHECK.search(_QUOTED.sub("", command)))


def is_verifier(command: str) -> bool:
    """Guess whether it is a test, a linter or a build, of which people want just one thing."""
    return not is_search(command) and bool(_VERIFIER.search(command))


def pipeline_of(command: str) -> list[list[str]]:
    """Give the words of each stage, where the command is one pipeline of simple commands. Any other has none."""
    parsed = shell.parse(command)
    if not isinstance(parsed, shell.Block) or len(parsed.items) != 1:
        return []
    stages = parsed.items[0].stages if isinstance(parsed.items[0], shell.Pipe) else parsed.items
    simple = [stage for stage in stages if isinstance(stage, shell.Simple)]
    return [[word.text or "?" for word in stage.words] for stage in simple] if len(simple) == len(stages) else []


def is_search(command: str) -> bool:
    """Tell whether finding nothing may be just what is wanted of it."""
    stages = [part.split() for part in command.replace("&&", "|").split("|")]
    return any(is_grep(stage) or _lists_files(stage) for stage in stages if stage)


def may_be_meant_either_way(command: str) -> bool:
    """Tell whether people write this search both where it must find something and where it must not."""
    return is_search(command) and not command.startswith(("!", "test ", "[ "))


def is_grep(stage: list[str]) -> bool:
    """Tell whether the stage runs a grep, be it through xargs or git."""
    program = next((word for word in stage if word not in ("xargs", "git") and not word.startswith("-")), "")
    return program in _GREPS


def has_option(stage: list[str], letter: str, name: str) -> bool:
    """Tell whether the option is given by its name, or by its letter, alone or among others."""
    return any(word == f"--{name}" or (word[:1] == "-" and word[1:].isalpha() and letter in word) for word in stage)


def reads_only_stdin(stage: list[str]) -> bool:
    """Tell whether it is a search that names no file, and so finds nothing whatever the work."""
    is_recursive = has_option(stage, "r", "recursive") or has_option(stage, "R", "dereference-recursive")
    if stage[0] in ("git", "xargs") or not is_grep(stage) or (stage[0] != "rg" and is_recursive):
        return False
    operands = [word for before, word in pairwise(stage) if not word.startswith("-") and before not in _TAKE_A_VALUE]
    return len(operands) < 2


def _lists_files(stage: list[str]) -> bool:
    return stage[:2] == ["git", "ls-files"] or (stage[0] in ("find", "ls", "test", "[") and len(stage) > 1)


def _is_a_prefix(word: str) -> bool:
    name, is_assigned, _ = word.partition("=")
    return word in ("$", "!") or bool(is_assigned and name.isupper() and name.isidentifier())


def _is_an_argument(word: str) -> bool:
    """Tell whether no sentence could have this word: it is an option or a path."""
    if not _is_made_of(word, "_./*:=@-"):
        return False
    if word == "." or word.endswith("/..."):
        return True
    return not word.endswith((".", ":")) and word != "-" and (word[0] == "-" or "/" in word or "." in word)


def _is_made_of(word: str, signs: str) -> bool:
    return bool(word) and word.isascii() and all(character.isalnum() or character in signs for character in word)
