"""Gate: note what a person would want to know before merging. It stops nothing, and everyday work has no flag."""

from collections.abc import Callable

from treadle.gates.candidate import Candidate
from treadle.gates.flags import files, old_expectations, tests_not_run, unfinished
from treadle.gates.rulings import Ruling
from treadle.model.attempt import FlagKind
from treadle.text import listed

# Each gives what the flag's detail is to name.
FINDERS: dict[FlagKind, Callable[[Candidate], list[str]]] = {
    "unfinished": unfinished.find,
    "tests_not_run": tests_not_run.find,
    "tests_changed": old_expectations.find_changed,
    "tests_removed": old_expectations.find_removed,
    "deleted": files.find_deleted_source,
    "migration": files.find_edited_migrations,
}


def judge(candidate: Candidate) -> Ruling:
    for kind, find in FINDERS.items():
        if names := find(candidate):
            candidate.flag(kind, listed(list(dict.fromkeys(names))))
    return None
