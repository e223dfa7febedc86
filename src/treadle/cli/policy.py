"""`decisions`, `notes` and `policy`."""

import time
from argparse import Namespace

from treadle.cli.output import say, say_json
from treadle.cli.parser import JSON, LOOP, command, option
from treadle.config import policy
from treadle.errors import TreadleError
from treadle.inbox import rules
from treadle.ledger import all_decisions
from treadle.project.context import Project
from treadle.text import gist, markdown_cell, one_line


@command(LOOP, JSON, example="treadle decisions > DECISIONS.md")
def decisions_command(arguments: Namespace) -> int:
    project = Project.to_look_at(arguments.folder)
    loop = project.loop_name(arguments.loop) if arguments.loop else None
    decisions = [decision for decision in all_decisions(project.database) if loop in (None, decision.loop)]
    if arguments.json:
        say_json(decisions)
        return 0
    rows: list[tuple[str, ...]] = [("id", "date", "loop", "task", "decision", "about", "note"), ("---",) * 7]
    for decision in decisions:
        date = time.strftime("%Y-%m-%d", time.localtime(decision.at))
        texts = (decision.loop, decision.task, decision.kind, gist(decision.about), decision.note)
        rows.append((str(decision.id), date, *map(markdown_cell, texts)))
    say(*(f"| {' | '.join(row)} |" for row in rows))
    return 0


@command(
    LOOP,
    option("--drop", type=int, action="append", default=[], metavar="N", help="keep this note out of every prompt"),
    JSON,
    example="treadle notes --drop 3",
)
def notes_command(arguments: Namespace) -> int:
    project = Project.to_look_at(arguments.folder, changes=bool(arguments.drop))
    notes = project.ledger(project.loop_name(arguments.loop)).notes
    if unknown := set(arguments.drop) - {note.id for note in notes.current()}:
        raise TreadleError(f"there is no note {min(unknown)}", "`treadle notes` lists them")
    for number in arguments.drop:
        notes.drop(number)
    lines = [f"{note.id}. {note.text} ({one_line(note.task)})" for note in notes.current()]
    return _report(arguments, notes.current(), lines or ["There are no notes."])


@command(
    option("action", nargs="?", choices=["propose", "accept", "add"], help="with none, print the policy"),
    option(
        "words", nargs="*", metavar="WORD", help="add: the rule. accept: which numbers. propose: whose agent to ask"
    ),
    JSON,
    example="treadle policy propose && treadle policy accept 1 3",
)
def policy_command(arguments: Namespace) -> int:
    project, words = Project(arguments.folder), arguments.words
    if arguments.action == "propose":
        if len(words) > 1:
            raise TreadleError("`policy propose` takes at most a loop's name", "see `treadle policy --help`")
        proposed = rules.propose(project.open(next(iter(words or project.file_loops()), None)))
        lines = [f"{number}. {one_line(str(rule), 2200)}" for number, rule in enumerate(proposed, 1)]
        closing = "Next: treadle policy accept [NUMBER ...]" if proposed else "The agent proposes no rule."
        return _report(arguments, proposed, [*lines, closing])
    if arguments.action:
        added = rules.accept(project, words) if arguments.action == "accept" else rules.add(project, [" ".join(words)])
        return _report(
            arguments, added, [f"Added to {policy.FILE}: {rule}" for rule in added] or ["It is there already."]
        )
    text = policy.read(project.repo.root)
    return _report(
        arguments, {"policy": text}, [text or 'There is no policy yet. Start one with `treadle policy add "..."`.']
    )


def _report(arguments: Namespace, data: object, lines: list[str]) -> int:
    if arguments.json:
        say_json(data)
    else:
        say(*lines)
    return 0
