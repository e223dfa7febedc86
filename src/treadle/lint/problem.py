"""What lint reports."""

from typing import Literal, NamedTuple

from treadle.text import code_span, one_line

Level = Literal["error", "warning"]


class Amendment(NamedTuple):
    """A fix that needs no judgement."""

    widen: tuple[str, ...] = ()  # patterns to add to the scope
    check: tuple[str, str] | None = None  # a check, and what replaces it


class Problem(NamedTuple):
    task: str | None  # None where it is the loop's
    rule: str
    level: Level
    message: str
    fix: str
    amendment: Amendment | None = None

    @property
    def is_error(self) -> bool:
        return self.level == "error"

    def as_json(self) -> dict[str, str | None]:
        return {"task": self.task, "rule": self.rule, "level": self.level, "message": self.message, "fix": self.fix}

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}\nfix: {self.fix}"


def level(certain: object) -> Level:
    return "error" if certain else "warning"


def quoted(text: str) -> str:
    return code_span(one_line(text, 300))
