"""What every forge provides. An author is a login, and is empty for a deleted account."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

from treadle.errors import TreadleError
from treadle.forges.address import Address

End = Literal["passed", "failed", "pending", "skipped"]
Queue = Literal["none", "outside", "inside"]  # whether a pull request's base has a merge queue, and it is in that


class ForgeError(TreadleError):
    """The forge could not be reached, or said no. `status` is 0 where there was no answer to go by."""

    def __init__(self, message: str, fix: str = "", status: int = 0) -> None:
        super().__init__(message, fix)
        self.status = status


class Refused(TreadleError):
    """The forge will not take one piece of work, though it may take another."""


class Issue(Struct, frozen=True):
    number: int
    title: str
    body: str
    author: str
    labels: tuple[str, ...]
    open: bool
    url: str
    updated: float
    comments: int
    may_be_blocked: bool = True  # False where the listing itself says that no open issue blocks it

    def has(self, label: str) -> bool:
        return label.casefold() in map(str.casefold, self.labels)


class Labelling(Struct, frozen=True):
    author: str
    label: str
    at: float


class IssueHistory(Struct, frozen=True):
    """`edited` is the latest time at which the title or the body may have changed."""

    labellings: tuple[Labelling, ...]
    edited: float
    reopened: float = 0.0  # when that last happened
    reopened_by: str = ""


class Comment(Struct, frozen=True):
    id: int
    author: str
    body: str
    at: float = 0.0


class Pull(Struct, frozen=True):
    number: int
    url: str
    body: str
    author: str
    branch: str
    head: str
    base: str  # the name of a branch
    state: Literal["open", "merged", "closed"]
    draft: bool = False
    merge_commit: str | None = None
    merged_at: float = 0.0


class Remark(Struct, frozen=True):
    """What a reviewer wrote about one place."""

    id: int
    file: str
    line: int | None
    body: str


class Review(Struct, frozen=True):
    id: int
    author: str
    verdict: Literal["approved", "changes", "comment"]
    body: str
    remarks: tuple[Remark, ...] = ()


class Status(Struct, frozen=True):
    """One of the forge's own checks on a commit."""

    name: str
    state: End
    detail: str = ""
    job: str = ""  # the job of the forge's own CI, where `Forge.log` has more


class Setting(NamedTuple):
    """Something about the token or the repository that gets in a loop's way."""

    level: Literal["warning", "error"]
    message: str
    fix: str


class Forge(Protocol):
    """Every method raises ForgeError rather than give an empty or partial answer."""

    address: Address
    job_account: str  # the login of the token that the forge's own CI gives each job

    @property
    def token(self) -> str: ...

    def renew_token(self) -> bool:
        """Change to a spare token if this one has expired. True if it did."""

    def me(self) -> str: ...

    def can_write(self, login: str) -> bool: ...

    def default_branch(self) -> str: ...

    def issues(self, label: str) -> list[Issue]:
        """The open issues with this label, oldest first. Pull requests are not among them."""

    def issue(self, number: int) -> Issue | None:
        """Read an issue. Also a pull request, since they share their numbers. None if it is deleted or moved."""

    def open_issue(self, title: str, body: str, is_it: Callable[[Issue], bool]) -> Issue:
        """Open an issue, unless one that we have open `is_it`."""

    def close_issue(self, number: int) -> None: ...

    def past(self, issue: Issue) -> IssueHistory: ...

    def blockers(self, issue: Issue) -> list[Issue]:
        """The open issues that it is marked as blocked by. Some may be of other repositories."""

    def comments(self, number: int) -> list[Comment]: ...

    def add_comment(self, number: int, body: str) -> Comment:
        """Post a comment. Never makes two, even if the reply is lost."""

    def edit_comment(self, comment: int, body: str) -> bool:
        """Change a comment. False if it has been deleted."""

    def delete_comment(self, comment: int) -> bool:
        """Delete a comment. False if the forge does not let it."""

    def pulls(self, prefix: str) -> list[Pull]:
        """The open pull requests from this repository's own branches whose names begin so."""

    def ended_pulls(self) -> Iterator[Pull]:
        """The latest of those that are merged or closed."""

    def pulls_from(self, branch: str) -> list[Pull]:
        """The pull requests in any state from one of its branches, oldest first."""

    def pull(self, number: int) -> Pull: ...

    def open_pull(self, branch: str, base: str, title: str, body: str, *, draft: bool = False) -> Pull:
        """Open a pull request. Never makes two, even if the reply is lost. Not every plan has a `draft`."""

    def set_draft(self, pull: Pull, draft: bool) -> str:
        """Make it a draft, or ready. Returns the forge's reason if it refuses."""

    def describe_pull(self, number: int, body: str) -> None: ...

    def reviews(self, number: int) -> list[Review]:
        """The reviews that are submitted and not dismissed, oldest first."""

    def statuses(self, commit: str) -> list[Status]:
        """The statuses that count: none that a later run has replaced."""

    def unstarted(self, pull: Pull, read: Callable[[str], bytes]) -> list[str]:
        """The workflows that run for every change, and have not for this one. `read` gives a file of its head."""

    def required_checks(self, branch: str) -> list[str]: ...

    def log(self, status: Status, commit: str) -> str:
        """The end of a check's output, where the forge gives it out."""

    def merge(self, pull: Pull) -> str:
        """Merge it if its head is still `pull.head`. Returns the forge's reason if it refuses."""

    def queue(self, pull: Pull) -> Queue: ...

    def enqueue(self, pull: Pull) -> str:
        """Merge as `merge` does, into a base with a merge queue."""

    def dequeue(self, pull: Pull) -> None: ...

    def settings(self, label: str | None, branch: str | None, base: str, *, merges: bool) -> Iterator[Setting]:
        """What would be refused to a loop that takes issues with `label`, or proposes `branch`. It changes nothing."""
