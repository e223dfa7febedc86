"""The commands. Only the one that is called has its module imported."""

import argparse
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from treadle.errors import TreadleError, nearest

_DAILY = "every day"
# For each heading: the command, its module and what it does.
COMMANDS = {
    _DAILY: (
        ("prove", "prove", "judge this checkout's changes: does a test fail without them? It needs no loop"),
        ("init", "init", "write a loop from what the repository has"),
        ("plan", "lint", "have an agent turn a goal or a document into tasks"),
        ("run", "run", "work until done or stopped; running it again resumes"),
        ("summary", "summary", "what has landed, how far it is proved, what waits, and what to type"),
        ("inbox", "status", "what waits for a person"),
        ("show", "show", "one task, with its attempts and evidence"),
        ("answer", "verbs", "reply to a waiting task, which goes on from its files"),
        ("approve", "verbs", "check held work on the current tip, and land it"),
        ("redo", "verbs", "send landed work back, to be reworked before it is merged"),
        ("merge", "merge", "take the loop's work into your branch, or some of it"),
        ("serve", "serve", "the dashboard"),
    ),
    "prepare": (
        ("demo", "init", "try Treadle on a sample repository"),
        ("add", "verbs", "queue a task in a loop, without editing its task file"),
        ("lint", "lint", "find contracts that cannot be met, with no model call"),
        ("draft", "lint", "have an agent propose a task's scope and checks"),
        ("doctor", "doctor", "test the agents, the sandbox, git and each loop's set-up"),
    ),
    "work in other ways": (
        ("do", "run", "do one task now, with no loop file; `add` queues one in a loop"),
        ("next", "next", "print the next task's prompt, for an agent that you run"),
        ("ingest", "next", "judge and commit what that agent did"),
        ("stop", "verbs", "end the current run; `pause` keeps a schedule from starting the next"),
    ),
    "look": (
        ("status", "status", "counts and cost of a loop in brief; `summary` says more"),
        ("tasks", "status", "list the tasks"),
        ("log", "status", "what has happened"),
        ("findings", "report", "what reading tasks have found"),
        ("report", "report", "coverage, findings and figures, as Markdown, JSON, SARIF or HTML"),
        ("verify", "merge", "rerun a done task's checks on its commit"),
    ),
    "decide": (
        ("open", "verbs", "make a branch of held or failed work, to finish it by hand"),
        ("dismiss", "report", "close a finding, with a reason"),
    ),
    "steer a task": (
        ("tell", "verbs", "say something for a task's next prompt, and change no state"),
        ("retry", "verbs", "start a task again from clean files, with its attempts reset"),
    ),
    "drop a task": (
        ("skip", "verbs", "leave any task undone; those after it go on"),
        ("reject", "verbs", "turn down held work; tasks after it wait for you"),
        ("undo", "merge", "revert landed work; tasks after it wait for you"),
    ),
    "what the loop remembers": (
        ("policy", "policy", "the standing rules: show, propose, accept or add"),
        ("notes", "policy", "what agents have noted for later tasks"),
        ("decisions", "policy", "what people have decided, as a Markdown table"),
    ),
    "unattended": (
        ("projects", "projects", "list, add or remove the repositories that `--all` covers"),
        ("tick", "tick", "run the loops that are due, once; for cron"),
        ("watch", "tick", "keep running the loops that are due; for a service"),
        ("health", "tick", "exit 1 if a loop is overdue, dead or failing"),
        ("pause", "tick", "let no schedule start a loop"),
        ("resume", "tick", "end a pause"),
        ("clean", "clean", "remove workspaces, logs and refs that nothing needs"),
        ("worker", "worker", "take attempts from a Temporal server"),
    ),
    "help": (
        ("completion", "completion", "print a completion script for bash, zsh or fish"),
        ("schema", "completion", "print a JSON Schema for a loop's front matter"),
    ),
}
_KNOWN = {name: (module, summary) for group in COMMANDS.values() for name, module, summary in group}

Handler = Callable[[argparse.Namespace], int]


class Option(NamedTuple):
    names: tuple[str, ...]
    settings: dict[str, Any]


class Command(NamedTuple):
    handler: Handler
    options: tuple[Option, ...]
    example: str


def option(*names: str, **settings: Any) -> Option:
    return Option(names, settings)


def flag(*names: str, help: str) -> Option:
    return option(*names, action="store_true", help=help)


def command(*options: Option, example: str) -> Callable[[Handler], Command]:
    """Declares `treadle NAME`, for a function called NAME_command."""
    return lambda handler: Command(handler, options, example)


LOOP = option("loop", nargs="?", metavar="LOOP", help="may be left out where there is one loop")
TASK = option("task", metavar="TASK", help="an id or its start, or LOOP/ID")
JSON = flag("--json", help="print JSON")
ALL = flag("--all", help="every project, from any folder")
NOTE = option("--note", default="", metavar="TEXT", help="recorded, and shown in the task's next prompt")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        unknown = message.partition("unrecognized arguments: ")[2].split()
        hint = nearest(unknown[0].partition("=")[0], list(self._option_string_actions)) if unknown else ""
        raise TreadleError(message, f"{hint}See `{self.prog} --help`")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    before, words = [], list(argv)
    while words and words[0].startswith("-C"):
        before += [words.pop(0) for _ in range(min(len(words), 2 if words[0] == "-C" else 1))]
    name = words[0] if words else ""
    if name in ("help", "-h", "--help") and words[1:] in (["all"], ["--all"]):
        print(overview(whole=True))
        raise SystemExit(0)
    if name == "help" and len(words) > 1:
        return parse([words[1], "--help"])
    if name in ("-h", "--help", "help", "--version"):
        print(_version() if name == "--version" else overview())
        raise SystemExit(0)
    if not name:
        parser: argparse.ArgumentParser = _Parser(prog="treadle")
        _add_folder(parser)
        parser.set_defaults(handler=import_module("treadle.cli.bare").say_how_it_stands)
        return parser.parse_args(before)
    parser, rest = parser_for(name), [*before, *words[1:]]
    # Bytes that are not UTF-8 arrive as surrogates, which nothing can store.
    if any("\udc80" <= character <= "\udcff" for word in rest for character in word):
        raise TreadleError("an argument is not UTF-8 text", "set the terminal to UTF-8")
    return parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)


def declared(name: str) -> Command:
    if name not in _KNOWN:
        raise TreadleError(f"there is no command `{name}`", f"{nearest(name, list(_KNOWN))}See `treadle --help`")
    found: Command = getattr(import_module(f"treadle.cli.{_KNOWN[name][0]}"), f"{name}_command")
    return found


def parser_for(name: str) -> argparse.ArgumentParser:
    handler, options, example = declared(name)
    summary = _KNOWN[name][1]
    parser = _Parser(
        prog=f"treadle {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    for names, settings in options:
        parser.add_argument(*names, **settings)
    _add_folder(parser)
    parser.set_defaults(handler=handler)
    return parser


def _add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-C", dest="folder", metavar="DIR", type=Path, default=Path(), help="act as if started in DIR")


def overview(*, whole: bool = False) -> str:
    lines = ["usage: treadle [-C DIR] COMMAND ...", "", "Keeps coding agents working with nobody watching."]
    lines += ["", "example:", "  treadle init && treadle run"]
    for heading in COMMANDS if whole else [_DAILY]:
        lines += ["", f"{heading}:", *(f"  {name:<11} {summary}" for name, _, summary in COMMANDS[heading])]
    more = "" if whole else f"`treadle help all` lists all {len(_KNOWN)} commands, and `treadle demo` shows a night.\n"
    return "\n".join([*lines, "", f"{more}See `treadle COMMAND --help`."])


def _version() -> str:
    from importlib.metadata import version

    return f"treadle {version('treadle')}"
