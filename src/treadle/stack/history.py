"""The ledger follows git: landings that it has no record of, and work that a person has reverted or reset away."""

from collections.abc import Iterator, Mapping
from typing import Literal, cast, get_args

from msgspec import Struct
from msgspec.structs import replace

from treadle.git.repo import Logged
from treadle.ledger.facts import Fact
from treadle.model.task import Aside, History, Proof, TaskRecord
from treadle.project.context import Context
from treadle.stack import TIP, messages
from treadle.stack.earlier_work import landed_commits
from treadle.stack.patches import REVERTS
from treadle.stack.reverts import Reverts

Fate = Literal["landed", "undone", "reverted", "dropped", "set aside"]
_MOST_COMMITS, _MOST_TASKS = 200, 500


class _Found(Struct, frozen=True):
    commit: str  # the one that landed
    fate: Fate
    unmerged: bool = False


class _Read(Struct):
    heads: dict[str, str] = {}  # where each branch stood when it was last read
    found: dict[str, _Found] = {}  # by task. They wait here until their task is listed


class GitHistory:
    def __init__(self, context: Context) -> None:
        self._context, self._repo, self._loop, self._ledger = context, context.repo, context.loop, context.ledger
        self._work = Reverts(context)
        self._read = self._ledger.facts.get(Fact.HISTORY, _Read) or _Read()

    def is_behind(self, heads: Mapping[str, str | None]) -> bool:
        """Whether somebody else has moved one of these refs since it was last read."""
        return any(head and head != self._read.heads.get(ref) for ref, head in heads.items())

    def follow(self, heads: Mapping[str, str | None]) -> None:
        """Take in what has happened on these refs, the base first."""
        is_first = not self._read.heads
        moved = {ref: head for ref, head in heads.items() if head and head != self._read.heads.get(ref)}
        if not moved:
            return
        fates: dict[str, _Found] = {}
        base = next(filter(None, heads.values()))
        with self._ledger.transaction():
            for ref, head in moved.items():
                was = self._repo.resolve(self._read.heads[ref]) if ref in self._read.heads else None
                self._note_fates(self._news(head), fates, unmerged=ref == self._loop.ref)
                self._withdraw_what_is_reverted(head)
                if was and ref != self._loop.ref and not self._repo.contains(head, was):
                    self._withdraw_what_is_cut_off(was, head)
                self._read.heads[ref] = head
            if is_first:
                self._note_former_tips(base, fates)
            for task, found in fates.items():
                self._take_in(task, found)
            self._restore_what_is_back(base)
            for record in list(filter(None, map(self._ledger.tasks.get, self._read.found))):
                self._claim(record)
            self._ledger.facts.set(Fact.HISTORY, self._read)

    def note_move(self, ref: str, was: str | None, commit: str) -> None:
        """Note that Treadle has moved a branch, so that there is nothing to read, and a move back is noticed."""
        if ref == self._loop.ref:
            is_read = self._read.heads and (not was or was == self._read.heads.get(ref))
        else:
            is_read = ref in self._read.heads
        if is_read and self._repo.resolve(ref) == commit:
            self._read.heads[ref] = commit
            self._ledger.facts.set(Fact.HISTORY, self._read)

    def _claim(self, record: TaskRecord) -> bool:
        """Give a task the state that history has for it, if it has one."""
        found = self._read.found.get(record.task.id)
        if not found or record.state in ("running", "in_review") or not self._repo.resolve(found.commit):
            return False
        landing = self._repo.log("-1", found.commit)[0]
        if not messages.is_about(record.task, landing.message):  # an id such as T001 comes again, for other work
            return False
        del self._read.found[record.task.id]
        for attempt in _attempts_at(record.task.id, landing):
            self._ledger.attempts.note_landing(attempt, record.task.id)
        is_ticked_there = found.fate == "landed" and not found.unmerged and self._work.ticks(found.commit)
        if self._loop.repeat or (is_ticked_there and record.state == "pending"):
            return False  # it has been asked for again
        proof = messages.trailer(landing, messages.PROOF)
        self._ledger.transitions.finish(
            record,
            "found",
            f"it landed before, as {found.commit[:10]}",
            by="branch",
            commit=found.commit,
            unmerged=found.unmerged,
            proof=cast(Proof, proof) if proof in get_args(Proof) else None,
        )
        if found.fate != "landed":
            self._withdraw(self._ledger.tasks[record.task.id], found.fate)
        return True

    def claim(self, record: TaskRecord) -> bool:
        """Give a task that a command has listed since the state that history has for it."""
        if record.task.id not in self._read.found:
            return False
        with self._ledger.transaction():
            claimed = self._claim(record)
            self._ledger.facts.set(Fact.HISTORY, self._read)
        return claimed

    def _news(self, head: str) -> list[Logged]:
        words = (f"--grep={messages.LOOP}: {self._loop.name}", "--grep=This reverts commit")
        return self._repo.log("--topo-order", "--fixed-strings", *words, head, *self._seen())

    def _seen(self) -> list[str]:
        return [f"^{old}" for old in set(self._read.heads.values()) if self._repo.resolve(old)]

    def _note_fates(self, commits: list[Logged], fates: dict[str, _Found], *, unmerged: bool) -> None:
        reverted: dict[str, dict[str, _Found]] = {}
        for commit in commits:
            if self._loop.name not in commit.trailers(messages.LOOP):
                for target in filter(None, map(self._repo.resolve, REVERTS.findall(commit.message))):
                    again = {task: _flipped(found) for task, found in reverted.get(target, {}).items()}
                    reverted[commit.commit] = again or dict(self._reverted_by(target))
                    fates |= reverted[commit.commit]
                continue
            landed, undone = commit.trailers(messages.TASK), commit.trailers(messages.UNDO)
            taken_back = [*undone, *commit.trailers(messages.DROPPED)]
            for task in dict.fromkeys((*landed, *taken_back)):
                last = fates.get(task) or self._read.found.get(task)
                if landed.count(task) <= taken_back.count(task):  # a squash may name both
                    landing = last.commit if last else commit.commit
                    fates[task] = _Found(landing, "undone" if task in undone else "dropped")
                elif not (last and last.fate == "reverted" and not self._repo.contains(commit.commit, last.commit)):
                    fates[task] = _Found(commit.commit, "landed", unmerged)

    def _reverted_by(self, target: str) -> Iterator[tuple[str, _Found]]:
        """The tasks that reverting this commit takes out. For a merge, that is all that it brought."""
        for commit in self._repo.log(target, f"^{target}^") if self._repo.resolve(f"{target}^") else ():
            if self._loop.name in commit.trailers(messages.LOOP):
                yield from ((task, _Found(commit.commit, "reverted")) for task in commit.trailers(messages.TASK))

    def _note_former_tips(self, base: str, fates: dict[str, _Found]) -> None:
        """For a new ledger, read where the branch once stood. Work may have been squashed, undone or set aside."""
        formers = self._repo.refs(self._loop.kept_ref("former")).values()
        tips = [*formers, *self._repo.refs(self._loop.kept_ref(TIP)).values()]
        commits = self._repo.log("--topo-order", *tips, "--not", *self._read.heads.values()) if tips else []
        undone = {task for commit in commits for task in commit.trailers(messages.UNDO)}
        found: dict[str, _Found] = {}
        for commit in commits:
            task = messages.trailer(commit, messages.TASK)
            if not task or task in fates:
                continue
            if self._work.is_in(commit.commit, base):
                found[task] = _Found(commit.commit, "landed")
            elif task in undone:
                found.setdefault(task, _Found(commit.commit, "undone"))
            elif any(self._repo.contains(former, commit.commit) for former in formers):
                found.setdefault(task, _Found(commit.commit, "set aside"))
        fates |= found

    def _take_in(self, task: str, found: _Found) -> None:
        landing, record = self._repo.log("-1", found.commit)[0], self._ledger.tasks.get(task)
        self._read.found.pop(task, None)
        if found.fate == "dropped":
            return
        if task in landing.trailers(messages.TASK) and not self._is_recorded(task, landing):
            self._read.found[task] = found
        elif found.fate != "landed" and record and record.state == "done" and record.commit:
            is_its_work = record.history.work in (None, *landing.trailers(messages.ATTEMPT))
            if found.fate == "undone" or is_its_work:
                self._withdraw(record, found.fate)

    def _is_recorded(self, task: str, landing: Logged) -> bool:
        """Whether the ledger has seen each attempt at this task land that the commit names."""
        attempts = _attempts_at(task, landing)
        return bool(attempts) and all(map(self._ledger.attempts.landed_for, attempts))

    def _withdraw_what_is_reverted(self, head: str) -> None:
        """Withdraw the work that a commit only takes out.

        By their files, since a revert need name no task. Work that merely goes with some other change stays done.
        """
        others = ("--no-merges", "--invert-grep", f"--grep=^{messages.LOOP}: ", f"-{_MOST_COMMITS}")
        commits = [commit for commit in self._repo.log(*others, head, *self._seen()) if commit.parents]
        recent = self._ledger.tasks.lately_landed(_MOST_TASKS) if commits else []
        for commit in commits:
            out = {r.commit: r for r in self._work.taken_out(commit.parents[0], commit.commit, recent) if r.commit}
            is_no_more = self._work.paths_of(commit.commit) == {p for own in out for p in self._work.paths_of(own)}
            for own, record in out.items() if is_no_more else ():
                if not self._work.is_in(own, head):
                    self._withdraw(record, "reverted")
                    recent.remove(record)

    def _withdraw_what_is_cut_off(self, was: str, head: str) -> None:
        for record in self._work.taken_out(was, head, self._ledger.tasks.lately_landed(_MOST_TASKS)):
            assert record.commit
            homes = self._repo.branches_with(record.commit)
            if self._loop.ref in homes and self._loop.level < 3:  # at level 3 it would be merged again at once
                self._ledger.tasks.relocate(record.task.id, record.commit, unmerged=True)
            elif not set(homes) - {self._loop.ref}:
                self._withdraw(record, "dropped")

    def _restore_what_is_back(self, base: str) -> None:
        for record in self._ledger.tasks.with_reason("discarded"):
            if record.commit and self._work.is_in(record.commit, base):
                text = "its work is in the base after all"
                self._ledger.transitions.finish(record, "found", text, by="branch", proof=None, commit=record.commit)

    def _withdraw(self, record: TaskRecord, fate: Fate) -> None:
        if fate == "undone":
            self._ledger.transitions.skip(record, "undone", "a commit has undone it", History(), "undone")
        else:
            how = "has been reverted" if fate == "reverted" else "is in no branch any more"
            discard(self._context, record, f"its commit {(record.commit or '')[:10]} {how}")


def discard(context: Context, record: TaskRecord, why: str) -> None:
    """Put a task in the inbox whose work a person has thrown out. Only they can say whether it is wanted again."""
    commits, history = tuple(landed_commits(context, record)), record.history
    if len(commits) > 1:
        history = replace(history, aside=Aside(commits, tuple(range(len(commits))), why))
    now = replace(record, state="needs_human", reason="discarded", detail=why, proof=None, history=history)
    context.ledger.transitions.restore(record, now, "discarded", why)


def _attempts_at(task: str, landing: Logged) -> list[str]:
    """The attempts at this task that a commit names. A squash names several tasks."""
    pairs = zip(landing.trailers(messages.ATTEMPT), landing.trailers(messages.TASK), strict=False)
    return [attempt for attempt, of in pairs if of == task]


def _flipped(found: _Found) -> _Found:
    return replace(found, fate="landed" if found.fate == "reverted" else "reverted")
