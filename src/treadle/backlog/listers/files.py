"""One task, a cell, for each file and rule. A cell is tied to the file's blob and to the rule's text."""

import hashlib
import re
from functools import cached_property
from typing import NamedTuple

from treadle import patterns
from treadle.backlog.intake import is_current, take_in
from treadle.backlog.listers.base import Lister, RunView
from treadle.backlog.listers.blobs import Blob, blobs_of, shown, unreadable
from treadle.git.worktree import Worktree
from treadle.ledger.facts import Fact
from treadle.ledger.listing import ListedTask
from treadle.model.task import Entry, Task
from treadle.project.base import find_base
from treadle.project.context import Context
from treadle.sources.base import MAX_TASKS, Reading, too_many
from treadle.sources.sweeps.kinds import Files
from treadle.sources.sweeps.rules import Rule
from treadle.text import code_span, counted, listed, spans

_SKIPPED = "skipped"  # in an edition, in the place of the rule
_NO_RULE = Rule("", "", "")


class Swept(NamedTuple):
    """What the last listing was made from."""

    commit: str
    inputs: str
    digest: str  # of the files that matched: most commits change none of them
    here: bool


def swept(context: Context) -> Swept | None:
    return context.ledger.facts.get(Fact.SWEPT_FILES, Swept)


class FilesLister(Lister):
    def __init__(self, context: Context, source: Files) -> None:
        super().__init__(context)
        self._source = source
        self._lapped = False

    def list_cheaply(self, *, to_run: bool) -> list[str]:
        context = self.context
        # A run lists the commit that its agents read, and nothing may move that from under it.
        if context.project.is_running(context.loop.name) or context.ledger.attempts.open():
            return []
        last = swept(context)
        here = bool(last and last.here)
        return self._list(self._head() if here else self._base, here=here, to_run=to_run)

    def refresh(self, run: RunView) -> list[str]:
        # On the loop's branch, files that tasks have made would become tasks in their turn.
        commit = self._base if self.context.loop.edit and not run.here else run.tip()
        warnings = self._list(commit, here=run.here, to_run=True)
        first, self._lapped = not self._lapped, True
        return [*warnings, *(self._uncommitted() if first and not run.here else ())]

    @cached_property
    def _base(self) -> str:
        return find_base(self.context).commit

    def _head(self) -> str:
        return self.context.repo.resolve("HEAD") or self._base

    @cached_property
    def _since(self) -> str:
        name = self._source.since
        if name and not (commit := self.context.repo.resolve(name)):
            raise self.context.loop.error("tasks", f"`since` names `{name}`, which is no commit", "fetch or correct it")
        return (name and commit) or ""

    @cached_property
    def _inputs(self) -> str:
        """Gather the inputs. They and the rules are read once a command, so a file that is half edited ends no run."""
        return _digest(f"{self._source.stamp()} {self._since}")

    @cached_property
    def _rules(self) -> list[Rule]:
        return self._source.rules() or [_NO_RULE]

    def _list(self, commit: str, *, here: bool, to_run: bool) -> list[str]:
        context, last = self.context, swept(self.context)
        same = last and last == Swept(commit, self._inputs, last.digest, here)
        if last and same and is_current(context, last.digest, to_run=to_run):
            return []
        inputs, rules, matches = self._inputs, self._rules, patterns.matcher(self._source.globs)
        files = [
            b for b in blobs_of(context.repo.git, commit) if matches(b.path) and not b.path.startswith(".treadle/")
        ]
        changed = self._changed(commit)
        chosen = files if changed is None else [blob for blob in files if blob.path in changed]
        if len(chosen) * len(rules) > MAX_TASKS:
            raise too_many(context.loop.file, context.loop.lines.get("tasks", 0))
        now = Swept(commit, inputs, _digest(ascii((files, chosen, rules, self._source.max_bytes))), here)
        reading = None if is_current(context, now.digest, to_run=to_run) else self._read(chosen, commit, files)
        with context.ledger.transaction():
            context.ledger.facts.set(Fact.SWEPT_FILES, now)
            if not reading:
                return []
            warnings = take_in(context, reading, now.digest, to_run=to_run)
            self._retire(files)
        return warnings

    def _changed(self, commit: str) -> set[str] | None:
        """List the files that have changed as a pull request shows them: since the two lines of work parted."""
        if not self._since:
            return None
        repo = self.context.repo
        return {
            change.path for change in repo.objects.changes(repo.merge_base(self._since, commit) or self._since, commit)
        }

    def _read(self, chosen: list[Blob], commit: str, files: list[Blob]) -> Reading:
        context, known = self.context, self.context.ledger.listing.known()
        nothing = f"no file in commit {commit[:10]} matches {spans(self._source.globs)}"
        if not files and not known:
            raise context.loop.error("tasks", nothing, "correct `files`, or commit the files")
        # Only blobs that no earlier listing has seen are read.
        text = {blob for blob, _, rule in (was.edition.partition(" ") for was in known.values()) if rule != _SKIPPED}
        skipped = unreadable(context.repo.git, chosen, self._source.max_bytes, lambda oid: oid[:16] in text)
        own = self._own_blobs() if context.loop.edit else set()
        digests = [_digest(rule.text) for rule in self._rules]
        entries = []
        for blob in chosen:
            path, why = shown(blob.path), skipped.get(blob.path, "")
            for rule, digest in zip(self._rules, digests, strict=True):
                name = _cell_id(path, rule)
                edition = f"{blob.oid[:16]} {_SKIPPED if why else digest}"
                if blob.oid in own and not why:
                    edition = _unless_reworded(known.get(name), digest) or edition
                task = self._cell(name, path, rule, edition)
                entries.append(Entry(task, state="skipped" if why else "pending", last_error=why))
        reasons = [f"{shown(path)} ({why})" for path, why in skipped.items()]
        warnings = [f"{counted(len(reasons), 'file')} skipped: {listed(reasons, 5)}"] if reasons else []
        return Reading(entries, warnings if files else [nothing])

    def _cell(self, name: str, path: str, rule: Rule, edition: str) -> Task:
        lead = f"This task is about one file: {code_span(path)}."
        if not self.context.loop.edit:
            lead += " Read all of it, and other files only to understand it. Each finding needs its file and line."
        if rule is _NO_RULE:
            return Task(name, path, lead, fields={"file": path, "edition": edition})
        body = f"{lead}\n\n## The rule\nHold the file to this rule alone:\n\n{rule.text}"
        return Task(name, f"{path}: {rule.title}", body, fields={"file": path, "rule": rule.id, "edition": edition})

    def _own_blobs(self) -> set[str]:
        """Find what this loop's commits wrote. Merging its work must not open its cells again."""
        commits = "".join(f"{commit}\n" for commit in self.context.ledger.listing.landed())
        raw = self.context.repo.git.try_run("diff-tree", "--stdin", "-r", "--no-abbrev", stdin=commits.encode()).stdout
        return {oid.decode() for oid in re.findall(rb"(?m)^:\d+ \d+ \w+ (\w+) ", raw)}

    def _retire(self, files: list[Blob]) -> None:
        """Retire the findings of files that are gone. A file that is only outside `since` keeps its findings."""
        ledger = self.context.ledger
        if reporters := set(ledger.findings.reporters()):
            cells = (_cell_id(path, rule) for path in (shown(blob.path) for blob in files) for rule in self._rules)
            ledger.findings.retire(reporters.difference(cells, ledger.tasks.ids()))

    def _uncommitted(self) -> list[str]:
        status, matches = Worktree(self.context.repo.git).status(), patterns.matcher(self._source.globs)
        paths = [path for paths in status for path in paths if matches(path) and not path.startswith(".treadle/")]
        return [f"the sweep reads what is committed, so it misses your changes to {listed(paths, 5)}"] if paths else []


def _unless_reworded(was: ListedTask | None, rule: str) -> str:
    return was.edition if was and was.edition.endswith(f" {rule}") else ""


def _cell_id(path: str, rule: Rule) -> str:
    return f"{path}:{rule.id}" if rule.id else path


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
