"""`show`."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from treadle.cli.output import conditions_read, say, say_exactly, say_json
from treadle.cli.parser import JSON, TASK, command, flag, option
from treadle.i18n import later, speaking, tr
from treadle.i18n.retelling import retold
from treadle.inbox.lookup import find_task_or_follow_up
from treadle.model.task import STUCK, proof_in_words
from treadle.project.context import Project
from treadle.reports.task import details, diff_of, plan_of, prompt_of
from treadle.reports.waiting import commands_for
from treadle.reports.wording import detail_words, requirement_words, word
from treadle.text import dollars, excerpt, indented, one_line

_STEPS = {
    "land": later("landed"),
    "finish": later("done"),
    "advance": later("passed"),
    "ask": later("for a person"),
    "fail": later("failed"),
    "pause": later("not counted"),
    "split": later("split into parts"),
    "drop": later("not landed"),
}
_PROOF_RULES = {
    "stubs": "its tests fail on the old source, where any new names were there but empty",
    "text": "no stubs could be tried, so its tests were also judged by their text",
}


@command(
    TASK,
    flag("--diff", help="print what landed, or what the last attempt changed"),
    flag("--plan", help="print the latest design"),
    flag("--prompt", help="print the last prompt"),
    option("--attempt", type=int, metavar="N", help="with --diff, --plan or --prompt: that attempt's, counting from 1"),
    JSON,
    example="treadle show fix-login --diff",
)
def show_command(arguments: Namespace) -> int:
    context, record = find_task_or_follow_up(Project.to_look_at(arguments.folder), arguments.task)
    readers = {"prompt": prompt_of, "plan": plan_of, "diff": diff_of}
    asked = {
        name: read(context, record, arguments.attempt) for name, read in readers.items() if getattr(arguments, name)
    }
    if arguments.json:
        say_json(details(context, record) | asked)
    elif asked:
        say_exactly("\n".join(asked.values()))
    else:
        stuck = record.state in STUCK
        commands = commands_for(record, arguments.task) if stuck else []
        choices = [f"$ {choice}" for choice in commands if choice != f"treadle show {arguments.task}"]
        with speaking(context.loop.language):
            say(*_described(details(context, record)), *(["", *choices] if choices else []))
    return 0


def _described(task: dict[str, Any]) -> Iterator[str]:
    yield f"{task['id']}: {task['title']}"
    yield f"state:  {task['state']}" + (f" ({task['reason']})" if task["reason"] else "")
    task = task | {"proof": task["proof"] and proof_in_words(task["proof"]), "hidden": task["hidden_check"]}
    if task["verified"]:
        task["proof"] = f"{task['proof'] or 'passed'}, verified"
    task["rule"] = _PROOF_RULES.get(task["proof_rule"])
    for key in ("commit", "proof", "rule", "when"):
        if task[key]:
            yield f"{key + ':':<7} {task[key]}"
    for key in ("check", "hidden", "scope", "forbid", "after"):
        yield from (f"{key + ':':<7} {value}" for value in task[key])
    yield from (f"flag:   {flag.kind}: {retold(one_line(flag.detail, 600))}" for flag in task["flags"])
    yield from map(requirement_words, task["requirements"])
    if task["conditions"]:
        yield from ("", "How its conditions are read:", *conditions_read(task["conditions"]))
    detail = detail_words(task["reason"], task["detail"])
    yield from (f"\n{indented(text, 2)}" for text in (task["body"], detail) if text)
    attempts = [(attempt["started"], [*_attempt(n, attempt)]) for n, attempt in enumerate(task["history"], 1)]
    decisions = [
        (d.at, [f"\nYour decision: {d.kind}" + (f"\n{indented(d.note, 2)}" if d.note else "")])
        for d in task["decisions"]
    ]
    for _, lines in sorted([*attempts, *decisions], key=lambda pair: pair[0]):
        yield from lines


def _attempt(number: int, attempt: dict[str, Any]) -> Iterator[str]:
    step = tr(_STEPS.get(attempt["step"], attempt["step"] or later("under way")))
    cost = dollars(attempt["cost_usd"], estimate=attempt["cost_is_estimate"])
    yield (
        f"\n{tr('Attempt {n}', n=number)}, {word(attempt['role'])}: {step}"
        + (f" ({attempt['reason']})" if attempt["reason"] else "")
        + f", {cost}"
    )
    if attempt["detail"]:
        yield indented(detail_words(attempt["reason"], one_line(attempt["detail"].partition("\n")[0], 400)), 2)
    if attempt["result"] and attempt["result"].summary:
        yield "  " + tr("the agent said: {words}", words=one_line(attempt["result"].summary, 400))
    if attempt["result"] and attempt["result"].confidence is not None:
        yield f"  confidence: {attempt['result'].confidence:.2f}"
    for finding in attempt["result"].findings if attempt["result"] else ():
        yield f"  {finding.severity}: {finding.place} {one_line(finding.message, 400)}"
        yield from [indented(f"suggestion: {finding.suggestion}")] if finding.suggestion else ()
    for objection in attempt["objections"]:
        fate = "stands" if objection["stands"] else retold(objection["dismissal"])
        yield f"  objection: {one_line(objection['message'], 400)}\n    its test {objection['test']} {fate}"
    yield from (f"  denied: {denial}" for denial in attempt["denials"])
    for check in attempt["checks"]:
        surprises = check["counted_as"] == ("pass" if check["exit_code"] else "fail")
        counted = f", counted as a {check['counted_as']}" if surprises else ""
        yield f"  $ {one_line(check['command'], 400)}  [exit {check['exit_code']}, {check['stage']}{counted}]"
        if check["exit_code"] and check["output"] and not check["stage"].endswith(("base", "old-source", "again")):
            yield indented(check["output"] if check["stage"] == "hidden" else excerpt(check["output"], 1200), 6)
    yield from (f"  {label}: {attempt[key]}" for key, label in (("ref", "work"), ("folder", "logs")) if attempt[key])
