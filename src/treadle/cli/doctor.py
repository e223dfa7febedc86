"""`doctor`."""

from argparse import Namespace

from treadle.cli.output import say, say_json
from treadle.cli.parser import JSON, command, flag, option
from treadle.doctor import Diagnosis, examine
from treadle.text import counted, indented

_MARGIN = 21


@command(
    option("loop", nargs="?", metavar="LOOP", help="by default every loop"),
    flag("--no-trial", help="do not run the loops' set-up and checks"),
    JSON,
    example="treadle doctor",
)
def doctor_command(arguments: Namespace) -> int:
    found: list[Diagnosis] = []
    for diagnosis in examine(arguments.folder, arguments.loop, trial=not arguments.no_trial):
        if not arguments.json:
            _show(diagnosis, heading=diagnosis.loop != (found[-1].loop if found else None))
        found.append(diagnosis)
    errors = sum(diagnosis.level == "error" for diagnosis in found)
    if arguments.json:
        say_json(found)
    else:
        say("", f"{counted(errors, 'problem')} to fix." if errors else "No problem was found.")
    return 1 if errors else 0


def _show(diagnosis: Diagnosis, *, heading: bool) -> None:
    if heading:
        say("", f"The loop `{diagnosis.loop}`")
    text = diagnosis.message + (f"\nfix: {diagnosis.fix}" if diagnosis.fix else "")
    say(f"{diagnosis.level:<8} {diagnosis.subject:<11} {indented(text, _MARGIN).lstrip()}")
