"""How a loop stands, in words: for a terminal, an alert and a page."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from treadle.i18n import later, plural, tr
from treadle.i18n.retelling import retold
from treadle.model import stops
from treadle.model.metric import Measurement, Try
from treadle.model.reasons import MEANINGS
from treadle.model.task import STUCK, Reason, proof_in_words
from treadle.model.verification import Requirement
from treadle.project.context import Context
from treadle.reports.landed import PROOFS, Landed, Size
from treadle.reports.status import Status
from treadle.reports.summary import Summary
from treadle.reports.unmerged import Withheld
from treadle.reports.waiting import Waiting, short_id, waiting_count
from treadle.text import columns, counted, dollars, excerpt, gist, indented, listed, moment, one_line, titled

SHOWN = 10
_LONG_NAME = 50
_CODE = re.compile(rf"(?:^|(?<=\. ))({'|'.join(filter(None, MEANINGS))})(?=: |$)")
_WORDS = {
    "pending": later("pending"),
    "running": later("running"),
    "in_review": later("in review"),
    "done": later("done"),
    "failed": later("failed"),
    "needs_human": later("waiting for you"),
    "skipped": later("skipped"),
    "stale": later("changed since it was done"),
    "high": later("high"),
    "medium": later("medium"),
    "low": later("low"),
    "agent": later("agent"),
    "worker": later("worker"),
    "planner": later("planner"),
    "verifier": later("verifier"),
    "reviewer": later("reviewer"),
}
_WITHHELD = {
    "sent_back": later("sent back"),
    "rejected": later("turned down"),
    "conflict": later("conflict"),
    "after": later("waits for other work"),
    "left": later("left out"),
}
_KINDS = {"revert": later("an undo"), "commit": later("earlier work"), "own": later("your commit")}
_FLAGS = {
    "untested": later("untested"),
    "unfinished": later("unfinished"),
    "tests_not_run": later("tests not run"),
    "tests_changed": later("tests changed"),
    "tests_removed": later("tests removed"),
    "deleted": later("deleted"),
    "migration": later("an old migration is edited"),
    "doubt": later("in doubt"),
}


def word(code: str) -> str:
    """Word a state, a severity or a role."""
    return tr(_WORDS[code]) if code in _WORDS else code.replace("_", " ")


def reason_words(reason: Reason | None) -> str:
    return tr(MEANINGS[reason].words) if reason in MEANINGS else word(str(reason))


def explained(text: str) -> str:
    """Give a person an explanation as it was stored, in which the first line may name reasons by their codes."""
    first, newline, rest = text.partition("\n")
    words = {str(reason): reason_words(reason) for reason in MEANINGS}
    return retold(_CODE.sub(lambda found: words[found[1]], first) + newline + rest)


def detail_words(reason: Reason | None, detail: str) -> str:
    """Do as `explained` does, but leave alone what an agent has written."""
    return detail if reason in ("question", "proposed") else explained(detail)


def withheld_words(reason: str) -> str:
    return tr(_WITHHELD[reason])


def flag_words(kind: str) -> str:
    return tr(_FLAGS[kind])


def standing_words(one: Landed) -> str:
    """How far a task's work is proved, or what a commit of no task is."""
    return proof_in_words(one.proof or "held") if one.kind == "task" else tr(_KINDS[one.kind])


def requirement_words(one: Requirement) -> str:
    return tr("asked: {text} [{tests}]", text=one_line(one.text, 160), tests=tests_words(one))


def tests_words(one: Requirement) -> str:
    """Say which tests show a requirement."""
    shown = _few_tests(one.tests) if one.tests else tr("no test")
    if one.unconfirmed:
        return tr("{tests}; not seen to pass: {others}", tests=shown, others=_few_tests(one.unconfirmed))
    return shown


def _few_tests(names: Sequence[str]) -> str:
    """A long name is given without its file and its class, which would fill the line again for each test."""
    return listed([name.rpartition("::")[2] if len(name) > _LONG_NAME else name for name in names], 3)


def measurement_words(one: Measurement) -> str:
    words = (
        later("no worse: {figures} by `{command}`") if one.is_ratchet else later("measured: {figures} by `{command}`")
    )
    return tr(words, figures=one.figures, command=one_line(one.command))


def size_words(size: Size) -> str:
    return f"{counted(size.files, 'file')} +{size.added:,} -{size.removed:,}"


def tally(counts: Mapping[str, int]) -> str:
    return tr(", ").join(tr("{n} {kind}", n=f"{n:,}", kind=word(name)) for name, n in counts.items() if n)


def counts_line(status: Status) -> str:
    return tally({str(state): n for state, n in status.counts.items()}) or tr("no tasks")


def cost_words(spent: Status | Summary) -> str:
    """Word a cost. A total that leaves calls out says so."""
    cost = dollars(spent.cost_usd, estimate=spent.cost_is_estimate)
    if spent.cost_usd is None or not spent.unpriced_calls:
        return cost
    return tr("{cost} + {calls} of unknown cost", cost=cost, calls=counted(spent.unpriced_calls, "call"))


def spending_line(spent: Status | Summary) -> str:
    tokens = [counted(spent.tokens, "token")] if isinstance(spent, Status) and spent.tokens is not None else []
    return tr(", ").join([counted(spent.calls, "call"), *([cost_words(spent)] if spent.calls else []), *tokens])


def run_words(status: Status) -> str:
    if status.running:
        return tr("Running now.")
    if status.crashed:
        return tr("The last run died. Running it again resumes.")
    if status.stopped == "needs_human" and not any(status.counts[state] for state in (*STUCK, "in_review")):
        return tr("You have decided all that the last run left.")
    if status.stopped == "done" and status.counts["pending"]:
        return tr("There is more to do since the last run.")
    if status.stopped:
        return tr("The last run stopped: {why}.", why=stops.of(status.stopped).words)
    return tr("It is being driven by `treadle next`.") if status.calls else tr("It has never run.")


def run_and_pause_words(status: Status) -> str:
    return f"{run_words(status)} {tr('It is paused.')}" if status.paused else run_words(status)


def head_lines(summary: Summary) -> Iterator[str]:
    """What `summary` says above the rest. The end of a run and its alert say it of that run instead."""
    yield run_and_pause_words(summary.status)
    if summary.error:
        yield indented(explained(summary.error), 2)
    yield from spent_lines(summary)


def spent_lines(summary: Summary) -> Iterator[str]:
    if summary.since:
        yield tr("Since {time}: {spending}.", time=moment(summary.since), spending=spending_line(summary))


def total_line(summaries: Sequence[Summary]) -> str:
    if not summaries:
        return ""
    costs = [one.cost_usd for one in summaries if one.cost_usd is not None]
    total = replace(
        summaries[0],
        calls=sum(one.calls for one in summaries),
        unpriced_calls=sum(one.unpriced_calls for one in summaries),
        cost_usd=sum(costs) if costs else None,
        cost_is_estimate=any(one.cost_is_estimate for one in summaries),
    )
    commits = counted(sum(_commit_count([*one.landed, *one.merged]) for one in summaries), "commit")
    stuck = sum(one.waiting_count for one in summaries)
    words = later("In all: {commits} landed, {tasks} waiting for you; {spending}.")
    line = tr(words, commits=commits, tasks=counted(stuck, "task"), spending=spending_line(total))
    withheld = sum(len(one.withheld) for one in summaries)
    return f"{line} {tr('Withheld from merging: {tasks}.', tasks=counted(withheld, 'task'))}" if withheld else line


def summary_lines(context: Context, summary: Summary, *, brief: bool) -> Iterator[str]:
    """What needs reading most comes first."""
    yield from what_waits(context, summary.waiting, brief=brief)
    for heading, commits in headed_commits(summary):
        yield tr("{heading}:", heading=heading)
        yield from _commit_lines(context, commits[: 2 * SHOWN] if brief else commits)
        yield from _more(len(commits) - 2 * SHOWN if brief else 0)
    yield from withheld_lines(summary.withheld, brief=brief)
    yield from _tries_lines(summary.tries)
    if summary.open_findings:
        yield tr("Open findings: {tally}.", tally=tally(summary.open_findings))


def _tries_lines(tries: Sequence[Try]) -> Iterator[str]:
    gains = [one.measurement for one in tries if one.outcome == "landed" and one.measurement]
    if tries:
        line = tr("Tries at the number: {n}, of which {gains} landed.", n=len(tries), gains=len(gains))
        yield f"{line} {gains[0].before} → {gains[-1].after}" if gains else line


def withheld_lines(rows: Sequence[Withheld], *, brief: bool = False) -> Iterator[str]:
    if rows:
        yield tr("Withheld, so `treadle merge` leaves it out:")
    for row in rows[: 2 * SHOWN] if brief else rows:
        yield f"  {titled(row.id, row.title)} [{withheld_words(row.reason)}]"
        yield indented(explained(gist(row.detail)))
    yield from _more(len(rows) - 2 * SHOWN if brief else 0)


def headed_commits(summary: Summary) -> list[tuple[str, list[Landed]]]:
    names = {"branch": summary.branch, "base": summary.base or "HEAD"}
    landed, merged = (counted(_commit_count(rows), "commit") for rows in (summary.landed, summary.merged))
    groups = (
        (tr("Landed {commits} on {branch}, not merged into {base} yet", commits=landed, **names), summary.landed),
        (tr("Landed {commits} in the last day, with nothing left to merge", commits=merged), summary.merged),
    )
    return [group for group in groups if group[1]]


def what_waits(context: Context, items: Sequence[Waiting], *, brief: bool = True) -> Iterator[str]:
    tasks = context.ledger.tasks
    if items:
        yield tr("Waiting for you:")
    yield from (line for item in items for line in waiting_lines(item, brief=brief))
    yield from _more(waiting_count(context.ledger) - len(items))
    for record in tasks.in_state("in_review", SHOWN):
        yield tr("{task} is in review: {address}", task=record.task.id, address=one_line(record.detail))
    for task in (record.task for record in tasks.in_state("pending", SHOWN) if record.task.when):
        yield tr("{task} waits until `{command}` exits 0", task=task.id, command=one_line(task.when or ""))


def waiting_lines(item: Waiting, *, brief: bool = False, output: bool = False) -> list[str]:
    """Describe a task that waits. `brief` leaves the commands out. `output` adds what a failed check printed."""
    why = reason_words(item.reason)
    if item.state == "failed":
        why = tr("failed: {why}", why=why) if item.reason else word("failed")
    held_up = [plural("holds up {n} task", "holds up {n} tasks", item.holds_up)] if item.holds_up else []
    detail = excerpt(item.detail, 1500) if output else gist(item.detail)
    if item.reason in ("question", "proposed") and not brief:
        detail = item.detail
    lines = [f"  {titled(item.id, item.title)} [{tr(', ').join([why, *held_up])}]"]
    lines += [indented(detail_words(item.reason, detail))] if detail else []
    if item.work and not brief:
        lines += [f"    {_proof_and_size(item.work)}", *(f"    {one_line(one, 600)}" for one in _evidence(item.work))]
    return lines if brief else [*lines, *(f"    $ {command}" for command in item.commands)]


def next_lines(commands: Sequence[str]) -> list[str]:
    return columns([("" if number else tr("Next:"), command) for number, command in enumerate(commands)], gap=" ")


def from_afar(command: str, root: Path | str | None) -> str:
    """Make a command of Treadle or git work from any folder, if a root is given."""
    program, _, rest = command.partition(" ")
    return f"{program} -C {shlex.quote(str(root))} {rest}" if root else command


def waiting_from_afar(item: Waiting, root: Path | None) -> Waiting:
    return replace(item, commands=[from_afar(command, root) for command in item.commands])


def _commit_count(rows: Sequence[Landed]) -> int:
    return len({commit for row in rows for commit in row.commits})


def _commit_lines(context: Context, commits: Sequence[Landed]) -> Iterator[str]:
    rows = [(one.commit[:10], one_line(one.title, 60), _proof_and_size(one)) for one in commits]
    for one, row in zip(commits, columns(rows), strict=True):
        yield f"  {row}"
        if one.kind == "task" and one.id != one.title:
            yield "    " + tr("task: {id}", id=one_line(short_id(context.ledger, one.id), 200))
        if len(one.commits) > 1:
            yield "    " + tr(
                "with its earlier {commits}", commits=listed([commit[:10] for commit in one.commits[:-1]])
            )
        yield from (f"    {one_line(line, 400)}" for line in _evidence(one))


def _proof_and_size(one: Landed) -> str:
    is_excused = one.untestable and one.proof in ("held", None)
    standing = proof_in_words("held", one_line(one.untestable or "", 300)) if is_excused else standing_words(one)
    if one.verified:
        standing += tr(", ") + tr("verified")
    return f"({standing}) {size_words(one.size)}"


def _evidence(one: Landed) -> Iterator[str]:
    yield from (f"! {flag_words(flag.kind)}: {retold(flag.detail)}" for flag in one.flags)
    yield from map(measurement_words, one.measurements)
    if one.proved_by:
        yield tr("fails without it: {tests}", tests=_few_tests(one.proved_by))
    elif one.proof and not (one.untestable or one.requirements or one.is_gain):
        yield tr(PROOFS[one.proof])
    yield from (tr("the verifier caught: {words}", words=caught.message or caught.test) for caught in one.caught)
    yield from map(requirement_words, one.requirements[:SHOWN])
    yield from _more(len(one.requirements) - SHOWN)
    if one.summary:
        yield tr("the agent said: {words}", words=one.summary)
    if one.question:
        yield tr("the agent asks: {words}", words=one.question)
    if one.confidence is not None:
        yield tr("its confidence is {number}", number=f"{one.confidence:.2f}")
    for finding in one.findings[:SHOWN]:
        place = f"{finding.file}:{finding.line}" if finding.file and finding.line else finding.file
        yield f"{word(finding.by)}, {word(finding.severity)}: {place} {finding.message}"
    yield from _more(len(one.findings) - SHOWN)


def _more(number: int) -> list[str]:
    return ["  " + tr("and {n} more", n=f"{number:,}")] if number > 0 else []
