"""The JSON that jest, vitest, RSpec and Go write without any plug-in."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from treadle.model.attempt import TestStatus
from treadle.suites import go
from treadle.suites.case import COLOUR, Case, DoubtError, numbered, unloaded

_STATUSES: dict[str, TestStatus] = {
    "passed": "passed",
    "failed": "failed",
    **dict.fromkeys(("pending", "skipped", "todo", "disabled"), "skipped"),
}


def cases_in(text: str) -> list[Case]:
    try:
        if text.startswith(('{"Time"', '{"ImportPath"', '{"Action"')):
            return _go(text)
        report = json.loads(text)
        return numbered(_jest(report) if "testResults" in report else _rspec(report))
    except KeyError as error:
        raise DoubtError(f"{error} is missing or unknown") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise DoubtError(str(error)) from None


def _jest(report: dict[str, Any]) -> Iterator[Case]:
    for suite in report["testResults"]:
        file, tests = suite["name"], suite["assertionResults"]
        for test in tests:
            group = " > ".join([file, *filter(None, test["ancestorTitles"])])
            detail = COLOUR.sub("", "\n".join(test.get("failureMessages") or ()))
            yield Case(group, test["title"], _STATUSES[test["status"]], file, detail)
        if suite["status"] == "failed" and all(test["status"] != "failed" for test in tests):
            yield unloaded(file, COLOUR.sub("", suite["message"]), file)


def _place_of(example: dict[str, Any]) -> tuple[str, list[int]]:
    """Read an id such as `./spec/a_spec.rb[1:2]`."""
    file, _, numbers = example["id"].removesuffix("]").rpartition("[")
    return file, [int(number) for number in numbers.split(":")]


def _rspec(report: dict[str, Any]) -> Iterator[Case]:
    # By their place in the file, since they may run in any order.
    for example in sorted(report["examples"], key=_place_of):
        file, name = example["id"].rpartition("[")[0].removeprefix("./"), example["description"]
        context = example["full_description"].removesuffix(name).strip().replace("::", ".")
        status = _STATUSES[example["status"]]
        detail = example.get("exception", {}).get("message", "").strip()
        # RSpec words an example that has no description from its line or its last matcher, which may show an address,
        # or a record or a text that a factory has just made up.
        name = re.sub(r"(?<=^example) at .*|:0x[\da-f]+", "", name)
        if name.startswith("is expected "):
            name = name.partition(" #<")[0].partition(' "')[0]
        yield Case(f"{file} > {context}", name, status, file, detail)
    if report["summary"].get("errors_outside_of_examples_count"):
        told = COLOUR.sub("", "\n".join(report.get("messages", ()))).strip()
        for file in re.findall(r"error occurred while loading (?:\./)?(.+?)\.(?: - |$)", told, re.MULTILINE) or [
            "rspec"
        ]:
            yield unloaded(file, told, file)


def _go(text: str) -> list[Case]:
    """Read the events of `go test -json`.

    Packages run side by side. Sorted out, their events hold what `go test -v` prints.
    """
    printed = defaultdict(list)
    for line in text.split("\n"):
        if line.startswith("{"):
            event = json.loads(line)
            printed[event.get("Package")].append(event.get("Output", ""))
        elif line:
            printed[None].append(f"{line}\n")
    return go.cases_in("".join(part for parts in printed.values() for part in parts))
