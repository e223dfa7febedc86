"""`findings`, `report` and `dismiss`."""

from argparse import Namespace
from pathlib import Path

from treadle.backlog.sync import sync
from treadle.cli.output import say, say_exactly, say_json, warn
from treadle.cli.parser import JSON, LOOP, command, flag, option
from treadle.i18n import speaking
from treadle.inbox import dismiss
from treadle.ledger.findings import SEVERITIES, FindingRecord
from treadle.project.context import Context, Project
from treadle.reports import formats
from treadle.reports.results import results_of
from treadle.text import counted, excerpt, indented, one_line

_STATES = ("open", "closed", "dismissed")
_BY_SUFFIX = {".json": "json", ".sarif": "sarif", ".html": "html", ".htm": "html"}


@command(
    LOOP,
    option("--state", choices=_STATES, help="only these; by default the open ones, and with --json all"),
    option("--severity", choices=SEVERITIES, default="low", help="only this and worse"),
    JSON,
    example="treadle findings review --severity high",
)
def findings_command(arguments: Namespace) -> int:
    wanted = SEVERITIES[SEVERITIES.index(arguments.severity) :]
    findings = [finding for finding in _read(arguments).ledger.findings.all() if finding.severity in wanted]
    state = arguments.state or (None if arguments.json else "open")
    shown = [finding for finding in findings if state in (None, finding.state)]
    if arguments.json:
        say_json(shown)
        return 0
    others = [(name, sum(finding.state == name for finding in findings)) for name in _STATES if name != state]
    tally = "".join(f"; {number:,} {name}" for name, number in others if number)
    say(*map(_described, shown), f"{counted(len(shown), f'{state} finding')}{tally}.")
    return 0


@command(
    LOOP,
    option("--format", choices=list(formats.FORMATS), help="by default md, or what the name of --output says"),
    option("-o", "--output", type=Path, metavar="FILE", help="write it there, and not to stdout"),
    flag("--json", help="the same as --format json"),
    example="treadle report review --format html > review.html",
)
def report_command(arguments: Namespace) -> int:
    output: Path | None = arguments.output
    name = arguments.format or ("json" if arguments.json else _BY_SUFFIX.get(output.suffix if output else "", "md"))
    context = _read(arguments)
    with speaking(context.loop.language if name in ("md", "html") else "en"):
        text = formats.render(results_of(context), name)
    if output:
        (arguments.folder / output).write_text(text, encoding="utf-8")
    else:
        say_exactly(text)
    return 0


@command(
    option("finding", metavar="FINDING", help="an id, or LOOP/ID"),
    option("reason", nargs="?", default="", metavar="REASON", help="recorded, and shown in the task's next prompt"),
    option("--note", default="", metavar="TEXT", help="another way to give the reason"),
    flag("--undo", help="take a dismissal back"),
    JSON,
    example='treadle dismiss 3fa9c1d2 "This script is meant to print"',
)
def dismiss_command(arguments: Namespace) -> int:
    context, finding = dismiss.find_finding(Project.to_look_at(arguments.folder, changes=True), arguments.finding)
    if arguments.undo:
        finding = dismiss.take_back(context, finding.id)
    else:
        finding = dismiss.dismiss(context, finding.id, arguments.reason or arguments.note)
    if arguments.json:
        say_json(finding)
    else:
        say(f"{finding.id} is {finding.state}: {finding.place} {one_line(finding.message, 100)}")
    return 0


def _read(arguments: Namespace) -> Context:
    context = Project.to_look_at(arguments.folder).open(arguments.loop)
    warn(sync(context))
    return context


def _described(finding: FindingRecord) -> str:
    rule = f" [{one_line(finding.rule)}]" if finding.rule else ""
    told = [finding.message, finding.suggestion and f"suggestion: {finding.suggestion}"]
    told.append(f"dismissed: {finding.dismissal}" if finding.dismissal else "")
    lines = (indented(excerpt(text, 1500)) for text in told if text)
    return "\n".join([f"{finding.id} {finding.severity:<6} {one_line(finding.place or finding.task)}{rule}", *lines])
