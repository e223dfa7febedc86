"""Programs that start another, such as `env`, `uv run` and `bash`, and how to find what they start."""

import posixpath
from collections.abc import Sequence
from typing import Literal, NamedTuple

# What the last of a command's programs is. `parsed`: a file whose syntax is only checked.
Kind = Literal["program", "script", "module", "shell_code", "other_code", "parsed", "nothing"]


class Launcher(NamedTuple):
    """Options are written in one string, with spaces between them."""

    valued: str = ""  # options whose value is the next word
    after: tuple[str, ...] = ("",)  # the subcommands that launch; "" if none is needed
    operands: int = 0  # words that come before the program, as the time does for `timeout`
    moving: str = ""  # options that start the program in another folder
    starts: Kind = "program"
    but: tuple[tuple[str, Kind], ...] = ()  # options that change what it starts


class Launch(NamedTuple):
    """How a command's words lead to the program that does the work."""

    places: list[int]  # of each launcher among the words, and last of that program
    kind: Kind
    is_elsewhere: bool  # it starts in another folder
    is_certain: bool  # False where an option that is not in the table may have taken the program for its value


_RUN = ("run",)
_SHELL = Launcher("-o +o -O +O --rcfile --init-file", starts="script", but=(("-c", "shell_code"), ("-n", "parsed")))
_SCRIPT = Launcher(starts="script")
_NODE = Launcher(
    "-r --require --import --loader --experimental-loader -C --conditions --env-file --test-reporter"
    " --test-reporter-destination --test-name-pattern --tsconfig --project",
    starts="script",
    but=(("-e", "other_code"), ("--eval", "other_code"), ("-p", "other_code"), ("-c", "parsed"), ("--check", "parsed")),
)
_COVERAGE = Launcher("-r --reporter -x --exclude -n --include --lines --branches --functions --statements --require")
_NPX = Launcher("-p --package", moving="--prefix --workspace --workspaces -w", but=(("-c", "shell_code"),))
_PACKAGES = "--dir --cwd --prefix --filter --workspace --workspaces --recursive -C -F -w -r"
LAUNCHERS = {
    **dict.fromkeys(("exec", "command", "time", "nohup", "setsid", "cross-env", "chronic"), Launcher()),
    "env": Launcher("-u --unset -C --chdir", moving="-C --chdir"),
    "nice": Launcher("-n --adjustment"),
    "ionice": Launcher("-c -n"),
    "stdbuf": Launcher("-i -o -e"),
    "timeout": Launcher("-s --signal -k --kill-after", operands=1),
    "flock": Launcher("-w --timeout -E", operands=1, but=(("-c", "shell_code"),)),
    "xvfb-run": Launcher("-s --server-args -n --server-num -e -f -p -w"),
    **dict.fromkeys(("sh", "bash", "zsh", "dash", "ksh"), _SHELL),
    **dict.fromkeys(("source", "."), _SCRIPT),
    "python": Launcher("-W -X", starts="script", but=(("-m", "module"), ("-c", "other_code"))),
    "coverage": Launcher(
        "--source --include --omit --rcfile --data-file --concurrency", _RUN, starts="script", but=(("-m", "module"),)
    ),
    "uv": Launcher(
        "--with --with-requirements --with-editable --extra --group --only-group -p --python --env-file --project"
        " --directory --package --from",
        ("run", "tool run"),
        moving="--directory --package",
        but=(("-m", "module"),),
    ),
    "pipx": Launcher("--spec --python", _RUN),
    "uvx": Launcher("--with --from -p --python"),
    **dict.fromkeys(("poetry", "pdm", "pipenv", "hatch"), Launcher("-C --directory", _RUN, moving="-C --directory")),
    **dict.fromkeys(("node", "tsx", "ts-node"), _NODE),
    **dict.fromkeys(("c8", "nyc"), _COVERAGE),
    **dict.fromkeys(("npx", "bunx"), _NPX),
    "npm": _NPX._replace(after=("exec",)),
    **dict.fromkeys(("pnpm", "yarn"), Launcher(after=("exec", "run", "dlx", ""), moving=_PACKAGES)),
    **dict.fromkeys(("deno", "bun"), Launcher(after=("run", ""), moving="--cwd", starts="script")),
    "bundle": Launcher(after=("exec",)),
    "ruby": Launcher("-I -r -C", moving="-C", starts="script", but=(("-e", "other_code"), ("-c", "parsed"))),
    "perl": Launcher("-I", starts="script", but=(("-e", "other_code"), ("-c", "parsed"))),
    "php": Launcher("-d -c", starts="script", but=(("-r", "other_code"), ("-l", "parsed"))),
}


def launch_of(words: Sequence[str]) -> Launch:
    """Follow a command's words, without their quotes, through its launchers."""
    launch = Launch([], "program", False, True)
    at = 0
    while True:
        while at < len(words) and is_assignment(words[at]):
            at += 1
        if at >= len(words):
            return launch._replace(kind="nothing")
        launch.places.append(at)
        launcher = LAUNCHERS.get(name_of(words[at])) if launch.kind in ("program", "module") else None
        if not launcher or not (passed := _pass_over(launcher, words, at + 1, launch)):
            return launch
        at, launch = passed


def name_of(program: str) -> str:
    """A program's name without its folder, and Python's without its version."""
    name = posixpath.basename(program)
    return "python" if name.rstrip("0123456789.") == "python" else name


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def _pass_over(launcher: Launcher, words: Sequence[str], at: int, launch: Launch) -> tuple[int, Launch] | None:
    """Find the word after a launcher's own. None if it launches nothing here, as with `npm install`."""
    launch = launch._replace(kind=launcher.starts)
    subcommands, operands = launcher.after, launcher.operands
    may_be_a_value = False
    while at < len(words):
        word = words[at]
        if word.startswith(("-", "+")):
            options = _options_in(word, launcher)
            kind = next((kind for option, kind in launcher.but if option in options), launch.kind)
            moves = not set(options).isdisjoint(launcher.moving.split())
            launch = launch._replace(kind=kind, is_elsewhere=launch.is_elsewhere or moves)
            has_value = "=" not in word and options[-1] in launcher.valued.split()
            may_be_a_value = not (has_value or "=" in word or word == "--" or options[-1] in dict(launcher.but))
            at += 2 if has_value else 1
            continue
        if rests := tuple(rest for first, _, rest in (one.partition(" ") for one in subcommands) if first == word):
            subcommands = rests
        elif "" not in subcommands:
            return None
        elif operands:
            operands -= 1
        else:
            break
        may_be_a_value = False
        at += 1
    return at, launch._replace(is_certain=launch.is_certain and not may_be_a_value)


def _options_in(word: str, launcher: Launcher) -> list[str]:
    """Split `-euo` into its letters. One that takes a value has the rest of the word for it, as in `-Werror`."""
    if word.startswith("--") or len(word) < 2:
        return [word.partition("=")[0]]
    options = []
    for at, letter in enumerate(word[1:], 2):
        options.append(word[0] + letter)
        if options[-1] in launcher.valued.split() and word[at:]:
            return [*options, word[at:]]
    return options
