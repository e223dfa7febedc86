"""What is wrong with an open pull request, put so that an agent can fix it."""

import re
from collections.abc import Sequence

from treadle.forges.base import Forge, ForgeError, Review, Status
from treadle.pulls.praise import only_praises
from treadle.text import excerpt, listed

_LOG = 8000
_MOST_LOGS = 3
_REVIEW = 20_000
# As the runners of GitHub and of Gitea write them.
_STEP = re.compile(r"^(?=(?:##\[group\]|::group::|⭐ )Run |Post job cleanup\.)", re.MULTILINE)
_FAILED = re.compile(r"^##\[error\]|❌ +Failure - |::error\b", re.MULTILINE)


def standing_reviews(forge: Forge, reviews: Sequence[Review]) -> list[Review]:
    """What maintainers have asked for. An approval takes back what its author said before."""
    approved = {review.author: place for place, review in enumerate(reviews) if review.verdict == "approved"}
    return [
        review
        for place, review in enumerate(reviews)
        if place > approved.get(review.author, -1)
        and (
            review.verdict == "changes" or not all(map(only_praises, (review.body, *(r.body for r in review.remarks))))
        )
        and forge.can_write(review.author)
    ]


def review_text(review: Review) -> str:
    remarks = (f"{r.file}{f':{r.line}' if r.line else ''}: {r.body.strip()}" for r in review.remarks)
    text = "\n".join(filter(None, (review.body.strip(), *remarks)))
    return excerpt(text or "Changes are requested, with no words.", _REVIEW)


def ci_text(forge: Forge, failed: Sequence[Status], commit: str) -> str:
    parts = [f"These checks of the forge's failed on the pull request: {listed([status.name for status in failed])}"]
    for status in failed[:_MOST_LOGS]:
        try:
            log = failed_steps(forge.log(status, commit))
        except ForgeError as error:  # logs expire, and need a permission of their own
            log = f"(no log: {error.message})"
        parts.append(f"{status.name}:\n{excerpt(status.detail, _LOG)}\n{log}".strip())
    return "\n\n".join(parts)


def failed_steps(log: str) -> str:
    """Set-up comes before the error and clean-up after it, and either may be far longer."""
    steps = [step for step in _STEP.split(log) if _FAILED.search(step)] or [log]
    steps = [steps[0], *steps[1:][1 - _MOST_LOGS :]]
    return "\n".join(excerpt(_up_to_its_failure(step), _LOG // len(steps)) for step in steps)


def _up_to_its_failure(step: str) -> str:
    last = max((found.end() for found in _FAILED.finditer(step)), default=len(step))
    return step[: last + 1000]  # an annotation may run over several lines
