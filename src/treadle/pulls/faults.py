"""What is wrong with an open pull request, put so that an agent can mend it."""

from collections.abc import Sequence

from treadle.forges.base import Forge, ForgeError, Review, Status
from treadle.text import excerpt, listed

_LOG = 5000
_MOST_LOGS = 3
_REVIEW = 20_000


def standing_reviews(forge: Forge, reviews: Sequence[Review]) -> list[Review]:
    """What maintainers have said. An approval takes back what its author said before."""
    approved = {review.author: place for place, review in enumerate(reviews) if review.verdict == "approved"}
    return [
        review
        for place, review in enumerate(reviews)
        if place > approved.get(review.author, -1)
        and (review.verdict == "changes" or review.body.strip() or review.remarks)
        and forge.can_write(review.author)
    ]


def review_text(review: Review) -> str:
    remarks = (f"{r.file}{f':{r.line}' if r.line else ''}: {r.body.strip()}" for r in review.remarks)
    text = "\n".join(filter(None, (review.body.strip(), *remarks)))
    return excerpt(text or "Changes are requested, with no words.", _REVIEW)


def ci_text(forge: Forge, failed: Sequence[Status]) -> str:
    parts = [f"These checks of the forge's failed on the pull request: {listed([status.name for status in failed])}"]
    for status in failed[:_MOST_LOGS]:
        try:
            log = forge.log(status)
        except ForgeError as error:  # logs expire, and need a permission of their own
            log = f"(no log: {error.message})"
        parts.append(f"{status.name}:\n{excerpt(f'{status.detail}{chr(10)}{log}', _LOG)}")
    return "\n\n".join(parts)
