"""Saying again, in a loop's language, what Treadle has written in English.

Explanations are stored in English, since prompts and JSON carry them, and so do other machines and earlier releases.
`LANGUAGE.retold.po` has each sentence as the source has it, with `{0}` for the first value of its f-string. Matching a
line against those gives the values back. A value may be such a sentence in turn; `{0:w}` in a translation says that it
may also be a single word, such as a state, and `{0:s}` that it is somebody else's words. Those stay as they are, and so
does all that matches nothing.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from string import Formatter
from typing import NamedTuple

from treadle.i18n import spoken, translation_of

_LONGEST_LINE = 2000
_MOST_LINES = 60
_MOST_JOINTS = 8
_DEEPEST = 6
_BEFORE_OTHERS_TEXT = (" exited ", " said: ", " asks: ", " says that it failed: ")
_JOINTS = {". ": "。", ": ": ": ", "; ": "。"}


class _Sentence(NamedTuple):
    literals: list[str]  # the text around its values
    names: list[int]
    translation: str

    def values_in(self, text: str) -> dict[int, str] | None:
        first, *middle, last = self.literals
        if not (text.startswith(first) and text.endswith(last) and len(text) >= len(first) + len(last)):
            return None
        rest, found = text[len(first) : len(text) - len(last)], []
        for literal in middle:
            if literal not in rest:
                return None
            value, _, rest = rest.partition(literal) if literal else ("", "", rest)
            found.append(value)
        values = dict(zip(self.names, [*found, rest], strict=True))
        return values if all(self._may_hold(name, value) for name, value in values.items()) else None

    def _may_hold(self, name: int, value: str) -> bool:
        """A value at either end may run on into other sentences only if the translation leaves it at that end."""
        own_end = f"{{{name}}}", f"{{{name}:s}}"
        leads = name == self.names[0] and not self.literals[0] and not self.translation.startswith(f"{{{name}")
        trails = name == self.names[-1] and not self.literals[-1] and not self.translation.endswith(own_end)
        return not ((leads or trails) and any(_joints_in(value)))


class _Value(NamedTuple):
    text: str
    depth: int

    def __format__(self, kind: str) -> str:
        if kind == "s":
            return self.text
        return (kind == "w" and _word(self.text)) or _line(self.text, self.depth)


def retold(text: str) -> str:
    """Give a text in the language that is spoken. A command's output and an agent's words stay."""
    if spoken() == "en":
        return text
    lines, is_output = text.split("\n"), False
    for number, line in enumerate(lines):
        if (number < _MOST_LINES and not is_output) or (number == len(lines) - 1 and line.startswith("  fix: ")):
            lines[number] = _line(line[:_LONGEST_LINE], 0) + line[_LONGEST_LINE:]
        is_output = is_output or any(sign in line for sign in _BEFORE_OTHERS_TEXT)
    return "\n".join(lines)


def _line(text: str, depth: int) -> str:
    if " " not in text or depth > _DEEPEST:
        return text
    for end, joint in [(len(text), ""), *reversed(list(_joints_in(text)))]:
        if (said := _whole(text[:end], depth)) is not None:
            return said + _JOINTS.get(joint, "") + _line(text[end + len(joint) :], depth + 1)
    if text.endswith(".") and (said := _whole(text[:-1], depth)):
        return f"{said}。"
    end, joint = next(_joints_in(text), (len(text), ""))
    return text[:end] + joint + _line(text[end + len(joint) :], depth + 1)


def _whole(text: str, depth: int) -> str | None:
    """Translate a text that is one sentence, or a name and what is said of it."""
    said = _sentence(text, depth)
    if said is not None:
        return said
    for start, said in _catalogue(spoken())[0].items():
        if start.endswith(" ") and text.startswith(start):
            return said + _line(text.removeprefix(start), depth + 1)
    end = text.find("`", 1) + 1 if text.startswith("`") else text.find(" ")
    subject, rest = text[:end], text[end + 1 :]
    if end > 0 and not subject.endswith((":", ".", ";")) and (said := _sentence(rest, depth, is_predicate=True)):
        return f"{subject}: {said}"
    return None


def _sentence(text: str, depth: int, *, is_predicate: bool = False) -> str | None:
    plain, sentences = _catalogue(spoken())
    if " " in text and (said := plain.get(text) or (not is_predicate and translation_of(text))):
        return said
    for sentence in sentences:
        if (sentence.literals[0] or not is_predicate) and (values := sentence.values_in(text)) is not None:
            filled = (_Value(values.get(name, ""), depth + 1) for name in range(max(values) + 1))
            return sentence.translation.format(*filled)
    return None


def _word(text: str) -> str | None:
    spelt = "waiting for you" if text == "needs_human" else text.replace("_", " ")
    return _catalogue(spoken())[0].get(text) or translation_of(spelt)


def _joints_in(text: str) -> Iterator[tuple[int, str]]:
    """Find the first few places where one sentence may end, but for those in `code`."""
    is_code, found = False, 0
    for at, character in enumerate(text):
        is_code ^= character == "`"
        if not is_code and (joint := text[at : at + 2]) in _JOINTS and (found := found + 1) <= _MOST_JOINTS:
            yield at, joint


@cache
def _catalogue(language: str) -> tuple[dict[str, str], Sequence[_Sentence]]:
    """Give the sentences that have no values, and the others, of which the most particular come first."""
    import polib

    plain, sentences = {}, []
    for entry in polib.pofile(Path(__file__).with_name(f"{language}.retold.po")):
        parts = list(Formatter().parse(entry.msgid))
        names = [int(name) for _, name, _, _ in parts if name]
        literals = [literal for literal, *_ in parts] + [""] * (len(parts) == len(names))
        if names:
            sentences.append(_Sentence(literals, names, entry.msgstr))
        else:
            plain[entry.msgid] = entry.msgstr
    return plain, sorted(sentences, key=lambda one: -sum(map(len, one.literals)))
