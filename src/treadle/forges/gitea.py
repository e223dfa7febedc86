"""Gitea and Forgejo."""

import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from itertools import chain
from types import MappingProxyType
from typing import Literal, TypeVar
from urllib.parse import quote

from msgspec import Struct

from treadle.forges import wire
from treadle.forges.address import Address
from treadle.forges.api import PAUSES, Query, if_given
from treadle.forges.base import End, ForgeError, Issue, IssueHistory, Labelling, Pull, Remark, Review, Setting, Status
from treadle.forges.rest import RestForge
from treadle.process.clock import Clock

T = TypeVar("T")

_PAGE = {"limit": 50}
_VERDICTS: dict[str, Literal["approved", "changes", "comment"]] = {
    "APPROVED": "approved",
    "REQUEST_CHANGES": "changes",
    "COMMENT": "comment",
}
_ENDS: dict[str, End] = {
    "skipped": "skipped",
    **dict.fromkeys(("success", "warning"), "passed"),
    **dict.fromkeys(("failure", "error"), "failed"),
}
# Actions reports a cancelled job as a failure, and older versions a skipped one as a success.
_UNRUN: dict[str, End] = {"Has been cancelled": "pending", "Has been skipped": "skipped"}
_JOB = re.compile(r"/actions/runs/(\d+)/jobs/\d+$")
_DRAFT = "WIP: "  # a title that begins so makes a draft
_LABEL_ADDED = "1"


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
    target_url: str = ""

    def plain(self) -> Status:
        job = _JOB.search(self.target_url)
        state = (job and _UNRUN.get(self.description)) or _ENDS.get(self.status, "pending")
        return Status(self.context, state, self.description, job[0] if job else "")


class _Statuses(Struct):
    statuses: list[_Status] | None = None


class _Named(Struct):
    id: int
    html_url: str = ""


class _Actions(Struct):
    workflow_runs: list[_Named] | None = None
    jobs: list[_Named] | None = None


class _Branch(Struct):
    enable_status_check: bool = False
    status_check_contexts: list[str] | None = None
    required_approvals: int = 0
    user_can_merge: bool = True


class Gitea(RestForge):
    job_account = "gitea-actions"
    _by_author = "created_by"
    _dependencies = "dependencies"
    _latest_first = MappingProxyType({"sort": "recentupdate"})

    def __init__(self, address: Address, clock: Clock) -> None:
        token = (os.environ.get("GITEA_TOKEN") or os.environ.get("FORGEJO_TOKEN") or "").strip()
        fix = f"set GITEA_TOKEN; or, if this is GitHub Enterprise, GH_HOST={address.host}"
        super().__init__(address, clock, [token] if token else [], fix, {"Accept": "application/json"})

    def past(self, issue: Issue) -> IssueHistory:
        events = list(self._all(f"{self._repo}/issues/{issue.number}/timeline", list[_Event], {}))
        labellings = (
            Labelling(wire.login(event.user), event.label.name, event.created_at.timestamp())
            for event in events
            if event.type == "label" and event.body == _LABEL_ADDED and event.label
        )
        reopenings = ((e.created_at.timestamp(), wire.login(e.user)) for e in events if e.type == "reopen")
        # The API does not tell an edit from any other change, so every change may be one.
        return IssueHistory(tuple(labellings), issue.updated, *max(reopenings, default=(0.0, "")))

    def pulls_from(self, branch: str) -> list[Pull]:
        # The list cannot be narrowed to a branch, and may be very long.
        pulls = {pull.number: pull for pull in chain(self.pulls(branch), self.ended_pulls())}.values()
        return sorted((pull for pull in pulls if pull.branch == branch), key=lambda pull: pull.number)

    def open_pull(self, branch: str, base: str, title: str, body: str, *, draft: bool = False) -> Pull:
        return self._open_pull(branch, base, _DRAFT + title if draft else title, body)

    def set_draft(self, pull: Pull, draft: bool) -> str:
        path = f"{self._repo}/pulls/{pull.number}"
        title = self._api.get(path, wire.Pull).title.removeprefix(_DRAFT)
        changed = self._api.read(self._api.send("PATCH", path, body={"title": _DRAFT * draft + title}), wire.Pull)
        return "" if changed.draft == draft else "its title has another mark of a draft than Treadle knows"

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
        return [item.plain() for page in pages for item in page.statuses or ()]

    def unstarted(self, pull: Pull, read: Callable[[str], bytes]) -> list[str]:
        return []  # a run has its statuses from the start, whoever pushed

    def required_checks(self, branch: str) -> list[str]:
        found = self._branch(branch)
        return (found.enable_status_check and found.status_check_contexts) or []

    def log(self, status: Status, commit: str) -> str:
        """Fetch a failed job's log. A status links to its job's page, which has other numbers than the API wants."""
        if not (link := _JOB.search(status.job)):
            return ""
        listed = self._runs(commit)
        for run in [int(link[1])] if listed is None else [run.id for run in listed.workflow_runs or ()]:
            pages = self._api.numbered(f"{self._repo}/actions/runs/{run}/jobs", _Actions, _PAGE, lambda p: p.jobs)
            for job in if_given(partial(_jobs_in, pages)) or ():
                if job.html_url.endswith(status.job):
                    return self._api.log(f"{self._repo}/actions/jobs/{job.id}/logs")
        return self._api.log(f"{self.address.url}{status.job}/logs")  # open to all, in a public repository

    def merge(self, pull: Pull) -> str:
        body = {"Do": self._repository.default_merge_style, "head_commit_id": pull.head}
        for pause in PAUSES:
            # For a while after each push, Gitea is still working out whether it can be merged.
            if "try again later" not in (refusal := self._merge("POST", pull, body)):
                break
            self._clock.sleep(pause)
        return refusal

    def settings(self, label: str | None, branch: str | None, base: str, *, merges: bool) -> Iterator[Setting]:
        yield from super().settings(label, branch, base, merges=merges)
        self.me()  # these two are refused to a token that lacks a scope, or in an organisation a role
        self.can_write(self.address.owner)
        if branch and self._repository.private and self._repository.has_actions and self._runs(base) is None:
            message = "the token cannot find the logs of Actions in this private repository, so a fix sees no error"
            yield Setting("warning", message, "use a token of the repository's owner")
        if merges and not (found := self._branch(base)).user_can_merge:
            yield Setting("error", f"the token may not merge into {base}", "allow it in the branch's protection")
        elif merges and found.required_approvals:
            yield Setting("warning", f"{base} takes only approved pull requests", "approve each, or use `level: 2`")

    def _runs(self, commit: str) -> _Actions | None:
        """Gitea 1.25 lists them only to the repository's owner."""
        return if_given(lambda: self._api.get(f"{self._repo}/actions/runs", _Actions, {"head_sha": commit, **_PAGE}))

    def _branch(self, name: str) -> _Branch:
        return if_given(lambda: self._api.get(f"{self._repo}/branches/{quote(name)}", _Branch)) or _Branch()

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
            self._api.get(f"/orgs/{self.address.owner}", _Named)
        except ForgeError as error:
            if error.status == 404:
                return login in map(wire.login, self._api.get(f"{self._repo}/assignees", list[wire.User]))
            if error.status != 403:
                raise
        fix = "make the token's user an administrator of the repository"
        raise ForgeError(f"{self.address.host} will not say whether {login} has write access", fix, 403)


def _jobs_in(pages: Iterator[_Actions]) -> list[_Named]:
    return [job for page in pages for job in page.jobs or ()]
