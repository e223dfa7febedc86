"""Why Treadle may not merge a pull request at level 3."""

from treadle.forges.base import Pull, Review, Status
from treadle.forges.trust import is_ours
from treadle.pulls.context import PullContext
from treadle.pulls.memory import PullMarker
from treadle.text import listed


def obstacle_to(pulls: PullContext, pull: Pull, notes: PullMarker, asks: list[Review], statuses: list[Status]) -> str:
    forge = pulls.forge
    if pulls.context.loop.level < 3:
        return "that is for a person"
    if pull.draft or not is_ours(forge, pull.author):
        return "it is a draft" if pull.draft else "someone without write access opened it"
    if objectors := sorted({review.author for review in asks if review.verdict == "changes"}):
        return f"{listed(objectors)} asked for changes, and has not approved since"
    if why := _untested(pulls, pull, statuses):
        return why
    if notes.flags or (notes.proof == "held" and notes.untestable):
        approvals = (review for review in forge.reviews(pull.number) if review.verdict == "approved")
        if not any(forge.can_write(review.author) for review in approvals):
            doubt = f"has the flag `{notes.flags[0]}`" if notes.flags else "is unproved"
            return f"it {doubt}, and nobody with write access has approved it"
    return "the merge queue has dropped it" if notes.queued == pull.head else ""


def _untested(pulls: PullContext, pull: Pull, statuses: list[Status]) -> str:
    if waiting := [status.name for status in statuses if status.state in ("failed", "pending")]:
        return f"these checks have not passed: {listed(waiting)}"
    passed, objects = [status for status in statuses if status.state == "passed"], pulls.context.repo.objects
    if not passed:  # just after a push there are none yet, which looks the same as having none
        return "every check on it was skipped" if statuses else "the forge has reported no check on it"
    # What passed may be only a preview or a scanner, which cannot be told from CI but by the branch's rules.
    if any(status.job for status in statuses) and not any(status.job for status in passed):
        why = "every job of its workflows was skipped"
    elif names := pulls.forge.unstarted(pull, lambda path: objects.read(objects.item(pull.head, path))):
        why = f"these workflows have not run on it: {listed(names)}"
    else:
        return ""
    required = set(pulls.forge.required_checks(pull.base))
    if required and required <= {status.name for status in passed}:
        return ""
    return f"{why}. If your CI is elsewhere, make its checks required on {pull.base}"
