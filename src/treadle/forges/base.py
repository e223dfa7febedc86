"""What every forge provides. An author is a login, and is empty for a deleted account."""

from typing import Literal, Protocol

from msgspec import Struct

from treadle.errors import TreadleError
from treadle.forges.address import Address


class ForgeError(TreadleError):
    """The forge could not be reached, or said no. `status` is 0 where there was no answer to go by."""

    def __init__(self, message: str, fix: str = "", status: int = 0) -> None:
        super().__init__(message, fix)
        self.status = status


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

    def has(self, label: str) -> bool:
        return label.casefold() in map(str.casefold, self.labels)


class Labelling(Struct, frozen=True):
    author: str
    label: str
    at: float


class Past(Struct, frozen=True):
    """`edited` is the latest time at which the title or the body may have changed."""

    labellings: tuple[Labelling, ...]
    edited: float


class Comment(Struct, frozen=True):
    id: int
    author: str
    body: str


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
    state: Literal["passed", "failed", "pending"]
    detail: str = ""
    job: int | None = None  # where `Forge.log` has more


class Forge(Protocol):
    """Every method raises ForgeError rather than give an empty or partial answer."""

    address: Address
    token: str

    def me(self) -> str: ...

    def can_write(self, login: str) -> bool: ...

    def default_branch(self) -> str: ...

    def issues(self, label: str) -> list[Issue]:
        """The open issues with this label, oldest first. Pull requests are not among them."""

    def issue(self, number: int) -> Issue | None:
        """Also a pull request, since they share their numbers. None if it is deleted or moved."""

    def past(self, issue: Issue) -> Past: ...

    def comments(self, number: int) -> list[Comment]: ...

    def add_comment(self, number: int, body: str) -> Comment:
        """Never makes two, even if the reply is lost."""

    def edit_comment(self, comment: int, body: str) -> bool:
        """False if it has been deleted."""

    def pulls(self, prefix: str) -> list[Pull]:
        """The open pull requests from this repository's own branches whose names begin so."""

    def pulls_from(self, branch: str) -> list[Pull]:
        """Those in any state from one of its branches, oldest first."""

    def pull(self, number: int) -> Pull: ...

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        """Never makes two, even if the reply is lost."""

    def describe_pull(self, number: int, body: str) -> None: ...

    def reviews(self, number: int) -> list[Review]:
        """Those that are submitted and not dismissed, oldest first."""

    def statuses(self, commit: str) -> list[Status]: ...

    def log(self, status: Status) -> str:
        """The end of a check's output, where the forge gives it out."""

    def merge(self, pull: Pull) -> str:
        """Merge it if its head is still `pull.head`. Returns the forge's reason if it refuses."""
