"""Tasks and findings that hold some words, in one loop or in all."""

import unicodedata
from functools import cache
from typing import Any

from treadle.i18n import speaking
from treadle.project.context import Context
from treadle.reports.status import row_of
from treadle.reports.wording import word
from treadle.web.render import Page, number_in
from treadle.web.visit import Visit

_PAGE = 200
_FIRST = ("needs_human", "failed", "running", "in_review", "pending")


def page(visit: Visit) -> Page:
    words = _plain(asked := visit.query.get("q", "")).split()

    def has_them(*texts: str | None) -> bool:
        text = _plain(" ".join(filter(None, texts)))
        return all(one in text for one in words)

    def look(context: Context) -> dict[str, list[Any]]:
        at, ledger = visit.place(context), context.ledger
        records = [*ledger.tasks.all(), *ledger.follow_ups.waiting().values()] if words else []
        tasks = (r for r in records if has_them(r.task.id, r.task.title, r.task.body, r.detail, r.commit))
        findings = (
            f for f in ledger.findings.all() if has_them(f.id, f.place, f.rule, f.message, *_names_of(f.severity))
        )
        return {
            "tasks": [(at, row_of(record)) for record in tasks],
            "findings": [(at, finding) for finding in findings if words and finding.state != "closed"],
        }

    context = visit.loop() if visit.query.get("loop") else None
    found = [look(context)] if context else visit.every_loop(look)
    rows = {kind: [row for own in found for row in own[kind]] for kind in ("tasks", "findings")}
    rows["tasks"].sort(key=lambda pair: _FIRST.index(pair[1].state) if pair[1].state in _FIRST else len(_FIRST))
    number, counts = number_in(visit.query, "page") or 1, {kind: len(own) for kind, own in rows.items()}
    shown = {kind: own[(number - 1) * _PAGE : number * _PAGE] for kind, own in rows.items()}
    paging = {"counts": counts, "number": number, "more": max(counts.values()) > number * _PAGE}
    return Page("search", {**shown, **paging, "asked": asked, "at": context and visit.place(context)})


@cache
def _names_of(severity: str) -> tuple[str, str]:
    with speaking("ja"):
        return severity, word(severity)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
