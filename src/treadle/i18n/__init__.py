"""Text for people, in a loop's `language`. Outside `speaking` it is English, so that is what the ledger stores."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

_LANGUAGE = ContextVar("language", default="en")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    former = _LANGUAGE.set(language)
    try:
        yield
    finally:
        _LANGUAGE.reset(former)


def spoken() -> str:
    return _LANGUAGE.get()


def commonest(languages: Iterable[str]) -> str:
    """For what is said about several loops together."""
    return next(iter(Counter(languages).most_common(1)), ("en", 0))[0]


def tr(message: str, /, **values: object) -> str:
    """The message in the language that is spoken, with its `{names}` filled in."""
    return _catalogue(spoken()).gettext(message).format(**values) if message else ""


def translation_of(message: str) -> str | None:
    """The message in the language that is spoken, if the catalogue has it."""
    said = _catalogue(spoken()).gettext(message) if message else message
    return None if said == message else said


def plural(one: str, many: str, number: int, /, **values: object) -> str:
    """`{n}` stands for the number."""
    return _catalogue(spoken()).ngettext(one, many, number).format(n=f"{number:,}", **values)


def later(message: str) -> str:
    """Marks a message of a table, which goes through `tr` when it is used."""
    return message


@cache
def _catalogue(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    import polib  # compiling it here leaves no .mo file to go stale

    return GNUTranslations(BytesIO(polib.pofile(Path(__file__).with_name(f"{language}.po")).to_binary()))
