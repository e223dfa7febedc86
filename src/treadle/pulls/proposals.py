"""Verified work on its way to a pull request. If the forge does not take it, it is kept, and costs no second call.

It is kept as a commit on top of the work, whose message is the Proposal. Once the work itself is on the remote, that
commit goes there too, where a run with no ledger finds it.
"""

import msgspec

from treadle.errors import TreadleError
from treadle.forges.base import ForgeError, Pull, Refused
from treadle.forges.posting import notes_in
from treadle.model.task import Task
from treadle.pulls.context import PullContext
from treadle.pulls.memory import PullMarker
from treadle.pulls.remote import digest
from treadle.stack import messages


class Proposal(msgspec.Struct, frozen=True):
    body: str  # its notes name the commit
    replaces: str | None  # where the branch stood
    pull: int | None  # None: one is to be opened

    @property
    def notes(self) -> PullMarker:
        return notes_in(self.body, PullMarker) or PullMarker("")


class Proposals:
    def __init__(self, pulls: PullContext) -> None:
        self.unopened: set[str] = set()  # tasks whose branch is pushed, and whose pull request is refused
        self._pulls = pulls
        self._repo = pulls.context.repo

    def send(self, task: Task, proposal: Proposal) -> Pull:
        """Push the branch, then open or describe its pull request. Raises Refused if the forge says no to either."""
        pulls, commit, branch = self._pulls, proposal.notes.checked, self._pulls.branch(task.id)
        pushed = pulls.tips(task.id)[1] == commit
        try:
            if not pushed and (proposal.pull is None or pulls.forge.pull(proposal.pull).state == "open"):
                self._require_own(branch, proposal)
                self._make_a_draft(proposal)
                pulls.remote.push(commit, branch, proposal.replaces)
            pushed = True
            pull = self._describe(task, proposal)
        except TreadleError as error:
            self._keep(task, proposal, shared=pushed)
            if isinstance(error, ForgeError) and error.status in (403, 422):
                self.unopened.add(task.id)
                raise Refused(error.message) from None
            raise
        self.drop(task)
        return pull

    def kept(self, task: Task) -> Proposal | None:
        """The kept proposal that is for the task as it is now, and whose branch nobody has moved."""
        pulls, ref = self._pulls, self._ref(task)
        if not (commit := self._repo.resolve(ref) or pulls.remote.fetch(ref, ref)):
            return None
        try:
            proposal = msgspec.json.decode(self._repo.log("-1", commit)[0].message, type=Proposal)
        except msgspec.DecodeError:
            return None
        notes, head = proposal.notes, pulls.tips(task.id)[1]
        is_open = not proposal.pull or task.id in pulls.memory.followed()
        if is_open and (notes.title, notes.revision) == (digest(task.title), pulls.revision(task)):
            if head == notes.checked or (head == proposal.replaces and self._repo.resolve(notes.checked)):
                return proposal
            if not head and not proposal.pull and proposal.replaces:  # the branch that was in its way is gone
                return msgspec.structs.replace(proposal, replaces=None)
        self.drop(task)
        return None

    def drop(self, task: Task) -> None:
        self.unopened.discard(task.id)
        if self._repo.resolve(ref := self._ref(task)):
            self._pulls.remote.share(ref, None)
            self._repo.set_refs({ref: None})

    def _describe(self, task: Task, proposal: Proposal) -> Pull:
        pulls = self._pulls
        if not proposal.pull:
            title = pulls.quote.line(self._repo.log("-1", proposal.notes.checked)[0].message.partition("\n")[0])
            branch, draft = pulls.branch(task.id), bool(proposal.notes.held)
            return pulls.forge.open_pull(branch, pulls.base, title, proposal.body, draft=draft)
        pulls.forge.describe_pull(proposal.pull, proposal.body)
        return pulls.forge.pull(proposal.pull)

    def _make_a_draft(self, proposal: Proposal) -> None:
        """Do that before held work is added to an open pull request. Where the forge will not, the notes hold it."""
        hold, forge = proposal.notes.held, self._pulls.forge
        if hold and not hold.is_draft and proposal.pull and not (pull := forge.pull(proposal.pull)).draft:
            forge.set_draft(pull, True)

    def _require_own(self, branch: str, proposal: Proposal) -> None:
        """Refuse a branch that is somebody else's.

        A branch that no pull request has had is replaced only if a run that died left it there.
        """
        head = proposal.replaces
        if proposal.pull or not head or messages.trailer(self._repo.log("-1", head)[0], messages.ATTEMPT):
            return
        if all(pull.head != head for pull in self._pulls.forge.pulls_from(branch)):
            raise Refused(f"the branch {branch} has someone else's commits and no pull request: rename or delete it")

    def _keep(self, task: Task, proposal: Proposal, *, shared: bool) -> None:
        work, message = proposal.notes.checked, msgspec.json.encode(proposal).decode()
        commit = self._repo.objects.scratch_commit(self._repo.objects.tree_of(work), work, message=message)
        self._repo.set_refs({self._ref(task): commit})
        if shared:
            self._pulls.remote.share(self._ref(task), commit)

    def _ref(self, task: Task) -> str:
        return self._pulls.context.loop.kept_ref(f"proposals/{digest(task.id)}")
