"""Carrying a loop's ledger and unfinished work from one job of CI to the next, on a ref of the remote.

The ref is no branch, so a push to it starts no workflow. Its commit is the base's tip with one more folder: a job's
token may push no other version of a workflow file, and may push that.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from treadle.errors import TreadleError
from treadle.forges.base import Refused
from treadle.git.objects import FOLDER, Item
from treadle.ledger import portable
from treadle.ledger.facts import Fact
from treadle.process.lock import Lock
from treadle.pulls import carried_attempts
from treadle.pulls.context import PullContext

PLACE = ".treadle/carried"
_DAY = 24 * 3600
_SAVE_EVERY = 120  # seconds; so the cost of a call counts even if its job is killed
_KEPT_REFS = ("proposals/", "discarded/")


class _Load(msgspec.Struct, frozen=True):
    ledger: portable.PortableLedger
    commits: list[str]  # that the base lacks, parents first
    refs: dict[str, str]  # under the loop's own


class _OnRemote(msgspec.Struct, frozen=True):
    commit: str | None
    digest: str = ""


class Carrier:
    def __init__(self, pulls: PullContext) -> None:
        self._pulls, self._context = pulls, pulls.context
        self._repo, self._ledger, self._ref = pulls.context.repo, pulls.context.ledger, pulls.carrying_ref

    def take_over(self) -> list[str]:
        """Begin where the last job ended. Call this with the loop's lock. Returns warnings."""
        ledger, commit = self._ledger, self._pulls.remote.fetch(self._ref, self._ref, or_delete=True)
        known = ledger.facts.get(Fact.CARRIED, _OnRemote)
        if commit and not known and ledger.attempts.latest():
            return [f"this clone has a ledger of its own, so that of the jobs, on {self._ref}, is left alone"]
        if not commit:
            ledger.facts.set(Fact.CARRIED, _OnRemote(None))
        elif not known or known.commit != commit:
            content = self._repo.objects.content(self._repo.objects.item(commit, f"{PLACE}/ledger.json"))
            try:
                self._unpack(msgspec.json.decode(content, type=_Load), _OnRemote(commit, _digest(content)))
            except (msgspec.DecodeError, LookupError) as error:
                fix = f"start afresh with `git push origin :{self._ref}`; pull requests and comments are read again"
                raise TreadleError(f"what the last job left on {self._ref} cannot be read: {error}", fix) from None
        return []

    def save(self) -> None:
        """Push whatever has changed. Raises if another job has pushed meanwhile, so that two never pay for one task."""
        with Lock.take(self._context.project.state / "locks" / f"{self._context.loop.name}.carry"):
            if not (known := self._ledger.facts.get(Fact.CARRIED, _OnRemote)):
                return
            private = not (self._pulls.issues or isinstance(self._context.loop.tasks, str))
            database, name, since = (
                self._context.project.database,
                self._context.loop.name,
                self._context.clock.now() - _DAY,
            )
            rows = portable.export(database, name, since, is_private=private, fit=self._pulls.fit)
            tip = self._pulls.tips()[0]
            try:
                self._push(self._load(rows, tip), tip, known)
            except Refused as refusal:  # the forge may object to a file of the work
                self._push(_Load(rows, [], {}), tip, known)
                self._ledger.journal.add("warning", f"unfinished work will not outlive this job: {refusal.message}")

    def try_to_save(self) -> None:
        """Save where a failure need not end the run: the next save makes up for it."""
        try:
            self.save()
        except TreadleError as error:
            self._ledger.journal.add("warning", f"the ledger is not saved for the next job yet: {error.message}")

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Save now and then, and at the end."""

        def keep_saving() -> None:
            while not over.wait(_SAVE_EVERY):
                self.try_to_save()

        over = threading.Event()
        (thread := threading.Thread(target=keep_saving, daemon=True)).start()
        try:
            yield
        except BaseException:
            self.try_to_save()
            raise
        finally:
            over.set()
            thread.join()
        self.save()

    def _load(self, rows: portable.PortableLedger, tip: str) -> _Load:
        own = self._context.loop.kept_ref("")
        attempts = [f"attempts/{row['id']}" for row in rows.tables["attempts"] if row["work"]]
        refs = {name.removeprefix(own): commit for name, commit in self._repo.refs(own).items()}
        refs = {name: commit for name, commit in refs.items() if name in attempts or name.startswith(_KEPT_REFS)}
        wanted = sorted(filter(self._repo.resolve, {*rows.commits(), *refs.values()}))
        asked = "".join(f"{commit}\n" for commit in (*wanted, f"^{tip}")).encode()
        return _Load(
            rows, self._repo.git.text("rev-list", "--topo-order", "--reverse", "--stdin", stdin=asked).split(), refs
        )

    def _push(self, load: _Load, tip: str, known: _OnRemote) -> None:
        objects, content = self._repo.objects, msgspec.json.encode(load)
        if _digest(content) == known.digest:
            return
        files: dict[str, Item | None] = {f"{PLACE}/ledger.json": objects.write(content)}
        for commit in load.commits:
            files[f"{PLACE}/{commit}/commit"] = objects.write(objects.read(Item("100644", commit)))
            files[f"{PLACE}/{commit}/files"] = Item(FOLDER, objects.tree_of(commit))
        for blob in filter(objects.resolve, load.ledger.blobs() if load.commits else ()):
            files[f"{PLACE}/{blob}"] = Item("100644", blob)
        commit = objects.scratch_commit(objects.edit(tip, files), tip, message="What the next job of Treadle needs")
        try:
            self._pulls.remote.replace(self._ref, commit, known.commit)
        except Refused:
            raise
        except TreadleError:
            now = known.commit
            with suppress(TreadleError):
                now = self._pulls.remote.fetch(self._ref, self._ref, or_delete=True)
            if now == known.commit:
                raise
            if now != commit:  # else only the reply was lost
                fix = "give the workflow a `concurrency` group, so that its jobs take turns"
                raise TreadleError("another job is running this loop", fix) from None
        self._ledger.facts.set(Fact.CARRIED, _OnRemote(commit, _digest(content)))

    def _unpack(self, load: _Load, on_remote: _OnRemote) -> None:
        context, ledger, objects = self._context, self._ledger, self._repo.objects
        assert on_remote.commit
        for commit in load.commits:
            objects.write_commit(objects.read(objects.item(on_remote.commit, f"{PLACE}/{commit}/commit")))
        self._repo.set_refs({context.loop.kept_ref(name): commit for name, commit in load.refs.items()})
        with ledger.transaction():
            portable.take_over(context.project.database, context.loop.name, load.ledger)
            ledger.facts.set(Fact.CARRIED, on_remote)
            for record in ledger.tasks.all():
                self._count_what_was_lost(record.task.id)

    def _count_what_was_lost(self, task: str) -> None:
        """Count as failed a call whose work is gone, or a task that never fits in one job would be paid for ever."""
        ledger = self._ledger
        record, attempts = ledger.tasks[task], ledger.attempts.of_task(task)
        gone = {
            a.order.id
            for a in attempts
            if a.work and a.work.snapshot and not self._repo.resolve(a.work.snapshot.commit)
        }
        last = attempts[-1] if attempts and record.state == "running" else None
        is_lost = bool(last and (not last.work or last.order.id in gone)) or record.history.unjudged in gone
        if record.history.work in gone:
            is_lost |= record.state in ("pending", "running")
            record = replace(record, history=replace(record.history, work=None, phase=None, verification=None))
        if is_lost:
            ledger.attempts.end_open(task, "retry")
            pending = replace(record, state="pending", history=replace(record.history, unjudged=None))
            record = carried_attempts.after_a_lost_call(self._pulls, pending)
        if record != (was := ledger.tasks[task]):
            ledger.transitions.restore(
                was, record, "failed" if record.state == "failed" else "retry", carried_attempts.LOST
            )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
