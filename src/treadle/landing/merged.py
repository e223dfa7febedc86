"""What has become of landed work while Treadle was away: merged, squashed, rebased or thrown out."""

from typing import cast, get_args

from treadle.git.objects import Merged
from treadle.git.repo import Logged, Repo
from treadle.landing import messages
from treadle.ledger import Ledger
from treadle.model.loop import Loop
from treadle.model.task import Proof, TaskRecord
from treadle.sources.base import Source

_MOST_CANDIDATES = 50


class Merges:
    def __init__(self, repo: Repo, loop: Loop, source: Source, ledger: Ledger) -> None:
        self._repo = repo
        self._objects = repo.objects
        self._loop = loop
        self._source = source
        self._ledger = ledger

    def own_commits(self, tip: str, *others: str) -> list[Logged]:
        return self._repo.log("--first-parent", tip, *(f"^{other}" for other in others))

    def in_force(self, commits: list[Logged], base: str) -> list[Logged]:
        """Those whose change the branch still holds: not merges of the base, nor work that was undone or left out."""
        kept: list[Logged] = []
        for commit in commits:
            dropped, undone = commit.trailers(messages.DROPPED), commit.trailers(messages.UNDO)
            latest = (
                {messages.trailer(earlier, messages.TASK): earlier for earlier in kept} if dropped or undone else {}
            )
            cancelled = [latest[task] for task in (*dropped, *undone) if task in latest]
            kept = [earlier for earlier in kept if earlier not in cancelled] if cancelled else kept
            from_base = len(commit.parents) > 1 and (
                commit.trailers(messages.LOOP) or self._repo.contains(base, commit.parents[1])
            )
            if commit.parents and not cancelled and not from_base:
                kept.append(commit)
        return kept

    def squashed(self, commits: list[Logged], into: str) -> int:
        """How many of these commits, from the first, `into` holds without having them as ancestors."""
        fork = self._repo.merge_base(into, commits[-1].commit) if commits else None
        if not fork or fork == into:
            return 0
        # The squash need not be the newest commit there, and the lines may have changed again since.
        named = {id for commit in self._repo.log(f"{fork}..{into}") for id in commit.trailers(messages.ATTEMPT)}
        paths = [c.path for c in self._objects.changes(fork, commits[-1].commit) if not self._source.owns(c.path)]
        touching = self._repo.log("--first-parent", f"{fork}..{into}", path=paths[0]) if paths else []
        candidates = [into, *(commit.commit for commit in touching[:_MOST_CANDIDATES])]
        last, by_hand = commits[-1].commit, any(map(self._edits_tasks, commits))
        if any(self._adds_nothing(self._objects.merge(c, last), c, exactly=by_hand) for c in dict.fromkeys(candidates)):
            return len(commits)
        count = 0
        for number, commit in enumerate(commits[:-1], 1):
            if by_hand and self._edits_tasks(commit):
                break
            if (messages.trailer(commit, messages.ATTEMPT) in named and number == count + 1) or self._adds_nothing(
                self._objects.merge(into, commit.commit), into
            ):
                count = number
        return count

    def account_for(self, base: str, tip: str | None, former: str | None, squashed: set[str]) -> None:
        """Settle each task that had landed and was not yet in the base. `former` is where Treadle left the branch."""
        records = self._ledger.tasks.unmerged()
        if not records:
            return
        on_branch = {commit.commit for commit in self._repo.log(tip, f"^{base}")} - squashed if tip else set()
        missing = self.own_commits(former, base, *filter(None, [tip])) if former else []
        homes = {c.commit: home for home in filter(None, (tip, base)) for c in missing[: self.squashed(missing, home)]}
        by_id = {commit.commit: commit for commit in missing}
        for record in records:
            assert record.commit
            if record.commit in on_branch:
                continue
            # It may have been rebased by hand since Treadle last moved the branch.
            if record.commit not in by_id and record.commit not in squashed and self._repo.resolve(record.commit):
                by_id |= {c.commit: c for c in self._repo.log("-1", record.commit, f"^{base}") if c.parents}
            if record.commit not in by_id or homes.get(record.commit) == base:
                self._ledger.tasks.relocate(record.task.id, record.commit, unmerged=False)
            else:
                self._find(record, by_id[record.commit], base, tip, homes.get(record.commit))

    def adopt(self, tip: str) -> None:
        """For a new ledger: take what the history says has landed as done."""
        latest: dict[str, Logged | None] = {}
        for commit in self._repo.log("--fixed-strings", f"--grep={messages.LOOP}: {self._loop.name}", tip):
            if self._loop.name in commit.trailers(messages.LOOP):
                latest |= dict.fromkeys(commit.trailers(messages.TASK), commit)
                latest |= dict.fromkeys((*commit.trailers(messages.UNDO), *commit.trailers(messages.DROPPED)))
        for task, found in latest.items():
            record = self._ledger.tasks.get(task)
            # An id such as T001 comes again in the next list, for other work.
            if found and record and record.state == "pending" and messages.subject(record.task) in found.message:
                proof = messages.trailer(found, messages.PROOF)
                self._ledger.tasks.move(
                    task,
                    ["pending"],
                    "done",
                    ("found", f"it landed before, as {found.commit[:10]}"),
                    done_by="branch",
                    commit=found.commit,
                    unmerged=True,
                    proof=cast(Proof, proof) if proof in get_args(Proof) else None,
                )

    def _find(self, record: TaskRecord, commit: Logged, base: str, tip: str | None, home: str | None) -> None:
        task, attempt = record.task.id, messages.trailer(commit, messages.ATTEMPT)
        for place in filter(None, (base, tip)):
            copies = self._repo.log(
                "--fixed-strings", f"--grep={messages.ATTEMPT}: {attempt}", place, f"^{commit.commit}"
            )
            applied = self._objects.apply(commit.parents[0], commit.commit, place)
            if copies or place == home or self._adds_nothing(applied, place):
                self._ledger.tasks.relocate(
                    task,
                    copies[0].commit if copies else commit.commit if place == base else place,
                    unmerged=place != base,
                )
                return
        detail = f"its commit {commit.commit[:10]} is no longer on {self._loop.branch}, and its work is not in the base"
        self._ledger.tasks.move(
            task,
            ["done"],
            "needs_human",
            ("discarded", detail),
            reason="discarded",
            detail=detail,
            commit=commit.commit,
        )

    def _edits_tasks(self, commit: Logged) -> bool:
        """Whether a person changed the task file in this commit. That is work, where a tick is not."""
        if commit.trailers(messages.LOOP) or len(commit.parents) != 1:
            return False
        return any(self._source.owns(change.path) for change in self._objects.changes(commit.parents[0], commit.commit))

    def _adds_nothing(self, merged: Merged, to: str, *, exactly: bool = False) -> bool:
        """Task files do not count, unless `exactly`."""
        paths = merged.conflicts + [change.path for change in self._objects.changes(to, merged.tree)]
        return not paths if exactly else all(map(self._source.owns, paths))
