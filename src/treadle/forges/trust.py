"""Whose words count. An issue's `check` is a shell command from the internet."""

import hashlib

from msgspec import Struct

from treadle.forges.base import Comment, Forge, Issue
from treadle.forges.posting import is_marked, notes_in

# A labelling touches the issue, though perhaps in the second before it is dated.
_SKEW = 2


class Vouched(Struct, frozen=True):
    """The part of our comment's notes that says which text a maintainer's label was for."""

    loop: str
    vouched: str = ""


def revision(issue: Issue) -> str:
    return hashlib.sha256(f"{issue.number}\0{issue.title}\0{issue.body}".encode(errors="replace")).hexdigest()[:32]


def is_ours(forge: Forge, author: str) -> bool:
    """Whether notes in this author's text can be believed. The loop may have run under another token before."""
    return bool(author) and (author in (forge.job_account, forge.me()) or forge.can_write(author))


def our_comment(forge: Forge, comments: list[Comment], loop: str) -> Comment | None:
    about = (c for c in comments if (notes := notes_in(c.body, Vouched)) and notes.loop == loop)
    return next((comment for comment in about if is_ours(forge, comment.author)), None)


def replies(forge: Forge, comments: list[Comment]) -> list[Comment]:
    """What maintainers wrote. The token may be a maintainer's own, so our comments are known by their notes."""
    return [c for c in comments if c.body.strip() and not is_marked(c.body) and forge.can_write(c.author)]


class Trust:
    def __init__(self, forge: Forge, label: str, loop: str) -> None:
        self._forge = forge
        self._label = label
        self._loop = loop
        self._vouched: set[str] = set()
        self._refused: dict[int, Issue] = {}

    def accepts(self, issue: Issue) -> bool:
        """Whether someone with write access wrote the issue, or labelled it after its last edit."""
        if self._forge.can_write(issue.author) or revision(issue) in self._vouched:
            return True
        if self._refused.get(issue.number) != issue and (self._labelled_since_edit(issue) or self._noted(issue)):
            self._vouched.add(revision(issue))
            return True
        self._refused[issue.number] = issue
        return False

    def _labelled_since_edit(self, issue: Issue) -> bool:
        past = self._forge.past(issue)
        # A labelling that came after this copy was read may have been for another text.
        return any(
            past.edited <= labelling.at <= issue.updated + _SKEW and self._forge.can_write(labelling.author)
            for labelling in past.labellings
            if labelling.label.casefold() == self._label.casefold()
        )

    def _noted(self, issue: Issue) -> bool:
        comment = our_comment(self._forge, self._forge.comments(issue.number), self._loop) if issue.comments else None
        if not (comment and (notes := notes_in(comment.body, Vouched)) and notes.vouched == revision(issue)):
            return False
        # Any workflow can post as the jobs' account, and some repeat what strangers wrote.
        return comment.author == self._forge.me() or self._forge.can_write(comment.author)
