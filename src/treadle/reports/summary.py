"""The night of one loop. `summary`, the end of a run, its alert and the dashboard all show this."""

from collections import Counter

from msgspec import Struct

from treadle.backlog.tries import tries_at
from treadle.ledger.facts import Fact
from treadle.ledger.findings import SEVERITIES
from treadle.ledger.runs import Run
from treadle.model import stops
from treadle.model.metric import Try
from treadle.project.context import Context
from treadle.reports.landed import Landed, landed_of, with_sizes
from treadle.reports.plot import MOST_TRIES
from treadle.reports.status import Status, base_of, status_of
from treadle.reports.unmerged import Unmerged, Withheld, unmerged_of, version_of
from treadle.reports.waiting import Waiting, waiting_count, waiting_in
from treadle.text import excerpt

_DAY = 24 * 3600
_LOOK_BACK = 1000


class Summary(Struct, frozen=True):
    loop: str
    branch: str
    base: str | None
    landed: list[Landed]  # exactly what `merge` would take; what needs reading most comes first
    withheld: list[Withheld]
    merged: list[Landed]  # in the last day, by a loop whose work goes straight to the base
    waiting: list[Waiting]
    waiting_count: int  # `waiting` may be cut short
    open_findings: dict[str, int]  # by severity
    since: float | None  # the start of the first run that the cost is of
    calls: int
    unpriced_calls: int
    cost_usd: float | None
    cost_is_estimate: bool
    error: str | None  # that ended the last run, or that an undo has left
    commands: list[str]
    status: Status
    tries: list[Try] = []  # the latest at the loop's metric

    @property
    def version(self) -> str:
        return version_of(commit for row in self.landed for commit in row.commits)

    @property
    def urgency(self) -> tuple[bool, ...]:
        """The greater, the sooner it should be read. With none true, there is nothing to read."""
        commits = [*self.landed, *self.merged]
        stopped = stops.of(self.status.stopped or "done").kind
        waits = bool(self.waiting_count or self.status.counts["in_review"])
        doubted = any(any(commit.doubt) for commit in commits)
        news = bool(commits or self.withheld or self.open_findings) or self.status.running or stopped == "limit"
        return self.status.crashed or bool(self.error) or stopped == "failure", waits, doubted, news


def summary_of(context: Context, most_waiting: int = -1) -> Summary:
    loop, ledger, status = context.loop, context.ledger, status_of(context)
    base, latest = base_of(context), ledger.runs.latest()
    unmerged = unmerged_of(context, base)
    yesterday = min(context.clock.now() - _DAY, latest.started if latest else float("inf"))
    runs = _runs_behind(context, unmerged.landed, yesterday)
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    severities = Counter(finding.severity for finding in ledger.findings.all("open"))
    return Summary(
        loop=loop.name,
        branch=loop.branch,
        base=base.name if base else None,
        landed=_by_doubt(unmerged.landed),
        withheld=unmerged.withheld,
        merged=_by_doubt(_merged_since(context, yesterday, unmerged)),
        waiting=waiting_in(context, most_waiting),
        waiting_count=waiting_count(ledger),
        open_findings={name: severities[name] for name in reversed(SEVERITIES) if severities[name]},
        since=min((run.started for run in runs), default=None),
        calls=sum(run.calls for run in runs),
        unpriced_calls=sum(run.calls - run.priced for run in runs),
        cost_usd=round(sum(costs), 8) if costs else None,
        cost_is_estimate=any(run.estimated for run in runs),
        error=last_error(context) if status.stopped == "error" else _broken_by_undo(context),
        commands=_next_commands(context, status, unmerged, findings=bool(severities)),
        status=status,
        tries=tries_at(context, loop.metric, MOST_TRIES),
    )


def last_error(context: Context) -> str | None:
    said = [event.text for event in context.ledger.journal.latest(100) if event.kind == "stopped"]
    return excerpt(said[-1].removeprefix("error: "), 1000) if said else None


def _broken_by_undo(context: Context) -> str | None:
    ref, commit, trouble = context.ledger.facts.get(Fact.BROKEN_BY_UNDO, tuple[str, str, str]) or ("", "", None)
    return trouble if trouble and context.repo.resolve(ref) == commit else None


def _next_commands(context: Context, status: Status, unmerged: Unmerged, *, findings: bool) -> list[str]:
    loop, counts = context.loop, status.counts
    name = f" {loop.name}" if len(context.project.loop_names()) > 1 else ""
    commands = []
    if status.running:
        commands.append("treadle log -f")
    if status.stopped == "failures":
        commands.append("treadle doctor")
    if waiting_count(context.ledger):
        commands.append("treadle inbox")
    if findings:
        commands.append(f"treadle findings{name}")
    conflicting = (context.ledger.tasks.get(one.id) for one in unmerged.withheld if one.reason == "conflict")
    has_conflict = any(record and record.state == "done" for record in conflicting)
    if not status.running and (counts["running"] or has_conflict or any(context.ledger.tasks.ready())):
        commands.append(f"treadle {_way_to_go_on(context)}{name}")
    if unmerged.merge_by:
        commands.append(f"git merge {loop.branch}" if unmerged.merge_by == "git" else f"treadle merge{name}")
    return commands


def _way_to_go_on(context: Context) -> str:
    if any(attempt.order.agent is None for attempt in context.ledger.attempts.open()):
        return "ingest"
    return "run" if context.loop.agent else "next"


def _merged_since(context: Context, since: float, unmerged: Unmerged) -> list[Landed]:
    loop, ledger = context.loop, context.ledger
    if not (loop.level == 3 or loop.deliver == "pr" or context.works_here):
        return []
    events = (event for event in ledger.journal.latest(_LOOK_BACK) if event.at >= since)
    tasks = dict.fromkeys(event.task for event in events if event.task and event.kind in ("landed", "merged"))
    waiting = {row.id for row in unmerged.landed} | {row.id for row in unmerged.withheld}
    records = filter(None, (ledger.tasks.get(task) for task in tasks if task not in waiting))
    return with_sizes(context, [landed_of(ledger, one) for one in records if one.state == "done" and one.commit])


def _runs_behind(context: Context, unmerged: list[Landed], since: float) -> list[Run]:
    """The runs since then, or since the one that began the oldest work which is not merged."""
    ledger = context.ledger
    records = filter(None, (ledger.tasks.get(row.id) for row in unmerged))
    attempts = (ledger.attempts.get(record.history.work) for record in records)
    starts = [ledger.runs[run].started for run in {attempt.run for attempt in attempts if attempt}]
    return ledger.runs.since(min([since, *starts]))


def _by_doubt(rows: list[Landed]) -> list[Landed]:
    return sorted(rows, key=lambda one: one.doubt, reverse=True)
