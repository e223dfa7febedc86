"""`lint` and `draft`."""

import shlex
from argparse import Namespace
from collections.abc import Sequence

from treadle.cli.output import aside, say, say_exactly, say_json, warn
from treadle.cli.parser import JSON, LOOP, TASK, command, flag
from treadle.contracts.problem import Problem
from treadle.steps.context import Project
from treadle.steps.mend import mend
from treadle.steps.survey import linting, survey
from treadle.text import counted


@command(
    LOOP,
    flag("--fix", help="make the mechanical fixes in the task file, such as widening a scope"),
    flag("--quick", help="run searches only, and try no check on the base"),
    JSON,
    example="treadle lint --fix",
)
def lint_command(arguments: Namespace) -> int:
    context = Project.to_look_at(arguments.folder).open(arguments.loop)
    with linting(context) as (linter, _):
        if arguments.fix:
            patch, refusals = mend(context, linter)
            warn(map(str, refusals))
            (aside if arguments.json else say)(patch or "No file was changed.")
        tasks, problems = survey(context, linter, trying=not arguments.quick)
    errors = sum(problem.is_error for problem in problems)
    if arguments.json:
        say_json([problem.as_json() for problem in problems])
        return 1 if errors else 0
    _show(problems, context.loop.file or context.loop.name)
    say(
        f"{counted(len(tasks), 'open task')}: {counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}."
    )
    if not arguments.fix and (fixable := sum(p.is_error and bool(p.amendment) for p in problems)):
        say(f"`{' '.join(filter(None, ('treadle lint', arguments.loop, '--fix')))}` mends {fixable:,} of the errors.")
    return 1 if errors else 0


@command(
    TASK,
    flag("--write", help="accept the proposal that was last shown, or a new one, and write it into the task file"),
    JSON,
    example="treadle draft fix-login && treadle draft fix-login --write",
)
def draft_command(arguments: Namespace) -> int:
    from treadle.drafting import draft
    from treadle.inbox.lookup import find_task

    context, record = find_task(Project(arguments.folder), arguments.task)
    made = draft(context, record, write=arguments.write, tell=aside)
    proposal = made.proposal
    if arguments.json:
        problems = [problem.as_json() for problem in made.problems]
        outcome = {"problems": problems, "patch": made.patch, "by_hand": made.by_hand, "written": made.written}
        say_json({"task": record.task.id, **proposal.fields, "summary": proposal.summary, **outcome})
    else:
        say(*filter(None, [proposal.summary]), "")
        if made.patch:
            say_exactly(made.patch)
        else:
            say(*(f"{key}: {value}" for key, values in proposal.fields.items() for value in values))
        say("")
        _show(made.problems, "")
        accept = f"Read it, then accept it with `treadle draft {shlex.quote(arguments.task)} --write`."
        outcome_line = f"Written to {record.task.file}." if made.written else made.by_hand or accept
        say(outcome_line if made.is_usable else "The agent found no contract that can be used. Nothing was written.")
    return 0 if made.is_usable and made.written == arguments.write else 1


def _show(problems: Sequence[Problem], loop: str) -> None:
    for problem in problems:
        say(
            f"{problem.task or loop}: {problem.level}: {problem.rule}",
            f"  {problem.message}",
            f"  fix: {problem.fix}",
            "",
        )
