"""Gitea and Forgejo."""

import os
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Literal, TypeVar

from msgspec import Struct

from treadle.clock import Clock
from treadle.forges import wire
from treadle.forges.address import Address
from treadle.forges.api import PAUSES, Query
from treadle.forges.base import ForgeError, Issue, Labelling, Past, Pull, Remark, Review, Status
from treadle.forges.rest import RestForge

T = TypeVar("T")

_PAGE = {"limit": 50}
_VERDICTS: dict[str, Literal["approved", "changes", "comment"]] = {
    "APPROVED": "approved",
    "REQUEST_CHANGES": "changes",
    "COMMENT": "comment",
}
_ENDS: dict[str, Literal["passed", "failed"]] = {
    **dict.fromkeys(("success", "skipped"), "passed"),
    **dict.fromkeys(("failure", "error"), "failed"),
}
_LABEL_ADDED = "1"
_LATEST_PULLS = 1000


class _Event(Struct):
    type: str
    created_at: datetime
    body: str = ""
    user: wire.User | None = None
    label: wire.Label | None = None


class _Remark(Struct):
    id: int
    path: str
    body: str
    position: int = 0
    original_position: int = 0
    resolver: wire.User | None = None


class _Status(Struct):
    context: str
    status: str
    description: str = ""


class _Statuses(Struct):
    statuses: list[_Status] | None = None


class _Owner(Struct):
    id: int


class Gitea(RestForge):
    def __init__(self, address: Address, clock: Clock) -> None:
        token = (os.environ.get("GITEA_TOKEN") or os.environ.get("FORGEJO_TOKEN") or "").strip()
        fix = f"set GITEA_TOKEN; or, if this is GitHub Enterprise, GH_HOST={address.host}"
        super().__init__(address, clock, token, fix, {"Accept": "application/json"})

    def past(self, issue: Issue) -> Past:
        events = self._all(f"{self._repo}/issues/{issue.number}/timeline", list[_Event], {})
        labellings = (
            Labelling(wire.login(event.user), event.label.name, event.created_at.timestamp())
            for event in events
            if event.type == "label" and event.body == _LABEL_ADDED and event.label
        )
        # The API does not tell an edit from any other change, so every change may be one.
        return Past(tuple(labellings), issue.updated)

    def pulls_from(self, branch: str) -> list[Pull]:
        # The list cannot be narrowed to a branch, and may be very long.
        closed = islice(self._own_pulls({"state": "closed", "sort": "recentupdate"}), _LATEST_PULLS)
        pulls = {pull.number: pull for pull in chain(self.pulls(branch), map(wire.Pull.plain, closed))}.values()
        return sorted((pull for pull in pulls if pull.branch == branch), key=lambda pull: pull.number)

    def reviews(self, number: int) -> list[Review]:
        path, found = f"{self._repo}/pulls/{number}/reviews", []
        for review in self._all(path, list[wire.Review], {}):
            if review.state in _VERDICTS and not review.dismissed:
                items = self._api.get(f"{path}/{review.id}/comments", list[_Remark]) if review.comments_count else []
                remarks = tuple(
                    Remark(item.id, item.path, item.position or item.original_position or None, item.body)
                    for item in items
                    if not item.resolver
                )
                author = wire.login(review.user)
                found.append(Review(review.id, author, _VERDICTS[review.state], review.body or "", remarks))
        return found

    def statuses(self, commit: str) -> list[Status]:
        pages = self._api.numbered(f"{self._repo}/commits/{commit}/status", _Statuses, _PAGE, lambda p: p.statuses)
        items = (item for page in pages for item in page.statuses or ())
        return [Status(item.context, _ENDS.get(item.status, "pending"), item.description) for item in items]

    def log(self, status: Status) -> str:
        return ""

    def merge(self, pull: Pull) -> str:
        body = {"Do": self._repository.default_merge_style, "head_commit_id": pull.head}
        for pause in PAUSES:
            # For a while after each push, Gitea is still working out whether it can be merged.
            if "try again later" not in (refusal := self._merge("POST", pull, body)):
                break
            self._clock.sleep(pause)
        return refusal

    def _all(self, path: str, page: type[list[T]], query: Query) -> Iterator[T]:
        # Not every list has a Link header, and one that is empty may be null.
        pages: Iterator[list[T]] = self._api.numbered(path, page | None, {**query, **_PAGE})  # type: ignore[arg-type]
        return (item for items in pages for item in items)

    def _comments(self, number: int) -> list[wire.Comment]:
        return self._api.get(f"{self._repo}/issues/{number}/comments", list[wire.Comment])  # it has no pages

    def _ask_access(self, login: str) -> bool:
        try:
            return super()._ask_access(login)
        except ForgeError as error:
            if error.status != 403:
                raise
        # Only an administrator may ask about others. Those who can be assigned are the writers, but for an
        # organisation, where readers can be too.
        try:
            self._api.get(f"/orgs/{self.address.owner}", _Owner)
        except ForgeError as error:
            if error.status == 404:
                return login in map(wire.login, self._api.get(f"{self._repo}/assignees", list[wire.User]))
            if error.status != 403:
                raise
        fix = "make the token's user an administrator of the repository"
        raise ForgeError(f"{self.address.host} will not say whether {login} has write access", fix, 403)
