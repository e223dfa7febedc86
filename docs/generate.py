"""Writes the parts of the manual that the code knows best. `make docs` runs it; a test fails when they are stale."""

import argparse
import re
from pathlib import Path

from treadle.cli.limits import LIMITS as LIMIT_FLAGS
from treadle.cli.parser import COMMANDS, Option, declared
from treadle.config.reference import KEYS, LIMITS
from treadle.model import stops
from treadle.model.reasons import MEANINGS
from treadle.sources.conditions.forms import ENDINGS, FORMS, OPENINGS

_GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def regenerated(page: str) -> str:
    parts = {"keys": lambda: _table("key", KEYS), "limits": lambda: _table("limit", LIMITS), "commands": _commands}
    parts |= {"reasons": _reasons, "stops": _stops, "forms": _forms}
    return _GENERATED.sub(lambda found: f"{found[1]}{parts[found[2]]()}\n{found[3]}", page)


def _table(heading: str, meanings: dict[str, tuple[str, str]]) -> str:
    rows = (f"| `{key}` | {default} | {meaning} |" for key, (default, meaning) in meanings.items())
    return "\n".join([f"| {heading} | default | meaning |", "|---|---|---|", *rows])


def _reasons() -> str:
    rows = ["| reason | Treadle says | what to do | `treadle …` |", "|---|---|---|---|"]
    for reason, meaning in MEANINGS.items():
        commands = "<br>".join(f"`{command.format('TASK')}`" for command in meaning.commands)
        rows += [f"| `{reason}` | {meaning.words} | {meaning.advice} | {commands} |"] if reason else []
    return "\n".join(rows)


def _stops() -> str:
    found = {name: stops.of(name) for name in (*stops.STOPS, *stops.RUN_LIMITS)}
    rows = (f"| `{name}` | {stop.exit_code} | {stop.words} | {stop.advice} |" for name, stop in found.items())
    return "\n".join(["| `stopped` | exit | Treadle says | what to do |", "|---|---|---|---|", *rows])


def _forms() -> str:
    rows = ["| Result | Wordings | Check |", "|---|---|---|"]
    for form in FORMS:
        wordings = "<br>".join(f"`{wording}`" for wording in form.wordings)
        rows.append(f"| {form.result} | {wordings} | {form.check.replace('|', chr(92) + '|')} |")
    openings, endings = (", ".join(f"`{word}`" for word in words) for words in (OPENINGS, ENDINGS))
    return "\n".join([*rows, "", f"A wording may follow {openings}; and end in {endings}."])


def _commands() -> str:
    return "\n\n".join(_command(name, summary) for group in COMMANDS.values() for name, _, summary in group)


def _command(name: str, summary: str) -> str:
    _, options, example = declared(name)
    own = [
        option for option in options if option not in LIMIT_FLAGS and option.settings.get("help") != argparse.SUPPRESS
    ]
    words = [*map(_usage, own), *(["[--max-LIMIT N]"] if LIMIT_FLAGS[0] in options else [])]
    explained = [
        option for option in own if option.settings.get("help") and option.names[0] not in ("loop", "task", "--json")
    ]
    lines = [f"- `{_usage(option).strip('[]')}`: {option.settings['help']}" for option in explained]
    parts = [f"### {name}", f"{summary[0].upper()}{summary[1:]}.", f"    {' '.join(['treadle', name, *words])}"]
    return "\n\n".join(filter(None, [*parts, "\n".join(lines), f"Example: `{example}`"]))


def _usage(option: Option) -> str:
    name, settings = option.names[-1], option.settings
    value = settings.get("metavar") or "|".join(settings.get("choices", ())) or name.lstrip("-").upper()
    if name.startswith("-"):
        words = name if settings.get("action") == "store_true" else f"{name} {value}"
        return words if settings.get("required") else f"[{words}]"
    return {"?": f"[{value}]", "*": f"[{value} ...]", "+": f"{value} ..."}.get(settings.get("nargs"), value)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
