"""Finding the agent's result: the file that it was told to write, else the last JSON object that it said."""

import json
import re
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from treadle.errors import TreadleError
from treadle.model.attempt import Result
from treadle.process.secrets import Mask
from treadle.text import one_line, read_text

NOT_VALID = "the result is not valid: "
MAX_BYTES = 16 * 2**20
_OBJECT_START = re.compile(r'\{\s*"[^"\n]{1,100}"\s*:')
_OBJECTS = re.compile(r"""(?i)status["']?\s*:\s*["'](fail|error|incomplete|partial|(?P<asks>needs?[ _-]|blocked))""")
_DECODER = json.JSONDecoder(strict=False)
_SEVERITIES = {
    "high": r"\b(high|critical)\b|高|重大|致命|緊急|深刻(?!度)",
    "medium": r"\bmedium\b|中",
    "low": r"\blow\b|低|軽微",
}
_WINDOW = 2000
_LISTS = ("split", "check", "follow_ups", "notes", "tests")
_NOTHING = ("", "false", "no", "none", "n/a", "null", "-", "なし")


def find_result(file: Path, final_message: str, mask: Mask) -> tuple[Result | None, str]:
    """The result, and what is wrong with it. One that is partly wrong still carries its status."""
    try:
        written = read_text(file, "the result file", MAX_BYTES) if file.is_file() else ""
    except TreadleError as error:
        return None, f"the result file: {error.message}"
    found = last_object(mask.text(written.strip() or final_message))
    if found is None:
        return _objection(
            mask.text(written)
        ), "the result file is not a JSON object" if written.strip() else "there is no result"
    found = _tidied(found)
    try:
        return _validated(found), ""
    except ValueError as error:
        faults = {key: _fault({"status": "pass", key: value}) for key, value in found.items()}
        problem = NOT_VALID + "; ".join(dict.fromkeys(filter(None, (str(error), *faults.values()))))
    usable = {key: value for key, value in found.items() if not faults[key]}
    return (_validated(usable) if "status" in usable else _objection(json.dumps(found, ensure_ascii=False))), problem


def _objection(garbled: str) -> Result | None:
    """Find a refusal or a question in a malformed result.

    An agent's word can stop a change even where its form is wrong.
    """
    if not (found := _OBJECTS.search(garbled)):
        return None
    words = one_line(garbled, 1000)
    return Result("needs_human", question=words) if found["asks"] else Result("fail", summary=words)


def last_object(text: str) -> dict[str, Any] | None:
    last, position = None, 0
    while start := _OBJECT_START.search(text, position):
        position = start.start() + 1
        if _could_be_json(text[start.start() : start.start() + _WINDOW]):
            try:
                last, position = _DECODER.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                last, position = None, max(position, error.pos)  # the objects inside a broken one are not results
            except (ValueError, RecursionError):
                return None
    return last


def _could_be_json(window: str) -> bool:
    # A failure costs time in proportion to its offset, so each start is tried on a short slice first.
    try:
        _DECODER.raw_decode(window)
    except json.JSONDecodeError as error:
        return error.pos > len(window) - 10 or error.msg.startswith("Unterminated") or window.startswith('{"status"')
    except (ValueError, RecursionError):
        return False
    return True


def _tidied(found: dict[str, Any]) -> dict[str, Any]:
    for key in ("findings", "split", "follow_ups", "requirements", "objections"):
        if isinstance(found.get(key), list):
            found[key] = [_tidied(item) if isinstance(item, dict) else item for item in found[key]]
    words = {key: found[key].strip().lower() for key in ("status", "severity") if isinstance(found.get(key), str)}
    if "severity" in words:
        words["severity"] = _severity(words["severity"])
    for key in ("untestable", *_LISTS):
        if str(found.get(key, "")).strip(" .").lower() in _NOTHING:
            found.pop(key, None)
        elif key in _LISTS and isinstance(found[key], str):
            found[key] = [found[key]]
    for key, field in (("follow_ups", "title"), ("requirements", "text")):
        if isinstance(found.get(key), list):
            found[key] = [{field: item} if isinstance(item, str) else item for item in found[key]]
    if re.fullmatch(r"[0-9a-f]{7,64}|True|False", str(found.get("commit"))):  # it says what it committed, or whether
        del found["commit"]
    return {key: value for key, value in found.items() if value is not None} | words


def _severity(word: str) -> str:
    bare = unicodedata.normalize("NFKC", word).lower()
    named = [severity for severity, words in _SEVERITIES.items() if re.search(words, bare)]
    return named[0] if len(named) == 1 else word


def _validated(found: dict[str, Any]) -> Result:
    try:
        return msgspec.json.decode(
            json.dumps(found, ensure_ascii=False).encode(errors="replace"), type=Result, strict=False
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _fault(found: dict[str, Any]) -> str:
    try:
        _validated(found)
    except ValueError as error:
        return str(error)
    return ""
