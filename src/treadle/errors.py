"""Failures that are explained to a person instead of shown as a traceback."""


class TreadleError(Exception):
    """Something a person can put right: what is wrong, where, and how to fix it."""

    def __init__(self, message: str, fix: str = "", *, file: str = "", line: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.fix = fix
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = f"{self.file}: " if self.file else ""
        if self.line:
            place = f"{self.file}:{self.line}: "
        return place + self.message + (f"\n  fix: {self.fix}" if self.fix else "")


class Halted(Exception):
    """The run was told to stop at once. What was under way is resumed by the next run."""


def nearest(word: str, choices: list[str]) -> str:
    """The start of a fix for a misspelt name, or nothing where no choice is close."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), choices[:10_000], n=1) or [c for c in choices if word and word.lower() in c]
    return f"did you mean `{close[0]}`? " if close else ""
