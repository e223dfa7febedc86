"""`completion` and `schema`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from treadle.cli.output import say
from treadle.cli.parser import COMMANDS, command, declared, option
from treadle.config.reference import json_schema
from treadle.errors import TreadleError
from treadle.project.context import Project

_MOST_IDS = 2000
# Each hands over the words before the cursor, and offers the lines that come back as they are.
_SCRIPTS = {
    "bash": """_treadle() {
  local word; COMPREPLY=()
  while IFS= read -r word; do
    [[ $word == "$2"* ]] && COMPREPLY+=("$word")
  done < <(treadle __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}")
}
complete -o default -F _treadle treadle""",
    "zsh": """_treadle() { compadd -- ${(f)"$(treadle __complete "${(@)words[2,CURRENT-1]}")"} || _files }
compdef _treadle treadle""",
    "fish": "complete -c treadle -f -a '(treadle __complete (commandline -opc)[2..-1])'",
}


@command(option("shell", choices=list(_SCRIPTS)), example='eval "$(treadle completion bash)"')
def completion_command(arguments: Namespace) -> int:
    say(_SCRIPTS[arguments.shell])
    return 0


@command(example="treadle schema > loop.schema.json")
def schema_command(arguments: Namespace) -> int:
    say(json.dumps(json_schema(), indent=2))
    return 0


def complete(typed: Sequence[str]) -> int:
    """Print what may follow these words."""
    words, folder = list(typed), Path()
    while "-C" in words[:-1]:
        at = words.index("-C")
        folder, words[at : at + 2] = Path(words[at + 1]).expanduser(), []
    with suppress(TreadleError):
        say(*(_after(words, folder) if words else (name for group in COMMANDS.values() for name, _, _ in group)))
    return 0


def _after(words: list[str], folder: Path) -> list[str]:
    offered: list[str] = []
    for names, settings in declared(words[0]).options:
        if words[-1] in names and names[0].startswith("-") and settings.get("action") != "store_true":
            return _values(names[0], settings.get("choices", ()), folder)
        offered += names if names[0].startswith("-") else _values(names[0], settings.get("choices", ()), folder)
    return offered


def _values(name: str, choices: list[str], folder: Path) -> list[str]:
    with suppress(TreadleError):
        if name in ("loop", "--loop"):
            return Project.to_look_at(folder).loop_names()
        if name in ("task", "--after", "--only", "--except"):
            project = Project.to_look_at(folder)
            ids = [task for loop in project.loop_names() for task in project.ledger(loop).tasks.ids()[:_MOST_IDS]]
            return [
                task for task in ids if all(c.isalnum() or c in "-_./" for c in task)
            ]  # safe to put on a command line
    return list(choices)
