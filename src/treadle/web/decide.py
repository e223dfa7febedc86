"""What the buttons do. Each calls what the command of its name calls."""

from collections.abc import Sequence
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl

from msgspec import Struct
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.i18n import later, speaking, tr
from treadle.inbox import dismiss, verbs
from treadle.inbox.lookup import deciding
from treadle.inbox.merge import merge
from treadle.inbox.undo import undo
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.reports.unmerged import version_of
from treadle.stack.plan import Plan
from treadle.text import excerpt, gist
from treadle.web import inbox
from treadle.web.render import Missing, Place, Query, names_in
from treadle.web.visit import Visit

_OUTCOMES = {
    "answer": later("{task} will go on with your answer at the next run."),
    "approve": later("{task} will go on at the next run."),
    "retry": later("{task} will start again at the next run."),
    "redo": later("{task} will be reworked at the next run."),
    "reject": later("{task} is skipped, and its work will not land."),
    "skip": later("{task} is skipped."),
}


class Notice(Struct, frozen=True):
    """It is worded only when it is shown, so that the ledger's text stays English."""

    words: str
    fields: dict[str, str] = {}
    problem: str = ""
    also: str = ""  # what follows for other tasks
    card: dict[str, Any] | None = None  # for taking the decision back
    answered: Place | None = None  # the loop of a task whose answer can still be corrected


def form_in(body: bytes) -> Query:
    return {key: value.replace("\r\n", "\n") for key, value in parse_qsl(body.decode(errors="replace"))}


def decide(visit: Visit) -> Notice:
    form = visit.query
    verb, text = form.get("verb", ""), form.get("text", "")
    if verb not in (*_OUTCOMES, "undo", "merge", "dismiss", "restore"):
        raise Missing("there is no such decision")
    context = visit.loop(to_decide=True)
    if verb == "merge":
        return _merge(context, form.get("seen", ""), names_in(form, "left"))
    if verb == "dismiss":
        return Notice(later("{id} is dismissed."), {"id": dismiss.dismiss(context, form.get("id", ""), text).id})
    if verb == "restore":
        return Notice(later("{id} counts again."), {"id": dismiss.take_back(context, form.get("id", "")).id})
    record = visit.task(context)
    # A page may be hours old, and nobody should approve work that they have not seen.
    if form.get("seen") != inbox.version_of(record):
        raise _outdated(context, record.task.id)
    since = context.ledger.journal.last_id()
    notice = _undo(context, record, text) if verb == "undo" else _verb(visit, context, verb, record, text)
    return replace(notice, also=_side_effects(context, record.task.id, since))


def _verb(visit: Visit, context: Context, verb: str, record: TaskRecord, text: str) -> Notice:
    decided = verbs.decide(context, verb, record, text)
    after, values = decided.record, {"task": decided.record.task.id, "commit": (decided.record.commit or "")[:10]}
    if decided.sent_back:
        return Notice(later("{task} did not land, and goes back to the agent."), values, excerpt(after.detail, 1500))
    can_return = after.state == "skipped" and record.reason != "proposed"
    card = inbox.card(context, visit.place(context), after) if can_return else None
    return Notice(_outcome(verb, after), values, card=card, answered=visit.place(context) if verb == "answer" else None)


def _outdated(context: Context, name: str) -> TreadleError:
    with speaking(context.loop.language):
        return TreadleError(tr("`{name}` has changed since that page was shown, so nothing was done.", name=name))


def _outcome(verb: str, after: TaskRecord) -> str:
    if after.state == "in_review":
        return later("{task} has a pull request.")
    if after.state == "done":
        return later("{task} landed as {commit}.") if after.commit else later("{task} is done.")
    return _OUTCOMES[verb]


def _undo(context: Context, record: TaskRecord, note: str) -> Notice:
    with deciding(context, record):
        undone = undo(context, record.task.id, note)
    values = {"task": record.task.id, "commit": undone.commit[:10]}
    if undone.fault:
        return Notice(later("{task} is reverted, and now the checks fail."), values, excerpt(undone.fault, 1500))
    return Notice(later("{task} is reverted by {commit}, and skipped."), values)


def _merge(context: Context, seen: str, left: Sequence[str]) -> Notice:
    def confirm(plan: Plan) -> None:
        if version_of(patch.commit for patch in plan.patches) != seen:
            holds = (
                f"\n`{name}`: {gist(hold.detail)}" for name, hold in plan.withheld.items() if hold.reason != "left"
            )
            raise TreadleError(_outdated(context, context.loop.branch).message + "".join(islice(holds, 10)))

    merged = merge(context, except_for=left, confirm=confirm)
    if not merged.taken:
        return Notice(later("There is nothing to merge."))
    some, whole = later("{base} now has some of the work of {branch}"), later("{base} now has the work of {branch}")
    return Notice(some if merged.not_taken else whole, {"base": merged.base, "branch": context.loop.branch})


def _side_effects(context: Context, task: str, since: int) -> str:
    """What a decision has done to other tasks."""
    events = (event for event in context.ledger.journal.since(since) if event.kind == "set aside")
    lines = [f"{event.task}: {event.text}" for event in events]
    is_skipped = (record := context.ledger.tasks.get(task)) and record.state == "skipped"
    return "\n".join([*lines, *(verbs.consequences(context, task) if is_skipped else ())])
