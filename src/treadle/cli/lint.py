"""`lint`, `plan` and `draft`."""

import shlex
from argparse import Namespace
from collections.abc import Sequence

from treadle.cli.output import aside, conditions_read, say, say_exactly, say_json, warn
from treadle.cli.parser import JSON, LOOP, TASK, command, flag, option
from treadle.lint.fix import fix_contracts
from treadle.lint.problem import Problem
from treadle.lint.whole_loop import linting, survey
from treadle.model.task import Task
from treadle.project.context import Project
from treadle.text import counted, listed, read_text, titled

_LONGEST_DOCUMENT = 2**22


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
            patch, refusals = fix_contracts(context, linter)
            warn(map(str, refusals))
            (aside if arguments.json else say)(patch or "No file was changed.")
        tasks, problems = survey(context, linter, trying=not arguments.quick)
    errors = sum(problem.is_error for problem in problems)
    if arguments.json:
        say_json([problem.as_json() for problem in problems])
        return 1 if errors else 0
    for task in (task for task in tasks if task.conditions):
        say(f"{task.id}: how its conditions are read", *conditions_read(task.conditions))
    _show(problems, context.loop.file or context.loop.name)
    say(
        f"{counted(len(tasks), 'open task')}: {counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}."
    )
    if not arguments.fix and (fixable := sum(p.is_error and bool(p.amendment) for p in problems)):
        say(f"`{' '.join(filter(None, ('treadle lint', arguments.loop, '--fix')))}` fixes {fixable:,} of the errors.")
    return 1 if errors else 0


@command(
    option("goal", nargs="*", metavar="GOAL", help="what you want, in any language"),
    option("--from", dest="document", metavar="FILE", help="a specification or other document to carry out"),
    option("--loop", metavar="L"),
    flag("--write", help="add the plan that was last shown, or a new one, to the task file, which is made if need be"),
    JSON,
    example='treadle plan "Export reports as CSV" && treadle plan --write',
)
def plan_command(arguments: Namespace) -> int:
    from treadle.planning import plan

    project, given = Project(arguments.folder), arguments.document
    context = project.open(arguments.loop)
    document = read_text(arguments.folder / given, given, _LONGEST_DOCUMENT) if given else ""
    made = plan(context, " ".join(arguments.goal), document, write=arguments.write, tell=aside)
    if arguments.json:
        tasks = [{key: getattr(task, key) for key in ("id", "title", "body", "scope", "check")} for task in made.tasks]
        outcome = {"problems": [p.as_json() for p in made.problems], "patch": made.patch, "written": made.written}
        say_json({"tasks": tasks, "summary": made.proposal.summary, **outcome})
        return 0 if made.is_usable else 1
    say(*filter(None, [made.proposal.summary]), "")
    say(made.patch or "\n".join(line for task in made.tasks for line in _lines_of(task)), "")
    _show(made.problems, "")
    name, number = context.loop.name if arguments.loop else "", counted(len(made.tasks), "task")
    if not made.is_usable:
        say("The agent found no plan that can be used. Nothing was written.")
    elif not made.written:
        say(f"Read it, then accept it with `treadle plan {f'--loop {name} ' if name else ''}--write`.")
    else:
        files = listed([file for file in made.files if file != context.loop.file])
        named = f", and named that in {context.loop.file}" if context.loop.file in made.files else ""
        done = f"Added {number} to {files}{named}. Commit that, and each is ticked as it lands." if files else ""
        say(done or f"Queued {number}.", f"Next: treadle run {name}".strip())
    return 0 if made.is_usable else 1


def _lines_of(task: Task) -> list[str]:
    contract = [f"{key}: {value}" for key in ("scope", "check") for value in getattr(task, key)]
    return [titled(task.id, task.title), *(f"  {line}" for line in (*task.body.splitlines(), *contract))]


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
        say_json(
            {
                "task": record.task.id,
                "scope": proposal.scope,
                "check": proposal.check,
                "summary": proposal.summary,
                **outcome,
            }
        )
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
