"""A task's commit message as this repository writes them, and as its commit-msg hook accepts them."""

import re
import tempfile
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from treadle import patterns
from treadle.git.repo import Repo
from treadle.model.attempt import Order, Result, Verdict, Work
from treadle.model.loop import Loop
from treadle.model.task import Task
from treadle.process.secrets import own_environment
from treadle.process.tool import run_tool
from treadle.project.context import Context
from treadle.prompts.template import commit_message
from treadle.stack import messages
from treadle.suites import layouts
from treadle.text import excerpt, one_line

_CONVENTIONAL = re.compile(r"(feat|fix|chore|docs|refactor|tests?|build|ci|perf|style|revert)(\([^)]+\))?!?: *(.+)")
_TYPES = {
    "fix": r"(?i)^(fix|correct|repair|resolve|prevent|stop|avoid|handle)\b|\bbug\b|修正|直す|バグ|不具合",
    "refactor": r"(?i)^(refactor|rename|move|extract|simplify|tidy|clean|split|remove)\b|リファクタ|整理",
    "perf": r"(?i)^(speed|optimi[sz]e)\b|高速化",
    "chore": r"(?i)^(bump|upgrade|update (the )?dependenc)",
}
_ONLY = {"docs": ("*.md", "*.rst", "docs/"), "test": layouts.TESTS}
_SAMPLE, _FEWEST = 50, 3
_HOOK_SECONDS = 120
_LONGEST, _LONGEST_SUBJECT = 6000, 120
_WIDEST = 100  # that commitlint allows a line of the body
_STYLES: "WeakKeyDictionary[Repo, _Style]" = WeakKeyDictionary()


class Message(NamedTuple):
    text: str
    refusal: str = ""  # what the hook said, if it takes the message in no form


def message_for(context: Context, order: Order, work: Work, verdict: Verdict, *, approved: bool) -> str | Verdict:
    """The commit's message, or the verdict that holds the work because the user's hook refuses it."""
    changes, mask = context.repo.objects.changes(verdict.base, verdict.tree), context.pool.mask.text
    paths = [change.path for change in changes if not context.source.owns(change.path)]
    body, trailers = messages.evidence(order, verdict, approved=approved), messages.trailers_for(order, verdict)
    result = work.result or Result("pass")
    if order.last_part and not result.commit:
        result = replace(result, commit=one_line(order.last_part.title, 100))
    text, refusal = Convention(context.repo, order.loop).message(order.task, result, paths, body, trailers)
    if refusal and not approved:
        subject, fix = text.partition("\n")[0], "Give the loop a `commit` template that it accepts, and approve"
        detail = f"your commit-msg hook refuses `{subject}`. {fix}:\n{refusal}"
        return replace(verdict, kind="hold", reason="message", detail=mask(detail))
    return mask(text)


class Convention:
    def __init__(self, repo: Repo, loop: Loop) -> None:
        self._repo = repo
        self._loop = loop

    def message(
        self, task: Task, result: Result | None, paths: Sequence[str], body: str = "", trailers: str = ""
    ) -> Message:
        """The first form that the hook accepts. `paths` are the files that the work changes."""
        forms = []
        for head in self._heads(task, result, paths):
            # A lost ledger finds its tasks again by their titles.
            title = "" if messages.is_about(task, head) else f"Task: {messages.subject(task)}"
            forms += ["\n\n".join(filter(None, (head, title, text, trailers))) + "\n" for text in (body, "")]
        hook = self._repo.hook("commit-msg")
        if not hook:
            return Message(forms[0])
        refusals = []
        for form in dict.fromkeys(forms):
            if not (tried := self._through(hook, form)).refusal:
                return tried if trailers in tried.text else Message(form)
            refusals.append(tried)
        return refusals[0]

    def _heads(self, task: Task, result: Result | None, paths: Sequence[str]) -> Iterator[str]:
        if self._loop.commit:
            yield messages.harmless(commit_message(self._loop, task, result)) or messages.subject(task)
            return
        if result and (own := messages.harmless(result.commit[:_LONGEST])):
            subject, _, body = own.partition("\n")
            if len(subject) > _LONGEST_SUBJECT:  # a paragraph is no subject
                subject, body = messages.subject(task), f"{subject}\n{body}"
            for form in self._subjects(subject, paths):
                yield messages.harmless(f"{form}\n\n{_wrapped(body)}")  # a type of `fix:` may close an issue anew
        yield from self._subjects(messages.subject(task), paths)

    def _subjects(self, title: str, paths: Sequence[str]) -> Iterator[str]:
        style = _STYLES.get(self._repo) or _STYLES.setdefault(self._repo, _style_of(self._repo))
        typed = title
        if not _CONVENTIONAL.match(title):
            lower = style.is_lower_case and re.match(r"[A-Z][a-z]*\b", title)
            typed = f"{_type_of(title, paths)}: {title[0].lower() + title[1:] if lower else title}".rstrip(".。")
        for subject in (typed, title) if style.is_conventional else (title, typed):
            yield from (one_line(subject, width) for width in (120, 72, 50))

    def _through(self, hook: Path, text: str) -> Message:
        """Put a message through the commit-msg hook.

        The hook is the user's own, and runs in their checkout as it would for them. It may add to the message.
        """
        with tempfile.TemporaryDirectory(prefix="treadle-") as folder:
            file = Path(folder, "COMMIT_EDITMSG")
            file.write_text(text, encoding="utf-8", errors="replace")
            argv = ["git", "-c", f"core.hooksPath={hook.parent}", "hook", "run", hook.name, "--", str(file)]
            ran = run_tool(argv, cwd=self._repo.root, env=own_environment(), timeout=_HOOK_SECONDS)
            if ran.exit_code:
                return Message(text, excerpt(ran.stderr.decode(errors="replace"), 2000) or f"exit {ran.exit_code}")
            return Message(file.read_text(encoding="utf-8", errors="replace"))


class _Style(NamedTuple):
    is_conventional: bool
    is_lower_case: bool


def _style_of(repo: Repo) -> _Style:
    others = ("--no-merges", "--invert-grep", f"--grep=^{messages.LOOP}: ")
    entries = repo.git.records("log", "-z", f"-{_SAMPLE}", "--format=%an%n%s", *others, "HEAD", "--")
    subjects = [entry.partition("\n")[2] for entry in entries if "[bot]\n" not in entry]
    capitals = [found[3][0].isupper() for found in map(_CONVENTIONAL.match, subjects) if found]
    is_usual = len(capitals) >= _FEWEST and len(capitals) * 2 > len(subjects)
    return _Style(is_usual or any(repo.root.glob("*commitlint*")), sum(capitals) * 2 <= len(capitals))


def _wrapped(body: str) -> str:
    """Wrap only lines that are too long to have been wrapped already. Indented ones are code, and stay as they are."""
    wrapper = textwrap.TextWrapper(messages.WIDTH, break_long_words=False, break_on_hyphens=False)
    lines = body.strip("\n").split("\n")
    return "\n".join(line if line[:1].isspace() or len(line) <= _WIDEST else wrapper.fill(line) for line in lines)


def _type_of(title: str, paths: Sequence[str]) -> str:
    by_paths = (kind for kind, globs in _ONLY.items() if paths and all(map(patterns.matcher(globs), paths)))
    by_words = (kind for kind, words in _TYPES.items() if re.search(words, title))
    return next(by_paths, None) or next(by_words, "feat")
