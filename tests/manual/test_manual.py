"""The manual is held against the code."""

import re
import runpy
import shlex
from pathlib import Path
from typing import get_args

import jsonschema
import pytest
import yaml

from treadle.cli.parser import parse
from treadle.config.keys import NOT_KEYS, parse_loop
from treadle.config.reference import KEYS, LIMITS, json_schema
from treadle.model.loop import Limits, Loop
from treadle.model.reasons import MEANINGS
from treadle.model.task import Reason

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
LOOPS = [
    pytest.param(block, id=f"{page.name}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"^```(?:markdown|yaml)\n(---\n.*?)^```$", page.read_text(), re.S | re.M))
    if re.search(r"^(tasks|agent):", block, re.M)
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["commands.md", "loop-file.md", "stuck.md"])
def test_the_references_are_not_stale(name):
    page = (ROOT / "docs" / name).read_text()
    assert "<!-- generated" in page
    assert runpy.run_path(str(ROOT / "docs/generate.py"))["regenerated"](page) == page, "run `make docs`"


def test_every_key_is_explained():
    assert set(KEYS) == set(Loop.__struct_fields__) - set(NOT_KEYS)
    assert set(LIMITS) == set(Limits.__struct_fields__)


def test_the_stated_defaults_are_the_real_ones():
    plain = r"`?(\d+[mh]?|true|false|branch|auto|local)`?"
    keys, limits = (
        {key: found[1] for key, (default, _) in table.items() if (found := re.fullmatch(plain, default))}
        for table in (KEYS, LIMITS)
    )
    loop = parse_loop(f"---\n{yaml.safe_dump({**keys, 'limits': limits})}---\n", "x", "")
    assert len(keys) > 5 and all(getattr(loop, key) == getattr(Loop("x"), key) for key in KEYS)


@pytest.mark.parametrize("text", LOOPS)
def test_every_loop_file_in_the_manual_loads_and_fits_the_schema(text):
    parse_loop(text, "example", "example.md")
    jsonschema.validate(yaml.safe_load(text.split("---\n")[1]), json_schema())


@pytest.mark.parametrize(
    "keys", [{"chek": "x"}, {"level": 4}, {"limits": {"time": "soon"}}, {"agent": {"prompt": "x"}}]
)
def test_the_schema_refuses_what_treadle_does(keys):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(keys, json_schema())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"`[^`\n]*`", "", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.mark.parametrize("readme", ["README.md", "README.ja.md"])
def test_the_readme_lists_every_page(readme):
    text = (ROOT / readme).read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in text] == []


def test_every_reason_has_advice():
    assert all(MEANINGS[reason].advice for reason in get_args(Reason))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_files_that_a_page_names_exist(page):
    text = page.read_text()
    blocks = "".join(re.findall(r"^```(?:sh|console)\n(.*?)^```$", text, re.S | re.M))
    for line in [*re.findall(r"^(?:\$ )?treadle (.*)", blocks, re.M), *re.findall(r"Example: `treadle ([^`]*)`", text)]:
        assert parse(shlex.split(re.split(r" [|><&]", line)[0], comments=True)).handler, line
    ours = r"(?:benchmarks|src/treadle|tests/(?:faults|lint|contracts|support|compatibility))/[\w./]*"
    assert [path for path in re.findall(ours, text) if not (ROOT / path).exists() and "NAME" not in path] == []
