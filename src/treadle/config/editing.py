"""Changing keys of a loop file. Its comments, its other keys and its instructions stay as they were typed."""

from collections.abc import Mapping

import yaml

from treadle.config import frontmatter


def as_yaml(key: str, value: object) -> str:
    return yaml.safe_dump({key: value}, allow_unicode=True, width=10**6, sort_keys=False)


def with_keys(text: str, file: str, values: Mapping[str, object]) -> str:
    """Set these keys in a loop that can be read. A key whose value is empty is removed."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    for key, value in values.items():
        text = _with_key(text, file, key, as_yaml(key, value) if value else "")
    return text.replace("\n", line_end)


def _with_key(text: str, file: str, key: str, written: str) -> str:
    document, front = frontmatter.split(text, file), frontmatter.FRONT.match(text)
    assert document and front
    lines = [f"{line}\n" for line in text[: front.end(1)].split("\n")[:-1]]
    starts = {name: node.line - 1 for name, node in document.keys.items()}
    if not all(lines[at].lstrip("\"'").startswith(name) for name, at in starts.items()):  # as in `{a: 1, b: 2}`
        others = (as_yaml(name, node.plain()) for name, node in document.keys.items() if name != key)
        return "".join([text[: front.start(1)], *others, written, text[front.end(1) :]])
    if key in starts:
        start = starts[key]
        end = min((at for at in starts.values() if at > start), default=len(lines))
        while not lines[end - 1].strip() or lines[end - 1].startswith("#"):  # these belong to the next key
            end -= 1
    else:
        start = next((at for at, line in enumerate(lines) if written and line.startswith(f"# {key}:")), len(lines))
        end = start + 1
    return "".join([*lines[:start], written, *lines[end:], text[front.end(1) :]])
