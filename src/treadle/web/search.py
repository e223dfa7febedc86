"""Tasks and findings that hold some words, in one loop or in all."""

import unicodedata
from typing import Any

from treadle.project.context import Context
from treadle.reports.status import row_of
from treadle.web.render import Page
from treadle.web.visit import Visit

_MOST = 200


def page(visit: Visit) -> Page:
    words = _plain(asked := visit.query.get("q", "")).split()

    def has_them(*texts: str | None) -> bool:
        text = _plain(" ".join(filter(None, texts)))
        return all(word in text for word in words)

    def look(context: Context) -> dict[str, list[Any]]:
        at, ledger = visit.place(context), context.ledger
        records = [*ledger.tasks.all(), *ledger.follow_ups.waiting().values()] if words else []
        tasks = (r for r in records if has_them(r.task.id, r.task.title, r.task.body, r.detail, r.commit))
        findings = (f for f in ledger.findings.all() if has_them(f.id, f.place, f.rule, f.message, f.severity))
        return {
            "tasks": [(at, row_of(record)) for record in tasks],
            "findings": [(at, finding) for finding in findings if words and finding.state != "closed"],
        }

    context = visit.loop() if visit.query.get("loop") else None
    found = [look(context)] if context else visit.every_loop(look)
    rows = {kind: [row for own in found for row in own[kind]] for kind in ("tasks", "findings")}
    return Page("search", {**rows, "asked": asked, "at": context and visit.place(context), "most": _MOST})


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
