"""What level 3 leaves out when it merges with nobody asked."""

from treadle.delivery.merging import Choice, Selection
from treadle.project.context import Context
from treadle.stack import messages
from treadle.stack.patches import Patch
from treadle.stack.plan import Hold, Plan
from treadle.stack.reading import Reading


def short_of_doubt(context: Context) -> Choice:
    """Choose the work before the first commit that a person has yet to accept."""

    def choice(reading: Reading, whole: Plan) -> Selection:
        for place, patch in enumerate(whole.patches):
            if doubt := _doubt_of(context, reading, patch):
                task = patch.units[0]
                fix = f"Read it with `treadle show {task} --diff`; then `treadle merge`, or `treadle undo {task}`"
                later = Hold("left", f"it landed after `{task}`", task)
                holds = {unit: later for one in whole.patches[place:] for unit in one.units}
                holds[task] = Hold("left", f"`{task}` {doubt}, and nobody has accepted it. {fix}")
                return Selection(holds, was_shown=False)
        return Selection({}, was_shown=False)

    return choice


def _doubt_of(context: Context, reading: Reading, patch: Patch) -> str:
    record = reading.records.get(patch.units[0])
    if patch.logged.trailers(messages.UNTESTABLE) and not (record and record.proof == "judged"):
        return "is unproved"
    attempt = context.ledger.attempts.get(messages.trailer(patch.logged, messages.ATTEMPT))
    flags = attempt.verdict.flags_for_a_person if attempt and attempt.verdict else ()
    decision = context.ledger.journal.last_decision(patch.units[0]) if flags else None
    return f"has the flag `{flags[0]}`" if flags and not (decision and decision.kind == "approve") else ""
