"""The prompts that ask a read-only agent for a task's scope and checks, and for the tasks that reach a goal."""

from collections.abc import Sequence
from typing import NamedTuple

from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.prompts import shared
from treadle.prompts.quote import Attachments
from treadle.text import fenced, one_line, spans

_ADVICE = """\
## What to propose
- `scope`: gitignore-style patterns for every file that the work will change, add or delete, tests included. \
Search the repository, as a file that is left out makes the task impossible. Name one by one any existing test that \
has to change. Leave out the task file and `.treadle/`.
- `check`: commands for /bin/sh, one line each, run from the root of a clean checkout. All exit 0 once the task is \
done, and at least one fails today. Prefer the project's own tests, which may include one that the task is to add. \
A check must not change files, use the network or hide a failure (`|| true`).
- A search that must find nothing has to be limited to the scope, and must not forbid words that the task asks for."""
# Not valid as it stands, so an agent that echoes its prompt has given no result.
_RESULT = (
    '{"status": "pass | needs_human", "summary": "why these", "question": "",\n'
    ' "data": {"scope": ["PATTERN"], "check": ["COMMAND"]}}'
)
MOST_TASKS = 50
_PLANNING = """\
Other agents will do the tasks one after another, with nobody watching. Do not do the work: only read the repository, \
and cut the goal into as few tasks as will do.
- Each task is one commit that a person can review in minutes. It brings its own tests, and leaves the project working.
- Its agent sees only that task. So its `body` says in plain sentences what is to be true afterwards, and names the \
files and whatever an earlier task has made. Use no headings, lists or boxes there.
- Its `title` is one line that could be a commit's subject, with no number.
- Write titles and bodies in the language of the goal."""
_PLAN = (
    '{"status": "pass | needs_human", "summary": "the approach, and what you assumed", "question": "",\n'
    ' "data": {"tasks": [{"title": "", "body": "", "scope": ["PATTERN"], "check": ["COMMAND"]}]}}'
)


class Known(NamedTuple):
    open_titles: Sequence[str]
    notes: Sequence[str]
    policy: str


def draft_sections(loop: Loop, task: Task, attachments: Attachments) -> list[str]:
    known = [
        f"Its scope so far: {spans(task.scope)}. Yours replaces it." if task.scope else "",
        f"Its checks so far: {spans(task.check)}. Yours replace them, so repeat any to keep." if task.check else "",
        _of_the_loop(loop),
    ]
    return [
        f"# Draft a contract for task {task.id}",
        "Another agent will do the task below with nobody watching. Do not do it: only read, and say how a program "
        "can tell that it is done. Change no file but the result file.",
        "\n".join(["## The task", fenced(f"{task.title}\n\n{task.body}"), *filter(None, known)]),
        _ADVICE,
        "## Result\nWrite one JSON object to the result file or, if you cannot, end your last message with it. "
        "Say `needs_human`, with a `question`, only if the task is too vague for any check.\n"
        f"Result file: {attachments.result_file}\n{fenced(_RESULT, 'json')}",
    ]


def plan_sections(loop: Loop, goal: str, document: str, known: Known, attachments: Attachments) -> list[str]:
    listed = "\n".join(map(one_line, known.open_titles))
    return [
        "# Turn a goal into tasks",
        _PLANNING,
        goal and f"## The goal\n{fenced(goal)}",
        document and f"## The document to carry out\n{attachments.quote(document, 'document.md')}",
        listed and f"## Open tasks\nThese come first. Do not repeat them:\n{attachments.quote(listed, 'tasks.txt')}",
        shared.noted(known.notes),
        known.policy and f"## The standing rules of the person in charge\n{fenced(known.policy, 'markdown')}",
        f"{_ADVICE}\n{_of_the_loop(loop)}" if loop.edit else "These tasks only read, so give no `scope` or `check`.",
        shared.result(attachments, f"Put at most {MOST_TASKS} tasks in `data.tasks`, in order.", _PLAN),
    ]


def _of_the_loop(loop: Loop) -> str:
    known = [
        f"These run after every task anyway, so do not repeat them: {spans(loop.check)}." if loop.check else "",
        f"Tasks that name no scope are held to {spans(loop.scope)}." if loop.scope else "",
    ]
    return "\n".join(filter(None, known))
