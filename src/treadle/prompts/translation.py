"""The prompt that asks a read-only agent what some lines of a task say of the commands in them."""

from collections.abc import Sequence

from treadle.model.task import Condition, Task
from treadle.prompts.quote import Attachments
from treadle.text import fenced, json_line, one_line

_JOB = """\
Another agent will do the task below with nobody watching, and a program will check its work. The program did not \
understand some of the task's conditions. Say what each of their commands must do **once the task is done**. \
Do not do the task, run nothing and change no file but the result file."""
_RESULTS = """\
## What to answer
Give one answer for each command of each condition. Copy `command` exactly as it is written there.

| `result` | once the task is done, the command | `value` |
|---|---|---|
| `passes` | exits 0: it works, succeeds or reports no errors | |
| `fails` | exits with anything but 0 | |
| `exits` | exits with this code | the code |
| `nothing` | prints nothing, or finds nothing | |
| `count` | is a search, and finds this many lines | `2`, `at least 2` or `at most 2` |
| `prints` | has this text in its output | the text, copied from the condition |
| `prose` | is not to be run as a check | |

- A command that fails today and is to pass afterwards `passes`.
- If the condition asks for more than a result can say, such as what a report must hold, give the result that is \
certainly part of it. The other agent still reads the words.
- Say `prose` for code that is only mentioned, a step for a person, a command with a blank to fill in, and one that \
never ends, such as a server, or that publishes or deletes.
- Where the condition sets a result that none of these can say truly, such as one with an exception, or where you are \
in doubt, leave its entry out. A person is then asked."""
# Not valid as it stands, so an agent that echoes its prompt has given no result.
_EXAMPLE = (
    '{"status": "pass", "summary": "", "data": {"conditions": [\n'
    ' {"condition": NUMBER, "command": "COMMAND", "result": "RESULT", "value": ""}]}}'
)


def translation_sections(task: Task, lines: Sequence[Condition], attachments: Attachments) -> list[str]:
    text = attachments.quote(f"{task.title}\n\n{task.body}", "task.md")
    return [
        f"# Read the conditions of task {task.id}",
        _JOB,
        f"## The task\n{text}",
        *(_condition(number, line) for number, line in enumerate(lines, 1)),
        _RESULTS,
        "## Result\nWrite one JSON object to the result file or, if you cannot, end your last message with it.\n"
        f"Result file: {attachments.result_file}\n{fenced(_EXAMPLE, 'json')}",
    ]


def _condition(number: int, line: Condition) -> str:
    parts = [f"## Condition {number}", fenced(line.passage)]
    if line.commands:
        parts.append(f"Its commands: {json_line(line.commands)}")
    else:
        parts.append(f"Its command has no backticks, and stands in this line: {json_line(one_line(line.text, 2000))}")
    return "\n".join(parts)
