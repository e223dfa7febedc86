"""Setting other people's and programs' text apart from the prompt around it."""

import re


def fenced(text: str, language: str = "text") -> str:
    """A code block that nothing inside it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"


def spans(values: tuple[str, ...]) -> str:
    return ", ".join(f"`` {value} ``" if "`" in value else f"`{value}`" for value in values)
