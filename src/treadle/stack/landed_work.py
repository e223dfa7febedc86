"""What has become of landed work while Treadle was away: merged, squashed, rebased or thrown out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from treadle.git.objects import Change, Merged
from treadle.git.repo import Logged
from treadle.model.task import TaskRecord
from treadle.project.context import Context
from treadle.sources.ticks import ticked
from treadle.stack import messages

_MOST_CANDIDATES = 50
_FEWEST_LINES, _MOSTLY = 3, 0.7


class Taken(NamedTuple):
    in_base: list[Logged]  # in the person's version, which stands
    left_out: list[Logged]


class LandedWork:
    def __init__(self, context: Context) -> None:
        self._repo, self._objects = context.repo, context.repo.objects
        self._loop, self._source, self._ledger = context.loop, context.source, context.ledger
        self._paths: dict[str, set[str]] = {}

    def own_commits(self, tip: str, *others: str) -> list[Logged]:
        return self._repo.log("--first-parent", tip, *(f"^{other}" for other in others))

    def in_force(self, commits: list[Logged], base: str) -> list[Logged]:
        """Those whose change the branch still holds: not merges of the base, nor work that was undone or left out."""
        kept: list[Logged] = []
        for commit in commits:
            ended = [task for key in (messages.DROPPED, messages.TAKEN, messages.UNDO) for task in commit.trailers(key)]
            latest = {messages.trailer(earlier, messages.TASK): earlier for earlier in kept} if ended else {}
            cancelled = [latest[task] for task in ended if task in latest]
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
            if self._adds_nothing(self._objects.merge(into, commit.commit), into):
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

    def taken(self, commits: list[Logged], base: str) -> Taken:
        """What a person's squash, with touches of their own, has made of these commits."""
        landings = [commit for commit in commits if commit.trailers(messages.TASK) and len(commit.parents) == 1]
        fork = self._repo.merge_base(base, landings[-1].commit) if landings else None
        if not fork or fork == base:
            return Taken([], [])
        named = {id for commit in self._repo.log(f"{fork}..{base}") for id in commit.trailers(messages.ATTEMPT)}
        moved = {change.path for change in self._objects.changes(fork, base)}
        bringing = {commit.commit: self._bringing_tick_of(commit, fork, base) for commit in landings}
        taken = Taken([], [])
        for commit in (commit for commit in landings if not moved.isdisjoint(self.paths_of(commit.commit))):
            found, added = self._lines_in(commit.commit, fork, base)
            clashes = not self._is_clean(self._objects.apply(commit.parents[0], commit.commit, base))
            # A tick alone may have been made by hand, beside some other edit.
            if (
                messages.trailer(commit, messages.ATTEMPT) in named
                or (bringing[commit.commit] and (found or clashes))
                or found >= max(1 if clashes and found == added else _FEWEST_LINES, _MOSTLY * added)
            ):
                taken.in_base.append(commit)
        squashes = {bringing[commit.commit] for commit in taken.in_base} - {None}
        for commit in (commit for commit in landings if moved.isdisjoint(self.paths_of(commit.commit))):
            if messages.trailer(commit, messages.ATTEMPT) in named or bringing[commit.commit] in squashes:
                taken.left_out.append(commit)
        return taken

    def note(self, taken: Taken, base: str) -> None:
        records = {record.commit: record for record in self._ledger.tasks.unmerged()}
        for commit in (commit for commit in taken.left_out if commit.commit in records):
            self.discard(records[commit.commit], "was left out of your squash")
        for commit in (c for c in taken.in_base if c.commit in records and not self.is_in(c.commit, base)):
            text = f"the base has your own version of its work, which stands in the place of {commit.commit[:10]}"
            self._ledger.journal.add("warning", text, records[commit.commit].task.id)

    def taken_out(self, before: str, after: str, among: Iterable[TaskRecord]) -> Iterator[TaskRecord]:
        """The tasks whose work one commit has, and the other wholly lacks."""
        differing = {change.path for change in self._objects.changes(before, after)}
        for record in among:
            if not record.commit or not (paths := self.paths_of(record.commit)) or not paths <= differing:
                continue
            is_behind = self._repo.contains(before, record.commit)
            if not (is_behind or self.is_in(record.commit, before)):
                continue
            fork = is_behind and not self._repo.contains(after, record.commit) and self._repo.merge_base(before, after)
            is_cut_off = fork and paths.isdisjoint(change.path for change in self._objects.changes(fork, after))
            again = self._objects.apply(f"{record.commit}^", record.commit, after)
            added = {change.path for change in self._objects.changes(after, again.tree)}
            if is_cut_off or (self._is_clean(again) and paths <= added):
                yield record

    def is_in(self, commit: str, place: str) -> bool:
        """Whether a place has all that this commit changed."""
        parent = self._repo.resolve(f"{commit}^")
        return bool(parent and self._adds_nothing(self._objects.apply(parent, commit, place), place))

    def ticks(self, commit: Logged) -> bool:
        return any(self._source.owns(change.path) for change in self._changes_of(commit.commit))

    def discard(self, record: TaskRecord, how: str) -> None:
        """Only a person can say whether it is wanted again."""
        detail = f"its commit {(record.commit or '')[:10]} {how}"
        now = replace(record, state="needs_human", reason="discarded", detail=detail, proof=None)
        self._ledger.transitions.restore(record, now, "discarded", detail)

    def _bringing_tick_of(self, commit: Logged, fork: str, base: str) -> str | None:
        task = [messages.trailer(commit, messages.TASK) or ""]
        for file in (change.path for change in self._changes_of(commit.commit) if self._source.owns(change.path)):
            for other in self._repo.log("--first-parent", f"{fork}..{base}", path=file)[:_MOST_CANDIDATES]:
                was, now = (
                    ticked(self._objects, self._source, tree, file, task) == tree
                    for tree in (other.parents[0], other.commit)
                )
                if now and not was:
                    return other.commit
        return None

    def _lines_in(self, commit: str, fork: str, base: str) -> tuple[int, int]:
        """How many of the lines that it adds have come into the base, and how many it adds."""
        added = found = 0
        for path, old, new in (change for change in self._changes_of(commit) if not self._source.owns(change.path)):
            items = (old, new, self._objects.item(fork, path), self._objects.item(base, path))
            was, now, forked, there = (
                {line.strip() for line in self._objects.read(item).splitlines()} if item and item.is_file else set()
                for item in items
            )
            lines = {line for line in now - was - forked if any(map(str.isalnum, line.decode(errors="replace")))}
            added, found = added + len(lines), found + len(lines & there)
        return found, added

    def _changes_of(self, commit: str) -> list[Change]:
        parent = self._repo.resolve(f"{commit}^")
        return self._objects.changes(parent, commit) if parent else []

    def paths_of(self, commit: str) -> set[str]:
        """What it changes, but for the task file."""
        if commit not in self._paths:
            self._paths[commit] = {c.path for c in self._changes_of(commit) if not self._source.owns(c.path)}
        return self._paths[commit]

    def _is_clean(self, merged: Merged) -> bool:
        return all(map(self._source.owns, merged.conflicts))

    def _find(self, record: TaskRecord, commit: Logged, base: str, tip: str | None, home: str | None) -> None:
        task, attempt = record.task.id, messages.trailer(commit, messages.ATTEMPT)
        for place in filter(None, (base, tip)):
            copies = self._repo.log(
                "--fixed-strings", f"--grep={messages.ATTEMPT}: {attempt}", place, f"^{commit.commit}"
            )
            copies = [c for c in copies if not self.paths_of(commit.commit).isdisjoint(self.paths_of(c.commit))]
            is_there = copies or place == home or self.is_in(commit.commit, place)
            if is_there or (place == base and self.taken([commit], base).in_base):
                self._ledger.tasks.relocate(
                    task,
                    copies[0].commit if copies else commit.commit if place == base else place,
                    unmerged=place != base,
                )
                return
        self.discard(record, f"is no longer on {self._loop.branch}, and its work is not in the base")

    def _edits_tasks(self, commit: Logged) -> bool:
        """Whether a person changed the task file in this commit. That is work, where a tick is not."""
        return not commit.trailers(messages.LOOP) and len(commit.parents) == 1 and self.ticks(commit)

    def _adds_nothing(self, merged: Merged, to: str, *, exactly: bool = False) -> bool:
        """Task files do not count, unless `exactly`."""
        paths = merged.conflicts + [change.path for change in self._objects.changes(to, merged.tree)]
        return not paths if exactly else all(map(self._source.owns, paths))
