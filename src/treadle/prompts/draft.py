"""The prompt that asks a read-only agent for a task's scope and checks."""

from collections.abc import Sequence
from pathlib import Path

from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.prompts.quote import fenced, spans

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


def draft_prompt(loop: Loop, task: Task, refused: str, faults: Sequence[str], result_file: Path) -> str:
    """`refused` is the last proposal, and `faults` what was wrong with it."""
    known = [
        f"Its scope so far: {spans(task.scope)}. Yours replaces it." if task.scope else "",
        f"Its checks so far: {spans(task.check)}. Yours replace them, so repeat any to keep." if task.check else "",
        f"These run after every task anyway, so do not repeat them: {spans(loop.check)}." if loop.check else "",
        f"Tasks that name no scope are held to {spans(loop.scope)}." if loop.scope else "",
    ]
    again = ["## Your last proposal", fenced(refused, "json"), "It cannot be used:", fenced("\n".join(faults))]
    sections = [
        f"# Draft a contract for task {task.id}",
        "Another agent will do the task below with nobody watching. Do not do it: only read, and say how a program "
        "can tell that it is done. Change no file but the result file.",
        "\n".join(["## The task", fenced(f"{task.title}\n\n{task.body}"), *filter(None, known)]),
        _ADVICE,
        "\n".join(again) if faults else "",
        "## Result\nWrite one JSON object to the result file or, if you cannot, end your last message with it. "
        "Say `needs_human`, with a `question`, only if the task is too vague for any check.\n"
        f"Result file: {result_file}\n{fenced(_RESULT, 'json')}",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"
