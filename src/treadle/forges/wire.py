"""The replies that GitHub and Gitea give alike, with only the fields that are read."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from treadle.forges import base as values


class User(Struct):
    login: str = ""


def login(user: User | None) -> str:
    return user.login if user else ""


class Label(Struct):
    name: str = ""


class Repository(Struct):
    id: int
    private: bool = False
    archived: bool = False
    has_issues: bool = True
    has_pull_requests: bool = True
    has_actions: bool = False
    default_branch: str = ""
    allow_squash_merge: bool = True
    allow_merge_commit: bool = True
    allow_rebase_merge: bool = True
    default_merge_style: str = "merge"


class Permission(Struct):
    permission: str


class Dependencies(Struct):
    blocked_by: int = 0


class Issue(Struct):
    number: int
    title: str
    state: str
    html_url: str
    updated_at: datetime
    comments: int = 0
    body: str | None = None
    user: User | None = None
    labels: list[Label | str] | None = None
    pull_request: Any = None
    issue_dependencies_summary: Dependencies | None = None

    def plain(self) -> values.Issue:
        return values.Issue(
            number=self.number,
            title=self.title,
            body=_text(self.body),
            author=login(self.user),
            labels=tuple(label if isinstance(label, str) else label.name for label in self.labels or ()),
            open=self.state == "open",
            url=self.html_url,
            updated=self.updated_at.timestamp(),
            comments=self.comments,
            may_be_blocked=not self.issue_dependencies_summary or bool(self.issue_dependencies_summary.blocked_by),
        )


class Comment(Struct):
    id: int
    body: str | None = None
    user: User | None = None
    created_at: datetime | None = None

    def plain(self) -> values.Comment:
        return values.Comment(self.id, login(self.user), _text(self.body), _seconds(self.created_at))


class Side(Struct):
    ref: str
    sha: str
    label: str = ""
    repo: Repository | None = None


class Pull(Struct):
    number: int
    html_url: str
    state: str
    head: Side
    base: Side
    title: str = ""
    body: str | None = None
    user: User | None = None
    draft: bool = False
    merged_at: datetime | None = None
    merge_commit_sha: str | None = None
    mergeable_state: str = ""

    @property
    def own(self) -> bool:
        """Anyone can give a fork's branch the name of one of ours."""
        return bool(self.head.repo and self.base.repo and self.head.repo.id == self.base.repo.id)

    def plain(self) -> values.Pull:
        return values.Pull(
            number=self.number,
            url=self.html_url,
            body=_text(self.body),
            author=login(self.user),
            # Once the branch is deleted, Gitea has its name only in the label.
            branch=self.head.label if self.head.ref.startswith("refs/pull/") else self.head.ref,
            head=self.head.sha,
            base=self.base.ref,
            state="merged" if self.merged_at else "open" if self.state == "open" else "closed",
            draft=self.draft,
            merge_commit=self.merge_commit_sha if self.merged_at else None,
            merged_at=_seconds(self.merged_at),
        )


class Review(Struct):
    id: int
    state: str
    body: str | None = None
    user: User | None = None
    dismissed: bool = False
    comments_count: int = 0


def _seconds(time: datetime | None) -> float:
    return time.timestamp() if time else 0.0


def _text(body: str | None) -> str:
    return (body or "").replace("\r\n", "\n")  # browsers send CRLF
